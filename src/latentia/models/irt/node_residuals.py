"""Each possible answer less its expectation at each node, and the functions of that."""

from functools import cached_property

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.special import ndtr

from latentia.engine.protocols import Floats, Integers
from latentia.families.item_response import ItemResponse
from latentia.gates.quadrature import normal_weights
from latentia.models.irt.information import log_derivatives
from latentia.models.irt.posteriors import AnswerValues, Patch

CACHED = 2**17


class NodeResiduals:
    """What score tests average over people's posteriors, which depends on the model alone."""

    def __init__(self, family: ItemResponse, table: Floats) -> None:
        self.family, self.table = family, table
        self.shares = np.exp(family.curves(table, family.nodes).logs[0])
        credit = np.arange(self.shares.shape[1])[:, None]
        self.means = (credit * self.shares).sum(axis=1)
        self.variances = ((credit - self.means[:, None]) ** 2 * self.shares).sum(axis=1)

    @cached_property
    def linear(self) -> tuple[Floats, Floats]:
        """Under the model: each item's SD, and its answers' correlations with the traits."""
        nodes = self.family.nodes
        means, prior = self.means, normal_weights(nodes)
        spread = np.sqrt((self.variances + means**2) @ prior - (means @ prior) ** 2)
        return spread, means * prior @ nodes / spread[:, None]

    @cached_property
    def scores(self) -> AnswerValues:
        return AnswerValues(log_derivatives(self.family, self.table), np.float32)

    @cached_property
    def terms(self) -> Floats:
        """What `departures` multiplies by the answer's powers, shape (nodes, 9, items)."""
        waves, means, variances = self._waves[:, 1:4].swapaxes(0, 1), self.means, self.variances
        parts = *waves, *(means * waves), (means**2 - variances) * waves[0], variances, means
        return np.array(parts).transpose(2, 0, 1).astype(np.float32, "C")

    @cached_property
    def shape(self) -> Floats:
        """The scores of a single trait's skewness and kurtosis, shape (nodes, 2 or 0)."""
        waves = self._waves[0, 3 : 5 if self.family.n_traits == 1 else 3].T
        return waves - normal_weights(self.family.nodes) @ waves

    @cached_property
    def _waves(self) -> Floats:
        """Polynomials in the percentile along each item's direction, shape (items, 5, nodes).

        They are bounded, so no extreme person decides a test.
        """
        slopes = self.table[0, :, : self.family.n_traits]
        along = slopes / np.maximum(np.linalg.norm(slopes, axis=1, keepdims=True), 1e-300)
        return legvander(2 * ndtr(along @ self.family.nodes.T) - 1, 4).mT


def departures(terms: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    """From each row's mean ``terms``: four departures from each item's curve, shape (rows, items,
    4), then the item's variance and its residual. A skipped item has zeros."""
    seen = ~np.isnan(y)
    terms, y = terms.swapaxes(0, 1) * seen, np.nan_to_num(y)
    waves, weighted, (squares, variances, means) = np.split(terms, 3)
    spread = y**2 * waves[0] - 2 * y * weighted[0] + squares
    return np.stack([*(y * waves - weighted), spread], axis=2), variances, y - means


def mean_products(
    means: Floats, pairs: tuple[Integers, Integers], y: Floats, patch: Patch
) -> list[Floats]:
    """The posterior mean of the product of each pair's residuals; zero if one was skipped.

    That is the product of their means, and the covariance of the items' expected answers.
    """
    means, shares, y = means.take(patch.nodes, axis=1), patch.shares, y[patch.rows]
    middles = means @ shares.mean(axis=0)  # about which float32 loses least
    means -= middles[:, None]
    seen, own = ~np.isnan(y), shares @ means.T
    errors, products = np.nan_to_num(y - middles - own), np.empty((len(y), len(pairs[0])))
    step = max(CACHED // len(patch.nodes), 1)
    for some in (slice(low, low + step) for low in range(0, products.shape[1], step)):
        first, second = (items[some] for items in pairs)
        covariances = shares @ (means[first] * means[second]).T - own[:, first] * own[:, second]
        covariances *= seen[:, first] & seen[:, second]
        products[:, some] = errors[:, first] * errors[:, second] + covariances
    return [products]
