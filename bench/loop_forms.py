"""Measures how the loop forms scale, and what they cost on input that is in form.

The modules repeat the example kernels under distinct names, each with its own
constant, so that no two functions are equal. Times are CPU seconds, the best of
a few runs.
"""

import argparse
import pathlib
import re
import resource
import subprocess
import tempfile

ROOT = pathlib.Path(__file__).resolve().parents[1]
FORMS = re.findall(r"^form ([\w-]+)", (ROOT / "normalforms/forms/loops.nf").read_text(), re.M)
Command = list[str | pathlib.Path]


def cpu_seconds(command: Command, runs: int) -> float:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    times = []
    for _ in range(runs):
        start = spent()
        done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        # `check` exits with 1 on input that is not in the form.
        if done.returncode not in ((0, 1) if "check" in command else (0,)):
            raise SystemExit(f"exit {done.returncode}: {' '.join(map(str, command))}")
        times.append(spent() - start)
    return min(times)


def variant(kernel: str, number: int) -> str:
    """The kernel under another name, and with another result."""
    kernel = re.sub(r"func\.func @\"?([\w-]+)\"?", rf"func.func @k{number}", kernel, count=1)
    kernel = re.sub(r"(func\.func [^{]*\)) \{", r"\1 -> i32 {", kernel, count=1)
    tag = f"%tag = arith.constant {number} : i32\n  return %tag : i32"
    return re.sub(r"\breturn\n", tag + "\n", kernel)


def write_module(path: pathlib.Path, kernels: list[str], count: int) -> pathlib.Path:
    # Each hundred is the same mix, whatever the number of kernels.
    path.write_text("".join(variant(kernels[n % 100 % len(kernels)], n) for n in range(count)))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nform", type=pathlib.Path, default=ROOT / "build/bin/nform")
    parser.add_argument("--mlir-opt", default="mlir-opt-22")
    parser.add_argument("--forms", nargs="+", default=FORMS)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    files = sorted((ROOT / "examples/kernels/affine").glob("*.mlir"))

    def nform(verb: str, form: str, path: pathlib.Path) -> Command:
        return [arguments.nform, verb, "--form", form, path]

    print("| Form | Kernels | `check` 100, 1,000 | `normalize` 100, 1,000 | In form, `mlir-opt` |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        for form in arguments.forms:
            kernels = [
                file.read_text()
                for file in files
                if not subprocess.run(
                    nform("normalize", form, file), capture_output=True
                ).returncode
            ]
            small = write_module(folder / "small.mlir", kernels, 100)
            large = write_module(folder / "large.mlir", kernels, 1000)
            normal = folder / "normal.mlir"
            peer: Command = [arguments.mlir_opt, "--mlir-disable-threading", "--canonicalize"]
            pairs: list[tuple[Command, Command]] = [
                (nform("check", form, small), nform("check", form, large)),
                (nform("normalize", form, small), [*nform("normalize", form, large), "-o", normal]),
                (nform("normalize", form, normal), [*peer, "--cse", normal]),
            ]
            cells = []
            for column, (first, second) in enumerate(pairs):
                a, b = cpu_seconds(first, arguments.runs), cpu_seconds(second, arguments.runs)
                cells.append(f"{a:.2f}, {b:.2f} s ({a / b if column == 2 else b / a:.1f}×)")
            print(f"| `{form}` | {len(kernels)} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
