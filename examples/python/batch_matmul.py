"""A JAX batch matmul and a short schedule, proved and compiled for the CPU and for GPUs."""

import jax
import jax.numpy as jnp
import numpy as np

import nform


def batch_matmul(a: jax.Array, b: jax.Array) -> jax.Array:
    return jnp.einsum("bik,bkj->bij", a, b)


def for_cpu(s: nform.Schedule) -> None:
    product, fill = s.match("linalg.batch_matmul"), s.match("linalg.fill")
    blocks = s.tile_forall(product, [1, 32, 32])
    s.fuse(fill, into=blocks)
    s.tile(product, [0, 4, 16, 1])
    s.vectorize(product)
    s.lower()


def for_gpu(s: nform.Schedule) -> None:
    product, fill = s.match("linalg.batch_matmul"), s.match("linalg.fill")
    blocks = s.tile_forall(product, [1, 32, 32])
    s.fuse(fill, into=blocks)
    threads = s.tile_forall(product, [0, 4, 4])
    s.fuse(fill, into=threads)
    s.tile(product, [0, 0, 0, 1])
    s.vectorize(product)
    s.map_to_gpu(blocks, "blocks")
    s.map_to_gpu(threads, "threads")


def main() -> None:
    a, b = np.random.default_rng(0).standard_normal((2, 4, 64, 64), np.float32)
    fast = nform.jit(batch_matmul, schedule=for_cpu, prove=True)
    np.testing.assert_allclose(fast(a, b), jax.jit(batch_matmul)(a, b), atol=1e-4)
    print("cpu:", fast.compile(a, b).verdict.name, "and equal to JAX")
    for target in ("ptx", "cuda", "opencl"):
        verdict = nform.compile(fast.mlir(a, b), target, schedule=for_gpu, prove=True)
        print(f"{target}: {verdict.name}, {len(verdict.output.splitlines())} lines")


if __name__ == "__main__":
    main()
