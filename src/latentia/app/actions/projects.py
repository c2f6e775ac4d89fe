"""Saving a project, and opening a project, zipped results or a study file."""

from dataclasses import replace
from importlib.resources import files
from pathlib import PurePath
from typing import Any

from latentia.app.actions.base import Call
from latentia.app.actions.results import concluded, written
from latentia.app.codebook.renaming import renamed, variable_names
from latentia.app.feeding import restored
from latentia.app.form import SHARED
from latentia.app.jobs import Upload
from latentia.app.project import Choices, Project, Run
from latentia.app.saving.archive import too_large
from latentia.app.saving.opening import OPENED, project_in
from latentia.app.saving.project_file import packed
from latentia.messages import Finding


async def upload(project: Project, sent: Upload, call: Call) -> Project:
    """A file that would replace work is checked, and then waits for the user's answer."""
    if PurePath(sent.name).suffix.lower() not in OPENED:
        return replace(project, offered=sent, unopened=None, step="data")
    opened = await call(project_in, sent, project.lang)
    inputs = project.inputs
    has_settings = inputs.unlisted or any(inputs.values(SHARED).values())
    if opened.inputs.upload:
        would_lose = has_settings or inputs.upload or project.runs
    else:
        would_lose = has_settings or opened.analysis in project.runs
    return replace(project, unopened=sent) if would_lose else _taken_up(project, opened)


async def open_unopened(project: Project, _: Any, call: Call) -> Project:
    if not project.unopened:
        return project
    return _taken_up(project, await call(project_in, project.unopened, project.lang))


async def leave(project: Project, _: Any, call: Call) -> Project:
    return replace(project, unopened=None)


async def example(project: Project, _: Any, call: Call) -> Project:
    def shipped(name: str) -> Upload:
        return Upload(name, (files("latentia") / "examples" / name).read_bytes())

    opened = await call(project_in, shipped("nhanes.toml"), project.lang)
    offered = shipped(opened.inputs.awaited["data"])
    return replace(opened.with_inputs(codebook=None), offered=offered, is_example=True)


async def oversize(project: Project, _: Any, call: Call) -> Project:
    raise too_large("app-project-large")


async def waive(project: Project, _: Any, call: Call) -> Project:
    """Go on without the codebook that a study file names."""
    return replace(project.with_inputs(awaited={}), table=None)


async def drop(project: Project, key: str, call: Call) -> Project:
    """A setting that came from a study file goes back to its default."""
    inputs, setup, choices = project.inputs, project.run.setup, project.run.choices

    def without(values: Any) -> dict[str, Any]:
        return {name: value for name, value in values.items() if name != key}

    if key == "choose":  # names would choose their number again
        choices = Choices(concluding=choices.concluding)
    namings = {k: without(naming) for k, naming in choices.namings.items()}
    return project.with_inputs(unlisted=without(inputs.unlisted)).with_run(
        setup=replace(setup, unlisted=without(setup.unlisted)),
        choices=replace(choices, namings=namings, concluding=without(choices.concluding)),
    )


async def save(project: Project, _: Any, call: Call) -> Project:
    if not project.inputs.upload:
        return project
    analysis = project.analysis
    for name in project.runs:
        project = await written(await concluded(replace(project, analysis=name), call), call)
    runs = {name: _files_alone(run) for name, run in project.runs.items()}
    file = await call(packed, Project(project.lang, "data", analysis, project.inputs, runs))
    notices = [*project.notices, Finding("app-saved", {"file": file.name})]
    return replace(project, analysis=analysis, fetched=file, notices=notices)


def _files_alone(run: Run) -> Run:
    return replace(run, outcome=run.outcome and replace(run.outcome, conclusion=None))


def _taken_up(project: Project, opened: Project) -> Project:
    """Settings alone apply to the data that are open, and leave the other analyses there."""
    if opened.inputs.upload:
        return replace(opened, step="report" if opened.run.outcome else "data")
    data, notices = project.inputs.upload, list(opened.notices)
    if data:
        notices.append(Finding("app-study-applied", {"file": data.name}))
    if "codebook" not in opened.inputs.awaited:  # which may give the same names again
        project = renamed(project, variable_names(project.inputs.entries, opened.inputs.entries))
    fed = restored(opened.inputs.factor_scores, project.inputs.factor_scores)
    inputs = replace(opened.inputs, upload=data).with_factor_scores(fed)
    runs = {**project.runs, **opened.runs}
    return replace(opened, inputs=inputs, runs=runs, offered=project.offered, notices=notices)
