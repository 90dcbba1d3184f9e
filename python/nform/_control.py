"""StableHLO's calls inlined, and its loops and branches as those of the scf dialect."""

from collections.abc import Sequence
from typing import Any

from jaxlib.mlir import ir

from . import _builder as b
from ._stablehlo import compare, constant, hlo, walk

_LONGEST_BOUND = 8
_MOST_UNROLLED = 8
_MOST_UNROLLED_OPS = 1000


def inline_calls(module: Any) -> None:
    """JAX lowers a function once for all its calls, so only a call knows the user's line."""
    main, *others = module.body.operations
    functions = {function.sym_name.value: function for function in others}
    pending = [op for op in walk(main.operation) if op.name == "func.call"]
    while pending:
        call = pending.pop()
        with ir.InsertionPoint(call):
            copy = functions[call.attributes["callee"].value].operation.clone()
            for op in walk(copy.operation):
                op.location = ir.Location.callsite(op.location, [call.location])
                if op.name == "func.call":
                    pending.append(op)
            values = b.inline(copy.regions[0], *call.operands)
        for result, value in zip(call.results, values, strict=True):
            result.replace_all_uses_with(value)
        copy.erase()
        call.erase()
    for function in others:
        function.erase()


def _number(value: Any) -> int | None:
    """The value of a signed integer constant of rank 0."""
    element = value.type.element_type
    is_signed = isinstance(element, ir.IntegerType) and element.is_signless and element.width > 1
    if not is_signed or value.type.rank or not isinstance(value.owner, hlo.ConstantOp):
        return None
    return int(value.owner.value.get_splat_value().value)


def _counts_up(argument: Any, following: Any) -> bool:
    add = following.owner
    return isinstance(add, hlo.AddOp) and add.lhs == argument and _number(add.rhs) == 1


def _depends_on(value: Any, sources: Sequence[Any]) -> bool:
    """Whether it may. Only a short chain of ops is followed."""
    for _ in range(_LONGEST_BOUND):
        if isinstance(value.owner, ir.Block):
            return value in sources
        operands = [x for x in value.owner.operands if not isinstance(x.owner, hlo.ConstantOp)]
        if len(operands) != 1 or len(value.owner.regions):
            break
        (value,) = operands
    return True


def _inline_copy(op: Any, region: int, arguments: Sequence[Any]) -> list[Any]:
    """Applies a region of `op` here, and leaves `op` as it is."""
    copy = op.operation.clone()
    results = b.inline(copy.regions[region], *arguments)
    copy.erase()
    return results


def _trip_range(op: Any) -> tuple[int, Any] | None:
    """The position of a counter that goes up by one, and the bound that it stays under."""
    condition, body = (region.blocks[0] for region in op.regions)
    test = list(condition.operations)[-1].operands[0].owner
    following = list(list(body.operations)[-1].operands)
    arguments = list(condition.arguments)
    if not isinstance(test, hlo.CompareOp) or test.lhs not in arguments:
        return None
    counter = arguments.index(test.lhs)
    if hlo.ComparisonDirectionAttr(test.comparison_direction).value != "LT" or not _counts_up(
        body.arguments[counter], following[counter]
    ):
        return None
    if (end := _number(test.rhs)) is not None:
        return counter, end
    changing = [
        x for x, old, new in zip(arguments, body.arguments, following, strict=True) if old != new
    ]
    if _depends_on(test.rhs, changing):
        return None
    (first_test,) = _inline_copy(op, 0, op.operands)
    return counter, first_test.owner.rhs


def _unroll(op: Any, count: int) -> Sequence[Any]:
    values = list(op.operands)
    for _ in range(count):
        values = _inline_copy(op, 1, values)
    return values


def _is_worth_unrolling(op: Any, count: int) -> bool:
    """The iterations of a short elementwise loop, as in a random generator, then fuse into one."""
    names = [inner.name for inner in walk(op.operation)][1:]
    heavy = ("scf.", "reduce", "dot", "convolution", "gather", "update")
    is_elementwise = not any(word in name for name in names for word in heavy)
    return is_elementwise and count <= _MOST_UNROLLED and count * len(names) <= _MOST_UNROLLED_OPS


def expand_while(op: Any) -> Sequence[Any]:
    """What the loop never changes is not carried, and nor is what counts its iterations."""
    condition, body = op.regions
    starts, arguments = list(op.operands), list(body.blocks[0].arguments)
    following = list(list(body.blocks[0].operations)[-1].operands)
    trips = _trip_range(op)
    if trips and isinstance(trips[1], int) and (start := _number(starts[trips[0]])) is not None:
        count = trips[1] - start
        if _is_worth_unrolling(op, count):
            return _unroll(op, count)
    changing = [i for i, argument in enumerate(arguments) if following[i] != argument]

    def whole(state: Sequence[Any]) -> list[Any]:
        now = dict(zip(changing, state, strict=True))
        return [now.get(i, start) for i, start in enumerate(starts)]

    def step(values: Sequence[Any]) -> list[Any]:
        results = b.inline(body, *values)
        return [results[i] for i in changing]

    if trips is None:
        return whole(
            b.repeat_while(
                [starts[i] for i in changing],
                lambda *now: b.scalar(b.inline(condition, *whole(now))[0]),
                lambda *now: step(whole(now)),
            )
        )
    counters = [i for i in changing if _counts_up(arguments[i], following[i])]
    first = b.index(starts[trips[0]])
    changing = [i for i in changing if i not in counters]

    def at(position: Any, state: Sequence[Any]) -> list[Any]:
        values, done = whole(state), b.arith("subi", position, first)
        for i in counters:
            values[i] = hlo.add(starts[i], b.integer(done, starts[i].type.element_type))
        return values

    end = b.index(trips[1])
    state = b.loop(first, end, [starts[i] for i in changing], lambda i, *now: step(at(i, now)))
    return at(b.arith("maxsi", first, end), state)


def expand_case(op: Any) -> Sequence[Any]:
    """A number that is out of range picks the last branch."""
    types, regions = [result.type for result in op.results], list(op.regions)

    def from_branch(number: int) -> Sequence[Any]:
        if number == len(regions) - 1:
            return b.inline(regions[number])
        is_picked = compare("EQ", op.index, constant(number, op.index.type.element_type))
        return b.branch(
            b.scalar(is_picked),
            types,
            lambda: b.inline(regions[number]),
            lambda: from_branch(number + 1),
        )

    return from_branch(0)


def read_counter(op: Any) -> Any:
    """A scan over `arange` reads its counter from an array, which would hide it from analysis."""
    if not isinstance(op.operand.owner, hlo.IotaOp) or list(op.slice_sizes) != [1]:
        return None
    element, last = op.result.type.element_type, op.operand.type.shape[0] - 1
    if op.start_indices[0].type.element_type != element or element not in map(
        ir.IntegerType.get_signless, (32, 64)
    ):
        return None
    at = hlo.clamp(constant(0, element), op.start_indices[0], constant(last, element))
    return hlo.reshape(op.result.type, at)


def cancel_reshapes(op: Any) -> Any:
    """A scan slices out an array of one element, and reshapes it."""
    inner = op.operand.owner
    is_undone = isinstance(inner, hlo.ReshapeOp) and inner.operand.type == op.result.type
    return inner.operand if is_undone else None
