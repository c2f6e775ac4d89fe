"""Normal indicators that may covary within each component."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from latentia.engine.algebra import ParameterLayout, invert
from latentia.engine.protocols import Booleans, Floats, Integers, Pass
from latentia.families.covariance_steps import step_sharing_covariances, step_sharing_variances
from latentia.families.guard import COLLAPSED, PEOPLE_PER_PARAMETER, TIGHT
from latentia.families.quadratic import (
    QuadraticFeatures,
    normal_natural,
    product_index,
    quadratic_features,
    quadratic_pass,
)


class FullParams(NamedTuple):
    means: Floats  # (starts, components, items)
    covariances: Floats  # (starts, components, items, items), variances included


@dataclass(frozen=True)
class FullGaussian:
    """Works on standardised indicators. Equal covariances are covariances, not correlations."""

    n_components: int
    n_items: int
    equal_variances: bool
    equal_covariances: bool
    total: Floats = field(compare=False)  # the whole sample's covariance, for the guard

    feature_set: ClassVar[str] = "full moments"

    @cached_property
    def layout(self) -> ParameterLayout:
        d = self.n_items
        segments = (d, False), (d, self.equal_variances), (d * (d - 1) // 2, self.equal_covariances)
        return ParameterLayout(self.n_components, segments)

    @property
    def n_parameters(self) -> int:
        return self.layout.size

    @cached_property
    def common(self) -> Booleans:
        d, pooled = self.n_items, self.equal_variances and self.equal_covariances
        return np.repeat([False, pooled], [1 + d, d * (d + 1) // 2])

    def prepare(self, rows: Floats) -> QuadraticFeatures:
        return quadratic_features(rows)

    def neutral(self) -> FullParams:
        shape = 1, self.n_components, self.n_items
        return FullParams(np.zeros(shape), np.tile(self.total, (*shape[:2], 1, 1)))

    def pack(self, params: FullParams) -> Floats:
        return self.layout.pack(params.means, *self._entries(params.covariances))

    def unpack(self, theta: Floats) -> FullParams:
        means, variances, covariances = self.layout.unpack(theta)
        matrices = variances[..., None] * np.eye(self.n_items)
        i, j = self._pairs
        matrices[..., i, j] = matrices[..., j, i] = covariances
        return FullParams(means, matrices)

    def natural(self, params: FullParams) -> Floats:
        return normal_natural(params.means, params.covariances)

    def forward(self, natural: Floats, features: QuadraticFeatures) -> Pass:
        return quadratic_pass(natural, features)

    def matrix(self, features: QuadraticFeatures) -> Floats | None:
        return None if features.gaps else features.products

    def improve(self, params: FullParams, statistics: Floats) -> FullParams:
        sizes = statistics[..., 0]
        means = statistics[..., 1 : 1 + self.n_items] / sizes[..., None]
        scatter = self.scatter(means, statistics)
        if self.equal_variances and self.equal_covariances:
            pooled = scatter.sum(axis=1) / sizes.sum(axis=1)[:, None, None]
            return FullParams(means, pooled[:, None].repeat(self.n_components, axis=1))
        observed = scatter / sizes[..., None, None]
        if self.n_components == 1 or not (self.equal_variances or self.equal_covariances):
            return FullParams(means, observed)
        step = step_sharing_variances if self.equal_variances else step_sharing_covariances
        return FullParams(means, step(params.covariances, observed, sizes))

    def score(self, params: FullParams, statistics: Floats) -> Floats:
        precision = invert(params.covariances)[0]
        sizes = statistics[..., :1]
        residuals = statistics[..., 1 : 1 + self.n_items] - sizes * params.means
        excess = self.scatter(params.means, statistics) - sizes[..., None] * params.covariances
        variances, covariances = self._entries(precision @ excess @ precision)
        means = (precision @ residuals[..., None])[..., 0]
        return self.layout.pack_gradient(means, variances / 2, covariances)

    def valid(self, params: FullParams) -> Booleans:
        return np.all(self.wider_than(COLLAPSED, params), axis=1)

    def spurious(self, params: FullParams, sizes: Floats) -> Booleans:
        if self.equal_variances and self.equal_covariances:
            return np.zeros(len(sizes), dtype=bool)
        unshared = sum(width for width, shared in self.layout.segments if not shared)
        thin = sizes < PEOPLE_PER_PARAMETER * unshared
        return np.any(thin & ~self.wider_than(TIGHT, params), axis=1)

    def pinned(self, params: FullParams) -> Booleans:
        return np.zeros(self.n_parameters, dtype=bool)

    def sample(self, params: FullParams, components: Integers, rng: np.random.Generator) -> Floats:
        rows = rng.standard_normal((len(components), self.n_items))
        for k, root in enumerate(np.linalg.cholesky(params.covariances[0])):
            rows[components == k] = rows[components == k] @ root.T + params.means[0, k]
        return rows

    def moments(self, params: FullParams) -> tuple[Floats, Floats]:
        """Return the means and the full covariance matrices."""
        return params.means, params.covariances

    def from_moments(self, means: Floats, covariances: Floats) -> FullParams:
        return FullParams(means, covariances)

    def from_sums(self, sizes: Floats, sums: Floats, products: Floats) -> Floats:
        """The statistics of complete rows, from their Σ1, Σy and Σyy′."""
        i, j = np.triu_indices(self.n_items)
        return np.concatenate([sizes, sums, products[..., i, j]], axis=-1)

    @cached_property
    def _pairs(self) -> tuple[Integers, Integers]:
        return np.triu_indices(self.n_items, 1)

    def _entries(self, matrices: Floats) -> tuple[Floats, Floats]:
        i, j = self._pairs
        return np.diagonal(matrices, axis1=-2, axis2=-1), matrices[..., i, j]

    def scatter(self, means: Floats, statistics: Floats) -> Floats:
        """The weighted sum of (y - mean)(y - mean)′."""
        half = statistics[..., 1 : 1 + self.n_items] - statistics[..., :1] * means / 2
        cross = half[..., None] * means[..., None, :]
        return statistics[..., product_index(self.n_items)] - cross - cross.mT

    def wider_than(self, share: float, params: FullParams) -> Booleans:
        """Whether each component's tightness exceeds ``share``; cheaper than eigenvalues."""
        return np.isfinite(invert(params.covariances - share * self.total)[1])
