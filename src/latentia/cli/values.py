"""Options that are typed differently from the settings that they fill."""

from typing import Any

import pandas as pd

from latentia.cli.parser import COMMANDS
from latentia.data.columns import select_columns
from latentia.messages import Finding, SettingsError
from latentia.study.settings import Settings

FOR_ALL_SCALES = "limits", "score", "min_answered"


def settings_values(analysis: str, options: dict[str, Any]) -> dict[str, Any]:
    """Each --scale becomes a scale with the shared options; COLUMN=LEVEL becomes a pair."""
    values = options | {"analysis": analysis}
    if not any("scale" in group for group in COMMANDS[analysis][1].values()):
        return values  # an analysis of single items has a --reverse of its own
    shared = {key: values.pop(key) for key in (*FOR_ALL_SCALES, "reverse") if key in values}
    if shared and "scale" not in values:
        problems = [Finding("setting-needs", {"key": key, "other": "--scale"}) for key in shared]
        raise SettingsError("settings-invalid", problems=problems)
    shared.pop("reverse", None)
    values["scales"] = [
        {"name": name, "items": items} | shared for name, *items in values.pop("scale", [])
    ]
    pairs = [text.rpartition("=") for text in values.get("baselines", [])]
    for column, _, level in pairs:
        if not column:
            raise SettingsError("cli-baseline", value=level)
    return values | ({"baselines": {column: level for column, _, level in pairs}} if pairs else {})


def with_reverse_keys(settings: Settings, frame: pd.DataFrame, reverse: list[str]) -> Settings:
    """Hand each item of --reverse to the scales that hold it."""
    if not reverse or not settings.scales:
        return settings
    turned, scales, known = select_columns(frame, reverse), [], set()
    for scale in settings.scales:
        items = select_columns(frame, [item for item in scale.items if item not in known])
        scales.append(
            scale.model_copy(update={"reverse": [item for item in items if item in turned]})
        )
        known.add(scale.name)
    if strays := [item for item in turned if not any(item in scale.reverse for scale in scales)]:
        raise SettingsError("cli-reverse", columns=strays)
    return settings.model_copy(update={"scales": scales})
