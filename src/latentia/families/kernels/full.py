"""The steps of `FullGaussian`, whose components share one covariance matrix or none of it."""

from typing import NamedTuple

import numpy as np

from latentia.engine.algebra import LOG_2PI
from latentia.engine.compute.compiling import compiled, inner
from latentia.engine.protocols import Booleans, Floats, Integers

Params = tuple[Floats, Floats]


class FullSteps(NamedTuple):
    """Parameters are the means and the matrices, of which a shared one is held once."""

    n_components: int
    places: Integers  # of each cell of each matrix among the family's packed parameters
    products: Integers  # of each yᵢyⱼ among the features
    floor: Floats  # which a valid matrix exceeds in every direction

    @compiled
    def unpack(self, theta: Floats, first: int) -> Params:
        own, d, _ = self.places.shape
        means = np.empty((len(theta), self.n_components, d))
        matrices = np.empty((len(theta), own, d, d))
        for start in range(len(theta)):
            for k in range(self.n_components):
                for i in range(d):
                    means[start, k, i] = theta[start, first + k * d + i]
                    for j in range(d if k < own else 0):
                        matrices[start, k, i, j] = theta[start, first + self.places[k, i, j]]
        return means, matrices

    @compiled
    def pack(self, params: Params, theta: Floats, first: int) -> None:
        (means, matrices), (own, d, _) = params, self.places.shape
        for start in range(len(theta)):
            for k in range(self.n_components):
                for i in range(d):
                    theta[start, first + k * d + i] = means[start, k, i]
                    for j in range(i, d if k < own else 0):
                        theta[start, first + self.places[k, i, j]] = matrices[start, k, i, j]

    @compiled
    def natural(self, params: Params) -> Floats:
        (means, matrices), (own, d, _) = params, self.places.shape
        natural = np.empty((len(means), self.n_components, (d + 1) * (d + 2) // 2))
        precision, log_determinant = np.empty((d, d)), 0.0
        for start in range(len(means)):
            for k in range(self.n_components):
                if k < own:
                    log_determinant = _invert(matrices[start, k], precision)
                total = log_determinant + d * LOG_2PI
                for i in range(d):
                    slope = 0.0
                    for j in range(d):
                        slope += precision[i, j] * means[start, k, j]
                    natural[start, k, 1 + i], total = slope, total + slope * means[start, k, i]
                    for j in range(i, d):
                        share = -0.5 if i == j else -1.0
                        natural[start, k, self.products[i, j]] = share * precision[i, j]
                natural[start, k, 0] = -0.5 * total
        return natural

    def improve(self, params: Params, statistics: Floats) -> Params:
        return observed_moments(statistics, self.products, len(self.places) == 1)

    @compiled
    def valid(self, params: Params) -> Booleans:
        matrices, (own, d, _) = params[1], self.places.shape
        valid, excess = np.ones(len(matrices), np.bool_), np.empty((d, d))
        for start in range(len(matrices)):
            for k in range(own):
                for i in range(d):
                    for j in range(d):
                        excess[i, j] = matrices[start, k, i, j] - self.floor[i, j]
                for i in range(d):  # Gauss's elimination, whose pivots must all be positive
                    valid[start] &= 0 < excess[i, i] < np.inf
                    for a in range(i + 1, d):
                        factor = excess[i, a] / excess[i, i]
                        for b in range(np.uintp(a), np.uintp(d)):
                            excess[a, b] -= factor * excess[i, b]
        return valid


@compiled
def observed_moments(statistics: Floats, products: Integers, pooled: bool) -> Params:
    """Each component's means, and its covariance matrix or the ``pooled`` one."""
    (count, components, _), d = statistics.shape, len(products)
    own = 1 if pooled else components
    means, matrices = np.empty((count, components, d)), np.zeros((count, own, d, d))
    for start in range(count):
        everyone = 0.0
        for k in range(components):
            everyone += statistics[start, k, 0]
        for k in range(components):
            size, m = statistics[start, k, 0], min(k, own - 1)
            share = 1 / (everyone if own == 1 else size)
            for i in range(d):
                means[start, k, i] = statistics[start, k, 1 + i] / size
                for j in range(i + 1):
                    centre = statistics[start, k, 1 + j] * means[start, k, i]
                    scatter = statistics[start, k, products[j, i]] - centre
                    matrices[start, m, i, j] += share * scatter
                    matrices[start, m, j, i] = matrices[start, m, i, j]
    return means, matrices


@inner
def _invert(matrix: Floats, inverse: Floats) -> float:
    """By Gauss and Jordan. The log-determinant is NaN unless the matrix is positive definite."""
    d, log_determinant = len(matrix), 0.0
    for i in range(d):
        for j in range(d):
            inverse[i, j] = matrix[i, j]
    for i in range(d):
        log_determinant += np.log(inverse[i, i])
        pivot, inverse[i, i] = 1 / inverse[i, i], 1.0
        for b in range(d):
            inverse[i, b] *= pivot
        for a in range(d):
            if a != i:
                factor, inverse[a, i] = inverse[a, i], 0.0
                for b in range(d):
                    inverse[a, b] -= factor * inverse[i, b]
    return log_determinant
