"""From a JAX function to linalg, as text: jaxlib's MLIR is not ours."""

import dataclasses
import functools
import os
import re
import sys
from collections.abc import Callable, Container, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._arrays import Spec
from ._errors import ArgumentError, UnsupportedError
from ._verdict import Diagnostic

_FOREIGN = ("stablehlo.", "chlo.", "mhlo.", "sdy.")


class Traced(NamedTuple):
    mlir: str
    dtypes: list[np.dtype[Any]]
    """Those of the results, which know whether they are signed."""
    unflatten: Callable[[Sequence[Any]], Any] | None
    """Builds what the function returns from its arrays; None if that is one array."""
    results: Any
    """Their shapes and dtypes, nested as they are."""
    symbols: list[str]
    """The variables of symbolic shapes, which follow the arrays as arguments."""


@functools.cache
def load() -> Any:
    try:
        import jax
        from jax.extend import source_info_util
        from jaxlib.mlir.dialects import stablehlo
    except ImportError as error:
        raise ImportError("compiling a Python function needs JAX: install nform[jax]") from error
    stablehlo.register_stablehlo_passes()
    source_info_util.register_exclusion(os.path.dirname(__file__))
    jax.tree_util.register_dataclass(_Key, ["data"], ["generator"])
    return jax


@dataclasses.dataclass(frozen=True)
class _Key:
    """A random key, whose type is opaque, as the integers that it holds."""

    data: Any
    generator: Any


def _is_key(leaf: Any) -> bool:
    dtype = getattr(leaf, "dtype", None)
    if dtype is None or isinstance(dtype, np.dtype) or not isinstance(leaf, load().Array):
        return False
    return bool(load().dtypes.issubdtype(dtype, load().dtypes.prng_key))


def _open_keys(value: Any) -> Any:
    random = load().random
    return load().tree.map(
        lambda x: _Key(random.key_data(x), random.key_impl(x)) if _is_key(x) else x, value
    )


def _close_keys(value: Any) -> Any:
    wrap = load().random.wrap_key_data
    return load().tree.map(
        lambda x: wrap(x.data, impl=x.generator) if isinstance(x, _Key) else x,
        value,
        is_leaf=lambda x: isinstance(x, _Key),
    )


def flatten(value: object) -> tuple[list[Any], Any]:
    leaves, tree = load().tree.flatten(value)
    return flatten(_open_keys(value)) if any(map(_is_key, leaves)) else (leaves, tree)


def is_traced(values: Sequence[Any]) -> bool:
    """Whether these are the arguments of a call inside a JAX transform."""
    jax = sys.modules.get("jax")
    return jax is not None and any(isinstance(value, jax.core.Tracer) for value in values)


def call_back(run: Callable[..., Any], values: Sequence[Any], results: Sequence[Any]) -> Any:
    """Has XLA call `run` on NumPy arrays. `results` gives a shape and a dtype for each."""
    jax = load()
    return jax.pure_callback(
        lambda *arrays: run(*map(np.asarray, arrays)),
        [jax.ShapeDtypeStruct(*result) for result in results],
        *values,
        vmap_method="sequential",
    )


def dtype_of_scalar(kind: type) -> np.dtype[Any]:
    """The dtype that JAX gives to a Python number."""
    dtype: np.dtype[Any] = load().dtypes.canonicalize_dtype(kind)
    return dtype


def _refuse(what: str, location: str) -> UnsupportedError:
    primitive = re.search(r'^loc\((?:callsite\()*"(?:[^"]*/)?(\w+)"', location)
    place = re.search(r'"([^"]+)":(\d+):(\d+)', location)
    message = f"nform cannot compile {what}" + (f" (JAX's '{primitive[1]}')" if primitive else "")
    file, line, column = place.groups() if place else (None, 0, 0)
    return UnsupportedError("", (Diagnostic("error", message, file, int(line), int(column)),))


def _legalize(text: str, reals: bool) -> tuple[str, list[str]]:
    from jax.interpreters import mlir
    from jaxlib.mlir import ir, passmanager

    from . import _control, _scatter, _sorting, _stablehlo, _symbolic

    loops: dict[str, Callable[[Any], Any]] = {
        "stablehlo.case": _control.expand_case,
        "stablehlo.optimization_barrier": lambda op: list(op.operands),
        "stablehlo.reduce_window": _scatter.expand_running_total,
        "stablehlo.scatter": _scatter.expand_scatter,
        "stablehlo.select_and_scatter": _scatter.expand_select_and_scatter,
        "stablehlo.sort": _sorting.expand_sort,
        "stablehlo.while": _control.expand_while,
    }

    def run(passes: str) -> None:
        try:
            passmanager.PassManager.parse(f"builtin.module({passes})").run(module.operation)
        except ir.MLIRError as error:
            first: Any = next(iter(getattr(error, "error_diagnostics", ())), None)
            what = f"this: {first.message if first else error}"
            raise _refuse(what, str(first.location if first else "")) from None

    def refuse_all_but(accepted: Container[str]) -> None:
        for op in _stablehlo.walk(module.operation):
            if op.name.startswith(_FOREIGN) and op.name not in accepted:
                target = op.attributes["call_target_name"] if "custom_call" in op.name else ""
                raise _refuse(f"{op.name} {target}".strip(), str(op.location))

    with mlir.make_ir_context():
        module = ir.Module.parse(text)
        _control.inline_calls(module)
        symbols = _symbolic.move_symbols_last(module.body.operations[0])
        _stablehlo.rewrite(module, {"chlo.top_k": _sorting.expand_top_k})
        run("func.func(chlo-legalize-to-stablehlo)")
        _stablehlo.rewrite(module, loops)
        _stablehlo.rewrite(module, {"stablehlo.dynamic_slice": _control.read_counter})
        _stablehlo.rewrite(module, {"stablehlo.reshape": _control.cancel_reshapes})
        _stablehlo.rewrite(module, _symbolic.RULES)
        if symbols:
            run("cse")  # It drops the tensors that held shapes.
        refuse_all_but(_stablehlo.ACCEPTED)
        _stablehlo.rewrite(module, _stablehlo.REPAIRS_FOR_REALS if reals else _stablehlo.REPAIRS)
        run("stablehlo-legalize-to-linalg")
        refuse_all_but(())
        _stablehlo.rewrite(module, {"shape.shape_of": _symbolic.spell_shape})
        return str(module.operation.get_asm(enable_debug_info=True)), symbols


def trace(function: Callable[..., Any], tree: Any, specs: Sequence[Spec], reals: bool) -> Traced:
    """Traces `function` on arguments of the structure `tree`, whose leaves are like `specs`."""
    jax = load()
    for number, spec in enumerate(specs):
        if jax.dtypes.canonicalize_dtype(spec.dtype) != spec.dtype:
            raise ArgumentError(
                f"array {number} is {spec.dtype}, which JAX would narrow with a copy: convert it, "
                "or turn on jax_enable_x64"
            )
    examples = [jax.ShapeDtypeStruct(s.shape, s.dtype, weak_type=s.is_weak) for s in specs]
    opened = jax.jit(lambda *args: _open_keys(function(*_close_keys(args))), keep_unused=True)
    lowered = opened.trace(*tree.unflatten(examples)).lower(lowering_platforms=("cpu",))
    results, shape = flatten(lowered.out_info)
    if not all(isinstance(result.dtype, np.dtype) for result in results):
        raise UnsupportedError("the function returns an opaque type")
    nodes = jax.tree.leaves(lowered.out_info, is_leaf=lambda x: isinstance(x, _Key))
    has_keys = any(isinstance(node, _Key) for node in nodes)
    build = (lambda arrays: _close_keys(shape.unflatten(arrays))) if has_keys else shape.unflatten
    text, symbols = _legalize(lowered.as_text(debug_info=True), reals)
    return Traced(
        text,
        [result.dtype for result in results],
        None if jax.tree_util.treedef_is_leaf(shape) and results else build,
        jax.tree.map(lambda result: f"{result.dtype}{list(result.shape)}", lowered.out_info),
        symbols,
    )
