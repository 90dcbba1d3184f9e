"""Keyword and static arguments, random keys, and calls inside JAX's transforms."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import nform

X = np.arange(12, dtype=np.float32).reshape(3, 4) / 7


def scaled_sum(x, axis=0, *, scale=1.0, how="sum"):
    return getattr(jnp, how)(x, axis) * scale


def test_keyword_and_static_arguments():
    f = nform.jit(scaled_sum, static_argnums=1, static_argnames="how")
    calls = [
        ((), {}),
        ((1,), {}),
        ((), {"axis": 1}),
        ((), {"scale": 3.0}),
        ((), {"scale": np.float32(4), "how": "max"}),
        ((None,), {"how": "min"}),
        ((), {}),
    ]
    for args, keywords in calls * 2:
        wanted = scaled_sum(X, *args, **keywords)
        np.testing.assert_allclose(f(X, *args, **keywords), wanted, rtol=1e-6)


def test_static_values_that_are_equal_keep_their_types():
    f = nform.jit(lambda x, by: x * by, static_argnames="by")
    x = np.arange(3, dtype=np.int32)
    assert [f(x, by).dtype for by in (1, 1.0, True)] == [np.int32, np.float32, np.int32]
    assert [bool(np.signbit(f(X, by)[1, 1])) for by in (0.0, -0.0)] == [False, True]


def test_a_kernel_is_for_its_static_arguments_alone():
    kernel = nform.jit(scaled_sum, static_argnames="axis").compile(X, 1, scale=2.0)
    np.testing.assert_allclose(kernel(X, 1, scale=3.0), X.sum(1) * 3, rtol=1e-6)
    with pytest.raises(nform.ArgumentError, match="expected arguments like"):
        kernel(X, 0, scale=3.0)


def test_bad_static_arguments():
    with pytest.raises(ValueError, match="no parameter 'axes'"):
        nform.jit(scaled_sum, static_argnames="axes")
    with pytest.raises(nform.ArgumentError, match="must be hashable"):
        nform.jit(scaled_sum, static_argnums=1)(X, [0])


def test_random_keys_go_in_and_out():
    def step(state, x):
        key, mine = jax.random.split(state["key"])
        return {"key": key}, jnp.where(jax.random.bernoulli(mine, 0.5, x.shape), x, 0)

    f, ours, theirs = nform.jit(step), *[{"key": jax.random.key(7)}] * 2
    for _ in range(2):
        (ours, found), (theirs, wanted) = f(ours, X), step(theirs, X)
        assert ours["key"] == theirs["key"]
        np.testing.assert_array_equal(found, wanted)


def test_a_call_inside_jit_vmap_and_scan():
    def plain(x, w):
        return {"y": jnp.tanh(x @ w), "n": x.argmax()}

    def outer(f):
        def run(x):
            rows = jax.vmap(f, (0, None))(x * 2, X.T)
            last, _ = jax.lax.scan(lambda h, _: (f(h, x[:, :3])["y"], None), x[:, 0], length=3)
            return rows["y"] + rows["n"] + last

        return jax.jit(run)(X)

    np.testing.assert_allclose(outer(nform.jit(plain)), outer(plain), rtol=1e-5)


def test_a_gradient_through_custom_vjp():
    def plain(x):
        return jnp.sum(jax.nn.softmax(x) ** 2)

    forward, backward = nform.jit(plain), nform.jit(lambda x, g: jax.vjp(plain, x)[1](g))
    f = jax.custom_vjp(forward)
    f.defvjp(lambda x: (forward(x), x), backward)
    np.testing.assert_allclose(jax.jit(jax.grad(f))(X), jax.grad(plain)(X), atol=1e-6)


def test_mlir_inside_jit():
    twice = nform.jit("""
      func.func @twice(%x: tensor<3x4xf32>) -> tensor<3x4xf32> {
        %0 = arith.addf %x, %x : tensor<3x4xf32>
        return %0 : tensor<3x4xf32>
      }""")
    np.testing.assert_array_equal(jax.jit(lambda x: twice(x) + 1)(X), X * 2 + 1)
    with pytest.raises(nform.ArgumentError, match="no keyword"):
        twice(x=X)
