"""Choosing a file, and reading it."""

from dataclasses import replace
from typing import Any

from latentia.app import jobs
from latentia.app.actions.base import Call
from latentia.app.actions.selectors import spelt_out
from latentia.app.form import PREPARATION, READING
from latentia.app.project import Project
from latentia.data.limits import check_file_size
from latentia.messages import FileError
from latentia.study.settings import Settings


async def keep(project: Project, _: Any, call: Call) -> Project:
    """Go on with the earlier file."""
    return replace(project, offered=None)


async def afresh(project: Project, _: Any, call: Call) -> Project:
    """A new project, with the file that is on offer, if any. The page has asked first."""
    return Project(project.lang, offered=project.offered)


async def oversize(project: Project, size: int, call: Call) -> Project:
    check_file_size(size)
    return project


async def unsent(project: Project, _: Any, call: Call) -> Project:
    raise FileError("app-unsent")


async def read(project: Project, _: Any, call: Call) -> Project:
    """Bring the table up to date with the file on offer and the options for reading."""
    reading = Settings.checked(project.inputs.values(READING) | {"analysis": "inspect"})
    is_current = project.table and project.table.reading == reading and not project.offered
    if is_current or not (source := project.offered or project.inputs.upload):
        return project
    table = await call(jobs.read, source, reading)
    is_example = project.is_example and project.inputs.upload in (None, source)
    changes = {"offered": None, "table": table, "preview": None, "is_example": is_example}
    return await spelt_out(replace(project.with_inputs(upload=source), **changes), call)


async def previewed(project: Project, call: Call) -> Project:
    """With what its exclusions and scales come to."""
    values = project.inputs.values(READING | PREPARATION) | dict(project.inputs.unlisted)
    settings = Settings.checked(values | {"analysis": "inspect", "factor_scores": []})
    if not project.table or (project.preview and project.preview.settings == settings):
        return project
    return replace(project, preview=await call(jobs.preview, project.table.frame, settings))
