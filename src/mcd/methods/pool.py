"""Dropout networks that differ, all kept, and weighted by their out-of-fold predictions.

A search trains many settings and keeps one. For the same time, a pool keeps them all.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mcd.contract import FitSummary
from mcd.datasets.splits import Split, make_fold
from mcd.engines import check_device
from mcd.errors import Diverged, InputError, suggest
from mcd.methods.dropout import SEARCHABLE, MCDropout
from mcd.methods.fitted import FittedDropout, FittedPool, join
from mcd.methods.trainer import Checkpoints, DropoutTrainer
from mcd.parts.outliers import wild_rows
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

    nested: tuple[FittedPool, ...]  # see `fit`

    @cached_property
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

    def fit(
        self, x: Array, y: Array, seed: int, folds: Sequence[Split] | None = None
    ) -> "DropoutPool":
        """Trains each member once for each fold, and weighs the members out of fold.

        Args:
            x: [rows, inputs], shuffled unless `folds` is given.
            y: [rows].
            seed: of the training.
            folds: two or more, in place of `train.folds` equal ones. They may differ in size and
                need not cover all rows. `nested[i]` is then a pool that is fair to judge on fold
                i's test rows: its networks did not train on them, and the other folds chose its
                checkpoints and weights.
        """
        check_device(self.settings.device)
        if len(y) < 2:
            raise InputError("a fit needs at least two rows: one to train on and one to validate.")
        count = self.settings.train.folds
        splits = folds or [make_fold(len(y), i, count) for i in range(count)]
        is_wild = wild_rows(x, y)
        # A fold that is all wild is a group or a period of its own, and no slip.
        is_wild &= not any(is_wild[rows].all() for one in splits for rows in (one.train, one.test))
        if is_wild.any():
            x, y, splits = x[~is_wild], y[~is_wild], [_without(is_wild, fold) for fold in splits]
        runs, least_scale = self._train_members(x, y, seed, splits)
        fits = {name: [run.best() for run in member] for name, member in runs.items()}
        held = [fold.test[: _MOST_WEIGHING_ROWS // len(splits)] for fold in splits]
        targets = y[np.concatenate(held)]
        unseen = {name: _out_of_fold(fit, [x[rows] for rows in held]) for name, fit in fits.items()}

        weights = _weigh(unseen, targets)
        pooled = pool([unseen[name] for name in weights], list(weights.values()))
        scale = max(coverage_scale(pooled, targets), least_scale)
        self.fitted = _assemble(fits, weights, scale)
        chosen: Point = {f"weight_{name}": weights.get(name, 0.0) for name in self.members}
        chosen |= {"noise_scale": scale, "wild_rows": int(is_wild.sum())}
        self.summary = FitSummary(self.engine_name, chosen)

        fold_of_row = np.repeat(np.arange(len(held)), [len(rows) for rows in held])

        def of_fold(index: int) -> FittedPool:
            rest = fold_of_row != index
            others = {
                name: Mixture(found.means[rest], found.stds[rest], found.weights[rest])
                for name, found in unseen.items()
            }
            alone = {name: [_stopped_by_others(member, index)] for name, member in runs.items()}
            return _assemble(alone, _weigh(others, targets[rest]), scale, share=1 / count)

        self.nested = tuple(map(of_fold, range(len(folds or ()))))
        return self

    def _train_members(
        self, x: Array, y: Array, seed: int, folds: Sequence[Split]
    ) -> tuple[dict[str, list[Checkpoints]], float]:
        """Those that did not diverge, and the least factor that their noise may be given."""
        runs = {}
        for name, point in progress_bar(self._shows_progress, "Training", self.members.items()):
            # By its name, so that adding or removing a member leaves the others as they were.
            own_seed = int(np.random.SeedSequence([seed, *name.encode()]).generate_state(1)[0])
            trainer = DropoutTrainer(self, x, y, own_seed)
            try:
                runs[name] = trainer.train_folds(x, y, point, folds)
            except Diverged:
                continue
        if not runs:
            raise Diverged.of("every member")
        return runs, trainer.least_noise_scale or 0.0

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


def _weigh(unseen: dict[str, Mixture], y: Array) -> dict[str, float]:
    """The weights of the members that are kept."""
    found = stacking_weights(list(unseen.values()), y)
    least = min(_LEAST_WEIGHT, found.max())
    total = found[found >= least].sum()
    return {name: float(w / total) for name, w in zip(unseen, found, strict=True) if w >= least}


def _assemble(
    fits: dict[str, list[FittedDropout]], weights: dict[str, float], scale: float, share: float = 1
) -> FittedPool:
    """With this factor on the noise, and this share of the passes, which go by weight."""
    parts = [
        (fit, weight * len(fit.networks) / len(fits[name]))
        for name, weight in weights.items()
        for fit in join(fits[name])
    ]
    members = (
        replace(fit, noise_scale=scale, samples=max(1, round(weight * share * fit.samples)))
        for fit, weight in parts
    )
    return FittedPool(tuple(members), tuple(weight for _, weight in parts))


def _out_of_fold(fits: list[FittedDropout], folds: list[Array]) -> Mixture:
    """The folds' rows in turn, each predicted by the network that left it out."""
    parts = []
    for fit, x in zip(fits, folds, strict=True):
        found = replace(fit, samples=_WEIGHING_PASSES).predict(x)
        parts.append(np.broadcast_arrays(found.means, found.stds, found.weights))
    return Mixture(*map(np.vstack, zip(*parts, strict=True)))


def _stopped_by_others(runs: Sequence[Checkpoints], index: int) -> FittedDropout:
    """One fold's network at the stage of training where the other folds' score best."""
    stages, others = len(runs[index].scores), (*runs[:index], *runs[index + 1 :])
    # Very short runs differ in their numbers of checkpoints.
    scores = [run.scores[np.linspace(0, len(run.scores) - 1, stages).astype(int)] for run in others]
    return runs[index].best(np.sum(scores, axis=0))


def _without(is_dropped: NDArray[np.bool_], fold: Split) -> Split:
    """The fold, in the row numbers of a table that lacks these rows."""
    numbers = np.cumsum(~is_dropped) - 1
    return Split(
        fold.index, *(numbers[rows[~is_dropped[rows]]] for rows in (fold.train, fold.test))
    )
