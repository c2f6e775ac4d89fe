"""How well a model reproduces the table of answer patterns, and each pair of indicators."""

import math
from collections.abc import Sequence

import numpy as np

from latentia.engine.mixture import Mixture
from latentia.engine.protocols import Booleans, Floats
from latentia.engine.sample import Sample

# Cochran's rule: chi-square holds if no more than a fifth of the cells expect under five people.
FEW, SPARSE_SHARE = 5, 0.2


def complete(sample: Sample) -> Sample:
    """The rows that have a cell in the table."""
    return sample.take(~np.isnan(sample.y).any(axis=1))


def chi_squares(mixture: Mixture, theta: Floats, table: Sample) -> tuple[float, float]:
    """G² and Pearson's X² of distinct, complete rows. Empty cells count, unvisited."""
    if not len(table):
        return np.nan, np.nan
    logs = np.log(table.weights / table.n) - mixture.posteriors(theta, table)[1]
    return float(2 * table.weights @ logs), float(table.weights @ np.expm1(logs.clip(max=600)))


def is_sparse(mixture: Mixture, theta: Floats, n: float, levels: Sequence[int]) -> bool:
    """Whether the table is too thinly filled for the chi-square distribution to apply."""
    if math.prod(levels) > n / (FEW * (1 - SPARSE_SHARE)):
        return True
    cells = Sample(np.indices(levels, dtype=float).reshape(len(levels), -1).T)
    return bool(np.mean(n * np.exp(mixture.posteriors(theta, cells)[1]) < FEW) > SPARSE_SHARE)


@np.errstate(all="ignore")
def bivariate_residuals(
    observed: Floats,
    weights: Floats,
    owners: Sequence[int],
    is_category: Booleans,
    means: Floats,
    products: Floats,
) -> Floats:
    """For each pair of indicators, Pearson's X² of their two-way table over its degrees of freedom.

    ``observed`` has a column for each category or numeric indicator, and ``owners`` says whose.
    ``means`` and ``products`` are the model's E u and E uu′ of those columns. A numeric indicator
    enters as its z-score, so that two of them give n times their squared excess correlation.
    """
    centre = np.where(is_category, 0, means)
    spread = np.where(is_category, 1, np.sqrt(np.diag(products) - means**2))
    expected = products - np.outer(centre, means) - np.outer(means - centre, centre)
    expected /= np.outer(spread, spread)
    seen, u = (~np.isnan(observed)).astype(float), np.nan_to_num((observed - centre) / spread)
    n = (seen.T * weights) @ seen
    share = np.where(is_category, means, 1)
    variance = np.where(np.outer(is_category, is_category), expected, np.outer(share, share))
    cells = ((u.T * weights) @ u - n * expected) ** 2 / (n * np.maximum(variance, 1e-12))

    own = np.eye(max(owners) + 1)[list(owners)]
    df = np.maximum(own.sum(axis=0) - 1, 1)
    found = own.T @ np.nan_to_num(cells) @ own / np.outer(df, df)
    return np.where((own.T @ n @ own > 0) & ~np.eye(len(df), dtype=bool), found, np.nan)
