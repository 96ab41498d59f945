"""The marks and sentences that say what a table's numbers are."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from mcd.report.estimates import SIGNIFICANCE
from mcd.report.labels import spell
from mcd.report.published import Quote
from mcd.report.results import Result

QUOTED = "†"
NOT_COMPARABLE = "‡"
OTHER_SPLITS = "§"

PLUS_MINUS = "Means over splits; ± is the standard error."
BOLD_NOTE = (
    "Bold marks the best that was run here and its ties, by the corrected resampled t-test "
    f"paired by split (p at least {SIGNIFICANCE})."
)
NOT_COMPARABLE_NOTE = (
    f"{NOT_COMPARABLE} Not comparable with published figures: a shortened or changed protocol."
)
OTHER_SPLITS_NOTE = f"{OTHER_SPLITS} Not known to be on the same splits as ours."


def quote_mark(quote: Quote) -> str:
    return "" if quote.same_splits else f" {OTHER_SPLITS}"


def split_count(result: Result) -> str:
    done = len(result.outcomes)
    return f"{done} of {result.run.splits}" if result.missing else str(done)


def splits(results: Sequence[Result]) -> str:
    """Such as "Means over 20 splits (5 for protein); ± is the standard error."."""
    counts = _grouped((f"{result.run.splits}", result.run.dataset) for result in results)
    usual, *rare = sorted(counts, key=lambda count: -len(counts[count]))
    exceptions = "; ".join(f"{count} for {', '.join(counts[count])}" for count in rare)
    phrase = f"{usual} split{'s' * (usual != '1')}" + (f" ({exceptions})" if rare else "")
    return PLUS_MINUS.replace("splits", phrase)


def protocols(results: Sequence[Result]) -> str:
    """Each method's protocol, and the changes to it that its label does not show."""

    def describe(result: Result) -> str:
        run = result.run
        unshown = {key: value for key, value in run.changes.items() if key not in result.telling}
        name = "" if run.method == run.protocol else f" (as {run.method})"
        return run.protocol + (f" with {spell(unshown)}" if unshown else "") + name

    described = dict.fromkeys(map(describe, results))
    return f"Protocol{'s' * (len(described) > 1)}: {'; '.join(described)}."


def sources(quotes: Iterable[Quote]) -> str:
    by_source = _grouped((quote.source, quote.method) for quote in quotes)
    credits = [f"{', '.join(methods)} from {source}" for source, methods in by_source.items()]
    return f"Quoted, not run here: {'; '.join(credits)}."


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for key, value in dict.fromkeys(pairs):
        groups[key].append(value)
    return groups
