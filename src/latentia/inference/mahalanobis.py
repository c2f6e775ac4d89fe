"""How far each person lies from the centre of the sample, on the answers that they gave."""

import numpy as np

from latentia.data.chunked.arrays import (
    each,
    extremes,
)
from latentia.engine.chunks import sample_of
from latentia.engine.protocols import Floats, Integers
from latentia.inference.descriptives import (
    centred_columns,
    complete_covariance,
    correlations,
    ratio,
)
from latentia.inference.moments import normal_moments

REDUNDANT = 1e-5  # of a column's variance, left by those before it; rounded totals leave a little
BATCH_CELLS = 2**22


def mahalanobis(values: Floats, frequency: Floats) -> tuple[Floats, Integers] | None:
    """Each row's D² and its degrees of freedom; None if the people are too few for the columns.

    Columns that are constant, or follow from earlier ones, are passed over. Gaps are left out of
    a person's distance, and the moments are then those of full-information maximum likelihood.
    """
    seen, centred = ~np.isnan(values), centred_columns(values, frequency)
    sd = np.sqrt(ratio(frequency @ centred**2, frequency @ seen))
    low, high = extremes(values)
    varies = high > low
    z = each(np.where, seen, centred, np.nan)[:, varies] / sd[varies]
    n = frequency @ each(np.any, seen[:, varies], 1)
    if not varies.any() or n <= varies.sum() + 1:
        return None
    z = z[:, columns := _independent(z, frequency)]
    gaps = np.isnan(z)
    df = len(columns) - each(np.sum, gaps, 1)
    if not np.any(gaps.any()):
        means, covariance = 0.0, complete_covariance(z, frequency)[0]
    elif moments := normal_moments(
        sample_of(z[answered := df > 0], None, frequency[answered]), np.eye(len(columns)), 1e-8
    ):
        means, covariance, _ = moments
    else:
        return None
    precision = np.linalg.inv(covariance) * (n - 1) / n  # as R and SPSS divide by n - 1
    return each(_distances, each(np.where, gaps, 0, z - means), gaps, precision), df


def _independent(z: Floats, frequency: Floats) -> list[int]:
    """The columns that add something to those before them, among complete rows if enough are."""
    left, complete = complete_covariance(z, frequency)
    if np.any(np.isnan(z).any()) and complete <= 2 * len(left):
        left = np.nan_to_num(correlations(z, frequency).r)
    kept = []
    for j in range(len(left)):
        if abs(left[j, j]) > REDUNDANT:
            kept.append(j)
            left = left - np.outer(left[j], left[j]) / left[j, j]
    return kept or list(range(len(left)))


def _distances(residuals: Floats, gaps: np.ndarray, precision: Floats) -> Floats:
    """``residuals`` are 0 in the gaps, whose block of the precision is then partialled out."""
    pulls, counts = residuals @ precision, gaps.sum(axis=1)
    distances = (pulls * residuals).sum(axis=1)
    for count in np.unique(counts[counts > 0]):
        alike = np.flatnonzero(counts == count)
        for rows in np.array_split(alike, 1 + len(alike) * count**2 // BATCH_CELLS):
            missing = gaps[rows].nonzero()[1].reshape(-1, count)
            pull = np.take_along_axis(pulls[rows], missing, axis=1)[..., None]
            block = precision[missing[:, :, None], missing[:, None]]
            distances[rows] -= (pull * np.linalg.solve(block, pull)).sum(axis=(1, 2))
    return distances
