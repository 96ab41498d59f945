"""The verdict as a picture: calibration on the left, predictions on the right."""

from pathlib import Path

from matplotlib.figure import Figure

from mcd.errorbars.fit import Fit
from mcd.files import atomic_writer
from mcd.report import plots


def save_figure(fit: Fit, path: Path) -> None:
    figure = Figure(figsize=(11, 4), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=[2, 3])
    checks = fit.checks
    plots.calibration(left, checks["cdf"]).set_title("Calibration on the checking rows")
    plots.intervals(right, checks["target"], checks["mean"], checks["lower"], checks["upper"])
    right.set_title(f"{100 * fit.verdict.level:g}% intervals")
    right.set_ylabel(fit.model.description.target.name, parse_math=False)
    right.legend()
    with atomic_writer(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=150)
