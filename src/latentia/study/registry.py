"""Find an analysis by its name. Its code is imported only when it is needed."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from latentia.messages import Finding, SettingsError
from latentia.study.settings import Settings

if TYPE_CHECKING:
    from latentia.study.base import Study


def analyses() -> tuple[str, ...]:
    return import_module("latentia.analyses").ANALYSES


def settings_class(name: str) -> type[Settings]:
    return _defined_in(f"latentia.analyses.{name}.settings", Settings)


def study_class(name: str) -> type["Study[Any]"]:
    return _defined_in(
        f"latentia.analyses.{name}.study", import_module("latentia.study.base").Study
    )


def scorer(name: str) -> Callable[..., Any]:
    """The ``score(model, new, lang)`` that adds a model's columns to the sheet of `NewPeople`.

    It is no part of the study, which `predict` would have to load with all its reports.
    """
    return import_module(f"latentia.analyses.{name}.scoring").score


def settings_for(values: dict[str, Any]) -> Settings:
    """Check ``values`` as the settings of the analysis that they name."""
    name = str(values.get("analysis", analyses()[0]))
    if name not in analyses():
        evidence = {"key": "analysis", "value": name, "choices": analyses()}
        raise SettingsError("settings-invalid", problems=[Finding("setting-choice", evidence)])
    return settings_class(name).checked(values)


def _defined_in(module: str, base: type) -> Any:
    classes = (value for value in vars(import_module(module)).values() if isinstance(value, type))
    (defined,) = (cls for cls in classes if issubclass(cls, base) and cls.__module__ == module)
    return defined
