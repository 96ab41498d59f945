"""Methods that differ, weighted by their out-of-fold predictions.

A search trains many settings and keeps one. For the same time, a pool keeps all that help.
"""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mcd.errors import Diverged, InputError
from mcd.methods.candidates import GUIDE, Candidates, Runs, Weights
from mcd.methods.contract import PROBED_ROWS, Fit, Method
from mcd.methods.fitted import FittedPool
from mcd.methods.outliers import gross_outliers
from mcd.methods.widening import ProcessWidening, WidenedPool
from mcd.predictive import Array, Mask, Predictor
from mcd.progress import progress_bar
from mcd.search.space import Point
from mcd.search.summary import FitSummary
from mcd.splits.split import Split, make_fold

logger = logging.getLogger(__name__)

_MOST_WEIGHING_ROWS = 10_000
_LEAST_PROMISE = 0.45  # of an even share of the weight, on the first fold
_MOST_PROMISING = 5  # members that go on from the first fold, or half of a larger pool's
_MOST_DISAGREEMENT = 0.5  # so that a few odd rows cannot narrow every interval


@dataclass(frozen=True, eq=False, kw_only=True)
class Pool(Method):
    """Trains each member on one fold and the promising ones on the rest, and weighs them.

    Example:
        >>> from mcd.config.protocols import load_protocol
        >>> from mcd.methods.build import build_method
        >>> list(build_method(load_protocol("pool-low")).members)
        ['medium', 'screened', 'line', 'gp']
    """

    members: Mapping[str, Method]
    folds: int
    widening: float  # a factor on the standard deviation that is added away from the data
    classes: int  # how many the target has, or 0 if it is a number
    config: Mapping[str, Any]  # the settings that made it
    shows_progress: bool = False

    @property
    def identity(self) -> dict[str, Any]:
        engines = (member.identity.get("engine") for member in self.members.values())
        return {**self.config, "engine": _slowest(engines)}

    @property
    def default_engine(self) -> str:  # type: ignore[override]
        return _slowest(member.default_engine for member in self.members.values())

    @property
    def notes(self) -> Sequence[str]:
        notes = list(dict.fromkeys(note for one in self.members.values() for note in one.notes))
        if self.widening and not self.classes and GUIDE not in self.members:
            notes.append(
                f"Without the member '{GUIDE}', the pool is not widened away from its rows."
            )
        return notes

    def rehearse(self, x: Array, y: Array) -> None:
        for member in self.members.values():
            member.rehearse(x, y)

    def weight_bytes(self, inputs: int) -> int:
        return max(member.weight_bytes(inputs) for member in self.members.values())

    def fit(self, x: Array, y: Array, seed: int) -> Fit:
        if len(y) < 2:
            raise InputError("a fit needs at least two rows: one to train on and one to validate.")
        folds = [make_fold(len(y), index, self.folds) for index in range(self.folds)]
        return self._assemble(self._candidates(x, y, seed, folds), len(y))[0]

    def cross_fit(
        self, x: Array, y: Array, seed: int, folds: Sequence[Split], forecasts: Sequence[Split] = ()
    ) -> Fit:
        """Trains on these folds in place of its own, so predictors of held-out rows cost nothing.

        A fold's predictor has only the members that did not train on its test rows, and the other
        folds choose their checkpoints and weights. Its rows keep a small say: in the noise factor,
        in any `train.patience`, and for the first fold in which members go on.
        """
        candidates = self._candidates(x, y, seed, folds)
        fit, scale = self._assemble(candidates, len(y))
        nested = self._of_folds(candidates, scale)
        # Forecasters lack the latest rows, so they are a second pool. A calibration carries over
        # only between pools that scale their noise alike.
        later = self._of_folds(self._candidates(x, y, seed, forecasts), scale) if forecasts else []
        ratio = 1.0 if self.classes else _error_ratio(nested, x)
        return replace(fit, out_of_fold=nested, forecasters=later, error_ratio=ratio)

    def _candidates(self, x: Array, y: Array, seed: int, folds: Sequence[Split]) -> Candidates:
        is_outlier = self._outliers(x, y, folds)
        if is_outlier.any():
            x, y, folds = x[~is_outlier], y[~is_outlier], [_without(is_outlier, f) for f in folds]
        return self._train(x, y, seed, [replace(fold, index=at) for at, fold in enumerate(folds)])

    def _assemble(self, candidates: Candidates, rows: int) -> tuple[Fit, float]:
        """Pools the members of every fold, and gives the factor on their noise too."""
        weights = candidates.weights()
        scale = 1.0 if self.classes else candidates.noise_scale(weights)
        chosen: Point = {f"weight_{name}": _by_member(weights)[name] for name in self.members}
        chosen |= {"noise_scale": scale, "wild_rows": rows - candidates.rows}
        chosen["stopped_early"] = sum(w * one.is_stopped_early for one, w in weights.items())
        summary = FitSummary(
            self.identity["engine"], chosen, noise_refit=not self.classes, curves=candidates.curves
        )
        fitted = self._widened(candidates.assemble(weights, scale), candidates, 0)
        return Fit(fitted, summary), scale

    def _of_folds(self, candidates: Candidates, scale: float) -> list[FittedPool]:
        return [
            self._widened(candidates.of_fold(index, scale, 1 / self.folds), candidates, index)
            for index in range(candidates.folds)
        ]

    def _train(self, x: Array, y: Array, seed: int, folds: Sequence[Split]) -> Candidates:
        # Seeded by name, so that adding or removing a member leaves the others as they were.
        trainers = {n: one.fold_trainer(x, y, _seed_of(n, seed)) for n, one in self.members.items()}
        # Each class takes memory for every row and pass.
        most_rows = _MOST_WEIGHING_ROWS * 10 // max(self.classes, 10)
        held = [fold.test[: most_rows // len(folds)] for fold in folds]

        def train(names: Iterable[str], some: Sequence[Split], label: str) -> Runs:
            runs = {}
            for name in progress_bar(self.shows_progress, label, list(names)):
                with suppress(Diverged):
                    runs[name] = trainers[name](some)
            if not runs:
                raise Diverged.of("every member")
            return runs

        first = train(self.members, folds[:1], "Trying members")
        others = {name: runs for name, runs in first.items() if name != GUIDE} or first
        promising = _promising(_by_member(Candidates(others, x, y, held[:1]).weights_of_all()))
        going_on = (name for name in first if name in promising or name == GUIDE)
        rest = train(going_on, folds[1:], "Training")
        if self.widening and GUIDE in self.members and GUIDE not in rest:
            logger.warning(
                f"Warning: the member '{GUIDE}' diverged, so the pool is not widened away from its "
                "rows, and its intervals there may be far too narrow."
            )
        return Candidates({name: first[name] + rest[name] for name in rest}, x, y, held)

    def _outliers(self, x: Array, y: Array, folds: Sequence[Split]) -> Mask:
        is_outlier = np.zeros(len(y), bool) if self.classes else gross_outliers(x, y)
        # A fold of nothing else is a group or a period of its own, and no slip.
        is_whole = any(is_outlier[rows].all() for one in folds for rows in (one.train, one.test))
        return is_outlier & (not is_whole)

    def _widened(self, fitted: FittedPool, candidates: Candidates, fold: int) -> FittedPool:
        if not (self.widening and (guide := candidates.member(GUIDE, fold))):
            return fitted
        widening = ProcessWidening.of(*guide)
        return WidenedPool(**vars(fitted), widening=widening, strength=self.widening)


def _slowest(engines: Iterable[str | None]) -> str:
    return "torch" if "torch" in engines else "fused"


def _seed_of(name: str, seed: int) -> int:
    return int(np.random.SeedSequence([seed, *name.encode()]).generate_state(1)[0])


def _by_member(weights: Weights) -> dict[str, float]:
    totals: dict[str, float] = defaultdict(float)
    for one, weight in weights.items():
        totals[one.member] += weight
    return totals


def _promising(weights: dict[str, float]) -> list[str]:
    heaviest = sorted(weights, key=weights.__getitem__)[-max(_MOST_PROMISING, len(weights) // 2) :]
    return [n for n, w in weights.items() if n in heaviest and w >= _LEAST_PROMISE / len(weights)]


def _error_ratio(of_folds: Sequence[Predictor], x: Array) -> float:
    """Estimates how much smaller the standardised errors of all the folds' members together are.

    Let the folds' means differ with variance b, as a share of one fold's predictive variance.
    Pooling takes b off the squared error (Krogh and Vedelsby 1995) and adds b to the variance, so
    standardised errors shrink by √((1 - b) / (1 + b)), which is about 1 / (1 + b).
    """
    found = [predictor.predict(x[:: 1 + len(x) // PROBED_ROWS]) for predictor in of_folds]
    between = np.var([one.mean for one in found], axis=0)
    within = np.mean([one.variance for one in found], axis=0)
    return float(1 / (1 + np.minimum(between / within, _MOST_DISAGREEMENT).mean()))


def _without(is_dropped: Mask, fold: Split) -> Split:
    """Renumbers a fold for a table that lacks these rows."""
    numbers = np.cumsum(~is_dropped) - 1
    return Split(
        fold.index, *(numbers[rows[~is_dropped[rows]]] for rows in (fold.train, fold.test))
    )
