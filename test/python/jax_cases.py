"""Random calls of JAX's ops, and their comparison with `jax.jit`.

    python test/python/jax_cases.py SECONDS [SEED]

runs them for that long, and prints each that differs.
"""

import dataclasses
import functools
import itertools
import sys
import time
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

import nform

FLOATS = ["float16", "bfloat16", "float32", "float64"]
COMPLEX = ["complex64", "complex128"]
SIGNED = ["int8", "int16", "int32", "int64"]
INTEGERS = [*SIGNED, "uint8", "uint16", "uint32", "uint64"]
REAL = FLOATS + INTEGERS
ORDERED = [*REAL, "bool"]
DTYPES = ORDERED + COMPLEX


@dataclasses.dataclass
class Case:
    name: str
    function: Callable
    args: list
    places: float = 0
    """How many units in the last place a float may be off."""
    is_sum: bool = False
    """Whether those are units of the largest result, as terms may cancel."""
    reference: Callable | None = None
    """Stands in for `jax.jit` where XLA departs from StableHLO."""


def values(random, dtype, shape, tame=False):
    """Edge values and others. None is subnormal, as XLA flushes those."""
    dtype = jnp.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(random.integers(0, 2, shape), dtype)
    if dtype.kind == "c":
        parts = [values(random, "float32", shape, tame=True) for _ in range(2)]
        return np.asarray(parts[0] + 1j * parts[1], dtype)
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        edges = [0, 1, 2, 3, info.bits - 1, info.bits, info.max, info.max // 2 + 1, info.min]
        edges = np.array(edges + [-1, -2, info.min + 1] * (info.min < 0), dtype)
        others = random.integers(info.min, info.max, shape, dtype)
    else:
        info = jnp.finfo(dtype)
        edges = [0, 0.5, 1, 1.5, 2.5, 3, 127.5, 128, 256, 2.0**31, 2.0**32, 2.0**63, np.inf]
        edges = [*edges, float(info.max), float(info.smallest_normal) * 8, np.nan]
        with np.errstate(over="ignore"):
            edges = np.array([1] if tame else edges + [-edge for edge in edges]).astype(dtype)
        others = np.asarray(random.normal(0, 1 if tame else 4, shape)).astype(dtype)
    return np.where(random.random(shape) < 0.6, random.choice(edges, shape), others).astype(dtype)


def some_shape(random, least=1, most=3):
    return tuple(int(n) for n in random.integers(1, 7, random.integers(least, most + 1)))


def names(dtypes, text, places=0):
    return [(name, dtypes, places) for name in text.split()]


UNARY = [
    *names(FLOATS + SIGNED, "abs neg sign"),
    *names(FLOATS, "ceil floor is_finite round"),
    *names(FLOATS, "sqrt rsqrt cbrt exp exp2 expm1 log sin cos tan tanh logistic", 16),
    *names(FLOATS, "erf erfc asin acos atan sinh cosh asinh acosh", 16),
    # XLA's are off by up to 80 units near -0.4, in f64.
    *names(FLOATS, "log1p atanh", 128),
    *names(COMPLEX, "abs neg sign real imag conj exp log sqrt rsqrt tanh sin cos", 64),
    *names(INTEGERS, "clz population_count neg sign"),
    *names([*INTEGERS, "bool"], "bitwise_not"),
]
BINARY = [
    *names(REAL, "add sub mul div rem", 1),
    *names(ORDERED, "max min eq ne lt le gt ge"),
    *names(FLOATS, "pow atan2", 16),
    *names(FLOATS, "nextafter"),
    *names(COMPLEX, "add sub mul div eq ne", 16),
    *names(["float32", "float64"], "complex"),
    *names([*INTEGERS, "bool"], "bitwise_and bitwise_or bitwise_xor"),
    *names(INTEGERS, "shift_left shift_right_arithmetic shift_right_logical"),
]


def elementwise(random, dtype):
    for table, count in ((UNARY, 1), (BINARY, 2)):
        for name, dtypes, places in table:
            if dtype in dtypes:
                args = [values(random, dtype, (96,)) for _ in range(count)]
                yield Case(name, getattr(lax, name), args, places)
    x, y, z = (values(random, dtype, (96,)) for _ in range(3))
    yield Case("select", lax.select, [values(random, "bool", (96,)), x, y])
    if dtype in REAL:
        yield Case("clamp", lax.clamp, [x, y, z])
        yield Case("integer_pow", lambda x: x**3, [x], 4)
        yield Case("search", lambda a, b: jnp.searchsorted(a, b, method="compare_all"), [x, y])
    if dtype in INTEGERS:
        yield Case("floor_divide", jnp.floor_divide, [x, y])
        yield Case("remainder", jnp.remainder, [x, y])
    if dtype in FLOATS:
        yield Case("round_even", jnp.round, [x])
        yield Case("reduce_precision", lambda x: lax.reduce_precision(x, 4, 3), [x])


def conversions(random, dtype):
    x = values(random, dtype, (128,))
    for to in COMPLEX if dtype in COMPLEX else DTYPES:
        # XLA rounds some conversions to a half twice.
        yield Case(f"to {to}", lambda x, to=to: lax.convert_element_type(x, to), [x], 1)
    for to in INTEGERS if dtype in REAL else ():
        if np.dtype(to).itemsize == x.itemsize:
            yield Case(f"bits to {to}", lambda x, to=to: lax.bitcast_convert_type(x, to), [x])


def layouts(random, dtype):
    shape = some_shape(random)
    x, axis = values(random, dtype, shape), int(random.integers(len(shape)))
    order = [int(d) for d in random.permutation(len(shape))]
    edges = [(int(random.integers(-1, 3)), 1, int(random.integers(3))) for _ in shape]
    part = tuple(int(random.integers(1, n + 1)) for n in shape)
    index = random.choice(INTEGERS)
    starts = np.minimum(values(random, index, (len(shape),)), random.choice([3, 127]).astype(index))
    picks = values(random, index, (9,))
    yield Case(f"transpose {order}", lambda x: x.transpose(order).reshape(-1), [x])
    yield Case("transpose of a stack", lambda x: jnp.stack([x, x]).T, [x])
    yield Case("reverse", lambda x: lax.rev(x, [axis]), [x])
    yield Case("slice", lambda x: x[..., 1::2], [x])
    yield Case("broadcast", lambda x: jnp.broadcast_to(x[..., None], (2, *shape, 3)), [x])
    yield Case("concatenate", lambda x, y: lax.concatenate([x, y, x], axis), [x, x[::-1].copy()])
    yield Case(f"pad {edges}", lambda x, v: lax.pad(x, v, edges), [x, values(random, dtype, ())])
    for at in (starts, picks[: len(shape)]):
        yield Case(f"slice at {index}", lambda x, at: lax.dynamic_slice(x, at, part), [x, at])
        update = values(random, dtype, part)
        yield Case(f"update at {index}", lax.dynamic_update_slice, [x, update, at])
    for mode in ("clip", "fill"):
        yield Case(
            f"take {mode} {index}", lambda x, at, m=mode: jnp.take(x, at, axis, mode=m), [x, picks]
        )
    if dtype != "bool":
        yield Case("iota", lambda: lax.broadcasted_iota(dtype, (2, 300), 1), [])


def reductions(random, dtype):
    shape = (*some_shape(random, 0, 2), int(random.choice([5, 33, 129, 700])))
    shape = tuple(int(n) for n in random.permutation(shape))
    axes = tuple(d for d in range(len(shape)) if random.random() < 0.7) or (0,)
    wild, tame = values(random, dtype, shape), values(random, dtype, shape, tame=True)
    # XLA itself rounds each partial sum of halves.
    yield Case(f"sum {axes}", lambda x: jnp.sum(x, axes), [tame], 64, True)
    yield Case("product", lambda x: jnp.prod(x.reshape(-1)[:4]), [tame], 8)
    yield Case("cumsum", lambda x: jnp.cumsum(x.reshape(-1)[:20]), [tame], 16, True)
    for name in ("max", "min", "any", "all") * (dtype in ORDERED):
        # XLA drops the NaNs of a large maximum or minimum.
        ours, theirs = (functools.partial(getattr(lib, name), axis=axes) for lib in (jnp, np))
        yield Case(f"{name} {axes}", ours, [wild], reference=theirs)
    for reduce in (jnp.argmax, jnp.argmin) * (dtype in ORDERED):
        yield Case(reduce.__name__, lambda x, f=reduce: f(x, axes[0]), [wild])


def windows(random, dtype):
    if dtype not in REAL:
        return
    shape, padding = (2, 7, 6, 3), str(random.choice(["SAME", "VALID"]))
    window, strides = (1, int(random.integers(1, 4)), 2, 1), (1, int(random.integers(1, 3)), 1, 1)
    x = values(random, dtype, shape, tame=random.random() < 0.5)
    ends = (-np.inf, np.inf) if dtype in FLOATS else (np.iinfo(dtype).min, np.iinfo(dtype).max)

    def pool(combine, start):
        start = np.array(start, x.dtype)
        return lambda x: lax.reduce_window(x, start, combine, window, strides, padding)

    what = f"{window} {strides} {padding}"
    tame = values(random, dtype, shape, tame=True)
    yield Case(f"max pool {what}", pool(lax.max, ends[0]), [x])
    yield Case(f"min pool {what}", pool(lax.min, ends[1]), [x])
    yield Case(f"sum pool {what}", pool(lax.add, 0), [tame], 8, True)


def wider_than(random, dtype):
    """A type for the result of a product, or None for that of its factors."""
    family = next((kind for kind in (FLOATS, INTEGERS) if dtype in kind), [])
    size = jnp.dtype(dtype).itemsize
    wider = [other for other in family if jnp.dtype(other).itemsize > size]
    return random.choice([None, *(w for w in wider if w[0] != "u" or dtype[0] == "u")])


def products(random, dtype):
    for spec in random.choice(["mk,kn->mn", "bmk,bkn->bmn", "k,k->", "km,k->m", "kbm,nbk->n"], 2):
        sizes = {letter: int(random.integers(1, 6)) for letter in "bmn"}
        sizes["k"] = int(random.choice([1, 7, 300, 2053, 3000]))
        args = [
            values(random, dtype, tuple(sizes[letter] for letter in side), tame=True)
            for side in spec.split("->")[0].split(",")
        ]
        to = wider_than(random, dtype)

        def product(a, b, spec=str(spec), to=to):
            return jnp.einsum(spec, a, b, preferred_element_type=to)

        yield Case(f"{spec} {sizes} to {to}", product, args, 256, True)


def convolutions(random, dtype):
    if dtype not in REAL:
        return
    groups, to = int(random.choice([1, 1, 2, 4])), wider_than(random, dtype)
    how = {
        "window_strides": [int(n) for n in random.integers(1, 3, 2)],
        "padding": [(int(random.integers(2)), int(random.integers(3)))] * 2,
        "lhs_dilation": [int(random.choice([1, 1, 2])), 1],
        "rhs_dilation": [1, int(random.choice([1, 2]))],
        "feature_group_count": groups,
        "preferred_element_type": to,
    }
    layout, shapes = ("NHWC", "HWIO", "NHWC"), [(2, 6, 7, 4), (3, 2, 4 // groups, 8)]
    if random.random() < 0.5:
        layout, shapes = ("NCHW", "OIHW", "NCHW"), [(2, 4, 6, 7), (8, 4 // groups, 3, 2)]

    def convolve(x, kernel):
        return lax.conv_general_dilated(x, kernel, dimension_numbers=layout, **how)

    args = [values(random, dtype, shape, tame=True) for shape in shapes]
    yield Case(f"convolution {layout[0]} {how}", convolve, args, 16, True)


def control(random, dtype):
    x, y = (values(random, dtype, (5, 3)) for _ in range(2))
    first, end = (np.int32(n) for n in random.integers(-2, 7, 2))

    def swap(i, pair):
        return pair[1].at[i].set(pair[0][0]), jnp.roll(pair[0], 1, 0)

    def until_far(x, y, at):
        return lax.while_loop(
            lambda s: s[0] * s[0] < 30, lambda s: (s[0] + 2, swap(s[0], s[1])), (at, (x, y))
        )[1][0]

    reverse = bool(random.integers(2))

    def scanned(x, y):
        last, rows = lax.scan(lambda old, new: (new, old), y[0], x, reverse=reverse)
        return jnp.vstack([rows, last])

    arms = [lambda x, y: x, lambda x, y: y[::-1], lambda x, y: jnp.zeros_like(x)]
    yield Case("fori", lambda *pair: lax.fori_loop(1, 4, swap, pair)[0], [x, y])
    yield Case("fori to n", lambda a, b, *p: lax.fori_loop(a, b, swap, p)[1], [first, end, x, y])
    yield Case("while", until_far, [x, y, first])
    yield Case("scan", scanned, [x, y])
    yield Case("map", lambda x: lax.map(lambda row: lax.map(lambda v: v, row[::-1]), x), [x])
    yield Case("cond", lambda n, *pair: lax.cond(n > 2, *arms[:2], *pair), [end, x, y])
    yield Case("switch", lambda n, *pair: lax.switch(n, arms, *pair), [first, x, y])


def scatters(random, dtype):
    x, index = values(random, dtype, (6, 4, 3), tame=True), random.choice(INTEGERS)
    wild = values(random, index, (7,))
    at = np.where(random.random(7) < 0.7, random.integers(0, 6, 7).astype(index), wild)
    rows, kinds = values(random, dtype, (7, 4, 3), tame=True), ["set", "add", "mul", "min", "max"]
    for kind in kinds[: 1 if dtype == "bool" else 3 if dtype in COMPLEX else 5]:
        mode = str(random.choice(["drop", "clip"]))

        def scatter(x, at, rows, kind=kind, mode=mode):
            return getattr(x.at[at], kind)(rows, mode=mode)

        yield Case(f"scatter {kind} {mode} {index}", scatter, [x, at, rows], 8, True)
    yield Case("scatter of points", lambda x, i, u: x.at[i, 1, i].set(u[:, 0, 0]), [x, at, rows])
    yield Case("scatter of columns", lambda x, i, u: x.at[:, i, 1:].set(u[0, 0, 0]), [x, at, rows])
    each = jax.vmap(lambda x, i, u: x.at[i].set(u), (1, 0, 0), 1)
    yield Case("batched scatter", each, [x, at[:4], rows[:4, 0].copy()])
    numbers = lax.ScatterDimensionNumbers((0, 2), (1,), (0, 1))

    def windows(x, at, rows):
        return lax.scatter(x, jnp.stack([at, at[::-1]], 1), rows[:, :2].swapaxes(0, 1), numbers)

    yield Case(f"scatter of windows {index}", windows, [x, at, rows])


def orders(random, dtype):
    shape = (*some_shape(random, 0, 2), int(random.choice([1, 2, 7, 64, 150])))
    x, axis = values(random, dtype, shape), int(random.integers(len(shape)))
    long, k = values(random, dtype, (2, 140, 3), tame=True), int(random.integers(1, shape[-1] + 1))
    yield Case(f"sort {shape} {axis}", lambda x: jnp.sort(x, axis), [x])
    yield Case(f"argsort {shape}", lambda x: jnp.argsort(x, descending=True), [x])
    yield Case("lexsort", lambda x: jnp.lexsort([x, x[..., ::-1]]), [x])
    for part in (0, 1) * (dtype in REAL):
        yield Case(f"top {k} of {shape}", lambda x, p=part: lax.top_k(x, k)[p], [x])
    if dtype in REAL:
        yield Case("bisection", lambda a, b: jnp.searchsorted(jnp.sort(a.ravel()), b), [long, x])
        yield Case("cummax", lambda x: lax.cummax(x, 1, reverse=True), [long])
    if dtype not in ("bool", "float16", "bfloat16"):
        yield Case("long cumsum", lambda x: jnp.cumsum(x, 1), [long], 16, True)
        yield Case("flat cumsum", lambda x: lax.cumsum(x.ravel(), reverse=True), [long], 16, True)


def gradients(random, dtype):
    if dtype not in ("float32", "float64"):
        return
    x, at = np.asarray(random.normal(size=(6, 5)), dtype), random.integers(0, 5, (6, 2))
    padding = str(random.choice(["SAME", "VALID"]))
    functions = {
        "gather": lambda x: jnp.take_along_axis(x, at, 1),
        "scatter": lambda x: x.at[at[:, 0]].add(x),
        "max pool": lambda x: lax.reduce_window(x, -np.inf, lax.max, (3, 2), (2, 1), padding),
        "ties": lambda x: lax.reduce_window(x - lax.stop_gradient(x), np.inf, lax.min, (2, 2)),
        "sum pool": lambda x: lax.reduce_window(x, 0.0, lax.add, (3, 2), (2, 1), padding),
        "scan": lambda x: lax.scan(lambda h, row: (jnp.tanh(h * row + 1),) * 2, x[0], x)[1],
        "cond": lambda x: lax.cond(x[0, 0] > 0, jnp.sin, jnp.square, x),
        "sort": jnp.sort,
        "top_k": lambda x: lax.top_k(x, 2)[0],
        "cumprod": lambda x: jnp.cumprod(x, 1),
        "checkpoint": jax.checkpoint(lambda x: jnp.exp(x @ x.T / 4)),
        "slice": lambda x: lax.dynamic_slice(x, at[0], (2, 2)) * x[::3, 1::2],
    }
    for name, function in functions.items():

        def loss(x, function=function):
            y = function(x).ravel()
            return jnp.sum(y * jnp.arange(1, y.size + 1))

        yield Case(f"gradient of {name}", jax.grad(loss), [x], 64, True)


def draws(random, dtype):
    draw = {
        "bool": lambda key: jax.random.bernoulli(key, 0.3, (5, 7)),
        "float32": lambda key: jax.random.normal(jax.random.split(key)[1], (33,), "float32"),
        "float64": lambda key: jax.random.uniform(jax.random.fold_in(key, 3), (3, 4)),
        "int32": lambda key: jax.random.randint(key, (20,), -3, 90, "int32"),
        "int64": lambda key: jax.random.permutation(key, 19),
        "uint8": lambda key: jax.random.bits(key, (9,), "uint8"),
        "uint32": lambda key: jax.random.categorical(key, jnp.arange(4.0), shape=(16,)),
    }.get(dtype)
    if draw:
        yield Case("random", lambda n: draw(jax.random.key(n)), [values(random, "int32", ())], 64)


KINDS = [elementwise, conversions, layouts, reductions, windows, products, convolutions]
KINDS += [control, scatters, orders, gradients, draws]


def difference(case, found, wanted):
    found, wanted = np.asarray(found), np.asarray(wanted)
    if (found.dtype, found.shape) != (wanted.dtype, wanted.shape):
        return f"{found.dtype}{found.shape}, not {wanted.dtype}{wanted.shape}"
    same = found == wanted
    if jnp.issubdtype(wanted.dtype, jnp.inexact):
        info = jnp.finfo(wanted.dtype)
        ours, theirs = found.astype(np.complex128), wanted.astype(np.complex128)
        size = np.abs(theirs)
        if case.is_sum:
            size = np.max(size, initial=1)
        # A half is computed as a float, and so is hardly off.
        places = min(case.places, 8 if case.is_sum else 2) if info.bits == 16 else case.places
        room = places * float(info.eps) * size + float(info.smallest_normal) * bool(case.places)
        same |= (np.isnan(ours) & np.isnan(theirs)) | (
            np.isfinite(theirs) & (np.abs(ours - theirs) <= room)
        )
    if same.all():
        return None
    at = tuple(np.argwhere(~same)[0])
    given = [arg[at] for arg in case.args if arg.shape == found.shape]
    return f"{found[at]}, not {wanted[at]}, at {[*map(int, at)]} of {given}"


def together(cases):
    return lambda *args: [case.function(*own) for case, own in zip(cases, args, strict=True)]


def differences(cases):
    """A line for each case that nform gets wrong. They are compiled as one function."""
    args = [case.args for case in cases]
    wanted = jax.jit(together(cases))(*args)
    try:
        found = nform.jit(together(cases))(*args)
    except nform.Error as error:
        if len(cases) == 1:
            return [f"{cases[0].name}: {error}"]
        return [line for case in cases for line in differences([case])]
    with np.errstate(all="ignore"):
        wanted = [
            case.reference(*case.args) if case.reference else xla
            for case, xla in zip(cases, wanted, strict=True)
        ]
        lines = [difference(*triple) for triple in zip(cases, found, wanted, strict=True)]
    return [f"{case.name}: {line}" for case, line in zip(cases, lines, strict=True) if line]


def cases_of(seed, dtype):
    random = np.random.default_rng([seed, DTYPES.index(dtype)])
    return [case for kind in KINDS for case in kind(random, dtype)]


def main(seconds, first=0):
    end, count, failed = time.monotonic() + seconds, 0, 0
    for seed, dtype in ((s, d) for s in itertools.count(first) for d in DTYPES):
        if time.monotonic() > end:
            break
        with jax.enable_x64():
            cases = cases_of(seed, dtype)
            lines = differences(cases)
        count, failed = count + len(cases), failed + len(lines)
        for line in lines:
            print(f"seed {seed}, {dtype}, {line}", flush=True)
    print(f"{count} cases, of which {failed} differ")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
