"""L-BFGS on the evidence, over the centres, the scales and the penalty together."""

from typing import NamedTuple

import numpy as np

from latentia.engine.protocols import Floats, Integers
from latentia.engine.quasi_newton import lbfgs
from latentia.models.rbf.evidence import Evidence, Shape

LOG_PENALTIES, LOG_SCALES = (-20, 8), (-8, 4)  # the bounds


class LayerFit(NamedTuple):
    loss: float
    centres: Floats
    head: Floats  # the log penalty, the log of the common scale, and each input's departure from it

    @property
    def shape(self) -> Shape:
        return Shape(self.centres, np.exp(self.head[1] + self.head[2:]), np.exp(self.head[0]))


def climb(
    centres: Floats, head: Floats, evidence: Evidence, hold: float, steps: int, tolerance: float
) -> tuple[LayerFit, float]:
    """Where the climb ends, and its gain. ``hold`` is the precision of the departures' prior."""
    lowest, highest = np.transpose([LOG_PENALTIES] + [LOG_SCALES] * (len(head) - 1))
    head, losses = head.clip(lowest, highest), []
    strides = _strides(LayerFit(np.nan, centres, head).shape, evidence)

    def at(theta: Floats, loss: float = np.nan) -> LayerFit:
        moved = centres + strides * theta[len(head) :].reshape(centres.shape)
        return LayerFit(loss, moved, theta[: len(head)].clip(lowest, highest))

    def objective(theta: Floats, _: Integers) -> tuple[Floats, Floats]:
        fit = at(theta[0])
        loss, (moves, scales, penalty) = evidence(fit.shape)
        prior = hold * fit.head[2:]
        losses.append(loss + prior @ fit.head[2:] / 2)
        slopes = np.concatenate([[penalty, scales.sum()], scales + prior, (strides * moves).flat])
        slopes[: len(head)] *= fit.head == theta[0, : len(head)]  # it is flat beyond a bound
        return -np.array(losses[-1:]), -slopes[None]

    start = np.r_[head, np.zeros(centres.size)][None]
    top = lbfgs(objective, start, evaluations=steps, tolerance=tolerance)
    return at(top.theta[0], -top.value[0]), losses[0] + top.value[0]


def _strides(shape: Shape, evidence: Evidence) -> Floats:
    """The move of each centre along each input that bends the loss about as a log scale does.

    A unit bends it the more, the narrower it is, the larger its weights, and the fewer others
    there are. With one stride for all, a climb takes about twice the steps. Huge weights mostly
    cancel each other, and count in full only where there are many inputs.
    """
    squares = np.square(evidence.weights(shape)).sum(axis=1, keepdims=True)
    usual = np.median(squares) or 1.0
    loads = (1 + squares / usual) * (8 + min(np.sqrt(usual), len(shape.scales)))
    narrowness = shape.scales**2 + np.mean(shape.scales**2) / 2 + 0.05
    return np.sqrt(len(loads) / (loads * narrowness))
