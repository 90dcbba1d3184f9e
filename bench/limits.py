"""Measures jobs far above real use, each beside one a tenth of its size.

Times are CPU seconds of the whole command. A nest's small twin is half as deep.
"""

import argparse
import pathlib
import tempfile
from collections.abc import Callable

import rules

Words = list[str | pathlib.Path]


def write_nest(path: pathlib.Path, depth: int) -> pathlib.Path:
    """A nest of symbolic size, with a load in its innermost loop that can leave it."""
    shape = f"memref<{'?x' * depth}f32>"
    counters = ", ".join(f"%i{d}" for d in range(depth))
    lines = [f"func.func @f(%a: {shape}, %x: memref<f32>, %n: index) {{"]
    lines += [f"affine.for %i{d} = 0 to %n {{" for d in range(depth)]
    lines += ["%v = affine.load %x[] : memref<f32>", f"affine.store %v, %a[{counters}] : {shape}"]
    path.write_text("\n".join([*lines, "}" * depth, "return }"]))
    return path


def write_schedule(path: pathlib.Path, steps: list[str]) -> pathlib.Path:
    head = "module attributes {transform.with_named_sequence} {"
    entry = "transform.named_sequence @__transform_main(%root: !transform.any_op) {"
    loops = "%i, %j = transform.nform.loops %root"
    path.write_text("\n".join([head, entry, loops, *steps, "transform.yield } }"]))
    return path


def swaps(count: int) -> list[str]:
    return [f"transform.nform.interchange {'%j, %i' if n % 2 else '%i, %j'}" for n in range(count)]


def jobs(folder: pathlib.Path) -> dict[str, tuple[tuple[int, int], Callable[[int], Words]]]:
    """For each job, its two sizes and the words of its command at a size."""

    def ops(count: int) -> pathlib.Path:
        return rules.write_program(folder / "ops.mlir", count, rules.MIXES["mixed"])

    def nest(depth: int) -> pathlib.Path:
        return write_nest(folder / "nest.mlir", depth)

    def schedule(count: int) -> pathlib.Path:
        return write_schedule(folder / "schedule.mlir", swaps(count))

    many_ops, deep, many_steps = (100_000, 1_000_000), (25, 50), (1_000, 10_000)
    return {
        "normalize ops": (many_ops, lambda n: ["normalize", ops(n), "--form", "algebraic"]),
        "normalize nest": (deep, lambda n: ["normalize", nest(n), "--form", "stride-ordered"]),
        "prove nest": (deep, lambda n: ["apply", schedule(1), nest(n), "--verify"]),
        "compile nest": (deep, lambda n: ["compile", nest(n)]),
        "lint steps": (many_steps, lambda n: ["lint", schedule(n)]),
        "apply steps": (many_steps, lambda n: ["apply", schedule(n), nest(2)]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nform", type=pathlib.Path, default=rules.ROOT / "build/bin/nform")
    parser.add_argument("jobs", nargs="*", help="only the jobs whose names hold one of these")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        for job, (sizes, words) in jobs(pathlib.Path(name)).items():
            if arguments.jobs and not any(part in job for part in arguments.jobs):
                continue
            small, large = (rules.measure(1, arguments.nform, *words(size)) for size in sizes)
            print(
                f"{job}, {sizes[0]:,} to {sizes[1]:,}: {small.seconds:.2f} to "
                f"{large.seconds:.2f} s, {small.megabytes:.0f} to {large.megabytes:.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
