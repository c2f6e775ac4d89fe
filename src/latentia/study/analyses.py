"""The analyses that a study can name."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from latentia.messages import Finding, SettingsError
from latentia.study.profiles import run_profiles
from latentia.study.results import Progress, Results
from latentia.study.settings import ProfileSettings, Settings

Runner = Callable[[pd.DataFrame, Any, Progress], Results]
ANALYSES: dict[str, tuple[type[Settings], Runner]] = {"profiles": (ProfileSettings, run_profiles)}


def settings_for(values: dict[str, Any]) -> Settings:
    """Check ``values`` as the settings of the analysis that they name."""
    name = str(values.get("analysis", "profiles"))
    if name not in ANALYSES:
        problem = Finding(
            "setting-choice", {"key": "analysis", "value": name, "choices": [*ANALYSES]}
        )
        raise SettingsError("settings-invalid", problems=[problem])
    return ANALYSES[name][0].checked(values)


def run(frame: pd.DataFrame, settings: Settings, progress: Progress) -> Results:
    return ANALYSES[settings.analysis][1](frame, settings, progress)
