"""Writes a folder whose run.sh tests and times the GPU kernels with nvcc alone.

The folder holds emitted CUDA, the results of the example kernels on the CPU, and the
harness in bench/gpu. With --resources, prints what ptxas says of the large kernels.
"""

import argparse
import json
import pathlib
import re
import shutil
import subprocess
import sys
import tempfile
import time
from typing import Any

ROOT = pathlib.Path(__file__).resolve().parents[1]
KERNELS = ROOT / "examples/kernels"
EPSILON = {"f32": 2.0**-23, "f64": 2.0**-52}

# An example kernel under a new name, with its shapes replaced.
Variant = tuple[str, str, dict[str, str]]


def product(name: str, batch: str, m: int, k: int, n: int) -> Variant:
    shapes = {"3x6x8": f"{m}x{k}", "3x8x5": f"{k}x{n}", "3x6x5": f"{m}x{n}"}
    return name, "batch-matmul", {old: batch + new for old, new in shapes.items()}


def by_rows(name: str, source: str, old: tuple[int, int], rows: int, columns: int) -> Variant:
    return (
        name,
        source,
        {
            f"{old[0]}x{old[1]}": f"{rows}x{columns}",
            f"{old[0]}x1": f"{rows}x1",
            str(old[0]): str(rows),
            str(old[1]): str(columns),
        },
    )


def convolution(name: str, batch: int, side: int, channels: int) -> Variant:
    return (
        name,
        "conv-nhwc",
        {
            "1x7x8x3": f"{batch}x{side + 2}x{side + 2}x{channels}",
            "3x3x3x4": f"3x3x{channels}x{channels}",
            "1x5x6x4": f"{batch}x{side}x{side}x{channels}",
        },
    )


TIMED = [
    product("matmul", "", 4096, 4096, 4096),
    product("batch_matmul", "16x", 256, 256, 256),
    product("large_batch_matmul", "32x", 1024, 1024, 1024),
    by_rows("add_broadcast_mul", "add-broadcast-mul", (6, 9), 8192, 4096),
    by_rows("softmax", "softmax", (6, 10), 8192, 4096),
]
UNTIMED = [
    product("odd_matmul", "", 1000, 1001, 999),
    ("dynamic_matmul", "matmul-dynamic", {}),
    convolution("convolution", 4, 56, 64),
    by_rows("layer_norm", "layer-norm", (5, 12), 8192, 1024),
]
# Large enough for several blocks, steps and warps, with a remainder in each.
MIDDLE = [
    product("middle_product", "2x", 70, 19, 133),
    convolution("middle_convolution", 1, 9, 12),
    by_rows("middle_softmax", "softmax", (6, 10), 3, 1030),
    by_rows("middle_layer_norm", "layer-norm", (5, 12), 3, 520),
]


def spell(variant: Variant) -> str:
    name, source, shapes = variant
    text = (KERNELS / "linalg" / f"{source}.mlir").read_text()
    text = re.sub(r"<([\dx]+)xf32", lambda m: f"<{shapes.get(m[1], m[1])}xf32", text)
    if not re.search(r"<\d+x\d+x\d+xf32", text):
        text = text.replace("linalg.batch_matmul", "linalg.matmul")
    return re.sub(r"@\w+", f"@{name}", text)


def nform(program: pathlib.Path, source: str, command: str, *flags: str) -> str:
    words = [str(program), command, "-", *flags]
    return subprocess.run(words, input=source, stdout=subprocess.PIPE, text=True, check=True).stdout


def describe_case(program: pathlib.Path, source: str) -> tuple[str, str]:
    """The function's name, and its entry in cases.txt."""
    flags = "--schedule none --size 37 --repeat 0 --unchecked --print --format json"
    run = json.loads(nform(program, source, "run", *flags.split()))
    after = run["outputs"]
    results: list[Any] = [after[name] for name in after if name.startswith("result")]
    pairs = [(result, result) for result in results]
    pairs += [(given, after.get(f"arg{i}", given)) for i, given in enumerate(run["arguments"])]
    epsilon = max(EPSILON.get(old["element"], 0) for old, _ in pairs)
    words = [16 * epsilon if "math.exp" in source else 0, len(results), len(pairs)]
    for old, new in pairs:
        words += [len(old["shape"]), *old["shape"], *old["values"], *new["values"]]
    return run["function"], " ".join(map(str, words))


def write_folder(program: pathlib.Path, folder: pathlib.Path) -> None:
    shutil.copytree(ROOT / "bench/gpu", folder, dirs_exist_ok=True)
    tests = [path.read_text() for path in sorted(KERNELS.glob("*/*.mlir"))]
    tests += map(spell, MIDDLE)
    names, cases = zip(*(describe_case(program, source) for source in tests), strict=True)
    (folder / "cases.txt").write_text("\n".join(cases) + "\n")
    (folder / "tests.inc").write_text("".join(f"TEST({name})\n" for name in names))
    for file, sources, flags in [
        ("test_kernels.cu", tests, []),
        ("bench_kernels.cu", [spell(variant) for variant in TIMED], ["--reassociate"]),
    ]:
        code = nform(program, "\n".join(sources), "compile", "--target", "cuda", *flags)
        (folder / file).write_text(code)


def resources(command: list[str], code: str, suffix: str) -> tuple[int, int, int]:
    """Registers, bytes of spills, and bytes of shared memory."""
    with tempfile.TemporaryDirectory() as folder:
        path = pathlib.Path(folder, "kernel" + suffix)
        path.write_text(code)
        words = [*command, "-arch=sm_90", str(path), "-o", f"{folder}/cubin"]
        log = subprocess.run(words, capture_output=True, text=True, check=True).stderr

    def number(unit: str) -> int:
        return max(map(int, re.findall(rf"(\d+) {unit}", log)), default=0)

    return number("registers"), number("bytes spill stores"), number("bytes smem")


def print_resources(program: pathlib.Path) -> None:
    print("| Kernel | Threads | Registers | Spilled bytes | Shared bytes | Compiles in |")
    print("|---|---|---|---|---|---|")
    for variant in TIMED + UNTIMED:
        flags = ["compile", "--reassociate", "--target"]
        start = time.monotonic()
        ptx = nform(program, spell(variant), *flags, "ptx", "--gpu", "sm_90")
        seconds = time.monotonic() - start
        cuda = nform(program, spell(variant), *flags, "cuda")
        ours = resources(["ptxas", "-v"], ptx, ".ptx")
        theirs = resources(["nvcc", "-cubin", "-Xptxas", "-v"], cuda, ".cu")
        threads = " + ".join(re.findall(r"blocks of (.*?)(?: x 1)* threads", ptx))
        figures = " | ".join(f"{a} / {b}" for a, b in zip(ours, theirs, strict=True))
        print(f"| `{variant[0]}` | {threads} | {figures} | {seconds:.1f} s |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=pathlib.Path, nargs="?", default=ROOT / "build/gpu")
    parser.add_argument("--nform", type=pathlib.Path, default=ROOT / "build/bin/nform")
    parser.add_argument("--run", action="store_true", help="also run the folder's run.sh")
    parser.add_argument("--resources", action="store_true")
    arguments = parser.parse_args()
    if arguments.resources:
        print_resources(arguments.nform)
        return
    write_folder(arguments.nform, arguments.folder)
    if arguments.run:
        sys.exit(subprocess.run([arguments.folder / "run.sh"], check=False).returncode)


if __name__ == "__main__":
    main()
