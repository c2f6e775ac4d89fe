"""Descriptives and correlations of weighted rows, by SPSS's conventions."""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from latentia.data.chunked.arrays import (
    each,
    merged,
)
from latentia.engine.protocols import Floats, Integers
from latentia.inference.design import Design

ROUNDING = 1e-10  # a sum of squares this much smaller than its terms is zero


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
    sd = np.sqrt(ratio(weights @ (values - mean) ** 2, n - 1))
    z = (values - mean) / sd
    skewness = ratio(n * (weights @ (z**2 * z)), (n - 1) * (n - 2))
    kurtosis = ratio(
        n * (n + 1) * (weights @ (z**2) ** 2) - 3 * (n - 1) ** 3, (n - 1) * (n - 2) * (n - 3)
    )
    return Description(round(n), *map(float, (mean, sd, low, high, skewness, kurtosis)))


def describe_population(values: Floats, design: Design) -> Description:
    """`describe` with the sampling weights, scaled to add up to the people who answered."""
    return describe(values, design.weights_among(~np.isnan(values)))


def mean_error(values: Floats, design: Design) -> float:
    """The standard error of the weighted mean, by linearisation."""
    seen = ~np.isnan(values)
    influence = ratio(centred_columns(values[:, None], design.weights), design.weights @ seen)
    return float(np.linalg.norm(design.root(influence)))


def correlations(matrix: Floats, weights: Floats) -> Correlations:
    """Pearson's r with the two-sided p of its usual t test, which is NaN on the diagonal."""
    seen = ~np.isnan(matrix)
    counted = seen * weights[:, None].astype(float)
    centred = centred_columns(matrix, weights)

    # Entry (i, j) of these describes column i among the rows that also have column j.
    n, sums, squares = seen.T @ counted, centred.T @ counted, centred.T**2 @ counted
    spread = squares - ratio(sums**2, n)
    spread = np.where(spread > ROUNDING * squares, spread, 0.0)
    products = centred.T @ (centred * counted) - ratio(sums * sums.T, n)
    r = np.clip(ratio(products, np.sqrt(spread * spread.T)), -1, 1)

    p = betainc(np.where(n > 2, n - 2, np.nan) / 2, 0.5, 1 - r**2)
    np.fill_diagonal(p, np.nan)
    return Correlations(r, n.round().astype(np.intp), p)


def centred_columns(matrix: Floats, weights: Floats) -> Floats:
    """With 0 in the gaps. Uncentred sums would lose the spread of large values such as dates."""
    seen = ~np.isnan(matrix) & (weights > 0)[:, None]
    means = ratio(weights @ each(np.where, seen, matrix, 0.0), weights @ seen)
    return each(np.where, seen, matrix - means, 0)


def complete_covariance(matrix: Floats, weights: Floats) -> tuple[Floats, int]:
    """The covariances (divided by n) among complete rows, and n. Constant columns get zeros."""
    used = ~each(np.any, np.isnan(matrix), 1) & (weights > 0)
    if not used.any():
        return np.zeros((matrix.shape[1],) * 2), 0
    rows, n = matrix[used], float(weights[used].sum())
    shares = weights[used] / n
    # Measured from the first row a constant column is exactly zero, which its mean cannot promise.
    shifted = rows - merged(lambda some: some[0], lambda first, _: first, rows)
    centred = shifted - shares @ shifted
    return (centred.T * shares) @ centred, round(n)


def standardised(covariance: Floats) -> tuple[Floats, Floats]:
    """The correlations and standard deviations of the columns that vary."""
    varies = covariance.diagonal() > 0
    sd = np.sqrt(covariance.diagonal()[varies])
    return covariance[np.ix_(varies, varies)] / np.outer(sd, sd), sd


def ratio(top: Floats | float, bottom: Floats | float) -> Floats:
    """Divide, with NaN wherever the denominator is not positive."""
    return top / np.where(np.greater(bottom, 0), bottom, np.nan)
