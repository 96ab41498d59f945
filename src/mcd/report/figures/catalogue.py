"""The report's figures: which panels and caption each one has, from records alone."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from mcd.errors import InputError
from mcd.predictive import Undefined
from mcd.report import captions, plots
from mcd.report.figures import panels
from mcd.report.figures.cost import cost_figure
from mcd.report.figures.distance import distance_figure
from mcd.report.figures.layout import FigurePlan, Panel
from mcd.report.figures.rank import rank_figure
from mcd.report.figures.style import line_styles, marked_label
from mcd.report.results.published import TABLE_1, quotes_beside
from mcd.report.results.result import Result
from mcd.report.results.selection import Selection

MOST_PANELS = 27


class NothingToDraw(InputError):
    """The records lack what this kind of figure shows."""


class FigureKind(NamedTuple):
    title: str
    plan: Callable[[Selection], FigurePlan]
    needs: str = "a record"


def plan_figure(kind: str, selection: Selection) -> FigurePlan:
    """Lays out one of `FIGURES`, or says what the records lack for it."""
    plan = FIGURES[kind].plan(selection)
    if not plan.panels:
        raise NothingToDraw(f"the {kind} figure needs {FIGURES[kind].needs}.")
    if (count := len(plan.panels)) > MOST_PANELS:
        cut = f"Only the first {MOST_PANELS} of {count} panels; choose with --dataset or --method."
        plan = plan._replace(panels=plan.panels[:MOST_PANELS], caption=[*plan.caption, cut])
    return plan


def _published(selection: Selection) -> FigurePlan:
    metric = selection.plotted("ll")
    quotes = selection.quotes or quotes_beside(selection.results, TABLE_1)
    quotes = [quote for quote in quotes if metric in quote.estimates]
    results = [result for result in selection.results if result.by_split(metric)]
    styles = line_styles(map(marked_label, selection.results))
    drawn = []
    for dataset in selection.datasets:
        ours = [result for result in results if result.dataset == dataset]
        theirs = [quote for quote in quotes if quote.dataset == dataset]
        if ours:
            plot = partial(panels.ranking, ours=ours, theirs=theirs, metric=metric, styles=styles)
            lines = sum(len(panels.name_lines(marked_label(one))) for one in ours) + len(theirs)
            drawn.append(Panel(dataset, plot, height=0.65 + 0.18 * lines))
    longest = max(
        (len(line) for one in results for line in panels.name_lines(one.label)), default=0
    )
    columns = 3 if longest <= 22 else 2
    caption = [*_about(results), *captions.dashes(selection.results, [metric])]
    caption += captions.quoting(quotes, mark="")
    longest = max([longest, *(len(quote.method) for quote in quotes)])
    narrowest = 0.9 + 0.06 * longest
    return FigurePlan(drawn, caption, columns, _heading(selection), narrowest_panel=narrowest)


def _calibration(selection: Selection) -> FigurePlan:
    shown, left_out = _drawable(selection, panels.calibration_points)
    caption = _by_kind(
        shown,
        "Coverage of central intervals minus their level, on the test rows of all splits. Above "
        "zero they are too wide, and below it too narrow.",
        "Accuracy minus the probability of the likeliest class, in ten bins of the test rows of "
        "all splits. Below zero a method is overconfident.",
    )
    drawn = _by_dataset(selection, shown, panels.calibration)
    return FigurePlan(drawn, [*caption, *left_out, *_notes(shown)])


def _discard(selection: Selection) -> FigurePlan:
    shown, left_out = _drawable(selection, panels.discard_curve)
    caption = _by_kind(
        shown,
        "RMSE of the test rows that remain, over that of all rows. Lower is better, and "
        "uncertainty that says nothing about the error stays near 1.",
        "Share of wrong classes among the test rows that remain. Lower is better.",
    )
    drawn = _by_dataset(selection, shown, panels.discard)
    return FigurePlan(drawn, [*caption, *left_out, *_notes(shown)])


def _intervals(selection: Selection) -> FigurePlan:
    shown, left_out = _drawable(selection, lambda result: result.per_split[0].column("lower"))
    caption = (
        "Predictions for one split's test rows, with their 90% intervals. "
        f"Of more than {plots.MOST_INTERVALS} rows, an even sample is drawn."
    )
    return FigurePlan(_by_result(shown, panels.intervals), [caption, *left_out, *_notes(shown)])


def _training(selection: Selection) -> FigurePlan:
    shown = [r for r in selection.results if any(one.curves for one in r.per_split)]
    styles = line_styles(name for r in shown for one in r.per_split for name in one.curves)
    caption = "Each method's own training curves, with a line for each split and seed."
    drawn = _by_result(shown, partial(panels.training, styles=styles))
    return FigurePlan(drawn, [caption, *_notes(shown)])


def _search(selection: Selection) -> FigurePlan:
    searched = [r for r in selection.results if any(map(panels.scored_trials, r.per_split))]
    caption = (
        "How far the best validation score so far is from the best that the search found: "
        "the median over splits, and the middle half of them."
    )
    return FigurePlan(
        _by_dataset(selection, searched, panels.progress), [caption, *_notes(searched)]
    )


def _landscape(selection: Selection) -> FigurePlan:
    searched = [result for result in selection.results if panels.has_landscape(result)]
    caption = (
        "The trials of all splits, in which other settings may vary too. Colour is how close a "
        "trial's validation log-likelihood came to its split's best."
    )
    return FigurePlan(_by_result(searched, panels.landscape), [caption, *_notes(searched)])


def _sweep(selection: Selection) -> FigurePlan:
    metric = selection.plotted("ll")
    results = [result for result in selection.results if result.by_split(metric)]
    swept = [
        (dataset, key, lines)
        for key in dict.fromkeys(key for result in results for key in result.label_settings)
        for dataset in selection.datasets
        if (lines := dict(_sweep_lines([r for r in results if r.dataset == dataset], key)))
    ]
    styles = line_styles(label for _, _, lines in swept for label in lines)
    drawn = [
        Panel(dataset, partial(panels.sweep, lines=lines, key=key, metric=metric, styles=styles))
        for dataset, key, lines in swept
    ]
    caption = _about([result for result in results if result.label_settings])
    return FigurePlan(drawn, caption, heading=_heading(selection))


def _sweep_lines(results: Sequence[Result], key: str) -> Iterator[tuple[str, list[Result]]]:
    """Groups the results that differ in this key alone."""
    lines = defaultdict(list)
    for result in results:
        if key in result.label_settings:
            held = {other: value for other, value in result.label_settings.items() if other != key}
            lines[replace(result, label_settings=held).label].append(result)
    for label, line in lines.items():
        if len(line) > 1:
            yield label + max(map(captions.run_mark, line)), line


def _by_dataset(
    selection: Selection, shown: Sequence[Result], plot: Callable[..., object]
) -> list[Panel]:
    styles = line_styles(map(marked_label, selection.results))
    return [
        Panel(dataset, partial(plot, results=results, styles=styles))
        for dataset in selection.datasets
        if (results := [result for result in selection.on(dataset) if result in shown])
    ]


def _by_result(results: Sequence[Result], plot: Callable[..., object]) -> list[Panel]:
    return [Panel(f"{r.dataset}, {marked_label(r)}", partial(plot, result=r)) for r in results]


def _drawable(
    selection: Selection, needs: Callable[[Result], object]
) -> tuple[list[Result], list[str]]:
    """Finds the results for which `needs` is defined, and says why the others are not drawn."""
    reasons: dict[Result, str | None] = dict.fromkeys(selection.results)
    for result in reasons:
        try:
            needs(result)
        except Undefined as reason:
            reasons[result] = str(reason)
    notes = captions.lacking(
        {(r, ""): why for r, why in reasons.items()}, "Not drawn: {who}, as {why}."
    )
    return [result for result, why in reasons.items() if not why], notes


def _by_kind(results: Sequence[Result], of_numbers: str, of_classes: str) -> list[str]:
    return list(dict.fromkeys(of_classes if r.has_classes else of_numbers for r in results))


def _heading(selection: Selection) -> str:
    return captions.legend([selection.plotted("ll")], selection.results).removesuffix(".")


def _about(results: Sequence[Result]) -> list[str]:
    if not results:
        return []
    spread = captions.splits(results).replace("± is the", "bars are ± one")
    return [spread, *_notes(results)]


def _notes(results: Sequence[Result]) -> list[str]:
    return [*captions.provenance(results), *captions.warnings(results)] if results else []


FIGURES = {
    "published": FigureKind(
        "Methods side by side", _published, "a --metric that is a number, and is defined"
    ),
    "calibration": FigureKind("Calibration", _calibration, "intervals or classes"),
    "discard": FigureKind(
        "Error as the least certain rows are dropped", _discard, "a mean and a variance, or classes"
    ),
    "intervals": FigureKind("Predictions with intervals", _intervals, "90% intervals of a number"),
    "training": FigureKind("Training", _training, "a method that keeps its training curves"),
    "search": FigureKind("The search's progress", _search, "a protocol that searches"),
    "landscape": FigureKind("The search's landscape", _landscape, "a search that varies τ and λ"),
    "sweep": FigureKind("Swept settings", _sweep, "runs of one name that differ in a setting"),
    "rank": FigureKind("Ranks over datasets", rank_figure),
    "cost": FigureKind("Accuracy against processor time", cost_figure),
    "distance": FigureKind(
        "Coverage against distance", distance_figure, "a dataset.split other than random"
    ),
}
