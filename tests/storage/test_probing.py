"""How a stored model of format 3 is widened."""

import numpy as np
import pytest

from mcd.diagnostics.support import Support
from mcd.methods.widening import WidenedPool
from mcd.storage.probing import ProbeWidening

GAPPED = np.r_[0:31, 70:101.0]


@pytest.fixture
def widened_line(line):
    widening = ProbeWidening(Support.of(np.c_[GAPPED, GAPPED]))
    return lambda strength=1.0: WidenedPool((line,), (1.0,), widening, strength)


@pytest.mark.parametrize(
    ("row", "factor", "step", "ranges"),
    [
        ([20.5, 20], 0, 0, 1),
        ([110, 20], 1.5, 10, 1),
        ([-10, 20], 1.5, 10, 1),
        ([40, 20], 0.5, 10, 1),
        ([65, 20], 0.5, 5, 1),
        ([500, 20], 1.5, 100, 4),
        ([20, 500], 0, 0, 1),  # an input that does not matter
    ],
)
def test_the_added_variance_of_a_line_by_hand(widened_line, row, factor, step, ranges):
    back = np.square([0.6, 0.67, 0.78, 0.87, 0.93, 1]).mean()
    expected = factor**2 * (2 * step) ** 2 * (1 + 2 * back) / 3 * ranges
    prediction = widened_line().predict(np.array([row], float))
    assert prediction.model_variance == pytest.approx([expected])
    assert prediction.noise_variance == pytest.approx([1])
    assert prediction.mean == pytest.approx([2 * row[0]])
    assert widened_line(3).added_variance(np.array([row], float)) == pytest.approx([9 * expected])


def test_the_band_does_not_close_again_after_whole_cycles():
    class Cycle:
        def predict_weight_averaged(self, x):
            return np.sin(2 * np.pi * np.minimum(x[:, 0], 10))

    widening = ProbeWidening(Support.of(np.linspace(0, 10, 100)[:, None]))
    pool = WidenedPool((Cycle(),), (1.0,), widening, 1.0)
    assert np.sqrt(pool.added_variance(np.linspace(10.3, 20, 500)[:, None])).min() > 0.4


def test_a_vast_value_gives_a_finite_answer(widened_line):
    assert np.isfinite(widened_line().predict(np.array([[1e100, 0.0]])).std).all()
