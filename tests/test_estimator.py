import inspect
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import parametrize_with_checks

import mcd
from mcd import InputError, MCDropoutClassifier, MCDropoutRegressor
from mcd.benchmark.planning import make_plan
from mcd.config.compose import composer_for
from mcd.config.protocols import load_protocol
from mcd.model.estimator import _KEYS


def draw(rows, seed):
    """In awkward units, with noise that grows tenfold along the first input."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 1, (rows, 2))
    noise = 100 + 900 * x[:, 0]
    return x * [1e-3, 1e5], rng.normal(5000 + 1000 * np.sin(6 * x[:, 0]), noise), noise


@pytest.fixture(scope="module")
def model():
    overrides = {"model.noise": "input", "model.dropout": 0.01, "model.input_dropout": 0}
    overrides["search.folds"] = 1
    sizes = {"members": 2, "trials": 2, "steps": 600, "samples": 100}
    model = MCDropoutRegressor(protocol="bayesopt", overrides=overrides, random_state=0, **sizes)
    return model.fit(*draw(5000, seed=0)[:2])


SMALL_POOL = {
    f"pool.{name}": None for name in load_protocol("pool")["pool"] if name not in ("smooth", "line")
} | {"train.folds": 2, "train.checkpoints": 1}


@parametrize_with_checks(
    [
        MCDropoutRegressor(width=16, steps=100, overrides=SMALL_POOL),
        MCDropoutClassifier(width=16, steps=100, overrides=SMALL_POOL),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_intervals_cover_fresh_rows_and_follow_the_noise(model):
    x, y, noise = draw(3000, seed=1)
    lower, upper = model.predict_interval(x, 0.9)
    assert 0.87 <= np.mean((lower <= y) & (y <= upper)) <= 0.93
    _, std = model.predict(x, return_std=True)
    for rows in (noise < 300, noise > 800):
        assert std[rows].mean() == pytest.approx(noise[rows].mean(), rel=0.15)


def test_samples_and_the_distribution_agree_with_the_prediction(model):
    x = draw(5, seed=1)[0]
    mean, std = model.predict(x, return_std=True)
    mixture, samples = model.predict_distribution(x), model.sample_y(x, 20_000)
    np.testing.assert_allclose([mixture.mean, mixture.std], [mean, std])
    assert (np.abs(samples.mean(axis=1) - mean) < 0.03 * std).all()
    np.testing.assert_allclose(samples.std(axis=1), std, rtol=0.03)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(x), mean)


def test_the_torch_modules_give_the_prediction_as_the_manual_says(model):
    x, y = draw(20, seed=1)[0], draw(5000, seed=0)[1]
    inputs, generator = torch.from_numpy(model.standardise(x)), torch.Generator().manual_seed(0)
    passes = torch.cat([net.sample(inputs, 500, generator) for net in model.torch_modules()])
    mean, std = model.predict(x, return_std=True)
    assert (np.abs(y.mean() + y.std() * passes[..., 0].mean(0).numpy() - mean) < 0.2 * std).all()


def test_threads_do_not_change_the_answer():
    x, y, _ = draw(50, seed=0)
    options = {"steps": 50, "samples": 16, "random_state": 3, "overrides": SMALL_POOL}
    one, two = (MCDropoutRegressor(n_jobs=jobs, **options).fit(x, y) for jobs in (1, 2))
    np.testing.assert_array_equal(one.predict(x), two.predict(x))


def test_bad_arguments_are_named(model):
    x, y, _ = draw(10, seed=0)
    with pytest.raises(InputError, match="width cannot be 0"):
        MCDropoutRegressor(width=0).fit(x, y)
    with pytest.raises(InputError, match="between 0 and 1"):
        model.predict_interval(x, 90)


def test_a_tuned_classifier_finds_the_true_chances_and_is_least_sure_off_the_data():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1500, 2)) * [1e3, 1e-3]
    chances = 1 / (1 + np.exp(-x[:, 0] / 500))
    y = np.where(rng.random(1500) < chances, "pass", "fail")
    model = MCDropoutClassifier(
        protocol="strong", members=2, trials=3, steps=300, samples=100, random_state=0
    )
    assert list(model.fit(x, y).classes_) == ["fail", "pass"]
    assert np.abs(model.predict_proba(x)[:, 1] - chances).mean() < 0.04
    near, far = model.mutual_information([[0, 0], [0, 1]])
    assert 0 < near < far


def test_every_public_name_is_in_the_manual():
    manual = (Path(__file__).parents[1] / "docs" / "reference.md").read_text()
    kinds = MCDropoutRegressor, MCDropoutClassifier, MCDropoutClassifier.__bases__[1]
    methods = [name for kind in kinds for name in vars(kind) if not name.startswith(("_", "set_"))]
    for name in [*mcd.__all__, *methods, *MCDropoutRegressor().get_params()]:
        assert re.search(rf"`(mcd\.)?{name}\b", manual), name


def tiny(**options):
    return MCDropoutRegressor(protocol="quick", steps=20, samples=8, random_state=0, **options)


def test_the_protocol_decides_every_size_by_default():
    params = MCDropoutRegressor(protocol="strong").get_params()
    assert {params[name] for name in _KEYS} == {None}


def awkward(rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {"depth": rng.uniform(1, 9, rows), "soil": rng.choice(["clay", "sand"], rows)}
    )
    frame["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(99, size=rows), "D")
    y = rng.normal(20 + 3 * frame["depth"] + 30 * (frame["soil"] == "sand"))
    return frame.assign(depth=frame["depth"].mask(frame.index % 9 == 0)), y


def test_the_regressor_gives_what_mcd_fit_gives():
    (x, y), (new, _) = awkward(80, 0), awkward(9, 1)
    estimator = MCDropoutRegressor(protocol="pool-low", random_state=4).fit(x, y)
    expected = mcd.fit(x.assign(y=y), "y", effort="low", seed=4).predict(new, 0.8)
    found = *estimator.predict(new, return_std=True), *estimator.predict_interval(new, 0.8)
    np.testing.assert_array_equal(np.transpose(found), expected[["mean", "std", "lower", "upper"]])


def test_the_classifier_gives_what_mcd_fit_gives():
    (x, y), (new, _) = awkward(80, 0), awkward(9, 1)
    labels = np.where(y > 50, "high", "low")
    estimator = MCDropoutClassifier(protocol="quick", random_state=4).fit(x, labels)
    expected = mcd.fit(x.assign(y=labels), "y", quick=True, seed=4).predict(new)
    np.testing.assert_array_equal(estimator.predict_proba(new), expected[["p_high", "p_low"]])


def test_a_frames_row_of_nothing_but_gaps_keeps_its_place():
    x, y = awkward(40, 0)
    x.iloc[[0, 5, 39]] = None
    model = tiny().fit(x, y)
    np.testing.assert_array_equal(model.predict(x)[[0, 6]], [*model.predict(x[5:7])])


def test_both_estimators_default_to_the_protocol_of_mcd_fit():
    default = inspect.signature(mcd.fit).parameters["protocol"].default
    assert MCDropoutRegressor().protocol == MCDropoutClassifier().protocol == default


@pytest.mark.parametrize("copy", [clone, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_protocol_decides_only_what_is_not_given_even_in_a_copy(copy):
    x, y, _ = draw(20, seed=0)
    for options, sizes in [({}, (2, 50, 1)), ({"depth": 2}, (2, 50, 50, 1))]:
        (module,) = copy(tiny(**options)).fit(x, y).torch_modules()
        assert module.sizes == sizes


def test_a_grid_search_can_choose_between_protocols():
    x = np.random.default_rng(0).normal(size=(40, 2))
    grid = [{"protocol": ["linear"]}, {"protocol": ["quick"], "steps": np.array([1])}]
    search = GridSearchCV(MCDropoutRegressor(), grid, cv=2, error_score="raise").fit(x, x[:, 0])
    assert search.best_params_ == {"protocol": "linear"}
    assert search.best_score_ > 0.99
    with pytest.raises(InputError, match="no dropout networks"):
        search.best_estimator_.torch_modules()


@pytest.mark.parametrize("protocol", ["strong", "concrete", "bbb", "pool-low"])
def test_run_and_the_estimator_build_the_same_method(protocol):
    run = make_plan(composer_for(), {"protocol": protocol})[0].build()
    assert MCDropoutRegressor(protocol=protocol, keep_rows=True)._build().identity == run.identity


@pytest.mark.parametrize(("protocol", "in_a_run"), [("pool", 1000), ("quick", 500)])
def test_a_model_of_a_table_takes_fewer_passes_unless_told_otherwise(protocol, in_a_run):
    assert make_plan(composer_for(), {"protocol": protocol})[0].config["samples"] == in_a_run
    assert load_protocol(protocol)["samples"] == 60
    assert load_protocol(protocol, {"samples": 7})["samples"] == 7


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"protocol": "strnog"}, "Did you mean 'strong'?"),
        ({"protocol": "linear", "depth": 3}, "model.depth has no effect"),
        ({"protocol": "linear", "trials": 3}, "search.trials has no effect"),
        ({"overrides": {"epochs": 3}}, "Did you mean 'train.epochs'?"),
        ({"overrides": {"xyz": 3}}, "no key 'xyz'"),
        ({"overrides": {"seed": 3}}, "seed is a key of `mcd run` alone"),
        ({"overrides": ["model.width=3"]}, "overrides is a dict"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        MCDropoutRegressor(**options).fit(*draw(10, seed=0)[:2])


def test_a_choice_is_searched_only_for_a_null_setting_and_warns_otherwise():
    x, y, _ = draw(20, seed=0)
    space = {"search.space.activation": ("tanh", "silu")}
    with pytest.warns(UserWarning, match="search.space.activation has no effect"):
        assert "activation" not in tiny(overrides=space).fit(x, y).chosen_
    model = tiny(overrides=space | {"model.activation": None}).fit(x, y)
    assert model.torch_modules()[0].activation == model.chosen_["activation"] != "relu"


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
def test_a_gap_in_a_target_of_objects_is_called_one(gap):
    x, y, _ = draw(10, seed=0)
    with pytest.raises(ValueError, match="contains NaN"):
        tiny().fit(x, pd.Series([*y[1:], gap], dtype=object))


def test_a_sparse_one_hot_encoding_gives_what_a_dense_one_does():
    x, y = np.arange(40).reshape(-1, 1) % 8, np.arange(40.0) % 8
    sparse, dense = (
        make_pipeline(encoder, tiny()).fit(x, y).predict(x)
        for encoder in (OneHotEncoder(), OneHotEncoder(sparse_output=False))
    )
    np.testing.assert_array_equal(sparse, dense)


@pytest.mark.parametrize("overrides", [{}, {"model.activation._target_": torch.nn.Mish}])
def test_torchs_default_dtype_changes_no_sample(overrides):
    x, y, _ = draw(20, seed=0)
    model = tiny(overrides=overrides).fit(x, y)
    inputs = torch.from_numpy(model.standardise(x))

    def sample():
        return model.torch_modules()[0].sample(inputs, 3, torch.Generator().manual_seed(0))

    single = sample()
    torch.set_default_dtype(torch.float64)
    try:
        assert torch.equal(sample(), single)
        assert np.isfinite(
            tiny(overrides=overrides | {"engine": "torch"}).fit(x, y).predict(x)
        ).all()
    finally:
        torch.set_default_dtype(torch.float32)


def test_dir_lists_the_public_names():
    assert {"InputError", "MCDropoutRegressor", "Mixture", "run"} <= set(dir(mcd))
