"""Expands a recipe and the command line into the overrides of each run."""

import math
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from mcd.errors import InputError
from mcd.schema import flatten

from .compose import one_line_errors
from .overrides import MOST_RUNS, TEXT_KEYS, read_choices


def expand(arguments: Sequence[str], sweep: bool, recipe: Path | None) -> list[dict[str, Any]]:
    """Every combination of values. An argument replaces what the recipe says of its key."""
    choices = _read_recipe(recipe) if recipe else {}
    choices |= read_choices(arguments, sweep=sweep or recipe is not None)
    if (runs := math.prod(map(len, choices.values()))) > MOST_RUNS:
        raise InputError(f"this sweep has {runs:,} runs, and the limit is {MOST_RUNS:,}.")
    for key, values in choices.items():
        if len(values) > 1 and key.startswith(("hydra", "jobs", "splits_per_job")):
            raise InputError(f"{key} does not change a result, so it takes one value in a sweep.")
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


def _read_recipe(path: Path) -> dict[str, list[Any]]:
    with one_line_errors(), path.open("rb") as file:
        fixed: Any = OmegaConf.to_container(OmegaConf.load(file))
    swept = fixed.pop("sweep", {}) if isinstance(fixed, dict) else None
    if not isinstance(swept, dict):
        raise InputError(
            f"{path} must hold `key: value` lines, and lists of values under `sweep:`."
        )
    choices = {str(key): [value] for key, value in flatten(fixed).items()}
    for key, values in flatten(swept).items():
        if not (isinstance(values, list) and values):
            raise InputError(f"{path}: under `sweep:`, {key} needs a list, such as [a, b].")
        choices[str(key)] = values
    for key in TEXT_KEYS & choices.keys():
        choices[key] = [value if value is None else str(value) for value in choices[key]]
    return choices
