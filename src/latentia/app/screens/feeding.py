"""Factor scores as variables: the offer after a factor analysis, and the list of those in use."""

from contextlib import suppress

from htmltools import Tag, TagChild, tags

from latentia.app.actions.feeding import shares_items
from latentia.app.feeding import Factors, is_same_solution, names_of, offered_by
from latentia.app.jobs import Conclusion
from latentia.app.project import Project
from latentia.app.screens.controls import button
from latentia.app.words import PageWords
from latentia.document.blocks import plain
from latentia.messages import LatentiaError


def feeding_offer(project: Project, found: Conclusion, say: PageWords) -> TagChild:
    entries = project.inputs.factor_scores
    try:
        new = offered_by(found)
    except LatentiaError as refusal:
        offer = [tags.p(plain(say.finding(refusal.finding)), class_="hint")]
    else:
        if not new:
            return None
        old = names_of(entry for entry in entries if shares_items(entry, new))
        sure = plain(say("feed-sure", names=old)) if old else None
        offer = [button(say("feed"), "feed", data_confirm=sure)]
        offer = [] if new in entries else [*offer, tags.p(say("feed-about"), class_="hint")]
    return tags.div(*offer, fed_scores(project, say), class_="feeding")


def fed_scores(project: Project, say: PageWords) -> list[Tag]:
    return [
        tags.p(
            plain(say("fed-listed", names=names, count=len(entry["items"]))),
            None if _is_shown(entry, project) else tags.b(say("fed-unseen")),
            button(say("remove"), "unfeed", names[0], class_="link"),
            class_="fed",
        )
        for entry in project.inputs.factor_scores
        for names in [names_of([entry])]
    ]


def _is_shown(entry: Factors, project: Project) -> bool:
    """Whether results that are up to date have these factors."""
    for run in project.runs.values():
        if run.outcome and (found := run.outcome.conclusion) and not run.is_stale(project.inputs):
            with suppress(LatentiaError):
                if (offered := offered_by(found)) and is_same_solution(offered, entry):
                    return True
    return False
