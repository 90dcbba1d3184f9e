"""Measures what a program ten times as large costs, for each case of growth_cases.py.

Times are CPU seconds and sizes are the peak of the largest process. Start-up is part of both
runs, as it is for a user. Where a case runs passes, `mlir-opt`'s own time for them is taken off.
With --one-op it compares the proof of a change to one of 1,000 layers with reading the two files.
"""

import argparse
import fnmatch
import multiprocessing
import os
import pathlib
import shlex
import subprocess
import tempfile

from growth_cases import CASES, Case

ROOT = pathlib.Path(__file__).resolve().parents[1]
GOAL, LONGEST = 12, 60


def measure(folder: pathlib.Path, *command: str | pathlib.Path) -> tuple[float, float, int]:
    """Seconds, megabytes and the exit code."""
    quiet = subprocess.DEVNULL
    child = subprocess.Popen(
        ["timeout", str(LONGEST), *command], cwd=folder, stdout=quiet, stderr=quiet
    )
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, child.returncode


def write(test: Case, size: int, folder: pathlib.Path) -> None:
    def work() -> None:
        for name, source in test.files.items():
            (folder / f"{name}.mlir").write_text(source(size))

    # In a child, or the text would count as nform's memory.
    writer = multiprocessing.get_context("fork").Process(target=work)
    writer.start()
    writer.join()


def run(nform: pathlib.Path, test: Case, size: int) -> tuple[float, float, int]:
    words = shlex.split(test.command)
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        write(test, size, folder)
        seconds, megabytes, code = measure(folder, nform, *words, "-j", "1")
        if "--pipeline" in words:
            passes = words[words.index("--pipeline") + 1]
            if passes.startswith("affine-"):
                passes = f"func.func({passes})"
            peer = ["mlir-opt-22", "a.mlir", "--allow-unregistered-dialect", "-o", os.devnull]
            reading = measure(folder, *peer)[0]
            seconds -= measure(folder, *peer, f"--pass-pipeline=builtin.module({passes})")[0]
            seconds += reading
        return seconds, megabytes, code


def one_op(nform: pathlib.Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        test = CASES["mlp-verify-one-op"]
        write(test, 1000, folder)
        text = (folder / "a.mlir").read_text()
        half = len(text) // 2
        zero = "%z = arith.constant -0.0 : f32\n%t = arith.addf %v, %z : f32\n%s = arith.addf %t"
        (folder / "c.mlir").write_text(
            text[:half] + text[half:].replace("%s = arith.addf %v", zero, 1)
        )

        def best(*pair: str) -> float:
            costs = [measure(folder, nform, "verify", *pair) for _ in range(7)]
            assert not any(code for _, _, code in costs)
            return min(seconds for seconds, _, _ in costs)

        reading = best("a.mlir", "a.mlir")
        for what, pair in ("operands swapped", "a.mlir b.mlir"), ("an op folded", "c.mlir a.mlir"):
            seconds = best(*pair.split())
            print(f"{what}: {seconds:.3f} s, x{seconds / reading:.2f} of reading ({reading:.3f} s)")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["*"], help="patterns for the cases")
    parser.add_argument("--nform", type=pathlib.Path, default=ROOT / "build/bin/nform")
    parser.add_argument("--one-op", action="store_true")
    arguments = parser.parse_args()
    if arguments.one_op:
        one_op(arguments.nform)
        return 0
    missed = []
    for name in [name for pattern in arguments.names for name in fnmatch.filter(CASES, pattern)]:
        test = CASES[name]
        small, large = (run(arguments.nform, test, n) for n in (test.size, test.larger()))
        time, memory = large[0] / small[0], large[1] / small[1]
        if large[2] == 124:
            time = float("inf")
        print(
            f"{name:28} {small[0]:6.2f} to {large[0]:6.2f} s, x{time:5.1f}; "
            f"memory x{memory:4.1f}; exit {large[2]}",
            flush=True,
        )
        if max(time, memory) > GOAL or small[2] != large[2]:
            missed.append(name)
    print(f"over x{GOAL}: {', '.join(missed) or 'none'}")
    return bool(missed)


if __name__ == "__main__":
    raise SystemExit(main())
