"""Bayesian ridge regression: the floor that any network should clear."""

from sklearn.linear_model import BayesianRidge

from mcd.methods.contract import FitSummary
from mcd.methods.scaling import Scaling
from mcd.predictive import Array, Mixture


class BayesianLinear:
    def fit(self, x: Array, y: Array, seed: int) -> None:
        """The precisions of the weights and of the noise maximise the evidence."""
        self._inputs, self._target = Scaling.of(x), Scaling.of(y)
        self._ridge = BayesianRidge().fit(
            self._inputs.apply(x).astype(float), self._target.apply(y).astype(float)
        )
        self.summary = FitSummary(
            chosen={
                "tau": float(self._ridge.alpha_ / self._target.scale**2),
                "prior_std": float(self._ridge.lambda_**-0.5),
            }
        )

    def predict(self, x: Array) -> Mixture:
        mean, std = self._ridge.predict(self._inputs.apply(x).astype(float), return_std=True)
        return Mixture(self._target.undo(mean), std * self._target.scale)
