"""The entries of a whole table: the draft, overruled by what the user stated."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Self

import numpy as np
import pandas as pd

from latentia.data.codebook import words
from latentia.data.codebook.coding import coded, is_plain, value_labels
from latentia.data.codebook.draft import Tally, drafted
from latentia.data.codebook.entry import Answer, Entry
from latentia.data.codebook.missing import Codes, Declared, is_missing
from latentia.data.columns import select_columns
from latentia.data.io.cells import as_text, numbers_the_rows
from latentia.data.source import source_of, with_source
from latentia.messages import Finding, SettingsError

# How many people each row stands for; or each cell, where a table in chunks has been tallied.
Frequency = pd.Series | pd.DataFrame | None


class Codebook:
    """``entries`` go by the names of the variables, which are the headers unless they were renamed.

    The codes of the setting ``missing`` are kept apart from the entries, since they belong to it.
    """

    def __init__(
        self,
        header: pd.DataFrame,
        tallies: Mapping[str, Tally] | None,
        stated: Sequence[Entry] = (),
        missing: Iterable[float | str] = (),
        own_scales: Sequence[Sequence[str]] = (),
    ) -> None:
        """``tallies`` are of the columns that hold words. Without them no word is interpreted."""
        self.source, names = source_of(header), list(header.columns)
        self.stated = by_column(header, stated)
        self.declared = Declared.of(missing)
        # A code may be given for a variable by its new name.
        renamed = {c: entry.variable for c, entry in self.stated.items() if entry.variable != c}
        headers = {name: column for column, name in renamed.items()}
        by_name = self.declared.by_column(_renamed(header.iloc[:0], renamed))
        self.codes = {headers.get(name, name): codes for name, codes in by_name.items()}
        known = {name: self._codes(name) + self._stated_missing(name) for name in names}
        self.drafts = drafted(names, tallies or {}, known, self.source, own_scales)
        entries = [_overruled(self.drafts[name], self.stated.get(name)) for name in names]
        self.entries = {entry.variable: entry for entry in entries}

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        stated: Sequence[Entry] = (),
        missing: Iterable[float | str] = (),
        own_scales: Sequence[Sequence[str]] = (),
        frequency: Frequency = None,
    ) -> Self:
        """For a table in memory, whose rows may stand for several people each."""
        worded = {str(name): column for name, column in frame.items() if not is_plain(column)}
        tallies = {
            name: tally_of(column, people_in(name, frequency)) for name, column in worded.items()
        }
        return cls(frame, tallies, stated, missing, own_scales)

    @property
    def mark(self) -> str:
        return self.source.decimal or "."

    @property
    def remarks(self) -> list[Finding]:
        return self.unsettled(self.source.findings)

    def unsettled(self, remarks: Iterable[Finding]) -> list[Finding]:
        """The reader's ``remarks``, without its doubt about an "NA" that is known to be a gap."""
        gaps = {(entry.column, code) for entry in self.entries.values() for code in entry.missing}
        return [
            remark
            for remark in remarks
            if remark.code != "read-na-kept"
            or (remark.values["column"], remark.values["value"]) not in gaps
        ]

    def complete(self, name: str, everywhere: bool = True) -> Entry:
        """The entry with the codes that the settings add, by default also those for all columns."""
        entry = self.entries[name]
        added = self._codes(entry.column) if everywhere else self.codes.get(entry.column, [])
        return entry.having(missing=[*entry.missing, *added]) if added else entry

    def table(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Any rows and columns of the file, coded, named and labelled."""
        names = {entry.column: name for name, entry in self.entries.items()}
        table, labels = frame.copy(deep=False), {}
        for place, (column, cells) in enumerate(frame.items()):
            entry = self.complete(
                names[str(column)], not _identifies(cells, self.declared.everywhere)
            )
            if (values := coded(entry, cells, self.mark)) is not cells:
                table.isetitem(place, values)  # ty: ignore
            if labelled := value_labels(entry):
                labels[entry.variable] = labelled
        table = _renamed(table, {column: name for column, name in names.items() if column != name})
        return with_source(table, replace(source_of(table), value_labels=labels))

    def restated(self, analysed: Mapping[str, Entry]) -> list[Entry]:
        """For the study file: the ``analysed`` entries in full, and what was stated of others."""
        entries = []
        for name, entry in self.entries.items():
            draft, stated = self.drafts[entry.column], self.stated.get(entry.column)
            fields = {k: v for k, v in vars(entry).items() if stated and v != getattr(draft, k)}
            if name in analysed:
                settled = vars(analysed[name]).items()
                fields |= {
                    k: v for k, v in settled if v and k not in ("columns", "label", "others")
                }
            if fields:
                entries.append((entry.column, fields))
        alike = groupby(entries, key=lambda pair: pair[1])
        return [Entry(columns=[column for column, _ in run], **fields) for fields, run in alike]

    def _codes(self, column: str) -> list[float | str]:
        return [*self.codes.get(column, ()), *self.declared.everywhere]

    def _stated_missing(self, column: str) -> list[float | str]:
        return self.stated[column].missing if column in self.stated else []


def people_in(column: str, frequency: Frequency) -> pd.Series | None:
    return frequency[column] if isinstance(frequency, pd.DataFrame) else frequency


def tally_of(column: pd.Series, frequency: pd.Series | None = None) -> Tally:
    people = pd.Series(1.0, column.index) if frequency is None else frequency
    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    return people.groupby(column, sort=is_categorical, observed=False).sum()


def by_column(header: pd.DataFrame, stated: Sequence[Entry]) -> dict[str, Entry]:
    """A later entry adds to an earlier one for the same column."""
    entries: dict[str, Entry] = {}
    for entry in stated:
        columns = select_columns(header, entry.columns)
        if entry.name and columns[1:]:
            raise SettingsError("codebook-one-name", name=entry.name, columns=columns[:8])
        for column in columns:
            earlier = entries.get(column) or Entry(columns=[column])
            entries[column] = earlier.overruled_by(entry)
    taken = {
        column for column in header.columns if column not in entries or not entries[column].name
    }
    for entry in entries.values():
        if entry.name in taken:
            raise SettingsError("codebook-name-taken", name=entry.name, column=entry.column)
        taken |= {entry.name} - {None}
    return entries


def _overruled(draft: Entry, stated: Entry | None) -> Entry:
    if stated is None:
        return draft
    entry, said = draft.overruled_by(stated), stated.model_fields_set
    if stated.unit and draft.kind and not any(answer.number for answer in draft.answers):
        entry = Entry(columns=draft.columns, label=draft.label, missing=draft.missing)
        entry = entry.overruled_by(stated)  # what looked like words are amounts
    if answers := _in_its_words(draft, stated.answers):
        scores = [answer.score for answer in answers if answer.score is not None]
        if scores and stated.is_worded:  # the list is whole, and the draft's scale no longer holds
            limits = (min(scores), max(scores)) if stated.is_scored and draft.limits else None
            limits = stated.limits if "limits" in said else limits
            entry = entry.having(answers=answers, limits=limits)
        else:
            merged = {answer.value: answer for answer in draft.answers}
            if stated.others is not None and stated.is_worded:  # which the rest count as
                merged = {a.value: merged.get(a.value, a) for a in answers}
            for answer in answers:
                said_of_it = answer.model_dump(exclude_none=True)
                merged[answer.value] = merged.get(answer.value, answer).model_copy(
                    update=said_of_it
                )
            entry = entry.having(answers=list(merged.values()))
        if "missing" not in said:  # a non-answer that is given a score is an answer
            scored = [a.value for a in answers if a.score is not None]
            entry = entry.having(
                missing=[code for code in draft.missing if not is_missing(code, scored)]
            )
        if "kind" not in said and draft.kind in ("identifier", "text", "score"):
            entry = entry.having(kind=None if scores else "category")
    if entry.reverse and not entry.limits:
        raise SettingsError("codebook-reverse", column=entry.column)
    return entry.having(kind="category") if entry.bands and "kind" not in said else entry


def _in_its_words(draft: Entry, answers: Sequence[Answer]) -> list[Answer]:
    """An answer may be stated in another spelling, by its label, or by the number before it."""
    own, values = {answer.value for answer in draft.answers}, {}
    for answer in draft.answers:
        numbered = words.numbered(text := as_text(answer.value))
        for said in filter(None, (answer.label, numbered and as_text(numbered[0]), text)):
            values[words.spelling(said)] = answer
    stated, placed = {answer.value for answer in answers}, []
    for answer in answers:
        drafted = values.get(words.spelling(as_text(answer.value)))
        if drafted and answer.value not in own and drafted.value not in stated:
            stated.add(drafted.value)
            label = drafted.label if answer.label is None else answer.label
            answer = answer.model_copy(update={"value": drafted.value, "label": label})
        placed.append(answer)
    return placed


def _identifies(cells: pd.Series, codes: Codes) -> bool:
    """Respondent 99 keeps that number when 99 is the code for a skipped question."""
    if (
        not (numeric := [code for code in codes if isinstance(code, float)])
        or cells.dtype.kind not in "iuf"
    ):
        return False
    values = cells.to_numpy(float, na_value=np.nan)
    return bool((chosen := np.isin(values, numeric)).any()) and numbers_the_rows(values, chosen)


def _renamed(table: pd.DataFrame, names: Mapping[str, str]) -> pd.DataFrame:
    """A variable can still be chosen by its header, or by the file's label for it."""
    if not names:
        return table
    source = source_of(table)
    return with_source(
        table.rename(columns=dict(names)),
        replace(
            source,
            labels={names.get(column, column): text for column, text in source.labels.items()},
            duplicates=source.duplicates | {column: [name] for column, name in names.items()},
        ),
    )
