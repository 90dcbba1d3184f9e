"""Measures `nform verify --log` on what IREE prints for some kernels. Needs `iree-compile`.

Usage: python3 bench/iree.py [FILE]...    The default is examples/kernels/linalg.
"""

import collections
import json
import os
import pathlib
import subprocess
import sys
import tempfile
import time

ROOT = pathlib.Path(__file__).resolve().parent.parent
NFORM = os.environ.get("NFORM", str(ROOT / "build/bin/nform"))
EXAMPLE = ROOT / "examples/iree"


def measure(kernel: pathlib.Path, log: pathlib.Path) -> None:
    with log.open("w") as out:
        if subprocess.run([EXAMPLE / "dump", kernel], stdout=out).returncode:
            print(f"{kernel.stem}: IREE does not compile it")
            return
    flags = ["--load", str(EXAMPLE / "iree.nf"), "--reassociate", "--format", "json"]
    start = time.monotonic()
    done = subprocess.run(
        [NFORM, "verify", "--log", log, *flags], cwd=log.parent, capture_output=True
    )
    seconds = time.monotonic() - start
    report = json.loads(done.stdout)
    tiled, changes, others = set(), 0, collections.Counter[str]()
    for step in report["steps"]:
        for entry in step["functions"]:
            if "tile-and-distribute" in step["pass"]:
                tiled.add(entry["function"])
            if entry["function"] in tiled:
                changes += 1
                if entry["verdict"] != "proved":
                    others[f"{step['pass']} {entry['verdict']}"] += 1
    print(
        f"{kernel.stem}: {changes - others.total()} of {changes} proved,",
        f"{report['totals']['refuted']} refuted in all, {seconds:.1f} s",
        *others,
        sep="  ",
    )


kernels = [pathlib.Path(word) for word in sys.argv[1:]]
with tempfile.TemporaryDirectory() as scratch:
    for path in kernels or sorted((ROOT / "examples/kernels/linalg").glob("*.mlir")):
        measure(path, pathlib.Path(scratch) / "log")
