"""Continuous indicators, checked and standardised once for everything that is fitted to them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from latentia.data.screening import screen_columns, screen_dependence
from latentia.engine.protocols import Booleans, Floats
from latentia.engine.sample import Sample
from latentia.families.diagonal_gaussian import DiagonalGaussian
from latentia.families.full_gaussian import FullGaussian
from latentia.messages import DataError, Finding

Gaussian = DiagonalGaussian | FullGaussian


@dataclass(frozen=True)
class Scale:
    """Takes indicators to z-scores, and results back to the user's units."""

    centre: Floats
    spread: Floats

    @classmethod
    def of(cls, sample: Sample) -> "Scale":
        answered = sample.weights @ ~np.isnan(sample.y)
        centre = sample.weights @ np.nan_to_num(sample.y) / answered
        squares = sample.weights @ np.nan_to_num(sample.y - centre) ** 2
        return cls(centre, np.sqrt(squares / answered))

    def standardise(self, values: Floats) -> Floats:
        return (values - self.centre) / self.spread

    def restore(self, z: Floats) -> Floats:
        return z * self.spread + self.centre

    def restore_moments(self, family: Gaussian, params: Any) -> tuple[Floats, Floats]:
        """One start's means and covariance matrices, in the user's units."""
        means, covariances = family.moments(params)
        return self.restore(means[0]), covariances[0] * np.outer(self.spread, self.spread)

    def standardise_moments(self, family: Gaussian, means: Floats, covariances: Floats) -> Any:
        """Invert `restore_moments`."""
        scaled = covariances / np.outer(self.spread, self.spread)
        return family.from_moments(self.standardise(means)[None], scaled[None])

    def log_jacobian(self, values: Floats) -> Floats:
        """What to add to each row's log-density of z-scores to get that of its raw values."""
        return ~np.isnan(values) @ -np.log(self.spread)


@dataclass(frozen=True)
class Indicators:
    """All of the user's rows, of which those with an answer and a positive weight are `used`."""

    names: Sequence[str]
    values: Floats
    weights: Floats

    @cached_property
    def used(self) -> Booleans:
        return (self.weights > 0) & ~np.isnan(self.values).all(axis=1)

    @cached_property
    def scale(self) -> Scale:
        return Scale.of(self._distinct)

    @cached_property
    def sample(self) -> Sample:
        """The distinct rows, standardised."""
        return Sample(self.scale.standardise(self._distinct.y), weights=self._distinct.weights)

    @cached_property
    def rows(self) -> Sample:
        """The used rows, standardised, one by one and in the user's order."""
        z = self.scale.standardise(self.values[self.used])
        return Sample(z, weights=self.weights[self.used])

    @cached_property
    def log_jacobian(self) -> float:
        return float(self._distinct.weights @ self.scale.log_jacobian(self._distinct.y))

    def screen(self, covariances: bool, keep: Collection[float]) -> list[Finding]:
        """Refuse indicators that would spoil a fit, and return warnings about the rest."""
        present = self.weights > 0
        if present.sum() < 2:
            raise DataError("one-row", rows=int(present.sum()))
        findings = screen_columns(self.values[present], self.names, keep)
        findings += screen_dependence(self.values[present], self.names, covariances)
        if empty := int((present & ~self.used).sum()):
            findings.append(Finding("empty-rows", {"count": empty}))
        return findings

    @cached_property
    def _distinct(self) -> Sample:
        return Sample(self.values, weights=self.weights).take(self.used).collapsed()
