"""Scoring new people with the model of the present results."""

from dataclasses import replace
from pathlib import PurePath
from typing import Any, Literal

from latentia.app import newcomers
from latentia.app.actions.base import Call
from latentia.app.form import values_of
from latentia.app.jobs import Upload
from latentia.app.newcomers import MODEL, OPTIONS, Newcomers
from latentia.app.project import Project
from latentia.data.io.writing import table_bytes

FORM = "newcomers"  # the key of its fields, which are not those of the project's own file


async def upload(project: Project, sent: Upload, call: Call) -> Project:
    return await score(replace(project, newcomers=Newcomers(sent)), None, call)


async def score(project: Project, _: Any, call: Call) -> Project:
    """Stale results have no files, and so no model."""
    if not project.newcomers or MODEL not in project.files or current(project):
        return project
    asked = Newcomers(project.newcomers.upload, project.files[MODEL], _settings(project))
    return replace(project, newcomers=await call(newcomers.score, asked))


async def export(project: Project, kind: Literal["csv", "xlsx", "sav"], call: Call) -> Project:
    project = await score(project, None, call)
    if not ((new := current(project)) and new.scored):
        return project
    name = f"{PurePath(new.upload.name).stem}-scores.{kind}"
    return replace(project, fetched=Upload(name, await call(table_bytes, new.scored.table, kind)))


async def close(project: Project, _: Any, call: Call) -> Project:
    return replace(project, newcomers=None, view=project.view | {FORM: {}})


def current(project: Project) -> Newcomers | None:
    """The new people, if they were scored with the model and the fields as these are now."""
    new, now = project.newcomers, (project.files.get(MODEL), _settings(project))
    return new if new and (new.model, new.settings) == now else None


def _settings(project: Project) -> dict[str, Any]:
    typed = values_of(project.view.get(FORM, {}), OPTIONS.values())
    return typed | {"analysis": "predict", "lang": project.lang}
