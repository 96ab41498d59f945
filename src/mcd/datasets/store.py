"""Where the paper's tables are kept, and how a missing one is downloaded."""

import logging
import os
import shutil
import sys
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile

import platformdirs

from mcd.datasets.reader import read_dataset
from mcd.datasets.settings import PublishedSettings
from mcd.errors import InputError
from mcd.files import atomic_writer

BUNDLED = ("boston", "concrete")
_CONNECT_SECONDS, _READ_SECONDS = 15, 60
_RETRIES = 2

logger = logging.getLogger(__name__)


def data_folder() -> Path:
    return Path(os.environ.get("MCD_DATA_DIR") or platformdirs.user_cache_dir("mcd")).expanduser()


def table_path(name: str) -> Path:
    folder = Path(str(files("mcd.data"))) if name in BUNDLED else data_folder()
    return folder / f"{name}.txt"


def download(settings: PublishedSettings) -> None:
    """Puts the table at `table_path`, but only once it has passed every check."""
    path = table_path(settings.name)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch = TemporaryDirectory(dir=path.parent, prefix=".download-")
    except OSError as error:
        reason = f"{path.parent} cannot be written ({error.strerror})"
        raise _missing(settings, reason, "set MCD_DATA_DIR to another folder") from None

    with scratch as folder:
        fetched = _fetch(settings, folder)
        try:
            read_dataset(fetched, settings)
        except InputError as error:
            raise _missing(settings, f"the download is another table: {error}") from None
        with fetched.open("rb") as source, atomic_writer(path) as target:
            shutil.copyfileobj(source, target)


def _fetch(settings: PublishedSettings, folder: str) -> Path:
    # Imported here, since only a first use needs them.
    import pooch
    import requests

    logger.info("Downloading %s from %s", settings.name, settings.url)
    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(
        progressbar=sys.stderr.isatty(), timeout=(_CONNECT_SECONDS, _READ_SECONDS)
    )
    name = settings.name
    source = pooch.Pooch(
        folder, "", {name: settings.sha256}, urls={name: settings.url}, retry_if_failed=_RETRIES
    )
    try:
        fetched = source.fetch(name, downloader=downloader)
        if _is_zipped(settings):
            fetched = max(pooch.Unzip()(fetched, "download", None), key=os.path.getsize)
    except (requests.ConnectionError, requests.Timeout):
        raise _missing(settings, "its server cannot be reached") from None
    except requests.RequestException as error:
        reason = "the download failed"
        if error.response is not None:
            reason = f"the server answered {error.response.status_code}"
        raise _missing(settings, reason) from None
    except (ValueError, BadZipFile):
        raise _missing(settings, "the download failed its checksum") from None
    return Path(fetched)


def _is_zipped(settings: PublishedSettings) -> bool:
    return settings.url.endswith(".zip")


def _missing(settings: PublishedSettings, reason: str, remedy: str = "try again") -> InputError:
    source = f"the file inside {settings.url}" if _is_zipped(settings) else settings.url
    return InputError(
        f"{settings.name} is missing, and {reason}. "
        f"Save {source} as {table_path(settings.name)}, or {remedy}."
    )
