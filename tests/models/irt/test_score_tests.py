"""The score tests: against enumeration, differences, M2 and lavaan, and their size."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2, skew

import latentia as lt
from latentia.engine.sample import Sample
from latentia.inference.design import Design
from latentia.models.irt import dif, sign_flips
from latentia.models.irt.dif import GroupComparison
from latentia.models.irt.score_tests import ScoreChecks
from latentia.models.irt.sign_flips import flip_test

from support import SHARED, needs_shared

pytestmark = pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")


def checks_of(answers, model="auto", design=None):
    answers = np.asarray(answers, dtype=float)
    design = design or Design(np.ones(len(answers)))
    fit = lt.LatentTraits(1, model, se=None).fit(answers, sample_weight=design.weights)
    return ScoreChecks(fit.family_, fit.table_, fit.items_.encode(answers)[0], design)


@pytest.mark.parametrize("scores", [3, 20])
def test_the_moments_are_those_of_all_sign_flips(scores):
    rows, alike = np.random.default_rng(0).normal(size=(7, scores)), np.array([1, 2, 1, 3, 1, 1, 1])
    flipped = (np.array(list(product([-1, 1], repeat=10))) @ rows.repeat(alike, axis=0)) ** 2
    values = flipped.sum(axis=1)
    shape, statistic = 8 / skew(values) ** 2, np.quantile(values, 0.9)

    test = flip_test(statistic, rows * np.sqrt(alike)[:, None], alike, 4)

    z = (statistic - values.mean()) / values.std()
    assert test.p == pytest.approx(chi2.sf(shape + z * np.sqrt(2 * shape), shape))
    assert test.p == pytest.approx(chi2.sf(test.chi_square, 4))


def test_a_pairs_score_is_the_derivative_of_a_dependent_likelihood(mirt):
    y = mirt["graded"]["answers"].to_numpy(float, copy=True)
    y[y[:, 2] == 0, 1] = np.nan
    checks = checks_of(y)
    nodes, codes = checks.family.nodes[:, 0], np.arange(max(checks.family.levels))[:, None]
    shares = np.exp(checks.family.curves(checks.table, checks.family.nodes).logs[0])
    chosen = checks.y[:, :, None] == codes.T
    given = np.where(np.isnan(y)[..., None], 1, np.einsum("njc,jcq->njq", chosen, shares))
    errors = np.nan_to_num(checks.y[..., None] - (codes * shares).sum(axis=1))

    def loglik(tie):
        joint = given.prod(axis=1) * (1 + tie * errors[:, 0] * errors[:, 1])
        return np.log(joint @ np.exp(-(nodes**2) / 2)).sum()

    slope = (loglik(1e-5) - loglik(-1e-5)) / 2e-5
    assert checks._pair_scores.total[0] == pytest.approx(slope, abs=0.005)


def test_on_complete_answers_the_indices_are_mirts(mirt):
    """The two tests agree only to first order, so the tolerance is a tenth."""
    table = mirt["traits2"]["answers"]
    m2 = lt.analyze(table, "traits", indicators="i*")["models"][0]["fit"]

    found = checks_of(table).overall_fit()

    assert found.df == m2["df"]
    assert (found.rmsea, found.srmsr) == pytest.approx((m2["rmsea"], m2["srmsr"]), rel=0.1)


def test_pooling_the_units_of_a_large_sample_changes_little(mirt, monkeypatch):
    table = mirt["traits2"]["answers"]
    whole = checks_of(table).overall_fit()
    monkeypatch.setattr(sign_flips, "CELLS", 10_000)

    assert checks_of(table).overall_fit().rmsea == pytest.approx(whole.rmsea, rel=0.03)


@needs_shared
@pytest.mark.parametrize(
    ("scale", "pair", "lavaan"), [("N", ("N1", "N2"), 0.477), ("C", ("C4", "C5"), 0.273)]
)
def test_a_dependent_pair_on_a_short_scale(scale, pair, lavaan):
    """lavaan's value is the pair's residual correlation in a linear factor model that frees it."""
    results = lt.analyze(SHARED / "reference/data/bfi.csv", "traits", indicators=f"{scale}?")

    (found,) = (one for one in results["dependence"] if one["high"])
    assert (found["first"], found["second"]) == pair
    assert found["correlation"] == pytest.approx(lavaan, abs=0.02)


def test_steep_items_are_not_dependent_under_a_common_slope():
    rng = np.random.default_rng(0)
    felt = np.array([2.2, 2.2, 1, 1, 1, 1]) * rng.normal(size=(1500, 1))

    checks = checks_of(felt + rng.logistic(size=felt.shape) > 0, "rasch")

    assert checks.overall_fit().p < 0.001
    assert checks.dependence(np.ones(6))[0].adjusted > 0.05


def test_rare_answers_that_never_meet_are_no_evidence():
    rng, p = np.random.default_rng(0), []
    for _ in range(10):
        felt = 1.5 * rng.normal(size=(300, 1)) + np.linspace(-3.6, 3.6, 10)
        checks = checks_of(felt + rng.logistic(size=felt.shape) > 0)
        p += [checks.dependence(np.ones(10))[0].adjusted, *(t.p for t in checks.item_tests())]

    assert min(p) > 0.001


def long_scale(rng, n, items, shift=0.0):
    """Five-point items, and what ``shift`` adds to how they are felt."""
    felt = 1.5 * rng.normal(size=(n, 1)) + rng.logistic(size=(n, items)) + shift
    return 1.0 * np.digitize(felt, [-2, -0.7, 0.7, 2])


def test_few_people_for_each_parameter_leave_the_p_values_centred():
    rng, overall, items = np.random.default_rng(0), [], []
    for _ in range(12):
        y = long_scale(rng, 170, 30)
        y[rng.random(y.shape) < 0.05] = np.nan
        checks = checks_of(y)
        overall.append(checks.overall_fit().p)
        items += [test.p for test in checks.item_tests()]

    assert 0.25 < np.median(overall) < 0.75
    assert 0.35 < np.median(items) < 0.65
    assert np.less(items, 0.05).mean() <= 0.075


def test_few_people_for_each_parameter_do_not_hide_a_dependent_pair():
    rng = np.random.default_rng(0)
    y = long_scale(rng, 130, 25, 2.5 * rng.normal(size=(130, 1)) * (np.arange(25) < 2))

    found = checks_of(y).dependence(np.ones(25))[0]

    assert (found.first, found.second) == (0, 1)
    assert found.adjusted < 0.001


def test_few_people_for_each_parameter_do_not_hide_a_second_trait():
    rng = np.random.default_rng(0)
    y = long_scale(rng, 170, 30, 0.8 * rng.normal(size=(170, 1)) * (np.arange(30) % 2))
    y[rng.random(y.shape) < 0.05] = np.nan
    assert checks_of(y).overall_fit().p < 0.05


def test_clusters_that_differ_on_each_item_of_a_long_scale_are_no_misfit():
    rng, design, p = np.random.default_rng(0), Design(np.ones(500), None, np.arange(500) % 10), []
    for _ in range(12):
        y = long_scale(rng, 500, 24, 0.7 * rng.normal(size=(10, 24))[design.cluster])
        p.append(checks_of(y, design=design).overall_fit().p)

    assert 0.25 < np.median(p) < 0.75


def test_dif_on_a_long_scale_needs_only_the_equal_items_parameters(monkeypatch):
    """With people enough for the whole regression, the shorter one must agree with it."""
    rng, group = np.random.default_rng(0), np.arange(3000) % 2
    checks = checks_of(long_scale(rng, 3000, 14, group[:, None] * (0.6 + 0.3 * np.eye(14)[0])))
    groups = GroupComparison(checks.family, checks.table, Sample(checks.y, 1.0 * group[:, None]), 2)
    equal = groups.fit(range(3, 14))

    whole = groups._scores(0, equal, checks.design).joint_test()
    monkeypatch.setattr(dif, "CROWDED", 0)
    short = groups._scores(0, equal, checks.design).joint_test()

    assert whole.p < 0.05
    assert short.chi_square == pytest.approx(whole.chi_square, rel=0.05)


@pytest.mark.slow
def test_dif_between_whole_clusters_leaves_p_centred():
    rng, design, p = np.random.default_rng(0), Design(np.ones(300), None, np.arange(300) % 6), []
    for _ in range(60):
        y = long_scale(rng, 300, 7, 0.7 * rng.normal(size=(6, 7))[design.cluster]) // 2
        checks = checks_of(y, design=design)
        sample = Sample(checks.y, 1.0 * (design.cluster[:, None] < 3))
        tests = GroupComparison(checks.family, checks.table, sample, 2, design).tests(
            [0, 1, 2], bool
        )[1]
        p += [test.p for test in tests]

    assert np.less(p, 0.05).mean() <= 0.075
    assert 0.4 < np.median(p) < 0.6


@pytest.mark.slow
def test_size_with_a_skip_pattern_weights_and_twelve_clusters():
    rng, p = np.random.default_rng(1), []
    for _ in range(200):
        cluster = np.arange(400) % 12
        trait = 0.4 * rng.normal(size=12)[cluster] + 0.92 * rng.normal(size=400)
        y = 1.0 * np.digitize(1.5 * trait[:, None] + rng.logistic(size=(400, 7)), [-1, 1])
        y[y[:, 0] == 0, 1:3] = np.nan
        checks = checks_of(y, design=Design(np.ones(400), rng.lognormal(0, 0.5, 400), cluster))
        first = checks.dependence(np.ones(7))[0]
        p.append([checks.overall_fit().p, first.adjusted, *(t.p for t in checks.item_tests())])

    # Two simulation errors above 5% for a single test, and the target for the items together.
    rates = (np.array(p) < 0.05).mean(axis=0)
    assert max(rates[:2]) <= 0.08
    assert 0.02 < rates[2:].mean() <= 0.075


@pytest.mark.parametrize("model", ["graded", "rasch"])
def test_the_score_test_of_dif_is_near_the_likelihood_ratio(model, mirt):
    case = mirt["dif"]
    checks = checks_of(case["answers"], model)
    sample = Sample(checks.y, np.repeat([0.0, 1.0], case["sizes"])[:, None])

    ratios, scores = (
        GroupComparison(checks.family, checks.table, sample, 2, design).tests(
            [0, 1, 2], lambda done: None
        )[1]
        for design in (None, checks.design)
    )

    for ratio, score in zip(ratios, scores, strict=True):
        assert score.df == ratio.df
        assert score.chi_square == pytest.approx(ratio.chi_square, rel=0.15, abs=0.3)


def test_copies_in_a_cluster_add_no_evidence_of_dif(scale):
    options = {"indicators": "Q*", "reverse": "Q2", "group": "sex", "anchors": "Q1:Q4"}
    scale = scale.assign(person=scale.index)

    once, thrice = (
        lt.analyze(pd.concat([scale] * times), "traits", cluster="person", **options)["dif"]
        for times in (1, 3)
    )

    assert [test["adjusted"] < 0.05 for test in thrice["tests"]] == [False, True]
    for one, three in zip(once["tests"], thrice["tests"], strict=True):
        assert three["chi_square"] == pytest.approx(one["chi_square"], rel=0.15)
