"""The panels of the report's figures. Each draws results on the Axes that it is given."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle, product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import TABLEAU_COLORS
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from mcd.predictive import Array
from mcd.report import captions, plots
from mcd.report.estimates import Estimate
from mcd.report.labels import spell_value, value_order
from mcd.report.measures import describe, rmse_after_dropping
from mcd.report.published import Quote
from mcd.report.results import Outcome, Result

_SHORTFALLS = (0.03, 0.1, 0.3)
_SHORTFALL_COLOURS = ("#08306b", "#3b8bc2", "#9ecae1", "#d4d4d4")


Styles = Mapping[str, Mapping[str, Any]]


def line_styles(labels: Iterable[str]) -> Styles:
    """A look for each label, so that its line is the same in every panel."""
    looks = cycle(product(("-", "--", "-.", ":"), TABLEAU_COLORS))
    return {
        # The space is for names that start with an underscore, which a legend would pass over.
        label: {"color": colour, "linestyle": dashes, "label": f" {label}"}
        for label, (dashes, colour) in zip(dict.fromkeys(labels), looks, strict=False)
    }


def ranking(ax: Axes, ours: Sequence[Result], theirs: Sequence[Quote], metric: str) -> None:
    """Each method's mean and standard error, the best at the top."""
    entries = [(name(r), Estimate.of(r.by_split(metric).values()), True) for r in ours]
    entries += [
        (captions.quote_label(q) + captions.quote_mark(q), q.estimates[metric], False)
        for q in theirs
    ]
    entries.sort(key=lambda entry: (describe(metric).better or 1) * entry[1].mean)
    ax.set_yticks(range(len(entries)), [label for label, _, _ in entries])
    for place, (_, estimate, is_ours) in enumerate(entries):
        colour = plots.BLUE if is_ours else plots.GREY
        fill, label = (colour, "run here") if is_ours else ("white", "quoted")
        ax.errorbar(
            estimate.mean,
            place,
            xerr=estimate.error,
            fmt="o",
            c=colour,
            mfc=fill,
            ms=5,
            label=label,
        )
        ax.get_yticklabels()[place].set(color=colour, weight="bold" if is_ours else "normal")
    ax.set(xlabel=describe(metric).title, ylim=(-0.7, len(entries) - 0.3))
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    ax.tick_params(axis="y", length=0)


def calibration(ax: Axes, results: Sequence[Result], styles: Styles) -> None:
    for result in results:
        plots.calibration(ax, result.pooled("cdf")).lines[-1].set(**styles[name(result)])


def discard(ax: Axes, results: Sequence[Result], styles: Styles) -> None:
    shares = np.linspace(0, 0.9, 46)
    ax.axhline(1, color=plots.GREY, linestyle=":", linewidth=1)
    for result in results:
        erring = [outcome for outcome in result.outcomes if "rmse_kept" in outcome.values]
        if curves := [rmse_after_dropping(outcome.rows, shares) for outcome in erring]:
            ax.plot(shares, np.mean(curves, axis=0), **styles[name(result)])
    ax.set(xlabel="share of rows dropped, least certain first", ylabel="relative RMSE")
    ax.set(xlim=(0, shares[-1]), ylim=(0, None))


def intervals(ax: Axes, result: Result) -> None:
    first = result.outcomes[0]
    plots.intervals(ax, *(first.rows[name] for name in ("target", "mean", "lower", "upper")))
    ax.set_xlabel(f"test rows of split {first.split}, by prediction")


def progress(ax: Axes, results: Sequence[Result], styles: Styles) -> None:
    for result in results:
        searches = [outcome.trials for outcome in result.outcomes if scored_trials(outcome)]
        scores = np.full((len(searches), max(map(len, searches))), np.nan)
        for row, trials in zip(scores, searches, strict=True):
            row[: len(trials)] = np.array([trial.get("ll") for trial in trials], dtype=float)
        best = np.fmax.accumulate(scores, axis=1)
        shortfall = best[:, -1:] - best
        # Until its first trial that does not diverge, a split has no best.
        begun = np.flatnonzero(np.isfinite(shortfall).any(axis=0))
        low, median, high = np.nanquantile(shortfall[:, begun], [0.25, 0.5, 0.75], axis=0)
        style = styles[name(result)]
        ax.fill_between(begun + 1, low, high, color=style["color"], alpha=0.15, lw=0)
        ax.plot(begun + 1, median, **style)
    ax.set_yscale("symlog", linthresh=0.01, linscale=0.5)
    _plain_numbers(ax.yaxis)
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    ax.set(xlabel="trial", ylabel="validation LL still to gain", ylim=(0, None))


def landscape(ax: Axes, result: Result) -> None:
    decay, tau, shortfall = landscape_points(result).T
    bands = np.digitize(shortfall, _SHORTFALLS)
    labels = [*(f"within {limit}" for limit in _SHORTFALLS), "further"]
    for band, (label, colour) in enumerate(zip(labels, _SHORTFALL_COLOURS, strict=True)):
        own = bands == band
        ax.scatter(decay[own], tau[own], s=12, lw=0, color=colour, label=label, zorder=9 - band)
    chosen = [(o.chosen.get("weight_decay"), o.chosen.get("tau")) for o in result.outcomes]
    decay, tau = np.array(chosen, float).T
    ax.scatter(decay, tau, s=24, marker="+", color=plots.RED, lw=1, label="chosen", zorder=10)
    ax.set(xscale="log", yscale="log", xlabel="weight decay λ", ylabel="noise precision τ")
    for axis in (ax.xaxis, ax.yaxis):
        low, high = axis.get_view_interval()
        axis.set_major_locator(
            LogLocator(subs=(1, 2, 5)) if high < 100 * low else LogLocator(numticks=5)
        )
        _plain_numbers(axis)


def sweep(
    ax: Axes, lines: Mapping[str, Sequence[Result]], key: str, metric: str, styles: Styles
) -> None:
    values = sorted((r.telling[key] for line in lines.values() for r in line), key=value_order)
    place = {spell_value(value): value for value in values}
    if not all(type(value) in (int, float) and value > 0 for value in values):
        place = {text: index for index, text in enumerate(place)}
    elif values[-1] >= 8 * values[0]:
        ax.set_xscale("log")
    for label, line in lines.items():
        estimates = [Estimate.of(result.by_split(metric).values()) for result in line]
        ax.errorbar(
            [place[spell_value(result.telling[key])] for result in line],
            [estimate.mean for estimate in estimates],
            [estimate.error or 0 for estimate in estimates],
            marker="o",
            markersize=4,
            capsize=2,
            **styles[label],
        )
    ax.set_xticks(list(place.values()), list(place))
    ax.minorticks_off()
    ax.set(xlabel=key, ylabel=describe(metric).title)


def scored_trials(outcome: Outcome) -> list[dict[str, float | None]]:
    return [trial for trial in outcome.trials if trial.get("ll") is not None]


def landscape_points(result: Result) -> Array:
    """[trials, 3]: λ, τ and the LL short of the split's best, where a log axis can show them."""
    points = [np.empty((0, 3))]
    for trials in filter(None, map(scored_trials, result.outcomes)):
        own = np.array([[t.get("weight_decay"), t.get("tau"), t["ll"]] for t in trials], float)
        own[:, 2] = own[:, 2].max() - own[:, 2]
        points.append(own[(own[:, :2] > 0).all(axis=1)])
    return np.vstack(points)


def name(result: Result) -> str:
    return result.label + captions.run_mark(result)


def _plain_numbers(axis: Axis) -> None:
    """A log axis writes its numbers as mathematics, which these figures turn off."""
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(NullLocator())
