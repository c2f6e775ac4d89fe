"""Making factor scores variables of the other analyses, and taking them away."""

from dataclasses import replace
from typing import Any

from latentia.app.actions.base import Call
from latentia.app.actions.results import concluded
from latentia.app.codebook.renaming import factor_names, renamed
from latentia.app.feeding import KEY, Factors, compare, names_of, needed, offered_by
from latentia.app.form import SHARED
from latentia.app.project import Project
from latentia.messages import Finding, SettingsError
from latentia.study.settings import Settings


async def feed(project: Project, _: Any, call: Call) -> Project:
    """They replace earlier scores of the same items. The page has asked first."""
    project = await concluded(project, call)  # with the names that were just typed
    if project.is_stale or not ((found := project.conclusion) and (new := offered_by(found))):
        return project
    project = renamed(project, factor_names(project.inputs.factor_scores, [new]))
    kept = [entry for entry in project.inputs.factor_scores if not shares_items(entry, new)]
    names = names_of([new])
    if taken := [name for name in names if name in names_of(kept)]:
        raise SettingsError("factor-name-taken", name=taken[0])
    values = project.inputs.values(SHARED) | dict(project.inputs.unlisted)
    values |= {"analysis": "inspect", KEY: [*needed(kept, new["items"]), new]}
    blank = await call(compare, found, Settings.checked(values), names)
    notices = [Finding("app-fed", {"names": names})]
    notices += [Finding("app-fed-blank", {"count": blank})] if blank else []
    return replace(project, inputs=project.inputs.with_factor_scores([*kept, new]), notices=notices)


async def unfeed(project: Project, name: str, call: Call) -> Project:
    """All the factors that were found together with ``name``."""
    kept = [entry for entry in project.inputs.factor_scores if name not in entry["markers"]]
    return replace(project, inputs=project.inputs.with_factor_scores(kept))


def shares_items(one: Factors, other: Factors) -> bool:
    return not set(one["items"]).isdisjoint(other["items"])
