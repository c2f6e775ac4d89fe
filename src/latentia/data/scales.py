"""Items become a scale score: reverse keys, then a mean or a sum of the answered items."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from latentia.data.arrays import columns_of, numbers
from latentia.data.chunked.arrays import (
    each,
)
from latentia.data.codes import CUSTOMARY_CODES
from latentia.data.columns import select_columns
from latentia.data.screening import raise_refusals, screen_together
from latentia.data.source import CHUNK
from latentia.messages import DataError, Finding, SettingsError

SCORES = ("mean", "sum")


@dataclass(frozen=True)
class Scale:
    """A scored scale, with a row for each row of the table."""

    name: str
    items: tuple[str, ...]
    reversed: tuple[str, ...]
    keyed: NDArray[np.float64]
    """The answers after reverse keying, shape (rows, items). Reliability is computed on these."""
    min_answered: int
    values: NDArray[np.float64]
    """The scores; NaN where fewer than ``min_answered`` items were answered."""
    findings: tuple[Finding, ...]
    limits: tuple[float, float] | None
    turned: tuple[str, ...]
    """The items that were reversed by the scale's ``limits``, having none of their own."""
    ends: tuple[float, ...]
    """Each reversed item's lowest plus highest answer, and 0 for the others."""

    @property
    def given(self) -> NDArray[np.float64]:
        """The answers before reverse keying."""
        is_reversed = np.isin(self.items, self.reversed)
        return each(np.where, is_reversed, np.array(self.ends) - self.keyed, self.keyed)


def score_scale(
    frame: pd.DataFrame,
    name: str,
    items: Sequence[str],
    *,
    reverse: Sequence[str] = (),
    limits: tuple[float, float] | None = None,
    score: Literal["mean", "sum"] = "mean",
    min_answered: int | None = None,
    keyed: Collection[str] = (),
    item_limits: Mapping[str, tuple[float, float]] = {},
    keep: Collection[float] = (),
    excluded: int = 0,
    screen: bool = True,
    people: Mapping[str, NDArray[np.float64]] | None = None,
) -> Scale:
    """Score the columns that ``items`` selects, after reversing those that ``reverse`` selects.

    ``limits`` are the lowest and highest answer on the form. Without them, ``keep`` lists real
    scores that look like missing-value codes. A score needs at least half of the items by default,
    the "half rule" of the EORTC scoring manual, and a sum with gaps is prorated.

    The codebook has reversed the ``keyed`` items already, and knows some ``item_limits``.
    ``excluded`` rows were blanked on purpose and are not reported as unscored. A few new people are
    scored without the ``screen`` of each item's distribution, which they are too few to have.
    If the cells only stand in for the answers, the screen is told how many ``people`` gave each.
    """
    headers = [str(column) for column in frame.columns]
    if name in headers:
        raise SettingsError("scale-name-taken", scale=name)
    if score not in SCORES:
        raise SettingsError("scale-score", scale=name, value=str(score))
    names = select_columns(frame, items)
    if not names:
        raise SettingsError("scale-no-items", scale=name)
    turned = select_columns(frame, reverse)
    if strangers := [column for column in turned if column not in names]:
        raise SettingsError("scale-reverse-not-item", scale=name, columns=strangers)
    turned = [column for column in turned if column not in keyed]
    ends = {column: item_limits.get(column) or limits for column in turned}
    if not all(ends.values()):
        raise SettingsError("scale-reverse-needs-limits", scale=name)
    needed = (len(names) + 1) // 2 if min_answered is None else min_answered
    if needed not in range(1, len(names) + 1):
        raise SettingsError("scale-min-answered", scale=name, value=needed, count=len(names))

    responses = numbers(columns_of(frame.iloc[:, [headers.index(column) for column in names]]))
    if limits is not None:
        _check_limits(name, names, responses, limits)
    screened = [screen] * len(names)
    if CHUNK in frame.attrs:  # an item may have one answer, or none, in a stretch of a sorted file
        screened &= np.fmin.reduce(responses) < np.fmax.reduce(responses)
    answers = compress(zip(names, responses.T, strict=True), screened)
    findings = _screen(name, answers, keep, limits is not None, people)
    if limits and (own := [column for column in turned if ends[column] != tuple(limits)]):
        findings.append(Finding("scale-own-limits", {"scale": name, "columns": own}))
    # By the form's limits, since the observed ones shift whenever nobody chose an end.
    totals = np.array([sum(ends.get(column) or ()) for column in names])
    responses = np.where(np.isin(names, turned), totals - responses, responses)

    answered = (~np.isnan(responses)).sum(axis=1)
    scored = answered >= needed
    # Multiplied before it is divided, so that a complete sum is exactly the whole number.
    totals = np.nansum(responses, axis=1) * (len(names) if score == "sum" else 1)
    values = totals / np.where(scored, answered, np.nan)

    evidence = {"scale": name, "needed": int(needed), "items": len(names)}
    partial = scored & (answered < len(names))
    counts = {"scale-unscored": (~scored).sum() - excluded, f"scale-partial-{score}": partial.sum()}
    findings += [Finding(code, evidence | {"count": int(n)}) for code, n in counts.items() if n]
    reversed_items = tuple(column for column in names if column in (*turned, *keyed))
    by_limits = tuple(column for column in turned if column not in item_limits)
    return Scale(
        name,
        tuple(names),
        reversed_items,
        responses,
        int(needed),
        values,
        tuple(findings),
        limits,
        by_limits,
        tuple(sum(item_limits.get(c) or limits or ()) if c in reversed_items else 0 for c in names),
    )


def _check_limits(
    scale: str, names: Sequence[str], answers: NDArray[np.float64], limits: Sequence[float]
) -> None:
    if len(limits) != 2 or not -np.inf < limits[0] < limits[1] < np.inf:
        raise SettingsError("scale-limits", scale=scale, limits=list(limits))
    low, high = map(float, limits)
    outside = np.argwhere((answers < low) | (answers > high))
    if len(outside):
        row, item = outside[0].tolist()
        cell = {"column": names[item], "row": row + 1, "value": float(answers[row, item])}
        cell["typed"] = [f"{names[item]}={answers[row, item]:.10g}"]
        raise DataError("scale-outside-limits", scale=scale, low=low, high=high, **cell)


def _screen(
    scale: str,
    answers: Iterable[tuple[str, NDArray]],
    keep: Collection[float],
    bounded: bool,
    people: Mapping[str, NDArray[np.float64]] | None,
) -> list[Finding]:
    findings = []
    # Within the stated limits every value is a real answer.
    for finding in screen_together(dict(answers), CUSTOMARY_CODES if bounded else keep, people):
        if finding.code == "constant-column":
            # Useless as an indicator, but a published scale is scored with all of its items.
            findings.append(Finding("scale-constant-item", finding.values | {"scale": scale}))
        elif not (bounded and finding.code == "outlier"):
            findings.append(finding)
    raise_refusals(findings)
    return findings
