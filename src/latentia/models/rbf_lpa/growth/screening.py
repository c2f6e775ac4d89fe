"""What a term would add to a network's evidence, foreseen from the residuals without a refit.

This is orthogonal least squares for groups of units under a prior: only what the network's own
features cannot already fit counts.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import chdtrc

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
    gain: float  # after the cost of tuning
    variances: Floats  # for each problem; 0 for one that has no use for the term
    design_effect: float = 1.0


class Screen:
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
        matrices, total = np.empty((len(self.roots), len(features), len(features))), 0.0
        for matrix, root, weights in zip(matrices, self.roots, self.weights, strict=True):
            weighted = features * weights
            known, matrix[:] = root @ (self.features @ weighted.T), weighted @ features.T
            total += matrix.trace()
            matrix -= known.T @ known
        effect = self._design_effect(features, total)
        values, vectors = np.linalg.eigh(matrices / effect)
        scores = ((self.slopes @ features.T)[:, None] @ vectors)[:, 0] / effect
        variances = GRID[:, None, None] / self.share
        spread = variances * np.maximum(values, 0)
        gains = variances * scores**2 / (1 + spread) - np.log1p(spread)
        gains = gains.reshape(len(GRID), self.problems, -1).sum(axis=2) * self.share / 2
        best = gains.max(axis=0) - TUNING_COST
        used = best >= min(0, best.max())
        return Prospect(best[used].sum(), GRID[gains.argmax(axis=0)] * used, effect)

    def p_value(self, lines: Floats) -> float:
        """A score test of straight lines, for a network that has none yet."""
        weights = self.weights.sum(axis=0)
        values, vectors = np.linalg.eigh((lines * (weights / weights.sum())) @ lines.T)
        if not (kept := values > 1e-9).any():
            return 1.0
        scores = self.slopes @ lines.T @ vectors[:, kept]
        statistic = (scores**2 / values[kept] / self.weights.sum(axis=1)[:, None]).sum()
        return float(chdtrc(self.share * scores.size, self.share * statistic))

    def likeliest_pairs(self, points: list[Floats], count: int) -> list[tuple[int, int]]:
        """The pairs of predictors whose product best predicts the residuals."""
        x, totals = np.hstack(points), self.weights.sum(axis=1)
        owner = np.repeat(np.arange(len(points)), [block.shape[1] for block in points])
        squares = sum(((x.T * r) @ x) ** 2 / w for r, w in zip(self.slopes, totals, strict=True))
        variances = (x.T**2 * self.weights.sum(axis=0)) @ x**2
        i, j = np.nonzero(owner[:, None] < owner)
        order = np.argsort(-(squares / np.maximum(variances, 1e-9))[i, j], kind="stable")
        pairs = zip(owner[i[order]].tolist(), owner[j[order]].tolist(), strict=True)
        return list(dict.fromkeys(pairs))[:count]

    def _design_effect(self, features: Floats, expected: float) -> float:
        """Without it, units on a school's own predictors would learn the schools by heart."""
        if self.clusters is None:
            return 1.0
        sums = (self.clusters @ (features * slopes).T for slopes in self.slopes)
        return max(sum(float(np.vdot(part, part)) for part in sums) / expected, 1.0)
