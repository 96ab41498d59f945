"""Reads one of the paper's tables, and refuses any other."""

import warnings
from pathlib import Path

import numpy as np

from mcd.datasets.dataset import Dataset
from mcd.datasets.settings import PublishedSettings
from mcd.errors import InputError


def read_dataset(path: Path, settings: PublishedSettings) -> Dataset:
    """Raises an InputError whose message is a clause about the file, such as "it has 3 rows"."""
    try:
        with warnings.catch_warnings(action="ignore"):  # of an empty file, which is named below
            table = np.loadtxt(path, delimiter=settings.delimiter, ndmin=2, encoding="utf-8-sig")
    except ValueError as error:
        reason = str(error).partition(";")[0].rstrip(".")
        raise InputError(f"it is no table of numbers ({reason})") from None

    rows, columns = table.shape
    if rows != settings.rows:
        raise InputError(f"it has {rows:,} rows, not {settings.rows:,}")
    if columns <= (last := max(settings.inputs, settings.target_column)):
        raise InputError(f"it has {columns} columns, not {last + 1}")
    if not np.isfinite(table).all():
        raise InputError("it has missing or infinite values")

    inputs = np.delete(np.arange(columns), settings.target_column)[: settings.inputs]
    x, y = table.take(inputs, axis=1), table[:, settings.target_column].copy()
    dataset = Dataset(settings.name, x, y, settings.splits)
    if settings.data_hash not in (None, dataset.hash):
        raise InputError("its numbers differ from the published ones")
    return dataset
