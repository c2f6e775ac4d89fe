"""Moving about: between steps, analyses and languages."""

from dataclasses import replace

from latentia.app.actions.base import Call
from latentia.app.actions.data import previewed, read
from latentia.app.actions.results import concluded, shown
from latentia.app.form import analysis_fields
from latentia.app.project import RESULT_STEPS, Project, Run, Setup, Step
from latentia.messages import FileError, Finding, Language


async def go(project: Project, step: Step, call: Call) -> Project:
    """Bring all that the step shows up to date."""
    if step in RESULT_STEPS:
        return await shown(project, step, call) if project.can_visit(step) else project
    if project.step == "interpret":  # names that are refused can be mended nowhere else
        project = await concluded(project, call)
    if step != "data" or project.step == "data":
        project = await read(project, None, call)
    if step != "data" and project.table and (name := project.inputs.awaited.get("codebook")):
        raise FileError("app-codebook-first", file=name)
    if step == "analyse":
        project = await previewed(project, call)
    return replace(project, step=step) if project.can_visit(step) else project


async def language(project: Project, lang: Language, call: Call) -> Project:
    project = replace(project, lang=lang)
    if project.step not in RESULT_STEPS:
        return project
    if project.files and not project.conclusion:
        project = replace(project, notices=[Finding("app-language-kept")])
    return await shown(project, project.step, call)


async def analysis(project: Project, name: str, call: Call) -> Project:
    """Each keeps its own form. Variables that it has not been given yet come from the last one."""
    last, run = project.run.setup, project.runs.get(name) or Run(Setup(name))
    roles = [
        {key for key, option in analysis_fields(one).items() if option.group == "variables"}
        for one in (last.analysis, name)
    ]
    given = {key for key, typed in run.setup.form.items() if typed}
    is_new = not run.outcome and not given & roles[1]
    carried = {key: last.form[key] for key in roles[0] & roles[1] & last.form.keys() if is_new}
    setup = replace(run.setup, form=run.setup.form | carried)
    return replace(project, analysis=name).with_run(setup=setup)
