"""The steps that hold only for real numbers."""

import math
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from real_pairs import attention

import nform


def flash(block):
    def schedule(s):
        s.move_scales()
        s.make_online(block)

    return schedule


def arrays(*shapes):
    random = np.random.default_rng(0)
    return [random.standard_normal(shape, np.float32) for shape in shapes]


def scheduled(function, schedule, args):
    payload = nform.jit(function, reals=True).mlir(*args)
    verdict = nform.apply(schedule, payload, reals=True)
    return payload, verdict.output


def largest_tensor(text):
    return max(math.prod(map(int, s.split("x"))) for s in re.findall(r"tensor<([\dx]+)x[fi]", text))


def masked(keep):
    def run(q, k, v):
        rows, columns = jnp.arange(q.shape[-2])[:, None], jnp.arange(k.shape[-2])
        return jax.nn.softmax(jnp.where(keep(rows, columns), q @ k.mT, -jnp.inf)) @ v

    return run


def with_logsumexp(q, k, v):
    scores = q @ k.mT
    peak = scores.max(-1, keepdims=True)
    terms = jnp.exp(scores - peak)
    total = terms.sum(-1, keepdims=True)
    return jnp.concatenate([terms / total @ v, peak + jnp.log(total)], -1)


@pytest.mark.parametrize(
    ("function", "batch", "keys"),
    [
        (attention, (), 32),
        (attention, (1,), 37),
        (attention, (2, 3), 24),
        (masked(lambda i, j: j <= i), (2,), 20),
        (masked(lambda i, j: j >= i), (2,), 20),
        (with_logsumexp, (2,), 32),
    ],
)
def test_attention_becomes_flash_attention(function, batch, keys):
    args = arrays((*batch, 20, 4), (*batch, keys, 4), (*batch, keys, 4))
    before, after = scheduled(function, flash(8), args)
    assert largest_tensor(after) <= math.prod(batch) * 20 * 8 < largest_tensor(before)
    verdict = nform.verify(before, after, reals=True)
    assert verdict.proved, str(verdict)
    found = nform.jit(function, schedule=flash(8), reals=True)(*args)
    np.testing.assert_allclose(found, function(*args), atol=1e-5)


def test_no_tensor_is_quadratic_at_8192_keys():
    args = [jax.ShapeDtypeStruct((1, 8192, 64), "float32")] * 3
    assert largest_tensor(scheduled(attention, flash(256), args)[1]) == 8192 * 256


def test_weights_that_are_returned_are_left_alone():
    args = arrays((6, 32))
    before, after = scheduled(jax.nn.softmax, flash(8), args)
    assert "scf.for" not in after
    assert nform.verify(before, after).proved


def test_a_scale_along_the_sum_stays():
    args = arrays((8, 16), (16,), (16, 2))
    before, after = scheduled(lambda x, s, w: (x * s) @ w, flash(8), args)
    assert nform.verify(before, after).proved


def test_the_steps_need_reals():
    with pytest.raises(nform.Error, match="needs --reals"):
        nform.jit(attention, schedule=flash(8), reassociate=True)(*arrays(*[(16, 4)] * 3))


def test_the_default_schedule_is_proved():
    args = arrays((2, 12, 8), (2, 600, 8), (2, 600, 8))
    found = nform.jit(attention, reals=True, prove=True, timeout=120)(*args)
    np.testing.assert_allclose(found, attention(*args), atol=1e-5)
