"""Sets labels beside their points, clear of each other, on an Axes that has its final size."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.path import Path
from matplotlib.transforms import Bbox

from mcd.predictive import Array

# Offsets from a point to its label, in printer's points.
_CORNERS = np.array([(1, 1), (-1, 1), (1, -1), (-1, -1)])
_BESIDE = [*4 * _CORNERS, (5, 0), (-5, 0), (0, 5), (0, -5)]
# A line leads to these. It always slants, so that it is not taken for more of an error bar.
_AWAY = [
    distance * corner * slant
    for distance, corner, slant in product(
        (12, 22, 35, 52, 75), _CORNERS, ((1, 0.35), (0.75, 0.75), (0.35, 1))
    )
]
_DOT = 3.5
# What a place costs, on the scale of its distance.
_CLASH, _CROSSED_LINE, _NEARER_DOT = 1000, 15, 30


def label_points(
    ax: Axes, points: Sequence[tuple[float, float]], labels: Sequence[str], colours: Sequence[str]
) -> None:
    """Each label in turn takes its best free place, beginning with the most crowded point."""
    pixels = ax.figure.dpi / 72
    spots = ax.transData.transform(points)
    taken = [Bbox([spot, spot]).padded(_DOT * pixels) for spot in spots]
    lines = [line.get_transform().transform_path(line.get_path()) for line in ax.lines]
    leaders: list[Path] = []
    gaps = np.linalg.norm(spots[:, None] - spots, axis=2)
    for index in np.argsort(np.sort(gaps)[:, :4].sum(axis=1), kind="stable"):
        spot, colour = spots[index], colours[index]
        text = ax.text(0, 0, labels[index], size=8, color=colour, in_layout=False)
        size = np.array(text.get_window_extent().size) + 2 * pixels
        places = []
        for number, offset in enumerate(np.array([*_BESIDE, *_AWAY])):
            anchor, is_away = spot + offset * pixels, number >= len(_BESIDE)
            box = Bbox.from_bounds(*(anchor + (np.sign(offset) - 1) * size / 2), *size)
            leader = Path([spot, anchor])
            clashes = box.count_overlaps(taken) + (ax.bbox.count_contains(box.corners()) < 4)
            crossed = sum(line.intersects_bbox(box, filled=False) for line in lines + 3 * leaders)
            crossed += 3 * sum(map(leader.intersects_bbox, taken[:index] + taken[index + 1 :]))
            # Without a line, only nearness says whose label it is.
            misleads = not is_away and _is_near(box, spots, index, 9 * pixels)
            cost = _CLASH * clashes + _CROSSED_LINE * crossed + _NEARER_DOT * misleads
            places.append((cost + np.abs(offset).max(), is_away, box, anchor))
        _, is_away, box, anchor = min(places, key=lambda place: place[0])
        taken.append(box)
        centre, end = ax.transData.inverted().transform([box.get_points().mean(axis=0), anchor])
        text.set(position=centre, ha="center", va="center", multialignment="left", zorder=4)
        text.set_bbox({"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.5})
        if is_away:
            leaders.append(Path([spot, anchor]))
            x, y = zip(points[index], end, strict=True)
            ax.plot(x, y, color=colour, linewidth=0.8, linestyle=":", scalex=False, scaley=False)


def _is_near(box: Bbox, spots: Array, own: int, reach: float) -> bool:
    return bool(box.padded(reach).count_contains(np.delete(spots, own, axis=0)))
