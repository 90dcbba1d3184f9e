#!/usr/bin/env python3
"""Time static lint on long schedules, beside mlir-opt parsing the same file.

Exits 1 if 1,000 steps take more than twice as long as the parse, or more than
12 times as long as 100 steps.
"""

import argparse
import itertools
import pathlib
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator

OP = "!transform.any_op"


def many_kernels(n: int) -> list[str]:
    """Matches, tiles, vectorizes and cleans up one more kernel."""
    match = "transform.structured.match"
    return [
        f'%op{n} = {match} ops{{["linalg.matmul"]}} attributes {{id = {n}}} in %root'
        f" : ({OP}) -> {OP}",
        f"%tile{n}, %loop{n}:2 = transform.structured.tile_using_for %op{n} tile_sizes [8, 8]"
        f" : ({OP}) -> ({OP}, {OP}, {OP})",
        f'%f{n} = {match} ops{{["func.func"]}} in %root : ({OP}) -> {OP}',
        f"transform.apply_patterns to %f{n} {{ transform.apply_patterns.canonicalization }} : {OP}",
        f"transform.structured.vectorize %tile{n} : {OP}",
        f"transform.apply_cse to %f{n} : {OP}",
        f"transform.apply_licm to %loop{n}#1 : {OP}",
        f"transform.loop.unroll %loop{n}#1 {{factor = 2}} : {OP}",
    ]


def one_deep_nest(n: int) -> list[str]:
    """Tiles the last tile again, so that each handle is inside all before it."""
    if n == 0:
        return [
            f'%t0 = transform.structured.match ops{{["linalg.generic"]}} in %root : ({OP}) -> {OP}'
        ]
    return [
        f"%t{n}, %l{n} = transform.structured.tile_using_for %t{n - 1} tile_sizes [1]"
        f" : ({OP}) -> ({OP}, {OP})"
    ]


def pass_chain(n: int) -> list[str]:
    name = ["canonicalize", "cse", "lower-affine", "expand-strided-metadata"][n % 4]
    source = f"%m{n - 1}" if n else "%root"
    return [f'%m{n} = transform.apply_registered_pass "{name}" to {source} : ({OP}) -> {OP}']


def schedule(group: Callable[[int], list[str]], length: int) -> str:
    steps: Iterator[str] = itertools.chain.from_iterable(map(group, itertools.count()))
    return "\n".join(
        [
            "module attributes {transform.with_named_sequence} {",
            f"transform.named_sequence @__transform_main(%root: {OP}) {{",
            *itertools.islice(steps, length),
            "transform.yield\n}\n}\n",
        ]
    )


def cpu_seconds(command: list[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nform", default="build/bin/nform")
    parser.add_argument("--mlir-opt", default="mlir-opt-22")
    parser.add_argument("--repeats", type=int, default=7)
    args = parser.parse_args()
    met = True
    print("shape           parse 1000  lint 1000  lint 100  lint/parse  1000/100")
    with tempfile.TemporaryDirectory() as folder:
        long, short = (pathlib.Path(folder, name) for name in ("long.mlir", "short.mlir"))
        for group in (many_kernels, one_deep_nest, pass_chain):
            long.write_text(schedule(group, 1000))
            short.write_text(schedule(group, 100))
            commands = [
                [args.mlir_opt, str(long), "--mlir-disable-threading", "-o", "/dev/null"],
                [args.nform, "lint", "--strict", str(long)],
                [args.nform, "lint", "--strict", str(short)],
            ]
            rounds = [[cpu_seconds(c) for c in commands] for _ in range(args.repeats)]
            parse, lint, small = (min(times) * 1000 for times in zip(*rounds, strict=True))
            print(
                f"{group.__name__:15} {parse:7.0f} ms {lint:7.0f} ms {small:6.0f} ms"
                f" {lint / parse:11.2f} {lint / small:9.2f}"
            )
            met &= lint <= 2 * parse and lint <= 12 * small
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
