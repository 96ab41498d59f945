"""Plans a fit for each of a table's targets, so that every fault is found before any training."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from mcd.contract import Method
from mcd.errorbars.fit import FitPlan, plan_fit
from mcd.errors import InputError
from mcd.methods.pool import DropoutPool
from mcd.tables.checks import suspicions
from mcd.tables.examples import make_examples
from mcd.tables.options import ColumnOptions
from mcd.tables.table import Table

logger = logging.getLogger(__name__)


def plan_targets(
    table: Table,
    targets: Sequence[str],
    wishes: Mapping[str, tuple[str, ...]],
    holding: Mapping[str, Any],
    method: Method,
    show: Callable[[str], object],
) -> tuple[list[FitPlan], str]:
    """The plans, and the account of the columns, which `show` is given as soon as it is known.

    `wishes` are the keys of `ColumnOptions` but the target, and `holding` those of `plan_fit`.
    """
    names = list(dict.fromkeys(map(table.find, targets)))
    if not names:
        raise InputError("a model needs a target: the column to predict.")
    group = holding["group"] and table.find(holding["group"])
    folds = method.settings.train.folds if isinstance(method, DropoutPool) else 1
    plans, accounts = [], []
    for name in names:
        others = [other for other in names if other != name]
        columns = {**wishes, "drop": (*wishes["drop"], *others)}
        examples = make_examples(table, ColumnOptions(target=name, **columns), group)
        fates = examples.fates | dict.fromkeys(others, "set aside: another target")
        accounts.append(replace(examples, fates=fates).account(table))
        show(accounts[-1])
        for suspicion in suspicions(examples):
            logger.warning(f"Warning: {suspicion}")
        plans.append(plan_fit(table, examples, **holding, folds=folds))
    return plans, "\n\n".join(accounts)
