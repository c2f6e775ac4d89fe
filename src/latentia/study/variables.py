"""A table's variables as an analysis takes them up: checked, given a kind, and put on record."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from latentia.data.arrays import columns_of, numbers
from latentia.data.codebook import checks
from latentia.data.codebook.book import Codebook, Frequency, people_in, tally_of
from latentia.data.codebook.coding import as_words, coded, is_plain, is_recoded, lists, value_labels
from latentia.data.codebook.draft import Tally, kind_of
from latentia.data.codebook.entry import Answer, Entry, Kind
from latentia.data.codebook.missing import as_meant
from latentia.data.codes import Counts, refuse_coded, undeclared_codes
from latentia.data.columns import find_column, select_columns
from latentia.data.exclusions import excluded_rows, rule_parts
from latentia.data.io.cells import as_text
from latentia.data.keyboard import folded
from latentia.data.overview import ADDRESS
from latentia.data.source import source_of, with_source
from latentia.engine.protocols import Booleans
from latentia.messages import DataError, Finding, LatentiaError, SettingsError
from latentia.study.records import CodedVariable, Treatment
from latentia.study.settings import Settings, words_of
from latentia.study.study_file import stated_entries

THIN_END = 0.02  # of the people


class Variables:
    """``table`` is the file's ``cells`` through the codebook, with the rows that are not
    ``included`` blank. Scales and factor scores are added to it, and have no entries."""

    def __init__(
        self,
        cells: pd.DataFrame,
        codebook: Codebook,
        keep: Collection[float] = (),
        frequency: Frequency = None,
    ) -> None:
        self.cells, self.codebook, self.keep, self.frequency = cells, codebook, keep, frequency
        self.table, self.included = codebook.table(cells), np.ones(len(cells), bool)
        self.used: dict[str, Entry] = {}
        self.treated: dict[str, Treatment] = {}
        self._pooling: list[Finding] = []

    def excluded_by(self, rule: str) -> Booleans:
        """A rule speaks of the answers as they were given. It may also name a band, a merged
        category, or an answer that the codebook has made a gap, such as "Refused"."""
        self._refuse_uncalculated(name := rule_parts(self.table, rule)[0])
        entry, source = self.codebook.entries[name], source_of(self.table)
        own = self.codebook.source.value_labels.get(entry.column, {})
        given = self.codebook.complete(name).untransformed()
        given = given.having(answers=[_as_given(answer, given) for answer in given.answers])
        cells = self.cells[entry.column]
        readings = [(self.table[name], source.value_labels.get(name, {})), (cells, own)]
        if is_recoded(entry):
            readings.insert(0, (coded(given, cells, self.codebook.mark), value_labels(given) | own))
        refusals = []
        for column, labels in readings:
            table = self.table.assign(**{name: column})
            table = with_source(table, replace(source, value_labels={name: labels}))
            try:
                return excluded_rows(table, [rule])[0]
            except LatentiaError as refusal:
                refusals.append(refusal)
                if refusal.finding.code not in ("rule-unknown-value", "rule-needs-number"):
                    break
        raise refusals[0]

    def public_rule(self, rule: str) -> str:
        """A rule as reports show it: without the names, addresses or words of single people."""
        name, typed = rule_parts(self.table, rule)
        entry = self.codebook.entries[name]
        cells = self.cells[entry.column]
        chosen = cells[self.excluded_by(rule)].dropna().unique()
        own = checks.own_answers(entry, self._tally(name, cells, np.ones(len(cells), bool)), chosen)
        is_personal = (
            entry.kind in ("identifier", "text")
            or ADDRESS.search(typed)
            or any(folded(text) in folded(typed) for text in own)
        )
        return f"{rule.strip().removesuffix(typed).rstrip()} …" if typed and is_personal else rule

    def as_typed(self, name: str) -> pd.Series:
        """The file's own cells, in which an identifier of 99 is no code for a gap."""
        entry = self.codebook.entries.get(name)
        return self.cells[entry.column] if entry else self.table[name]

    def use(self, names: Sequence[str]) -> None:
        for name in names:
            if name not in self.used and name in self.codebook.entries:
                self.used[name] = self._checked(name)

    def use_as_numbers(self, names: Sequence[str]) -> None:
        self.use(names)
        for name in names:
            if name in self.used and not is_plain(self.table[name]):
                worded = self.table.loc[:, [not is_plain(cells) for _, cells in self.table.items()]]
                tallies = {str(other): tally_of(cells) for other, cells in worded.items()}
                checks.refuse_words(self.used[name], tallies, self.codebook.mark)

    def kind(self, name: str, rows: Booleans) -> Kind:
        """As stated or drafted, or else as the numbers in ``rows`` look."""
        self.use([name])
        entry, column = self.used.get(name) or Entry(columns=[name]), self.table[name]
        if entry.kind:
            return entry.kind
        if column.dtype.kind not in "iufb":
            return "text" if is_plain(column) else "score"
        kind = kind_of(entry, self._tally(name, column, rows))
        if name in self.used:
            self.used[name] = entry.having(kind=kind)
        return kind

    def use_as_categories(self, names: Sequence[str], rows: Booleans) -> None:
        """Their categories go by the file's own words, but for those that one person wrote."""
        for name in names:
            if self.kind(name, rows) in ("identifier", "text"):
                raise DataError("personal-text", column=name)
            self.treated[name] = "categories"
            if not (entry := self.used.get(name)):
                continue
            if entry.others is not None and is_plain(self.cells[entry.column]):
                raise DataError("codebook-others", column=name)
            column = self.table[name]
            if not is_plain(column):
                stated = self.codebook.stated.get(entry.column, entry.having(answers=[]))
                listed = [a.value for a in entry.answers if lists(stated, as_text(a.value))]
                entry, findings = checks.pooled(entry, self._tally(name, column, rows), listed)
                self._pooling += findings
                self.used[name], column = entry, coded(entry, column) if findings else column
            self.table[name] = as_words(entry, column)

    def record(self, names: Sequence[str], rows: Booleans) -> list[CodedVariable]:
        """How each of the file's own variables among ``names`` was read and treated."""
        recorded = []
        for name in dict.fromkeys(name for name in names if name in self.codebook.entries):
            self.kind(name, rows)
            entry = self.used[name]
            added = self.codebook.codes.get(entry.column, [])
            recorded.append(CodedVariable(name, self.treated.get(name, "scores"), entry, added))
        return recorded

    def stored(self, name: str) -> Entry:
        """The entry that `predict` follows."""
        missing = self.codebook.complete(name, everywhere=False).missing
        kind = self.kind(name, self.included)
        return self.used[name].having(kind=kind, missing=missing, label=None)

    def ranges(self, names: Sequence[str]) -> dict[str, list[float]]:
        """The ends of the variables that have few numbers, unless they thin out as counts do."""
        ranges = {}
        for name in names:
            if (
                self.treated.get(name) in (None, "ordered")
                and self.kind(name, self.included) in ("ordered", "category")
                and is_plain(self.table[name])
            ):
                tally = self._tally(name, self.table[name], self.included).sort_index()
                if len(tally) and (tally.index[0] > 0 or tally.iloc[-1] >= THIN_END * tally.sum()):
                    ranges[name] = [float(tally.index[0]), float(tally.index[-1])]
        return ranges

    def findings(self) -> list[Finding]:
        """What the user should know of the variables that were used, one finding for each cause."""
        findings, columns, counts = list(self._pooling), [], pd.Series(dtype=float)
        spelt: dict[str, list[str]] = {}
        for name, entry in self.used.items():
            if entry.missing or entry.is_worded:
                tally = self._tally(name, self.cells[entry.column], self.included)
                declared = self.codebook.source.file_missing.get(entry.column, ())
                if said := checks.unanswered(entry, tally, declared):
                    columns.append(name)
                    counts = counts.add(pd.Series(said), fill_value=0)
                if ways := checks.spellings(entry, tally):
                    spelt[name] = ways
        if columns:
            evidence = {
                "columns": columns,
                "words": list(counts.index),
                "count": round(counts.sum()),
            }
            findings.append(Finding("non-answers", evidence))
        if spelt:
            first, second = next(iter(spelt.values()))
            evidence = {"columns": list(spelt), "first": first, "second": second}
            findings.append(Finding("spellings-merged", evidence))
        return findings

    def _refuse_uncalculated(self, name: str) -> None:
        entry = self.codebook.entries.get(name)
        if entry and (row := self.codebook.source.uncalculated.get(entry.column)):
            raise DataError("read-uncalculated", column=name, row=row)

    def _checked(self, name: str) -> Entry:
        book, entry = self.codebook, self.codebook.entries[name]
        self._refuse_uncalculated(name)
        own = book.complete(name, everywhere=False).missing
        if codes := [code for code in self._everywhere if code not in own]:
            places = {code: self._standings[code] for code in codes}
            checks.refuse_real_answers(name, places, self._holding_codes)
        if entry.limits or entry.bands:
            untransformed = book.complete(name).untransformed()
            values = coded(untransformed, self.cells[entry.column], book.mark)[self.included]
            if entry.is_transformed and not is_plain(self.table[name]):
                checks.refuse_untransformable(entry, self.table[name], book.mark)
            checks.refuse_outside(entry, values)
            if not entry.limits and is_plain(values):  # a band would swallow an undeclared code
                people = self.people(name)
                weights = None if people is None else people[self.included].to_numpy(float)
                counts = Counts.of(values.to_numpy(float), weights)
                refuse_coded(undeclared_codes({name: counts}, list(self.keep)))
        return entry

    @cached_property
    def _everywhere(self) -> list[float]:
        return [code for code in self.codebook.declared.everywhere if isinstance(code, float)]

    @cached_property
    def _standings(self) -> dict[float, dict[str, str | None]]:
        return checks.standings(self._everywhere, self._holding_codes)

    @cached_property
    def _holding_codes(self) -> dict[str, Tally]:
        """The numbers of each column that holds a code for all columns; nothing of the others."""
        book, tallies = self.codebook, {}
        for name, (_, cells) in zip(book.entries, self.cells.items(), strict=False):
            tallies[name] = pd.Series(dtype=float)
            if not is_plain(cells) or cells.isin(self._everywhere).any():
                entry = book.complete(name, everywhere=False).untransformed()
                # A code is a number in the file, and never the score that a word was given.
                entry = entry.having(answers=[], kind=None) if entry.answers else entry
                tally = self._tally(name, coded(entry, cells, book.mark), self.included)
                tallies[name] = checks.numbers_in(tally, book.mark)
        return tallies

    def people(self, name: str) -> pd.Series | None:
        """How many people each of a variable's cells stands for, unless each is one person."""
        entry = self.codebook.entries.get(name)
        return people_in(entry.column if entry else name, self.frequency)

    def counts(self, name: str) -> Counts:
        """Of a variable that holds numbers."""
        values, people = numbers(columns_of(self.table[[name]]))[:, 0], self.people(name)
        return Counts.of(values, None if people is None else people.to_numpy(float))

    def _tally(self, name: str, column: pd.Series, rows: Booleans) -> Tally:
        people = self.people(name)
        return tally_of(column[rows], None if people is None else people[rows])


def _as_given(answer: Answer, entry: Entry) -> Answer:
    """Merged with no other answer. A code keeps its own number."""
    is_merged = sum(other.label == answer.label for other in entry.answers) > 1
    score = answer.score if isinstance(answer.value, str) else None
    return Answer(value=answer.value, score=score, label=None if is_merged else answer.label)


def variables_of(frame: pd.DataFrame, settings: Settings, frequency: Frequency = None) -> Variables:
    cells = with_source(frame.rename(columns=str).reset_index(drop=True), source_of(frame))
    frequency = frequency_in(cells, settings) if frequency is None else frequency
    scales = list(map(words_of, settings.answers))
    stated = stated_entries(settings, cells)
    missing = as_meant(settings.missing, cells)
    codebook = Codebook.of(cells, stated, missing, scales, frequency)
    if reversal := settings.reversal:
        stated = [*stated, _by_headers(reversal, codebook, cells)]
        codebook = Codebook.of(cells, stated, missing, scales, frequency)
    return Variables(cells, codebook, settings.keep, frequency)


def _by_headers(reversal: Entry, codebook: Codebook, cells: pd.DataFrame) -> Entry:
    """A setting selects variables, which may be renamed, and an entry the file's own columns."""
    names = select_columns(codebook.table(cells.iloc[:0]), reversal.columns)
    entries = [codebook.entries[name] for name in names]
    if unknown := [entry.variable for entry in entries if not (reversal.limits or entry.limits)]:
        raise SettingsError("reverse-needs-limits", columns=unknown)
    return reversal.having(columns=[entry.column for entry in entries])


def frequency_in(cells: pd.DataFrame, settings: Settings) -> pd.Series | None:
    """A row that stands for many people is nobody's own words. A bad count is refused later."""
    if settings.frequency and (column := find_column(cells, settings.frequency)):
        return pd.to_numeric(cells[column], errors="coerce").fillna(1).clip(lower=0)
    return None
