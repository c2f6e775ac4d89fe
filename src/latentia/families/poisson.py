"""Counts that are independent within each component."""

import numpy as np
from scipy.special import gammaln

from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.families.boundary import BOUNDARY, SMALLEST_PROBABILITY, off_zero
from latentia.families.itemwise import Itemwise


class Poisson(Itemwise):
    """Parameters are log rates, shape (starts, components, items)."""

    def prepare(self, rows: Floats) -> Floats:
        # A skipped item is no events in no exposure, so it needs no branch below.
        events = np.nan_to_num(rows.T)
        return np.vstack([events, ~np.isnan(rows.T), gammaln(events + 1).sum(axis=0)])

    def natural(self, logs: Floats) -> Floats:
        return np.concatenate([logs, -np.exp(logs), -np.ones_like(logs[..., :1])], axis=-1)

    def improve(self, logs: Floats, statistics: Floats) -> Floats:
        # An item that nobody in a component answered keeps its rate.
        events, exposure = np.split(statistics[..., :-1], 2, axis=-1)
        old = np.exp(logs)
        rates = np.divide(events, exposure, out=old.copy(), where=exposure > SMALLEST_PROBABILITY)
        return np.log(off_zero(old, rates))

    def smoothed(self, logs: Floats, statistics: Floats) -> Floats:
        """With one more person in each component, who has the mean count of all."""
        exposure = np.split(statistics[..., :-1], 2, axis=-1)[1] + SMALLEST_PROBABILITY
        events = exposure * np.exp(logs)
        usual = events.sum(axis=1, keepdims=True) / exposure.sum(axis=1, keepdims=True)
        return np.log((events + usual) / (exposure + 1))

    def score(self, logs: Floats, statistics: Floats) -> Floats:
        events, exposure = np.split(statistics[..., :-1], 2, axis=-1)
        return self.pack(events - exposure * np.exp(logs))

    def pinned(self, logs: Floats) -> Booleans:
        return np.exp(logs[0]).ravel() < BOUNDARY

    def sample(self, logs: Floats, components: Integers, rng: np.random.Generator) -> Floats:
        return rng.poisson(np.exp(logs[0, components])).astype(float)
