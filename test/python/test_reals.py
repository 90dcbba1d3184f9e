"""`nform.verify` on two JAX functions, as real numbers."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from real_pairs import PAIRS, arguments, attention, flash, like

import nform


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


@pytest.mark.parametrize(
    "other", [lambda x: jnp.where(x > 0, jnp.log(x), 5), lambda x: jnp.where(x > 0, jnp.log(x), -x)]
)
def test_a_guard_is_not_assumed_to_hold(other):
    def guarded(x):
        return jnp.where(x > 0, jnp.log(x), jnp.abs(x) + 1)

    assert not nform.verify(guarded, other, like(4), reals=True, timeout=5).proved
