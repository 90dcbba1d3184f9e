"""Scatters and running totals, as loops."""

import math
from collections.abc import Sequence
from typing import Any

from jaxlib.mlir import ir

from . import _builder as b
from ._stablehlo import (
    SUM_CHAIN,
    accumulator,
    combiner,
    compare,
    constant,
    convert,
    filled,
    hlo,
    is_float,
)


def _combine(region: Any, old: Any, new: Any) -> Any:
    """Applies a region of two scalars to each two elements."""
    if not old.type.rank:
        return b.inline(region, old, new)[0]
    mapped = hlo.MapOp(old.type, [old, new], list(range(old.type.rank)))
    body = mapped.computation.blocks.append(*(x.type for x in region.blocks[0].arguments))
    with ir.InsertionPoint(body):
        hlo.return_(b.inline(region, *body.arguments))
    return mapped.result


def _update(whole: Any, starts: Sequence[Any], window: Any, region: Any) -> Any:
    """Combines `window` with the part of `whole` at `starts`, unless any of it is out of range."""
    sizes, inside = list(window.type.shape), b.less(0, 1)
    for start, size, limit in zip(starts, sizes, whole.type.shape, strict=True):
        for holds in (b.less(-1, start), b.less(start, limit - size + 1)):
            inside = b.arith("andi", inside, holds)

    def write() -> Sequence[Any]:
        if math.prod(sizes) == 1:
            new = b.take(window, [0] * len(sizes))
            return [b.put(whole, starts, _combine(region, b.take(whole, starts), new))]
        old = b.window(whole, starts, sizes)
        return [b.put_window(whole, starts, _combine(region, old, window))]

    return b.branch(inside, [whole.type], write, lambda: [whole])[0]


def expand_scatter(op: Any) -> Sequence[Any] | None:
    """The updates are made one after another, so the last write to a place stays."""
    if len(op.results) != 1:
        return None
    whole, places, updates = op.operands
    if 0 in whole.type.shape or 0 in updates.type.shape:
        return [whole]
    given = hlo.ScatterDimensionNumbers(op.scatter_dimension_numbers)
    # An unsigned subscript that becomes negative was out of range already.
    places = convert(places, ir.IntegerType.get_signless(64))
    window_dims, vector_dim = list(given.update_window_dims), given.index_vector_dim
    outer = [d for d in range(updates.type.rank) if d not in window_dims]
    updates = hlo.transpose(updates, outer + window_dims)
    sizes = list(updates.type.shape[len(outer) :])
    for dim in sorted([*given.inserted_window_dims, *given.input_batching_dims]):
        sizes.insert(dim, 1)
    counts = list(updates.type.shape[: len(outer)])
    updates = hlo.reshape(b.typed(counts + sizes, updates.type.element_type), updates)

    def step(at: Sequence[Any], whole: Any) -> Sequence[Any]:
        starts = [b.index(0)] * len(sizes)
        for part, dim in enumerate(given.scattered_dims_to_operand_dims):
            within = [part] * (vector_dim < places.type.rank)
            starts[dim] = b.index(b.take(places, [*at[:vector_dim], *within, *at[vector_dim:]]))
        batches = zip(given.input_batching_dims, given.scatter_indices_batching_dims, strict=True)
        for dim, source in batches:
            starts[dim] = at[source - (source > vector_dim)]
        return [_update(whole, starts, b.take(updates, at), op.update_computation)]

    return b.nest(counts, [whole], step)


def expand_select_and_scatter(op: Any) -> Sequence[Any]:
    """Finds the position that each window selects, and scatters there."""
    operand, source, start = op.operands
    shape, element = list(operand.type.shape), operand.type.element_type
    word, size = ir.IntegerType.get_signless(64), math.prod(shape)
    flat = filled(start, [size])
    if size and 0 not in source.type.shape:
        positions = hlo.reshape(b.typed(shape, word), hlo.iota(b.typed([size], word), 0))
        picked = hlo.ReduceWindowOp(
            [source.type, b.typed(source.type.shape, word)],
            [operand, positions],
            [start, constant(-1, word)],
            op.window_dimensions,
            window_strides=op.window_strides,
            padding=op.padding,
        )
        body = picked.body.blocks.append(*[b.typed((), element), b.typed((), word)] * 2)
        with ir.InsertionPoint(body):
            one, other = list(body.arguments)[:2], list(body.arguments)[2:]

            def pick(condition: Any, xs: Sequence[Any], ys: Sequence[Any]) -> list[Any]:
                return [hlo.select(condition, x, y) for x, y in zip(xs, ys, strict=True)]

            in_order = compare("LT", one[1], other[1])
            early, late = pick(in_order, one, other), pick(in_order, other, one)
            (stays,) = b.inline(op.select, early[0], late[0])
            hlo.return_(
                pick(hlo.and_(stays, compare("GE", early[1], constant(0, word))), early, late)
            )

        def step(at: Sequence[Any], whole: Any) -> Sequence[Any]:
            window = hlo.reshape(b.typed([1], element), b.take(source, at))
            return [_update(whole, [b.index(b.take(picked.results[1], at))], window, op.scatter)]

        (flat,) = b.nest(source.type.shape, [flat], step)
    return [hlo.reshape(op.result.type, flat)]


def _running_dim(op: Any) -> tuple[int, bool] | None:
    """Where the windows are all prefixes or all suffixes of one dimension: it, and which."""
    shape, window = list(op.operands[0].type.shape), list(op.window_dimensions)
    steps = [op.window_strides, op.base_dilations, op.window_dilations]
    long = [dim for dim, size in enumerate(window) if size != 1]
    if len(long) != 1 or op.padding is None or any(n != 1 for given in steps for n in given or ()):
        return None
    (dim,), padding = long, [int(n) for n in op.padding]
    for is_suffix in (False, True):
        wanted = [0] * len(padding)
        wanted[2 * dim + is_suffix] = shape[dim] - 1
        if window[dim] == shape[dim] and padding == wanted:
            return dim, is_suffix
    return None


def expand_running_total(op: Any) -> Sequence[Any] | None:
    """JAX spells `cumsum` and its like as windows, which would take quadratic time."""
    kind, found = combiner(op), _running_dim(op)
    value, start = op.operands[0], op.operands[-1]
    shape = list(value.type.shape)
    if not found or kind not in ("add", "multiply", "maximum", "minimum") or min(shape) <= 0:
        return None
    (dim, is_suffix), element = found, value.type.element_type
    size, inner = shape[dim], math.prod(shape[dim + 1 :])
    if size <= SUM_CHAIN:
        return None
    wide = accumulator(value, True) if is_float(value) and kind in ("add", "multiply") else element
    layout = [math.prod(shape[:dim]), size] + [inner] * (inner > 1)
    value = hlo.reshape(b.typed(layout, element), value)

    def run(row: Any, totals: Any) -> Sequence[Any]:
        def step(done: Any, total: Any, totals: Any) -> Sequence[Any]:
            at = [row, b.arith("subi", size - 1, done) if is_suffix else done]
            total = getattr(hlo, kind)(total, convert(b.take(value, at), wide))
            return [total, b.put(totals, at, convert(total, element))]

        return b.loop(0, size, [filled(convert(start, wide), layout[2:]), totals], step)[1:]

    (totals,) = b.loop(0, layout[0], [b.empty(layout, element)], run)
    return [hlo.reshape(op.results[0].type, totals)]
