"""Profiles and classes: searched for on the pilot, and finished on all rows."""

from collections.abc import Collection, Generator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from latentia.data.chunked.chunk import Chunk, Roles
from latentia.data.chunked.lazy import LazyTable
from latentia.data.chunked.summary import ColumnSummary
from latentia.data.predictors import Nominal
from latentia.data.screening import screen_dependence
from latentia.engine.chunks import Finisher
from latentia.engine.compute.parallel import on_threads
from latentia.engine.protocols import Family
from latentia.engine.sample import Rows
from latentia.engine.search.fit import Fit
from latentia.inference.information import Information
from latentia.messages import DataError, Finding
from latentia.models.chunked.coding import Coder, LookedUp, Standardised, rows_of, screen_numbers
from latentia.models.chunked.people import People
from latentia.models.indicators import Indicators, Kind, Standardisation
from latentia.models.mixture.kinds import indicators_of
from latentia.models.mixture.measurement import Structure
from latentia.models.mixture.profile_path import ProfilePath


@dataclass(frozen=True)
class PilotIndicators(Indicators):
    """The pilot's rows, with the categories and the scale of all rows."""

    summary: Any = field(kw_only=True)

    @classmethod
    def of(
        cls, summary: ColumnSummary, stated: Mapping[str, Kind] | None, keep: Collection[float]
    ) -> "PilotIndicators":
        """Without ``stated`` kinds, all indicators are continuous."""
        names, levels, kinds = summary.roles.indicators, {}, []
        for j in range(len(names)) if stated is not None else ():
            column, weights = summary.stand_in(j)
            coded = indicators_of([column], weights, stated or {}, keep)
            levels |= coded.levels
            kinds += coded.kinds
        values = summary.pilot.values[:, : len(names)].copy()
        for j, name in enumerate(names):
            if name in levels:
                values[:, j] = categories(summary, j, levels[name])(summary.pilot.values)
        return cls(names, values, summary.pilot.weights, levels, kinds, summary=summary)

    @cached_property
    def scale(self) -> Standardisation:
        if self.summary.whole:
            return super().scale
        continuous, size = self._continuous, len(self.names)
        centre, spread = self.summary.centre[:size], self.summary.spread[:size]
        return Standardisation(np.where(continuous, centre, 0), np.where(continuous, spread, 1))

    @property
    def coders(self) -> list[Coder]:
        return [
            categories(self.summary, j, self.levels[name])
            if name in self.levels
            else Standardised(j, self.scale.centre[j], self.scale.spread[j])
            for j, name in enumerate(self.names)
        ]

    def screen(self, covariances: bool, keep: Collection[float]) -> list[Finding]:
        numeric = [j for j, name in enumerate(self.names) if name not in self.levels]
        findings = screen_numbers(self.summary, numeric, keep)
        if (continuous := self._continuous).any():
            names = np.compress(continuous, self.names).tolist()
            findings += screen_dependence(self.values[:, continuous], names, covariances)
        if empty := self.summary.census.empty:
            findings.append(Finding("empty-rows", {"count": empty}))
        return findings


class ChunkedIndicators(PilotIndicators):
    """The same, but for a ``sample`` that is all the rows."""

    @cached_property
    def sample(self) -> Rows:  # ty: ignore
        return rows_of(self.summary, self.coders)

    @property
    def has_gaps(self) -> bool:
        census = self.summary.census
        return bool(census.moments.rows[: len(self.names)].min() < census.used)

    @cached_property
    def log_jacobian(self) -> float:
        return float(-self.summary.answered[: len(self.names)] @ np.log(self.scale.spread))


class ChunkedPath(ProfilePath):
    """The solutions of a path on the pilot, each taken to its maximum on all rows."""

    def __init__(self, pilot: ProfilePath) -> None:
        data: Any = pilot.data
        fields = data.names, data.values, data.weights, data.levels, data.types
        self.everyone = ChunkedIndicators(*fields, summary=data.summary)
        super().__init__(self.everyone, pilot.structure, pilot.effort.random, pilot.seed)
        self.pilot, self.summary = pilot, data.summary
        self._finisher = Finisher(pilot.winner, self.everyone.sample, self.effort)

    @cached_property
    def independent(self) -> ProfilePath:
        plain = self.pilot.independent
        return self if plain is self.pilot else ChunkedPath(plain)

    def family(self, k: int, structure: Structure | None = None, regressors: int = 0) -> Family:
        return self.pilot.family(k, structure, regressors)

    def solution(self, k: int) -> Fit:
        piloted = self.pilot.solution(k)
        if not (fit := self._finisher.solution(k) or piloted).found:
            raise self._refusal(fit)
        return fit

    def _with_fewer(self, k: int) -> float:
        return self.pilot.winner(k - 1).loglik if self.summary.whole else self._finisher.to_beat(k)


class FittedTable(NamedTuple):
    """What it takes to go through a fit's rows again, when standard errors are asked for."""

    table: LazyTable
    roles: Roles
    coders: list[Coder]
    fit: Fit
    n: float

    @classmethod
    def of(cls, table: LazyTable, path: ChunkedPath, k: int) -> "FittedTable":
        summary = path.summary
        return cls(table, summary.roles, path.everyone.coders, path.solution(k), summary.n)

    @contextmanager
    def information(self) -> Generator[Information]:
        roles, mixture, theta = self.roles, self.fit.mixture, self.fit.theta
        columns = [*roles.variables, *roles.weights]
        with self.table.kept(partial(Chunk.of, roles), columns, on_threads) as parts:
            people = People(parts)
            sample = people.sample(self.coders)
            loglik = mixture.expect(mixture.unpack(theta), [sample]).loglik[0]
            if not np.allclose([sample.n, loglik], [self.n, self.fit.loglik], rtol=1e-9):
                raise DataError("large-changed")
            yield Information(mixture, theta, sample, people.design)


def categories(summary: ColumnSummary, j: int, levels: tuple[str, ...]) -> LookedUp:
    nominal = Nominal(summary.names[j], levels, (), has_gaps=True)
    return LookedUp.of(summary, j, lambda column: nominal.encode(column)[0])
