"""RBF-LPA: the pilot chooses the predictors and the penalty at each size, and all rows the size."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial

from latentia.data.chunked.summary import ColumnSummary
from latentia.data.predictors import Coding, Nominal, Numeric, screen_predictors
from latentia.engine.chunks import mapped
from latentia.engine.sample import Rows
from latentia.messages import Finding, FitError
from latentia.models.chunked.coding import AsPredictor, rows_of
from latentia.models.mixture.chunked import ChunkedPath, categories
from latentia.models.rbf_lpa.relevance import log_prior
from latentia.models.rbf_lpa.stages import evidence, second_stage
from latentia.models.rbf_lpa.training import Candidate, Training, rows_for


def coding_of(
    summary: ColumnSummary,
    categorical: Collection[str],
    keep: Collection[float],
    continuous: Collection[str] = (),
    periods: Mapping[str, float] = {},
) -> tuple[Coding, list[Finding]]:
    """`screen_predictors` and `Coding.learn`, on all rows."""
    predictors, findings = [], []
    for j in range(len(summary.roles.indicators), len(summary.names)):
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
        self, path: ChunkedPath, k: int, coding: Coding, sizes: Collection[int], frozen: bool
    ) -> None:
        summary, data = path.summary, path.everyone
        places = [summary.names.index(predictor.name) for predictor in coding.coded]
        columns = [
            summary.column(j, summary.pilot.values[:, j])
            for j in range(len(data.names), len(summary.names))
        ]
        # The first stage is that of all rows, so its numbering and any frozen profiles are too.
        super().__init__(path, k, columns, coding, sizes, frozen)
        coders = [
            categories(summary, j, predictor.levels)
            if isinstance(predictor, Nominal)
            else AsPredictor(j, predictor)
            for j, predictor in zip(places, coding.coded, strict=True)
        ]
        self.everyone = rows_of(summary, data.coders, coders)
        if summary.whole:
            return
        leaders = {candidate.units: candidate for candidate in reversed(self.candidates)}
        # More rows can speak for a larger gate than the pilot's best, but not for a smaller.
        larger = [leaders[units] for units in leaders if units >= self.candidates[0].units]
        if not (candidates := list(filter(None, map(self._on_all_rows, larger)))):
            raise FitError("no-solution", k=k)
        self.candidates = sorted(candidates, key=lambda candidate: -candidate.evidence)

    def rows(self, kept: tuple[int, ...], direct: bool = False) -> Rows:
        return mapped(self.everyone, partial(rows_for, self.coding, kept, direct))

    def _on_all_rows(self, candidate: Candidate) -> Candidate | None:
        mixture, rows, penalty = candidate.mixture, self.rows(candidate.kept), candidate.penalty
        theta, sound = second_stage(mixture, candidate.theta, [rows], penalty)
        if not sound[0]:
            return None
        support, effective = evidence(mixture, theta, rows, penalty.gate[0])
        support += log_prior(len(candidate.kept), self.x.shape[1])
        return replace(candidate, theta=theta, evidence=support, effective_parameters=effective)
