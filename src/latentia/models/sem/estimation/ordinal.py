"""Thresholds and polychoric and polyserial correlations, and how they vary between samples.

Each statistic uses everyone who answered its variables, and a correlation holds the thresholds
fixed (Muthén, 1984). They stand in this order: thresholds, the continuous variables' means, their
variances, and all pairs.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.inference.descriptives import ratio
from latentia.models.factor.polychoric import (
    FAR,
    LIMIT,
    cell_shares,
    cross_tables,
    normal_density,
    polychoric_of,
)
from latentia.models.sem.estimation.discrepancy import SampleMoments

TINY = 1e-14


class Polyserial(NamedTuple):
    """For each person, the slopes of the log-probability of their category."""

    by_correlation: Floats
    by_lower: Floats
    by_upper: Floats
    by_score: Floats


class OrdinalStatistics:
    """``values`` are in standard units, or codes from 0 where ``counts`` has thresholds."""

    def __init__(self, values: Floats, weights: Floats, counts: Integers) -> None:
        self.values, self.weights, self.size = values, weights, len(counts)
        self.ordered, self.continuous = np.flatnonzero(counts), np.flatnonzero(counts == 0)
        width = self._width = counts.max() + 1
        self._real = np.arange(width - 1) < counts[self.ordered, None]
        answers = values[:, self.ordered]
        self._codes = np.where(np.isnan(answers), width, answers).astype(np.intp)

        margins, self._tables = cross_tables(
            answers, weights, np.tile(np.arange(width), (len(self.ordered), 1))
        )
        self._answered = margins.sum(axis=1)
        self._below = margins.cumsum(axis=1)[:, :-1] / self._answered[:, None]
        self.cuts, correlations = polychoric_of(margins, self._tables.copy())
        self.covariances, self.means = np.eye(self.size), np.zeros(self.size)
        self.covariances[np.ix_(self.ordered, self.ordered)] = correlations

        seen, numbers = ~np.isnan(values[:, self.continuous]), values[:, self.continuous]
        self._together = (seen.T * weights) @ seen
        self.means[self.continuous] = weights @ np.nan_to_num(numbers) / self._together.diagonal()
        self._centred = np.nan_to_num(numbers - self.means[self.continuous])
        products = (self._centred.T * weights) @ self._centred / self._together
        self.covariances[np.ix_(self.continuous, self.continuous)] = products
        self._sd = np.sqrt(products.diagonal())
        for c, column in enumerate(self.continuous):
            covariances = self._polyserials(c) * self._sd[c]
            self.covariances[column, self.ordered] = self.covariances[self.ordered, column] = (
                covariances
            )

    @property
    def moments(self) -> SampleMoments:
        return SampleMoments(
            self.weights.sum(), self.means, self.covariances, self.cuts[:, 1:-1][self._real]
        )

    @property
    def vector(self) -> Floats:
        variances, pairs = self.covariances.diagonal(), np.triu_indices(self.size, 1)
        parts = self.means[self.continuous], variances[self.continuous], self.covariances[pairs]
        return np.concatenate([self.moments.thresholds, *parts])

    def influence(self) -> Callable[[slice], Floats]:
        """What some of the rows add to the statistics' errors, for each unit of their weight."""
        width, (i, j) = self._width, np.triu_indices(len(self.ordered), 1)
        # On an item's thresholds, by item, answer (the last is none) and threshold.
        on_cuts = (np.arange(width)[:, None] <= np.arange(width - 1)) - self._below[:, None]
        on_cuts *= (self._real / normal_density(self.cuts[:, 1:-1]) / self._answered[:, None])[
            :, None
        ]
        on_cuts = np.pad(on_cuts, ((0, 0), (0, 1), (0, 0)))
        on_pairs = self._on_polychorics(on_cuts)
        serial = [self._on_polyserials(c, on_cuts) for c in range(len(self.continuous))]
        place = np.zeros((self.size,) * 2, np.intp)
        place[np.triu_indices(self.size, 1)] = np.arange(self.size * (self.size - 1) // 2)
        place, (a, b) = place + place.T, np.triu_indices(len(self.continuous), 1)

        def influence(rows: slice) -> Floats:
            codes = self._codes[rows]
            pairs = np.empty((len(codes), self.size * (self.size - 1) // 2))
            pairs[:, place[self.ordered[i], self.ordered[j]]] = on_pairs[
                np.arange(len(i)), codes[:, i], codes[:, j]
            ]
            pairs[:, place[self.continuous[a], self.continuous[b]]] = self._on_products(rows, a, b)
            for column, on_column in zip(self.continuous, serial, strict=True):
                pairs[:, place[column, self.ordered]] = on_column[rows]
            each = np.arange(len(self.continuous))
            cuts = on_cuts[np.arange(len(self.ordered)), codes][:, self._real]
            means = self._centred[rows] / self._together.diagonal()
            return np.hstack([cuts, means, self._on_products(rows, each, each), pairs])

        return influence

    def _on_products(self, rows: slice, a: Integers, b: Integers) -> Floats:
        first, second = self.continuous[a], self.continuous[b]
        both = ~np.isnan(self.values[rows][:, first] + self.values[rows][:, second])
        products = self._centred[rows][:, a] * self._centred[rows][:, b]
        return (products - self.covariances[first, second]) * both / self._together[a, b]

    def _on_polychorics(self, on_cuts: Floats) -> Floats:
        """By pair and by the two answers."""
        i, j = np.triu_indices(len(self.ordered), 1)
        rho = self.covariances[self.ordered[i], self.ordered[j]][:, None, None]
        shares, slopes = cell_shares(self.cuts[i, :, None], self.cuts[j, None], rho)
        shares = np.maximum(shares, TINY)
        scores = slopes / shares
        pulls = self._tables * scores / shares

        def through_cuts(own: Integers, other: Integers, pulls: Floats) -> Floats:
            h, k = self.cuts[own, 1:-1, None], self.cuts[other, None]
            edges = normal_density(h) * np.diff(ndtr((k - rho * h) / np.sqrt(1 - rho**2)))
            return np.matvec(on_cuts[own], (edges * -np.diff(pulls, axis=1)).sum(axis=2))

        influence = np.pad(scores, ((0, 0), (0, 1), (0, 1)))
        influence -= through_cuts(i, j, pulls)[:, :, None] + through_cuts(j, i, pulls.mT)[:, None]
        return influence / np.maximum(
            (self._tables * scores**2).sum(axis=(1, 2), keepdims=True), TINY
        )

    def _polyserials(self, c: int) -> Floats:
        """Of one continuous variable with each ordered one, by bracketed scoring."""
        start = np.zeros(len(self.ordered))
        return bracketed(
            lambda rho: self._polyserial(c, rho).by_correlation, self.weights, start, 1e-8
        )

    def _polyserial(self, c: int, rho: Floats) -> Polyserial:
        both = (self._codes < self._width) & ~np.isnan(self.values[:, [self.continuous[c]]])
        items, codes = np.arange(len(rho)), np.minimum(self._codes, self._width - 1)
        cuts = np.where(np.abs(self.cuts) < FAR, self.cuts, self.cuts * 1e3)
        z = self._centred[:, [c]] / self._sd[c]
        return polyserial_slopes(cuts[items, codes], cuts[items, codes + 1], z, rho, both)

    def _on_polyserials(self, c: int, on_cuts: Floats) -> Floats:
        """On one variable's covariances with the ordered ones, by row."""
        sd, items, each = self._sd[c], np.arange(len(self.ordered)), np.array([c])
        rho, z = self.covariances[self.continuous[c], self.ordered] / sd, self._centred[:, c] / sd
        slopes = self._polyserial(c, rho)
        weighted = slopes.by_correlation * self.weights[:, None]
        by_cuts = np.zeros((len(items), self._width + 2))
        for step, by_end in enumerate((slopes.by_lower, slopes.by_upper)):
            np.add.at(by_cuts, (items, self._codes + step), weighted * by_end)
        on_mean = z[:, None] / self._together[c, c]
        on_log_sd = self._on_products(slice(None), each, each) / (2 * sd**2)
        pulls = weighted * slopes.by_score
        influence = slopes.by_correlation - np.matvec(on_cuts, by_cuts[:, 1:-2])[items, self._codes]
        influence += on_mean * pulls.sum(axis=0) + on_log_sd * (z @ pulls)
        return sd * (
            ratio(influence, (weighted * slopes.by_correlation).sum(axis=0)) + rho * on_log_sd
        )


def polyserial_slopes(
    low: Floats, high: Floats, z: Floats, rho: Floats, both: Booleans
) -> Polyserial:
    """Where one normal variable lies between ``low`` and ``high``, and the other is ``z``."""
    root = np.sqrt(1 - rho**2)
    lower, upper = ((end - rho * z) / root for end in (low, high))
    below, above = (
        both * normal_density(end) / normal_share(lower, upper) / root for end in (lower, upper)
    )
    by_correlation = above * (rho * upper / root - z) - below * (rho * lower / root - z)
    return Polyserial(by_correlation, -below, above, rho * (below - above))


def normal_share(lower: Floats, upper: Floats) -> Floats:
    flip = np.where(lower > 0, -1, 1)  # the difference of two numbers near 1 would be lost
    return np.maximum(flip * (ndtr(flip * upper) - ndtr(flip * lower)), 1e-300)


def bracketed(
    scores_at: Callable[[Floats], Floats], weights: Floats, rho: Floats, tolerance: float
) -> Floats:
    """Correlations by scoring, inside brackets that close in on each maximum."""
    low, high = np.full_like(rho, -LIMIT), np.full_like(rho, LIMIT)
    for cycle in range(60):
        slope = weights @ (scores := scores_at(rho))
        low, high = np.where(slope > 0, rho, low), np.where(slope > 0, high, rho)
        trial = rho + slope / np.maximum(weights @ scores**2, TINY)
        trial = np.where((low <= trial) & (trial <= high) & (cycle < 30), trial, (low + high) / 2)
        if np.abs(rho - (rho := trial)).max() < tolerance:
            break
    return rho
