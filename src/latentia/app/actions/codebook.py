"""Editing the codebook, in its rows or by a workbook."""

from collections.abc import Generator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from latentia.app import jobs
from latentia.app.actions.base import Call
from latentia.app.actions.data import read
from latentia.app.codebook import editing, tables
from latentia.app.codebook.renaming import renamed, variable_names
from latentia.app.feeding import names_of
from latentia.app.form import READING
from latentia.app.jobs import Dataset, Upload
from latentia.app.project import Project
from latentia.data.codebook.book import by_column
from latentia.data.codebook.coding import answers_of
from latentia.data.codebook.entry import Entry
from latentia.data.overview import InspectedColumn
from latentia.messages import Finding, LatentiaError, SettingsError
from latentia.study.inspection import drafted_workbook, inspected
from latentia.study.settings import Settings

EDITED = "entry"  # the key of the open row's form
UNWRITTEN = {"unit", "others"}  # which a workbook has no cells for


async def edit(project: Project, name: str, call: Call) -> Project:
    """Open the row of a column."""
    columns = project.table.columns if project.table else []
    for column in (one for one in columns if one.entry.column == name):
        form = editing.form_of(column, editing.alike(column, columns))
        return replace(project, view=project.view | {EDITED: form})
    return project


async def close(project: Project, _: Any, call: Call) -> Project:
    """Without what was typed in the open row."""
    return replace(project, view={k: v for k, v in project.view.items() if k != EDITED})


async def apply(project: Project, _: Any, call: Call) -> Project:
    """Take up the open row, and close it."""
    if EDITED not in project.view or project.offered or not (table := project.table):
        return project
    with _in_its_row():
        if changes := editing.changes(project.view[EDITED], table.columns):
            entries = stated(project)
            for name, rows in changes.items():
                entries[name] = editing.restated(entries.get(name) or Entry(columns=[name]), *rows)
            project, now = await _with_entries(project, table, list(entries.values()), call)
            for old, new in _paired(table, now):
                if rows := changes.get(new.entry.column):
                    editing.refuse_unmet(*rows, old, new)
    return await close(project, None, call)


async def undo(project: Project, name: str, call: Call) -> Project:
    """Leave a column to the draft again."""
    if not project.table:
        return project
    kept = [entry for column, entry in stated(project).items() if column != name]
    with _in_its_row():
        project, _ = await _with_entries(project, project.table, kept, call)
    is_open = project.view.get(EDITED, {}).get("column") == name
    return await close(project, None, call) if is_open else project


async def draft(project: Project, _: Any, call: Call) -> Project:
    project = await read(project, None, call)
    if not project.table:
        return project
    settings = project.table.reading.model_copy(update={"lang": project.lang})
    content = await call(drafted_workbook, project.table.frame, settings)
    return replace(project, fetched=Upload(jobs.CODEBOOK, content))


async def codebook(project: Project, sent: Upload, call: Call) -> Project:
    """Only its entries are kept, so no setting ever names a file of the server's."""
    if not (table := project.table):
        return project
    entries = await call(jobs.read_entries, sent, table.frame.iloc[:0])
    if "codebook" in project.inputs.awaited:  # by a study file, which has the last word
        given = {"entries": [*entries, *project.inputs.entries], "codebook": sent.name}
        return await read(replace(project.with_inputs(**given, awaited={}), table=None), None, call)
    earlier = stated(project)
    entries += [
        Entry(columns=[name], **{key: getattr(entry, key) for key in keys})
        for name, entry in earlier.items()
        if (keys := entry.model_fields_set & UNWRITTEN)
    ]
    taken, now = await _with_entries(project, table, entries, call)
    lost = [
        old.name
        for old, new in _paired(table, now)
        if (entry := earlier.get(old.entry.column))
        if any(_said(old.entry, key) != _said(new.entry, key) for key in entry.model_fields_set)
    ]
    if lost:
        return replace(project, workbook=tables.Workbook(sent.name, entries, lost))
    return replace(taken.with_inputs(codebook=sent.name), workbook=None)


async def adopt(project: Project, how: str, call: Call) -> Project:
    """Answer whether a workbook is to ``replace`` the edits, or to ``add`` to them, or neither."""
    if how not in ("replace", "add") or not ((book := project.workbook) and project.table):
        return replace(project, workbook=None)
    entries = [*(project.inputs.entries if how == "add" else ()), *book.entries]
    project, _ = await _with_entries(project, project.table, entries, call)
    return replace(project.with_inputs(codebook=book.name), workbook=None)


async def forget(project: Project, _: Any, call: Call) -> Project:
    """All edits. The page has asked first."""
    return _only(await close(project, None, call), [])


async def prune(project: Project, _: Any, call: Call) -> Project:
    """Drop what was said of columns that the new file or sheet lacks."""
    if not (source := project.offered or project.inputs.upload):
        return project
    header = await call(tables.header_of, source, _reading(project))
    return _only(project, tables.applicable(project.inputs.entries, header))


def stated(project: Project) -> dict[str, Entry]:
    """The edits, by the columns of the table in use."""
    if not project.table:
        return {}
    header = project.table.frame.iloc[:0]
    return by_column(header, tables.applicable(project.inputs.entries, header))


def _only(project: Project, entries: Sequence[Entry]) -> Project:
    """With fewer entries, for a file that may not have been read yet."""
    names = variable_names(project.inputs.entries, entries)
    book = project.inputs.codebook if entries else None
    return renamed(project, names).with_inputs(entries=entries, codebook=book)


async def _with_entries(
    project: Project, table: Dataset, entries: Sequence[Entry], call: Call
) -> tuple[Project, Dataset]:
    by_header = by_column(table.frame.iloc[:0], entries)
    given = {name: entry.variable for name, entry in by_header.items()}
    names = {one.name: given.get(one.entry.column, one.entry.column) for one in table.columns}
    names = {old: new for old, new in names.items() if old != new}
    scales = [scale.get("name") for scale in project.inputs.form.get("scales", ())]
    scales += names_of(project.inputs.factor_scores)
    if taken := [name for name in names.values() if name in scales]:
        raise SettingsError("app-name-of-scale", name=taken[0])
    project = renamed(project, names).with_inputs(entries=list(by_header.values()))
    reading = _reading(project)
    if reading.reading != table.reading.reading:  # the file's own reading has been changed too
        project = await read(project, None, call)
        return project, project.table or table
    table = table._replace(columns=await call(inspected, table.frame, reading), reading=reading)
    return replace(project, table=table, preview=None), table


def _paired(before: Dataset, after: Dataset) -> list[tuple[InspectedColumn, InspectedColumn]]:
    old = {column.entry.column: column for column in before.columns}
    return [(old[new.entry.column], new) for new in after.columns if new.entry.column in old]


def _reading(project: Project) -> Settings:
    return Settings.checked(project.inputs.values(READING) | {"analysis": "inspect"})


def _said(entry: Entry, key: str) -> Any:
    if key == "answers":  # a number that is its own score need not say so
        answers = (a for a in answers_of(entry) if a.label or a.number != a.value)
        return {(answer.value, answer.number, answer.label or None) for answer in answers}
    value = getattr(entry, key)
    return set(value) if isinstance(value, list) else value or None


@contextmanager
def _in_its_row() -> Generator[None]:
    try:
        yield
    except LatentiaError as refusal:
        found: Finding = refusal.finding
        problems = [
            replace(one, values={"path": ("variables",)} | one.values)
            for one in found.values.get("problems") or [found]
        ]
        raise SettingsError("settings-invalid", problems=problems) from None
