"""Gives StableHLO the meaning that it has under XLA, in ops whose conversion to linalg keeps it.

jaxlib's converter reads the factors of a product as signed, lets conversions wrap, and sums in the
type of the result, in one chain. So those are spelled out here first. It is trusted only with the
ops in `ACCEPTED`, each of which the tests compare with `jax.jit`.
"""

import functools
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

from ._builder import typed
from ._errors import UnsupportedError

hlo: Any = stablehlo

ACCEPTED = frozenset(
    f"stablehlo.{name}"
    for line in (
        "abs add and atan2 bitcast_convert broadcast_in_dim cbrt ceil clamp compare complex",
        "concatenate constant convert convolution cosine count_leading_zeros divide dot_general",
        "dynamic_slice dynamic_update_slice exponential exponential_minus_one floor gather imag",
        "iota is_finite log log_plus_one map maximum minimum multiply negate not or pad",
        "popcnt power real reduce reduce_precision reduce_window remainder reshape return reverse",
        "round_nearest_afz round_nearest_even rsqrt select shift_left",
        "shift_right_arithmetic shift_right_logical sign sine slice sqrt subtract tan tanh",
        "transpose xor",
    )
    for name in line.split()
)

# The most terms that are added in one chain. XLA's own chains are about as long.
SUM_CHAIN = 128
_PRODUCT_CHAIN = 1024
_CONVOLUTION_CHAIN = 8192


def walk(op: Any) -> list[Any]:
    """`op` and all ops in it, outer ones first."""
    found = []

    def visit(inner: Any) -> Any:
        found.append(inner)
        return ir.WalkResult.ADVANCE

    op.walk(visit, ir.WalkOrder.PRE_ORDER)
    return found


def element_of(value: Any) -> Any:
    """The type of its elements, or of their parts if they are complex."""
    element = value.type.element_type
    return element.element_type if isinstance(element, ir.ComplexType) else element


def is_float(value: Any) -> bool:
    return isinstance(element_of(value), ir.FloatType)


def convert(value: Any, element: Any) -> Any:
    if value.type.element_type == element:
        return value
    # The start of a sum stays a constant, which makes a plain fill.
    if (
        isinstance(value.owner, hlo.ConstantOp)
        and isinstance(element, ir.FloatType)
        and re.match(r"dense<0\.0+e", str(value.owner.value))
    ):
        return constant(0, element, value.type.shape)
    return hlo.convert(typed(value.type.shape, element), value)


def _count(sizes: Iterable[int]) -> int:
    """How many terms a sum has. One of a symbolic length counts as short."""
    return math.prod(max(size, 0) for size in sizes)


def constant(number: float, element: Any, shape: Sequence[int] = ()) -> Any:
    if min(shape, default=0) < 0:
        raise UnsupportedError("nform cannot convert or order floats at symbolic shapes")
    if isinstance(element, ir.ComplexType):
        part = constant(number, element.element_type, shape)
        return hlo.complex(part, constant(0, element.element_type, shape))
    scalar = ir.Attribute.parse(
        f"{float(number):.17e} : {element}"
        if isinstance(element, ir.FloatType)
        else f"{number} : {element}"
    )
    return hlo.constant(ir.DenseElementsAttr.get_splat(typed(shape, element), scalar))


def filled(value: Any, shape: Sequence[int]) -> Any:
    return hlo.broadcast_in_dim(typed(shape, value.type.element_type), value, [])


def compare(direction: str, left: Any, right: Any) -> Any:
    return hlo.compare(left, right, hlo.ComparisonDirectionAttr.get(direction))


def accumulator(value: Any, is_long: bool = False) -> Any:
    """The type in which to add up floats like these: at least f32, and f64 if there are many."""
    wide = is_long or element_of(value).width == 64
    part = ir.F64Type.get() if wide else ir.F32Type.get()
    return ir.ComplexType.get(part) if isinstance(value.type.element_type, ir.ComplexType) else part


def _saturate(op: Any) -> Any:
    """A float that is out of range becomes the nearest integer, and a NaN 0."""
    (x,), to = op.operands, op.result.type.element_type
    if not is_float(x) or not isinstance(to, ir.IntegerType) or to.width == 1:
        return None
    x = hlo.real(x) if isinstance(x.type.element_type, ir.ComplexType) else x
    x = convert(x, accumulator(x))
    least = 0 if to.is_unsigned else -(1 << (to.width - 1))
    end = least + (1 << to.width)
    shape, result = x.type.shape, convert(x, to)
    for direction, bound, integer in (("LE", least, least), ("GE", end, end - 1)):
        is_out = compare(direction, x, constant(bound, element_of(x), shape))
        result = hlo.select(is_out, constant(integer, to, shape), result)
    return hlo.select(compare("NE", x, x), constant(0, to, shape), result)


def _complex_log(op: Any) -> Any:
    """Near the unit circle, the logarithm of a rounded modulus would lose most digits."""
    (z,) = op.operands
    if not isinstance(z.type.element_type, ir.ComplexType):
        return None
    x, y, modulus = hlo.real(z), hlo.imag(z), hlo.abs(z)
    half, one, two = (constant(n, element_of(z), z.type.shape) for n in (0.5, 1, 2))
    large, small = (pick(hlo.abs(x), hlo.abs(y)) for pick in (hlo.maximum, hlo.minimum))
    excess = hlo.multiply(hlo.subtract(large, one), hlo.add(large, one))
    near = hlo.multiply(half, hlo.log_plus_one(hlo.add(excess, hlo.multiply(small, small))))
    is_near = hlo.and_(compare("GT", modulus, half), compare("LT", modulus, two))
    return hlo.complex(hlo.select(is_near, near, hlo.log(modulus)), hlo.atan2(y, x))


def _total_order(op: Any) -> Any:
    """Floats in their total order are integers in sign and magnitude."""
    if "TOTALORDER" not in str(op.compare_type) or not is_float(op.lhs):
        return None
    word = ir.IntegerType.get_signless(element_of(op.lhs).width)
    shape = op.lhs.type.shape

    def key(x: Any) -> Any:
        bits = hlo.bitcast_convert(typed(shape, word), x)
        flipped = hlo.xor(bits, constant((1 << (word.width - 1)) - 1, word, shape))
        return hlo.select(compare("LT", bits, constant(0, word, shape)), flipped, bits)

    return hlo.compare(key(op.lhs), key(op.rhs), op.comparison_direction)


def _rebuild(op: Any, operands: Sequence[Any], result: Any, combine: Any = None) -> Any:
    """The same op on other operands. `combine` fills its region, if it has one."""
    attributes = {name: op.attributes[name] for name in op.attributes}
    made = ir.Operation.create(
        op.operation.name, [result], operands, attributes, regions=len(op.regions)
    )
    if combine:
        _fill(made, combine, result.element_type)
    return made.result


def _fill(reduction: Any, combine: Callable[[Any, Any], Any], element: Any) -> None:
    body = reduction.regions[0].blocks.append(typed((), element), typed((), element))
    with ir.InsertionPoint(body):
        hlo.return_([combine(*body.arguments)])


def _chunk_length(size: int, most: int) -> int:
    """The length of the chunks to cut `size` into; a divisor of it, if one is long enough."""
    return next((n for n in range(most, most // 4, -1) if size % n == 0), most)


def _cut(value: Any, dim: int, length: int) -> Any:
    """Makes two dimensions of one: the chunks, and their elements. Zeros fill up the last chunk."""
    shape, element = list(value.type.shape), value.type.element_type
    if missing := -shape[dim] % length:
        none = [0] * len(shape)
        high = [missing * (d == dim) for d in range(len(shape))]
        value = hlo.pad(value, constant(0, element), none, high, none)
    shape[dim : dim + 1] = [(shape[dim] + missing) // length, length]
    return hlo.reshape(typed(shape, element), value)


def _sum(value: Any, dims: Sequence[int], start: Any) -> Any:
    """Adds floats. Many that are narrow are added as f64, and many that are not in chunks."""
    shape = list(value.type.shape)
    is_long = _count(shape[dim] for dim in dims) > SUM_CHAIN
    is_static = value.type.has_static_shape
    if (
        is_long
        and is_static
        and element_of(value).width == 64
        and (len(dims) > 1 or shape[dims[0]] > SUM_CHAIN)
    ):
        *outer, last = sorted(dims)
        zero = constant(0, value.type.element_type)
        if outer:
            return _sum(_sum(value, [last], zero), outer, start)
        chunks = _cut(value, last, _chunk_length(shape[last], SUM_CHAIN))
        return _sum(_sum(chunks, [last + 1], zero), dims, start)
    wide = accumulator(value, is_long)
    result = typed([size for dim, size in enumerate(shape) if dim not in dims], wide)
    total = hlo.ReduceOp([result], [convert(value, wide)], [convert(start, wide)], list(dims))
    _fill(total, hlo.add, wide)
    return total.results[0]


def combiner(op: Any) -> str | None:
    """The name of the op that is all the body of a reduction does, if there is one."""
    body = op.regions[0].blocks[0]
    first, *rest = body.operations
    is_plain = (
        len(op.results) == len(rest) == 1
        and list(first.operands) in (list(body.arguments), list(body.arguments)[::-1])
        and list(rest[0].operands) == list(first.results)
    )
    return first.operation.name.removeprefix("stablehlo.") if is_plain else None


def _reduce(op: Any) -> Any:
    value, start, kind = op.operands[0], op.operands[-1], combiner(op)
    if not is_float(value) or kind not in ("add", "multiply"):
        return None
    is_window = "window_dimensions" in op.attributes
    if kind == "add" and not is_window:
        return _sum(value, list(op.dimensions), start)
    wide = accumulator(value, is_window and math.prod(op.window_dimensions) > SUM_CHAIN)
    operands = [convert(value, wide), convert(start, wide)]
    return _rebuild(op, operands, typed(op.results[0].type.shape, wide), getattr(hlo, kind))


def _factors(op: Any, is_long: bool = False) -> list[Any]:
    """The operands of a product, in the type in which it is summed."""
    result = op.results[0]
    wide = result.type.element_type
    if is_float(result):
        widest = max([result, *op.operands], key=lambda v: is_float(v) * element_of(v).width)
        wide = accumulator(result, is_long or element_of(widest).width == 64)
    else:
        # Once the factors are as wide as the result, their sign makes no difference.
        wide = ir.IntegerType.get_signless(32 if wide.width == 1 else wide.width)
    return [convert(operand, wide) for operand in op.operands]


def _convolve(op: Any) -> Any:
    kernel = list(op.rhs.type.shape)
    del kernel[hlo.ConvDimensionNumbers(op.dimension_numbers).kernel_output_feature_dimension]
    factors = _factors(op, _count(kernel) > _CONVOLUTION_CHAIN)
    return _rebuild(op, factors, typed(op.result.type.shape, factors[0].type.element_type))


def _dot(op: Any, may_cut: bool = True) -> Any:
    """A long sum is cut into chunks, which become a batch, and are then added."""
    left, right = _factors(op)
    shape, element = list(op.result.type.shape), left.type.element_type
    given = hlo.DotDimensionNumbers(op.dot_dimension_numbers)
    batch = [list(given.lhs_batching_dimensions), list(given.rhs_batching_dimensions)]
    summed = [list(given.lhs_contracting_dimensions), list(given.rhs_contracting_dimensions)]
    factors, cuts = [left, right], 0
    while may_cut and is_float(left) and not _is_symbolic(op):
        sizes = [factors[0].type.shape[dim] for dim in summed[0]]
        if math.prod(sizes) <= 2 * _PRODUCT_CHAIN:
            break
        which = int(np.argmax(sizes))
        room = max(1, _PRODUCT_CHAIN * sizes[which] // math.prod(sizes))
        length = _chunk_length(sizes[which], room)
        for side in (0, 1):
            dim = summed[side][which]
            factors[side] = _cut(factors[side], dim, length)
            batch[side] = [dim, *(d + (d > dim) for d in batch[side])]
            summed[side] = [d + (d >= dim) for d in summed[side]]
        shape.insert(0, factors[0].type.shape[batch[0][0]])
        cuts += 1
    numbers = hlo.DotDimensionNumbers.get(*batch, *summed)
    product = hlo.dot_general(typed(shape, element), *factors, numbers)
    return _sum(product, range(cuts), constant(0, element)) if cuts else product


def _clamp_subscripts(op: Any) -> Any:
    """The converter reads a `ui64` as signed, and so clamps a large one to the wrong end."""
    first = 2 if op.operation.name == "stablehlo.dynamic_update_slice" else 1
    for position, at in list(enumerate(op.operands))[first:]:
        if element_of(at).is_unsigned and element_of(at).width == 64:
            limit = constant((1 << 63) - 1, element_of(at), at.type.shape)
            op.operands[position] = hlo.minimum(at, limit)


def _slice(op: Any) -> Any:
    """The converter rejects an empty slice that starts at the end."""
    result = op.result.type
    return constant(0, result.element_type, result.shape) if 0 in result.shape else None


def _pad(op: Any) -> Any:
    """The converter rejects gaps between no elements."""
    return filled(op.padding_value, op.result.type.shape) if 0 in op.operand.type.shape else None


REPAIRS: dict[str, Callable[[Any], Any]] = {
    "stablehlo.compare": _total_order,
    "stablehlo.convert": _saturate,
    "stablehlo.convolution": _convolve,
    "stablehlo.dot_general": _dot,
    "stablehlo.dynamic_slice": _clamp_subscripts,
    "stablehlo.dynamic_update_slice": _clamp_subscripts,
    "stablehlo.gather": _clamp_subscripts,
    "stablehlo.log": _complex_log,
    "stablehlo.pad": _pad,
    "stablehlo.reduce": _reduce,
    "stablehlo.reduce_window": _reduce,
    "stablehlo.slice": _slice,
}
# Chunks only lessen rounding, and would hide a product from the rewrites for real numbers.
REPAIRS_FOR_REALS = REPAIRS | {"stablehlo.dot_general": functools.partial(_dot, may_cut=False)}
# Their rules are skipped at symbolic shapes, and so the ops are refused.
_NEED_SIZES = frozenset(
    ("chlo.top_k", "stablehlo.scatter", "stablehlo.select_and_scatter", "stablehlo.sort")
)


def _is_symbolic(op: Any) -> bool:
    types = [value.type for value in (*op.operands, *op.results)]
    return not all(kind.has_static_shape for kind in types)


def rewrite(module: Any, rules: Mapping[str, Callable[[Any], Any]]) -> None:
    """Each rule gives the op's results, perhaps in wider types, or None to leave the op."""
    for op in reversed([op for op in walk(module.operation) if op.name in rules]):
        with ir.InsertionPoint(op), op.location:
            if op.name in _NEED_SIZES and _is_symbolic(op):
                continue
            if (made := rules[op.name](op.opview)) is not None:
                values = [made] if isinstance(made, ir.Value) else made
                for result, value in zip(op.results, values, strict=True):
                    result.replace_all_uses_with(convert(value, result.type.element_type))
                op.erase()
