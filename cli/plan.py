"""Turns one run's overrides into checked settings, before any data is read."""

import re
from collections.abc import Callable, Mapping
from dataclasses import asdict, fields, replace
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from omegaconf import DictConfig, OmegaConf
from pydantic import Field

from mcd.benchmark.plan import Plan
from mcd.datasets.load import DatasetSettings
from mcd.errors import InputError
from mcd.methods.contract import Method
from mcd.methods.dropout import MCDropout
from mcd.schema import checked, dotted_keys, parse
from mcd.settings import DropoutSettings

from .compose import Composer, resolve
from .plugin import build_method, source_hash

CUSTOM = "custom"  # the protocol of a method that no protocol names
_DROPOUT_KEYS = [field.name for field in fields(DropoutSettings)]


@checked
class MethodSettings(DropoutSettings):
    """The keys that a protocol decides."""

    seed: Annotated[int, Field(ge=0)]
    comparable: bool
    method: dict[str, Any] | None


@checked
class RunSettings(MethodSettings):
    """The schema of configs/config.yaml."""

    dataset: DatasetSettings
    protocol: str
    name: Annotated[str, Field(min_length=1)]
    out: str
    splits: Annotated[list[Annotated[int, Field(ge=0)]], Field(min_length=1)] | None
    score_on: Literal["test", "validation"]
    jobs: Annotated[int, Field(ge=1, le=1024)] | None
    splits_per_job: Annotated[int, Field(ge=1)]


_KEYS = dotted_keys(RunSettings)


def make_plan(composer: Composer, overrides: Mapping[str, Any]) -> tuple[Plan, RunSettings]:
    _refuse_slips(overrides)
    own = _protocols_own(composer, overrides)
    settings = parse(RunSettings, resolve(_load(composer, overrides)))
    protocol, name = settings.protocol, settings.name
    build, config = _method(settings)
    if settings.method is not None:
        _refuse_idle_keys(composer, overrides)
    if (settings.method or {}).get("_target_") == (own.method or {}).get("_target_"):
        # Where it runs is the user's choice, so the engine to differ from is the automatic one.
        own_config = _method(own)[1]
        if settings.method is None:
            own_config["engine"] = _method(replace(settings, engine="auto"))[1]["engine"]
    else:
        target = (settings.method or {}).get("_target_", "MCDropout")
        protocol, own_config = CUSTOM, {"method": {"_target_": target}}
        name = target.rpartition(".")[2] if name == settings.protocol else name
    if settings.score_on != "test":
        config |= {"score_on": settings.score_on}
    plan = Plan(
        dataset=settings.dataset,
        splits=settings.splits,
        out=Path(settings.out).expanduser(),
        name=name,
        protocol=protocol,
        comparable=settings.comparable and own.comparable and settings.score_on == "test",
        build=build,
        config=config | {"seed": settings.seed},
        own_config=own_config | {"seed": own.seed},
    )
    return plan, settings


def _method(settings: MethodSettings) -> tuple[Callable[[], Method], dict[str, Any]]:
    """What builds the method, and all that decides its results. Refuses what cannot be built."""
    if settings.method is not None:
        build_method(settings.method)
        config = {"method": settings.method, "source": source_hash(settings.method)}
        return partial(build_method, settings.method), config
    dropout = DropoutSettings(**{key: getattr(settings, key) for key in _DROPOUT_KEYS})
    return partial(MCDropout, dropout), asdict(dropout) | {"engine": MCDropout(dropout).engine_name}


def _refuse_idle_keys(composer: Composer, overrides: Mapping[str, Any]) -> None:
    """MC dropout's keys reach another method only through an interpolation in its arguments."""
    arguments = OmegaConf.to_yaml(composer.load(overrides).method)
    for key in overrides:
        root = key.partition(".")[0]
        if root in _DROPOUT_KEYS and f"${{{root}" not in arguments:
            raise InputError(
                f"{key} has no effect on this method. Set its arguments as method.NAME=VALUE."
            )


def _refuse_slips(overrides: Mapping[str, Any]) -> None:
    """Mistakes for which the schema's own message would not show the way."""
    if isinstance(count := overrides.get("splits"), int):
        raise InputError(
            f"write splits=[{count}] for that one split, or 'splits=range({count})' for the first "
            f"{count}."
        )
    if isinstance(target := overrides.get("method"), str):
        raise InputError(f"a method is named by its class: write method._target_={target}.")
    if str(overrides.get("device")).lower() == "gpu":
        raise InputError("for a GPU, write device=cuda.")
    for key in overrides:
        if key.startswith("hydra") and not re.match(r"hydra[./]launcher", key):
            raise InputError(f"{key} is not used: out= names the folder, and --recipe a sweep.")
        if key.isidentifier() and key not in _KEYS:
            by_last_word = {known.rpartition(".")[2]: known for known in reversed(_KEYS)}
            for word in get_close_matches(key, by_last_word, n=1):
                raise InputError(f"there is no key '{key}'. Did you mean '{by_last_word[word]}'?")


def _protocols_own(composer: Composer, overrides: Mapping[str, Any]) -> MethodSettings:
    """What the protocol sets on this dataset, with no other override."""
    kept = [key for key in overrides if re.match(r"protocol$|dataset(?!\.paper)", key)]
    config = _load(composer, {key: overrides[key] for key in kept})
    choices = config.hydra.runtime.choices
    for key in re.findall(r"\$\{(dataset\.paper\.\w+)\}", OmegaConf.to_yaml(config)):
        if OmegaConf.select(config, key) is None:
            raise InputError(
                f"protocol={choices.protocol} takes published settings, and none was published "
                f"for dataset={choices.dataset} ({key}). Use protocol=bayesopt."
            )
    values = resolve(config)
    return parse(
        MethodSettings, {field.name: values[field.name] for field in fields(MethodSettings)}
    )


def _load(composer: Composer, overrides: Mapping[str, Any]) -> DictConfig:
    config = composer.load(overrides)
    protocol = config.hydra.runtime.choices.protocol
    if OmegaConf.is_dict(config.get("protocol")):
        raise InputError(f"protocol/{protocol}.yaml must begin with `# @package _global_`.")
    # Its file names a protocol, so that one built on `paper` does not pass for it.
    OmegaConf.update(config, "protocol", protocol, force_add=True)
    return config
