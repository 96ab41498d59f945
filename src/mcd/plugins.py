"""Classes that a config names by `_target_`: ours, a library's, or one in the working folder."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from mcd.errors import InputError, explain


def build_part(node: Mapping[str, Any], needs: Sequence[str] = (), **given: Any) -> Any:
    """Calls `node["_target_"]` with the node's other keys and `given`, and checks the result.

    Example:
        >>> build_part({"_target_": "fractions.Fraction", "numerator": 1}, denominator=3)
        Fraction(1, 3)
    """
    from hydra.errors import InstantiationException
    from hydra.utils import instantiate

    target = node["_target_"]
    # Last, so that a stray file in the working folder hides no library.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        part = instantiate({**node, **given}, _convert_="all")
    except InstantiationException as error:
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        raise InputError(f"cannot build {target}: {explain(cause)}") from None
    if lacking := [name for name in needs if not hasattr(part, name)]:
        raise InputError(f"{target} lacks `{lacking[0]}`. Here it needs {', '.join(needs)}.")
    return part


def find_target(target: str) -> Any:
    """The class or function with this dotted name."""
    return build_part({"_target_": target, "_partial_": True}).func


def targets(node: Any) -> Iterator[str]:
    """Every `_target_` in nested plain values."""
    if isinstance(node, Mapping):
        if "_target_" in node:
            yield node["_target_"]
        node = list(node.values())
    if isinstance(node, list):
        for item in node:
            yield from targets(item)
