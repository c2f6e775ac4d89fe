"""The codebook as a table, with one row open for editing."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, get_args

from htmltools import HTML, Tag, TagChild, TagList, tags

from latentia.app.actions.codebook import EDITED, stated
from latentia.app.codebook.editing import alike, answer_values, listed_answers
from latentia.app.form import Form
from latentia.app.jobs import CODEBOOK, Dataset
from latentia.app.project import Project
from latentia.app.screens.controls import button, card, group, menu
from latentia.app.screens.fields import Fields, OfferedColumn, offered
from latentia.app.words import PageWords
from latentia.data.codebook.entry import Kind
from latentia.data.io.cells import as_text
from latentia.data.overview import InspectedColumn
from latentia.document.blocks import plain
from latentia.study.report.listings import kind_text, values_text

HEADINGS = "variable", "kind", "answers", "missing", "gaps", "spread"
BLANK = {"value": "", "score": "", "label": "", "missing": False}


def codebook_table(project: Project, table: Dataset, field: Fields) -> TagChild:
    say, typed, edited = field.say, project.view.get(EDITED, {}), stated(project)
    rows, refusals = [], field.refusals("variables")
    for column in table.columns:
        is_open = column.entry.column == typed.get("column")
        rows.append(_row(column, column.entry.column in edited, is_open, say))
        if is_open:
            editor = _editor(column, alike(column, table.columns), typed, refusals, field)
            rows.append(tags.tr(tags.td(editor, colspan=len(HEADINGS) + 1), class_="open"))
            refusals = []
    head = tags.tr(*(tags.th(say(f"book-{key}"), class_=key) for key in HEADINGS), tags.th())
    return TagList(*refusals, tags.table(tags.thead(head), tags.tbody(*rows), class_="codebook"))


def workbook_card(project: Project, field: Fields) -> Tag:
    say = field.say
    buttons = tags.div(
        button(say("codebook-get"), "draft", data_file=CODEBOOK),
        tags.button(say("codebook-send"), data_browse="codebook"),
        class_="offer",
    )
    about = tags.p(say("codebook-about"), class_="hint")
    return card(say("codebook"), about, buttons, _question(project, say), edits(project, field))


def edits(project: Project, field: Fields) -> Tag:
    """How many there are, and the ways to be rid of them."""
    say, inputs, parts = field.say, project.inputs, []
    if inputs.entries and any(
        one.finding.code.startswith("column-") for one in field.visit.refusals
    ):
        parts += [tags.p(say("book-lacking")), button(say("book-prune"), "prune")]
    if inputs.entries:
        count = len(stated(project)) or len(inputs.entries)
        text = say(
            "codebook-used" if inputs.codebook else "book-edits", file=inputs.codebook, count=count
        )
        forget = button(
            say("book-forget"), "forget", class_="link", data_confirm=say("book-forget-sure")
        )
        parts.append(tags.p(plain(text), forget))
    return tags.div(*parts, *field.refusals("codebook"), data_field="codebook")


def _question(project: Project, say: PageWords) -> TagChild:
    if not (book := project.workbook):
        return None
    text = plain(say("book-conflict", file=book.name, count=len(book.lost), columns=book.lost[:5]))
    answers = (button(say(f"book-{how}"), "adopt", how) for how in ("add", "replace", "leave"))
    return tags.div(tags.p(text, class_="refusal", role="alert"), *answers, class_="question")


def _row(column: InspectedColumn, is_edited: bool, is_open: bool, say: PageWords) -> Tag:
    entry = column.entry
    label = entry.label or column.label or (entry.name and entry.column)
    name = (
        tags.b(plain(column.name)),
        tags.small(plain(label)) if label and label != column.name else None,
    )
    undo = button(
        say("book-undo"), "undo", entry.column, class_="link", data_confirm=say("book-undo-sure")
    )
    return tags.tr(
        tags.td(*name),
        tags.td(kind_text(column, say.lang)),
        tags.td(plain(_answers_text(column, say))),
        tags.td(plain("; ".join(map(as_text, entry.missing)))),
        tags.td(f"{column.missing:,}", class_="gaps"),
        tags.td(_histogram(column.bars)),
        tags.td(
            None if is_open else button(say("book-edit"), "edit", entry.column, class_="link"),
            undo if is_edited else None,
        ),
        class_="open" if is_open else "edited" if is_edited else None,
    )


def _answers_text(column: InspectedColumn, say: PageWords) -> str:
    if column.identifies and column.type != "date":
        return ""
    listed = listed_answers(column)
    public = column.entry.having(answers=[one for one in column.entry.answers if one in listed])
    return values_text(replace(column, entry=public), say.lang, with_missing=False)


def _histogram(bars: Sequence[int]) -> TagChild:
    if not any(bars):
        return None
    path = "".join(f"M{i}.1 1h.8v-{count / max(bars):.3f}h-.8z" for i, count in enumerate(bars))
    box = f'viewBox="0 0 {len(bars)} 1" preserveAspectRatio="none" aria-hidden="true"'
    return HTML(f'<svg {box}><path d="{path}"/></svg>')


def _editor(
    column: InspectedColumn,
    others: Sequence[InspectedColumn],
    typed: Form,
    refusals: Sequence[Tag],
    field: Fields,
) -> Tag:
    say = field.say

    def labelled(key: str, control: Tag | None = None) -> Tag:
        title = tags.span(say.first(f"workbook-heading-{key}"), class_="label")
        example = say.first(f"app-book-example-{key}")
        return tags.label(title, control or _text(key, typed, placeholder=example))

    kinds = {kind: say.first(f"kind-{kind}") for kind in get_args(Kind)}
    kinds = kinds if typed["kind"] else {"": "—"} | kinds
    about = tags.div(
        labelled("name"),
        labelled("label"),
        labelled("kind", menu(kinds, typed["kind"], {"data-key": "kind"})),
        labelled("missing"),
        labelled("bands"),
        labelled("limits"),
        tags.label(_switch("reverse", typed), say("book-reverse"), class_="switch"),
        class_="about",
    )
    sharing = None
    if others:
        sharing = tags.div(
            tags.span(say("book-alike", count=len(others)), class_="label"),
            tags.p(say("book-alike-hint"), class_="hint"),
            field.ticks(
                [_sharer(one, column) for one in others],
                typed["alike"],
                {"data-key": "alike", "data-kind": "list"},
            ),
        )
    return tags.section(
        group(EDITED),
        tags.input(type="hidden", data_key="column", value=column.entry.column),
        *refusals,
        tags.div(about, sharing),
        _answers(column, others, typed, say),
        tags.div(
            button(say("apply"), "apply", class_="primary", data_default=True),
            button(say("cancel"), "close"),
            class_="buttons",
        ),
        class_="editor",
    )


def _sharer(other: InspectedColumn, column: InspectedColumn) -> OfferedColumn:
    is_same = answer_values(other) == answer_values(column)
    return offered(other)._replace(name=other.entry.column, type="number" if is_same else "near")


def _answers(
    column: InspectedColumn, others: Sequence[InspectedColumn], typed: Form, say: PageWords
) -> Tag:
    known = {as_text(answer.value) for one in (column, *others) for answer in listed_answers(one)}
    rows = [row for row in typed["answers"] if row["value"]]
    rows += [row for row in typed["answers"] if not row["value"]] or [BLANK]
    headings = [say.first(f"workbook-heading-{key}") for key in ("value", "score", "label")]
    has_words = column.entry.is_worded or column.type in ("category", "text") or typed["others"]
    return tags.div(
        tags.div(*map(tags.span, [*headings, say("book-is-missing")]), class_="headings label"),
        tags.div(
            *(_answer(row, row["value"] in known, headings, say) for row in rows),
            data_key="answers",
            data_kind="rows",
        ),
        tags.p(
            tags.button(say("book-number"), type="button", data_number=True, class_="link"),
            say("book-merge"),
            class_="hint",
            hidden=not known,
        ),
        tags.label(_switch("others", typed), say("book-others"), hidden=not has_words),
        class_="answers",
        hidden=column.identifies or column.type in ("date", "empty"),
    )


def _answer(typed: Form, is_known: bool, headings: Sequence[str], say: PageWords) -> Tag:
    value, moves = _text("value", typed, placeholder=say("book-another")), []
    if is_known:
        held = tags.input(type="hidden", data_key="value", value=typed["value"])
        value = tags.span(plain(typed["value"]), held)
        moves = [
            tags.button(arrow, type="button", data_shift=way, aria_label=say(f"book-{way}"))
            for way, arrow in (("up", "↑"), ("down", "↓"))
        ]
    return tags.div(
        value,
        _text("score", typed, aria_label=headings[1]),
        _text("label", typed, aria_label=headings[2]),
        _switch("missing", typed, aria_label=say("book-is-missing")),
        *moves,
        class_="row",
    )


def _text(key: str, typed: Form, **attributes: Any) -> Tag:
    own: dict[str, Any] = {"data-key": key, "data-kind": "text"}
    return tags.input(own, type="text", value=typed[key], autocomplete="off", **attributes)


def _switch(key: str, typed: Form, **attributes: Any) -> Tag:
    own: dict[str, Any] = {"data-key": key, "data-kind": "switch"}
    return tags.input(own, type="checkbox", checked=typed[key], **attributes)
