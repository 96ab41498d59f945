"""Tables whose rows depend on each other, fitted with no option that says so."""

import numpy as np
import pandas as pd
import pytest

import mcd as package
from mcd.config.protocols import load_protocol
from mcd.structure.situations import FAMILIAR


def visits(subjects, seed, first=0):
    """Eight rows of each subject, who differ by 8 where their own rows differ by 0.5."""
    rng = np.random.default_rng(seed)
    names = np.repeat([f"p{first + one}" for one in range(subjects)], 8)
    frame = pd.DataFrame({"who": names, "dose": rng.uniform(0, 2, len(names))})
    own = rng.normal(0, 8, subjects).repeat(8)
    return frame.assign(load=rng.normal(100 + own + 5 * frame["dose"], 0.5))


def specimens(count, seed, times=3):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(count, 3)).repeat(times, axis=0)
    own = rng.normal(0, 4, count).repeat(times)
    return pd.DataFrame(x, columns=list("abc")).assign(load=rng.normal(5 * x[:, 0] + own, 0.3))


def sales(months, seed, slope=3.0, walk=0.0):
    rng, at = np.random.default_rng(seed), np.arange(months)
    level = slope * at + walk * rng.normal(size=months).cumsum()
    load = rng.normal(500 + level + 20 * np.cos(at * np.pi / 6), 2)
    return pd.DataFrame({"month": pd.date_range("2000", periods=months, freq="MS"), "load": load})


def panel(seed):
    """Each of 15 numbered shops has its own level and its own growth."""
    rng = np.random.default_rng(seed)
    shop, year = np.divmod(np.arange(15 * 24), 24)
    load = np.sort(rng.normal(200, 30, 15))[shop] + rng.normal(2, 1.5, 15)[shop] * year
    return pd.DataFrame({"shop": shop + 1, "year": 1990 + year, "load": rng.normal(load)})


def held(answers, frame):
    return frame["load"].between(answers["lower"], answers["upper"]).mean()


def error(answers, frame):
    return np.sqrt(np.mean((answers["mean"] - frame["load"]) ** 2))


def names(plan, frame, **options):
    return [design.name for design in plan(frame, **options).designs]


@pytest.fixture(scope="module")
def of_subjects():
    return package.fit(visits(40, 0), "load", protocol="linear")


@pytest.fixture(scope="module")
def of_panel():
    return package.fit(panel(0).query("year < 2011"), "load", protocol="linear")


def test_a_new_subject_gets_the_populations_mean_and_spread(of_subjects, caplog):
    answers = of_subjects.predict(new := visits(300, 1, first=1000))
    assert set(answers["situation"]) == {"new 'who'"}
    assert 0.84 < held(answers, new) < 0.96
    assert answers["std"].mean() == pytest.approx(8, rel=0.2)
    assert (answers["outside"] != "").mean() < 0.05
    assert "drifted" not in caplog.text


def test_a_few_numbered_animals_are_subjects_but_sorted_doses_are_not(plan):
    frame = visits(8, 0).assign(who=np.repeat([1, 2, 4, 5, 6, 7, 9, 10], 8))
    assert names(plan, frame.rename(columns={"who": "mare"})) == [FAMILIAR, "new 'mare'"]
    rising = np.random.default_rng(0).normal(3 * frame["who"] + 5 * frame["dose"])
    assert names(plan, frame.assign(load=rising).rename(columns={"who": "grams"})) == [FAMILIAR]


def test_a_known_subject_keeps_its_narrow_interval_beside_a_new_one(of_subjects):
    rows = pd.concat([visits(1, 5, first=1000)[:1], visits(40, 0)[:1]], ignore_index=True)
    answers = of_subjects.predict(rows)
    assert list(answers["situation"]) == ["new 'who'", FAMILIAR]
    assert answers["std"][1] == pytest.approx(0.5, rel=0.25)
    assert answers["std"][0] > 6


def test_the_scores_have_a_row_for_each_situation(of_subjects):
    scores = of_subjects.scores.set_index("situation")
    assert scores["coverage"].between(scores["coverage_low"], scores["coverage_high"]).all()
    assert list(scores.index) == [FAMILIAR, "new 'who'"]
    assert list(scores["rmse"]) == pytest.approx([0.5, 8], rel=0.2)
    assert list(scores["rows"]) == [320, 320]
    assert "rows with the same 'who' err together" in of_subjects.verdict


def test_a_new_specimen_is_judged_without_its_replicates():
    # A hundred specimens leave one table's coverage to chance by three points, so four are used.
    new, coverages = specimens(1000, 1, times=1), []
    for seed in (0, 2, 3, 4):  # 1 drew the new rows
        model = package.fit(specimens(100, seed), "load", protocol="gp")
        coverages.append(held(answers := model.predict(new), new))
        assert model.scores["rmse"].iloc[-1] == pytest.approx(error(answers, new), rel=0.2)
    assert 0.87 < np.mean(coverages) < 0.93
    assert min(coverages) > 0.8


def test_rows_alike_in_all_inputs_but_one_are_one_specimen(plan):
    frame = specimens(50, 0).assign(age=[3.0, 7, 28] * 50)
    assert plan(frame).structure.describe() == ["rows alike in all inputs but 'age' err together"]


@pytest.mark.parametrize("spell", [lambda who: who.str[1:].astype(int), lambda who: who + "x"])
def test_a_label_may_be_numbers_or_text(plan, spell):
    frame = visits(30, 0).sample(frac=1, random_state=0)
    design = plan(frame.assign(who=spell(frame["who"]))).designs[-1]
    assert design.name == "new 'who'"
    assert [one.column.name for one in design.encodings] == ["dose"]


def test_one_value_that_specimens_share_does_not_stand_for_them(plan):
    rng = np.random.default_rng(0)
    grade = rng.integers(40, size=120).repeat(3)
    frame = specimens(120, 0).assign(a=rng.normal(size=40)[grade], age=[3.0, 7, 28] * 120)
    own = rng.normal(0, 3, 40)[grade] + rng.normal(0, 1, 120).repeat(3)
    frame = frame.assign(load=rng.normal(own, 0.3))[(frame.index < 180) | (frame["age"] == 28)]
    (grouping,) = plan(frame).structure.groupings
    assert grouping.key == ("a", "b", "c")


def test_a_quantity_with_replicates_is_no_label_though_its_curve_rises_and_falls():
    def doses(values):
        return pd.DataFrame({"dose": values, "load": 5 * np.exp(-np.square((values - 50) / 12))})

    frame, between = doses(np.arange(0, 100, 5).repeat(4)), doses(np.arange(2, 95, 5))
    frame["load"] += np.random.default_rng(0).normal(0, 0.1, len(frame))
    assert error(package.fit(frame, "load", protocol="gp").predict(between), between) < 0.1


@pytest.mark.parametrize("doses", [[0, 1, 2, 5, 10, 20, 50, 100], range(20, 40)])
def test_a_quantity_that_is_crossed_with_time_stays_an_input(plan, doses):
    frame = pd.merge(pd.Series(doses, name="dose"), pd.Series(range(1, 15), name="day"), "cross")
    mean = frame["dose"].rank(pct=True) ** 2 * (20 + frame["day"])
    for design in plan(frame.assign(load=np.random.default_rng(0).normal(mean, 0.1))).designs:
        assert "dose" in [one.column.name for one in design.encodings]


def test_each_candidate_is_judged_in_its_own_situation():
    frame = visits(30, 0)
    frame.loc[frame["who"] == "p7", "load"] += 80
    model = package.fit(frame, "load", quick=True)
    candidates = pd.DataFrame({"who": ["q1", "q2", "p7", "q3"], "dose": [1.9, 1.8, 0.1, 1.7]})
    assert list(model.suggest(candidates, "maximise")["who"]) == ["p7"]


def test_a_label_that_is_no_input_makes_every_row_new(plan):
    pairs = visits(200, 0)[np.arange(1600) % 8 < 2][:-1]  # too many labels to be a category
    assert names(
        plan, pairs.assign(who=pairs["who"].mask(pairs.index % 80 == 0, "q" + pairs["who"]))
    ) == ["new 'who'"]


def test_a_table_of_nothing_but_subjects_predicts_their_mean():
    frame = visits(30, 0).drop(columns="dose")
    answers = package.fit(frame, "load", quick=True).predict(pd.DataFrame({"who": ["new"]}))
    assert answers["mean"][0] == pytest.approx(frame["load"].mean(), abs=1.5)


def test_a_new_label_among_a_few_gets_their_average_and_their_spread():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"soil": ["clay", "sand", "silt"] * 40, "depth": rng.random(120)})
    frame["load"] = rng.normal(frame["soil"].map({"clay": 10, "sand": 20, "silt": 60}), 0.1)
    answer = package.fit(frame, "load", protocol="linear").predict(frame[:1].assign(soil="peat"))
    assert answer["mean"][0] == pytest.approx(30, abs=0.5)
    assert answer["lower"][0] < 10 and answer["upper"][0] > 60


@pytest.mark.parametrize("seed", range(6))
def test_independent_rows_have_one_situation(plan, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "hour": rng.integers(24, size=600),
            "depth": rng.uniform(0, 3, 600).round(1),
            "crew": rng.integers(30, size=600).astype(str) + "x",
            "day": pd.date_range("2020", periods=600),
        }
    )
    mean = np.sin(frame["hour"] * np.pi / 6) + frame["depth"] ** 2
    assert names(plan, frame.assign(load=rng.normal(mean, 0.3))) == [FAMILIAR]


def test_a_date_of_birth_is_not_the_tables_time(plan):
    frame = sales(60, 0).loc[np.arange(240) // 4].reset_index(drop=True)
    ages = np.random.default_rng(0).uniform(20, 70, 240)
    born = frame["month"] - pd.to_timedelta(np.round(365 * ages), "D")
    assert plan(frame.assign(born=born, load=frame["load"] + 5 * ages)).structure.time == "month"


def test_a_trend_goes_on_where_it_paid():
    frame = sales(132, 0)
    model = package.fit(frame[:120], "load", protocol="linear")
    answers = model.predict(frame[120:])
    assert set(answers["situation"]) == {"later 'month'"}
    assert error(answers, frame[120:]) < 3.5  # the noise is 2, and the last level's error is 22
    assert "Last value" in model.verdict


def test_growth_in_per_cent_is_forecast_on_a_logarithmic_scale():
    frame = sales(132, 0).assign(load=lambda rows: np.exp(rows["load"] / 100))
    model = package.fit(frame[:120], "load", protocol="linear")
    answers = model.predict(frame[120:])
    assert (answers["mean"] / frame["load"][120:]).between(0.92, 1.08).all()  # the noise is 2%
    assert "logarithmic" in model.verdict


def test_decimal_years_have_a_yearly_cycle():
    frame = sales(132, 0, slope=0.3).assign(month=(2000 + np.arange(132) / 12).round(3))
    answers = package.fit(frame[:120], "load", protocol="linear").predict(frame[120:])
    assert error(answers, frame[120:]) < 3.5  # the noise is 2, and the season's spread is 14


def test_intervals_of_a_wandering_level_grow_and_hold(plan):
    coverages, growths = [], []
    for frame in (sales(330, seed, slope=0, walk=3) for seed in range(12)):
        job = plan(frame[:300], load_protocol("linear"))
        model = job.designer.fit(job.designs[-1], job.method, job.calibrator, 0.9).model
        days = (frame["month"][300:] - pd.Timestamp("1970")).dt.days.astype(float)
        answers = model.answers(days.to_frame(), 0.9).set_axis(days.index)
        coverages.append(held(answers, frame[300:]))
        growths.append(answers["std"].iloc[-1] / answers["std"].iloc[0])
    assert np.mean(coverages) > 0.8
    assert min(growths) > 1.1 and np.median(growths) > 1.5


def test_each_subject_of_a_panel_goes_on_along_its_own_line(of_panel):
    later = panel(0).query("year >= 2011")
    answers = of_panel.predict(later)
    assert set(answers["situation"]) == {"later 'year'"}
    assert error(answers, later) < 2.5  # the noise is 1, and one line for all has an error of 17
    assert held(answers, later) > 0.8


def test_each_row_of_a_panel_is_routed_by_its_subject_and_its_time(of_panel):
    rows = pd.DataFrame({"shop": [3, 99, 3, 99, 3], "year": [2000, 2000, 2012, 2012, np.nan]})
    assert list(of_panel.predict(rows)["situation"]) == [
        *(FAMILIAR, "new 'shop'", "later 'year'", "new 'shop' and later 'year'", "later 'year'")
    ]


@pytest.mark.parametrize("years", [4, 12])
def test_a_forecast_does_without_only_the_inputs_that_stand_for_time(plan, years):
    rng, frame = np.random.default_rng(0), panel(0).query(f"year < {1990 + years}")
    frame = frame.assign(**{f"x{at}": rng.normal(size=len(frame)) for at in range(12)})
    frame["area"] = rng.uniform(50, 90, 16)[frame["shop"]]
    frame["ticket"] = 100 * frame["year"] + rng.uniform(0, 99, len(frame))
    designs = {one.name: one for one in plan(frame, time="year").designs}
    used = {one.column.name for one in designs["later 'year'"].encodings}
    assert set(frame) - used == {"load", "ticket"}


def test_a_row_without_a_label_is_new_though_some_training_rows_had_none():
    frame = visits(40, 0)
    frame["who"] = frame["who"].mask(frame.index % 29 == 0)
    answers = package.fit(frame, "load", protocol="linear").predict(frame[:2])
    assert list(answers["situation"]) == ["new 'who'", FAMILIAR]


def test_a_row_without_a_time_is_no_forecast_if_training_rows_had_none():
    frame = sales(120, 0)
    frame["month"] = frame["month"].mask(is_undated := frame.index % 8 == 0)
    answers = package.fit(frame, "load", protocol="linear").predict(frame[is_undated])
    assert set(answers["situation"]) == {FAMILIAR}


def test_only_what_a_rows_own_situation_allows_for_goes_unflagged(of_panel):
    rows = pd.DataFrame({"shop": [99, 3, 3, 3], "year": [2000, 2015, 1950, np.nan]})
    assert list(of_panel.predict(rows)["outside"]) == ["", "", "year below 1990", "year is missing"]


def test_a_level_too_high_to_check_costs_no_situation():
    frame = sales(160, 0)
    model = package.fit(frame[:150], "load", protocol="linear", level=0.99)
    assert model.scores.set_index("situation")["level"].to_dict() == {
        FAMILIAR: 0.99,
        "later 'month'": 0.9,
    }
    assert "too few to check a level of 99%" in model.verdict
    assert error(model.predict(frame[150:]), frame[150:]) < 3.5
    assert len(model.predict(frame[:150], level=0.99)) == 150
    with pytest.raises(package.InputError, match="\"later 'month'\", 99% intervals need 99"):
        model.predict(frame, level=0.99)


def test_group_and_time_may_be_given_together(plan):
    found = names(plan, panel(0), group="shop", time="year")
    assert found == ["new 'shop'", "new 'shop' and later 'year'"]


def test_a_time_that_is_no_input_makes_every_row_a_forecast():
    frame = sales(120, 0).assign(heat=np.random.default_rng(0).normal(size=120))
    model = package.fit(frame, "load", time="month", drop="month", protocol="linear")
    assert list(model.scores["situation"]) == ["later 'month'"]
    assert model.predict(frame[["heat"]][:1])["mean"][0] > frame["load"][-12:].mean()


def test_every_situation_answers_alike_from_the_file(of_panel, tmp_path):
    rows = panel(1).assign(shop=lambda frame: 2 * frame["shop"])
    of_panel.save(tmp_path / "m.mcd")
    again = package.load(tmp_path / "m.mcd")
    pd.testing.assert_frame_equal(again.predict(rows), of_panel.predict(rows), check_exact=True)
    pd.testing.assert_frame_equal(again.scores, of_panel.scores)


@pytest.mark.parametrize("damage", [{"usual_horizon": 0.0}, {"last": np.nan}, {"time": 3}])
def test_a_forecast_that_is_out_of_range_is_damage(of_panel, tmp_path, monkeypatch, damage):
    level = of_panel.parts[0].model.situations[2].model.predictor.level
    for name, value in damage.items():
        monkeypatch.setitem(vars(level), name, value)
    of_panel.save(tmp_path / "m.mcd")
    with pytest.raises(package.InputError, match="is damaged"):
        package.load(tmp_path / "m.mcd")


def test_explaining_later_rows_measures_the_time(of_panel, tmp_path):
    found = of_panel.explain(panel(0).query("year >= 2011"), tmp_path / "effects.png")
    assert list(found["input"]) == ["shop", "year"]
    assert found["importance"].min() > 0


def test_the_estimator_routes_rows_as_the_model_does(of_subjects):
    known = visits(40, 0)
    estimator = package.MCDropoutRegressor(protocol="linear", random_state=0)
    estimator.fit(known[["who", "dose"]], known["load"])
    rows = pd.concat([visits(1, 5, first=1000)[:2], known[:2]]).iloc[[0, 2, 1, 3], :2]
    expected = of_subjects.predict(rows)
    mixture = estimator.predict_distribution(rows)
    np.testing.assert_allclose([mixture.mean, mixture.std], expected[["mean", "std"]].T)


def test_the_estimator_too_holds_out_the_groups_of_an_id_that_is_no_input():
    rng = np.random.default_rng(0)
    frame = visits(200, 0).groupby("who").head(2).sample(frac=0.7, random_state=rng)
    frame = frame.rename(columns={"who": "patient_id"})
    model = package.fit(frame, "load", protocol="linear")
    estimator = package.MCDropoutRegressor(protocol="linear", random_state=0)
    estimator.fit(rows := frame.drop(columns="load"), frame["load"])
    assert list(model.scores["situation"]) == ["new 'patient_id'"]
    expected = model.predict(rows)[["lower", "upper"]].T
    np.testing.assert_allclose(estimator.predict_interval(rows), expected)


def test_the_evaluation_says_if_a_drift_could_not_be_checked():
    rng, year = np.random.default_rng(0), np.minimum(np.arange(90) // 6, 4)
    frame = pd.DataFrame({"year": 2000 + year, "load": rng.normal(5 * year)})
    model = package.fit(frame, "load", protocol="linear")
    assert "to check any row with a later 'year'" in model.verdict
    assert model.predict(frame[:1].assign(year=2006))["outside"][0] == "year above 2004"


def test_classes_of_new_subjects_are_not_judged_by_memory():
    frame = visits(40, 0)
    frame["load"] = np.where(frame.groupby("who")["load"].transform("mean") > 105, "high", "low")
    accuracies = package.fit(frame, "load", quick=True).scores["accuracy"]
    assert accuracies[0] > 0.95 > 0.7 > accuracies[1]


@pytest.mark.parametrize("is_kept", [True, False])
def test_the_benchmark_keeps_a_tables_replicates_together(mcd, is_kept):
    specimens(60, 0).assign(age=[3.0, 7, 28] * 60).to_csv("t.csv", index=False)
    keys = ["dataset.path=t.csv", "dataset.target=load", "dataset.splits=3"]
    keys += ["dataset.keep_replicates_together=false"] * (not is_kept)
    assert mcd("splits", "table", *keys, "--out", "splits").status == 0
    for index in range(3):
        parts = ("fitting", "validation", "test")
        rows = [pd.read_csv(f"splits/split-0{index}/{part}.csv")["row"] for part in parts]
        assert sorted(np.concatenate(rows)) == list(range(180))
        assert (sum(len(set(one // 3)) for one in rows) == 60) == is_kept
