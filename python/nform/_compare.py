"""Two JAX functions, as the pair of MLIR functions that `verify` compares."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from . import _jax
from ._arrays import Spec
from ._engine import Job
from ._errors import ArgumentError, VerdictError
from ._kernel import Arguments
from ._verdict import Passed


class Pair(NamedTuple):
    before: str
    after: str
    facts: list[str]
    """What the symbolic shapes say of the sizes."""


def _facts(specs: Sequence[Spec], symbols: Sequence[str]) -> list[str]:
    """The symbols follow the arrays as arguments. JAX takes each to be positive, in an `int32`."""
    names = {symbol: f"arg{len(specs) + i}" for i, symbol in enumerate(symbols)}

    def spelled(text: object) -> str:
        return re.sub(r"[A-Za-z_]\w*", lambda word: names.get(word[0], word[0]), str(text))

    facts = [f"1 <= {name} and {name} <= {2**31 - 1}" for name in names.values()]
    for number, spec in enumerate(specs):
        for dim, size in enumerate(spec.shape):
            if not isinstance(size, int):
                at = f"dim(arg{number}, {dim})"
                facts.append(f"{at} == {spelled(size)} and {at} <= {2**31 - 1}")
                facts += map(spelled, re.findall(r"^ +(.*[<>=]=.*)$", str(size.scope), re.M))
    return list(dict.fromkeys(facts))


def _imported(traced: _jax.Traced) -> str:
    job = Job("py-import", portable=True).operand("<function>", traced.mlir)
    verdict = job.flag("--jax").flag("--untidied").run()
    if not isinstance(verdict, Passed):
        raise VerdictError("cannot read the function", verdict)
    return verdict.output


def trace_pair(
    before: Callable[..., Any], after: Callable[..., Any], args: tuple[Any, ...], reals: bool
) -> Pair:
    arguments = Arguments.of(args, for_jax=True)
    first, second = (_jax.trace(f, arguments.tree, arguments.specs, reals) for f in (before, after))
    # MLIR has no signs, no nesting and no names for sizes, so it could not tell these apart.
    if first.results != second.results:
        raise ArgumentError(f"one function gives {first.results}, and the other {second.results}")
    return Pair(_imported(first), _imported(second), _facts(arguments.specs, first.symbols))
