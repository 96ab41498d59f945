"""Calibration, held-out rows and the verdict, on cases worked by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mcd.errorbars.calibration import Calibration, rows_needed
from mcd.errorbars.model import Description, Moments, TableModel
from mcd.errorbars.partition import by_group, by_time, copies
from mcd.errorbars.verdict import Verdict, compare_with_line, share_range
from mcd.errors import InputError
from mcd.tables.columns import Column


def test_the_reach_is_the_conformal_order_statistic():
    calibration = Calibration.learn(-np.arange(1.0, 20))
    assert [calibration.reach(level) for level in (0.5, 0.9, 0.91, 0.95)] == [10, 18, 19, 19]
    with pytest.raises(InputError, match=r"99 calibration rows.* had 19.*--level 0\.95 or less"):
        calibration.reach(0.99)
    assert [rows_needed(level) for level in (0.8, 0.9, 0.95)] == [4, 9, 19]


def test_a_log_targets_answers_are_those_of_a_log_normal():
    target = Column(name="y", kind="number")
    description = Description(
        target=target, log_target=True, encodings=(), names=(), has_header=True
    )
    model = TableModel(description, None, Calibration.learn(np.full(9, 2.0)))
    moments = Moments(np.array([1.0]), np.array([0.15**2]), np.array([0.2**2]))
    answer = model.answers(moments, 0.9).iloc[0]
    truth = stats.lognorm(s=2 * 0.25, scale=np.e)
    expected = [truth.mean(), truth.std(), np.exp(0.5), np.exp(1.5)]
    np.testing.assert_allclose(answer[["mean", "std", "lower", "upper"]], expected)
    assert answer["model_std"] == pytest.approx(stats.lognorm(0.3, scale=np.exp(1.08)).std())


def parts_of(partition):
    return partition.training, partition.calibration, partition.checking


def test_each_row_and_each_group_is_in_one_part():
    groups = np.arange(200) % 40
    parts = parts_of(by_group(groups, 0.9, seed=0))
    assert [len(part) for part in parts] == [140, 30, 30]
    assert sorted(np.concatenate(parts)) == list(range(200))
    assert sum(len(set(groups[part])) for part in parts) == 40


def test_the_latest_rows_check_and_those_before_them_calibrate():
    times = np.random.default_rng(0).permutation(200) // 4
    training, calibration, checking = (times[part] for part in parts_of(by_time(times, 0.9)))
    assert training.max() < calibration.min() <= calibration.max() < checking.min()


def test_too_few_rows_or_groups_are_refused():
    assert len(by_group(np.arange(60), 0.9, seed=0).calibration) == 9
    with pytest.raises(InputError, match=r"at least 60 rows .* there are 59"):
        by_group(np.arange(59), 0.9, seed=0)
    with pytest.raises(InputError, match="2 different groups are too few"):
        by_group(np.arange(200) % 2, 0.9, seed=0)


def test_copies_of_a_row_are_one_group():
    groups = copies(pd.DataFrame({"x": [1.0, 2, 1, 1]}), np.array([5.0, 5, 5, 6]))
    assert list(groups) == [0, 1, 0, 2]


@pytest.mark.parametrize("hits", [0, 45, 50])
def test_coverage_has_clopper_and_pearsons_interval(hits):
    expected = stats.binomtest(hits, 50).proportion_ci()
    found = share_range((np.arange(50) < hits).astype(float), np.arange(50))
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_rows_that_miss_together_count_as_fewer():
    low, high = share_range((np.arange(100) < 90).astype(float), np.arange(100) // 10)
    ten_rows = stats.binomtest(9, 10).proportion_ci()
    np.testing.assert_allclose((low, high), ten_rows, atol=0.03)


def test_a_verdict_by_hand():
    answers = pd.DataFrame({"mean": [0.0] * 4, "lower": -1.0, "upper": 2.0})
    verdict = Verdict.judge(answers, np.array([1.0, 3, -3, 9]), 0.9, np.arange(4))
    assert (verdict.rmse, verdict.median_error) == (5, 3)
    assert (verdict.coverage, verdict.width) == (0.25, 3)
    assert "too narrow" in "".join(verdict.lines())


def test_a_straight_line_wins_or_loses_only_beyond_chance():
    y, rows = np.zeros(200), np.arange(200)
    one, other = np.random.default_rng(0).normal(size=(2, 200))
    assert "does as well" in compare_with_line(one, other, y, rows)
    assert "the network does better" in compare_with_line(one, 2 * other, y, rows)
    assert "better than the network" in compare_with_line(2 * one, other, y, rows)
