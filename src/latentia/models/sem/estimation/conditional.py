"""The statistics of ordered and continuous variables given observed predictors.

Each variable is regressed on them, an ordered one by a probit, and the residuals are correlated.
So the predictors need not be normal (Muthén, 1984). The statistics stand in this order: thresholds,
the continuous variables' intercepts, all slopes, their residual variances, and all pairs.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.messages import DataError
from latentia.models.factor.polychoric import FAR, LIMIT, cell_shares, normal_density
from latentia.models.sem.estimation.discrepancy import SampleMoments, solved
from latentia.models.sem.estimation.ordinal import TINY, bracketed, normal_share, polyserial_slopes

CYCLES = 60


class FirstStage(NamedTuple):
    """One variable's regression. Each row's residual lies between its two ``ends``, which for a
    number are one point, and moves with the ``estimates`` by ``slopes``."""

    estimates: Floats  # thresholds, or the intercept; the slopes; and any variance
    seen: Booleans
    ends: Floats  # (2, rows), in standard deviations
    slopes: Floats  # (2, rows, estimates)
    influence: Floats


class ConditionalStatistics:
    """As `OrdinalStatistics`. The ``given`` columns have no gaps."""

    def __init__(self, values: Floats, weights: Floats, counts: Integers, given: Booleans) -> None:
        self.values, self.weights, self.given = values, weights, given
        self.counts, x = counts[~given], values[:, given]
        self.stages = [
            _probit(y, x, weights, count) if count else _linear(y, x, weights)
            for y, count in zip(values[:, ~given].T, self.counts, strict=True)
        ]
        self.pairs = np.transpose(np.triu_indices(len(self.stages), 1))
        self._correlations = [self._correlation(a, b) for a, b in self.pairs]
        self._sd = np.sqrt(
            [1 if c else s.estimates[-1] for s, c in zip(self.stages, self.counts, strict=True)]
        )

    @property
    def vector(self) -> Floats:
        pairs = np.multiply(self._correlations, self._sd[self.pairs].prod(axis=1))
        return np.r_[self._in_order([stage.estimates for stage in self.stages]), pairs]

    @property
    def moments(self) -> SampleMoments:
        """Of all variables together, as the regressions and the predictors imply them."""
        x, own, levels = (
            self.values[:, self.given],
            np.flatnonzero(~self.given),
            np.maximum(self.counts, 1),
        )
        centre = np.average(x, axis=0, weights=self.weights)
        slopes = np.eye(len(self.given))[:, self.given]
        slopes[own] = [
            s.estimates[n : n + len(centre)] for s, n in zip(self.stages, levels, strict=True)
        ]
        residuals = np.eye(len(own))
        residuals[*self.pairs.T] = residuals[*self.pairs.T[::-1]] = self._correlations
        covariances = (
            slopes @ np.atleast_2d(np.cov(x.T, aweights=self.weights, bias=True)) @ slopes.T
        )
        covariances[np.ix_(own, own)] += residuals * np.outer(self._sd, self._sd)
        means, sd, thresholds = slopes @ centre, np.ones(len(slopes)), []
        for i, stage, count in zip(own, self.stages, self.counts, strict=True):
            sd[i] = np.sqrt(covariances[i, i]) if count else 1
            thresholds += list((stage.estimates[:count] - means[i]) / sd[i])
            means[i] = 0 if count else means[i] + stage.estimates[0]
        return SampleMoments(
            self.weights.sum(), means, covariances / np.outer(sd, sd), np.array(thresholds)
        )

    def influence(self) -> Callable[[slice], Floats]:
        on_pairs = []
        for pair, rho in zip(self.pairs, self._correlations, strict=True):
            score, by_ends, information = self._scores(*pair, rho)
            # A correlation moves with the first stages; a covariance with their deviations too.
            moved, stretch = score.copy(), 0.0
            for side, by_end in zip(pair, by_ends, strict=True):
                stage = self.stages[side]
                moved -= stage.influence @ np.einsum(
                    "er,erk->k", by_end * self.weights, stage.slopes
                )
                stretch += (
                    0 if self.counts[side] else stage.influence[:, -1] / (2 * stage.estimates[-1])
                )
            on_pairs.append((moved / information + rho * stretch) * self._sd[pair].prod())
        first = self._in_order([stage.influence for stage in self.stages])
        return np.column_stack([first, *on_pairs]).__getitem__

    def _in_order(self, parts: list[Floats]) -> Floats:
        size, own = self.given.sum(), list(zip(parts, self.counts, strict=True))
        return np.concatenate(
            [
                *(part[..., :count] for part, count in own),
                *(part[..., :1] for part, count in own if not count),
                *(part[..., max(count, 1) :][..., :size] for part, count in own),
                *(part[..., -1:] for part, count in own if not count),
            ],
            axis=-1,
        )

    def _correlation(self, a: int, b: int) -> float:
        first, second = self.stages[a], self.stages[b]
        weights = self.weights * first.seen * second.seen
        if not (self.counts[a] or self.counts[b]):
            return float(np.average(first.ends[0] * second.ends[0], weights=weights))
        # From the regression on each residual's expected value, which is close.
        u, v = (_expected(self.stages[i].ends, self.counts[i] > 0) for i in (a, b))
        start = weights @ (u * v) * weights.sum() / (weights @ u**2) / (weights @ v**2)
        start = np.clip([start], -0.9 * LIMIT, 0.9 * LIMIT)
        return float(
            bracketed(
                lambda rho: self._scores(a, b, rho[0])[0][:, None], self.weights, start, 1e-6
            )[0]
        )

    def _scores(self, a: int, b: int, rho: float) -> tuple[Floats, list[Floats], float]:
        """Each row's equation for the correlation, minus its expected slopes by the two variables'
        ends, and the same by the correlation, summed."""
        first, second = self.stages[a], self.stages[b]
        both, (h, k) = first.seen & second.seen, (first.ends, second.ends)
        if not (self.counts[a] or self.counts[b]):
            return (
                (h[0] * k[0] - rho) * both,
                [-k * both / 2, -h * both / 2],
                float(self.weights @ both),
            )
        if self.counts[a] and self.counts[b]:
            shares, slopes = (
                part[:, 0, 0] for part in cell_shares(h.T[..., None], k.T[:, None], np.array(rho))
            )
            per_share, root = both / np.maximum(shares, TINY), np.sqrt(1 - rho**2)
            score, signs = slopes * per_share, np.array([[-1], [1]])
            by_ends = [
                signs
                * normal_density(own)
                * np.diff(ndtr((other[:, None] - rho * own) / root), axis=0)[0]
                * per_share
                for own, other in ((h, k), (k, h))
            ]
            # An answer that the correlation makes impossible has no slope left, but pulls inwards.
            score = np.where(both & (shares < TINY), -np.sign(rho) / root**2, score)
        else:
            cuts, z = (h, k[0]) if self.counts[a] else (k, h[0])
            score, lower, upper, by_score = polyserial_slopes(
                cuts[0], cuts[1], z, np.array(rho), both
            )
            by_ends = [np.array([lower, upper]), np.array([by_score, by_score]) / 2][
                :: 1 if self.counts[a] else -1
            ]
        return score, [score * by_end for by_end in by_ends], float(self.weights @ score**2)


def _expected(ends: Floats, is_ordered: bool) -> Floats:
    return (
        -np.diff(normal_density(ends), axis=0)[0] / normal_share(ends[0], ends[1])
        if is_ordered
        else ends[0]
    )


def _linear(y: Floats, x: Floats, weights: Floats) -> FirstStage:
    seen, x = ~np.isnan(y), np.column_stack([np.ones(len(x)), x])
    weights, y = weights * seen, np.nan_to_num(y)
    spread = x @ solved((x.T * weights) @ x)
    residuals = (y - x @ (b := (weights * y) @ spread)) * seen
    variance = np.average(residuals**2, weights=weights)
    z, on_variance = residuals / np.sqrt(variance), (residuals**2 - variance) * seen / weights.sum()
    slopes = -np.column_stack([x / np.sqrt(variance), z / (2 * variance)])
    influence = np.column_stack([spread * residuals[:, None], on_variance])
    return FirstStage(
        np.r_[b, variance], seen, np.array([z, z]), np.array([slopes, slopes]), influence
    )


def _probit(y: Floats, x: Floats, weights: Floats, count: int) -> FirstStage:
    """By Newton's method, which the concave likelihood allows."""
    seen, codes = ~np.isnan(y), np.nan_to_num(y).astype(np.intp)
    weights, places = weights * seen, np.array([codes - 1, codes])
    slopes = np.concatenate([places[..., None] == np.arange(count), [-x, -x]], axis=-1)
    beyond = np.array([-1.0 * (codes == 0), codes == count])
    below = np.bincount(codes, weights, count + 1).cumsum()[:-1] / weights.sum()
    estimates = np.r_[np.clip(ndtri(below), -FAR, FAR), np.zeros(x.shape[1])]
    for _ in range(CYCLES):
        ends = np.where(beyond, 1e3 * beyond, slopes @ estimates)
        pulls = normal_density(ends) / normal_share(ends[0], ends[1]) * [[-1], [1]] * seen
        scores = (pulls[..., None] * slopes).sum(axis=0)
        outer = (scores.T * weights) @ scores
        bends = sum(
            (one.T * (weights * own)) @ one for one, own in zip(slopes, ends * pulls, strict=True)
        )
        estimates += (step := solved(outer + bends, weights @ scores))
        if np.abs(step).max() < 1e-8:
            ends = np.where(ends == 0, 1e-12, ends.clip(-4 * FAR, 4 * FAR))
            return FirstStage(estimates, seen, ends, slopes, scores @ solved(outer))
    raise DataError("sem-separated")
