"""A method of the user's own, named by a Hydra `_target_`."""

import ast
import hashlib
import inspect
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from importlib.util import resolve_name
from itertools import product
from pathlib import Path
from typing import Any, cast

from hydra.errors import InstantiationException
from hydra.utils import get_object, instantiate

from mcd.benchmark.tasks import explain, is_library
from mcd.errors import InputError
from mcd.methods.contract import Method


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
    try:
        inspect.signature(method.fit).bind("x", "y", "seed")
        inspect.signature(method.predict).bind("x")
    except (AttributeError, TypeError):
        raise InputError(f"{target} needs the methods fit(x, y, seed) and predict(x).") from None
    return cast(Method, method)


def source_hash(node: Mapping[str, Any]) -> str:
    """Of the modules that a built `node` names, and of the user's modules that those import."""
    modules = (inspect.getmodule(get_object(target)) for target in _targets(node))
    waiting = [
        (module.__name__, Path(file))
        for module in modules
        if module and (file := getattr(module, "__file__", None))
    ]
    sources: dict[str, bytes] = {}
    while waiting:
        name, file = waiting.pop()
        # mcd's version stands for its own modules.
        if name not in sources and name.partition(".")[0] != "mcd":
            sources[name] = file.read_bytes()
            if file.suffix == ".py":
                package = name if file.stem == "__init__" else name.rpartition(".")[0]
                waiting += _users_files(_imports(sources[name], package))
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()[:12]


def _targets(node: Any) -> Iterator[str]:
    if isinstance(node, Mapping):
        if "_target_" in node:
            yield node["_target_"]
        node = list(node.values())
    if isinstance(node, list):
        for item in node:
            yield from _targets(item)


def _imports(source: bytes, package: str) -> Iterator[str]:
    """Read from the text, which also finds an import inside a function that has not run."""
    with suppress(SyntaxError, ImportError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), package)
                yield from (base, *(f"{base}.{alias.name}" for alias in node.names))


def _users_files(modules: Iterable[str]) -> Iterator[tuple[str, Path]]:
    folders = [folder for folder in sys.path if not is_library(folder)]
    for name, folder, ending in product(modules, folders, (".py", "/__init__.py")):
        if (file := Path(folder, name.replace(".", "/") + ending)).is_file():
            yield name, file
