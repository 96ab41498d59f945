"""Chooses the settings that a config leaves open, by validation log-likelihood.

The tuner is handed training rows only, so test rows cannot steer it.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from mcd.datasets.splits import fitting_count
from mcd.engines import fit_bytes, map_fits
from mcd.errors import InputError
from mcd.methods.contract import predict_in_chunks
from mcd.methods.fitted import FittedDropout
from mcd.methods.noise import NoiseProfile, grade_floor
from mcd.methods.scaling import Scaling
from mcd.methods.search import Point, on_edge, search_gp, search_grid
from mcd.methods.trainer import Hyperparameters, Trainer
from mcd.predictive import Array, Mixture
from mcd.settings import DropoutSettings

_MOST_VALIDATION_ROWS = 20_000  # more would cost memory and hardly sharpen a score


def diverged(what: str) -> InputError:
    return InputError(f"{what} diverged. Try a lower train.learning_rate.")


def open_ranges(settings: DropoutSettings) -> dict[str, Sequence[float]]:
    """The range or grid of each setting to search. Refuses a config that leaves one undecided."""
    model, search = settings.model, settings.search
    key = "space" if search.strategy == "gp" else "grid"
    ranges = {
        name: values
        for name, values in getattr(search, key).items()
        if values and getattr(model, name) is None
    }
    needed = ["dropout", "weight_decay"]
    if model.weight_decay is None and (model.lengthscale or search.lengthscale):
        ranges.pop("weight_decay", None)
        needed = ["dropout", "tau"]  # the length-scale then gives the weight decay
    for name in needed:
        if getattr(model, name) is None and name not in ranges:
            raise InputError(
                f"these settings need a value for model.{name} or search.{key}.{name}."
            )
    if model.noise == "input" and "tau" in ranges:
        raise InputError(f"model.noise=input learns the noise, so search.{key}.tau must be null.")
    return ranges


@dataclass
class Tuner:
    trainer: Trainer
    x: Array
    y: Array
    progress: Callable[[], object] | None = None
    trials: list[dict[str, float | None]] = field(default_factory=list)
    on_edge: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._settings = self.trainer.settings
        self._unit = float(Scaling.of(self.y).scale)
        nbytes = fit_bytes(self._settings.model, self.x)
        self._map = partial(map_fits, device=self._settings.device, nbytes=nbytes)

    def choose(self) -> Hyperparameters:
        search, ranges = self._settings.search, open_ranges(self._settings)
        if not ranges:
            return self._values_at({})
        if search.strategy == "grid":
            best = search_grid(self._try, ranges, self._map)
        else:
            trials, seed = search.trials, self.trainer.seed
            best = search_gp(self._try, ranges, trials, search.initial_trials, seed, self._map)
        if best is None:
            raise diverged("every trial")
        self.on_edge = on_edge(best, ranges)
        return self._values_at(best)

    def fit_noise(self, values: Hyperparameters) -> float:
        """The best `noise_scale`. A small table's one fifth is too few rows, so it gets folds."""
        search, members = self._settings.search, self._settings.model.members
        folds = search.folds if len(self.y) < search.folds_below else 1
        fits = self._map(lambda fold: self._hold_out(values, fold, members), range(folds))
        if not (sound := [fit for fit in fits if fit]):
            raise diverged("training")
        return self._best_scale(NoiseProfile(chunk for _, chunks in sound for chunk in chunks))

    def _best_scale(self, profile: NoiseProfile) -> float:
        # Narrowing learned noise would take it under its floor.
        has_floor = self._settings.model.noise == "input" and grade_floor(self.y) > 0
        return max(profile.best_scale(), 1.0 if has_floor else 0.0)

    def _values_at(self, point: Point) -> Hyperparameters:
        model, search = self._settings.model, self._settings.search
        values = {name: value for name, value in vars(model).items() if value is not None} | point
        if "tau" in point and search.strategy == "gp":
            values["tau"] /= self._unit**2
        if search.lengthscale and "weight_decay" not in values:
            values.setdefault("lengthscale", search.lengthscale / self._unit)
        return Hyperparameters(
            dropout=values["dropout"],
            input_dropout=values.get("input_dropout", values["dropout"]),
            weight_decay=values.get("weight_decay"),
            tau=values.get("tau"),
            lengthscale=values.get("lengthscale"),
        )

    def _try(self, point: Point) -> float | None:
        """One trial's validation log-likelihood, for the standardised target."""
        values, tau, ll = self._values_at(point), None, None
        if fit := self._hold_out(values, fold=0, members=1):
            fitted, chunks = fit
            profile = NoiseProfile(chunks)
            scale = 1.0 if values.tau else self._best_scale(profile)
            ll = profile.log_likelihood(scale)
            if self._settings.model.noise == "constant":
                tau = replace(fitted, noise_scale=scale).tau
        self.trials.append({**values.describe(fitting_count(len(self.y)), tau), "ll": ll})
        if self.progress:
            self.progress()
        return None if ll is None else ll + math.log(self._unit)

    def _hold_out(
        self, values: Hyperparameters, fold: int, members: int
    ) -> tuple[FittedDropout, Iterator[tuple[Mixture, Array]]] | None:
        """Fits four fifths of the rows and predicts the rest. Fold 0 holds out the last fifth."""
        x, y, cut = self.x, self.y, fitting_count(len(self.y))
        if fold:
            x, y = (np.roll(rows, fold * (len(y) - cut), axis=0) for rows in (x, y))
        fitted = self.trainer.fit(x[:cut], y[:cut], values, members, self._settings.search.samples)
        if fitted is None:
            return None
        x, y = x[cut:][-_MOST_VALIDATION_ROWS:], y[cut:][-_MOST_VALIDATION_ROWS:]
        return fitted, ((prediction, y[rows]) for rows, prediction in predict_in_chunks(fitted, x))
