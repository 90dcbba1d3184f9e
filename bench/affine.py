#!/usr/bin/env python3
"""Times the affine kernels under the default schedule, beside clang with and without Polly.

Both may fuse a multiply and an add, and neither reorders sums. Results are compared. Exits 1 if
the geometric mean of the speeds against the faster clang is below 1.5. Needs NumPy.
"""

import argparse
import ctypes
import functools
import hashlib
import pathlib
import statistics
import subprocess
import sys
import tempfile
from typing import Any

import native
import numpy as np
from affine_to_c import signature_of, to_c

# The size of every dimension, and the number of time steps.
SIZES = {
    "adi": (1000, 5),
    "atax": (2000, 0),
    "bicg": (2000, 0),
    "cholesky": (1000, 0),
    "deriche": (2000, 0),
    "doitgen": (120, 0),
    "durbin": (8000, 0),
    "fdtd-2d": (1100, 25),
    "gemver": (2000, 0),
    "gesummv": (1500, 0),
    "heat-3d": (120, 12),
    "jacobi-1d": (20000, 4000),
    "jacobi-2d": (1300, 20),
    "lu": (800, 0),
    "ludcmp": (800, 0),
    "mvt": (2000, 0),
    "nussinov": (1000, 0),
    "seidel-2d": (1000, 10),
    "trisolv": (2000, 0),
}
CUBIC = (600, 0)
POLLY = ["-mllvm", "-polly", "-mllvm", "-polly-vectorizer=stripmine"]
POLLY_THREADS = ["-mllvm", "-polly-parallel", "-mllvm", "-polly-omp-backend=LLVM", "-fopenmp"]


def make_argument(kernel: str, rank: int, element: str, random: np.random.Generator) -> Any:
    size, steps = SIZES.get(kernel, CUBIC)
    if not rank:
        return ctypes.c_int64(steps) if element == "index" else ctypes.c_double(0.75)
    if element == "i32":
        return native.aligned(random.integers(1, 100, [size] * rank, np.int32))
    values = random.uniform(0.5, 1.5, [size] * rank)
    # The solvers need a matrix that is positive definite.
    if rank == 2 and kernel in ("cholesky", "lu", "ludcmp", "trisolv"):
        values = values + values.T + 4 * size * np.eye(size)
    return native.aligned(values / (4 * size) if kernel == "durbin" else values)


def compile_with_clang(code: str, flags: list[str], cache: pathlib.Path) -> Any:
    library = cache / f"{hashlib.sha256(repr((code, flags)).encode()).hexdigest()[:16]}.so"
    command = ["clang-22", "-O3", "-march=native", "-ffp-contract=fast", "-fno-math-errno", *flags]
    if not library.exists():
        command += ["-shared", "-fPIC", "-xc", "-", "-lm", "-o", str(library)]
        subprocess.run(command, input=code, text=True, check=True)
    return ctypes.CDLL(str(library)).kernel


def measure(source: pathlib.Path, options: argparse.Namespace, folder: pathlib.Path) -> float:
    text = source.read_text()
    name, parameters = signature_of(text)
    random = np.random.default_rng(0)
    values = [make_argument(source.stem, rank, kind, random) for _, rank, kind in parameters]
    arrays = [(each, each.copy()) for each in values if isinstance(each, np.ndarray)]
    as_memrefs = [native.descriptor(v) if isinstance(v, np.ndarray) else v for v in values]
    as_c = [getattr(each, "ctypes", each) for each in values]
    code = to_c(text, SIZES.get(source.stem, CUBIC)[0])

    flags = ["--fma", *(f"--param={each}" for each in options.param)]
    ours = native.compile_with_nform(options.nform, source, folder / f"{name}.so", name, flags)
    rivals: dict[str, native.Work] = {"nform": functools.partial(ours, *as_memrefs)}
    threads = POLLY_THREADS * (native.thread_count() > 1)
    peers = {"clang": [], "polly": POLLY[:2] + threads, "polly-vec": POLLY + threads}
    for peer, flags in peers.items():
        function = compile_with_clang(code, flags, options.cache or folder)
        rivals[peer] = functools.partial(function, *as_c)

    def reset() -> None:
        for array, first in arrays:
            array[...] = first

    times: dict[str, float] = {}
    results = {}
    for rival, work in rivals.items():
        times |= native.best_times({rival: work}, options.seconds, options.rounds, reset)
        results[rival] = [array.copy() for array, _ in arrays]
    for expected, found in zip(results["clang"], results["nform"], strict=True):
        np.testing.assert_allclose(found, expected, 0, 1e-6 * np.abs(expected).max(), False)
    return native.print_row(source.stem, times)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the kernels to run (default: all)")
    parser.add_argument("--nform", default=str(native.ROOT / "build/bin/nform"))
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--seconds", type=float, default=0.1, help="for each kernel and compiler")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--param", action="append", default=[], help="NAME=VALUE for nform")
    parser.add_argument("--cache", type=pathlib.Path, help="a folder that keeps clang's code")
    options = parser.parse_args()
    if (code := native.run_on_each(options.threads)) is not None:
        return code
    kernels = native.ROOT / "examples/kernels/affine"
    sources = [kernels / f"{name}.mlir" for name in options.names] or sorted(kernels.iterdir())
    with tempfile.TemporaryDirectory() as folder:
        ratios = [measure(source, options, pathlib.Path(folder)) for source in sources]
    mean = statistics.geometric_mean(ratios)
    print(f"{native.thread_count()} thread(s)  geometric mean of {len(ratios)}: {mean:.2f}x")
    return int(mean < 1.5)


if __name__ == "__main__":
    sys.exit(main())
