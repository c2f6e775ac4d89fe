"""Interventional Shapley values of any function of rows, against a weighted background.

A set of columns is worth the function's mean over the background rows, once those columns have been
given the person's values. A column's Shapley value is what it adds to the columns before it,
averaged over their orders (Shapley, 1953; Lundberg & Lee, 2017).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import comb

from latentia.engine.protocols import Booleans, Floats, Integers

MOST_EXACT = 6  # columns
EVALUATIONS = 2_048  # for each person beyond that, or else two orders for each background row
BATCH = 2**20  # cells of the rows that are evaluated at once


class Hybrids(NamedTuple):
    """Rows that are a person's in their ``own`` columns, and otherwise the background's ``rows``.

    The Shapley values are ``coefficients``, shape (columns, hybrids), times the function's values.
    """

    own: Booleans
    rows: Integers
    coefficients: Floats

    def take(self, chosen: Integers) -> "Hybrids":
        return Hybrids(self.own[chosen], self.rows[chosen], self.coefficients[:, chosen])


class ShapleyValues:
    """Everyone gets the same orders, so a person's values do not depend on the other people."""

    def __init__(
        self, function: Callable[[Floats], Floats], background: Floats, weights: Floats
    ) -> None:
        self.function, self.background = function, background
        self.exact = (columns := background.shape[1]) <= MOST_EXACT
        hybrids = (_all_sets if self.exact else _sampled_orders)(columns, weights)
        outputs = function(background)
        self.base = weights @ outputs
        # Hybrids that are wholly the background's, or the person's, are evaluated only once.
        nothing, everything = ~hybrids.own.any(axis=1), hybrids.own.all(axis=1)
        self._constant = hybrids.coefficients[:, nothing] @ outputs[hybrids.rows[nothing]]
        self._of_person = hybrids.coefficients[:, everything].sum(axis=1, keepdims=True)
        self._mixed = hybrids.take(np.flatnonzero(~nothing & ~everything))

    @property
    def cost(self) -> int:
        """Evaluations of the function for each person."""
        return len(self._mixed.rows) + 1

    def __call__(self, x: Floats) -> Floats:
        """Shape (people, columns, outputs). With `base` they add up to the function's values."""
        own, rows, coefficients = self._mixed
        values = self._constant + self._of_person * self.function(x)[:, None]
        if not len(rows):
            return values
        others, step = self.background[rows], max(BATCH // own.size, 1)
        for low in range(0, len(x), step):
            hybrids = np.where(own, x[low : low + step, None], others)
            outputs = self.function(hybrids.reshape(-1, x.shape[1]))
            values[low : low + step] += coefficients @ outputs.reshape(len(hybrids), len(rows), -1)
        return values


def _all_sets(columns: int, weights: Floats) -> Hybrids:
    own = (np.arange(2**columns)[:, None] >> np.arange(columns)) % 2 == 1
    others = own.sum(axis=1, keepdims=True) - own
    shares = np.where(own, 1, -1) / (columns * comb(columns - 1, others))
    rows = np.arange(len(weights)).repeat(len(own))
    return Hybrids(np.tile(own, (len(weights), 1)), rows, np.kron(weights, shares.T))


def _sampled_orders(columns: int, weights: Floats) -> Hybrids:
    """Each background row has orders of its own, each with its reverse.

    Such a pair is exact for interactions of two columns, and each order adds up by itself.
    """
    pairs = max(EVALUATIONS // (2 * len(weights) * (columns - 1)), 1)
    rows = np.tile(np.arange(len(weights)), 2 * pairs)
    places = np.tile(np.arange(columns), (len(rows) // 2, 1))
    places = np.random.default_rng(0).permuted(places, axis=1)
    places = np.vstack([places, columns - 1 - places])[:, None]
    steps = np.arange(columns + 1)[:, None]
    signs = (places + 1 == steps).astype(float) - (places == steps)
    coefficients = signs * weights[rows, None, None] / (2 * pairs)
    own = (places < steps).reshape(-1, columns)
    return Hybrids(own, rows.repeat(columns + 1), coefficients.reshape(-1, columns).T)
