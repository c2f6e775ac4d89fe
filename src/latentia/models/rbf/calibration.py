"""Outputs that aim at ±1 become probabilities."""

from typing import NamedTuple

import numpy as np
import scipy
from scipy.special import log_softmax

from latentia.engine.protocols import Floats
from latentia.models.rbf.rows import Holdout

STEEPEST, STRAY = 50.0, 0.1


class Calibration(NamedTuple):
    """The probabilities are softmax(links(outputs) @ slopes + offsets)."""

    slopes: Floats
    offsets: Floats

    def logits(self, outputs: Floats) -> Floats:
        return links(outputs) @ self.slopes + self.offsets


def links(outputs: Floats) -> Floats:
    """The outputs, which suit classes that separate, and their logs, which suit those that overlap.

    Least squares makes (output + 1) / 2 an estimate of the probability, but one that can stray
    below 0. The inverse hyperbolic sine is a logarithm that allows for that.
    """
    return np.stack([outputs, np.arcsinh((outputs + 1) / (2 * STRAY))], axis=-1)


def calibrate(heldout: Holdout) -> Calibration:
    """Minimise the cross-entropy of rows that the network had not seen.

    Labels are softened as Platt does, which keeps the slopes finite when no row is wrong. The
    offsets let a rare class have small probabilities without making the others overconfident.
    """
    member, k = heldout.y > 0, heldout.y.shape[1]
    doubt = (member @ (1 / (heldout.weights @ member + 2)))[:, None]
    soft, weights = np.where(member, 1 - doubt, doubt / (k - 1)), heldout.weights[:, None]
    features = links(heldout.outputs)

    def objective(theta: Floats) -> tuple[float, Floats]:
        offsets = theta[2:]
        logs = log_softmax(features @ theta[:2] + offsets, axis=1)
        errors = weights * (np.exp(logs) - soft)
        gradient = np.r_[np.tensordot(errors, features), errors.sum(axis=0) + offsets]
        return float(offsets @ offsets / 2 - np.vdot(weights * soft, logs)), gradient

    bounds = [(0, STEEPEST)] * 2 + [(None, None)] * k
    start = np.r_[1, np.zeros(k + 1)]
    theta = scipy.optimize.minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return Calibration(theta[:2], theta[2:])
