"""Whether correlations are worth factoring, and how well factors fit them."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from latentia.engine.protocols import Floats
from latentia.models.factor.extraction import degrees_of_freedom
from latentia.models.fit_indices import incremental


class Adequacy(NamedTuple):
    """Kaiser, Meyer and Olkin's measure, overall and by item, and Bartlett's test of sphericity."""

    kmo: float
    item_kmo: Floats
    chi_square: float
    df: int
    p: float


class FitIndices(NamedTuple):
    """``chi_square`` is N times the discrepancy, as in Mplus and lavaan.

    SPSS and R's factanal print it with Bartlett's correction. The RMSEA has 90% limits.
    """

    df: int
    chi_square: float = np.nan
    p: float = np.nan
    chi_square_bartlett: float = np.nan
    p_bartlett: float = np.nan
    rmsea: float = np.nan
    rmsea_lower: float = np.nan
    rmsea_upper: float = np.nan
    cfi: float = np.nan
    tli: float = np.nan


def kaiser_meyer_olkin(correlations: Floats) -> tuple[float, Floats]:
    """Overall, and by item."""
    items, precision = len(correlations), np.linalg.inv(correlations)
    partial = precision / np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))
    plain, partial = (((a - np.eye(items)) ** 2).sum(axis=1) for a in (correlations, partial))
    total = np.maximum(plain + partial, 1e-300)
    return plain.sum() / total.sum(), plain / total


def fit_indices(
    chi_square: float, df: int, baseline: float, n: float, items: int, factors: int
) -> FitIndices:
    """``baseline`` is the χ² of uncorrelated items."""
    chi_square = max(chi_square, 0.0)
    if df <= 0 or not np.isfinite(chi_square):
        return FitIndices(df, chi_square)
    corrected = chi_square / n * (n - 1 - (2 * items + 5) / 6 - 2 * factors / 3)
    p, p_corrected = chdtrc(df, np.array([chi_square, corrected]))
    cfi, tli, *rmsea = incremental(chi_square, df, baseline, degrees_of_freedom(items, 0), n)[:5]
    return FitIndices(df, chi_square, p, corrected, p_corrected, *rmsea, cfi, tli)


def residual_size(correlations: Floats, common: Floats) -> float:
    """The root mean square of what the factors leave of the correlations that are known."""
    return float(np.sqrt(np.nanmean((correlations - common)[np.triu_indices(len(common), 1)] ** 2)))
