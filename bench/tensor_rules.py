"""Times `tensor-algebra` on one growing function, beside MLIR's canonicalizer.

Usage: python3 bench/tensor_rules.py
"""

import os
import pathlib
import subprocess
import tempfile
import time

ROOT = pathlib.Path(__file__).resolve().parent.parent
NFORM = os.environ.get("NFORM", str(ROOT / "build/bin/nform"))
TYPE = "tensor<8x8x8xf32>"


def transpose(result: str, source: str, permutation: list[int]) -> str:
    operands = f"ins({source} : {TYPE}) outs(%e : {TYPE})"
    return f"{result} = linalg.transpose {operands} permutation = {permutation}"


def program(layers: int) -> str:
    """Each layer is a transpose, an elementwise op, and the inverse transpose."""
    lines = [f"func.func @f(%x0: {TYPE}) -> {TYPE} {{", f"%e = tensor.empty() : {TYPE}"]
    for i in range(layers):
        lines += [
            transpose(f"%a{i}", f"%x{i}", [1, 2, 0]),
            f"%b{i} = math.tanh %a{i} : {TYPE}",
            transpose(f"%x{i + 1}", f"%b{i}", [2, 0, 1]),
        ]
    return "\n".join([*lines, f"return %x{layers} : {TYPE}", "}"])


def measure(command: list[str]) -> str:
    start = time.monotonic()
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return f"{time.monotonic() - start:.2f} s, {output.count('linalg.transpose')} transposes left"


def main() -> None:
    with tempfile.NamedTemporaryFile("w", suffix=".mlir") as file:
        for layers in (100, 1000, 10000):
            pathlib.Path(file.name).write_text(program(layers))
            ours = measure([NFORM, "normalize", "--form", "tensor-algebra", file.name])
            theirs = measure(["mlir-opt-22", "--canonicalize", file.name])
            print(f"{layers} layers: {ours}; canonicalize {theirs}")


if __name__ == "__main__":
    main()
