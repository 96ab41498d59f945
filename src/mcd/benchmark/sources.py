"""Hashes of source code, so that no record is reused once the code that computed it is edited."""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import mcd

# Whatever is not listed counts, so a new package is covered from its first day.
_CANNOT_CHANGE_A_RECORD = {"cli", "errorbars", "estimator.py", "exchange", "experiments", "report"}


@cache
def code_hash() -> str:
    """Of the modules of mcd that compute a record, as they were when this process first asked."""
    root = Path(mcd.__file__).parent
    files = (file.relative_to(root) for file in root.rglob("*.py"))
    return _digest(
        (file.as_posix(), (root / file).read_bytes())
        for file in files
        if file.parts[0] not in _CANNOT_CHANGE_A_RECORD
    )


def _digest(sources: Iterable[tuple[str, bytes]]) -> str:
    # Git may change line ends on checkout, and the same code should have the same hash.
    texts = sorted((name, source.replace(b"\r\n", b"\n")) for name, source in sources)
    return hashlib.sha256(repr(texts).encode()).hexdigest()[:12]
