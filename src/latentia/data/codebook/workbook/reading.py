"""The entries that a user stated by editing the workbook."""

from collections import Counter
from collections.abc import Generator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from latentia.data.codebook.entry import Answer, Entry
from latentia.data.codebook.missing import is_missing
from latentia.data.codebook.workbook import DRAFT, SHEETS, Cells, cells
from latentia.data.columns import select_columns
from latentia.data.io.cells import as_text
from latentia.data.io.xlsx import survey_xlsx
from latentia.data.keyboard import folded
from latentia.data.limits import check_file_size
from latentia.messages import FileError, LatentiaError, SettingsError


class _Row(NamedTuple):
    file: str
    sheet: str
    number: int
    cells: Cells

    @contextmanager
    def blamed(self) -> Generator[Cells]:
        """Give any refusal this row's place."""
        try:
            yield self.cells
        except LatentiaError as refusal:
            if refusal.finding.code == "workbook-mistake":
                raise
            place = {"file": self.file, "sheet": self.sheet, "row": self.number}
            raise SettingsError("workbook-mistake", mistakes=[refusal.finding], **place) from None


_Answers = Mapping[Answer, _Row | None]  # those that were typed on the page have no row


def read_codebook(path: Path, header: pd.DataFrame | None = None) -> list[Entry]:
    """An entry for each variable that was edited. Its column must be in ``header``."""
    sheets = _sheets(path)
    lists, drafted_lists = _lists(sheets["answers"]), _lists(sheets.get(DRAFT + "answers", []))
    drafts = {row.cells["column"]: row.cells for row in sheets.get(DRAFT + "variables", [])}
    rows = sheets["variables"]
    taken = Counter(row.cells[key] for row in rows for key in ("column", "name"))
    entries, columns = [], set()
    for row in rows:
        with row.blamed() as typed:
            column, draft = typed["column"], drafts.get(typed["column"], dict.fromkeys(typed, ""))
            if not column or column in columns:
                raise SettingsError(
                    "workbook-twice" if column else "workbook-no-column", value=column
                )
            if (name := typed["name"]) not in ("", column) and taken[name] > 1:
                raise SettingsError("codebook-name-taken", name=name, column=column)
            if typed["list"] and _id(typed) not in lists | drafted_lists:
                raise SettingsError("workbook-no-list", value=typed["list"])
            columns.add(column)
            answers = lists.get(_id(typed), {}), drafted_lists.get(_id(draft), {})
            if stated := stated_by(typed, draft, *answers):
                entries.append(Entry(columns=[column], **stated))
                if header is not None:
                    select_columns(header, [column])
    for unused in lists.keys() - drafted_lists.keys() - {_id(row.cells) for row in rows}:
        with next(iter(lists[unused].values())).blamed() as typed:
            raise SettingsError("workbook-unused-list", value=typed["list"])
    return entries


def stated_by(
    typed: Cells,
    drafted: Cells,
    answers: _Answers,
    before: _Answers,
    missing: Sequence[float | str] = (),
) -> dict[str, Any]:
    """The fields of an entry in which a row differs. More may be ``missing`` than its cell says."""
    whole = drafted["missing"].split("; ")
    shown, draft = _fields(typed, whole), _fields(drafted, whole)
    stated = {key: value for key, value in shown.items() if value != draft[key]}
    if not shown["kind"]:
        stated.pop("kind", None)
    if shown["reverse"] and not shown["limits"]:
        raise SettingsError("workbook-reverse")
    if edited := _edited(answers, before, [*shown["missing"], *missing]):
        stated["answers"] = edited
        # Labels alone would make a rating a category, whatever its row says.
        if len(answers) > 2 and shown["kind"] in ("score", "ordered") and not shown["bands"]:
            stated["kind"] = shown["kind"]
    if shown["reverse"] and all(answer.score is None for answer in edited):
        stated["limits"] = shown["limits"]
    return stated


def _fields(typed: Cells, whole: Sequence[str]) -> dict[str, Any]:
    return {
        "name": typed["name"] or None,
        "label": typed["label"],
        "kind": cells.kind(typed["kind"]),
        "limits": cells.limits(typed["limits"]),
        "missing": cells.codes(typed["missing"], whole),
        "reverse": cells.switch(typed["reverse"]),
        "bands": cells.bands(typed["bands"]),
    }


def _edited(answers: _Answers, before: _Answers, missing: Sequence[float | str]) -> list[Answer]:
    """Scored words are stated as a whole. Of other answers, only those that changed."""
    if answers.keys() == before.keys():
        return []
    labels = {answer.label for answer in answers}
    labelled = {answer.value for answer in before if answer.label}
    is_whole = any(isinstance(a.value, str) and a.score is not None for a in (*answers, *before))
    edited = []
    for answer, row in answers.items():
        if is_whole and answer.number is None and not is_missing(answer.value, missing):
            with row.blamed() if row else nullcontext():
                raise SettingsError("workbook-unscored", value=answer.value)
        if not answer.label and answer.value in labels:  # others are to be merged into it
            answer = answer.model_copy(update={"label": as_text(answer.value)})
        elif not answer.label and answer.value in labelled and not is_whole:
            answer = answer.model_copy(update={"label": ""})
        if is_whole or answer not in before:
            edited.append(answer)
    return sorted(edited, key=lambda answer: (answer.number is None, answer.number))


def _id(typed: Cells) -> float | str:
    return cells.value(folded(typed["list"]))


def _lists(rows: Sequence[_Row]) -> dict[float | str, dict[Answer, _Row]]:
    lists: dict[float | str, dict[Answer, _Row]] = {}
    seen = set()
    for row in rows:
        with row.blamed() as typed:
            if not (typed["list"] and typed["value"]):
                raise SettingsError("workbook-no-answer")
            if (key := (_id(typed), cells.value(typed["value"]))) in seen:
                raise SettingsError("workbook-twice", value=typed["value"])
            seen.add(key)
            answer = Answer(
                value=key[1], score=cells.score(typed["score"]), label=typed["label"] or None
            )
            lists.setdefault(key[0], {})[answer] = row
    return lists


def _sheets(path: Path) -> Mapping[str, list[_Row]]:
    keys = cells.meanings({key: f"workbook-{key}" for key in SHEETS})
    keys |= {DRAFT + key: DRAFT + key for key in SHEETS}
    try:
        check_file_size(path.stat().st_size)
        with path.open("rb") as file:
            with ZipFile(file) as archive:
                survey_xlsx(archive)
            file.seek(0)
            book = CalamineWorkbook.from_filelike(file)
        grids = {}
        for name in (name for name in book.sheet_names if folded(name) in keys):
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            grids[keys[folded(name)]] = name, sheet.to_python(skip_empty_area=False)
    except OSError as error:
        raise FileError("workbook-unreadable", file=str(path), reason=error.strerror) from None
    except (BadZipFile, KeyError, ParseError, CalamineError):
        grids = {}
    if not grids.keys() >= SHEETS.keys():
        raise FileError("workbook-foreign", file=path.name)
    return {
        key: _rows(path.name, name, grid, SHEETS[key.removeprefix(DRAFT)])
        for key, (name, grid) in grids.items()
    }


def _rows(file: str, sheet: str, grid: list[list[Any]], keys: Sequence[str]) -> list[_Row]:
    """Columns go by their headings, which a sort may have moved. Others are the user's notes."""
    headings = cells.meanings({key: f"workbook-heading-{key}" for key in keys})
    found = [[headings.get(folded(as_text(cell))) for cell in row] for row in grid]
    top = next((i for i, row in enumerate(found) if set(row) >= set(keys)), None)
    if top is None:
        raise FileError("workbook-headings", file=file, sheet=sheet)
    rows = []
    for i, given in enumerate(grid):
        held = {key: given[found[top].index(key)] for key in keys}
        row = _Row(file, sheet, i + 1, {key: as_text(cell) for key, cell in held.items()})
        if any(isinstance(cell, date) for cell in held.values()):
            with row.blamed():
                raise SettingsError("workbook-date")
        if i != top and any(row.cells.values()):
            rows.append(row)
    return rows
