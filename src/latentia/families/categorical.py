"""Categorical indicators that are independent within each component."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from latentia.engine.algebra import Linear, plain_floats
from latentia.engine.categories import Categories
from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.families.boundary import BOUNDARY


@dataclass(frozen=True)
class Categorical(Linear):
    """Rows hold codes from 0. Parameters are log probabilities, all items' categories in a row.

    They are packed as logits against each item's first category.
    """

    n_components: int
    levels: tuple[int, ...]  # the number of categories of each item

    @cached_property
    def categories(self) -> Categories:
        return Categories(self.levels)

    @property
    def n_parameters(self) -> int:
        return self.n_components * len(self._free)

    def prepare(self, rows: Floats) -> Floats:
        return self.categories.one_hot(rows)

    def neutral(self) -> Floats:
        return self.unpack(np.zeros((1, self.n_parameters)))

    def pack(self, logs: Floats) -> Floats:
        logits = logs.take(self._free, axis=-1)
        logits -= logs.take(self._references, axis=-1)
        return logits.reshape(len(logs), -1)

    def unpack(self, theta: Floats) -> Floats:
        logits = np.zeros((len(theta), self.n_components, len(self.categories.item)))
        logits[..., self._free] = theta.reshape(len(theta), self.n_components, -1)
        return self.categories.log_softmax(logits)

    def natural(self, logs: Floats) -> Floats:
        return logs

    @cached_property
    def steps(self) -> Any:
        from latentia.families.kernels.categorical import (
            CategoricalSteps,  # Numba is slow to import
        )

        return CategoricalSteps(int(self.n_components), self.categories.bounds)

    def improve(self, logs: Floats, counts: Floats) -> Floats:
        return self.steps.improve(plain_floats(logs), plain_floats(counts))

    def smoothed(self, logs: Floats, counts: Floats) -> Floats:
        """With one more person in each distribution, spread evenly over its categories."""
        imagined = 1 / self.categories.totals(np.ones(logs.shape[-1]))
        people = self.categories.totals(counts)
        return np.log((people * np.exp(logs) + imagined) / (people + 1))

    def score(self, logs: Floats, counts: Floats) -> Floats:
        residuals = counts - np.exp(logs) * self.categories.totals(counts)
        return residuals[..., self._free].reshape(len(counts), -1)

    def valid(self, logs: Floats) -> Booleans:
        return np.all(np.isfinite(logs), axis=(1, 2))

    def spurious(self, logs: Floats, sizes: Floats) -> Booleans:
        return np.zeros(len(logs), dtype=bool)  # the likelihood is bounded, so there are no spikes

    def pinned(self, logs: Floats) -> Booleans:
        pinned = np.exp(logs[0]) < BOUNDARY
        # With an item's first category on the boundary, its likeliest one serves as the reference.
        first, item = self.categories.first, self.categories.item
        likeliest = logs[0] == np.maximum.reduceat(logs[0], first, axis=-1)[:, item]
        return (pinned | (likeliest & pinned[:, first[item]]))[:, self._free].ravel()

    def sample(self, logs: Floats, components: Integers, rng: np.random.Generator) -> Floats:
        return self.categories.drawn(np.exp(logs[0]), components, rng)

    def marginals(self, logs: Floats) -> Floats:
        """Each category's probability in each component."""
        return np.exp(logs)

    @cached_property
    def _references(self) -> Integers:
        return self.categories.first[self.categories.item[self._free]]

    @cached_property
    def _free(self) -> Integers:
        return np.delete(np.arange(len(self.categories.item)), self.categories.first)
