"""From plain attention to flash attention, proved. Its memory is linear in the length."""

import jax
import numpy as np

import nform


def attention(q: jax.Array, k: jax.Array, v: jax.Array) -> jax.Array:
    return jax.nn.softmax(q @ k.mT / 8) @ v


def flash(s: nform.Schedule) -> None:
    s.move_scales()  # Divide the result by the softmax's total, and not each weight.
    s.make_online(block=256)  # One pass over the keys for the maximum, the total and the product.


def main() -> None:
    q, k, v = np.random.default_rng(0).standard_normal((3, 1, 8192, 64), np.float32)
    kernel = nform.jit(attention, schedule=flash, reals=True, prove=True).compile(q, k, v)
    np.testing.assert_allclose(kernel(q, k, v)[:, :8], attention(q[:, :8], k, v), atol=1e-5)
    print(kernel.verdict.name)


if __name__ == "__main__":
    main()
