"""Why a variable cannot take a part. It stays in every list, with this reason."""

from typing import Literal

from latentia.app.form import analysis_fields
from latentia.app.project import Project
from latentia.data.overview import InspectedColumn
from latentia.messages import Finding, SettingsError
from latentia.study.options import Option

Obstacle = Literal["empty", "date", "text", "words"]


def obstacle(column: InspectedColumn, option: Option) -> Obstacle | None:
    """A slip among numbers is none: the analysis names its row."""
    if column.type == "empty":
        return "empty"
    needs_numbers = option.kind == "scores" or option.key in ("weights", "frequency")
    if option.kind == "column" and not needs_numbers:
        return None  # a rule or a cluster may go by anything
    if column.type == "date" and (needs_numbers or column.entry.kind != "category"):
        return "date"
    if column.entry.kind in ("identifier", "text"):
        return "text"
    is_unscored = column.type != "number" and not column.entry.is_scored
    return "words" if needs_numbers and is_unscored else None


def refuse_unusable(project: Project) -> None:
    """Name all the ticked variables that the analysis cannot use, and not only the first."""
    columns, problems = project.table.columns if project.table else [], []
    for key, option in analysis_fields(project.analysis).items():
        if option.kind not in ("columns", "scores") or option.among:
            continue
        barred: dict[Obstacle, list[str]] = {}
        for column in columns:
            if column.name in project.form.get(key, ()) and (why := obstacle(column, option)):
                barred.setdefault(why, []).append(column.name)
        problems += [
            Finding(f"app-unusable-{why}", {"path": (key,), "columns": names})
            for why, names in barred.items()
        ]
    if problems:
        raise SettingsError("settings-invalid", problems=problems)
