"""The reliability of a scale, by SPSS's conventions.

Weights are frequencies: a weight of 3 is the same row three times. What is undefined is NaN.
"""

from typing import NamedTuple

import numpy as np

from latentia.data.limits import MOST_COVARYING
from latentia.engine.protocols import Floats
from latentia.engine.sample import Sample
from latentia.inference.descriptives import (
    ROUNDING,
    centred_columns,
    complete_covariance,
    correlations,
    ratio,
    standardised,
)
from latentia.inference.moments import normal_moments
from latentia.models.factor.extraction import (
    SMALLEST_UNIQUENESS,
    distinct_starts,
    maximum_likelihood,
)
from latentia.models.factor.scatter import Scatter

LEAST_COMPLETE = 0.8  # of the people
SLIGHT_SHIFT = 0.03  # standard deviations


class Reliability(NamedTuple):
    """A coefficient, and the number of people behind it."""

    value: float
    n: int


class Harman(NamedTuple):
    """The first component's share of variance (0 to 1) and the number of eigenvalues above 1."""

    share: float
    n_components: int
    n: int


def cronbach_alpha(items: Floats, weights: Floats) -> Reliability:
    """Raw alpha. An item that does not vary is left out."""
    covariance, n = item_covariance(items, weights)
    return Reliability(alpha_of(covariance), n)


def alpha_of(covariance: Floats) -> float:
    k = np.count_nonzero(covariance.diagonal() > 0)
    if k < 2 or covariance.sum() <= ROUNDING * covariance.trace():
        return np.nan
    return float(k / (k - 1) * (1 - covariance.trace() / covariance.sum()))


def mcdonald_omega(items: Floats, weights: Floats) -> Reliability:
    """Omega total, (Σλ)² / ((Σλ)² + Σψ), from one factor fitted by maximum likelihood.

    Like alpha it describes the score as it is computed: loadings keep the items' units and signs,
    so an item that was not reversed lowers it. It needs three items that vary, and more people.
    """
    covariance, n = item_covariance(items, weights)
    correlation, sd = standardised(covariance)
    if not 3 <= len(sd) < n:
        return Reliability(np.nan, n)
    problem = Scatter(correlation), 1, SMALLEST_UNIQUENESS
    loadings, uniquenesses, _ = maximum_likelihood(*problem, distinct_starts(*problem, 20, 0))
    common = (sd @ loadings[:, 0]) ** 2
    return Reliability(float(common / (common + sd**2 @ uniquenesses)), n)


def item_rest_correlations(items: Floats, weights: Floats) -> Floats:
    """Each item's correlation with the sum of the others.

    A negative one usually belongs to an item that should have been reversed.
    """
    covariance, _ = item_covariance(items, weights)
    variances = covariance.diagonal()
    with_rest = covariance.sum(axis=1) - variances
    rest = covariance.sum() - 2 * with_rest - variances
    rest = np.where(rest > ROUNDING * covariance.trace(), rest, 0.0)
    return np.clip(ratio(with_rest, np.sqrt(variances * rest)), -1, 1)


def harman_share(items: Floats, weights: Floats) -> Harman:
    """Harman's single-factor test: unrotated components of the correlations."""
    covariance, n = item_covariance(items, weights)
    eigenvalues = np.linalg.eigvalsh(standardised(covariance)[0])
    if len(eigenvalues) < 2:
        return Harman(np.nan, 0, n)
    above_one = int((eigenvalues > 1 + ROUNDING).sum())
    return Harman(float(eigenvalues[-1] / len(eigenvalues)), above_one, n)


def item_covariance(items: Floats, weights: Floats) -> tuple[Floats, int]:
    """The covariances of a scale's items, and the people behind them. All NaN if one is undefined.

    Complete rows give SPSS's values, and serve as long as they are most people and typical ones.
    Otherwise every answer is used, by maximum likelihood or, failing that, pair by pair.
    """
    if complete_rows_serve(items, weights):
        return complete_covariance(items, weights)
    used = ~np.isnan(items).all(axis=1) & (weights > 0)
    items, weights, size = items[used], weights[used], items.shape[1]
    varies = np.fmax.reduce(items) > np.fmin.reduce(items)
    items, covariance, n = items[:, varies], np.zeros((size, size)), round(weights.sum())
    matrix = correlations(items, weights).r
    if np.isnan(matrix).any():
        return covariance + np.nan, n

    centred, seen = centred_columns(items, weights), ~np.isnan(items)
    sd = np.sqrt(weights @ centred**2 / (weights @ seen))
    if 1 < len(sd) <= min(MOST_COVARYING, len(items) - 1):
        scores = centred / sd
        sample = Sample(np.where(seen, scores, np.nan), weights=weights)
        if moments := normal_moments(sample, (scores.T * weights) @ scores / sample.n, 1e-7):
            matrix = moments[1]
    covariance[np.ix_(varies, varies)] = matrix * np.outer(sd, sd)
    return covariance, n


def complete_rows_serve(items: Floats, weights: Floats) -> bool:
    """Whether they are most of the people, with the same means as everybody's."""
    seen = ~np.isnan(items)
    whole = weights * seen.all(axis=1)
    n, people, answered = whole.sum(), weights @ seen.any(axis=1), weights @ seen
    if n == people or n < LEAST_COMPLETE * people:
        return bool(n == people)
    centred = centred_columns(items, weights)
    sd, chance = np.sqrt(weights @ centred**2 / answered), np.sqrt(np.abs(1 / n - 1 / answered))
    return bool((np.abs(whole @ centred) / n <= sd * np.maximum(SLIGHT_SHIFT, 3 * chance)).all())
