"""How the rows were sampled, which decides how their scores add up to a variance."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.messages import DataError, Finding

BALANCED = 0.7  # a quantity that draws on this share of the clusters has the design's df
FEWEST_DF = 0.5
FEW_CLUSTERS = 30


class Strata(NamedTuple):
    """``sampled`` counts each stratum's units, clusters or else people, in the whole sample.

    So people who are left out still belong to the design, as they do for a subpopulation.
    """

    of_row: Integers
    sampled: Floats

    @classmethod
    def of(cls, stratum: Integers, cluster: Integers | None, people: Floats) -> Self:
        """From all rows. One with a negative stratum or cluster was not sampled."""
        known = (stratum >= 0) & (people > 0) & (True if cluster is None else cluster >= 0)
        rows = np.flatnonzero(known)
        if cluster is not None:
            rows = rows[np.unique(cluster[rows], return_index=True)[1]]
        counts = people[rows] if cluster is None else np.ones(len(rows))
        return cls(stratum, np.bincount(stratum[rows], counts, stratum.max() + 1))

    @property
    def stretch(self) -> Floats:
        """m / (m - 1), by which centring shrinks a stratum's squares."""
        return self.sampled / np.maximum(self.sampled - 1, 1)

    @property
    def centring(self) -> Floats:
        """1 / m. A lone unit is measured from zero, the mean of all scores, which is cautious."""
        return (self.sampled > 1) / np.maximum(self.sampled, 1)


@dataclass(frozen=True)
class Design:
    """Each row stands for ``frequency`` people, each with a ``sampling`` weight and a cluster.

    No cluster lies in two ``strata``. Without clusters and strata, the rows may be in chunks.
    """

    frequency: Floats
    sampling: Floats | None = None
    cluster: Integers | None = None
    strata: Strata | None = None

    @property
    def n(self) -> float:
        return float(self.frequency.sum())

    @property
    def is_complex(self) -> bool:
        return self.sampling is not None or self.cluster is not None or self.strata is not None

    @cached_property
    def weights(self) -> Floats:
        """The likelihood's weights. As in Mplus, sampling weights are scaled to add up to N."""
        if self.sampling is None:
            return self.frequency
        weights = self.frequency * self.sampling
        return weights * (self.n / weights.sum())

    def weights_among(self, rows: Booleans) -> Floats:
        """Those that add up to the people in ``rows``, and are zero in the others."""
        weights = np.zeros(len(rows))
        weights[rows] = self.take(rows).weights if rows.any() else 0
        return weights

    @property
    def df(self) -> float:
        """The design's degrees of freedom: its clusters less its strata."""
        return self.n_clusters - (len(np.unique(self.strata.of_row)) if self.strata else 1)

    @property
    def n_clusters(self) -> float:
        """Unlimited where people were sampled one by one."""
        return np.inf if self.cluster is None else len(np.unique(self.cluster))

    @cached_property
    def units(self) -> Integers:
        """Each row's cluster, counted from 0 without gaps, or else its own number."""
        if self.cluster is None:
            return np.arange(len(self.frequency))
        return np.unique(self.cluster, return_inverse=True)[1]

    @property
    def first_rows(self) -> Integers:
        """Of each unit, in the order of the rows of a `root`."""
        if self.cluster is None:
            return np.arange(len(self.frequency))
        return np.unique(self.cluster, return_index=True)[1]

    @property
    def weight_effect(self) -> float:
        """Kish's design effect: the factor by which unequal sampling weights inflate variances."""
        return float(self.weight_powers[0].sum() / self.n)

    @property
    def weight_powers(self) -> tuple[Floats, Floats]:
        """The sums of the second and of the fourth powers of each row's people's weights."""
        squares = (self.weights / self.frequency) ** 2
        return self.frequency * squares, self.frequency * squares**2

    def take(self, rows: Any) -> "Design":
        optional = (None if a is None else a[rows] for a in (self.sampling, self.cluster))
        strata = self.strata and self.strata._replace(of_row=self.strata.of_row[rows])
        return Design(self.frequency[rows], *optional, strata=strata)

    def root(self, scores: Floats) -> Floats:
        """Return R such that R′R estimates the variance of the weighted sum of ``scores``."""
        weighted = scores * self.weights[:, None]
        return self.root_of_sums(weighted if self.cluster is None else self.by_cluster(weighted))

    def root_of_sums(self, sums: Floats) -> Floats:
        """`root`, from the weighted sum of each cluster or, without clusters, of each row."""
        alike = self.frequency if self.cluster is None else np.ones(len(sums))
        if self.strata:
            stratum, sampled = self.strata.of_row[self.first_rows], self.strata.sampled
            totals = np.zeros((len(sampled), sums.shape[1]))
            np.add.at(totals, stratum, sums)
            # Absent units have sums of zero. Taking this share of the stratum's total from each
            # of the others gives the squares of all, so that the absent need no rows.
            present, centring = np.bincount(stratum, alike, len(sampled)), self.strata.centring
            share = centring / (1 + np.sqrt(np.maximum(1 - present * centring, 0)))
            sums = sums - (totals * share[:, None])[stratum] * alike[:, None]
            return sums * np.sqrt(self.strata.stretch[stratum] / alike)[:, None]
        if self.cluster is None:
            return sums / np.sqrt(alike)[:, None]
        return sums * (np.sqrt(len(sums) / (len(sums) - 1)) if len(sums) > 1 else np.nan)

    def cluster_df(self, influence: Floats) -> Floats:
        """The degrees of freedom of the clusters that each column draws on; NaN for about one.

        A predictor or a class that is found in few clusters is fitted to them, which hides their
        errors from the sandwich. Their people's own ``influence`` still shows how few they are.
        """
        if self.cluster is None:
            return np.full(influence.shape[1], np.inf)
        people = np.maximum(influence**2 * self.weight_powers[0][:, None], 1e-100)
        parts, total = self.by_cluster(people), people.sum(axis=0)
        count = total**2 / (parts**2).sum(axis=0)
        # A handful of people are in a handful of clusters even if the clusters mean nothing.
        by_chance = 1 / (1 / len(parts) + (1 / self.frequency) @ (people / total) ** 2)
        # One less than their effective number, and less again for the sandwich's bias.
        df = np.where(count < BALANCED * by_chance, (count - 1) ** 2 / count, self.df)
        df = np.minimum(df, self.df)
        return np.where(df < FEWEST_DF, np.nan, df)

    def cluster_level(self, x: Floats) -> int:
        """How many columns are constant within clusters. Each uses up a degree of freedom."""
        if self.cluster is None:
            return 0
        return int((x == x[self.first_rows][self.units]).all(axis=0).sum())

    def shrinkage(self, spent: int) -> float:
        """The factor by which fitting ``spent`` such columns shrinks a sandwich."""
        return self.df / max(self.df - spent, 1) if spent else 1.0

    def by_cluster(self, values: Floats) -> Floats:
        sums = np.zeros((self.units.max() + 1, values.shape[1]))
        np.add.at(sums, self.units, values)
        return sums

    def resampled(self, rng: np.random.Generator) -> Floats:
        """The weights of one bootstrap resample of the people, or of the clusters."""
        if self.strata:
            return self.weights * self._resampled_within(self.strata, rng)
        if self.cluster is None and (self.frequency != 1).any():
            counts = rng.multinomial(round(self.n), self.frequency / self.n)
            return self.weights * counts / self.frequency
        # Drawing the units one by one is several times as fast as drawing their counts.
        count = self.units.max() + 1
        drawn = np.bincount(rng.integers(count, size=count), minlength=count)
        return self.weights * drawn[self.units]

    def _resampled_within(self, strata: Strata, rng: np.random.Generator) -> Floats:
        """Rao and Wu's: m - 1 of a stratum's m units, rescaled. A lone one is doubled or not."""
        stratum = strata.of_row[self.first_rows]
        alike = self.frequency if self.cluster is None else np.ones(len(stratum))
        ratios, order = np.empty(len(stratum)), np.argsort(stratum, kind="stable")
        for units in np.split(order, np.flatnonzero(np.diff(stratum[order])) + 1):
            m = max(strata.sampled[stratum[units[0]]], 2)
            counts = rng.multinomial(round(m) - 1, np.r_[alike[units] / m, 0])[:-1]
            ratios[units] = counts / alike[units] * m / (m - 1)
        return ratios[self.units]


def check_clusters(cluster: Integers, rows: Booleans, name: str) -> list[Finding]:
    """Each of the ``rows`` needs a cluster, and -1 is none."""
    if (unknown := rows & (cluster < 0)).any():
        raise DataError("no-cluster", column=name, row=int(unknown.argmax()) + 1)
    if (count := len(np.unique(cluster[rows]))) == 1:
        raise DataError("one-cluster", column=name)
    few = Finding("few-clusters", {"column": name, "count": count})
    return [few] if count < FEW_CLUSTERS else []


def sampled_units(
    cluster: Integers | None, stratum: Integers | None, people: Floats, rows: Booleans, name: str
) -> tuple[Integers | None, Strata | None]:
    """The clusters and strata of all sampled ``people``, of whom ``rows`` are analysed.

    Surveys often number the clusters of each stratum from 1, and these are told apart. Without
    strata, a cluster of whom nobody is analysed still counts in the one stratum of all.
    """
    if stratum is None:
        if cluster is None or np.isin(cluster[(cluster >= 0) & (people > 0)], cluster[rows]).all():
            return cluster, None
        stratum = np.zeros(len(rows), np.intp)
    if (unknown := rows & (stratum < 0)).any():
        raise DataError("no-stratum", column=name, row=int(unknown.argmax()) + 1)
    if cluster is not None:
        known = (cluster >= 0) & (stratum >= 0)
        cluster = np.where(known, cluster * (stratum.max() + 1) + stratum, -1)
    return cluster, Strata.of(stratum, cluster, people)


def check_strata(design: Design, labels: Integers | None, name: str) -> list[Finding]:
    """``labels`` are the clusters before those of different strata were told apart."""
    assert design.strata
    sampled, findings = design.strata.sampled[np.unique(design.strata.of_row)], []
    if (lone := int((sampled <= 1).sum())) == len(sampled) or design.df < 1:
        raise DataError("strata-all-lone", column=name)
    if lone:
        findings.append(Finding("strata-lone", {"column": name, "count": lone}))
    if labels is not None and (count := len(np.unique(labels))) < design.n_clusters:
        evidence = {"column": name, "labels": count, "count": int(design.n_clusters)}
        findings.append(Finding("clusters-nested", evidence))
    return findings
