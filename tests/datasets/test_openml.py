"""`dataset=openml`, against the responses that scikit-learn recorded for its own tests."""

import gzip
import io
import re
from importlib.resources import files
from types import SimpleNamespace
from urllib.error import HTTPError, URLError

import pytest

from mcd.datasets.load import load_dataset, parse_dataset
from mcd.errors import InputError

RECORDED = files("sklearn.datasets") / "tests" / "data" / "openml"
FILES = {
    r"json/data/(\d+)": "api-v1-jd-{}.json.gz",
    r"json/data/features/(\d+)": "api-v1-jdf-{}.json.gz",
    r"json/data/qualities/(\d+)": "api-v1-jdq-{}.json.gz",
    r"download/(\d+)": "data-v1-dl-{}.arff.gz",
}


class Response(io.BytesIO):
    def info(self):
        return {}


@pytest.fixture(autouse=True)
def openml(monkeypatch, cache):
    """Stands in for openml.org. `fault` is raised instead, and `edit` changes each answer."""
    if not RECORDED.is_dir():
        pytest.skip("this build of scikit-learn has no recorded responses")
    state = SimpleNamespace(fault=None, edit=lambda body: body)

    def urlopen(request):
        if state.fault:
            raise state.fault
        for pattern, name in FILES.items():
            if number := re.search(pattern, request.full_url):
                for path in RECORDED.glob(f"*/{name.format(number[1])}"):
                    return Response(state.edit(gzip.decompress(path.read_bytes())))
        raise HTTPError(request.full_url, 412, "Precondition Failed", None, io.BytesIO())

    monkeypatch.setattr("sklearn.datasets._openml.urlopen", urlopen)
    monkeypatch.setattr("sklearn.datasets._openml.time", SimpleNamespace(sleep=lambda _: None))
    return state


def load(data_id, target="", **keys):
    return load_dataset(parse_dataset({"kind": "openml", "id": data_id, "target": target, **keys}))


def kinds(dataset):
    return {column.name: column.kind for column in dataset.examples.columns}


def test_a_table_is_run_by_its_id_and_then_needs_no_network(mcd, openml, cache):
    run = mcd("run", "dataset=openml", "dataset.id=561", "protocol=linear", "jobs=1")
    assert run.status == 0, run.err
    assert "https://www.openml.org/d/561" in run.err
    assert "openml-561,linear" in mcd("report", "runs", "--format", "csv").out
    assert [path.name for path in cache.iterdir()] == ["openml-561.parquet"]

    openml.fault = URLError("no network")
    export = mcd("splits", "openml", "dataset.id=561", "--out", "splits")
    assert "Splits: 5, each with 133 fitting, 34 validation and 42 test rows" in export.out
    dataset = load(561)
    assert (dataset.x.shape, dataset.y[:2].tolist()) == ((209, 7), [199, 253])


def test_nominal_columns_are_categories_unless_the_user_says_otherwise():
    titanic = load(40945, "age")  # whose gaps scikit-learn would refuse in a target
    assert (len(titanic.y), kinds(titanic)["survived"]) == (1046, "category")
    assert (kinds(titanic)["boat"], "ticket" in kinds(titanic)) == ("category", False)  # both text
    assert kinds(load(40945, "age", number="Survived"))["survived"] == "number"
    assert "vendor" not in kinds(load(561, drop=1))


def test_a_sparse_table_is_made_dense_and_a_withdrawn_one_draws_a_warning(caplog):
    dataset = load(292, "X2")
    assert (kinds(dataset)["Y"], kinds(dataset)["X3"]) == ("category", "number")
    assert "is deactivated" in caplog.text


@pytest.mark.parametrize(
    ("data_id", "target", "message"),
    [
        (999999, "", "there is none with that id"),
        (61, "", r"'class' of OpenML's dataset 61 \(iris\) holds classes"),
        (40945, "survived", "holds classes"),
        (40589, "", r"has several targets \(amazed.suprised, happy"),
        (42074, "", "has no default target. Name one, as dataset.target=COLUMN"),
        (561, "clas", "Did you mean 'class'"),
        (0, "", "dataset.id cannot be 0"),
    ],
)
def test_what_is_no_regression_table_is_explained(data_id, target, message):
    with pytest.raises(InputError, match=message):
        load(data_id, target)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"fault": URLError("no route")}, "openml.org cannot be reached.*openml-561.parquet"),
        ({"fault": HTTPError("", 503, "", None, io.BytesIO())}, "the server answered 503"),
        ({"edit": lambda body: body.replace(b"adviser,125", b"adviser,126")}, "is damaged"),
        ({"edit": lambda body: b"<html>Sign in to this network</html>"}, "is damaged"),
    ],
)
def test_a_failed_download_is_explained_and_leaves_nothing(openml, cache, fault, message):
    vars(openml).update(fault)
    with pytest.raises(InputError, match=message):
        load(561)
    assert list(cache.iterdir()) == []


def test_a_damaged_copy_or_an_unwritable_folder_is_named(cache, monkeypatch):
    cache.mkdir()
    (cache / "openml-561.parquet").write_bytes(b"PAR1")
    with pytest.raises(InputError, match=r"openml-561\.parquet is damaged\. Delete it"):
        load(561)
    monkeypatch.setenv("MCD_DATA_DIR", str(cache / "openml-561.parquet"))
    with pytest.raises(InputError, match="cannot be written"):
        load(561)
