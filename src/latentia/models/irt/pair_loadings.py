"""Loadings from correlations of which some are known poorly, or not at all."""

import numpy as np
import scipy

from latentia.engine.protocols import Floats


def weighted_loadings(correlations: Floats, weights: Floats, start: Floats) -> tuple[Floats, float]:
    """The weighted least-squares loadings nearest to ``start``, and the misfit that they leave.

    ``weights`` is symmetric with a zero diagonal, and of the order of one.
    """

    def misfit(flat: Floats) -> tuple[float, Floats]:
        loadings = flat.reshape(start.shape)
        errors = correlations - loadings @ loadings.T
        pulls = weights * errors
        return float(np.vdot(pulls, errors)), (-4 * pulls @ loadings).ravel()

    end = scipy.optimize.minimize(
        misfit,
        start.ravel(),
        jac=True,
        method="L-BFGS-B",
        bounds=scipy.optimize.Bounds(-1.0, 1.0),
        options={"ftol": 1e-12, "gtol": 1e-7, "maxiter": 300},
    )
    return end.x.reshape(start.shape), float(end.fun)
