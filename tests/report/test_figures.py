from html.parser import HTMLParser
from itertools import pairwise

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

from mcd.cli import report
from mcd.report import plots
from mcd.report.figures import catalogue, layout, panels, style
from mcd.report.fit.figure import rendered
from mcd.report.results.selection import select

TRIALS = [
    {"tau": None, "weight_decay": 1e-2, "ll": None},
    {"tau": 0.1, "weight_decay": 1e-3, "ll": -3.0},
    {"tau": 0.2, "weight_decay": 0.0, "ll": -4.0},
    {"tau": 0.5, "weight_decay": 1e-4, "ll": -2.5},
]


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture
def sweep(write_run, tmp_path):
    def write(**fields):
        for width in (100, 10):
            changes = {"model.width": width}
            rmses = [width + 0.0, width + 2.0]
            write_run(
                rmses, trials=TRIALS, config={"model": {"width": width}}, changes=changes, **fields
            )
        return select([tmp_path / "runs"], published=["pbp"])

    return write


def test_calibration_counts_rows_inside_central_intervals(ax):
    # These rows lie just inside the intervals of level 0, 0.5, 0.5 and 0.95.
    assert plots.calibration(ax, [0.5, 0.251, 0.749, 0.974], label="ours") is ax
    covered = ax.lines[-1].get_ydata()
    assert covered[[25, 50, 90, 95]].tolist() == [0.25, 0.75, 0.75, 1]


def test_intervals_sort_rows_and_pick_out_the_misses(ax):
    assert plots.intervals(ax, [9, 1, 2], [3, 1, 2], [2, 0, 1], [4, 2, 3]) is ax
    assert ax.lines[0].get_ydata().tolist() == [1, 2, 3]
    assert ax.collections[-1].get_offsets().tolist() == [[2, 9]]


def test_many_intervals_are_thinned_from_end_to_end(ax):
    values = np.arange(5000.0)
    drawn = plots.intervals(ax, values, values, values - 1, values + 1).lines[0].get_ydata()
    assert (len(drawn), drawn[0], drawn[-1]) == (200, 0, 4999)


def test_the_ranking_puts_the_best_on_top(ax, sweep):
    selection = sweep()
    styles = style.line_styles(map(style.marked_label, selection.results))
    panels.ranking(ax, selection.results, selection.quotes, "rmse", styles)
    labels = {label.get_position()[1]: label.get_text() for label in ax.get_yticklabels()}
    assert labels == {2: "PBP", 1: "bayesopt model.width=10", 0: "bayesopt model.width=100"}
    assert [line.get_xydata().tolist() for line in ax.lines] == [[[11, 1]], [[101, 0]], [[3.01, 2]]]
    assert ax.lines[-1].get_label().strip() == "quoted, not run here"


def test_the_calibration_panel_shows_the_gap_from_the_level(ax, sweep):
    result = sweep().results[0]
    for one in result.per_split:
        one.rows["cdf"] = np.array([0.5, 0.251, 0.749, 0.974])
    panels.calibration(ax, [result], style.line_styles([result.label]))
    assert ax.lines[0].get_ydata()[[25, 50, 90]] == pytest.approx([0, 0.25, -0.15])


def test_dropping_rows_at_random_leaves_the_discard_curve_at_one(ax, sweep):
    result = sweep().results[0]
    # The one large error is the least certain row of one split, and the most certain of the other.
    for one, std in zip(result.per_split, ([1.0, 2.0], [2.0, 1.0]), strict=True):
        one.rows.update(target=np.array([0.0, 9.0]), mean=np.zeros(2), std=np.array(std))
    panels.discard(ax, [result], style.line_styles([result.label]))
    assert ax.lines[0].get_ydata() == pytest.approx(1)


def test_progress_and_landscape_pass_over_diverged_trials(ax, sweep):
    result = sweep().results[0]
    panels.progress(ax, [result], style.line_styles([result.label]))
    assert ax.lines[0].get_xydata().tolist() == [[2, 0.5], [3, 0.5], [4, 0]]
    assert panels.landscape_points(result).tolist() == [[1e-3, 0.1, 0.5], [1e-4, 0.5, 0]] * 2


def test_a_sweep_plots_its_key_against_the_score(ax, sweep):
    (panel,) = catalogue.FIGURES["sweep"].plan(sweep()).panels
    panel.draw(ax)
    assert ax.get_xlabel() == "model.width"
    assert ax.lines[0].get_xydata().tolist() == [[10, -11], [100, -101]]


@pytest.mark.parametrize(
    ("suffix", "magic"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")]
)
def test_the_same_records_give_the_same_image(mcd, write_run, tmp_path, suffix, magic):
    write_run()
    for name in "ab":
        assert mcd("report", "runs", "--figure", "discard", "--out", f"{name}.{suffix}").status == 0
    one, other = ((tmp_path / f"{name}.{suffix}").read_bytes() for name in "ab")
    assert one.startswith(magic)
    assert one == other


@pytest.mark.parametrize("kind", ["search", "landscape", "sweep", "training"])
def test_a_figure_without_its_material_says_what_it_needs(mcd, write_run, tmp_path, kind):
    write_run()
    done = mcd("report", "runs", "--figure", kind, "--out", "figure.png")
    assert done.status == 2
    assert f"the {kind} figure needs" in done.err
    assert not (tmp_path / "figure.png").exists()


def test_a_figure_for_a_paper_leaves_its_caption_on_standard_output(mcd, write_run, tmp_path):
    write_run()
    command = ("report", "runs", "--figure", "published", "--out", "f.svg")
    phrases = ("LL: test log-likelihood", "Means over 3 splits")
    for flags in ([], ["--no-caption"]):
        printed, drawn = mcd(*command, *flags).out, (tmp_path / "f.svg").read_text("utf-8")
        assert [(one in printed, one in drawn) for one in phrases] == [(bool(flags), not flags)] * 2
        assert "quoted, not run here" in drawn


def test_a_figure_for_a_column_has_its_width_and_no_type_3_font(mcd, write_run, tmp_path):
    write_run(method="τ")
    done = mcd("report", "runs", "--figure", "calibration", "--out", "f.pdf", "--format", "latex")
    image = (tmp_path / "f.pdf").read_bytes()
    assert b"/MediaBox [ 0 0 234 " in image  # 3.25 inches
    assert (b"/Type3" in image, b"/FontFile2" in image) == (False, True)
    assert r"3.25in\fi]{f.pdf}" in done.out
    assert done.out.endswith("\\label{fig:calibration}\n\\end{figure}\n")


@pytest.mark.parametrize("kind", ["published", "discard", "rank", "cost"])
def test_in_one_column_all_text_is_legible_and_inside_the_figure(write_suite, tmp_path, kind):
    names = [f"a long name, model.width={width}" for width in range(8)]
    scores = {name: [1.0 + place, 2.0 + place] for place, name in enumerate(names)}
    write_suite(scores, cpu=scores)
    plan = catalogue.plan_figure(kind, select([tmp_path / "runs"]))
    with layout.styled(3.25):
        figure = layout.lay_out(plan, 3.25)
        figure.draw_without_rendering()
        box = figure.get_tightbbox()
    assert 0 <= box.x0 < box.x1 <= 3.25
    assert min(text.get_size() for text in figure.findobj(Text) if text.get_text()) > 5.5
    assert min(ax.bbox.width for ax in figure.axes) / figure.dpi > 0.7


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("width", [None, 3.25])
def test_long_labels_are_wrapped_beside_their_own_scores(write_suite, tmp_path, width):
    names = ["a" + " model.module._target_=my.Net" * 6, "short", "b" + " model.width=100" * 3]
    write_suite({name: [1.0 + place] for place, name in enumerate(names)})
    plan = catalogue.plan_figure("published", select([tmp_path / "runs"], metrics=["rmse"]))
    with layout.styled(width):
        figure = layout.lay_out(plan, width)
        figure.draw_without_rendering()
        (ax,) = figure.axes
        labels = sorted(ax.get_yticklabels(), key=lambda label: -label.get_position()[1])
        boxes = [label.get_window_extent() for label in labels]
    assert [label.get_text().replace("\n", " ") for label in labels] == names
    assert min(box.x0 for box in boxes) >= 0
    assert all(upper.y0 >= lower.y1 for upper, lower in pairwise(boxes))


def test_the_command_offers_every_figure():
    assert set(report.FIGURES) == set(catalogue.FIGURES)


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
def test_the_page_holds_every_figure_and_keeps_names_as_text(mcd, sweep):
    name = r"<script>$\x$</script>"
    sweep(method=name, dataset="<i>mine")
    tags, texts = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(mcd("report", "runs", "--format", "html").out)

    assert not {"script", "i", "link", "a"} & {tag for tag, _ in tags}
    assert f"{name} model.width=10" in texts
    images = [attributes["src"] for tag, attributes in tags if tag == "img"]
    # rank and cost need a second dataset, distance another kind of split, and training its curves.
    assert len(images) == len(catalogue.FIGURES) - 4
    assert all(source.startswith("data:image/png;base64,") for source in images)


def test_the_plot_of_a_fit_embeds_no_type_3_font():
    (figure := Figure()).subplots().set_title("load")
    image = rendered(figure, "pdf")
    assert (b"/Type3" in image, b"/CIDFontType2" in image) == (False, True)
