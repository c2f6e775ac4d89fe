"""Choose columns by name, label, range or pattern, since headers are often whole questions."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase

import pandas as pd

from latentia.data.keyboard import folded
from latentia.data.source import source_of
from latentia.messages import DataError, SettingsError

NAMES_SHOWN = 8


def select_columns(frame: pd.DataFrame, selectors: Sequence[str]) -> list[str]:
    """The names that ``selectors`` stand for, in the order asked for and each once.

    A selector is tried as an exact name, a variable label, either of them regardless of case and
    spaces, a range ``first:last`` in the file's order, a pattern with ``*``, ``?`` or ``[]``, and
    several of these with commas between.
    """
    columns = _Columns(frame)
    listed = [selectors] if isinstance(selectors, str) else selectors
    chosen = dict.fromkeys(name for selector in listed for name in columns.select(str(selector)))
    for name in chosen:
        if columns.counts[name] > 1:
            raise DataError("column-repeated", column=name, count=columns.counts[name])
    return list(chosen)


def select_one(frame: pd.DataFrame, selector: str) -> str:
    """For a setting that takes a single column."""
    names = select_columns(frame, [selector])
    if len(names) > 1:
        raise SettingsError("one-column", selector=selector, names=names[:NAMES_SHOWN])
    return names[0]


def find_column(frame: pd.DataFrame, name: str) -> str | None:
    """The column that has this name or label, in any case and spacing; never a pattern's match."""
    return _Columns(frame).find(name)


class _Columns:
    def __init__(self, frame: pd.DataFrame) -> None:
        source = source_of(frame)
        self.names = [str(name) for name in frame.columns]
        self.counts = Counter(self.names)
        self.labels = {name: text for name, text in source.labels.items() if name in self.counts}
        # A header that several columns share finds them all, and is refused like any other tie.
        headers = {name: header for header, names in source.duplicates.items() for name in names}
        spellings = [(name, name) for name in self.counts]
        spellings += [(header, name) for name, header in headers.items() if name in self.counts]
        labelled = [(label, name) for name, label in self.labels.items()]
        self.exact = [_index(spellings), _index(labelled)]
        self.loose = [_index([(folded(k), name) for k, name in by]) for by in (spellings, labelled)]

    def select(self, selector: str) -> list[str]:
        if name := self.find(selector):
            return [name]
        if names := self._range(selector) or self._pattern(selector) or self._list(selector):
            return names
        raise self._unknown(selector)

    def _matches(self, text: str) -> list[str]:
        tiers = [by.get(text) for by in self.exact] + [by.get(folded(text)) for by in self.loose]
        return next(filter(None, tiers), [])

    def find(self, text: str) -> str | None:
        matches = self._matches(text)
        if len(matches) > 1:
            raise DataError("column-ambiguous", column=text, names=matches[:NAMES_SHOWN])
        return matches[0] if matches else None

    def _range(self, selector: str) -> list[str]:
        for ends in _ends(selector):
            if all(map(self._matches, ends)):
                first, last = (self.names.index(self.find(end) or "") for end in ends)
                if first > last:
                    raise DataError("column-range-reversed", first=ends[0], last=ends[1])
                return self.names[first : last + 1]
        return []

    def _pattern(self, selector: str) -> list[str]:
        pattern = folded(selector)
        # A full-width question mark belongs to a Chinese question and is no wildcard.
        if not set(selector) & set("*?["):
            return []
        return (
            [name for name in self.names if fnmatchcase(name, selector)]
            or [name for name in self.names if fnmatchcase(folded(name), pattern)]
            or [name for name, label in self.labels.items() if fnmatchcase(folded(label), pattern)]
        )

    def _list(self, selector: str) -> list[str]:
        parts = [part.strip() for part in re.split("[,，]", selector) if part.strip()]
        chosen = [self._matches(part) or self._range(part) or self._pattern(part) for part in parts]
        # One part that is found shows that a list was meant, and the others answer for themselves.
        is_list = parts != [selector] and any(chosen)
        return [name for part in parts for name in self.select(part)] if is_list else []

    def _unknown(self, selector: str) -> DataError:
        for first, last in _ends(selector):
            if bool(self._matches(first)) != bool(self._matches(last)):
                selector = last if self._matches(first) else first
                break
        wanted, known = folded(selector), self.loose[1] | self.loose[0]
        # People type the start or the gist of a long header, which is unlike the whole of it.
        near = (
            get_close_matches(wanted, known, n=1, cutoff=0.75)
            or [key for key in known if wanted and key.startswith(wanted)]
            or [key for key in known if wanted and wanted in key]
            or get_close_matches(wanted, known, n=1, cutoff=0.5)
        )
        if near:
            return DataError("column-misspelt", column=selector, nearest=known[near[0]][0])
        shown = self.names[:NAMES_SHOWN]
        return DataError("column-unknown", column=selector, count=len(self.names), names=shown)


def _index(pairs: list[tuple[str, str]]) -> dict[str, list[str]]:
    index: dict[str, list[str]] = {}
    for key, name in pairs:
        index.setdefault(key, []).append(name)
    return index


def _ends(selector: str) -> list[tuple[str, str]]:
    """Every way to read a selector as a range: the names may hold colons themselves."""
    return [(selector[: m.start()], selector[m.end() :]) for m in re.finditer("[:：]", selector)]
