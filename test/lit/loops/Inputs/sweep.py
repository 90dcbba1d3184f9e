"""Takes kernels, and their scf versions, to forms, and prints what became of each.

A form that is reached must be accepted by `check`, be left alone by a second
`normalize`, and compute the same as the input. An obstruction must have a
witness with concrete iterations.
"""

import argparse
import pathlib
import re
import shlex
import subprocess
import sys
import tempfile

ROOT = pathlib.Path(__file__).resolve().parents[4]
FORMS = re.findall(r"^form ([\w-]+)", (ROOT / "normalforms/forms/loops.nf").read_text(), re.M)


class Fault(Exception):
    pass


def run(*command, expect=(0,)):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode not in expect:
        raise Fault(f"{shlex.join(done.args)}: exit {done.returncode}\n{done.stdout}{done.stderr}")
    return done


def reaches(source, form, compare, folder, compared):
    normalize = ["nform", "normalize", "--check-measure", "--form", form]
    first = run(*normalize, source, expect=(0, 1))
    if first.returncode:
        if "dependence cycle" not in first.stderr or "iteration (" not in first.stderr:
            raise Fault(f"the obstruction has no witness:\n{first.stderr}")
        return False
    result = folder / "result.mlir"
    result.write_text(first.stdout)
    run("nform", "check", result, "--form", form)
    if run(*normalize, result).stdout != first.stdout:
        raise Fault("a second normalize changed the result")
    if first.stdout not in compared:
        compared.add(first.stdout)
        run(*compare, source, result)
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="+", type=pathlib.Path)
    parser.add_argument("--forms", type=lambda text: text.split(","), default=FORMS)
    parser.add_argument(
        "--compare",
        type=shlex.split,
        default=["nform", "verify"],
        help="a command that exits with 0 if two files compute the same",
    )
    arguments = parser.parse_args()

    faults = 0
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        for kernel in arguments.kernels:
            lowered = folder / kernel.name
            run("mlir-opt", "--lower-affine", kernel, "-o", lowered)
            for dialect, source in [("affine", kernel), ("scf", lowered)]:
                compared = {run("nform", "normalize", "--form", "any", source).stdout}
                obstructed = []
                for form in arguments.forms:
                    try:
                        if not reaches(source, form, arguments.compare, folder, compared):
                            obstructed.append(form)
                    except Fault as fault:
                        faults += 1
                        print(f"{kernel.stem} ({dialect}), {form}: {fault}", file=sys.stderr)
                outcome = f"obstructed: {' '.join(obstructed)}" if obstructed else "reached"
                print(f"{kernel.stem} ({dialect}) {outcome}", flush=True)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
