"""Normal indicators whose means also depend linearly on covariates: μₖ + Bₖz."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from latentia.engine.algebra import ParameterLayout, invert
from latentia.engine.compute.gaps import product_index
from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.families.diagonal_gaussian import DiagonalGaussian
from latentia.families.full_gaussian import FullGaussian
from latentia.families.quadratic import Quadratic, normal_natural


class RegressionParams(NamedTuple):
    residual: Any  # the residual family's parameters; its means are the intercepts
    slopes: Floats  # (starts, components, items, covariates)


@dataclass(frozen=True)
class GaussianRegression(Quadratic):
    """Rows hold the indicators, which may be missing, and then the covariates, which may not.

    The log-density is quadratic in the whole row, so the pass is that of a normal density.
    """

    residual: DiagonalGaussian | FullGaussian
    n_covariates: int
    equal_slopes: bool

    @property
    def n_components(self) -> int:
        return self.residual.n_components

    @cached_property
    def layout(self) -> ParameterLayout:
        width = self.residual.n_items * self.n_covariates
        return ParameterLayout(self.n_components, [(width, self.equal_slopes)])

    @property
    def n_parameters(self) -> int:
        return self.residual.n_parameters + self.layout.size

    def neutral(self) -> RegressionParams:
        return self.without_effects(self.residual.neutral())

    def without_effects(self, residual: Any) -> RegressionParams:
        return RegressionParams(residual, np.zeros((*residual.means.shape, self.n_covariates)))

    def pack(self, params: RegressionParams) -> Floats:
        return np.hstack([self.residual.pack(params.residual), self.layout.pack(params.slopes)])

    def unpack(self, theta: Floats) -> RegressionParams:
        split = self.residual.n_parameters
        residual, (slopes,) = (
            self.residual.unpack(theta[:, :split]),
            self.layout.unpack(theta[:, split:]),
        )
        return RegressionParams(residual, slopes.reshape(*residual.means.shape, -1))

    def natural(self, params: RegressionParams) -> Floats:
        moments = self.residual.moments(params.residual)
        return normal_natural(*moments, self._to_residual(params.slopes))

    def improve(self, params: RegressionParams, statistics: Floats) -> RegressionParams:
        """Improve the residual family for the given slopes. Those are left to the gradient."""
        residual = self.residual.improve(params.residual, self._residual(params, statistics)[0])
        return params._replace(residual=residual)

    def score(self, params: RegressionParams, statistics: Floats) -> Floats:
        sums, cross = self._residual(params, statistics)
        precision = invert(self.residual.moments(params.residual)[1])[0]
        slopes = self.layout.pack_gradient(precision @ cross)
        return np.hstack([self.residual.score(params.residual, sums), slopes])

    def valid(self, params: RegressionParams) -> Booleans:
        return self.residual.valid(params.residual)

    def spurious(self, params: RegressionParams, sizes: Floats) -> Booleans:
        return self.residual.spurious(params.residual, sizes)

    def pinned(self, params: RegressionParams) -> Booleans:
        return np.zeros(self.n_parameters, dtype=bool)

    def sample(
        self, params: RegressionParams, components: Integers, rng: np.random.Generator
    ) -> Floats:
        """Draw the indicators of people whose covariates are zero."""
        return self.residual.sample(params.residual, components, rng)

    def _to_residual(self, slopes: Floats) -> Floats:
        """The matrix that takes a row (y, z) to y - Bz."""
        d = self.residual.n_items
        return np.concatenate([np.broadcast_to(np.eye(d), (*slopes.shape[:-1], d)), -slopes], -1)

    def _residual(self, params: RegressionParams, statistics: Floats) -> tuple[Floats, Floats]:
        """The statistics of y - Bz, and the sum of (y - Bz - μ)z′."""
        d = self.residual.n_items
        width, to_residual = d + self.n_covariates, self._to_residual(params.slopes)
        sums = statistics[..., 1 : 1 + width, None]
        products = to_residual @ statistics[..., product_index(width)]
        moments = statistics[..., :1], (to_residual @ sums)[..., 0], products @ to_residual.mT
        cross = products[..., d:] - params.residual.means[..., None] * sums.mT[..., d:]
        return self.residual.from_sums(*moments), cross
