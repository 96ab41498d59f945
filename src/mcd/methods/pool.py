"""Dropout networks that differ, all kept, and weighted by their out-of-fold predictions.

A search trains many settings and keeps one. For the same time, a pool keeps them all.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from mcd.contract import FitSummary
from mcd.datasets.splits import make_fold
from mcd.engines import check_device
from mcd.errors import Diverged, InputError, suggest
from mcd.methods.dropout import SEARCHABLE, MCDropout
from mcd.methods.fitted import FittedDropout, FittedPool
from mcd.methods.trainer import DropoutTrainer
from mcd.parts.pool import coverage_scale, pool, stacking_weights
from mcd.predictive import Array, Mixture
from mcd.progress import progress_bar
from mcd.schema import flatten, parse
from mcd.search.space import Point, Space
from mcd.settings import DropoutSettings

_MOST_WEIGHING_ROWS = 10_000
_WEIGHING_PASSES = 12
_LEAST_WEIGHT = 0.02  # a fainter member would cost passes, and could be far from the rest


class DropoutPool(MCDropout):
    """Takes what `MCDropout` takes, with the members under `pool`. See configs/protocol/pool.yaml.

    Example:
        >>> from mcd.planning.protocols import load_protocol
        >>> DropoutPool(load_protocol("pool")).members["smooth"]["dropout"]
        0.05
    """

    @property
    def members(self) -> dict[str, Point]:
        """Each one's values for the null settings. Those that it leaves out take their defaults."""
        defaults = {k: v for group in SEARCHABLE.values() for k, v in vars(group).items()}
        leaves = (key.rpartition(".")[2] for key in flatten(self._searchable))
        known = list(dict.fromkeys([*defaults, *leaves]))
        given = parse(DropoutSettings, {"pool": self._config["pool"]}).pool or {}
        for name, point in given.items():
            for key in (key for key in point or () if key not in known):
                raise InputError(f"pool.{name}.{key} names no setting. {suggest(key, known)}")
        return {name: defaults | point for name, point in given.items() if point is not None}

    def fit(self, x: Array, y: Array, seed: int) -> "DropoutPool":
        """x is [rows, inputs] and y is [rows], shuffled. Each network leaves out one fold."""
        check_device(self.settings.device)
        if len(y) < 2:
            raise InputError("a fit needs at least two rows: one to train on and one to validate.")
        fits, least_scale = self._train_members(x, y, seed)
        folds = self.settings.train.folds
        held = [
            make_fold(len(y), i, folds).test[: _MOST_WEIGHING_ROWS // folds] for i in range(folds)
        ]
        targets = y[np.concatenate(held)]
        unseen = {name: _out_of_fold(fit, [x[rows] for rows in held]) for name, fit in fits.items()}

        found = stacking_weights(list(unseen.values()), targets)
        least = min(_LEAST_WEIGHT, found.max())
        total = found[found >= least].sum()
        weights = {
            name: float(w / total) for name, w in zip(fits, found, strict=True) if w >= least
        }
        pooled = pool([unseen[name] for name in weights], list(weights.values()))
        scale = max(coverage_scale(pooled, targets), least_scale)

        # The passes are shared out by weight.
        members = (
            replace(fits[name], noise_scale=scale, samples=max(1, round(w * fits[name].samples)))
            for name, w in weights.items()
        )
        self.fitted = FittedPool(tuple(members), tuple(weights.values()))
        chosen: Point = {f"weight_{name}": weights.get(name, 0.0) for name in self.members}
        self.summary = FitSummary(self.engine_name, chosen | {"noise_scale": scale})
        return self

    def _train_members(
        self, x: Array, y: Array, seed: int
    ) -> tuple[dict[str, FittedDropout], float]:
        """Those that did not diverge, and the least factor that their noise may be given."""
        fits = {}
        for name, point in progress_bar(self._shows_progress, "Training", self.members.items()):
            # By its name, so that adding or removing a member leaves the others as they were.
            own_seed = int(np.random.SeedSequence([seed, *name.encode()]).generate_state(1)[0])
            trainer = DropoutTrainer(self, x, y, own_seed)
            try:
                fits[name] = trainer.train(x, y, point, "final")
            except Diverged:
                continue
        if not fits:
            raise Diverged.of("every member")
        return fits, trainer.least_noise_scale or 0.0

    def _points(self) -> Iterable[Point]:
        if not (members := self.members):
            raise InputError("a pool needs at least one member.")
        reached = []
        for name, point in members.items():
            try:
                reached.append(self.settings_at(point))
                if reached[-1].model.dropout is None:
                    raise InputError(f"it needs a drop rate, such as pool.{name}.dropout=0.05.")
            except InputError as error:
                raise InputError(f"in the pool's member '{name}', {error}") from None
        if any(settings.model.has_tau for settings in reached):
            raise InputError("a pool's members learn their noise, so it needs model.noise=input.")
        folds = reached[0].train.folds
        if folds == 1 or any({s.train.folds, s.model.members} != {folds} for s in reached):
            raise InputError(
                "a pool trains each member once for each fold, so it needs one train.folds above "
                "1, and model.members equal to it."
            )
        return members.values()

    def _open_space(self) -> Space:
        return {}


def _out_of_fold(fitted: FittedDropout, folds: list[Array]) -> Mixture:
    """The folds' rows in turn, each predicted by the network that left it out."""
    parts = []
    for network, x in zip(fitted.networks, folds, strict=True):
        found = fitted.sample(network, fitted.encoding.apply(x), _WEIGHING_PASSES, fitted.seed)
        parts.append(np.broadcast_arrays(found.means, found.stds, found.weights))
    return Mixture(*map(np.vstack, zip(*parts, strict=True)))
