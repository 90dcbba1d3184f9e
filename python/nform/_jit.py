"""`nform.jit`."""

import functools
import threading
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypedDict, Unpack, cast, overload

from . import _jax
from ._binding import Binding, has_keywords, unpacking
from ._declare import listed
from ._device import DeviceKernel
from ._engine import time_limit
from ._errors import ArgumentError
from ._kernel import Arguments, Device, Dispatcher, Kernel, Recipe, _miss
from ._options import Options, Params, check_options
from ._payload import Payload
from ._schedule import ScheduleLike, resolve
from ._text import Source, as_path


class _Own(TypedDict, total=False):
    schedule: ScheduleLike | None
    params: Params
    prove: bool
    donate: int | Sequence[int]
    static_argnums: int | Sequence[int]
    static_argnames: str | Sequence[str]
    function: str
    unchecked: bool
    device: Device
    assume_no_races: bool


class JitOptions(_Own, Options, total=False):
    """The keyword arguments of `jit`."""


class Function(Dispatcher):
    """What `jit` gives. It compiles when it first meets arguments of new types or shapes."""

    def __init__(self, source: Callable[..., Any] | Source, settings: JitOptions) -> None:
        self._own = settings
        self._options = cast(
            Options, {k: v for k, v in settings.items() if k not in _Own.__annotations__}
        )
        check_options(self._options)
        if settings.get("device", "cpu") not in ("cpu", "cuda", "opencl"):
            raise ValueError("the device is 'cpu', 'cuda' or 'opencl'")
        self._source = source
        static = (
            listed(settings.get("static_argnums", ())),
            listed(settings.get("static_argnames", ())),
        )
        self._binding = Binding.of(source, *static) if callable(source) else Binding()
        if callable(source):
            functools.update_wrapper(self, source, updated=())
        elif any(static):
            raise ValueError("a function in MLIR has no static arguments")
        elif path := as_path(source):
            self._source = path.absolute()
        self._payloads: dict[Hashable, Payload] = {}
        self._kernels: dict[Hashable, Kernel] = {}
        self._lock = threading.RLock()

    def mlir(self, /, *args: Any, **keywords: Any) -> str:
        """The payload for arguments like these, which a schedule and the commands work on."""
        return self._prepare(self._binding.pack(args, keywords))[2].mlir

    def compile(self, /, *args: Any, **keywords: Any) -> Kernel:
        """The code for arguments like these. A function in MLIR needs none."""
        with time_limit(self._options.get("timeout")):
            return self._find(self._binding.pack(args, keywords))[0]

    def _donated(self, given: tuple[Any, ...], arguments: Arguments) -> tuple[int, ...]:
        """The arrays that may be overwritten. JAX's are immutable, and so never are."""
        wanted: tuple[int, ...] = listed(self._own.get("donate", ()))
        if not wanted or not given:
            return wanted
        if _jax.is_traced(arguments.values) and callable(self._source):
            return ()
        if not all(0 <= position < len(given) - has_keywords(given) for position in wanted):
            raise ArgumentError(f"cannot donate {wanted} of {len(given)} arguments")
        counts = [len(_jax.flatten(a)[0]) if callable(self._source) else 1 for a in given]
        owners = [position for position, count in enumerate(counts) for _ in range(count)]
        return tuple(
            number
            for number, spec in enumerate(arguments.specs)
            if owners[number] in wanted and spec.framework != "jax"
        )

    def _prepare(self, given: tuple[Any, ...]) -> tuple[Hashable, Arguments, Payload]:
        source = self._source
        arguments = Arguments.of(given, callable(source))
        donated = self._donated(given, arguments)
        key = (arguments.signature() if callable(source) else None, donated)
        with self._lock:
            if key not in self._payloads:
                self._payloads[key] = Payload(
                    _jax.trace(
                        unpacking(source),
                        arguments.tree,
                        arguments.specs,
                        self._options.get("reals", False),
                    )
                    if callable(source)
                    else source,
                    self._own.get("function"),
                    donated,
                    self._options,
                )
            return key, arguments, self._payloads[key]

    def _recipe(self, payload: Payload) -> Recipe:
        schedule, params = self._own.get("schedule"), self._own.get("params", {})
        return Recipe(
            None if schedule is None else resolve(schedule, payload.text, self._options, params),
            params,
            self._own.get("prove", False),
            self._options,
            self._own.get("unchecked", False),
            self._own.get("device", "cpu"),
            self._own.get("assume_no_races", False),
            self._binding,
        )

    def _make_kernel(self, payload: Payload, recipe: Recipe, arguments: Arguments) -> Kernel:
        kind = Kernel if recipe.device == "cpu" else DeviceKernel
        return kind(payload, recipe, arguments if payload.traced else None)

    def _install(self, key: Hashable, kernel: Kernel) -> None:
        self._kernels[key] = kernel
        self._recent = _miss

    def _find(self, given: tuple[Any, ...]) -> tuple[Kernel, Arguments]:
        key, arguments, payload = self._prepare(given)
        with self._lock:
            if key not in self._kernels:
                if given:
                    payload.check(arguments.specs)
                self._install(key, self._make_kernel(payload, self._recipe(payload), arguments))
            return self._kernels[key], arguments


@overload
def jit(source: Callable[..., Any] | Source, /, **settings: Unpack[JitOptions]) -> Function: ...


@overload
def jit(**settings: Unpack[JitOptions]) -> Callable[[Callable[..., Any]], Function]: ...


def jit(
    source: Callable[..., Any] | Source | None = None, /, **settings: Unpack[JitOptions]
) -> Function | Callable[[Callable[..., Any]], Function]:
    """Compiles a JAX function or MLIR, to be called on NumPy, JAX or PyTorch arrays.

    Args:
        schedule: Takes the place of the default schedule.
        params: Values for the schedule's parameters.
        prove: Raise a `VerdictError` unless the code is proved to compute what the source does.
        donate: The positions of arguments that the code may overwrite.
        static_argnums: The positions of arguments that are fixed at each compile, as in `jax.jit`.
        static_argnames: The same, by name.
        function: Which function of the MLIR to call, if it has several.
        unchecked: Leave out run-time checks, even where MLIR may go out of bounds.
        device: Where to run.
        assume_no_races: Take code for a device though a race in it cannot be ruled out.
    """
    if source is None:
        return functools.partial(Function, settings=settings)
    return Function(source, settings)
