"""The page around each step."""

from collections.abc import Mapping

from htmltools import HTML, Tag, TagChild, TagList, tags

from latentia.app.project import Project
from latentia.app.refusals import ANYWHERE
from latentia.app.screens import data, opening, outcome, setup
from latentia.app.screens.controls import button
from latentia.app.screens.fields import Fields
from latentia.app.visit import Visit
from latentia.app.words import PageWords
from latentia.data.limits import MAX_FILE_BYTES
from latentia.document.blocks import plain
from latentia.document.html import LANGUAGE_TAGS
from latentia.messages import say as worded

LANGUAGES = {"zh": "中文", "en": "English"}


def screen(
    visit: Visit, files_address: str, key: str = "", closed: Mapping[str, Visit] = {}
) -> Tag:
    """``key`` is the tab's, and ``closed`` has the work of tabs that were closed."""
    project, field = visit.project, Fields(visit)
    say, step = field.say, project.step
    if step == "data":
        upload = project.offered or project.inputs.upload
        body = (
            data.data_step(project, upload, field)
            if upload
            else data.welcome(project, field, closed)
        )
    elif step in ("prepare", "analyse"):
        body = {"prepare": setup.prepare_step, "analyse": setup.analyse_step}[step](project, field)
    else:
        body = outcome.step(project, field, files_address)
    notice = opening.question(project, say) or outcome.stale_notice(project, say)
    return tags.div(
        tags.div(_header(project, say), notice, class_="top"),
        tags.main(body, class_=f"step-{step}"),
        _footer(project, field),
        _fetched(project, files_address),
        tags.div(
            tags.p(say("reconnecting"), tags.span(say("disconnected"))),
            class_="disconnected",
            role="alert",
        ),
        lang=LANGUAGE_TAGS[project.lang],
        data_step=step,
        data_tab=key,
        data_busy=visit.is_busy,
        data_limit=MAX_FILE_BYTES,
        data_cancel=say("cancel"),
        class_="screen",
    )


def displaced(visit: Visit, key: str) -> Tag:
    """Two pages of one project would undo each other's work."""
    say = PageWords(visit.project.lang)
    again = tags.button(say("reopen"), data_reopen=key)
    body = tags.main(tags.div(tags.p(say("displaced")), again, class_="welcome"))
    return tags.div(body, lang=LANGUAGE_TAGS[say.lang], data_step="displaced", class_="screen")


def progress(visit: Visit, seconds: float) -> TagList:
    say, stages = PageWords(visit.project.lang), visit.stages or {"app-stage-starting": 0}
    *done, (stage, share) = stages.items()
    return TagList(
        HTML(visit.interim),
        *(tags.p(worded(code, visit.project.lang), class_="done") for code, _ in done),
        tags.p(worded(stage, visit.project.lang), class_="current"),
        tags.progress(value=share or None),
        tags.p(
            say("elapsed", minutes=int(seconds // 60), seconds=int(seconds % 60)), class_="hint"
        ),
    )


def _header(project: Project, say: PageWords) -> Tag:
    steps = [
        button(
            TagList(tags.b(number), say(f"step-{step}")),
            "go",
            step,
            disabled=not project.can_visit(step),
            aria_current="step" if step == project.step else None,
        )
        for number, step in enumerate(project.steps, 1)
    ]
    other = next(lang for lang in LANGUAGES if lang != project.lang)
    switch = button(LANGUAGES[other], "language", other, class_="language")
    afresh = button(say("afresh"), "afresh", class_="link", data_confirm=say("afresh-sure"))
    save = button(say("save"), "save", class_="link") if project.inputs.upload else None
    tools = None if project.is_empty or project.offered else tags.div(save, afresh)
    return tags.header(tags.span("latentia", class_="brand"), tags.nav(*steps), tools, switch)


def _footer(project: Project, field: Fields) -> TagChild:
    say, place = field.say, project.steps.index(project.step)
    remarks = field.refusals(ANYWHERE)
    remarks += [
        tags.p(plain(say.finding(one)), role="status", class_="notice") for one in project.notices
    ]
    count = len(project.conclusion.results.findings) if project.conclusion else 0
    if count and project.step in ("compare", "interpret"):
        remarks.append(tags.a(say("see-warnings", count=count), href="#warnings"))
    if project.is_empty and not remarks:
        return None
    back = button(say("back"), "go", project.steps[place - 1]) if place else None
    onward = None
    if project.step == "analyse":
        onward = button(say("run"), "run", class_="primary")
    elif project.step != "report" and not project.is_empty:
        following = project.steps[place + 1]
        text = say("next", step=say(f"step-{following}"))
        onward = button(text, "go", following, class_="primary")
    return tags.footer(back, tags.div(*remarks), onward)


def _fetched(project: Project, address: str) -> TagChild:
    """The page's script follows this link."""
    if not project.fetched:
        return None
    return outcome.download(project, address, project.fetched.name, data_fetch=True, hidden=True)
