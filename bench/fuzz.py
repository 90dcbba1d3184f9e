"""Measures the programs that `nform fuzz` tests in a second on one core, and its memory.

The peer is the usual way to fuzz a pass: one `mlir-opt` process for each program,
which `--tool` does with the same programs and checks. Times are CPU seconds of
the supervisor and its worker, start-up included.
"""

import argparse
import json
import pathlib
import subprocess
import tempfile
import time
from typing import Any

from loop_forms import ROOT

SUBJECTS = [
    ("--pipeline", "cse"),
    ("--pipeline", "canonicalize"),
    ("--pipeline", "func.func(affine-loop-normalize)"),
    ("--form", "algebraic"),
    ("--form", "hoisted"),
]


def command(nform: pathlib.Path, *flags: str) -> list[str]:
    return [str(nform), "fuzz", *flags, "-j", "1", "--format", "json"]


def campaign(nform: pathlib.Path, *flags: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        run = subprocess.run(command(nform, *flags), cwd=folder, capture_output=True, check=False)
    return json.loads(run.stdout)


def rate(report: Any) -> str:
    return f"{report['programs'] / report['cpu_seconds']:,.0f}"


def print_rates(nform: pathlib.Path, mlir_opt: str, runs: int) -> None:
    print("| Subject | Interpreter | Prover | Changed | Of those, proved | `--tool mlir-opt` |")
    print("|---|---|---|---|---|---|")
    for subject in SUBJECTS:
        quick = [*subject, "--oracle", "interpreter"]
        sampled = campaign(nform, *quick, "--runs", str(runs))
        proved = campaign(nform, *subject, "--runs", str(runs // 10))
        peer = ""
        if subject[0] == "--pipeline":
            peer = rate(campaign(nform, *quick, "--tool", mlir_opt, "--runs", str(runs // 100)))
        print(
            f"| `{' '.join(subject)}` | {rate(sampled)} | {rate(proved)} "
            f"| {sampled['changed'] / sampled['programs']:.0%} "
            f"| {proved['proved'] / max(proved['changed'], 1):.0%} | {peer} |",
            flush=True,
        )


def resident_megabytes(process: int) -> list[float]:
    """Of the process, and then of each of its children."""
    folder = pathlib.Path("/proc", str(process))
    try:
        sizes = [int((folder / "statm").read_text().split()[1]) / 256]
        children = [
            child for task in folder.glob("task/*/children") for child in task.read_text().split()
        ]
    except OSError:
        return [0]
    return sizes + [resident_megabytes(int(child))[0] for child in children]


def print_memory(nform: pathlib.Path, seconds: float, more: list[str], parts: int = 6) -> None:
    """Runs one campaign over all that is built in, and shows its resident sizes over time."""
    print("| Until | Supervisor | Median worker | Largest worker |\n|---|---|---|---|")
    everything = ["--form", "all", "--contract", "all", "--self", "--time", str(seconds)]
    with subprocess.Popen([nform, "fuzz", *everything, "-j", "1", *more]) as running:
        for part in range(1, parts + 1):
            samples = []
            for _ in range(200):
                time.sleep(seconds / parts / 202)
                samples.append(resident_megabytes(running.pid))
            workers = sorted(size for sample in samples for size in sample[1:])
            print(
                f"| {seconds * part / parts:.0f} s | {max(sample[0] for sample in samples):.0f} MB "
                f"| {workers[len(workers) // 2]:.0f} MB | {workers[-1]:.0f} MB |",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nform", type=pathlib.Path, default=ROOT / "build/bin/nform")
    parser.add_argument("--mlir-opt", default="mlir-opt-22")
    parser.add_argument("--runs", type=int, default=3000, help="a tenth as many are proved")
    parser.add_argument(
        "--campaign",
        type=float,
        metavar="SECONDS",
        help="watch the memory of one long campaign instead; other flags go to `nform fuzz`",
    )
    arguments, more = parser.parse_known_args()
    if arguments.campaign:
        print_memory(arguments.nform.resolve(), arguments.campaign, more)
    elif more:
        parser.error(f"unrecognized arguments: {' '.join(more)}")
    else:
        print_rates(arguments.nform.resolve(), arguments.mlir_opt, arguments.runs)


if __name__ == "__main__":
    main()
