"""Normal waves that each person answered at their own times: y = Xβ + ZLu + e, with u ~ N(0, I).

A row holds the waves, all on one scale, and then their times. All that the likelihood needs of it
are the products of [X y] with itself, so the cost does not grow with the number of waves.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from latentia.engine.algebra import LOG_2PI, invert, linear_pass, width_of
from latentia.engine.protocols import Booleans, Floats, Pass
from latentia.families.growth.normal import GrowthGaussian, GrowthParams


@dataclass(frozen=True)
class IndividualGrowth(GrowthGaussian):
    """Its `moments` are those at the shape's times. All waves have one residual variance.

    With v = (u, 1), twice the negative log-density of y and u is v′Bv, and B is linear in the
    features. The natural parameters are those of B, and the statistics E vv′ times the features.
    """

    feature_set: ClassVar[str] = "products at own times"
    is_quadratic: ClassVar[bool] = False

    @property
    def common(self) -> Booleans:
        return np.zeros(width_of(self), dtype=bool)

    def matrix(self, features: Any) -> None:
        return None

    def prepare(self, rows: Floats) -> Any:
        y, times = np.hsplit(rows.astype(float), 2)
        terms = self.shape.at(times.ravel()) @ self.shape.to_terms
        both = np.nan_to_num(np.dstack([terms.reshape(*y.shape, -1), y])) * ~np.isnan(y)[..., None]
        products = (both.mT @ both).reshape(len(y), -1)
        counts = np.count_nonzero(~np.isnan(y), axis=1)
        return np.vstack([products.T, counts, np.ones(len(y))]).astype(rows.dtype)

    def natural(self, params: GrowthParams) -> Floats:
        w, variances = self._residual_map(params), params.roots[..., -1] ** 2
        lead, size = w.shape[:2], w.shape[-1]
        natural = np.zeros((*lead, size, size, w.shape[2] ** 2 + 2))
        squares = np.einsum("skia,skjb,sk->skabij", w, w, 1 / variances)
        natural[..., :-2] = squares.reshape(*lead, size, size, -1)
        natural[..., -1, -1, -2] = np.log(variances) + LOG_2PI
        natural[..., :-1, :-1, -1] = np.eye(size - 1)
        return natural.reshape(*lead, -1)

    def forward(self, natural: Floats, features: Any) -> Pass:
        size, lead = self.shape.n_random + 1, natural.shape[:2]
        by_entry = natural.reshape(-1, size * size, len(features)).swapaxes(0, 1)
        matrix, collect = linear_pass(by_entry, features)
        matrix, volume = matrix.reshape(size, size, *lead, -1), 0
        for j in range(size - 1):  # sweeping integrates u out, and leaves its moments behind
            pivot, row = matrix[j, j].copy(), matrix[j].copy()
            column = row / pivot
            matrix -= column[:, None] * row
            matrix[j] = matrix[:, j] = column
            matrix[j, j], volume = -1 / pivot, volume + np.log(pivot)
        log_density = -0.5 * (matrix[-1, -1] + volume)

        def statistics(posteriors: Floats) -> Floats:
            means = -matrix[-1]
            means[-1] = 1
            moments = means[:, None] * means
            moments[:-1, :-1] -= matrix[:-1, :-1]
            return collect(moments * posteriors).swapaxes(0, 1).reshape(natural.shape)

        return Pass(log_density, statistics)

    def improve(self, params: GrowthParams, statistics: Floats) -> GrowthParams:
        """A regression on X and Zu. Then u is given its own mean and covariance, which are moved
        into β and L (Liu, Rubin and Wu's parameter expansion); plain EM would crawl."""
        squares, counts, moments = self._sums(statistics)
        slopes, fixed = self._linear
        weighted = slopes.mT @ (squares / params.roots[..., -1, None, None] ** 2)
        normal = (weighted @ slopes).sum(axis=1) + 1e-9 * np.eye(slopes.shape[-1])
        linear = -invert(normal)[0] @ (weighted @ fixed[..., None]).sum(axis=1)
        w = (slopes @ linear[:, None])[..., 0] + fixed
        misfit = np.vecdot(w, (squares @ w[..., None])[..., 0])
        variances = self._pooled(misfit, self.equal_residuals) / self._pooled(
            counts, self.equal_residuals
        )

        size, w = self.shape.n_random, -w.reshape(*w.shape[:2], self.shape.size + 1, -1)
        sizes, root = moments[..., -1:, -1:], w[..., :-1, :-1]
        means = moments[..., :-1, -1:] / sizes
        coefficients = w[..., :-1, -1] + (root @ means)[..., 0]
        scatter = self._pooled(
            moments[..., :-1, :-1] - sizes * means * means.mT, self.equal_effects
        )
        root = root[..., :size, :] @ _cholesky(scatter / self._pooled(sizes, self.equal_effects))
        deviations = np.sqrt(variances)[..., None].repeat(len(self.centre), axis=-1)
        return GrowthParams(
            coefficients, np.concatenate([root[..., *self._triangle], deviations], -1)
        )

    def score(self, params: GrowthParams, statistics: Floats) -> Floats:
        squares, counts, _ = self._sums(statistics)
        w, deviations = self._residual_map(params), params.roots[..., -1]
        w = w.reshape(*w.shape[:2], -1)
        pulled = (squares @ w[..., None])[..., 0] / deviations[..., None] ** 2
        linear = -np.einsum("ski,kip->sp", pulled, self._linear[0])
        spread = (np.vecdot(pulled, w) - counts) / deviations
        return np.hstack(
            [linear, spread.sum(axis=1, keepdims=True) if self.equal_residuals else spread]
        )

    def _residual_map(self, params: GrowthParams) -> Floats:
        """W, such that the residuals are [X y] W v."""
        w = np.zeros((*params.roots.shape[:2], self.shape.size + 1, self.shape.n_random + 1))
        w[..., :-1, -1], w[..., -1, -1] = -params.coefficients, 1
        w[..., *self._triangle] = -params.roots[..., : len(self._triangle[0])]
        return w

    @cached_property
    def _linear(self) -> tuple[Floats, Floats]:
        """Each component's flattened W is linear in all parameters but the residuals' roots."""
        count = self.n_parameters - (1 if self.equal_residuals else self.n_components)
        points = np.eye(count + 1, self.n_parameters, -1)
        w = self._residual_map(self.unpack(points)).reshape(count + 1, self.n_components, -1)
        return (w[1:] - w[0]).transpose(1, 2, 0), w[0]

    def _sums(self, statistics: Floats) -> tuple[Floats, Floats, Floats]:
        """The sum of squared residuals as a quadratic form in W, the answers' number, and Σvv′."""
        lead, size, width = statistics.shape[:2], self.shape.n_random + 1, self.shape.size + 1
        sums = statistics.reshape(*lead, size, size, -1)
        squares = (
            sums[..., :-2].reshape(*lead, size, size, width, width).transpose(0, 1, 4, 2, 5, 3)
        )
        return squares.reshape(*lead, size * width, -1), sums[..., -1, -1, -2], sums[..., -1]

    @staticmethod
    def _pooled(values: Floats, equal: bool) -> Floats:
        return np.broadcast_to(values.sum(axis=1, keepdims=True), values.shape) if equal else values


def _cholesky(matrices: Floats) -> Floats:
    """A start that has collapsed gets NaN, where LAPACK would give up on all."""
    rest, root = matrices.copy(), np.zeros_like(matrices)
    for j in range(matrices.shape[-1]):
        root[..., j:, j] = column = rest[..., j:, j] / np.sqrt(rest[..., j, j, None])
        rest[..., j:, j:] -= column[..., None] * column[..., None, :]
    return root
