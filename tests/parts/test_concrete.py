import math

import numpy as np
import pytest
import torch

from mcd import MCDropoutRegressor
from mcd.parts.concrete import ConcreteNetwork, ProfiledNoise

SHAPE = {"depth": 1, "width": 3, "activation": "relu"}


def test_the_kl_term_by_hand():
    network = ConcreteNetwork(2, 1, 0.2, prior_lengthscale=3.0, temperature=0.1, **SHAPE)
    for weights in network.perceptron.weights:
        weights.data.fill_(0.4)
    # Nine weights, each 0.4 / 0.8 in the paper's terms, and five units that can be dropped.
    entropy = -0.2 * math.log(0.2) - 0.8 * math.log(0.8)
    by_hand = 3.0**2 * 0.8 / 2 * 9 * 0.5**2 - 5 * entropy
    assert network.kl_divergence().item() == pytest.approx(by_hand, rel=1e-5)


def test_relaxed_masks_drop_at_the_rate_and_pass_a_gradient_to_it():
    torch.manual_seed(0)
    network = ConcreteNetwork(2, 1, 0.3, prior_lengthscale=1.0, temperature=0.1, **SHAPE)
    masks = torch.cat(network.relaxed_masks(20_000), dim=1)
    assert (masks < 0.5 / 0.7).float().mean().item() == pytest.approx(0.3, abs=0.005)
    assert masks.mean().item() == pytest.approx(1, abs=0.01)
    masks.square().mean().backward()
    assert (network.logits.grad > 0).all()  # a higher rate makes the masks vary more


def test_profiled_noise_has_the_gradient_of_the_likelihood_at_its_best_tau():
    outputs, y = torch.tensor([[1.0], [4.0]], requires_grad=True), torch.tensor([0.0, 1.0])
    ProfiledNoise().loss(outputs, y, 0.0).sum().backward()
    np.testing.assert_allclose(outputs.grad.ravel(), [1 / 5, 3 / 5], rtol=1e-5)  # the variance is 5


def test_learnt_rates_fall_as_the_rows_grow():
    def rate(rows):
        x, noise = np.random.default_rng(0).normal(size=(2, rows))
        overrides = {"train.learning_rate": 0.05, "model.width": 16}
        model = MCDropoutRegressor(protocol="concrete", steps=150, overrides=overrides)
        return model.set_params(random_state=0).fit(x[:, None], 2 * x + noise).chosen_["dropout"]

    assert rate(10) > 0.3 > 0.1 > rate(1000)
