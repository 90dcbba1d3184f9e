"""No mutant of a proved pair is proved, unless it computes the same in double precision.

    python test/python/test_real_mutants.py COUNT [SEED]

tries that many mutants of each pair.
"""

import collections
import random
import re
import sys

import jax
import numpy as np
import pytest
from real_pairs import PAIRS, arguments

import nform
from nform._compare import trace_pair

EDITS = [
    *((rf"\b{old}\b", new) for old, new in [("addf", "subf"), ("subf", "addf"), ("mulf", "addf")]),
    *((rf"\b{old}\b", new) for old, new in [("divf", "mulf"), ("mulf", "divf"), ("addi", "subi")]),
    *((rf"\b{old}\b", new) for old, new in [("maximumf", "minimumf"), ("ogt", "olt")]),
    *((rf"\b{old}\b", new) for old, new in [("une", "oeq"), ("one", "oeq"), ("oeq", "one")]),
    (r"math\.(exp|log|absf|rsqrt)\b", "arith.negf"),
    (r"math\.exp\b", "math.expm1"),
    (r"math\.rsqrt\b", "math.sqrt"),
    (r"(subf|divf) (%\w+), (%\w+)", r"\1 \3, \2"),
    (r"(addf|mulf|maximumf) (%\w+), %\w+", r"\1 \2, \2"),
    (r"select (%\w+), (%\w+), (%\w+)", r"select \1, \3, \2"),
    (r"\b\d\.\d+e[+-]\d+", "2.5"),
    (r"0xFFF0000000000000", "0.0"),
    (r"(scf\.for %\w+ = )%\w+( to %\w+ step (%\w+))", r"\1\3\2"),
]


def mutants(text, rng):
    sites = [(found, new) for old, new in EDITS for found in re.finditer(old, text)]
    rng.shuffle(sites)
    for found, new in sites:
        yield text[: found.start()] + found.expand(new) + text[found.end() :]


def differ(before, after, specs, rng):
    as_written = nform.Schedule()
    as_written.complete()
    functions = [nform.jit(text, schedule=as_written) for text in (before, after)]
    for _ in range(20):
        numbers = np.random.default_rng(rng.getrandbits(32))
        args = [numbers.normal(size=spec.shape) for spec in specs]
        x, y = (f(*args) for f in functions)
        if np.isfinite(x).all() and not np.allclose(x, y, rtol=1e-8, atol=1e-10):
            return True
    return False


def verdicts(name, count, seed):
    before, after, shapes = PAIRS[name]
    shapes = re.sub(r"[a-z]", lambda size: {"n": "3", "m": "3"}.get(size[0], "2"), shapes)
    specs, rng = arguments(shapes, "float64"), random.Random(f"{name} {seed}")
    with jax.enable_x64():
        pair = trace_pair(before, after, tuple(specs), reals=True)
    assert nform.verify(pair.before, pair.after, reals=True).proved
    for _, mutant in zip(range(count), mutants(pair.after, rng), strict=False):
        verdict = nform.verify(pair.before, mutant, reals=True, timeout=3)
        if not isinstance(verdict, nform.Unknown):
            assert differ(pair.before, mutant, specs, rng) != verdict.proved, mutant
        yield verdict.name


@pytest.mark.parametrize("name", PAIRS)
def test_mutants(name):
    assert "refuted" in list(verdicts(name, 3, seed=0))


if __name__ == "__main__":
    count, seed = int(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0
    for name in PAIRS:
        print(name, dict(collections.Counter(verdicts(name, count, seed))), flush=True)
