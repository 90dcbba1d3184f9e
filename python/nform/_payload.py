"""A function as MLIR, with what it takes to call it."""

import copy
import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np

from . import _jax
from ._arrays import Spec, dtype_of_element
from ._cache import run_cached
from ._declare import listed
from ._engine import Job
from ._errors import ArgumentError, VerdictError
from ._options import Options, add_options
from ._text import Source, Text
from ._verdict import Passed, Verdict


@dataclasses.dataclass(frozen=True)
class Slot:
    """The type of an argument or a result."""

    kind: Literal["scalar", "tensor", "memref"]
    element: str
    shape: Sequence[int | None] = ()
    strides: Sequence[int | None] | None = None
    offset: int = 0
    written: bool = False
    noalias: bool = False

    @property
    def dtype(self) -> np.dtype[Any]:
        return dtype_of_element(self.element)

    def __str__(self) -> str:
        sizes = ", ".join("?" if size is None else str(size) for size in self.shape)
        return (
            f"a number of type {self.element}"
            if self.kind == "scalar"
            else f"{self.dtype}[{sizes}]"
        )

    def accepts(self, spec: Spec) -> bool:
        if self.kind == "scalar":
            kinds = {"f": "fiu", "i": "iu", "b": "b"}.get(self.dtype.kind, "")
            return not spec.shape and spec.dtype.kind in kinds
        # MLIR's integers have no sign.
        unsigned = np.dtype(self.dtype.str.replace("i", "u")) if self.dtype.kind == "i" else None
        return (
            (spec.dtype == self.dtype or (unsigned is not None and spec.dtype == unsigned))
            and len(spec.shape) == len(self.shape)
            and all(
                size in (None, given) for size, given in zip(self.shape, spec.shape, strict=True)
            )
        )


class Payload:
    """What the engine made of a user's MLIR, or of a traced JAX function."""

    def __init__(
        self,
        source: Source | _jax.Traced,
        function: str | None,
        donated: Sequence[int],
        options: Options,
    ) -> None:
        self.traced = source if isinstance(source, _jax.Traced) else None
        self._options = options
        job = self._import = Job("py-import", portable=True).flag("--function", function)
        job.operand("<function>", source.mlir if isinstance(source, _jax.Traced) else source)
        job.flag("--jax", self.traced is not None).flags("--donate", donated)
        verdict = add_options(job, options).run()
        if not isinstance(verdict, Passed):
            raise VerdictError("cannot read the function", verdict)
        found = verdict.details
        self.function: str = found["function"]
        self.mlir: str = found["text"]
        self.text = Text(verdict.output.encode(), found["fingerprint"])
        self.arguments = [Slot(**entry) for entry in found["arguments"]]
        self.results = [Slot(**entry) for entry in found["results"]]
        self.result_dtypes = self.traced.dtypes if self.traced else [r.dtype for r in self.results]

    @property
    def unflatten(self) -> Callable[[Sequence[Any]], Any] | None:
        return self.traced.unflatten if self.traced else None

    def flattened(self) -> "Payload":
        """The same function, with its results in a row."""
        flat = copy.copy(self)
        flat.traced = self.traced and self.traced._replace(unflatten=None)
        return flat

    def job(self, command: str, *, names_function: bool = True) -> Job:
        job = Job(command, portable=True).operand("<payload>", self.text)
        # Locations in the payload name the text that it was read from.
        source = self._import.files["<function>"]
        job.files["<function>"] = Text(b"", "", path=source.path)
        return job.flag("--function", self.function if names_function else None)

    def prove_import(self) -> Verdict | None:
        """The proof that tidying JAX's ops kept their meaning."""
        if not self.traced:
            return None
        job = Job("py-import", portable=True).flag("--verify")
        job.words += self._import.words[1:]
        job.files = dict(self._import.files)
        job.files["<function>"] = dataclasses.replace(job.files["<function>"], key=self.text.key)
        return job.verdict(run_cached(job)[0])

    def check(self, specs: Sequence[Spec]) -> None:
        if len(specs) != len(self.arguments):
            raise ArgumentError(f"expected {len(self.arguments)} arguments, not {len(specs)}")
        for number, (slot, spec) in enumerate(zip(self.arguments, specs, strict=True)):
            if not slot.accepts(spec):
                raise ArgumentError(f"argument {number} must be {slot}, not {spec}")

    def facts(self, specs: Sequence[Spec], values: Sequence[Any]) -> list[str]:
        """The dynamic sizes and the integers of a call, as assumptions."""
        facts = []
        for i, (slot, spec) in enumerate(zip(self.arguments, specs, strict=True)):
            dynamic = (dim for dim, size in enumerate(slot.shape) if size is None)
            facts += [f"dim(arg{i}, {dim}) == {spec.shape[dim]}" for dim in dynamic]
            if slot.kind == "scalar" and slot.dtype.kind == "i":
                facts.append(f"arg{i} == {signed(int(values[i]), slot, i)}")
        return facts

    def safety(self, facts: Sequence[str] = ()) -> Verdict:
        """Proved if no call with these facts can fault; refuted if each does."""
        job = add_options(self.job("py-safety").flags("--given", facts), self._options)
        job.flag("--timeout", self._options.get("timeout", 20) / 2)
        return job.verdict(run_cached(job)[0])

    @property
    def has_assumptions(self) -> bool:
        return bool(listed(self._options.get("assume", ())))


def signed(value: int, slot: Slot, number: int) -> int:
    """An integer argument as MLIR reads it."""
    half = 1 << (8 * slot.dtype.itemsize - 1)
    if not -half <= value < min(2 * half, 1 << 63):
        raise ArgumentError(f"argument {number} does not fit in {slot.element}: {value}")
    return (value + half) % (2 * half) - half
