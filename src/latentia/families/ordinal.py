"""Ordered categories, by the adjacent-category logit: log P(c | k) = a(c) + c · b(k) + constant.

Components share an item's shape a and differ by one shift b, so each further component costs one
parameter for each item, however many categories it has. An item's a is zero at both ends.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from latentia.engine.algebra import ParameterLayout
from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.families.boundary import BOUNDARY
from latentia.families.categorical import Categorical

SMOOTHING_STEPS = 30  # M-steps, enough to come back from the steepest shift


@dataclass(frozen=True)
class Ordinal(Categorical):
    """Parameters are log probabilities, as for nominal items. Only their packing is narrower."""

    @cached_property
    def layout(self) -> ParameterLayout:
        return ParameterLayout(
            self.n_components, ((len(self._inner), True), (len(self.levels), False))
        )

    @property
    def n_parameters(self) -> int:
        return self.layout.size

    def pack(self, logs: Floats) -> Floats:
        first, item = self.categories.first, self.categories.item
        shifts, lead = self._shifts(logs), logs[:, :1]
        shapes = lead - lead[..., first[item]] - shifts[:, :1, item] * self.categories.code
        return self.layout.pack(shapes[..., self._inner], shifts)

    def unpack(self, theta: Floats) -> Floats:
        shapes, shifts = self.layout.unpack(theta)
        logits = self.categories.repeated(shifts) * self.categories.code
        logits[..., self._inner] += shapes
        return self.categories.log_softmax(logits)

    @cached_property
    def steps(self) -> Any:
        from latentia.families.kernels.categorical import OrdinalSteps  # Numba is slow to import

        return OrdinalSteps(int(self.n_components), self.categories.bounds)

    def smoothed(self, logs: Floats, counts: Floats) -> Floats:
        """The ordered probabilities that best fit the smoothed ones."""
        wanted = np.exp(super().smoothed(logs, counts)) * (self.categories.totals(counts) + 1)
        for _ in range(SMOOTHING_STEPS):
            logs = self.improve(logs, wanted)
        return logs

    def score(self, logs: Floats, counts: Floats) -> Floats:
        residuals = counts - np.exp(logs) * self.categories.totals(counts)
        shifts = self.categories.sums(residuals * self.categories.code)
        return self.layout.pack_gradient(residuals[..., self._inner], shifts)

    def pinned(self, logs: Floats) -> Booleans:
        """A shift runs off when a whole component gives the lowest answer, or the highest."""
        first = self.categories.first
        ends = np.maximum(logs[0][:, first], logs[0][:, first + self._span])
        return np.r_[np.zeros(len(self._inner), dtype=bool), (ends > -BOUNDARY).ravel()]

    @cached_property
    def _span(self) -> Integers:
        return np.array(self.levels) - 1

    @cached_property
    def _inner(self) -> Integers:
        code = self.categories.code
        return np.flatnonzero((code > 0) & (code < self._span[self.categories.item]))

    def _shifts(self, logs: Floats) -> Floats:
        first = self.categories.first
        return (logs[..., first + self._span] - logs[..., first]) / self._span
