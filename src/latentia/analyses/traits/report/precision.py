"""How well the items measure: information, error and reliability along the trait."""

from typing import NamedTuple

import numpy as np

from latentia.analyses.traits.report.items import MOST_DRAWN, trait_names
from latentia.analyses.traits.report.view import ModelView, TraitView
from latentia.analyses.traits.results import BriefTraitRecord, TraitRecord
from latentia.document.blocks import Block, Cell, Figure, Number, Table, bounded, fixed
from latentia.document.cells import headers
from latentia.document.charts import HeatMap, LineChart, Panels, Series
from latentia.engine.protocols import Floats

LINES = 10
RELIABLE = bounded(0.8)


class Peak(NamedTuple):
    """Where a complete set of answers measures best, and the unbroken range that is `RELIABLE`."""

    level: Number
    information: Number
    error: Number
    reliable: tuple[Number, Number] | None


def peak_of(record: TraitRecord) -> Peak | None:
    """At the edge of the curve the peak lies beyond, and a test that nobody took has none."""
    levels, total = record.curves.levels, record.curves.test_information
    if total is None or not record.n_complete or (top := total.argmax()) in (0, len(total) - 1):
        return None
    short = np.flatnonzero(_reliability(record, total) < RELIABLE.value)
    ends = short[short < top].max(initial=-1) + 1, short[short > top].min(initial=len(total)) - 1
    low, high = (fixed(levels[end], 1) for end in ends)
    reliable = None if top in short else (low, high)
    return Peak(fixed(levels[top], 1), fixed(total[top]), fixed(total[top] ** -0.5), reliable)


def reliability_table(view: TraitView) -> Table:
    own, reliability = view.own, view.record.reliability
    header = own.each("trait", "empirical-reliability")
    pairs = zip(trait_names(view), reliability.empirical, strict=True)
    rows: list[list[Cell]] = [[name, bounded(empirical)] for name, empirical in pairs]
    if view.record.chosen == 1:
        header.append(own("marginal-reliability"))
        rows[0].append(bounded(reliability.marginal))
    if peak := peak_of(view.record):
        header += [own("peak-level"), own("information"), *headers("SE"), own("reliable-range")]
        rows[0] += [*peak[:3], view.say.interval(*peak.reliable) if peak.reliable else None]
    note = view.note(own("reliability-note", reliable=RELIABLE) if peak else None)
    return Table("reliability", own("reliabilities"), header, rows, note)


def information_figures(view: ModelView) -> list[Block]:
    """The first is the main figure: test information for one trait, the loadings for several."""
    own, labels, axis = view.own, view.item_labels, view.own("axis")
    levels, _, information, total, error = view.record.curves
    if information is None or total is None or error is None:
        chart = HeatMap(trait_names(view), labels, view.record.estimates.loadings, limits=(-1, 1))
        return [Figure("traits", own("loadings"), chart)]
    # Far from the items the error grows without bound, and would flatten the part that matters.
    ceiling, reliability = max(1.0, 2 * min(error)), _reliability(view.record, total)
    precision = [Series(own("error"), error), Series(own("reliability"), reliability)]
    test = [
        LineChart(levels, [Series(own("information"), total)], axis, own("information")),
        LineChart(levels, precision, axis, own("error-and-reliability"), y_range=(0, ceiling)),
    ]
    if len(labels) <= LINES:
        each = LineChart(levels, list(map(Series, labels, information)), axis, own("information"))
    else:
        each = HeatMap(levels, labels, information, axis, "", own("information"))
    figures: list[Block] = [
        Figure("traits", own("test-information"), Panels(test), own("test-information-note"))
    ]
    if len(labels) <= MOST_DRAWN:
        figures.append(Figure("item-information", own("item-information"), each))
    return figures


def _reliability(record: BriefTraitRecord, information: Floats) -> Floats:
    """A Rasch trait has a variance of its own."""
    return information / (information + 1 / record.estimates.covariance[0, 0])
