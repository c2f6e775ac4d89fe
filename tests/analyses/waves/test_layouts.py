"""A row for each person, a row for each visit and a file for each wave give the same results."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from manuscripts import check_manuscript, prose

import latentia as lt

pytestmark = pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")
MONTHS, ITEMS = [0, 3, 12], ["fear", "gloom", "sleep"]
TRANSITIONS = {"k": 2, "starts": 3, "predictors": ["age"], "effects": "shared"}
TRAJECTORIES = {"k": 2, "starts": 3, "blrt": 0, "random_effects": "intercept", "variances": "equal"}
LONG = {"id": "person", "time": "month"}


@pytest.fixture(scope="module")
def visits():
    """In no order, with missed waves, and with the age only at the first."""
    rng, n = np.random.default_rng(0), 240
    classes, waves = rng.random(n) < 0.4, []
    for month in MONTHS:
        wave = pd.DataFrame(2 * classes[:, None] + rng.normal(size=(n, 3)), columns=ITEMS).round(2)
        wave = wave.assign(person=np.arange(1, n + 1), month=month)
        waves.append(wave.assign(age=rng.integers(20, 60, n) if not month else np.nan))
        classes = classes ^ (rng.random(n) < 0.15)
    return pd.concat(waves).sample(frac=0.85, random_state=0).reset_index(drop=True)


@pytest.fixture(scope="module")
def wide(visits):
    table = visits.pivot(index="person", columns="month", values=ITEMS)
    table.columns = [f"{item}_{month}" for item, month in table.columns]
    return table.assign(age=visits.groupby("person").age.first())


@pytest.fixture(scope="module")
def expected(wide):
    waves = [[f"{item}_{month}" for item in ITEMS] for month in MONTHS]
    return lt.analyze(wide, "transitions", waves=waves, **TRANSITIONS)


def assert_alike(found, expected):
    assert found["n"] == expected["n"]
    for column in "estimate", "se":
        ours, theirs = (one.parameters()[column].tolist() for one in (found, expected))
        assert ours == pytest.approx(theirs, rel=1e-3, abs=1e-4, nan_ok=True)


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        (MONTHS, {}),
        (["T2", "T9", "T10"], {}),
        (["2023-11-05", "2024-02-01", "2024-11-03"], {}),
        (["before", "after", "later"], {"answers": "before < after < later"}),
    ],
)
def test_rows_of_visits_give_the_transitions_of_the_wide_table(visits, expected, labels, options):
    table = visits.assign(month=visits.month.map(dict(zip(MONTHS, labels, strict=True))))

    found = lt.analyze(table, "transitions", waves=[ITEMS], **LONG, **TRANSITIONS, **options)

    assert_alike(found, expected)
    assert (found.scores.path == expected.scores.path[visits.person].to_numpy()).all()


def test_rows_of_visits_give_trajectories_their_times(visits, wide):
    found = lt.analyze(visits, "trajectories", waves=["fear"], **LONG, **TRAJECTORIES)

    assert_alike(
        found, lt.analyze(wide, "trajectories", waves=["fear_*"], times=MONTHS, **TRAJECTORIES)
    )
    assert "Time was coded 0, 3, and 12" in prose(found)
    assert "empty-rows" not in [warning["code"] for warning in found["warnings"]]


def test_files_are_joined_and_the_unmatched_counted(visits, expected, latentia):
    first, second, third = (w.drop(columns="month") for _, w in visits.groupby("month"))
    first.to_excel("1.xlsx", index=False)
    second.drop(columns="age").assign(person=second.person.map("{:04d}".format)).to_csv(
        "2.csv", index=False
    )
    third[["sleep", "person", "gloom", "fear"]].to_csv("3.csv", index=False, sep=";", decimal=",")
    options = {"join": ["2.csv", "3.csv"], "id": "person", "waves": [ITEMS], **TRANSITIONS}

    found = lt.analyze("1.xlsx", "transitions", **options, out="out")

    assert_alike(found, expected)
    counts = visits.groupby("person").month.agg(["size", "min"])
    once, late = (counts["size"] == 1).sum(), (counts["min"] > 0).sum()
    assert f"{once} had a record at only one wave, and {late} had none at the first" in prose(found)
    assert latentia(["run", "out/study.toml", "--out", "again"]).status == 0
    assert json.loads(Path("again/results.json").read_bytes())["models"] == found["models"]


def test_files_may_have_headers_of_their_own(visits, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    waves = [[f"{item}_{month}" for item in ITEMS] for month in MONTHS]
    for names, (month, wave) in zip(waves, visits.groupby("month"), strict=True):
        own = wave.rename(columns=dict(zip(ITEMS, names, strict=True)))
        own.drop(columns="month").to_csv(f"{month}.csv", index=False)
    options = {"join": ["3.csv", "12.csv"], "id": "person", "waves": waves, **TRANSITIONS}

    assert_alike(lt.analyze("0.csv", "transitions", **options), expected)


@pytest.mark.parametrize("analysis", ["transitions", "trajectories"])
def test_new_visits_are_scored_as_the_old(visits, analysis, latentia):
    visits.to_csv("visits.csv", index=False)
    options = {"waves": [["total", "sleep"]], **TRANSITIONS}
    options = options if analysis == "transitions" else {"waves": ["total"], **TRAJECTORIES}
    scales = [{"name": "total", "items": ITEMS[:2]}]
    lt.analyze("visits.csv", analysis, scales=scales, **LONG, **options, out="out")

    assert latentia(["predict", "out/model.json", "visits.csv", "--out", "new.csv"]).status == 0

    pd.testing.assert_frame_equal(pd.read_csv("new.csv"), pd.read_csv("out/scores.csv"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: pd.concat([t, t[:1]]), "rows 1 and 613 have the same 'person' and 'month'"),
        (lambda t: t.assign(person=t.person.where(t.index != 4)), "row 5 has no 'person'"),
        (
            lambda t: t.assign(month=t.month.map({0: "aa", 3: "cc", 12: "bb"})),
            "order of the visits",
        ),
        (lambda t: t.assign(person=t.person + 1000 * (t.month == 3)), "Only 0 of the"),
        (lambda t: t.assign(month=t.month + t.index / 1000), "at most 20 waves"),
        (lambda t: t.assign(fear_3=0), "already has a column 'fear_3'"),
    ],
)
def test_visits_that_cannot_be_placed_are_refused(visits, change, message):
    with pytest.raises(lt.LatentiaError, match=message):
        lt.analyze(change(visits), "transitions", waves=[ITEMS], **LONG, k=2)


@pytest.mark.parametrize(
    "labels",
    [
        ["15/09/2022", "10/03/2023", "05/09/2023"],
        ["Q4 2022", "Q1 2023", "Q2 2023"],
        [2022.9, 2022.12, 2023.3],
    ],
)
def test_dates_that_could_be_read_in_another_order_are_refused(visits, labels):
    table = visits.assign(month=visits.month.map(dict(zip(MONTHS, labels, strict=True))))

    with pytest.raises(lt.LatentiaError, match="order of the visits"):
        lt.analyze(table, "transitions", waves=[ITEMS], **LONG, k=2)


@pytest.mark.parametrize(
    "labels", [[202211, 202302, 202311], ["2022年11月", "2023年2月", "2023年11月"]]
)
def test_years_and_months_become_months(visits, labels):
    table = visits.assign(month=visits.month.map(dict(zip(MONTHS, labels, strict=True))))

    found = lt.analyze(table, "trajectories", waves=["fear"], **LONG, **TRAJECTORIES)

    assert found["structure"]["times"] == MONTHS


@pytest.mark.parametrize("rule", ["age < 30", "age is missing"])
def test_a_rule_about_a_person_takes_all_their_visits(visits, wide, rule):
    waves, options = [[f"{item}_{month}" for item in ITEMS] for month in MONTHS], TRANSITIONS
    expected = lt.analyze(wide, "transitions", waves=waves, exclude=rule, **options)

    found = lt.analyze(visits, "transitions", waves=[ITEMS], exclude=rule, **LONG, **options)

    assert expected["n"] < 220
    assert_alike(found, expected)


def test_a_rule_about_a_visit_takes_that_alone_and_a_code_takes_no_identifier(visits):
    options = {"exclude": "month = 3", "missing": 99, "k": 2, "starts": 2}

    found = lt.analyze(visits, "transitions", waves=[ITEMS], **LONG, **options)

    assert (found["n"], len(found["waves"])) == (visits.query("month != 3").person.nunique(), 2)


def test_an_outcome_that_changes_is_not_carried_forward(visits):
    table = visits.assign(mark=visits.fear.sample(frac=1, random_state=1).to_numpy())
    table.loc[(table.month == 12) & (table.person % 2 == 0), "mark"] = np.nan

    found = lt.analyze(table, "transitions", waves=[ITEMS], outcomes="mark", **LONG, k=2, starts=2)

    assert found.record.relations.outcomes[0].bch.n == table.query("month == 12").mark.count()


def test_files_differ_in_their_spelling_and_their_missing_codes(visits, latentia):
    waves = [w.drop(columns=["month", "age"]).round() + 4 for _, w in visits.groupby("month")]
    pyreadstat.write_sav(waves[0], "1.sav")
    pyreadstat.write_sav(waves[1].rename(columns=str.upper), "2.sav")
    pyreadstat.write_sav(waves[2], "3.sav", missing_ranges={"fear": [6]})
    later, options = (
        ["2.sav", "3.sav"],
        {"treat_as": "scores", "keep": [7, 8], "k": 2, "starts": 2, "out": "out"},
    )

    found = lt.analyze("1.sav", "transitions", join=later, id="person", waves=[ITEMS], **options)

    answered = [len(waves[0]), len(waves[1]), (waves[2].fear != 6).sum()]
    assert found.variables.filter(like="fear").count().tolist() == answered
    assert (
        latentia(
            ["predict", "out/model.json", "1.sav", "--join", *later, "--out", "new.csv"]
        ).status
        == 0
    )
    pd.testing.assert_frame_equal(pd.read_csv("new.csv"), pd.read_csv("out/scores.csv"))
    assert "a file for each wave" in latentia(["predict", "out/model.json", "1.sav"]).err
    with pytest.raises(lt.LatentiaError, match="same data as an earlier wave"):
        lt.analyze("1.sav", "transitions", join=["1.sav"], id="person", waves=[ITEMS])


def test_a_bad_cell_is_named_by_the_files_own_column_and_row(visits):
    table = visits.astype({"gloom": object})
    table.loc[400, "gloom"] = "oops"

    with pytest.raises(lt.LatentiaError, match=r"'gloom'.*(row 401|oops)"):
        lt.analyze(table, "transitions", waves=[ITEMS], **LONG, k=2)


def test_people_seen_at_their_own_ages_follow_curves_of_age(latentia):
    rng, n = np.random.default_rng(0), 300
    person = np.arange(n).repeat(rng.integers(2, 7, n))
    age, rises = rng.uniform(0, 10, len(person)).round(3), rng.random(n) < 0.35
    mood = rng.normal(10, 1.5, n)[person] + rises[person] * age + rng.normal(size=len(person))
    table = pd.DataFrame(
        {"person": person + 1, "age": age, "mood": mood, "x": rng.normal(rises)[person]}
    )
    table.to_csv("visits.csv", index=False)
    options = {"waves": ["mood"], "id": "person", "time": "age", "predictors": ["x"]}

    found = lt.analyze("visits.csv", "trajectories", **options, k="1-3", starts=4, out="out")

    assert (found["chosen"], found["structure"]["degree"]) == (2, 1)
    assert np.array(found["growth"]["means"]["value"])[:, 1] == pytest.approx([0, 1], abs=0.06)
    assert found.record.relations.predictors.three_step.tests[0].p < 0.001
    check_manuscript(found, ["mood"])
    assert latentia(["run", "out/study.toml", "--out", "again"]).status == 0
    assert latentia(["predict", "out/model.json", "visits.csv", "--out", "new.csv"]).status == 0
    pd.testing.assert_frame_equal(pd.read_csv("new.csv"), pd.read_csv("out/scores.csv"))
