"""Which field mends a refusal."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from latentia.messages import Finding, LatentiaError

ANYWHERE = "general"  # shown beside the button that was pressed


class Refusal(NamedTuple):
    field: str
    row: int | None
    finding: Finding


def placed(
    error: LatentiaError, fields: Collection[str], form: Mapping[str, Any], otherwise: str
) -> list[Refusal]:
    """Each of the error's problems with the first of ``fields`` that it points to."""
    refusals = []
    for finding in error.finding.values.get("problems") or [error.finding]:
        field = next((key for key in _suspects(finding, form) if key in fields), otherwise)
        refusals.append(Refusal(field, _row(finding, form) if field == "scales" else None, finding))
    return refusals


def _suspects(finding: Finding, form: Mapping[str, Any]) -> list[str]:
    """The settings that it names, then those that hold its columns, then the number to fit."""
    values = finding.values
    columns = [values["column"]] if "column" in values else values.get("columns")
    holding = [key for key, typed in form.items() if _holds(typed, columns)]
    return [*values.get("path", ())[:1], *finding.settings, *holding, *values.keys() & {"k"}]


def _holds(typed: Any, columns: Any) -> bool:
    chosen = typed if isinstance(typed, list) else [typed]
    return isinstance(columns, list) and any(column in chosen for column in columns)


def _row(finding: Finding, form: Mapping[str, Any]) -> int | None:
    if (path := finding.values.get("path", ()))[1:]:
        return path[1]
    rows = enumerate(form.get("scales", []))
    # Of two scales with one name, it is the later that is refused.
    scale = finding.values.get("scale", finding.values.get("column"))
    return max((i for i, row in rows if row["name"] == scale), default=None)
