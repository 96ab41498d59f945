import pickle
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.utils.estimator_checks import parametrize_with_checks

import mcd
from mcd import InputError, MCDropoutRegressor


def draw(rows, seed):
    """In awkward units, with noise that grows tenfold along the first input."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 1, (rows, 2))
    noise = 100 + 900 * x[:, 0]
    return x * [1e-3, 1e5], rng.normal(5000 + 1000 * np.sin(6 * x[:, 0]), noise), noise


@pytest.fixture(scope="module")
def model():
    model = MCDropoutRegressor(members=2, trials=4, steps=1000, samples=100, random_state=0)
    return model.fit(*draw(5000, seed=0)[:2])


@parametrize_with_checks([MCDropoutRegressor(width=16, members=1, trials=1, steps=200, samples=16)])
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
    options = {"members": 2, "trials": 1, "steps": 50, "samples": 16, "random_state": 3}
    one, two = (MCDropoutRegressor(n_jobs=jobs, **options).fit(x, y) for jobs in (1, 2))
    np.testing.assert_array_equal(one.predict(x), two.predict(x))


def test_bad_arguments_are_named(model):
    x, y, _ = draw(10, seed=0)
    with pytest.raises(InputError, match="width cannot be 0"):
        MCDropoutRegressor(width=0).fit(x, y)
    with pytest.raises(InputError, match="between 0 and 1"):
        model.predict_interval(x, 90)


def test_every_public_name_is_in_the_manual():
    manual = (Path(__file__).parents[1] / "docs" / "python.md").read_text()
    methods = [name for name in vars(MCDropoutRegressor) if not name.startswith(("_", "set_"))]
    for name in [*mcd.__all__, *methods, *MCDropoutRegressor().get_params()]:
        assert re.search(rf"`(mcd\.)?{name}\b", manual), name
