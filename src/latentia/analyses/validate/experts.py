"""Content validity, from a table of experts' ratings of the items' relevance."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from io import StringIO
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import comb

from latentia.data.keyboard import folded, in_plain_digits
from latentia.messages import DataError

FEWEST_EXPERTS, FEWEST_FIVES = 3, 0.1
# The headings of what stands beside the ratings.
NO_RATING = re.compile(
    r"(?i)cvi|cvr|kappa|κ|\b(k\*?|pc|n|no|id|sd|mean|average|total|sum|count|agree\w*)\b(?!\W*\d)"
    r"|number of|dimension|subscale|domain|factor"
    r"|合计|总[计分和]|均[值分数]|平均|人数|专家数|维度|序号|编号|标准差|一致"
)
RELEVANT = {1: 1, 4: 3, 5: 4}  # the lowest rating that counts, by the top of the rating scale


class ItemRelevance(NamedTuple):
    """``kappa`` is the I-CVI adjusted for chance agreement (Polit, Beck and Owen, 2007)."""

    item: str
    experts: int
    agreeing: int
    cvi: float
    kappa: float


@dataclass(frozen=True)
class ContentValidity:
    top: int  # of the rating scale
    experts: int
    items: Sequence[ItemRelevance]
    average: float  # S-CVI/Ave
    universal: float  # S-CVI/UA


def content_validity(text: str, items: Sequence[str], labels: Sequence[str]) -> ContentValidity:
    cells = _by_item(_cells(text), items, labels)
    cells = cells.loc[:, (cells != "").any()]
    ratings = cells.apply(pd.to_numeric, errors="coerce").to_numpy(float)
    if (odd := (cells != "").to_numpy() & ~np.isin(ratings, range(6))).any():
        row, column = np.argwhere(odd)[0]
        raise DataError("experts-rating", value=cells.iloc[row, column][:20], item=cells.index[row])
    counts = (~np.isnan(ratings)).sum(axis=1)
    if counts.min() < FEWEST_EXPERTS:
        raise DataError("experts-few", item=cells.index[counts.argmin()], least=FEWEST_EXPERTS)
    top = min(top for top in RELEVANT if top >= np.nanmax(ratings))
    fives = ratings == 5
    if top == 5 and (fives.mean() < FEWEST_FIVES or fives.any(axis=0).sum() < 2):
        raise DataError("experts-five", item=cells.index[fives.any(axis=1).argmax()])
    if top > 1 and np.nanmin(ratings) == 0:
        raise DataError(
            "experts-rating", value="0", item=cells.index[(ratings == 0).any(axis=1).argmax()]
        )
    agreeing = (ratings >= RELEVANT[top]).sum(axis=1)
    cvi, chance = agreeing / counts, comb(counts, agreeing) / 2.0**counts
    columns = (column.tolist() for column in (counts, agreeing, cvi, (cvi - chance) / (1 - chance)))
    rated = list(map(ItemRelevance, cells.index, *columns))
    return ContentValidity(
        top, ratings.shape[1], rated, float(cvi.mean()), float((cvi == 1).mean())
    )


def _cells(text: str) -> pd.DataFrame:
    """As a spreadsheet copies them, or with commas."""
    try:
        cells = pd.read_csv(
            StringIO(text),
            sep=next((mark for mark in "\t;" if mark in text), ","),
            header=None,
            dtype=str,
        )
    except ValueError:
        raise DataError("experts-unreadable") from None
    return cells.dropna(how="all").fillna("").map(lambda cell: in_plain_digits(cell.strip()))


def _by_item(cells: pd.DataFrame, items: Sequence[str], labels: Sequence[str]) -> pd.DataFrame:
    """A row for each item and a column for each expert, whichever way the table lies."""
    known = {
        folded(text): item
        for texts in (labels, items)
        for text, item in zip(texts, items, strict=True)
    }
    for table in (cells, cells.T):
        for place in range(min(table.shape[1], 3)):  # a number or a dimension may come first
            names = table.iloc[:, place].map(lambda cell: known.get(folded(cell)))
            if sorted(names.dropna()) == sorted(items):
                ratings = _without_summaries(table.iloc[:, place + 1 :], names.first_valid_index())
                return ratings.set_axis(names).loc[list(items)]
            if 2 * names.count() > len(items):
                raise DataError(
                    "experts-unnamed", items=[i for i in items if list(names).count(i) != 1]
                )
    body = _without_headings(_without_summaries(cells, cells.index[1:2].max()))
    body = _without_headings(_without_summaries(body.T, body.columns[1:2].max())).T
    if list(body.shape).count(len(items)) != 1:
        raise DataError(
            "experts-items", rows=body.shape[0], columns=body.shape[1], items=len(items)
        )
    return (body if len(body) == len(items) else body.T).set_axis(list(items))


def _without_summaries(cells: pd.DataFrame, first: Hashable) -> pd.DataFrame:
    """Without the columns that the rows above the ``first`` call a total, an index or the like."""
    headings = cells.iloc[: list(cells.index).index(first) if first in cells.index else 0]
    return cells.loc[:, [not any(map(NO_RATING.search, column)) for _, column in headings.items()]]


def _without_headings(cells: pd.DataFrame) -> pd.DataFrame:
    """Without the first rows, while they hold words or count 1, 2, 3 and so on."""
    while len(cells):
        numbers = pd.to_numeric(cells.iloc[0], errors="coerce").dropna()
        is_count = len(numbers) > 2 and numbers.tolist() == list(range(1, len(numbers) + 1))
        if 2 * len(numbers) >= cells.shape[1] and not is_count:
            break
        cells = cells.iloc[1:]
    return cells
