"""Times the proof of flash attention at several lengths, and the code that --reals gives.

PYTHONPATH=build/python:test/python python bench/reals.py
"""

import functools
import os
import timeit
from collections.abc import Callable

import jax
import numpy as np
from real_pairs import arguments, attention, flash  # type: ignore[import-not-found]

import nform
from nform._compare import trace_pair


def best(run: Callable[[], object]) -> float:
    return min(timeit.repeat(run, number=1, repeat=5))


def main() -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    for keys in ("128", "131072", "32*m"):
        args = arguments(f"512, 64; {keys}, 64; {keys}, 64")
        before, after, facts = trace_pair(attention, flash("fori", 32), tuple(args), reals=True)
        prove = functools.partial(nform.verify, before, after, assume=facts, reals=True)
        print(f"{keys} keys: {prove().name} in {best(prove):.2f} s")
    xla = jax.jit(attention)
    rivals: dict[str, Callable[..., object]] = {
        "reals": nform.jit(attention, reals=True, threads=1),
        "reassociate": nform.jit(attention, reassociate=True, threads=1),
        "XLA": lambda *args: xla(*args).block_until_ready(),
    }
    for heads, length in ((8, 512), (2, 2048), (1, 8192)):
        qkv = np.random.default_rng(0).standard_normal((3, heads, length, 64), np.float32)
        times = {name: best(functools.partial(f, *qkv)) for name, f in rivals.items()}
        print(f"{heads} x {length}:", *(f"{name} {t * 1e3:.0f} ms" for name, t in times.items()))


if __name__ == "__main__":
    main()
