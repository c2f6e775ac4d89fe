"""Entries beside a file that they were not made for."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from latentia.app.jobs import Upload, read
from latentia.data.codebook.entry import Entry
from latentia.data.columns import select_columns
from latentia.messages import DataError
from latentia.study.settings import Settings


class Workbook(NamedTuple):
    """One that was uploaded and waits, since it would undo the edits of the variables ``lost``."""

    name: str
    entries: Sequence[Entry]
    lost: Sequence[str]


def header_of(upload: Upload, settings: Settings) -> pd.DataFrame:
    """A job for the worker."""
    return read(upload, settings.model_copy(update={"variables": []})).frame.iloc[:0]


def applicable(entries: Sequence[Entry], header: pd.DataFrame) -> list[Entry]:
    """The entries, for those of their columns that there are."""
    names = set(header.columns)

    def is_there(selector: str) -> bool:
        try:
            return selector in names or bool(select_columns(header, [selector]))
        except DataError:
            return False

    found = ((entry, list(filter(is_there, entry.columns))) for entry in entries)
    return [entry.having(columns=columns) for entry, columns in found if columns]
