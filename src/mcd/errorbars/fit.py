"""From a table to a calibrated model and its verdict."""

import logging
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import cpu_count
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mcd.contract import Method
from mcd.errorbars.arrays import check_storable
from mcd.errorbars.calibration import Calibration
from mcd.errorbars.model import Description, TableModel, predict_moments
from mcd.errorbars.partition import Partition, by_group, by_time, copies
from mcd.errorbars.verdict import Verdict, compare_with_line
from mcd.errors import InputError
from mcd.methods.build import build_method
from mcd.methods.dropout import MCDropout
from mcd.planning.protocols import load_protocol
from mcd.predictive import Array
from mcd.tables.columns import Column, guess_kind
from mcd.tables.encoder import Encoder
from mcd.tables.examples import Examples
from mcd.tables.table import Table

logger = logging.getLogger(__name__)

_LINE_CELLS = 2_000_000  # A straight line gains nothing from more.


@dataclass(frozen=True, eq=False)
class FitPlan:
    """All that a fit needs of a table, so that the table's text can be let go."""

    examples: Examples
    partition: Partition
    held_out: str  # how the partition was made, in words
    names: tuple[str, ...]
    has_header: bool
    level: float
    log_target: bool
    seed: int


@dataclass(frozen=True, eq=False)
class Fit:
    model: TableModel
    verdict: Verdict
    checks: pd.DataFrame  # for each checking row: the model's answers, `target` and `cdf`
    report: str


def plan_fit(
    table: Table,
    examples: Examples,
    *,
    level: float = 0.9,
    log_target: bool = False,
    group: str | None = None,
    time: str | None = None,
    seed: int = 0,
) -> FitPlan:
    lines = examples.inputs.index
    if log_target and (examples.y <= 0).any():
        cells = table.cells[examples.target.name].loc[lines[examples.y <= 0]]
        raise InputError(f"--log-target needs targets above zero, unlike {table.locate(cells)}.")
    if group:
        labels = table.labels(group).loc[lines]
        _refuse_gaps(table, group, labels == "")
        groups, distinct = pd.factorize(labels)
        partition = by_group(groups, level, seed)
        held_out = f"whole groups, from the {len(distinct):,} in '{table.find(group)}'"
    elif time:
        name = table.find(time)
        kinds = {column.name: column.kind for column in examples.columns}
        if (kind := kinds.get(name) or guess_kind(table, name)) == "category":
            raise InputError(f"--time needs dates or numbers, and '{name}' holds text.")
        times = Column(name=name, kind=kind).read(table, name)[1].loc[lines]
        _refuse_gaps(table, name, times.isna())
        partition = by_time(times.to_numpy(), level)
        held_out = f"the latest rows by '{name}'"
    else:
        groups = copies(examples.inputs, examples.y)
        partition = by_group(groups, level, seed)
        held_out = "rows at random"
        if repeats := len(groups) - groups.max() - 1:
            held_out += f", with {repeats:,} repeated rows kept beside their copies"
        if dated := [column.name for column in examples.columns if column.kind == "date"]:
            logger.warning(
                f"Warning: random rows flatter a forecast. To predict later dates, "
                f"give --time {shlex.quote(dated[0])}"
            )
    names = tuple(table.names)
    return FitPlan(examples, partition, held_out, names, table.has_header, level, log_target, seed)


def choose_method(
    protocol: str, overrides: Mapping[str, Any] | None = None, folders: Sequence[Path] = ()
) -> Method:
    """The protocol's method, as `mcd run` builds it. Refuses one that could not be saved."""
    config = load_protocol(protocol, overrides, folders)
    config["search"]["folds"] = 1  # enough for the noise, since calibration follows
    method = build_method(config, cpu_count(), shows_progress=True)
    check_storable(method)
    if isinstance(method, MCDropout) and method.why_not_fused:
        logger.info(method.engine_note)
    return method


def fit_model(plan: FitPlan, method: Any) -> Fit:
    """Trains a method from `choose_method`, calibrates it, and judges it on unseen rows."""
    examples, partition = plan.examples, plan.partition
    encoder = Encoder(examples.columns)
    x = encoder.fit_transform(examples.inputs.iloc[partition.training])
    description = Description(
        target=examples.target,
        log_target=plan.log_target,
        encodings=encoder.encodings_,
        names=plan.names,
        has_header=plan.has_header,
    )
    y = description.on_model_scale(examples.y)
    method.fit(x, y[partition.training], plan.seed)
    network = method.fitted

    held = examples.inputs.iloc[partition.calibration]
    moments = predict_moments(network, description.encodings, held)
    calibration = Calibration.learn(moments.standardise(y[partition.calibration]))
    model = TableModel(description, network, calibration)

    unseen, target = examples.inputs.iloc[partition.checking], examples.y[partition.checking]
    moments = model.moments(unseen)
    checks = model.answers(moments, plan.level)
    checks["target"] = target
    checks["cdf"] = calibration.cdf(moments.standardise(y[partition.checking]))
    verdict = Verdict.judge(checks, target, plan.level, partition.clusters)
    line = _straight_line(x, y[partition.training], encoder.transform(unseen), plan.log_target)
    report = [
        f"Of {len(y):,} rows, {len(partition.training):,} trained the model, "
        f"{len(partition.calibration):,} calibrated it and {len(target):,} checked it.",
        f"Held out: {plan.held_out}.",
        "",
        f"On the {len(target):,} checking rows, in the units of '{examples.target.name}':",
        *verdict.lines(),
        compare_with_line(checks["mean"].to_numpy(), line, target, partition.clusters),
    ]
    if examples.y.min() > 0 and (checks["lower"] < 0).mean() > 0.01:
        logger.warning(
            "Warning: the target is always above zero, yet some lower bounds are not. "
            "--log-target keeps them positive."
        )
    return Fit(model, verdict, checks, "\n".join(report))


def _refuse_gaps(table: Table, column: str, gaps: pd.Series) -> None:
    if gaps.any():
        raise InputError(
            f"'{table.find(column)}' decides which rows are held out, "
            f"and it is missing on line {gaps.idxmax()} of {table.path}."
        )


def _straight_line(x: Array, y: Array, unseen: Array, log_target: bool) -> Array:
    every = slice(None, None, 1 + x.size // _LINE_CELLS)
    ridge = RidgeCV(alphas=np.logspace(-6, 3, 10))
    line = make_pipeline(StandardScaler(), ridge).fit(x[every], y[every])
    mean: Array = line.predict(unseen)
    # best_score_ is minus the leave-one-out squared error.
    return np.exp(np.minimum(mean - ridge.best_score_ / 2, 200)) if log_target else mean
