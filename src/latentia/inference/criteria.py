"""Information criteria and entropy, as Mplus defines them."""

from typing import NamedTuple

import numpy as np
from scipy.special import entr

from latentia.engine.protocols import Floats


class Criteria(NamedTuple):
    """Lower is better for all but the entropy, which measures separation and is NaN at K = 1."""

    aic: float
    bic: float
    sabic: float
    caic: float
    awe: float
    icl: float
    entropy: float


def criteria(loglik: float, n_parameters: int, posteriors: Floats, weights: Floats) -> Criteria:
    n, k = weights.sum(), posteriors.shape[1]
    deviance, log_n = -2 * loglik, np.log(n)
    fuzziness = weights @ entr(posteriors).sum(axis=1)
    values = (
        deviance + 2 * n_parameters,
        deviance + n_parameters * log_n,
        deviance + n_parameters * np.log((n + 2) / 24),
        deviance + n_parameters * (log_n + 1),
        deviance + 2 * n_parameters * (log_n + 1.5),
        deviance + n_parameters * log_n + 2 * fuzziness,
        1 - fuzziness / (n * np.log(k)) if k > 1 else np.nan,
    )
    return Criteria(*map(float, values))
