"""The indices that judge a model by its χ² and a baseline's, and their customary cut-offs."""

from typing import NamedTuple

import numpy as np
from scipy.special import chndtr, chndtrinc

from latentia.engine.protocols import Floats

# The least CFI and TLI, and the most RMSEA and SRMR.
CUTOFFS = {"good": (0.95, 0.06, 0.08), "acceptable": (0.90, 0.08, 0.08)}


class Incremental(NamedTuple):
    """The indices that compare a statistic with its df, and with the baseline model's."""

    cfi: float = np.nan
    tli: float = np.nan
    rmsea: float = np.nan
    rmsea_lower: float = np.nan
    rmsea_upper: float = np.nan
    ifi: float = np.nan
    nfi: float = np.nan


def incremental(statistic: float, df: int, worst: float, worst_df: int, n: float) -> Incremental:
    """``worst`` is the baseline's statistic."""
    if df <= 0 or worst_df <= 0 or not np.isfinite(statistic + worst):
        return Incremental(1, 1, 0, 0, 0, 1, 1) if df == 0 else Incremental()
    excess, most = statistic - df, worst - worst_df
    return Incremental(
        1 - max(excess, 0) / max(excess, most, 1e-300),
        1 - excess * worst_df / (most * df) if most > 0 else np.nan,
        *rmsea(statistic, df, n),
        (worst - statistic) / (worst - df),
        1 - statistic / worst if df <= worst_df and worst else np.nan,
    )


def rmsea(chi_square: float, df: float, n: float) -> list[float]:
    """The root mean square error of approximation, and the limits of its 90% interval."""
    below = np.array([0.95, 0.05])  # the statistic, under each limit's noncentrality
    statistic = np.full(2, chi_square)
    limits = np.where(chndtr(statistic, df, 0.0) > below, chndtrinc(statistic, df, below), 0)
    return np.sqrt(np.r_[max(chi_square - df, 0), limits] / (df * n)).tolist()


def missed_cutoffs(
    grade: str, cfi: float, tli: float, rmsea: float, srmr: float = np.nan
) -> list[str]:
    """As the indices are printed. A model need not have a TLI or an SRMR."""
    least, most_rmsea, most_srmr = CUTOFFS[grade]
    meets = {
        "CFI": round(cfi, 3) >= least,
        "TLI": not round(tli, 3) < least,
        "RMSEA": round(rmsea, 3) <= most_rmsea,
        "SRMR": not round(srmr, 3) > most_srmr,
    }
    return [name for name, is_met in meets.items() if not is_met]


def normal_discrepancy(sample: Floats, implied: Floats) -> float:
    """The likelihood-ratio χ² of two covariance matrices, for each person."""
    ratio = np.linalg.solve(implied, sample)
    return max(float(ratio.trace() - np.linalg.slogdet(ratio)[1] - len(ratio)), 0)
