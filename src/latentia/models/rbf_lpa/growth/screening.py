"""What a term would add to a network's evidence, foreseen from the residuals without a refit.

This is orthogonal least squares for groups of units under a prior: only what the network's own
features cannot already fit counts.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import chdtrc, comb

from latentia.engine.protocols import Floats
from latentia.models.rbf_lpa.growth.evidence import (
    NetworkFit,
    Response,
    covariance_root,
    information,
)

GRID = np.geomspace(1e-4, 30, 16)  # of a new term's variance
TUNING_COST = 1.0  # in evidence, for each variance that is tuned


class Prospect(NamedTuple):
    gain: float  # after the cost
    cost: float  # of tuning its variances, and of picking the problems that use it
    variances: Floats  # for each problem; 0 for one that has no use for the term
    design_effect: float


class TermScreen:
    """``clusters``, shape (clusters, rows), marks the rows that do not speak independently."""

    def __init__(self, response: Response, fit: NetworkFit, clusters: csr_array | None) -> None:
        slopes, weights, self.share = response.separately(fit.outputs)
        self.problems, outputs, n = weights.shape
        self.slopes, self.weights = slopes.reshape(-1, n), weights.reshape(-1, n)
        self.features, self.clusters = fit.features, clusters
        sds = np.sqrt(fit.variances[:, fit.owners] / self.share).repeat(outputs, axis=0)
        matrices = information(fit.features, self.weights[:, None, None])
        self.roots = covariance_root(matrices, sds) * sds[:, None]

    def prospect(self, features: Floats) -> Prospect:
        parts = [self._beyond(features, i) for i in range(len(self.roots))]
        matrices, scores, traces = map(np.array, zip(*parts, strict=True))
        plain, modelled, found = traces.reshape(self.problems, -1, 3).sum(axis=1).T + 1e-12
        # What is left of the design effect, as where slopes differ between the clusters.
        rest = np.maximum(found / modelled, 1).repeat(len(parts) // self.problems)[:, None]
        values, vectors = np.linalg.eigh(matrices / rest[..., None])
        scores = (scores[:, None] @ vectors)[:, 0] / rest
        variances = GRID[:, None, None] / self.share
        spread = variances * np.maximum(values, 0)
        gains = variances * scores**2 / (1 + spread) - np.log1p(spread)
        gains = gains.reshape(len(GRID), self.problems, -1).sum(axis=2) * self.share / 2

        best, counts = gains.max(axis=0), np.arange(1, self.problems + 1)
        order = np.argsort(-best, kind="stable")
        costs = TUNING_COST * counts + np.log(comb(self.problems, counts))
        last = (net := best[order].cumsum() - costs).argmax()
        used = np.isin(counts - 1, order[: last + 1])
        effect = max((found / plain)[used].max(), 1)
        return Prospect(net[last], costs[last], GRID[gains.argmax(axis=0)] * used, effect)

    def p_value(self, lines: Floats) -> float:
        """A score test of straight lines, for a network that has none yet."""
        weights = self.weights.sum(axis=0)
        values, vectors = np.linalg.eigh((lines * (weights / weights.sum())) @ lines.T)
        if not (kept := values > 1e-9).any():
            return 1.0
        scores = self.slopes @ lines.T @ vectors[:, kept]
        statistic = (scores**2 / values[kept] / self.weights.sum(axis=1)[:, None]).sum()
        return float(chdtrc(self.share * scores.size, self.share * statistic))

    def likeliest_pairs(
        self, firsts: list[Floats], seconds: list[Floats], count: int
    ) -> list[tuple[int, ...]]:
        """The pairs of predictors with the products that best predict the residuals.

        Each list has some columns for every predictor.
        """
        (x, left), (z, right) = (
            (np.hstack(blocks), np.repeat(range(len(blocks)), [b.shape[1] for b in blocks]))
            for blocks in (firsts, seconds)
        )
        totals = self.weights.sum(axis=1)
        squares = sum(((x.T * r) @ z) ** 2 / w for r, w in zip(self.slopes, totals, strict=True))
        variances = (x.T**2 * self.weights.sum(axis=0)) @ z**2
        i, j = np.nonzero(left[:, None] != right)
        order = np.argsort(-(squares / np.maximum(variances, 1e-9))[i, j], kind="stable")
        pairs = np.sort([left[i[order]], right[j[order]]], axis=0).T.tolist()
        return list(dict.fromkeys(map(tuple, pairs)))[:count]

    def _beyond(self, features: Floats, i: int) -> tuple[Floats, Floats, tuple[float, ...]]:
        """One output's information and score in new features, and the score's total variance.

        That is given for independent rows, with a random intercept for clusters, and as found.
        Without the intercept, units on a school's own predictors would learn the schools by heart.
        """
        root, slopes, weights = self.roots[i], self.slopes[i], self.weights[i]
        weighted = features * weights
        known, whole = root @ (self.features @ weighted.T), weighted @ features.T
        matrix, score, plain = whole - known.T @ known, features @ slopes, whole.trace()
        if (clusters := self.clusters) is None:
            return matrix, score, (plain, plain, plain)
        sizes, sums = clusters @ weights, clusters @ weighted.T
        between = max(((clusters @ slopes) ** 2 - sizes).sum(), 0) / (sizes @ sizes + 1e-12)
        modelled = plain + between * (sums**2).sum()
        found = ((clusters @ (features * slopes).T) ** 2).sum()
        sums -= clusters @ (self.features * weights).T @ root.T @ known
        variance = matrix + between * sums.T @ sums + 1e-9 * (1 + plain) * np.eye(len(score))
        worth = np.linalg.solve(variance, matrix).T
        return worth @ matrix, worth @ score, (plain, modelled, found)
