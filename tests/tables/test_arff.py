import numpy as np
import pytest

from mcd.errors import InputError
from mcd.tables.examples import make_examples
from mcd.tables.options import ColumnOptions

HEAD = """% Pile tests, 2024

@RELATION piles
@attribute 'pile depth' real
@ATTRIBUTE\tgrade{1, 2, 3}  % codes
@attribute "site" string
@attribute day date yyyyMMdd
@attribute y INTEGER

@data
"""
ROWS = r"""1.234, 1, 'Köln, east', 20240101, 10
% recalibrated
?,2,"Ann\'s",20240102,20 % unchecked
2.500,?,'?',20240103,30
4.125,1,?,20240104,40
"""


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_cells_quotes_gaps_and_comments(read, end, encoding):
    table = read((HEAD + ROWS).replace("\n", end).encode(encoding))
    assert table.names == ["pile depth", "grade", "site", "day", "y"]
    np.testing.assert_array_equal(table.numbers("pile depth"), [1.234, np.nan, 2.5, 4.125])
    assert list(table.cells["site"]) == ["Köln, east", "Ann's", "?", ""]
    assert table.cells["y"].to_dict() == {11: "10", 13: "20", 14: "30", 15: "40"}


def test_declared_kinds_overrule_how_the_cells_look(read):
    examples = make_examples(read(HEAD + ROWS), ColumnOptions(target="y"))
    kinds = {column.name: column.kind for column in examples.columns}
    assert kinds == {"pile depth": "number", "grade": "category", "day": "date"}
    assert list(examples.inputs["grade"]) == ["1", "2", "", "1"]


def test_a_nominal_attribute_may_still_be_asked_for_as_a_number(read):
    examples = make_examples(read(HEAD + ROWS), ColumnOptions(target="grade"))
    assert list(examples.y) == [1, 2, 1]


def test_tabs_may_separate_cells(read):
    table = read(HEAD + "1.5\t2\t'a b'\t20240101\t7\n")
    assert list(table.cells.iloc[0]) == ["1.5", "2", "a b", "20240101", "7"]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (HEAD + "{0 1.5, 4 10}\n", "line 11 is a row of sparse ARFF"),
        (HEAD + "1,1,a,20240101\n", "line 11 has 4 cells for 5 attributes"),
        (HEAD + "1,1, 'a,20240101,5\n", "line 11 has a stray quote"),
        (HEAD.replace("string", "relational"), "line 6 is neither"),
        (HEAD.replace("@data", ""), "no @data"),
        (HEAD, "it is empty"),
    ],
    ids=range(6),
)
def test_what_cannot_be_read_is_named(read, contents, message):
    with pytest.raises(InputError, match=message):
        read(contents)
