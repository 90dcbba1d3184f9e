"""Keyword and static arguments, packed into positional ones that JAX can flatten."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from . import _jax
from ._errors import ArgumentError


@dataclasses.dataclass(frozen=True)
class _Static:
    """A value that is part of the structure of the arguments, and so of the code."""

    value: Hashable
    spelling: str | type
    """Tells apart values that are equal, such as 1, 1.0 and True."""


class _Keywords(NamedTuple):
    values: dict[str, Any]


@functools.cache
def _static_type() -> type[_Static]:
    _jax.load().tree_util.register_static(_Static)
    return _Static


def _static(value: Any, name: int | str) -> _Static:
    try:
        hash(value)
    except TypeError:
        raise ArgumentError(f"static argument {name} must be hashable: {type(value)}") from None
    is_plain = isinstance(value, int | float | complex | tuple)
    return _static_type()(value, repr(value) if is_plain else type(value))


@dataclasses.dataclass(frozen=True)
class Binding:
    """Which arguments are static, by position and by name."""

    numbers: frozenset[int] = frozenset()
    names: frozenset[str] = frozenset()

    @staticmethod
    def of(function: Callable[..., Any], numbers: Sequence[int], names: Sequence[str]) -> "Binding":
        if not numbers and not names:
            return Binding()
        parameters = inspect.signature(function).parameters.values()
        known = {p.name for p in parameters}
        kinds = {p.kind for p in parameters}
        positional = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
        unknown: list[int | str] = [
            *(n for n in names if n not in known and inspect.Parameter.VAR_KEYWORD not in kinds),
            *(
                n
                for n in numbers
                if n >= len(positional) and inspect.Parameter.VAR_POSITIONAL not in kinds
            ),
            *(n for n in numbers if n < 0),
        ]
        if unknown:
            raise ValueError(f"the function has no parameter {unknown[0]!r} to make static")
        both = [(i, name) for i, name in enumerate(positional) if i in numbers or name in names]
        return Binding(
            frozenset([*numbers, *(i for i, _ in both)]), frozenset([*names, *(n for _, n in both)])
        )

    def pack(self, args: tuple[Any, ...], keywords: Mapping[str, Any]) -> tuple[Any, ...]:
        if self.numbers:
            args = tuple(_static(x, i) if i in self.numbers else x for i, x in enumerate(args))
        if not keywords:
            return args
        named = {k: _static(x, k) if k in self.names else x for k, x in keywords.items()}
        return (*args, _Keywords(named))


def has_keywords(packed: Sequence[Any]) -> bool:
    return bool(packed) and isinstance(packed[-1], _Keywords)


def unpacking(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, on arguments that were packed."""

    def plain(value: Any) -> Any:
        return value.value if isinstance(value, _Static) else value

    def call(*args: Any) -> Any:
        keywords = {}
        if has_keywords(args):
            args, keywords = args[:-1], args[-1].values
        return function(*map(plain, args), **{k: plain(x) for k, x in keywords.items()})

    return call
