"""MC dropout as a method: tune, refit on all the rows, and predict with dropout left on."""

from collections.abc import Callable
from dataclasses import replace

from mcd.engines import choose_engine
from mcd.errors import InputError
from mcd.methods.contract import FitSummary
from mcd.methods.fitted import FittedDropout
from mcd.methods.trainer import Trainer
from mcd.methods.tuning import Tuner, diverged, open_ranges
from mcd.predictive import Array, Mixture
from mcd.settings import DropoutSettings


class MCDropout:
    fitted: FittedDropout
    summary: FitSummary

    def __init__(self, settings: DropoutSettings, threads: int = 1) -> None:
        """Refuses impossible settings here, before any training. Members train on `threads`."""
        self.settings, self.threads = settings, threads
        self.engine_name = choose_engine(
            settings.engine, settings.model.activation, settings.device
        )
        open_ranges(settings)

    def fit(
        self, x: Array, y: Array, seed: int, progress: Callable[[], object] | None = None
    ) -> "MCDropout":
        """The last fifth of the rows validates the search. `progress` hears of each trial."""
        if len(y) < 2:
            raise InputError("a fit needs at least two rows: one to train on and one to validate.")
        model = self.settings.model
        trainer = Trainer(self.settings, self.engine_name, seed, self.threads)
        tuner = Tuner(trainer, x, y, progress)
        values = tuner.choose()
        fitted = trainer.fit(x, y, values, model.members, self.settings.samples)
        if fitted is None:
            raise diverged("training")
        if values.tau is None:
            fitted = replace(fitted, noise_scale=tuner.fit_noise(values))

        chosen = values.describe(len(y), fitted.tau if model.noise == "constant" else None)
        self.fitted = fitted
        self.summary = FitSummary(self.engine_name, chosen, tuner.trials, tuner.on_edge)
        return self

    def predict(self, x: Array) -> Mixture:
        return self.fitted.predict(x)

    def predict_weight_averaged(self, x: Array) -> Array:
        return self.fitted.predict_weight_averaged(x)
