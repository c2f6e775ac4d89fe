"""Tests of the predictors of class membership that survive rare categories and separation."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy
from scipy.special import fdtrc, fdtri

from latentia.engine.protocols import Floats
from latentia.inference.three_step.membership import Regression
from latentia.inference.three_step.score_tests import expected_products, more_cautious, summed_test
from latentia.inference.uncertainty import Test

# Where a limit is looked for, in log odds across the predictor's range. Beyond them there is none.
LANDMARKS = np.array([-12.0, -4.0, 0.0, 4.0, 12.0])
DECISIVE = 0.001  # below this, either test prints the same
MANY = 1e9  # degrees of freedom that stand for unlimited ones


class Profile(NamedTuple):
    """A coefficient judged by its likelihood. A limit that does not exist is infinite."""

    ratio: float
    p: float
    lower: float
    upper: float


def predictor_test(regression: Regression, columns: list[int]) -> Test:
    """Test that the predictors in ``columns`` have no effect on any class, given the others.

    The likelihood ratio rejects too often where few people are expected in a cell, so it stands
    only where the score test bears it out. With weights or clusters the score test stands alone.
    """
    contrasts, design = _stacked(regression, columns), regression.information.design
    theta, loglik = regression.restricted(contrasts)
    ratio = 2 * max(regression.loglik - loglik, 0)
    test = Test.of_chi_square("likelihood-ratio", ratio, len(contrasts))
    terms, chances = _efficient_scores(regression, theta, contrasts)
    score = summed_test(
        terms, chances, regression.assignments.assigned, design, regression.cluster_level
    )
    if design.is_complex:
        return score
    return test if max(test.p, score.p) < DECISIVE else more_cautious(test, score)


def boundary_test(regression: Regression, columns: list[int], empty: int) -> Test:
    """The likelihood-ratio test, with a degree of freedom more for each of the ``empty`` cells.

    It is for one-step regressions, whose answers are too many to list for a score test.
    """
    contrasts, design = _stacked(regression, columns), regression.information.design
    gain = max(regression.loglik - regression.restricted(contrasts)[1], 0)
    ratio, df = 2 * gain / _design_effect(regression), len(contrasts) + empty
    if not design.is_complex:
        return Test.of_chi_square("likelihood-ratio", ratio, df)
    return Test.of_f("likelihood-ratio", ratio, df, ratio / df, df, min(design.df, design.n))


def likelihood_profile(
    regression: Regression, contrast: Floats, reach: float, df: float
) -> Profile:
    """For a coefficient that rests on an empty cell.

    There the likelihood ratio is the chance of finding the cell empty, which makes twice its
    logarithm a chi-square on two degrees of freedom, and the limit that of the rule of three.
    ``reach`` is the range of the predictor, and ``df`` are those of the clusters that it varies in.
    """
    effect, df = _design_effect(regression), min(df, MANY)
    estimate = float(contrast @ regression.information.theta[0])
    critical = 2 * fdtri(2, np.float64(df), 0.95)
    ratios = {estimate: 0.0}

    def ratio(value: float) -> float:
        if value not in ratios:
            loglik = regression.profile_loglik(contrast, value)
            ratios[value] = 2 * max(regression.loglik - loglik, 0) / effect
        return ratios[value]

    def excess(value: float) -> float:
        return np.sqrt(ratio(value)) - np.sqrt(critical)

    def limit(side: int) -> float:
        """From the outside inwards, so that a dip in the likelihood is not taken for its end."""
        marks = [mark for mark in -side * LANDMARKS / reach if side * (mark - estimate) > 0]
        if not marks or not excess(marks[0]) > 0:
            return side * np.inf
        outer, inner = next(
            pair for pair in pairwise([*marks, estimate]) if not excess(pair[1]) > 0
        )
        return float(scipy.optimize.brentq(excess, inner, outer, xtol=1e-3 / reach))

    return Profile(
        ratio(0.0), float(fdtrc(2, df, np.maximum(ratio(0.0), 0) / 2)), limit(-1), limit(1)
    )


def _stacked(regression: Regression, columns: list[int]) -> Floats:
    return regression.contrasts(0)[:, np.add(columns, 1)].reshape(-1, regression.start.size)


def _design_effect(regression: Regression) -> float:
    model = regression.information
    return model.design_effect if model.design.is_complex else 1.0


def _efficient_scores(
    regression: Regression, theta: Floats, contrasts: Floats
) -> tuple[Floats, Floats]:
    """For each class that a person might be assigned to, its chance and its score.

    The scores are along ``contrasts``, less what refitting the other coefficients takes up.
    """
    scores, chances = regression.possible_scores(theta)
    expected = expected_products(scores, chances, regression.information.design.weights)
    others = regression.free_directions(contrasts)
    refitted = np.linalg.pinv(others.T @ expected @ others, 1e-10, hermitian=True)
    directions = contrasts.T - others @ refitted @ others.T @ expected @ contrasts.T
    return scores @ (directions / np.linalg.norm(contrasts, axis=1)), chances
