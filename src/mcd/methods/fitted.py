"""Trained dropout networks, and the predictive distribution that their passes give."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from mcd.engines import EngineName, choose_engine, load_engine
from mcd.engines.interface import Floats, Network
from mcd.methods.scaling import Scaling
from mcd.predictive import Array, Mixture
from mcd.settings import Device

if TYPE_CHECKING:
    from mcd.engines.network import DropoutNetwork


@dataclass(frozen=True, eq=False)
class FittedDropout:
    networks: tuple[Network, ...]  # alike but for their weights; their passes are pooled
    inputs: Scaling
    target: Scaling
    samples: int  # passes in all
    seed: int
    noise_scale: float = 1.0  # the standardised noise deviation, or a factor on a learned one
    engine: EngineName = "fused"
    device: Device = "cpu"

    @property
    def tau(self) -> float:
        """The precision of constant noise, in the target's own units."""
        return float((self.noise_scale * self.target.scale) ** -2)

    def predict(self, x: Array) -> Mixture:
        """[rows, inputs] -> one Gaussian for each pass and mixture component."""
        passes = math.ceil(self.samples / len(self.networks))
        return self._distribution(self._outputs(self.networks, x, passes))

    def predict_weight_averaged(self, x: Array) -> Array:
        """Standard dropout's point prediction, with every unit kept."""
        whole = tuple(replace(net, dropout=0.0, input_dropout=0.0) for net in self.networks)
        return self._distribution(self._outputs(whole, x, passes=1)).mean

    def torch_modules(self) -> list["DropoutNetwork"]:
        """Copies of the networks. They work on standardised inputs and targets."""
        from mcd.engines.torch_engine import to_module

        return [to_module(network) for network in self.networks]

    def _outputs(self, networks: tuple[Network, ...], x: Array, passes: int) -> Floats:
        engine, scaled = load_engine(self.engine, self.device), self.inputs.apply(x)
        outputs = [
            engine.sample(network, scaled, passes, self.seed + member)
            for member, network in enumerate(networks)
        ]
        return outputs[0] if len(outputs) == 1 else np.concatenate(outputs, axis=2)

    def _distribution(self, outputs: Floats) -> Mixture:
        """`outputs` is [outputs, rows, passes], and `Network` says what they mean."""
        noise_unit = self.noise_scale * self.target.scale
        if len(outputs) == 1:
            return Mixture(self.target.undo(outputs[0]), noise_unit)
        components = (len(outputs) + 1) // 3
        means, raw_stds, logits = np.split(outputs, [components, 2 * components])
        stds = np.exp(np.clip(raw_stds, -60, 0)) + np.maximum(raw_stds, 0)
        stds += self.networks[0].noise_floor
        weights: Any = 1.0
        if components > 1:
            logits = np.pad(logits, ((1, 0), (0, 0), (0, 0)))
            weights = _side_by_side(np.maximum(softmax(logits, axis=0), 1e-12))
        means = _side_by_side(means)
        return Mixture(self.target.undo(means), noise_unit * _side_by_side(stds), weights)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Everything but the engine, in a form that `numpy.savez` stores without pickle."""
        first = self.networks[0]
        values: dict[str, Any] = {
            "activation": first.activation,
            "dropout": first.dropout,
            "input_dropout": first.input_dropout,
            "noise_floor": first.noise_floor,
            "input_centre": self.inputs.centre,
            "input_scale": self.inputs.scale,
            "input_limit": self.inputs.limit or 0.0,
            "target_centre": self.target.centre,
            "target_scale": self.target.scale,
            "samples": self.samples,
            "seed": self.seed,
            "noise_scale": self.noise_scale,
        }
        for layer in range(len(first.weights)):
            values[f"weights_{layer}"] = [network.weights[layer] for network in self.networks]
            values[f"biases_{layer}"] = [network.biases[layer] for network in self.networks]
        return {name: np.asarray(value) for name, value in values.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "FittedDropout":
        layers = range(sum(name.startswith("weights_") for name in arrays))
        networks = tuple(
            Network(
                tuple(arrays[f"weights_{layer}"][member] for layer in layers),
                tuple(arrays[f"biases_{layer}"][member] for layer in layers),
                activation=arrays["activation"].item(),
                dropout=float(arrays["dropout"]),
                input_dropout=float(arrays["input_dropout"]),
                noise_floor=float(arrays["noise_floor"]),
            )
            for member in range(len(arrays["weights_0"]))
        )
        limit = float(arrays["input_limit"]) or None
        return cls(
            networks,
            inputs=Scaling(arrays["input_centre"], arrays["input_scale"], limit),
            target=Scaling(arrays["target_centre"], arrays["target_scale"]),
            samples=int(arrays["samples"]),
            seed=int(arrays["seed"]),
            noise_scale=float(arrays["noise_scale"]),
            engine=choose_engine("auto", networks[0].activation, "cpu"),
        )


def _side_by_side(components: Floats) -> Floats:
    """[components, rows, passes] -> [rows, components * passes]"""
    return components.transpose(1, 0, 2).reshape(components.shape[1], -1)
