"""The fit of a whole item model, judged on its one-way margins and its products of two items.

With right/wrong items the statistic is Maydeu-Olivares and Joe's M2. With more categories it is
Cai and Monroe's C2, which keeps degrees of freedom on a short scale.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.special import chdtrc

from latentia.engine.protocols import Floats
from latentia.engine.sample import Sample
from latentia.families.item_response import ItemResponse
from latentia.gates.quadrature import normal_weights
from latentia.models.fit_indices import rmsea

MOST_MOMENTS = 5500  # a hundred items; their covariance matrix then takes 240 MB
NODES_AT_ONCE = 256


class OverallFit(NamedTuple):
    """The limits of the RMSEA are those of a 90% interval."""

    m2: float
    df: int
    p: float
    rmsea: float
    rmsea_lower: float
    rmsea_upper: float
    srmsr: float
    method: str = "m2"


def n_moments(family: ItemResponse) -> int:
    items = len(family.levels)
    return sum(family.levels) - items + items * (items - 1) // 2


def overall_fit(family: ItemResponse, table: Floats, sample: Sample) -> OverallFit | None:
    """Test the model on complete rows; None if it has no degrees of freedom or too many items."""
    df = n_moments(family) - family.n_parameters
    if df < 1 or n_moments(family) > MOST_MOMENTS:
        return None
    kept = family.categories.code > 0
    first, second = np.triu_indices(len(family.levels), 1)
    products = (sample.y.T * sample.weights) @ sample.y / sample.n
    margins = family.categories.one_hot(sample.y)[kept] @ sample.weights / sample.n
    observed = np.r_[margins, products[first, second]]
    expected, covariance, slopes = _moments(family, table)

    try:
        root = cholesky(covariance, lower=True, overwrite_a=True)
    except np.linalg.LinAlgError:  # some answers determine others
        return None
    errors, slopes = (solve_triangular(root, a, lower=True) for a in (observed - expected, slopes))
    errors -= slopes @ np.linalg.lstsq(slopes, errors)[0]
    m2 = float(sample.n * errors @ errors)

    def correlations(moments: Floats) -> Floats:
        item, code = family.categories.item[kept], family.categories.code[kept]
        mean, square = (np.bincount(item, moments[: len(item)] * code**power) for power in (1, 2))
        sd = np.sqrt(square - mean**2)
        with np.errstate(all="ignore"):  # an item may be constant among the complete rows
            return (moments[len(item) :] - mean[first] * mean[second]) / (sd[first] * sd[second])

    srmsr = np.sqrt(np.mean((correlations(observed) - correlations(expected)) ** 2))
    error, lower, upper = rmsea(m2, df, sample.n - 1)
    return OverallFit(
        m2, df, float(chdtrc(df, np.maximum(m2, 0))), error, lower, upper, float(srmsr)
    )


def _moments(family: ItemResponse, table: Floats) -> tuple[Floats, Floats, Floats]:
    """The moments' expectations, their covariance for one person, and their derivatives."""
    shares, by_row = (part[0] for part in family.derivatives(table))
    items, most, prior = len(family.levels), max(family.levels), normal_weights(family.nodes)
    kept = family.categories.code > 0
    item, code = family.categories.item[kept], family.categories.code[kept]
    first, second = np.triu_indices(items, 1)
    credit = np.arange(most)[:, None]
    means = (credit * shares).sum(axis=1)
    variances = (credit**2 * shares).sum(axis=1) - means**2
    size = len(item) + len(first)

    # Between nodes: the covariance of the moments' conditional means.
    expected = np.r_[shares[item, code] @ prior, ((means * prior) @ means.T)[first, second]]
    covariance = np.zeros((size, size))
    for low in range(0, len(prior), NODES_AT_ONCE):
        at = slice(low, low + NODES_AT_ONCE)
        given = np.vstack([shares[item, code, at], means[first, at] * means[second, at]])
        given = (given - expected[:, None]) * np.sqrt(prior[at])
        covariance += given @ given.T

    # Within a node, two moments covary only through an item that both hold.
    pairs = len(item) + np.arange(len(first))
    covariance[pairs, pairs] += ((variances * prior) @ variances.T)[first, second]
    slopes = np.zeros((size, *family.index.shape))
    for j in range(items):
        margins, holds = np.flatnonzero(item == j), (first == j) | (second == j)
        partners = means[(first + second - j)[holds]]
        indicators = (code[margins, None, None] == credit) - shares[j, code[margins], None]
        centred = np.concatenate([indicators, partners[:, None] * (credit - means[j])])
        centred, places = centred.reshape(len(centred), -1), np.r_[margins, pairs[holds]]
        weighted = centred * (shares[j] * prior).ravel()
        covariance[np.ix_(places, places)] += weighted @ centred.T
        slopes[places, j] = weighted @ by_row[j].reshape(len(by_row[j]), -1).T
    return expected, covariance, family.collect(slopes)
