"""When a paper speaks of RBF-LPA, what it says, and the switch that leaves RBF-LPA out."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from manuscripts import check_manuscript, prose

from latentia import LatentProfiles, analyze, load
from latentia.analyses.mixture.rbf_lpa.report import rbf_lpa_summary
from latentia.analyses.mixture.rbf_lpa.report.manuscript import rbf_lpa_aside, rbf_lpa_part
from latentia.analyses.mixture.report.view import MixtureView
from latentia.analyses.profiles.study import ProfileStudy
from latentia.messages import SettingsError
from latentia.models.rbf_lpa.training import Training
from latentia.study.manuscript.shapes import shape_of

from fixtures.edits import edited

RBF_LPA = "record.rbf_lpa"
COMPARISON = f"{RBF_LPA}.comparison"
QUICK = {"indicators": ["mood", "sleep"], "k": [2], "blrt": 0, "starts": 4}


@pytest.fixture(scope="module")
def table():
    """Strain is commonest in middle age, with long hours, and in town."""
    rng, n = np.random.default_rng(0), 500
    table = pd.DataFrame(rng.normal(size=(n, 3)), columns=["age", "hours", "noise"])
    table["home"] = rng.choice(["farm", "town"], n)
    odds = 1 - 2.5 * table["age"] ** 2 + 1.5 * table["hours"] + 2.5 * (table["home"] == "town")
    strained = (rng.logistic(size=n) < odds).to_numpy()
    table[["mood", "sleep"]] = rng.normal(4.0 * strained[:, None], 1, (n, 2))
    return table


@pytest.fixture(scope="module")
def results(table):
    found = analyze(table, predictors=list(table)[:4], folds=2, bands=20, **QUICK)
    is_high = found.record.rbf_lpa.drift.means[:, 0] > 2
    return edited(found, "record", class_names=np.where(is_high, "Strained", "Calm").tolist())


def said(results, moved_in=()):
    (paragraph,) = part(results, moved_in).results.paragraphs
    return " ".join(text for text in paragraph if isinstance(text, str))


def part(results, moved_in=()):
    view = MixtureView(results, "en")
    view.moved_in = moved_in
    return rbf_lpa_part(view)


def with_gain(results, lower, upper):
    gap = f"{COMPARISON}.methods.3.loglik_minus_rbf_lpa"
    return edited(results, gap, value=-(lower + upper) / 2, lower=-upper, upper=-lower)


def test_a_clear_win_is_reported_with_the_true_shapes(results):
    text, (figure,) = said(results), part(results).versions
    scores = {m.method: m.loglik for m in results.record.rbf_lpa.comparison.methods}

    assert f"gaining {scores['rbf_lpa'] - scores['one_step']:.3f} in log-likelihood" in text
    assert "values of age, the probability of the Calm profile first fell and then rose." in text
    assert "With higher values of hours, the probability of the Calm profile fell overall." in text
    assert "the Calm profile was higher when home was “farm”" in text
    assert "miss the curved association of profile membership with age." in text
    assert {chart.x_label for chart in figure.chart.charts} == {"age", "hours", "home"}


def test_a_slight_win_is_called_small(results):
    assert "was small" in said(with_gain(results, 0.001, 0.008))
    assert "was small" not in said(results)


@pytest.mark.parametrize(
    ("rival", "verdict", "paper", "report"),
    [
        ("one_step", "better", "did not improve on the logistic", "best rival, the one-step"),
        ("spline_logit", "better", "best alternative, the spline", "best rival, the spline"),
        ("spline_logit", "unclear", "not differ clearly from the spline", "do not claim"),
        ("two_step_forest", "worse", "worse than the two-step random forest", "better still"),
    ],
)
def test_a_real_curve_is_reported_whichever_method_is_best(results, rival, verdict, paper, report):
    changed = edited(results, f"{COMPARISON}.best_rival", rival=rival, verdict=verdict)
    changed = edited(changed, COMPARISON, for_membership=rival if verdict == "worse" else "rbf_lpa")
    *_, advice, conclusion = rbf_lpa_summary(MixtureView(changed, "en"))

    assert paper in said(changed)
    assert "first fell and then rose" in said(changed)
    assert report in conclusion.text
    assert ("saved model remains RBF-LPA" in advice.text) == (verdict == "worse")
    check_manuscript(changed)


def test_a_curve_that_only_a_rival_finds_is_not_denied(results):
    changed = edited(
        with_gain(results, -0.01, 0.03), COMPARISON, rivals_beating_logit=["spline_logit"]
    )
    changed = edited(changed, f"{COMPARISON}.nonlinear_gain", verdict="same")
    view = MixtureView(changed, "en")

    assert "However, a logistic model with cubic splines" in rbf_lpa_aside(view)
    assert "kept no hidden unit" in rbf_lpa_summary(view)[-1].text
    assert "However, the spline logistic model clearly beat" in rbf_lpa_summary(view)[-1].text
    check_manuscript(changed)


def test_results_without_rivals_or_aucs_still_read(results):
    older = edited(edited(results, COMPARISON, best_rival=None), RBF_LPA, accuracy=())

    assert "AUC of" in said(results)
    assert "AUC" not in said(older)
    check_manuscript(older)


def without_a_win(results):
    results = edited(results, COMPARISON, rivals_beating_logit=())
    return {
        "did not predict clearly better": with_gain(results, -0.01, 0.03),
        "predicted worse": with_gain(results, -0.03, -0.01),
        "no clear advantage": edited(results, COMPARISON, for_membership="no_predictors"),
        "selected was linear": edited(results, RBF_LPA, units=0),
        "not cross-validated": edited(results, RBF_LPA, comparison=None),
    }


def test_without_a_win_it_appears_only_on_request_and_says_so(results):
    for words, changed in without_a_win(results).items():
        text = said(changed, ["network-effects"])

        assert part(changed) is part(changed, ["fit"]) is None
        assert words in text
        assert "higher values" not in text
        assert "odds" not in text


def test_without_a_win_the_regression_ends_on_one_sentence(results):
    views = [MixtureView(changed, "en") for changed in without_a_win(results).values()]
    *asides, untested = map(rbf_lpa_aside, views)
    views[0].moved_in = ["network-curves"]

    assert ["clearly" in aside for aside in asides] == [True, False, True, False]
    assert untested is rbf_lpa_aside(views[0]) is rbf_lpa_aside(MixtureView(results, "en")) is None
    aside = "(RBF-LPA) did not improve the prediction of profile membership (Supplementary Table"
    assert aside in prose(views[1].results)


def test_no_shape_is_claimed_without_bands(results):
    bare = edited(results, RBF_LPA, resamples=0)
    for i, curve in enumerate(results.record.rbf_lpa.curves):
        unknown = curve.probabilities.value * np.nan
        bare = edited(bare, f"{RBF_LPA}.curves.{i}.probabilities", lower=unknown, upper=unknown)

    assert "higher values" not in said(bare)
    assert "do not establish their form" in said(bare)


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        ([0.2, 0.6, 0.3], "peak"),
        ([0.6, 0.2, 0.5], "trough"),
        ([0.2, 0.6, 0.55], "rise"),
        ([0.6, 0.25, 0.3], "fall"),
        ([0.3, 0.45, 0.3], None),
        ([0.6, 0.2, 0.7, 0.1, 0.6], "waves"),
        ([0.2, 0.5, 0.2, 0.9], "waves"),
        ([0.2, 0.6, 0.5, 0.6, 0.3], "peak"),
    ],
)
def test_a_shape_needs_intervals_that_do_not_overlap(value, kind):
    shape = shape_of(np.array(value), np.array(value) - 0.1, np.array(value) + 0.1)

    assert (shape and shape.kind) == kind


def test_a_skipped_rbf_lpa_is_never_trained(table, results, monkeypatch):
    monkeypatch.delattr(Training, "best")
    options = {**QUICK, "choose_by": "heldout", "folds": 2}

    skipped = analyze(table, predictors=list(table)[:4], skip_rbf_lpa=True, **options)

    assert isinstance(skipped.model, LatentProfiles)
    assert ProfileStudy.what_if(skipped, "en") is None
    assert not [key for key in skipped.tables if key.startswith("network")]
    assert skipped["models"] == analyze(table, **options)["models"]
    assert skipped["predictors"] == results["predictors"]


def test_a_skip_is_saved_and_its_model_needs_no_predictors(latentia, table):
    table.to_csv("d.csv", index=False)
    table[["mood", "sleep"]].to_csv("new.csv", index=False)
    command = "profiles d.csv --indicators mood sleep --predictors age --k 2 --skip-rbf-lpa"

    assert "RBF-LPA" not in latentia(command, "--blrt 0 --starts 4 --out out").out
    assert "skip_rbf_lpa = true" in Path("out/study.toml").read_text("utf-8")
    assert isinstance(load("out/model.json"), LatentProfiles)
    assert latentia("predict out/model.json new.csv --json").json["scores"]["profile"]


@pytest.mark.parametrize(
    "options",
    [{"frozen": True}, {"direct_effects": True}, {"bands": 20}, {"folds": 3}, {"predictors": []}],
)
def test_what_a_skip_would_leave_unused_is_refused(table, options):
    with pytest.raises(SettingsError, match=next(iter(options))):
        analyze(table, **{"predictors": ["age"], "skip_rbf_lpa": True} | options, **QUICK)
