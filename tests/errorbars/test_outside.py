import numpy as np
import pandas as pd
import pytest

from mcd.errorbars.outside import Familiar
from mcd.tables.columns import Column
from mcd.tables.encoder import Encoder

RELATIONS = {
    "line": lambda t: t.a * 3 + t.noise,
    "square": lambda t: t.a**2 + t.noise / 2,
    "sum": lambda t: t.a + t.b + t.c + t.noise / 10,
    "product": lambda t: t.a * t.b + t.noise / 4,
    "by label": lambda t: t.soil.map({"clay": 0, "sand": 4, "rock": 9}).astype(float) + t.noise,
}


def table(rows, seed, relation="line", spare=3):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc"))
    frame["soil"] = pd.Categorical(rng.choice(["clay", "sand", "rock"], rows))
    frame["tied"] = RELATIONS[relation](frame.assign(noise=rng.normal(0, 0.2, rows)))
    frame.loc[rng.random(rows) < 0.02, "c"] = np.nan
    return frame.join(pd.DataFrame(rng.lognormal(0, 0.5, (rows, spare))).add_prefix("spare"))


def learn(frame):
    kinds = {name: "category" if frame[name].dtype == "category" else "number" for name in frame}
    encoder = Encoder([Column(name=name, kind=kind) for name, kind in kinds.items()]).fit(frame)
    familiar = Familiar.learn(encoder.encodings_, frame)
    return (
        lambda new: pd.Series(familiar.flags(encoder.encodings_, new)),
        lambda new: familiar.drifted(encoder.encodings_, new),
    )


@pytest.mark.parametrize(("rows", "spare"), [(100, 0), (100, 100), (500, 300), (3000, 10)])
def test_few_ordinary_rows_are_flagged_at_any_width(rows, spare):
    shares = []
    for seed in range(1 + 400 // rows):
        flags, drifted = learn(table(rows, seed, spare=spare))
        fresh = table(1000, seed + 100, spare=spare)
        shares.append((flags(fresh) != "").mean())
        assert drifted(fresh) == drifted(fresh[:25]) == []
    assert np.mean(shares) < 0.05


@pytest.mark.parametrize("relation", RELATIONS)
def test_an_impossible_pair_of_ordinary_values_is_flagged_by_name(relation):
    flags, _ = learn(table(500, 0, relation, spare=20))
    fresh = table(600, 1, relation, spare=20)
    swapped = fresh.assign(tied=fresh["tied"].to_numpy()[::-1])
    is_broken = (swapped["tied"] - fresh["tied"]).abs() > fresh["tied"].std()
    found = flags(swapped)[is_broken]
    assert (found.str.contains("does not go with") & found.str.contains("tied")).mean() > 0.9
    assert found.str.contains("spare").mean() < 0.1


def test_far_values_and_new_labels_are_flagged_unless_new_labels_are_usual():
    def with_codes(rows, seed):
        codes = np.random.default_rng(seed).integers(2000, size=rows).astype(str)
        return table(rows, seed).assign(code=pd.Categorical(codes))

    flags, drifted = learn(with_codes(1000, 0))
    fresh = with_codes(500, 1)
    assert (flags(fresh) != "").mean() < 0.05
    assert drifted(fresh) == []
    odd = fresh[:1].assign(b=1e300, soil=pd.Categorical(["peat"]))
    assert flags(odd).str.fullmatch(r"b above [\d.]+; soil is a new category").all()


def test_a_file_of_ordinary_rows_can_still_have_drifted():
    flags, drifted = learn(table(1000, 0))
    fresh = table(2000, 1)
    some = fresh[(fresh["b"] > -0.3) & (fresh["soil"] == "clay")]
    assert (flags(some) != "").mean() < 0.05
    assert drifted(some) == ["soil", "b"]
    assert drifted(some[:5]) == []
