"""The values that a schedule's parameters can take together."""

import math
import re
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
import numpy.typing as npt

from ._engine import Job
from ._errors import EmptySpaceError, failure_of
from ._options import Options, Params, add_params
from ._schedule import Schedule, add_schedule
from ._verdict import Passed, Verdict

Point: TypeAlias = tuple[int, ...]
"""For each parameter, the position of one of its values."""


class Space:
    """The engine judges points, by the constraints and by the conditions of each step."""

    def __init__(self, schedule: Schedule, fixed: Params, options: Options) -> None:
        self.schedule, self._fixed, self._options = schedule, fixed, options
        found = self._run(self._job()).details
        self.values: dict[str, list[int | str]] = {
            axis["name"]: [
                int(v) if re.fullmatch(r"-?[1-9]\d*|0", v) else v for v in axis["values"]
            ]
            for axis in found["axes"]
        }
        if not self.values:
            raise EmptySpaceError("the schedule has no parameter to tune; add one with param()")
        self.sizes = [len(values) for values in self.values.values()]
        self.start: Point = tuple(found["points"][0])
        """The valid point that is nearest to the schedule's own values."""
        self._features = [_features_of(values) for values in self.values.values()]

    def _job(self) -> Job:
        job = add_params(Job("py-space"), self._fixed)
        return add_schedule(job, self.schedule, self._options, flag=None)

    @staticmethod
    def _run(job: Job) -> Verdict:
        verdict = job.run()
        if not isinstance(verdict, Passed):
            raise failure_of("cannot tune the schedule", verdict)
        return verdict

    def nearest(self, wishes: Iterable[Point]) -> list[Point]:
        """The points that are valid; and for the others, as effort allows, valid ones close by."""
        job = self._job()
        text = "\n".join(" ".join(map(str, wish)) for wish in wishes)
        job.flag("--near", job.file("points", text))
        return [tuple(point) for point in self._run(job).details["points"]]

    def params(self, point: Point) -> Params:
        return {
            name: values[i] for (name, values), i in zip(self.values.items(), point, strict=True)
        }

    def features(self, points: Iterable[Point]) -> npt.NDArray[np.float64]:
        """A row for each point, with entries from 0 to 1."""
        return np.array(
            [np.concatenate([f[i] for f, i in zip(self._features, p, strict=True)]) for p in points]
        )


def _features_of(values: list[int | str]) -> npt.NDArray[np.float64]:
    """A size counts by its logarithm, and by the powers of two that divide it, as lanes do."""
    numbers = [value for value in values if isinstance(value, int)]
    if len(numbers) < len(values):
        return np.eye(len(values))
    columns = np.array(
        [[math.asinh(n), min((n & -n).bit_length() or 5, 5) - 1] for n in numbers], dtype=np.float64
    )
    columns -= columns.min(axis=0)
    return np.asarray(columns / np.maximum(columns.max(axis=0), 1e-9) * [1, 0.4])
