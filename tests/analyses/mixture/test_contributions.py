"""Predictors' contributions: in Python, in `predict`, on the page and in the report."""

import json

import numpy as np
import pandas as pd
import pytest

import latentia as lt
from latentia.analyses.mixture.rbf_lpa import contributions
from latentia.analyses.profiles.study import ProfileStudy
from latentia.app.screens import sliders
from latentia.app.words import PageWords

from support import ROOT

PREDICTORS = ["town", "noise", "pay", "age"]


@pytest.fixture(scope="module")
def table():
    """Pay is skewed, rises with age, and has gaps."""
    rng, n = np.random.default_rng(1), 280
    age, noise, luck = rng.normal(size=(3, n))
    table = pd.DataFrame({"age": age, "noise": noise, "pay": np.exp(0.3 * age + 0.4 * luck)})
    table["town"] = rng.choice(list("abc"), n)
    high = rng.logistic(size=n) < 3 * age - 3 * (table["pay"] - 1) + 3 * (table["town"] == "c")
    table[["mood", "sleep"]] = rng.normal(4.0 * high.to_numpy()[:, None], 1, (n, 2))
    table.loc[::9, "pay"] = np.nan
    return table


@pytest.fixture(scope="module")
def results(table):
    quick = {"k": [2], "blrt": 0, "starts": 4, "folds": 0, "bands": 0}
    return lt.analyze(table, indicators=["mood", "sleep"], predictors=PREDICTORS, **quick)


@pytest.fixture
def files(results, table, latentia):
    results.model.save("model.json")
    new = table[PREDICTORS][:40].copy()
    new.loc[1] = np.nan
    new.to_csv("new.csv", index=False)


def test_contributions_add_up_from_the_samples_mean_probability(results, table):
    model, x = results.model, table[PREDICTORS].set_axis(table.index + 100)
    mean = model.predict_proba(x).mean(axis=0)
    x.loc[101, "age"] = np.nan  # a gap that training did not have

    parts = model.contributions(x)

    assert list(parts) == ["(base)", *PREDICTORS]
    assert parts.sum(axis=1).unstack().to_numpy() == pytest.approx(
        model.predict_proba(x), abs=1e-12
    )
    assert parts.loc[100, "(base)"].to_numpy() == pytest.approx(mean, abs=1e-6)
    assert "noise" not in model.kept_
    assert not parts["noise"].any()
    pd.testing.assert_frame_equal(model.contributions(x[7:8]), parts.loc[[107]], atol=1e-12)


def test_the_made_up_background_gives_nearly_what_the_whole_sample_would(results, table):
    model, x = results.model, table[PREDICTORS]

    def worth(person, *known):
        return model.predict_proba(x.assign(**person[list(known)]))[:, 0].mean()

    for row in range(1, 5):
        person, parts = x.loc[row], model.contributions(x.loc[[row]]).loc[row, 1]
        for name in (kept := {"age", "pay", "town"}):
            a, b = sorted(kept - {name})
            shares = {(): 1 / 3, (a,): 1 / 6, (b,): 1 / 6, (a, b): 1 / 3}
            value = sum(
                w * (worth(person, name, *s) - worth(person, *s)) for s, w in shares.items()
            )
            # 32 people drawn at random would be off by 0.05 or so.
            assert parts[name] == pytest.approx(value, abs=0.025)


def test_the_background_is_saved_and_holds_nobodys_values(results, table, files):
    model, x = results.model, table[PREDICTORS]
    coded = model._encode(x)[:, model.network_.kept]

    assert not np.isin(model.explainer().background.x[:, :2], coded[:, :2]).any()
    pd.testing.assert_frame_equal(lt.load("model.json").contributions(x), model.contributions(x))


def test_a_model_saved_without_a_background_makes_one():
    folder = ROOT / "tests/stored/format-1"
    model = lt.load(folder / "rbf-lpa/model.json")
    x = pd.read_csv(folder / "data.csv")[model.feature_names_in_]

    parts, probabilities = model.contributions(x), model.predict_proba(x)

    assert parts.sum(axis=1).to_numpy() == pytest.approx(probabilities.ravel(), abs=1e-12)
    assert parts.loc[0, "(base)"].to_numpy() == pytest.approx(probabilities.mean(axis=0), abs=0.03)


def test_a_table_in_chunks_gives_the_same(results, table, latentia):
    table[PREDICTORS].to_csv("all.csv", index=False)

    parts = results.model.contributions(lt.scan_table("all.csv"))

    pd.testing.assert_frame_equal(parts, results.model.contributions(table[PREDICTORS]))


def test_predict_adds_the_parts_and_the_main_predictor(results, table, files, latentia):
    latentia("predict model.json new.csv --out scores.csv")

    sheet = pd.read_csv("scores.csv")
    assert sheet.loc[1].isna().all()
    parts = results.model.contributions(table[PREDICTORS][:40])
    for row, person in sheet.drop(1).iterrows():
        own = parts.loc[row, person["predicted_profile"]][person[PREDICTORS].dropna().index]
        assert person["main_predictor"] == own.idxmax() or own.max() <= 0
        assert person["contribution_2_age"] == pytest.approx(parts.loc[(row, 2), "age"], abs=1e-5)
        total = person.filter(regex="base_p_1|contribution_1_").sum()
        assert total == pytest.approx(person["predicted_p_1"], abs=1e-5)
    assert "contribution_1_noise" not in sheet


@pytest.mark.parametrize("how", ["", "--chunked"])
def test_many_people_get_them_only_by_asking(files, latentia, monkeypatch, how):
    latentia("predict model.json new.csv --out few.csv")
    if not how:
        monkeypatch.setattr(contributions, "UNASKED", 1000)

    unasked = latentia(f"predict model.json new.csv --out unasked.csv --json {how}").json
    latentia(f"predict model.json new.csv --out asked.csv --contributions {how}")

    assert "--contributions" in unasked["warnings"][-1]["message"]
    assert "base_p_1" not in pd.read_csv("unasked.csv")
    pd.testing.assert_frame_equal(pd.read_csv("asked.csv"), pd.read_csv("few.csv"))


def test_asking_without_predictors_is_refused(table, files, latentia):
    table[["mood", "sleep"]].to_csv("answers.csv", index=False)

    outcome = latentia("predict model.json answers.csv --contributions")

    assert outcome.status != 0
    assert "need an RBF-LPA model" in " ".join(outcome.err.split())


def test_the_sliders_show_the_persons_contributions(results):
    person = {"town": "c", "noise": 0.0, "pay": 1.0, "age": -1.0}
    parts = results.model.contributions(pd.DataFrame([person])).loc[0]

    breakdown = ProfileStudy.what_if(results, "en").breakdown(person)
    screen = sliders.prediction(results, {k: str(v) for k, v in person.items()}, PageWords("en"))

    assert dict(breakdown.predictors) == parts[results.model.kept_].to_dict("list")
    assert f"+{100 * parts['age'].max():.1f}" in str(screen)


def test_the_report_has_the_mean_absolute_contributions(results, table):
    sizes = results.model.contributions(table[PREDICTORS]).abs().groupby("profile").mean()
    stored = json.loads(json.dumps(results["network"]["contributions"]))
    tidy = results.parameters().query("kind == 'mean_absolute_contribution'")

    expected = sizes[stored["variables"]].to_numpy()
    assert stored["variables"][0] == "age"
    assert stored["mean_absolute"] == pytest.approx(expected)
    assert tidy["estimate"].to_numpy() == pytest.approx(expected.ravel())
    bars = lt.plot(results, "network-contributions").axes[0].patches
    assert [bar.get_width() for bar in bars] == pytest.approx(expected.ravel())
