"""`latentia compare` on worlds whose truth is known."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from manuscripts import check_manuscript, prose

import latentia as lt
from latentia.analyses.compare.candidates import CandidateModel, solved
from latentia.analyses.compare.validation import CrossValidation, HeldOutLogliks
from latentia.document.progress import watcher
from latentia.inference.design import Design
from latentia.messages.context import holding

QUICK = {"k": "1-3", "factors": 1, "starts": 5, "folds": 2}
SHAPES = np.array([[1, 1, 1, -1, -1, -1], [-1, -1, 1, 1, 1, -1], [1, -1, -1, -1, 1, 1]])


def world(truth, binary, n=600):
    rng = np.random.default_rng(3)
    types, level = SHAPES[rng.integers(3, size=n)], rng.normal(size=(n, 1))
    signal = {"types": types, "continuum": level, "both": types + level, "nothing": 0}[truth]
    y = 1.2 * signal + rng.normal(size=(n, 6))
    return pd.DataFrame(1.0 * (y > 0) if binary else y, columns=list("abcdef"))


@pytest.mark.parametrize(
    ("truth", "binary", "winner"),
    [
        ("types", True, ("classes", 3, 0)),
        ("continuum", True, ("traits", 1, 1)),
        ("types", False, ("profiles", 3, 0)),
        ("continuum", False, ("factors", 1, 1)),
        ("both", False, ("mixture", 3, 1)),
        ("nothing", False, ("profiles", 1, 0)),
    ],
)
@pytest.mark.slow
def test_the_true_account_wins(truth, binary, winner):
    table = world(truth, binary)

    results = lt.analyze(table, "compare", indicators="a:f", **QUICK)

    best = results["models"][0]
    assert (best["account"], best["k"], best["factors"]) == winner
    assert results["verdict"] == truth
    assert best["loglik"] == pytest.approx(results.model.score_samples(table).sum())
    validated = [model for model in results["models"] if model["heldout"]]
    assert len(validated) >= 4
    assert all(model["heldout"] < model["loglik"] for model in validated)
    assert "BIC" in repr(lt.summary(results, "zh"))
    check_manuscript(results)


def test_two_classes_and_one_trait_cannot_be_told_apart_on_three_items():
    table = world("continuum", True)

    results = lt.analyze(table, "compare", indicators="a:c", **QUICK | {"folds": 0})

    # Two classes are saturated here, and the trait has just one parameter fewer.
    assert results["verdict"] == "unclear"
    assert [model["n_parameters"] for model in results["models"][:2]] == [6, 7]
    check_manuscript(results)
    assert "too small to single out one account. The data did not settle" in prose(results)
    assert "cross-validation" not in prose(results)


def test_heldout_likelihood_by_hand():
    table, design = world("nothing", True)[["a", "b", "c"]], Design(1.0 + np.arange(600) % 2)
    folds = CrossValidation(table, True, design, 3, 0)

    model = CandidateModel("classes", 1, 0, lt.LatentClasses(1))
    found = folds.joined(model, [folds.in_fold(([model], fold)) for fold in range(3)])

    y, weights = table.to_numpy()[folds.rows], folds.design.weights
    assert np.bincount(folds.fold, weights).tolist() == [300, 300, 300]
    shares = np.array([np.average(y, 0, weights * (folds.fold != f)) for f in range(3)])[folds.fold]
    shares = (600 * shares + 0.5) / 601  # smoothed by one imagined person
    expected = np.log(np.where(y == 1, shares, 1 - shares)).sum(axis=1)
    assert found.heldout == pytest.approx(expected)
    people = expected.repeat(weights.astype(int))
    total = folds.difference(found, HeldOutLogliks(0 * found.heldout, found.probed))
    assert (total["heldout_delta"], total["heldout_se"]) == pytest.approx(
        (people.sum(), people.std() * np.sqrt(900))
    )


def test_the_parameters_are_the_held_out_differences():
    results = lt.analyze(world("types", True), "compare", indicators="a:f", **QUICK)

    keys = ["account", "heldout_delta", "heldout_se", "heldout_lower", "heldout_upper"]
    table = results.parameters()[["term", "estimate", "se", "lower", "upper"]]
    assert table.to_numpy().tolist() == [
        [fit[key] for key in keys] for fit in results["models"][1:]
    ]


def test_a_model_that_failed_in_a_fold_gets_a_dash_and_no_sentence():
    results = lt.analyze(world("types", True), "compare", indicators="a:f", **QUICK | {"folds": 0})

    report = lt.summary(replace(results, record=replace(results.record, folds=2)))

    assert [str(row[5]) for row in report.tables["ranking"].rows] == ["—"] * 4
    assert "A dash marks" in report.tables["ranking"].note
    assert "ΔLL =" not in repr(report)


def test_command_writes_a_model_that_predicts(scale, latentia):
    scale.to_csv("scale.csv", index=False)
    options = "--indicators Q1:Q6 --k 2-3 --factors 1 --starts 5 --folds 2 --cluster school --out o"

    outcome = latentia("compare scale.csv", options, ["--exclude", "school == 0"])

    assert "better by a continuum" in outcome.out
    assert "3 classes, ordinal" in outcome.out
    assert Path("o/figures/compare.png").exists()
    scores = pd.read_csv("o/scores.csv")["trait"]
    assert scores.isna().tolist() == (scale["school"] == 0).tolist()
    anew = latentia("predict o/model.json scale.csv --json").json["scores"]["trait"]
    assert anew[10:] == pytest.approx(scores[10:].tolist(), abs=1e-4)


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"indicators": "a:b"}, "compare-one-sided"),
        ({"k": 1}, "compare-no-types"),
        ({"factors": 4}, "traits-most"),
        ({"folds": 1}, "settings-invalid"),
        ({"categorical": "a"}, "settings-invalid"),
    ],
)
def test_refusals(options, code):
    with pytest.raises(lt.LatentiaError) as refusal:
        lt.analyze(world("types", True), "compare", **QUICK | {"indicators": "a:f"} | options)

    assert refusal.value.finding.code == code


def test_the_warning_about_a_short_range_names_the_kind_of_model():
    options = QUICK | {"k": "1-2", "folds": 0}

    results = lt.analyze(world("types", True), "compare", indicators="a:f", **options)

    (edge,) = (one for one in results["warnings"] if one["code"] == "compare-edge")
    assert edge["message"].startswith("For latent classes, BIC was still falling at 2")
    assert "For the nominal latent class models, the BIC was still falling" in prose(results)


def test_the_paper_gives_the_winner_and_its_rival_the_numbers_of_their_rows():
    table = world("types", False, 300).assign(school=np.arange(300) % 30)
    table.iloc[::9, 0] = np.nan
    results = lt.analyze(table, "compare", indicators="a:f", cluster="school", **QUICK)
    text, rival = prose(results).replace("−", "-"), results.record.models[results.record.rival]

    check_manuscript(results)
    assert (rival.account, rival.k) == ("mixture", 3)
    assert f"The three-profile model had the lowest BIC, {rival.delta_bic:.1f} points below" in text
    limits = f"[{rival.heldout_lower:.1f}, {rival.heldout_upper:.1f}]"
    assert f"(ΔLL = {rival.heldout_delta:.1f}, 95% CI {limits})" in text
    shares = sorted(results.model.weights_, reverse=True)
    assert "profile sizes were {:.1%}, {:.1%}, and {:.1%} of".format(*shares) in text
    assert "full-information" in text
    assert "a skewed continuum" in text

    doubted = replace(results.record, verdict="unclear", contenders={"continuum": "few"})
    few = replace(results, record=replace(doubted, small=[0.032]))
    check_manuscript(few)
    assert "one class under 5%, holding 3.2% of the sample" in prose(few)
    assert "depended on the members of small classes" in prose(few)
    assert "met the criterion" not in prose(few)


def test_a_reversed_item_changes_no_fit_and_raises_no_doubt():
    table, options = world("continuum", True), QUICK | {"indicators": "a:f", "folds": 0}
    plain, turned = (
        lt.analyze(t, "compare", **options) for t in (table, table.assign(a=1 - table.a))
    )

    assert turned["models"][0]["bic"] == pytest.approx(plain["models"][0]["bic"])
    assert turned["warnings"] == plain["warnings"]


@pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")
def test_classes_that_share_a_search_are_those_that_are_fitted_alone():
    table = world("nothing", True)
    kind = [CandidateModel("classes", k, 0, lt.LatentClasses(k, n_starts=5)) for k in (1, 3)]

    for shared, alone in zip(solved(kind, table, np.ones(600)), kind, strict=True):
        assert (
            shared.model.to_json() == alone.model.fit(table, sample_weight=np.ones(600)).to_json()
        )


def test_the_ranking_is_shown_while_the_folds_run():
    shown = []
    with holding(watcher, shown.append):
        results = lt.analyze(world("types", True, 200), "compare", indicators="a:f", **QUICK)

    (table,) = shown
    gaps = [f"{model['delta_bic']:.1f}" for model in results["models"]]
    assert table.header == ["Model", "ΔBIC"]
    assert [str(row[1]) for row in table.rows] == gaps
