"""Effect sizes against R, whose values effect_sizes.R prints to eight digits."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from latentia.inference.design import Design
from latentia.inference.three_step import effect_sizes as sizes
from latentia.inference.three_step.membership import three_step
from latentia.inference.three_step.third_step import ThirdStep

from support import REFERENCE

WINE = pd.read_csv(REFERENCE / "data/wine.csv")
ASH, CLASS = WINE["ash"].to_numpy(), WINE["cultivar"].to_numpy()
ALCALINITY, ONES = WINE["alcalinity_of_ash"].to_numpy(), np.ones(len(WINE))
STEP = ThirdStep.certain(CLASS, 3, Design(ONES))
SHARES = np.array([0.15, 0.35, 0.5])
RARE = np.array([0.05, 0.35, 0.6])


def test_eta_squared_is_rs():
    found = sizes.eta_squared(ALCALINITY, CLASS, ONES)
    assert found == pytest.approx([0.29018546, 0.18138113, 0.38862289], abs=1e-7)


def test_eta_squared_of_ranks_is_rs():
    found = sizes.eta_squared(ALCALINITY, CLASS, ONES, ranked=True)
    h = stats.kruskal(*(ALCALINITY[c == CLASS] for c in range(3))).statistic

    assert found == pytest.approx([0.33892712, 0.22865682, 0.43515183], abs=1e-7)
    assert found.value == pytest.approx(h / (len(WINE) - 1))


@pytest.mark.parametrize("ranked", [False, True])
def test_frequencies_are_repeats_and_gaps_are_left_out(ranked):
    counts = np.random.default_rng(0).integers(1, 4, len(WINE))
    gappy = np.where((CLASS == 0) | (np.arange(len(WINE)) % 7 == 0), np.nan, ASH)
    kept = counts * ~np.isnan(gappy)

    repeated = sizes.eta_squared(ASH.repeat(kept), CLASS.repeat(kept), np.ones(kept.sum()), ranked)

    assert sizes.eta_squared(gappy, CLASS, counts * 1.0, ranked) == pytest.approx(repeated)


def test_groups_that_are_exactly_alike_may_still_differ_by_two_standard_errors():
    # The standard error of a correlation of 0 is 1 / √N, and V and η are correlations here.
    v = sizes.cramers_v(np.array([[100, 100], [100, 100]]))
    eta = sizes.eta_squared(np.tile([1.0, 2, 3, 4], 100), np.arange(400) // 200, np.ones(400))

    assert v == pytest.approx([0, 0, 1.96 / 20], abs=1e-3)
    assert np.sqrt(eta) == pytest.approx([0, 0, 1.96 / 20], abs=1e-3)


def test_cramers_v_is_rs():
    found = sizes.cramers_v(pd.crosstab(ASH > 2.4, CLASS).to_numpy())
    assert found == pytest.approx([0.26781884, 0.10417545, 0.40619066], abs=1e-7)


def test_d_of_certain_classes_is_rs():
    assert sizes.cohens_d(ASH, STEP, [(0, 1)])[0].value == pytest.approx(0.75573177, abs=1e-7)


def test_pseudo_r2_of_certain_classes_is_rs():
    found = sizes.pseudo_r2(three_step(STEP, WINE[["alcohol", "ash"]].to_numpy()))
    # It equals the likelihood's only at the maximum, which Newton's method nears to a tolerance.
    assert found == pytest.approx([0.43418295, 0.61057296, 0.68908817], abs=1e-5)


def test_sampling_weights_count_as_repeats_and_leave_no_limits():
    weights = np.random.default_rng(0).integers(1, 4, len(WINE))
    design, high = Design(np.ones(len(WINE)), weights * 0.3), (ASH > 2.4) * 1.0
    eta = sizes.eta_squared(ASH, CLASS, weights * 1.0)
    v = sizes.cramers_v(pd.crosstab(high.repeat(weights), CLASS.repeat(weights)).to_numpy())

    for values, categorical, expected in (ASH, False, eta), (high, True, v):
        found = sizes.design_effect_size(values, categorical, CLASS, design)
        assert found == pytest.approx([expected.value, np.nan, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("shares", "means", "sd"),
    [(SHARES, [-0.4, 0, 0.4], [2, 1, 1]), (RARE, [3.75, 0.75, 0], [1, 1, 1])],
    ids=["a small class varies most", "a rare class is far away"],
)
def test_eta_squared_keeps_its_coverage(shares, means, sd):
    rng, means, sd = np.random.default_rng(0), np.array(means), np.array(sd)
    between = shares @ (means - shares @ means) ** 2
    truth, covered = between / (between + shares @ sd**2), []
    for groups in rng.choice(3, (400, 300), p=shares):
        found = sizes.eta_squared(rng.normal(means[groups], sd[groups]), groups, np.ones(300))
        covered.append(found.lower <= truth <= found.upper)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.03)  # three Monte Carlo errors


def test_cramers_v_keeps_its_coverage_when_a_rare_class_gives_a_rare_answer():
    cells = np.array([[0.6, 0.15, 0.1], [0.4, 0.85, 0.9]]) * RARE
    truth = stats.contingency.association((cells * 1e6).round().astype(int))
    tables = np.random.default_rng(0).multinomial(500, cells.ravel(), 400).reshape(-1, 2, 3)

    covered = [v.lower <= truth <= v.upper for v in map(sizes.cramers_v, tables)]

    assert np.mean(covered) == pytest.approx(0.95, abs=0.03)


def test_d_covers_the_latent_classes_difference_under_weights_and_clusters():
    rng, covered, cluster = np.random.default_rng(0), [], np.arange(300) % 30
    errors = np.array([[0.85, 0.12, 0.03], [0.06, 0.85, 0.09], [0.02, 0.08, 0.9]])
    for latent in rng.choice(3, (400, 300), p=SHARES):
        assigned = (rng.random((300, 1)) > errors[latent].cumsum(axis=1)).sum(axis=1)
        y = rng.normal(0.6 * latent, 0.8**0.5) + rng.normal(0, 0.2**0.5, 30)[cluster]
        design = Design(np.ones(300), rng.lognormal(0, 0.5, 300), cluster)
        (d,) = sizes.cohens_d(y, ThirdStep(assigned, errors, SHARES, design), [(0, 1)])
        covered.append(d.lower <= -0.6 <= d.upper)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.03)


def test_what_does_not_vary_has_no_effect_size():
    assert np.isnan(sizes.cramers_v(np.array([[4, 5], [0, 0]]))).all()
    assert np.isnan(sizes.eta_squared(ONES, CLASS, ONES)).all()
    assert sizes.eta_squared(CLASS * 0.1, CLASS, ONES)[:2] == pytest.approx(
        [1, np.nan], nan_ok=True
    )
    assert np.isnan(sizes.cohens_d((CLASS == 2) * 1.0, STEP, [(0, 1)])).all()


def test_limits_enclose_the_estimate_in_any_small_or_wild_sample():
    rng = np.random.default_rng(0)
    for n in rng.choice([4, 6, 12, 200], 300):
        groups, people = rng.permutation(n) % 3, rng.choice([1.0, 1, 1, 500], n)
        y = rng.standard_cauchy(n) ** 3 + groups * 10.0 ** rng.integers(-3, 4)
        table = rng.poisson(10.0 ** rng.uniform(-1, 4, (3, 4))) + np.eye(3, 4)
        for found in sizes.eta_squared(y, groups, people), sizes.cramers_v(table):
            assert 0 <= found.value <= 1
            assert np.isnan(found.lower) or 0 <= found.lower <= found.value <= found.upper <= 1
