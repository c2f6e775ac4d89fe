"""ROC analysis against pROC, and against its definitions pair by pair."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from latentia.inference.design import Design
from latentia.inference.roc import MOST_POINTS, roc

from support import reference_cases


def sample(seed=0, n=120):
    rng = np.random.default_rng(seed)
    is_case = rng.random(n) < 0.3
    return rng.normal(3 * is_case, 3).round() / 3, is_case, Design(np.ones(n))


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("case", reference_cases("roc_*"))
def test_it_is_procs_in_either_direction(case, sign):
    table, values = pd.read_csv(case["data"])[case["columns"]].dropna(), case["values"]
    is_case = table.eval(case["settings"]["outcome"]).to_numpy()
    if keys := case["settings"].get("reverse_before_fitting"):
        table[keys["items"]] = keys["subtract_from"] - table[keys["items"]]
        table, values = table.assign(total=table.iloc[:, :-1].sum(axis=1)), {"total": values}
    for name in values.keys() & set(table):
        found = roc(sign * table[name].to_numpy(float), is_case, Design(np.ones(len(table))))
        expected, (best,) = values[name], values[name]["youden"]
        point = [best[key] for key in ("sensitivity", "specificity", "ppv", "npv", "index")]

        # The reference has six significant digits.
        assert found.auc == pytest.approx(
            [expected["auc"], expected["se"], *expected["delong_95"]], rel=1e-5
        )
        assert found.cutoff == pytest.approx(
            [sign * best["positive_at_or_above"], *point], rel=1e-5
        )
        assert found.direction == ("higher" if sign > 0 else "lower")
        for part in found.curve._fields if "curve" in expected else ():
            assert getattr(found.curve, part) == pytest.approx(expected["curve"][part], abs=1e-6)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("seed", range(5))
def test_it_follows_the_definitions(seed, sign):
    scores, is_case, design = sample(seed)
    wins = (np.sign(scores[is_case, None] - scores[~is_case]) + 1) / 2
    se = np.hypot(stats.sem(wins.mean(axis=0)), stats.sem(wins.mean(axis=1)))

    found = roc(sign * scores, is_case, design)

    assert found.auc[:2] == pytest.approx([wins.mean(), se])
    assert found.p == pytest.approx(stats.mannwhitneyu(scores[is_case], scores[~is_case]).pvalue)
    positive = scores >= sign * found.cutoff.score  # as it is printed
    shares = positive[is_case], ~positive[~is_case], is_case[positive], ~is_case[~positive]
    assert found.cutoff[1:5] == pytest.approx([share.mean() for share in shares])
    indices = [(scores >= s)[is_case].mean() - (scores >= s)[~is_case].mean() for s in scores]
    assert found.cutoff.youden == pytest.approx(max(indices))


def test_frequencies_and_weights_count_as_repeats():
    scores, is_case, design = sample()
    counts = np.random.default_rng(1).integers(1, 4, len(scores))
    repeated = roc(scores.repeat(counts), is_case.repeat(counts), Design(np.ones(counts.sum())))
    counted = roc(scores, is_case, Design(counts * 1.0))
    weighted = roc(scores, is_case, Design(design.frequency, counts * 0.1))

    assert counted.auc == pytest.approx(repeated.auc)
    assert counted.p == pytest.approx(repeated.p, rel=1e-6, abs=0)
    assert weighted.p > repeated.p
    assert weighted.auc.value == pytest.approx(repeated.auc.value)
    assert weighted.auc.se > repeated.auc.se
    for found in counted, weighted:
        assert found.cutoff == pytest.approx(repeated.cutoff)


def test_copies_of_a_person_in_one_cluster_add_no_information():
    scores, is_case, design = sample()
    copies = Design(np.full(len(scores), 3.0), cluster=np.arange(len(scores)))
    once, thrice = (roc(scores, is_case, one).auc.se for one in (design, copies))
    assert thrice == pytest.approx(once, rel=0.02)  # their divisors differ by one


def test_the_test_of_chance_keeps_its_level_under_weights_and_clusters():
    rng, cluster, rejected = np.random.default_rng(0), np.arange(300) % 30, []
    for _ in range(400):
        scores, liability = rng.normal(rng.normal(size=(2, 30))[:, cluster])
        design = Design(np.ones(300), rng.lognormal(0, 0.5, 300), cluster)
        rejected.append(roc(scores.round(), liability > 1, design).p < 0.05)
    assert np.mean(rejected) == pytest.approx(0.05, abs=0.03)  # three Monte Carlo errors


def test_a_long_curve_is_thinned_and_keeps_its_ends_and_its_best_point():
    _, is_case, design = sample(n=5000)
    found = roc(np.random.default_rng(1).normal(is_case), is_case, design)

    assert len(found.curve.sensitivity) <= MOST_POINTS
    assert found.curve.sensitivity[[0, -1]] == pytest.approx([1, 0])
    assert np.add(*found.curve).max() - 1 == pytest.approx(found.cutoff.youden)


def test_degenerate_scores():
    scores, is_case, design = sample()

    assert roc(scores * 0, is_case, design) is None
    assert roc(np.where(is_case, np.nan, scores), is_case, design) is None
    perfect = roc(is_case * 1.0, is_case, design).auc
    assert perfect == pytest.approx([1, np.nan, np.nan, np.nan], nan_ok=True)
