"""What tuning and auto-scheduling share: measuring candidates, and choosing a proved winner."""

import contextlib
import dataclasses
import functools
import math
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypedDict

from ._cache import folder
from ._engine import Job, Reply, digest, processor
from ._errors import Error, InputError, ScheduleError, VerdictError
from ._jit import Function, jit
from ._kernel import Kernel, Recipe
from ._options import Params
from ._records import Records
from ._schedule import Schedule
from ._verdict import Passed, Verdict
from ._workers import Workers, open_workers

if TYPE_CHECKING:
    import matplotlib.figure
    import optuna

_FINALISTS = 3
_FINAL_ROUNDS = 3
_MAX_PROOFS = 10
_MARGIN = 0.98  # The default schedule keeps its place against a gain that could be noise.
_CLOSE = 0.85
_TRIAL_SECONDS = 60


class SearchOptions(TypedDict, total=False):
    """The keyword arguments that `tune` and `autoschedule` share."""

    trials: int
    seed: int
    workers: int | None
    cluster: str | None
    progress: bool


@dataclasses.dataclass(frozen=True)
class Trial:
    """A schedule with values for its parameters, and its time; or why it has none."""

    schedule: Schedule | None
    """None for the default one."""
    params: Params
    seconds: float | None = None
    error: str | None = None


@dataclasses.dataclass(frozen=True)
class Tuning:
    """The result of a search. The function that was searched now uses the winner."""

    best: Trial
    verdict: Verdict
    """The winner's proof."""
    default_seconds: float | None
    """The time of the default schedule, taken in turn with the winner's."""
    trials: Sequence[Trial] = dataclasses.field(repr=False)
    kernel: Kernel = dataclasses.field(repr=False)

    def plot(self, path: str | os.PathLike[str] | None = None) -> "matplotlib.figure.Figure":
        """Draws each trial's time, the best so far and the default's. Needs matplotlib."""
        from ._plot import plot

        figure = plot([trial.seconds for trial in self.trials], self.default_seconds)
        if path is not None:
            figure.savefig(path)
        return figure


class Candidate(NamedTuple):
    point: Mapping[str, int]
    """Optuna's parameters."""
    trial: Trial

    @property
    def id(self) -> str:
        schedule = self.trial.schedule
        script = schedule and schedule._script
        declared = script and ([line.text for line in script.contract_lines()], script.forms)
        return digest(script and script.text().key, declared, sorted(self.trial.params.items()))[
            :32
        ]


class Strategy(Protocol):
    """Where the candidates come from."""

    identity: str
    """Equal for searches that can share their records."""

    def sampler(self, seed: int) -> "optuna.samplers.BaseSampler": ...

    def propose(self, trial: "optuna.trial.BaseTrial") -> Trial:
        """The candidate for the trial's choices. Raises `Exhausted` if none is left."""


class Exhausted(Exception):
    pass


@contextlib.contextmanager
def quiet_optuna() -> Iterator[None]:
    try:
        import optuna
    except ImportError as error:
        raise ImportError("searching needs Optuna: install nform[tune]") from error
    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(level)


class Search:
    """One search, for one function on arguments of certain shapes."""

    def __init__(
        self, function: Callable[..., Any], given: tuple[Any, ...], options: SearchOptions
    ) -> None:
        for name in options.keys() - SearchOptions.__annotations__.keys():
            raise TypeError(f"unknown option {name!r}; those of a proof go to jit")
        if options.get("trials", 1) < 1:
            raise ValueError("there must be at least one trial")
        if isinstance(function, Kernel):
            raise TypeError("search with the result of jit, not with a compiled kernel")
        self._function = function if isinstance(function, Function) else jit(function)
        self._options = options
        self._key, self._arguments, self.payload = self._function._prepare(given)
        self.payload.check(self._arguments.specs)
        self.recipe = self._function._recipe(self.payload)
        if self.recipe.device != "cpu":
            raise InputError("only code for the CPU can be tuned")
        self._shapes = [
            f"{i}={value}" if slot.kind == "scalar" else f"{i}={'x'.join(map(str, spec.shape))}"
            for i, (slot, spec, value) in enumerate(
                zip(
                    self.payload.arguments,
                    self._arguments.specs,
                    self._arguments.values,
                    strict=True,
                )
            )
            if None in slot.shape or (slot.kind == "scalar" and slot.dtype.kind == "i")
        ]
        self._tried: dict[str, Candidate] = {}

    def run(self, strategy: Strategy) -> Tuning:
        default = Candidate({}, Trial(None, {}))
        key = digest(strategy.identity, self._job(default.trial).key(), processor())
        self._records = Records(folder("records") / f"{key[:32]}.jsonl")
        threads = self.recipe.threads
        with open_workers(
            self._options.get("cluster"),
            self._options.get("workers"),
            cores=threads,
            # Jobs that share a core, or only a cache, spoil each other's times.
            local_count=max(1, len(os.sched_getaffinity(0)) // threads // 2),
        ) as workers:
            self._explore(strategy, workers)
            return self._choose(default, workers)

    def _recipe_for(self, trial: Trial, prove: bool) -> Recipe:
        return dataclasses.replace(
            self.recipe, schedule=trial.schedule, params=trial.params, prove=prove
        )

    def _job(self, trial: Trial) -> Job:
        job = self._recipe_for(trial, prove=False).build_job(self.payload)
        job.flags("--arg", self._shapes).flag("--time")
        return job.flag("--timeout", self.recipe.options.get("timeout", _TRIAL_SECONDS))

    def _measure(
        self, candidates: Sequence[Candidate], workers: Workers
    ) -> Iterator[tuple[int, Candidate]]:
        jobs = [self._job(candidate.trial) for candidate in candidates]
        for position, reply in workers.run(jobs):
            point, trial = candidates[position]
            yield position, Candidate(point, _with_result(trial, jobs[position], reply))

    def _resume(self, strategy: Strategy, study: "optuna.Study") -> None:
        """Takes in the trials that this search lacks, of earlier runs and of other processes."""
        import optuna

        for record in self._records.read("trial"):
            if record["id"] in self._tried or len(self._tried) >= self._options.get("trials", 100):
                continue
            with contextlib.suppress(ValueError, IndexError):
                replay = optuna.trial.FixedTrial(record["point"])
                trial = strategy.propose(replay)
                trial = dataclasses.replace(trial, seconds=record["seconds"], error=record["error"])
                candidate = Candidate(replay.params, trial)
                if candidate.id == record["id"]:
                    study.add_trial(
                        optuna.trial.create_trial(
                            params=replay.params,
                            distributions=replay.distributions,
                            value=_objective(trial),
                        )
                    )
                    self._tried[candidate.id] = candidate

    def _ask(
        self, strategy: Strategy, study: "optuna.Study", count: int
    ) -> list[tuple["optuna.Trial", Candidate]]:
        """Up to `count` new candidates; none if the strategy only repeats itself."""
        import optuna

        batch: dict[str, tuple[optuna.Trial, Candidate]] = {}
        repeats = 0
        while len(batch) < count and repeats < 50:
            asked = study.ask()
            try:
                trial = strategy.propose(asked)
            except Exhausted:
                break
            candidate = Candidate(asked.params, trial)
            if candidate.id in self._tried or candidate.id in batch:
                repeats += 1
                study.tell(asked, state=optuna.trial.TrialState.PRUNED)
            else:
                batch[candidate.id] = asked, candidate
        return list(batch.values())

    def _explore(self, strategy: Strategy, workers: Workers) -> None:
        import optuna
        import tqdm.auto

        wanted = self._options.get("trials", 100)
        # A resumed search must not draw the same numbers again.
        seed = self._options.get("seed", 0) + 7919 * len(self._records.read("trial"))
        study = optuna.create_study(sampler=strategy.sampler(seed % 2**32))
        shows = self._options.get("progress", sys.stderr.isatty() or "ipykernel" in sys.modules)
        with tqdm.auto.tqdm(total=wanted, unit="trial", disable=not shows) as bar:
            while True:
                self._resume(strategy, study)
                if ranked := self._ranked():
                    bar.set_postfix_str(f"best {1e3 * _seconds(ranked[0]):.3g} ms", refresh=False)
                bar.update(len(self._tried) - bar.n)
                batch = self._ask(strategy, study, min(workers.count, wanted - len(self._tried)))
                if not batch:
                    return
                for position, done in self._measure([pair[1] for pair in batch], workers):
                    self._records.append(
                        "trial",
                        id=done.id,
                        point=done.point,
                        params=dict(done.trial.params),
                        seconds=done.trial.seconds,
                        error=done.trial.error,
                    )
                    self._tried[done.id] = done
                    study.tell(batch[position][0], _objective(done.trial))

    def _ranked(self) -> list[Candidate]:
        return sorted((c for c in self._tried.values() if c.trial.seconds), key=_seconds)

    def _final(self, finalists: list[Candidate], workers: Workers) -> list[Candidate]:
        """Times them again, in turn: the best of many trials is partly luck."""
        ids = [candidate.id for candidate in finalists]
        stored = [
            r["seconds"] for r in self._records.read("final") if set(r["seconds"]) == set(ids)
        ]
        times: dict[str, float | None] = stored[-1] if stored else dict.fromkeys(ids)

        def time_in_turn(candidates: list[Candidate], rounds: int) -> None:
            for _, done in self._measure(candidates * rounds, workers):
                known = filter(None, [times[done.id], done.trial.seconds])
                times[done.id] = min(known, default=None)

        if not stored:
            time_in_turn(finalists, _FINAL_ROUNDS)
            # A small lead over the default, which comes last, may still be noise.
            limit = times[ids[-1]] or 0
            close = [c for c in finalists if _CLOSE * limit < (times[c.id] or 0) < _MARGIN * limit]
            if close:
                time_in_turn([*close, finalists[-1]], 2 * _FINAL_ROUNDS)
            self._records.append("final", seconds=times)
        return [
            Candidate(c.point, dataclasses.replace(c.trial, seconds=times[c.id])) for c in finalists
        ]

    def _choose(self, default: Candidate, workers: Workers) -> Tuning:
        ranked = self._ranked()
        if not ranked:
            errors = (candidate.trial.error for candidate in self._tried.values())
            raise ScheduleError(f"no trial ran; the first one gave:\n{next(errors, None)}")
        kernels: dict[str, Kernel] = {}
        refusals: list[Error] = []

        def is_proved(candidate: Candidate) -> bool:
            recipe = self._recipe_for(candidate.trial, prove=True)
            try:
                if candidate.id not in kernels:
                    kernel = self._function._make_kernel(self.payload, recipe, self._arguments)
                    kernels[candidate.id] = kernel
            except (VerdictError, ScheduleError) as error:
                refusals.append(error)
            return candidate.id in kernels

        # Proofs cost more than runs, so they are made only for what would win.
        for start in range(0, min(len(ranked), _MAX_PROOFS), _FINALISTS):
            *rivals, default = self._final([*ranked[start : start + _FINALISTS], default], workers)
            bar = _seconds(default) * _MARGIN
            faster = sorted((c for c in rivals if _seconds(c) < bar), key=_seconds)
            winner = next(filter(is_proved, faster), None)
            if winner or len(faster) < len(rivals):
                break
        others = [default] * bool(default.trial.seconds) + [c for c in rivals if c not in faster]
        winner = winner or next(filter(is_proved, others), None)
        if not winner:
            raise refusals[0] if refusals else ScheduleError("no finalist ran")
        kernel = kernels[winner.id]
        self._function._install(self._key, kernel)
        trials = tuple(candidate.trial for candidate in self._tried.values())
        return Tuning(winner.trial, kernel.verdict, default.trial.seconds, trials, kernel)


def _seconds(candidate: Candidate) -> float:
    return candidate.trial.seconds or math.inf


def _objective(trial: Trial) -> float:
    return math.log(trial.seconds) if trial.seconds else math.inf


def _with_result(trial: Trial, job: Job, reply: Reply) -> Trial:
    if reply.processor != processor():
        raise Error(
            f"a worker has the processor {reply.processor}, and this machine {processor()}: "
            "its times say nothing about code that runs here"
        )
    failed = functools.partial(dataclasses.replace, trial, seconds=None)
    try:
        verdict = job.verdict(reply)
    except InputError as error:
        return failed(error=str(error))
    if not isinstance(verdict, Passed):
        return failed(error="\n".join(map(str, verdict.diagnostics)))
    return dataclasses.replace(trial, seconds=max(1e-9, float(min(verdict.details["seconds"]))))
