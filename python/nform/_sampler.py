"""An Optuna sampler that gives only valid points, chosen by a cost model."""

import itertools
import math
from typing import Any

import numpy as np
import numpy.typing as npt
import optuna

from ._search import Exhausted
from ._space import Point, Space

_Array = npt.NDArray[np.float64]
_RANDOM_TRIALS = 6
_SMALL_SPACE = 2048


class CostModel:
    """Predicts the logarithm of a point's time from those measured: a Gaussian process."""

    def __init__(self, features: _Array, costs: _Array, random: np.random.Generator) -> None:
        # How much slower than the typical point a bad one is would only distract.
        finite = costs[np.isfinite(costs)]
        costs = np.minimum(costs, np.quantile(finite, 0.75) + 0.3 if finite.size else 0)
        self._features = features
        self._costs = (costs - costs.mean()) / (costs.std() or 1)
        shape = (24, features.shape[1])
        guesses = zip(np.exp(random.uniform(-1.5, 1.5, shape)), itertools.cycle([0.02, 0.15]))
        self._scales, self._noise = max(guesses, key=lambda guess: self._likelihood(*guess))

    def _similarity(self, others: _Array, scales: _Array) -> _Array:
        steps = (others[:, None] - self._features[None]) / scales
        distance = np.sqrt(3 * np.square(steps).sum(axis=2))
        return np.asarray((1 + distance) * np.exp(-distance))

    def _covariance(self, scales: _Array, noise: float) -> _Array:
        return self._similarity(self._features, scales) + noise * np.eye(len(self._costs))

    def _likelihood(self, scales: _Array, noise: float) -> float:
        covariance = self._covariance(scales, noise)
        misfit = self._costs @ np.linalg.solve(covariance, self._costs)
        return float(-misfit - np.linalg.slogdet(covariance)[1])

    def optimistic(self, features: _Array) -> _Array:
        """The predicted cost of each row less its uncertainty, so that the unknown gets a turn."""
        similar = self._similarity(features, self._scales)
        weights = np.linalg.solve(self._covariance(self._scales, self._noise), similar.T).T
        variance = np.maximum(1 - (weights * similar).sum(axis=1), 0)
        return np.asarray(weights @ self._costs - np.sqrt(variance))


class GuidedSampler(optuna.samplers.BaseSampler):
    """Draws many points, makes each valid, and picks the one that the cost model likes best.

    They come from Optuna's TPE, from around the best so far, and from anywhere.
    """

    def __init__(self, space: Space, seed: int) -> None:
        self._space = space
        self._random = np.random.default_rng(seed)
        self._tpe = optuna.samplers.TPESampler(seed=seed)
        self._distributions: dict[str, optuna.distributions.BaseDistribution] = {
            name: optuna.distributions.IntDistribution(0, len(values) - 1)
            for name, values in space.values.items()
        }

    def infer_relative_search_space(
        self, study: optuna.Study, trial: optuna.trial.FrozenTrial
    ) -> dict[str, optuna.distributions.BaseDistribution]:
        return self._distributions

    def sample_relative(
        self,
        study: optuna.Study,
        trial: optuna.trial.FrozenTrial,
        search_space: dict[str, optuna.distributions.BaseDistribution],
    ) -> dict[str, Any]:
        names = list(self._distributions)
        asked = [t for t in study.get_trials(deepcopy=False) if len(t.params) == len(names)]
        costs = {tuple(t.params[name] for name in names): t.value for t in asked}
        measured = {point: cost for point, cost in costs.items() if cost is not None}
        if self._space.start not in costs:
            return dict(zip(names, self._space.start, strict=True))
        guided = len(measured) >= _RANDOM_TRIALS
        wishes = self._anywhere(32) + (self._promising(study, trial, measured) if guided else [])
        points = [p for p in self._space.nearest(wishes) if p not in costs]
        points = points or [p for p in self._space.nearest(self._everywhere()) if p not in costs]
        if not points:
            raise Exhausted
        if guided:
            recent = sorted(measured, key=measured.__getitem__)[:100] + list(measured)[-100:]
            known = list(dict.fromkeys(recent))
            model = CostModel(
                self._space.features(known), np.array([measured[p] for p in known]), self._random
            )
            points = [points[int(model.optimistic(self._space.features(points)).argmin())]]
        return dict(zip(names, points[0], strict=True))

    def sample_independent(
        self,
        study: optuna.Study,
        trial: optuna.trial.FrozenTrial,
        param_name: str,
        param_distribution: optuna.distributions.BaseDistribution,
    ) -> Any:
        raise AssertionError(f"'{param_name}' is not in the space")

    def _anywhere(self, count: int) -> list[Point]:
        return [tuple(self._random.integers(self._space.sizes).tolist()) for _ in range(count)]

    def _everywhere(self) -> list[Point]:
        if math.prod(self._space.sizes) > _SMALL_SPACE:
            return self._anywhere(_SMALL_SPACE)
        return list(itertools.product(*map(range, self._space.sizes)))

    def _promising(
        self, study: optuna.Study, trial: optuna.trial.FrozenTrial, measured: dict[Point, float]
    ) -> list[Point]:
        axes = self._distributions.items()
        points = [
            tuple(self._tpe.sample_independent(study, trial, *axis) for axis in axes)
            for _ in range(2)
        ]
        sizes = np.array(self._space.sizes)
        for best in sorted(measured, key=measured.__getitem__)[:4]:
            for _ in range(16):
                moves = self._random.random(len(sizes)) < 1.5 / len(sizes)
                steps = np.rint(self._random.normal(0, 1 + sizes / 8)).astype(int)
                points.append(tuple(np.clip(best + moves * steps, 0, sizes - 1).tolist()))
        return points
