"""Runs a schedule as it is being written, so that its handles can tell what they hold."""

import dataclasses
from typing import TYPE_CHECKING, Any

from ._engine import Job, execute
from ._errors import InputError, ScheduleError, failure_of
from ._options import add_options, add_params
from ._text import Line, Source, Text, quote
from ._verdict import Passed

if TYPE_CHECKING:
    from ._script import Script

_ANY = "!transform.any_op"


def _declares(schedule: Text, parameter: str) -> bool:
    return f"knob<{quote(parameter)}>".encode() in schedule.content


@dataclasses.dataclass
class Progress:
    """The payload after the first steps, and what each handle held then. Later steps start here."""

    done: list[Line] = dataclasses.field(default_factory=list)
    payload: Text | None = None
    handles: dict[str, dict[str, Any]] = dataclasses.field(default_factory=dict)
    lost: set[str] = dataclasses.field(default_factory=set)
    """Those that a step has invalidated, which the script itself cannot always tell."""

    def describe(
        self, script: "Script", payload: Source | Text, value: str, forms: bool
    ) -> dict[str, Any]:
        lines = script.open[0].lines
        is_outermost = len(script.open) == 1
        known = self.handles.get(value)
        if is_outermost and lines == self.done and known and not forms:
            return known
        live = [h._value for h in script.handles if not h._stale and h._region is script.open[0]]
        others = [v for v in reversed(live) if is_outermost and v not in self.lost]
        values = list(dict.fromkeys([value, *others]))
        if self.payload and lines[: len(self.done)] == self.done:
            steps = [*self._restoring_steps(), *lines[len(self.done) :]]
            try:
                return self._run(script, steps, self.payload, values, forms)
            except (InputError, ScheduleError):
                pass
        # To keep a handle alive can make a step fail, so the last word is the schedule's own.
        try:
            return self._run(script, lines, payload, values, forms)
        except ScheduleError:
            return self._run(script, lines, payload, [value], forms)

    def _restoring_steps(self) -> list[Line]:
        """Declares the parameters again, and finds each handle's ops by their positions."""
        held = {
            v: [op["index"] for op in h["ops"]] for v, h in self.handles.items() if v != "%root"
        }
        steps = [line for line in self.done if " = transform.tune.knob<" in line.text]
        if not held:
            return steps
        count = max(max(indices, default=0) for indices in held.values()) + 2
        types, unary = ", ".join([_ANY] * len(held)), f": ({_ANY}) -> {_ANY}"
        texts = [
            f"{', '.join(held)} = transform.sequence %root : {_ANY} -> {types} "
            "failures(propagate) {",
            f"^bb0(%top: {_ANY}):",
            f'%none = transform.structured.match ops{{["none"]}} in %top {unary}',
            f"%all = transform.structured.match in %top {unary}",
            f"%op:{count} = transform.split_handle %all {{overflow_result = {count - 1}, "
            f"fail_on_payload_too_small = false}} : ({_ANY}) -> ({', '.join([_ANY] * count)})",
            *(
                f"{v}_ = transform.merge_handles %none{''.join(f', %op#{i}' for i in at)} : {_ANY}"
                for v, at in held.items()
            ),
            f"transform.yield {', '.join(f'{v}_' for v in held)} : {types}",
            "}",
        ]
        return [*steps, *map(Line, texts)]

    def _run(
        self,
        script: "Script",
        steps: list[Line],
        payload: Source | Text,
        values: list[str],
        forms: bool,
    ) -> dict[str, Any]:
        """Runs `steps` in place of the outermost ones. Describes the first of `values`."""
        probes = [Line(f'transform.nform.check {v} is "any" {{nform.probe}}') for v in values]
        blocks = [steps, *(region.lines for region in script.open[1:])]
        schedule = script.text([*blocks[:-1], blocks[-1] + probes])
        job = Job("py-inspect").operand("<schedule>", schedule).operand("<payload>", payload)
        job.flag("--forms", forms).product("-o", "now.mlir")
        knobs = {k: v for k, v in script.params.items() if _declares(schedule, k)}
        add_params(job, knobs)
        reply = execute(add_options(job, script.options, script.forms, script.contract_lines()))
        verdict = job.verdict(reply)
        if not isinstance(verdict, Passed):
            raise failure_of("the schedule fails before this point", verdict)
        answers = verdict.details["handles"]
        if len(script.open) == 1:
            self.done = list(script.open[0].lines)
            self.payload = Text.read(reply.files["now.mlir"])
            self.handles = dict(zip(values, answers, strict=False))
            self.lost.update(values[len(answers) :][:1])
        return dict(answers[0])
