"""Loadings from correlations of which some are known poorly, or not at all."""

import numpy as np

from latentia.engine.protocols import Floats, Integers
from latentia.engine.quasi_newton import lbfgs


def weighted_loadings(
    correlations: Floats, weights: Floats, start: Floats
) -> tuple[Floats, Floats]:
    """For each matrix of ``weights``: the least-squares loadings nearest to ``start``, and the
    misfit that they leave. The weights are symmetric with a zero diagonal, and of the order of one.
    """

    # A loading is the sine of an angle, which keeps it within ±1.
    def fit(angles: Floats, which: Integers) -> tuple[Floats, Floats]:
        loadings = np.sin(angles).reshape(-1, *start.shape)
        errors = correlations - loadings @ loadings.mT
        pulls = weights[which] * errors
        slopes = 4 * (pulls @ loadings).reshape(angles.shape) * np.cos(angles)
        return -(pulls * errors).sum(axis=(1, 2)), slopes

    angles = np.tile(np.arcsin(start.clip(-0.99, 0.99)).ravel(), (len(weights), 1))
    end = lbfgs(fit, angles, evaluations=400, tolerance=1e-13)
    return np.sin(end.theta).reshape(-1, *start.shape), -end.value
