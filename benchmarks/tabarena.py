"""Places runs of experiments/tabarena.yaml among the published entries of TabArena.

python benchmarks/tabarena.py runs/tabarena --figure tabarena.png
"""

import argparse
from functools import partial
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

from mcd.errors import InputError
from mcd.files import atomic_writer
from mcd.report import captions, plots
from mcd.report.figures.layout import FigurePlan, Panel, draw
from mcd.report.figures.style import log_ticks
from mcd.report.results.loading import find_records, latest_results
from mcd.report.tables.markdown import markdown
from mcd.report.tables.table import Cell, ReportTable

REFERENCE = "CAT (default)"
# Entries that start from weights learnt on other tables. AutoGluon 1.5 has such members.
PRETRAINED = "TABPFN|TABICL|TABDPT|TABSTAR|MITRA|LIMIX|ILTM|SAP-RPT|AutoGluon 1.5"
OURS, WITH_PRETRAINING, WITHOUT_PRETRAINING = "run here", "pretrained", "not pretrained"
COLOURS = {WITHOUT_PRETRAINING: plots.GREY, WITH_PRETRAINING: plots.BLUE, OURS: plots.RED}
WORST_DRAWN = 1.15  # Linear models and neighbours lie far above, and would flatten the rest.

QUOTED = (
    f"{captions.QUOTED} Quoted, not run here: from TabArena (Erickson et al. 2025), "
    "autogluon/tabarena at 29bdbf9."
)
HARDWARE = (
    "Their seconds are of training and any tuning, on their own hardware, which for many is a GPU. "
    "Ours are processor seconds on one core, to train and predict. So times compare only roughly."
)
SHAPED = (
    "These tables are no fair test of the pool. Airfoil, concrete, diamonds, Fiat, houses, "
    "insurance, protein and wine also stand among mcd's own datasets, where rows that are tested "
    "here shaped it. With fish toxicity, food delivery and Miami, their training rows then chose "
    "its recipe, and three earlier designs were scored on their test rows. Only QSAR-TID-11 and "
    "superconductivity played no part."
)


def published_scores():
    """Gives a line for each entry on each table: task, dataset, method, rmse, seconds, kind."""
    with (files("mcd.data") / "tabarena.csv").open(encoding="utf-8") as file:
        scores = pd.read_csv(file).rename(columns={"train_seconds": "seconds"})
    is_pretrained = scores["method"].str.contains(PRETRAINED)
    return scores.assign(kind=np.where(is_pretrained, WITH_PRETRAINING, WITHOUT_PRETRAINING))


def our_scores(folders, published):
    """Gives the same for the records that tested a task's whole first fold."""
    tables = {f"{one.dataset}-{one.task}": one.dataset for one in published.itertuples()}
    lines = [
        {
            "dataset": tables[result.run.dataset],
            "method": result.label,
            "rmse": result.by_split("rmse")[0],
            "seconds": result.by_split("cpu_seconds").get(0, np.nan),
            "kind": OURS,
        }
        for result in latest_results(find_records(folders))
        if result.run.dataset in tables
        and result.run.scored_on == "test"
        and 0 not in result.missing
    ]
    if not lines:
        raise InputError("no record has the test rows of a TabArena task's first fold.")
    return pd.DataFrame(lines)


def relative_errors(ours, published):
    """Gives [entries, tables]: RMSE over the reference's, on the tables that all our runs share.

    An entry that lacks one of those tables is left out.
    """
    if ours.duplicated(["method", "dataset"]).any():
        raise InputError("a method was run on two versions of one table. Delete the older records.")
    ours, published = (
        scores.pivot(index="method", columns="dataset", values="rmse")
        for scores in (ours, published)
    )
    if (shared := ours.dropna(axis="columns")).empty:
        raise InputError(f"no table has records of all of {', '.join(ours.index)}.")
    errors = pd.concat([published[shared.columns].dropna(), shared])
    return errors / errors.loc[REFERENCE]


def leaderboard(ratios, scores):
    """Ranks the entries by the geometric mean of their ratios, beside their seconds and kind."""
    by_method = scores[scores["dataset"].isin(ratios.columns)].groupby("method")
    board = pd.DataFrame({"error": np.exp(np.log(ratios).mean(axis="columns"))})
    board = board.join(by_method.agg(seconds=("seconds", "sum"), kind=("kind", "first")))
    return board.sort_values("error")


def place(board, method, kinds):
    """Says where one of our runs stands among the entries of these kinds."""
    rivals = board["error"][board["kind"].isin(kinds)]
    return f"{1 + (rivals < board['error'][method]).sum()} of {len(rivals) + 1}"


def label(board, method):
    return method if board["kind"][method] == OURS else f"{method} {captions.QUOTED}"


def report_tables(board, ratios, scope):
    ours = board.index[board["kind"] == OURS]
    places = [["run", "RMSE ratio", "place", "place without pretraining"]] + [
        [
            method,
            f"{board['error'][method]:.3f}",
            place(board, method, [WITH_PRETRAINING, WITHOUT_PRETRAINING]),
            place(board, method, [WITHOUT_PRETRAINING]),
        ]
        for method in ours
    ]
    entries = [["entry", "RMSE ratio", "seconds", "pretrained"]] + [
        [
            label(board, method),
            f"{error:.3f}",
            f"{seconds:,.0f}",
            "yes" if kind == WITH_PRETRAINING else "no",
        ]
        for method, error, seconds, kind in board.itertuples()
    ]
    shown = [*ours, *leaders(board)]
    by_table = [["table", *(label(board, method) for method in shown)]] + [
        [table, *(f"{ratio:.3f}" for ratio in ratios[table][shown])] for table in ratios
    ]
    sections = [
        ("Our place on TabArena", scope, places, [SHAPED]),
        ("Each table", "RMSE over default CatBoost's.", by_table, [QUOTED]),
        ("All entries", "Seconds are summed over the tables.", entries, [QUOTED, HARDWARE]),
    ]
    return [
        ReportTable(
            title, caption, [[Cell(text, row[0] in ours) for text in row] for row in rows], notes
        )
        for title, caption, rows, notes in sections
    ]


def leaders(board):
    """Names the best entry without pretraining, and the best with it."""
    return [board["kind"].eq(kind).idxmax() for kind in (WITHOUT_PRETRAINING, WITH_PRETRAINING)]


def describe_scope(ratios, published):
    tables, entries = (published[key].drop_duplicates() for key in ("dataset", "method"))
    sentences = [
        f"The ratio is RMSE over default CatBoost's, as a geometric mean over {ratios.shape[1]} of "
        f"the {len(tables)} regression tables, on the first fold alone; lower is better. "
        "TabArena itself ranks by Elo, over more folds."
    ]
    if len(lacking := tables[~tables.isin(ratios.columns)]):
        sentences.append(f"Left out, as some run here lacks them: {', '.join(lacking)}.")
    if len(partial_entries := entries[~entries.isin(ratios.index)]):
        sentences.append(f"Left out, as they lack some table: {', '.join(partial_entries)}.")
    return " ".join(sentences)


def error_against_time(ax, board):
    for kind, entries in board.groupby("kind", sort=False):
        is_ours = kind == OURS
        name = kind if is_ours else f"{kind} {captions.QUOTED}"
        size, marker = (60, "D") if is_ours else (26, "o")
        points = entries["seconds"], entries["error"]
        ax.scatter(*points, size, COLOURS[kind], marker=marker, lw=0, label=name, zorder=3)
    name_point = partial(ax.annotate, size=8)
    ours = board[board["kind"] == OURS]
    for method, error, seconds, _ in ours.itertuples():
        # Two runs that score alike would otherwise have their names in one place.
        shift, side = (-8, "right") if seconds == ours["seconds"].min() else (8, "left")
        offset = {"xytext": (shift, 0), "textcoords": "offset points", "ha": side, "va": "center"}
        name_point(method, (seconds, error), color=plots.RED, **offset)
    # Published entries crowd each other, so the two that are named have their names at the foot.
    for method, error, seconds, kind in board.loc[leaders(board)].itertuples():
        height = 0.055 if kind == WITHOUT_PRETRAINING else 0.015
        foot = {"xytext": (seconds, height), "textcoords": ("data", "axes fraction")}
        line = {"arrowstyle": "-", "color": COLOURS[kind], "lw": 0.6}
        name_point(
            method, (seconds, error), color=COLOURS[kind], ha="center", arrowprops=line, **foot
        )
    ax.axhline(1, color=plots.GREY, linestyle=":", linewidth=1)
    ax.set(xscale="log", xmargin=0.15, ymargin=0.14)
    ax.set(xlabel="seconds for all the tables", ylabel="RMSE over default CatBoost's")
    log_ticks(ax.xaxis, most=8)


def figure(board, tables):
    is_ours = board["kind"] == OURS
    is_drawn = is_ours | (board["error"] <= max(WORST_DRAWN, board["error"][is_ours].max()))
    caption = [
        f"Geometric means over {tables} of TabArena's regression tables, on the first fold.",
        f"Entries that are not drawn, for their large errors: {(~is_drawn).sum()}.",
        QUOTED,
        HARDWARE,
        SHAPED,
    ]
    panel = Panel("", partial(error_against_time, board=board[is_drawn]), height=3.8)
    return FigurePlan([panel], caption, width=7.5)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", type=Path, nargs="+", help="of records")
    parser.add_argument("--figure", type=Path, metavar="FILE.png", help="of error against time")
    options = parser.parse_args(arguments)
    published = published_scores()
    try:
        ours = our_scores(options.folders, published)
        ratios = relative_errors(ours, published)
    except InputError as error:
        parser.error(str(error))
    board = leaderboard(ratios, pd.concat([published, ours]))
    print(markdown(report_tables(board, ratios, describe_scope(ratios, published))), end="")
    if options.figure:
        with atomic_writer(options.figure) as file:
            file.write(draw(figure(board, ratios.shape[1]), "png"))


if __name__ == "__main__":
    main()
