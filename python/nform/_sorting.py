"""Sorts and selections of the largest, as loops."""

import math
from collections.abc import Sequence
from typing import Any

from jaxlib.mlir import ir

from . import _builder as b
from ._stablehlo import constant, hlo, is_float

# Past this many, keeping the largest in order costs more than a sort does, at worst.
_MOST_INSERTED = 128


def _rows(value: Any, dim: int) -> Any:
    """A matrix whose rows run along `dim`."""
    shape = list(value.type.shape)
    order = [d for d in range(len(shape)) if d != dim] + [dim]
    matrix = b.typed([math.prod(shape) // shape[dim], shape[dim]], value.type.element_type)
    return hlo.reshape(matrix, hlo.transpose(value, order))


def _unrows(matrix: Any, shape: Sequence[int], dim: int) -> Any:
    moved = [*shape[:dim], *shape[dim + 1 :], shape[dim]]
    order = [*range(dim), len(shape) - 1, *range(dim, len(shape) - 1)]
    return hlo.transpose(hlo.reshape(b.typed(moved, matrix.type.element_type), matrix), order)


def _merge_runs(rows: Sequence[Any], width: Any, comparator: Any) -> Sequence[Any]:
    """Merges each two runs of `width` sorted elements. No branch depends on the data."""
    count, size = rows[0].type.shape
    double = b.arith("muli", width, 2)

    def merge(row: Any, pair: Any, merged: Sequence[Any]) -> Sequence[Any]:
        start = b.arith("muli", pair, double)
        middle, end = (b.arith("minsi", b.arith("addi", start, n), size) for n in (width, double))

        def step(place: Any, left: Any, *merged: Any) -> Sequence[Any]:
            right = b.arith("addi", middle, b.arith("subi", place, left))
            heads = [
                [b.take(x, [row, b.arith("minui", at, size - 1)]) for at in (right, left)]
                for x in rows
            ]
            (is_less,) = b.inline(comparator, *(head for both in heads for head in both))
            is_first = b.arith("andi", b.less(right, end), b.scalar(is_less))
            is_right = b.arith("ori", is_first, b.less(b.arith("subi", middle, 1), left))
            return [
                b.choose(is_right, left, b.arith("addi", left, 1)),
                *(
                    b.put(into, [row, place], hlo.select(b.boxed(is_right), *both))
                    for into, both in zip(merged, heads, strict=True)
                ),
            ]

        return b.loop(start, end, [start, *merged], step)[1:]

    pairs = b.arith("addi", b.arith("divui", size - 1, double), 1)
    merged = [b.empty(x.type.shape, x.type.element_type) for x in rows]
    return b.loop(
        0,
        count,
        merged,
        lambda row, *now: b.loop(0, pairs, now, lambda pair, *now: merge(row, pair, now)),
    )


def expand_sort(op: Any) -> Sequence[Any]:
    """A merge sort from the bottom up, which is stable."""
    shape = list(op.operands[0].type.shape)
    dim = int(op.dimension) % len(shape)
    if 0 in shape or shape[dim] == 1:
        return list(op.operands)
    rows = b.loop(
        0,
        (shape[dim] - 1).bit_length(),
        [_rows(x, dim) for x in op.operands],
        lambda level, *rows: _merge_runs(rows, b.arith("shli", 1, level), op.comparator),
    )
    return [_unrows(x, shape, dim) for x in rows]


def expand_top_k(op: Any) -> Sequence[Any] | None:
    """Each element that beats the last of the best so far is inserted among them."""
    (operand,), k = op.operands, int(op.attributes["k"])
    shape, element = list(operand.type.shape), operand.type.element_type
    if 0 in shape or not 0 < k <= _MOST_INSERTED:
        return None
    rows, word = _rows(operand, len(shape) - 1), ir.IntegerType.get_signless(32)
    order = hlo.ComparisonTypeAttr.get("TOTALORDER") if is_float(operand) else None

    def consider(at: Sequence[Any], values: Any, places: Any) -> Sequence[Any]:
        row, column = at
        new = [b.take(rows, at), b.integer(column, word)]

        def beats(values: Any, rank: Any) -> Any:
            greater = hlo.ComparisonDirectionAttr.get("GT")
            wins = hlo.compare(new[0], b.take(values, [row, rank]), greater, compare_type=order)
            return b.arith("ori", b.scalar(wins), b.less(column, b.arith("addi", rank, 1)))

        def settle(done: Any, *best: Any) -> Sequence[Any]:
            rank = b.arith("subi", k - 1, done)
            above = b.arith("maxsi", b.arith("subi", rank, 1), 0)
            shifts = b.boxed(b.arith("andi", b.less(0, rank), beats(best[0], above)))
            changes = b.boxed(beats(best[0], rank))
            now = [
                hlo.select(
                    changes, hlo.select(shifts, b.take(x, [row, above]), y), b.take(x, [row, rank])
                )
                for x, y in zip(best, new, strict=True)
            ]
            return [b.put(x, [row, rank], y) for x, y in zip(best, now, strict=True)]

        best = [values, places]
        return b.branch(
            beats(values, k - 1),
            [x.type for x in best],
            lambda: b.loop(0, k, best, settle),
            lambda: best,
        )

    starts = [constant(0, kind, [rows.type.shape[0], k]) for kind in (element, word)]
    best = b.nest(rows.type.shape, starts, consider)
    return [hlo.reshape(result.type, x) for result, x in zip(op.results, best, strict=True)]
