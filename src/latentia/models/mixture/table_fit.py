"""The table of answer patterns: how well a model reproduces it, and whether it identifies one.

People with gaps are spread over the cells that they might be in, by the model's probabilities
given what they did answer. If answers are missing at random, such a table still expects the model's
counts. That of the complete rows does not: after a filter, it holds only those who said yes.
"""

import math
from collections.abc import Sequence

import numpy as np

from latentia.engine.mixture import Mixture
from latentia.engine.protocols import Floats
from latentia.engine.sample import Sample
from latentia.inference.gaps import key_units, row_keys

# Cochran's rule: chi-square holds if no more than a fifth of the cells expect under five people.
FEW, SPARSE_SHARE = 5, 0.2
MOST_COMPLETIONS = 64  # cells that one row is spread over
MOST_CELLS = 4096  # a larger table has far more cells than any sample supports parameters


def chi_squares(
    mixture: Mixture, theta: Floats, sample: Sample, levels: Sequence[int]
) -> tuple[float, float]:
    """G² and Pearson's X² of distinct rows. Empty cells count, unvisited.

    Rows that could be in too many cells form a table for each set of items that was answered.
    """
    gaps = np.isnan(sample.y)
    spread = np.where(gaps, levels, 1).prod(axis=1, dtype=float) <= MOST_COMPLETIONS
    logliks = mixture.posteriors(theta, sample)[1]
    counts, logs = sample.weights[~spread], logliks[~spread]
    table = np.unique(row_keys(gaps[~spread]), return_inverse=True)[1]
    logs = np.log(counts / np.bincount(table, counts)[table]) - logs
    if spread.any():
        completed = _completed(mixture, theta, sample.take(spread), logliks[spread], levels)
        counts, logs = np.r_[counts, completed[0]], np.r_[logs, completed[1]]
    return float(2 * counts @ logs), float(counts @ np.expm1(logs.clip(max=600)))


def _completed(
    mixture: Mixture, theta: Floats, sample: Sample, logliks: Floats, levels: Sequence[int]
) -> tuple[Floats, Floats]:
    """The count of each cell that somebody may be in, and the log of its ratio to the expected.

    The cells that a row has to itself all have the same ratio, and are taken together.
    """
    gaps, alone = np.isnan(sample.y), np.log(sample.weights / sample.n) - logliks
    if not gaps.any():
        return sample.weights, alone
    known, units = np.where(gaps, 0, sample.y).astype(np.intp), key_units(len(levels))
    keys, row, steps = known @ units, np.arange(len(known)), []
    # The cells branch at each row's first gap, then at its second, and so on.
    for items in np.argsort(~gaps, axis=1, kind="stable").T[: gaps.sum(axis=1).max()]:
        sizes = np.where(gaps[np.arange(len(gaps)), items], np.take(levels, items), 1)[row]
        parent = np.arange(len(row)).repeat(sizes)
        answer, row = np.arange(len(parent)) - (sizes.cumsum() - sizes)[parent], row[parent]
        keys = keys[parent] + answer * units[items][row]
        steps.append((items, parent, answer))

    order = np.argsort(keys)
    repeats = np.r_[False, np.diff(keys[order]) == 0, False]
    is_shared = repeats[1:] | repeats[:-1]
    shared, is_first = order[is_shared], ~repeats[:-1][is_shared]
    if not len(shared):
        return sample.weights, alone
    places, cell, sharers = shared[is_first], is_first.cumsum() - 1, row[shared]
    cells = known[owners := row[places]].astype(float)
    for items, parent, answer in reversed(steps):
        cells[np.arange(len(cells)), items[owners]] += answer[places]
        places = parent[places]
    expected = sample.n * np.exp(mixture.posteriors(theta, Sample(cells))[1])
    parts = expected[cell] * (ratios := np.exp(alone[sharers]))
    left = sample.weights - np.bincount(sharers, parts, len(known))
    logs = alone, np.log(np.bincount(cell, ratios))
    has_own = np.bincount(row) > np.bincount(sharers, minlength=len(known))
    return np.r_[has_own * left.clip(0), np.bincount(cell, parts)], np.concatenate(logs)


def is_sparse(mixture: Mixture, theta: Floats, n: float, levels: Sequence[int]) -> bool:
    """Whether the table is too thinly filled for the chi-square distribution to apply."""
    if math.prod(levels) > n / (FEW * (1 - SPARSE_SHARE)):
        return True
    expected = n * np.exp(mixture.posteriors(theta, _all_cells(levels))[1])
    return bool(np.mean(expected < FEW) > SPARSE_SHARE)


def unidentified(mixture: Mixture, levels: list[int]) -> int:
    """The number of directions in which no sample, however large, could fix the parameters.

    Enough cells are necessary but not sufficient: three classes of four binary items have 14
    parameters for 15 cells, and one direction is free. The cells' Jacobian shows that, since it
    has its highest rank at almost any point.
    """
    if np.prod(levels, dtype=float) > MOST_CELLS:
        return 0
    theta = np.random.default_rng(0).normal(size=(1, mixture.n_parameters))
    rank = np.linalg.matrix_rank(mixture.row_scores(theta, _all_cells(levels)))
    return mixture.n_parameters - int(rank)


def _all_cells(levels: Sequence[int]) -> Sample:
    return Sample(np.indices(levels, dtype=float).reshape(len(levels), -1).T)
