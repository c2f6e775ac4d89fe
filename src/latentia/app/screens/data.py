"""The first step: choosing a file, and how it was read."""

from collections.abc import Mapping
from pathlib import PurePath

from htmltools import HTML, Tag, TagChild, tags

from latentia.app.exhibits import html_of
from latentia.app.form import READING
from latentia.app.jobs import Dataset, Upload
from latentia.app.project import Project
from latentia.app.screens.codebook import codebook_table, edits, workbook_card
from latentia.app.screens.controls import button, card
from latentia.app.screens.fields import Fields
from latentia.app.visit import Visit
from latentia.app.words import PageWords
from latentia.data.io.reading import APPLIES_TO, FORMATS
from latentia.data.limits import MAX_FILE_BYTES, MEGABYTE
from latentia.data.source import source_of
from latentia.document.blocks import Notice, Paragraph, plain
from latentia.study.report.listings import suspicions


def welcome(project: Project, field: Fields, closed: Mapping[str, Visit]) -> Tag:
    say = field.say
    sure = say("afresh-sure") if project.runs else None  # a study file may be awaiting its data
    zone = tags.div(
        tags.h2(say("drop")),
        tags.button(say("browse"), data_browse="upload", class_="primary"),
        tags.p(say("formats", limit=MAX_FILE_BYTES // MEGABYTE), class_="hint"),
        tags.p(say("open-hint"), class_="hint"),
        class_="drop",
    )
    return tags.div(
        tags.h1(say("welcome")),
        tags.p(say("about"), class_="lead"),
        *field.refusals("file"),
        zone,
        *(_closed(key, visit.project, say) for key, visit in closed.items()),
        tags.p(say("no-data"), button(say("example"), "example", class_="link", data_confirm=sure)),
        tags.p(say("private"), class_="hint"),
        class_="welcome",
    )


def _closed(key: str, project: Project, say: PageWords) -> Tag:
    upload = project.inputs.upload or project.offered
    return tags.p(
        plain(say("closed-tab", file=upload.name if upload else "")),
        tags.button(say("reopen"), data_reopen=key, class_="link"),
        button(say("discard"), "discard", key, class_="link", data_confirm=say("discard-sure")),
        class_="closed",
    )


def data_step(project: Project, upload: Upload, field: Fields) -> TagChild:
    """``upload`` is the file on offer, or else the one in use."""
    say, kind = field.say, FORMATS.get(PurePath(upload.name).suffix.lower())
    other = tags.button(say("browse-other"), data_browse="upload")
    head = tags.div(tags.h2(plain(upload.name)), other, class_="spread")
    apply = button(say("apply"), "go", "data", data_default=True)
    if project.offered or not project.table:
        # Only what stands in the way, or may do.
        refused = {one.field for one in field.visit.refusals}
        fields = [one for key, one in READING.items() if key in refused or project.form.get(key)]
        mending = [
            *field.refusals("file"),
            *field.refusals("variables"),
            *map(field, fields),
            apply if fields else None,
        ]
        rest = edits(project, field), _ways_out(project, say)
        return card(None, head, *mending, *rest, class_="unread")

    keys = ["sheet", "missing"] if field.sheets else ["missing"]
    shown = [READING[key] for key in keys]
    usable = [one for key, one in READING.items() if kind in APPLIES_TO.get(key, [kind])]
    rest = sorted((one for one in usable if one not in shown), key=lambda one: one.kind != "codes")
    options = card(
        None, *map(field, shown), field.folded("reading", rest, *map(field, rest)), apply
    )
    about = tags.p(say("example-about"), class_="lead") if project.is_example else None
    book = _remarks(project.table, say), codebook_table(project, project.table, field)
    understood = card(None, head, about, *field.refusals("file"), *book)
    side = tags.div(options, workbook_card(project, field))
    return tags.div(understood, side, class_="split")


def _ways_out(project: Project, say: PageWords) -> TagChild:
    """When a new file does not suit the project."""
    if not (earlier := project.inputs.upload):
        return None
    return tags.div(
        button(plain(say("keep-file", file=earlier.name)), "keep"),
        button(say("afresh-with"), "afresh", data_confirm=say("afresh-sure")),
        class_="offer",
    )


def _remarks(table: Dataset, say: PageWords) -> HTML:
    """Those of `latentia inspect`."""
    source = source_of(table.frame)
    title = say.first("inspect-title", rows=len(table.frame), columns=len(table.columns))
    found = [*source.findings, *suspicions(table.columns)]
    notices = [Notice(say.finding(one), "warning" if one.settings else "note") for one in found]
    return HTML(
        html_of([Paragraph(source.summary(say.lang)), *notices, Paragraph(title)], say.lang)
    )
