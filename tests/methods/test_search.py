import math

import numpy as np
import pytest

from mcd import Mixture
from mcd.config.protocols import load_protocol
from mcd.methods.build import build_method
from mcd.parts.scaling import Scaling
from mcd.search.noise import NoiseProfile
from mcd.search.space import Choice, Range, on_edge, read_dimension
from mcd.search.strategies import search_gp, search_grid


def bowl(point):
    """Best at a = 0.01, and diverging above 1."""
    return None if point["a"] > 1 else -((math.log10(point["a"]) + 2) ** 2)


def test_the_gp_finds_the_top_past_diverged_trials():
    tried = []

    def objective(point):
        tried.append(bowl(point))
        return tried[-1]

    best = search_gp(objective, {"a": Range(1e-5, 100)}, trials=14, initial_trials=6, seed=0)
    assert len(tried) == 14
    assert None in tried
    assert best["a"] == pytest.approx(0.01, rel=0.5)


def test_a_search_of_nothing_but_divergence_has_no_winner():
    assert search_gp(bowl, {"a": Range(2.0, 100.0)}, trials=4, initial_trials=2, seed=0) is None
    assert search_grid(bowl, {"a": Choice([2, 3])}) is None
    assert search_grid(bowl, {"a": Choice([2, 0.1, 0.02])}) == {"a": 0.02}


def test_edges():
    ranges = {
        "low": Range(1e-4, 1),
        "middle": Range(1e-4, 1),
        "high": Choice([1, 2, 3]),
        "only": Choice([5]),
    }
    assert on_edge({"low": 1.1e-4, "middle": 0.01, "high": 3, "only": 5}, ranges) == ["low", "high"]


@pytest.mark.parametrize("scale", [1e-3, 0.7, 30])
def test_the_noise_profile_is_the_mixtures_log_likelihood(scale):
    rng = np.random.default_rng(0)
    means, stds, weights = rng.normal(size=(9, 40)), rng.random((9, 40)) + 0.1, rng.random((9, 40))
    y = rng.normal(size=9)
    profile = NoiseProfile(
        (Mixture(means[rows], stds[rows], weights[rows]), y[rows])
        for rows in (slice(2), slice(2, 9))
    )
    expected = Mixture(means, stds * scale, weights).log_density(y).mean()
    assert profile.log_likelihood(scale) == pytest.approx(expected, rel=1e-5)


def test_the_best_noise_for_one_pass_is_the_rmse():
    profile = NoiseProfile([(Mixture([0.0, 0.0], 1.0), np.array([0.3, -0.4]))])
    assert profile.best_scale() == pytest.approx(math.sqrt(0.125), rel=0.005)


def test_a_constant_column_is_not_blown_up():
    x = np.column_stack([np.full(10_741, 0.998), np.arange(10_741.0)])
    assert x.std(axis=0)[0] > 0  # the trap, as in naval
    scaled = Scaling.of(x).apply(x)
    assert np.abs(scaled[:, 0]).max() < 1e-9
    assert scaled[:, 1].std() == pytest.approx(1)


def test_a_limit_tames_outliers_and_leaves_the_rest():
    scaling = Scaling(np.zeros(1), np.ones(1), limit=4)
    tamed = scaling.apply(np.array([[-3.0], [4.0], [-54.0]]))[:, 0]
    assert tamed == pytest.approx([-3, 4, -4 - math.log(51)])


@pytest.mark.parametrize(
    ("spec", "dimension", "options"),
    [
        ([1, 3], Range(1, 3), range(1, 4)),
        ([1, 3.0], Range(1, 3), None),
        ([1, 2, 4], Choice((1, 2, 4)), (1, 2, 4)),
        ({"choice": [1, 3]}, Choice((1, 3)), (1, 3)),
        ([False, True], Choice((False, True)), (False, True)),
        ([None, 5], Choice((None, 5)), (None, 5)),
    ],
)
def test_only_two_numbers_are_a_range(spec, dimension, options):
    read = read_dimension("key", spec)
    assert (read, read.options) == (dimension, options)


def test_the_gp_searches_choices_and_integers_and_keeps_their_kinds():
    space = {"kind": Choice(("a", None, 2)), "count": Range(-3, 3), "only": Choice((True,))}
    tried = []

    def objective(point):
        tried.append(point)
        return 5 * (point["kind"] is None) - abs(point["count"] - 1)

    best = search_gp(objective, space, trials=10, initial_trials=6, seed=0)
    assert (best["kind"], best["only"]) == (None, True)
    assert abs(best["count"] - 1) <= 1
    assert {point["kind"] for point in tried} == {"a", None, 2}
    assert {type(point["count"]) for point in tried} == {int}


def test_the_gp_searches_a_space_of_choices_alone():
    space = {"a": Choice("wxyz"), "b": Choice((False, True))}
    best = search_gp(lambda point: float(point["b"]), space, trials=5, initial_trials=4, seed=0)
    assert best["b"] is True


def test_the_quick_kernel_fit_leads_to_the_trials_of_scikit_optimizes_own(monkeypatch):
    def trials():
        tried, noise = [], np.random.default_rng(0)

        def objective(point):
            tried.append(point)
            return bowl(point) - point["b"] ** 2 + noise.normal(0, 0.1)

        space = {"a": Range(1e-5, 1.0), "b": Range(-1.0, 1.0)}
        return search_gp(objective, space, trials=13, initial_trials=8, seed=0), tried

    quick = trials()
    monkeypatch.setattr("mcd.search.strategies._kernel_fitter", lambda _: "fmin_l_bfgs_b")
    assert trials() == quick


@pytest.mark.parametrize("protocol", ["quick", "gp"])
def test_a_wild_target_counts_once_in_the_refitted_noise(protocol):
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(100, 2))
    y = rng.normal(x.sum(axis=1), 0.1)
    y[7] += 50  # whose square, shared among 100 rows, is that of 5
    fit = build_method(load_protocol(protocol, {"search.folds": 5})).fit(x, y, seed=0)
    assert 4 < np.median(fit.predictor.predict(rng.uniform(size=(50, 2))).std) < 10
