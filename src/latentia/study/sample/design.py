"""The sampling design, from the columns of frequencies, weights, clusters and strata."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from latentia.data.arrays import columns_of, frequency_weights, numbers
from latentia.data.codes import (
    CUSTOMARY_CODES,
    Counts,
    codes_among_labels,
    refuse_coded,
    undeclared_codes,
)
from latentia.data.columns import select_one
from latentia.data.limits import MAX_ROWS
from latentia.data.visits import Visits
from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.inference.design import Design, check_clusters, check_strata, sampled_units
from latentia.messages import DataError, Finding
from latentia.study.exclusions import check_repeats
from latentia.study.settings import Settings
from latentia.study.variables import Variables


@dataclass(frozen=True)
class DesignColumns:
    """``unexcluded`` has the clusters and strata of all rows: the excluded were sampled too."""

    variables: Variables
    settings: Settings
    visits: Visits | None
    unexcluded: Mapping[str, pd.Series]

    @property
    def names(self) -> list[str]:
        settings = self.settings
        selectors = settings.frequency, settings.weights, settings.cluster, settings.strata
        return [self._name(selector) for selector in selectors if selector]

    def design(self, rows: Booleans, findings: list[Finding]) -> tuple[Design, Booleans]:
        """The design of ``rows``, and those of the rows that have any weight."""
        settings = self.settings
        frequency, sampling = self._weights(settings.frequency, rows), None
        if (frequency % 1).any():
            row = int((frequency % 1 != 0).argmax()) + 1
            raise DataError("fractional-frequency", column=settings.frequency, row=row)
        if frequency.sum() > MAX_ROWS:
            raise DataError("too-many-people", column=settings.frequency, most=MAX_ROWS)
        present = frequency > 0
        if settings.weights:
            sampling = self._weights(settings.weights, present)
            present &= sampling > 0
        stratum = self._codes(settings.strata, frequency * present, are_categories=True)
        labels = self._codes(settings.cluster, frequency * present, are_categories=False)
        name = self._name(settings.strata) if settings.strata else ""
        cluster, strata = sampled_units(labels, stratum, self._sampled(present), present, name)
        if settings.cluster and cluster is not None:
            findings += check_clusters(cluster, present, self._name(settings.cluster))
        if not (settings.frequency or self.visits):
            findings += check_repeats(self.variables, present, cluster)
        design = Design(frequency, sampling, cluster, strata).take(present)
        if settings.strata:
            findings += check_strata(design, None if labels is None else labels[present], name)
        return design, present

    def weightless(self, used: Booleans) -> int:
        """How many rows were left out with a weight or frequency of zero."""
        selectors = filter(None, (self.settings.frequency, self.settings.weights))
        # The weights of rows without answers were never checked, and may be anything.
        weights = self.variables.table[list(map(self._name, selectors))]
        is_zero = weights.apply(pd.to_numeric, errors="coerce") == 0
        return int((is_zero.any(axis=1).to_numpy() & ~used).sum())

    def refuse_coded_weights(self, name: str, counts: Counts) -> None:
        """Weights jump and cells differ in size, so a short code among them is nothing strange."""
        frequency = self.settings.frequency
        least = 1000 if frequency and name == self._name(frequency) else 90
        real = [*self.settings.keep, *(code for code in CUSTOMARY_CODES if 0 < code < least)]
        refuse_coded(undeclared_codes({name: counts}, real))

    def _name(self, selector: str) -> str:
        return select_one(self.variables.table, selector)

    def _weights(self, selector: str | None, rows: Booleans) -> Floats:
        if selector is None:
            return rows.astype(float)
        self.variables.use_as_numbers([name := self._name(selector)])
        values = numbers(columns_of(self.variables.table[[name]]))[:, 0]
        self.refuse_coded_weights(name, Counts.of(values[rows]))
        return frequency_weights(np.where(rows, values, 0), len(rows), name)

    def _sampled(self, analysed: Booleans) -> Floats:
        """How many people each row adds to the whole sample."""
        frequency = self.variables.frequency
        people = np.ones(len(analysed)) if frequency is None else frequency.to_numpy(float)
        return np.maximum(people * self.visits.is_first if self.visits else people, analysed)

    def _codes(self, selector: str | None, people: Floats, are_categories: bool) -> Integers | None:
        """Each row's cluster or stratum, or -1. Each row stands for analysed ``people``."""
        if not selector:
            return None
        self.variables.use([name := self._name(selector)])
        cells = self.variables.table[name]
        if name in self.unexcluded and not self.visits:
            cells = self.unexcluded[name]
        codes, labels = pd.factorize(cells, sort=True)
        values = pd.to_numeric(pd.Series(labels, dtype=object), errors="coerce").to_numpy(float)
        if not np.isnan(values).any():
            counts = Counts.of(np.where(people > 0, np.r_[values, np.nan][codes], np.nan), people)
            refuse_coded(codes_among_labels(name, counts, self.settings.keep, are_categories))
        return codes
