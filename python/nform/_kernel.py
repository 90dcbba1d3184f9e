"""Compiled code for one payload, and the way from a call to it."""

import copy
import dataclasses
import os
import pathlib
import signal
import warnings
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Literal, NoReturn

import numpy as np

from . import _jax, _native
from ._arrays import (
    Framework,
    Spec,
    adapter_for,
    checking_weakness,
    spec_of,
    storage_of,
    wrapper_for,
)
from ._binding import Binding, has_keywords
from ._cache import run_cached
from ._engine import Job, time_limit
from ._errors import (
    ArgumentError,
    InputError,
    KernelError,
    UnsupportedError,
    VerdictError,
    failure_of,
)
from ._options import Options, Params, add_params
from ._payload import Payload, Slot
from ._schedule import Schedule, add_schedule
from ._verdict import Proved, Refuted, Verdict

Device = Literal["cpu", "cuda", "opencl"]
_MAX_BINDINGS = 4096
_NO_MEMORY = -1000


@dataclasses.dataclass(frozen=True)
class Recipe:
    """How to compile a payload. Without a schedule, the default one is used."""

    schedule: Schedule | None
    params: Params
    prove: bool
    options: Options
    unchecked: bool = False
    device: Device = "cpu"
    assume_no_races: bool = False
    binding: Binding = dataclasses.field(default_factory=Binding)

    @property
    def threads(self) -> int:
        return self.options.get("threads") or len(os.sched_getaffinity(0))

    def add_to(self, job: Job) -> Job:
        add_params(job, self.params).flag("--verify", self.prove)
        return add_schedule(job, self.schedule, self.options | {"threads": self.threads})

    def build_job(self, payload: Payload) -> Job:
        return self.add_to(payload.job("py-build").flag("--serial", self.threads == 1))

    def accept(self, payload: Payload, verdict: Verdict, has_code: bool) -> Verdict:
        """Raises unless there is code, and it is proved if that was asked for."""
        if not has_code and (isinstance(verdict, Refuted) or not self.prove):
            raise failure_of("cannot compile the function", verdict)
        if self.prove:
            for part in (verdict, payload.prove_import()):
                if part is not None and not isinstance(part, Proved):
                    raise VerdictError("the compiled function is not proved", part)
        for found in verdict.diagnostics:
            if found.code in ("unscheduled", "one-thread"):
                warnings.warn(found.message, RuntimeWarning, stacklevel=2)
        return verdict


@dataclasses.dataclass(frozen=True)
class Arguments:
    """The arguments of a call, taken apart."""

    values: Sequence[Any]
    specs: Sequence[Spec]
    tree: Hashable
    """For a JAX function, how they were nested."""
    is_flat: bool

    @staticmethod
    def of(given: tuple[Any, ...], for_jax: bool) -> "Arguments":
        if not for_jax and has_keywords(given):
            raise ArgumentError("a function in MLIR takes no keyword arguments")
        values, tree = _jax.flatten(given) if for_jax else (list(given), None)
        specs = [spec_of(value, f"argument {number}") for number, value in enumerate(values)]
        if for_jax:
            specs = [
                spec._replace(dtype=_jax.dtype_of_scalar(type(value)))
                if spec.framework == "python"
                else spec
                for spec, value in zip(specs, values, strict=True)
            ]
        is_flat = list(map(id, values)) == list(map(id, given))
        return Arguments(values, specs, tree, is_flat)

    def signature(self) -> Hashable:
        return self.tree, tuple(spec[1:] for spec in self.specs)


def _miss(*arguments: object) -> Any:
    return NotImplemented


class Dispatcher:
    """Tries the code that served the last call, which checks its own arguments, and else looks."""

    _recent: Callable[..., Any] = staticmethod(_miss)
    _options: Options
    _binding: Binding

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        result = NotImplemented if keywords else self._recent(*args)
        if result is NotImplemented:
            return self._dispatch(self._binding.pack(args, keywords))
        return result

    def _dispatch(self, given: tuple[Any, ...]) -> Any:
        with time_limit(self._options.get("timeout")):
            kernel, arguments = self._find(given)
            if _jax.is_traced(arguments.values):
                return kernel._stage(arguments)
            result, attempt = kernel._run(arguments)
        if attempt and arguments.is_flat:
            self._recent = attempt
        return result

    def _find(self, given: tuple[Any, ...]) -> tuple["Kernel", Arguments]:
        raise NotImplementedError


class _Library:
    """One build of a payload."""

    def __init__(self, payload: Payload, recipe: Recipe, *, checked: bool, safe: bool) -> None:
        job = self._job = recipe.build_job(payload).flag("--checked", checked)
        # One of upstream's steps can make code that faults, and nothing else would tell.
        job.flag("--dry-run", safe and recipe.schedule is not None and not recipe.prove)
        reply, path = run_cached(job.product("-o", "kernel.so"))
        self.verdict = recipe.accept(payload, job.verdict(reply), path is not None)
        assert path
        self.path: pathlib.Path = path

    def on_fault(self, number: int, value: int, size: int) -> NoReturn:
        if number == _NO_MEMORY:
            raise KernelError(f"the compiled function cannot allocate {size % 2**64} bytes")
        if number < 0:
            raise KernelError(
                f"the compiled function faulted ({signal.strsignal(-number)}), and may have "
                "overwritten any memory"
            )
        check = dict(self.verdict.details["checks"][number], severity="error")
        if check["subject"]:
            check["message"] += f": {check['subject']} {value}, size {size}"
        raise KernelError("", (self._job.locate(check),))


def _element(dtype: Any, slot: Slot) -> _native.Element:
    if slot.kind == "scalar" and dtype.name in ("float16", "bfloat16", "complex64", "complex128"):
        raise UnsupportedError(f"Python cannot pass or get a scalar of type {slot.element}")
    return _native.Element(storage_of(dtype).kind, dtype.itemsize)


class Kernel(Dispatcher):
    """A function that was compiled for arguments of certain types and shapes."""

    def __init__(self, payload: Payload, recipe: Recipe, example: Arguments | None) -> None:
        self._payload, self._recipe, self._options = payload, recipe, recipe.options
        self._binding = recipe.binding
        self._example = example and dataclasses.replace(example, values=())
        self._calls: dict[Hashable, _native.Call] = {}
        self._libraries: dict[bool, _Library] = {}
        # JAX's ops are defined on every input.
        self._is_safe = payload.traced is not None or payload.safety().proved
        self._looks_at_sizes = payload.has_assumptions or not self._is_safe
        self._verdict = self._build()

    @property
    def verdict(self) -> Verdict:
        """`Proved` if a proof was asked for, and else `Passed`."""
        return self._verdict

    @property
    def mlir(self) -> str:
        """The payload, before the schedule."""
        return self._payload.mlir

    def _build(self) -> Verdict:
        return self._library(checked=False).verdict

    def _library(self, checked: bool) -> _Library:
        if checked not in self._libraries:
            self._libraries[checked] = _Library(
                self._payload, self._recipe, checked=checked, safe=self._is_safe
            )
        return self._libraries[checked]

    def _find(self, given: tuple[Any, ...]) -> tuple["Kernel", Arguments]:
        arguments = Arguments.of(given, self._payload.traced is not None)
        if self._example:
            if arguments.tree != self._example.tree:
                raise ArgumentError(f"expected arguments like {self._example.tree}")
            for i, (ours, theirs) in enumerate(
                zip(self._example.specs, arguments.specs, strict=True)
            ):
                if (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
                    raise ArgumentError(f"argument {i} must be {ours}, not {theirs}")
        return self, arguments

    def _run(self, arguments: Arguments) -> tuple[Any, Callable[..., Any] | None]:
        """The result, and the function that gives it straight away for arguments like these."""
        self._payload.check(arguments.specs)
        facts = (
            self._payload.facts(arguments.specs, arguments.values) if self._looks_at_sizes else []
        )
        key = (*map(type, arguments.values), *arguments.specs, *facts)
        call = self._calls.get(key)
        if call is None:
            if len(self._calls) >= _MAX_BINDINGS:
                self._calls.clear()
            call = self._calls[key] = self._bind(arguments, self._needs_checks(facts))
        try:
            return call.insist(*arguments.values), call.attempt
        except (ArgumentError, KernelError):
            raise
        except (BufferError, OverflowError, RuntimeError, TypeError, ValueError) as error:
            raise ArgumentError(f"cannot read an argument in place: {error}") from error

    def _stage(self, arguments: Arguments) -> Any:
        """The call as one op of the program that JAX is tracing."""
        payload = self._payload
        payload.check(arguments.specs)
        if any(slot.written for slot in payload.arguments):
            raise ArgumentError("a function that writes to an argument cannot run inside JAX")
        if any(None in slot.shape for slot in payload.results):
            raise ArgumentError("inside JAX, a function's results must have static shapes")
        shapes = [slot.shape for slot in payload.results]
        dtypes = payload.result_dtypes
        plain = copy.copy(self)
        plain._payload, plain._calls = payload.flattened(), {}

        def run(*arrays: Any) -> list[Any]:
            result = plain._run(Arguments.of(arrays, for_jax=False))[0]
            results = [result] if len(dtypes) == 1 else result or []
            return [np.asarray(*pair) for pair in zip(results, dtypes, strict=True)]

        results = _jax.call_back(run, arguments.values, list(zip(shapes, dtypes, strict=True)))
        if payload.unflatten:
            return payload.unflatten(results)
        return results[0] if len(results) == 1 else tuple(results) or None

    def _needs_checks(self, facts: Sequence[str]) -> bool:
        if not self._looks_at_sizes:
            return False
        verdict = self._payload.safety(facts)
        if isinstance(verdict, Refuted):
            given = f" ({', '.join(facts)})" if facts else ""
            raise ArgumentError(
                f"the arguments do not suit the function{given}", verdict.diagnostics
            )
        if verdict.proved or self._is_safe or self._recipe.unchecked:
            return False
        if True not in self._libraries:
            warnings.warn(
                f"{verdict.diagnostics[0]}; the function runs with checks and on one thread, "
                "unless jit gets unchecked=True",
                RuntimeWarning,
                stacklevel=5,
            )
        return True

    def _parameter(self, number: int, spec: Spec, value: Any) -> _native.Parameter:
        slot = self._payload.arguments[number]
        is_scalar, half = slot.kind == "scalar", 1 << (8 * min(slot.dtype.itemsize, 8) - 1)
        limits = (-half, min(2 * half, 1 << 63) - 1)
        if is_scalar and slot.dtype.kind == "i" and self._looks_at_sizes:
            limits = (int(value), int(value))
        return _native.Parameter(
            f"argument {number}",
            type(value),
            _element(slot.dtype if is_scalar else spec.dtype, slot),
            None if is_scalar else spec.shape,
            slot.strides,
            slot.offset,
            checking_weakness(spec) if self._payload.traced else adapter_for(spec),
            slot.written,
            slot.kind == "tensor" or slot.noalias or not self._recipe.options.get("may_alias"),
            limits,
        )

    def _finisher(self, specs: Sequence[Spec]) -> Callable[[Any], Any] | None:
        """What makes the caller's kind of arrays, nested as the function's, of the results."""
        kinds = [spec.framework for spec in specs if spec.framework in ("jax", "torch")]
        framework: Framework = kinds[0] if kinds else "numpy"
        payload = self._payload
        wrappers = [
            None if slot.kind == "scalar" else wrapper_for(framework, dtype, slot.shape)
            for slot, dtype in zip(payload.results, payload.result_dtypes, strict=True)
        ]
        if not payload.unflatten and (len(wrappers) == 1 or not any(wrappers)):
            return wrappers[0] if wrappers else None
        build = payload.unflatten or tuple

        def finish(result: Any) -> Any:
            results = (result,) if len(wrappers) == 1 else result or ()
            return build(
                [wrap(r) if wrap else r for wrap, r in zip(wrappers, results, strict=True)]
            )

        return finish

    def _bind(self, arguments: Arguments, checked: bool) -> _native.Call:
        library, payload = self._library(checked), self._payload
        pairs = enumerate(zip(arguments.specs, arguments.values, strict=True))
        results = [
            _native.Result(
                _element(dtype, slot),
                None if slot.kind == "scalar" else len(slot.shape),
                slot.kind == "tensor",
            )
            for slot, dtype in zip(payload.results, payload.result_dtypes, strict=True)
        ]
        if not library.path.exists():  # The cache was emptied meanwhile.
            del self._libraries[checked]
            library = self._library(checked)
        try:
            return _native.Call(
                str(library.path),
                [self._parameter(number, *pair) for number, pair in pairs],
                results,
                self._recipe.threads,
                self._finisher(arguments.specs),
                library.on_fault,
            )
        except ImportError as error:
            raise InputError(f"cannot load the compiled function: {error}") from None
