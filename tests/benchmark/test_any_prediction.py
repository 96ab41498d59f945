"""A class may predict a torch distribution, samples or quantiles, and is tuned and scored so."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy import stats

import mcd
from mcd.errors import InputError
from mcd.methods.own import FittedInstance, OwnMethod
from mcd.predictive.stored import is_covered, stored_prediction
from mcd.search.settings import SearchSettings
from mcd.search.summary import short_curve
from mcd.splits.split import make_fold

KINDS = '''
import numpy as np
import torch
from scipy.stats import norm

import mcd


class Constant:
    """The training targets' mean and spread, in one of several forms."""

    def __init__(self, form, spread=1.0, shift=0.0, df=5.0):
        self.form, self.spread, self.shift, self.df = form, spread, shift, df

    def fit(self, x, y, seed):
        self.mean, self.std = y.mean() + self.shift, self.spread * y.std()
        self.chosen = {"centre": np.float32(self.mean), "layers": [2, 3]}
        self.curves = {"loss": 1 / np.arange(1, 1001)}

    def predict(self, x):
        mean = np.full(len(x), self.mean)
        draws = mean[:, None] + self.std * norm.ppf((np.arange(50) + 0.5) / 50)
        return {
            "gaussian": lambda: mcd.Mixture(mean, self.std),
            "t": lambda: torch.distributions.StudentT(self.df, torch.tensor(mean), self.std),
            "uniform": lambda: torch.distributions.Uniform(torch.tensor(mean), self.mean + 1),
            "samples": lambda: mcd.Samples(draws),
            "transposed": lambda: mcd.Samples(draws.T),
            "spikes": lambda: mcd.Mixture(draws, 1e-5),
            "interval": lambda: mcd.Interval(draws[:, 2], draws[:, -3]),
        }[self.form]()


class Parted(Constant):
    def epistemic_std(self, x):
        return np.full(len(x), self.std / 2)
'''
Y = np.random.default_rng(0).normal(10, 2, 400)
X = np.zeros((len(Y), 1))
SPAN = np.ptp(np.quantile(Y, [0.05, 0.95])) / (3.29 * Y.std())  # of these rows, over a Gaussian's


@pytest.fixture
def run(folder):
    """Gives the first split's record."""
    (folder.path / "own_kinds.py").write_text(KINDS)

    def run(form, name="Constant", search=None, **arguments):
        method = {"_target_": f"own_kinds.{name}", "form": form, **arguments}
        mcd.run(method=method, splits=[0], jobs=1, **({"search": search} if search else {}))
        return folder.records()[0]

    return run


@pytest.fixture
def method(folder):
    (folder.path / "own_kinds.py").write_text(KINDS)

    def build(form, spread=None, space=None, **search):
        node = {"_target_": "own_kinds.Constant", "form": form} | (
            {"spread": spread} if spread else {}
        )
        return OwnMethod(node, SearchSettings(space=space or {}, **search))

    return build


def test_a_student_t_gets_its_own_log_likelihood(run):
    record = run("t")
    law = stats.t(5, record.rows["mean"], np.array(record.rows["std"]) * np.sqrt(3 / 5))
    assert record.scores["ll"] == pytest.approx(law.logpdf(record.rows["target"]).mean())
    assert record.undefined == {}


@pytest.mark.parametrize(
    ("form", "scores", "reason"),
    [
        ("samples", "ll", "no density"),
        ("interval", "rmse ll ll_gaussian crps", "it gives no"),
        ("t", "ll_gaussian", "variance is infinite"),
        ("uniform", "ll", "density of zero"),
    ],
)
def test_a_score_that_is_not_defined_is_left_out_with_its_reason(run, form, scores, reason):
    record = run(form, df=2)
    every = {"rmse", "ll", "ll_gaussian", "crps", "coverage_90", "width_90"}
    assert every - record.scores.keys() == set(scores.split())
    assert all(reason in record.undefined[score] for score in scores.split())


def test_a_record_gives_a_t_distributions_interval_at_any_level(run):
    record = run("t", df=3)
    law = stats.t(3, record.rows["mean"], np.array(record.rows["std"]) / np.sqrt(3))
    for level, tolerance in [(0.95, 1e-5), (0.93, 2e-3), (0.683, 2e-3), (0.997, 5e-3)]:
        lower, upper = stored_prediction(record.rows).interval(level)
        ends = law.interval(level)
        assert upper - lower == pytest.approx(ends[1] - ends[0], rel=tolerance)
        is_inside = (ends[0] <= record.rows["target"]) & (record.rows["target"] <= ends[1])
        assert (is_covered(record.rows, level) == is_inside).all()


def test_draws_that_are_passed_as_narrow_gaussians_get_a_warning(run, caplog):
    run("spikes")
    assert "give them as mcd.Samples" in caplog.text


def test_samples_with_the_draws_first_are_refused(run):
    with pytest.raises(InputError, match=r"for 4 rows it has 50\. Rows come first"):
        run("transposed")


def test_a_class_says_which_part_of_its_spread_is_epistemic(run):
    record = run("gaussian", "Parted", {"refit_noise": True}, spread=3)
    assert record.rows["model_std"] == pytest.approx(np.array(record.rows["std"]) / 2)


def test_a_record_keeps_what_the_class_chose(run):
    record = run("samples")
    assert record.chosen == {"centre": pytest.approx(record.rows["mean"][0]), "layers": "[2, 3]"}


def test_a_record_keeps_a_short_curve(run):
    curve = run("samples").curves["loss"]
    assert (len(curve), curve[0], curve[-1]) == (50, (1, 1), (1000, 0.001))


@pytest.mark.parametrize("had_it", [False, True])
def test_a_record_says_whether_the_noise_was_refitted(run, had_it):
    record = run("gaussian", search={"refit_noise": had_it})
    assert record.noise_refit is had_it
    assert ("search.refit_noise" in record.run.changes) is had_it


@pytest.mark.parametrize(
    ("form", "best"), [("gaussian", 1), ("samples", 1), ("interval", SPAN), ("t", 0.85)]
)
def test_the_noise_refit_mends_a_spread_that_is_five_times_too_small(method, form, best):
    fit = method(form, spread=0.2, refit_noise=True).fit(X, Y, seed=0)
    assert 0.2 * fit.summary.chosen["noise_factor"] == pytest.approx(best, rel=0.07)
    lower, upper = fit.predictor.predict(X).interval(0.9)
    assert np.mean((lower < Y) & (upper > Y)) == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize(
    ("form", "objective", "key"),
    [
        ("t", "auto", "ll"),
        ("samples", "auto", "crps"),
        ("interval", "auto", "pinball"),
        ("gaussian", "crps", "crps"),
        ("samples", "rmse", "rmse"),
    ],
)
def test_a_search_finds_the_best_value_of_its_objective(method, form, objective, key):
    space = {"shift": [-3.0, 0.0, 3.0]}
    summary = method(form, space=space, objective=objective).fit(X, Y, seed=0).summary
    assert summary.chosen["shift"] == 0
    assert [list(trial)[-1] for trial in summary.trials] == [key] * 3


def test_a_trials_rmse_is_of_the_last_fifth(method):
    summary = method("samples", space={"shift": [0]}, objective="rmse").fit(X, Y, seed=0).summary
    assert summary.trials[0]["rmse"] == pytest.approx(
        np.sqrt(np.mean((Y[320:] - Y[:320].mean()) ** 2))
    )


def test_an_objective_that_the_prediction_lacks_is_refused(method):
    with pytest.raises(InputError, match="objective=ll cannot score it, as it gives no density"):
        method("samples", space={"shift": [0]}, objective="ll").fit(X, Y, seed=0)


def test_a_search_goes_on_past_a_distribution_of_nan(method):
    summary = method("t", space={"df": {"choice": [np.nan, 5]}}).fit(X, Y, seed=0).summary
    assert (summary.trials[0]["ll"], summary.chosen["df"]) == (None, 5)


def test_a_search_whose_every_trial_misses_a_target_says_so(method):
    with pytest.raises(InputError, match="every trial gave some validation row a density of zero"):
        method("uniform", space={"shift": [0]}).fit(X, Y, seed=0)


def test_a_random_search_keeps_the_best_of_its_draws(method):
    tuned = method("gaussian", space={"spread": [0.01, 100.0]}, strategy="random", trials=40)
    summary = tuned.fit(X, Y, seed=0).summary
    spreads = np.array([trial["spread"] for trial in summary.trials])
    assert stats.kstest(np.log10(spreads), stats.uniform(-2, 4).cdf).pvalue > 0.01
    assert summary.chosen["spread"] == max(summary.trials, key=lambda one: one["ll"])["spread"]


def test_a_pool_refuses_a_member_that_is_no_mixture(method):
    with pytest.raises(InputError, match=r"a pool or an estimator needs an mcd\.Mixture"):
        (run,) = method("samples").fold_trainer(X, Y, seed=0)([make_fold(len(Y), 0)])
        run.best().predict(X)


@pytest.mark.filterwarnings("error")
def test_a_curve_may_hold_losses_with_their_gradients():
    assert short_curve([torch.tensor(0.5, requires_grad=True)]) == [(1, 0.5)]


def test_a_member_that_scales_its_rows_in_place_leaves_the_pools_alone():
    def with_rows(x, y, seed):
        x *= 0
        y *= 0

    x, y = np.ones((3, 2)), np.ones(3)
    FittedInstance(SimpleNamespace(with_rows=with_rows)).with_rows(x, y, seed=0)
    assert x.all()
    assert y.all()
