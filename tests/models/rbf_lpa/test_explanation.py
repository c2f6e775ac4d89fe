"""Explanations of a gate whose truth is known: logit P(second profile) = 1.5 a - b + [town = y]."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from latentia.data.predictors import Coding, Nominal, Numeric
from latentia.engine.sample import Sample
from latentia.gates.rbf import RBFGate
from latentia.models.rbf_lpa.explanation import SURFACE_GRID, Explainer

CODING = Coding(
    (
        Numeric("a", 0, 1, -4, 4, has_gaps=False),
        Numeric("b", 0, 1, -4, 4, has_gaps=False),
        Nominal("town", ("x", "y"), (0.5, 0.5), has_gaps=False),
    )
)
GATE = RBFGate(2, 3, lambda x: np.vstack([np.ones(len(x)), np.nan_to_num(x.T)]))
RNG = np.random.default_rng(0)
X = np.column_stack([RNG.normal(size=(300, 2)), RNG.integers(2, size=300)])
WEIGHTS = RNG.integers(1, 4, 300).astype(float)


def truth(a=X[:, 0], b=X[:, 1], town=X[:, 2]):
    return expit(1.5 * a - b + town)


def average(values):
    return np.average(values, weights=WEIGHTS)


@pytest.fixture
def explainer():
    theta = GATE.pack(np.array([[[0, 0, 0, 0], [0, 1.5, -1, 1]]]))
    return Explainer(GATE, CODING, theta, theta[:0], Sample(np.empty((300, 0)), X, WEIGHTS))


def test_curves_average_the_probabilities_over_people(explainer):
    along_a, by_town = explainer.curve(0), explainer.curve(2)

    assert along_a.value[1] == pytest.approx([average(truth(a=a)) for a in explainer.grid(0)])
    assert by_town.value[1] == pytest.approx([average(truth(town=town)) for town in (0, 1)])
    assert np.isnan(along_a.lower).all()


def test_a_surface_has_the_first_predictor_across(explainer):
    across, down = (explainer.grid(column, SURFACE_GRID) for column in (0, 1))

    expected = [[average(truth(a, b)) for a in across] for b in down]

    assert explainer.surface(0, 1)[1] == pytest.approx(np.array(expected))


def test_marginal_effects_are_average_changes_and_contrasts(explainer):
    start = (X[:, 0] - 0.5).clip(-4, 3)
    change = average(truth(a=start + 1) - truth(a=start))
    contrast = average(truth(town=1) - truth(town=0))

    assert explainer.effects(0).value[:, 0] == pytest.approx([-change, change])
    assert explainer.effects(2).value[:, 0] == pytest.approx([-contrast, contrast])


def test_a_heap_at_the_lowest_value_changes_upwards_and_is_drawn_where_it_lies(explainer):
    x = np.c_[np.where(X[:, 0] > 1, 3, -0.25), X[:, 1:]]
    coding = Coding((replace(CODING.predictors[0], low=-0.25, high=3), *CODING.predictors[1:]))
    heaped = replace(explainer, coding=coding, people=Sample(np.empty((300, 0)), x, WEIGHTS))

    start = x[:, 0].clip(None, 2)
    assert heaped.effects(0).value[1] == pytest.approx(average(truth(start + 1) - truth(start)))
    assert heaped.grid(0).tolist() == [-0.25, 3]


def test_people_without_a_value_do_not_dilute_its_effect(explainer):
    gappy = np.vstack([X, X * [np.nan, 1, 1]])
    people = Sample(np.empty((600, 0)), gappy, np.tile(WEIGHTS, 2))

    effect = replace(explainer, people=people).effects(0)

    assert effect.value == pytest.approx(explainer.effects(0).value)


def test_bands_include_the_error_of_averaging_over_a_sample_of_people(explainer):
    certain = replace(explainer, draws=explainer.theta.repeat(800, axis=0))
    own = truth(town=0)
    se = np.sqrt(average((own - average(own)) ** 2) / WEIGHTS.sum())

    curve = certain.curve(2)

    # The standard deviation of 800 draws is itself uncertain by 2.5%.
    assert curve.se[1, 0] == pytest.approx(se, rel=0.1)
    assert curve.upper[1, 0] - curve.lower[1, 0] == pytest.approx(2 * 1.96 * se, rel=0.1)
