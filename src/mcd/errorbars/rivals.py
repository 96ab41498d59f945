"""What a user would try instead: a straight line, and gradient boosting at its defaults."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from mcd.errorbars.forecast import bounded_exp
from mcd.errorbars.training import HeldOut, Trained
from mcd.parts.scaling import Scaling
from mcd.predictive import Array
from mcd.progress import progress_bar
from mcd.tables.encoder import encode
from mcd.tables.examples import Examples

RIVALS = ("Straight line", "Boosting")

_LINE_CELLS = 2_000_000  # A straight line gains nothing from more.
_BOOSTING_CELLS = 5_000_000


def rival_predictions(
    examples: Examples, trained: Trained, checks: pd.DataFrame, log_target: bool
) -> pd.DataFrame:
    """Each rival's means for the checking rows, from the rows and inputs that the networks had."""
    return pd.concat(
        _of_fold(examples, trained.held_out[fold], rows.index, log_target)
        for fold, rows in progress_bar(True, "Comparing", checks.groupby("fold"))
    )


def _of_fold(examples: Examples, part: HeldOut, lines: pd.Index, log_target: bool) -> pd.DataFrame:
    train, encodings = part.fold.train, part.encodings
    unseen = encode(encodings, examples.inputs.loc[lines])

    def predict(model: Any, most_cells: int) -> Array:
        rows = train[:: 1 + len(train) * unseen.shape[1] // most_cells]
        x, y = encode(encodings, examples.inputs.iloc[rows]), examples.y[rows]
        # Boosting's thresholds and its single precision suit a target of ordinary size.
        unit = Scaling.of(fitted := np.log(y) if log_target else y)
        model.fit(x, unit.apply(fitted).astype(float))
        mean = unit.undo(model.predict(unseen))
        if not log_target:
            return mean
        # The exponential of a mean logarithm is too low, by about the same factor everywhere.
        return bounded_exp(mean) * float(y.mean() / bounded_exp(unit.undo(model.predict(x))).mean())

    line = make_pipeline(StandardScaler(), RidgeCV(alphas=np.logspace(-6, 4, 11)))
    boosting = HistGradientBoostingRegressor(random_state=0)
    with threadpool_limits(1):  # On small tables, boosting's threads mostly wait for each other.
        means = predict(line, _LINE_CELLS), predict(boosting, _BOOSTING_CELLS)
    return pd.DataFrame(dict(zip(RIVALS, means, strict=True)), lines)
