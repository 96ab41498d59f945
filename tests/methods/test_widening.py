from functools import cache

import numpy as np
import pytest

from mcd import InputError, Mixture
from mcd.config.protocols import load_protocol
from mcd.diagnostics.support import Support
from mcd.methods.build import build_method
from mcd.methods.widening import ProcessWidening, WidenedPool
from mcd.predictive.scores import score
from mcd.predictive.widened import WidenedMixture
from mcd.storage.predictors import from_arrays, to_arrays


class Level:
    """A process whose mean is 0, with a noise variance of 1 and an epistemic one of x0²."""

    def predict(self, x):
        variance = 1 + x[:, 0] ** 2
        return Mixture(0 * x[:, 0], np.sqrt(variance), epistemic=1 - 1 / variance)


@pytest.mark.parametrize(("x", "expected"), [(0.5, 0), (3, 8 + 8 / 10 * 36)])
def test_the_added_variance_by_hand(line, x, expected):
    widening = ProcessWidening.of(Level(), held_out=Level().predict(np.ones((9, 1))))
    prediction = WidenedPool((line,), (1.0,), widening, strength=2).predict(np.array([[x]]))
    assert prediction.model_variance == pytest.approx([4 * expected])
    assert prediction.noise_variance == pytest.approx([1])
    assert prediction.mean == pytest.approx([2 * x])


def test_a_flag_and_a_constant_have_no_gap():
    assert not len(Support.of(np.array([[0.0, 5], [1, 5], [1, 5]])).gaps)


def test_each_pass_draws_its_own_error_and_the_mean_stays():
    narrow = Mixture(np.zeros((2, 200)), 1.0)
    means, weights = WidenedMixture(narrow, np.array([0.0, 4.0])).by_pass()
    assert (weights * means).sum(axis=1) == pytest.approx([0, 0])
    assert (weights * means**2).sum(axis=1) == pytest.approx([0, 4], rel=0.01)


def wave(rows, seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-2, 2, (rows, 3))
    return x, np.sin(2 * x[:, 0]) + x[:, 1] + rng.normal(0, 0.2, rows)


@cache
def fitted_pools(seed):
    """Without widening, and with it."""
    x, y = wave(600, seed)
    known = x[:, 0] < 0.5
    brief = {"train.base_steps": 400, "model.width": 30, "samples": 100}
    brief |= {
        f"pool.{name}": None for name in set(load_protocol("pool")["pool"]) - {"smooth", "gp"}
    }
    methods = (build_method(load_protocol("pool", brief | keys)) for keys in ({"widening": 0}, {}))
    return [method.fit(x[known], y[known], 0).predictor for method in methods]


@pytest.fixture
def pools():
    return fitted_pools(0)


def test_beyond_the_data_it_covers_what_the_networks_alone_miss():
    """One table's far rows all err together, so their coverage is averaged over tables."""
    x, y = wave(1500, seed=1)
    away, coverages = x[:, 0] > 0.5, []
    for pools in map(fitted_pools, range(4)):
        narrow, wide = (score(pool.predict(x[away]).coarse, y[away]) for pool in pools)
        assert wide["crps"] < narrow["crps"]
        coverages.append([narrow["coverage_90"], wide["coverage_90"]])
    unwidened, widened = np.mean(coverages, axis=0)
    assert unwidened < 0.7 and widened > 0.85


def test_rows_within_the_data_are_left_exactly_as_they_were(pools):
    x = np.vstack([wave(50, seed=1)[0] / 5, [3, 0, 0]])
    narrow, wide = (pool.predict(x) for pool in pools)
    assert (narrow.means == wide.means).all()
    assert (narrow.stds[:-1] == wide.stds[:-1]).all()
    assert wide.added[-1] > narrow.noise_variance[-1]
    assert wide.pass_variance == pytest.approx(narrow.pass_variance + wide.added)


def test_a_vast_value_gives_a_finite_answer(pools):
    assert np.isfinite(pools[1].predict(np.array([[1e100, 0.0, 0.0]])).std).all()


def test_a_stored_pool_still_widens(pools):
    x, fitted = np.array([[3.0, 0, 0]]), pools[1]
    assert from_arrays(to_arrays(fitted)).predict(x).std == fitted.predict(x).std


def test_only_a_pool_widens():
    with pytest.raises(InputError, match="widening needs a pool"):
        build_method(load_protocol("quick", {"widening": 1}))
