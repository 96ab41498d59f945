"""How a model did on rows that it never saw, in plain words."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from mcd.datasets.splits import Rows
from mcd.metrics import rmse
from mcd.predictive import Array


@dataclass(frozen=True, kw_only=True)
class Verdict:
    rows: int
    level: float
    rmse: float
    median_error: float
    coverage: float
    coverage_range: tuple[float, float]  # at 95% confidence
    width: float

    @classmethod
    def judge(cls, answers: pd.DataFrame, y: Array, level: float, clusters: Rows) -> Self:
        mean, lower, upper = answers[["mean", "lower", "upper"]].to_numpy().T
        inside = (lower <= y) & (y <= upper)
        return cls(
            rows=len(y),
            level=level,
            rmse=rmse(mean, y),
            median_error=float(np.median(np.abs(mean - y))),
            coverage=float(inside.mean()),
            coverage_range=share_range(inside.astype(float), clusters),
            width=float(np.mean(upper - lower)),
        )

    def lines(self) -> list[str]:
        low, high = self.coverage_range
        if high < self.level:
            finding = "That is too few: these intervals are too narrow for such rows."
        elif low > self.level:
            finding = "That is more than promised: these intervals are on the wide side."
        else:
            finding = "That is in line with the promise."
        return [
            f"  Typical error   {_figure(self.rmse)} (root mean square); "
            f"half of the errors are within {_figure(self.median_error)}",
            f"  Coverage        {100 * self.level:g}% intervals held {self.coverage:.1%} of the "
            f"targets (95% confidence: {low:.1%} to {high:.1%})",
            f"                  {finding}",
            f"  Interval width  {_figure(self.width)} on average",
        ]


def share_range(hits: Array, clusters: Rows) -> tuple[float, float]:
    """Clopper and Pearson's 95% interval, on fewer rows where clusters hit or miss together."""
    share, rows = hits.mean(), float(len(hits))
    if 0 < share < 1:
        rows = min(rows, share * (1 - share) / max(_variance_of_mean(hits, clusters), 1e-300))
    else:
        rows = len(np.unique(clusters))
    inside, outside = share * rows, (1 - share) * rows
    low = betaincinv(inside, outside + 1, 0.025) if inside else 0.0
    high = betaincinv(inside + 1, outside, 0.975) if outside else 1.0
    return float(low), float(high)


def compare_with_line(mean: Array, line: Array, y: Array, clusters: Rows) -> str:
    """A difference counts when it is twice its standard error, with the rows paired."""
    gains = (np.square(line - y) - np.square(mean - y)) / (np.var(y) or 1)
    if gains.mean() ** 2 <= 4 * _variance_of_mean(gains, clusters):
        finding = "so it does as well, as far as these rows can tell"
    elif gains.mean() > 0:
        finding = "so the network does better"
    else:
        finding = "so it does better than the network"
    return f"  Straight line   typical error {_figure(rmse(line, y))}, {finding}"


def _variance_of_mean(values: Array, clusters: Rows) -> float:
    """Robust to likeness within clusters. One cluster is worth one row."""
    codes = pd.factorize(clusters)[0]
    totals = np.bincount(codes, values - values.mean())
    if len(totals) == 1:
        return float(values.var())
    return float(
        np.sum(np.square(totals / len(values))) / (1 - 1 / len(totals)) * (1 - 1 / len(values))
    )


def _figure(value: float) -> str:
    return f"{value:,.0f}" if 100 <= value < 1e12 else f"{value:.3g}"
