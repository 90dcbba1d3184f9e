"""Measures `nform verify FOLDER` on lit tests that are made of the programs in test/corpus.

Usage: python3 bench/suite.py [COUNT]...    The default is 250 and 1000 files.
"""

import itertools
import json
import os
import pathlib
import subprocess
import sys
import tempfile
import time

ROOT = pathlib.Path(__file__).resolve().parent.parent
NFORM = os.environ.get("NFORM", str(ROOT / "build/bin/nform"))
PASSES = [
    "--canonicalize --cse",
    "--convert-linalg-to-loops --lower-affine --loop-invariant-code-motion",
    "--linalg-generalize-named-ops --linalg-fuse-elementwise-ops --affine-loop-normalize",
    "--arith-expand --affine-loop-tile=tile-size=4 --convert-scf-to-cf",
]


def write_tests(folder: pathlib.Path, count: int) -> None:
    programs = sorted((ROOT / "test/corpus").glob("*/*/before.mlir"))
    for i, (passes, program) in enumerate(
        itertools.islice(itertools.product(PASSES, programs), count)
    ):
        text = f"// RUN: mlir-opt %s {passes} | FileCheck %s\n{program.read_text()}"
        (folder / f"{i}-{program.parent.name}.mlir").write_text(text)


def resident_megabytes(pid: int) -> float:
    pages = pathlib.Path(f"/proc/{pid}/statm").read_text().split()[1]
    return int(pages) * os.sysconf("SC_PAGE_SIZE") / 2**20


def measure(label: str, folder: pathlib.Path) -> None:
    command = [
        NFORM,
        "verify",
        "tests",
        "--cache",
        "cache",
        "--file-timeout",
        "10",
        "--format=json",
    ]
    start, peak = time.monotonic(), 0.0
    with (folder / "out.json").open("w") as out:
        child = subprocess.Popen(command, cwd=folder, stdout=out, stderr=subprocess.DEVNULL)
        while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
            peak = max(peak, resident_megabytes(child.pid))
            time.sleep(0.05)
    child.returncode = os.waitstatus_to_exitcode(ended[1])
    seconds = time.monotonic() - start
    cores = (ended[2].ru_utime + ended[2].ru_stime) / seconds
    totals = json.loads((folder / "out.json").read_text())["totals"]
    counts = ", ".join(f"{totals[key]} {key}" for key in ("proved", "refuted", "unknown"))
    print(f"{label}: {seconds:.1f} s on {cores:.2f} cores, first process {peak:.0f} MB; {counts}")


def measure_passes(folder: pathlib.Path) -> None:
    """What lit spends on the same passes, two at a time."""
    lines = [
        path.read_text()
        .split("\n")[0]
        .split("mlir-opt ")[1]
        .split(" |")[0]
        .replace("%s", str(path))
        for path in (folder / "tests").iterdir()
    ]
    start = time.monotonic()
    command = ["xargs", "-P2", "-L1", "mlir-opt-22", "-o", "/dev/null"]
    subprocess.run(command, input="\n".join(lines), text=True, capture_output=True)
    print(f"  mlir-opt alone: {time.monotonic() - start:.1f} s")


for count in [int(word) for word in sys.argv[1:]] or [250, 1000]:
    with tempfile.TemporaryDirectory() as name:
        scratch = pathlib.Path(name)
        (scratch / "tests").mkdir()
        write_tests(scratch / "tests", count)
        measure(f"{count} files", scratch)
        measure("  again, with the cache", scratch)
        measure_passes(scratch)
