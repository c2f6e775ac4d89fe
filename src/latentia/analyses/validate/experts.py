"""Content validity, from a table of experts' ratings of the items' relevance."""

from collections.abc import Sequence
from dataclasses import dataclass
from io import StringIO
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import comb

from latentia.data.keyboard import folded, in_plain_digits
from latentia.messages import DataError

FEWEST_EXPERTS = 3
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
            StringIO(text), sep="\t" if "\t" in text else ",", header=None, dtype=str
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
                return table.iloc[:, place + 1 :].set_axis(names).loc[list(items)]
    body = _without_headings(_without_headings(cells).T).T
    if list(body.shape).count(len(items)) != 1:
        raise DataError(
            "experts-items", rows=body.shape[0], columns=body.shape[1], items=len(items)
        )
    return (body if len(body) == len(items) else body.T).set_axis(list(items))


def _without_headings(cells: pd.DataFrame) -> pd.DataFrame:
    """Without the first rows, while they hold words or count 1, 2, 3 and so on."""
    while len(cells):
        numbers = pd.to_numeric(cells.iloc[0], errors="coerce").dropna()
        is_count = len(numbers) > 2 and numbers.tolist() == list(range(1, len(numbers) + 1))
        if 2 * len(numbers) >= cells.shape[1] and not is_count:
            break
        cells = cells.iloc[1:]
    return cells
