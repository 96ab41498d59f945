"""The verdict as a picture: calibration on the left, predictions on the right."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mcd.errorbars.class_verdict import ClassVerdict
from mcd.errorbars.fit import Fit
from mcd.files import atomic_writer
from mcd.report import plots

_MOST_COUNTED = 12  # classes whose confusion matrix has room for its counts
_MOST_NAMED = 30


def draw_checks(fits: Sequence[Fit]) -> Figure:
    """A row of the two plots for each target."""
    figure = Figure(figsize=(11, 4 * len(fits)), layout="constrained")
    rows = figure.subplots(len(fits), 2, width_ratios=[2, 3], squeeze=False)
    for fit, (left, right) in zip(fits, rows, strict=True):
        if isinstance(fit.verdict, ClassVerdict):
            _draw_reliability(left, fit.verdict)
            _draw_confusion(right, fit.verdict)
        else:
            plots.calibration(left, fit.checks["cdf"])
            # One wild target would flatten all the others.
            usual = fit.checks.drop(fit.outliers.index, errors="ignore")
            plots.intervals(right, *usual[["target", "mean", "lower", "upper"]].to_numpy().T)
            without = ", without the unlikely targets" * (len(usual) < len(fit.checks))
            right.set_title(f"{100 * fit.verdict.level:g}% intervals{without}")
            right.legend()
        left.set_title("Calibration on the checking rows")
        right.set_ylabel(fit.model.description.target.name, parse_math=False)
    return figure


def _draw_reliability(ax: Axes, verdict: ClassVerdict) -> None:
    bins = verdict.reliability
    ax.plot([0, 1], [0, 1], color=plots.GREY, linestyle=":", linewidth=1)
    ax.plot(bins["confidence"], bins["right"], "o-", color=plots.BLUE, clip_on=False)
    ax.set(xlabel="label's probability", ylabel="share of labels right", xlim=(0, 1), ylim=(0, 1))


def _draw_confusion(ax: Axes, verdict: ClassVerdict) -> None:
    """A row for each true class, shaded by the share of it that got each label."""
    numbers, names = range(len(verdict.labels)), [label[:14] for label in verdict.labels]
    counts = pd.crosstab(verdict.checks["target"], verdict.checks["guess"])
    counts = counts.reindex(index=numbers, columns=numbers, fill_value=0).to_numpy()
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    named = slice(None, None, -(-len(names) // _MOST_NAMED))
    ax.set_xticks(numbers[named], names[named], rotation=30, ha="right", parse_math=False)
    ax.set_yticks(numbers[named], names[named], parse_math=False)
    ax.set(title="Rows of each class, by the label given", xlabel="label given")
    if len(names) <= _MOST_COUNTED:
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.6 else "black"
            ax.text(column, row, f"{counts[row, column]:,}", color=colour, ha="center", va="center")


def save_figure(figure: Figure, path: Path) -> None:
    with atomic_writer(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=150)
