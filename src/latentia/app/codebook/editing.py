"""A variable's row as a form, and the entry that its changes state.

The form has the cells of the workbook, and is read by the same code.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from latentia.app.form import Form
from latentia.data.codebook import words
from latentia.data.codebook.batteries import in_likely_order
from latentia.data.codebook.entry import Answer, Entry
from latentia.data.codebook.missing import is_missing
from latentia.data.codebook.workbook import Cells, cells
from latentia.data.codebook.workbook.reading import stated_by
from latentia.data.codebook.workbook.writing import variable_cells
from latentia.data.io.cells import as_text
from latentia.data.overview import InspectedColumn
from latentia.messages import SettingsError

OUTSIDE = "outside-limits"
TEXTS = "name", "label", "limits", "bands"
SHARED = "kind", "limits", "reverse", "bands"  # which can be given to several variables at once


class Row(NamedTuple):
    """What a form says. Among its ``answers`` are those that are ``missing``."""

    cells: Cells
    answers: dict[float | str, Answer]
    missing: list[float | str]
    drops_others: bool


def listed_answers(column: InspectedColumn) -> list[Answer]:
    """Its answers, its few numbers and its non-answers, but nothing that tells of one person."""
    if column.identifies:
        return []
    entry = column.entry
    said = [code for code in entry.missing if isinstance(code, str) and ".." not in code]
    bare = {value: Answer(value=value) for value in (*column.codes, *said)}
    answers = (bare | {answer.value: answer for answer in entry.answers}).values()
    public = [a for a in answers if not words.is_write_in(a.label or as_text(a.value))]
    return sorted(public, key=lambda answer: (answer.number is None, answer.number))


def answer_values(column: InspectedColumn) -> set[float | str]:
    return {answer.value for answer in listed_answers(column)}


def alike(column: InspectedColumn, columns: Sequence[InspectedColumn]) -> list[InspectedColumn]:
    """The others with the same answers, but for the few that nobody chose in one of them."""
    own, found = answer_values(column), []
    for other in columns:
        theirs = answer_values(other)
        if other is not column and 2 * len(own & theirs) > max(len(own), len(theirs)):
            found.append(other)
    return found


def form_of(column: InspectedColumn, others: Sequence[InspectedColumn] = ()) -> Form:
    """Words without an order come with those of the ``others``, to be scored alike."""
    entry, answers = column.entry, {a.value: a for a in listed_answers(column)}
    if entry.answers and all(answer.number is None for answer in answers.values()):
        for other in (other for other in others if not other.entry.is_scored):
            answers = {a.value: Answer(value=a.value) for a in listed_answers(other)} | answers
        real = [as_text(value) for value in answers if not is_missing(value, entry.missing)]
        answers = {
            text: answers[text] for text in in_likely_order(real) if text in answers
        } | answers
    shown = variable_cells(column, "en")
    return {key: _line(shown[key]) for key in TEXTS} | {
        "column": entry.column,
        "kind": entry.kind or "",
        "reverse": entry.reverse,
        "others": entry.others == "",
        "missing": "; ".join(as_text(code) for code in entry.missing if code not in answers),
        "answers": [
            {
                "value": as_text(answer.value),
                "score": "" if answer.number is None else as_text(answer.number),
                "label": _line(answer.label or ""),
                "missing": is_missing(answer.value, entry.missing),
            }
            for answer in answers.values()
        ],
        "alike": [],
    }


def changes(typed: Form, columns: Sequence[InspectedColumn]) -> dict[str, tuple[Row, Row]]:
    """Each column that the form changes, with its row before and after."""
    if not (column := next((one for one in columns if one.entry.column == typed["column"]), None)):
        return {}
    others = alike(column, columns)
    before, after = _row(form_of(column, others), column), _row(typed, column)
    rows = {column.entry.column: (before, after)}
    for other in (other for other in others if other.entry.column in typed["alike"]):
        own = _row(form_of(other), other)
        # A form that was left as it was makes the others like it.
        rows[other.entry.column] = (
            own,
            _carried(own if after == before else before, after, own, other.name),
        )
    return {name: (old, new) for name, (old, new) in rows.items() if old != new}


def restated(earlier: Entry, before: Row, after: Row) -> Entry:
    """The ``earlier`` entry of a column, with what has changed in its row."""
    answers = _answers(after)
    is_scale = any(isinstance(a.value, str) and a.score is not None for a in answers)
    # The draft would score a scale anew without an answer, and unlisted words need the whole list.
    is_whole = after.drops_others or (is_scale and set(after.missing) != set(before.missing))
    known = {} if is_whole else dict.fromkeys(_answers(before))
    stated: dict[str, Any] = stated_by(
        after.cells, before.cells, dict.fromkeys(answers), known, after.missing
    )
    if "answers" in stated and not is_scale:
        both = (*earlier.answers, *stated["answers"])
        stated["answers"] = list({answer.value: answer for answer in both}.values())
    if set(after.missing) != set(before.missing):
        stated["missing"] = after.missing
    if after.drops_others != before.drops_others:
        stated["others"] = "" if after.drops_others else None
    return earlier.overruled_by(Entry(columns=earlier.columns, **stated))


def refuse_unmet(before: Row, after: Row, old: InspectedColumn, new: InspectedColumn) -> None:
    """Stop at an edit that the data do not bear out, without quoting anybody's words."""
    name, entry = new.name, new.entry
    for code in before.missing:
        if code not in after.missing and is_missing(code, entry.missing):
            raise SettingsError("app-still-missing", column=name, value=code)
    if new.type not in ("number", "empty"):
        if entry.is_transformed:
            raise SettingsError("app-needs-scores", column=name)
        if before.answers != after.answers and entry.answers and entry.is_scored:
            raise SettingsError("app-unlisted", column=name)
    was_outside = entry.limits == old.entry.limits and any(f.code == OUTSIDE for f in old.findings)
    for finding in new.findings:
        if finding.code == OUTSIDE and not was_outside:
            values = finding.values | ({"value": "…"} if new.identifies else {})
            raise SettingsError("app-outside-limits", **values)


def _row(form: Form, column: InspectedColumn) -> Row:
    known = {as_text(answer.value): answer for answer in listed_answers(column)}
    answers, missing = {}, cells.codes(form["missing"])
    for typed in form["answers"]:
        if not typed["value"]:
            if typed["score"] or typed["label"] or typed["missing"]:
                raise SettingsError("app-no-answer")
            continue
        answer = _answer(typed, known)
        if answer.value in answers:
            raise SettingsError("workbook-twice", value=typed["value"])
        answers[answer.value] = answer
        missing += [answer.value] if typed["missing"] else []
    texts = {key: form[key] for key in (*TEXTS, "kind")}
    texts |= {"reverse": "yes" if form["reverse"] else "", "missing": ""}
    return Row(texts, answers, sorted(set(missing), key=str), form["others"])


def _answer(typed: Form, known: Mapping[str, Answer]) -> Answer:
    old = known.get(typed["value"]) or Answer(value=cells.value(typed["value"]))
    score = cells.score(typed["score"])
    if isinstance(old.value, float) and score in (None, old.value):  # it is its own score
        score = None if old.score is None else old.value
    return Answer(value=old.value, score=score, label=typed["label"] or None)


def _answers(row: Row) -> list[Answer]:
    return [a for a in row.answers.values() if a.number is not None or a.value not in row.missing]


def _carried(before: Row, after: Row, own: Row, name: str) -> Row:
    """Another variable's ``own`` row, with the same changes."""
    texts = own.cells | {k: after.cells[k] for k in SHARED if after.cells[k] != before.cells[k]}
    if texts["reverse"] and not texts["limits"]:
        texts["limits"] = after.cells["limits"]
    changed = {v: a for v, a in after.answers.items() if a != before.answers.get(v)}
    if any(answer.number != before.answers.get(v, answer).number for v, answer in changed.items()):
        changed = after.answers  # scores make sense only together
    added, removed = {*after.missing} - {*before.missing}, {*before.missing} - {*after.missing}
    drops = own.drops_others if after.drops_others == before.drops_others else after.drops_others
    missing = sorted({*own.missing, *added} - removed, key=str)
    beyond = [value for value in own.answers if value not in changed and value not in missing]
    if changed is after.answers and beyond:
        raise SettingsError("app-other-answers", column=name, value=beyond[0])
    return Row(texts, own.answers | changed, missing, drops)


def _line(text: str) -> str:
    """As a field of one line gives it back."""
    return " ".join(text.splitlines()).strip()
