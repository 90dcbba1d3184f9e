"""`nform.autoschedule`: a search over sequences of transforms, none of which is an enabler."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, Unpack

from ._engine import Job, digest
from ._errors import ScheduleError
from ._kernel import Recipe
from ._payload import Payload
from ._schedule import Schedule, add_schedule, resolve
from ._script import Handle
from ._search import Search, SearchOptions, Trial, Tuning, quiet_optuna
from ._verdict import Passed

if TYPE_CHECKING:
    import optuna

Transform: TypeAlias = Callable[[Schedule, Handle], object]
_T = TypeVar("_T")

_GRAMMAR = 1  # Records hold choices, which mean something else if the moves change.
_MAX_MOVES = 4
_BLOCK_SIZES = (16, 32, 64, 128, 256)
_VECTOR_ELEMENTS = 256


class _Chooser:
    def __init__(self, trial: "optuna.trial.BaseTrial", prefix: str) -> None:
        self._trial, self._prefix = trial, prefix

    def __call__(self, name: str, options: Sequence[_T]) -> _T:
        if len(options) == 1:
            return options[0]
        return options[self._trial.suggest_int(f"{self._prefix}.{name}", 0, len(options) - 1)]

    def within(self, name: str) -> "_Chooser":
        return _Chooser(self._trial, f"{self._prefix}.{name}")


@dataclasses.dataclass
class _Tile:
    """A linalg op, as the moves so far have left it."""

    schedule: Schedule
    op: Handle
    sizes: list[float]
    """Upper bounds; infinite if there is none."""
    reductions: list[bool]
    is_plain: bool
    is_static: bool = True
    loops: tuple[Handle, ...] = ()
    is_done: bool = False

    def _tile(self, sizes: list[int], **how: Any) -> None:
        """Upper bounds follow. Several reductions keep their order, as the proof demands."""
        sizes = [
            0 if size >= whole else size for size, whole in zip(sizes, self.sizes, strict=True)
        ]
        if any(sizes):
            tile = self.schedule.tile_forall if how.pop("forall", False) else self.schedule.tile
            made = tile(self.op, sizes, **how)
            self.loops = made if isinstance(made, tuple) else ()
        self.is_static &= all(
            not s or whole % s == 0 for s, whole in zip(sizes, self.sizes, strict=True)
        )
        self.sizes = [size or whole for size, whole in zip(sizes, self.sizes, strict=True)]

    def parallelize(self, choose: _Chooser) -> None:
        free = [d for d, whole in enumerate(self.sizes) if whole > 1 and not self.reductions[d]]
        if free:
            dim = choose("dim", free)
            size = choose("size", [s for s in (1, 4, *_BLOCK_SIZES) if s < self.sizes[dim]])
            self._tile([size * (d == dim) for d in range(len(self.sizes))], forall=True)

    def block(self, choose: _Chooser) -> None:
        # Blocking a reduction behind another would change the order of the sum.
        later = [d for d, reduces in enumerate(self.reductions) if reduces][1:]
        self._tile(
            [
                0
                if d in later
                else choose(f"size{d}", [*(s for s in _BLOCK_SIZES if s < whole), 0])
                for d, whole in enumerate(self.sizes)
            ]
        )

    def interchange(self, choose: _Chooser) -> None:
        """Moves one parallel loop innermost, which leaves the reductions in order."""
        if free := [d for d, reduces in enumerate(self.reductions[:-1]) if not reduces]:
            dim = choose("dim", free)
            order = [*(d for d in range(len(self.sizes)) if d != dim), dim]
            self.schedule.interchange(self.op, order)
            self.sizes = [self.sizes[d] for d in order]
            self.reductions = [self.reductions[d] for d in order]

    def vectorize(self, choose: _Chooser) -> None:
        """A register tile on the last two parallel loops; the reductions run around it."""
        self.is_done = True
        free = [d for d, reduces in enumerate(self.reductions) if not reduces]
        if not free or not self.is_plain:
            return
        sizes = [1] * len(self.sizes)
        sizes[free[-1]] = lanes = choose("lanes", (8, 16, 32))
        if len(free) > 1:
            rows = [r for r in (1, 2, 4, 6, 8) if r * lanes <= _VECTOR_ELEMENTS]
            sizes[free[-2]] = choose("rows", rows)
        sizes = [int(min(size, whole)) for size, whole in zip(sizes, self.sizes, strict=True)]
        self._tile([0 if reduces else s for s, reduces in zip(sizes, self.reductions, strict=True)])
        if not self.is_static:
            self.loops = self.schedule.tile(self.op, sizes, policy="mask")
        else:
            self._tile([int(reduces) for reduces in self.reductions])
            self.schedule.vectorize(self.op)
        if self.loops and (factor := choose("unroll", (1, 2, 4))) > 1:
            self.schedule.unroll(self.loops[-1], factor)


_LoopMove: TypeAlias = tuple[str, int, int]
"""A name, and the depths of the loops that it takes; or for a user's transform, its position."""


class _Sequences:
    """Gives each linalg op, and each loop nest, a sequence of moves."""

    def __init__(self, payload: Payload, recipe: Recipe, transforms: Sequence[Transform]) -> None:
        self._payload, self._recipe, self._transforms = payload, recipe, transforms
        self.identity = digest(_GRAMMAR, [getattr(t, "__name__", "") for t in transforms])
        self._ops = self._find("interface{LinalgOp}")
        self._nests = _deepest_chains(
            [loop["depth"] for loop in self._find('ops{["affine.for", "scf.for"]}')]
        )
        if not self._nests and not any(op["sizes"] for op in self._ops):
            raise ScheduleError("the function has no linalg op and no loop to schedule")
        self._accepts = functools.cache(self._applies)

    def _find(self, what: str) -> list[dict[str, Any]]:
        schedule = self._start()
        text = f"transform.structured.match {what} in $0 : (!transform.any_op) -> !transform.any_op"
        (found,) = schedule.step(text, schedule.root, results=1)
        return list(schedule._script.inspect(found)["ops"])

    def _start(self) -> Schedule:
        return resolve(lambda _: None, self._payload.text, self._recipe.options, None)

    def _applies(self, subject: tuple[str, int], moves: tuple[_LoopMove, ...]) -> bool:
        """Whether the dependences allow these moves, which their sizes have no bearing on."""
        schedule, (kind, position) = self._start(), subject
        try:
            if kind == "op":
                self._transforms[moves[0][1]](schedule, self._split_ops(schedule)[position])
            else:
                loops = list(schedule.loops(self._nests[position]))
                for move in moves:
                    self._move_loops(schedule, loops, move, lambda _, options: options[0])
        except ScheduleError:
            return False
        job = add_schedule(Job("apply"), schedule, self._recipe.options, flag=None)
        return isinstance(job.operand("<payload>", self._payload.text).run(), Passed)

    def _split_ops(self, schedule: Schedule) -> tuple[Handle, ...]:
        return schedule.split(schedule.match("linalg.*"), len(self._ops)) if self._ops else ()

    def sampler(self, seed: int) -> "optuna.samplers.BaseSampler":
        import optuna

        return optuna.samplers.TPESampler(seed=seed)

    def propose(self, trial: "optuna.trial.BaseTrial") -> Trial:
        schedule = self._start()
        ops = self._split_ops(schedule)
        nests = [list(schedule.loops(chain)) for chain in self._nests]
        for position, loops in enumerate(nests):
            self._schedule_nest(schedule, position, loops, _Chooser(trial, f"nest{position}"))
        for position, op in enumerate(ops):
            if self._ops[position]["sizes"] and self._ops[position]["name"] != "linalg.fill":
                self._schedule_op(schedule, position, op, _Chooser(trial, f"op{position}"))
        return Trial(schedule, {})

    def _schedule_op(self, schedule: Schedule, position: int, op: Handle, choose: _Chooser) -> None:
        facts = self._ops[position]
        sizes = [math.inf if size is None else size for size in facts["sizes"]]
        reductions = [dim in facts["reductions"] for dim in range(len(sizes))]
        tile = _Tile(schedule, op, sizes, reductions, facts["plain"], math.inf not in sizes)
        own = [
            transform
            for i, transform in enumerate(self._transforms)
            if self._accepts(("op", position), (("user", i, 0),))
        ]
        if self._recipe.threads > 1 and choose("parallel", (False, True)):
            tile.parallelize(choose.within("parallel"))
        for step in range(_MAX_MOVES):
            moves: list[Any] = [None, tile.interchange, tile.block, tile.vectorize, *own]
            move = choose(f"move{step}", moves)
            if move in own:
                # What it leaves is not known, so it ends the sequence.
                move(schedule, op)
            elif move:
                move(choose.within(f"{move.__name__}{step}"))
            if move is None or move in own or tile.is_done:
                return

    def _schedule_nest(
        self, schedule: Schedule, position: int, loops: list[Handle], choose: _Chooser
    ) -> None:
        depth, done = len(loops), tuple[_LoopMove, ...]()
        stages: list[list[_LoopMove]] = [
            [("interchange", *pair) for pair in itertools.combinations(range(depth), 2)],
            [("tile", first, depth) for first in range(depth - 1)],
            [("jam", depth - 2, 0)] * (depth > 1) + [("unroll", depth - 1, 0)],
            [("parallelize", 0, 0)] * (self._recipe.threads > 1),
        ]
        stages.insert(1, [("user", i, 0) for i in range(len(self._transforms))])
        for step, stage in enumerate(stages):
            legal = [move for move in stage if self._accepts(("nest", position), (*done, move))]
            if move := choose(f"move{step}", [None, *legal]):
                done += (move,)
                self._move_loops(schedule, loops, move, choose.within(move[0]))

    def _move_loops(
        self,
        schedule: Schedule,
        loops: list[Handle],
        move: _LoopMove,
        choose: Callable[[str, Sequence[int]], int],
    ) -> None:
        """`loops` keeps the nest's loops from the outermost in."""
        name, first, second = move
        if name == "interchange":
            schedule.interchange(loops[first], loops[second])
            loops[first], loops[second] = loops[second], loops[first]
        elif name == "tile":
            sizes = [choose(f"size{d}", _BLOCK_SIZES) for d in range(first, second)]
            outermost = schedule.tile(loops[first:second], sizes)[0]
            loops[0] = loops[0] if first or len(loops) == 2 else outermost
        elif name == "parallelize":
            schedule.parallelize(loops[0])
        elif name == "user":
            self._transforms[first](schedule, loops[0])
        else:
            schedule.unroll(loops[first], choose("factor", (2, 4, 8)), jam=name == "jam")


def _deepest_chains(depths: list[int]) -> list[list[int]]:
    """For each nest, the positions in source order of its last deepest loop and those around it.

    `depths` lists the loops as a match does: each after those inside it.
    """
    finished: list[tuple[int, list[int], int]] = []  # A loop's depth, its chain, and its count.
    for depth in depths:
        inner: list[tuple[int, list[int], int]] = []
        while finished and finished[-1][0] > depth:
            inner.insert(0, finished.pop())
        chains, count = _shifted(inner, 1)
        finished.append((depth, [0, *max(reversed(chains), key=len, default=[])], count))
    return _shifted(finished, 0)[0]


def _shifted(siblings: list[tuple[int, list[int], int]], start: int) -> tuple[list[list[int]], int]:
    chains = []
    for _, chain, count in siblings:
        chains.append([start + position for position in chain])
        start += count
    return chains, start


def autoschedule(
    function: Callable[..., Any],
    /,
    *args: Any,
    transforms: Sequence[Transform] = (),
    **options: Unpack[SearchOptions],
) -> Tuning:
    """Searches for a schedule, where `tune` searches for the numbers in one.

    It combines tiling, interchange, parallel loops, vectors, unrolling and `transforms`. Each of
    those gets the schedule and a linalg op or an outermost loop. The options are those of `tune`.
    """
    with quiet_optuna():
        search = Search(function, args, options)
        return search.run(_Sequences(search.payload, search.recipe, transforms))
