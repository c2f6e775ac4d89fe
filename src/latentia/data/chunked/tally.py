"""Summaries of bounded size that merge: the same for any order of the rows and any chunks."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from latentia.data.arrays import Floats

Hashes = NDArray[np.uint64]

ENDS = 512  # distinct values that are counted at each end of a column
LAST_HASH = np.iinfo(np.uint64).max


class ValueCounts(NamedTuple):
    """A column's distinct values; only those at its two ends, unless it is ``complete``."""

    values: Floats
    rows: Floats  # how many hold each value
    people: Floats
    weights: Floats
    example_hashes: Hashes  # the lowest hash among those rows
    complete: bool

    @classmethod
    def of(cls, column: Floats, people: Floats, weights: Floats, hashes: Hashes) -> "ValueCounts":
        return cls(column, np.ones(len(column)), people, weights, hashes, True)._grouped()

    def merged(self, other: "ValueCounts") -> "ValueCounts":
        joined = map(np.concatenate, zip(self[:-1], other[:-1], strict=True))
        return ValueCounts(*joined, self.complete and other.complete)._grouped()

    def _grouped(self) -> "ValueCounts":
        distinct = np.unique(self.values)
        distinct = distinct[~np.isnan(distinct)]
        kept, fits = ~np.isnan(self.values), len(distinct) <= 2 * ENDS
        if not fits:
            kept = (self.values < distinct[ENDS]) | (self.values >= distinct[-ENDS])
            distinct = np.r_[distinct[:ENDS], distinct[-ENDS:]]
        group = np.searchsorted(distinct, self.values[kept])
        example_hashes = np.full(len(distinct), LAST_HASH)
        np.minimum.at(example_hashes, group, self.example_hashes[kept])
        sums = (
            np.bincount(group, amounts[kept]) for amounts in (self.rows, self.people, self.weights)
        )
        return ValueCounts(distinct, *sums, example_hashes, self.complete and fits)  # ty: ignore


class RunningMoments(NamedTuple):
    """Of each column's answers. Squares are about the mean, since raw ones would lose digits."""

    rows: Floats
    weight: Floats
    mean: Floats
    squares: Floats

    @classmethod
    @np.errstate(all="ignore")  # a column that overflows is refused later, by name
    def of(cls, values: Floats, weights: Floats) -> "RunningMoments":
        seen = ~np.isnan(values)
        weight = weights @ seen
        mean = weights @ np.where(seen, values, 0) / np.maximum(weight, 1e-300)
        return cls(seen.sum(axis=0), weight, mean, weights @ np.where(seen, values - mean, 0) ** 2)

    @np.errstate(all="ignore")
    def merged(self, other: "RunningMoments") -> "RunningMoments":
        weight, shift = self.weight + other.weight, other.mean - self.mean
        share = other.weight / np.maximum(weight, 1e-300)
        squares = self.squares + other.squares + shift * share * shift * self.weight
        return RunningMoments(self.rows + other.rows, weight, self.mean + shift * share, squares)


class Sketch(NamedTuple):
    """Which distinct rows to sample, by their hashes.

    The ``size`` lowest hashes are a uniform sample of the distinct rows. That could miss the one
    pattern of answers which a third of the people give, so the ``frequent`` ones are found too, by
    Misra and Gries's method: all that have over 2 / size of the weight are among them.
    """

    size: int
    lowest: Hashes  # one more than the size, if there are more
    frequent: Hashes
    weights: Floats  # of the frequent rows, at least

    @classmethod
    def of(cls, size: int, hashes: Hashes, weights: Floats) -> "Sketch":
        return cls(size, hashes, hashes, weights)._cut()

    def merged(self, other: "Sketch") -> "Sketch":
        joined = map(np.concatenate, zip(self[1:], other[1:], strict=True))
        return Sketch(self.size, *joined)._cut()

    def _cut(self) -> "Sketch":
        frequent, group = np.unique(self.frequent, return_inverse=True)
        weights, most = np.bincount(group, self.weights), self.size // 2
        if len(weights) > most:
            weights = weights - np.sort(weights)[-most - 1]
        lowest = np.sort(self.lowest)
        lowest = lowest[np.r_[True, lowest[1:] != lowest[:-1]][: len(lowest)]][: self.size + 1]
        return Sketch(self.size, lowest, frequent[weights > 0], weights[weights > 0])  # ty: ignore
