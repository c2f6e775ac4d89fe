"""Quasi-Newton steps end where EM does, and leave to EM what they cannot finish."""

import numpy as np
import pytest

import latentia as lt
from latentia.engine.sample import Sample
from latentia.families.item_response import STEEPEST, ItemResponse
from latentia.gates.quadrature import grid
from latentia.models.irt import ascent, search
from latentia.models.irt.information import trait_mixture

pytestmark = pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")


@pytest.fixture
def answers():
    rng = np.random.default_rng(0)
    felt = 1.6 * rng.normal(size=(500, 2)).repeat(4, axis=1) + rng.logistic(size=(500, 8))
    return np.where(rng.random(felt.shape) < 0.05, np.nan, np.digitize(felt, [-1, 1]))


@pytest.fixture
def settled(monkeypatch):
    """Whether each ascent brought all its starts home."""
    ends = []

    def watched(*arguments):
        ends.append(bool((end := ascent.ascend(*arguments)).converged.all()))
        return end

    monkeypatch.setattr(search, "ascend", watched)
    return ends


@pytest.mark.parametrize(
    ("k", "model"), [(1, "graded"), (1, "rasch"), (2, "graded"), (2, "gpcm"), (2, "3pl")]
)
def test_the_ascent_ends_at_the_maximum_of_em(k, model, answers, settled, monkeypatch):
    y = np.minimum(answers, 1) if model == "3pl" else answers[:, : 4 * k]
    quick = lt.LatentTraits(k, model, n_starts=1, se=None).fit(y)
    assert set(settled) == {True}
    settled.clear()
    monkeypatch.setattr(ascent, "PASSES", 0)
    em = lt.LatentTraits(k, model, n_starts=1, se=None).fit(y)

    assert set(settled) == {False}
    # With a prior on guessing, the log-likelihood alone is not level at the maximum.
    assert quick.loglik_ == pytest.approx(em.loglik_, abs=1e-3 if model == "3pl" else 1e-6)
    assert quick.loglik_ == pytest.approx(quick.score_samples(y).sum(), abs=1e-7)
    assert quick.slopes_ == pytest.approx(em.slopes_, abs=1e-3)  # a hundredth of their errors


def test_an_endless_slope_stops_at_its_bound(answers, settled):
    model = lt.LatentTraits(2, n_starts=1, se=None).fit(np.c_[answers, answers[:, 0]])

    assert set(settled) == {True}
    assert model.discriminations_[[0, -1]] == pytest.approx(STEEPEST, abs=1e-9)
    assert "item-steep" in [finding.code for finding in model.findings_]


@pytest.mark.parametrize(("k", "passes"), [(1, 100), (1, 0), (2, 100), (2, 0)])
def test_a_fit_with_endless_slopes_is_the_maximum_within_the_bound(k, passes, answers, monkeypatch):
    monkeypatch.setattr(ascent, "PASSES", passes)
    y = np.c_[answers[:, [0, 0, 1, 2]], np.minimum(answers[:, 3], 1), answers[:, [4, 4, 5, 6]]]

    model = lt.LatentTraits(k, n_starts=1, se=None).fit(y)

    family, table = model.family_, model.table_
    gradient = family.unpack(trait_mixture(family).gradient(family.pack(table), [Sample(y)])[1])[0]
    slopes, steep = table[0, :, :k], np.isclose(model.discriminations_, STEEPEST, atol=1e-9)
    assert model.converged_
    assert steep.sum() == 2 * k
    # Karush, Kuhn and Tucker: all that is left of the gradient points straight out of the bound.
    multipliers = np.vecdot(gradient[:, :k], slopes) / STEEPEST**2 * steep
    gradient[:, :k] -= multipliers[:, None] * slopes
    assert multipliers[steep].min() > 0
    assert np.abs(gradient).max() < 0.01


def test_the_expanded_information_adds_the_variance_of_the_traits_mean_and_spread():
    family = ItemResponse(("graded", "gpcm"), (3, 3), grid(1, ascent.FEW_POINTS[1], 3.5))
    table = np.array([[[1.5, 1.0, -0.5], [0.8, 0.3, -0.2]]])
    people = ascent.normal_weights(family.nodes)[None, None]
    blocks = family.curvature(family.curves(table, family.nodes), family.nodes, people, 0)
    # For one person, a normal's mean has a variance of 1, and its SD one of 1/2.
    by_mean, by_sd = np.array([0, 1.5, 1.5, 0, 0.8, 1.6]), np.array([1.5, 0, 0, 0.8, 0, 0])
    expected = np.linalg.inv(family.assemble(blocks[0]))
    expected += np.outer(by_mean, by_mean) + np.outer(by_sd, by_sd) / 2

    found = ascent.expanded_information(family, table, np.ones(2))[0]

    assert np.linalg.inv(found) == pytest.approx(expected, rel=1e-5, abs=1e-6)
