"""A tab's project, and the one action at a time that changes it."""

import asyncio
import time
from dataclasses import replace
from functools import partial
from typing import Any

from latentia.app import jobs
from latentia.app.actions import ACTIONS, FOLLOWED_BY, PRECEDED_BY
from latentia.app.form import PREPARATION, READING, Form, analysis_fields
from latentia.app.project import Project, Step
from latentia.app.refusals import ANYWHERE, Refusal, placed
from latentia.app.worker import Worker, failure
from latentia.messages import Finding, Language

OUR_FAULTS = "app-failed", "app-crashed", "cli-out-of-memory"


class Visit:
    """An action's project is taken up only once it has succeeded, so nothing is ever half done."""

    def __init__(self, lang: Language) -> None:
        self.project = Project(lang)
        self.worker = Worker(self._report, partial(setattr, self, "interim"), jobs.__name__)
        self.refusals: list[Refusal] = []
        self.task: asyncio.Task[None] | None = None
        self.stages: dict[str, float] = {}
        self.interim = ""  # the results so far, as HTML from the report's renderer
        self.began = 0.0
        self.delivered: jobs.Upload | None = None  # the last file that the browser has fetched

    @property
    def is_busy(self) -> bool:
        return bool(self.task and not self.task.done())

    def start(self, action: str, argument: Any, typed: Form) -> None:
        """The work is the visit's own, so it goes on if the connection is lost."""
        if not self.is_busy:
            self.began, self.stages, self.interim = time.monotonic(), {}, ""
            self.task = asyncio.create_task(self.act(action, argument, typed))

    def note(self, typed: Form) -> None:
        """Keep what is being typed, which a reload would lose."""
        if not self.is_busy:
            self.project = self.project.typed(typed)

    async def act(self, action: str, argument: Any, typed: Form) -> None:
        self.project = replace(self.project.typed(typed), notices=(), fetched=None)
        self.refusals = self.refusals if action == "language" else []
        try:
            if preceding := PRECEDED_BY.get(action):
                self.project = await preceding(self.project, None, self.worker.call)
            self.project = await ACTIONS[action](self.project, argument, self.worker.call)
            if following := FOLLOWED_BY.get(action):
                self.project = await following(self.project, None, self.worker.call)
        except asyncio.CancelledError:
            self.project = replace(self.project, notices=[Finding("app-cancelled")])
        except Exception as error:
            self._refuse(error, action, argument)

    def close(self) -> None:
        if self.task:
            self.task.cancel()
        self.worker.close()

    def _refuse(self, error: Exception, action: str, argument: Any) -> None:
        """Show the step of the field that mends the error."""
        project, refusal = self.project, failure(error)
        fields = analysis_fields(project.analysis)
        steps: dict[str, Step] = dict.fromkeys(("file", "codebook", "variables", *READING), "data")
        steps |= dict.fromkeys(PREPARATION if project.can_visit("prepare") else (), "prepare")
        steps |= dict.fromkeys(fields if action == "run" else (), "analyse")
        options = project.conclusion.settings.options() if project.conclusion else {}
        steps |= {key: "interpret" for key, option in options.items() if option.kind == "names"}
        if (action, argument) == ("go", "analyse") and project.can_visit("prepare"):
            project = replace(project, step="prepare")  # where a refusal of the preview belongs
        first = next((key for key, option in fields.items() if option.required), ANYWHERE)
        usual = {"data": "file", "analyse": first}.get(project.step, ANYWHERE)
        usual = "codebook" if action == "codebook" else usual if usual in steps else ANYWHERE
        is_ours = refusal.finding.code in OUR_FAULTS
        self.refusals = placed(refusal, steps, project.form, ANYWHERE if is_ours else usual)
        step = steps.get(self.refusals[0].field, project.step)
        self.project = replace(project, step=step if project.can_visit(step) else project.step)

    def _report(self, stage: str, done: int, total: int) -> None:
        self.stages = self.stages | {stage: done / max(total, 1)}
