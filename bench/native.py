"""What the benchmarks of compiled kernels share: calls through MLIR's C interface, and timing."""

import ctypes
import math
import os
import pathlib
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROOT = pathlib.Path(__file__).resolve().parents[1]
Array = NDArray[Any]
Work = Callable[[], object]


def run_on_each(thread_counts: Sequence[int]) -> int | None:
    """Runs this script again for each count, on that many cores, and gives the exit code.

    Each runtime sizes its pool as it loads. In the new process this gives None.
    """
    if "NFORM_BENCH_THREADS" in os.environ:
        return None
    code, cores = 0, sorted(os.sched_getaffinity(0))
    for count in thread_counts:
        os.sched_setaffinity(0, cores[-count:])
        names = ("NFORM_BENCH_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
        # The idle threads of one runtime must not spin while another is timed.
        quiet = {"KMP_BLOCKTIME": "1", "OPENBLAS_THREAD_TIMEOUT": "21"}
        environment = os.environ | quiet | dict.fromkeys(names, str(count))
        command = [sys.executable, "-X", "faulthandler", *sys.argv]
        code |= subprocess.run(command, env=environment).returncode != 0
    return code


def thread_count() -> int:
    return int(os.environ["NFORM_BENCH_THREADS"])


def aligned(values: Array) -> Array:
    """A copy that starts on a cache line."""
    room = np.empty(values.nbytes + 64, np.uint8)
    start = -room.ctypes.data % 64
    copy = room[start : start + values.nbytes].view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy


def descriptor(array: Array) -> "ctypes.Array[ctypes.c_int64]":
    strides = [stride // array.itemsize for stride in array.strides]
    words = [array.ctypes.data, array.ctypes.data, 0, *array.shape, *strides]
    return (ctypes.c_int64 * len(words))(*words)


def compile_with_nform(
    nform: str, source: pathlib.Path, library: pathlib.Path, name: str, flags: Sequence[str]
) -> Any:
    command = [nform, "compile", str(source), "--target=shared", "-o", str(library), *flags]
    subprocess.run(command, check=True)
    return ctypes.CDLL(str(library))[f"_mlir_ciface_{name}"]


def best_times(
    rivals: Mapping[str, Work], seconds: float, rounds: int, reset: Work = lambda: None
) -> dict[str, float]:
    """The least wall time of each. They take turns, and each gets about `seconds` in all."""
    best = dict.fromkeys(rivals, math.inf)
    for _ in range(rounds):
        for name, work in rivals.items():
            time.sleep(0.003)
            end = time.perf_counter() + seconds / rounds
            while time.perf_counter() < end:
                reset()
                start = time.perf_counter()
                work()
                best[name] = min(best[name], time.perf_counter() - start)
    return best


def print_row(case: str, times: Mapping[str, float]) -> float:
    """Prints the times, and gives nform's speed against the fastest of the others."""
    ratio = min(seconds for name, seconds in times.items() if name != "nform") / times["nform"]
    cells = "  ".join(f"{name} {seconds * 1e3:8.3f} ms" for name, seconds in times.items())
    print(f"{thread_count()} thread(s)  {case:16} {cells}  {ratio:5.2f}x", flush=True)
    return ratio
