from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

from mcd.baselines.gp import GaussianProcess
from mcd.config.protocols import load_protocol
from mcd.methods.build import build_method
from mcd.methods.own import FittedInstance
from mcd.predictive.scores import score
from mcd.search.matern import log_evidence
from mcd.storage.predictors import from_arrays, to_arrays
from mcd.threads import one_thread

NOISE = 0.05
SIGNAL = ConstantKernel(1.7) * Matern([0.8, 2.0, 5.0], nu=2.5)
KERNEL = SIGNAL + WhiteKernel(NOISE)


def reference(x, y, kernel=KERNEL):
    return GaussianProcessRegressor(kernel, alpha=0, optimizer=None).fit(x, y)


@pytest.mark.parametrize("seed", range(4))
def test_the_evidence_and_its_gradient_are_scikit_learns(table, seed):
    x, y = table(40, seed)
    x[1] = x[0]  # a distance of zero
    theta = np.random.default_rng(seed).normal(size=5)
    value, gradient = reference(x, y).log_marginal_likelihood(theta, eval_gradient=True)
    ours = log_evidence(theta, x, y)
    assert ours[0] == pytest.approx(value)
    assert_allclose(ours[1], gradient, rtol=1e-7)


@pytest.mark.parametrize("spoilt", range(3))
def test_the_evidence_refuses_a_nan(table, spoilt):
    arguments = [np.zeros(5), *table(10)]
    arguments[spoilt][0] = np.nan
    with pytest.raises(ValueError, match=r"finite|positive definite"):
        log_evidence(*arguments)


REGIMES = {
    "exact": {},
    "sampled": {"kernel_rows": 150},
    "neighbours": {"exact_rows": 299, "block_rows": 75, "block_steps": 100},
    "inducing": {"keep_rows": False, "inducing_rows": 100},
}


def fitted(x, y, **settings):
    gp = GaussianProcess(**settings)
    gp.fit(x, y, seed=0)
    return gp


@pytest.mark.parametrize("regime", REGIMES)
def test_each_regime_finds_the_noise_and_the_idle_input(table, regime):
    (x, y), (new, target) = table(300), table(300, seed=1)
    gp = fitted(x, 50 * y + 1000, **REGIMES[regime])
    chosen, scores = gp.summary.chosen, score(gp.predict(new), 50 * target + 1000)
    assert chosen["tau"] ** -0.5 == pytest.approx(5, rel=0.2)
    assert chosen["lengthscale_2"] > 10 * chosen["lengthscale_0"]
    assert scores["rmse"] < 7
    assert 0.83 < scores["coverage_90"] < 0.96


def test_repeated_rows_do_not_pass_for_a_table_without_noise(table):
    x, y = table(100)
    gp = fitted(np.r_[x, x[:50]], np.r_[y, y[:50]])
    assert gp.summary.chosen["tau"] ** -0.5 == pytest.approx(0.1, rel=0.3)


@pytest.mark.parametrize("regime", ["exact", "neighbours"])
def test_a_copy_of_a_row_shares_its_noise_where_copies_agree(table, regime):
    x, y = table(300)
    gp = fitted(np.r_[x, x[:150]], np.r_[y, y[:150]], **REGIMES[regime])
    assert_allclose(gp.predict(x[150:]).mean, y[150:], atol=0.02)  # the noise is 0.1


def test_replicates_with_their_own_noise_are_averaged(table):
    x = np.tile(table(60)[0], (4, 1))
    gp = fitted(x, np.random.default_rng(0).normal(x[:, 0], 0.5))
    assert np.std(gp.predict(x).mean - x[:, 0]) < 0.15  # a mean of four is off by 0.25


def test_noise_that_grows_with_an_input_is_followed():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 2, (400, 1))
    prediction = fitted(x, rng.normal(x[:, 0], 0.1 * np.exp(x[:, 0]))).predict(np.c_[[0.3, 1.7]])
    assert_allclose(np.sqrt(prediction.noise_variance), 0.1 * np.exp([0.3, 1.7]), rtol=0.25)


def test_far_from_the_rows_the_variance_is_epistemic(table):
    prediction = fitted(*table(100)).predict(np.array([[0.0, 0, 0], [9, 0, 0]]))
    near, far = prediction.model_variance / prediction.variance
    assert near < 0.3 and far > 0.9


@pytest.mark.parametrize("regime", REGIMES)
def test_a_stored_process_predicts_alike(table, regime):
    gp, new = fitted(*table(300), steps=3, **REGIMES[regime]), table(9, seed=1)[0]
    before, after = gp.predict(new), from_arrays(to_arrays(gp.fitted)).predict(new)
    assert_allclose([after.mean, after.model_variance], [before.mean, before.model_variance])


def test_no_inducing_point_is_a_row(table):
    x, y = table(40)
    posterior = fitted(np.r_[x, x], np.r_[y, y], keep_rows=False).fitted.posterior
    gaps = posterior.z[:, None] - posterior.views.standardise(x)
    assert np.abs(gaps).max(axis=2).min() > 0.01


def test_an_inducing_points_flags_do_not_spell_out_the_rows_that_it_averages():
    x = np.random.default_rng(0).integers(2, size=(30, 100)).astype(float)
    posterior = fitted(x, x[:, 0], keep_rows=False, steps=1).fitted.posterior
    values = posterior.views.scaling.undo(posterior.z).round(5)
    assert min(len(set(point)) for point in values) > 2**4  # the sums of one set of four shares


@pytest.mark.parametrize("keep_rows", [True, False])
@pytest.mark.parametrize(
    ("x", "y"),
    [(np.ones((5, 2)), np.arange(5.0)), (np.c_[:6.0], np.ones(6)), (np.ones((1, 1)), np.ones(1))],
    ids=["constant inputs", "constant target", "one row"],
)
def test_a_degenerate_table_gets_its_mean(x, y, keep_rows):
    assert_allclose(fitted(x, y, keep_rows=keep_rows).predict(x).mean, y.mean())


@pytest.mark.parametrize("beyond", [1.5, 3, 6, 100])
def test_a_line_that_goes_on_stays_within_three_deviations(beyond):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 1, (200, 3))
    prediction = fitted(x, rng.normal(10 * x[:, 0], 0.3)).predict(np.array([[beyond, 0.5, 0.5]]))
    assert abs(prediction.mean - 10 * beyond) < 3 * prediction.std


@pytest.mark.parametrize("far", [1e8, 1e12, 1e100])
def test_a_very_far_row_still_has_noise(table, far):
    prediction = fitted(*table(40), steps=5).predict(np.array([[far, 0, 0]]))
    assert 0 < prediction.noise_variance < 1e-9 * prediction.model_variance


def test_many_idle_inputs_do_not_make_it_too_sure_on_average():
    gp, held = build_method(load_protocol("gp", keep_rows=True)), []
    for rng in map(np.random.default_rng, range(4)):
        x = rng.normal(size=(2200, 25))
        y = rng.normal(np.sin(x[:, 0]) + x[:, 1], 0.5)
        with one_thread():
            prediction = gp.fit(x[:200], y[:200], seed=0).predictor.predict(x[200:])
        held.append(score(prediction, y[200:])["coverage_90"])
    assert np.mean(held) == pytest.approx(0.9, abs=0.05)


def test_a_known_rows_copy_is_as_unsure_as_copies_have_differed():
    x = np.linspace(0, 6, 400)[:, None]
    y = np.sin(x[:, 0])
    # Twenty rows come twice more, off by ±1, so their means still lie on the noiseless curve.
    again = np.arange(0, 400, 20)
    gp = fitted(np.r_[x, x[again], x[again]], np.r_[y, y[again] + 1, y[again] - 1])
    assert gp.predict(x[again]).variance.mean() == pytest.approx(1, rel=0.1)
    assert gp.predict(x[again] + 0.005).std.max() < 0.05


def test_draws_have_the_refitted_noise_before_and_after_saving(table):
    process, new = FittedInstance(fitted(*table(40), steps=5)), table(3, seed=1)[0]
    expected = 4 * process.with_draws(8, 0).predict(new).noise_variance
    doubled = replace(process, noise_scale=2.0)
    for one in (doubled, from_arrays(to_arrays(doubled))):
        assert_allclose(one.with_draws(8, 0).predict(new).noise_variance, expected)


def test_copies_that_differ_leave_a_known_rows_model_std_as_it_is_beside_it():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 6, (150, 1))
    y = rng.normal(np.sin(x[:, 0]), 0.3)
    gp = fitted(np.r_[x, x[:20], x[:20]], np.r_[y, y[:20] + 1, y[:20] - 1])
    assert_allclose(gp.predict(x).model_variance, gp.predict(x + 1e-4).model_variance, rtol=0.05)


def test_cross_validation_keeps_the_noise_on_grades_above_half_their_gap():
    x = np.random.default_rng(0).normal(size=(100, 2))
    gp = build_method(load_protocol("gp", keep_rows=True))
    with one_thread():
        prediction = gp.fit(x, 1.0 * (x[:, 0] > 0), seed=0).predictor.predict(x + 0.01)
    assert prediction.std.min() >= 0.5


def test_copies_that_differ_do_not_narrow_the_refitted_noise_of_new_rows():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 6, (1200, 1))
    y = rng.normal(np.sin(x[:, 0]), 0.1)
    rows = rng.permutation(np.r_[:200, :10, :10])
    slips = np.zeros(len(rows))
    for row in range(10):  # whose copies differ by far more than the noise, about the same mean
        slips[rows == row] = -0.6, 0, 0.6
    with one_thread():
        fit = build_method(load_protocol("gp", keep_rows=True)).fit(x[rows], y[rows] + slips, 0)
    assert score(fit.predictor.predict(x[200:]), y[200:])["coverage_90"] > 0.85
