"""New people on the Report step: how their file was read and scored, and what mends it."""

from copy import copy
from dataclasses import replace
from pathlib import PurePath

from htmltools import HTML, TagChild, TagList, tags

from latentia.app.actions.scoring import FORM, current
from latentia.app.exhibits import html_of
from latentia.app.newcomers import OPTIONS, Newcomers
from latentia.app.project import Project
from latentia.app.refusals import Refusal, placed
from latentia.app.screens.controls import button, card, group
from latentia.app.screens.fields import Fields
from latentia.app.visit import Visit
from latentia.app.words import PageWords
from latentia.data.io.reading import APPLIES_TO, FORMATS
from latentia.document.blocks import Notice, Paragraph, plain
from latentia.study.report.listings import prediction_blocks

FILE = "file"  # where a refusal stands that no field mends
SHOWN = "missing", "keep"


def scoring_card(visit: Visit) -> TagChild:
    project = visit.project
    if not (offered := project.newcomers):
        return None
    new = current(project) or Newcomers(offered.upload)
    field = _fields(visit, new)
    say = field.say
    head = tags.div(
        tags.h2(plain(say("newcomers", file=new.upload.name))),
        button(say("newcomers-close"), "close-newcomers", class_="link"),
        class_="spread",
    )
    pending = None if new.model else tags.p(say("newcomers-pending"))
    result = tags.div(head, pending, *field.refusals(FILE), _scores(new, say))
    return card(None, tags.div(result, _options(new, field), class_="split"), id="scoring")


def _scores(new: Newcomers, say: PageWords) -> TagChild:
    if not (new.scored and new.source):
        return None
    count = say("newcomers-count", count=new.count, rows=len(new.scored.table))
    remarks = [one for one in new.source.findings if one not in new.scored.findings]
    blocks = [
        Paragraph(new.source.summary(say.lang)),
        *(Notice(say.finding(one), "warning") for one in new.scored.findings),
        *(Notice(say.finding(one), "note") for one in remarks),
        *prediction_blocks(replace(new.scored, findings=[]), say.lang),
    ]
    files = [
        button(say(f"scores-{kind}"), "export-newcomers", kind, data_file=f"new.{kind}")
        for kind in ("xlsx", "sav", "csv")
    ]
    return TagList(
        tags.div(tags.b(count), *files, class_="scored"), HTML(html_of(blocks, say.lang))
    )


def _options(new: Newcomers, field: Fields) -> TagChild:
    """One that this kind of file has no use for shows only while it stands in the way."""
    kind = FORMATS.get(PurePath(new.upload.name).suffix.lower())
    usable = {
        key: option
        for key, option in OPTIONS.items()
        if kind in APPLIES_TO.get(key, [kind]) or field.form.get(key)
    }
    shown = [usable.pop(key) for key in ["sheet"] * bool(field.sheets) + [*SHOWN] if key in usable]
    switch, findings = usable.pop("contributions"), new.scored.findings if new.scored else []
    if field.form.get(switch.key) or any(one.code == "contributions-left-out" for one in findings):
        shown.append(switch)
    rest = list(usable.values())
    return tags.div(
        group(FORM),
        *map(field, shown),
        field.folded("reading", rest, *map(field, rest)),
        button(field.say("newcomers-score"), "score-newcomers", data_default=True),
    )


def _fields(visit: Visit, new: Newcomers) -> Fields:
    """Those of the Data step, as if the new file were a project's own."""
    project, apart = visit.project, copy(visit)
    form = project.view.get(FORM, {})
    apart.project = Project(project.lang, analysis=project.analysis, view=form)
    remarks = new.source.findings if new.source else ()  # which know a workbook's sheets
    apart.refusals = [Refusal("", None, one) for one in remarks]
    apart.refusals += placed(new.refusal, OPTIONS, {}, FILE) if new.refusal else []
    return Fields(apart)
