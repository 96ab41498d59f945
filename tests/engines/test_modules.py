"""However a module draws its masks, each pass is one function with masks of its own."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

from mcd.engines.interface import Training
from mcd.engines.module_engine import ModuleEngine
from mcd.errors import InputError
from mcd.parts import modules
from mcd.parts.settings import ModelSettings

RATE, WIDTH = 0.3, 24
X = np.random.default_rng(0).normal(size=(129, 3)).astype(np.float32)
Y = X.sum(axis=1)


class Plain(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.last = nn.Linear(3, WIDTH), nn.Linear(WIDTH, 1)
        self.drop = nn.Dropout(RATE)

    def forward(self, x):
        return self.head(self.first(x).relu())

    def head(self, hidden):
        return self.last(self.drop(hidden))


class SharedMask(Plain):
    def head(self, hidden):
        return self.last(hidden * self.drop(torch.ones(WIDTH)))


class DropConnect(Plain):
    def head(self, hidden):
        return functional.linear(hidden, self.drop(self.last.weight), self.last.bias)


class PartlyShared(Plain):
    def head(self, hidden):
        own = self.drop(hidden[:, :12])
        return self.last(torch.cat([own, hidden[:, 12:] * self.drop(torch.ones(12))], dim=1))


class Branching(SharedMask):
    """It reads a value, which vmap cannot."""

    def head(self, hidden):
        assert hidden.min().item() >= 0
        return super().head(hidden)


class Functional(Plain):
    def head(self, hidden):
        return self.last(functional.dropout(hidden, RATE, self.training))


class Mixed(Functional):
    def head(self, hidden):
        self.drop.p = 1e-4
        return super().head(self.drop(hidden))


class AlwaysOn(Plain):
    def head(self, hidden):
        return self.last(functional.dropout(hidden, RATE, training=True))


class Normalised(Functional):
    def __init__(self, running=True):
        super().__init__()
        self.first = nn.Sequential(self.first, nn.BatchNorm1d(WIDTH, track_running_stats=running))


class Attending(Plain):
    """vmap has no quick rule for this attention, and warns of it."""

    def head(self, hidden):
        tokens = hidden.view(-1, 1, 4, 6)
        attended = functional.scaled_dot_product_attention(tokens, tokens, tokens)
        return super().head(attended.flatten(1))


class Transformer(Plain):
    def __init__(self):
        super().__init__()
        self.layer = nn.TransformerEncoderLayer(6, 2, 8, RATE, batch_first=True)

    def head(self, hidden):
        return self.last(self.layer(hidden.view(-1, 4, 6)).flatten(1))


class BatchStatistics(Normalised):
    def __init__(self):
        super().__init__(running=False)
        nn.init.zeros_(self.last.weight)


class NumpyMask(Plain):
    generator = np.random.default_rng(0)

    def head(self, hidden):
        return super().head(hidden * torch.tensor(self.generator.random(WIDTH) > RATE))


@pytest.fixture
def start(monkeypatch):
    monkeypatch.setattr(modules, "_check_arguments", lambda *_: None)

    def network_of(kind, input_dropout=0.0):
        monkeypatch.setattr(modules, "build_part", lambda *_, **__: kind())
        model = ModelSettings(module={"_target_": "a.B"}, dropout=RATE, input_dropout=input_dropout)
        return modules.ModuleNetwork.start(model, inputs=3, outputs=1, seed=0)

    return network_of


def sample(network, x, passes):
    """[rows, passes]"""
    return ModuleEngine().sample(network, x, passes, seed=0)[0]


SAMPLED = [Plain, SharedMask, DropConnect, PartlyShared, Branching, Functional, Mixed, Normalised]


@pytest.mark.parametrize("kind", [*SAMPLED, AlwaysOn])
def test_the_passes_have_the_variance_of_the_masks(start, kind):
    network = start(kind)
    with torch.no_grad():
        terms = network.module.first(torch.tensor(X[:1])).relu() * network.module.last.weight
    variance = terms.square().sum().item() * RATE / (1 - RATE)
    assert sample(network, X[:1], 600).var() == pytest.approx(variance, rel=0.15)


@pytest.mark.parametrize("kind", SAMPLED)
def test_a_row_meets_the_same_masks_alone_as_among_others(start, kind):
    network = start(kind, input_dropout=0.2)
    np.testing.assert_allclose(
        sample(network, X[:4], 9)[2:3], sample(network, X[2:3], 9), atol=1e-6
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", [Plain, Attending, Transformer])
def test_a_row_meets_the_same_masks_in_any_part_of_a_long_table(start, kind):
    network = start(kind, input_dropout=0.2)
    together = sample(network, X[:17], 2100)  # in two blocks of passes, and eight rows at a time
    for row in (0, 9, 16):
        np.testing.assert_allclose(together[[row]], sample(network, X[[row]], 2100), atol=1e-5)


def test_threads_that_sample_together_disturb_neither_each_other_nor_the_caller(start):
    network = start(Plain)
    expected, state = sample(network, X, 2048), torch.get_rng_state()
    with ThreadPoolExecutor(4) as threads:
        for found in threads.map(lambda _: sample(network, X, 2048), range(16)):
            np.testing.assert_array_equal(found, expected)
    assert torch.equal(torch.get_rng_state(), state)


def test_a_plain_module_takes_several_rows_passes_in_one_call(start):
    network, batches = start(Plain), []
    network.register_forward_hook(lambda _, inputs, __: batches.append(len(inputs[0])))
    sample(network, X[:2], 100)
    assert batches == [100]


@pytest.mark.parametrize("kind", SAMPLED)
def test_weight_averaging_keeps_every_unit(start, kind):
    network = start(kind, input_dropout=0.2)
    plain = network.module.last(network.module.first(torch.tensor(X[:4])).relu()).detach()
    assert network.can_keep_every_unit
    np.testing.assert_allclose(sample(network.without_dropout(), X[:4], 1), plain, atol=1e-6)


def test_dropout_that_ignores_the_mode_cannot_keep_every_unit(start):
    assert not start(AlwaysOn).can_keep_every_unit


@pytest.mark.parametrize(
    ("kind", "cause"),
    [(BatchStatistics, "depends on the other rows"), (NumpyMask, "torch's global generator")],
)
def test_what_cannot_be_sampled_is_refused_with_the_cause(start, kind, cause):
    with pytest.raises(InputError, match=cause):
        start(kind)


@pytest.mark.parametrize("kind", [Plain, Normalised])
def test_one_row_beyond_a_whole_batch_changes_little(start, kind):
    def error(rows, epochs):
        training = Training(epochs, 128, 0.03, "cosine")
        (network,) = ModuleEngine().train(start(kind), X[:rows], Y[:rows], training, seed=0)
        return np.std(sample(network.without_dropout(), X[:40], 1)[:, 0] - Y[:40])

    assert error(129, epochs=40) == pytest.approx(error(128, epochs=80), abs=0.05)


def test_batch_normalisation_of_single_rows_is_refused(start):
    with pytest.raises(InputError, match="batch_size above 1"):
        ModuleEngine().train(start(Normalised), X, Y, Training(1, 1, 0.01, "constant"), seed=0)
