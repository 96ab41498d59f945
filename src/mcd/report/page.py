"""One HTML page of tables and figures, which needs no other file and runs no script."""

from base64 import b64encode
from collections.abc import Sequence
from html import escape

from mcd import __version__
from mcd.report.figures import FIGURES, NothingToDraw, plan
from mcd.report.grid import CannotCompare
from mcd.report.selection import Selection
from mcd.report.sheets import draw
from mcd.report.tables import Cell, ReportTable

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c1c1c; background: white;
       max-width: 66rem; margin: 2rem auto; padding: 0 1rem; }
h2 { font-size: 1.15rem; margin: 2.2rem 0 .5rem; }
p { color: #555; font-size: .88rem; }
div { overflow-x: auto; }
table { border-collapse: collapse; border-block: 2px solid; font-variant-numeric: tabular-nums; }
thead { border-bottom: 1px solid; }
tbody tr:nth-child(even) { background: #f3f5f8; }
th, td { padding: .25rem .8rem; text-align: right; }
td { white-space: nowrap; }
th:first-child, td:first-child { text-align: left; }
img { max-width: 100%; }
"""


def page(selection: Selection, tables: Sequence[ReportTable]) -> str:
    """The tables, then each figure for which the records hold the material."""
    title = escape(f"Results on {', '.join(selection.datasets)}")
    sections = [*map(_table, tables), *(_figure(kind, selection) for kind in FIGURES)]
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{title}</title>\n<style>{_STYLE}</style>\n</head>\n<body>\n<h1>{title}</h1>\n"
        f"{''.join(sections)}<p>Made by mcd {__version__}.</p>\n</body>\n</html>\n"
    )


def _table(table: ReportTable) -> str:
    header, *body = table.rows
    grid = f"<thead>{_row(header, 'th')}</thead><tbody>{''.join(_row(row, 'td') for row in body)}"
    return (
        f"<h2>{escape(table.title)}</h2>\n<div><table>{grid}</tbody></table></div>\n"
        f"<p>{escape(table.caption)}</p>\n"
    )


def _row(cells: Sequence[Cell], tag: str) -> str:
    texts = (f"<b>{escape(cell.text)}</b>" if cell.bold else escape(cell.text) for cell in cells)
    return f"<tr>{''.join(f'<{tag}>{text}</{tag}>' for text in texts)}</tr>\n"


def _figure(kind: str, selection: Selection) -> str:
    try:
        png = draw(plan(kind, selection), "png")
    except (NothingToDraw, CannotCompare):
        return ""
    title = FIGURES[kind].title
    # Drawn with more pixels than it takes on the page, to stay sharp on a dense screen.
    source = f"data:image/png;base64,{b64encode(png).decode()}"
    image = f'<img alt="{escape(title)}" style="zoom: 0.65" src="{source}">'
    return f"<h2>{escape(title)}</h2>\n{image}\n"
