import csv
import shutil
import subprocess

import pytest

AWKWARD = [r"[a]_b 50% & #1 $x^2$ \relax{} ~", "*τ=1, λ é|<b>"]
DOCUMENT = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{t}\end{document}"


@pytest.fixture
def compile_latex(mcd, tmp_path):
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("needs pdflatex and pdftotext")

    def run(*arguments):
        assert mcd("report", "runs", "--out", "t.tex", *arguments).status == 0
        command = ["pdflatex", "-halt-on-error", "-jobname=paper", DOCUMENT]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout
        assert "Overfull" not in done.stdout
        assert "too large" not in done.stdout
        return subprocess.check_output(["pdftotext", "-layout", "paper.pdf", "-"], text=True)

    return run


def test_latex_compiles_with_awkward_names(write_run, compile_latex):
    write_run(method=AWKWARD[0])
    write_run([2.0, None, 4.0], method=AWKWARD[1], comparable=False)
    text = compile_latex("--published", "all")
    for phrase in ("50% & #1 $x", r"\relax{}", "*τ", "−2.00 ± 0.47", "(2 of 3)", "standard"):
        assert phrase in text


def test_wide_and_long_latex_tables_fit_the_page(write_run, compile_latex):
    for dataset in ("boston", "concrete", "kin8nm", "naval", "yacht"):
        write_run([2.31, 2.32], dataset=dataset, method="strong")
        write_run([0.0051, 0.0052], dataset=dataset, method="paper")
        write_run([0.0011, 0.0012], dataset=dataset)
    assert "0.005467 ± 0.000072" in compile_latex("--published", "all")
    assert "0.005467 ± 0.000072" in compile_latex("--published")
    assert "0.005467 ± 0.000072" in compile_latex("--agreement")
    write_run([float(split) for split in range(60)], dataset="long")
    assert "continued" in compile_latex("--per-split")


def test_a_large_latex_table_keeps_each_column_whole(mcd, write_run):
    for dataset in ("boston", "concrete", "energy", "kin8nm", "naval", "power", "wine", "yacht"):
        write_run(dataset=dataset)
    text = mcd("report", "runs", "--metric", "ll", "--published", "all", "--format", "latex").out
    blocks = text.split(r"\toprule")[1:]
    assert 1 < len(blocks) <= 4
    assert all("bayesopt" in block and "WGBoost $" in block for block in blocks)


def test_markdown_keeps_names_as_text(mcd, write_run):
    write_run(method="a|b *c* <i> _d_ weight_decay\nnext")
    assert r"| a\|b \*c\* \<i\> \_d\_ weight_decay next |" in mcd("report", "runs").out


def test_csv_keeps_names_from_running_as_formulas(mcd, write_run):
    write_run(method='=SUM(1,"2")')
    (row,) = csv.DictReader(mcd("report", "runs", "--format", "csv").out.splitlines())
    assert (row["method"], row["ll"]) == ('\'=SUM(1,"2")', "-2.0")
