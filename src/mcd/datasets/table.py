"""`dataset=table`: one's own table as a dataset of the benchmark."""

import hashlib
import logging
import re
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import Field, field_validator

from mcd.datasets.dataset import Dataset
from mcd.datasets.settings import MAX_SPLITS
from mcd.datasets.splits import Split
from mcd.errors import InputError
from mcd.predictive import Array
from mcd.schema import checked
from mcd.tables.options import ColumnOptions, ReadOptions

if TYPE_CHECKING:
    from mcd.tables.examples import Examples

logger = logging.getLogger(__name__)

MIN_ROWS = 20  # leaves two test rows in a split


@checked
class TableDatasetSettings(ReadOptions, ColumnOptions):
    """The schema of configs/dataset/table.yaml."""

    path: str
    name: str = ""
    splits: Annotated[int, Field(ge=1, le=MAX_SPLITS)] = 20

    def __post_init__(self) -> None:
        if not self.name:
            object.__setattr__(self, "name", Path(self.path).stem)

    @field_validator("target", "sheet", "name", mode="before")
    @classmethod
    def _as_text(cls, value: Any) -> Any:
        return value if value is None else str(value)

    @field_validator("missing", "drop", "number", "date", "category", mode="before")
    @classmethod
    def _as_texts(cls, value: Any) -> tuple[str, ...]:
        """So that `dataset.missing=-200` and `dataset.drop=[3,Y2]` both work."""
        return tuple(map(str, value if isinstance(value, list | tuple) else [value]))


@dataclass(frozen=True, eq=False)
class TableDataset(Dataset):
    """`x` holds the values as read, with NaN for gaps and a code for each label."""

    examples: "Examples"

    @cached_property
    def hash(self) -> str:
        """Options count by their effect: on the values, and on each column's kind."""
        kinds = [column.kind for column in self.examples.columns]
        values = Dataset(self.name, self.x, self.y, self.splits).hash
        return hashlib.sha256(f"{values}{kinds}".encode()).hexdigest()

    def inputs(self, split: Split) -> tuple[Array, Array]:
        from mcd.tables.encoder import Encoder

        train, test = (self.examples.inputs.iloc[rows] for rows in (split.train, split.test))
        encoder = Encoder(self.examples.columns).fit(train)
        return encoder.transform(train), encoder.transform(test)


def load_table_dataset(settings: TableDatasetSettings) -> Dataset:
    # Imported here, so that a run on the paper's datasets does not load the readers.
    from mcd.tables.checks import suspicions
    from mcd.tables.examples import make_examples
    from mcd.tables.table import read_table

    try:
        table = read_table(Path(settings.path).expanduser(), settings)
        examples = make_examples(table, settings)
    except InputError as error:
        raise InputError(_with_keys(str(error))) from None
    if len(examples.y) < MIN_ROWS:
        raise InputError(
            f"{settings.path} has {len(examples.y)} rows with a target, and needs {MIN_ROWS}."
        )
    logger.info(examples.account(table))
    for suspicion in suspicions(examples):
        logger.warning(f"Warning: {_with_keys(suspicion)}")
    columns = (values for _, values in examples.inputs.items())
    x = np.column_stack([one.cat.codes if one.dtype == "category" else one for one in columns])
    return TableDataset(settings.name, x.astype(float), examples.y, settings.splits, examples)


def _with_keys(message: str) -> str:
    """Messages name the flags of `mcd fit`, which here are config keys."""
    for field in fields(TableDatasetSettings):
        flag = "--" + field.name.replace("_", "-")
        if re.search(rf"{flag}(?![\w-])", message):
            value = "[A,B]" if field.default == () else "VALUE"
            return f"{message} (In a run, {flag} is dataset.{field.name}={value}.)"
    return message
