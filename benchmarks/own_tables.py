"""Compares `mcd fit` with NGBoost and conformalised gradient boosting on eight public tables.

    pip install --no-deps ngboost
    python benchmarks/own_tables.py FOLDER > results/own-tables.md

All three get the same encoded inputs and the same rows to train, calibrate and check on.
Tables that FOLDER lacks are downloaded from the addresses in own_tables.csv. NGBoost's one further
dependency, lifelines, is not needed here and would downgrade pandas.
"""

import argparse
import logging
import math
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pooch
from ngboost import NGBRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.tree import DecisionTreeRegressor
from tqdm import tqdm

from mcd.errorbars.fit import choose_method, fit_model, plan_fit
from mcd.metrics import rmse
from mcd.predictive import Array
from mcd.tables.encoder import Encoder
from mcd.tables.examples import make_examples
from mcd.tables.options import ColumnOptions, ReadOptions
from mcd.tables.table import read_table

Rows = tuple[Array, Array]  # inputs and targets
Answer = tuple[Array, Array, Array]  # means, and lower and upper bounds

LEVEL = 0.9
# The only options given are those that the warnings of `mcd fit` ask for.
AIR = {"file": "AirQualityUCI.csv", "target": "CO(GT)", "missing": ["-200"]}
BIKES = {"file": "day.csv", "target": "cnt", "drop": ["casual", "registered"]}
CASES: dict[str, dict[str, Any]] = {
    "auto mpg": {"file": "auto-mpg.data", "target": "1"},
    "boston": {"file": "boston_housing.txt", "target": "14"},
    "concrete": {"file": "Concrete_Data.xls", "target": "9"},
    "energy": {"file": "ENB2012_data.xlsx", "target": "Y1", "drop": ["Y2"]},
    "wine": {"file": "winequality-red.csv", "target": "quality"},
    "yacht": {"file": "yacht_hydrodynamics.data", "target": "7"},
    "air quality": AIR,
    "bikes": BIKES,
    "air quality, latest rows": AIR | {"time": "Date"},
    "bikes, latest rows": BIKES | {"time": "dteday"},
}


def fetch_tables(folder: Path) -> None:
    for url, sha256 in pd.read_csv(Path(__file__).with_suffix(".csv")).itertuples(index=False):
        pooch.retrieve(url, sha256, url.rpartition("/")[2], folder)


def ngboost(train: Rows, calibration: Rows, x: Array, seed: int) -> Answer:
    """Its default Gaussian and trees. The calibration rows choose the number of trees."""
    tree = DecisionTreeRegressor(max_depth=3, random_state=seed)
    model = NGBRegressor(Base=tree, n_estimators=2000, verbose=False, random_state=seed)
    model.fit(*train, *calibration, early_stopping_rounds=50)
    normal = model.pred_dist(x, max_iter=model.best_val_loss_itr + 1).dist
    return normal.mean(), *normal.interval(LEVEL)


def conformal_boosting(train: Rows, calibration: Rows, x: Array, seed: int) -> Answer:
    """Conformalised quantile regression (Romano, Patterson and Candès, 2019)."""

    def boosted(**loss: str | float) -> HistGradientBoostingRegressor:
        return HistGradientBoostingRegressor(random_state=seed, **loss).fit(*train)

    low, high = (boosted(loss="quantile", quantile=(1 + side * LEVEL) / 2) for side in (-1, 1))
    held, y = calibration
    misses = np.sort(np.maximum(low.predict(held) - y, y - high.predict(held)))
    margin = misses[math.ceil((len(y) + 1) * LEVEL) - 1]
    return boosted().predict(x), low.predict(x) - margin, high.predict(x) + margin


def compare(
    folder: Path,
    seed: int,
    file: str,
    target: str,
    missing: Sequence[str] = (),
    drop: Sequence[str] = (),
    time: str | None = None,
) -> Iterator[dict[str, Any]]:
    """Each method's error, coverage and width on the checking rows."""
    table = read_table(folder / file, ReadOptions(missing=tuple(missing)))
    examples = make_examples(table, ColumnOptions(target=target, drop=tuple(drop)))
    job = plan_fit(table, examples, level=LEVEL, time=time, seed=seed)
    rows = job.partition
    x = (
        Encoder(examples.columns)
        .fit(examples.inputs.iloc[rows.training])
        .transform(examples.inputs)
    )
    train, calibration = ((x[part], examples.y[part]) for part in (rows.training, rows.calibration))
    answers = {
        "mcd": fit_model(job, choose_method("errorbars"))
        .checks[["mean", "lower", "upper"]]
        .to_numpy()
        .T,
        "NGBoost": ngboost(train, calibration, x[rows.checking], seed),
        "conformal boosting": conformal_boosting(train, calibration, x[rows.checking], seed),
    }
    y = examples.y[rows.checking]
    for method, (mean, lower, upper) in answers.items():
        outside = np.maximum(lower - y, 0) + np.maximum(y - upper, 0)
        yield {
            "method": method,
            "RMSE": rmse(mean, y),
            "coverage": np.mean(outside == 0),
            "width": np.mean(upper - lower),
            "interval score": np.mean(upper - lower + 2 / (1 - LEVEL) * outside),
        }


def markdown(scores: pd.DataFrame, seeds: int) -> str:
    measures = ["RMSE", "coverage", "width", "interval score"]
    lines = [
        "# Error bars on eight public tables\n",
        f"Written by `python benchmarks/own_tables.py FOLDER --seeds {seeds}`, with ngboost "
        f"{version('ngboost')} and scikit-learn {version('scikit-learn')}.",
        f"Each figure is the mean ± its standard error over {seeds} seeds, on the checking rows, "
        f"for {LEVEL:.0%} intervals.",
        "The interval score is the width plus 20 times any miss.",
        "The lowest RMSE and score are bold, however small the lead.",
        "A seed draws the held-out rows and the training; for the latest rows, only the training.",
        "[The manual](../docs/own-table.md#beside-boosting) describes the methods and tables.\n",
        f"| table | method | {' | '.join(measures)} |",
        "| --- | --- |" + " ---: |" * len(measures),
    ]
    for name, table in scores.groupby("table", sort=False):
        by_method = table.groupby("method", sort=False)[measures]
        means, errors = by_method.mean(), by_method.sem()
        for method in means.index:
            cells = []
            for measure in measures:
                mean, error = means.loc[method, measure], errors.loc[method, measure]
                digits = max(0, 2 - math.floor(math.log10(means[measure].min())))
                cell = f"{mean:.{digits}f} ± {error:.{digits}f}"
                if measure == "coverage":
                    cell = f"{100 * mean:.0f} ± {100 * error:.0f}%"
                elif measure != "width" and mean == means[measure].min():
                    cell = f"**{cell}**"
                cells.append(cell)
            lines.append(f"| {name if method == 'mcd' else ''} | {method} | {' | '.join(cells)} |")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="for the eight files")
    parser.add_argument("--seeds", type=int, default=3, help="at least 2 (default: 3)")
    options = parser.parse_args()
    logging.getLogger("mcd").setLevel(logging.ERROR)
    fetch_tables(options.folder)
    runs = [(name, seed) for name in CASES for seed in range(options.seeds)]
    scores = [
        {"table": name} | row
        for name, seed in tqdm(runs)
        for row in compare(options.folder, seed, **CASES[name])
    ]
    print(markdown(pd.DataFrame(scores), options.seeds))


if __name__ == "__main__":
    main()
