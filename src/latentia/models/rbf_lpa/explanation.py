"""What a trained gate has learned: curves, surfaces and marginal effects, averaged over people.

Trained centres are no averages of anything, so a gate is explained by its predictions alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logit, stdtrit

from latentia.data.predictors import Coding, Nominal
from latentia.engine.algebra import softmax_in_place
from latentia.engine.protocols import Floats
from latentia.engine.sample import Sample
from latentia.gates.rbf import RBFGate
from latentia.inference.uncertainty import Estimate

GRID = 25
SURFACE_GRID = 17
ROWS_AT_ONCE = 4096
FEW_VALUES = 10  # with no more, a curve is of the values that occur


@dataclass(frozen=True)
class Explainer:
    """Averages over ``people``. ``theta`` is the gate's parameters; ``draws``, resamples'."""

    gate: RBFGate
    coding: Coding
    theta: Floats
    draws: Floats
    people: Sample

    def grid(self, column: int, points: int = GRID) -> Floats:
        """Coded values that cover a predictor: its categories, its cycle or 95% of people."""
        predictor = self.coding.coded[column]
        if isinstance(predictor, Nominal):
            return np.arange(len(predictor.levels), dtype=float)
        seen = ~np.isnan(self.people.x[:, column])
        values, weights = self.people.x[seen, column], self.people.weights[seen]
        ends = predictor.ends
        if seen.any() and not predictor.period:  # a cycle has no tails
            if 1 < len(distinct := np.unique(values)) <= FEW_VALUES:
                return distinct
            central = np.quantile(values, [0.025, 0.975], weights=weights, method="inverted_cdf")
            ends = central if np.ptp(central) else ends
        return np.linspace(*ends, points)

    def curve(self, column: int) -> Estimate:
        """Profile probabilities with one predictor set for everyone, shape (profiles, grid)."""
        tables = [self._set({column: value}) for value in self.grid(column)]
        averages = self._averages(tables)
        # On the logit scale the limits stay between 0 and 1, and lean away from both.
        limits = _estimate(logit(np.clip(averages, 1e-9, 1 - 1e-9)))
        return _estimate(averages)._replace(lower=expit(limits.lower), upper=expit(limits.upper))

    def surface(self, first: int, second: int) -> Floats:
        """The same with two predictors set, shape (profiles, second's grid, first's grid)."""
        across, down = (self.grid(column, SURFACE_GRID) for column in (first, second))
        tables = [self._set({first: a, second: b}) for b in down for a in across]
        return self._averages(tables, resampled=False)[0].reshape(-1, len(down), len(across))

    def effects(self, column: int) -> Estimate:
        """Average changes: for each category against the first, or over one standard deviation.

        That is centred on the person's own value, as far as the predictor's range allows.
        """
        if isinstance(predictor := self.coding.coded[column], Nominal):
            tables, answered = [self._set({column: value}) for value in self.grid(column)], 1.0
        else:
            starts = (self.people.x[:, column] - 0.5).clip(*(predictor.ends - [0, 1]))
            tables = [self._set({column: starts + step}) for step in (0, 1)]
            # A person without a value has no change, and must not count as a change of zero.
            answered = np.average(~np.isnan(starts), weights=self.people.weights) or np.nan
        averages = self._averages(tables)
        return _estimate((averages[..., 1:] - averages[..., :1]) / answered)

    @cached_property
    def _shares(self) -> Floats:
        """Each person's share of an average, and then their share in each resample.

        The people are a sample too, and in a large study they are the greater source of error.
        """
        weights = self.people.weights
        drawn = np.random.default_rng(0).gamma(weights, size=(len(self.draws), len(weights)))
        shares = np.vstack([weights, drawn])
        return shares / shares.sum(axis=1, keepdims=True)

    def _set(self, values: dict[int, Floats]) -> Floats:
        x = self.people.x.copy()
        for column, value in values.items():
            x[:, column] = value
        return x

    def _averages(self, tables: Sequence[Floats], resampled: bool = True) -> Floats:
        """Shape (the estimate and then the resamples, profiles, tables)."""
        theta = np.vstack([self.theta, self.draws]) if resampled else self.theta
        natural, shares = self.gate.unpack(theta), self._shares[: len(theta)]
        step, averages = max(ROWS_AT_ONCE // len(self.people), 1), []
        for low in range(0, len(tables), step):
            features = self.gate.prepare(np.vstack(some := tables[low : low + step]))
            for coefficients, own in zip(natural, shares, strict=True):
                softmax_in_place(priors := coefficients @ features)
                averages.append(priors.reshape(len(priors), len(some), -1) @ own)
        return np.array([np.hstack(averages[i :: len(theta)]) for i in range(len(theta))])


def _estimate(values: Floats) -> Estimate:
    """The first row, with t limits from the others' distances to it.

    Percentiles of so few would be too narrow.
    """
    value, draws = values[0], values[1:]
    if len(draws) < 2:
        return Estimate(value, *np.full((3, *value.shape), np.nan))
    se, t = np.sqrt(((draws - value) ** 2).mean(axis=0)), stdtrit(np.array(len(draws)), 0.975)
    return Estimate(value, se, value - t * se, value + t * se)
