"""The steps after a run: compare the solutions, name one, and take the report away."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Any, get_args
from urllib.parse import urlencode

from htmltools import HTML, Tag, TagChild, TagList, tags

from latentia.app.exhibits import Picture
from latentia.app.jobs import ARCHIVE, Conclusion
from latentia.app.naming import names_option
from latentia.app.newcomers import MODEL
from latentia.app.project import RESULT_STEPS, Project
from latentia.app.saving.project_file import SUFFIX
from latentia.app.screens.controls import button, card, group, menu
from latentia.app.screens.feeding import feeding_offer
from latentia.app.screens.fields import Fields
from latentia.app.screens.scoring import scoring_card
from latentia.app.screens.sliders import slider_card
from latentia.app.words import PageWords
from latentia.document.blocks import Style, percent, plain
from latentia.document.citations import usual_style
from latentia.study.outlines import Naming
from latentia.study.outputs import MANUSCRIPT
from latentia.study.registry import settings_class


def step(project: Project, field: Fields, files_address: str) -> TagChild:
    say, outcome = field.say, project.run.outcome
    if project.step == "report":
        return (
            card(None, tags.p(say("stale-files")))
            if project.is_stale
            else _report(project, field, files_address)
        )
    if not (outcome and (found := outcome.conclusion)):
        return card(
            None,
            tags.p(say("reopened"), class_="lead"),
            button(say("run-again"), "run", class_="primary"),
        )
    if project.step == "compare":
        shown = _compare(found, outcome.suggested, say)
    else:
        shown = _interpret(project, found, field, say)
    return tags.div(shown, class_="outdated") if project.is_stale else shown


def stale_notice(project: Project, say: PageWords) -> TagChild:
    """It stands with the header, where scrolling cannot hide it."""
    if project.step not in RESULT_STEPS or not project.is_stale:
        return None
    again = button(say("run-again"), "run", class_="primary")
    back = button(say("revert"), "revert", data_confirm=say("revert-sure"))
    return tags.div(tags.p(say("stale")), again, back, class_="stale", role="status")


def download(project: Project, address: str, name: str, *text: str, **attributes: Any) -> Tag:
    """The file is named after the data, and after the analysis if it is one of its results."""
    stem = PurePath(project.inputs.upload.name).stem if project.inputs.upload else "latentia"
    parts = [stem, project.analysis] if project.step in RESULT_STEPS else [stem]
    href = f"{address}&{urlencode({'name': name})}"
    called = name if name.endswith(SUFFIX) else "-".join([*parts, name])
    return tags.a(*text, href=href, download=called, **attributes)


def _compare(found: Conclusion, suggested: int, say: PageWords) -> TagList:
    shown, chosen = found.exhibits, found.chosen

    def pick(k: int, title: TagChild, picture: TagChild = None) -> Tag:
        badge = tags.small(say("suggested")) if k == suggested else None
        pressed = str(k == chosen).lower()
        return button(TagList(title, badge, picture), "choose", k, aria_pressed=pressed)

    picks = tags.div(tags.h2(say("how-many")), *(pick(k, str(k)) for k in shown.ks), class_="picks")
    tiles = [
        pick(k, tags.b(say("solution", k=k)), tags.img(src=source, alt=""))
        for k, source in shown.sketches.items()
    ]
    return TagList(
        card(None, picks, HTML(shown.answer), HTML(shown.fit)),
        card(
            say("shapes") if tiles else None,
            tags.div(*tiles, _picture(shown.elbow, note=False), class_="tiles"),
        )
        if tiles or shown.elbow
        else None,
        _warnings(shown.warnings, say),
    )


def _interpret(project: Project, found: Conclusion, field: Fields, say: PageWords) -> TagList:
    shown = found.exhibits
    named = found.study.naming(found.results, say.lang)
    side = _names(project, named, field, say) if named else card(say("answer"), HTML(shown.answer))
    side.append(feeding_offer(project, found, say))
    closer = [HTML(one) if isinstance(one, str) else _picture(one) for one in shown.closer]
    return TagList(
        tags.div(card(None, _picture(shown.main)), side, class_="split wide"),
        slider_card(found.results, project.form, say),
        card(say.first("app-closer"), *closer, class_="closer") if closer else None,
        _warnings(shown.warnings, say),
        card(say("details"), HTML(shown.answer) if named else None, HTML(shown.details)),
    )


def _names(project: Project, named: Naming, field: Fields, say: PageWords) -> Tag:
    naming = project.run.choices.namings.get(k := len(named.usual), {})
    typed = naming.get("class_names", [""] * k)
    boxes = [
        tags.label(
            tags.span(name, tags.small(str(percent(share))), class_="label"),
            tags.input(type="text", value=value, placeholder=plain(now), autocomplete="off"),
        )
        for name, share, value, now in zip(
            named.usual, named.shares, typed, named.given, strict=True
        )
    ]
    shown = [plain(given or usual) for given, usual in zip(named.given, named.usual, strict=True)]
    return card(
        say("name-them"),
        tags.p(say("name-hint"), class_="hint"),
        tags.div(
            group("naming"),
            tags.div(*boxes, data_key="class_names", data_kind="texts", class_="names"),
            *field.refusals(names_option(say.analysis).key),
            _reference(shown, naming.get("reference", ""), say) if named.has_reference else None,
            _marked(shown, naming.get("cutoff_for", []), say) if named.has_cutoff else None,
        ),
        button(say("apply"), "go", "interpret", data_default=True),
        data_field="class_names",
    )


def _reference(names: Sequence[str], chosen: str, say: PageWords) -> Tag:
    """The first is the default, which the settings leave unsaid."""
    numbered = {str(c) * (c > 1): name for c, name in enumerate(names, 1)}
    control = menu(numbered, chosen, {"data-key": "reference"})
    label = tags.label(tags.span(say.label("reference"), class_="label"), control)
    return tags.div(label, _hint("reference", say), class_="field")


def _marked(names: Sequence[str], ticked: Sequence[str], say: PageWords) -> Tag:
    """The classes that a cut-off is to tell from the rest."""
    boxes = [
        tags.label(tags.input(type="checkbox", value=c, checked=str(c) in ticked), name)
        for c, name in enumerate(names, 1)
    ]
    return tags.div(
        tags.span(say.label("cutoff_for"), class_="label"),
        tags.div(*boxes, data_key="cutoff_for", data_kind="ticks", role="group"),
        _hint("cutoff_for", say),
        class_="field",
    )


def _hint(key: str, say: PageWords) -> Tag:
    return tags.p(say.hint(settings_class(say.analysis).options()[key]), class_="hint")


def _report(project: Project, field: Fields, address: str) -> TagList:
    say, found = field.say, project.conclusion

    def link(name: str, text: str, **attributes: str) -> TagChild:
        there = name in project.files
        return (
            download(project, address, name, text, data_file=name, **attributes) if there else None
        )

    def scores(kind: str) -> TagChild:
        # These take a while for a large file, so they are written when they are asked for.
        return found and button(say(f"scores-{kind}"), "export", kind, data_file=f"scores.{kind}")

    def offer(code: str, *links: TagChild) -> TagList:
        about = tags.p(say(f"get-{code}-about"), class_="hint")
        is_there = any(link is not None for link in links)  # 0.2.0 wrote no manuscript
        return TagList(tags.div(*links, class_="offer"), about) if is_there else TagList()

    scored = TagList(
        tags.p(say("get-scores"), class_="label"),
        offer("scores", *map(scores, ("xlsx", "sav")), link("scores.csv", say("scores-csv"))),
    )
    newcomers = tags.button(say("get-newcomers"), type="button", data_browse="newcomers")
    downloads = card(
        say("downloads"),
        offer("manuscript", link(MANUSCRIPT, say("get-manuscript"), class_="primary")),
        _paper(found, field, say) if found else None,
        offer("word", link("report.docx", say("get-word"))),
        scored if "scores.csv" in project.files else None,
        offer("newcomers", newcomers) if MODEL in project.files else None,
        offer("study", link("study.toml", say("get-study"))),
        offer("all", link(ARCHIVE, say("get-all"))),
    )
    report = tags.iframe(src=f"{address}&name=report.html#section-0", title=say("step-report"))
    return TagList(scoring_card(field.visit), tags.div(report, downloads, class_="split"))


def _paper(found: Conclusion, field: Fields, say: PageWords) -> Tag:
    """Each button takes effect at once, so no download is behind what the page shows."""
    chosen = found.settings.style or usual_style(found.settings.lang)
    styles = [
        button(say(f"style-{style}"), "style", style, aria_pressed=str(style == chosen).lower())
        for style in get_args(Style)
    ]
    exhibits = [
        button(caption, "move", key, aria_pressed=str(is_in).lower())
        for key, (caption, is_in) in found.exhibits.placed.items()
    ]
    hint = tags.p(say("paper-hint"), class_="hint")
    return field.folded(
        "paper", [], tags.div(*styles, class_="offer"), hint, tags.div(*exhibits, class_="placed")
    )


def _warnings(html: str, say: PageWords) -> TagChild:
    return card(say("warnings"), HTML(html), id="warnings") if html else None


def _picture(picture: Picture | None, note: bool = True) -> TagChild:
    if picture is None:
        return None
    return tags.figure(
        tags.figcaption(plain(picture.title)),
        tags.img(src=picture.source, alt=plain(picture.title)),
        tags.p(plain(picture.note), class_="hint") if note else None,
    )
