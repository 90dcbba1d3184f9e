"""Measures the term rules: speed beside mlir-opt, scaling, and certification.

The programs are seeded, straight-line integer code in one function or in many. Times are
those of the whole command, parsing and printing included, the best of a few runs: by the wall
clock beside mlir-opt, since both use threads, and CPU seconds elsewhere.
"""

import argparse
import dataclasses
import itertools
import os
import pathlib
import random
import subprocess
import tempfile
import time

ROOT = pathlib.Path(__file__).resolve().parents[1]
BINARY = ["addi"] * 4 + ["subi", "subi", "muli", "muli", "andi", "ori", "xori", "maxsi", "minui"]
SHIFTS = ["shli", "shrui", "shrsi"]
TESTS = ["eq", "ne", "slt", "sle", "sgt", "ult", "uge"]
MIXES = {"arithmetic": BINARY[:8], "mixed": BINARY + SHIFTS + ["select", "cast"]}


@dataclasses.dataclass
class Cost:
    seconds: float
    megabytes: float
    wall: float


def measure(runs: int, *command: str | pathlib.Path) -> Cost:
    costs = []
    for _ in range(runs):
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            raise SystemExit(f"exit {child.returncode}: {' '.join(map(str, command))}")
        wall = time.perf_counter() - start
        costs.append(Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, wall))
    return min(costs, key=lambda cost: cost.wall)


def write_program(path: pathlib.Path, ops: int, mix: list[str]) -> pathlib.Path:
    """Expressions of a dozen steps on loaded values. Each result is stored."""
    rng = random.Random(1)
    count = 0
    with path.open("w") as out:

        def emit(text: str) -> str:
            nonlocal count
            count += 1
            out.write(f"  %{count} = {text}\n")
            return f"%{count}"

        def step(last: str, other: str) -> str:
            op = rng.choice(mix)
            if op == "select":
                test = emit(f"arith.cmpi {rng.choice(TESTS)}, {last}, {other} : i32")
                return emit(f"arith.select {test}, {last}, {other} : i32")
            if op == "cast":
                wide = emit(f"arith.extsi {last} : i32 to i64")
                return emit(f"arith.trunci {wide} : i64 to i32")
            if op in SHIFTS or rng.random() < 0.5:
                value = rng.choice([0, 1, 2, rng.randrange(32 if op in SHIFTS else 1000)])
                other = emit(f"arith.constant {value} : i32")
            if op not in SHIFTS and rng.random() < 0.3:
                last, other = other, last
            return emit(f"arith.{op} {last}, {other} : i32")

        out.write("func.func @f(%in: memref<?xi32>, %out: memref<?xi32>, %a: i32) {\n")
        while count < ops:
            at = emit(f"arith.constant {count} : index")
            values = ["%a", emit(f"memref.load %in[{at}] : memref<?xi32>")]
            for _ in range(12):
                values.append(step(values[-1], rng.choice(values)))
            out.write(f"  memref.store {values[-1]}, %out[{at}] : memref<?xi32>\n")
        out.write("  return\n}\n")
    return path


def write_rules(path: pathlib.Path, count: int) -> pathlib.Path:
    """Rules that share their ops with the program. Only the first applies to it."""
    rules = ["rule r0: arith.addi(x, const 0) => x"]
    for n in range(1, count):
        outer, inner = BINARY[n % len(BINARY)], BINARY[n // len(BINARY) % len(BINARY)]
        pattern = f"arith.{outer}(arith.{inner}(x, const {1000 + n}), y)"
        rules.append(f"rule r{n}: {pattern} => arith.xori(x, y)")
    path.write_text("form many {\n" + "\n".join(rules) + "\n}\n")
    return path


def ops_in(path: pathlib.Path) -> int:
    with path.open() as lines:
        return sum(" = " in line for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nform", type=pathlib.Path, default=ROOT / "build/bin/nform")
    parser.add_argument("--mlir-opt", default="mlir-opt-22")
    parser.add_argument("--ops", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument(
        "--only", nargs="+", choices=["peer", "scale", "rules", "certify"], default=None
    )
    arguments = parser.parse_args()
    parts = arguments.only or ["peer", "scale", "rules", "certify"]

    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        result = folder / "result.mlir"

        def normalize(program: pathlib.Path, *flags: str | pathlib.Path) -> Cost:
            command = [arguments.nform, "normalize", program, "-o", result, *flags]
            return measure(arguments.runs, *command)

        for mix, functions in itertools.product(MIXES, (1, 200)) if "peer" in parts else []:
            program = write_program(folder / "peer.mlir", arguments.ops // functions, MIXES[mix])
            text = program.read_text()
            program.write_text("".join(text.replace("@f", f"@f{n}") for n in range(functions)))
            ours, our_size = normalize(program, "--form", "algebraic"), ops_in(result)
            peer = [arguments.mlir_opt, "--canonicalize", "--cse", program, "-o", result]
            theirs, their_size = measure(arguments.runs, *peer), ops_in(result)
            print(
                f"{arguments.ops} ops, {mix}, {functions} functions: {ours.wall:.2f} s and "
                f"{our_size} ops left; mlir-opt {theirs.wall:.2f} s and {their_size} "
                f"(time x{ours.wall / theirs.wall:.2f})"
            )

        program = write_program(folder / "small.mlir", arguments.ops, MIXES["mixed"])
        if "scale" in parts:
            large = write_program(folder / "large.mlir", 10 * arguments.ops, MIXES["mixed"])
            one, ten = (normalize(path, "--form", "algebraic") for path in (program, large))
            print(
                f"ten times the ops: {one.seconds:.2f} to {ten.seconds:.2f} s "
                f"(x{ten.seconds / one.seconds:.1f}), {one.megabytes:.0f} to "
                f"{ten.megabytes:.0f} MB (x{ten.megabytes / one.megabytes:.1f})"
            )
        if "rules" in parts:
            few, many = (
                normalize(program, "--form", "many", "--load", write_rules(folder / "r.nf", count))
                for count in (100, 1000)
            )
            print(
                f"100 to 1,000 rules: {few.seconds:.2f} to {many.seconds:.2f} s "
                f"(x{many.seconds / few.seconds:.2f})"
            )
        if "certify" in parts:
            cost = measure(1, arguments.nform, "certify", "--builtin")
            print(f"certify --builtin: {cost.seconds:.1f} s")


if __name__ == "__main__":
    main()
