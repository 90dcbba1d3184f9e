"""Builds loops and subscripts around StableHLO ops, in jaxlib's MLIR.

Data is always a tensor, perhaps of rank 0, so that StableHLO's ops apply to it. Subscripts and
conditions are scalars. jaxlib has no Python classes for the tensor dialect.
"""

from collections.abc import Callable, Sequence
from typing import Any

from jaxlib.mlir import ir

Values = Sequence[Any]


def make(name: str, result: Any, *operands: Any, **attributes: Any) -> Any:
    return ir.Operation.create(name, [result], list(operands), attributes).result


def typed(shape: Sequence[int], element: Any) -> Any:
    return ir.RankedTensorType.get(list(shape), element)


def index(number: Any) -> Any:
    """A subscript, from a Python number or from an integer tensor of rank 0."""
    kind = ir.IndexType.get()
    if isinstance(number, int):
        return make("arith.constant", kind, value=ir.IntegerAttr.get(kind, number))
    return number if number.type == kind else make("arith.index_cast", kind, scalar(number))


def integer(subscript: Any, element: Any) -> Any:
    return boxed(make("arith.index_cast", element, subscript))


def arith(name: str, left: Any, right: Any) -> Any:
    left, right = (index(x) if isinstance(x, int) else x for x in (left, right))
    return make(f"arith.{name}", left.type, left, right)


def less(left: Any, right: Any) -> Any:
    signed_less = ir.IntegerAttr.get(ir.IntegerType.get_signless(64), 2)
    bit = ir.IntegerType.get_signless(1)
    return make("arith.cmpi", bit, index(left), index(right), predicate=signed_less)


def choose(condition: Any, then: Any, otherwise: Any) -> Any:
    return make("arith.select", then.type, condition, then, otherwise)


def scalar(value: Any) -> Any:
    return make("tensor.extract", value.type.element_type, value)


def boxed(value: Any) -> Any:
    return make("tensor.from_elements", typed((), value.type), value)


def empty(shape: Sequence[int], element: Any) -> Any:
    return make("tensor.empty", typed(shape, element))


def _slice_at(count: int, sizes: Sequence[int], tensors: int) -> dict[str, Any]:
    """The attributes of a slice with `count` leading offsets."""
    dense, rest = ir.DenseI64ArrayAttr.get, len(sizes) - count
    return {
        "static_offsets": dense([ir.ShapedType.get_dynamic_size()] * count + [0] * rest),
        "static_sizes": dense(list(sizes)),
        "static_strides": dense([1] * len(sizes)),
        "operandSegmentSizes": ir.DenseI32ArrayAttr.get([1] * tensors + [count, 0, 0]),
    }


def window(whole: Any, at: Values, shape: Sequence[int]) -> Any:
    """The part that starts at `at`. Leading dimensions that `shape` lacks have size 1."""
    sizes = [1] * (whole.type.rank - len(shape)) + list(shape)
    part = typed(shape, whole.type.element_type)
    return make("tensor.extract_slice", part, whole, *at, **_slice_at(len(at), sizes, 1))


def put_window(whole: Any, at: Values, part: Any) -> Any:
    sizes = [1] * (whole.type.rank - part.type.rank) + list(part.type.shape)
    return make("tensor.insert_slice", whole.type, part, whole, *at, **_slice_at(len(at), sizes, 2))


def take(whole: Any, at: Values) -> Any:
    """`whole[at]`, as in NumPy."""
    at = [index(i) for i in at]
    if len(at) == whole.type.rank:
        return boxed(make("tensor.extract", whole.type.element_type, whole, *at))
    return window(whole, at, whole.type.shape[len(at) :])


def put(whole: Any, at: Values, part: Any) -> Any:
    """`whole` after `whole[at] = part`."""
    if len(at) == whole.type.rank:
        return make("tensor.insert", whole.type, scalar(part), whole, *at)
    return put_window(whole, at, part)


class Carried:
    """Values that pass through control flow. Tensors of rank 0 do so as scalars."""

    def __init__(self, types: Values) -> None:
        self._is_boxed = [isinstance(t, ir.RankedTensorType) and not t.rank for t in types]
        self.types = [
            t.element_type if b else t for t, b in zip(types, self._is_boxed, strict=True)
        ]

    def pack(self, values: Values) -> list[Any]:
        return [scalar(v) if b else v for v, b in zip(values, self._is_boxed, strict=True)]

    def unpack(self, values: Values) -> list[Any]:
        return [boxed(v) if b else v for v, b in zip(values, self._is_boxed, strict=True)]

    def give(self, values: Values) -> None:
        ir.Operation.create("scf.yield", [], self.pack(values))


def loop(start: Any, end: Any, state: Values, body: Callable[..., Values]) -> list[Any]:
    """`for i in range(start, end): state = body(i, *state)`"""
    carried = Carried([value.type for value in state])
    operands = [index(start), index(end), index(1), *carried.pack(state)]
    op = ir.Operation.create("scf.for", carried.types, operands, regions=1)
    block = op.regions[0].blocks.append(ir.IndexType.get(), *carried.types)
    with ir.InsertionPoint(block):
        counter, *rest = block.arguments
        carried.give(body(counter, *carried.unpack(rest)))
    return carried.unpack(list(op.results))


def nest(
    sizes: Sequence[int], state: Values, body: Callable[..., Values], at: Values = ()
) -> Values:
    """`for at in np.ndindex(sizes): state = body(at, *state)`"""
    if not sizes:
        return body(list(at), *state)
    return loop(0, sizes[0], state, lambda i, *now: nest(sizes[1:], now, body, [*at, i]))


def repeat_while(
    state: Values, condition: Callable[..., Any], body: Callable[..., Values]
) -> list[Any]:
    """`while condition(*state): state = body(*state)`"""
    carried = Carried([value.type for value in state])
    op = ir.Operation.create("scf.while", carried.types, carried.pack(state), regions=2)
    before, after = (region.blocks.append(*carried.types) for region in op.regions)
    with ir.InsertionPoint(before):
        goes_on = condition(*carried.unpack(list(before.arguments)))
        ir.Operation.create("scf.condition", [], [goes_on, *before.arguments])
    with ir.InsertionPoint(after):
        carried.give(body(*carried.unpack(list(after.arguments))))
    return carried.unpack(list(op.results))


def branch(
    condition: Any, types: Values, then: Callable[[], Values], otherwise: Callable[[], Values]
) -> list[Any]:
    carried = Carried(types)
    op = ir.Operation.create("scf.if", carried.types, [condition], regions=2)
    for region, arm in zip(op.regions, (then, otherwise), strict=True):
        with ir.InsertionPoint(region.blocks.append()):
            carried.give(arm())
    return carried.unpack(list(op.results))


def inline(region: Any, *arguments: Any) -> list[Any]:
    """Moves the ops of `region` here, applied to `arguments`, and gives what it returns."""
    block = region.blocks[0]
    for formal, actual in zip(block.arguments, arguments, strict=True):
        formal.replace_all_uses_with(actual)
    *body, end = block.operations
    for op in body:
        ir.InsertionPoint.current.insert(op.detach_from_parent())
    return list(end.operands)
