"""Turns one run's overrides into a checked plan, before any data is read."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from mcd.benchmark.plan import Plan
from mcd.benchmark.sources import plugin_hash
from mcd.contract import Method
from mcd.datasets.load import DatasetSettings
from mcd.errors import InputError
from mcd.methods.build import build_method
from mcd.methods.dropout import MCDropout
from mcd.methods.own import Tuned
from mcd.planning.compose import Composer
from mcd.planning.protocols import DROPOUT_KEYS, method_config, protocols_own
from mcd.plugins import targets
from mcd.schema import checked, dotted_keys, parse
from mcd.settings import DropoutSettings, parse_search

CUSTOM = "custom"  # the protocol of a method that no protocol names


@checked
class RunSettings:
    """The keys of configs/config.yaml that are not the method's."""

    dataset: DatasetSettings
    protocol: str
    name: Annotated[str, Field(min_length=1)]
    out: str
    splits: Annotated[list[Annotated[int, Field(ge=0)]], Field(min_length=1)] | None
    score_on: Literal["test", "validation"]
    seed: Annotated[int, Field(ge=0)]
    comparable: bool
    jobs: Annotated[int, Field(ge=1, le=1024)] | None
    splits_per_job: Annotated[int, Field(ge=1)]


_METHOD_KEYS = (*DROPOUT_KEYS, "method")
_KEYS = [*dotted_keys(DropoutSettings), "method", *dotted_keys(RunSettings)]


def make_plan(composer: Composer, overrides: Mapping[str, Any]) -> tuple[Plan, RunSettings]:
    _refuse_slips(overrides)
    own, values = protocols_own(composer, overrides), composer.values(overrides)
    settings = parse(RunSettings, {k: v for k, v in values.items() if k not in _METHOD_KEYS})
    recipe = method_config(composer, overrides, values, own)
    method = build_method(recipe)
    config = _identity(method, recipe)

    protocol, name = settings.protocol, settings.name
    target, own_target = ((each["method"] or {}).get("_target_") for each in (values, own))
    own_config: dict[str, Any]
    if target != own_target:
        protocol, own_config = CUSTOM, {"method": {"_target_": target or "MCDropout"}}
        name = (target or "MCDropout").rpartition(".")[2] if name == settings.protocol else name
    else:
        own_recipe = method_config(composer, {}, own, own)
        own_config = _identity(build_method(own_recipe), own_recipe)
    if isinstance(method, MCDropout):
        # Where it runs is the user's choice, so the engine to differ from is the automatic one.
        own_config["engine"] = "torch" if method.why_not_fused else "fused"
    elif isinstance(method, Tuned):
        own_config.setdefault("search", asdict(parse_search(own["search"])))
    if settings.score_on != "test":
        config |= {"score_on": settings.score_on}
    plan = Plan(
        dataset=settings.dataset,
        splits=settings.splits,
        out=Path(settings.out).expanduser(),
        name=name,
        protocol=protocol,
        comparable=settings.comparable and own["comparable"] and settings.score_on == "test",
        build=partial(build_method, recipe),
        config=config | {"seed": settings.seed},
        own_config=own_config | {"seed": own["seed"]},
        notes=(*_notes(method, overrides, is_custom=protocol == CUSTOM),),
    )
    return plan, settings


def _identity(method: Method, recipe: Mapping[str, Any]) -> dict[str, Any]:
    """All that decides the method's results, for its records."""
    config = method.config if isinstance(method, MCDropout) else {"method": recipe["method"]}
    if isinstance(method, Tuned):
        config["search"] = asdict(method.search)
    return config | ({"source": plugin_hash(config)} if any(targets(config)) else {})


def _notes(method: Method, overrides: Mapping[str, Any], is_custom: bool) -> Iterator[str]:
    """What a user should hear before the run begins."""
    if isinstance(method, MCDropout):
        yield method.engine_note
    if not isinstance(method, MCDropout | Tuned):
        for key in overrides:
            if key.startswith("search"):
                raise InputError(
                    f"{key} has no effect on this method, which leaves no argument to the search. "
                    "Set its arguments as method.NAME=VALUE."
                )
        if is_custom:
            yield (
                f"{type(method).__name__} is not tuned. To tune an argument, give the class a "
                "search_space, or add search.space.NAME=[low,high]."
            )
        return
    set_here = {key.rpartition(".")[2] for key in overrides if not key.startswith("search")}
    for key, spec in overrides.items():
        searched = re.match(r"search\.(?:space|grid)\.(\w+)", key)
        if searched and spec is not None and searched[1] not in {*method.space, *set_here}:
            yield (
                f"Warning: {key} has no effect. A setting is searched only if it is null, "
                "in search.space under search.strategy=gp, or in search.grid under grid."
            )


def _refuse_slips(overrides: Mapping[str, Any]) -> None:
    """Mistakes for which the schema's own message would not show the way."""
    if isinstance(count := overrides.get("splits"), int):
        first = f", or 'splits=range({count})' for the first {count}" if count > 1 else ""
        raise InputError(f"write splits=[{count}] for that one split{first}.")
    if str(overrides.get("device")).lower() == "gpu":
        raise InputError("for a GPU, write device=cuda.")
    for key in overrides:
        if key.startswith("hydra") and not re.match(r"hydra[./]launcher", key):
            raise InputError(f"{key} is not used: out= names the folder, and --recipe a sweep.")
        if not key.startswith("hydra") and (root := key.partition(".")[0]) not in _KEYS:
            by_last_word = {known.rpartition(".")[2]: known for known in reversed(_KEYS)}
            for word in get_close_matches(root, by_last_word, n=1):
                raise InputError(f"there is no key '{root}'. Did you mean '{by_last_word[word]}'?")
