import subprocess
import sys

from mcd.report.summary import run_summary


def line_with(word, text):
    return " ".join(next(line for line in text.splitlines() if word in line).split())


def test_ours_stands_beside_table_1_with_the_gap(write_run):
    text = run_summary(write_run([1.0, 2.0, 3.0]))
    assert line_with("RMSE", text) == "boston bayesopt 3 RMSE 2.00 ± 0.47 2.97 ± 0.19 -0.97"
    assert line_with("LL", text) == "LL -2.00 ± 0.47 -2.460 ± 0.055 +0.46"
    assert "Quoted, not run here: Dropout (paper)" in text
    assert max(map(len, text.splitlines())) <= 80


def test_a_published_protocol_stands_beside_its_own_table(write_run):
    text = run_summary(write_run(method="mine", protocol="paper-deep"))
    assert "2.80 ± 0.13" in text
    assert "Dropout (paper-deep)" in text


def test_other_data_under_a_benchmark_name_gets_no_quote(write_run):
    for dataset in ("boston", "year", "prices"):
        assert "uoted" not in run_summary(write_run(dataset=dataset, data_hash="f" * 64))


def test_two_tables_of_one_name_get_their_own_rows(write_run):
    paths = write_run() + write_run([7.0, 8.0, 9.0], data_hash="f" * 64)
    text = run_summary(paths)
    assert line_with("ffffffff", text) == "boston (data ffffffff) bayesopt 3 RMSE 8.00 ± 0.47"


def test_short_and_partial_runs_are_marked(write_run):
    text = run_summary(write_run([1.0, None, 3.0], method="quick", comparable=False))
    assert line_with("RMSE", text).startswith("boston quick ‡ 2 of 3 RMSE")
    assert "‡ Not comparable" in text
    assert "a gap means little" in text
    assert "a gap means little" not in run_summary(write_run())


def test_no_records_give_no_table():
    assert run_summary([]) == ""


def test_tables_need_no_heavy_library():
    code = (
        "import sys, mcd.report.summary;"
        "print({'torch', 'matplotlib', 'numba', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
