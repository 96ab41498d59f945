"""Which new rows are unlike the training rows, and has a whole file drifted from them?

Each test's threshold is set on the training rows, each left out in turn, so that a wide table
raises no more false alarms than a narrow one.
"""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from mcd.errorbars.relations import Relation, find_relations
from mcd.predictive import Array
from mcd.schema import checked
from mcd.tables.encoder import ENCODED_LABELS, ColumnEncoding

# The shares of ordinary rows that the three tests may flag.
_FOR_RANGES, _FOR_RELATIONS, _FOR_LABELS = 0.015, 0.01, 0.01
_MOST_ROWS, _MOST_CELLS = 4000, 1_000_000  # to learn relations and shares from
_MOST_LABELS = 2000  # in all the relations, whose search takes the square of the inputs
_CHUNK_CELLS = 2_000_000
_BINS = 10
_LEAST_DRIFTING_ROWS = 20
_DRIFT_SIGNIFICANCE = 0.001
_LEAST_DRIFT = 0.2  # the share of a column's values that would have to move to another bin


@checked
class Histogram:
    edges: tuple[float, ...]
    counts: tuple[int, ...]  # the last is of gaps


@checked
class Familiar:
    """What ordinary rows look like, beyond each column's range. It holds no training row."""

    margin: float = 0.0  # how far past its range a value may lie, as a share of that range
    open_columns: tuple[str, ...] = ()  # categories in which new labels are ordinary
    relations: tuple[Relation, ...] = ()
    most_strain: float = 0.0
    histograms: tuple[Histogram, ...] = ()

    @classmethod
    def learn(cls, encodings: Sequence[ColumnEncoding], inputs: pd.DataFrame) -> Self:
        """`inputs` is the training rows, with a column for each of the encodings."""
        width = sum(encoding.width for encoding in encodings)
        rows = np.random.default_rng(0).permutation(len(inputs))
        sample = inputs.iloc[rows[: np.clip(_MOST_CELLS // width, 300, _MOST_ROWS)]]
        relations, strains = find_relations(*_numbers(encodings, sample))
        places = [_places(one, sample[one.column.name]) for one in encodings]
        return cls(
            margin=_threshold(_overshoots(encodings, inputs), _FOR_RANGES),
            open_columns=_open_columns(encodings, inputs),
            relations=tuple(relations),
            most_strain=max(1.0, _threshold(strains, _FOR_RELATIONS)),
            histograms=tuple(_histogram(values, _edges(values)) for values in places),
        )

    def flags(self, encodings: Sequence[ColumnEncoding], inputs: pd.DataFrame) -> list[str]:
        """For each row, how it is unlike the training rows; blank if it is not."""
        flags = np.full(len(inputs), "", dtype=object)
        for encoding in encodings:
            if (name := encoding.column.name) not in self.open_columns:
                for rows, reason in encoding.surprises(inputs[name], self.margin):
                    flags[rows] += f"; {reason}"
        for row, reason in self._broken_relations(encodings, inputs) if self.relations else ():
            flags[row] = flags[row] or reason
        return [flag.removeprefix("; ") for flag in flags]

    def drifted(self, encodings: Sequence[ColumnEncoding], inputs: pd.DataFrame) -> list[str]:
        """The columns whose values are spread otherwise, both surely and much. The worst first."""
        return self.drifted_by(encodings, self.counts(encodings, inputs))

    def counts(self, encodings: Sequence[ColumnEncoding], inputs: pd.DataFrame) -> list[Array]:
        """For each column, [bins]: its rows in each of the training rows' bins. These add up."""
        return [
            np.array(_histogram(_places(one, inputs[one.column.name]), then.edges).counts)
            for one, then in zip(encodings, self.histograms, strict=bool(self.histograms))
        ]

    def drifted_by(self, encodings: Sequence[ColumnEncoding], binned: list[Array]) -> list[str]:
        """As `drifted`, from the rows' `counts`."""
        if not binned or binned[0].sum() < _LEAST_DRIFTING_ROWS:
            return []
        found = {}
        for encoding, then, now in zip(encodings, self.histograms, binned, strict=True):
            if encoding.column.name in self.open_columns:
                continue  # the ranks of its many rare labels are an accident of the training rows
            counts = np.array([then.counts, now])
            counts = counts[:, counts.any(axis=0)]
            moved = np.abs(np.subtract(*counts / counts.sum(axis=1, keepdims=True))).sum() / 2
            expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
            # The G-test, which a single row in a rare bin sways less than it would Pearson's.
            statistic = 2 * (counts * np.log(np.maximum(counts, 1) / expected)).sum()
            chance = chdtrc(max(1, counts.shape[1] - 1), statistic) * len(encodings)
            if moved > _LEAST_DRIFT and chance < _DRIFT_SIGNIFICANCE:
                found[encoding.column.name] = moved
        return sorted(found, key=lambda name: -found[name])

    def _broken_relations(
        self, encodings: Sequence[ColumnEncoding], inputs: pd.DataFrame
    ) -> Iterator[tuple[int, str]]:
        size = max(1, _CHUNK_CELLS // max(len(self.relations), sum(one.width for one in encodings)))
        for start in range(0, len(inputs), size):
            x, sources = _numbers(encodings, inputs.iloc[start : start + size])
            with np.errstate(all="ignore"):  # a value may be vast
                strains = np.array([relation.strain(x) for relation in self.relations])
            for row in np.flatnonzero(strains.max(axis=0) > self.most_strain):
                worst = self.relations[strains[:, row].argmax()]
                name, *rest = dict.fromkeys(
                    encodings[sources[at]].column.name for at in worst.inputs
                )
                yield start + int(row), f"{name} does not go with {', '.join(rest)}"


def _threshold(scores: Array, share: float) -> float:
    """What a new row's score exceeds with this chance, or as seldom as so few rows can tell."""
    return float(np.sort(scores)[-max(1, int(share * (len(scores) + 1)))])


def _overshoots(encodings: Sequence[ColumnEncoding], inputs: pd.DataFrame) -> Array:
    """[rows]: how far each lies past the others' range, at most, as a share of that range."""
    overshoots = np.zeros(len(inputs))
    for encoding in (one for one in encodings if one.column.kind != "category"):
        values = inputs[encoding.column.name].to_numpy(float)
        for signed in (values, -values) if np.isfinite(values).sum() > 1 else ():
            row = np.nanargmax(signed)
            low, high = np.nanmin(signed), np.nanmax(np.delete(signed, row))
            if high > low:
                overshoots[row] = max(overshoots[row], (signed[row] - high) / (high - low))
    return overshoots


def _open_columns(encodings: Sequence[ColumnEncoding], inputs: pd.DataFrame) -> tuple[str, ...]:
    """A new label comes about as often as a training row had its label to itself (Good 1953)."""
    names = [one.column.name for one in encodings if one.column.kind == "category"]
    lone = pd.Series({name: (inputs[name].value_counts() == 1).sum() for name in names})
    total = lone.sort_values(kind="stable").cumsum()
    return tuple(total.index[total > max(1, _FOR_LABELS * len(inputs))])


def _numbers(encodings: Sequence[ColumnEncoding], inputs: pd.DataFrame) -> tuple[Array, list[int]]:
    """[rows, inputs], with NaN for a gap or a new label, and the column that each is from."""
    parts, categories = [], sum(bool(one.labels) for one in encodings)
    most = min(ENCODED_LABELS, max(2, _MOST_LABELS // max(1, categories)))
    for encoding in encodings:
        values = _places(encoding, inputs[encoding.column.name])[:, None]
        if labels := min(len(encoding.labels), most):
            values = np.where(np.isnan(values), np.nan, values == np.arange(labels))
        parts.append(values)
    return np.hstack(parts), [at for at, part in enumerate(parts) for _ in part.T]


def _places(encoding: ColumnEncoding, values: pd.Series) -> Array:
    """[rows]: a number as it is, and a label as its rank by count."""
    is_category = encoding.column.kind == "category"
    return encoding.ranks(values) if is_category else np.asarray(values, float)


def _edges(values: Array) -> Sequence[float]:
    """Deciles. Each comes with the next number above it, so that a common value has its own bin."""
    known = values[~np.isnan(values)]
    deciles = np.quantile(known, np.arange(1, _BINS) / _BINS) if len(known) else known
    common = deciles[(known == deciles[:, None]).sum(axis=1) / max(1, len(known)) > 1 / _BINS]
    return sorted({*deciles, *np.nextafter(common, np.inf)})


def _histogram(values: Array, edges: Sequence[float]) -> Histogram:
    bins = np.where(np.isnan(values), len(edges) + 1, np.digitize(values, edges))
    return Histogram(
        edges=tuple(edges), counts=tuple(np.bincount(bins, None, len(edges) + 2).tolist())
    )
