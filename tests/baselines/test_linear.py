import numpy as np
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal, zscore

from mcd.baselines.linear import BayesianLinear


def test_ridge_is_the_closed_form_at_the_peak_of_the_evidence(table):
    (x, y), (new, _) = table(40), table(10, seed=1)
    ridge = BayesianLinear()
    ridge.fit(7 * x + 3, 50 * y + 1000, seed=0)
    prediction, chosen = ridge.predict(7 * new + 3), ridge.summary.chosen

    y = 50 * y + 1000
    z, new = zscore(x), (new - x.mean(axis=0)) / x.std(axis=0)
    noise, prior = 1 / chosen["tau"], (chosen["prior_std"] * y.std()) ** 2
    covariance = np.linalg.inv(z.T @ z / noise + np.eye(3) / prior)
    assert_allclose(prediction.mean, y.mean() + new @ covariance @ z.T @ y / noise, rtol=1e-6)
    assert_allclose(prediction.variance, noise + (new @ covariance * new).sum(axis=1), rtol=1e-6)

    def evidence(noise, prior):
        return multivariate_normal(cov=prior * z @ z.T + noise * np.eye(40)).logpdf(y - y.mean())

    for step in (0.95, 1.05):
        nearby = evidence(noise * step, prior), evidence(noise, prior * step)
        assert evidence(noise, prior) > max(nearby)
