"""Kernels for a GPU. Each call is an `nform run`, and so copies its arrays."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np

from ._arrays import adapter_for, storage_of
from ._cache import run_cached
from ._engine import Job, execute
from ._errors import ArgumentError, KernelError
from ._kernel import Arguments, Kernel
from ._options import add_options, add_params
from ._schedule import add_schedule
from ._text import Text
from ._verdict import Passed, Verdict


class DeviceKernel(Kernel):
    def _build(self) -> Verdict:
        payload, recipe = self._payload, self._recipe
        target = "ptx" if recipe.device == "cuda" else recipe.device
        job = payload.job("compile", names_function=False).flag("--target", target)
        job.flag("--assume-no-races", recipe.assume_no_races)
        verdict = recipe.add_to(job).verdict(run_cached(job)[0])
        recipe.accept(payload, verdict, "output" in verdict.details)
        self._scheduled = payload.text
        if recipe.schedule:
            # Given a schedule, `run` would run the original too, to compare the two.
            job = add_schedule(Job("apply"), recipe.schedule, recipe.options, flag=None)
            add_params(job.operand("<payload>", payload.text), recipe.params)
            self._scheduled = Text.read(job.run().output)
        return verdict

    def _run(self, arguments: Arguments) -> tuple[Any, Callable[..., Any] | None]:
        payload, recipe = self._payload, self._recipe
        payload.check(arguments.specs)
        job = Job("run").operand("<payload>", self._scheduled).flag("--function", payload.function)
        job.flag("--device", recipe.device).flag("--repeat", 0).product("--save", "saved")
        job.flag("--unchecked", self._is_safe or recipe.unchecked)
        job.flag("--assume-no-races", recipe.assume_no_races)
        job.flag("--schedule", recipe.schedule and "none")
        add_params(job, None if recipe.schedule else recipe.params)
        arrays = []
        for number, (slot, spec, value) in enumerate(
            zip(payload.arguments, arguments.specs, arguments.values, strict=True)
        ):
            adapter = adapter_for(spec)
            array = np.asarray(adapter(value) if adapter else value)
            arrays.append(array)
            stored = "V2" if slot.element == "bf16" else slot.dtype
            content = io.BytesIO()
            np.save(content, array.astype(stored) if slot.kind == "scalar" else array.view(stored))
            job.flag("--arg", f"{number}={job.file(f'arg{number}.npy', content.getvalue())}")
        buffers = {i: a for i, a in enumerate(arrays) if payload.arguments[i].kind == "memref"}
        written = [i for i in buffers if payload.arguments[i].written]
        for i in written:
            if not buffers[i].flags.writeable:
                raise ArgumentError(f"argument {i} is read-only, and the function writes to it")
            if any(j != i and np.shares_memory(buffers[i], other) for j, other in buffers.items()):
                raise ArgumentError(f"argument {i} is written, and overlaps another")

        reply = execute(add_options(job, recipe.options))
        verdict = job.verdict(reply)
        if not isinstance(verdict, Passed):
            raise KernelError(f"the run on {recipe.device} failed", verdict.diagnostics)

        def saved(name: str, dtype: np.dtype[Any]) -> Any:
            return np.load(io.BytesIO(reply.files[f"saved/{name}.npy"])).view(storage_of(dtype))

        for i in written:
            buffers[i][...] = saved(f"arg{i}", buffers[i].dtype)
        results = [
            saved(f"result{i}", dtype).item()
            if slot.kind == "scalar"
            else saved(f"result{i}", dtype)
            for i, (slot, dtype) in enumerate(
                zip(payload.results, payload.result_dtypes, strict=True)
            )
        ]
        result = results[0] if len(results) == 1 else tuple(results) or None
        finish = self._finisher(arguments.specs)
        return finish(result) if finish else result, None
