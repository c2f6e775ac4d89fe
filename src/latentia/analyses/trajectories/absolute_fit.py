"""How well a single curve reproduces the waves' means and covariances."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from latentia.messages import FitError
from latentia.models.fit_indices import incremental
from latentia.models.mixture.measurement import Structure
from latentia.models.mixture.profile_path import ProfilePath


class CurveFit(NamedTuple):
    chi_square: float
    df: int
    p: float
    cfi: float
    tli: float
    rmsea: float


def curve_fit(path: ProfilePath) -> CurveFit | None:
    """Against free moments, and against unrelated waves. None if nothing is left to test."""
    data = path.data
    free, unrelated = (ProfilePath(data, Structure(covariances=c), 1, 0) for c in ("equal", "zero"))
    answered = 1.0 - np.isnan(data.sample.y)
    if not (answered.T @ answered).all() or free.n_parameters(1) <= path.n_parameters(1):
        return None
    try:
        ratio, null = (
            2 * (free.solution(1).loglik - one.solution(1).loglik) for one in (path, unrelated)
        )
    except FitError:
        return None
    df, null_df = (free.n_parameters(1) - one.n_parameters(1) for one in (path, unrelated))
    indices = incremental(ratio, df, null, null_df, data.sample.n)
    return CurveFit(ratio, df, float(chdtrc(df, np.float64(ratio))), *indices[:3])
