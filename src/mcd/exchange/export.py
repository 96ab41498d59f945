"""Writes each split's rows as CSV files. docs/own-method.md describes them."""

import json
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from mcd.datasets.dataset import Dataset
from mcd.datasets.splits import Split
from mcd.errors import InputError
from mcd.files import atomic_writer, write_text

FORMAT = 1


def export_splits(dataset: Dataset, out: Path) -> None:
    _claim(out, dataset)
    for index in tqdm(range(dataset.splits), unit="split", leave=False, disable=None):
        for part, frame in _parts(dataset, dataset.split(index)).items():
            with atomic_writer(out / f"split-{index:02d}" / f"{part}.csv") as file:
                frame.to_csv(file, index_label="row", lineterminator="\n")


def _claim(out: Path, dataset: Dataset) -> None:
    """Labels the folder, so that the splits of two tables never end up in it together."""
    label = {
        "format": FORMAT,
        "dataset": dataset.name,
        "data_hash": dataset.hash,
        "splits": dataset.splits,
    }
    path, text = out / "dataset.json", json.dumps(label, indent=2) + "\n"
    if path.exists() and path.read_bytes() != text.encode():
        raise InputError(f"{out} holds the splits of other data. Give --out another folder.")
    write_text(path, text)


def _parts(dataset: Dataset, split: Split) -> dict[str, pd.DataFrame]:
    train, test = (
        pd.DataFrame(x, index=rows).add_prefix("x").assign(y=dataset.y[rows])
        for x, rows in zip(dataset.inputs(split), (split.train, split.test), strict=True)
    )
    return {
        "fitting": train.loc[split.fitting],
        "validation": train.loc[split.validation],
        "test": test,
    }
