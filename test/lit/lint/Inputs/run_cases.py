"""Lints labelled schedules on their payloads, and fails on any wrong answer.

Usage: run_cases.py SCRATCH CASE...   The labels in case.json are model-labelled.
"""

import json
import pathlib
import shutil
import subprocess
import sys

CODES = {
    "miscompiles": "miscompile",
    "needs-enabler": "missing-enabler",
    "stale-handle": "stale-handle",
    "leftover-ops": "leftover-ops",
}


def lint(schedule, *flags):
    command = ["nform", "lint", str(schedule), "--format", "json", *flags]
    report = json.loads(subprocess.run(command, capture_output=True).stdout)
    errors = {(d["line"], d.get("code")) for d in report["diagnostics"] if d["severity"] == "error"}
    return report["verdict"], errors


def check(folder, scratch):
    case = json.loads((folder / "case.json").read_text())
    schedule = folder / "schedule.mlir"
    payload = ["--payload", str(folder / "payload.mlir"), *case["flags"]]
    if case["expect"] == "sound":
        yield lint(schedule, "--strict"), ("passed", set())
        yield lint(schedule, *payload), ("proved", set())
        return
    refuted = ("refuted", {(case["line"], CODES[case["expect"]])})
    yield lint(schedule, *payload), refuted
    if case["expect"] == "stale-handle":
        yield lint(schedule), refuted
    if case["expect"] == "needs-enabler":
        copy = shutil.copyfile(schedule, scratch)
        yield lint(copy, "--fix", *payload), ("proved", set())
        yield lint(copy, *payload), ("proved", set())


wrong = [
    f"{folder}: got {got}, expected {expected}"
    for folder in sys.argv[2:]
    for got, expected in check(pathlib.Path(folder), sys.argv[1])
    if got != expected
]
sys.exit("\n".join(wrong) if wrong or not sys.argv[2:] else 0)
