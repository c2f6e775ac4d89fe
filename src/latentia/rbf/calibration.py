"""Outputs that aim at ±1 become probabilities."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from latentia.engine.protocols import Floats
from latentia.rbf.rows import Trial

STEEPEST = 50.0


class Calibration(NamedTuple):
    """The probabilities are softmax(slope · outputs + offsets)."""

    slope: float
    offsets: Floats

    def logits(self, outputs: Floats) -> Floats:
        return self.slope * outputs + self.offsets


def calibrate(trial: Trial) -> Calibration:
    """Minimise the cross-entropy of rows that the network had not seen.

    Labels are softened as Platt does, which keeps the slope finite when no row is wrong. The
    offsets let a rare class have small probabilities without making the others overconfident.
    """
    member, k = trial.y > 0, trial.y.shape[1]
    doubt = (member @ (1 / (trial.weights @ member + 2)))[:, None]
    soft, weights = np.where(member, 1 - doubt, doubt / (k - 1)), trial.weights[:, None]

    def objective(theta: Floats) -> tuple[float, Floats]:
        offsets = theta[1:]
        logs = log_softmax(theta[0] * trial.outputs + offsets, axis=1)
        errors = weights * (np.exp(logs) - soft)
        gradient = np.r_[np.vdot(errors, trial.outputs), errors.sum(axis=0) + offsets]
        return float(offsets @ offsets / 2 - np.vdot(weights * soft, logs)), gradient

    bounds = [(0, STEEPEST)] + [(None, None)] * k
    found = minimize(objective, np.r_[1, np.zeros(k)], jac=True, method="L-BFGS-B", bounds=bounds)
    return Calibration(float(found.x[0]), found.x[1:])
