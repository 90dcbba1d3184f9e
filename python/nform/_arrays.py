"""NumPy, JAX and PyTorch arrays: what they hold, and how to get at it with no copy."""

import contextlib
import functools
import operator
import sys
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from ._errors import ArgumentError, UnsupportedError

Framework = Literal["numpy", "jax", "torch", "dlpack", "python"]

_ELEMENTS = {
    "i1": "bool",
    "index": "int64",
    "bf16": "bfloat16",
    "complex<f32>": "complex64",
    "complex<f64>": "complex128",
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
}


def dtype_named(name: str) -> np.dtype[Any]:
    if name == "bfloat16":
        try:
            import ml_dtypes  # noqa: F401 (It gives NumPy that type.)
        except ImportError as error:
            raise UnsupportedError("bfloat16 needs the package ml_dtypes") from error
    return np.dtype(name)


def dtype_of_element(element: str) -> np.dtype[Any]:
    if element not in _ELEMENTS:
        raise UnsupportedError(f"Python cannot pass or get elements of type {element}")
    return dtype_named(_ELEMENTS[element])


def storage_of(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The type as which the buffer protocol can carry it."""
    return np.dtype(np.uint16) if dtype.name == "bfloat16" else dtype


class Spec(NamedTuple):
    """All that is known of an argument but its contents and its strides."""

    framework: Framework
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    is_weak: bool = False

    def __str__(self) -> str:
        return f"{self.dtype}[{', '.join(map(str, self.shape))}]"


def spec_of(value: Any, name: str) -> Spec:
    jax, torch = sys.modules.get("jax"), sys.modules.get("torch")
    if isinstance(value, np.ndarray | np.generic):
        if isinstance(value, np.ma.MaskedArray):
            raise ArgumentError(f"{name} is a masked array")
        return Spec("numpy", value.dtype, value.shape)
    if isinstance(value, bool | int | float | complex):
        return Spec("python", np.dtype(type(value)), (), is_weak=not isinstance(value, bool))
    if jax and isinstance(value, jax.Array | jax.ShapeDtypeStruct):
        if not isinstance(value.dtype, np.dtype):
            raise ArgumentError(f"{name} has the opaque type {value.dtype}")
        return Spec("jax", value.dtype, value.shape, value.weak_type)
    if torch and isinstance(value, torch.Tensor):
        with contextlib.suppress(TypeError):
            dtype = dtype_named(str(value.dtype).removeprefix("torch."))
            return Spec("torch", dtype, tuple(value.shape))
        raise ArgumentError(f"{name} has the type {value.dtype}, which nform lacks")
    if hasattr(value, "__dlpack__"):
        return spec_of(np.from_dlpack(value), name)._replace(framework="dlpack")
    raise ArgumentError(f"{name} is a {type(value).__name__}, not an array or a number")


def adapter_for(spec: Spec) -> Callable[[Any], Any] | None:
    """What turns such an argument into an object with the buffer protocol, unless it is one."""
    is_plain = storage_of(spec.dtype) == spec.dtype
    if spec.framework == "torch":
        if is_plain:
            return operator.methodcaller("numpy")
        return lambda tensor: _same(tensor, "torch.bfloat16").view(_torch().uint16).numpy()
    if not is_plain:
        return lambda array: np.asarray(_same(array, "bfloat16")).view(np.uint16)
    if spec.framework == "python":
        return spec.dtype.type
    return np.from_dlpack if spec.framework == "dlpack" else None


def checking_weakness(spec: Spec) -> Callable[[Any], Any] | None:
    """`adapter_for` an argument of a JAX function, whose types depend on what is weakly typed."""
    adapter = adapter_for(spec)
    if spec.framework != "jax":
        return adapter

    def check(array: Any) -> Any:
        if array.weak_type != spec.is_weak:
            raise TypeError("one is weakly typed, and the other is not")
        return adapter(array) if adapter else array

    return check


def _same(array: Any, dtype: str) -> Any:
    if str(array.dtype) != dtype:
        raise TypeError(f"expected {dtype}")
    return array


def _torch() -> Any:
    return sys.modules["torch"]


def _jax_wrapper(dtype: np.dtype[Any], shape: Sequence[int | None]) -> Callable[[Any], Any]:
    """JAX's public way in takes ten times as long as its inner step, which is used if it works."""
    jax = sys.modules["jax"]
    device = jax.devices("cpu")[0]
    with contextlib.suppress(Exception):
        put = sys.modules["jaxlib._jax"].batched_device_put
        sharding, devices = jax.sharding.SingleDeviceSharding(device), (device,)
        abstract = functools.lru_cache(1024)(functools.partial(jax.core.ShapedArray, dtype=dtype))
        probe = np.ones(1, dtype)
        if put(abstract((1,)), sharding, (probe,), devices, False).tolist() == probe.tolist():
            if None in shape:
                return lambda array: put(abstract(array.shape), sharding, (array,), devices, False)
            known = abstract(tuple(shape))
            return lambda array: put(known, sharding, (array,), devices, False)
    return lambda array: jax.device_put(array, device, may_alias=True)


def wrapper_for(
    framework: Framework, dtype: np.dtype[Any], shape: Sequence[int | None]
) -> Callable[[Any], Any] | None:
    """What makes an array of the caller's kind of a NumPy array of the storage type."""
    is_plain = storage_of(dtype) == dtype
    if framework == "torch":
        wrap: Callable[[Any], Any] = _torch().from_numpy
        return wrap if is_plain else lambda array: wrap(array).view(_torch().bfloat16)
    # Without x64, JAX would cut the elements in half.
    if framework == "jax" and sys.modules["jax"].dtypes.canonicalize_dtype(dtype) == dtype:
        wrap = _jax_wrapper(dtype, shape)
        return wrap if is_plain else lambda array: wrap(array.view(dtype))
    return None if is_plain else lambda array: array.view(dtype)
