"""A method of the user's own, named by a Hydra `_target_`."""

import hashlib
import inspect
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any, cast

from hydra.errors import InstantiationException
from hydra.utils import instantiate

from mcd.benchmark.tasks import explain, is_library
from mcd.errors import InputError
from mcd.methods.contract import Method
from mcd.schema import flatten


def build_method(node: Mapping[str, Any]) -> Method:
    """`node` holds `_target_`, and the arguments of that class."""
    if not isinstance(target := node.get("_target_"), str):
        raise InputError("method needs a class, as in method._target_=my_module.MyClass.")
    # Last, so that a stray file in the working folder hides no library.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        method = instantiate(dict(node), _convert_="all")
    except InstantiationException as error:
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        raise InputError(f"cannot build {target}: {explain(cause)}") from None
    if not all(callable(getattr(method, name, None)) for name in ("fit", "predict")):
        raise InputError(f"{target} needs the methods fit(x, y, seed) and predict(x).")
    return cast(Method, method)


def source_hash(node: Mapping[str, Any]) -> str:
    """Of the modules that a built `node` names, and of the user's modules that those import.

    mcd's own modules are left out, since its version stands for them.
    """
    targets = [value for key, value in flatten(node).items() if key.endswith("_target_")]
    waiting = [sys.modules.get(target.rpartition(".")[0]) for target in targets]
    sources: dict[str, bytes] = {}
    while waiting:
        module = waiting.pop()
        if module is None or module.__name__ in sources or module.__name__.split(".")[0] == "mcd":
            continue
        sources[module.__name__] = b""
        with suppress(TypeError):  # a built-in module, or a folder without __init__.py
            sources[module.__name__] = Path(inspect.getfile(module)).read_bytes()
        waiting += filter(_is_users, map(inspect.getmodule, list(vars(module).values())))
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()[:12]


def _is_users(module: ModuleType | None) -> bool:
    places = [getattr(module, "__file__", None), *getattr(module, "__path__", [])]
    return any(place and not is_library(place) for place in places)
