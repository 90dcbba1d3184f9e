"""From a JAX function to linalg, as text: jaxlib's MLIR is not ours."""

import functools
import re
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


@functools.cache
def _jax() -> Any:
    try:
        import jax
        from jaxlib.mlir.dialects import stablehlo
    except ImportError as error:
        raise ImportError("compiling a Python function needs JAX: install nform[jax]") from error
    stablehlo.register_stablehlo_passes()
    return jax


def flatten(value: object) -> tuple[list[Any], Any]:
    leaves, tree = _jax().tree.flatten(value)
    return leaves, tree


def dtype_of_scalar(kind: type) -> np.dtype[Any]:
    """The dtype that JAX gives to a Python number."""
    dtype: np.dtype[Any] = _jax().dtypes.canonicalize_dtype(kind)
    return dtype


def _refuse(what: str, location: str) -> UnsupportedError:
    primitive = re.search(r'^loc\((?:callsite\()*"(?:[^"]*/)?(\w+)"', location)
    place = re.search(r'"([^"]+)":(\d+):(\d+)', location)
    message = f"nform cannot compile {what}" + (f" (JAX's '{primitive[1]}')" if primitive else "")
    file, line, column = place.groups() if place else (None, 0, 0)
    return UnsupportedError("", (Diagnostic("error", message, file, int(line), int(column)),))


def _legalize(text: str) -> str:
    from jax.interpreters import mlir
    from jaxlib.mlir import ir, passmanager

    from . import _control, _scatter, _sorting, _stablehlo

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
        _stablehlo.rewrite(module, {"chlo.top_k": _sorting.expand_top_k})
        run("func.func(chlo-legalize-to-stablehlo)")
        _stablehlo.rewrite(module, loops)
        refuse_all_but(_stablehlo.ACCEPTED)
        _stablehlo.rewrite(module, _stablehlo.REPAIRS)
        run("stablehlo-legalize-to-linalg")
        refuse_all_but(())
        return str(module.operation.get_asm(enable_debug_info=True))


def trace(function: Callable[..., Any], tree: Any, specs: Sequence[Spec]) -> Traced:
    """Traces `function` on arguments of the structure `tree`, whose leaves are like `specs`."""
    jax = _jax()
    for number, spec in enumerate(specs):
        if jax.dtypes.canonicalize_dtype(spec.dtype) != spec.dtype:
            raise ArgumentError(
                f"array {number} is {spec.dtype}, which JAX would narrow with a copy: convert it, "
                "or turn on jax_enable_x64"
            )
    examples = [jax.ShapeDtypeStruct(s.shape, s.dtype, weak_type=s.is_weak) for s in specs]
    traced = jax.jit(function, keep_unused=True).trace(*tree.unflatten(examples))
    lowered = traced.lower(lowering_platforms=("cpu",))
    results, shape = flatten(lowered.out_info)
    if not all(isinstance(result.dtype, np.dtype) for result in results):
        raise UnsupportedError("the function returns a random key, or another opaque type")
    return Traced(
        _legalize(lowered.as_text(debug_info=True)),
        [result.dtype for result in results],
        None if jax.tree_util.treedef_is_leaf(shape) and results else shape.unflatten,
    )
