"""The one recipe for people's own data. It has no settings for any particular table."""

from mcd.schema import parse
from mcd.settings import DropoutSettings

DEPTH, WIDTH, MEMBERS = 2, 50, 5
TRIALS, STEPS, SAMPLES = 16, 6000, 500

# A network that learns its noise can see when an input was dropped and widen that pass alone.
# Input dropout then scores a good likelihood while it ruins the mean and the deviation.
_MODEL = {"noise": "input", "input_limit": 4, "input_dropout": 0}
_SPACE = {"weight_decay": (1e-8, 1e-2), "dropout": (1e-4, 0.4)}


def recipe(
    *,
    depth: int = DEPTH,
    width: int = WIDTH,
    members: int = MEMBERS,
    trials: int = TRIALS,
    steps: int = STEPS,
    samples: int = SAMPLES,
    folds: int = 1,  # enough where calibration follows
) -> DropoutSettings:
    settings = {
        "model": _MODEL | {"depth": depth, "width": width, "members": members},
        "train": {"base_steps": steps},
        "search": {"trials": trials, "samples": 64, "folds": folds, "space": _SPACE},
        "samples": samples,
    }
    return parse(DropoutSettings, settings)


def quick_recipe() -> DropoutSettings:
    """One small network at fixed settings, to see in a moment whether a file reads well."""
    settings = {
        "model": _MODEL | {"dropout": 0.02, "weight_decay": 1e-4},
        "train": {"base_steps": 1000},
        "search": {"samples": 64, "folds": 1},
        "samples": 100,
    }
    return parse(DropoutSettings, settings)
