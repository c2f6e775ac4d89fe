"""Each possible answer less its expectation at each node, and the functions of that."""

from functools import cached_property

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.special import ndtr

from latentia.engine.protocols import Floats
from latentia.families.item_response import ItemResponse
from latentia.gates.quadrature import normal_weights
from latentia.models.irt.information import log_derivatives
from latentia.models.irt.posteriors import by_answer


class NodeResiduals:
    """What score tests average over people's posteriors, which depends on the model alone."""

    def __init__(self, family: ItemResponse, table: Floats) -> None:
        self.family, self.table = family, table
        self.shares = np.exp(family.curves(table, family.nodes).logs[0])
        credit = np.arange(self.shares.shape[1])[:, None]
        errors = credit - (credit * self.shares).sum(axis=1, keepdims=True)
        self.errors = errors[family.categories.item, family.categories.code]
        self.variances = (errors**2 * self.shares).sum(axis=1)

    @cached_property
    def linear(self) -> tuple[Floats, Floats]:
        """Under the model: each item's SD, and its answers' correlations with the traits."""
        nodes = self.family.nodes
        means, prior = -self.errors[self.family.categories.first], normal_weights(nodes)
        spread = np.sqrt((self.variances + means**2) @ prior - (means @ prior) ** 2)
        return spread, means * prior @ nodes / spread[:, None]

    @cached_property
    def by_answer(self) -> Floats:
        """Four departures from the curve, the variance, the residual, and the item's scores."""
        item = self.family.categories.item
        errors, variances = self.errors[:, None], self.variances[item, None]
        waves = self._waves[item, 1:4]
        parts = [errors * waves, (errors**2 - variances) * waves[:, :1], variances, errors]
        return by_answer([*parts, log_derivatives(self.family, self.table)], np.float32)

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
