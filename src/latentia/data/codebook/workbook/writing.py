"""Describe a table's columns in a workbook that is easy to edit."""

from collections.abc import Collection, Sequence
from io import BytesIO
from typing import get_args

from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from latentia.data.codebook import words
from latentia.data.codebook.entry import Answer, Kind
from latentia.data.codebook.missing import is_missing
from latentia.data.codebook.workbook import DRAFT, SHEETS, Cells
from latentia.data.io.cells import as_text
from latentia.data.io.xlsx_writing import write_text
from latentia.data.overview import InspectedColumn
from latentia.messages import Language, say

WIDTHS = {"column": 44, "label": 30, "value": 30, "missing": 20, "seen": 40, "users": 50}
REMARKS = {"variables": "seen", "answers": "users"}  # a last column, which is not read back
GUIDE = "use", "words", "labels", "reverse", "kind", "bands", "missing", "merge", "names"
SPARE_ROWS = 500  # that have the menus too


def codebook_bytes(
    columns: Sequence[InspectedColumn], drafts: Sequence[InspectedColumn], lang: Language
) -> bytes:
    """The .xlsx file. ``drafts`` are the same columns as they look without any setting."""
    with Workbook(content := BytesIO(), {"in_memory": True}) as book:
        _guide(book, lang)
        for key, rows in _rows(columns, lang).items():
            sheet = book.add_worksheet(say(f"workbook-{key}", lang))
            _fill(book, sheet, (*SHEETS[key], REMARKS[key]), rows, lang)
        for key, rows in _rows(drafts, lang).items():
            _fill(book, sheet := book.add_worksheet(DRAFT + key), SHEETS[key], rows, lang)
            sheet.very_hidden()
    return content.getvalue()


def _rows(columns: Sequence[InspectedColumn], lang: Language) -> dict[str, list[Cells]]:
    lists: list[tuple[set[Answer], list[InspectedColumn]]] = []
    variables = []
    for column in columns:
        cells, answers = variable_cells(column, lang), _answers(column)
        if answers or _numbers(column):
            shared = (i for i, (others, _) in enumerate(lists) if _are_alike(answers, others))
            if (place := next(shared, len(lists))) == len(lists):
                lists.append((set(), []))
            lists[place][0].update(answers)
            lists[place][1].append(column)
            cells["list"] = str(place + 1)
        variables.append(cells)
    rows = [row for i, pair in enumerate(lists, 1) for row in _listed(str(i), *pair, lang)]
    return {"variables": variables, "answers": rows}


def variable_cells(column: InspectedColumn, lang: Language) -> Cells:
    entry, seen = column.entry, ""
    # The ends of a column of identifiers are two people's numbers.
    if column.range and column.type == "number" and not column.identifies:
        seen = "~".join(f"{end:.10g}" for end in column.range)
    return {
        "column": entry.column,
        "name": entry.name or "",
        "label": entry.label or "",
        "kind": say(f"kind-{entry.kind}", lang) if entry.kind else "",
        "limits": "~".join(map(as_text, entry.limits or ())),
        "missing": "; ".join(map(as_text, entry.missing)),
        "reverse": say("workbook-yes", lang) if entry.reverse else "",
        "bands": "; ".join(map(as_text, entry.bands)),
        "seen": f"{seen} {entry.unit or ''}".strip(),
    }


def _answers(column: InspectedColumn) -> set[Answer]:
    if column.identifies:
        return set()
    return {
        answer
        for answer in column.entry.answers
        if not words.is_write_in(answer.label or as_text(answer.value))
        # Left in, it would make the list look unedited, and the draft would close its gap.
        if isinstance(answer.value, float) or not is_missing(answer.value, column.entry.missing)
    }


def _numbers(column: InspectedColumn) -> list[float | str]:
    """The few codes of a column of numbers, ready to be labelled."""
    entry = column.entry
    if entry.is_worded or entry.unit or entry.reverse or entry.bands or column.identifies:
        return []
    return [level.value for level in column.categories if column.type == "number"]


def _are_alike(answers: Collection[Answer], others: set[Answer]) -> bool:
    """Whether they are a battery's. Bare numbers never are: 1 and 2 can mean anything."""
    if 2 * len(others.intersection(answers)) <= min(len(answers), len(others)):
        return False
    both = others.union(answers)
    numbers = [answer.number for answer in both if answer.number is not None]
    return len({answer.value for answer in both}) == len(both) and len(set(numbers)) == len(numbers)


def _listed(
    number: str, answers: set[Answer], users: Sequence[InspectedColumn], lang: Language
) -> list[Cells]:
    bare = {value: Answer(value=value) for column in users for value in _numbers(column)}
    listed = (bare | {answer.value: answer for answer in answers}).values()
    code = "workbook-shared" if users[1:] else "workbook-own"
    used_by = say(code, lang, first=users[0].name, count=len(users))
    return [
        {
            "list": number,
            "value": as_text(answer.value),
            "score": "" if answer.score is None else as_text(answer.score),
            "label": answer.label or "",
            "users": used_by,
        }
        for answer in sorted(listed, key=lambda a: (a.number is None, a.number, str(a.value)))
    ]


def _guide(book: Workbook, lang: Language) -> None:
    sheet = book.add_worksheet(say("workbook-guide", lang))
    look = {"text_wrap": True, "valign": "vcenter", "bottom": 1, "bottom_color": "#D8DFE4"}
    sheet.set_column(0, 0, 24, title := book.add_format(look | {"bold": True}))
    sheet.set_column(1, 1, 110, text := book.add_format(look))
    for row, key in enumerate(GUIDE):
        sheet.set_row(row, 50)
        sheet.write_string(row, 0, say(f"workbook-guide-{key}.title", lang), title)
        sheet.write_string(row, 1, say(f"workbook-guide-{key}", lang), text)
    sheet.hide_gridlines(2)
    sheet.fit_to_pages(1, 0)


def _fill(
    book: Workbook, sheet: Worksheet, keys: Sequence[str], rows: Sequence[Cells], lang: Language
) -> None:
    # In cells formatted as text, also the empty ones, 1-5 is no date and =A1 no formula.
    look = {"num_format": "@", "text_wrap": True, "valign": "top"}
    heading = book.add_format(look | {"bold": True, "bg_color": "#E7F1F8", "bottom": 1})
    menus = {
        "kind": [say(f"kind-{kind}", lang) for kind in get_args(Kind)],
        "reverse": [say("workbook-yes", lang), say("workbook-no", lang)],
    }
    last = len(rows) + SPARE_ROWS
    for place, key in enumerate(keys):
        ink = {"font_color": "#5A6873" if key in REMARKS.values() else "#000000"}
        style, ruled = book.add_format(look | ink), book.add_format(look | ink | {"top": 1})
        sheet.set_column(place, place, WIDTHS.get(key, 14), style)
        sheet.write_string(0, place, say(f"workbook-heading-{key}", lang), heading)
        for row, cells in enumerate(rows, 1):
            opens_list = "value" in cells and cells["list"] != rows[row - 2]["list"]
            if text := cells.get(key):
                write_text(sheet, row, place, text, ruled if opens_list else style)
            elif opens_list:
                sheet.write_blank(row, place, None, ruled)
        if key in menus:
            sheet.data_validation(1, place, last, place, {"validate": "list", "source": menus[key]})
    sheet.ignore_errors({"number_stored_as_text": f"A1:J{last}"})
    sheet.freeze_panes(1, 1)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
