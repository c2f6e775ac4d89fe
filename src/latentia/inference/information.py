"""The likelihood's curvature at a maximum, and the covariances that follow from it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic

import numpy as np

from latentia.data.chunked.arrays import each
from latentia.engine.latent import ModelT
from latentia.engine.newton import observed_information
from latentia.engine.protocols import Booleans, Floats
from latentia.engine.sample import Rows, Sample
from latentia.inference.design import Design
from latentia.inference.uncertainty import AsymptoticCovariance, Test

# All parameters are on a standardised scale. A direction is flat if its information is under 1e-4,
# a standard error of 100, or under a millionth of its parameters' own, which is rounding.
WEAK, FLAT = 100.0, 1e-6


@dataclass(frozen=True)
class Information(Generic[ModelT]):
    """A fitted model with its rows, whose weights are those of ``design``."""

    mixture: ModelT
    theta: Floats
    sample: Sample
    design: Design
    # The same people, where the engine has a quicker form of them.
    rows: Rows | None = field(default=None, kw_only=True)

    @cached_property
    def pinned(self) -> Booleans:
        return self.mixture.pinned(self.theta)

    @cached_property
    def scores(self) -> Floats:
        return each(self.mixture.row_scores, self.theta, self.sample) * ~self.pinned

    @cached_property
    def scatter(self) -> Floats:
        """The variance of the weighted sum of the scores."""
        root = self.design.root(self.scores)
        return root.T @ root

    @cached_property
    def simple_scatter(self) -> Floats:
        """The same, if the weights counted independent people."""
        if not self.design.is_complex:
            return self.scatter
        return (self.scores.T * self.sample.weights) @ self.scores

    @cached_property
    def observed(self) -> AsymptoticCovariance:
        """From the inverse of the observed information."""
        rows = self.sample if self.rows is None else self.rows
        matrix = observed_information(self.mixture, self.theta, rows)
        return inverse_information(self.theta, matrix, self.pinned)

    @cached_property
    def robust(self) -> AsymptoticCovariance:
        """From the sandwich, which holds for non-normal answers, weights and clusters (MLR)."""
        return self.observed.robust(self.scores, self.design)

    @property
    @np.errstate(all="ignore")
    def design_effect(self) -> float:
        """The scores' variance over that of a simple sample (Rao and Scott), at least Kish's."""
        mean = self._trace(self.scatter) / self._trace(self.simple_scatter)
        return float(np.fmax(mean, self.design.weight_effect))

    @property
    def scaling_factor(self) -> float:
        """Mplus's scaling correction factor for MLR; about 1 if the model holds exactly."""
        return float(self._trace(self.scatter) + self.pinned.sum()) / len(self.pinned)

    def _trace(self, scatter: Floats) -> np.float64:
        return (scatter * self.observed.covariance).sum()


def scaled_difference(smaller: Information, larger: Information, gain: float) -> Test:
    """Satorra and Bentler's test of nested models, whose log-likelihoods differ by ``gain``.

    The scale is a difference of two estimates, which can come out far too low. So it is at least
    what the weights alone would give.
    """
    counts = np.array([smaller.mixture.n_parameters, larger.mixture.n_parameters])
    traces, df = counts * [smaller.scaling_factor, larger.scaling_factor], int(np.diff(counts)[0])
    scale = max(np.diff(traces)[0] / df, larger.design.weight_effect)
    return Test.of_chi_square("scaled-difference", 2 * max(gain, 0) / scale, df)


def inverse_information(theta: Floats, matrix: Floats, pinned: Booleans) -> AsymptoticCovariance:
    """The covariance of the estimates, with the ``pinned`` ones taken as known."""
    inverse, flat = pseudo_inverse(matrix[np.ix_(~pinned, ~pinned)])
    embed = np.eye(len(pinned))[:, ~pinned]
    return AsymptoticCovariance(theta, embed @ inverse @ embed.T, embed @ flat)


def pseudo_inverse(matrix: Floats) -> tuple[Floats, Floats]:
    """Invert an information matrix where it is curved; also return its flat directions."""
    if not np.isfinite(matrix).all():
        return np.zeros_like(matrix), np.eye(len(matrix))
    scale = np.sqrt(np.maximum(np.diag(matrix), WEAK))
    values, vectors = np.linalg.eigh(matrix / np.outer(scale, scale))
    vectors /= scale[:, None]
    curved = values > FLAT
    flat = vectors[:, ~curved] / np.linalg.norm(vectors[:, ~curved], axis=0)
    return (vectors[:, curved] / values[curved]) @ vectors[:, curved].T, flat
