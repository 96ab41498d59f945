import math

import numpy as np
import pytest
import torch
from scipy.special import erf
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct

from mcd.experiments import kernel
from mcd.parts.perceptron_module import DropoutNetwork


@pytest.mark.parametrize(
    ("closed_form", "activation"),
    [(kernel.arc_cosine, lambda z: np.maximum(z, 0)), (kernel.arcsine, erf)],
)
def test_closed_forms_match_quadrature(closed_form, activation):
    x = np.array([-2.0, 0.0, 0.3, 1.5])
    w, b = (axis.ravel() for axis in np.meshgrid(*[np.linspace(-7, 7, 401)] * 2))
    density = np.exp(-(w**2 + b**2) / 2)
    units = activation(np.outer(x, w) + b)
    integral = units * density @ units.T / density.sum()
    assert closed_form(x, x[:3]) == pytest.approx(integral[:, :3], abs=1e-3)


@pytest.mark.parametrize("activation", kernel.KERNELS)
def test_a_hundred_times_the_units_give_a_tenth_of_the_error(activation):
    generator = torch.Generator().manual_seed(0)
    narrow, wide = (kernel.covariance_error(activation, k, 150, generator) for k in (16, 1600))
    assert narrow / wide == pytest.approx(10, rel=0.25)


def test_gp_posterior_matches_scikit_learn():
    x, y = np.array([-1.0, 0.5, 2.0]), np.array([0.3, -0.2, 1.0])
    reference = GaussianProcessRegressor(DotProduct(1.0), alpha=0.25, optimizer=None)
    expected = reference.fit(x[:, None], y).predict(kernel.GRID[:, None], return_std=True)
    np.testing.assert_allclose(kernel.gp_posterior(np.outer, x, y, 0.5), expected, atol=1e-9)


def test_prior_penalty_is_the_papers_in_its_own_parameters():
    network = DropoutNetwork([1, 4, 1], dropout=0.2)
    keep, m = 0.8, 3.0
    values = (1, keep * m / math.sqrt(4), 2, 5)
    for parameter, value in zip([*network.weights, *network.biases], values, strict=True):
        torch.nn.init.constant_(parameter, value)
    assert kernel.prior_penalty(network).item() == pytest.approx(4 + 4 * keep * m**2 + 16 + 25)
