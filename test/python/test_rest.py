"""A schedule of one op, found by its scope, leaves the others to the default schedule."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from conftest import floats

import nform

ARGS = floats((32, 48), (48, 64), (64, 32))


def mlp(x, up, down, names=("up", "down")):
    with jax.named_scope("mlp"):
        with jax.named_scope(names[0]):
            x = jnp.tanh(x @ up)
        with jax.named_scope(names[1]):
            return x @ down


def by_hand(scope, complete=False):
    def schedule(s):
        product = s.match("linalg.matmul", scope=scope)
        s.tile(product, [4, 8, 1])
        s.vectorize(product)
        if complete:
            s.complete()

    return schedule


@pytest.mark.parametrize(("scope", "left"), [("up", ["32x64"]), ("down", ["32x48"]), ("mlp", [])])
def test_a_scope_selects_its_ops(scope, left):
    text = nform.apply(by_hand(scope), nform.jit(mlp).mlir(*ARGS)).output
    products = [line for line in text.splitlines() if "linalg.matmul" in line]
    assert [line.split("tensor<")[1][:5] for line in products] == left


def test_scopes_tell_payloads_apart():
    swapped = nform.jit(lambda *args: mlp(*args, names=("down", "up")))
    assert swapped.mlir(*ARGS) != nform.jit(mlp).mlir(*ARGS)
    with pytest.raises(nform.Error, match="in the scope 'side'"):
        nform.jit(mlp, schedule=by_hand("side"))(*ARGS)


@pytest.mark.parametrize(("complete", "packed"), [(False, 1), (True, 0)])
def test_the_other_product_is_packed(complete, packed):
    kernel = nform.jit(mlp, schedule=by_hand("up", complete), prove=True).compile(*ARGS)
    np.testing.assert_allclose(kernel(*ARGS), mlp(*ARGS), atol=1e-4)
    assert (
        sum("pack_contractions" in step["name"] for step in kernel.verdict.details["steps"])
        == packed
    )
