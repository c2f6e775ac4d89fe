"""Ridge regressions: of several outputs with gaps, and of a category."""

from typing import NamedTuple

import numpy as np

from latentia.engine.algebra import softmax_in_place
from latentia.engine.protocols import Floats, Integers
from latentia.engine.quasi_newton import lbfgs

PENALTIES = np.logspace(-1, 5, 25)
SLIGHT = 0.01  # a penalty for a logit that only keeps it finite under separation


class Ridge(NamedTuple):
    intercepts: Floats
    slopes: Floats  # (regressors, outputs)
    penalty: float

    def predict(self, z: Floats) -> Floats:
        return z @ self.slopes + self.intercepts


def ridge(z: Floats, y: Floats, weights: Floats) -> Ridge:
    """Fit each column of ``y`` on the rows that have it.

    Generalised cross-validation picks one penalty for all.
    """
    paths, errors = [], np.zeros(len(PENALTIES))
    for column in y.T:
        given = weights * ~np.isnan(column)
        n, column = max(given.sum(), 1e-300), np.nan_to_num(column)
        z_mean, y_mean = given @ z / n, given @ column / n
        weighted = (z - z_mean).T * given
        values, vectors = np.linalg.eigh(weighted @ (z - z_mean))
        projections = vectors.T @ (weighted @ column)
        shrunk = projections / (values + PENALTIES[:, None])
        squares = given @ (column - y_mean) ** 2 - shrunk @ projections * 2 + shrunk**2 @ values
        used = 1 + (values / (values + PENALTIES[:, None])).sum(axis=1)
        errors += squares / np.maximum(1 - used / n, 1e-6) ** 2
        paths.append((shrunk @ vectors.T, z_mean, y_mean))
    best = int(errors.argmin())
    slopes = np.column_stack([path[best] for path, _, _ in paths])
    intercepts = np.array([y_mean - z_mean @ path[best] for path, z_mean, y_mean in paths])
    return Ridge(intercepts, slopes, float(PENALTIES[best]))


def ridge_logit(
    z: Floats, labels: Integers, weights: Floats, new: Floats, k: int, penalty: float = SLIGHT
) -> Floats:
    """Each ``new`` row's probability of ``k`` labels, by multinomial regression on ``z``."""
    present, penalties = np.unique(labels), np.r_[0, np.full(z.shape[1], penalty)]
    z, new = (np.vstack([np.ones(len(rows)), rows.T]) for rows in (z, new))
    members = (labels == present[:, None]) * weights
    # In these units the likelihood is nearly a round hill.
    root = np.linalg.inv(np.linalg.cholesky(z * weights @ z.T + np.diag(penalties)))

    def objective(u: Floats, _: Integers) -> tuple[Floats, Floats]:
        logits = (coefficients := u.reshape(len(present), -1) @ root) @ z
        value, pull = np.vdot(members, logits), penalties * coefficients
        value -= softmax_in_place(logits, weights) @ weights + np.vdot(pull, coefficients) / 2
        return np.array([value]), (((members - logits) @ z.T - pull) @ root.T).reshape(1, -1)

    start, limit = np.zeros((1, len(present) * len(z))), 1e-7 * weights.sum()
    best = lbfgs(objective, start, evaluations=2000, tolerance=limit).theta
    softmax_in_place(chances := best.reshape(len(present), -1) @ root @ new)
    return chances.T @ np.eye(k)[present]
