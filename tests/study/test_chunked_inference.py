"""Standard errors, tests, scales and exclusions in chunks are those of the same file in memory."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import latentia as lt

from fixtures.chunks import *
from fixtures.chunks import assert_alike, assert_same_inference

pytestmark = pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")

WORDS = ["Never", "Rarely", "Sometimes", "Often", "Always"]
PROFILES = {"indicators": ["a:e"], "k": [2, 3], "starts": 5, "blrt": 0}
RELATED = {"missing_predictors": "drop", "skip_rbf_lpa": True}
LEFT_OUT = ("continuum", "one-step", "uncorrected", "low-reliability")


@pytest.fixture
def table(gappy):
    rng = np.random.default_rng(5)
    return gappy.assign(
        weight=rng.lognormal(0, 0.5, len(gappy)).round(2),
        seconds=rng.lognormal(5, 0.5, len(gappy)).round(),
        hour=(rng.normal(gappy["a"].fillna(3), 4) % 24).round(1),
        often=gappy["q6"].map(dict(enumerate(WORDS, 1))),
    )


def both(scan, analysis="profiles", **options):
    return (lt.analyze(data, analysis, **options) for data in (scan, scan.path))


def warned(results):
    return {w["message"] for w in results["warnings"] if not w["code"].startswith(LEFT_OUT)}


@pytest.mark.parametrize(
    "more",
    [
        {"baselines": {"sex": "girl"}, "reference": 2},
        {"weights": "weight", "frequency": "count"},
        {"se": "observed", "covariances": "equal", "k": [3]},
        {"pairs": [["a", "b"]], "k": [3], "predictors": ["hour"], "cyclic": {"hour": 24}},
    ],
)
def test_profiles_with_predictors_and_outcomes(more, table, scanned):
    roles = {"predictors": ["age", "sex"], "outcomes": ["visits", "colour", "age"]}

    found, expected = both(scanned(table), **{**PROFILES, **RELATED, **roles, **more})

    assert_same_inference(found, expected)
    assert warned(found) == warned(expected)
    for key in ("profile-means", "classification", "three-step", "outcomes", "outcomes-pairs"):
        assert found.tables[key].header == expected.tables[key].header


def test_a_large_mean_costs_an_outcome_no_digits(table, scanned):
    scan = scanned(table.assign(later=table["seconds"] + 1e11))

    found = lt.analyze(scan, **PROFILES | {"k": [2]}, outcomes=["seconds", "later"])

    near, far = (np.array(outcome["bch"]["estimate"]["se"]) for outcome in found["outcomes"])
    assert far == pytest.approx(near, rel=1e-6)


@pytest.mark.parametrize("indicators", [["q1:q3", "often"], ["q1", "visits", "a", "c"]])
def test_classes_of_every_kind_of_indicator(indicators, table, scanned):
    """The first have so few patterns that the pilot holds them all."""
    table = table[[*(f"q{i}" for i in range(1, 4)), *table.columns.difference(["q1", "q2", "q3"])]]
    options = {"indicators": indicators, "k": [2], "starts": 5, "blrt": 0, "fit_draws": 0}
    options |= {"counts": ["visits"]} if "visits" in indicators else {}

    found, expected = both(
        scanned(table, "data.csv"), "classes", weights="weight", outcomes=["sex"], **options
    )

    assert_same_inference(found, expected)
    assert_alike(found["items"], expected["items"])


def test_a_predictor_with_an_empty_cell_and_an_outcome_that_a_class_lacks(people, scanned):
    """The rows are sorted by profile, so whole chunks lack the outcome too."""
    table = people[list("abcde")] + 3 * (people.index >= 3200)[:, None]
    rare = (table.index % 40 == 0) & (table.index < 3200)
    table = table.assign(rare=np.where(rare, "yes", "no"), later=people["age"][1700:3200])

    found, expected = both(
        scanned(table), **{**PROFILES, "k": [3]}, **RELATED, predictors=["rare"], outcomes=["later"]
    )

    assert_alike(found["outcomes"], expected["outcomes"])
    ours, theirs = (one["predictors"]["three_step"] for one in (found, expected))
    assert "likelihood" in {row["method"] for row in ours["coefficients"]}
    assert_alike(ours["tests"][0]["p"], theirs["tests"][0]["p"])
    for pair in zip(ours["coefficients"], theirs["coefficients"], strict=True):
        assert_alike(*([row[key] for key in ("method", "finite", "p")] for row in pair))
    assert {"separation", "class-unanswered"} <= {w["code"] for w in found["warnings"]}
    assert warned(found) == warned(expected)


def test_stray_people_are_named_and_not_tested(table, scanned):
    table.loc[1500:2999, list("abcde")] = np.nan  # a whole chunk
    table.loc[[7, 1400, 3100, 3999], list("abcde")] = [14.5, -7.5, 15.5, -6.5, 45.5]

    found, expected = both(scanned(table), **{**PROFILES, "k": [4]}, outcomes=["age"])

    assert found["strays"]["rows"] == [8, 1401, 3101, 4000]
    for key in ("strays", "classification", "outcomes"):
        assert_alike(found[key], expected[key], key)


def test_scales_and_exclusions(table, scanned, tmp_path):
    table["q2"] = 6 - table["q2"]
    table.loc[table["sex"].isna(), "q1"] = 77  # only among those who are excluded
    scales = [
        {"name": "calm", "items": ["q1", "q2", "q3"], "reverse": ["q2"], "limits": [1, 5]},
        {"name": "keen", "items": ["q4", "q5", "often"], "score": "sum", "min_answered": 3},
        {"name": "f", "items": ["f1", "f2", "f3"]},
        {"name": "ab", "items": ["a", "b"]},
    ]
    rules = ["sex is missing", "age < 12", "colour = 红", "often = Never"]
    rules += ["longstring(q1, q3, q4, q5) >= 4", "speeding(seconds) < 0.4", "outlier(a:e) p < 0.01"]
    options = {"indicators": ["ab", "c", "d", "calm"], "k": [2], "scales": scales, "exclude": rules}
    options |= {"predictors": ["f"], "outcomes": ["keen"], "frequency": "count"}

    found, expected = both(scanned(table, "data.csv"), **{**PROFILES, **RELATED, **options})

    assert all(rule["excluded"] for rule in found["data"]["exclusions"])
    assert_same_inference(found, expected)
    assert warned(found) == warned(expected)
    found.save(tmp_path / "out")
    scores, weighted = pd.read_csv(tmp_path / "out/scores.csv"), table["count"] > 0
    for name in ("calm", "keen", "p_1"):
        np.testing.assert_allclose(
            scores[name][weighted], expected.scores[name][weighted], atol=1e-4
        )


def test_rules_on_columns_with_too_many_values_to_count(table, scanned, monkeypatch):
    monkeypatch.setattr("latentia.data.chunked.cell_counts.MOST_CELLS", 2000)
    scan = scanned(table.assign(code=[f"P{i}" for i in range(len(table))]))
    rules = ["age >= 17", "f1 is missing", "speeding(seconds, q1, q2) < 40"]

    found, expected = both(scan, **{**PROFILES, "k": [1]}, exclude=rules)

    assert found["data"]["exclusions"] == expected["data"]["exclusions"]
    for rule, reason in {"code = P17": "too many different", "repeated(a:e)": "each other"}.items():
        with pytest.raises(lt.LatentiaError, match=reason):
            lt.analyze(scan, **PROFILES, exclude=[rule])


@pytest.mark.parametrize(
    ("scale", "rules"),
    [
        ({"items": ["q1", "q3", "q4", "turned"]}, []),
        ({"items": ["q1", "q3", "turned"], "reverse": ["turned"], "limits": [1, 7]}, []),
        ({"items": ["q1", "slip"], "limits": [1, 5]}, []),
        ({"items": ["q1", "coded"]}, []),
        ({"items": ["q1", "q3"]}, ["age > 0", "age is missing"]),
        ({"items": ["q1", "q3"]}, ["sex = gril"]),
    ],
)
def test_the_stops_are_those_in_memory(scale, rules, table, scanned):
    table = table.assign(turned=6 - table["q2"], slip=table["q5"], coded=table["q5"])
    table.loc[3500, "slip"], table.loc[3000:3040, "coded"] = 6, 99
    scan, messages = scanned(table), []
    options = {**PROFILES, "scales": [{"name": "s", **scale}], "exclude": rules}

    for data in (scan, scan.path):
        with pytest.raises(lt.LatentiaError) as refusal:
            lt.analyze(data, **options)
        messages.append(str(refusal.value))

    assert messages[0] == messages[1]


def test_an_outcome_that_is_made_of_the_indicators_is_dropped(table, scanned):
    table["sum"] = table[list("abcde")].sum(axis=1, skipna=False)

    found = lt.analyze(scanned(table), **{**PROFILES, "k": [2]}, outcomes=["sum", "age"])

    assert [one["variable"] for one in found["outcomes"]] == ["age"]
    assert "circular-total" in {warning["code"] for warning in found["warnings"]}


def test_factors_take_exclusions_too(table, scanned):
    found, expected = both(
        scanned(table), "factors", indicators=["f?"], k=[2], exclude=["age < 14"]
    )

    assert found["n"] == expected["n"]
    assert found["models"][0]["loglik"] == pytest.approx(expected["models"][0]["loglik"], rel=1e-8)


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_command_reports_them_and_its_study_file_repeats_the_run(lang, table, latentia):
    table.to_parquet("data.parquet")

    outcome = latentia(
        "profiles data.parquet --indicators a c s --scale s b d --k 1-2 --starts 5 --chunked",
        ["--exclude", "age < 12", "--lang", lang],
        "--predictors sex --skip-rbf-lpa --outcomes visits --out out",
    )

    assert outcome.status == 0, outcome.err
    report = Path("out/report.html").read_text(encoding="utf-8")
    assert all(word in report for word in ("LMR", "AvePP", "BCH", "age &lt; 12"))
    first = json.loads(Path("out/results.json").read_text(encoding="utf-8"))
    assert first["settings"]["missing_predictors"] == "drop"
    assert_same_inference(first, latentia("run out/study.toml --json").json)


def test_an_estimator_reads_its_table_again_for_standard_errors(table, scanned):
    table, model = table[[*"abcde", "count"]], lt.LatentProfiles(3, n_starts=5)
    expected = model.fit(table[list("abcde")], sample_weight=table["count"]).parameters()

    found = model.fit(scanned(table), sample_weight="count").parameters()

    pd.testing.assert_frame_equal(found, expected, rtol=1e-4)
    scanned(table.assign(a=table["a"] + 1))
    with pytest.raises(lt.LatentiaError, match="has changed"):
        model.parameters()


def test_the_commands_reverse_keys_reach_the_scales_in_chunks(latentia, pupils, rng):
    level = rng.normal(3, 0.8, (len(pupils), 1))
    items = rng.normal(level, 0.6, (len(pupils), 3)).round().clip(1, 5)
    pupils.assign(q1=items[:, 0], q2=6 - items[:, 1], q3=items[:, 2]).to_csv("p.csv", index=False)
    command = "profiles p.csv --indicators a b S --scale S q1:q3 --limits 1 5 --k 2 --json"

    whole, parts = (
        latentia(command, "--reverse q2", how).json for how in ("--blrt 0", "--chunked")
    )

    assert parts["models"][0]["loglik"] == pytest.approx(whole["models"][0]["loglik"], abs=1e-3)
    assert latentia(command, "--reverse age --chunked").status == 2


def test_a_gap_among_words_in_an_early_partition_is_no_word(pupils):
    dask = pytest.importorskip("dask.dataframe")
    table = dask.from_pandas(
        pupils.assign(sex=pupils["sex"].mask(pupils.index == 5)), npartitions=2
    )

    found = lt.analyze(table, indicators=list("abcd"), predictors=["sex"], k=[3], starts=5)

    assert found["n"] == len(pupils)
