"""Lays out tables of scores, in no particular format."""

from collections.abc import Sequence
from dataclasses import dataclass

from mcd.report import captions
from mcd.report.estimates import best_and_ties, rounded
from mcd.report.measures import describe
from mcd.report.published import METRICS
from mcd.report.results import Result
from mcd.report.selection import Selection

_PER_SPLIT_SETTINGS = ("tau", "weight_decay", "dropout", "input_dropout")


@dataclass(frozen=True)
class Cell:
    text: str = "–"
    bold: bool = False


@dataclass(frozen=True)
class ReportTable:
    """The first cell of each row names it, and the others hold numbers."""

    title: str
    caption: str
    rows: Sequence[Sequence[Cell]]  # the header comes first


def score_tables(selection: Selection) -> list[ReportTable]:
    """A table for each metric or, for a single dataset, one table of all the metrics."""
    metrics = selection.metrics or METRICS
    if len(selection.datasets) == 1:
        lines = {describe(m).title: _line(selection, selection.datasets[0], m) for m in metrics}
        rows = _transposed(_grid("method", _methods(selection, metrics), lines))
        return [ReportTable(selection.datasets[0], _caption(selection, metrics, rows), rows)]

    tables = []
    for metric in metrics:
        lines = {dataset: _line(selection, dataset, metric) for dataset in selection.datasets}
        methods = _methods(selection, [metric])
        if len(methods) > max(len(lines), 4):  # the longer list runs down the page
            rows = _transposed(_grid("method", methods, lines))
        else:
            rows = _grid("dataset", methods, lines)
        tables.append(
            ReportTable(describe(metric).title, _caption(selection, [metric], rows), rows)
        )
    return tables


def split_tables(selection: Selection) -> list[ReportTable]:
    """A table for each result, with a row for each split."""
    return [
        _split_table(result, selection.metrics or [*METRICS, *_PER_SPLIT_SETTINGS])
        for dataset in selection.datasets
        for result in selection.on(dataset)
    ]


def _split_table(result: Result, metrics: Sequence[str]) -> ReportTable:
    columns = [[Cell("split"), *(Cell(str(one.split)) for one in result.per_split)]]
    for metric in metrics:
        if not (estimate := result.estimate(metric)):
            continue
        values = result.by_split(metric)
        if any(metric in one.chosen for one in result.per_split):
            # A searched setting spans decades, so one count of decimals would not do.
            texts = {split: f"{value:.4g}" for split, value in values.items()}
        else:
            texts = {split: rounded(value, estimate.decimals) for split, value in values.items()}
        cells = [Cell(texts[o.split]) if o.split in texts else Cell() for o in result.per_split]
        columns.append([Cell(describe(metric).title), *cells])
    notes = [captions.protocols([result]), *captions.warnings([result])]
    title = f"{result.run.dataset}, {result.label}{captions.run_mark(result)}"
    return ReportTable(title, " ".join(["Each split's figures.", *notes]), _transposed(columns))


def _methods(selection: Selection, metrics: Sequence[str]) -> list[str]:
    quotes = [quote for quote in selection.quotes if quote.estimates.keys() & metrics]
    ours = [result.label for result in selection.results]
    return list(dict.fromkeys([*ours, *map(captions.quote_label, quotes)]))


def _line(selection: Selection, dataset: str, metric: str) -> dict[str, Cell]:
    """Every method's cell for one dataset and metric."""
    results = selection.on(dataset)
    bold = set()
    if sign := describe(metric).better:
        bold = best_and_ties(
            {r: {split: sign * v for split, v in r.by_split(metric).items()} for r in results}
        )
    cells = {
        result.label: Cell(captions.marked(estimate, result), bold=result in bold)
        for result in results
        if (estimate := result.estimate(metric))
    }
    return cells | {
        captions.quote_label(quote): Cell(f"{quote.estimates[metric]}{captions.quote_mark(quote)}")
        for quote in selection.quotes
        if quote.dataset == dataset and metric in quote.estimates
    }


def _grid(corner: str, methods: list[str], lines: dict[str, dict[str, Cell]]) -> list[list[Cell]]:
    header = [Cell(corner), *map(Cell, methods)]
    body = [[Cell(name), *(line.get(m, Cell()) for m in methods)] for name, line in lines.items()]
    return [header, *body]


def _transposed(rows: list[list[Cell]]) -> list[list[Cell]]:
    return [list(column) for column in zip(*rows, strict=True)]


def _caption(selection: Selection, metrics: Sequence[str], rows: list[list[Cell]]) -> str:
    results = selection.results
    quotes = [quote for quote in selection.quotes if quote.estimates.keys() & metrics]
    sentences = [captions.legend(metrics, results), captions.splits(results)]
    sentences += [captions.protocols(results), *captions.borrowed_tau(results)]
    if any(cell.bold for row in rows for cell in row):
        sentences.append(captions.BOLD_NOTE)
    return " ".join([*sentences, *captions.warnings(results), *captions.quoting(quotes)])
