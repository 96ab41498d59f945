"""The panels of the report's figures. Each draws results on the Axes that it is given."""

import textwrap
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from mcd.predictive import Array, Categorical, Undefined
from mcd.predictive.stored import is_covered, stored_prediction
from mcd.report import captions, plots
from mcd.report.figures.style import Styles, log_ticks, marked_label, plain_numbers
from mcd.report.results.derived import mean_after_dropping, rmse_after_dropping
from mcd.report.results.labels import spell_value, value_order
from mcd.report.results.metrics import describe, is_number
from mcd.report.results.published import Quote
from mcd.report.results.result import Result, SplitResult
from mcd.report.statistics.coverage import coverage_curve, reliability_curve
from mcd.report.statistics.estimates import Estimate

_DROPPED = np.linspace(0, 0.9, 46)
_NAME_CHARACTERS = 32
_FEW_POINTS = 20  # which are marked, since a line alone might not show
_SHORTFALLS = (0.03, 0.1, 0.3)
_SHORTFALL_COLOURS = ("#08306b", "#3b8bc2", "#9ecae1", "#d4d4d4")


def ranking(
    ax: Axes, ours: Sequence[Result], theirs: Sequence[Quote], metric: str, styles: Styles
) -> None:
    """Plots each method's mean and standard error, the best at the top."""
    quoted = {"color": plots.GREY, "markerfacecolor": "white", "label": " quoted, not run here"}
    entries = [
        (marked_label(r), Estimate.of(r.by_split(metric).values()), styles[marked_label(r)])
        for r in ours
    ]
    entries += [(q.method + captions.quote_mark(q), q.estimates[metric], quoted) for q in theirs]
    gains = [(describe(metric).better or 1) * estimate.mean for _, estimate, _ in entries]
    names = [name_lines(label) for label, _, _ in entries]
    heights = np.array([len(lines) for lines in names])
    order = np.argsort(gains, kind="stable")
    places = heights[order].cumsum()[np.argsort(order)] - (heights + 1) / 2
    ticks = ax.set_yticks(places, ["\n".join(lines) for lines in names])
    for place, height, tick, entry in zip(places, heights, ticks, entries, strict=True):
        _, estimate, style = entry
        colour, is_ours = style["color"], style is not quoted
        dot = {**style, "linestyle": "none", "marker": "o", "markersize": 6 if is_ours else 4.5}
        ax.plot(estimate.mean, place, zorder=3, **dot)
        ax.errorbar(estimate.mean, place, xerr=estimate.error, fmt="none", color=colour)
        tick.label1.set(color=colour if is_ours else "#555555", weight=700 if is_ours else 400)
        if is_ours:
            reach = height / 2 - 0.05
            ax.axhspan(place - reach, place + reach, color=colour, alpha=0.08, lw=0)
    ax.set(xlabel=describe(metric).title, ylim=(-0.7, heights.sum() - 0.3), xmargin=0.08)
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], min_n_ticks=3))
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)


def name_lines(label: str) -> list[str]:
    """Wraps a method's label for `ranking`, so that a column of a paper has room for the panel."""
    return textwrap.wrap(label, _NAME_CHARACTERS)


def calibration(ax: Axes, results: Sequence[Result], styles: Styles) -> None:
    """Plots coverage minus its level, since on a diagonal good methods would hide each other."""
    for result in results:
        claimed, found = calibration_points(result)
        marker = "o" if len(claimed) < _FEW_POINTS else ""
        ax.plot(claimed, found - claimed, marker=marker, ms=3, **styles[marked_label(result)])
    _against(ax, reference=0, least=(-0.05, 0.1))
    if results[0].has_classes:
        ax.set(xlabel="confidence", ylabel="accuracy, minus confidence")
    else:
        ax.set(xlabel="interval's level", ylabel="coverage, minus the level", xlim=(0, 1))


def calibration_points(result: Result) -> tuple[Array, Array]:
    """The frequencies that a result claims, and those found. Quantiles claim only a few."""
    if result.has_classes:
        return reliability_curve(*np.hstack([_confidence(one) for one in result.per_split]))
    with suppress(Undefined):
        return coverage_curve(result.pooled("cdf"))
    found = {}
    for level in np.r_[np.arange(1, 100) / 100, 0.995, 0.999]:
        with suppress(Undefined):
            found[level] = np.hstack([is_covered(o.rows, level) for o in result.per_split]).mean()
    if not found:
        raise Undefined("it gives no central interval")
    return np.array(list(found)), np.array(list(found.values()))


def discard(ax: Axes, results: Sequence[Result], styles: Styles) -> None:
    for result in results:
        ax.plot(_DROPPED, discard_curve(result), **styles[marked_label(result)])
    is_rate = results[0].has_classes
    _against(ax, reference=0 if is_rate else 1, least=(0, 0.01) if is_rate else (0.8, 1))
    ax.set(ylabel="error rate" if is_rate else "relative RMSE", xlim=(0, _DROPPED[-1]))
    ax.set_xlabel("share of rows dropped, least certain first")


def discard_curve(result: Result) -> Array:
    """The error that is left at each share of `_DROPPED`, over all splits."""
    if result.has_classes:
        pairs = map(_confidence, result.per_split)
        rates = [mean_after_dropping(1 - right, -sure, _DROPPED) for sure, right in pairs]
        return np.array(np.mean(rates, axis=0))
    # A mean of roots would sink as few rows remain, even if they were dropped at random.
    squares = [rmse_after_dropping(one, _DROPPED) ** 2 for one in result.per_split]
    return np.array(np.sqrt(np.mean(squares, axis=0)))


def _confidence(one: SplitResult) -> Array:
    """The likeliest class's probability, and whether it is right, as [2, rows]."""
    prediction = stored_prediction(one.rows)
    assert isinstance(prediction, Categorical)
    chances = prediction.probabilities
    return np.array([chances.max(axis=1), chances.argmax(axis=1) == one.rows["target"]])


def _against(ax: Axes, reference: float, least: tuple[float, float]) -> None:
    """Lays the first curve on top and a reference beneath. `least` keeps noise from filling it."""
    for place, line in enumerate(ax.lines):
        line.set_zorder(2 + 0.1 / (1 + place))
    ax.axhline(reference, color=plots.GREY, linestyle=":", linewidth=1, zorder=1)
    ax.update_datalim([(0, limit) for limit in least], updatex=False)
    ax.autoscale_view()
    ax.yaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))


def intervals(ax: Axes, result: Result) -> None:
    first = result.per_split[0]
    rows = first.rows
    plots.intervals(ax, rows["target"], rows.get("mean"), rows["lower"], rows["upper"])
    ax.set_xlabel(f"test rows of split {first.split}, by prediction")


def training(ax: Axes, result: Result, styles: Styles) -> None:
    """Plots each curve of each split, whose steps may differ."""
    for one in result.per_split:
        for name, points in one.curves.items():
            faint = max(0.3, len(result.per_split) ** -0.5)
            ax.plot(*np.reshape(points, (-1, 2)).T, alpha=faint, **styles[name])
    low, high = ax.dataLim.intervaly
    if 0 < 30 * low < high:
        ax.set_yscale("log")
        log_ticks(ax.yaxis)
    ax.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    ax.set_xlabel("step")


def progress(ax: Axes, results: Sequence[Result], styles: Styles) -> None:
    for result in results:
        searches = [one for one in result.per_split if scored_trials(one)]
        scores = np.full((len(searches), max(len(one.trials) for one in searches)), np.nan)
        for row, one in zip(scores, searches, strict=True):
            sign = 1 if one.objective == "ll" else -1
            row[: len(one.trials)] = sign * _numbers(one.trials, one.objective)[:, 0]
        best = np.fmax.accumulate(scores, axis=1)
        shortfall = best[:, -1:] - best
        # Until its first trial that does not diverge, a split has no best.
        begun = np.flatnonzero(np.isfinite(shortfall).any(axis=0))
        low, median, high = np.nanquantile(shortfall[:, begun], [0.25, 0.5, 0.75], axis=0)
        style = styles[marked_label(result)]
        ax.fill_between(begun + 1, low, high, color=style["color"], alpha=0.15, lw=0)
        ax.plot(begun + 1, median, **style)
    ax.set_yscale("symlog", linthresh=0.01, linscale=0.5)
    ax.update_datalim([(1, 0.1)])  # so that even a flat search shows two decades
    ax.autoscale_view()
    plain_numbers(ax.yaxis)
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    objectives = dict.fromkeys(describe(r.per_split[0].objective).title for r in results)
    ax.set(xlabel="trial", ylabel=f"{' or '.join(objectives)} still to gain", ylim=(0, None))


def landscape(ax: Axes, result: Result) -> None:
    decay, tau, shortfall = landscape_points(result).T
    bands = np.digitize(shortfall, _SHORTFALLS)
    labels = [*(f"within {limit}" for limit in _SHORTFALLS), "further"]
    for band, (label, colour) in enumerate(zip(labels, _SHORTFALL_COLOURS, strict=True)):
        own = bands == band
        ax.scatter(decay[own], tau[own], s=12, lw=0, color=colour, label=label, zorder=9 - band)
    decay, tau = _numbers([one.chosen for one in result.per_split], "weight_decay", "tau").T
    ax.scatter(decay, tau, s=24, marker="+", color=plots.RED, lw=1, label="chosen", zorder=10)
    ax.set(xscale="log", yscale="log", xlabel="weight decay λ", ylabel="noise precision τ")
    log_ticks(ax.xaxis)
    log_ticks(ax.yaxis)


def sweep(
    ax: Axes, lines: Mapping[str, Sequence[Result]], key: str, metric: str, styles: Styles
) -> None:
    values = sorted(
        (r.label_settings[key] for line in lines.values() for r in line), key=value_order
    )
    place = {spell_value(value): value for value in values}
    if not all(type(value) in (int, float) and value > 0 for value in values):
        place = {text: index for index, text in enumerate(place)}
    elif values[-1] >= 8 * values[0]:
        ax.set_xscale("log")
    for label, line in lines.items():
        estimates = [Estimate.of(result.by_split(metric).values()) for result in line]
        ax.errorbar(
            [place[spell_value(result.label_settings[key])] for result in line],
            [estimate.mean for estimate in estimates],
            [estimate.error or 0 for estimate in estimates],
            marker="o",
            markersize=4,
            capsize=2,
            **styles[label],
        )
    ax.set_xticks(list(place.values()), list(place))
    ax.minorticks_off()
    ax.set(xlabel=key, ylabel=describe(metric).title, xmargin=0.12)


def scored_trials(result: SplitResult) -> list[Mapping[str, object]]:
    return [trial for trial in result.trials if trial.get(result.objective) is not None]


def landscape_points(result: Result) -> Array:
    """Each trial's λ, τ and LL short of its split's best, as [trials, 3], if λ and τ are over 0."""
    points = [np.empty((0, 3))]
    searches = (scored_trials(one) for one in result.per_split if one.objective == "ll")
    for trials in filter(None, searches):
        own = _numbers(trials, "weight_decay", "tau", "ll")
        own[:, 2] = own[:, 2].max() - own[:, 2]
        points.append(own[(own[:, :2] > 0).all(axis=1)])
    return np.vstack(points)


def has_landscape(result: Result) -> bool:
    """Whether the search varied λ or τ, so that its trials do not all lie on one spot."""
    return len(np.unique(landscape_points(result)[:, :2], axis=0)) > 1


def _numbers(settings: Sequence[Mapping[str, object]], *names: str) -> Array:
    """The named values as [settings, names], with NaN for whatever is absent or no number."""
    return np.array(
        [[v if is_number(v := s.get(n)) else np.nan for n in names] for s in settings], float
    )
