import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.preprocessing import RobustScaler

from mcd import InputError, MCDropoutRegressor
from mcd.parts.robust import Periodic, PiecewiseLinear, RobustScaling

ENCODINGS = [RobustScaling, PiecewiseLinear, Periodic]
X = np.random.default_rng(0).lognormal(size=(400, 3))


def test_robust_scaling_is_scikit_learns_and_then_a_smooth_clip():
    z = RobustScaler().fit_transform(X)
    expected = z / np.sqrt(1 + (z / 3) ** 2)
    np.testing.assert_allclose(RobustScaling().fit(X).transform(X), expected, atol=1e-6)


def test_indicators_are_only_centred_and_a_constant_column_stays_silent():
    x = np.array([[0.0, 7.0]] * 9 + [[1.0, 7.0]])
    for encoding in ENCODINGS:
        encoded = encoding().fit(x).transform(np.array([[0.0, 7.0], [1.0, 99.0]]))
        np.testing.assert_allclose(encoded, [[0, 0], [3 / np.sqrt(10), 0]], rtol=1e-6)


def test_one_outlier_does_not_erase_a_column_that_is_mostly_zero():
    x = np.array([0.0] * 80 + [2.0] * 19 + [1e9])[:, None]
    assert RobustScaling().fit(x).transform(x[80:81]).item() == pytest.approx(0.01, rel=1e-4)


def test_the_bins_of_a_long_sorted_table_reach_its_end():
    x = np.arange(250_000.0)[:, None]
    encoding = PiecewiseLinear(bins=2).fit(x)
    np.testing.assert_allclose(encoding.transform(x)[[0, -1], 1:], [[-0.5, -0.5], [0.5, 0.5]])
    np.testing.assert_allclose(encoding.widths, 125_000, rtol=1e-3)


def test_ramps_rebuild_the_column_and_stay_level_beyond_it():
    encoding = PiecewiseLinear(bins=8).fit(X[:, :1])
    new = np.linspace(-5, 50, 200)[:, None]
    rebuilt = X[:, 0].min() + (encoding.transform(new)[:, 1:] + 0.5) @ encoding.widths
    np.testing.assert_allclose(rebuilt, new.ravel().clip(X[:, 0].min(), X[:, 0].max()), atol=1e-5)


def test_cosines_of_ranks_are_orthogonal_however_skewed_the_column():
    waves = Periodic(frequencies=4, amplitude=1).fit(X[:, :1]).transform(X[:, :1])[:, 1:]
    np.testing.assert_allclose(waves.T @ waves / len(X), np.diag(0.5 / np.arange(1, 5)), atol=0.01)


@pytest.mark.parametrize("encoding", ENCODINGS[1:])
@pytest.mark.parametrize(("columns", "added"), [(2, 32), (100, 200), (300, 0)])
def test_a_wide_table_gets_fewer_inputs_for_each_column(encoding, columns, added):
    x = np.random.default_rng(0).normal(size=(50, columns))
    assert encoding().fit(x).transform(x).shape == (50, columns + added)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(arrays(float, (12, 3), elements=st.integers(-3, 3)), st.sampled_from(ENCODINGS))
def test_inputs_are_bounded_and_units_change_nothing(x, encoding):
    new = np.vstack([x, 1e30 * x + 0.25])
    encoded = encoding().fit(x).transform(new)
    assert np.abs(encoded).max() <= 3
    np.testing.assert_allclose(encoding().fit(1024 * x).transform(1024 * new), encoded, atol=1e-6)


@pytest.mark.parametrize("encoding", ENCODINGS[1:])
def test_a_small_network_follows_a_comb_that_it_misses_when_standardised(encoding):
    x = np.random.default_rng(0).integers(16, size=(600, 1)).astype(float)

    def error(**overrides):
        model = MCDropoutRegressor(protocol="quick", random_state=0, overrides=overrides)
        return np.std(model.fit(x, x[:, 0] % 2).predict(x) - x[:, 0] % 2)

    target = f"mcd.parts.robust.{encoding.__name__}"
    assert error(model={"encoding": {"_target_": target}}) < 0.1 < 0.3 < error()


def test_a_wrong_count_is_named():
    with pytest.raises(InputError, match="not 0"):
        PiecewiseLinear(bins=0).fit(X)
