"""Under each scale: its reliability, and the items that run against it."""

import asyncio
import json
from math import isnan

from htmltools import TagChild, TagList, tags

from latentia.app.codebook.scales import STOP, Checked, ScaleCheck, check_scales, unscaled
from latentia.app.form import Form
from latentia.app.screens.controls import button
from latentia.app.visit import Visit
from latentia.app.words import PageWords
from latentia.app.worker import failure
from latentia.document.blocks import plain
from latentia.messages import Finding


async def scale_remarks(visit: Visit, typed: Form) -> list[str]:
    """HTML for each row of scales in the form, which changes nothing of the project."""
    project, rows = visit.project.typed(typed), typed.get("scales", [])
    if not project.table:
        return []
    say, accepted = PageWords(project.lang), False
    try:
        settings = unscaled(project)
        accepted = STOP in settings.accept
        job = visit.worker.call(check_scales, project.table.frame, settings, rows)
        checks = await asyncio.shield(job)  # cancelling it would end the worker
    except Exception as error:  # such as a rule that is half typed
        found = failure(error).finding
        checks = (found.values.get("problems") or [found])[:1] * len(rows)
    return [str(TagList(_remarks(check, accepted, say))) for check in checks]


def _remarks(check: Checked, accepted: bool, say: PageWords) -> TagChild:
    if check is None:
        return tags.p(say("scale-tick"), class_="hint")
    if isinstance(check, Finding):
        return tags.p(plain(say.finding(check)), class_="doubt")
    remark = ""
    if found := check.remark:
        remark = say("scale-low") if found.code == "low-reliability" else say.finding(found)
    return TagList(
        None if isnan(check.alpha) else tags.b(say("scale-alpha", alpha=check.alpha, n=check.n)),
        tags.p(plain(remark), class_="doubt") if remark else None,
        _against(check, accepted, say) if check.against else None,
    )


def _against(check: ScaleCheck, accepted: bool, say: PageWords) -> TagChild:
    said, buttons = [say("scale-against", columns=list(check.against.values()))], []
    if check.keyed:
        said.append(say("scale-keyed", columns=[check.against[item] for item in check.keyed]))
    if ticked := [item for item in check.against if item not in check.keyed]:
        buttons.append(tags.button(say("scale-turn"), type="button", data_turn=json.dumps(ticked)))
    if check.stops:
        said.append(say("scale-accepted" if accepted else "scale-stops"))
        buttons.append(button(say("scale-unaccept" if accepted else "scale-accept"), "accept-keys"))
    return TagList(
        tags.p(plain(("" if say.lang == "zh" else " ").join(said)), class_="doubt"), *buttons
    )
