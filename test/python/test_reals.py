"""`nform.verify` on two JAX functions, as real numbers."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import nform


def like(*shape):
    return jax.ShapeDtypeStruct(shape, "float32")


def attention(q, k, v):
    return jax.nn.softmax(q @ k.mT / 8) @ v


def flash(loop, block=16, rescales=True):
    def run(q, k, v):
        def step(i, state):
            peak, total, out = state
            keys, values = (lax.dynamic_slice_in_dim(x, i * block, block, -2) for x in (k, v))
            scores = q @ keys.mT / 8
            higher = jnp.maximum(peak, scores.max(-1, keepdims=True))
            p, decay = jnp.exp(scores - higher), jnp.exp(peak - higher)
            out = out * decay if rescales else out
            return higher, total * decay + p.sum(-1, keepdims=True), out + p @ values

        column, count = jnp.zeros((*q.shape[:-1], 1)), k.shape[-2] // block
        state = (column - jnp.inf, column, jnp.zeros_like(q))
        if loop == "scan":
            state, _ = lax.scan(lambda old, i: (step(i, old), None), state, jnp.arange(count))
        else:
            state = lax.fori_loop(0, count, step, state)
        return state[2] / state[1]

    return run


@pytest.mark.parametrize("loop", ["scan", "fori"])
@pytest.mark.parametrize("keys", ["64", "131072", "16*m"])
def test_flash_attention(loop, keys):
    n, keys = jax.export.symbolic_shape(f"{'n' if 'm' in keys else 24}, {keys}")
    args = like(2, n, 8), like(2, keys, 8), like(2, keys, 8)
    verdict = nform.verify(attention, flash(loop), *args, reals=True)
    assert verdict.proved, verdict
    assert any("real numbers" in line for line in verdict.assumptions)


@pytest.mark.parametrize("keys", ["4", "2*m"])
def test_flash_attention_that_forgets_to_rescale(keys):
    args = like(3, 2), *[like(*jax.export.symbolic_shape(f"{keys}, 2"))] * 2
    verdict = nform.verify(attention, flash("fori", 2, rescales=False), *args, reals=True)
    assert isinstance(verdict, nform.Refuted), verdict


def rms(x):
    return lax.rsqrt(jnp.mean(x * x, -1, keepdims=True) + 1e-6)


def welford(x):
    def step(i, state):
        mean, squares = state
        delta = x[i] - mean
        mean += delta / (i + 1)
        return mean, squares + delta * (x[i] - mean)

    return lax.fori_loop(0, x.shape[0], step, (jnp.zeros(x.shape[1:]),) * 2)[1] / x.shape[0]


PAIRS = {
    "a norm folded into weights": (
        lambda x, g, w: (x * rms(x) * g) @ w,
        lambda x, g, w: x @ (g[:, None] * w) * rms(x),
        "n, d; d; d, k",
    ),
    "logsumexp": (
        lambda x: jnp.log(jnp.exp(x).sum(-1)),
        lambda x: jnp.log(jnp.exp(x - x.max(-1, keepdims=True)).sum(-1)) + x.max(-1),
        "n, d",
    ),
    "log_softmax": (lambda x: jnp.log(jax.nn.softmax(x)), jax.nn.log_softmax, "n, d"),
    "variance": (lambda x: x.var(0), lambda x: (x * x).mean(0) - x.mean(0) ** 2, "n, d"),
    "welford": (lambda x: x.var(0), welford, "n, d"),
    "linear attention": (lambda q, k: q @ k.T @ k, lambda q, k: q @ (k.T @ k), "n, d; m, d"),
    "a low-rank update": (
        lambda x, w, a, b: x @ w + x @ a @ b,
        lambda x, w, a, b: x @ (w + a @ b),
        "n, d; d, k; d, 8; 8, k",
    ),
    "distances": (
        lambda x, y: ((x[:, None] - y) ** 2).sum(-1),
        lambda x, y: (x * x).sum(-1)[:, None] + (y * y).sum(-1) - 2 * x @ y.T,
        "n, d; m, d",
    ),
    "a sum in blocks": (lambda x: x.sum(), lambda x: x.reshape(-1, 32).sum(0).sum(), "32*n"),
    "a sigmoid": (jax.nn.sigmoid, lambda x: jnp.exp(x) / (1 + jnp.exp(x)), "n"),
    "tanh": (jnp.tanh, lambda x: 2 * jax.nn.sigmoid(2 * x) - 1, "n"),
}


def arguments(shapes):
    scope = jax.export.SymbolicScope()
    return [like(*jax.export.symbolic_shape(text, scope=scope)) for text in shapes.split(";")]


@pytest.mark.parametrize("name", PAIRS)
def test_an_identity_at_all_sizes(name):
    before, after, shapes = PAIRS[name]
    verdict = nform.verify(before, after, *arguments(shapes), reals=True)
    assert verdict.proved, verdict


def test_floats_are_not_reals_unasked():
    before, after, shapes = PAIRS["a sigmoid"]
    assert isinstance(nform.verify(before, after, *arguments(shapes)), nform.Refuted)


def test_a_constraint_on_a_symbol_is_assumed():
    pair = (lambda x: x * (jnp.asarray(x.shape[0]) > 3), lambda x: x * 1)
    for constraints, is_proved in (["n >= 4"], True), ([], False):
        x = like(*jax.export.symbolic_shape("n", constraints=constraints))
        assert nform.verify(*pair, x, reals=True).proved == is_proved


@pytest.mark.parametrize("other", [lambda x: x.astype("uint32"), lambda x: [x], lambda x: x[1:]])
def test_results_must_be_alike(other):
    with pytest.raises(nform.ArgumentError, match="one function gives"):
        nform.verify(lambda x: x, other, np.arange(3, dtype=np.int32))
