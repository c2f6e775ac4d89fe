"""Cut-off scores and effect sizes, from the settings to the report."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import latentia as lt
from latentia.analyses.mixture.relations.background import Variable
from latentia.analyses.mixture.relations.cutoffs import cutoffs_of
from latentia.analyses.mixture.relations.outcomes import outcome_comparison
from latentia.document.word_tables import PORTRAIT, lay_out
from latentia.inference.design import Design
from latentia.inference.three_step.third_step import ThirdStep
from latentia.messages import LatentiaError
from latentia.study.outputs import document_of, manuscript_of, summary_of

ITEMS = list("abcd")


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    level = rng.choice(3, 300, p=[0.5, 0.3, 0.2])
    items = pd.DataFrame(rng.normal(2.0 * level[:, None], 1, (300, 4)), columns=ITEMS)
    return items.assign(
        total=items.sum(axis=1),
        sleep=rng.normal(30 - 4 * level, 4),
        noise=rng.normal(size=300),
        sex=np.where(rng.random(300) < 0.3 + 0.2 * level, "f", "m"),
    )


def study(table, **options):
    return lt.analyze(table, **{"indicators": ITEMS, "k": 3, "blrt": 0, "starts": 5} | options)


def words(blocks):
    return " ".join(getattr(b, "text", "") + " ".join(getattr(b, "items", ())) for b in blocks)


def by_level(results):
    return (np.argsort(results.record.chosen_fit.means[:, 0]) + 1).tolist()


def test_the_highest_profile_gets_a_cutoff_in_each_scores_direction(table):
    results = study(table, cutoff=["total", "sleep"], standardize=True)
    total, sleep = results["cutoffs"]

    assert total["classes"] == sleep["classes"] == by_level(results)[-1:]
    assert (total["direction"], total["circular"]) == ("higher", True)
    assert (sleep["direction"], sleep["circular"]) == ("lower", False)
    member = results.record.chosen_fit.counts[total["classes"][0] - 1]
    positive = (table["sleep"] <= sleep["cutoff"]["score"]).sum()
    assert positive * sleep["cutoff"]["ppv"] == pytest.approx(
        member * sleep["cutoff"]["sensitivity"]
    )
    for lang, caution in ("en", "on total is not validated"), ("zh", "尚未得到验证"):
        document = document_of(results, lang)
        row = [str(cell) for cell in document.tables["cutoff"].rows[1]]
        assert row[5].startswith("≤")
        assert caution in document.tables["cutoff"].note
        assert lay_out(document.tables["cutoff"]).room == PORTRAIT
        assert len(document.figures["roc"].chart.charts) == 2
        for blocks in manuscript_of(results, document).blocks, summary_of(results, lang):
            # APA style leaves out the zero before the point.
            text = words(blocks).replace("0.", ".")
            assert all(said.replace("0.", ".") in text for said in (caution, *row[3:]))


def test_a_total_that_was_accepted_as_an_outcome_is_still_not_validated(table):
    results = study(table, outcomes="total", cutoff=["total", "a"], accept=["circular-total"])
    assert results["outcomes"]
    assert [cutoff["circular"] for cutoff in results["cutoffs"]] == [True, True]


def test_a_middle_profile_and_a_useless_score_are_not_passed_off(table):
    _, middle, high = by_level(study(table))
    results = study(table, cutoff=["total", "noise"], cutoff_for=middle)

    assert {"cutoff-between", "cutoff-chance"} <= {w["code"] for w in results["warnings"]}
    draft = words(manuscript_of(results, document_of(results, "en")).blocks)
    assert f"does not screen out Profile {high}" in draft
    assert draft.count("The best cut-off") == draft.count("no cut-off is proposed") == 1
    document_of(results, "zh")
    (both,) = study(table, cutoff="total", cutoff_for=[middle, high])["cutoffs"]
    assert both["beyond"] == []
    assert both["auc"]["value"] > 0.99


def test_classes_have_cutoffs_too(table):
    answers = table.assign(**{item: (table[item] > 1.5) * 1 for item in ITEMS})
    answers["total"] = answers[ITEMS].sum(axis=1)
    results = study(answers, analysis="classes", k=2, cutoff="total")

    assert results["cutoffs"][0]["cutoff"]["score"] in (2, 3)
    assert "not validated" in document_of(results, "en").tables["cutoff"].note


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"cutoff_for": 1}, "setting-needs"),
        ({"cutoff": "total", "cutoff_for": 4}, "cutoff-classes"),
        ({"cutoff": "total", "cutoff_for": "1-3"}, "cutoff-classes"),
        ({"cutoff": "sex", "outcomes": "sex"}, "cutoff-categorical"),
    ],
)
def test_what_has_no_cutoff_is_refused(table, options, code):
    with pytest.raises(LatentiaError) as refusal:
        study(table, **options)
    assert code in repr(refusal.value.finding)


def test_the_tables_give_the_whole_sample_and_the_effect_sizes(table):
    results = study(table, outcomes=["sleep", "sex"])
    sleep, sex = results["univariate"]

    assert sleep["whole"]["sd"] == pytest.approx(table["sleep"].std())
    assert sex["effect_size"]["value"] == pytest.approx(
        stats.contingency.association(sex["counts"])
    )
    for pair in results["outcomes"][0]["bch"]["pairs"]:
        assert np.sign(pair["d"]["value"]) == pair["direction"]
    for lang in "en", "zh":
        tables = document_of(results, lang).tables
        first = [str(cell) for cell in tables["univariate"].rows[0]]
        whole = {"en": "{:.2f} ({:.2f})", "zh": "{:.2f}±{:.2f}"}[lang]
        assert first[2] == whole.format(table["sleep"].mean(), table["sleep"].std())
        assert first[-2].startswith(f"{sleep['effect_size']['value']:.3f}\n")
        assert {lay_out(tables[key]).room for key in ("univariate", "outcomes-pairs")} == {PORTRAIT}


def certain(assigned, cluster=None):
    design = Design(np.ones(len(assigned)), cluster=cluster)
    return ThirdStep.certain(assigned, assigned.max() + 1, design)


@pytest.mark.parametrize(
    ("wanted", "classes", "codes"),
    [
        ([], [[3]], []),
        ([3, 4], [[3]], ["cutoff-strays"]),
        ([4], [], ["cutoff-only-strays"]),
        ([1, 2, 3], [], ["cutoff-only-strays"]),
    ],
)
def test_a_stray_class_is_on_neither_side(wanted, classes, codes):
    assigned, findings = np.repeat(range(4), [30, 30, 30, 4]), []
    score = Variable("total", np.random.default_rng(0).normal(2 * assigned))

    found = cutoffs_of([score], (), certain(assigned), wanted, [3], findings)

    assert [cutoff.classes for cutoff in found] == classes
    assert all((cutoff.roc.n, cutoff.roc.cases) == (90, 30) for cutoff in found)
    assert [finding.code for finding in findings] == codes


def test_a_score_without_a_cutoff_does_not_choose_the_class():
    assigned = np.repeat(range(3), 30)
    scores = Variable("flat", np.ones(90)), Variable("total", -1.0 * assigned)

    (found,) = cutoffs_of(scores, (), certain(assigned), [], [], [])

    assert found.classes == [1]


@pytest.mark.parametrize(
    ("each", "clustered", "is_chance"), [(3, False, True), (4, False, False), (20, True, True)]
)
def test_a_perfect_separation_can_be_chance(each, clustered, is_chance):
    # The exact P is 2 / 20 with three people a side, and 2 / 70 with four.
    assigned = np.repeat([0, 1], each)
    step = certain(assigned, assigned if clustered else None)

    (found,) = cutoffs_of([Variable("total", np.arange(2.0 * each))], (), step, [], [], [])

    assert (found.roc.auc.value, found.is_chance) == (pytest.approx(1), is_chance)


@pytest.mark.parametrize("untested", range(4))
def test_each_pair_has_its_own_d_when_a_class_is_untested(untested):
    assigned = np.repeat(range(4), [20, 30, 40, 50])
    y = np.random.default_rng(0).normal(np.array([0, 3, 1, 7])[assigned])

    compared = outcome_comparison(Variable("y", y), [], certain(assigned), True, [], [untested])

    assert len(compared.bch.pairs) == 3
    for pair in compared.bch.pairs:
        a, b = (y[assigned + 1 == c] for c in pair.classes)
        d = stats.ttest_ind(a, b).statistic * np.sqrt(1 / len(a) + 1 / len(b))
        assert pair.d.value == pytest.approx(d)
