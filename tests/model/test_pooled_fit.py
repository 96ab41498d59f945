"""The default of `mcd fit`, on a small pool. benchmarks/evaluation.py checks it over many seeds."""

import numpy as np
import pandas as pd
import pytest

from mcd import InputError, MCDropoutRegressor, Model, load
from mcd import fit as mcd_fit
from mcd.config.protocols import load_protocol
from mcd.diagnostics import references
from mcd.diagnostics.regression import IntervalEvaluation
from mcd.methods.build import build_method
from mcd.report.fit.figure import draw_evaluations


def test_intervals_follow_skewed_noise_of_changing_size(fit_of, plan, small_pool):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 1, 3000)
    noise = 0.1 + 0.9 * x
    frame = pd.DataFrame({"x": x, "load": x + noise * rng.exponential(size=3000)})
    fit = fit_of(plan(frame[:1000], config=small_pool(500)))
    assert "All 1,000 rows trained" in fit.text
    assert sorted(fit.outcomes.index) == list(range(2, 1002))

    answers, noise = Model([fit.part]).predict(frame[1000:]), noise[1000:]
    fresh = IntervalEvaluation.of(answers.assign(target=frame["load"], cluster=answers.index), 0.9)
    assert fit.evaluation.rmse == pytest.approx(fresh.rmse, rel=0.12)
    assert 0.02 < fresh.below < 0.08  # a symmetric interval would have none below
    assert 0.02 < 1 - fresh.coverage - fresh.below < 0.08
    assert (answers["median"] < answers["mean"]).mean() > 0.95
    width = answers["upper"] - answers["lower"]
    assert width[noise > 0.8].mean() == pytest.approx(0.9 * np.log(19), rel=0.2)
    assert width[noise < 0.4].mean() < width[noise > 0.8].mean() / 2


def test_the_lowest_effort_still_finds_a_curve(mcd, piles):
    piles[:250].to_csv("piles.csv", index=False)
    assert mcd("fit", "piles.csv", "--target=load", "--effort=Low", "--out=m.mcd").status == 0
    errors = load("m.mcd").predict(piles[250:])["mean"] - piles["load"][250:]
    assert errors.std() < 1.6  # the noise is 1, and a straight line's error is 5


@pytest.mark.parametrize(("protocol", "count"), [("pool-low", 4), ("pool-medium", 8)])
def test_each_effort_can_be_a_line_and_can_ignore_inputs(protocol, count):
    members = build_method(load_protocol(protocol)).members
    assert len(members) == count
    assert {"line", "screened"} < members.keys()


def test_a_target_that_is_mostly_zero(fit_of, plan, small_pool):
    rng = np.random.default_rng(0)
    x = rng.normal(size=600)
    load = np.where(rng.random(600) < 0.2, rng.lognormal(5 + x / 4, 0.5), 0)
    networks = small_pool()
    networks["pool"]["gp"] = None  # whose uncertainty at the far ends of x is truly epistemic
    fit = fit_of(plan(pd.DataFrame({"x": x, "load": load}), config=networks))
    checks = fit.outcomes
    assert (checks["lower"] == 0).all()
    assert (checks["target"] <= checks["upper"])[checks["target"] > 0].mean() > 0.7
    assert (checks["model_std"] < checks["noise_std"] / 2).all()  # two modes are noise
    assert fit.outliers.empty
    assert "wide side" not in fit.text


def test_mistyped_targets_are_named_and_leave_the_evaluation_readable(
    fit_of, plan, piles, small_pool, caplog
):
    frame = piles[["depth", "soil", "load"]].copy()
    frame.loc[[10, 200], "load"] = 51234.5, -48000
    fit = fit_of(job := plan(frame, config=small_pool()))
    assert list(fit.outliers.index) == [12, 202]
    assert "line 12: 51234.5, where about" in caplog.text
    assert "Without the 2 outliers" in fit.text
    assert fit.part.model.answers(job.examples.inputs, 0.9)["std"].median() < 6
    usual = fit.outcomes.drop([12, 202])
    assert (usual["Straight line"] - usual["target"]).std() == pytest.approx(5, rel=0.15)
    assert draw_evaluations([fit]).axes[1].get_ylim()[1] < 200

    found, clean = (Model([fit.part]).explain(rows) for rows in (frame, frame.drop([10, 200])))
    assert list(found["importance"]) == pytest.approx(list(clean["importance"]), rel=0.15)
    assert "leave out 2 outliers of 'load', as on line 11" in caplog.text


def test_with_time_only_forecasts_judge_and_yet_the_latest_rows_train(fit_of, plan, small_pool):
    """The target doubles for the last 15% of the days, which no forecast can foresee."""
    rng = np.random.default_rng(0)
    days = pd.date_range("2024-01-01", periods=201)
    frame = pd.DataFrame({"day": days, "load": rng.normal(np.where(np.arange(201) < 170, 10, 20))})
    job = plan(frame[:200].sample(frac=1, random_state=0), small_pool(), time="day")
    fit = fit_of(job)
    assert fit.all[-1].evaluation.rows == 60
    assert fit.all[-1].evaluation.coverage < 0.7
    latest = job.examples.inputs.nlargest(1, "day") + 1
    assert fit.part.model.answers(latest, 0.9)["mean"][0] > 15


def test_the_pool_is_given_folds_of_whole_groups(plan, piles):
    job = plan(piles.assign(rig=np.arange(300) % 4), group="rig")
    assert "So few show little" in job.designs[0].held_out
    assert [len(set(fold.test % 4)) for fold in job.designs[0].scheme.folds] == [1] * 4
    assert not any(set(fold.train % 4) & set(fold.test % 4) for fold in job.designs[0].scheme.folds)


def test_epistemic_uncertainty_grows_with_the_time_since_the_last_date(fit_of, plan):
    days = np.arange(800)
    load = days / 100 + np.random.default_rng(0).normal(0, 0.3, 800)
    frame = pd.DataFrame({"day": pd.date_range("2022-01-01", periods=800), "load": load})
    networks = load_protocol("pool-low", {"pool.gp": None})
    answers = Model([fit_of(plan(frame[:600:2], networks)).part]).predict(frame[600:])
    assert frame["load"][600:].between(answers["lower"], answers["upper"]).mean() > 0.75
    assert answers["model_std"].iloc[-1] > 3 * answers["model_std"].iloc[0]


def test_a_value_that_no_training_row_lacked_costs_what_it_would_have_told():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(0, 10, (600, 2)), columns=["depth", "idle"])
    frame["load"] = rng.normal(3 * frame["depth"], 0.3)
    model = mcd_fit(frame[:300], "load", effort="low")
    fresh = frame[300:]
    answers = model.predict(fresh.assign(depth=np.nan))
    assert answers["model_std"].mean() == pytest.approx(3 * 10 / 12**0.5, rel=0.35)
    assert fresh["load"].between(answers["lower"], answers["upper"]).mean() > 0.75
    assert model.predict(fresh.assign(idle=np.nan))["std"].mean() < 1
    pair = fresh[:2].assign(depth=[np.nan, 5.0], idle=[5.0, np.nan])
    assert model.predict(pair)["std"].iloc[0] == pytest.approx(
        model.predict(pair[:1])["std"].item()
    )


@pytest.mark.parametrize("other", [{"protocol": "linear"}, {"quick": True}])
def test_two_choices_of_model_are_refused_together(piles, other):
    with pytest.raises(InputError, match="give only one"):
        mcd_fit(piles, "load", effort="low", **other)


@pytest.mark.parametrize(("noise", "blanks"), [(0, 0), (0.001, 0), (0.3, 1)])
def test_neither_a_precise_table_nor_one_blank_hides_the_cost_of_a_missing_value(noise, blanks):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(650, 2)), columns=["depth", "width"])
    frame["load"] = rng.normal(5 * frame["depth"] + frame["width"], noise)
    frame.iloc[:blanks, 0] = np.nan
    fresh = frame[150:].assign(depth=np.nan)
    answers = mcd_fit(frame[:150], "load", effort="low").predict(fresh, quantiles=[0.95])
    assert answers["std"].mean() == pytest.approx(5, rel=0.3)
    assert 0.75 < fresh["load"].between(answers["lower"], answers["upper"]).mean() < 0.98
    assert answers["q_0.95"].to_numpy() == pytest.approx(answers["upper"])


def test_wide_far_forecasts_do_not_narrow_the_near_ones():
    def rows(days, seed):
        rng = np.random.default_rng(seed)
        day = pd.Timestamp("2022-01-01") + pd.to_timedelta(days, "D")
        x = rng.normal(size=len(days))
        return pd.DataFrame({"day": day, "x": x, "load": rng.normal(days / 20 + x, 0.2)})

    model = mcd_fit(rows(np.arange(400), 0), "load", effort="low", time="day")
    fresh = rows(np.arange(403), 1)
    answers = model.predict(fresh)
    assert fresh["load"].between(answers["lower"], answers["upper"]).mean() > 0.8


def test_fewer_bins_on_few_rows_leave_boosting_as_its_defaults_have_it(
    fit_of, plan, piles, monkeypatch
):
    def boosted():
        return fit_of(plan(piles[:150], config=load_protocol("quick"))).outcomes["Boosting"]

    with_fewer = boosted()
    monkeypatch.setattr(references, "_bins", lambda part: 255)
    assert with_fewer.nunique() > 2
    assert with_fewer.equals(boosted())


@pytest.mark.parametrize("keep_rows", [False, True])
def test_a_model_file_holds_rows_only_on_request(tmp_path, keep_rows):
    x = np.random.default_rng(0).normal(size=(60, 2))
    frame = pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "load": np.sin(x).sum(axis=1)})
    mcd_fit(frame, "load", protocol="gp", keep_rows=keep_rows, out=tmp_path / "m.mcd")
    posterior = (
        load(tmp_path / "m.mcd").parts[0].model.first.predictor.predictor.predictor.posterior
    )
    gaps = np.abs(posterior.z[:, None] - posterior.views.standardise(x)).max(axis=2)
    assert (gaps.min(axis=0) < 1e-3).mean() == keep_rows


@pytest.mark.parametrize("keep_rows", [False, True])
@pytest.mark.parametrize("key", ["method", "pool.second"])
def test_a_process_that_a_user_adds_keeps_rows_only_on_request(key, keep_rows):
    own = {f"{key}._target_": "mcd.baselines.gp.GaussianProcess"}
    config = load_protocol("linear" if key == "method" else "pool", own, keep_rows=keep_rows)
    assert (config.get("method") or config["pool"]["second"])["keep_rows"] is keep_rows


def test_the_word_no_is_not_taken_for_a_request_to_keep_rows(piles):
    with pytest.raises(InputError, match="keep_rows is True or False"):
        MCDropoutRegressor(keep_rows="no").fit(piles.drop(columns="load"), piles["load"])


def test_a_gaussian_process_suggests_by_drawing_functions():
    x = np.r_[np.linspace(0, 4, 30), np.linspace(8, 10, 15)]
    frame = pd.DataFrame({"x": x, "load": np.random.default_rng(0).normal(np.sin(2 * x), 0.1)})
    candidates = pd.DataFrame({"x": np.linspace(0.01, 9.99, 100)})
    chosen = mcd_fit(frame, "load", protocol="gp").suggest(candidates, "explore", count=2)["x"]
    assert chosen.between(4.5, 7.5).all()
    assert np.ptp(chosen) > 0.4  # as the first choice teaches all about its neighbours
