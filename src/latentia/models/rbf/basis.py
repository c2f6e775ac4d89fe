"""Gaussian basis functions, and the network that adds them up.

A unit's log activation, -Σ_d p_d (x_d - c_d)² / 2, is linear in x, x² and 1. So all units respond
through one matrix product, and one more carries any loss back to their centres and precisions.
RBF-LPA and the plain networks both rest on that.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import scipy

from latentia.engine.protocols import Booleans, Floats

# By bytes to a number: as good as zero, and even its square is no slow subnormal number.
LOWEST_EXPONENT = {8: -100.0, 4: -30.0}
BLOCK_CELLS = 2**17


class Powers:
    """Rows as [x, x², 1], for learners that try many centres and widths on the same rows."""

    def __init__(self, x: Floats, dtype: type = np.float64) -> None:
        self.features = np.hstack([x, x * x, np.ones((len(x), 1))], dtype=dtype)

    def activations(self, centres: Floats, precision: Floats) -> Floats:
        """Shape (rows, units). ``precision`` is broadcast against the centres."""
        first, second, constant = unit_terms(centres, np.broadcast_to(precision, centres.shape))
        terms = first, second, constant.sum(axis=1, keepdims=True)
        return _exp(self.features @ np.concatenate(terms, axis=1, dtype=self.features.dtype).T)

    def pulls(self, centres: Floats, precision: Floats, slopes: Floats) -> tuple[Floats, Floats]:
        """`unit_gradients`, from the loss's derivative for each row's and unit's log activation."""
        sums, d = slopes.T @ self.features, centres.shape[1]
        return unit_gradients(centres, precision, sums[:, :d], sums[:, d:-1], sums[:, -1:])


def unit_terms(centres: Floats, precision: Floats) -> tuple[Floats, Floats, Floats]:
    """The coefficients of x, x² and 1 in the log activation, for each unit and input."""
    return precision * centres, -precision / 2, -precision * centres * centres / 2


def unit_gradients(
    centres: Floats, precision: Floats, x: Floats, squares: Floats, ones: Floats
) -> tuple[Floats, Floats]:
    """A loss's gradients for the centres and the log widths, for each unit and input.

    The last three arguments are the sums over rows of x, x² and 1, each row weighted by the loss's
    derivative for the unit's log activation.
    """
    scatter = squares - 2 * centres * x + centres * centres * ones
    return precision * (x - centres * ones), precision * scatter


def squared_distances(x: Floats, centres: Floats) -> Floats:
    """From differences, which keeps the digits that interpolation needs."""
    return scipy.spatial.distance.cdist(x, centres, "sqeuclidean")


def gaussian(squares: Floats, widths: Floats | float) -> Floats:
    """The activations at these squared distances."""
    return _exp(squares * (-0.5 / np.square(widths)))


def blocks(rows: int, units: int) -> Iterator[slice]:
    """Ranges of rows whose activations fit the processor's cache."""
    step = max(BLOCK_CELLS // max(units, 1), 1024)
    return (slice(start, start + step) for start in range(0, rows, step))


class RBFNetwork(NamedTuple):
    """f(x) = bias + Σⱼ weightsⱼ exp(-|scales · (x - centresⱼ)|² / 2 widthsⱼ²)."""

    centres: Floats  # (units, inputs)
    widths: Floats  # (units,)
    weights: Floats  # (units, outputs)
    bias: Floats  # (outputs,)
    scales: Floats | float = 1.0  # (inputs,)

    def hidden(self, x: Floats) -> Floats:
        return gaussian(squared_distances(x * self.scales, self.centres * self.scales), self.widths)

    def outputs(self, x: Floats) -> Floats:
        parts = [self.hidden(x[rows]) @ self.weights for rows in blocks(len(x), len(self.widths))]
        return np.vstack(parts) + self.bias

    def exchanged(self, x: Floats, other: Floats, groups: Iterable[Booleans]) -> Iterator[Floats]:
        """The outputs when one group of inputs at a time takes its values from ``other`` rows."""
        x, other, centres = x * self.scales, other * self.scales, self.centres * self.scales
        halves = -0.5 / self.widths**2
        exponents = squared_distances(x, centres) * halves
        for group in groups:
            old, new = x[:, group], other[:, group]
            change = np.column_stack([old - new, np.vecdot(new - old, new + old)])
            change = change @ (np.vstack([2 * centres.T[group], np.ones(len(halves))]) * halves)
            change += exponents
            yield _exp(change) @ self.weights + self.bias


def _exp(exponents: Floats) -> Floats:
    lowest = LOWEST_EXPONENT[exponents.itemsize]
    return np.exp(exponents.clip(lowest, 0, out=exponents), out=exponents)
