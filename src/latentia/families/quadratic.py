"""The pass of a normal density with covariances, missing cells integrated out.

The log-density is linear in the features φ(y) = [1, y, yᵢyⱼ for i ≤ j]. Put zeros in a row's gaps,
and let h and -P be the log-density's first and second derivatives by the c missing cells. Given
the rest of the row, those cells are normal with covariance C = P⁻¹ and mean m = Ch, and

    log p(observed) = log p(zero-filled row) + ½ (h·m - log det P + c log 2π)
    E φ(y)          = φ(zero-filled row) + φ′·m + ½ φ″·(mm′ + C)

So the cost follows the number of gaps in a row, not the number of patterns, and only c × c
matrices are inverted, once for each pattern.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from latentia.engine.algebra import LOG_2PI, invert, linear_pass
from latentia.engine.protocols import Booleans, Floats, Integers, Pass


class Gaps(NamedTuple):
    """The rows of a block that lack any cell, in the order of their patterns."""

    rows: Integers
    y: Floats  # of those rows, with zeros in the gaps
    firsts: Integers  # where each pattern's rows begin, and the last one's end
    missing: Booleans  # (patterns, items)


class QuadraticFeatures(NamedTuple):
    products: Floats
    gaps: Gaps | None


_upper = cache(np.triu_indices)


@cache
def product_index(n_items: int) -> Integers:
    """Where yᵢyⱼ stands among the features, shape (items, items)."""
    upper = _upper(n_items)
    index = np.empty((n_items, n_items), dtype=np.intp)
    index[upper] = index.T[upper] = 1 + n_items + np.arange(len(upper[0]))
    return index


def normal_natural(means: Floats, covariances: Floats, mapping: Floats | None = None) -> Floats:
    """The features' coefficients in the normal log-density of a row y, or of ``mapping`` · y."""
    precision, log_determinant = invert(covariances)
    slopes = (precision @ means[..., None])[..., 0]
    constant = -0.5 * ((means * slopes).sum(axis=-1) + log_determinant + means.shape[-1] * LOG_2PI)
    if mapping is not None:
        slopes = (slopes[..., None, :] @ mapping)[..., 0, :]
        precision = mapping.mT @ precision @ mapping
    i, j = _upper(slopes.shape[-1])
    quadratic = precision[..., i, j] * np.where(i == j, -0.5, -1)
    quadratic = np.broadcast_to(quadratic, (*constant.shape, len(i)))  # components may share it
    return np.concatenate([constant[..., None], slopes, quadratic], axis=-1)


def quadratic_features(rows: Floats) -> QuadraticFeatures:
    missing = np.isnan(rows)
    y = np.where(missing, 0, rows)
    first, second = _upper(y.shape[1])
    products = np.vstack([np.ones_like(y.T[:1]), y.T, y.T[first] * y.T[second]]).copy()
    if not len(gapped := np.flatnonzero(missing.any(axis=1))):
        return QuadraticFeatures(products, None)
    gapped = gapped[np.lexsort(np.packbits(missing[gapped], axis=1).T)]
    patterns = missing[gapped]
    firsts = np.flatnonzero(np.r_[True, (patterns[1:] != patterns[:-1]).any(axis=1), True])
    return QuadraticFeatures(products, Gaps(gapped, y[gapped], firsts, patterns[firsts[:-1]]))


def quadratic_pass(natural: Floats, features: QuadraticFeatures) -> Pass:
    filled = linear_pass(natural, features.products)
    if not (gaps := features.gaps):
        return filled
    from latentia.engine.compute import gap_kernel  # Numba takes a third of a second to import

    # Every (start, component) is a column from here on.
    coefficients = natural.reshape(-1, natural.shape[-1]).T.copy()
    columns, dtype = coefficients.shape[1], coefficients.dtype
    index, sizes = product_index(gaps.y.shape[1]), gaps.missing.sum(axis=1)
    means = np.empty((sizes @ np.diff(gaps.firsts), columns), dtype)
    covariances = np.empty((sizes @ sizes, columns), dtype)
    state = *gaps, index, means, covariances
    gap_kernel.integrate(*state, coefficients, filled.log_density.reshape(columns, -1))

    def statistics(posteriors: Floats) -> Floats:
        added = np.zeros_like(coefficients)
        weights = np.ascontiguousarray(posteriors.reshape(columns, -1), dtype)
        gap_kernel.complete(*state, weights, added)
        return filled.statistics(posteriors) + added.T.reshape(natural.shape)

    return Pass(filled.log_density, statistics)
