"""Pairs of JAX functions that are equal as real numbers, with the shapes of their arguments."""

import jax
import jax.numpy as jnp
from jax import lax


def like(*shape, dtype="float32"):
    return jax.ShapeDtypeStruct(shape, dtype)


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


def rms(x):
    return lax.rsqrt(jnp.mean(x * x, -1, keepdims=True) + 1e-6)


def welford(x):
    def step(i, state):
        mean, squares = state
        delta = x[i] - mean
        mean += delta / (i + 1)
        return mean, squares + delta * (x[i] - mean)

    return lax.fori_loop(0, x.shape[0], step, (jnp.zeros(x.shape[1:]),) * 2)[1] / x.shape[0]


def split_keys(q, k, v):
    scores = (q @ k.T / 8).reshape(len(q), -1, 2)
    parts = jnp.einsum("qbk,bkd->qbd", jax.nn.softmax(scores), v.reshape(-1, 2, v.shape[-1]))
    return (parts * jax.nn.softmax(jax.nn.logsumexp(scores, -1, keepdims=True), 1)).sum(1)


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
    "a guarded logsumexp": (lambda x: jnp.log(jnp.exp(x).sum()), jax.nn.logsumexp, "n"),
    "a masked scale": (
        lambda x, y: jnp.where(y > 0, x * 3, y).sum(),
        lambda x, y: 3 * jnp.where(y > 0, x, y / 3).sum(),
        "n; n",
    ),
    "flash attention": (attention, flash("fori", 2), "n, 2; 2*m, 2; 2*m, 2"),
    "flash decoding": (attention, split_keys, "3, 2; 6, 2; 6, 2"),
    "tanh": (jnp.tanh, lambda x: 2 * jax.nn.sigmoid(2 * x) - 1, "n"),
}


def arguments(shapes, dtype="float32"):
    scope = jax.export.SymbolicScope()
    return [
        like(*jax.export.symbolic_shape(text, scope=scope), dtype=dtype)
        for text in shapes.split(";")
    ]
