"""`mcd data`: lists, downloads and verifies the paper's datasets and the suite's."""

import argparse
import logging

from mcd.datasets.load import load_dataset
from mcd.datasets.settings import PublishedSettings
from mcd.datasets.store import BUNDLED, data_folders
from mcd.datasets.suite import SuiteSettings
from mcd.errors import InputError

from .datasets import published_names, published_settings

_LINE = "{:<16}{:>7}{:>8}{:>8}  {}"

logger = logging.getLogger(__name__)


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="mcd data",
        description="Lists the paper's datasets and then the suite's, and verifies those that are "
        "here. Named datasets are downloaded first if they are missing.",
        epilog="Downloads go to the folder that MCD_DATA_DIR names, or else to your cache. "
        "It may list several, as PATH does: all are searched, and the first takes downloads.",
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="such as yacht")
    names = parser.parse_args(arguments).names
    datasets = [published_settings(name) for name in dict.fromkeys(names or published_names())]
    if not names:
        datasets.sort(key=lambda dataset: isinstance(dataset, SuiteSettings))

    print(_LINE.format("dataset", "rows", "inputs", "splits", "status"))
    statuses = []
    for dataset in datasets:
        statuses.append(_status(dataset, download=bool(names)))
        sizes = f"{dataset.rows:,}", dataset.inputs, dataset.splits
        print(_LINE.format(dataset.name, *sizes, statuses[-1]), flush=True)
    print(f"\nDownloads are kept in {data_folders()[0]}")
    return 2 if {"missing", "damaged"} & set(statuses) else 0


def _status(dataset: PublishedSettings | SuiteSettings, download: bool) -> str:
    path = dataset.source.path
    if not (download or path.exists()):
        return "not downloaded"
    try:
        if isinstance(dataset, SuiteSettings):
            dataset.fetch()  # its hash is of the file, so there is no need to parse it
            return "verified"
        load_dataset(dataset)
    except InputError as error:
        logger.error("mcd: %s", error)
        return "damaged" if path.exists() else "missing"
    check = "verified" if dataset.data_hash else "right shape"
    return f"{check}, bundled" if dataset.name in BUNDLED else check
