"""Bayes by Backprop as a method: tune, refit on all the rows, and predict by drawing weights."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from mcd.baselines.variational import Candidate, Stack, train_stack
from mcd.datasets.splits import Rows, fitting_count
from mcd.errors import InputError
from mcd.methods.contract import FitSummary, predict_in_chunks
from mcd.methods.noise import NoiseProfile
from mcd.methods.scaling import Scaling
from mcd.methods.search import on_edge
from mcd.methods.tuning import diverged
from mcd.predictive import Array, Mixture
from mcd.schema import checked, parse
from mcd.settings import Passes, Positive, SearchSettings, TrainSettings

_SEARCH = SearchSettings()  # the validation passes and the noise's folds are MC dropout's

Grid = Annotated[tuple[Positive, ...], Field(min_length=1, max_length=20)]


@checked
class BBBSettings:
    """configs/protocol/bbb.yaml explains each key."""

    width: Annotated[int, Field(ge=1, le=4096)]
    prior_stds: Grid
    kl_weights: Grid
    train: TrainSettings
    samples: Passes


@dataclass(frozen=True, eq=False)
class _Fitted:
    network: Stack  # of one
    inputs: Scaling
    target: Scaling
    seed: int
    samples: int = _SEARCH.samples
    noise_scale: float = 1.0  # the standardised noise deviation

    def predict(self, x: Array) -> Mixture:
        with np.errstate(all="ignore"):
            outputs = self.network.sample(self.inputs.apply(x), self.samples, self.seed)
        if not np.isfinite(outputs).all():
            raise diverged("training")
        return Mixture(self.target.undo(outputs), self.noise_scale * self.target.scale)


class BayesByBackprop:
    def __init__(self, **settings: Any) -> None:
        self.settings = parse(BBBSettings, settings)

    def fit(self, x: Array, y: Array, seed: int) -> None:
        """The last fifth of the rows validates the search."""
        if len(y) < 2:
            raise InputError("a fit needs at least two rows: one to train on and one to validate.")
        grid = {"prior_std": self.settings.prior_stds, "kl_weight": self.settings.kl_weights}
        points = [dict(zip(grid, pair, strict=True)) for pair in itertools.product(*grid.values())]
        (fitting, validation), *other_folds = _folds(len(y))

        def held_out(fitted: _Fitted, rows: Rows) -> Iterator[tuple[Mixture, Array]]:
            return ((found, y[rows[part]]) for part, found in predict_in_chunks(fitted, x[rows]))

        tried = self._train(x, y, [Candidate(fitting, **point) for point in points], seed)
        profiles = (NoiseProfile(held_out(fitted, validation)) for fitted in tried)
        scores = [profile.log_likelihood(profile.best_scale()) for profile in profiles]
        best = int(np.argmax(scores))

        # The noise is refitted on held-out rows, whose networks train beside the final one.
        row_sets = [np.arange(len(y)), *(rows for rows, _ in other_folds)]
        final, *others = self._train(x, y, [Candidate(s, **points[best]) for s in row_sets], seed)
        chunks = [held_out(tried[best], validation)]
        chunks += [held_out(fit, rows) for fit, (_, rows) in zip(others, other_folds, strict=True)]
        noise_scale = NoiseProfile(itertools.chain(*chunks)).best_scale()

        self._fitted = replace(final, samples=self.settings.samples, noise_scale=noise_scale)
        tau = float((noise_scale * final.target.scale) ** -2)
        if points[best]["kl_weight"] == 1:  # the bound itself: no wider grid lies beyond it
            del grid["kl_weight"]
        self.summary = FitSummary(
            chosen=points[best] | {"tau": tau, "parameters": 2 * final.network.means.size},
            trials=[{**point, "ll": ll} for point, ll in zip(points, scores, strict=True)],
            on_edge=on_edge(points[best], grid),
        )

    def predict(self, x: Array) -> Mixture:
        return self._fitted.predict(x)

    def _train(
        self, x: Array, y: Array, candidates: Sequence[Candidate], seed: int
    ) -> list[_Fitted]:
        inputs, target = Scaling.of(x), Scaling.of(y)
        width, train = self.settings.width, self.settings.train
        with np.errstate(all="ignore"):  # predicting reports a divergence
            stack = train_stack(inputs.apply(x), target.apply(y), candidates, width, train, seed)
        return [_Fitted(stack[index], inputs, target, seed + 1) for index in range(len(candidates))]


def _folds(rows: int) -> list[tuple[Rows, Rows]]:
    """Each fold's fitting and held-out rows. The first holds out the last fifth."""
    cut, folds = fitting_count(rows), _SEARCH.folds if rows < _SEARCH.folds_below else 1
    orders = (np.roll(np.arange(rows), fold * (rows - cut)) for fold in range(folds))
    return [(order[:cut], order[cut:]) for order in orders]
