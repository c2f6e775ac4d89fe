"""The steps of `Categorical` and `Ordinal`. Parameters are log probabilities."""

from typing import Any, NamedTuple

import numpy as np

from latentia.engine.compute.compiling import compiled, inner
from latentia.engine.compute.lanes import exp_of, log_of
from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.families.boundary import SMALLEST_PROBABILITY as TINY
from latentia.families.boundary import off_zero

SWEEPS = 3  # over shifts and shapes in one M-step
STEEPEST = 300.0  # logits from an item's first category to its last; the probabilities stay floats
ONE = np.uintp(1)  # an unsigned index needs no check for a minus sign

inner(off_zero)


def _natural(self: Any, logs: Floats) -> Floats:
    return logs


@compiled
def _valid(self: Any, logs: Floats) -> Booleans:
    valid = np.empty(len(logs), np.bool_)
    for start in range(len(logs)):
        faults = 0
        for k in range(logs.shape[1]):
            for c in range(logs.shape[2]):
                faults += not np.isfinite(logs[start, k, c])
        valid[start] = not faults
    return valid


class CategoricalSteps(NamedTuple):
    n_components: int
    bounds: Integers  # item j has the categories from bounds[j] up to bounds[j + 1]; unsigned

    natural, valid = _natural, _valid

    @compiled
    def unpack(self, theta: Floats, first: int) -> Floats:
        bounds = self.bounds
        logits = np.zeros((len(theta), self.n_components, np.intp(bounds[-1])))
        for start in range(len(theta)):
            at = np.uintp(first)
            for k in range(self.n_components):
                for j in range(len(bounds) - 1):
                    for c in range(bounds[j] + ONE, bounds[j + 1]):
                        logits[start, k, c], at = theta[start, at], at + ONE
        return _log_softmax(logits, bounds)

    @compiled
    def pack(self, logs: Floats, theta: Floats, first: int) -> None:
        bounds = self.bounds
        for start in range(len(theta)):
            at = np.uintp(first)
            for k in range(self.n_components):
                for j in range(len(bounds) - 1):
                    for c in range(bounds[j] + ONE, bounds[j + 1]):
                        theta[start, at] = logs[start, k, c] - logs[start, k, bounds[j]]
                        at += ONE

    @compiled
    def improve(self, logs: Floats, counts: Floats) -> Floats:
        """An item that nobody in a component answered keeps its probabilities."""
        bounds, old, new = self.bounds, exp_of(logs), np.empty(logs.shape)
        for start in range(len(logs)):
            for k in range(logs.shape[1]):
                for j in range(len(bounds) - 1):
                    total = 0.0
                    for c in range(bounds[j], bounds[j + 1]):
                        new[start, k, c] = counts[start, k, c] + TINY * old[start, k, c]
                        total += new[start, k, c]
                    share = 1 / total
                    for c in range(bounds[j], bounds[j + 1]):
                        new[start, k, c] *= share
                for c in range(logs.shape[2]):
                    new[start, k, c] = off_zero(old[start, k, c], new[start, k, c])
        return log_of(new)


class OrdinalSteps(NamedTuple):
    """Packed are all items' shapes, without their ends, and then each component's shifts."""

    n_components: int
    bounds: Integers

    natural, valid = _natural, _valid

    @compiled
    def unpack(self, theta: Floats, first: int) -> Floats:
        bounds, items, width = self.bounds, len(self.bounds) - 1, np.intp(self.bounds[-1])
        logits = np.zeros((len(theta), self.n_components, width))
        for start in range(len(theta)):
            for k in range(self.n_components):
                for j in range(items):
                    low, high = np.intp(bounds[j]), np.intp(bounds[j + 1]) - 1
                    shift = theta[start, first + width + (k - 2) * items + j]
                    for c in range(low + 1, high + 1):
                        shape = theta[start, first + c - 2 * j - 1] if c < high else 0.0
                        logits[start, k, c] = shape + shift * (c - low)
        return _log_softmax(logits, bounds)

    @compiled
    def pack(self, logs: Floats, theta: Floats, first: int) -> None:
        bounds, items, width = self.bounds, len(self.bounds) - 1, logs.shape[2]
        for start in range(len(theta)):
            for k in range(self.n_components):
                for j in range(items):
                    low, high = np.intp(bounds[j]), np.intp(bounds[j + 1]) - 1
                    shift = (logs[start, k, high] - logs[start, k, low]) / (high - low)
                    theta[start, first + width + (k - 2) * items + j] = shift
                    for c in range(low + 1, high if k == 0 else 0):
                        logit = logs[start, 0, c] - logs[start, 0, low]
                        theta[start, first + c - 2 * j - 1] = logit - shift * (c - low)

    @compiled
    def improve(self, logs: Floats, counts: Floats) -> Floats:
        """Damped Newton steps on the shifts, and proportional fitting of the shapes."""
        (starts, count, width), bounds, items = logs.shape, self.bounds, len(self.bounds) - 1
        chances, shapes = exp_of(logs), np.ones((starts, width))
        moves, seen, expected = np.zeros((starts, count, items)), np.empty(width), np.empty(width)
        for _ in range(SWEEPS):
            for start in range(starts):
                for j in range(items):
                    low, high = bounds[j], bounds[j + 1]
                    span, last = float(high - low - ONE), high - ONE
                    tilt = np.log(shapes[start, last] / shapes[start, low])
                    for c in range(low, high):
                        seen[c] = expected[c] = TINY
                    for k in range(count):
                        people = score = total = mean = square = code = 0.0
                        for c in range(low, high):
                            n, chance = counts[start, k, c], chances[start, k, c]
                            people, score, total = people + n, score + n * code, total + chance
                            mean, square = mean + chance * code, square + chance * code * code
                            seen[c], code = seen[c] + n, code + 1
                        mean /= total
                        variance = max(square / total - mean * mean, 0.0)
                        newton = (score - people * mean) / (people * variance + TINY)
                        # The third derivative is at most the span times the second, so this gains.
                        rise = np.copysign(np.log1p(span * abs(newton)), newton)
                        height = logs[start, k, last] - logs[start, k, low] + tilt
                        height += span * moves[start, k, j]
                        step = (min(max(height + rise, -STEEPEST), STEEPEST) - height) / span
                        moves[start, k, j] += step
                        factor, power, total = np.exp(step), 1.0, 0.0
                        for c in range(low, high):
                            chances[start, k, c] *= power
                            power, total = power * factor, total + chances[start, k, c]
                        share = 1 / total
                        for c in range(low, high):
                            chances[start, k, c] *= share
                            expected[c] += people * chances[start, k, c]
                    for c in range(low, high):
                        ratio = seen[c] / expected[c]
                        shapes[start, c] *= ratio
                        for k in range(count):
                            chances[start, k, c] *= ratio

        logits, shapes = logs.copy(), log_of(shapes)
        for start in range(starts):
            for k in range(count):
                for j in range(items):
                    for c in range(bounds[j], bounds[j + 1]):
                        moved = moves[start, k, j] * (c - bounds[j])
                        logits[start, k, c] += shapes[start, c] + moved
        return _log_softmax(logits, bounds)


@inner
def _log_softmax(logits: Floats, bounds: Integers) -> Floats:
    """Within each item, in place."""
    (starts, count, _), items = logits.shape, len(bounds) - 1
    for start in range(starts):
        for k in range(count):
            for j in range(items):
                top = -np.inf
                for c in range(bounds[j], bounds[j + 1]):
                    top = max(top, logits[start, k, c])
                for c in range(bounds[j], bounds[j + 1]):
                    logits[start, k, c] -= top
    odds, totals = exp_of(logits), np.empty((starts, count, items))
    for start in range(starts):
        for k in range(count):
            for j in range(items):
                total = 0.0
                for c in range(bounds[j], bounds[j + 1]):
                    total += odds[start, k, c]
                totals[start, k, j] = total
    logs = log_of(totals)
    for start in range(starts):
        for k in range(count):
            for j in range(items):
                for c in range(bounds[j], bounds[j + 1]):
                    logits[start, k, c] -= logs[start, k, j]
    return logits
