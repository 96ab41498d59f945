"""Where Hydra stops: config files and `key=value` overrides become a checked dataclass."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar, cast

import yaml
from hydra import initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from mcd.errors import InputError, suggest
from mcd.schema import parse

from .overrides import read_overrides

T = TypeVar("T")

CONFIGS = Path(str(files("mcd.configs")))


def compose(config_name: str, overrides: list[str], schema: type[T]) -> T:
    """A packaged config, such as `dataset/boston`, with overrides of its own top-level keys."""
    values = Composer(config_name).load(read_overrides(overrides))
    return parse(schema, resolve(values))


class Composer:
    """Composes one primary config, from the package's files and then the user's `folders`."""

    def __init__(self, config_name: str, folders: Sequence[Path] = ()) -> None:
        primary = CONFIGS / config_name
        self.name = primary.name
        with initialize_config_dir(str(primary.parent), job_name="mcd", version_base="1.3"):
            self.loader = GlobalHydra.instance().config_loader()
        for folder in folders:
            self.loader.get_search_path().append("user", f"file://{folder.resolve()}")
        self.loader = type(self.loader)(self.loader.get_search_path())  # type: ignore[call-arg]

    def load(self, overrides: dict[str, str]) -> DictConfig:
        """`overrides` maps a dotted key, or a config group, to a value in Hydra's grammar."""
        spelt = [self._spell(key, value) for key, value in overrides.items()]
        with one_line_errors():
            return self.loader.load_configuration(self.name, spelt, RunMode.RUN)

    def _spell(self, key: str, value: str) -> str:
        options = self.loader.get_group_options(key)
        if options and value not in options:
            raise InputError(f"there is no {key} '{value}'. {suggest(value, options)}")
        # `++` leaves unknown keys to the schema, which can suggest the right one.
        return f"{key}={value}" if options or key.startswith("hydra.") else f"++{key}={value}"


def resolve(config: DictConfig) -> dict[str, Any]:
    """Plain values, with interpolations filled in and Hydra's own node left out."""
    with one_line_errors():
        task = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
        values = OmegaConf.to_container(task, resolve=True, throw_on_missing=True)
    return cast(dict[str, Any], values)


@contextmanager
def one_line_errors() -> Iterator[None]:
    """Hydra, OmegaConf and YAML report a fault in a config over many lines."""
    try:
        yield
    except yaml.YAMLError as error:
        raise InputError(f"a config is not valid YAML: {' '.join(str(error).split())}") from None
    except (HydraException, OmegaConfBaseException) as error:
        cause = error.__cause__ or error
        key = getattr(cause, "full_key", None)
        raise InputError(f"{key or 'config'}: {str(cause).splitlines()[0]}") from None
