"""Every column as an analysis would take it, for `inspect` and the page."""

from dataclasses import replace

import numpy as np
import pandas as pd

from latentia.data.codebook.missing import is_missing
from latentia.data.overview import MAX_CATEGORIES, ColumnOverview, InspectedColumn, overview
from latentia.engine.protocols import Floats
from latentia.messages import DataError
from latentia.study.settings import Settings
from latentia.study.variables import Variables, variables_of

BINS = 12


def inspected(frame: pd.DataFrame, settings: Settings) -> list[InspectedColumn]:
    """What would stop an analysis of a column is among its findings."""
    variables = variables_of(frame, settings)
    return [_with_entry(column, variables) for column in overview(variables.table, settings.keep)]


def drafted_workbook(frame: pd.DataFrame, settings: Settings) -> bytes:
    """The codebook to edit. What ``settings`` say of the columns counts as edits already made."""
    from latentia.data.codebook.workbook.writing import codebook_bytes  # slow to load

    bare = Settings(analysis=settings.analysis)
    return codebook_bytes(inspected(frame, settings), inspected(frame, bare), settings.lang)


def _with_entry(column: ColumnOverview, variables: Variables) -> InspectedColumn:
    name, book, findings = column.name, variables.codebook, column.findings
    entry = book.complete(name, everywhere=False)
    try:
        variables.use([name])
    except DataError as refusal:
        variables.used[name] = entry
        findings = (*findings, refusal.finding)
    # A code for all columns belongs to those in which it left gaps, and is no real answer.
    if (codes := book.declared.everywhere) and all(f.code != "code-is-real" for f in findings):
        blanked = variables.cells[entry.column][variables.table[name].isna()].dropna().unique()
        held = [c for c in codes if any(is_missing(cell, [c], book.mark) for cell in blanked)]
        entry = entry.having(missing=list(dict.fromkeys([*entry.missing, *held])))
    kind = variables.kind(name, variables.included) if column.answered else entry.kind
    described = InspectedColumn(
        **vars(replace(column, findings=findings)), entry=entry.having(kind=kind)
    )
    if described.identifies:
        return described
    codes = _codes(variables.cells[entry.column])
    return replace(described, codes=codes, bars=_bars(described, variables.table[name]))


def _codes(cells: pd.Series) -> tuple[float, ...]:
    if cells.dtype.kind not in "iuf":
        return ()
    distinct = cells.dropna().unique()
    is_few = len(distinct) <= min(MAX_CATEGORIES, cells.count() / 2)
    return tuple(sorted(map(float, distinct))) if is_few else ()


def _bars(column: InspectedColumn, coded: pd.Series) -> tuple[int, ...]:
    """A short run of whole numbers has a bar for each, also for one that nobody gave."""
    if column.type != "number":
        counts = {category.value: category.count for category in column.categories}
        in_order = dict.fromkeys([*(answer.value for answer in column.entry.answers), *counts])
        return tuple(counts[value] for value in in_order if value in counts)
    values = coded.to_numpy(float, na_value=np.nan)
    if not len(values := values[np.isfinite(values)]):
        return ()
    steps = values / 2 - values.min() / 2  # halved, so that no span overflows
    is_short = steps.max() < MAX_CATEGORIES / 2 and not (values % 1).any()
    places = 2 * steps if is_short else _bins(steps)
    return tuple(np.bincount(places.astype(int)).tolist())


def _bins(values: Floats) -> Floats:
    """Of values from 0. Each bin spans as many of a score's steps, or it would show false peaks."""
    step = np.median(np.diff(np.unique(values))) if values.any() else 1.0
    return np.round(values / step) // np.ceil((np.round(values.max() / step) + 1) / BINS)
