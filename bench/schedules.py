#!/usr/bin/env python3
"""Compare each short schedule in examples/schedules with its long original.

The long one spells out its enablers and its lowering, and is compiled by stock
mlir-opt and clang -O3. The two are called in turn, and the least CPU time of
each counts. Exits 1 if a short one has more than half the steps, is not proved,
or is over 10% slower.
"""

import argparse
import ctypes
import json
import math
import pathlib
import random
import re
import subprocess
import sys
import tempfile
import time

ROOT = pathlib.Path(__file__).resolve().parent.parent
STEP = re.compile(r"^\s*(?:%[^=]*= )?transform\.(?!named_sequence|yield|apply_patterns\.)", re.M)
LIBC = ctypes.CDLL(None)


class Kernel:
    """A compiled function of f32 tensors with one result, and data for it."""

    def __init__(self, library: pathlib.Path, payload: str) -> None:
        header = re.search(r"func\.func @(\w+)\(([^)]*)\)", payload)
        assert header
        self.function = ctypes.CDLL(str(library))[f"_mlir_ciface_{header[1]}"]
        self.buffers = []
        self.descriptors = []
        for sizes in re.findall(r"tensor<([\dx]+)xf32>", header[2]):
            shape = [int(size) for size in sizes.split("x")]
            count = math.prod(shape)
            data = (ctypes.c_float * (count + 16))(*random.choices([-1, 0.5, 1], k=count + 16))
            start = -(-ctypes.addressof(data) // 64) * 64
            strides = [math.prod(shape[dim + 1 :]) for dim in range(len(shape))]
            words = [start, start, 0, *shape, *strides]
            self.buffers.append(data)
            self.descriptors.append((ctypes.c_int64 * len(words))(*words))

    def time_one_call(self) -> float:
        result = (ctypes.c_int64 * 16)()
        start = time.process_time()
        self.function(result, *self.descriptors)
        seconds = time.process_time() - start
        if all(result[0] != descriptor[0] for descriptor in self.descriptors):
            LIBC.free(ctypes.c_void_p(result[0]))
        return seconds


def compare(nform: str, example: pathlib.Path, seconds: float) -> tuple[float, float]:
    """The best times of the long and of the short schedule."""
    payload = example / "payload.mlir"
    stock, short_schedule = example / "with-enablers.mlir", example / "schedule.mlir"
    with tempfile.TemporaryDirectory() as folder:
        names = ("long.mlir", "long.ll", "long.so", "short.so")
        lowered, ir, long, short = (pathlib.Path(folder, name) for name in names)
        preload = f"--transform-preload-library=transform-library-paths={stock}"
        commands: list[list[str | pathlib.Path]] = [
            ["mlir-opt-22", payload, preload, "--transform-interpreter", "-o", lowered],
            ["mlir-translate-22", "--mlir-to-llvmir", lowered, "-o", ir],
            ["clang-22", "-w", "-O3", "-march=native", "-shared", "-fPIC", ir, "-lm", "-o", long],
            [nform, "compile", payload, "--schedule", short_schedule, "--reassociate"],
        ]
        commands[-1] += ["--target=shared", "-o", short]
        for command in commands:
            subprocess.run(command, check=True)
        kernels = [Kernel(library, payload.read_text()) for library in (long, short)]
    best = [math.inf, math.inf]
    end = time.process_time() + seconds
    while time.process_time() < end:
        best = [min(old, new.time_one_call()) for old, new in zip(best, kernels, strict=True)]
    return best[0], best[1]


def verdict(nform: str, example: pathlib.Path) -> str:
    files = [str(example / name) for name in ("schedule.mlir", "payload.mlir")]
    command = [
        nform,
        "apply",
        *files,
        "--verify",
        "--format=json",
        "--timeout=120",
        "--reassociate",
    ]
    report = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    return str(report["verdict"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the examples to run (default: all)")
    parser.add_argument("--nform", default=str(ROOT / "build/bin/nform"))
    parser.add_argument("--seconds", type=float, default=2, help="CPU time for each pair")
    parser.add_argument("--no-proof", action="store_true")
    options = parser.parse_args()
    missed = False
    for long in sorted(ROOT.glob("examples/schedules/*/with-enablers.mlir")):
        example = long.parent
        if options.names and example.name not in options.names:
            continue
        before, after = (
            len(STEP.findall(f.read_text())) for f in (long, example / "schedule.mlir")
        )
        line = f"{example.name:14} {before} -> {after:2} steps"
        missed |= 2 * after > before
        if not options.no_proof:
            found = verdict(options.nform, example)
            line += f"  {found:8}"
            missed |= found != "proved"
        if "gpu." not in long.read_text():
            old, new = compare(options.nform, example, options.seconds)
            line += f"  {old * 1e3:.3f} -> {new * 1e3:.3f} ms  ratio {new / old:.2f}"
            missed |= new > 1.1 * old
        print(line, flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
