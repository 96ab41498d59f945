"""The manual's examples run as they are printed, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

import mcd as package
from mcd.storage.records import read_record

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
PARTS = "extending.md", "## Parts of your own"
PAPER = "reports.md", "## For a paper"
EXAMPLE = "your-table.md", "## A worked example"


def blocks(page, heading, languages):
    """The code blocks under a heading, down to the next heading of its level or above."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    level = len(heading.split()[0])
    section = re.split(rf"\n\n#{{2,{level}}} ", text.split(f"\n{heading}\n")[1])[0]
    found = re.findall(rf"^```(?:{languages})\n(.*?)^```", section, re.DOTALL | re.MULTILINE)
    assert found, heading
    return found


def commands(page, heading):
    lines = "".join(blocks(page, heading, "sh")).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("mcd ")]


@pytest.mark.parametrize("command", commands(*PARTS), ids=lambda words: words[-1][:40])
def test_each_extension_learns_boston(mcd, command):
    for block in blocks(*PARTS, "python|yaml"):
        file = Path(re.search(r"^# (\S+\.(?:py|yaml))$", block, re.MULTILINE)[1])
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(block, encoding="utf-8")
    result = mcd(*command, "train.base_steps=150", "samples=50")
    assert result.status == 0, result.err
    (record,) = map(read_record, Path("runs").rglob("split-*.json"))
    assert record.scores["rmse"] < 5  # the mean alone scores 7.9 on this split


def test_a_class_of_ones_own_joins_the_pool(mcd, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    (command,) = commands("extending.md", "### A pool member")
    result = mcd(*command, "splits=[0]", "train.base_steps=20", "pool.gp=null")
    assert result.status == 0, result.err
    (record,) = map(read_record, Path("runs").rglob("split-*.json"))
    assert record.chosen["weight_forest"] > 0.5  # the networks have hardly trained


def test_the_evidential_network_is_tuned_saved_and_opened(mcd, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    section = "extending.md", "### A method that is not Gaussian"
    brief = "method.steps=60", "search.trials=2", "search.strategy=random", "search.folds=1"
    result = mcd(*commands(*section)[0], *brief, "splits=[0]", "jobs=1")
    assert result.status == 0, result.err
    exec(*blocks(*section, "python"), names := {})
    assert read_record(names["record"]).scores["ll"] > -2.9  # one Gaussian for all scores -3.5
    assert names["lower"] < names["upper"]


def test_the_walkthrough_ends_in_a_latex_table(mcd):
    for command in commands("start.md", "## From a first run to a LaTeX table"):
        if command[0] == "run":
            # One split of each run is enough to follow the steps, and a search may be short.
            is_searched = not any(word.startswith("protocol=") for word in command)
            command = [word for word in command if not word.startswith("splits")]
            command += ["splits=[0]", "jobs=1", *["search.trials=2"] * is_searched]
        result = mcd(*command)
        assert result.status == 0, result.err
    table = Path("table.tex").read_text(encoding="utf-8")
    assert all(word in table for word in (r"\label{tab:ll}", "two-layers", "concrete", "gp"))
    assert Path("calibration.pdf").read_bytes().startswith(b"%PDF")


def test_a_method_of_ones_own_reaches_a_compiled_page(mcd, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    own, baselines, table, (*figure, _, printed) = commands(*PAPER)
    brief = ["splits=[0]", "jobs=1", "search.trials=1", "search.initial_trials=1"]
    for command, keys in (
        (own, ["splits=[0]", "jobs=1", "method.steps=50", "method.penalty=0.01"]),
        (baselines, [*brief, "train.base_steps=30"]),
    ):
        result = mcd(*(word for word in command if not word.startswith("splits")), *keys)
        assert result.status == 0, result.err
    assert mcd(*table).status == 0
    Path(printed).write_text(mcd(*figure).out, encoding="utf-8")
    assert "No NLL for conformal" in Path("table.tex").read_text(encoding="utf-8")

    (metric,) = blocks("reports.md", "### A metric of your own", "python")
    Path("my_metrics.py").write_text(metric, encoding="utf-8")
    (command,) = commands("reports.md", "### A metric of your own")
    assert "pinball loss of the 95% quantile (lower is better)" in mcd(*command).out
    del sys.modules["my_metrics"]

    if not shutil.which("pdflatex"):
        pytest.skip("the last step needs pdflatex")
    Path("paper.tex").write_text(blocks(*PAPER, "latex")[0], encoding="utf-8")
    for _ in range(2):
        log = subprocess.check_output(["pdflatex", "-halt-on-error", "paper"], text=True)
    assert ("(1 page" in log, "undefined" in log, "Overfull" in log) == (True, False, False)


def test_the_examples_of_splits_run_as_printed(mcd):
    for command in commands("data.md", "## Splits"):
        result = mcd(*command, *["jobs=1"] * (command[0] == "run"))
        assert result.status == 0, result.err
    assert Path("distance.png").read_bytes().startswith(b"\x89PNG")
    assert Path("edge-splits/split-00/test.csv").exists()


def test_the_worked_example_ends_in_a_decision(mcd, monkeypatch):
    (tables,) = blocks(*EXAMPLE, "python")
    exec(tables, names := {})
    for command in commands(*EXAMPLE):
        result = mcd(*command, *["--effort", "low"] * (command[0] == "fit"))
        assert result.status == 0, result.err
    checked = names["pd"].read_csv("checked.csv")
    depths = checked[checked["p_above"] >= 0.95].groupby("soil")["depth"].min()
    assert 12 <= depths["sand"] < depths["clay"] <= 16  # the true distribution has 12 and 15

    monkeypatch.setattr(package, "fit", partial(package.fit, effort="low"))
    (in_python,) = blocks("reference.md", "## mcd.fit and mcd.load", "python")
    exec(in_python, names)
    assert names["ranking"]["input"][0] == "depth"
    assert names["ranking"].set_index("input")["spread"].idxmax() == "soil"


def test_the_python_sweep_has_a_row_for_each_split(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(package, "run", partial(package.run, jobs=1))
    (sweep,) = blocks("reference.md", "## mcd.run", "python")
    exec(sweep, names := {})
    assert names["splits"].groupby("model.activation").size().to_dict() == {"relu": 2, "tanh": 2}


def test_the_estimator_example_covers_most_new_rows(monkeypatch):
    brief = partial(package.MCDropoutRegressor, protocol="pool-low")
    monkeypatch.setattr(package, "MCDropoutRegressor", brief)
    (example,) = blocks("reference.md", "## The estimators", "python")
    exec(example, names := {})
    new = names["y"][400:]
    assert ((names["lower"] <= new) & (new <= names["upper"])).mean() > 0.8


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
