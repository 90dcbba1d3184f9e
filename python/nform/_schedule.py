"""Schedules, written in Python."""

import contextlib
import os
import pathlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Literal, TypeAlias, Unpack

from ._cache import write_whole
from ._declare import Form, checked_name, declarations, name_of
from ._engine import Job
from ._errors import EmptySpaceError, ScheduleError
from ._options import Options, Params, add_options, check_options
from ._script import ANY_OP, PARAM, Handle, Param, Region, Script, handles_type, whole
from ._text import Line, Origin, Source, Text, quote

Sizes: TypeAlias = Sequence[int | Param]
Policy: TypeAlias = Literal["clamp", "peel", "mask", "pad"]
_UNARY = f": ({ANY_OP}) -> {ANY_OP}"
_NEEDS_RULES = b"// Load the .nf file of the same name with it: it declares forms or contracts."


def _attribute(value: bool | int | str | Sequence[int]) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return quote(value)
    return str([*map(whole, value)] if isinstance(value, Sequence) else whole(value))


class Schedule:
    """A script in the transform dialect. Each method adds a step.

    With a `payload`, and the `options` for it, handles can tell what they hold.
    """

    def __init__(self, payload: Source | None = None, **options: Unpack[Options]) -> None:
        check_options(options)
        self._script = Script(payload, options, {})
        self._params: dict[str, Param] = {}
        self._attempt: tuple[Region, int, int] | None = None

    # Files.

    @classmethod
    def load(cls, source: Source) -> "Schedule":
        """Reads a schedule that the command line takes, or that `save` wrote."""
        schedule = cls()
        text = schedule._script.loaded = Text.read(source)
        if text.path and _NEEDS_RULES in text.content:
            rules = Text.read(pathlib.Path(text.path).with_suffix(".nf")).content
            body = re.sub(r"(?m)^\s*version 1\b", "", rules.decode("utf-8-sig", "replace"), count=1)
            schedule._script.contracts[""] = [Line(line) for line in body.strip().splitlines()]
        return schedule

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the `.mlir` file; and beside it a `.nf` file, if it declares anything."""
        content = self._script.text().content
        rules = declarations(self._script.forms, self._script.contract_lines())
        if len(rules.lines) > 1:
            write_whole(pathlib.Path(path).with_suffix(".nf"), rules.content)
            content = content if _NEEDS_RULES in content else _NEEDS_RULES + b"\n" + content
        write_whole(pathlib.Path(path), content)

    def __str__(self) -> str:
        return self._script.text().content.decode(errors="replace")

    def __repr__(self) -> str:
        return f"<nform.Schedule of {str(self).count(chr(10))} lines>"

    # Finding ops.

    @property
    def root(self) -> Handle:
        """The payload; in an attempt its functions; in a transform the first handle."""
        *_, outermost = self._script.region.chain()
        return outermost.arguments[0]

    def match(self, *names: str, within: Handle | None = None, scope: str | None = None) -> Handle:
        """All ops of these names, in source order. `linalg.*` is any structured op.

        With `scope`, only the linalg ops in a `jax.named_scope` of that name. The step fails if
        there is none.
        """
        if not names:
            raise TypeError("match needs the name of an op")
        what = f"ops{{[{', '.join(map(quote, names))}]}}"
        what = "interface{LinalgOp}" if names == ("linalg.*",) else what
        where = "" if scope is None else f" in the scope {scope!r}"
        what += "" if scope is None else f" attributes {{{quote(f'nform.scope.{scope}')}}}"
        outer = self._script.use(within or self.root)
        (found,) = self._script.step(f"transform.structured.match {what} in {outer} {_UNARY}", 1)
        (checked,) = self._script.step(
            f"transform.split_handle {found._value} "
            f"{{pass_through_empty_handle = false, overflow_result = 0}} {_UNARY}",
            1,
            ("expected to contain", f"there is no {' or '.join(names)}{where} to match"),
        )
        self._script.consume(found, "match")
        return checked

    def split(self, handle: Handle, count: int) -> tuple[Handle, ...]:
        """A handle to each op of `handle`. The step fails unless it holds `count` ops."""
        text = f"transform.split_handle {self._script.use(handle)} : ({ANY_OP}) -> "
        return tuple(self._script.step(text + handles_type(count), count))

    def loops(
        self, which: int | Sequence[int], *, within: Handle | None = None
    ) -> tuple[Handle, ...]:
        """The first `which` loops in source order, or those at the positions that it lists."""
        positions = [*map(whole, which)] if isinstance(which, Sequence) else [*range(which)]
        scope = self._script.use(within or self.root)
        return tuple(
            self._script.step(f"transform.nform.loops {scope} at {positions}", len(positions))
        )

    def producer(self, op: Handle, operand: int) -> Handle:
        """The op that makes an operand of `op`."""
        operand_of = f"{self._script.use(op)}[{whole(operand)}]"
        return self._script.step(f"transform.get_producer_of_operand {operand_of} {_UNARY}", 1)[0]

    # Transforms.

    def tile(
        self, target: Handle | Sequence[Handle], sizes: Sizes, *, policy: Policy = "clamp"
    ) -> tuple[Handle, ...]:
        """Tiles a linalg op, or consecutive loops, which then stand for the tile.

        Gives a loop over the tiles for each size that is not 0.
        """
        return tuple(self._tile(target, sizes, policy, ""))

    def tile_forall(
        self, target: Handle | Sequence[Handle], sizes: Sizes, *, policy: Policy = "clamp"
    ) -> Handle:
        """The same, with one parallel `scf.forall` over the tiles."""
        loops = self._tile(target, sizes, policy, " into_forall")
        loops[0]._rank = len(loops)
        return loops[0]

    def _tile(
        self, target: Handle | Sequence[Handle], sizes: Sizes, policy: Policy, suffix: str
    ) -> list[Handle]:
        targets = map(self._script.use, target if isinstance(target, Sequence) else [target])
        amounts = [self._script.amount(size) for size in sizes]
        return self._script.step(
            f"transform.nform.tile {', '.join(targets)} sizes [{', '.join(amounts)}] "
            f"policy {quote(policy)}{suffix}",
            self._count_loops(amounts),
        )

    @staticmethod
    def _count_loops(amounts: list[str]) -> int:
        if amounts.count("0") == len(amounts):
            raise ScheduleError(f"{Origin.of_caller()}: tiling needs a size that is not 0")
        return len(amounts) - amounts.count("0")

    def tile_and_fuse(self, op: Handle, sizes: Sizes) -> tuple[Handle, ...]:
        """Tiles an op on tensors, and computes all its producers in the loops that it gives."""
        value, amounts = self._script.use(op), [self._script.amount(size) for size in sizes]
        inputs = [ANY_OP, *(PARAM for amount in amounts if amount.startswith("%"))]
        count = 1 + self._count_loops(amounts)
        tile, *loops = self._script.step(
            f"transform.structured.fuse {value} tile_sizes [{', '.join(amounts)}] "
            f": ({', '.join(inputs)}) -> {handles_type(count)}",
            count,
        )
        self._script.consume(op, "tile_and_fuse", tile)
        return tuple(loops)

    def fuse(self, producer: Handle, *, into: Handle) -> None:
        """Computes a producer in the loop that uses it, a tile at a time."""
        fused, loop = self._script.step(
            f"transform.structured.fuse_into_containing_op {self._script.use(producer)} "
            f"into {self._script.use(into)} : {handles_type(2)} -> {handles_type(2)}",
            2,
        )
        self._script.consume(producer, "fuse", fused)
        if into._region is self._script.region:
            self._script.consume(into, "fuse", loop)

    def fuse_loops(self, first: Handle, second: Handle, *, shift: int = 0) -> None:
        """Merges two loops of one block; `second` is delayed by `shift` iterations."""
        loops = f"{self._script.use(first)}, {self._script.use(second)}"
        self._script.step(f"transform.nform.fuse {loops} shift {whole(shift)}")

    def interchange(self, target: Handle, other: Handle | Sequence[int]) -> None:
        """Exchanges two loops; or puts the loops of a linalg op in the order `other`."""
        value = self._script.use(target)
        if isinstance(other, Handle):
            self._script.step(f"transform.nform.interchange {value}, {self._script.use(other)}")
            return
        text = (
            f"transform.structured.interchange {value} iterator_interchange = {_attribute(other)}"
        )
        self._script.consume(target, "interchange", *self._script.step(f"{text} {_UNARY}", 1))

    def unroll(self, loop: Handle, by: int | Param | None = None, *, jam: bool = False) -> None:
        """Unrolls by a factor, or fully. With `jam`, merges the copies of inner loops."""
        value = self._script.use(loop)
        factor = "" if by is None else f" by {self._script.amount(by)}"
        self._script.step(f"transform.nform.unroll{'_and_jam' * jam} {value}{factor}")

    def parallelize(self, loop: Handle) -> None:
        self._script.step(f"transform.nform.parallelize {self._script.use(loop)}")

    def vectorize(self, op: Handle) -> None:
        """Replaces linalg ops of static size by vector ops. It consumes the handle."""
        self._script.step(
            f"transform.structured.vectorize {self._script.use(op)} "
            f"{{create_named_contraction}} : {ANY_OP}"
        )
        self._script.consume(op, "vectorize")

    def move_scales(self) -> None:
        """Scales the results of products in place of their factors. It needs `reals`."""
        self._script.step(f"transform.nform.move_scales {self._script.use(self.root)}")

    def make_online(self, block: int | Param) -> None:
        """Computes each maximum and the sums that it shifts in one pass. It needs `reals`."""
        root, size = self._script.use(self.root), self._script.amount(block)
        self._script.step(f"transform.nform.make_online {root} block {size}")

    def map_to_gpu(self, forall: Handle, to: Literal["blocks", "threads"]) -> None:
        """Maps a loop of `tile_forall` to blocks or threads, with its last dimension as x."""
        value = self._script.use(forall)
        if to not in ("blocks", "threads") or not 1 <= forall._rank <= 3:
            raise ScheduleError(
                f"{Origin.of_caller()}: map_to_gpu takes a result of tile_forall with one to three "
                "dimensions, and 'blocks' or 'threads'"
            )
        axes = ", ".join(f"#gpu.{to[:-1]}<{axis}>" for axis in "zyx"[-forall._rank :])
        mapping, kind = self._script.fresh("p"), "!transform.any_param"
        self._script.step(f"{mapping} = transform.param.constant [{axes}] -> {kind}")
        self._script.step(f'transform.annotate {value} "mapping" = {mapping} : {ANY_OP}, {kind}')

    def normalize(self, target: Handle, form: str | Form) -> None:
        """Rewrites to a form. Steps that need a form get it without this."""
        self._script.forms.append(form)
        value = self._script.use(target)
        self._script.step(f"transform.nform.normalize {value} to {quote(name_of(form))}")

    def check(self, target: Handle, form: str | Form) -> None:
        """Fails unless the form holds."""
        self._script.forms.append(form)
        value = self._script.use(target)
        self._script.step(f"transform.nform.check {value} is {quote(name_of(form))}")

    def run_pass(
        self,
        name: str,
        options: Mapping[str, bool | int | str | Sequence[int]] | None = None,
        *,
        on: Handle | None = None,
    ) -> None:
        """Runs one of MLIR's passes on `on`, or on the root. Handles inside that go stale."""
        target = on or self.root
        given = ", ".join(f"{quote(key)} = {_attribute(v)}" for key, v in (options or {}).items())
        text = f"transform.apply_registered_pass {quote(name)}"
        text += f" with options = {{{given}}}" * bool(given) + f" to {self._script.use(target)}"
        self._script.consume(target, "run_pass", *self._script.step(f"{text} {_UNARY}", 1))

    def lower(self, to: Literal["bufferized", "loops", "llvm"] = "llvm") -> None:
        """Lowers the payload. Handles to loops stay good until `llvm`."""
        self._script.step(f"transform.nform.lower {self._script.use(self.root)} to {quote(to)}")

    def step(
        self, text: str, *handles: Handle, results: int = 0, consumes: Sequence[Handle] = ()
    ) -> tuple[Handle, ...]:
        """Any other transform op, as MLIR in which `$0`, `$1` ... stand for `handles`."""
        for number, handle in reversed(list(enumerate(handles))):
            text = text.replace(f"${number}", self._script.use(handle))
        made = self._script.step(" ".join(text.splitlines()), results)
        for handle in consumes:
            self._script.consume(handle, "the step")
        return tuple(made)

    def complete(self) -> None:
        """Keeps the default schedule off the code that this one leaves alone."""
        self._script.is_complete = True

    # Parameters.

    def param(self, name: str, options: Sequence[int], default: int | None = None) -> Param:
        """A number to tune, from a list or a `range`. It is the first option by default."""
        at = Origin.of_caller()
        values = options if isinstance(options, range) else tuple(map(whole, options))
        if not values:
            raise EmptySpaceError(f"{at}: parameter '{name}' has no options")
        param = Param(checked_name(name), values, values[0] if default is None else whole(default))
        if param.default not in values:
            raise ScheduleError(f"{at}: the default of '{name}' is none of its options")
        if self._params.setdefault(name, param) != param:
            raise ScheduleError(f"{at}: there is another parameter named '{name}'")
        self._script.amount(param)
        return param

    def require(self, condition: str) -> None:
        """Constrains the parameters by name, as in `inner divides outer`."""
        self._script.step(f"transform.nform.require {quote(condition)}")

    # Control.

    @contextlib.contextmanager
    def each(self, handle: Handle) -> Iterator[Handle]:
        """Runs the block for each op of `handle`."""
        script, item = self._script, self._script.fresh("h")
        value, outer = script.use(handle), script.region
        body = Region([], outer.indent + 1, outer, ending=("}",))
        head = Line("  " * outer.indent + f"transform.foreach {value} : {ANY_OP} {{")
        body.lines += [head, Line("  " * outer.indent + f"^bb0({item}: {ANY_OP}):")]
        with script.inside(body, [item]) as (op,):
            yield op
        outer.lines += body.lines
        script.write("}")
        if op._stale or op._value != item:
            script.consume(handle, "the block of 'each'")

    @contextlib.contextmanager
    def attempt(self) -> Iterator[None]:
        """Runs the block, and undoes it if one of its steps fails.

        It works on a copy of the functions, so no handle passes into it or across it.
        """
        script, root = self._script, self.root
        if root is script.root:
            find = f'transform.structured.match ops{{["func.func"]}} in {script.use(root)}'
            scope = script.step(f"{find} {_UNARY}", 1)[0]
        elif any(region.is_branch for region in script.region.chain()):
            scope = root
        else:
            find = (
                f'transform.get_parent_op {script.use(root)} {{op_name = "func.func", deduplicate}}'
            )
            scope = script.step(f"{find} {_UNARY}", 1)[0]
        value, result = script.use(scope), script.fresh("h")
        with self._branch(f"{result} = transform.alternatives {value} : {ANY_OP} -> {ANY_OP} {{"):
            yield
        script.invalidate("the attempt")
        script.consume(scope, "the attempt", Handle(script, result))

    @contextlib.contextmanager
    def otherwise(self, *, may_fail: bool = False) -> Iterator[None]:
        """Runs the block if the attempt just before it failed.

        A failure in it fails the schedule, unless `may_fail`, after which another may follow.
        """
        region, start, end = self._attempt or (None, 0, 0)
        if region is not self._script.region or len(region.lines) != end:
            raise ScheduleError(f"{Origin.of_caller()}: 'otherwise' must follow an attempt")
        idle = region.lines[start:]
        del region.lines[start:]
        try:
            with self._branch("}, {", may_fail):
                yield
        finally:
            if len(region.lines) == start:
                region.lines += idle

    @contextlib.contextmanager
    def _branch(self, head: str, may_fail: bool = True) -> Iterator[None]:
        """Writes a region of `alternatives`, and after one that may fail, one that does nothing."""
        script, outer = self._script, self._script.region
        margin, scope, idle = "  " * outer.indent, script.fresh("h"), script.fresh("h")
        entry = [Line(margin + head), Line(f"{margin}^bb0({scope}: {ANY_OP}):")]
        body = Region(entry, outer.indent + 1, ending=(f"transform.yield {scope} : {ANY_OP}", "}"))
        with script.inside(body, [scope]) as (function,):
            body.is_branch = True
            yield
            script.write(f"transform.yield {script.use(function)} : {ANY_OP}")
        outer.lines += body.lines
        start = len(outer.lines)
        if may_fail:
            rest = ("}, {", f"^bb0({idle}: {ANY_OP}):", f"  transform.yield {idle} : {ANY_OP}")
            outer.lines += (Line(margin + text) for text in rest)
        script.write("}")
        self._attempt = (outer, start, len(outer.lines)) if may_fail else None


ScheduleLike: TypeAlias = Schedule | Callable[[Schedule], object] | Source
"""A schedule, a function that fills one in for each payload, or its text or file."""


def resolve(
    schedule: ScheduleLike, payload: Source | Text | None, options: Options, params: Params | None
) -> Schedule:
    if isinstance(schedule, Schedule):
        return schedule
    if not callable(schedule):
        return Schedule.load(schedule)
    made = Schedule(**options)
    made._script.payload, made._script.params = payload, params or {}
    schedule(made)
    return made


def add_schedule(
    job: Job, schedule: Schedule | None, options: Options, flag: str | None = "--schedule"
) -> Job:
    """Adds a schedule, as a flag or an operand, with what it declares; and the options."""
    if schedule is None:
        return add_options(job, options)
    script = schedule._script
    word = job.file("<schedule>", script.text())
    job.words.append(f"{flag}={word}" if flag else word)
    return add_options(job, options, script.forms, script.contract_lines())
