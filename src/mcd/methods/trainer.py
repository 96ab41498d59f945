"""Puts the parts together, and fits dropout networks to rows at one point of a search."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from mcd.datasets.splits import Rows, Split, make_fold
from mcd.engines import load_engine, map_fits, weight_bytes
from mcd.engines.interface import Training
from mcd.errors import Diverged
from mcd.methods.fitted import FittedDropout
from mcd.methods.prior import describe_prior
from mcd.metrics import crps
from mcd.parts.encodings import fit_encoding
from mcd.parts.likelihoods import build_likelihood, grade_floor
from mcd.parts.networks import Network, build_network
from mcd.parts.scaling import Scaling
from mcd.predictive import Array, Floats
from mcd.search.space import Point
from mcd.search.tuner import MOST_VALIDATION_ROWS, Stage, Trainer
from mcd.settings import DropoutSettings

if TYPE_CHECKING:
    from mcd.methods.dropout import MCDropout

_NOISE_FLOOR = 1e-3  # of the target's standard deviation

Run = tuple[Sequence[Network], Array]  # one network's checkpoints, and their scores


class DropoutTrainer(Trainer[FittedDropout]):
    def __init__(self, method: "MCDropout", x: Array, y: Array, seed: int) -> None:
        """x and y are all of a fit's training rows, of which each call of `train` gets some."""
        self._method, self._unit = method, float(Scaling.of(y).scale)
        self._seed = seed  # shared by all trials, so that their scores differ by settings alone
        model = method.settings.model
        self._nbytes = x.nbytes + weight_bytes(model, x.shape[1])
        if model.tau is None:
            # Narrowing learnt noise would take it under its floor.
            self.least_noise_scale = float(not model.has_tau and grade_floor(y) > 0)

    def train(self, x: Array, y: Array, point: Point, stage: Stage) -> FittedDropout:
        settings = self._decide(point)
        members = 1 if stage == "trial" else settings.model.members
        folds = [_rows_of(member, len(y), settings.train.folds) for member in range(members)]
        return self._train(x, y, settings, stage, folds)[0]

    def train_folds(
        self, x: Array, y: Array, point: Point, folds: Sequence[Split]
    ) -> tuple[FittedDropout, FittedDropout]:
        """A network for each fold, stopped by its own test rows, and by the other folds' instead.

        The first is for use. The second is for judging, as no row has steered its own network.
        """
        rows = [(fold.train, fold.test[-MOST_VALIDATION_ROWS:]) for fold in folds]
        fitted, runs = self._train(x, y, self._decide(point), "final", rows)
        nested = (_chosen_by_others(runs, index) for index in range(len(runs)))
        return fitted, replace(fitted, networks=tuple(nested))

    def _train(
        self,
        x: Array,
        y: Array,
        settings: DropoutSettings,
        stage: Stage,
        folds: Sequence[tuple[Rows | slice, Rows | slice]],
    ) -> tuple[FittedDropout, list[Run]]:
        model, device, engine = settings.model, settings.device, self._method.engine_name
        members = len(folds)
        sampling_seed, *seeds = (
            np.random.SeedSequence(self._seed).generate_state(1 + members).tolist()
        )
        encoding, target = fit_encoding(model, x, y, self._seed), Scaling.of(y)
        inputs, targets = encoding.apply(x), target.apply(y)
        fitted = FittedDropout(
            encoding,
            (),
            build_likelihood(model),
            target,
            samples=settings.samples if stage == "final" else settings.search.samples,
            seed=sampling_seed,
            noise_floor=max(_NOISE_FLOOR, grade_floor(y) / float(target.scale)),
            noise_scale=float(model.tau**-0.5 / target.scale) if model.tau else 1.0,
            engine=engine,
            device=device,
        )

        def train_member(member: int) -> Run:
            (kept, held), seed = folds[member], seeds[member]
            rows = len(targets[kept])
            training = replace(
                Training.of(settings.train, rows),
                weight_decay=describe_prior(model, rows)["weight_decay"],
                decoupled_decay=model.decoupled_decay,
                input_lasso=model.input_lasso,
                likelihood=fitted.likelihood,
                noise_floor=fitted.noise_floor,
            )
            start = build_network(model, inputs.shape[1], training.likelihood.outputs, seed)
            checkpoints = load_engine(engine, start, device).train(
                start, inputs[kept], targets[kept], training, seed + 1
            )
            return checkpoints, _checkpoint_scores(checkpoints, fitted, inputs[held], y[held])

        # Without a pool of threads, the main thread hears Ctrl-C at once.
        if min(self._method.threads, members) == 1 or device == "cuda":
            runs = map_fits(train_member, range(members), device)
        else:
            with ThreadPoolExecutor(self._method.threads) as threads:
                runs = list(threads.map(train_member, range(members)))
        best = tuple(checkpoints[int(scores.argmin())] for checkpoints, scores in runs)
        return replace(fitted, networks=best), runs

    def describe(self, point: Point, rows: int, fitted: FittedDropout | None) -> Point:
        model = self._decide(point).model
        solved_tau = fitted.tau if fitted and model.has_tau else None
        learnt = fitted.learnt if fitted else {}
        return {**point, **describe_prior(model, rows, solved_tau), **learnt}

    def map(self, fit: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        return map_fits(fit, items, self._method.settings.device, self._nbytes)

    def _decide(self, point: Point) -> DropoutSettings:
        """The point's settings, with those filled in that follow from others or from the unit."""
        settings = self._method.settings_at(point)
        model, search, derived = settings.model, settings.search, {}
        if model.input_dropout is None:
            derived["input_dropout"] = model.dropout
        # A range of tau, and the search's length-scale, are for the standardised target.
        if model.tau and "tau" in point and search.strategy == "gp":
            derived["tau"] = model.tau / self._unit**2
        if search.lengthscale and model.weight_decay is None and not model.lengthscale:
            derived["lengthscale"] = search.lengthscale / self._unit
        return replace(settings, model=replace(model, **derived))  # type: ignore[arg-type]


def _rows_of(member: int, rows: int, folds: int) -> tuple[Rows | slice, Rows | slice]:
    """Those that a member trains on, and those that it leaves out."""
    if folds == 1:
        return slice(None), slice(0)  # which spares a large table its copy
    fold = make_fold(rows, member, folds)
    return fold.train, fold.test[-MOST_VALIDATION_ROWS:]


def _checkpoint_scores(
    checkpoints: Sequence[Network], fitted: FittedDropout, inputs: Floats, y: Array
) -> Array:
    """For early stopping: the CRPS of the rows left out. One pass without dropout is enough."""
    if not any(network.is_sound for network in checkpoints):
        raise Diverged.of("training")

    def score(network: Network) -> float:
        if len(checkpoints) == 1:
            return 0.0
        return float(crps(fitted.sample(network.without_dropout(), inputs, 1, 0), y).mean())

    return np.array([score(network) if network.is_sound else np.inf for network in checkpoints])


def _chosen_by_others(runs: Sequence[Run], index: int) -> Network:
    """One run's checkpoint at the stage of training where the other runs score best."""
    checkpoints, own = runs[index]
    totals = np.zeros(len(own))
    for _, scores in (*runs[:index], *runs[index + 1 :]):
        # Very short runs differ in their numbers of checkpoints.
        totals += scores[np.linspace(0, len(scores) - 1, len(own)).astype(int)]
    sound = np.flatnonzero(np.isfinite(own))
    return checkpoints[int(sound[totals[sound].argmin()])]
