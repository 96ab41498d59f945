import argparse

import pytest

from mcd.cli.reading import add_reading_options, parse_with_gaps, reading_options


@pytest.mark.parametrize("value", ["---", "--", "-999", "-1e30", "-9,9", "-inf", "depth=---", " ?"])
def test_a_gap_is_taken_as_typed(value):
    parser = argparse.ArgumentParser()
    add_reading_options(parser, dates_and_gaps=True)
    options = reading_options(parse_with_gaps(parser, ["--missing", value, "--header", "2"]))
    assert (options.missing, options.header) == ((value,), 2)


@pytest.mark.parametrize("command", ["fit a.csv --target y --out m.mcd", "predict m.mcd a.csv"])
def test_dashes_are_a_gap_but_an_option_is_not(mcd, command):
    assert "No such file" in mcd(*command.split(), "--missing", "---").err
    assert "expected one argument" in mcd(*command.split(), "--missing", "--header=1").err
