"""The study file: settings as TOML."""

import json
import re
from pathlib import Path
from typing import Any

import pandas as pd
import tomli

from latentia.data.codebook.entry import Entry, listed
from latentia.data.io.joining import with_later_waves
from latentia.data.io.reading import read_cells
from latentia.messages import FileError, SettingsError, say
from latentia.study.registry import analyses, settings_class
from latentia.study.settings import FORMAT, Settings

LARGEST_FILE = 2**22
PATHS = "data", "out", "codebook"
# One line without a formula, whose ~ would not begin the name or stand in a short Windows one.
FILE_NAME = r"(?:~[/\\])?(?:[^\n\t=~～＝]|~\d+[/\\.])+"


def read_study(path: Path) -> dict[str, Any]:
    """Read the settings, unchecked. Paths in them are taken from the study file's folder."""
    try:
        with path.open("rb") as file:
            raw = file.read(LARGEST_FILE)
    except OSError as error:
        raise FileError("model-unreadable", file=str(path), reason=error.strerror) from None
    values = study_values(raw, path.name)
    paths = [key for key in PATHS if isinstance(values.get(key), str)]
    values |= {key: str(path.parent / Path(values[key]).expanduser()) for key in paths}
    if isinstance(later := listed(values.get("join")), list):
        values["join"] = [str(path.parent / Path(str(name)).expanduser()) for name in later]
    return with_file_texts(values, path.parent)


def with_later_files(frame: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """The data of the first file, and below them those of any further waves."""
    if not settings.later_files:
        return frame
    return with_later_waves(
        frame, settings.later_files, settings.identifier or "", **settings.reading
    )


def with_file_texts(values: dict[str, Any], folder: Path = Path()) -> dict[str, Any]:
    """A model or a table that is named by its file becomes text, for the study file to hold."""
    analysis, texts = values.get("analysis"), {}
    for key, option in settings_class(analysis).options().items() if analysis in analyses() else ():
        name = values.get(key)
        if (
            option.kind in ("lines", "table")
            and isinstance(name, str)
            and re.fullmatch(FILE_NAME, name)
        ):
            path = folder / Path(name).expanduser()
            texts[key] = (
                _lines(path)
                if option.kind == "lines"
                else read_cells(path).to_csv(sep="\t", index=False)
            )
    return values | texts


def _lines(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return file.read(LARGEST_FILE)
    except OSError as error:
        raise FileError("model-unreadable", file=str(path), reason=error.strerror) from None
    except UnicodeDecodeError:
        raise FileError("study-encoding", file=path.name) from None


def study_values(raw: bytes, name: str) -> dict[str, Any]:
    """The settings in the file called ``name``, unchecked, and with its paths as written."""
    try:
        values = tomli.loads(raw.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise FileError("study-encoding", file=name) from None
    except (tomli.TOMLDecodeError, RecursionError) as error:
        line = re.search(r"line (\d+)", str(error))
        raise SettingsError("study-syntax", file=name, line=line[1] if line else "?") from None

    if isinstance(values.get("format"), int) and values["format"] > FORMAT:
        raise FileError("model-newer", file=name, format=values["format"], known=FORMAT)
    for key in PATHS:
        # In double quotes, D:\test\new.csv holds a tab and a line break.
        if isinstance(values.get(key), str) and re.search(r"[\x00-\x1f]", values[key]):
            raise SettingsError("study-backslash", key=key)
    return _from_format_1(values) if values.get("format") == 1 else values


def _from_format_1(values: dict[str, Any]) -> dict[str, Any]:
    """Its "promax" was R's. The other could reorder factors that the file names by their place.

    And words or labels on a scale were categories, where they predicted or were predicted.
    Regressions used complete cases.
    """
    analysis = values.get("analysis", analyses()[0])
    options = settings_class(analysis).options() if analysis in analyses() else {}
    if "ratings" in options:
        values.setdefault("ratings", "categories")
    if "missing_predictors" in options and values.get("predictors"):
        values.setdefault("missing_predictors", "drop")
    scores = values.get("factor_scores")
    for table in [values, *(scores if isinstance(scores, list) else [])]:
        if isinstance(table, dict) and table.get("rotation") == "promax":
            table["rotation"] = "promax-r"
    return values


def stated_entries(settings: Settings, header: pd.DataFrame | None = None) -> list[Entry]:
    """What the user said of the columns in ``header``. The study file has the last word."""
    if settings.codebook is None:
        return settings.variables
    from latentia.data.codebook.workbook.reading import read_codebook  # few studies have one

    return [*read_codebook(Path(settings.codebook).expanduser(), header), *settings.variables]


def study_text(settings: Settings) -> str:
    """Every setting with a value, defaults included, so that a later release repeats the run."""
    given = settings.model_dump(exclude={*settings.UNUSED})
    values = {key: value for key, value in given.items() if value not in (None, [], {})}
    values["format"] = FORMAT
    if variables := settings.variables:
        values["variables"] = [entry.model_dump(exclude_unset=True) for entry in variables]
    repeated = "scales", "factor_scores", "classes", "variables"
    tables = {key: values.pop(key) for key in repeated if key in values}
    lines = [f"# {say('study-heading', settings.lang)}", *_pairs(values)]
    for key, entries in tables.items():
        if key in ("classes", "variables"):
            lines += ["", f"# {say(f'study-{key}', settings.lang)}"]
        for entry in entries:
            lines += ["", f"[[{key}]]", *_pairs(entry)]
    return "\n".join(lines) + "\n"


def _pairs(values: dict[str, Any]) -> list[str]:
    return [f"{key} = {_toml(value)}" for key, value in values.items() if value is not None]


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (f"{_toml(key)} = {_toml(one)}" for key, one in value.items() if one is not None)
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list) and any(isinstance(one, dict) for one in value):
        return "[\n" + "".join(f"    {_toml(one)},\n" for one in value) + "]"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_toml, value)) + "]"
    if (
        isinstance(value, str)
        and "\n" in value
        and re.fullmatch(r"[^\x00-\x08\x0b-\x1f\x7f']*", value)
    ):
        return f"'''\n{value}'''"
    # JSON's strings, numbers and booleans are TOML's too, but for one control character.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
