"""Counts the auto-scheduler's candidates that compile, with and without inserted enablers.

It draws distinct candidates at random for each example kernel; one that has no transform is left
out. Run it with PYTHONPATH=build/python. Exits 1 if under 95% compile with enablers.
"""

import argparse
import collections
import pathlib
import sys

import optuna

import nform
from nform._auto import _Sequences
from nform._kernel import Recipe
from nform._payload import Payload

KERNELS = pathlib.Path(__file__).resolve().parent.parent / "examples/kernels"


def candidates(kernel: pathlib.Path, count: int, seed: int) -> list[nform.Schedule]:
    recipe = Recipe(None, {}, False, {"threads": 2})
    strategy = _Sequences(Payload(kernel, None, (), {}), recipe, ())
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed))
    found: dict[str, nform.Schedule] = {}
    for _ in range(5 * count):
        schedule = strategy.propose(study.ask()).schedule
        steps = ("nform.tile", "interchange", "unroll", "parallelize", "vectorize")
        if schedule and any(step in str(schedule) for step in steps):
            found[str(schedule)] = schedule
        if len(found) == count:
            break
    return list(found.values())


def obstacle(kernel: pathlib.Path, schedule: nform.Schedule, strict: bool) -> str | None:
    """Why it does not compile, if it does not."""
    try:
        scheduled = nform.apply(schedule, kernel, strict=strict, timeout=60).output
        code = nform.compile(scheduled, schedule=nform.Schedule(), timeout=60).output
    except nform.Error as error:
        return str(error)
    return None if "define" in code else "no code"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", type=pathlib.Path)
    parser.add_argument("--count", type=int, default=5, help="candidates for each kernel")
    parser.add_argument("--seed", type=int, default=0)
    flags = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    kernels = flags.kernels or sorted(
        [*KERNELS.glob("affine/*.mlir"), *KERNELS.glob("linalg/*.mlir")]
    )
    tally = collections.defaultdict[str, collections.Counter[str]](collections.Counter)
    for number, kernel in enumerate(kernels):
        for schedule in candidates(kernel, flags.count, 1000 * flags.seed + number):
            why = obstacle(kernel, schedule, strict=False)
            if why:
                print(f"{kernel.name}: {why}\n{schedule}", file=sys.stderr)
            strictly = not obstacle(kernel, schedule, strict=True)
            for group in (kernel.parent.name, "all"):
                tally[group].update(drawn=1, inserted=int(not why), strict=int(strictly))
    print("| Kernels | Candidates | Compile | Without enablers |\n|---|---|---|---|")
    for group, counts in tally.items():
        shares = (f"{counts[how] / counts['drawn']:.1%}" for how in ("inserted", "strict"))
        print(f"| {group} | {counts['drawn']} | {' | '.join(shares)} |")
    return int(tally["all"]["inserted"] < 0.95 * tally["all"]["drawn"])


if __name__ == "__main__":
    sys.exit(main())
