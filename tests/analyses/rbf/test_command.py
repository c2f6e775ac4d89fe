"""`latentia rbf`, its report, and `latentia predict` with its model."""

import pickle
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from manuscripts import check_manuscript, manuscript, prose
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

import latentia as lt
from latentia.analyses.rbf import study, validation
from latentia.analyses.rbf.performance import performance
from latentia.analyses.rbf.validation import Validation
from latentia.document.drawing import draw
from latentia.document.html import html_page
from latentia.inference.design import Design

from fixtures.edits import edited


@pytest.fixture
def table(rng):
    n = 150
    age, stress, girl = rng.uniform(18, 60, n).round(1), rng.normal(3, 1, n), rng.random(n) < 0.5
    score = 70 - 4 * (stress - 3) ** 2 + 3 * girl + rng.normal(0, 1.5, n)
    return pd.DataFrame(
        {
            "age": age,
            "stress": stress.round(2),
            "sex": np.where(girl, "girl", "boy"),
            "score": score.round(1),
            "level": pd.cut(score, [-99, 66, 70.5, 99], labels=["low", "mid", "high"]).astype(str),
            "noise": rng.normal(size=n).round(2),
            "w": rng.uniform(0.5, 2, n).round(2),
        }
    )


def analyze(table, inputs, target, **options):
    return lt.analyze(table, "rbf", inputs=inputs.split(), target=target.split(), **options)


def test_a_run_writes_everything_and_can_be_repeated_and_reused(latentia, table):
    table.loc[:2, "score"], table.loc[5, "age"] = np.nan, np.nan
    table.to_csv("d.csv", index=False)

    outcome = latentia("rbf d.csv --inputs age stress sex --target score --folds 3")

    assert outcome.status == 0, outcome.err
    assert "clearly better" in " ".join(outcome.out.split())
    assert {path.stem for path in Path("d-rbf/figures").iterdir()} == {
        "predicted",
        "importance",
        "curves",
    }
    scores = pd.read_csv("d-rbf/scores.csv")
    assert scores[["predicted_score", "heldout_score"]].count().tolist() == [150, 147]
    again = latentia("run d-rbf/study.toml --json")
    assert (again.json["n"], again.out) == (147, Path("d-rbf/results.json").read_text("utf-8"))
    predicted = latentia("predict d-rbf/model.json d.csv --json").json["scores"]["predicted_score"]
    assert predicted == pytest.approx(scores["predicted_score"].tolist())
    table.assign(age=999).to_csv("codes.csv", index=False)
    assert "=999" in latentia("predict d-rbf/model.json codes.csv").refusal


def test_errors_of_numeric_targets_follow_from_the_held_out_predictions(table):
    results = analyze(table, "age stress sex", "score noise", weights="w", folds=3)

    found, y = results["validation"], table[["score", "noise"]]
    predicted = results.scores[["heldout_score", "heldout_noise"]]
    for key, metric in {
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
        "r2": metrics.r2_score,
    }.items():
        expected = metric(y, predicted, sample_weight=table["w"], multioutput="raw_values")
        assert found["methods"]["network"][key] == pytest.approx(expected)
    r2 = {name: np.mean(one["r2"]) for name, one in found["methods"].items()}
    assert found["gain"]["value"] == pytest.approx(r2["network"] - r2["linear"])
    assert np.argsort(found["importance"]["value"]).tolist() == [0, 2, 1]
    assert sum(found["scatter"][0]["count"]) == pytest.approx(150)
    check_manuscript(results)


def test_errors_of_classes_follow_from_the_held_out_predictions(latentia, table):
    results = analyze(table, "stress sex", "level", folds=3)

    found, y, scores = results["validation"], table["level"], results.scores
    p, likeliest = scores.filter(like="heldout_p_"), scores["heldout_level"]
    assert found["methods"]["network"] == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y, likeliest),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, likeliest),
            "auc": metrics.roc_auc_score(y, p, multi_class="ovr"),
            "log_loss": metrics.log_loss(y, p),
        }
    )
    assert found["confusion"]["counts"] == metrics.confusion_matrix(y, likeliest).tolist()
    results.model.save("model.json")
    table.to_csv("d.csv", index=False)
    assert "150 of 150 rows classified" in latentia("predict model.json d.csv").out
    assert pd.read_csv("d-scores/scores.csv")["predicted_level"].equals(
        scores["predicted_level"].astype(str)
    )


@pytest.mark.parametrize(("target", "kind"), [("score noise", "rmse"), ("level", "auc")])
def test_the_parameters_are_those_of_the_results(table, target, kind):
    results = analyze(table, "stress sex", target, folds=2)

    rows, heldout = results.parameters().set_index("kind"), results["validation"]
    for column, key in {
        "estimate": "value",
        "se": "se",
        "lower": "lower",
        "upper": "upper",
    }.items():
        assert rows.loc["gain", column] == heldout["gain"][key]
        assert rows.loc["importance", column].tolist() == heldout["importance"][key]
    assert rows.loc["importance", "variable"].tolist() == results["inputs"]
    linear = rows[rows["term"] == "linear"].loc[[kind]]
    assert linear["variable"].tolist() == results["targets"]
    assert linear["estimate"].tolist() == np.ravel(heldout["methods"]["linear"][kind]).tolist()
    assert pickle.loads(pickle.dumps(results)).to_json() == results.to_json()


def test_a_persons_targets_reach_none_of_the_models_that_predict_them(table, monkeypatch):
    folds = np.arange(len(table)), np.arange(len(table)) % 3
    monkeypatch.setattr(validation, "_folds", lambda *_: folds)
    seen = []
    monkeypatch.setattr(study, "performance", lambda v, c: seen.append(v) or performance(v, c))
    held = folds[1] == 0
    changed = table.assign(score=table["score"].mask(held, 3 * table["score"]))

    for data in table, changed:
        analyze(data, "age stress sex", "score noise")

    for method, predicted in seen[0].predicted.items():
        assert seen[1].predicted[method][held] == pytest.approx(predicted[held], abs=1e-9)


@pytest.mark.parametrize("target", ["sex", "level"])
def test_the_linear_rival_for_classes_is_scikit_learns_logistic_regression(table, target):
    x, y = scale(table[["age", "stress", "score"]]), pd.get_dummies(table[target], dtype=float)
    weights = np.where(table.index < 100, table["w"], 0)
    task = SimpleNamespace(
        y=y.to_numpy(), classes=list(y), settings=SimpleNamespace(raw_units=False)
    )

    theirs = LogisticRegression(tol=1e-10).fit(x[:100], table[target][:100], weights[:100])

    # The search stops at gains of 10⁻⁷ a person, which leaves a probability good to their root.
    assert validation._linear(task, x, weights) == pytest.approx(theirs.predict_proba(x), abs=3e-4)


def test_the_standard_error_of_a_gain_in_r2_matches_the_bootstrap(rng):
    y = rng.normal(size=(2000, 1))
    spread, gains = y**2, (0.8 * y + rng.normal(0, 0.4, y.shape)) ** 2 - 0.1
    found = Validation(None, Design(np.ones(2000)), y, {}, {}, {}, spread, None, None, [])

    estimate = found.mean_of(gains)

    draws = [gains[i].sum() / spread[i].sum() for i in rng.integers(2000, size=(1000, 2000))]
    assert estimate.value == pytest.approx([gains.sum() / spread.sum()])
    assert estimate.se == pytest.approx([np.std(draws)], rel=0.07)  # 3 SE of 1,000 draws


def test_noise_gets_no_praise_and_a_line_gets_the_linear_model(table):
    line = table.assign(y=table["age"] + 5 * table["noise"])

    idle, straight = analyze(table, "age stress", "noise"), analyze(line, "age stress", "y")

    assert (idle["validation"]["verdict"], straight["validation"]["verdict"]) == ("none", "alike")
    assert "it was not interpreted" in prose(idle)
    assert list(manuscript(idle).exhibits) == ["descriptives", "error"]
    assert "no reason to prefer it" in prose(straight)
    check_manuscript(idle)
    check_manuscript(straight)


def test_the_paper_gives_each_predictor_its_own_importance_and_shape(table):
    table.loc[5, "age"] = np.nan
    results = analyze(table, "age stress sex", "score", folds=2)

    text, (_, stress, sex) = prose(results), results["validation"]["importance"]["value"]

    assert f"most on stress (Table 4): permuting it lowered R² by {stress:.3f}" in text
    assert f"followed by sex ({sex:.3f}".replace("(0.", "(.") in text
    assert "of stress, the predicted value of score first rose and then fell" in text
    assert "higher in the “girl” category" in text
    assert "values of age" not in text
    assert f"mean of score was {table['score'].mean():.2f}" in text
    check_manuscript(results)
    for verdict, words in {"worse": "significantly worse", "alike": "did not differ"}.items():
        changed = edited(results, "record.validation", verdict=verdict)
        assert words in prose(changed)
        assert "rose and then fell" not in prose(changed)


def test_the_paper_counts_the_categories_and_names_the_one_that_is_missed(table):
    table = table.assign(f=1 + table.index % 2, kind=table["level"].mask(table.index < 4, "odd"))
    results = analyze(table, "age stress sex", "kind", folds=2, frequency="f")

    rows = lt.summary(results).tables["categories"].rows

    counts = pd.concat([table.groupby(name)["f"].sum() for name in ("kind", "sex")])
    assert {level: count for _, level, count, _ in rows} == counts.to_dict()
    assert "from 0.0% for “odd”" in prose(results)
    assert "Few participants were in the “odd” category" in prose(results)
    check_manuscript(results)


@pytest.mark.parametrize(
    "options",
    [
        *({"learner": name} for name in ("ran", "ranekf", "mran")),
        {"learner": "generalized", "centres": "random", "widths": "dmax", "penalty": 1e-7},
        {"learner": "generalized", "training": "gradient", "learning_rate": 0.01, "epochs": 5},
    ],
)
def test_every_learner_is_described_and_cited(table, options):
    results = analyze(table[:40], "stress", "score", folds=2, n_units=4, **options)

    check_manuscript(results)
    assert re.search("Platt, 1991|Yingwei et al., 1997|Moody & Darken, 1989", prose(results))


def test_frequencies_are_repeated_rows_in_any_order(table, rng):
    table = table[:60].assign(f=rng.integers(0, 3, 60))
    repeated = table.loc[table.index.repeat(table["f"])].sample(frac=1, random_state=0)

    counted = analyze(table, "stress sex", "score", frequency="f", folds=2)

    expected = analyze(repeated, "stress sex", "score", folds=2)
    assert counted["n"] == expected["n"]
    for method, found in counted["validation"]["methods"].items():
        assert found["rmse"] == pytest.approx(expected["validation"]["methods"][method]["rmse"])


def test_clusters_are_held_out_whole(table):
    twins = table[:50].loc[np.arange(50).repeat(4)].reset_index(names="family")
    options = {"learner": "regularization", "widths": 0.05, "penalty": 0.01}

    leaking, sound = (
        analyze(twins, "age stress", "noise", **options, **more)["validation"]["methods"]["network"]
        for more in ({}, {"cluster": "family"})
    )

    assert leaking["r2"][0] > 0.9 > 0.1 > sound["r2"][0]


@pytest.mark.parametrize(
    ("inputs", "target", "options", "keys"),
    [
        (
            "stress",
            "score",
            {
                "learner": "generalized",
                "centres": "ols",
                "training": "full",
                "n_units": 5,
                "epochs": 20,
            },
            {"rbf", "ratios", "loss"},
        ),
        ("age stress", "level", {"learner": "giran"}, {"rbf", "confusion", "calibration"}),
        ("level sex", "score", {"learner": "regularization", "raw_units": True}, {"rbf"}),
        ("level", "sex", {}, {"rbf", "confusion"}),
    ],
)
def test_reports_in_both_languages(table, inputs, target, options, keys):
    results = analyze(table, inputs, target, folds=2, **options)

    english, chinese = lt.summary(results), lt.summary(results, "zh")

    assert keys <= english.tables.keys() | english.figures.keys()
    assert "profile" not in repr(english).lower()
    assert "indicator " not in repr(english).replace("an indicator", "")
    assert "剖面" not in repr(chinese)
    assert "径向基函数" in html_page(lt.summary(results.model, "zh"))
    assert ("saved model" in " ".join(repr(english).split())) == results.model.holds_rows_
    check_manuscript(results)


def test_the_surface_is_the_networks_and_shows_its_centres(table):
    results = analyze(table, "age stress", "score", learner="generalized", n_units=9, folds=2)

    chart = lt.summary(results).figures["rbf"].chart
    surface = chart.charts[0]
    point = pd.DataFrame({"age": [surface.x[10]], "stress": [surface.y[40]]})
    assert surface.values[40][10] == pytest.approx(results.model.predict(point)[0])
    drawn = draw(chart).axes[0].collections[0].get_offsets()
    assert np.asarray(drawn) == pytest.approx(results.model.centres_)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--inputs age", "target: this is required"),
        ("--inputs age score --target score", "both inputs and target"),
        ("--inputs age --target level score", "one category at a time"),
        ("--inputs age --target score --categorical sex", "Add it to inputs or target"),
        ("--inputs age --target score --penalty 1", "'auto' has no use"),
        ("--inputs age --target score --learner generalized --widths wide", "a positive number"),
        ("--inputs age --target score --exclude age>19", "takes at least 10"),
        ("--inputs age --target rare --categorical rare", "the class '3' has only one person"),
        ("--inputs coded --target score", "=999"),
    ],
)
def test_refusals(latentia, table, words, message):
    first = table.index == 0
    rare = np.where(first, 3, 1 + table.index % 2)
    extra = {"rare": rare, "coded": table["age"].mask(first, 999)}
    table.assign(**extra).to_csv("d.csv", index=False)

    assert message in " ".join(latentia("rbf d.csv", words).refusal.split())
    assert not Path("d-rbf").exists()


def test_a_target_of_few_codes_is_queried(table):
    coded = table.assign(kind=table["level"].map({"low": 2, "mid": 10, "high": 1}))

    as_score = analyze(coded, "stress", "kind", folds=2)
    as_class = analyze(coded, "stress", "kind", folds=2, categorical="kind")

    assert "rbf-code-like" in [warning["code"] for warning in as_score["warnings"]]
    assert as_class["class_names"] == ["1", "2", "10"]
