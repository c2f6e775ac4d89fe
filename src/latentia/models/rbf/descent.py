"""Gradient training of the output weights, and of the widths and centres with them."""

from collections.abc import Collection

import numpy as np
import scipy

from latentia.engine.protocols import Floats
from latentia.messages import FitError
from latentia.models.rbf.basis import Powers, RBFNetwork
from latentia.models.rbf.rows import Holdout, Learned, TrainingRows

PARTS = "centres", "widths", "weights", "bias"
REACH = 10.0  # how far a log width may move


class SquaredError:
    """[Σ weight · error² + penalty · |weights|²] / 2N, as a function of a network's ``free`` parts.

    The parameters are the changes from ``start``, those of the widths on the log scale.
    """

    def __init__(
        self, rows: TrainingRows, start: RBFNetwork, penalty: float, free: Collection[str]
    ) -> None:
        self.rows, self.start, self.penalty, self.powers = rows, start, penalty, Powers(rows.x)
        self.free = [name for name in PARTS if name in free]
        self.ends = np.cumsum([getattr(start, name).size for name in self.free])
        self.fixed = None if "widths" in free else start.hidden(rows.x)

    def network(self, theta: Floats) -> RBFNetwork:
        parts = {}
        for name, change in zip(self.free, np.split(theta, self.ends[:-1]), strict=True):
            old = getattr(self.start, name)
            if name == "widths":
                parts[name] = old * np.exp(np.clip(change, -REACH, REACH))
            else:
                parts[name] = old + change.reshape(old.shape)
        return self.start._replace(**parts)

    def __call__(self, theta: Floats) -> tuple[float, Floats]:
        centres, widths, weights, bias, _ = self.network(theta)
        precision = widths[:, None] ** -2
        hidden = self.powers.activations(centres, precision) if self.fixed is None else self.fixed
        errors = hidden @ weights + bias - self.rows.y
        weighted = errors * self.rows.weights[:, None]
        slopes = {"weights": hidden.T @ weighted + self.penalty * weights, "bias": weighted.sum(0)}
        if self.fixed is None:
            moves, spreads = self.powers.pulls(centres, precision, weighted @ weights.T * hidden)
            inside = np.abs(np.log(widths / self.start.widths)) < REACH - 1e-9
            slopes |= {"centres": moves, "widths": spreads.sum(axis=1) * inside}
        loss = (np.vdot(weighted, errors) + self.penalty * np.vdot(weights, weights)) / 2
        gradient = np.concatenate([slopes[name].ravel() for name in self.free])
        return float(loss) / self.rows.n, gradient / self.rows.n


def descend(
    loss: SquaredError, epochs: int, rate: float | None, held: TrainingRows | None
) -> Learned:
    """Take ``epochs`` steps: the textbook's at a fixed ``rate``, or without one those of L-BFGS.

    With ``held`` rows the network that predicted them best is returned, and otherwise the last.
    """
    theta = best = np.zeros(loss.ends[-1])
    losses, checks = [], []

    def note(theta: Floats, value: float) -> None:
        nonlocal best
        losses.append(float(value))
        if held is not None:
            checks.append(Holdout.of(loss.network(theta), held).error / 2 * held.y.shape[1])
        if held is None or checks[-1] <= min(checks):
            best = theta.copy()

    value, gradient = loss(theta)
    note(theta, value)
    if rate is None:
        scipy.optimize.minimize(
            loss,
            theta,
            jac=True,
            method="L-BFGS-B",
            callback=lambda intermediate_result: note(
                intermediate_result.x, intermediate_result.fun
            ),
            options={"maxiter": epochs, "maxfun": 3 * epochs + 20, "ftol": 1e-15, "gtol": 1e-10},
        )
    else:
        for _ in range(epochs):
            theta = theta - rate * gradient
            value, gradient = loss(theta)
            note(theta, value)
            if not value < 1e6 * (losses[0] + 1):
                break
        if not losses[-1] <= losses[0] * (1 + 1e-9):
            raise FitError("rbf-diverged", rate=rate)
    return Learned(loss.network(best), None, loss.penalty, losses, checks)
