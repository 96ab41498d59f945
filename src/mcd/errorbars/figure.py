"""The verdict as a picture: calibration on the left, predictions on the right."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from mcd.errorbars.fit import Fit
from mcd.files import atomic_writer
from mcd.report import plots


def draw_checks(fits: Sequence[Fit]) -> Figure:
    """A row of the two plots for each target."""
    figure = Figure(figsize=(11, 4 * len(fits)), layout="constrained")
    rows = figure.subplots(len(fits), 2, width_ratios=[2, 3], squeeze=False)
    for fit, (left, right) in zip(fits, rows, strict=True):
        checks = fit.checks
        plots.calibration(left, checks["cdf"]).set_title("Calibration on the checking rows")
        plots.intervals(right, checks["target"], checks["mean"], checks["lower"], checks["upper"])
        right.set_title(f"{100 * fit.verdict.level:g}% intervals")
        right.set_ylabel(fit.model.description.target.name, parse_math=False)
        right.legend()
    return figure


def save_figure(figure: Figure, path: Path) -> None:
    with atomic_writer(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=150)
