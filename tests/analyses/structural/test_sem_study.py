"""`latentia sem`, from the command, the study file and Python."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from manuscripts import check_manuscript, prose

import latentia as lt

pytestmark = pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")
FOUR = "strain =~ Q1:Q4\nsleep =~ Q5:Q8\ngloom =~ Q9:Q12\nsupport =~ Q13:Q16\n"
PATHS = "strain =~ Q1:Q4\nsleep =~ Q5:Q8\nstrain ~ arm + a*age\nsleep ~ b*strain\nab := a*b\n"
KEYED = {"reverse": ["Q3"], "limits": [1, 5]}
ITEMS = [f"{letter}{i}" for letter in "QR" for i in range(1, 17)]


@pytest.mark.parametrize(
    "options",
    [
        {"model": FOUR, "against": "all =~ Q1:Q16"},
        {"model": FOUR + "G =~ strain + sleep + gloom + support", "estimator": "wlsmv"},
        {"model": FOUR + "G =~ Q1:Q16", "orthogonal": True, "estimator": "ml", "listwise": True},
        {"model": PATHS, "bootstrap": 200, "group": "sex"},
        {"model": PATHS, "estimator": "wlsmv"},
        {"model": "first =~ Q1:Q4\nsecond =~ Q13:Q16", "repeated": "first second"},
        {"model": "one =~ Q1:Q8"},
        {"model": "Q3 ~ mood + sex"},
    ],
    ids=["rival", "second-order", "bifactor", "groups", "ordered", "time", "poor", "saturated"],
)
def test_the_manuscript(export, options):
    results = lt.analyze(export, "sem", **options, **KEYED)

    check_manuscript(results, ITEMS)
    assert all(lt.plot(results, key).axes for key in lt.summary(results).figures)


def test_a_run_repeats_from_its_folder_and_scores_new_people_alike(export, latentia):
    export.to_excel("survey.xlsx", index=False)
    Path("model.txt").write_text(PATHS, encoding="utf-8")

    first = latentia(
        "sem survey.xlsx --model model.txt --reverse Q3 --limits 1 5 --group sex",
        "--bootstrap 0 --out out",
    )

    assert first.status == 0, first.err
    Path("model.txt").unlink()
    stored = json.loads(Path("out/results.json").read_text(encoding="utf-8"))
    assert latentia("run out/study.toml --json").json["estimates"] == stored["estimates"]
    new = latentia("predict out/model.json survey.xlsx --json").json["scores"]
    np.testing.assert_allclose(
        np.array(new["sleep_factor"], float), pd.read_csv("out/scores.csv").sleep_factor, atol=1e-6
    )


def test_a_predictors_categories_become_dummies(export):
    results = lt.analyze(export, "sem", model="mood ~ arm", estimator="ml")

    means = export.groupby("arm").mood.mean()
    paths = results.parameters().query("kind == 'regression'").set_index("term").estimate
    assert paths.to_dict() == pytest.approx(
        {f"arm={arm}": means[arm] - means.care for arm in ("diet", "sport")}
    )
    with pytest.raises(lt.LatentiaError, match="several categories"):
        lt.analyze(export, "sem", model="mood ~ a*arm")


def test_an_undeclared_code_is_no_group(export):
    table = export.assign(ward=np.resize([1, 2, 1, 2, -99], len(export)))

    with pytest.raises(lt.LatentiaError, match=r"ward.* hold -99"):
        lt.analyze(table, "sem", model="sleep =~ Q5:Q8", group="ward")


def test_the_reported_model_is_the_one_that_holds(export):
    results = lt.analyze(export, "sem", model=FOUR, group="sex", **KEYED)

    assert (results["step"], results["invariance"]["freed"]) == ("scalar", ["Q6"])
    by_sex = results.scores.groupby("sex").strain_factor.mean()
    assert by_sex.girl - by_sex.boy > 0.15


def test_an_improper_solution_is_never_drafted_as_a_good_fit():
    rng = np.random.default_rng(0)
    items = rng.normal(size=(300, 1)) + rng.normal(size=(300, 6))
    items += 0.4 * np.tile(
        rng.normal(size=(300, 3)), 2
    )  # more alike across the factors than within

    results = lt.analyze(
        pd.DataFrame(items, columns=list("abcdef")), "sem", model="F =~ a:c; G =~ d:f"
    )

    assert not results["admissible"]
    assert "improper" in prose(results)
    assert "CFI =" not in prose(results)
    check_manuscript(results)


def test_a_forgotten_key_on_the_marker_is_told(export):
    results = lt.analyze(export, "sem", model="strain =~ Q3 + Q1 + Q2 + Q4")

    assert [f.values["columns"] for f in results.findings if f.code == "sem-marker-opposed"] == [
        ["Q3"]
    ]


def test_a_factor_and_a_predictor_beside_it_are_adjusted_for_each_other(export):
    """Mood follows the strain, and has no bearing of its own on sleep."""
    model = "strain =~ Q1:Q4; sleep =~ Q5:Q8; sleep ~ strain + mood"

    for estimator in ("mlr", "wlsmv"):
        results = lt.analyze(export, "sem", model=model, estimator=estimator, **KEYED)

        path = results.parameters().query("variable == 'sleep' and term == 'mood'").iloc[0]
        assert path.lower < 0 < path.upper
        assert results["fit"]["p_scaled"] > 0.01


def test_paths_that_labels_tie_are_not_called_alike(export):
    results = lt.analyze(export, "sem", model="Q5 ~ a*Q1; Q9 ~ b*Q5 + Q1", group="sex")

    assert results["equal_paths"] is None
    assert "constrained to be equal across groups" in prose(results)


def test_a_predicted_factor_has_its_mean_compared(export):
    results = lt.analyze(
        export, "sem", model=FOUR + "gloom ~ sleep; sleep ~ strain", group="sex", **KEYED
    )

    assert len(results["invariance"]["means"]) == 4


def test_a_bifactor_models_rival_keeps_its_correlations(export):
    options = {"estimator": "ml", "listwise": True, **KEYED}

    both = lt.analyze(
        export, "sem", model=FOUR + "G =~ Q1:Q16", orthogonal=True, against=FOUR, **options
    )

    (rival,), alone = both.record.rivals, lt.analyze(export, "sem", model=FOUR, **options)
    assert rival.fit.df == 98
    assert rival.fit.chi_square == pytest.approx(alone.record.solution.fit.chi_square)


def test_equivalent_models_have_equal_criteria_whichever_variable_predicts(export):
    table = export.assign(third=export.mood + np.random.default_rng(0).normal(0, 9, len(export)))

    record = lt.analyze(
        table, "sem", model="mood ~ age; third ~ mood", against="mood ~ third; age ~ mood"
    ).record

    first, second = record.solution.fit, record.rivals[0].fit
    assert (second.aic, second.bic) == pytest.approx((first.aic, first.bic))


@pytest.mark.parametrize(
    ("cuts", "options", "code"),
    [
        ([0], {"invariance": "metric"}, "sem-no-metric-step"),
        ([-1, 0, 1], {"invariance": "strict", "parameterization": "delta"}, "sem-delta-residuals"),
    ],
)
def test_a_step_that_the_items_do_not_have_is_refused(cuts, options, code):
    rng = np.random.default_rng(0)
    answers = np.digitize(rng.normal(size=(600, 1)) + rng.normal(size=(600, 4)), cuts)
    table = pd.DataFrame(answers, columns=list("abcd")).assign(sex=["boy", "girl"] * 300)

    with pytest.raises(lt.LatentiaError) as refusal:
        lt.analyze(table, "sem", model="F =~ a:d", group="sex", estimator="wlsmv", **options)

    assert refusal.value.finding.code == code


@pytest.mark.parametrize("estimator", ["mlr", "wlsmv"])
def test_items_that_nobody_answered_together_are_named(export, estimator):
    is_early = export.index < 300
    table = export.assign(Q5=export.Q5.mask(is_early), Q8=export.Q8.where(is_early))

    with pytest.raises(lt.LatentiaError) as refusal:
        lt.analyze(table, "sem", model="sleep =~ Q5:Q8", estimator=estimator)

    assert refusal.value.finding.code == "sem-never-together"
    assert refusal.value.finding.values["columns"] == ["Q5", "Q8"]


def test_an_item_that_its_scale_reverses_is_described_as_the_model_sees_it(export, scales):
    by_scale = lt.analyze(export, "sem", model="F =~ Q1:Q4", scales=scales[:1]).record.description
    by_itself = lt.analyze(export, "sem", model="F =~ Q1:Q4", **KEYED).record.description

    assert by_scale.variables[2].moments == pytest.approx(by_itself.variables[2].moments)
    np.testing.assert_allclose(by_scale.correlations.r[:4, :4], by_itself.correlations.r)
