"""`nform.tune`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Unpack

from ._engine import Job
from ._kernel import Recipe
from ._schedule import Schedule
from ._search import Candidate, Search, SearchOptions, Trial, Tuning, quiet_optuna
from ._space import Space

if TYPE_CHECKING:
    import optuna


class _Parameters:
    """Searches the values of one schedule's parameters."""

    def __init__(self, recipe: Recipe) -> None:
        schedule, fixed = recipe.schedule, dict(recipe.params)
        if schedule is None:
            job = Job("schedule").flag("--serial", recipe.threads == 1)
            schedule = Schedule.load(job.run().output)
            # That one describes the machine, and is no choice.
            if 'knob<"threads">' in str(schedule):
                fixed.setdefault("threads", recipe.threads)
        self._space = Space(schedule, fixed, recipe.options)
        self.identity = Candidate({}, Trial(schedule, fixed)).id

    def sampler(self, seed: int) -> "optuna.samplers.BaseSampler":
        from ._sampler import GuidedSampler

        return GuidedSampler(self._space, seed)

    def propose(self, trial: "optuna.trial.BaseTrial") -> Trial:
        space = self._space
        point = tuple(trial.suggest_int(name, 0, len(v) - 1) for name, v in space.values.items())
        return Trial(space.schedule, space.params(point))


def tune(function: Callable[..., Any], /, *args: Any, **options: Unpack[SearchOptions]) -> Tuning:
    """Finds the fastest proved values for the parameters of a function's schedule.

    `function` is what `jit` gave, or a JAX function; only the types and shapes of `args` count.
    Parameters that `jit` got a value for keep it.

    Args:
        trials: How many to have in all, 100 by default. Stored ones count.
        seed: For the sampler.
        workers: How many trials run at a time.
        cluster: The address of a Ray cluster to run them on.
        progress: Whether to show a progress bar; by default on a terminal and in a notebook.
    """
    with quiet_optuna():
        search = Search(function, args, options)
        return search.run(_Parameters(search.recipe))
