"""Normal indicators that are independent within each component."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from latentia.engine.algebra import LOG_2PI, Linear, ParameterLayout, plain_floats
from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.families.guard import COLLAPSED, PEOPLE_PER_PARAMETER, TIGHT


class DiagonalParams(NamedTuple):
    means: Floats  # (starts, components, items)
    variances: Floats  # the same shape


@dataclass(frozen=True)
class DiagonalGaussian(Linear):
    """Works on standardised indicators. Features are [1, y, y², is missing]."""

    n_components: int
    n_items: int
    equal_variances: bool

    feature_set: ClassVar[str] = "diagonal moments"

    @cached_property
    def layout(self) -> ParameterLayout:
        segments = (self.n_items, False), (self.n_items, self.equal_variances)
        return ParameterLayout(self.n_components, segments)

    @property
    def n_parameters(self) -> int:
        return self.layout.size

    @cached_property
    def common(self) -> Booleans:
        return np.repeat([False, False, self.equal_variances, False], [1, *[self.n_items] * 3])

    def prepare(self, rows: Floats) -> Floats:
        d, has_gaps = self.n_items, np.isnan(rows).any()
        features = np.empty((1 + (2 + has_gaps) * d, len(rows)), rows.dtype)
        y = features[1 : 1 + d]
        features[0], y[:] = 1, rows.T
        if has_gaps:
            features[1 + 2 * d :] = gaps = np.isnan(y)
            y[gaps] = 0
        np.square(y, out=features[1 + d : 1 + 2 * d])
        return features

    def neutral(self) -> DiagonalParams:
        shape = 1, self.n_components, self.n_items
        return DiagonalParams(np.zeros(shape), np.ones(shape))

    def pack(self, params: DiagonalParams) -> Floats:
        return self.layout.pack(params.means, np.log(params.variances))

    def unpack(self, theta: Floats) -> DiagonalParams:
        means, log_variances = self.layout.unpack(theta)
        return DiagonalParams(means, np.exp(log_variances))

    def natural(self, params: DiagonalParams) -> Floats:
        means, variances = params
        slopes = means / variances
        # A missing answer takes its item's constant out again.
        constants = 0.5 * (means * slopes + np.log(variances) + LOG_2PI)
        total = -np.einsum("ski->sk", constants)[..., None]  # faster than `sum` on a short axis
        return np.concatenate([total, slopes, -0.5 / variances, constants], axis=-1)

    @cached_property
    def steps(self) -> Any:
        from latentia.families.kernels.diagonal import DiagonalSteps  # Numba is slow to import

        return DiagonalSteps(int(self.n_components), int(self.n_items), bool(self.equal_variances))

    def improve(self, params: DiagonalParams, statistics: Floats) -> DiagonalParams:
        return self._improved(self.steps, *params, statistics)

    def around(self, means: Floats, variances: Floats, statistics: Floats) -> DiagonalParams:
        """The M-step for the ``variances`` alone."""
        return self._improved(self.steps._replace(fixed_means=True), means, variances, statistics)

    def score(self, params: DiagonalParams, statistics: Floats) -> Floats:
        means, variances = params
        answered, sums, squares = self.moment_sums(statistics)
        scatter = squares - 2 * means * sums + answered * means**2
        return self.layout.pack_gradient(
            (sums - answered * means) / variances, 0.5 * (scatter / variances - answered)
        )

    def valid(self, params: DiagonalParams) -> Booleans:
        return params.variances.min(axis=(1, 2)) >= COLLAPSED

    def spurious(self, params: DiagonalParams, sizes: Floats) -> Booleans:
        thin = sizes < PEOPLE_PER_PARAMETER * 2 * self.n_items
        tight = params.variances.min(axis=2) < TIGHT
        return (thin & tight).any(axis=1) & (not self.equal_variances)

    def pinned(self, params: DiagonalParams) -> Booleans:
        return np.zeros(self.n_parameters, dtype=bool)

    def sample(
        self, params: DiagonalParams, components: Integers, rng: np.random.Generator
    ) -> Floats:
        return rng.normal(params.means[0, components], np.sqrt(params.variances[0, components]))

    def moments(self, params: DiagonalParams) -> tuple[Floats, Floats]:
        """Return the means and the full covariance matrices."""
        return params.means, params.variances[..., None] * np.eye(self.n_items)

    def from_moments(self, means: Floats, covariances: Floats) -> DiagonalParams:
        return DiagonalParams(means, np.diagonal(covariances, axis1=-2, axis2=-1))

    def from_sums(self, sizes: Floats, sums: Floats, products: Floats) -> Floats:
        """The statistics of complete rows, from their Σ1, Σy and Σyy′."""
        squares = np.diagonal(products, axis1=-2, axis2=-1)
        return np.concatenate([sizes, sums, squares, np.zeros_like(sums)], axis=-1)

    def shifted(self, statistics: Floats, shifts: Floats) -> Floats:
        """The statistics of the same answers with ``shifts`` added."""
        answered, sums, squares = self.moment_sums(statistics)
        moved = sums + shifts * answered
        gaps = statistics[..., -self.n_items :]
        parts = statistics[..., :1], moved, squares + shifts * (sums + moved), gaps
        return np.concatenate(parts, axis=-1)

    def moment_sums(self, statistics: Floats) -> tuple[Floats, Floats, Floats]:
        """Each item's Σ1, Σy and Σy² over those who answered it."""
        d = self.n_items
        sums, squares, gaps = (statistics[..., 1 + i * d : 1 + (i + 1) * d] for i in range(3))
        return np.maximum(statistics[..., :1] - gaps, 0), sums, squares

    def _improved(
        self, steps: Any, means: Floats, variances: Floats, statistics: Floats
    ) -> DiagonalParams:
        own = variances[:, :1] if self.equal_variances else variances
        means, own = steps.improve(
            (plain_floats(means), plain_floats(own)), plain_floats(statistics)
        )
        return DiagonalParams(means, own.repeat(means.shape[1] // own.shape[1], axis=1))
