"""The rules of exclusion, applied to a table in chunks: each takes a pass, or a few."""

from collections.abc import Callable, Generator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from latentia.data.careless import Screen, median_of, screen_of
from latentia.data.chunked.arrays import ChunkedArray, each, kept, total
from latentia.data.chunked.lazy import Spool, moved_down
from latentia.data.chunked.tallied import EXCLUDED, Stretch, Tallies
from latentia.data.exclusions import rule_parts
from latentia.data.source import CHUNK, source_of, with_source
from latentia.engine.protocols import Booleans, Floats
from latentia.messages import DataError, Finding, SettingsError
from latentia.study import exclusions
from latentia.study.records import Exclusion, Screening
from latentia.study.variables import Variables

MOST_DURATIONS = 2**20  # distinct ones that are counted for their median

Test = Callable[[Stretch], Booleans]


def judged_variables(table: pd.DataFrame, rule: str) -> list[str]:
    """Those that a rule looks at. It is refused if it compares people's rows with each other."""
    if not (screen := screen_of(table, rule)):
        return [rule_parts(table, rule)[0]]
    if screen.method == "repeated":
        raise SettingsError("large-rule", rule=rule)
    return screen.columns


@dataclass
class Rule:
    """``variables`` are the stand-in's after the earlier rules, which left those ``included``."""

    text: str
    variables: Variables
    tallies: Tallies
    stretches: Spool
    included: Booleans

    def apply(self, findings: list[Finding]) -> Exclusion | Screening:
        """Take people out of those ``included``, and out of the tallies."""
        screen, median = screen_of(self.variables.table, self.text), None
        with self.tallies.locating(self.variables.codebook):
            if not screen:
                test = self._comparison()
            elif screen.method == "outlier":
                test = self._outliers(screen)
        if screen and screen.method != "outlier":
            median = None if screen.method == "longstring" else self._median(screen)
            test = partial(self._careless, screen, median)
        count, failed, people = 0, 0.0, 0.0
        for stretch in self.stretches:
            included = self.included[stretch.rows]
            with _counted_from(stretch):
                rows = test(stretch) & included
            count, failed = count + int(rows.sum()), failed + stretch.people @ rows
            people += stretch.people @ included
            self.tallies.set_aside(stretch, rows, EXCLUDED)
            included &= ~rows
        if not screen:
            return Exclusion(self.variables.public_rule(self.text), count)
        findings += exclusions.too_many(self.text, failed, people)
        return Screening(self.text, count, *screen, median if screen.method == "speeding" else None)

    def _comparison(self) -> Test:
        """Where each distinct cell is in the stand-in, that is judged for all its rows."""
        name, value = rule_parts(self.variables.table, self.text)
        column = self.variables.codebook.entries[name].column
        if not self.tallies.counts[column].complete:
            return partial(self._compared_anew, name)
        failing, cells = self.variables.excluded_by(self.text), self.tallies.counts[column].cells
        failing = np.append(failing[self.tallies.rows_of(column, cells)], not value and failing[-1])
        places_of = self.tallies.counts[column].places_of

        def test(stretch: Stretch) -> Booleans:
            held = stretch.columns[column]
            return failing[places_of(held.cells)][held.places]

        return test

    def _compared_anew(self, name: str, stretch: Stretch) -> Booleans:
        try:
            return self._of(stretch, [name]).excluded_by(self.text)
        except DataError as refusal:
            if refusal.finding.code == "rule-unknown-value":  # in this chunk, which proves nothing
                raise SettingsError("large-rule-values", rule=self.text, column=name) from None
            raise

    def _careless(self, screen: Screen, median: float | None, stretch: Stretch) -> Booleans:
        return exclusions.careless_rows(self._of(stretch, screen.columns), screen, median)

    def _median(self, screen: Screen) -> float:
        """Of the durations, from how many people took each."""
        name, people = screen.columns[0], pd.Series(dtype=float)
        for stretch in self.stretches:
            with _counted_from(stretch):
                seconds = exclusions.durations(self._of(stretch, [name]), name)
            people = people.add(pd.Series(stretch.people).groupby(seconds).sum(), fill_value=0)
            if len(people) > MOST_DURATIONS:
                raise SettingsError("large-rule-values", rule=self.text, column=name)
        if np.isnan(median := median_of(people.index.to_numpy(float), people.to_numpy())):
            raise DataError("empty-column", column=name)
        return median

    def _outliers(self, screen: Screen) -> Test:
        exclusions.check_outlier_columns(self.variables, screen.columns, self.text)

        def judged(stretch: Stretch) -> tuple[Floats, ...] | None:
            variables = self._of(stretch, screen.columns)
            rows = np.flatnonzero(variables.included & (stretch.people > 0))
            values = variables.table[screen.columns].iloc[rows].to_numpy(float, na_value=np.nan)
            return (values, stretch.people[rows], stretch.start + rows) if len(rows) else None

        rows = kept(each(judged, ChunkedArray.of(self.stretches, lambda stretch: [stretch])))
        p = exclusions.outlier_p(rows[0], rows[1], len(screen.columns), self.text)
        found = total(lambda places, far: [places[far]], rows[2], p < screen.threshold)
        failed = np.zeros(len(self.included), bool)
        failed[np.concatenate(found)] = True
        return lambda stretch: failed[stretch.rows]

    def _of(self, stretch: Stretch, names: list[str]) -> Variables:
        """Some variables of one chunk, under the codebook of all."""
        book, cells = self.variables.codebook, {}
        for column in (book.entries[name].column for name in names):
            held = stretch.columns[column]
            typed = self.tallies.typed(column, held.cells)
            cells[column] = typed.iloc[held.places].reset_index(drop=True)
        frame = with_source(pd.DataFrame(cells), source_of(self.variables.cells))
        frame.attrs[CHUNK] = True
        variables = Variables(frame, book, self.variables.keep)
        variables.included = self.included[stretch.rows]
        return variables


@contextmanager
def _counted_from(stretch: Stretch) -> Generator[None]:
    """Count a refusal's row from the table's first."""
    try:
        yield
    except DataError as refusal:
        raise moved_down(refusal, stretch.start) from None
