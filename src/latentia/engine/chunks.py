"""Rows that lie in a file or on a cluster, as the engine sees them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from latentia.data.chunked.arrays import ChunkedArray, is_chunked, total
from latentia.data.chunked.lazy import Parts
from latentia.engine.protocols import Floats
from latentia.engine.sample import Rows, Sample
from latentia.engine.search.all_rows import MOST_LAG, best_on_all_rows, no_worse_than_nested
from latentia.engine.search.fit import SAME_MAXIMUM, Fit
from latentia.engine.search.multistart import RACE_ROWS, Effort, converge

# For each row. Any less would drown in the rounding of a sum over many chunks, and waste passes.
LEFT_TO_GAIN = 1e-12

Sums = tuple[Floats, ...]


@dataclass(frozen=True)
class Chunks:
    """``read`` makes a sample of each part. The ``pilot`` is a weighted sample of all of them."""

    parts: Parts
    read: Callable[[Any], Sample]
    pilot: Sample
    n: float
    length: int

    def __len__(self) -> int:
        return self.length

    def thinned(self, rows: int, rng: np.random.Generator) -> Sample:
        return self.pilot.thinned(rows, rng)

    def summed(self, work: Callable[[Sample], Sums]) -> Sums:
        return self.parts.reduce(partial(_sums, self.read, work, np.geterr()), _added)


class ChunkedSample(ChunkedArray):
    """A `Sample` of each piece of some chunked arrays, which are its attributes too."""

    def __init__(self, y: Any, x: Any, weights: Any, members: Any) -> None:
        super().__init__(Sample, (y, x, weights, members))
        self.y, self.x, self.weights, self.members = y, x, weights, members

    @property
    def n(self) -> float:
        return float(self.weights.sum())

    def summed(self, work: Callable[[Sample], Sums]) -> Sums:
        return total(lambda sample: tuple(work(sample)), self)


def sample_of(
    y: Floats, x: Floats | None, weights: Floats, members: Floats | None = None
) -> Sample:
    """Of arrays in memory or in chunks."""
    kind: Any = ChunkedSample if is_chunked(y) else Sample
    return kind(y, x, weights, members)


class Finisher:
    """Takes the pilot's solution for a K to all rows, where it must be no worse than K - 1.

    ``piloted`` gives the pilot's solution for any K, or None if it has none.
    """

    def __init__(self, piloted: Callable[[int], Fit | None], rows: Rows, effort: Effort) -> None:
        self.piloted, self.rows, self.effort = piloted, rows, effort
        self._fits: dict[int, Fit] = {}

    def solution(self, k: int) -> Fit | None:
        if not isinstance(self.rows, Chunks):  # the pilot is all the rows
            return self.piloted(k)
        if k not in self._fits and (fit := self.piloted(k)):
            self._fits[k] = self._finished(k, fit) if fit.found else fit
        return self._fits.get(k)

    def to_beat(self, k: int) -> float:
        """What fewer components reach on all rows; minus infinity if the pilot leaves no doubt."""
        smaller = self._close_smaller(k)
        return max(smaller.loglik, self.to_beat(k - 1)) if smaller else -np.inf

    def _close_smaller(self, k: int) -> Fit | None:
        """Finishing K - 1 takes passes, which a lead beyond the pilot's sampling error saves."""
        fit, smaller = self.piloted(k), self.piloted(k - 1) if k > 1 else None
        margin = MOST_LAG * np.linalg.norm(pilot_of(self.rows).weights)
        is_close = fit and smaller and fit.loglik < smaller.loglik + margin
        return self.solution(k - 1) if is_close else None

    def _finished(self, k: int, fit: Fit) -> Fit:
        rows, effort, rng = self.rows, self.effort, np.random.default_rng(0)
        few = rows.thinned(RACE_ROWS, rng)
        # A probability that is zero in the pilot need not be so in all rows.
        starts = [fit.mixture.off_the_boundary(theta[None], few) for theta in fit.finishers]
        fit, smaller = replace(fit, finishers=np.vstack(starts)), self._close_smaller(k)
        fit = best_on_all_rows(fit, few, rows, effort.finalists, effort.tolerance, rng)
        fit = no_worse_than_nested(fit, few, rows, smaller, None, effort.tolerance, rng)
        fit = converge(fit, rows, LEFT_TO_GAIN)
        return fit if fit.loglik > self.to_beat(k) - SAME_MAXIMUM else replace(fit, loglik=-np.inf)


def pilot_of(rows: Rows) -> Sample:
    """As many of the rows as memory holds."""
    return rows.thinned(len(rows), np.random.default_rng(0))


def mapped(rows: Rows, change: Callable[[Sample], Sample]) -> Rows:
    """The same rows with other columns. ``change`` must treat each row by itself."""
    if not isinstance(rows, Chunks):
        return change(pilot_of(rows))
    return replace(rows, read=partial(_changed, rows.read, change), pilot=change(rows.pilot))


def pair_sums(sample: Sample) -> Sums:
    """Over the rows that answer both of each pair of columns a, b: Σ ab, Σ 1, Σ a and Σ a²."""
    seen = ~np.isnan(sample.y)
    z, counted = np.where(seen, sample.y, 0), seen * sample.weights[:, None]
    return (z.T * sample.weights) @ z, seen.T @ counted, z.T @ counted, z.T**2 @ counted


def _changed(
    read: Callable[[Any], Sample], change: Callable[[Sample], Sample], part: Any
) -> Sample:
    return change(read(part))


def _sums(
    read: Callable[[Any], Sample], work: Callable[[Sample], Sums], errors: Any, part: Any
) -> Sums:
    with np.errstate(**errors):  # the caller's, which a worker does not have
        return tuple(work(sample)) if len(sample := read(part)) else ()


def _added(first: Sums, second: Sums) -> Sums:
    """A part in which nobody answered has no sums."""
    return tuple(map(np.add, first, second)) if first and second else first or second
