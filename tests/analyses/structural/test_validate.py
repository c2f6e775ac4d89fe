"""`latentia validate`, and the classical statistics in it."""

import numpy as np
import pandas as pd
import pytest
from manuscripts import check_manuscript, prose

import latentia as lt
from latentia.analyses.validate.experts import content_validity
from latentia.analyses.validate.exploration import exploratory_half
from latentia.inference.design import Design
from latentia.study.scoring import score_new

import sem_cases
from support import reference_cases

pytestmark = pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")
ITEMS = [f"Q{i}" for i in range(1, 17)]
RATINGS = pd.DataFrame(
    [[4, 4, 3, 4, 3, 4], [4, 2, 3, 4, 3, 4], [1, 2, 3, 4, 3, 4], [4, 3, 3, 3, 3, 4]], list("abcd")
)


@pytest.fixture(scope="module")
def validated(export, scales):
    experts = pd.concat([RATINGS] * 4).set_axis(ITEMS).add_prefix("expert ").to_csv(sep="\t")
    options = {"criteria": ["mood"], "retest": ["total"], "group": "sex", "experts": experts}
    return lt.analyze(export, "validate", scales=scales, **options)


@pytest.mark.parametrize("case", reference_cases("items_*"))
def test_item_statistics_equal_psychs(case):
    assert {key: gap for key, gap in sem_cases.item_gaps(case).items() if gap > 1} == {}


def test_the_whole_paper(validated):
    check_manuscript(validated, ITEMS)
    assert (validated["n_confirmatory"], validated["exploration"]["n"]) == (320, 320)
    assert validated.scores.sample_half.value_counts().tolist() == [320, 320]
    assert [rival["name"] for rival in validated["rivals"]] == [
        "one-factor",
        "second-order",
        "bifactor",
    ]
    assert validated["exploration"]["misplaced"] == []
    assert validated["invariance"]["freed"] == ["Q6"]
    assert "The four-factor model fit the data well" in prose(validated)


def test_new_people_are_keyed_as_the_first_were(validated, export):
    scored = score_new(validated.model, export, [], "en").table

    np.testing.assert_allclose(scored.strain_factor, validated.scores.strain_factor)
    assert scored.strain_factor.corr(scored.strain) > 0.95


def test_a_retest_of_items_is_that_of_their_sum(validated, export, scales):
    by_item = lt.analyze(export, "validate", scales=scales, retest=["R1:R16"], split=False)

    assert by_item["retest"][-1]["agreement"] == pytest.approx(validated["retest"][0]["agreement"])
    assert len(by_item["retest"]) == 5
    assert "same sample" in prose(by_item)
    check_manuscript(by_item, ITEMS)


@pytest.mark.parametrize("count", [1, 3])
def test_few_answers_are_ordered(export, scales, count):
    coarse = export.replace({"Strongly agree": "Agree", "Strongly disagree": "Disagree"})

    results = lt.analyze(coarse, "validate", scales=scales[1 : 1 + count], group="sex")

    assert results["estimator"] == "wlsmv"
    check_manuscript(results, ITEMS)


def test_totals_and_criteria_are_no_subscales(export, scales):
    total = {"name": "both", "items": ["Q5:Q12"]}

    results = lt.analyze(export, "validate", scales=[*scales[1:], total], criteria=["support"])

    assert list(results["scales"]) == ["sleep", "gloom"]
    with pytest.raises(lt.LatentiaError, match="no criterion"):
        lt.analyze(export, "validate", scales=[*scales[1:], total], criteria=["both"])


def test_the_halves_ignore_the_rows_order_and_keep_clusters_whole():
    rng = np.random.default_rng(0)
    values, order, cluster = (
        rng.normal(size=(400, 3)),
        rng.permutation(400),
        rng.integers(40, size=400),
    )
    plain = Design(np.ones(400))

    half = exploratory_half(values, plain, None, 0)

    assert (exploratory_half(values[order], plain, None, 0) == half[order]).all()
    assert exploratory_half(values[:299], plain, None, 0) is None
    half = exploratory_half(values, Design(np.ones(400), None, cluster), None, 0)
    assert not set(cluster[half]) & set(cluster[~half])


@pytest.mark.parametrize(
    "text",
    [
        RATINGS.add_prefix("expert ").to_csv(sep="\t"),
        RATINGS.add_prefix("expert ")[::-1].T.to_csv(),
        RATINGS.to_csv(sep="\t", header=False, index=False),
        RATINGS.set_axis([1, 2, 3, 4]).add_prefix("专家").to_csv(sep="\t"),
    ],
)
def test_content_validity_in_any_layout(text):
    found = content_validity(text, list("abcd"), list("abcd"))

    # By hand: chance agreement is 1, 6 and 15 in 64.
    assert [(round(one.cvi, 2), round(one.kappa, 2)) for one in found.items[:3]] == [
        (1, 1),
        (0.83, 0.82),
        (0.67, 0.56),
    ]
    assert (found.average, found.universal) == (0.875, 0.5)


@pytest.mark.parametrize("heading", ["I-CVI", "评3或4分人数", "Total", "Dimension"])
@pytest.mark.parametrize("names", [list("abcd"), [1, 2, 3, 4]])
def test_a_summary_is_no_expert(heading, names):
    table = RATINGS.add_prefix("expert ").assign(**{heading: [1, 5, 1, 1]}).set_axis(names)

    assert content_validity(table.to_csv(), list("abcd"), list("abcd")).average == 0.875


@pytest.mark.parametrize(
    ("table", "said"),
    [
        (RATINGS.replace(1, 5), "five-point"),
        (RATINGS.rename({"c": "cc"}), "not 'c'"),
        (RATINGS[:1].T, "not clear"),
    ],
)
def test_a_doubtful_table_of_experts_is_refused(table, said):
    with pytest.raises(lt.LatentiaError, match=said):
        content_validity(table.add_prefix("expert ").to_csv(), list("abcd"), list("abcd"))


def test_retested_items_stand_as_on_the_form_whatever_the_scales_order(export, scales):
    keyed = export.assign(R3=6 - export.R3)

    first, second = (
        lt.analyze(table, "validate", scales=own, retest=["R1:R16"], split=False)["retest"]
        for table, own in ((export, scales), (keyed, scales[::-1]))
    )

    assert second[3]["agreement"] == pytest.approx(first[0]["agreement"])


def test_a_total_of_zero_is_no_retest(export, scales):
    with pytest.raises(lt.LatentiaError, match="not retested"):
        lt.analyze(export.fillna({"total": 0}), "validate", scales=scales, retest=["total"])


def test_a_subscale_keeps_its_own_key_and_its_least_of_answers(export, scales):
    total = {"name": "both", "items": ["Q5:Q12"], "reverse": ["Q9:Q12"], "limits": [1, 5]}
    own = [scales[1], scales[2] | {"min_answered": 4}, total]

    results = lt.analyze(export, "validate", scales=own, criteria=["mood"], accept="reverse-keys")

    gloom = results["criteria"][1]
    assert gloom["r"] == pytest.approx(results.scores.gloom.corr(export.mood))
    assert gloom["n"] == results.scores.gloom.count() < len(export)


def test_a_factor_of_easy_items_is_counted_by_parallel_analysis_and_then_explained():
    rng = np.random.default_rng(0)
    underlying = 0.85 * rng.normal(size=(2000, 1)) + 0.53 * rng.normal(size=(2000, 12))
    answers = np.digitize(underlying + np.repeat([-2.2, 2.2], 6), [-1.5, -0.5, 0.5, 1.5]) + 1
    table, scale = pd.DataFrame(answers, columns=ITEMS[:12]), {"name": "all", "items": ITEMS[:12]}

    results = lt.analyze(table, "validate", scales=[scale], estimator="mlr")

    found = results.record.exploration
    assert (found.eigenvalues > found.random).sum() == found.suggested == 2
    assert (found.supported, found.reason) == (1, "coarse")
    assert "the data supported one factor" in prose(results)
