"""Where Hydra stops: config files and `key=value` overrides become a checked dataclass."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar, cast

import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from hydra.types import RunMode
from hydra.version import setbase
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from mcd.errors import InputError, suggest
from mcd.schema import parse

from .overrides import read_overrides

T = TypeVar("T")

CONFIGS = Path(str(files("mcd.configs")))
_GROUPS = ("dataset", "model", "protocol", "hydra/launcher")


def compose(config_name: str, overrides: list[str], schema: type[T]) -> T:
    """A packaged config, such as `dataset/boston`, with overrides of its own keys."""
    return parse(schema, resolve(Composer(config_name).load(read_overrides(overrides))))


class Composer:
    """Composes one primary config, from the package's files and those in the user's `folders`."""

    def __init__(self, config_name: str, folders: Sequence[Path] = ()) -> None:
        primary = CONFIGS / config_name
        # Hydra's own initialisers are global, and take no second folder.
        setbase("1.3")
        setup_globals()
        search_path = create_config_search_path(str(primary.parent))
        for folder in folders:
            _check_folder(folder)
            search_path.append("user", f"file://{folder.resolve()}", anchor=SearchPathQuery("main"))
        self.loader = ConfigLoaderImpl(search_path)
        self._name = primary.name
        self._groups = _GROUPS if config_name == "config" else ()
        self._composed: dict[tuple[str, ...], DictConfig] = {}

    def load(self, overrides: Mapping[str, Any]) -> DictConfig:
        """`overrides` maps config groups to their options, and dotted keys to plain values."""
        options = tuple(
            self._choose(key, str(value)) for key, value in overrides.items() if key in self._groups
        )
        with one_line_errors():
            # Hydra takes a fifth of a second, so a sweep composes each choice of files once.
            if options not in self._composed:
                self._composed[options] = self.loader.load_configuration(
                    self._name, list(options), RunMode.RUN
                )
            config = deepcopy(self._composed[options])
            for key, value in overrides.items():
                if key not in self._groups:
                    # An unknown key is left to the schema, which can suggest the right one.
                    is_open = not key.startswith("hydra.") or "additional_parameters" in key
                    OmegaConf.update(config, key, value, force_add=is_open)
        return config

    def _choose(self, group: str, option: str) -> str:
        options = self.loader.get_group_options(group)
        if option in options:
            return f"{group}='{option}'"
        if group == "dataset" and Path(option).suffix:
            raise InputError(
                f"for your own file, write dataset=table dataset.path={option} "
                "dataset.target=COLUMN."
            )
        raise InputError(f"there is no {group} '{option}'. {suggest(option, options)}")


def resolve(config: DictConfig) -> dict[str, Any]:
    """Plain values, with interpolations filled in and Hydra's own node left out."""
    with one_line_errors():
        task = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
        if missing := sorted(OmegaConf.missing_keys(task)):
            raise InputError(f"give a value to {' and '.join(missing)}, as {missing[0]}=VALUE.")
        return cast(dict[str, Any], OmegaConf.to_container(task, resolve=True))


@contextmanager
def one_line_errors() -> Iterator[None]:
    """Hydra, OmegaConf and YAML report a fault in a config over many lines."""
    try:
        yield
    except (yaml.YAMLError, UnicodeError) as error:
        raise InputError(f"a config is not valid YAML: {' '.join(str(error).split())}") from None
    except (HydraException, OmegaConfBaseException) as error:
        cause = error.__cause__ or error
        key = getattr(cause, "full_key", None)
        reason = str(cause).strip().partition("\n")[0]
        raise InputError(f"{key}: {reason}" if key else reason) from None


def _check_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise InputError(f"there is no folder {folder}.")
    for packaged in (file for group in _GROUPS for file in CONFIGS.glob(f"{group}/*.yaml")):
        own = folder / packaged.relative_to(CONFIGS)
        if own.exists() and own.read_bytes() != packaged.read_bytes():
            raise InputError(f"{own} has the name of a built-in config. Give it another name.")
