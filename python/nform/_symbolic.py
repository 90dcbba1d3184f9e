"""StableHLO with symbolic shapes, for proofs: it is never compiled.

JAX passes the value of each symbol as a leading argument, and computes shapes as tensors.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from jaxlib.mlir import ir

from . import _builder as b
from ._stablehlo import convert, hlo


def move_symbols_last(main: Any) -> list[str]:
    """Makes them `index` arguments, which assumptions can name. Gives their names."""
    names = [
        attributes["jax.global_constant"].value
        for attributes in main.attributes.get("arg_attrs", ())
        if "jax.global_constant" in attributes
    ]
    block = main.regions[0].blocks[0]
    for _ in names:
        old, new = block.arguments[0], block.add_argument(ir.IndexType.get(), main.location)
        with ir.InsertionPoint.at_block_begin(block), main.location:
            old.replace_all_uses_with(b.integer(new, old.type.element_type))
        block.erase_argument(0)
    if names:
        del main.attributes["arg_attrs"]
        signature = ir.FunctionType.get([x.type for x in block.arguments], main.type.results)
        main.attributes["function_type"] = ir.TypeAttr.get(signature)
    return names


def _numbers(vector: Any) -> list[Any]:
    """The elements of a shape or of a list of offsets, as subscripts."""
    op = vector.owner
    if isinstance(op, hlo.ConcatenateOp):
        return [number for part in op.operands for number in _numbers(part)]
    if isinstance(op, hlo.ReshapeOp | hlo.BroadcastInDimOp) and not op.operand.type.rank:
        return [b.index(op.operand)] * int(vector.type.shape[0])
    return [b.index(b.take(vector, [i])) for i in range(vector.type.shape[0])]


def _generate(result: Any, sizes: Sequence[Any], element: Callable[[Sequence[Any]], Any]) -> Any:
    dynamic = [size for dim, size in enumerate(sizes) if result.is_dynamic_dim(dim)]
    op = ir.Operation.create("tensor.generate", [result], dynamic, regions=1)
    body = op.regions[0].blocks.append(*[ir.IndexType.get()] * result.rank)
    with ir.InsertionPoint(body):
        ir.Operation.create("tensor.yield", [], [b.scalar(element(list(body.arguments)))])
    return op.result


def _broadcast(op: Any) -> Any:
    """JAX stretches only dimensions that it knows to be 1."""
    sources = list(zip(op.broadcast_dimensions, op.operand.type.shape, strict=True))
    return _generate(
        op.result.type,
        _numbers(op.output_dimensions),
        lambda at: b.take(op.operand, [0 if size == 1 else at[dim] for dim, size in sources]),
    )


def _iota(op: Any) -> Any:
    word, element = ir.IntegerType.get_signless(64), op.result.type.element_type
    return _generate(
        op.result.type,
        _numbers(op.output_shape),
        lambda at: convert(b.integer(at[int(op.iota_dimension)], word), element),
    )


def _size(value: Any, dim: int) -> Any:
    if not value.type.is_dynamic_dim(dim):
        return b.index(value.type.shape[dim])
    return b.make("tensor.dim", ir.IndexType.get(), value, b.index(dim))


def _reshape(op: Any) -> Any:
    source, sizes = op.operand, _numbers(op.output_shape)
    given, made = list(source.type.shape), list(op.result.type.shape)
    sizes = [size if n < 0 else b.index(n) for size, n in zip(sizes, made, strict=True)]
    only_ones_differ = [n for n in given if n != 1] == [n for n in made if n != 1]

    def element(at: Sequence[Any]) -> Any:
        if only_ones_differ and sum(n < 0 for n in given) == 1:
            kept = iter(i for i, n in zip(at, made, strict=True) if n != 1)
            return b.take(source, [0 if n == 1 else next(kept) for n in given])
        rest = functools.reduce(
            lambda total, pair: b.arith("addi", b.arith("muli", total, pair[0]), pair[1]),
            zip(sizes, at, strict=True),
            b.index(0),
        )
        within: list[Any] = []
        for dim in range(len(given) - 1, 0, -1):
            within.insert(0, b.arith("remui", rest, _size(source, dim)))
            rest = b.arith("divui", rest, _size(source, dim))
        return b.take(source, [rest, *within][: len(given)])

    return _generate(op.result.type, sizes, element)


def _slice(op: Any) -> Any:
    starts, ends, steps = (_numbers(vector) for vector in list(op.operands)[1:])
    sizes = [
        b.arith("ceildivsi", b.arith("subi", end, start), step)
        for start, end, step in zip(starts, ends, steps, strict=True)
    ]

    def element(at: Sequence[Any]) -> Any:
        moved = zip(starts, at, steps, strict=True)
        return b.take(op.operand, [b.arith("addi", s, b.arith("muli", i, n)) for s, i, n in moved])

    return _generate(op.result.type, sizes, element)


def _gather(op: Any) -> Any:
    """One slice, as JAX spells `x[i]` and `x[1:]`. Its start is clamped."""
    source, places, extents = op.operands
    given = hlo.GatherDimensionNumbers(op.dimension_numbers)
    if places.type.rank != 1 or given.index_vector_dim or given.operand_batching_dims:
        return None
    if not places.type.element_type.is_signless:
        return None
    sizes, starts = _numbers(extents), [b.index(0)] * source.type.rank
    for dim, start in zip(given.start_index_map, _numbers(places), strict=True):
        last = b.arith("subi", _size(source, dim), sizes[dim])
        starts[dim] = b.arith("minsi", b.arith("maxsi", start, 0), last)
    kept = [dim for dim in range(source.type.rank) if dim not in given.collapsed_slice_dims]

    def element(at: Sequence[Any]) -> Any:
        within = dict(zip(kept, at, strict=True))
        return b.take(source, [b.arith("addi", s, within.get(d, 0)) for d, s in enumerate(starts)])

    return _generate(op.result.type, [sizes[dim] for dim in kept], element)


def spell_shape(op: Any) -> Any:
    """The converter asks for shapes with an op of a dialect that the prover lacks."""
    (value,) = op.operands
    sizes = [_size(value, dim) for dim in range(value.type.rank)]
    return b.make("tensor.from_elements", op.results[0].type, *sizes)


RULES: dict[str, Callable[[Any], Any]] = {
    "stablehlo.dynamic_broadcast_in_dim": _broadcast,
    "stablehlo.dynamic_gather": _gather,
    "stablehlo.dynamic_iota": _iota,
    "stablehlo.dynamic_reshape": _reshape,
    "stablehlo.real_dynamic_slice": _slice,
}
