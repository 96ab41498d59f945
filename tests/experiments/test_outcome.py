import pandas as pd
import pytest

from mcd.experiments.outcome import mean_and_error


def test_mean_and_error_by_hand():
    repeats = [pd.DataFrame({"b": [b, 7.0], "a": 0.0}, index=["z", "y"]) for b in (1.0, 5.0)]
    table = mean_and_error(repeats)
    assert (list(table.index), list(table)) == (["z", "y"], ["b", "b se", "a", "a se"])
    assert table.to_numpy().ravel() == pytest.approx([3, 2, 0, 0, 7, 0, 0, 0])
