"""A forecast repeats a season, and not a random walk that looks like one."""

import numpy as np
import pandas as pd
import pytest

from mcd.structure.trend import DriftingLevel
from mcd.tables.columns import Column
from mcd.tables.encoder import Encoder

DAYS = np.arange(400.0)  # a little over a year, so that the date has a yearly cycle
INPUTS = pd.DataFrame({"day": 18000 + DAYS})


def level_of(y, inputs=INPUTS):
    encodings = Encoder((Column(name="day", kind="date"),)).fit(inputs).encodings_
    return DriftingLevel.of(encodings, inputs, y, "day", ()).offsets


@pytest.mark.parametrize("seed", range(5))
def test_a_walk_of_about_a_year_is_all_level(seed):
    rng = np.random.default_rng(seed)
    walk = rng.normal(0, 0.1, len(DAYS)).cumsum()
    assert np.std(level_of(rng.normal(walk, 0.5)) - walk) < 0.2


def test_a_season_that_repeats_is_left_to_the_model():
    days = np.arange(3 * 365.0)
    y = np.random.default_rng(0).normal(np.sin(2 * np.pi * days / 365.25), 0.5)
    assert level_of(y, pd.DataFrame({"day": 18000 + days})).std() < 0.1  # the season's is 0.7


def test_a_season_that_came_round_twice_adds_nothing_to_a_walks_level():
    days = np.arange(800.0)
    inputs, season = pd.DataFrame({"day": 18000 + days}), np.sin(2 * np.pi * days / 365.25)
    for rng in map(np.random.default_rng, range(20)):
        y = rng.normal(rng.normal(0, 0.1, len(days)).cumsum(), 0.5)
        assert np.std(level_of(y + season, inputs) - level_of(y, inputs)) < 0.1
