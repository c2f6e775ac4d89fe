"""A study file's settings as the page holds them: in fields, as choices, or else unlisted."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from latentia.app.form import (
    SHARED,
    Form,
    analysis_fields,
    checked_form,
    fields_for,
    values_of,
    without_blank_rows,
)
from latentia.app.jobs import Upload
from latentia.app.project import Choices, Project, Run, Setup, SharedInputs
from latentia.app.saving.archive import file_name
from latentia.data.codebook.entry import listed
from latentia.data.limits import MEGABYTE
from latentia.messages import FileError, Finding, Language, LatentiaError, speaking_to
from latentia.study.options import Option
from latentia.study.registry import settings_for
from latentia.study.settings import Settings
from latentia.study.study_file import LARGEST_FILE, PATHS, study_values

MANUSCRIPT_KEYS = "style", "in_manuscript", "in_supplement"  # which the Report step offers


def settings_in(study: Upload, lang: Language) -> Settings:
    """As the command would take them. ``lang`` holds unless the file says otherwise."""
    if len(study.content) > LARGEST_FILE:
        raise FileError("app-study-large", file=study.name, limit=LARGEST_FILE // MEGABYTE)
    try:
        return settings_for({"lang": lang} | study_values(study.content, study.name))
    except LatentiaError as refusal:
        with speaking_to("command"):  # what must be mended is the file's own keys
            reason = refusal.finding.message(lang)
        raise FileError("app-study-refused", file=study.name, reason=reason) from None


def project_for(settings: Settings, name: str) -> Project:
    """One that awaits its data. ``name`` is the study file's."""
    analysis, options = settings.analysis, settings.options()
    values = settings.model_dump(mode="json", exclude={"variables"})
    given = {key: values[key] for key in options if key in values and settings.changes(key)}
    given = {key: value for key, value in given.items() if key not in (*PATHS, "lang")}
    choices = _choices(given, settings)
    fields = SHARED | analysis_fields(analysis)
    form: Form = {}
    unlisted: Form = {}
    for key, value in given.items():
        if key in fields and (typed := _fields(key, fields, values, settings)):
            form |= typed
        else:
            unlisted[key] = value

    shared = {*SHARED, "factor_scores"}
    (form, own_form), (unlisted, own_unlisted) = (_parted(one, shared) for one in (form, unlisted))
    awaited = {key: file_name(values[key]) for key in ("data", "codebook") if values[key]}
    inputs = SharedInputs(
        form=form,
        unlisted=unlisted,
        entries=settings.variables,
        codebook=name if settings.variables else None,
        awaited={"data": ""} | awaited,
    )
    runs = {analysis: Run(Setup(analysis, own_form, own_unlisted), choices)}
    notices = [] if settings.out in (None, ".") else [Finding("app-study-out")]
    return Project(settings.lang, "data", analysis, inputs, runs, notices=notices)


def _parted(values: Form, keys: set[str]) -> tuple[Form, Form]:
    own = {key: value for key, value in values.items() if key not in keys}
    return {key: value for key, value in values.items() if key in keys}, own


def _fields(key: str, fields: Mapping[str, Option], values: Form, settings: Settings) -> Form:
    """Those for one setting, if they give exactly the same setting back."""
    options, rest = fields.values(), {other: values[other] for other in values if other != key}
    with suppress(ValueError):
        form = checked_form(fields_for(fields[key], values[key]), options)
        again = settings.model_validate(
            rest | values_of(without_blank_rows(form, options), options)
        )
        if getattr(again, key) == getattr(settings, key):
            return form
    return {}


def _choices(given: dict[str, Any], settings: Settings) -> Choices:
    """Take out of ``given`` what the steps after a run decide."""
    key = next((key for key, one in settings.options().items() if one.kind == "names"), "")
    named = [one if isinstance(one, dict) else {"name": one} for one in given.pop(key, [])]
    names, means = [one["name"].strip() for one in named], [one.get("means", {}) for one in named]
    k = given.pop("choose", None) or (len(names) if any(names) else None)
    namings: dict[int, Form] = {len(names): {"class_names": names}} if any(names) else {}
    roles = {"reference": given.get("reference"), "cutoff_for": given.get("cutoff_for")}
    for role, value in roles.items():
        typed = list(map(str, value)) if isinstance(value, list) else str(value)
        for number in [k] if k else getattr(settings, "k", None) or []:
            if value and max(listed(value)) <= number:  # or it stays, for the run to refuse
                namings[number] = namings.get(number, {}) | {role: typed}
                given.pop(role, None)
    common = [column for column in means[0] if all(column in one for one in means)] if means else []
    traits = {len(means): [{c: one[c] for c in common} for one in means]} if common else {}
    return Choices(
        k, namings, traits, {key: given.pop(key) for key in MANUSCRIPT_KEYS if key in given}
    )
