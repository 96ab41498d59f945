"""Chooses any method's open settings by a validation score, and refits the winner.

The tuner is handed training rows only, so test rows cannot steer it.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Generic, Literal, TypeVar

from mcd.errors import Diverged, InputError
from mcd.parts.scaling import Scaling
from mcd.predictive import Array, Predictor
from mcd.predictive.distribution import predict_in_chunks
from mcd.progress import progress_bar
from mcd.search.noise import NoiseProfile, Profile, carried_scale, join_profiles, profile_of
from mcd.search.objectives import Chunks, TrialScore, trial_score
from mcd.search.settings import SearchSettings
from mcd.search.space import Point, Space, on_edge
from mcd.search.strategies import grid_size, search_gp, search_grid, search_random
from mcd.search.summary import FitSummary
from mcd.splits.split import Rows, fitting_count, make_fold

Fitted = TypeVar("Fitted", bound=Predictor)
Reduced = TypeVar("Reduced")
# A trial of the search, a fold that solves the noise, or the fit that is kept.
Stage = Literal["trial", "fold", "final"]

MOST_VALIDATION_ROWS = 20_000  # more would cost memory and hardly sharpen a score
_COMPARED_ROWS = 16  # on which a fold's spread is set beside the final fit's


class Trainer(ABC, Generic[Fitted]):
    """All that the tuner knows of a method."""

    # With a number here, held-out rows set the `noise_scale` of each fit, which is a dataclass, and
    # never below that number. With None, a fit's noise is its own affair.
    least_noise_scale: float | None = None

    @abstractmethod
    def train(self, x: Array, y: Array, point: Point, stage: Stage) -> Fitted:
        """Fits these rows with the point's overrides, or raises `Diverged`."""

    def describe(self, point: Point, rows: int, fitted: Fitted | None) -> Point:
        """Gives what a record keeps of a fit to so many rows. `fitted` is None if it diverged."""
        return point

    def map(self, fit: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        """Runs fits that do not depend on each other."""
        return list(map(fit, items))


@dataclass
class Tuner(Generic[Fitted]):
    """Searches on x, [rows, inputs], and y, [rows], whose last fifth validates each trial."""

    trainer: Trainer[Fitted]
    space: Space
    search: SearchSettings
    x: Array
    y: Array
    seed: int
    shows_progress: bool = False
    _trials: list[tuple[Point, TrialScore | None]] = field(default_factory=list)
    _divergence: str = ""  # the last one's message, since only the method knows what to change

    def __post_init__(self) -> None:
        if len(self.y) < 2:
            raise InputError("a fit needs at least two rows: one to train on and one to validate.")
        self._unit = float(Scaling.of(self.y).scale)

    def choose(self) -> Point:
        space, search, try_all = self.space, self.search, self.trainer.map
        if not space:
            return {}
        # A space with no more points than there are trials is simply tried whole.
        is_grid = search.strategy == "grid" or grid_size(space) <= search.trials
        trials = grid_size(space) if is_grid else search.trials
        with progress_bar(self.shows_progress, "Tuning", total=trials) as bar:

            def objective(point: Point) -> float | None:
                score = self._try(point)
                bar.update()
                return score

            if is_grid:
                best = search_grid(objective, space, try_all)
            elif search.strategy == "random":
                best = search_random(objective, space, search.trials, self.seed, try_all)
            else:
                opening = search.initial_trials
                best = search_gp(objective, space, search.trials, opening, self.seed, try_all)
        if best is None and any(score for _, score in self._trials):
            raise InputError(
                "every trial gave some validation row a density of zero. Use a distribution that "
                "covers all the targets, or search.objective=crps."
            )
        if best is None:
            raise Diverged(f"every trial diverged. In the last, {self._divergence}")
        return best

    def refit(self, point: Point) -> tuple[Fitted, FitSummary]:
        """Fits all the rows, and then solves the noise if the trainer leaves that open."""
        fitted = self.trainer.train(self.x, self.y, point, "final")
        if noise_refit := self.trainer.least_noise_scale is not None:
            # A small table's one fifth is too few rows, so it gets folds.
            folds = range(self.search.folds if len(self.y) < self.search.folds_below else 1)
            profiles = self.trainer.map(partial(self._fold_profile, point, fitted), folds)
            if not any(profiles):
                raise Diverged(self._divergence)
            fitted, _ = self._solve_noise(fitted, join_profiles([one for one in profiles if one]))
        chosen = self.trainer.describe(point, len(self.y), fitted)
        name = next((score.name for _, score in self._trials if score), "ll")
        trials = [{**values, name: _finite(score)} for values, score in self._trials]
        return fitted, FitSummary(None, chosen, trials, on_edge(point, self.space), noise_refit)

    def _try(self, point: Point) -> float | None:
        """Gives one trial's gain on the validation rows, or None if it has no finite score."""
        fitted, score = self._fit_and_score(point) or (None, None)
        self._trials.append(
            (self.trainer.describe(point, fitting_count(len(self.y)), fitted), score)
        )
        return score.gain(self._unit) if score and math.isfinite(score.value) else None

    def _fit_and_score(self, point: Point) -> tuple[Fitted, TrialScore] | None:
        score = partial(trial_score, objective=self.search.objective)
        if self.trainer.least_noise_scale is None:
            return self._hold_out(point, 0, "trial", score)
        if not (fit := self._hold_out(point, 0, "trial", profile_of)):
            return None
        (fitted, scale), profile = self._solve_noise(*fit), fit[1]
        if isinstance(profile, NoiseProfile) and self.search.objective in ("auto", "ll"):
            return fitted, TrialScore("ll", profile.log_likelihood(scale))  # with no more passes
        return fitted, score(self._predict(fitted, make_fold(len(self.y), 0).test))

    def _fold_profile(self, point: Point, final: Fitted, fold: int) -> Profile | None:
        """Profiles a fold's noise, for a factor that will be put on that of the final fit."""
        fit: tuple[Any, Profile] | None = self._hold_out(point, fold, "fold", profile_of)
        if not fit:
            return None
        (fitted, profile), held = fit, make_fold(len(self.y), fold).test
        some = self.x[held[:_COMPARED_ROWS]]
        scale = carried_scale(profile, fitted.predict(some), final.predict(some))
        if scale == 1:
            return profile
        return profile_of(self._predict(replace(fitted, noise_scale=scale), held))

    def _solve_noise(self, fitted: Any, profile: Profile) -> tuple[Fitted, float]:
        scale = max(profile.best_scale(), self.trainer.least_noise_scale or 0)
        return replace(fitted, noise_scale=scale), scale

    def _hold_out(
        self, point: Point, fold: int, stage: Stage, reduce: Callable[[Chunks], Reduced]
    ) -> tuple[Fitted, Reduced] | None:
        """Fits four fifths of the rows, and reduces the rest's predictions. None if it diverged."""
        split = make_fold(len(self.y), fold)
        # The first fold's rows come first, and a slice spares a large table its copy.
        fitting = split.train if fold else slice(len(split.train))
        try:
            fitted = self.trainer.train(self.x[fitting], self.y[fitting], point, stage)
            return fitted, reduce(self._predict(fitted, split.test))
        except Diverged as error:
            self._divergence = str(error)
            return None

    def _predict(self, fitted: Fitted, held: Rows) -> Chunks:
        held = held[-MOST_VALIDATION_ROWS:]
        chunks = predict_in_chunks(fitted, self.x[held])
        return ((found, self.y[held[rows]]) for rows, found in chunks)


def _finite(score: TrialScore | None) -> float | None:
    return score.value if score and math.isfinite(score.value) else None
