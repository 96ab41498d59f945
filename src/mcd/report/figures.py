"""The report's figures: a grid of panels under a legend and above a caption, from records alone."""

import io
import math
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from mcd.errors import InputError
from mcd.report import captions, panels, plots
from mcd.report.published import TABLE_1, quotes_beside
from mcd.report.results import Result
from mcd.report.selection import Selection

MOST_PANELS = 27
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.edgecolor": "#999999",
    "xtick.color": "#555555",
    "ytick.color": "#555555",
    "grid.color": "#ececec",
    "legend.frameon": False,
    "text.parse_math": False,  # a $ in a name is only a $
    "svg.hashsalt": "mcd",  # the same records give the same file
}


class NothingToDraw(InputError):
    """The records lack what this kind of figure shows."""


class Panel(NamedTuple):
    title: str
    draw: Callable[[Axes], object]
    height: float = 2.3  # inches


class Sheet(NamedTuple):
    panels: list[Panel]
    caption: Sequence[str]
    columns: int = 3
    heading: str | None = None

    def without_caption(self) -> tuple["Sheet", str]:
        """The panels and legend alone, and the words that a paper will set under them."""
        words = [f"{self.heading}."] * bool(self.heading) + [*self.caption]
        return self._replace(caption=[], heading=None), " ".join(words)


class Kind(NamedTuple):
    title: str
    plan: Callable[[Selection], Sheet]
    needs: str = "a record"


def plan(kind: str, selection: Selection) -> Sheet:
    """What one of `FIGURES` will show."""
    sheet = FIGURES[kind].plan(selection)
    if not sheet.panels:
        raise NothingToDraw(f"the {kind} figure needs {FIGURES[kind].needs}.")
    if (count := len(sheet.panels)) > MOST_PANELS:
        cut = f"Only the first {MOST_PANELS} of {count} panels; choose with --dataset or --method."
        sheet = sheet._replace(panels=sheet.panels[:MOST_PANELS], caption=[*sheet.caption, cut])
    return sheet


def draw(sheet: Sheet, image_format: str) -> bytes:
    """The bytes of a png, pdf or svg file."""
    undated = {"png": {}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}[image_format]
    image = io.BytesIO()
    with matplotlib.rc_context(_STYLE):
        _lay_out(sheet).savefig(image, format=image_format, dpi=150, metadata=undated)
    return image.getvalue()


def _lay_out(sheet: Sheet) -> Figure:
    columns = min(2 if len(sheet.panels) == 4 else len(sheet.panels), sheet.columns)
    rows = math.ceil(len(sheet.panels) / columns)
    width = 11.0 if columns == sheet.columns else 3.5 + 2.5 * columns
    caption = textwrap.wrap(" ".join(sheet.caption), int(16 * width), break_on_hyphens=False)
    figure = Figure(layout=ConstrainedLayoutEngine(w_pad=0.09, h_pad=0.07))
    keys: dict[str, Any] = {}
    for place, panel in enumerate(sheet.panels, start=1):
        ax = figure.add_subplot(rows, columns, place)
        panel.draw(ax)
        ax.set_title(textwrap.fill(panel.title, 34))
        keys |= {
            label: handle for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
        }
    _label_once(figure.axes, columns)
    legend_rows = 0
    if keys:
        across = max(1, int(14 * width) // (max(map(len, keys)) + 8))
        figure.legend(
            keys.values(),
            list(keys),
            loc="outside upper center",
            ncols=across,
            handletextpad=0.3,
            title=sheet.heading and textwrap.fill(sheet.heading, int(9 * width)),
            title_fontproperties={"size": 12, "weight": "bold"},
        )
        legend_rows = math.ceil(len(keys) / across) + bool(sheet.heading)
    if caption:
        figure.supxlabel("\n".join(caption), x=0.01, ha="left", size=8, color="#555555")
    panel_height = max(panel.height for panel in sheet.panels) + 0.7 * (columns == 1)
    margins = 0.5 + 0.2 * legend_rows + 0.14 * len(caption)
    figure.set_size_inches(width, rows * panel_height + margins)
    return figure


def _label_once(axes: Sequence[Axes], columns: int) -> None:
    """A label that all panels share stays only along the bottom, or down the left."""
    if len({ax.get_xlabel() for ax in axes}) == 1:
        for ax in axes[:-columns]:
            ax.set_xlabel("")
    if len({ax.get_ylabel() for ax in axes}) == 1:
        for place, ax in enumerate(axes):
            ax.yaxis.label.set_visible(place % columns == 0)


def _published(selection: Selection) -> Sheet:
    metric = _metric(selection)
    quotes = selection.quotes or quotes_beside(selection.results, TABLE_1)
    quotes = [quote for quote in quotes if metric in quote.estimates]
    results = [result for result in selection.results if result.by_split(metric)]
    styles = panels.line_styles(map(panels.name, selection.results))
    drawn = []
    for dataset in selection.datasets:
        ours = [result for result in results if result.run.dataset == dataset]
        theirs = [quote for quote in quotes if quote.dataset == dataset]
        if ours:
            plot = partial(panels.ranking, ours=ours, theirs=theirs, metric=metric, styles=styles)
            drawn.append(Panel(dataset, plot, height=0.65 + 0.18 * len(ours + theirs)))
    longest = max((len(result.label) for result in results), default=0)
    columns = 3 if longest <= 22 else 2 if longest <= 45 else 1
    caption = [*_about(results), *captions.quoting(quotes, mark="")]
    return Sheet(drawn, caption, columns, _heading(selection))


def _calibration(selection: Selection) -> Sheet:
    caption = (
        "How much more often than its level a central interval holds the target, on the test rows "
        "of all splits. Zero is ideal: above it intervals are too wide, and below it too narrow."
    )
    return Sheet(
        _by_dataset(selection, selection.results, panels.calibration),
        [caption, *_notes(selection.results)],
    )


def _discard(selection: Selection) -> Sheet:
    caption = (
        "RMSE of the test rows that remain, over that of all rows: the root mean square over "
        "splits. Uncertainty that says nothing about the error stays near 1, and lower is better."
    )
    return Sheet(
        _by_dataset(selection, selection.results, panels.discard),
        [caption, *_notes(selection.results)],
    )


def _intervals(selection: Selection) -> Sheet:
    caption = (
        "Predictions for one split's test rows, with their 90% intervals. "
        f"Of more than {plots.MOST_INTERVALS} rows, an even sample is drawn."
    )
    return Sheet(
        _by_result(selection.results, panels.intervals), [caption, *_notes(selection.results)]
    )


def _search(selection: Selection) -> Sheet:
    searched = [r for r in selection.results if any(map(panels.scored_trials, r.per_split))]
    caption = (
        "How far the best validation log-likelihood so far is from the best that the search found: "
        "the median over splits, and the middle half of them."
    )
    return Sheet(_by_dataset(selection, searched, panels.progress), [caption, *_notes(searched)])


def _landscape(selection: Selection) -> Sheet:
    searched = [result for result in selection.results if panels.has_landscape(result)]
    caption = (
        "The trials of all splits, in which other settings may vary too. Colour is how close a "
        "trial's validation log-likelihood came to its split's best."
    )
    return Sheet(_by_result(searched, panels.landscape), [caption, *_notes(searched)])


def _sweep(selection: Selection) -> Sheet:
    metric = _metric(selection)
    results = [result for result in selection.results if result.by_split(metric)]
    swept = [
        (dataset, key, lines)
        for key in dict.fromkeys(key for result in results for key in result.telling)
        for dataset in selection.datasets
        if (lines := dict(_sweep_lines([r for r in results if r.run.dataset == dataset], key)))
    ]
    styles = panels.line_styles(label for _, _, lines in swept for label in lines)
    drawn = [
        Panel(dataset, partial(panels.sweep, lines=lines, key=key, metric=metric, styles=styles))
        for dataset, key, lines in swept
    ]
    caption = _about([result for result in results if result.telling])
    return Sheet(drawn, caption, heading=_heading(selection))


def _sweep_lines(results: Sequence[Result], key: str) -> Iterator[tuple[str, list[Result]]]:
    """Groups of results that differ in this key alone."""
    lines = defaultdict(list)
    for result in results:
        if key in result.telling:
            held = {other: value for other, value in result.telling.items() if other != key}
            lines[replace(result, telling=held).label].append(result)
    for label, line in lines.items():
        if len(line) > 1:
            yield label + max(map(captions.run_mark, line)), line


def _by_dataset(
    selection: Selection, shown: Sequence[Result], plot: Callable[..., object]
) -> list[Panel]:
    styles = panels.line_styles(map(panels.name, selection.results))
    return [
        Panel(dataset, partial(plot, results=results, styles=styles))
        for dataset in selection.datasets
        if (results := [result for result in selection.on(dataset) if result in shown])
    ]


def _by_result(results: Sequence[Result], plot: Callable[..., object]) -> list[Panel]:
    return [Panel(f"{r.run.dataset}, {panels.name(r)}", partial(plot, result=r)) for r in results]


def _metric(selection: Selection) -> str:
    return selection.metrics[0] if selection.metrics else "ll"


def _heading(selection: Selection) -> str:
    return captions.legend([_metric(selection)], selection.results).removesuffix(".")


def _about(results: Sequence[Result]) -> list[str]:
    if not results:
        return []
    spread = captions.splits(results).replace("± is the", "bars are ± one")
    return [spread, *_notes(results)]


def _notes(results: Sequence[Result]) -> list[str]:
    if not results:
        return []
    notes = [captions.protocols(results), *captions.borrowed_tau(results)]
    return [*notes, *captions.warnings(results)]


FIGURES = {
    "published": Kind("Methods side by side", _published, "a --metric that is a number"),
    "calibration": Kind("Calibration", _calibration),
    "discard": Kind("Error as the least certain rows are dropped", _discard),
    "intervals": Kind("Predictions with intervals", _intervals),
    "search": Kind("The search's progress", _search, "a protocol that searches"),
    "landscape": Kind("The search's landscape", _landscape, "a search that varies τ and λ"),
    "sweep": Kind("Swept settings", _sweep, "runs of one name that differ in a setting"),
}
