"""Tests of correlations that keep their size with skew, rare values, weights and clusters."""

from itertools import product

import numpy as np
from scipy.special import gammaln, ndtr, softmax, stdtr

from latentia.engine.protocols import Booleans, Floats
from latentia.inference.descriptives import Correlations, centred_columns, correlations
from latentia.inference.design import Design

# The usual t test holds while a correlation's own skewness and kurtosis are below the first of
# these, and its variance is less than the second times that under normality.
MOST_SHAPE, MOST_VARIANCE = 0.05, 1.25
FLIPS = np.array(list(product([-1.0, 1.0], repeat=8)))  # the signs of the largest products
SETTLED = 1e-4  # a smaller p is not worth sharpening


@np.errstate(divide="ignore", invalid="ignore")  # an undefined correlation stays NaN throughout
def tested_correlations(matrix: Floats, design: Design) -> Correlations:
    """Pearson's r, weighted, with a p that is SPSS's wherever that test is valid.

    Elsewhere it is the larger of two. A t test of the people's or clusters' products assumes
    nothing about their variance, but underrates it if rare values happen never to meet. The usual
    test, at the effective N, then has the right one. A few huge products keep t small however
    plain the rest is, so there flipping their signs takes its place. Two-valued pairs in a simple
    sample get an exact test.
    """
    seen, weights = ~np.isnan(matrix), design.weights
    r, _, usual = correlations(matrix, weights / design.weight_effect)
    n = (seen.T * design.frequency) @ seen
    centred = centred_columns(matrix, weights)
    scores = centred / np.sqrt(weights @ centred**2 / (weights @ seen))
    total, squares, units, shrinkage = _products(scores, seen, design)
    variance = (squares - total**2 / units) * units / (units - 1) * shrinkage
    robust = 2 * stdtr(units - 1, -np.abs(total) / np.sqrt(np.maximum(variance, 0)))
    p, open_ = np.maximum(usual, robust), robust > np.maximum(2 * usual, SETTLED)
    if not design.is_complex:
        squared = scores**2
        skewness, kurtosis = (weights @ (squared * a) / (weights @ seen) for a in (scores, squared))
        shape = np.maximum(
            np.abs(np.outer(skewness, skewness)) / np.sqrt(n),
            np.outer(kurtosis - 3, kurtosis - 3) / n,
        )
        valid = (shape < MOST_SHAPE) & (variance < MOST_VARIANCE * n * (1 + r**2))
        high = matrix == np.fmax.reduce(matrix)
        two_valued = (high | ~seen | (matrix == np.fmin.reduce(matrix))).all(axis=0)
        for i, j in np.argwhere(np.triu(np.outer(two_valued, two_valued) & ~valid & ~np.isnan(p))):
            both = seen[:, i] & seen[:, j]
            table = np.bincount(2 * high[both, i] + high[both, j], weights[both], 4)
            p[i, j] = p[j, i] = _exact(table.reshape(2, 2))
        p = np.where(valid, usual, p)
        open_ &= ~valid & ~np.outer(two_valued, two_valued)
    flipped = _Flips(scores, seen, design)
    for i, j in np.argwhere(np.triu(open_)):
        p[i, j] = p[j, i] = np.clip(flipped(i, j, shrinkage[i, j]), usual[i, j], p[i, j])
    return Correlations(r, n.round().astype(np.intp), p)


class _Flips:
    """The chance of so large a sum of products, were each person's or cluster's sign random."""

    def __init__(self, scores: Floats, seen: Booleans, design: Design) -> None:
        self.scores, self.seen, self.weights = scores.T.copy(), seen.T.copy(), design.weights
        self.alike, self.unit = design.frequency, None
        if design.cluster is not None:
            self.alike, self.unit = np.ones(design.units.max() + 1), design.units

    def __call__(self, i: int, j: int, shrinkage: float) -> float:
        weights, most = self.weights * (self.seen[i] & self.seen[j]), FLIPS.shape[1]
        x, y = (z - weights @ z / weights.sum() for z in (self.scores[i], self.scores[j]))
        sums = weights * x * y if self.unit is None else np.bincount(self.unit, weights * x * y)
        sizes = np.abs(sums) / self.alike
        top = np.argpartition(-sizes, min(most, len(sizes)) - 1)[:most]
        largest = np.sort(sizes[top].repeat(np.minimum(self.alike[top], most).astype(int)))[-most:]
        # The sum of the others is taken as normal.
        rest = np.sqrt(max(self.alike @ sizes**2 - largest @ largest, 1e-300))
        # Enlarged too, one dominant cluster would exceed any total.
        largest[:-1] *= np.sqrt(shrinkage)
        margins = FLIPS[:, : len(largest)] @ largest - abs(sums.sum())
        return float(2 * ndtr(margins / (rest * np.sqrt(shrinkage))).mean())


def _exact(table: Floats) -> float:
    """Fisher's test: the chance, given the margins, of a correlation at least as far from zero."""
    n, rows, columns = table.sum(), table[0].sum(), table[:, 0].sum()
    expected = rows * columns / n
    reach = 40 * np.sqrt(expected) + 200  # beyond which nothing adds to the sums
    least, most = max(rows + columns - n, expected - reach, 0), min(rows, columns, expected + reach)
    counts = np.arange(round(least), round(most) + 1)
    cells = counts, rows - counts, columns - counts, n - rows - columns + counts
    chances = softmax(-gammaln(np.add(cells, 1)).sum(axis=0))
    return float(
        min(chances[np.abs(counts - expected) >= abs(table[0, 0] - expected) - 1e-9].sum(), 1)
    )


def _products(scores: Floats, seen: Booleans, design: Design) -> tuple[Floats, ...]:
    """Of the units that have each pair: their products' sum and sum of squares, their number, and
    the factor by which taking the means from the same few clusters shrinks the squares.

    A product is taken about the pair's own means, (x - a)(y - b), and is summed term by term.
    """
    weights, powers = design.weights, (seen.astype(float), scores, scores**2)

    def sums(i: int, j: int, weights: Floats, rows: slice = slice(None)) -> Floats:
        return (powers[i][rows].T * weights[rows]) @ powers[j][rows]

    a = sums(1, 0, weights) / (together := sums(0, 0, weights))
    b = a.T
    total = sums(1, 1, weights) - a * b * together
    if design.cluster is None:
        squared, x, y = weights**2 / design.frequency, (a**2, -2 * a, 1), (b**2, -2 * b, 1)
        squares = sum(x[i] * y[j] * sums(i, j, squared) for i in range(3) for j in range(3))
        return total, np.asarray(squares), together**2 / sums(0, 0, squared), np.ones_like(total)

    order = np.argsort(design.cluster, kind="stable")
    weights, powers = weights[order], tuple(power[order] for power in powers)
    edges = [*np.unique(design.cluster[order], return_index=True)[1], len(order)]
    squares, sizes, count = np.zeros((3, *total.shape))
    for rows in map(slice, edges, edges[1:]):
        size, first = sums(0, 0, weights, rows), sums(1, 0, weights, rows)
        squares += (sums(1, 1, weights, rows) - b * first - a * first.T + a * b * size) ** 2
        sizes += size**2
        count += size > 0
    # A t test of all clusters' sums is valid however unequal they are (Ibragimov and Müller, 2010).
    return total, squares, np.where(count > 1, count, np.nan), 1 / (1 - sizes / together**2)
