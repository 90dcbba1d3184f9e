"""Measures `normalize --form folded` beside `mlir-opt --canonicalize --cse`.

One input is a function of seeded integer ops, of which about a tenth fold or
repeat. The other is a module of the example kernels that is already in the form.
Times are CPU seconds, the best of a few runs.
"""

import argparse
import pathlib
import random
import subprocess
import tempfile

from loop_forms import ROOT, Command, cpu_seconds, write_module

OPS = ["addi", "subi", "muli", "andi", "ori", "xori", "maxsi", "minsi"]
CONSTANTS = [0, 1, -1, 2, 3, 4, 7, 8, 16, 255]


def integer_function(ops: int) -> str:
    """Half of the ops draw on recent values; the others keep those alive."""
    draw = random.Random(1)
    values = [f"%v{n}" for n in range(8)]
    lines = [f"func.func @f({', '.join(f'{value}: i32' for value in values)}) -> i32 {{"]
    lines += [f"%c{n} = arith.constant {value} : i32" for n, value in enumerate(CONSTANTS)]
    total = values[0]
    for n in range(len(values), len(values) + ops // 2):
        left = draw.choice(values[-20:]) if draw.random() < 0.8 else total
        constant = f"%c{draw.randrange(len(CONSTANTS))}"
        right = constant if draw.random() < 0.4 else draw.choice(values[-20:])
        if draw.random() < 0.2:
            left, right = right, left
        lines.append(f"%v{n} = arith.{draw.choice(OPS)} {left}, {right} : i32")
        lines.append(f"%t{n} = arith.{draw.choice(['addi', 'xori'])} {total}, %v{n} : i32")
        values.append(f"%v{n}")
        total = f"%t{n}"
    return "\n".join([*lines, f"return {total} : i32", "}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nform", type=pathlib.Path, default=ROOT / "build/bin/nform")
    parser.add_argument("--mlir-opt", default="mlir-opt-22")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    ours: Command = [arguments.nform, "normalize", "--form", "folded"]
    peer: Command = [arguments.mlir_opt, "--mlir-disable-threading", "--canonicalize", "--cse"]

    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        inputs = {}
        for ops in (10_000, 100_000):
            path = inputs[f"{ops:,} integer ops"] = folder / f"{ops}.mlir"
            path.write_text(integer_function(ops))
        files = sorted((ROOT / "examples/kernels/affine").glob("*.mlir"))
        kernels = write_module(folder / "kernels.mlir", [f.read_text() for f in files], 1000)
        subprocess.run([*ours, kernels, "-o", kernels], check=True)
        inputs["1,000 kernels, in the form"] = kernels

        print("| Input | nform | `mlir-opt` | Ratio |\n|---|---|---|---|")
        for title, path in inputs.items():
            a, b = (cpu_seconds([*command, path], arguments.runs) for command in (ours, peer))
            print(f"| {title} | {a:.2f} s | {b:.2f} s | {a / b:.2f} |", flush=True)


if __name__ == "__main__":
    main()
