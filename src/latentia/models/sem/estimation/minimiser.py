"""Fisher scoring that ends in Newton's method, for a batch of starts or draws at once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from latentia.engine.protocols import Booleans, Floats, Integers

NEAR = 0.05  # the gain in sight, per person, from which on the Hessian is trusted
RIDGE, SLACK, SHORTEST = 1e-12, 1e-11, 1e-9


class Local(NamedTuple):
    """A discrepancy per person, with its gradient and its expected and observed curvature."""

    value: Floats
    gradient: Floats
    fisher: Floats
    hessian: Floats | None = None

    def take(self, some: Booleans) -> "Local":
        hessian = None if self.hessian is None else self.hessian[some]
        return Local(self.value[some], self.gradient[some], self.fisher[some], hessian)


class Minima(NamedTuple):
    theta: Floats
    value: Floats
    converged: Booleans


@np.errstate(all="ignore")  # a trial outside the model's range has no finite value, and is refused
def minimise(
    evaluate: Callable[[Floats, Integers], Local],
    starts: Floats,
    cycles: int,
    tolerance: float = 1e-14,
) -> Minima:
    """``evaluate`` gets some of the batch, and their numbers in it."""
    theta, steps, live = starts.copy(), np.zeros_like(starts), np.arange(len(starts))
    value, converged = np.full(len(theta), np.inf), np.zeros(len(theta), bool)
    lengths = np.ones(len(theta))
    for _ in range(cycles):
        trial = theta[live] - lengths[live, None] * steps[live]
        here = evaluate(trial, live)
        better = (here.value <= value[live] + SLACK) & np.isfinite(here.value)
        better &= np.isfinite(here.fisher).all(axis=(1, 2))
        moved = live[better]
        lengths[live[~better]] /= 3
        if len(moved):
            theta[moved], value[moved] = trial[better], here.value[better]
            steps[moved], gain = _steps(here.take(better))
            lengths[moved] = np.minimum(6 * lengths[moved], 1 / np.sqrt(np.maximum(gain, 1)))
            converged[moved] = gain < tolerance
        if not len(
            live := live[~converged[live] & (lengths[live] > SHORTEST) & (value[live] < np.inf)]
        ):
            break
    return Minima(np.where(converged[:, None], theta - steps, theta), value, converged)


def _steps(here: Local) -> tuple[Floats, Floats]:
    """And twice the gain that Fisher scoring foresees."""
    scale = np.sqrt(np.diagonal(here.fisher, axis1=1, axis2=2))
    scale = np.where(scale > 0, scale, 1)
    gradient, outer = here.gradient / scale, scale[:, :, None] * scale[:, None]
    ridge = RIDGE * np.eye(scale.shape[1])
    steps = np.linalg.solve(here.fisher / outer + ridge, gradient[..., None])[..., 0]
    gain = np.abs(np.vecdot(steps, gradient))
    if here.hessian is not None and len(near := np.flatnonzero(gain < NEAR)):
        hessian = here.hessian[near] / outer[near] + ridge
        curved = _are_positive(hessian)
        near = near[curved]
        steps[near] = np.linalg.solve(hessian[curved], gradient[near, :, None])[..., 0]
    return steps / scale, gain


def _are_positive(matrices: Floats) -> Booleans:
    try:
        return np.isfinite(np.linalg.cholesky(matrices).sum(axis=(1, 2)))
    except np.linalg.LinAlgError:
        return np.linalg.eigvalsh(np.nan_to_num(matrices, posinf=0, neginf=0))[:, 0] > RIDGE
