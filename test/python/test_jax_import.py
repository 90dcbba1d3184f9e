"""`nform.jit` gives what `jax.jit` gives."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax_cases import DTYPES, cases_of, differences, together

import nform
from nform._stablehlo import ACCEPTED


@pytest.mark.parametrize("dtype", DTYPES)
def test_each_op_on_edge_values(dtype):
    with jax.enable_x64():
        assert differences(cases_of(0, dtype)) == []


def test_a_weakly_typed_array_takes_the_type_of_the_other():
    scale = nform.jit(lambda x, y: x * y)
    x = jnp.array([100, 3], jnp.int8)
    for y in (jnp.asarray(2), jnp.int32(2), jnp.asarray(2)):
        np.testing.assert_array_equal(scale(x, y), x * y, strict=True)


def test_each_accepted_op_has_a_case():
    seen = set()
    with jax.enable_x64():
        for dtype in ("float32", "int32", "complex64"):
            cases = cases_of(0, dtype)
            text = jax.jit(together(cases)).lower(*(case.args for case in cases)).as_text()
            seen |= set(re.findall(r"stablehlo\.\w+", text))
    # JAX makes no map, and each scatter of windows becomes one.
    assert ACCEPTED - seen == {"stablehlo.map"}


@pytest.mark.parametrize("dtype", ["bfloat16", "float32", "float64"])
@pytest.mark.parametrize(
    ("function", "shapes"),
    [
        (jnp.mean, [(1 << 22,)]),
        (lambda x: x.sum(0), [(100_003, 3)]),
        (jnp.sum, [(301, 7, 299)]),
        (jnp.dot, [(1_000_003,)] * 2),
        (jnp.matmul, [(3, 1 << 16), (1 << 16, 5)]),
    ],
)
def test_a_long_sum_is_as_accurate_as_xla_s(function, shapes, dtype):
    with jax.enable_x64(dtype == "float64"):
        args = [np.full(shape, 0.1, jnp.dtype(dtype)) for shape in shapes]
        ours, theirs = (np.asarray(jit(function)(*args), float) for jit in (nform.jit, jax.jit))
    wide = [arg.astype(float).astype(np.longdouble) for arg in args]
    exact = {jnp.mean: np.mean, jnp.sum: np.sum, jnp.dot: np.dot, jnp.matmul: np.matmul}.get(
        function, function
    )(*wide)
    # One chain of a product's terms may be off by a quarter of a unit for each.
    units = 256 if len(args) == 2 and dtype != "bfloat16" else 32 if dtype == "float64" else 1
    slack = units * float(jnp.finfo(dtype).eps) * exact
    assert (np.abs(ours - exact) <= np.maximum(np.abs(theirs - exact), slack)).all()


def test_a_long_complex_sum():
    x = np.full(100_003, 0.1 - 0.3j, np.complex64)
    np.testing.assert_allclose(nform.jit(jnp.sum)(x), x.astype(complex).sum(), rtol=2e-7)


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_a_complex_logarithm_near_one(dtype):
    z = np.array([1 + 4.6e-5j, -0.01 - 1j, 0, 3 + 4j], dtype)
    with jax.enable_x64(), np.errstate(divide="ignore"):
        found, exact = np.asarray(nform.jit(jnp.log)(z)), np.log(z.astype(np.clongdouble))
    np.testing.assert_allclose(found.real, exact.real, rtol=8 * np.finfo(dtype).eps)
    np.testing.assert_allclose(found.imag, exact.imag, rtol=8 * np.finfo(dtype).eps)
