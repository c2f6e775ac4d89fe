"""Batched L-BFGS, for gates that have no M-step."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from latentia.engine.protocols import Booleans, Floats, Integers

MEMORY = 10

# Takes parameters and the indices of the starts they belong to; returns values and gradients.
Objective = Callable[[Floats, Integers], tuple[Floats, Floats]]


class Maximum(NamedTuple):
    theta: Floats
    value: Floats
    converged: Booleans


@np.errstate(all="ignore")  # a trial outside the parameter space is NaN, and is simply refused
def lbfgs(objective: Objective, theta: Floats, *, evaluations: int, tolerance: float) -> Maximum:
    """Climb from each row of ``theta`` until three steps running gain less than ``tolerance``.

    Every round evaluates one trial for each start. Those that gain enough move on to a new
    direction, while the others shorten their step, so no start waits for another's line search.
    """
    count, size = theta.shape
    theta, live = theta.copy(), np.arange(count)
    value, gradient = objective(theta, live)
    moves, changes = np.zeros((2, MEMORY, count, size))
    scale = 0.1 / (np.abs(gradient).max(axis=1, initial=0) + 1e-12)
    step = scale[:, None] * gradient
    stalls = np.zeros(count, dtype=int)

    for done in range(1, evaluations + 1):
        trial_value, trial_gradient = objective(theta[live] + step[live], live)
        gain, promised = trial_value - value[live], _dot(step[live], gradient[live])
        accepted = (gain >= 1e-4 * promised) & np.isfinite(trial_gradient).all(axis=1)

        if not accepted.all():  # back off to the top of the parabola through both values
            factor = np.nan_to_num(promised / (2 * (promised - gain)), nan=0.25)
            step[live[~accepted]] *= np.clip(factor[~accepted], 0.1, 0.5)[:, None]

        moved = live[accepted]
        change = gradient[moved] - trial_gradient[accepted]
        curvature = _dot(step[moved], change)
        curved = curvature > 1e-10 * np.sqrt(_dot(step[moved], step[moved]) * _dot(change, change))
        scale[moved] = np.where(curved, curvature / _dot(change, change), 2 * scale[moved])
        for history, newest in ((moves, step[moved]), (changes, change)):
            history[1:, moved] = history[:-1, moved]
            history[0, moved] = newest * curved[:, None]
        theta[moved] += step[moved]
        value[moved], gradient[moved] = trial_value[accepted], trial_gradient[accepted]
        step[moved] = _direction(
            gradient[moved], moves[:done, moved], changes[:done, moved], scale[moved]
        )

        small = ~(np.where(accepted, gain, promised) >= tolerance)
        stalls[live] = np.where(small, stalls[live] + 1, np.where(accepted, 0, stalls[live]))
        live = live[stalls[live] < 3]
        if not len(live):
            break
    return Maximum(theta, value, stalls >= 3)


def _direction(gradient: Floats, moves: Floats, changes: Floats, scale: Floats) -> Floats:
    """The two-loop recursion, newest pair first. An empty slot of the history has no effect."""
    curvature = _dot(moves, changes)
    weights = np.divide(1, curvature, out=np.zeros_like(curvature), where=curvature > 0)
    direction, amounts = gradient.copy(), np.empty_like(weights)
    for i in range(len(moves)):
        amounts[i] = weights[i] * _dot(moves[i], direction)
        direction -= amounts[i, :, None] * changes[i]
    direction *= scale[:, None]
    for i in reversed(range(len(moves))):
        direction += (amounts[i] - weights[i] * _dot(changes[i], direction))[:, None] * moves[i]
    return direction


_dot = np.vecdot
