"""From the `dataset` config node to its rows."""

from mcd.datasets.dataset import Dataset
from mcd.datasets.reader import read_dataset
from mcd.datasets.settings import DatasetSettings
from mcd.datasets.store import BUNDLED, download, table_path
from mcd.errors import InputError

__all__ = ["DatasetSettings", "load_dataset"]


def load_dataset(settings: DatasetSettings) -> Dataset:
    """Downloads the table on its first use, and checks it on every use."""
    path = table_path(settings.name)
    if not path.exists():
        download(settings)
    try:
        return read_dataset(path, settings)
    except InputError as error:
        remedy = "" if settings.name in BUNDLED else " Delete it, and it will be downloaded again."
        raise InputError(f"{path} is not the {settings.name} table: {error}.{remedy}") from None
