"""The variance guard: below 1e-6 never; below 0.01 only with two people for each parameter."""

import numpy as np
import pytest

from latentia import LatentiaWarning, LatentProfiles
from latentia.engine.mixture import Mixture
from latentia.engine.sample import Sample
from latentia.families.diagonal_gaussian import DiagonalGaussian, DiagonalParams
from latentia.families.full_gaussian import FullGaussian, FullParams
from latentia.gates.constant import ConstantGate
from latentia.messages import FitError
from latentia.models.indicators import Indicators
from latentia.models.mixture.measurement import Structure
from latentia.models.mixture.profile_path import ProfilePath

import plain_em

TOTAL = np.array([[1.0, 0.8], [0.8, 1.0]])
MEANS = np.zeros((1, 2, 2))


def diagonal(tightness):
    return DiagonalGaussian(2, 2, False), DiagonalParams(
        MEANS, np.array([[[1, 1], [1, tightness]]])
    )


def full(tightness):
    """Narrow along a diagonal, where neither variance shows it."""
    root, turn = np.linalg.cholesky(TOTAL), np.array([[0.6, 0.8], [-0.8, 0.6]])
    matrices = np.array([TOTAL, root @ turn @ np.diag([1, tightness]) @ turn.T @ root.T])
    check = plain_em.tightness(plain_em.Profiles(None, None, matrices), TOTAL)
    assert check[1] == pytest.approx(tightness)
    return FullGaussian(2, 2, False, False, TOTAL), FullParams(MEANS, matrices[None])


@pytest.mark.parametrize("build", [diagonal, full])
@pytest.mark.parametrize(("tightness", "valid"), [(1.1e-6, True), (0.9e-6, False), (-1, False)])
def test_a_collapsed_component_is_invalid(build, tightness, valid):
    family, params = build(tightness)

    assert family.valid(params).tolist() == [valid]


@pytest.mark.parametrize(("build", "needed"), [(diagonal, 8), (full, 10)])  # 4 and 5 parameters
@pytest.mark.parametrize(
    ("tightness", "spare", "spurious"),
    [(0.009, -0.1, True), (0.009, 0.1, False), (0.011, -5, False)],
)
def test_a_tight_component_needs_enough_people(build, needed, tightness, spare, spurious):
    family, params = build(tightness)

    assert family.spurious(params, np.array([[3, needed + spare]])).tolist() == [spurious]


def test_a_tight_real_profile_keeps_its_exact_variance():
    rng = np.random.default_rng(0)
    wide, tight = rng.normal(size=(200, 3)), rng.normal(5, 0.01, size=(60, 3))

    model = LatentProfiles(2, variances="varying", n_starts=20).fit(np.vstack([wide, tight]))

    # The groups do not overlap, so the maximum is at their own moments: nothing was added.
    assert model.variances_ == pytest.approx(np.array([wide.var(0), tight.var(0)]), rel=1e-6)


def test_a_spike_on_a_ceiling_is_refused_by_column_and_value():
    y = np.random.default_rng(0).normal(3, 0.5, size=(300, 3))
    y[:120] += 2
    y[:120, 1] = 5

    with pytest.raises(FitError) as refusal:
        LatentProfiles(2, variances="varying", n_starts=20).fit(y)

    assert refusal.value.finding.code == "collapse"
    assert refusal.value.finding.values == {"k": 2, "column": "x2", "value": 5.0}
    assert LatentProfiles(2, n_starts=20).fit(y).weights_ == pytest.approx([0.6, 0.4], abs=0.01)


@pytest.mark.parametrize("rough", [False, True])
def test_an_item_that_a_component_never_answered_keeps_its_estimates(rough):
    # A filter question sends the second group past the last item, so no row bears on it there.
    rng = np.random.default_rng(0)
    y = rng.normal(size=(2000, 4)) + np.repeat([[-4], [4]], 1000, axis=0)
    y[1000:, 3] = np.nan
    family = DiagonalGaussian(2, 4, False)
    params = DiagonalParams(np.tile([[-4.0], [4.0]], (20, 1, 4)), np.ones((20, 2, 4)))
    params.means[..., :3] += rng.normal(0, 0.3, (20, 2, 3))
    sample = Sample(y, weights=rng.uniform(1, 3, 2000))

    sums = Mixture(ConstantGate(2), family).expect(
        (np.full((20, 2), np.log(0.5)), params), [sample], rough=rough
    )

    improved = family.improve(params, sums.family)
    assert improved.means[:, 1, 3] == pytest.approx(4, rel=0.01)
    assert improved.variances[:, 1, 3] == pytest.approx(1, rel=0.01)


@pytest.mark.parametrize("variances", ["equal", "varying"])
@pytest.mark.parametrize("seed", [0, 2])
def test_an_item_that_a_profile_skipped_is_named_and_spoils_nothing(variances, seed):
    rng = np.random.default_rng(seed)
    y = np.vstack([rng.normal(size=(2000, 4)), rng.normal(6, 1, size=(2000, 4))])
    y[2000:, 3] = np.nan

    # The second profile's mean of that item is arbitrary, and the reader must be told so.
    with pytest.warns(LatentiaWarning, match="'x4'"):
        model = LatentProfiles(2, variances=variances, n_starts=20).fit(y)

    assert model.weights_ == pytest.approx(0.5, abs=0.001)


@pytest.mark.parametrize(
    ("size", "answers", "skipped"),
    [
        (96, 1, True),
        (96, 3, True),
        (96, 9, True),
        (96, 11, False),
        (4, 1, True),
        (8, 8, False),
        (12, 5, False),
    ],
)
def test_a_few_answers_do_not_speak_for_a_profile_unless_it_is_small(size, answers, skipped):
    rng = np.random.default_rng(0)
    y = np.vstack([rng.normal(size=(200, 4)), rng.normal(6, 1, size=(size, 4))])
    y[200 + answers :, 3] = np.nan

    path = ProfilePath(Indicators(list("abcd"), y, np.ones(len(y))), Structure(), 10, 0)

    found = [finding.values for finding in path.findings(2) if finding.code == "item-skipped"]
    assert found == ([{"k": 2, "profile": 2, "column": "d"}] if skipped else [])
