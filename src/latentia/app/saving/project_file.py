"""A project as one zip: ``project.json``, the data, and the result files of each analysis.

The models below are the format. What they once wrote must open in every later release.
"""

import json
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Annotated, Any, Self

from pydantic import Field, ValidationError, model_validator

from latentia import __version__
from latentia.analyses import ANALYSES
from latentia.app.form import SHARED, Form, analysis_fields, checked_form
from latentia.app.jobs import ARCHIVE, Upload, with_archive
from latentia.app.project import Choices, Outcome, Project, Run, Setup, SharedInputs
from latentia.app.saving.archive import file_name, is_inside, too_large, unzipped, zipped
from latentia.data.codebook.entry import Entry, Strict
from latentia.data.io.reading import FORMATS
from latentia.messages import FileError, Language
from latentia.study.registry import settings_class
from latentia.study.settings import Count, Settings
from latentia.study.study_file import PATHS

FORMAT = 1
SUFFIX, INDEX = ".latentia", "project.json"
LARGEST_INDEX = 2**25
Members = Mapping[str, bytes]


class _Inputs(Strict):
    name: str
    member: str  # which holds the data
    form: Form
    unlisted: dict[str, Any]
    entries: list[Entry]
    codebook: str | None
    awaited_codebook: str | None


class _Setup(Strict):
    form: Form
    unlisted: dict[str, Any]


class _Naming(Strict):
    class_names: list[str] = Field([])
    reference: Annotated[str, Field(pattern="^([1-9][0-9]?)?$")] = ""
    cutoff_for: list[Annotated[str, Field(pattern="^[1-9][0-9]?$")]] = Field([])


class _Choices(Strict):
    k: Count | None
    namings: dict[Count, _Naming]
    traits: dict[Count, list[dict[str, float]]]
    concluding: dict[str, Any]

    @model_validator(mode="after")
    def _one_for_each_class(self) -> Self:
        for k, naming in self.namings.items():
            highest = max(map(int, [naming.reference or 1, *naming.cutoff_for]))
            if len(naming.class_names) not in (0, k) or highest > k:
                raise ValueError("namings")
        for k, traits in self.traits.items():
            if len(traits) != k or any(one.keys() != traits[0].keys() for one in traits):
                raise ValueError("traits")
        return self


class _Outcome(Strict):
    inputs: _Inputs
    setup: _Setup
    suggested: int


class _Run(Strict):
    setup: _Setup
    choices: _Choices
    outcome: _Outcome | None


class _Index(Strict):
    format: Annotated[int, Field(ge=1)]
    latentia: str
    lang: Language
    analysis: str
    inputs: _Inputs
    runs: dict[str, _Run]


def packed(project: Project) -> Upload:
    """It is opened again at once, so that no file is given out that would later be refused."""
    members: dict[str, bytes] = {}
    inputs = _stored_inputs(project.inputs, members)
    runs = {name: _stored_run(run, members) for name, run in project.runs.items()}
    head = {"format": FORMAT, "latentia": __version__, "lang": project.lang}
    index = _Index.model_validate(
        head | {"analysis": project.analysis, "inputs": inputs, "runs": runs}
    )
    text = index.model_dump_json(indent=1, exclude_unset=True)
    file = Upload(
        PurePath(index.inputs.name).stem + SUFFIX, zipped({INDEX: text.encode(), **members})
    )
    try:
        _project(_index(file.name, members := unzipped(*file)), members)
    except FileError:
        raise too_large("app-project-unsaved") from None
    return file


def unpacked(name: str, members: Members) -> Project:
    try:
        project = _project(_index(name, members), members)
    except FileError:
        raise
    except (ValueError, KeyError, RecursionError):
        raise FileError("app-project-damaged", file=name) from None
    return replace(project, runs={key: _with_archive(run) for key, run in project.runs.items()})


def _stored_inputs(inputs: SharedInputs, members: dict[str, bytes]) -> dict[str, Any]:
    """Its data join the ``members``, unless they are there."""
    name, content = inputs.upload or ("", b"")
    data = [member for member in members if member.startswith("data/")]
    new = f"data/{len(data) + 1}{PurePath(name).suffix.lower()}"
    member = next((member for member in data if members[member] == content), new)
    members[member] = content
    said = {key: getattr(inputs, key) for key in ("form", "unlisted", "entries", "codebook")}
    awaited = inputs.awaited.get("codebook")
    return {"name": name, "member": member, **said, "awaited_codebook": awaited}


def _stored_run(run: Run, members: dict[str, bytes]) -> dict[str, Any]:
    stored = {"setup": _stored_setup(run.setup), "choices": vars(run.choices), "outcome": None}
    if not (outcome := run.outcome):
        return stored
    files = {name: content for name, content in outcome.files.items() if name != ARCHIVE}
    members |= {f"results/{run.setup.analysis}/{name}": files[name] for name in files}
    origin = {
        "inputs": _stored_inputs(outcome.inputs, members),
        "setup": _stored_setup(outcome.setup),
    }
    return stored | {"outcome": origin | {"suggested": outcome.suggested}}


def _stored_setup(setup: Setup) -> dict[str, Any]:
    return {"form": setup.form, "unlisted": setup.unlisted}


def _index(name: str, members: Members) -> _Index:
    if len(members[INDEX]) > LARGEST_INDEX:
        raise too_large("app-project-large")
    match json.loads(members[INDEX]):
        case {"format": int(version)} if version > FORMAT:
            raise FileError("model-newer", file=name, format=version, known=FORMAT)
    return _Index.model_validate_json(members[INDEX])


def _project(index: _Index, members: Members) -> Project:
    if not {index.analysis, *index.runs} <= {*ANALYSES}:
        raise ValueError("no such analysis")
    runs = {name: _run(name, run, members) for name, run in index.runs.items()}
    return Project(index.lang, "data", index.analysis, _inputs(index.inputs, members), runs)


def _inputs(stored: _Inputs, members: Members) -> SharedInputs:
    upload = Upload(file_name(stored.name), members[stored.member])
    if PurePath(upload.name).suffix.lower() not in FORMATS:
        raise ValueError("no data file")
    return SharedInputs(
        upload=upload,
        form=checked_form(stored.form, SHARED.values()),
        unlisted=_checked(stored.unlisted, Settings, Settings.options()),
        entries=stored.entries,
        codebook=stored.codebook,
        awaited={"codebook": stored.awaited_codebook} if stored.awaited_codebook else {},
    )


def _setup(analysis: str, stored: _Setup) -> Setup:
    settings = settings_class(analysis)
    fields = [one for key, one in analysis_fields(analysis).items() if key not in SHARED]
    unlisted = _checked(stored.unlisted, settings, settings.options())
    return Setup(analysis, checked_form(stored.form, fields), unlisted)


def _run(analysis: str, stored: _Run, members: Members) -> Run:
    settings, chosen, outcome = settings_class(analysis), stored.choices, None
    namings = {k: one.model_dump(exclude_unset=True) for k, one in chosen.namings.items()}
    free = [key for key, option in settings.options().items() if option.concluding]
    choices = Choices(chosen.k, namings, chosen.traits, _checked(chosen.concluding, settings, free))
    if old := stored.outcome:
        folder = f"results/{analysis}/"
        files = {n.removeprefix(folder): members[n] for n in members if n.startswith(folder)}
        if "report.html" not in files or not all(map(is_inside, files)):
            raise ValueError("no result files")
        origin = _inputs(old.inputs, members), _setup(analysis, old.setup)
        outcome = Outcome(*origin, None, old.suggested, files)
    return Run(_setup(analysis, stored.setup), choices, outcome)


def _checked(values: dict[str, Any], settings: type[Settings], keys: Collection[str]) -> Form:
    """Each must be valid on its own, and none may name a file of this computer."""
    if not values.keys() <= {*keys} - {*PATHS}:
        raise ValueError("no such settings")
    try:
        settings.model_validate(values)
    except ValidationError as error:
        if any(problem["loc"][0] in values for problem in error.errors()):
            raise
    return values


def _with_archive(run: Run) -> Run:
    """The zip of a run's files holds the data again, so it is made and not stored."""
    if not ((outcome := run.outcome) and (upload := outcome.inputs.upload)):
        return run
    return replace(run, outcome=replace(outcome, files=with_archive(outcome.files, upload)))
