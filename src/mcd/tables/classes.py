"""A target of labels: which classes it has, and the number of each row's."""

import logging
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from mcd.schema import checked
from mcd.tables.labels import respellings
from mcd.tables.spelling import GAPS, is_value
from mcd.tables.table import Table

logger = logging.getLogger(__name__)

UNSEEN = -1  # the number of a label that is none of the classes
# "None" may be a grade of damage, and "-" the opposite of "+".
_GAPS = GAPS - {"none", "nat", "-"}


@checked
class Label:
    key: str  # as `Table.labels` gives it, whatever its case and spacing
    spelling: str  # the commonest in the training file


def find_classes(table: Table, name: str) -> tuple[Label, ...]:
    """In order of their values if all are numbers, and otherwise of the alphabet."""
    cells = table.filled(name, _GAPS)
    counts = pd.DataFrame({"key": table.labels(name)[cells.index], "cell": cells}).value_counts()
    commonest = counts.reset_index().drop_duplicates("key").sort_values("key")
    if len(commonest) and all(map(is_value, commonest["key"])):
        values = table.try_numbers(commonest["cell"].rename(name)).values
        commonest = commonest.iloc[np.argsort(values, kind="stable")]
    return tuple(Label(key=key, spelling=cell) for key, cell, _ in commonest.to_numpy())


def label_values(labels: Sequence[str]) -> dict[str, object]:
    """Each label as a DataFrame would hold it, so that predictions compare equal to a column.

    Example:
        >>> label_values(["0", "1"]), label_values(["False", "True"]), label_values(["007", "8"])
        ({'0': 0, '1': 1}, {'False': False, 'True': True}, {'007': '007', '8': '8'})
    """
    if {label.lower() for label in labels} == {"false", "true"}:
        return {label: label.lower() == "true" for label in labels}
    if all(re.fullmatch(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?", label) for label in labels):
        return dict(zip(labels, pd.to_numeric(list(labels)).tolist(), strict=True))
    return {label: label for label in labels}


def class_numbers(table: Table, name: str, classes: tuple[Label, ...]) -> pd.Series:
    """Floats from 0, by line, with NaN for a gap and `UNSEEN` for any other label."""
    cells, keys = table.filled(name, _GAPS), [label.key for label in classes]
    labels = table.labels(name)[cells.index]
    numbers = pd.Index(keys).get_indexer(labels.replace(respellings(labels.unique(), keys)))
    if len(unseen := cells[numbers == UNSEEN]):
        others = f", nor are {len(unseen) - 1:,} more" if len(unseen) > 1 else ""
        logger.warning(
            f"Warning: {table.locate(unseen)} is not among the model's classes{others}. "
            "It can never predict such a label, and those rows are not scored."
        )
    return pd.Series(numbers, cells.index, float).reindex(table.cells.index)
