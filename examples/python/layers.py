"""An MLP layer, attention and a ResNet block: each a JAX function and a short schedule."""

from collections.abc import Callable

import jax
import numpy as np

import nform

Array = jax.Array


@nform.transform(requires="static-tiles")
def register_tile(s: nform.Schedule, matmul: nform.Handle, rows: int = 4) -> None:
    s.tile(matmul, [rows, 16, 1])
    s.vectorize(matmul)


def mlp(x: Array, weights: Array, bias: Array) -> Array:
    return jax.nn.relu(x @ weights + bias)


def mlp_schedule(s: nform.Schedule) -> None:
    activation = s.match("linalg.generic")
    rows, columns = s.tile_and_fuse(activation, [4, 16])
    register_tile(s, s.match("linalg.matmul", within=columns))
    s.vectorize(activation)


def attention(q: Array, k: Array, v: Array) -> Array:
    return jax.nn.softmax(q @ k.T * 0.25) @ v


def attention_schedule(s: nform.Schedule) -> None:
    with s.each(s.match("linalg.matmul")) as matmul:
        s.tile_forall(matmul, [16, 0])
        register_tile(s, matmul)


def attention_for_gpu(s: nform.Schedule) -> None:
    with s.each(s.match("linalg.matmul")) as matmul:
        blocks, threads = s.tile_forall(matmul, [16, 16]), s.tile_forall(matmul, [1, 1])
        s.map_to_gpu(blocks, "blocks")
        s.map_to_gpu(threads, "threads")


def resnet_block(x: Array, first: Array, second: Array, scale: Array, shift: Array) -> Array:
    def layer(image: Array, filters: Array) -> Array:
        layout = ("NHWC", "HWIO", "NHWC")
        out = jax.lax.conv_general_dilated(image, filters, (1, 1), "SAME", None, None, layout)
        return out * scale + shift

    return jax.nn.relu(x + layer(jax.nn.relu(layer(x, first)), second))


def resnet_schedule(s: nform.Schedule) -> None:
    with s.each(s.match("linalg.conv_2d_nhwc_hwcf")) as conv:
        s.tile_forall(conv, [0, 1])
        s.tile(conv, [1, 0, 4, 16, 1, 1, 1])
        decompose = "transform.structured.decompose $0 : (!transform.any_op) -> !transform.any_op"
        (row,) = s.step(decompose, conv, results=1, consumes=[conv])
        s.vectorize(row)


Layer = tuple[Callable[..., Array], Callable[[nform.Schedule], None], list[tuple[int, ...]]]
LAYERS: list[Layer] = [
    (mlp, mlp_schedule, [(32, 64), (64, 48), (48,)]),
    (attention, attention_schedule, [(32, 16), (48, 16), (48, 32)]),
    (resnet_block, resnet_schedule, [(1, 8, 8, 16), (3, 3, 16, 16), (3, 3, 16, 16), (16,), (16,)]),
]


def main() -> None:
    random = np.random.default_rng(0)
    for function, schedule, shapes in LAYERS:
        args = [random.uniform(-1, 1, shape).astype(np.float32) for shape in shapes]
        kernel = nform.jit(function, schedule=schedule, prove=True).compile(*args)
        np.testing.assert_allclose(kernel(*args), jax.jit(function)(*args), atol=1e-4)
        print(f"{function.__name__}: {kernel.verdict.name}, and equal to JAX")


if __name__ == "__main__":
    main()
