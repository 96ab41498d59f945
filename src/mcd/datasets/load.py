"""From the `dataset` config node, of either kind, to its rows."""

import hashlib
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from mcd.datasets.dataset import Dataset
from mcd.datasets.reader import read_dataset
from mcd.datasets.settings import PublishedSettings
from mcd.datasets.store import BUNDLED, download, table_path
from mcd.datasets.table import TableDatasetSettings, load_table_dataset
from mcd.errors import InputError
from mcd.schema import checked, parse

logger = logging.getLogger(__name__)


# Each kind is parsed under its key, so that a message names `dataset.rows` and not `rows`.
@checked
class _Published:
    dataset: PublishedSettings


@checked
class _Table:
    dataset: TableDatasetSettings


def parse_dataset(node: Any) -> PublishedSettings | TableDatasetSettings:
    """Settles the kind first, so that a wrong key is compared with that kind's keys alone."""
    if isinstance(node, PublishedSettings):
        return node
    if not (isinstance(node, Mapping) and "data_hash" in node):
        return parse(_Table, {"dataset": node}).dataset
    if "path" in node:
        raise InputError("dataset.path names a table of your own, so it needs dataset=table.")
    return parse(_Published, {"dataset": node}).dataset


DatasetSettings = Annotated[
    PublishedSettings | TableDatasetSettings, BeforeValidator(parse_dataset)
]


def load_dataset(settings: DatasetSettings) -> Dataset:
    """A table of the paper's is downloaded on its first use, and checked on every use."""
    if isinstance(settings, TableDatasetSettings):
        return load_table_dataset(settings)
    path = table_path(settings.name)
    if not path.exists():
        download(settings)
    try:
        dataset = read_dataset(path, settings)
    except InputError as error:
        remedy = "" if settings.name in BUNDLED else " Delete it, and it will be downloaded again."
        raise InputError(f"{path} is not the {settings.name} table: {error}.{remedy}") from None
    # Only a warning, as other line ends change the text's hash and none of its numbers.
    if settings.text_sha256 and _sha256(path) != settings.text_sha256:
        logger.warning(
            f"Warning: {path} has the right shape, but is not the published text of "
            f"{settings.name}: its SHA-256 differs. Delete it, and it will be downloaded again."
        )
    return dataset


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
