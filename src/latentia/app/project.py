"""All that a tab holds, as one value that is never changed in place.

The rule for every action is that it replaces what it names and keeps the rest. What then no longer
fits, such as a ticked column that a new file lacks, stays and is refused where it stands. Results
stay until a run replaces them, and are stale for as long as what they came from has changed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, get_args

from latentia.analyses import ANALYSES
from latentia.app.codebook.tables import Workbook
from latentia.app.feeding import KEY, Factors, with_used_scores
from latentia.app.form import SHARED, Form, analysis_fields, in_order, values_of, without_blank_rows
from latentia.app.jobs import Conclusion, Dataset, Preview, Upload
from latentia.app.newcomers import Newcomers
from latentia.data.codebook.entry import Entry
from latentia.messages import Finding, Language, SettingsError
from latentia.study.options import Option
from latentia.study.outlines import Traits
from latentia.study.registry import settings_for
from latentia.study.settings import Settings

Step = Literal["data", "prepare", "analyse", "compare", "interpret", "report"]
STEPS: tuple[Step, ...] = get_args(Step)
RESULT_STEPS = STEPS[3:]


@dataclass(frozen=True)
class SharedInputs:
    """What all analyses of a project share.

    ``form`` has what was typed for the `SHARED` options, and ``unlisted`` the values of shared
    settings that have no field. ``codebook`` names the workbook that the ``entries`` came from.
    ``awaited`` names the "data" and the "codebook" that an opened study file asks for.
    """

    upload: Upload | None = None
    form: Form = field(default_factory=dict)
    unlisted: Mapping[str, Any] = field(default_factory=dict)
    entries: Sequence[Entry] = ()
    codebook: str | None = None
    awaited: Mapping[str, str] = field(default_factory=dict)

    @property
    def factor_scores(self) -> Sequence[Factors]:
        return self.unlisted.get(KEY, ())

    def with_factor_scores(self, entries: Sequence[Factors]) -> Self:
        rest = {key: value for key, value in self.unlisted.items() if key != KEY}
        return replace(self, unlisted=rest | {KEY: list(entries)} if entries else rest)

    def values(self, options: Mapping[str, Option]) -> dict[str, Any]:
        unlisted = {key: value for key, value in self.unlisted.items() if key in options}
        return unlisted | values_of(self.form, options.values()) | {"variables": list(self.entries)}


@dataclass(frozen=True)
class Setup:
    """How one analysis is set up: what was typed, and settings that have no field."""

    analysis: str
    form: Form = field(default_factory=dict)
    unlisted: Mapping[str, Any] = field(default_factory=dict)

    def values(self, inputs: SharedInputs) -> dict[str, Any]:
        """The settings of its search."""
        fields = analysis_fields(self.analysis)
        shared = {k: one for k, one in SHARED.items() if one.group != "sample" or k in fields}
        head = {"analysis": self.analysis, "data": inputs.upload and inputs.upload.name}
        typed = inputs.values(shared) | values_of(self.form, fields.values())
        values = head | dict(inputs.unlisted) | dict(self.unlisted) | typed
        return with_used_scores(values, fields.values())


@dataclass(frozen=True)
class Choices:
    """What was decided after a search. It outlasts a new one.

    ``namings`` has the names and the reference that were typed for each K, and ``traits`` what
    those classes were like, by which a new search finds them again. ``concluding`` has other
    settings, such as the manuscript's.
    """

    k: int | None = None
    namings: Mapping[int, Form] = field(default_factory=dict)
    traits: Mapping[int, Traits] = field(default_factory=dict)
    concluding: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Outcome:
    """Results, and what they came from. Those of a reopened project have files alone."""

    inputs: SharedInputs
    setup: Setup
    conclusion: Conclusion | None
    suggested: int = 0
    files: Mapping[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Run:
    """One analysis of a project."""

    setup: Setup
    choices: Choices = Choices()
    outcome: Outcome | None = None

    def is_stale(self, inputs: SharedInputs) -> bool:
        """The same data under another name, or a default that was typed out, change nothing."""
        if not (old := self.outcome):
            return False
        data = [one.upload and one.upload.content for one in (inputs, old.inputs)]
        return data[0] != data[1] or _meant(self.setup, inputs) != _meant(old.setup, old.inputs)


@dataclass(frozen=True)
class Project:
    """The data, and a run for each analysis that has been looked at.

    ``offered`` is a file that was chosen and has not been read yet, so that the last stays in use.
    ``unopened`` is a project or a study file that would replace work, until the user has answered.
    ``notices`` and ``fetched``, a file for the browser to download, last until the next action.
    """

    lang: Language
    step: Step = "data"
    analysis: str = ANALYSES[0]
    inputs: SharedInputs = SharedInputs()
    runs: Mapping[str, Run] = field(default_factory=dict)
    offered: Upload | None = None
    unopened: Upload | None = None
    workbook: Workbook | None = None
    table: Dataset | None = None
    preview: Preview | None = None
    is_example: bool = False
    view: Form = field(default_factory=dict)  # which parts are unfolded, and the sliders
    newcomers: Newcomers | None = None
    notices: Sequence[Finding] = ()
    fetched: Upload | None = None

    @property
    def run(self) -> Run:
        return self.runs.get(self.analysis) or Run(Setup(self.analysis))

    @property
    def conclusion(self) -> Conclusion | None:
        return self.run.outcome.conclusion if self.run.outcome else None

    @property
    def form(self) -> Form:
        """What the fields of the page show."""
        return self.view | self.inputs.form | self.run.setup.form

    @property
    def unlisted(self) -> dict[str, Any]:
        return {**self.inputs.unlisted, **self.run.setup.unlisted}

    @property
    def is_empty(self) -> bool:
        return not (self.inputs.upload or self.offered or self.runs)

    @property
    def is_stale(self) -> bool:
        return self.run.is_stale(self.inputs)

    @property
    def files(self) -> Mapping[str, bytes]:
        """What may be downloaded of the results. Stale ones have nothing."""
        return self.run.outcome.files if self.run.outcome and not self.is_stale else {}

    @property
    def steps(self) -> list[Step]:
        """A single solution leaves nothing to compare."""
        single = not self.conclusion.exhibits.fit if self.conclusion else False
        return [step for step in STEPS if not (single and step == "compare")]

    def can_visit(self, step: Step) -> bool:
        needs = self.run.outcome if step in RESULT_STEPS else self.table
        is_waiting = self.offered or "codebook" in self.inputs.awaited
        return step == "data" or (needs is not None and not is_waiting)

    def with_run(self, **changes: Any) -> Self:
        return replace(self, runs={**self.runs, self.analysis: replace(self.run, **changes)})

    def with_inputs(self, **changes: Any) -> Self:
        return replace(self, inputs=replace(self.inputs, **changes))

    def with_choices(self, **changes: Any) -> Self:
        return self.with_run(choices=replace(self.run.choices, **changes))

    def with_files(self, files: Mapping[str, bytes]) -> Self:
        """More files of the present results."""
        if not (outcome := self.run.outcome):
            return self
        return self.with_run(outcome=replace(outcome, files={**outcome.files, **files}))

    def typed(self, form: Form) -> Self:
        """Take in what the page's fields hold, each where it belongs."""
        fields, setup = analysis_fields(self.analysis), self.run.setup
        form = without_blank_rows(form, (SHARED | fields).values())
        form = in_order(form, self.form, (SHARED | fields).values())
        shared = {key: form.pop(key) for key in list(form) if key in SHARED}
        own = {key: form.pop(key) for key in list(form) if key in fields}
        project = self.with_inputs(form=self.inputs.form | shared)
        if own:
            project = project.with_run(setup=replace(setup, form=setup.form | own))
        if "naming" in form and self.conclusion:
            namings = {**self.run.choices.namings, self.conclusion.chosen: form.pop("naming")}
            project = project.with_choices(namings=namings)
        return replace(project, view=self.view | form)


def _meant(setup: Setup, inputs: SharedInputs) -> tuple[Settings | dict[str, Any], list[set[str]]]:
    """An entry that says "no missing codes" equals one that leaves them to the draft."""
    values = setup.values(inputs) | {"data": None}
    stated = [entry.model_fields_set for entry in inputs.entries]
    try:
        return settings_for(values), stated
    except SettingsError:
        return values, stated
