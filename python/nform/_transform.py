"""A user's transforms: named sequences with a contract."""

import functools
import re
from collections.abc import Callable
from typing import Any, Concatenate, Literal, ParamSpec, TypeAlias, TypeVar, cast

from ._declare import Forms, listed, names_of
from ._errors import ScheduleError
from ._schedule import Schedule
from ._script import Handle, Region, Script, handles_type
from ._text import Line, Origin

_P = ParamSpec("_P")
_R = TypeVar("_R", bound=Handle | tuple[Handle, ...] | None)
_Body: TypeAlias = Callable[Concatenate[Schedule, Handle, _P], _R]


def transform(
    *,
    requires: Forms = (),
    establishes: Forms = (),
    preserves: Forms = (),
    extent: Literal["target", "nest", "function"] = "target",
) -> Callable[[_Body[_P, _R]], _Body[_P, _R]]:
    """Declares a function `(schedule, handle, ...)` as a transform with a contract.

    Before each use, the ops of the first handle are brought into the forms that it `requires`.
    Afterwards they are known to be in those that it `establishes` or `preserves`. With `extent`,
    that goes for the loop nest or the function around them. It may return handles.
    """
    origin = Origin.of_caller()
    if extent not in ("target", "nest", "function"):
        raise ValueError(f"the extent is 'target', 'nest' or 'function', not {extent!r}")
    where = "" if extent == "target" else f" in {extent}"

    def contract(name: str, consumed: list[int], replacement: int | None) -> list[Line]:
        subject = "" if replacement is None else f" of result {replacement}"
        clauses = {
            f"requires {names_of(requires)}{where}": requires,
            f"establishes {names_of(establishes)}{subject}{where}": establishes,
            f"preserves {names_of(preserves)}": preserves,
            f"consumes {', '.join(map(str, consumed))}": consumed,
            f"changes {extent}": True,
        }
        body = (f"  {clause}" for clause, applies in clauses.items() if applies)
        return [Line(text, origin) for text in (f"contract sequence @{name} {{", *body, "}")]

    def declare(body: _Body[_P, _R]) -> _Body[_P, _R]:
        @functools.wraps(body)
        def include(schedule: Schedule, /, *args: Any, **kwargs: Any) -> _R:
            script = schedule._script
            if not args or not isinstance(args[0], Handle):
                raise TypeError("a transform takes the schedule, and then a handle")
            for forms in (requires, establishes, preserves):
                script.forms += listed(forms)
            given = [*dict.fromkeys(a for a in (*args, *kwargs.values()) if isinstance(a, Handle))]
            call = _Call(script, body.__name__, given)
            # The body may look at its handles, which then need their forms already.
            script.contracts[call.name] = contract(call.name, [], None)
            with script.inside(call.region, call.parameters) as arguments:
                inner: dict[int, Any] = dict(zip(map(id, given), arguments, strict=True))
                returned = body(
                    schedule,
                    *(inner.get(id(a), a) for a in args),
                    **{name: inner.get(id(a), a) for name, a in kwargs.items()},
                )
                results: tuple[Handle, ...] = () if returned is None else listed(returned)
                call.finish_body(results)
            script.contracts[call.name] = contract(call.name, call.consumed, call.heir_of_first())
            made = call.include(results)
            return cast(_R, made[0] if isinstance(returned, Handle) else returned and made)

        return include

    return declare


class _Call:
    """One use of a transform. Each gets a sequence of its own, as its arguments shape the body."""

    def __init__(self, script: Script, name: str, given: list[Handle]) -> None:
        self.script, self.given = script, given
        self.name = re.sub(r"\W", "_", name, flags=re.ASCII) + script.fresh("_")[1:]
        self.operands = [script.use(handle) for handle in given]
        self.parameters = [script.fresh("h") for _ in given]
        self.region = Region([], 2, ending=("transform.yield", "}"))
        self.region.callee = (self.name, self.operands, self.parameters)
        self.consumed: list[int] = []
        self.yielded: list[Handle] = []

    def finish_body(self, results: tuple[Handle, ...]) -> None:
        if not all(isinstance(result, Handle) for result in results):
            raise ScheduleError(f"{Origin.of_caller()}: a transform can return only handles")
        arguments = self.region.arguments
        self.consumed = self.region.consumed(self.parameters)
        replacements = [arguments[i] for i in self.consumed if not arguments[i]._stale]
        self.yielded = [*replacements, *(result for result in results if result not in arguments)]
        values = ", ".join(map(self.script.use, self.yielded))
        types = handles_type(len(self.yielded))[1:-1]
        self.script.write(f"transform.yield {values} : {types}" if values else "transform.yield")
        self.script.sequences += self.region.as_sequence(len(self.yielded), ["  }"])

    def heir_of_first(self) -> int | None:
        first = self.region.arguments[0]
        return self.yielded.index(first) if first in self.yielded else None

    def include(self, results: tuple[Handle, ...]) -> tuple[Handle, ...]:
        count = len(self.yielded)
        made = self.script.step(self.region.as_include(count), count)
        outer = dict(zip(self.yielded, made, strict=True))
        for inner, handle in outer.items():
            handle._rank = inner._rank
        for i in self.consumed:
            replacement = outer.get(self.region.arguments[i])
            self.script.consume(self.given[i], "the transform", replacement)
        outer |= zip(self.region.arguments, self.given, strict=True)
        return tuple(outer[result] for result in results)
