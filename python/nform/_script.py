"""Writes transform-dialect IR, and keeps track of which handles are still good."""

import contextlib
import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from ._errors import ScheduleError, StaleHandleError
from ._options import Options, Params
from ._progress import Progress
from ._text import Line, Origin, Source, Text, quote

ANY_OP = "!transform.any_op"
PARAM = "!transform.param<i64>"


def handles_type(count: int) -> str:
    return f"({', '.join([ANY_OP] * count)})"


@dataclasses.dataclass(frozen=True)
class Param:
    """A number that is left open, for `nform.tune` or for `params=`."""

    name: str
    options: Sequence[int]
    default: int


class Handle:
    """Some ops of the payload. It follows them through the steps that replace them."""

    def __init__(self, script: "Script", value: str) -> None:
        self._script = script
        self._value = value
        self._region = script.region
        self._stale: str | None = None
        self._rank = 0
        script.handles.append(self)

    @property
    def ops(self) -> tuple[str, ...]:
        """The names of its ops, after the steps so far. Needs the schedule's payload."""
        return tuple(op["name"] for op in self._script.inspect(self)["ops"])

    @property
    def sizes(self) -> tuple[int | None, ...]:
        """The loop sizes of its one linalg op; None for one that is dynamic."""
        ops = self._script.inspect(self)["ops"]
        if len(ops) != 1 or "sizes" not in ops[0]:
            raise ScheduleError(f"{Origin.of_caller()}: the handle holds not just one linalg op")
        return tuple(ops[0]["sizes"])

    @property
    def forms(self) -> frozenset[str]:
        """The forms that all its ops are in, after the steps so far."""
        return frozenset(self._script.inspect(self, forms=True)["forms"])

    def __repr__(self) -> str:
        if self._script.payload is None and not self._stale:
            return f"<nform.Handle {self._value}>"
        try:
            found = self._script.inspect(self, forms=True)
        except ScheduleError as error:
            return f"<nform.Handle {self._value}: {self._stale or error}>"
        ops = ", ".join(op["name"] for op in found["ops"]) or "nothing"
        return f"<nform.Handle {self._value}: {ops}; in {', '.join(found['forms'])}>"


@dataclasses.dataclass(eq=False)
class Region:
    """A block of steps. One without `outer` sees no value from outside."""

    lines: list[Line]
    indent: int
    outer: "Region | None" = None
    arguments: list[Handle] = dataclasses.field(default_factory=list)
    knobs: dict[str, str] = dataclasses.field(default_factory=dict)
    is_branch: bool = False
    ending: tuple[str, ...] = ()
    """What closes it, for a script that is run while it is still open."""
    callee: tuple[str, list[str], list[str]] | None = None
    """For the body of a named sequence: its name, its caller's operands, and its parameters."""

    def consumed(self, parameters: list[str]) -> list[int]:
        """The positions of the arguments that a step has consumed."""
        pairs = enumerate(zip(self.arguments, parameters, strict=True))
        return [i for i, (handle, value) in pairs if handle._stale or handle._value != value]

    def as_sequence(self, results: int, ending: Sequence[str]) -> list[Line]:
        assert self.callee
        name, _, parameters = self.callee
        consumed = self.consumed(parameters)
        signature = ", ".join(
            f"{value}: {ANY_OP} {{transform.{'consumed' if i in consumed else 'readonly'}}}"
            for i, value in enumerate(parameters)
        )
        head = f"  transform.named_sequence @{name}({signature}) -> {handles_type(results)} {{"
        return [Line(head), *self.lines, *map(Line, ending)]

    def as_include(self, results: int) -> str:
        assert self.callee
        name, operands, _ = self.callee
        return (
            f"transform.include @{name} failures(propagate) ({', '.join(operands)}) "
            f": {handles_type(len(operands))} -> {handles_type(results)}"
        )

    def chain(self) -> Iterator["Region"]:
        yield self
        if self.outer:
            yield from self.outer.chain()


class Script:
    """The text of a schedule, as it is being written."""

    def __init__(self, payload: Source | Text | None, options: Options, params: Params) -> None:
        self.payload, self.options, self.params = payload, options, params
        self.handles: list[Handle] = []
        self.forms: list[object] = []
        self.contracts: dict[str, list[Line]] = {}
        self.sequences: list[Line] = []
        self.loaded: Text | None = None
        self.is_complete = False
        self._numbers = itertools.count()
        self._progress = Progress()
        self.open = [Region([], 2, ending=("transform.yield", "}"))]
        self.root = Handle(self, "%root")
        self.region.arguments.append(self.root)

    @property
    def region(self) -> Region:
        return self.open[-1]

    def contract_lines(self) -> list[Line]:
        return [line for lines in self.contracts.values() for line in lines]

    def fresh(self, stem: str) -> str:
        return f"%{stem}{next(self._numbers)}"

    def use(self, handle: Handle) -> str:
        """Its SSA name. Raises if it cannot be used here."""
        at = Origin.of_caller()
        if not isinstance(handle, Handle):
            raise TypeError(f"expected a handle, not {type(handle).__name__}")
        if handle._script is not self:
            raise StaleHandleError(f"{at}: the handle belongs to another schedule")
        if handle._stale:
            raise StaleHandleError(f"{at}: the handle is stale: {handle._stale}")
        if handle._region not in self.region.chain():
            raise StaleHandleError(
                f"{at}: the handle was made in another block, or outside this attempt or "
                "transform; match its ops again here"
            )
        return handle._value

    def amount(self, number: int | Param) -> str:
        """A number, or the SSA name of a knob, which is declared if this block cannot see it."""
        if not isinstance(number, Param):
            return str(whole(number))
        for region in self.region.chain():
            if number.name in region.knobs:
                return region.knobs[number.name]
        values = number.options
        options = (
            f"{{min = {values[0]}, max = {values[-1]}, step = {values.step}}}"
            if isinstance(values, range) and values.step > 0
            else str(list(values))
        )
        value = self.region.knobs[number.name] = self.fresh("p")
        self.write(
            f"{value} = transform.tune.knob<{quote(number.name)}> = {number.default} "
            f"from options = {options} -> {PARAM}"
        )
        return value

    def write(self, text: str, rewording: tuple[str, str] | None = None) -> None:
        if self.loaded:
            raise ScheduleError(f"{Origin.of_caller()}: a loaded schedule cannot be extended")
        self.region.lines.append(
            Line("  " * self.region.indent + text, Origin.of_caller(), rewording)
        )

    def step(
        self, text: str, results: int = 0, rewording: tuple[str, str] | None = None
    ) -> list[Handle]:
        """Writes an op, and gives a handle to each of its results."""
        values = [self.fresh("h") for _ in range(results)]
        self.write(f"{', '.join(values)}{' = ' * bool(values)}{text}", rewording)
        return [Handle(self, value) for value in values]

    def consume(self, handle: Handle, step: str, replacement: Handle | None = None) -> None:
        """Makes `handle` stale, or has it go on as `replacement`."""
        if handle is self.root:
            self.invalidate(step)
        if replacement:
            handle._value, handle._region, handle._stale = (
                replacement._value,
                replacement._region,
                None,
            )
        else:
            handle._stale = f"{step} at {Origin.of_caller()} consumed it"

    def invalidate(self, step: str) -> None:
        """Makes each handle to ops inside the functions stale."""
        for handle in self.handles:
            if handle is not self.root and not handle._stale:
                handle._stale = f"{step} at {Origin.of_caller()} replaced the code around its ops"

    @contextlib.contextmanager
    def inside(self, region: Region, arguments: Sequence[str]) -> Iterator[list[Handle]]:
        self.open.append(region)
        try:
            region.arguments = [Handle(self, value) for value in arguments]
            yield region.arguments
        finally:
            self.open.pop()

    def text(self, blocks: Sequence[list[Line]] = ()) -> Text:
        """The schedule, with the Python line of each step as its location.

        `blocks` are the lines to use for each open region.
        """
        if self.loaded:
            return self.loaded
        if not blocks and len(self.open) > 1:
            raise ScheduleError(f"{Origin.of_caller()}: a block of the schedule is still open")
        sequences, body = list(self.sequences), list[Line]()
        for region, own in reversed(
            list(zip(self.open, blocks or [self.region.lines], strict=True))
        ):
            ending = ["  " * (region.indent - (text == "}")) + text for text in region.ending]
            if region.callee:
                whole_region = dataclasses.replace(region, lines=own + body)
                sequences += whole_region.as_sequence(0, ending)
                body = [Line(region.as_include(0))]
            else:
                body = [*own, *body, *map(Line, ending)]
        complete = "nform.complete, " * self.is_complete
        lines = [
            Line(f"module attributes {{{complete}transform.with_named_sequence}} {{"),
            *sequences,
            Line(f"  transform.named_sequence @__transform_main(%root: {ANY_OP}) {{"),
            *body,
            Line("}"),
        ]
        located = Text.of_lines(line._replace(text=_with_location(line)) for line in lines)
        return dataclasses.replace(located, key=Text.of_lines(lines).key)

    def inspect(self, handle: Handle, *, forms: bool = False) -> dict[str, Any]:
        """Describes what `handle` holds after the steps so far."""
        if self.payload is None:
            raise ScheduleError(
                f"{Origin.of_caller()}: the schedule has no payload to look at; pass one to "
                "Schedule(), or write the schedule as a function"
            )
        return self._progress.describe(self, self.payload, self.use(handle), forms)


def whole(number: object) -> int:
    if isinstance(number, bool) or not hasattr(number, "__index__"):
        raise TypeError(f"expected a whole number or a parameter, not {number!r}")
    return int(number.__index__())


def _with_location(line: Line) -> str:
    if not line.origin or line.text.endswith(("{", ":")):
        return line.text
    return f"{line.text} loc({quote(line.origin.file)}:{line.origin.line}:{line.origin.column})"
