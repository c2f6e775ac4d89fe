"""The fields of each step, and how what was typed in them becomes the values of the settings."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any

from latentia.data.keyboard import in_plain_digits
from latentia.models.irt.options import ITEM_MODELS
from latentia.study.options import Kind, Option, options_of
from latentia.study.registry import settings_class
from latentia.study.settings import ScaleSettings, Settings

Form = dict[str, Any]

READING, PREPARATION, _SAMPLE = (
    {
        key: option
        for key, option in Settings.options().items()
        if option.group == group and option.on_page
    }
    for group in ("reading", "preparation", "sample")
)
SHARED = READING | PREPARATION | _SAMPLE  # by all analyses of a project

_COLUMN, _LINKED, _LAST = (Option(None, "column", key=key) for key in ("column", "linked", "last"))
_SCREENS = {"longstring": ">=", "speeding": "<", "outlier": "<", "repeated": ""}
_SIGNS = "<", "<=", ">", ">=", "=", "!=", "in", "not in", "is missing", *_SCREENS, "written"
_SIGN, _VALUE = (
    Option(None, "choice", key="sign", choices=_SIGNS, default="<"),
    Option(None, key="value"),
)
_SCALE = options_of(ScaleSettings)
# Fields that repeat a row of these parts.
ROWS: dict[Kind, list[Option]] = {
    "rules": [_COLUMN, _SIGN, _VALUE, _LAST],
    "scales": [
        _SCALE[key] for key in ("name", "score", "limits", "min_answered", "items", "reverse")
    ],
    "levels": [_COLUMN, _VALUE],
    "periods": [_COLUMN, Option(None, "number", key="period")],
    "links": [_COLUMN, _LINKED],
    "item-sets": [_SCALE["items"]],
    "waves": [Option(None, "columns", key="items")],
    "item-models": [
        _SCALE["items"],
        Option(None, "choice", key="item_model", choices=ITEM_MODELS, default=ITEM_MODELS[0]),
    ],
}
# These settings take more than their menus offer, and have a second field for that.
SECOND = {
    "item_model": Option("model", "item-models", key="item_models"),
    "widths": Option("classical", "number", key="width"),
}
LISTS: tuple[Kind, ...] = "columns", "scores"  # of variables to tick


def analysis_fields(analysis: str) -> dict[str, Option]:
    """Those of the step in which an analysis is set up."""
    fields = {}
    for key, option in settings_class(analysis).options().items():
        if option.group and option.on_page and not option.concluding:
            fields[key] = option
        if second := SECOND.get(key):
            fields |= {key: replace(option, kind="choice"), second.key: second}
    return {key: option for key, option in fields.items() if key not in READING | PREPARATION}


def values_of(form: Mapping[str, Any], options: Iterable[Option]) -> dict[str, Any]:
    """What the form says about ``options``. An empty field leaves its setting at the default."""
    given = [option for option in options if not is_blank(form.get(option.key))]
    values = {option.key: _value(option.kind, form[option.key]) for option in given}
    if each := values.pop("item_models", None):
        values["item_model"] = [values.get("item_model", ITEM_MODELS[0]), *each]
    if width := values.pop("width", None):  # a rule as well is refused
        values["widths"] = [values["widths"], width] if "widths" in values else width
    return values


def without_blank_rows(form: Form, options: Iterable[Option]) -> Form:
    """Drop the rows that were added and left alone. Their menus always show something."""
    form = dict(form)
    for option in options:
        if option.kind in ROWS and option.key in form:
            parts = [part for part in ROWS[option.kind] if part.kind != "choice"]
            form[option.key] = [row for row in form[option.key] if values_of(row, parts)]
    return form


def in_order(form: Form, before: Form, options: Iterable[Option]) -> Form:
    """The page sends ticks in the file's order. While they are the same, they keep their own."""
    form = dict(form)
    for option in (one for one in options if one.key in form and one.key in before):
        typed, old = form[option.key], before[option.key]
        if option.kind in LISTS and set(typed) == set(old):
            form[option.key] = old
        elif option.kind in ROWS:
            rows = (in_order(*pair, ROWS[option.kind]) for pair in zip(typed, old, strict=False))
            form[option.key] = [*rows, *typed[len(old) :]]
    return form


def checked_form(form: Any, options: Iterable[Option]) -> Form:
    """A form from a file, or a ValueError if the fields of ``options`` could not have sent it."""
    known = {option.key: option for option in options}
    if not (isinstance(form, dict) and form.keys() <= known.keys()):
        raise ValueError("no such fields")
    return {key: _checked(known[key], typed) for key, typed in form.items()}


def _checked(option: Option, typed: Any) -> Any:
    if option.kind in ROWS and isinstance(typed, list):
        blank = {part.key: _blank(part.kind) for part in ROWS[option.kind]}
        return [blank | checked_form(row, ROWS[option.kind]) for row in typed]
    texts = typed if isinstance(typed, list) else []
    if (
        type(typed) is not type(_blank(option.kind))
        or not all(isinstance(text, str) for text in texts)
        or (option.kind == "limits" and len(texts) != 2)
        or (option.kind == "choice" and typed not in ("", *option.choices))
    ):
        raise ValueError(option.key)
    return typed


def _blank(kind: Kind) -> Any:
    return [] if kind in (*LISTS, *ROWS) else {"limits": ["", ""], "switch": False}.get(kind, "")


def is_blank(typed: Any) -> bool:
    return all(map(is_blank, typed)) if isinstance(typed, list) else typed in (None, "")


def _value(kind: Kind, typed: Any) -> Any:
    match kind:
        case "number" | "limits":
            return in_plain_digits(typed)
        case "header":
            return entries if (entries := _entries(typed))[1:] else typed.split()
        case "codes":
            return [code for part in re.split("[;；]", typed) for code in _codes(part)]
        case "rules":
            return [_rule(**row) for row in typed]
        case "scales":
            return [values_of(row, ROWS[kind]) for row in typed]
        case "levels":
            return {row["column"]: row["value"] for row in typed}
        case "periods":
            return {row["column"]: row["period"] for row in typed}
        case "item-sets" | "waves":
            return [row["items"] for row in typed]
        case "item-models":
            return [f"{item}={row['item_model']}" for row in typed for item in row["items"]]
        case "links":
            return [[row["column"], row["linked"]] for row in typed]
    return typed


def fields_for(option: Option, value: Any) -> Form:
    """The inverse of `values_of`, for one setting."""
    match option.key, value:
        case "widths", float():
            return {"width": _text(value)}
        case "item_model", [general, *each] if each:
            return {"item_model": general, "item_models": typed_for("item-models", each)}
    return {option.key: typed_for(option.kind, value)}


def typed_for(kind: Kind, value: Any) -> Any:
    """The inverse of `_value`, for a setting as plain data. Not every value survives both."""
    match kind, value:
        case _, None:
            return _blank(kind)
        case "switch" | "column" | "columns" | "scores" | "lines" | "table", _:
            return value
        case "choice", bool():
            return "yes" if value else "no"
        case "limits", _:
            return list(map(_text, value))
        case "rules", _:
            return list(map(_rule_row, value))
        case "scales", _:
            return [{p.key: typed_for(p.kind, row[p.key]) for p in ROWS[kind]} for row in value]
        case "levels", _:
            return [{"column": column, "value": _text(level)} for column, level in value.items()]
        case "periods", _:
            return [{"column": column, "period": _text(period)} for column, period in value.items()]
        case "item-sets" | "waves", _:
            return [{"items": items} for items in value]
        case "item-models", _:
            runs = groupby((entry.rpartition("=") for entry in value), lambda parts: parts[2])
            return [{"items": [item for item, *_ in run], "item_model": m} for m, run in runs]
        case "links", _:
            return [dict(zip(("column", "linked"), link, strict=False)) for link in value]
        case "number", [first, _, *_] if value == list(range(first, value[-1] + 1)):
            return f"{first}-{value[-1]}"
        case _, list():
            return {"codes": "; ", "text": " | "}.get(kind, ", ").join(map(_text, value))
    return _text(value)


def _text(value: Any) -> str:
    """As a box of one line holds it."""
    text = repr(value).removesuffix(".0") if isinstance(value, float) else str(value)
    return " ".join(text.splitlines()).strip()


def _rule_row(rule: str) -> Form:
    blank = {"column": "", "sign": "written", "value": _text(rule), "last": ""}
    patterns = (
        r"(?P<sign>longstring|outlier)\((?P<column>[^:]+):(?P<last>[^:]+)\)( \S+ (?P<value>\S+))?",
        rf"(?P<sign>{'|'.join(_SCREENS)})\((?P<column>.+)\)( \S+ (?P<value>\S+))?",
        r"(?P<column>(?s:.+))(?<! not) (?P<sign>[<>!]=|[<>=]|not in|in) (?P<value>\S.*)",
        r"(?P<column>(?s:.+)) (?P<sign>is missing)",
    )
    matches = filter(None, (re.fullmatch(pattern, rule) for pattern in patterns))
    rows = (blank | {"value": ""} | match.groupdict("") for match in matches)
    return next((row for row in rows if _rule(**row) == rule), blank)


def _rule(column: str, sign: str, value: str, last: str = "") -> str:
    if sign == "written":
        return value
    if sign not in _SCREENS:
        return f"{column} {sign} {value}".strip()
    columns = f"{column}:{last}" if last and sign in ("longstring", "outlier") else column
    return f"{sign}({columns}) {_SCREENS[sign] if value else ''} {value}".strip()


def _codes(text: str) -> list[str]:
    """The words of a command line. What a comma means among numbers is for the setting to say."""
    if re.search("[=＝]", text):  # all the codes that follow are its columns'
        return [text.strip()]
    words = re.findall(r"(?:[A-Za-z]+(?: +[A-Za-z']+)+|[^\s、])+", text)  # "no answer" is one
    return [
        code
        for word in words
        for code in ([word.strip(",，")] if re.search(r"\d", word) else _entries(word))
    ]


def _entries(text: str) -> list[str]:
    return [part.strip() for part in re.split("[,，、;；]", text) if part.strip()]
