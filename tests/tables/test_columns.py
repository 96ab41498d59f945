"""What becomes of each column, and the warnings about it."""

import numpy as np
import pandas as pd
import pytest

from mcd.errors import InputError
from mcd.tables import encoder
from mcd.tables.checks import suspicions
from mcd.tables.columns import Column
from mcd.tables.encoder import Encoder

ROWS = 60


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 9, ROWS)
    return pd.DataFrame({"x": x, "y": x + rng.normal(0, 2, ROWS)})


def test_every_column_has_a_fate(frame, examples_of):
    frame = frame.assign(
        n=range(1, ROWS + 1),
        remark=[f"note {at}" for at in range(ROWS)],
        site=["north", "south"] * 30,
        PileID=range(1001, 1001 + 2 * ROWS, 2),
        aside=["wet day", "redo", *[""] * 58],
        drive=["2WD", "4WD", "AWD", ""] * 15,
        day=pd.date_range("2024-01-01", periods=ROWS).strftime("%d-%m-%Y"),
        hour=["18.00.00", "06.00.00"] * 30,
        mass=["2 kg", "3 kg"] * 30,
        same=1,
        blank=np.nan,
    )
    frame.loc[:1, "x"] = np.nan
    assert examples_of(frame).fates == {
        "x": "number; missing in 2 rows, filled with the median and marked",
        "y": "the target",
        "n": "set aside: a row number or id (--number keeps it)",
        "remark": "set aside: ids or free text, with 60 different values (--category keeps it)",
        "site": "category with 2 values",
        "PileID": "set aside: a row number or id (--number keeps it)",
        "aside": "set aside: ids or free text, with 2 different values (--category keeps it)",
        "drive": "category with 4 values; missing in 15 rows, which counts as a value",
        "day": "date, day-first",
        "hour": "time of day",
        "mass": "number in kg",
        "same": "set aside: never varies",
        "blank": "set aside: empty",
    }
    overruled = examples_of(frame, number=("n",), category=("remark",), drop=("5",))
    assert overruled.fates["n"] == "number"
    assert overruled.fates["remark"].endswith("60 values; all but the 50 commonest count as one")
    assert "site" not in overruled.inputs


def test_notes_beside_the_table_are_no_input(frame, examples_of):
    examples = examples_of(frame.assign(**{"": ["mean", 5.1, 9, *[""] * 57]}))
    assert examples.fates["column 3"].startswith("set aside: unnamed and mostly empty")
    assert list(examples.inputs) == ["x"]


def test_a_row_with_no_target_is_left_out_and_never_filled(frame, examples_of):
    frame.loc[[3, 7], "y"] = [np.nan, -200]
    examples = examples_of(frame, missing=("-200",))
    kept = frame.drop([3, 7])
    np.testing.assert_array_equal(examples.y, kept["y"])
    np.testing.assert_array_equal(examples.inputs["x"], kept["x"])


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"y": 1}, {}, "never varies"),
        ({"y": np.arange(ROWS) * 1e-200}, {}, "'y' varies by less than 1e-100"),
        ({"x": np.arange(ROWS) * 1e-200}, {}, "'x' varies by less than 1e-100"),
        ({"y": "high"}, {}, "not a number"),
        ({"x": [*range(59), "n.d."]}, {}, r"'n\.d\.' \(line 61 .*--missing.*--drop"),
        ({"x": [*(f"{at} kg" for at in range(59)), "lost"]}, {}, "'lost' .*--category"),
        ({}, {"drop": ("x",)}, "no column left"),
        ({}, {"drop": ("y",)}, "both --target and --drop"),
    ],
)
def test_a_table_with_nothing_sound_to_learn_is_refused(
    frame, examples_of, change, options, message
):
    with pytest.raises(InputError, match=message):
        examples_of(frame.assign(**change), **options)


def test_the_encoder_knows_only_its_training_rows():
    columns = [Column(name="x", kind="number"), Column(name="site", kind="category")]
    rows = pd.DataFrame({"x": [1, 3, np.nan, np.nan, 100], "site": list("bbaac")})
    rows["site"] = rows["site"].astype("category")
    x = Encoder(columns).fit(rows[:3]).transform(rows[3:])
    # x, whether x is missing, site b, site a
    np.testing.assert_array_equal(x, [[2, 1, 0, 1], [100, 0, 0, 0]])


def test_a_date_is_a_trend_that_stops_and_the_cycles_that_it_has_been_round():
    fitted = Encoder([Column(name="day", kind="date")]).fit(pd.DataFrame({"day": np.arange(30.0)}))
    x = fitted.transform(pd.DataFrame({"day": [7.0, 70.0]}))
    np.testing.assert_allclose(x, [[7, 0, 1], [29, 0, 1]], atol=1e-12)


def test_too_many_inputs_are_refused(frame, monkeypatch):
    monkeypatch.setattr(encoder, "MAX_FEATURE_CELLS", 59)
    with pytest.raises(InputError, match="limit is 59 cells"):
        Encoder([Column(name="x", kind="number")]).fit(frame)


def test_an_ordinary_table_draws_no_warning(frame, examples_of):
    assert suspicions(examples_of(frame.assign(additive=[0, 0, 3, 4, 5, 6, 7, 8, 9, 2] * 6))) == []


@pytest.mark.parametrize("row", [20, ROWS - 1])
def test_a_total_with_no_label_draws_a_warning(frame, examples_of, row):
    frame.loc[row, "y"] = frame["y"][:row].sum().round(1)
    (warning,) = suspicions(examples_of(frame))
    assert f"line {row + 2} is the sum" in warning


def test_parts_that_add_up_to_the_target_are_a_leak(frame, examples_of):
    part = np.random.default_rng(1).normal(0, 3, ROWS)
    frame = frame.assign(casual=part, registered=frame["y"] - part)
    (warning,) = suspicions(examples_of(frame))
    assert warning.endswith("give --drop casual --drop registered")
    assert suspicions(examples_of(frame, drop=("casual", "registered"))) == []


def test_a_near_copy_of_the_target_is_a_leak(frame, examples_of):
    frame["other y"] = np.random.default_rng(1).normal(frame["y"], 0.4)
    (warning,) = suspicions(examples_of(frame))
    assert warning.endswith("give --drop 'other y'")


@pytest.mark.parametrize(
    ("columns", "value", "declared"),
    [(["x", "y"], -200, "-200"), (["x"], 99, "x=99"), (["x"], -1, "x=-1")],
)
def test_a_repeated_extreme_may_stand_for_missing(frame, examples_of, columns, value, declared):
    for at, name in enumerate(columns):
        frame.loc[at * 5 : at * 5 + 4, name] = value
    (warning,) = suspicions(examples_of(frame))
    assert warning.endswith(f"give --missing {declared}")
    assert suspicions(examples_of(frame, missing=(declared,))) == []


def test_a_spreadsheets_day_numbers_draw_a_warning(frame, examples_of):
    frame["poured"] = 45_000 + np.arange(ROWS)
    (warning,) = suspicions(examples_of(frame))
    assert warning.endswith("give --date poured")
    assert examples_of(frame, date=("poured",)).inputs["poured"].iloc[0] == 45_000 - 25_569
