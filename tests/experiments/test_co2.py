import numpy as np
import pytest

pytest.importorskip("statsmodels")

from mcd.experiments import co2


def test_the_record_is_complete_and_standardised_on_the_known_points():
    years, y = co2.load()
    assert years[[0, -1]] == pytest.approx([1990.52, 2001.97], abs=0.01)
    assert np.isfinite(y).all()
    assert (y[: co2.KNOWN].mean(), y[: co2.KNOWN].std()) == pytest.approx((0, 1))


def test_the_future_does_not_steer_the_trend():
    series = np.random.default_rng(0).normal(size=co2.KNOWN + co2.FUTURE)
    changed = np.r_[series[: co2.KNOWN], series[co2.KNOWN :] + 100]
    assert (co2.detrend(series) == co2.detrend(changed))[: co2.KNOWN].all()


def test_yearly_amplitude_ignores_phase_and_drift():
    years = np.arange(100) * 14 / 365.25
    drift = 5 + 0.7 * years**2
    assert co2.yearly_amplitude(3 * np.sin(2 * np.pi * years + 1) + drift) == pytest.approx(3)
    assert co2.yearly_amplitude(drift) == pytest.approx(0, abs=1e-9)


def test_score_by_hand():
    y = np.sin(2 * np.pi * np.arange(100) * 14 / 365.25)
    half = co2.Forecast(y / 2, np.repeat([0.3, 0.0], [75, 25]))
    expected = {"RMSE": np.sqrt(np.mean(y**2)) / 2, "share of cycle": 0.5, "in band": 0.75}
    assert co2.score(half, y, slice(100)) == pytest.approx(expected)
    assert np.isnan(co2.score(co2.Forecast(y, y * np.nan), y, slice(100))["in band"])
