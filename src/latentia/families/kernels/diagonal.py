"""The steps of `DiagonalGaussian`. Parameters are the means and the variances."""

from typing import NamedTuple

import numpy as np

from latentia.engine.algebra import LOG_2PI
from latentia.engine.compute.compiling import compiled
from latentia.engine.compute.lanes import exp_of, log_of
from latentia.engine.protocols import Booleans, Floats
from latentia.families.guard import COLLAPSED, NOBODY

Params = tuple[Floats, Floats]


class DiagonalSteps(NamedTuple):
    """Equal variances are held once, as if of the first component."""

    n_components: int
    n_items: int
    equal_variances: bool
    fixed_means: bool = False

    @compiled
    def unpack(self, theta: Floats, first: int) -> Params:
        count, d = self.n_components, self.n_items
        means = np.empty((len(theta), count, d))
        logs = np.empty((len(theta), 1 if self.equal_variances else count, d))
        for start in range(len(theta)):
            for k in range(count):
                for j in range(d):
                    means[start, k, j] = theta[start, first + k * d + j]
            for k in range(logs.shape[1]):
                for j in range(d):
                    logs[start, k, j] = theta[start, first + (count + k) * d + j]
        return means, exp_of(logs)

    @compiled
    def pack(self, params: Params, theta: Floats, first: int) -> None:
        count, d, means, logs = self.n_components, self.n_items, params[0], log_of(params[1])
        for start in range(len(theta)):
            for k in range(count):
                for j in range(d):
                    theta[start, first + k * d + j] = means[start, k, j]
            for k in range(logs.shape[1]):
                for j in range(d):
                    theta[start, first + (count + k) * d + j] = logs[start, k, j]

    @compiled
    def natural(self, params: Params) -> Floats:
        (means, variances), d = params, self.n_items
        natural, logs = np.empty((len(means), self.n_components, 1 + 3 * d)), log_of(variances)
        for start in range(len(means)):
            for k in range(self.n_components):
                own, total = 0 if self.equal_variances else k, 0.0
                for j in range(d):
                    mean, precision = means[start, k, j], 1 / variances[start, own, j]
                    constant = 0.5 * (mean * mean * precision + logs[start, own, j] + LOG_2PI)
                    natural[start, k, 1 + j] = mean * precision
                    natural[start, k, 1 + d + j] = -0.5 * precision
                    natural[start, k, 1 + 2 * d + j] = constant
                    total += constant
                natural[start, k, 0] = -total
        return natural

    @compiled
    def improve(self, params: Params, statistics: Floats) -> Params:
        means, variances, d = params[0].copy(), params[1].copy(), self.n_items
        for start in range(len(means)):
            for j in range(d):
                everyone = pooled = 0.0
                for k in range(means.shape[1]):
                    size, total = statistics[start, k, 0], statistics[start, k, 1 + j]
                    answered = max(size - statistics[start, k, 1 + 2 * d + j], 0.0)
                    is_known = answered > NOBODY or 0 < answered == size
                    if is_known and not self.fixed_means:
                        means[start, k, j] = total / answered
                    mean = means[start, k, j]
                    scatter = statistics[start, k, 1 + d + j] - mean * (2 * total - answered * mean)
                    everyone, pooled = everyone + answered, pooled + scatter
                    # Far below the guard's limit: this only keeps the logarithms finite.
                    if is_known and not self.equal_variances:
                        variances[start, k, j] = max(scatter / answered, 1e-15)
                if self.equal_variances and everyone > NOBODY:
                    variances[start, 0, j] = max(pooled / everyone, 1e-15)
        return means, variances

    @compiled
    def valid(self, params: Params) -> Booleans:
        variances = params[1]
        valid = np.ones(len(variances), np.bool_)
        for start in range(len(variances)):
            for k in range(variances.shape[1]):
                for j in range(self.n_items):
                    valid[start] &= variances[start, k, j] >= COLLAPSED
        return valid
