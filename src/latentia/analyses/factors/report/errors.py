"""The standard errors of the loadings and of the factor correlations."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from latentia.analyses.factors.report.loadings import loadings_of
from latentia.analyses.factors.report.number import FactorView, has_no_factor
from latentia.document.blocks import Block, Cell, Paragraph, Table, bounded
from latentia.document.cells import headers, paired
from latentia.inference.uncertainty import Estimate

MOST_WORK = 300_000  # rows times loadings; the errors of so many take about a second


def error_blocks(view: FactorView) -> list[Block]:
    if view.settings.has_likelihood and _is_too_large(view):
        return [Paragraph(view.own("errors-on-request"))]
    loadings, correlations = errors_of(view)
    blocks: list[Block] = [_loadings(view, loadings)] if loadings else []
    return [*blocks, _correlations(view, correlations)] if correlations else blocks


def errors_of(view: FactorView) -> tuple[Estimate | None, Estimate | None]:
    """Of the loadings and of the correlations, where the report has them."""
    if has_no_factor(view) or _is_too_large(view):
        return None, None
    loadings, _, correlations = view.record.with_errors
    if not isinstance(loadings, Estimate) or np.isnan(loadings.se).all():
        return None, None
    is_estimated = isinstance(correlations, Estimate) and view.record.solution.oblique
    return loadings, correlations if is_estimated else None


def _is_too_large(view: FactorView) -> bool:
    return view.results.analysed.rows_used * view.record.solution.loadings.size > MOST_WORK


def _loadings(view: FactorView, estimate: Estimate) -> Table:
    own, solution = view.own, view.record.solution

    def cell(value: float, error: float) -> Cell:
        loading = replace(bounded(value, 3), bold=bool(abs(value) >= solution.salient))
        return paired(loading, bounded(error, 3))

    rows = [
        [view.item_labels[i], *map(cell, estimate.value[i], estimate.se[i])] for i in solution.order
    ]
    note = view.note(own("errors-note"), own("bold-note", salient=bounded(solution.salient)))
    header = [own("item"), *loadings_of(view).names]
    return Table("loading-errors", own("loading-errors"), header, rows, note)


def _correlations(view: FactorView, estimate: Estimate) -> Table:
    own, names = view.own, loadings_of(view).names
    rows: list[list[Cell]] = []
    for i, j in combinations(range(len(names)), 2):
        r, error, lower, upper = (bounded(part[j, i]) for part in estimate)
        rows.append([names[i], names[j], r, error, view.say.interval(lower, upper)])
    header = [own("main-factor"), own("other-factor"), *headers("r", "SE", "95% CI")]
    note = view.note(own("errors-note"))
    return Table(
        "factor-correlations", own("correlation-errors"), header, rows, note, text_columns=2
    )
