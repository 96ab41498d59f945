"""Plans a fit for each of a table's targets, so that every fault is found before any training."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from mcd.contract import Method
from mcd.errorbars.fit import FitPlan, plan_fit
from mcd.errors import InputError
from mcd.methods.build import as_classifier
from mcd.methods.pool import DropoutPool
from mcd.tables.checks import suspicions
from mcd.tables.columns import holds_only_words
from mcd.tables.examples import make_examples
from mcd.tables.options import ColumnOptions
from mcd.tables.table import Table

logger = logging.getLogger(__name__)


def plan_targets(
    table: Table,
    targets: Sequence[str],
    classes: bool,
    wishes: Mapping[str, tuple[str, ...]],
    holding: Mapping[str, Any],
    method: Method,
    show: Callable[[str], object],
) -> tuple[list[FitPlan], str]:
    """The plans, and the account of the columns, which `show` is given as soon as it is known.

    `wishes` are the keys of `ColumnOptions` but the target, and `holding` those of `plan_fit`.
    A target is classes if it holds only words, or is wished a category, or `classes` is true.
    """
    names = list(dict.fromkeys(map(table.find, targets)))
    if not names:
        raise InputError("a model needs a target: the column to predict.")
    categories = list(map(table.find, wishes["category"]))
    labelled = [
        one for one in names if classes or one in categories or holds_only_words(table, one)
    ]
    if holding["log_target"] and labelled == names:
        raise InputError(f"--log-target is for a quantity, and '{names[0]}' holds classes.")
    wishes = {**wishes, "category": tuple(one for one in categories if one not in names)}
    group = holding["group"] and table.find(holding["group"])
    folds = method.settings.train.folds if isinstance(method, DropoutPool) else 1
    plans, accounts = [], []
    for name in names:
        others = [other for other in names if other != name]
        columns = {**wishes, "drop": (*wishes["drop"], *others)}
        options = ColumnOptions(target=name, **columns)
        examples = make_examples(table, options, group, classes=name in labelled)
        if name in labelled:
            as_classifier(method, len(examples.target.classes))  # which may refuse the protocol
        elif table.stored_kinds.get(name) == "category":
            logger.warning(
                f"Note: '{name}' is stored as a category, but holds numbers and is modelled as a "
                "quantity. If they are labels, give --classes"
            )
        fates = examples.fates | dict.fromkeys(others, "set aside: another target")
        accounts.append(replace(examples, fates=fates).account(table))
        show(accounts[-1])
        for suspicion in suspicions(examples):
            logger.warning(f"Warning: {suspicion}")
        own = {**holding, "log_target": holding["log_target"] and name not in labelled}
        plans.append(plan_fit(table, examples, **own, folds=folds))
    return plans, "\n\n".join(accounts)
