"""Newton's method ends where EM does, and leaves to EM what it cannot finish."""

import numpy as np
import pytest

import latentia as lt
from latentia.families.item_response import STEEPEST
from latentia.models.irt import search

pytestmark = pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")


@pytest.fixture
def answers():
    rng = np.random.default_rng(0)
    felt = 1.6 * rng.normal(size=(500, 2)).repeat(4, axis=1) + rng.logistic(size=(500, 8))
    return np.where(rng.random(felt.shape) < 0.05, np.nan, np.digitize(felt, [-1, 1]))


@pytest.fixture
def settled(monkeypatch):
    """Whether each call of Newton's method reached the maximum."""
    newton, ends = search._newton, []

    def watched(*arguments):
        ends.append((end := newton(*arguments))[1])
        return end

    monkeypatch.setattr(search, "_newton", watched)
    return ends


def test_newton_ends_at_the_maximum_of_em(answers, settled, monkeypatch):
    newton = lt.LatentTraits(2, n_starts=1, se=None).fit(answers)
    monkeypatch.setattr(search, "NEWTON_STEPS", 0)
    em = lt.LatentTraits(2, n_starts=1, se=None).fit(answers)

    assert settled == [True, False]
    assert newton.loglik_ == pytest.approx(em.loglik_, abs=1e-6)
    assert newton.slopes_ == pytest.approx(em.slopes_, abs=1e-3)  # a hundredth of their errors


def test_an_endless_slope_is_left_to_em(answers, settled):
    model = lt.LatentTraits(2, n_starts=1, se=None).fit(np.c_[answers, answers[:, 0]])

    assert set(settled) == {False}
    assert model.discriminations_[[0, -1]].min() >= STEEPEST
    assert "item-steep" in [finding.code for finding in model.findings_]
