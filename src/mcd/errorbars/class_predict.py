"""Applies a model of classes to a table's rows."""

import pandas as pd

from mcd.errorbars.class_model import ClassModel
from mcd.errorbars.class_verdict import ClassVerdict
from mcd.errorbars.matching import read_rows
from mcd.errorbars.predict import _warn
from mcd.tables.table import Table


def classify_table(
    model: ClassModel, table: Table, level: float
) -> tuple[pd.DataFrame, ClassVerdict | None]:
    """The answers for every row, and the verdict on those that have a target."""
    model.check_level(level)
    inputs, y = read_rows(model.description, table)
    answers = classify_rows(model, inputs, level)
    _warn(model.description, inputs, answers["outside"])
    return answers, model.judge(answers, y, level)


def classify_rows(model: ClassModel, inputs: pd.DataFrame, level: float) -> pd.DataFrame:
    flags = model.description.familiar.flags(model.description.encodings, inputs)
    return model.answers(inputs, level).assign(outside=flags)
