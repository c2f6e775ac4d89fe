"""Normal indicators that may covary within each component."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from latentia.engine.algebra import ParameterLayout, invert, is_positive_definite, plain_floats
from latentia.engine.compute.gaps import product_index
from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.families.covariance_steps import step_sharing_covariances, step_sharing_variances
from latentia.families.guard import COLLAPSED, PEOPLE_PER_PARAMETER, TIGHT
from latentia.families.quadratic import Quadratic, normal_natural


class FullParams(NamedTuple):
    means: Floats  # (starts, components, items)
    covariances: Floats  # (starts, components, items, items), variances included


@dataclass(frozen=True)
class FullGaussian(Quadratic):
    """Works on standardised indicators. Equal covariances are covariances, not correlations."""

    n_components: int
    n_items: int
    equal_variances: bool
    equal_covariances: bool
    total: Floats = field(compare=False)  # the whole sample's covariance, for the guard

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
        d = self.n_items
        return np.repeat([False, self._pooled], [1 + d, d * (d + 1) // 2])

    def neutral(self) -> FullParams:
        shape = 1, self.n_components, self.n_items
        return FullParams(np.zeros(shape), np.tile(self.total, (*shape[:2], 1, 1)))

    def pack(self, params: FullParams) -> Floats:
        return self.layout.pack(params.means, *self._entries(params.covariances))

    def unpack(self, theta: Floats) -> FullParams:
        means, variances, covariances = self.layout.unpack(theta)
        entries = np.concatenate([self._own(variances), self._own(covariances)], axis=-1)
        return self._with(means, entries.take(self._places, axis=-1))

    def natural(self, params: FullParams) -> Floats:
        return normal_natural(params.means, self._own(params.covariances))

    @cached_property
    def steps(self) -> Any:
        from latentia.families.kernels.full import FullSteps  # Numba is slow to import

        if self.equal_variances != self.equal_covariances:
            return None
        _, *parts = self.layout.unpack(np.arange(self.n_parameters)[None])
        places = self._own(np.concatenate(parts, axis=-1))[0].take(self._places, axis=-1)
        floor = plain_floats(COLLAPSED * self.total)
        return FullSteps(int(self.n_components), places, product_index(self.n_items), floor)

    def improve(self, params: FullParams, statistics: Floats) -> FullParams:
        from latentia.families.kernels.full import observed_moments

        products = product_index(self.n_items)
        means, observed = observed_moments(plain_floats(statistics), products, bool(self._pooled))
        if self.n_components == 1 or self.equal_variances == self.equal_covariances:
            return self._with(means, observed)
        sizes = statistics[..., 0]
        step = step_sharing_variances if self.equal_variances else step_sharing_covariances
        return FullParams(means, step(params.covariances, observed, sizes))

    def score(self, params: FullParams, statistics: Floats) -> Floats:
        precision = invert(self._own(params.covariances))[0]
        sizes = statistics[..., :1]
        residuals = statistics[..., 1 : 1 + self.n_items] - sizes * params.means
        excess = self.scatter(params.means, statistics) - sizes[..., None] * params.covariances
        variances, covariances = self._entries(precision @ excess @ precision)
        means = (precision @ residuals[..., None])[..., 0]
        return self.layout.pack_gradient(means, variances / 2, covariances)

    def valid(self, params: FullParams) -> Booleans:
        return np.all(self.wider_than(COLLAPSED, params), axis=1)

    def spurious(self, params: FullParams, sizes: Floats) -> Booleans:
        if self._pooled:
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

    @property
    def _pooled(self) -> bool:
        return self.equal_variances and self.equal_covariances

    def _own(self, by_component: Floats) -> Floats:
        """The first component's stands for all, where they share one matrix."""
        return by_component[:, :1] if self._pooled else by_component

    def _with(self, means: Floats, own: Floats) -> FullParams:
        shape = *means.shape, self.n_items
        return FullParams(means, own if own.shape == shape else np.broadcast_to(own, shape))

    @cached_property
    def _places(self) -> Integers:
        """Where each cell of a matrix stands among the variances and then the covariances."""
        places, (i, j) = np.diag(np.arange(self.n_items)), self._pairs
        places[i, j] = places[j, i] = self.n_items + np.arange(len(i))
        return places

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
        return np.broadcast_to(
            is_positive_definite(self._own(params.covariances) - share * self.total),
            params.means.shape[:2],
        )
