"""Indicators, checked and standardised once for everything that is fitted to them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from latentia.engine.mixture import Mixture
from latentia.engine.protocols import Booleans, Floats
from latentia.engine.sample import Sample
from latentia.inference.design import Design
from latentia.messages import DataError, Finding

# The categories of the categorical indicators, which are in the order of their columns.
Levels = Mapping[str, tuple[str, ...]]
Kind = Literal["nominal", "ordinal", "count", "continuous"]


@dataclass(frozen=True)
class Standardisation:
    """Takes indicators to z-scores, and results back to the user's units."""

    centre: Floats
    spread: Floats

    def standardise(self, values: Floats) -> Floats:
        z = values - self.centre
        z /= self.spread
        return z

    def restore(self, z: Floats) -> Floats:
        return z * self.spread + self.centre

    def log_jacobian(self, values: Floats) -> Floats:
        """What to add to each row's log-density of z-scores to get that of its raw values."""
        return ~np.isnan(values) @ -np.log(self.spread)

    def evaluate(self, mixture: Mixture, theta: Floats, values: Floats) -> tuple[Floats, Floats]:
        """The posteriors and log-densities of raw ``values``, under a mixture of z-scores."""
        posteriors, logliks = mixture.posteriors(theta, Sample(self.standardise(values)))
        return posteriors, logliks + self.log_jacobian(values)


@dataclass(frozen=True)
class Indicators:
    """All of the user's rows, of which those with an answer and a positive weight are `used`."""

    names: Sequence[str]
    values: Floats
    weights: Floats
    levels: Levels = field(default_factory=dict)
    types: Sequence[Kind] = ()  # unless all are continuous
    known: Floats | None = None  # one column: each row's class, if it has a label
    labels: tuple[str, ...] = ()  # of those classes
    design: Design | None = None  # of the used rows, if they are all there are

    @property
    def kinds(self) -> Sequence[Kind]:
        return self.types or ("continuous",) * len(self.names)

    @cached_property
    def used(self) -> Booleans:
        return (self.weights > 0) & ~np.isnan(self.values).all(axis=1)

    @cached_property
    def scale(self) -> Standardisation:
        """Codes and counts stay as they are, as does a column without variance in a subsample."""
        _, centre, spread, _ = self._moments
        return Standardisation(
            centre * self._continuous, np.where(self._continuous & (spread > 0), spread, 1)
        )

    @cached_property
    def sample(self) -> Sample:
        """The distinct rows, standardised. Any labels follow the indicators."""
        if self.known is not None:
            return self.rows.collapsed()
        scale, distinct = self.scale, self._distinct
        del vars(self)["_distinct"]  # its rows change in place, since there may be millions
        distinct.y -= scale.centre
        distinct.y /= scale.spread
        return distinct

    @cached_property
    def rows(self) -> Sample:
        """The used rows, standardised, one by one and in the user's order."""
        z = self.scale.standardise(self.values[self.used])
        if self.known is not None:
            z = np.hstack([z, self.known[self.used]])
        return Sample(z, weights=self.weights[self.used])

    @cached_property
    def log_jacobian(self) -> float:
        return float(self._moments[0] @ -np.log(self.scale.spread))

    @property
    def has_gaps(self) -> bool:
        return bool(self._moments[3].any())

    def reweighted(self, weights: Floats) -> "Indicators":
        return replace(self, weights=weights, design=None)

    def screen(self, covariances: bool, keep: Collection[float]) -> list[Finding]:
        """Refuse indicators that would spoil a fit, and return warnings about the rest."""
        from latentia.data.screening import screen_columns, screen_dependence  # loads pandas

        present = self.weights > 0
        if present.sum() < 2:
            raise DataError("one-row", rows=int(present.sum()))
        values, names = _some(self.values, present).T, np.array(self.names, dtype=object)
        numeric, weights = [name not in self.levels for name in self.names], self.weights[present]
        findings = screen_columns(_some(values, numeric).T, list(names[numeric]), keep, weights)
        if (normal := self._continuous).any():
            findings += screen_dependence(_some(values, normal).T, list(names[normal]), covariances)
        if empty := int((present & ~self.used).sum()):
            findings.append(Finding("empty-rows", {"count": empty}))
        return findings

    @cached_property
    def _continuous(self) -> Booleans:
        return np.array(self.kinds) == "continuous"

    @cached_property
    def _distinct(self) -> Sample:
        values = self.values.astype(float, copy=False)
        return Sample(values, weights=self.weights * self.used).collapsed()

    @cached_property
    def _moments(self) -> Floats:
        """Each column's people, mean and standard deviation, and its number of gaps."""
        moments = np.zeros((4, len(self.names)))
        for i, column in enumerate(self._distinct.y.T):
            gaps = np.isnan(column := column.copy())
            weights, column[gaps] = self._distinct.weights * ~gaps, 0
            centre = weights @ column / (answered := max(weights.sum(), 1e-300))
            spread = np.sqrt(weights @ (column - centre) ** 2 / answered)
            moments[:, i] = answered, centre, spread, gaps.sum()
        return moments


def _some(values: Floats, wanted: Booleans | Sequence[bool]) -> Floats:
    """Without a copy, if all are wanted."""
    return values if np.all(wanted) else values[wanted]
