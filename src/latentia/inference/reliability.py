"""Descriptives, correlations and the reliability of a scale, by SPSS's conventions.

Weights are frequencies: a weight of 3 is the same row three times. What is undefined is NaN.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from latentia.data.limits import MOST_COVARYING
from latentia.engine.protocols import Floats, Integers
from latentia.engine.sample import Sample
from latentia.factor.extraction import SMALLEST_UNIQUENESS, distinct_starts, maximum_likelihood
from latentia.factor.scatter import Scatter
from latentia.inference.moments import normal_moments

ROUNDING = 1e-10  # a sum of squares this much smaller than its terms is zero
LEAST_COMPLETE = 0.8  # of the people
SLIGHT_SHIFT = 0.03  # standard deviations


class Description(NamedTuple):
    """The sd divides by n - 1. Skewness and excess kurtosis are SPSS's G1 and G2."""

    n: int
    mean: float = np.nan
    sd: float = np.nan
    min: float = np.nan
    max: float = np.nan
    skewness: float = np.nan
    kurtosis: float = np.nan


class Correlations(NamedTuple):
    """Square matrices. Each pair of columns uses the rows that have both."""

    r: Floats
    n: Integers
    p: Floats


class Reliability(NamedTuple):
    """A coefficient, and the number of people behind it."""

    value: float
    n: int


class Harman(NamedTuple):
    """The first component's share of variance (0 to 1) and the number of eigenvalues above 1."""

    share: float
    n_components: int
    n: int


def describe(values: Floats, weights: Floats) -> Description:
    """Summarise the answers in one column."""
    used = ~np.isnan(values) & (weights > 0)
    values, weights = values[used], weights[used]
    n = float(weights.sum())
    if not used.any():
        return Description(0)
    low, high = float(values.min()), float(values.max())
    if low == high:
        return Description(round(n), low, 0.0 if n > 1 else np.nan, low, high)

    mean = weights @ values / n
    sd = np.sqrt(_ratio(weights @ (values - mean) ** 2, n - 1))
    z = (values - mean) / sd
    skewness = _ratio(n * (weights @ (z**2 * z)), (n - 1) * (n - 2))
    kurtosis = _ratio(
        n * (n + 1) * (weights @ (z**2) ** 2) - 3 * (n - 1) ** 3, (n - 1) * (n - 2) * (n - 3)
    )
    return Description(round(n), *map(float, (mean, sd, low, high, skewness, kurtosis)))


def correlations(matrix: Floats, weights: Floats) -> Correlations:
    """Pearson's r with the two-sided p of its usual t test, which is NaN on the diagonal."""
    seen = ~np.isnan(matrix)
    counted = seen * weights[:, None].astype(float)
    centred = centred_columns(matrix, weights)

    # Entry (i, j) of these describes column i among the rows that also have column j.
    n, sums, squares = seen.T @ counted, centred.T @ counted, centred.T**2 @ counted
    spread = squares - _ratio(sums**2, n)
    spread = np.where(spread > ROUNDING * squares, spread, 0.0)
    products = centred.T @ (centred * counted) - _ratio(sums * sums.T, n)
    r = np.clip(_ratio(products, np.sqrt(spread * spread.T)), -1, 1)

    p = betainc(np.where(n > 2, n - 2, np.nan) / 2, 0.5, 1 - r**2)
    np.fill_diagonal(p, np.nan)
    return Correlations(r, n.round().astype(np.intp), p)


def centred_columns(matrix: Floats, weights: Floats) -> Floats:
    """With 0 in the gaps. Uncentred sums would lose the spread of large values such as dates."""
    seen = ~np.isnan(matrix) & (weights > 0)[:, None]
    return np.where(seen, matrix - _ratio(weights @ np.where(seen, matrix, 0.0), weights @ seen), 0)


def cronbach_alpha(items: Floats, weights: Floats) -> Reliability:
    """Raw alpha. An item that does not vary is left out."""
    covariance, n = item_covariance(items, weights)
    k = np.count_nonzero(covariance.diagonal() > 0)
    if k < 2 or covariance.sum() <= ROUNDING * covariance.trace():
        return Reliability(np.nan, n)
    return Reliability(float(k / (k - 1) * (1 - covariance.trace() / covariance.sum())), n)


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
    own = covariance.diagonal()
    with_rest = covariance.sum(axis=1) - own
    rest = covariance.sum() - 2 * with_rest - own
    rest = np.where(rest > ROUNDING * covariance.trace(), rest, 0.0)
    return np.clip(_ratio(with_rest, np.sqrt(own * rest)), -1, 1)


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
        if found := normal_moments(sample, (scores.T * weights) @ scores / sample.n, 1e-7):
            matrix = found[1]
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


def complete_covariance(matrix: Floats, weights: Floats) -> tuple[Floats, int]:
    """The covariances (divided by n) among complete rows, and n. Constant columns get zeros."""
    used = ~np.isnan(matrix).any(axis=1) & (weights > 0)
    if not used.any():
        return np.zeros((matrix.shape[1],) * 2), 0
    rows, n = matrix[used], float(weights[used].sum())
    shares = weights[used] / n
    # Measured from the first row a constant column is exactly zero, which its mean cannot promise.
    shifted = rows - rows[0]
    centred = shifted - shares @ shifted
    return (centred.T * shares) @ centred, round(n)


def standardised(covariance: Floats) -> tuple[Floats, Floats]:
    """The correlations and standard deviations of the columns that vary."""
    varies = covariance.diagonal() > 0
    sd = np.sqrt(covariance.diagonal()[varies])
    return covariance[np.ix_(varies, varies)] / np.outer(sd, sd), sd


def _ratio(top: Floats | float, bottom: Floats | float) -> Floats:
    """Divide, with NaN wherever the denominator is not positive."""
    return top / np.where(np.greater(bottom, 0), bottom, np.nan)
