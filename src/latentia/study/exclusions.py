"""Who is left out: the user's rules in turn, and the stop for people who are there twice."""

import math
from collections.abc import Sequence
from copy import copy

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from latentia.data.careless import Screen, longest_runs, median_of, screen_of, seconds_of
from latentia.data.chunked.arrays import (
    each,
)
from latentia.data.chunked.scanning import Scan
from latentia.data.codebook.book import Codebook
from latentia.data.codebook.coding import coded, is_plain
from latentia.data.codes import Counts, refuse_coded, undeclared_codes
from latentia.data.exclusions import rule_parts
from latentia.data.identifiers import (
    FEWEST_PEOPLE,
    Repeats,
    later_rows,
    repeated_people,
    telling_columns,
)
from latentia.data.io.cells import as_text
from latentia.data.limits import MOST_VARIABLES
from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.inference.mahalanobis import mahalanobis
from latentia.messages import DataError, Finding
from latentia.messages.stops import is_accepted
from latentia.study.records import Exclusion, Screening
from latentia.study.variables import Variables

MANY = 0.25  # of the people: more than answer carelessly in most surveys
ROWS_NAMED = 10


def apply_rules(
    variables: Variables,
    rules: Sequence[str],
    findings: list[Finding],
    person: Integers | None = None,
) -> list[Exclusion | Screening]:
    """Take people out of those ``included``. Each rule judges those whom the earlier ones left.

    If the rows are visits, ``person`` says whose each is.
    """
    exclusions: list[Exclusion | Screening] = []
    for rule in rules:
        if screen := screen_of(variables.table, rule):
            people = _people(variables, screen.columns[0])
            rows, median = _screened(variables, screen, rule, people)
            rows = rows & variables.included
            exclusions.append(Screening(rule, int(rows.sum()), *screen, median))
            if screen.method != "repeated":
                findings += too_many(rule, people @ rows, people.sum())
        else:
            rows = variables.excluded_by(rule)
            if person is not None:
                rows = _by_person(
                    rows, variables.table[rule_parts(variables.table, rule)[0]], person
                )
            rows = rows & variables.included
            exclusions.append(Exclusion(variables.public_rule(rule), int(rows.sum())))
        variables.included &= ~rows
        if not variables.included.any():
            raise DataError("all-excluded", rules=list(rules))
    return exclusions


def too_many(rule: str, failed: float, people: float) -> list[Finding]:
    if failed > MANY * people:
        return [Finding("screen-many", {"rule": rule, "share": float(failed / people)})]
    return []


def _by_person(rows: Booleans, column: pd.Series, person: Integers) -> Booleans:
    """A rule takes all visits of a person who meets it wherever they have a value, as one of age or
    sex does. Nor is such a value missing, if any of their visits has it."""
    known, met = column.notna(), pd.Series(rows, column.index)
    has_value = known.groupby(person).transform("any")
    if (met & ~known).any():
        is_lasting = column[person >= 0].groupby(person[person >= 0]).nunique().max() <= 1
        whole = met & ~has_value if is_lasting else met
    else:
        whole = met | (has_value & (met | ~known).groupby(person).transform("all"))
    return np.where(person >= 0, whole, rows)


def check_repeats(variables: Variables, rows: Booleans, cluster: Integers | None) -> list[Finding]:
    """Stop if ``rows`` would count people several times. A few double submissions only warn."""
    book, table, findings = variables.codebook, variables.table, []
    stated = {name: book.stated.get(entry.column) for name, entry in book.entries.items()}
    kinds = {name: entry.kind for name, entry in stated.items() if entry and entry.kind}
    own = table.iloc[:, : variables.cells.shape[1]]  # a scale may be called "student"
    for repeats in repeated_people(own, rows, kinds, list(variables.used), cluster):
        evidence = {"column": repeats.key[-1], "rule": _one_row_each(table[rows], repeats)}
        if repeats.are_slips:
            shown = [row + 1 for row in repeats.later[:ROWS_NAMED]]
            few = {"count": len(repeats.later), "rows": shown}
            findings.append(Finding("repeated-few", evidence | few))
            continue
        stop = Finding(
            "repeated-people", evidence | {"people": repeats.people, "rows": repeats.rows}
        )
        if not is_accepted(stop):
            raise DataError(stop.code, **stop.values)
    return findings


def check_first_chunk(
    scan: Scan, book: Codebook, indicators: Sequence[str], included: Booleans | None = None
) -> None:
    """`check_repeats` for a file in chunks. It finds people whose rows lie near each other."""
    kinds = {column: entry.kind for column, entry in book.stated.items() if entry.kind}
    if not (telling := telling_columns(scan.header, kinds)):
        return
    analysed = [book.entries[name].column for name in indicators]
    scan = copy(scan)  # whose doubts about these columns are nobody's concern
    scan.findings, scan.copied = {}, list(dict.fromkeys([*telling, *analysed]))
    chunk = next(scan.frames(scan.copied))
    rows = chunk[analysed].notna().any(axis=1).to_numpy()
    rows = rows if included is None else rows & included[: len(rows)]
    for repeats in repeated_people(chunk, rows, kinds, analysed):
        evidence = {"column": repeats.key[-1], "people": repeats.people, "rows": repeats.rows}
        if not (repeats.are_slips or is_accepted(Finding("repeated-in-chunks", evidence))):
            raise DataError("repeated-in-chunks", **evidence)


def _one_row_each(table: pd.DataFrame, repeats: Repeats) -> str:
    """A rule that keeps the first occasion, if most people were there, or else their first rows."""
    if (name := repeats.occasion) and len(occasions := table[name].dropna()):
        first = occasions.min() if is_plain(occasions) else occasions.iloc[0]
        if (occasions == first).sum() >= max(FEWEST_PEOPLE, 0.9 * repeats.people):
            return f"{name} != {as_text(first)}"
    return f"repeated({', '.join(repeats.key)})"


def _people(variables: Variables, name: str) -> Floats:
    """How many each cell of a variable stands for, and 0 if it is excluded."""
    frequency = variables.people(name)
    return np.where(
        variables.included, 1.0 if frequency is None else frequency.to_numpy(float), 0.0
    )


def _screened(
    variables: Variables, screen: Screen, rule: str, people: Floats
) -> tuple[Booleans, float | None]:
    """The rows that fail, and the median duration if they were judged by it."""
    (method, names, threshold), failed = screen, np.zeros(len(people), bool)
    if method == "longstring":
        return careless_rows(variables, screen), None
    if method == "repeated":
        entries, table = variables.codebook.entries, variables.table[list(names)]
        unbanded = {name: _as_given(variables, name) for name in names if entries[name].bands}
        failed[variables.included] = later_rows(table.assign(**unbanded)[variables.included])
        return failed, None
    if method == "outlier":
        check_outlier_columns(variables, names, rule)
        values = variables.table.loc[people > 0, list(names)].to_numpy(float, na_value=np.nan)
        failed[people > 0] = outlier_p(values, people[people > 0], len(names), rule) < threshold
        return failed, None
    if math.isnan(median := median_of(durations(variables, names[0]), people)):
        raise DataError("empty-column", column=names[0])
    return careless_rows(variables, screen, median), median if method == "speeding" else None


def careless_rows(variables: Variables, screen: Screen, median: float | None = None) -> Booleans:
    """Those with a long string, or too quick for their answers or for the ``median`` duration."""
    method, names, threshold = screen
    if method == "longstring":
        answers = np.column_stack([_as_given(variables, name) for name in names])
        return longest_runs(answers) >= threshold
    usual = median if method == "speeding" else variables.table[names[1:]].count(axis=1)
    return durations(variables, names[0]) < threshold * np.asarray(usual)


def durations(variables: Variables, name: str) -> Floats:
    """In seconds, of those who are still included."""
    return seconds_of(_cells(variables, name).rename(name), variables.codebook.mark)


def _cells(variables: Variables, name: str) -> pd.Series:
    """The file's own cells, where they are answers of people who are still included."""
    cells = variables.cells[variables.codebook.entries[name].column]
    return cells.where(variables.table[name].notna() & variables.included)


def _as_given(variables: Variables, name: str) -> np.ndarray:
    """Neither reversed nor cut into bands. Words count by their place on the scale."""
    book, cells = variables.codebook, _cells(variables, name)
    if not is_plain(cells):
        cells = coded(book.complete(name).untransformed(), cells, book.mark)
    return cells.to_numpy(float if cells.dtype.kind in "iufb" else object, na_value=np.nan)


def check_outlier_columns(variables: Variables, names: Sequence[str], rule: str) -> None:
    counts = {}
    for name in names:
        people = _people(variables, name)
        column = variables.table[name].where(people > 0).infer_objects()
        if column.dtype.kind not in "iufb":
            raise DataError("rule-outlier-words", rule=rule, column=name)
        counts[name] = Counts.of(column.to_numpy(float, na_value=np.nan), people)
    # Otherwise everyone with an undeclared 99 would silently go as an outlier.
    refuse_coded(undeclared_codes(counts, variables.keep), list(variables.table.columns))


def outlier_p(values: Floats, people: Floats, columns: int, rule: str) -> Floats:
    found = columns <= MOST_VARIABLES and mahalanobis(values, people)
    if not found:
        raise DataError("rule-outlier-few", rule=rule, count=columns, people=round(people.sum()))
    distances, df = found
    return each(np.where, df > 0, chdtrc(np.maximum(df, 1), np.maximum(distances, 0)), 1.0)
