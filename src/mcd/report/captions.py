"""The marks and sentences that say what a table's numbers are."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from mcd.report.estimates import SIGNIFICANCE, Estimate
from mcd.report.labels import spell
from mcd.report.measures import describe
from mcd.report.published import Quote
from mcd.report.results import Result

QUOTED = "†"
NOT_COMPARABLE = "‡"
OTHER_SPLITS = "§"
_FIXED_TAU = ("paper", "paper-long", "paper-deep")

PLUS_MINUS = "Means over splits; ± is the standard error."
BOLD_NOTE = (
    "Bold marks the best that was run here and its ties, by the corrected resampled t-test "
    f"paired by split (p at least {SIGNIFICANCE})."
)
OTHER_SPLITS_NOTE = f"{OTHER_SPLITS} Not known to be on the same splits as ours."


def quote_label(quote: Quote) -> str:
    return f"{quote.method} {QUOTED}"


def run_mark(result: Result) -> str:
    return "" if result.run.comparable else f" {NOT_COMPARABLE}"


def marked(estimate: Estimate, result: Result) -> str:
    partial = f" ({split_count(result)})" if result.missing else ""
    return f"{estimate}{partial}{run_mark(result)}"


def quote_mark(quote: Quote) -> str:
    return "" if quote.same_splits else f" {OTHER_SPLITS}"


def split_count(result: Result) -> str:
    done = len(result.per_split)
    return f"{done} of {result.run.splits}" if result.missing else str(done)


def legend(metrics: Sequence[str], results: Sequence[Result]) -> str:
    text = " ".join(f"{measure.title}: {measure.legend}." for measure in map(describe, metrics))
    return text.replace("test ", f"{results[0].run.scored_on} ")


def splits(results: Sequence[Result]) -> str:
    """Such as "Means over 20 splits (5 for protein); ± is the standard error."."""
    counts = _grouped((f"{result.run.splits}", result.run.dataset) for result in results)
    usual, *rare = sorted(counts, key=lambda count: -len(counts[count]))
    exceptions = "; ".join(f"{count} for {', '.join(counts[count])}" for count in rare)
    phrase = f"{usual} split{'s' * (usual != '1')}" + (f" ({exceptions})" if rare else "")
    return PLUS_MINUS.replace("splits", "up to " * any(r.missing for r in results) + phrase)


def protocols(results: Sequence[Result]) -> str:
    """Each method's protocol and the changes that all its runs share. Labels show the others."""
    groups = defaultdict(list)
    for result in results:
        groups[result.run.method, result.run.protocol].append(result)
    described = []
    for (method, protocol), (first, *others) in groups.items():
        shared = {
            key: value
            for key, value in first.run.changes.items()
            if all((key, value) in other.run.changes.items() for other in others)
        }
        changes = f" with {spell(shared)}" if shared else ""
        described.append(protocol + changes + ("" if method == protocol else f" (as {method})"))
    return f"Protocol{'s' * (len(described) > 1)}: {'; '.join(described)}."


def warnings(results: Sequence[Result]) -> list[str]:
    notes = []
    if not all(result.run.comparable for result in results):
        on_test_rows = all(result.run.scored_on == "test" for result in results)
        reason = "a shortened or changed protocol" if on_test_rows else "scored on validation rows"
        notes.append(f"{NOT_COMPARABLE} Not comparable with published figures: {reason}.")
    lacking = _grouped((_ranges(r.missing), f"{r.run.dataset} {r.label}") for r in results)
    gaps = [
        f"{ranges} in {names[0] if len(names) == 1 else f'{len(names)} runs'}"
        for ranges, names in lacking.items()
        if ranges
    ]
    return [*notes, f"Missing splits: {'; '.join(gaps)}."] if gaps else notes


def borrowed_tau(results: Sequence[Result]) -> list[str]:
    runs = [result.run for result in results if "model.tau" not in result.run.changes]
    fixed = dict.fromkeys(run.protocol for run in runs if run.protocol in _FIXED_TAU)
    origin = "is from the author's search, which saw rows of other splits"
    return [f"The τ of {', '.join(fixed)} {origin}."] if fixed else []


def quoting(quotes: Sequence[Quote], mark: str = QUOTED) -> list[str]:
    notes = [f"{mark} {sources(quotes)}".lstrip()] if quotes else []
    return notes + [OTHER_SPLITS_NOTE] * any(not quote.same_splits for quote in quotes)


def sources(quotes: Iterable[Quote]) -> str:
    by_source = _grouped((quote.source, quote.method) for quote in quotes)
    credits = [f"{', '.join(methods)} from {source}" for source, methods in by_source.items()]
    return f"Quoted, not run here: {'; '.join(credits)}."


def _ranges(numbers: Sequence[int]) -> str:
    """Such as "1, 4-19"."""
    present = set(numbers)
    starts = [number for number in numbers if number - 1 not in present]
    ends = [number for number in numbers if number + 1 not in present]
    return ", ".join(f"{a}-{b}" if a < b else str(a) for a, b in zip(starts, ends, strict=True))


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for key, value in dict.fromkeys(pairs):
        groups[key].append(value)
    return groups
