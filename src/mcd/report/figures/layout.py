"""Draws a figure: a grid of panels under a legend and above a caption."""

import io
import math
import textwrap
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from mcd.report.plots import TRUETYPE

_STYLE: dict[Any, Any] = {
    "axes.titlesize": "medium",
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.edgecolor": "#999999",
    "xtick.color": "#555555",
    "ytick.color": "#555555",
    "grid.color": "#ececec",
    "legend.frameon": False,
    "text.parse_math": False,  # a $ in a name is only a $
    "svg.hashsalt": "mcd",  # the same records give the same file
    **TRUETYPE,
}
_SCREEN: dict[Any, Any] = {"font.size": 9, "axes.titlesize": 10, "savefig.dpi": 150}
_PRINT: dict[Any, Any] = {
    "font.size": 7,
    "savefig.dpi": 300,
    "lines.linewidth": 1.1,
    "axes.linewidth": 0.6,
    "grid.linewidth": 0.6,
    "axes.titlepad": 3,
    **{f"{axis}tick.major.{key}": 2 for axis in "xy" for key in ("size", "pad")},
}
_LETTERS_PER_INCH = 126  # of type one point high


class Panel(NamedTuple):
    title: str
    draw: Callable[[Axes], object]
    height: float = 2.3  # inches


class FigurePlan(NamedTuple):
    """What a figure will show."""

    panels: list[Panel]
    caption: Sequence[str]
    columns: int = 3
    heading: str | None = None
    width: float | None = None  # inches; by default it follows the columns
    narrowest_panel: float = 1.5  # inches, in print

    def without_caption(self) -> tuple["FigurePlan", list[str]]:
        """Parts the panels and legend from the words that a paper will set under them."""
        words = [f"{self.heading}."] * bool(self.heading) + [*self.caption]
        return self._replace(caption=[], heading=None), words


def draw(plan: FigurePlan, image_format: str, width: float | None = None) -> bytes:
    """Renders the figure as the bytes of a png, pdf or svg file.

    With a `width`, in inches, it is laid out to be printed at just that size, in 7-point type.
    """
    undated = {"png": {}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}[image_format]
    image = io.BytesIO()
    with styled(width):
        lay_out(plan, width).savefig(image, format=image_format, metadata=undated)
    return image.getvalue()


def styled(printed_width: float | None) -> AbstractContextManager[None]:
    return matplotlib.rc_context(_STYLE | (_PRINT if printed_width else _SCREEN))


def lay_out(plan: FigurePlan, printed_width: float | None = None) -> Figure:
    columns = min(2 if len(plan.panels) == 4 else len(plan.panels), plan.columns)
    panel_height = max(panel.height for panel in plan.panels)
    if width := printed_width:
        columns = min(columns, max(1, int(width / plan.narrowest_panel)))
        panel_height *= 0.75 if width / columns > 2.5 else 0.55
    else:
        width = plan.width or (11.0 if columns == plan.columns else 3.5 + 2.5 * columns)
        panel_height += 0.7 * (columns == 1)
    rows = math.ceil(len(plan.panels) / columns)
    size = matplotlib.rcParams["font.size"]
    letters = int(_LETTERS_PER_INCH * width / size)
    padding = 0.03 if printed_width else 0.08
    figure = Figure(layout=ConstrainedLayoutEngine(w_pad=padding, h_pad=padding))
    grid = figure.add_subfigure(figure.add_gridspec(1, 1)[0])
    for place, panel in enumerate(plan.panels, start=1):
        panel.draw(ax := grid.add_subplot(rows, columns, place))
        ax.set_title(textwrap.fill(panel.title, int(0.7 * letters / columns)))
    _label_once(grid)
    lines = 2 + 1.5 * _add_legend(figure, plan.heading, letters)
    if caption := textwrap.wrap(" ".join(plan.caption), letters, break_on_hyphens=False):
        figure.supxlabel("\n".join(caption), x=0.01, ha="left", size="medium", color="#555555")
    figure.set_size_inches(width, rows * panel_height + (lines + 1.2 * len(caption)) * size / 72)
    return figure


def _add_legend(figure: Figure, heading: str | None, letters: int) -> int:
    """Sets one legend above all panels, on lines of so many letters. Returns its lines."""
    keys = {
        textwrap.fill(label, letters - 10, subsequent_indent=" "): handle
        for ax in figure.axes
        for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    if not keys:
        return 0
    lines = "\n".join(keys).split("\n")
    rows = math.ceil(len(keys) / max(1, letters // (max(map(len, lines)) + 7)))
    title = textwrap.wrap(heading or "", int(0.65 * letters))
    figure.legend(
        keys.values(),
        list(keys),
        loc="outside upper center",
        ncols=math.ceil(len(keys) / rows),
        handlelength=2.6,  # long enough for dashes to show beside a marker
        handletextpad=0.1,
        columnspacing=1,
        borderaxespad=0.1,
        title="\n".join(title),
        title_fontproperties={"size": "large", "weight": "bold"},
    )
    return rows + len(lines) - len(keys) + len(title)


def _label_once(grid: SubFigure) -> None:
    """Moves an axis's label to the edge of the grid, if all the panels share it."""
    for name, label_all in (("xaxis", grid.supxlabel), ("yaxis", grid.supylabel)):
        labels = [getattr(ax, name).label for ax in grid.axes]
        if len(labels) > 1 and len(texts := {label.get_text() for label in labels}) == 1:
            for label in labels:
                label.set_visible(False)
            if text := texts.pop():
                label_all(text, size="medium")
