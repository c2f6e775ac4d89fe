"""The familiar comparison of assigned classes, which takes every assignment as certain.

Groups and levels are numbered from 0; a row with NaN or a negative number for either is left out.
Frequencies are whole numbers, the same as repeating rows. Groups without answers take no part in a
test or in its Bonferroni adjustment, and what is undefined is NaN.
"""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np
import scipy
from scipy.special import gammaln, ndtr, stdtr

from latentia.engine.protocols import Floats, Integers
from latentia.inference.descriptives import Description, complete_covariance, describe, standardised
from latentia.inference.uncertainty import Test

# The customary limits of clear non-normality. A test of normality would reject in any large sample.
MOST_SKEWNESS = 2.0
MOST_KURTOSIS = 7.0
DRAWS = 9999  # Monte Carlo error is then 0.002 at p = 0.05
SINGULAR = 1e-10


class PairwiseOrder(NamedTuple):
    """Two groups as a report numbers them, from 1, with a Bonferroni-adjusted p.

    The direction is 1 if the first is the higher and -1 if it is the lower: in mean, in mean rank,
    or in its share of the second of two levels. It is 0 if there is none, as with more levels.
    """

    classes: tuple[int, int]
    direction: int
    p: float


class NumericComparison(NamedTuple):
    """Arrays hold one entry for each group; ``quartiles`` holds the lower and the upper one."""

    n: Integers
    mean: Floats
    sd: Floats
    median: Floats
    quartiles: Floats
    test: str  # "anova" or "kruskal"
    statistic: float
    df: tuple[int, ...]
    """Between and within groups for F, one number for H, and none without a statistic."""
    p: float
    pairs: list[PairwiseOrder]


class CategoricalComparison(NamedTuple):
    """``counts`` has shape (levels, groups). Fisher's test has a p but no statistic or df."""

    counts: Integers
    test: str  # "chi-square" or "fisher"
    statistic: float
    df: tuple[int, ...]
    p: float
    pairs: list[PairwiseOrder]


def compare_numeric(
    values: Floats, groups: Integers, n_groups: int, frequency: Floats
) -> NumericComparison:
    """One-way ANOVA with pooled t tests, or Kruskal-Wallis with Dunn's tests.

    Ranks are used when the absolute skewness within groups exceeds 2 or their excess kurtosis
    exceeds 7, each averaged over groups by size. Quartiles are SPSS's, which are R's type 6.
    """
    used = ~np.isnan(values) & (groups >= 0) & (frequency > 0)
    values, groups, frequency = values[used], groups[used], frequency[used]
    members = [groups == group for group in range(n_groups)]
    described = [describe(values[rows], frequency[rows]) for rows in members]
    quartiles = np.array([_quartiles(values[rows], frequency[rows]) for rows in members])
    n, mean, sd = np.array([(group.n, group.mean, group.sd) for group in described]).T

    if _is_far_from_normal(described):
        ranks = mid_ranks(values, frequency)
        mean_ranks = np.array([describe(ranks[rows], frequency[rows]).mean for rows in members])
        # The variance of the mid-ranks themselves is the correction for ties.
        test, pairs = _kruskal(n, mean_ranks, describe(ranks, frequency).sd ** 2)
    else:
        test, pairs = _anova(n, mean, sd)
    summary = n.astype(np.intp), mean, sd, quartiles[:, 1], quartiles[:, ::2]
    return NumericComparison(*summary, *_reported(test), pairs)


def compare_categorical(
    codes: Floats, n_levels: int, groups: Integers, n_groups: int, frequency: Floats
) -> CategoricalComparison:
    """Pearson's chi-square without continuity correction, or Fisher's test for a sparse table.

    A table is sparse by Cochran's rule: an expected count below 1, or over a fifth of them below 5.
    Each pair of groups is tested on its own table, by the same rule.
    """
    used = (codes >= 0) & (groups >= 0)
    cells = (codes[used] * n_groups + groups[used]).astype(np.intp)
    totals = np.bincount(cells, frequency[used], minlength=n_levels * n_groups)
    counts = totals.round().astype(np.intp).reshape(n_levels, n_groups)
    answered = counts[counts.any(axis=1)]

    def compare(i: int, j: int) -> tuple[float, float]:
        table = answered[:, [i, j]]
        lead = np.diff(table[0] / table.sum(axis=0)).item() if len(table) == 2 else 0.0
        # Two groups in which everyone gave the same answer could not be more alike.
        return lead, independence(table).p if table.any(axis=1).sum() > 1 else 1.0

    test = independence(counts)
    pairs = _pairs(counts.sum(axis=0), compare if test.p >= 0 else None)
    return CategoricalComparison(counts, *_reported(test), pairs)


def variance_inflation(matrix: Floats, weights: Floats) -> Floats:
    """1 / (1 - R²) of each column on the others, among complete rows.

    It is infinite for a column that others determine exactly, and NaN for a constant one.
    """
    covariance, _ = complete_covariance(matrix, weights)
    eigenvalues, eigenvectors = np.linalg.eigh(standardised(covariance)[0])
    null, shares = eigenvalues < SINGULAR, eigenvectors**2
    dependent = shares[:, null].sum(axis=1) > SINGULAR
    finite = shares[:, ~null] @ (1 / eigenvalues[~null])
    inflation = np.full(len(covariance), np.nan)
    inflation[covariance.diagonal() > 0] = np.where(dependent, np.inf, finite)
    return inflation


def _reported(test: Test) -> tuple[str, float, tuple[int, ...], float]:
    if test.f_df:
        return test.method, test.f, tuple(map(int, test.f_df)), test.p
    return test.method, test.chi_square, () if np.isnan(test.chi_square) else (test.df,), test.p


def _quartiles(values: Floats, frequency: Floats) -> Floats:
    """Interpolate at position p(n + 1) among the sorted people."""
    if len(values) == 0:
        return np.full(3, np.nan)
    order = np.argsort(values)
    last = np.cumsum(frequency[order])
    positions = np.clip(np.array([0.25, 0.5, 0.75]) * (last[-1] + 1), 1, last[-1])
    below, above = values[order][np.searchsorted(last, [np.floor(positions), np.ceil(positions)])]
    return below + positions % 1 * (above - below)


def mid_ranks(values: Floats, frequency: Floats) -> Floats:
    _, level = np.unique(values, return_inverse=True)
    tied = np.bincount(level, frequency)
    return (np.cumsum(tied) - (tied - 1) / 2)[level]


def _is_far_from_normal(groups: list[Description]) -> bool:
    shaped = [group for group in groups if not np.isnan(group.kurtosis)]
    n = sum(group.n for group in shaped)
    # Absolute, or a floor in the lowest class would cancel a ceiling in the highest.
    skewness = sum(group.n * abs(group.skewness) for group in shaped)
    kurtosis = sum(group.n * group.kurtosis for group in shaped)
    return skewness > n * MOST_SKEWNESS or kurtosis > n * MOST_KURTOSIS


def _anova(n: Floats, means: Floats, sd: Floats) -> tuple[Test, list[PairwiseOrder]]:
    k, within = int(np.count_nonzero(n)), np.nansum((n - 1) * sd**2)
    if k < 2 or within == 0:
        return Test("anova", np.nan, 0, np.nan), _pairs(n, None)
    df = (k - 1, int(n.sum()) - k)
    variance = within / df[1]
    f = float(_between(n, means) / df[0] / variance)
    compare = _contrast(n, means, variance, lambda t: stdtr(df[1], np.negative(t)))
    return Test.of_f("anova", f * df[0], df[0], f, *df), _pairs(n, compare)


def _kruskal(n: Floats, mean_ranks: Floats, variance: float) -> tuple[Test, list[PairwiseOrder]]:
    df = int(np.count_nonzero(n)) - 1
    if df < 1:
        return Test("kruskal", np.nan, 0, np.nan), _pairs(n, None)
    h = _between(n, mean_ranks) / variance
    compare = _contrast(n, mean_ranks, variance, lambda z: ndtr(np.negative(z)))
    return Test.of_chi_square("kruskal", h, df), _pairs(n, compare)


def _between(n: Floats, means: Floats) -> float:
    return float(np.nansum(n * (means - np.nansum(n * means) / n.sum()) ** 2))


_Compare = Callable[[int, int], tuple[float, float]]  # two groups' difference and unadjusted p


def _contrast(
    n: Floats, means: Floats, variance: float, tail: Callable[[float], float]
) -> _Compare:
    def compare(i: int, j: int) -> tuple[float, float]:
        lead = means[i] - means[j]
        return lead, 2 * tail(abs(lead) / np.sqrt(variance * (1 / n[i] + 1 / n[j])))

    return compare


def _pairs(n: Floats, compare: _Compare | None) -> list[PairwiseOrder]:
    """Every pair of groups, adjusted for the number of pairs that can be tested."""
    tested = {
        (i, j): compare(i, j) for i, j in combinations(np.flatnonzero(n).tolist(), 2) if compare
    }
    pairs = []
    for i, j in combinations(range(len(n)), 2):
        lead, p = tested.get((i, j), (0.0, np.nan))
        adjusted = float(np.minimum(p * len(tested), 1))
        pairs.append(PairwiseOrder((i + 1, j + 1), int(np.sign(lead)), adjusted))
    return pairs


def independence(counts: Integers) -> Test:
    """Pearson's test of a table, or Fisher's if it is sparse."""
    table = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    df = (table.shape[0] - 1) * (table.shape[1] - 1)
    if min(table.shape) < 2:
        return Test("chi-square", np.nan, df, np.nan)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    if expected.min() < 1 or 5 * (expected < 5).sum() > expected.size:
        p = (
            scipy.stats.fisher_exact(table).pvalue
            if table.shape == (2, 2)
            else _freeman_halton(table)
        )
        return Test("fisher", np.nan, df, float(p))
    return Test.of_chi_square("chi-square", np.sum((table - expected) ** 2 / expected), df)


def _freeman_halton(table: Integers) -> float:
    """The share of random tables with the same margins that are no more probable than this one."""
    rng = np.random.default_rng(0)
    # Sorted, so that the same table gives the same p however its levels and groups are numbered.
    left = np.repeat(np.sort(table.sum(axis=0))[:, None], DRAWS, axis=1)
    # Given the margins, a table's probability falls with the product of its cells' factorials.
    rarity = np.zeros(DRAWS)
    for total in np.sort(table.sum(axis=1)):
        wanted, others = np.full(DRAWS, total), left.sum(axis=0)
        for column in left:
            others -= column
            cell = rng.hypergeometric(column, others, wanted)
            column -= cell
            wanted -= cell
            rarity += gammaln(cell + 1)
    as_rare = rarity >= gammaln(table + 1).sum() - 1e-7
    return (1 + int(as_rare.sum())) / (1 + DRAWS)
