"""The pass of a normal density with covariances. It is linear in [1, y, yᵢyⱼ for i ≤ j]."""

from functools import cache
from typing import ClassVar, NamedTuple

import numpy as np

from latentia.engine.algebra import LOG_2PI, invert, linear_pass
from latentia.engine.compute.gaps import Gaps
from latentia.engine.protocols import Floats, Pass

_upper = cache(np.triu_indices)


class QuadraticFeatures(NamedTuple):
    products: Floats  # of the rows with zeros in their gaps
    gaps: Gaps | None


class Quadratic:
    """What a family inherits whose natural parameters are those of `normal_natural`."""

    feature_set: ClassVar[str] = "full moments"
    is_quadratic: ClassVar[bool] = True  # so the compiled E-step needs no features but the rows

    def prepare(self, rows: Floats) -> QuadraticFeatures:
        y, low = np.where(np.isnan(rows.T), 0, rows.T), 1 + rows.shape[1]
        products = np.empty((low * (low + 1) // 2, len(rows)), rows.dtype)
        products[0], products[1:low] = 1, y
        for i in range(len(y := products[1:low])):
            np.multiply(y[i], y[i:], out=products[low : (low := low + len(y) - i)])
        return QuadraticFeatures(products, Gaps.of([rows]))

    def forward(self, natural: Floats, features: QuadraticFeatures) -> Pass:
        filled = linear_pass(natural, features.products)
        if not (gaps := features.gaps):
            return filled
        gaps.correct(natural, filled.log_density)

        def statistics(posteriors: Floats) -> Floats:
            return filled.statistics(posteriors) + gaps.expected(natural, posteriors)

        return Pass(filled.log_density, statistics)

    def matrix(self, features: QuadraticFeatures) -> Floats | None:
        return None if features.gaps else features.products


def normal_natural(means: Floats, covariances: Floats, mapping: Floats | None = None) -> Floats:
    """The features' coefficients in the normal log-density of a row y, or of ``mapping`` · y."""
    precision, log_determinant = invert(covariances)
    slopes = (precision @ means[..., None])[..., 0]
    constant = -0.5 * (np.vecdot(means, slopes) + log_determinant + means.shape[-1] * LOG_2PI)
    if mapping is not None:
        slopes = (slopes[..., None, :] @ mapping)[..., 0, :]
        precision = mapping.mT @ precision @ mapping
    i, j = _upper(slopes.shape[-1])
    quadratic = precision[..., i, j] * np.where(i == j, -0.5, -1)
    quadratic = np.broadcast_to(quadratic, (*constant.shape, len(i)))  # components may share it
    return np.concatenate([constant[..., None], slopes, quadratic], axis=-1)
