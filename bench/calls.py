"""Measures the cost of calling a compiled function from Python, beside `jax.jit`.

The function adds two arrays of 16 floats, so the time is all overhead. Each figure is the best
of many batches, in CPU time. Run it with PYTHONPATH=build/python. Exits 1 above 10 µs.
"""

import functools
import importlib
import importlib.util
import operator
import sys
import time
import timeit
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

import nform


def microseconds(call: Callable[[], object]) -> float:
    call()
    return 1e6 * min(timeit.repeat(call, timer=time.process_time, number=500, repeat=40)) / 500


def main() -> int:
    kinds: dict[str, Callable[[Any], Any]] = {"NumPy": np.asarray, "JAX": jax.numpy.asarray}
    if importlib.util.find_spec("torch"):
        kinds["PyTorch"] = importlib.import_module("torch").from_numpy
    ours, theirs = nform.jit(operator.add), jax.jit(operator.add)
    worst = 0.0
    print("| Arrays | nform.jit | jax.jit |\n|---|---|---|")
    for name, convert in kinds.items():
        a, b = (convert(np.ones(16, np.float32)) for _ in range(2))
        own = microseconds(functools.partial(ours, a, b))
        peer = (
            "" if name == "PyTorch" else f"{microseconds(functools.partial(theirs, a, b)):.1f} µs"
        )
        print(f"| {name} | {own:.1f} µs | {peer} |")
        worst = max(worst, own)
    return int(worst > 10)


if __name__ == "__main__":
    sys.exit(main())
