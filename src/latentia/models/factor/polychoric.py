"""Correlations of the normal variables that ordered answers are taken to cut into categories."""

import numpy as np
from scipy.special import ndtr, ndtri, owens_t

from latentia.engine.protocols import Floats

FAR = 8.0  # stands for an infinite threshold
LIMIT = 0.9999
CYCLES = 20


def polychoric(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Olsson's two steps: thresholds from each item, then each pair from those who answered both.

    Also return the share of its normal variable's variance that each item's categories keep.
    """
    levels = [np.unique(column[~np.isnan(column)]) for column in values.T]
    width = max(map(len, levels))
    padded = np.array([np.r_[codes, np.full(width - len(codes), np.inf)] for codes in levels])
    cuts, correlations = polychoric_of(*cross_tables(values, weights, padded))
    heights = np.diff(normal_density(cuts))
    return correlations, (heights**2 / np.maximum(np.diff(ndtr(cuts)), 1e-300)).sum(axis=1)


def cross_tables(values: Floats, weights: Floats, levels: Floats) -> tuple[Floats, Floats]:
    """The counts of each item's ``levels``, and the table of each pair of items."""
    items, width = levels.shape
    counts = np.zeros((items * width,) * 2)
    for low in range(0, len(values), 4096):
        dummies = (values[low : low + 4096, :, None] == levels).reshape(-1, items * width)
        counts += (dummies.T * weights[low : low + 4096]) @ dummies
    i, j = np.triu_indices(items, 1)
    return counts.diagonal().reshape(items, width), counts.reshape(items, width, items, width)[
        i, :, j
    ]


def polychoric_of(margins: Floats, tables: Floats) -> tuple[Floats, Floats]:
    """The thresholds, with both far ends, and the correlations. Empty cells may be filled."""
    below = np.pad(margins.cumsum(axis=1), ((0, 0), (1, 0)))
    cuts = np.clip(ndtri(below / below[:, -1:]), -FAR, FAR)
    cuts[cuts == 0] = 1e-12  # Owen's formula divides by them

    i, j = np.triu_indices(len(margins), 1)
    binary = margins[:, 2:].sum(axis=1) == 0
    _fill_empty_cells(tables, binary[i] & binary[j])
    correlations = np.eye(len(margins))
    correlations[i, j] = correlations[j, i] = _fit(tables, cuts[i, :, None], cuts[j, None])
    return cuts, correlations


def normal_density(z: Floats) -> Floats:
    return np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)


def underlying_loadings(values: Floats, correlations: Floats, count: int) -> Floats:
    """Principal axes of polychoric ``correlations``, good enough to simulate from.

    Two answers that never met show only that their correlation is at least as far out as its
    estimate. So the factors may take it further, as they supply the diagonal.
    """
    ends = np.hstack([values == np.nanmin(values, axis=0), values == np.nanmax(values, axis=0)])
    size, ends = len(correlations), ends.astype(np.float32)
    two_valued = (ends[:, :size] + ends[:, size:] + np.isnan(values)).all(axis=0)
    empty = (ends.T @ ends == 0).reshape(2, size, 2, size).any(axis=(0, 2))
    unbounded, matrix = empty & np.outer(two_valued, two_valued), correlations
    for _ in range(CYCLES):
        roots, vectors = np.linalg.eigh(matrix)
        loadings = vectors[:, -count:] * np.sqrt(np.maximum(roots[-count:], 0))
        common = np.clip(loadings @ loadings.T, -1, 1)
        further = unbounded & (common * correlations > correlations**2)
        matrix = np.where(further, common, correlations)
        np.fill_diagonal(matrix, common.diagonal())
    return loadings


def positive_definite(correlations: Floats) -> Floats:
    """Raise eigenvalues that pairwise estimation left at or below zero; else the same array."""
    values, vectors = np.linalg.eigh(correlations)
    if values[0] > 1e-8:
        return correlations
    raised = (vectors * np.maximum(values, 1e-4)) @ vectors.T
    return raised / np.sqrt(np.outer(raised.diagonal(), raised.diagonal()))


def _fill_empty_cells(tables: Floats, binary: Floats) -> None:
    """One empty cell of four would give ±1. It gets half a person, and the margins are kept."""
    empty = tables[:, :2, :2] == 0
    pattern = np.array([[1, -1], [-1, 1]])
    signs = (empty * pattern).sum(axis=(1, 2)) * (binary & (empty.sum(axis=(1, 2)) == 1))
    half = np.minimum(np.where(empty, 1, tables[:, :2, :2]).min(axis=(1, 2)), 1) / 2
    tables[:, :2, :2] += (signs * half)[:, None, None] * pattern


def _fit(tables: Floats, rows: Floats, columns: Floats) -> Floats:
    """Fisher scoring for all pairs, inside brackets that close in on each maximum."""
    rho, live = np.zeros(len(tables)), np.arange(len(tables))
    low, high = np.full_like(rho, -LIMIT), np.full_like(rho, LIMIT)
    for iteration in range(60):
        here, counts = rho[live], tables[live]
        shares, slopes = cell_shares(rows[live], columns[live], here[:, None, None])
        ratios = slopes / np.maximum(shares, 1e-14)
        score = (counts * ratios).sum(axis=(1, 2))
        # An answer in a cell of vanishing probability has no slope left, but still pulls inwards.
        impossible = ((shares < 1e-14) & (counts > 0)).any(axis=(1, 2))
        rising = np.where(impossible, here < 0, score > 0)
        low[live[rising]], high[live[~rising]] = here[rising], here[~rising]
        information = counts.sum(axis=(1, 2)) * (slopes * ratios).sum(axis=(1, 2))
        trial = here + score / np.maximum(information, 1e-12)
        inside = (low[live] <= trial) & (trial <= high[live]) & ~impossible & (iteration < 20)
        rho[live] = np.where(inside, trial, (low[live] + high[live]) / 2)
        if not len(live := live[np.abs(rho[live] - here) > 1e-7]):
            break
    return rho


def cell_shares(h: Floats, k: Floats, rho: Floats) -> tuple[Floats, Floats]:
    """The cells' probabilities (Owen, 1956), and their derivatives by the correlation."""
    root = np.sqrt(1 - rho**2)
    below = (ndtr(h) + ndtr(k) - (h * k < 0)) / 2
    below = below - owens_t(h, (k / h - rho) / root) - owens_t(k, (h / k - rho) / root)
    density = np.exp(-(h**2 - 2 * rho * h * k + k**2) / (2 * root**2)) / (2 * np.pi * root)
    return np.diff(np.diff(below), axis=1), np.diff(np.diff(density), axis=1)
