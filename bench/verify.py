"""Measures `nform verify`: verdicts, time and memory on labelled pairs, and cost against size.

Usage: python3 bench/verify.py [FOLDER]...    The default is test/corpus.
"""

import collections
import dataclasses
import json
import os
import pathlib
import statistics
import subprocess
import sys
import tempfile

ROOT = pathlib.Path(__file__).resolve().parent.parent
NFORM = os.environ.get("NFORM", str(ROOT / "build/bin/nform"))
VERDICTS = {0: "proved", 1: "refuted", 3: "unknown"}

MATMUL = """
func.func @matmul(%a: {t}, %b: {t}, %c: {t}) -> {t} {{
  %r = linalg.matmul ins(%a, %b : {t}, {t}) outs(%c : {t}) -> {t}
  return %r : {t}
}}"""
SCHEDULE = """
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %loops:3 = transform.structured.tile_using_for %m tile_sizes [8, 16, 4]
      : (!op) -> (!op, !op, !op, !op)
    transform.structured.vectorize %tile vector_sizes [8, 16, 4] : !op
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %f { transform.apply_patterns.vector.lower_masked_transfers } : !op
    %b = transform.bufferization.one_shot_bufferize %root
      {bufferize_function_boundaries = true} : (!op) -> !op
    transform.yield
  }
}"""


@dataclasses.dataclass
class Run:
    verdict: str
    seconds: float
    megabytes: float


def verify(before: pathlib.Path, after: pathlib.Path, flags: list[str]) -> Run:
    """One run, in CPU time and peak resident size."""
    command = [NFORM, "verify", str(before), str(after), "--timeout", "10", *flags]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    verdict = VERDICTS.get(child.returncode, "error")
    return Run(verdict, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def measure_pairs(folder: pathlib.Path) -> None:
    runs = []
    counts: collections.Counter[str] = collections.Counter()
    for file in sorted(folder.rglob("case.json")):
        case = json.loads(file.read_text())
        run = verify(file.parent / "before.mlir", file.parent / "after.mlir", case["flags"])
        runs.append(run)
        counts[f"{case['expect']} and {run.verdict}"] += 1
        if run.verdict != ("proved" if case["expect"] == "equivalent" else "refuted"):
            print(f"  {file.parent.name}: {run.verdict}")
    seconds, megabytes = [r.seconds for r in runs], [r.megabytes for r in runs]
    print(f"{folder.name}: {dict(counts)}")
    print(f"  CPU time: median {statistics.median(seconds):.2f} s, most {max(seconds):.1f} s")
    print(f"  memory: median {statistics.median(megabytes):.0f} MB, most {max(megabytes):.0f} MB")


def measure_sizes(folder: pathlib.Path) -> None:
    schedule, before, after = (folder / name for name in ("s.mlir", "a.mlir", "b.mlir"))
    schedule.write_text(SCHEDULE)
    base = 0.0
    for size in ("64", "4096", "?"):
        before.write_text(MATMUL.format(t=f"tensor<{size}x{size}xf32>"))
        pipeline = [f"--transform-preload-library=transform-library-paths={schedule}"]
        pipeline += ["--transform-interpreter", "-o", str(after)]
        subprocess.run(["mlir-opt-22", str(before), *pipeline], check=True)
        best = min((verify(before, after, []) for _ in range(5)), key=lambda run: run.seconds)
        base = base or best.seconds
        print(f"matmul at {size}: {best.verdict}, {best.seconds:.3f} s, {best.seconds / base:.2f}x")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        measure_sizes(pathlib.Path(scratch))
    for folder in sys.argv[1:] or [str(ROOT / "test/corpus")]:
        measure_pairs(pathlib.Path(folder))


if __name__ == "__main__":
    main()
