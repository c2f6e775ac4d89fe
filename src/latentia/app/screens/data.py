"""The first step: choosing a file, and how it was read."""

from collections.abc import Mapping
from pathlib import PurePath

from htmltools import HTML, Tag, TagChild, tags

from latentia.app.exhibits import html_of
from latentia.app.form import READING
from latentia.app.jobs import CODEBOOK, Dataset, Upload
from latentia.app.project import Project
from latentia.app.screens.controls import button, card
from latentia.app.screens.fields import Fields
from latentia.app.visit import Visit
from latentia.app.words import PageWords
from latentia.data.io.reading import APPLIES_TO, FORMATS
from latentia.data.limits import MAX_FILE_BYTES, MEGABYTE
from latentia.data.source import source_of
from latentia.document.blocks import Notice, plain
from latentia.study.report.listings import overview_blocks, suspicions


def welcome(project: Project, field: Fields, closed: Mapping[str, Visit]) -> Tag:
    say = field.say
    zone = tags.div(
        tags.h2(say("drop")),
        tags.button(say("browse"), data_browse="upload", class_="primary"),
        tags.p(say("formats", limit=MAX_FILE_BYTES // MEGABYTE), class_="hint"),
        class_="drop",
    )
    return tags.div(
        tags.h1(say("welcome")),
        tags.p(say("about"), class_="lead"),
        *field.refusals("file"),
        zone,
        *(_closed(key, visit.project, say) for key, visit in closed.items()),
        tags.p(say("no-data"), button(say("example"), "example", class_="link")),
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
        mending = [*field.refusals("file"), *map(field, fields), apply if fields else None]
        rest = _codebook_in_use(project, field), _ways_out(project, say)
        return card(None, head, *mending, *rest, class_="unread")

    keys = ["sheet", "missing", "answers"] if field.sheets else ["missing", "answers"]
    shown = [READING[key] for key in keys]
    usable = [one for key, one in READING.items() if kind in APPLIES_TO.get(key, [kind])]
    rest = sorted((one for one in usable if one not in shown), key=lambda one: one.kind != "codes")
    options = card(
        None, *map(field, shown), field.folded("reading", rest, *map(field, rest)), apply
    )
    about = tags.p(say("example-about"), class_="lead") if project.is_example else None
    understood = card(None, head, about, *field.refusals("file"), _understood(project.table, say))
    side = tags.div(options, _codebook(project, field))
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


def _codebook(project: Project, field: Fields) -> Tag:
    say = field.say
    buttons = tags.div(
        button(say("codebook-get"), "draft", data_file=CODEBOOK),
        tags.button(say("codebook-send"), data_browse="codebook"),
        class_="offer",
    )
    about = tags.p(say("codebook-about"), class_="hint")
    return card(say("codebook"), about, buttons, _codebook_in_use(project, field))


def _codebook_in_use(project: Project, field: Fields) -> Tag:
    say, used = field.say, None
    if project.inputs.codebook:
        text = say("codebook-used", file=project.inputs.codebook, count=len(project.inputs.entries))
        used = tags.p(plain(text), button(say("remove"), "forget", class_="link"))
    return tags.div(used, *field.refusals("codebook"), data_field="codebook")


def _understood(table: Dataset, say: PageWords) -> HTML:
    """What `latentia inspect` shows, with the remarks above a table that may be long."""
    source = source_of(table.frame)
    reading, *blocks = overview_blocks(source, len(table.frame), table.columns, say.lang)
    found = [*source.findings, *suspicions(table.columns)]
    notices = [Notice(say.finding(one), "warning" if one.settings else "note") for one in found]
    listing = [block for block in blocks if not isinstance(block, Notice)]
    return HTML(html_of([reading, *notices, *listing], say.lang))
