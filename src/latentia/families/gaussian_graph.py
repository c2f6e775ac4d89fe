"""Normal indicators that form a Bayesian network: each is regressed on its parents."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from latentia.engine.algebra import ParameterLayout, invert
from latentia.engine.protocols import Floats, Integers
from latentia.families import graph
from latentia.families.full_gaussian import FullGaussian, FullParams


@dataclass(frozen=True)
class GaussianGraph(FullGaussian):
    """Parameters are the implied moments, packed as means, log residual variances and slopes.

    The components share both residual variances and slopes, or neither.
    """

    parents: graph.Parents

    steps: ClassVar[None] = None

    @cached_property
    def layout(self) -> ParameterLayout:
        d, shared = self.n_items, self.equal_variances
        return ParameterLayout(
            self.n_components, ((d, False), (d, shared), (len(self._edges[0]), shared))
        )

    def pack(self, params: FullParams) -> Floats:
        to_residual, variances = self._regressions(params.covariances)
        return self.layout.pack(params.means, np.log(variances), -to_residual[..., *self._edges])

    def unpack(self, theta: Floats) -> FullParams:
        means, log_variances, slopes = self.layout.unpack(theta)
        to_residual = np.tile(np.eye(self.n_items), (*means.shape[:2], 1, 1))
        to_residual[..., *self._edges] = -slopes
        return FullParams(means, self._implied(to_residual, np.exp(log_variances)))

    def improve(self, params: FullParams, statistics: Floats) -> FullParams:
        means, observed = super().improve(params, statistics)
        return FullParams(means, self._implied(*self._regressions(observed)))

    def score(self, params: FullParams, statistics: Floats) -> Floats:
        to_residual, variances = self._regressions(params.covariances)
        sizes, weighted = statistics[..., :1], to_residual / variances[..., None]
        residuals = statistics[..., 1 : 1 + self.n_items] - sizes * params.means
        cross = weighted @ self.scatter(params.means, statistics)
        return self.layout.pack_gradient(
            (to_residual.mT @ weighted @ residuals[..., None])[..., 0],
            (np.vecdot(cross, to_residual) - sizes) / 2,
            cross[..., *self._edges],
        )

    @cached_property
    def _edges(self) -> tuple[Integers, Integers]:
        """The children, and their parents."""
        pairs = [(j, parent) for j, parents in enumerate(self.parents) for parent in parents]
        children, parents = np.array(pairs, dtype=np.intp).reshape(-1, 2).T
        return children, parents

    def _regressions(self, covariances: Floats) -> tuple[Floats, Floats]:
        """The matrix that takes indicators to their residuals, and the residuals' variances."""
        to_residual = np.tile(np.eye(self.n_items), (*covariances.shape[:2], 1, 1))
        for j, given in enumerate(self.parents):
            if given:
                columns = covariances[..., given]
                inverse = invert(columns[..., given, :])[0]
                to_residual[..., j, given] = -np.vecdot(inverse, columns[..., [j], :])
        return to_residual, np.vecdot(to_residual @ covariances, to_residual)

    def _implied(self, to_residual: Floats, variances: Floats) -> Floats:
        loadings = np.sqrt(variances)[..., None] * np.eye(self.n_items)
        for j in graph.parents_first(self.parents):
            for parent in self.parents[j]:
                loadings[..., j, :] -= to_residual[..., j, parent, None] * loadings[..., parent, :]
        return loadings @ loadings.mT
