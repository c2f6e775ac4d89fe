"""What an estimator offers to the code that fits, tests and resamples a structural model."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from latentia.engine.protocols import Floats, Integers
from latentia.inference.design import Design
from latentia.models.indicators import Standardisation
from latentia.models.sem.estimation.minimiser import Local
from latentia.models.sem.specification.table import TableRow
from latentia.models.sem.structure import PathStructure

# Takes rows that are not free, and gives the gradient and the expected information with them.
Widened = Callable[[Sequence[TableRow]], tuple[Floats, Floats]]


class SampleMoments(NamedTuple):
    """One group's, under no model and in standard units. Ordered variables have the variance 1."""

    n: float
    means: Floats
    covariances: Floats
    thresholds: Floats = np.zeros(0)


class Sampling(NamedTuple):
    """How the estimates and the statistic vary from sample to sample.

    ``scores`` is the covariance of the gradient, of which ``clusters`` is a root. Under the model
    the statistic has the ``mean``, and its variance is twice the ``spread``.
    """

    chi_square: float
    information: Floats
    scores: Floats | None = None
    clusters: Floats | None = None
    mean: float = np.nan
    spread: float = np.nan
    loglik: float = np.nan


class SEMData(Protocol):
    design: Design
    scale: Standardisation

    @property
    def moments(self) -> Sequence[SampleMoments]: ...

    @property
    def n_statistics(self) -> int: ...

    def discrepancy(self, structure: PathStructure) -> "Discrepancy": ...

    def forget(self) -> None:
        """Free the large arrays that only the tests needed."""


class Discrepancy(Protocol):
    def evaluate(self, theta: Floats, draws: Integers) -> Local: ...

    def sharpen(self, theta: Floats) -> None:
        """Prepare for a quicker end, near ``theta``."""

    def resampled(self, weights: Floats) -> "Discrepancy":
        """For a batch of bootstrap draws, each of which weights the rows anew."""

    def rough(self) -> "Discrepancy":
        """A quicker one with nearly the same minimum, or else itself."""

    def of_implied(self, theta: Floats, structure: PathStructure) -> "Discrepancy":
        """That of another ``structure`` from data that this one fits exactly."""

    def score_covariance(self, theta: Floats, extra: Sequence[TableRow]) -> Floats | None:
        """Of the gradient with ``extra`` rows. None where the information stands for it."""

    def jacobian(self, theta: Floats) -> Floats:
        """Of all the statistics that the model implies."""

    def widened(self, theta: Floats) -> Widened: ...

    def sampling(self, theta: Floats) -> Sampling: ...

    def whole_misfit(self, theta: Floats) -> tuple[float, float] | None:
        """The likelihood ratio that complete, continuous data would give, and its mean under the
        model. None if the statistic itself is that."""


class ScoreSums:
    """The covariance of a weighted sum of people's scores, which arrive a few rows at a time."""

    def __init__(self, design: Design, size: int) -> None:
        self._design, self._weights, self._squares = design, design.weights, design.weight_powers[0]
        self._cluster = None if design.cluster is None else design.units
        self._sums = np.zeros((size if self._cluster is None else self._cluster.max() + 1, size))
        self._totals = np.zeros((len(design.strata.sampled) if design.strata else 0, size))
        self._stretched = np.zeros((size, size) if design.strata and design.cluster is None else 0)

    def add(self, rows: Integers, scores: Floats, columns: slice = slice(None)) -> None:
        weights = self._weights[rows, None]
        if self._cluster is not None:
            np.add.at(self._sums[:, columns], self._cluster[rows], scores * weights)
            return
        weighted = scores * np.sqrt(self._squares[rows, None])
        self._sums[columns, columns] += weighted.T @ weighted
        if strata := self._design.strata:
            stretch = np.sqrt(strata.stretch[strata.of_row[rows], None])
            np.add.at(self._totals[:, columns], strata.of_row[rows], scores * weights * stretch)
            weighted *= stretch
            self._stretched[columns, columns] += weighted.T @ weighted

    @property
    def root(self) -> Floats | None:
        """The clusters' sums, if there are clusters."""
        return None if self._cluster is None else self._design.root_of_sums(self._sums)

    @property
    def covariance(self) -> Floats:
        if (root := self.root) is not None:
            return root.T @ root
        strata, totals = self._design.strata, self._totals
        return self._stretched - (totals.T * strata.centring) @ totals if strata else self._sums

    @property
    def across_strata(self) -> Floats:
        """The covariance that the same units would have as one stratum."""
        if self._cluster is None:
            return self._sums
        return self._sums.T @ self._sums * len(self._sums) / (len(self._sums) - 1)


def solved(information: Floats, right: Floats | None = None) -> Floats:
    """The inverse of an information matrix, whatever the units of its parameters."""
    scale = np.sqrt(np.abs(information.diagonal()))
    outer = np.outer(scale, scale) + 1e-300
    inverse = np.linalg.pinv(information / outer, 1e-14, hermitian=True) / outer
    return inverse if right is None else inverse @ right


def stretches(count: int, width: int) -> list[slice]:
    """So many rows at a time as keep arrays of ``width`` columns small."""
    step = max(2**20 // width, 256)
    return [slice(low, low + step) for low in range(0, count, step)]
