"""The options of each command, and how those that are typed differently become settings."""

from typing import Any

from latentia.analyses import ANALYSES
from latentia.data.keyboard import separated
from latentia.messages import Finding, SettingsError
from latentia.study.options import CONTRIBUTIONS, Option, grouped, options_of
from latentia.study.registry import settings_class
from latentia.study.settings import ScaleSettings, Settings

# These belong to the command line alone.
JSON, CHUNKED = Option("output", "switch", key="json"), Option("large", "switch", key="chunked")
SCHEDULER = Option("large", key="scheduler", metavar="ADDRESS")
SERVER = Option("output", "number", key="port"), Option("output", "switch", key="no_browser")
EXAMPLES = "nhanes", "trajectories", "transitions"
EXAMPLE = Option("model", "choice", key="example", choices=EXAMPLES, default=EXAMPLES[0])
JOIN = Option("reading", key="join", many=True, metavar="FILE")
PAIRED = {"levels": "cli-baseline", "periods": "cli-cyclic"}  # and what refuses a bare word


def groups_of(command: str) -> dict[str, list[Option]]:
    shared = Settings.options()
    lang, accept, out = shared["lang"], shared["accept"], shared["out"]
    match command:
        case "demo":
            options = [settings_class(ANALYSES[0]).options()["blrt"], EXAMPLE, lang, out, JSON]
        case "app":
            options = [*SERVER, lang]
        case "inspect":
            options = [
                *(shared[key] for key in (*Settings.READING, "keep", "answers", "codebook")),
                lang,
                JSON,
            ]
        case "run":
            options = [accept, CHUNKED, SCHEDULER, lang, out, JSON]
        case "predict":
            options = [
                *(shared[key] for key in (*Settings.READING, "keep", "accept")),
                CHUNKED,
                CONTRIBUTIONS,
                JOIN,
                lang,
                out,
                JSON,
            ]
        case _:
            options = _analysis_options(settings_class(command))
    return grouped(options)


def settings_values(analysis: str, given: dict[str, Any]) -> dict[str, Any]:
    """Each --scale becomes a scale with the shared options; COLUMN=LEVEL becomes a pair."""
    values, settings = given | {"analysis": analysis}, settings_class(analysis)
    if "limits" in values:
        values["limits"] = separated(values["limits"])
    if settings.TAKES_SCALES:
        parts = _scale_options(settings, "scale" in values)
        shared = {part.key: values.pop(part.key) for part in parts if part.key in values}
        if shared and "scale" not in values:
            problems = [Finding("setting-needs", {"key": k, "other": "--scale"}) for k in shared]
            raise SettingsError("settings-invalid", problems=problems)
        shared.pop("reverse", None)  # which needs the table to find each item's scale
        scales = values.pop("scale", [])
        limits = _limits_by_scale(separated(given.get("limits", [])), [name for name, *_ in scales])
        values["scales"] = [
            {"name": name, "items": items}
            | shared
            | ({"limits": limits[name]} if limits[name] else {})
            for name, *items in scales
        ]
    for key, option in settings.options().items():
        if option.kind in PAIRED and key in values:
            pairs = [text.replace("＝", "=").rpartition("=") for text in values[key]]
            if bare := [level for column, _, level in pairs if not column]:
                raise SettingsError(PAIRED[option.kind], value=bare[0])
            values[key] = {column: level for column, _, level in pairs}
    return values


def _limits_by_scale(typed: list[str], names: list[str]) -> dict[str, list[str]]:
    """In "1 6 B=1,5", scale B has limits of its own, and the bare numbers are for all others."""
    parts = [text.replace("＝", "=").rpartition("=") for text in typed]
    shared = [number for name, _, number in parts if not name]
    limits = dict.fromkeys(names, shared)
    for name, _, pair in parts:
        if name and name not in names:
            raise SettingsError("limits-unknown-scale", scale=name, names=names)
        if name:
            limits[name] = separated(pair)
    return limits


def _analysis_options(settings: type[Settings]) -> list[Option]:
    scaled = settings.TAKES_SCALES
    parts = _scale_options(settings) if scaled else []
    options = [one for one in settings.options().values() if scaled or one.kind != "scales"]
    options += [*parts, JSON]
    if settings.works_in_chunks():
        options.append(CHUNKED)
    return [*options, SCHEDULER] if settings.USES_CLUSTER else options


def _scale_options(settings: type[Settings], has_scales: bool = False) -> list[Option]:
    """What applies to every --scale. Without one, --reverse may be the analysis's own."""
    parts = [option for option in options_of(ScaleSettings).values() if not option.required]
    return [part for part in parts if has_scales or part.key not in settings.model_fields]
