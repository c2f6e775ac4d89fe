"""What the page asks when a file is opened, and the settings from it that no field shows."""

from collections.abc import Mapping
from typing import Any

from htmltools import Tag, TagChild, tags

from latentia.app.feeding import KEY as FACTOR_SCORES
from latentia.app.form import typed_for
from latentia.app.project import Project
from latentia.app.screens.controls import button, card
from latentia.app.words import PageWords
from latentia.data.codebook.entry import listed
from latentia.document.blocks import plain
from latentia.messages.catalogue import COLONS, COMMAS, SEMICOLONS


def question(project: Project, say: PageWords) -> Tag | None:
    """It stands with the header, beside the button that saves."""
    awaited = project.inputs.awaited
    if file := project.unopened:
        code = "open-study-sure" if file.name.lower().endswith(".toml") else "open-sure"
        text = say(code, file=file.name)
        answers = [button(say("open"), "open", class_="primary"), button(say("cancel"), "leave")]
    elif "data" in awaited and not (project.inputs.upload or project.offered):
        text = say("data-awaited" if awaited["data"] else "any-data-awaited", file=awaited["data"])
        answers = []
    elif "codebook" in awaited and project.table:
        text = say("codebook-awaited", file=awaited["codebook"])
        choose = tags.button(say("codebook-choose"), data_browse="codebook", class_="primary")
        answers = [choose, button(say("waive"), "waive")]
    else:
        return None
    return tags.div(tags.p(plain(text)), *answers, class_="stale", role="status")


def kept_settings(project: Project, say: PageWords) -> TagChild:
    """Choices are listed until there are results, whose steps then show them."""
    kept, choices = project.unlisted, project.run.choices
    kept.pop(FACTOR_SCORES, None)  # which have a list of their own
    if not project.run.outcome:
        naming = choices.namings.get(choices.k or max(choices.namings, default=0), {})
        kept |= {"choose": choices.k, **naming, **choices.concluding}
    shown = [kept_setting(key, value, say) for key, value in kept.items() if value]
    title = tags.span(say("kept"), class_="hint")
    return card(None, title, *shown, class_="kept") if shown else None


def kept_setting(key: str, value: Any, say: PageWords) -> Tag:
    label = say(f"kept-{key.replace('_', '-')}") or say.label(key)
    if prefix := {"style": "style", "scores_as": "scores"}.get(key):
        value = [say(f"{prefix}-{one}") for one in listed(value)]
    return tags.p(
        tags.span(label, COLONS[say.lang], class_="label"),
        plain(_in_words(value, say)),
        button(say("remove"), "drop", key, class_="link"),
        class_="kept",
    )


def _in_words(value: Any, say: PageWords) -> str:
    match value:
        case {"name": name, "items": items}:
            return f"{name} ({_in_words(items, say)})"
        case Mapping():
            return _in_words([f"{key} = {_in_words(one, say)}" for key, one in value.items()], say)
        case list():
            is_nested = any(isinstance(one, list | dict) for one in value)
            mark = (SEMICOLONS if is_nested else COMMAS)[say.lang]
            return mark.join(_in_words(one, say) or "—" for one in value)
    return typed_for("text", value)
