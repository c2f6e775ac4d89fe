"""What chance alone does to the correlations of unrelated items, and the tests built on that."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, polygamma

from latentia.engine.protocols import Floats, Integers

CATEGORISED_DRAWS, MOST_CELLS = 40, 2**16  # the cells of each draw


class Clustering(NamedTuple):
    """The share of each item's variance that lies ``between`` so many equally large clusters."""

    between: Floats
    count: float

    @classmethod
    def of(cls, scores: Floats, weights: Floats, units: Integers) -> "Clustering":
        """``scores`` are centred, and 0 where an answer is missing."""
        sizes = np.bincount(units, weights)
        totals = np.array([np.bincount(units, weights * column) for column in scores.T])
        between = (totals**2 / sizes).sum(axis=1) / (weights @ scores**2)
        return cls(np.minimum(between, 1), max(sizes.sum() ** 2 / (sizes @ sizes), 2))

    def variances(self, independent: Floats) -> Floats:
        """Those of the correlations, given what they would be among ``independent`` people."""
        within = np.outer(1 - self.between, 1 - self.between) * independent
        within /= np.maximum(1 - self.count * independent, 0.25)
        return within + np.outer(self.between, self.between) / (self.count - 1)


class ParallelAnalysis(NamedTuple):
    """Eigenvalues beside their 95th percentiles in random data, and how many lead those."""

    eigenvalues: Floats
    random: Floats
    suggested: int


def parallel_analysis(
    correlations: Floats, sizes: Floats, draws: int, seed: int, clustering: Clustering | None = None
) -> ParallelAnalysis:
    """Horn's method, on the eigenvalues of the whole correlation matrix.

    Between unrelated items, each correlation is as noisy as Pearson's among ``sizes`` people.
    Random matrices come from Bartlett's decomposition, so the cost does not grow with N.
    """
    items, rng = len(correlations), np.random.default_rng(seed)
    n = max(float(sizes.max()), 3.0)
    variances, between = 1 / sizes, np.zeros((items, items))
    if clustering:
        between = np.outer(clustering.between, clustering.between)
        variances = clustering.variances(variances) - between / (clustering.count - 1)
    inflation = np.sqrt(n * np.maximum(variances, 0))

    def noise(n: float) -> Floats:
        rank = min(items, int(n) - 1)
        root = np.tril(rng.standard_normal((items, rank)), -1)
        np.fill_diagonal(root, np.sqrt(rng.chisquare(n - 1 - np.arange(rank))))
        root /= np.linalg.norm(root, axis=1, keepdims=True)
        return root @ root.T - np.eye(items)

    def draw() -> Floats:
        shared = noise(clustering.count) * np.sqrt(between) if clustering else 0
        return 1 + np.linalg.eigvalsh(noise(n) * inflation + shared)[::-1]

    random = np.quantile([draw() for _ in range(draws)], 0.95, axis=0)
    eigenvalues = np.linalg.eigvalsh(correlations)[::-1]
    return ParallelAnalysis(eigenvalues, random, int(np.cumprod(eigenvalues > random).sum()))


def categorised_eigenvalues(
    values: Floats, weights: Floats, loadings: Floats, n: float, seed: int
) -> Floats:
    """Upper limits of the eigenvalues of Pearson's correlations among ``n`` simulated people.

    Their answers are normal variables with these ``loadings``, cut into the items' categories.
    """
    rng, (size, count) = np.random.default_rng(seed), loadings.shape
    rows = int(np.clip(n, 3, max(MOST_CELLS // size, 10 * size)))
    unique = np.sqrt(np.maximum(1 - np.vecdot(loadings, loadings), 0))
    # Each draw gives an item the same answers, in the order of its normal variable.
    quantiles = (np.arange(rows) + 0.5) / rows
    answers = np.array(
        [
            np.quantile(column[seen], quantiles, weights=weights[seen], method="inverted_cdf")
            for column, seen in zip(values.T, ~np.isnan(values.T), strict=True)
        ]
    )
    answers -= answers.mean(axis=1, keepdims=True)
    answers /= np.maximum(np.linalg.norm(answers, axis=1, keepdims=True), 1e-9)

    def draw() -> Floats:
        normal = loadings @ rng.standard_normal((count, rows))
        normal += unique[:, None] * rng.standard_normal((size, rows), np.float32)
        np.put_along_axis(normal, normal.argsort(axis=1), answers, axis=1)
        return np.linalg.eigvalsh(normal @ normal.T)[::-1]

    eigenvalues = np.array([draw() for _ in range(CATEGORISED_DRAWS)])
    return eigenvalues.mean(axis=0) + 2 * eigenvalues.std(axis=0, ddof=1)


def sphericity(
    correlations: Floats,
    variances: Floats | float,
    kurtosis: Floats | float = 0.0,
    inflation: float = 1.0,
) -> tuple[float, int, float]:
    """Bartlett's χ², its degrees of freedom and its p.

    ``variances`` and excess ``kurtosis`` are those of each correlation, were the items unrelated;
    a variance of NaN leaves its pair untested. With 1 / N and 0 the χ² is the usual one. Otherwise
    the correlations are scaled to the noise of one plain sample, and p allows for heavy tails.
    It also allows for an ``inflation`` of all the variances, which leaves the χ² as it is.
    """
    size = len(correlations)
    variances, kurtosis = (np.broadcast_to(a, (size, size)) for a in (variances, kurtosis))
    pairs = np.triu(~np.isnan(variances), 1)
    n, df = 1 / variances[pairs].mean(), int(pairs.sum())
    upper = np.where(pairs, correlations / np.sqrt(n * variances), 0)
    # Scaling can leave an eigenvalue at or below zero, whose logarithm would decide the test.
    least = np.maximum(np.linalg.eigvalsh(correlations) / 2, 1e-10)
    eigenvalues = np.maximum(1 + np.linalg.eigvalsh(upper + upper.T), least)
    statistic = float(-_multiplier(n, size) * np.log(eigenvalues).sum())
    # A small effective N, unlike a small N, does not bring the matrix near to singular.
    plain = n > size and np.allclose(n * variances[pairs], 1)
    mean, variance = _null_moments(n if plain else max(n, 2 * size), size)
    spread = variance / mean + kurtosis[pairs].mean() / 2
    return statistic, df, float(chdtrc(df * mean / spread, max(statistic, 0) / spread / inflation))


def _multiplier(n: float, size: int) -> float:
    """Bartlett's correction is the first term of a series, and must not consume a small N."""
    return max(n - 1 - (2 * size + 5) / 6, n / 2)


def _null_moments(n: float, size: int) -> tuple[float, float]:
    """The statistic's exact mean and variance over those of its χ², which many items exceed.

    The determinant of unrelated normal items' correlations is a product of beta variables.
    """
    whole, left, df = (n - 1) / 2, (n - 1 - np.arange(1, size)) / 2, size * (size - 1) / 2
    mean = _multiplier(n, size) * (polygamma(0, whole) - polygamma(0, left)).sum()
    variance = _multiplier(n, size) ** 2 * (polygamma(1, left) - polygamma(1, whole)).sum()
    return float(mean / df), float(variance / (2 * df))
