"""What a trained gate has learned: curves, surfaces and marginal effects, averaged over people.

Trained centres are no averages of anything, so a network is explained by its predictions alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from latentia.data.predictors import Coding, Nominal
from latentia.engine.protocols import Floats
from latentia.engine.sample import Sample
from latentia.gates.rbf import RBFGate
from latentia.inference.uncertainty import Estimate, Resampled

GRID = 25
SURFACE_GRID = 17
STEP = 0.05  # standard deviations to either side, for a marginal effect


@dataclass(frozen=True)
class Explainer:
    """``theta`` is the gate's parameters, ``draws`` those from resamples, ``people`` whom to average."""

    gate: RBFGate
    coding: Coding  # of the gate's own predictors
    theta: Floats
    draws: Floats
    people: Sample

    def grid(self, column: int, points: int = GRID) -> Floats:
        """Coded values that cover a predictor: its categories, or the central 95% of people."""
        predictor = self.coding.coded[column]
        if isinstance(predictor, Nominal):
            return np.arange(len(predictor.levels), dtype=float)
        seen = ~np.isnan(self.people.x[:, column])
        values, weights = self.people.x[seen, column], self.people.weights[seen]
        ends = (np.array([predictor.low, predictor.high]) - predictor.mean) / predictor.sd
        if seen.any():
            central = np.quantile(values, [0.025, 0.975], weights=weights, method="inverted_cdf")
            ends = central if np.ptp(central) else ends
        return np.linspace(*ends, points)

    def positions(self, column: int, points: int = GRID) -> Sequence[str] | Floats:
        """`grid` in the user's terms."""
        predictor = self.coding.coded[column]
        if isinstance(predictor, Nominal):
            return predictor.levels
        return self.grid(column, points) * predictor.sd + predictor.mean

    def curve(self, column: int) -> Estimate:
        """Profile probabilities with one predictor set for everyone, shape (profiles, grid)."""
        tables = [self._set({column: value}) for value in self.grid(column)]
        return self._resampled.estimate(lambda theta: self._averages(theta, tables))

    def surface(self, first: int, second: int) -> Floats:
        """The same with two predictors set, shape (profiles, second's grid, first's grid)."""
        across, down = (self.grid(column, SURFACE_GRID) for column in (first, second))
        tables = [self._set({first: a, second: b}) for b in down for a in across]
        return self._averages(self.theta, tables)[0].reshape(-1, len(down), len(across))

    def effects(self, column: int) -> Estimate:
        """Average marginal effects: per standard deviation, or of each category against the first."""
        if isinstance(self.coding.coded[column], Nominal):
            tables, width = [self._set({column: value}) for value in self.grid(column)], 1.0
        else:
            own = self.people.x[:, column]
            tables, width = [self._set({column: own + step}) for step in (-STEP, STEP)], 2 * STEP
            # A person without a value has no slope, and must not count as a slope of zero.
            width *= np.average(~np.isnan(own), weights=self.people.weights) or np.nan

        def quantity(theta: Floats) -> Floats:
            averages = self._averages(theta, tables)
            return (averages[..., 1:] - averages[..., :1]) / width

        return self._resampled.estimate(quantity)

    @property
    def _resampled(self) -> Resampled:
        return Resampled(self.theta, self.draws)

    def _set(self, values: dict[int, Floats]) -> Floats:
        x = self.people.x.copy()
        for column, value in values.items():
            x[:, column] = value
        return x

    def _averages(self, theta: Floats, tables: Sequence[Floats]) -> Floats:
        natural = self.gate.natural(self.gate.unpack(theta))
        weights = self.people.weights / self.people.n
        logs = (self.gate.forward(natural, self.gate.prepare(x)).log_density for x in tables)
        return np.stack([np.exp(one) @ weights for one in logs], axis=-1)
