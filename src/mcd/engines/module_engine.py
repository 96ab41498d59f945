"""The torch engine for a module of any kind, whose own layers draw their masks."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from mcd.engines.interface import Training
from mcd.engines.lockstep import on_first_thread
from mcd.engines.torch_engine import TorchEngine, batches, descend, mean_loss
from mcd.parts.modules import ModuleNetwork, seeded
from mcd.parts.networks import Network
from mcd.predictive import Floats


@dataclass(frozen=True)
class ModuleEngine:
    """A module may have `kl_divergence()` and `to_perceptron()`; see docs/extending.md."""

    device: str = "cpu"

    def train(
        self, start: ModuleNetwork, x: Floats, y: Floats, training: Training, seed: int
    ) -> list[Network]:
        return on_first_thread(lambda: self._train(start.to_module(), x, y, training, seed))

    def sample(self, network: ModuleNetwork, x: Floats, passes: int, seed: int) -> Floats:
        return on_first_thread(lambda: TorchEngine(self.device).sample(network, x, passes, seed))

    def _train(
        self, network: ModuleNetwork, x: Floats, y: Floats, training: Training, seed: int
    ) -> list[Network]:
        shuffler = torch.Generator(self.device).manual_seed(seed)
        divergence = getattr(network.module, "kl_divergence", lambda: 0.0)

        def losses() -> Iterator[Tensor]:
            for inputs, targets in batches(x, y, training, shuffler):
                if len(targets) == 1:  # which batch normalisation refuses, so the row is doubled
                    inputs, targets = inputs.repeat(2, 1), targets.repeat(2)
                yield mean_loss(network(inputs), targets, training) + divergence() / len(x)

        def snapshot() -> Network:
            network.zero_grad()
            copy = network.to_module().cpu().eval()
            trained: Network = getattr(copy.module, "to_perceptron", lambda: copy)()
            return trained

        network.to(self.device).train()
        with seeded(seed + 1, next(network.parameters()).device):
            checkpoints = descend(network, losses(), training, training.steps(len(x)))
            return [snapshot() for _ in checkpoints]
