"""RBF-LPA in chunks: its networks grow on the pilot, and stage 2 goes through all rows."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from latentia.data.chunked.summary import ColumnSummary
from latentia.data.predictors import Coding, Nominal, Numeric, screen_predictors
from latentia.engine.chunks import mapped
from latentia.engine.sample import Rows
from latentia.messages import Finding
from latentia.models.chunked.coding import AsPredictor, rows_of
from latentia.models.mixture.chunked import ChunkedPath, categories
from latentia.models.rbf_lpa.training import Candidate, Training


def coding_of(
    summary: ColumnSummary,
    categorical: Collection[str],
    keep: Collection[float],
    continuous: Collection[str] = (),
    periods: Mapping[str, float] = {},
) -> tuple[Coding, list[Finding]]:
    """`screen_predictors` and `Coding.learn`, on all rows."""
    predictors, findings = [], []
    for j in map(summary.names.index, summary.roles.predictors):
        column, weights = summary.stand_in(j)
        column = column._replace(period=(period := periods.get(column.name)))
        nominal, doubts = screen_predictors([column], categorical, keep, weights)
        if summary.whole:
            column, weights = summary.column(j, summary.pilot.values[:, j]), summary.pilot.weights
            column = column._replace(period=period)
        (predictor,) = Coding.learn([column], weights, nominal.difference(continuous)).predictors
        is_final = summary.whole or period  # the summary's moments are of unwrapped values
        if isinstance(predictor, Numeric) and predictor.low < predictor.high and not is_final:
            predictor = replace(
                predictor, mean=float(summary.centre[j]), sd=float(summary.spread[j])
            )
        predictors.append(predictor)
        findings += doubts
    return Coding(tuple(predictors)), findings


class ChunkedTraining(Training):
    def __init__(
        self, path: ChunkedPath, k: int, coding: Coding, units: int | None, frozen: bool
    ) -> None:
        summary, data = path.summary, path.everyone
        places = [summary.names.index(predictor.name) for predictor in coding.coded]
        columns = [
            summary.column(j, summary.pilot.values[:, j])
            for j in map(summary.names.index, summary.roles.predictors)
        ]
        # The first stage is that of all rows, so its numbering and any frozen profiles are too.
        super().__init__(path, k, columns, coding, units, frozen)
        coders = [
            categories(summary, j, predictor.levels)
            if isinstance(predictor, Nominal)
            else AsPredictor(j, predictor)
            for j, predictor in zip(places, coding.coded, strict=True)
        ]
        self.everyone = rows_of(summary, data.coders, coders)

    def rows(self, candidate: Candidate) -> Rows:
        return mapped(self.everyone, self.recoder(candidate))

    @property
    def _n(self) -> float:
        return self.everyone.n
