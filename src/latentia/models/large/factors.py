"""The items of a factor model, summarised over all rows."""

from collections.abc import Callable, Collection
from functools import cached_property, partial

import numpy as np

from latentia.data.survey import Survey
from latentia.engine.chunks import Finisher, pair_sums
from latentia.engine.protocols import Floats
from latentia.engine.sample import Rows, Sample
from latentia.engine.search import Effort
from latentia.factor.scatter import Scatter
from latentia.inference.design import Design
from latentia.inference.reliability import ROUNDING
from latentia.messages import DataError, Finding
from latentia.models.factor_items import MOST_TESTED, Items, Moments, Solutions
from latentia.models.indicators import Scale
from latentia.models.large.coding import Standardised, rows_of, screen_numbers


class LargeItems(Items):
    """``values`` and ``weights`` are the pilot's. Complete rows need one pass for any model."""

    def __init__(self, survey: Survey) -> None:
        if len(survey.names) > MOST_TESTED:
            raise DataError("large-too-wide", count=len(survey.names), most=MOST_TESTED)
        self.survey, self.names = survey, survey.names
        self.values, self.weights = survey.pilot.values, survey.pilot.weights
        self.design, self.efficiency = Design(self.weights), survey.efficiency
        self.n, self.n_empty = survey.n, survey.census.empty
        self.complete = bool(survey.census.moments.rows.min() == survey.census.used)

    def rows(self, scale: Scale) -> Rows:
        coders = map(Standardised, range(len(self.names)), scale.centre, scale.spread)
        return rows_of(self.survey, list(coders))

    def finished(self, path: Solutions, scale: Scale, effort: Effort) -> Solutions:
        return path if self.survey.whole else Finisher(path, self.rows(scale), effort).solution

    def total(self, of_rows: Callable[[Floats], Floats]) -> float:
        raw = Scale(np.zeros(len(self.names)), np.ones(len(self.names)))
        return float(self.rows(raw).summed(partial(_total, of_rows))[0])

    @cached_property
    def answered(self) -> Floats:
        return self.survey.answered

    @cached_property
    def together(self) -> Floats:
        return self._products[1]

    @property
    def scale(self) -> Scale:
        return Scale(self.survey.centre, self.survey.spread)

    @cached_property
    def filled(self) -> Moments:
        scatter = Scatter(self._products[0])
        return Moments(self.scale, scatter.scaled(scatter.diagonal**-0.5))

    def _screen_columns(self, keep: Collection[float]) -> list[Finding]:
        return screen_numbers(self.survey, range(len(self.names)), keep)

    @cached_property
    def _pairwise(self) -> Floats:
        squares, together, sums, own = self._products
        with np.errstate(all="ignore"):
            spreads = own - sums**2 / together
            spreads[spreads <= ROUNDING * own] = np.nan
            return (squares - sums * sums.T / together) / np.sqrt(spreads * spreads.T)

    @cached_property
    def _products(self) -> tuple[Floats, ...]:
        return self.rows(self.scale).summed(pair_sums)


def _total(of_rows: Callable[[Floats], Floats], sample: Sample) -> tuple[Floats]:
    return (sample.weights @ of_rows(sample.y),)
