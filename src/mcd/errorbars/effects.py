"""Partial dependence: the average prediction and interval, with one column set to each value."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mcd.errorbars.model import TableModel
from mcd.report.plots import BLUE
from mcd.tables.encoder import ColumnEncoding

LEADING = 6
_ROWS, _POINTS, _LABELS = 50, 16, 8
_LEVEL = 0.8

Effects = tuple[TableModel, pd.DataFrame, Sequence[str]]  # with its inputs, and those to draw


def draw_effects(targets: Mapping[str, Effects]) -> Figure:
    """A panel for each target's leading columns, three to a row."""
    panels = [
        (name, model, inputs, column)
        for name, (model, inputs, columns) in targets.items()
        for column in columns[:LEADING]
    ]
    across, down = min(3, len(panels)), -(-len(panels) // 3)
    figure = Figure(figsize=(3.7 * across, 0.4 + 2.9 * down), layout="constrained")
    figure.suptitle(f"Mean prediction and {_LEVEL:.0%} interval", fontsize="medium")
    firsts: dict[str, Axes] = {}
    for place, (name, model, inputs, column) in enumerate(panels, start=1):
        ax = figure.add_subplot(down, across, place, sharey=firsts.get(name))
        firsts.setdefault(name, ax)
        encoding = next(one for one in model.description.encodings if one.column.name == column)
        _draw(ax, encoding, partial_dependence(model, inputs, encoding))
        ax.set_xlabel(column, parse_math=False)
        ax.set_ylabel(name, parse_math=False)
    return figure


def partial_dependence(
    model: TableModel, inputs: pd.DataFrame, encoding: ColumnEncoding
) -> pd.DataFrame:
    """The mean over rows of `mean`, `lower` and `upper`, indexed by the column's value."""
    name, rows = encoding.column.name, inputs.sample(min(_ROWS, len(inputs)), random_state=0)
    shares = np.linspace(0.02, 0.98, _POINTS)
    known = inputs[name] if encoding.labels else inputs[name].fillna(encoding.median)
    values = encoding.labels[:_LABELS] or known.quantile(shares, "nearest").unique()
    grid = pd.concat([rows] * len(values), ignore_index=True)
    grid[name] = np.repeat(values, len(rows))
    answers = model.answers(grid, _LEVEL)[["mean", "lower", "upper"]]
    return answers.groupby(grid[name], sort=False).mean()


def _draw(ax: Axes, encoding: ColumnEncoding, effect: pd.DataFrame) -> None:
    if encoding.labels:
        places = np.arange(len(effect))
        ax.vlines(places, effect["lower"], effect["upper"], color=BLUE, alpha=0.25, linewidth=9)
        ax.plot(places, effect["mean"], "o", color=BLUE)
        labels = [label[:14] or "(blank)" for label in effect.index]
        ax.set_xticks(places, labels, rotation=30, ha="right", parse_math=False)
        ax.set_xlim(-0.5, len(effect) - 0.5)
        return
    values = effect.index.to_numpy()
    ax.fill_between(values, effect["lower"], effect["upper"], color=BLUE, alpha=0.2, linewidth=0)
    ax.plot(values, effect["mean"], color=BLUE, marker=".")
    if encoding.column.kind != "number":
        ends = values[[0, -1]].tolist()
        ax.set_xticks(ends, list(map(encoding.show, ends)))
