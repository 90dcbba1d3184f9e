#!/usr/bin/env python3
"""Times linalg kernels under the default schedule, beside OpenBLAS, or JAX and IREE.

The kernels are those of examples/kernels/linalg at larger sizes. Products get --fma and the
others --reassociate, as their peers take those liberties. Results are compared. Exits 1 if a
product is below 0.95 of OpenBLAS's speed, or the geometric mean of the others is below 1.
Needs the PyPI packages scipy-openblas32, jax, iree-base-compiler and iree-base-runtime.
"""

import argparse
import ctypes
import dataclasses
import importlib
import pathlib
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from typing import Any

import native
import numpy as np

LIBC = ctypes.CDLL(None)


@dataclasses.dataclass
class Case:
    kernel: str
    # The new text for each size, or shape, of the example.
    sizes: dict[str, str]
    # The same computation, given the module jax. None for a product.
    in_jax: Callable[..., Any] | None = None


def layer_norm(jax: Any, x: Any, gamma: Any, beta: Any) -> Any:
    centered = x - x.mean(1, keepdims=True)
    variance = (centered * centered).mean(1, keepdims=True)
    return centered / jax.numpy.sqrt(variance + 1e-5) * gamma + beta


CASES = {
    "matmul-1024": Case("matmul", {"10": "1024", "7": "1024", "12": "1024"}),
    "matmul-odd": Case("matmul", {"10": "1000", "12": "999", "7": "1001"}),
    "matmul-dynamic": Case("matmul-dynamic", {}),
    "batch-matmul": Case("batch-matmul", {"3": "16", "6": "256", "8": "256", "5": "256"}),
    "conv": Case(
        "conv-nhwc",
        {"1x7x8x3": "4x58x58x64", "3x3x3x4": "3x3x64x64", "1x5x6x4": "4x56x56x64"},
        lambda jax, image, weights: jax.lax.conv_general_dilated(
            image, weights, (1, 1), "VALID", dimension_numbers=("NHWC", "HWIO", "NHWC")
        ),
    ),
    "softmax": Case("softmax", {"6": "1024", "10": "1024"}, lambda jax, x: jax.nn.softmax(x)),
    "layer-norm": Case("layer-norm", {"5": "1024", "12": "1024"}, layer_norm),
    "add-mul": Case(
        "add-broadcast-mul",
        {"6": "1024", "9": "1024"},
        lambda jax, x, bias, scale: (x + bias) * scale,
    ),
}


def source_of(case: Case) -> str:
    def resize(shape: re.Match[str]) -> str:
        sizes = "x".join(case.sizes.get(size, size) for size in shape[0].split("x"))
        return case.sizes.get(shape[0], sizes)

    text = (native.ROOT / f"examples/kernels/linalg/{case.kernel}.mlir").read_text()
    text = re.sub(r"(?<=tensor<)[\dx]+(?=xf32)", resize, text)
    if "%C: " in text:
        # As for sgemm, the sum is left in the third argument.
        text = re.sub(r"%result = | -> tensor<\S*>", "", text).replace("%result", "%C")
        text = text.replace("tensor<", "memref<")
        text = re.sub(r"(%C: (memref<\S*>)\))", r"\1 -> \2", text)
    return text.replace("constant 12.0", "constant 1024.0")


class Ours:
    """Calls a function with one result, which lasts until the next call."""

    def __init__(self, function: Any, arguments: list[native.Array]) -> None:
        self.function = function
        self.descriptors = [native.descriptor(each) for each in arguments]
        self.result = (ctypes.c_int64 * 16)()

    def __call__(self) -> None:
        if all(self.result[0] != each[0] for each in self.descriptors):
            LIBC.free(ctypes.c_void_p(self.result[0]))
        self.function(self.result, *self.descriptors)

    def check(self, expected: native.Array) -> None:
        self()
        pointer = ctypes.cast(self.result[1], ctypes.POINTER(ctypes.c_float))
        found = np.ctypeslib.as_array(pointer, expected.shape)
        np.testing.assert_allclose(found, expected, 0, 1e-4 * np.abs(expected).max(), False)


def openblas_work(arguments: list[native.Array]) -> native.Work:
    folder = importlib.import_module("scipy_openblas32").get_lib_dir()
    library = ctypes.CDLL(f"{folder}/libscipy_openblas.so")
    a, b = (each.reshape(-1, *each.shape[-2:]) for each in arguments[:2])
    (m, k), n, adds = a.shape[1:], b.shape[2], len(arguments) == 3
    c = arguments[2][None] if adds else native.aligned(a @ b)
    one, beta, row_major, plain = ctypes.c_float(1), ctypes.c_float(adds), 101, 111
    calls = [
        (row_major, plain, plain, m, n, k, one, x.ctypes, k, y.ctypes, n, beta, z.ctypes, n)
        for x, y, z in zip(a, b, c, strict=True)
    ]
    return lambda: [library.scipy_cblas_sgemm(*call) for call in calls]


def iree_work(text: str, name: str, arguments: list[native.Array]) -> native.Work:
    compiler, runtime = map(importlib.import_module, ("iree.compiler", "iree.runtime"))
    if "linalg.add " in text.replace("\n", " "):
        # IREE's MLIR no longer has this op.
        generalize = ["mlir-opt-22", "--linalg-generalize-named-ops"]
        text = subprocess.check_output(generalize, input=text, text=True)
    flags = ["--iree-llvmcpu-target-cpu=host", "--iree-opt-level=O3"]
    code = compiler.compile_str(text, target_backends=["llvm-cpu"], extra_args=flags)
    runtime.flags.parse_flags(f"--task_topology_group_count={native.thread_count()}")
    config = runtime.Config("local-task" if native.thread_count() > 1 else "local-sync")
    module = runtime.load_vm_module(runtime.VmModule.copy_buffer(config.vm_instance, code), config)
    on_device = [runtime.asdevicearray(config.device, each) for each in arguments]
    return lambda: module[name](*on_device)


def measure(title: str, options: argparse.Namespace, folder: pathlib.Path) -> float:
    case, source = CASES[title], folder / f"{title}.mlir"
    text = source_of(case)
    source.write_text(text)
    header = re.search(r"func\.func @(\w+)\(([^)]*)\)", text)
    assert header
    random = np.random.default_rng(0)
    shapes = [
        [int(size) for size in shape.split("x")]
        for shape in re.findall(r"<(\S+?)xf32>", header[2].replace("?", "1000"))
    ]
    arguments = [native.aligned(random.uniform(-1, 1, each).astype("f")) for each in shapes]
    flags = ["--reassociate" if case.in_jax else "--fma", *(f"--param={p}" for p in options.param)]
    library = source.with_suffix(".so")
    ours = Ours(
        native.compile_with_nform(options.nform, source, library, header[1], flags), arguments
    )
    rivals: dict[str, native.Work] = {"nform": ours}
    if in_jax := case.in_jax:
        jax = importlib.import_module("jax")
        jitted = jax.jit(lambda *values: in_jax(jax, *values))
        on_device = [jax.device_put(each) for each in arguments]
        ours.check(np.asarray(jitted(*on_device)))
        rivals["jax"] = lambda: jitted(*on_device).block_until_ready()
        rivals["iree"] = iree_work(text, header[1], arguments)
    else:
        ours.check(arguments[0] @ arguments[1] + sum(arguments[2:]))
        rivals["openblas"] = openblas_work(arguments)
    return native.print_row(title, native.best_times(rivals, options.seconds, options.rounds))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"some of {', '.join(CASES)} (default: all)")
    parser.add_argument("--nform", default=str(native.ROOT / "build/bin/nform"))
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--seconds", type=float, default=0.6, help="for each kernel and compiler")
    parser.add_argument("--rounds", type=int, default=6)
    parser.add_argument("--param", action="append", default=[], help="NAME=VALUE for nform")
    options = parser.parse_args()
    if (code := native.run_on_each(options.threads)) is not None:
        return code
    with tempfile.TemporaryDirectory() as folder:
        ratios = {
            title: measure(title, options, pathlib.Path(folder)) for title in options.names or CASES
        }
    missed = any(ratio < 0.95 for title, ratio in ratios.items() if not CASES[title].in_jax)
    if others := [ratio for title, ratio in ratios.items() if CASES[title].in_jax]:
        mean = statistics.geometric_mean(others)
        print(
            f"{native.thread_count()} thread(s)  geometric mean against JAX and IREE: {mean:.2f}x"
        )
        missed |= mean < 1
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
