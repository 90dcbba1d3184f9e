"""Measures `nform compile --target object` beside the stock tools that it replaces.

The peer is `mlir-opt` with a usual tail of passes, `mlir-translate` and `clang -O3`.
It frees no buffers, since upstream's deallocation refuses code that frees its own.
Times are CPU seconds for each example kernel, the best of a few runs.
"""

import argparse
import pathlib
import statistics

from loop_forms import ROOT, Command, cpu_seconds

PASSES = [
    "one-shot-bufferize{bufferize-function-boundaries"
    " function-boundary-type-conversion=identity-layout-map}",
    "convert-linalg-to-loops",
    "expand-strided-metadata",
    "lower-affine",
    "convert-scf-to-cf",
    "func.func(llvm-request-c-wrappers)",
    "convert-to-llvm",
    "reconcile-unrealized-casts",
]
STOCK = """set -o pipefail
"$1/mlir-opt" --mlir-disable-threading --pass-pipeline="$2" "$3" |
  "$1/mlir-translate" --mlir-to-llvmir |
  "$1/clang" -x ir - -O3 -march=native -w -c -o /dev/null"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nform", type=pathlib.Path, default=ROOT / "build/bin/nform")
    parser.add_argument("--llvm", default="/usr/lib/llvm-22/bin")
    parser.add_argument("--runs", type=int, default=2)
    arguments = parser.parse_args()
    pipeline = f"builtin.module({','.join(PASSES)})"
    ours: Command = [arguments.nform, "compile", "--target", "object", "-o", "/dev/null"]
    commands: dict[str, Command] = {
        "Stock tools": ["bash", "-c", STOCK, "stock", arguments.llvm, pipeline],
        "`nform compile`": ours,
        "`nform compile --verify`": [*ours, "--verify", "--unknown", "warn"],
    }
    kernels = sorted((ROOT / "examples/kernels").glob("*/*.mlir"))
    print("| Command | Median | Slowest | Total against stock |\n|---|---|---|---|")
    stock = 0.0
    for title, command in commands.items():
        times = [cpu_seconds([*command, kernel], arguments.runs) for kernel in kernels]
        stock = stock or sum(times)
        median, slowest = statistics.median(times), max(times)
        print(f"| {title} | {median:.2f} s | {slowest:.2f} s | {sum(times) / stock:.2f} |")


if __name__ == "__main__":
    main()
