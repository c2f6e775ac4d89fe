"""How well a model reproduces each pair of indicators: the bivariate residuals.

A gap is filled with what each class expects there, given the person's other answers. If answers
are missing at random, the tables so completed expect the model's values, which those of the people
who answered both items do not.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.inference.gaps import row_keys


class ClassMoments(NamedTuple):
    """What each class expects of the columns u: one for each category or numeric indicator."""

    shares: Floats
    means: Floats  # E u, shape (classes, columns)
    products: Floats  # E uu′

    def pooled(self) -> "ClassMoments":
        """The whole population, as one class."""
        both = (np.tensordot(self.shares, a, 1)[None] for a in (self.means, self.products))
        return ClassMoments(np.ones(1), *both)


class _Linked(NamedTuple):
    """The rows that lack equally many of the columns that go together within a class."""

    rows: Integers  # among those with any gap
    pattern: Integers  # of each row
    columns: Integers  # that each pattern lacks
    covariances: Floats  # of those, given the others: shape (classes, patterns, columns, columns)


class PairTables:
    """Every pair of indicators' two-way table, against the model's.

    ``observed`` holds the columns of ``moments``, and ``owners`` says whose they are. A numeric
    indicator enters as its z-score, so that two give n times their squared excess correlation.
    Rows without gaps need no ``posteriors``.
    """

    @np.errstate(all="ignore")
    def __init__(
        self,
        observed: Floats,
        weights: Floats,
        owners: Sequence[int],
        is_category: Booleans,
        moments: ClassMoments,
        posteriors: Floats | None,
    ) -> None:
        whole, gaps = moments.pooled(), np.isnan(observed)
        centre = np.where(is_category, 0, whole.means[0])
        spread = np.where(is_category, 1, np.sqrt(np.diag(whole.products[0]) - centre**2))
        shares, means, products = whole if posteriors is None else moments
        within = (products - means[:, None] * means[..., None]) / np.outer(spread, spread)
        means = (means - centre) / spread
        self.expected = (means.T * shares) @ means + np.tensordot(shares, within, 1)
        self.lacking, scores = gaps.any(axis=1), (observed - centre) / spread
        self.complete, some = scores[~self.lacking], gaps[self.lacking]
        self.posteriors = np.ones((0, 1)) if posteriors is None else posteriors[self.lacking]
        self.items = np.eye(max(owners) + 1)[list(owners)]
        self.filled = np.where(some, means[:, None], scores[self.lacking])
        self.linked = list(self._regressed(some, is_category, means, within)) if len(some) else []

        seen = ~gaps * weights[:, None]
        n, share = seen.T @ (1.0 - gaps), np.where(is_category, whole.means[0], 1)
        both = np.outer(is_category, is_category)
        variance = np.maximum(np.where(both, self.expected, np.outer(share, share)), 1e-12)
        self.variance = np.where(n > 0, n * variance, np.inf)
        # A filter has only one answer among those who got its follow-up, so that pair has no test.
        given = np.where(
            is_category[:, None], np.where(gaps, 0, observed).T @ seen > 0, 2 * (n > 0)
        )
        varies = self.items.T @ given @ self.items >= 2 * self.items.sum(axis=0)
        self.testable = varies & varies.T & ~np.eye(len(varies), dtype=bool)

    def residuals(self, weights: Floats) -> Floats:
        """Each pair's X² over its degrees of freedom, from the rows' departures so weighted."""
        members = self.posteriors.T * weights[self.lacking]
        excess = (self.complete.T * weights[~self.lacking]) @ self.complete
        excess -= weights.sum() * self.expected
        for weighted, filled in zip(members, self.filled, strict=True):
            excess += (filled.T * weighted) @ filled
        for rows, pattern, columns, covariances in self.linked:
            people = np.array([np.bincount(pattern, weighted[rows]) for weighted in members])
            unseen = np.einsum("kp,kpij->pij", people, covariances)
            np.add.at(excess, (columns[..., None], columns[:, None]), unseen)
        cells = self.items.T @ np.nan_to_num(excess**2 / self.variance) @ self.items
        return np.where(self.testable, cells / pair_df(self.items.sum(axis=0)), np.nan)

    def _regressed(
        self, gaps: Booleans, is_category: Booleans, means: Floats, within: Floats
    ) -> Iterator[_Linked]:
        """Refill the gaps of linked indicators by their regression on the answers, within class.

        That is their expectation for scores and for linked pairs, and near it in a larger graph.
        """
        same = self.items @ self.items.T > 0
        tied = (np.abs(within) * ~same > 1e-9).any(axis=(0, 1))
        if not len(linked := np.flatnonzero(tied @ same)):
            return
        # An item's categories add up to 1. Giving that sum a variance makes the matrix invertible.
        multinomial = means[:, None] * (np.eye(len(same)) - means[..., None]) + 1
        covariance = np.where(same & is_category, multinomial, within)[:, linked][..., linked]
        precision = np.linalg.inv(covariance + 1e-8 * np.eye(len(linked)))
        pulls = (self.filled[..., linked] - means[:, None, linked]) @ precision
        counts = gaps[:, linked].sum(axis=1)
        for count in np.unique(counts[counts > 0]):
            rows = np.flatnonzero(counts == count)
            lacking = gaps[rows][:, linked]
            _, first, pattern = np.unique(row_keys(lacking), return_index=True, return_inverse=True)
            places = lacking[first].nonzero()[1].reshape(-1, count)
            left = np.linalg.inv(precision[:, places[..., None], places[:, None]])
            shifts = left[:, pattern] @ pulls[:, rows[:, None], places[pattern], None]
            self.filled[:, rows[:, None], linked[places[pattern]]] -= shifts[..., 0]
            yield _Linked(rows, pattern, linked[places], left)


def pair_df(columns: np.ndarray) -> Floats:
    """The degrees of freedom of each pair's table, from the indicators' numbers of columns."""
    df = np.maximum(columns - 1, 1)
    return np.outer(df, df)
