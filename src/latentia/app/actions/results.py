"""Running an analysis, and concluding it as the user chooses."""

from dataclasses import replace
from typing import Any, Literal

from latentia.app import jobs
from latentia.app.actions.base import Call
from latentia.app.actions.data import read
from latentia.app.codebook.renaming import for_new_search, renamed, variable_names
from latentia.app.codebook.usable import refuse_unusable
from latentia.app.feeding import KEY, restored
from latentia.app.jobs import Upload
from latentia.app.naming import carried_over, is_named, naming_values
from latentia.app.project import Outcome, Project, Step
from latentia.data.io.writing import table_bytes
from latentia.messages import DataError, Finding, FitError, SettingsError
from latentia.study.registry import settings_for

PLACES = "in_manuscript", "in_supplement"


async def run(project: Project, _: Any, call: Call) -> Project:
    """A new search. The chosen number, the names and the reference go over to it."""
    project = await read(project, None, call)
    refuse_unusable(project)
    setup, choices = project.run.setup, for_new_search(project.run, project.inputs)
    settings = settings_for(setup.values(project.inputs) | _beside_naming(project))
    if not project.table:
        return project
    found = await call(jobs.analyse, project.table.frame, settings)
    outcome = Outcome(project.inputs, setup, found, found.chosen)
    project = project.with_run(outcome=outcome, choices=choices)
    if choices.k and choices.k not in found.exhibits.ks:
        try:  # an analysis that was given no range may fit the number on request
            project = await _conclude(project, {"choose": choices.k}, call)
        except (SettingsError, FitError, DataError):
            notice = Finding("app-choice-lost", {"k": choices.k, "suggested": found.chosen})
            project = replace(project.with_choices(k=None), notices=[notice])
    view = {key: value for key, value in project.view.items() if key != "sliders"}
    return await shown(replace(project, view=view), project.steps[3], call)


async def revert(project: Project, _: Any, call: Call) -> Project:
    """Go back to the data and the settings that the results came from."""
    if not (outcome := project.run.outcome):
        return project
    project = renamed(project, variable_names(project.inputs.entries, outcome.inputs.entries))
    offered = outcome.inputs.upload  # which `read` then takes up
    used = outcome.setup.values(outcome.inputs).get(KEY, [])
    inputs = outcome.inputs.with_factor_scores(restored(used, project.inputs.factor_scores))
    project = replace(project, inputs=inputs, offered=offered).with_run(setup=outcome.setup)
    return await shown(await read(project, None, call), project.step, call)


async def choose(project: Project, k: str, call: Call) -> Project:
    return await shown(project.with_choices(k=int(k)), project.step, call)


async def style(project: Project, name: str, call: Call) -> Project:
    concluding = {**project.run.choices.concluding, "style": name}
    return await shown(project.with_choices(concluding=concluding), "report", call)


async def move(project: Project, key: str, call: Call) -> Project:
    """Into the manuscript or out of it. Moving back undoes the first move."""
    if not (found := project.conclusion):
        return project
    to, back = reversed(PLACES) if found.exhibits.placed[key].is_in else PLACES
    changed = back if key in getattr(found.settings, back) else to
    keys = sorted({*getattr(found.settings, changed)} ^ {key})
    concluding = {**project.run.choices.concluding, changed: keys}
    return await shown(project.with_choices(concluding=concluding), "report", call)


async def export(project: Project, kind: Literal["xlsx", "sav"], call: Call) -> Project:
    if not project.conclusion or project.is_stale:
        return project
    content = await call(table_bytes, project.conclusion.results.scores, kind)
    return replace(project, fetched=Upload(f"scores.{kind}", content))


async def shown(project: Project, step: Step, call: Call) -> Project:
    """At a step that shows results, which then follow the user's choices and language."""
    project = await concluded(project, call)
    if step == "report" and not project.is_stale:
        project = await written(project, call)
    return replace(project, step=step if step in project.steps else "interpret")


async def written(project: Project, call: Call) -> Project:
    """With the files of its results."""
    outcome = project.run.outcome
    if not outcome or outcome.files or not outcome.conclusion:
        return project
    return project.with_files(
        await call(jobs.save, outcome.conclusion.results, outcome.inputs.upload)
    )


async def concluded(project: Project, call: Call) -> Project:
    """Names follow their classes, so these are looked at first, and only then named."""
    choices = project.run.choices
    if choices.k and project.conclusion and choices.k != project.conclusion.chosen:
        project = await _conclude(project, {"choose": choices.k}, call)
    if not (found := project.conclusion):
        return project
    k, naming = found.chosen, choices.namings.get(found.chosen, {})
    named = found.study.naming(found.results, project.lang)
    # The traits may speak of variables that were renamed since stale results were computed.
    if named and not (project.is_stale and k in choices.traits):
        naming, notices = carried_over(naming, choices.traits.get(k), named)
        project = replace(project, notices=[*project.notices, *notices]).with_choices(
            k=choices.k or (k if is_named(naming) else None),
            namings={**choices.namings, k: naming},
            traits={**choices.traits, k: named.traits},
        )
    chosen = {"choose": project.run.choices.k} if project.run.choices.k else {}
    chosen |= naming_values(project.analysis, naming, named)
    project = await _conclude(project, chosen, call)
    return await _conclude(_without_lost_moves(project), chosen, call)


def _without_lost_moves(project: Project) -> Project:
    """An exhibit that is gone has no button to move it back, and the report would warn for ever."""
    findings = project.conclusion.results.findings if project.conclusion else []
    if not (lost := next((f.values["names"] for f in findings if f.code == "exhibit-unknown"), [])):
        return project
    concluding = project.run.choices.concluding
    kept = {
        key: [name for name in concluding[key] if name not in lost]
        for key in concluding.keys() & PLACES
    }
    notices = [*project.notices, Finding("app-moves-lost")]
    return replace(project, notices=notices).with_choices(concluding={**concluding, **kept})


async def _conclude(project: Project, chosen: dict[str, Any], call: Call) -> Project:
    if not ((outcome := project.run.outcome) and (last := outcome.conclusion)):
        return project
    settings = settings_for(outcome.setup.values(outcome.inputs) | _beside_naming(project) | chosen)
    if settings == last.settings:
        return project
    sketches = last.exhibits.sketches if settings.lang == last.settings.lang else {}
    found = await call(jobs.conclude, last.study, settings, sketches)
    return project.with_run(outcome=replace(outcome, conclusion=found, files={}))


def _beside_naming(project: Project) -> dict[str, Any]:
    return {**project.run.choices.concluding, "lang": project.lang}
