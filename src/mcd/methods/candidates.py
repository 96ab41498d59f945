"""What a pool chooses among once its members are trained, and how it puts them together."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mcd.methods.checkpoints import Checkpoints, overfit
from mcd.methods.fitted import FittedPool, Member, join, pool_by_row, with_rows
from mcd.methods.stacking import coverage_scale, stacking_weights
from mcd.parts.likelihoods import grade_floor
from mcd.predictive import Array, Mixture
from mcd.search.summary import Curve, short_curve
from mcd.splits.split import Rows

GUIDE = "gp"  # the member whose variance widens the pool, and which trains on every fold
_WEIGHING_PASSES = 12
_BOLDNESS = 0.5  # At 1, one overconfident member could take over a row.
_LEAST_WEIGHT = 0.02  # a lighter member would cost passes, and could be far from the rest

Runs = dict[str, list[Checkpoints]]  # each member's, by fold


class Candidate(NamedTuple):
    """A member, at its best checkpoints or as training left it.

    Networks that overfit err in different ways, so in a pool they can beat those stopped early.
    """

    member: str
    is_stopped_early: bool


Weights = dict[Candidate, float]


class Candidates:
    """Every candidate, with its out-of-fold predictions.

    Args:
        runs: of each member, on each fold.
        x: [rows, inputs].
        y: [rows].
        held: for each fold, the test rows to weigh by.
    """

    def __init__(self, runs: Runs, x: Array, y: Array, held: Sequence[Rows]) -> None:
        self._runs, self._y, self._all_x, self._all_y = runs, y[np.concatenate(held)], x, y
        self.rows, self.folds = len(y), len(held)
        self._fold_of_row = np.repeat(np.arange(len(held)), [len(rows) for rows in held])
        self._predictions: dict[Candidate, Any] = {}
        for one in (Candidate(name, is_early) for name in runs for is_early in (True, False)):
            if not one.is_stopped_early and all(len(run.stages) == 1 for run in runs[one.member]):
                self._predictions[one] = self._predictions[Candidate(one.member, True)]
                continue
            fits = (replace(fit, samples=_WEIGHING_PASSES) for fit in self._fits(one))
            parts = [fit.predict(x[rows]) for fit, rows in zip(fits, held, strict=True)]
            self._predictions[one] = parts[0].concatenate(parts)

    @property
    def curves(self) -> dict[str, Curve]:
        """Each member's held-out CRPS or log loss at its checkpoints, on the first fold."""
        return {
            f"{name}, held out": short_curve(runs[0].scores)
            for name, runs in self._runs.items()
            if len(runs[0].scores) > 1
        }

    def member(self, name: str, fold: int) -> tuple[Member, Any] | None:
        """Gives a member's fit to one fold, and its predictions of all the held-out rows."""
        if name not in self._runs:
            return None
        return self._runs[name][fold].last(), self._predictions[Candidate(name, False)]

    def weights(self) -> Weights:
        """Weighs the candidates that are worth keeping."""
        return _weigh(self._distinct(self._runs), self._y)

    def weights_of_all(self) -> Weights:
        """Weighs twins too, or on a few rows the prior would favour the members that overfit."""
        return _weigh(self._predictions, self._y, least=0)

    def noise_scale(self, weights: Weights) -> float:
        """Finds the factor on the noise of a pool of numbers. Grades' noise is never narrowed."""
        found = [self._predictions[one] for one in weights]
        pooled = pool_by_row(found, list(weights.values()), self._boldness)
        return max(coverage_scale(pooled, self._y), float(grade_floor(self._all_y) > 0))

    def assemble(self, weights: Weights, noise_scale: float) -> FittedPool:
        """Pools the members of every fold."""
        fits = {one: self._with_all_rows(one) for one in weights}
        return replace(_assemble(fits, weights, noise_scale, 1), boldness=self._boldness)

    def of_fold(self, index: int, noise_scale: float, share_of_passes: float) -> FittedPool:
        """Pools one fold's members, at the checkpoints and weights that the other folds choose."""
        others = {name: own[:index] + own[index + 1 :] for name, own in self._runs.items()}
        fits = {}
        for name, own in self._runs.items():
            fits[Candidate(name, is_stopped_early=True)] = [own[index].best_by(others[name])]
            fits[Candidate(name, is_stopped_early=False)] = [own[index].last()]
        rows = self._fold_of_row != index
        known = {one: found[rows] for one, found in self._distinct(others).items()}
        fitted = _assemble(fits, _weigh(known, self._y[rows]), noise_scale, share_of_passes)
        return replace(fitted, boldness=self._boldness)

    @property
    def _boldness(self) -> float:
        return _BOLDNESS * all(isinstance(one, Mixture) for one in self._predictions.values())

    def _fits(self, candidate: Candidate) -> list[Member]:
        pick = Checkpoints.best if candidate.is_stopped_early else Checkpoints.last
        return list(map(pick, self._runs[candidate.member]))

    def _with_all_rows(self, candidate: Candidate) -> list[Member]:
        fits = enumerate(self._fits(candidate))
        return [with_rows(fit, self._all_x, self._all_y, seed) for seed, fit in fits]

    def _distinct(self, runs: Runs) -> dict[Candidate, Any]:
        """Drops the twin of a member that does not overfit, which would double its networks."""
        return {
            one: found
            for one, found in self._predictions.items()
            if not one.is_stopped_early or overfit(runs[one.member])
        }


def _weigh(predictions: Mapping[Candidate, Any], y: Array, least: float = _LEAST_WEIGHT) -> Weights:
    # Before any evidence, the process has as much weight as all the others together.
    prior = [max(len(predictions) - 1, 1) if one.member == GUIDE else 1 for one in predictions]
    found = stacking_weights(list(predictions.values()), y, prior)
    least = min(least, found.max())
    total = found[found >= least].sum()
    return {one: float(w / total) for one, w in zip(predictions, found, strict=True) if w >= least}


def _assemble(
    fits: Mapping[Candidate, Sequence[Member]], weights: Weights, noise_scale: float, share: float
) -> FittedPool:
    """Pools fits with this share of their passes, which go by weight."""
    parts = [
        (fit, weight * count / len(fits[one]))
        for one, weight in weights.items()
        for fit, count in join(fits[one])
    ]
    members = (
        replace(fit, noise_scale=noise_scale, samples=max(1, round(weight * share * fit.samples)))
        for fit, weight in parts
    )
    return FittedPool(tuple(members), tuple(weight for _, weight in parts))
