"""Two ways to maximise a score over named settings: Bayesian optimisation, and a grid."""

import itertools
import math
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from typing import Any

import numpy as np

Point = dict[str, float]
Objective = Callable[[Point], float | None]  # None stands for a trial that diverged
# Like `map`. It gets the trials that do not depend on each other, and may run them at once.
TryAll = Callable[[Objective, list[Point]], Iterable[float | None]]

_EDGE = 0.02  # of a range's logarithmic length


def search_grid(
    objective: Objective, grid: Mapping[str, Sequence[float]], try_all: TryAll = map
) -> Point | None:
    """The best point, or None if every trial diverged."""
    points = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    return _best(points, list(try_all(objective, points)))


def search_gp(
    objective: Objective,
    space: Mapping[str, Sequence[float]],
    trials: int,
    initial_trials: int,
    seed: int,
    try_all: TryAll = map,
) -> Point | None:
    """Expected improvement over log-uniform ranges, after a Latin hypercube."""
    # scikit-optimize takes a second to import, and fixed protocols never need it.
    from skopt import Optimizer
    from skopt.sampler import Lhs
    from skopt.space import Real
    from skopt.utils import cook_estimator

    dimensions = [Real(low, high, "log-uniform") for low, high in space.values()]
    optimiser = Optimizer(
        dimensions,
        cook_estimator("GP", dimensions, noise="gaussian", n_restarts_optimizer=0),
        n_initial_points=min(initial_trials, trials),
        initial_point_generator=Lhs(iterations=20),
        acq_func="EI",
        acq_optimizer="sampling",
        acq_optimizer_kwargs={"n_points": 1000},
        model_queue_size=1,
        random_state=seed % 2**32,
    )

    def as_point(values: Sequence[float]) -> Point:
        return dict(zip(space, map(float, values), strict=True))

    points = [as_point(values) for values in _hypercube(optimiser)]
    scores = list(try_all(objective, points))
    for trial in range(trials):
        with warnings.catch_warnings(action="ignore"):  # it remarks on every repeated point
            values = optimiser.ask()
        if trial == len(points):
            points.append(as_point(values))
            scores.append(objective(points[-1]))
        # The GP needs a number, so a diverged trial counts as somewhat worse than the worst.
        worst = min((score for score in scores[:trial] if score is not None), default=-2.0)
        with warnings.catch_warnings(action="ignore"):
            optimiser.tell(values, 0.1 - worst if (score := scores[trial]) is None else -score)

    # A validation score is noisy, so the GP's mean picks the winner rather than the luckiest trial.
    believed = -optimiser.models[-1].predict(optimiser.space.transform(optimiser.Xi))
    pairs = zip(scores, believed, strict=True)
    return _best(points, [None if score is None else mean for score, mean in pairs])


def on_edge(point: Point, ranges: Mapping[str, Sequence[float]]) -> list[str]:
    """The settings that ended at a limit of their range, where a wider one might do better."""
    names = []
    for name, values in ranges.items():
        low, high = math.log(min(values)), math.log(max(values))
        position = math.log(point[name])
        if low < high and min(position - low, high - position) <= _EDGE * (high - low):
            names.append(name)
    return names


def _hypercube(optimiser: Any) -> list[list[float]]:
    """The opening points. They come one for each answer, so a copy is given empty answers."""
    scout = deepcopy(optimiser)
    for _ in range(scout.n_initial_points_):
        scout.tell(scout.ask(), 0.0, fit=False)
    return list(scout.Xi)


def _best(points: Sequence[Point], scores: Sequence[float | None]) -> Point | None:
    numbers = np.array(scores, dtype=float)
    return None if np.isnan(numbers).all() else points[int(np.nanargmax(numbers))]
