"""The options of `latentia rbf`."""

from contextlib import suppress
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator

from latentia.messages import Finding
from latentia.models.rbf.options import (
    AMOUNTS,
    COUNTS,
    Centres,
    Learner,
    Options,
    Training,
    WidthRule,
)
from latentia.study.options import option
from latentia.study.settings import Names, Settings


def _width(value: Any) -> Any:
    """A rule's name, or a number that may have been typed."""
    if value is None or value in get_args(WidthRule):
        return value
    with suppress(TypeError, ValueError):
        if AMOUNTS["widths"][0] <= float(value) <= AMOUNTS["widths"][1]:
            return float(value)
    raise ValueError("rbf-setting-widths")


def _bounded(key: str, group: str = "classical") -> Any:
    low, high = (COUNTS | AMOUNTS)[key]
    return option(None, group, ge=low, le=high, metavar="N" if key in COUNTS else "X")


class RBFSettings(Settings):
    analysis: Literal["rbf"] = "rbf"
    inputs: Names = option(..., "variables", "columns", min_length=1)
    target: Names = option(..., "variables", "columns", min_length=1)
    folds: int = option(5, "search", ge=2, le=20)
    learner: Learner = option("auto", "model")
    n_units: int | None = _bounded("n_units", "model")
    centres: Centres | None = option(None, "classical")
    widths: Annotated[WidthRule | float | None, BeforeValidator(_width)] = option(
        None, "classical", metavar="RULE"
    )
    overlap: float | None = _bounded("overlap")
    penalty: float | None = _bounded("penalty")
    training: Training | None = option(None, "classical")
    learning_rate: float | None = _bounded("learning_rate")
    epochs: int | None = _bounded("epochs")
    tolerance: float | None = _bounded("tolerance")
    memory: int | None = _bounded("memory")
    raw_units: bool = option(False, "classical")

    @property
    def learning(self) -> Options:
        return Options(**self.model_dump(include=set(Options._fields)))

    def conflicts(self) -> list[Finding]:
        return super().conflicts() + self.learning.conflicts()
