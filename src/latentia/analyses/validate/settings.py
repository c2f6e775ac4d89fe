"""The options of a validation study."""

from typing import Literal

from latentia.messages import Finding
from latentia.models.sem.options import Estimator
from latentia.study.options import option
from latentia.study.settings import TYPES, Names, Settings


class ValidationSettings(Settings):
    UNUSED = *TYPES, "ratings", "frequency"

    analysis: Literal["validate"] = "validate"
    criteria: Names = option([], "variables", "scores")
    retest: Names = option([], "variables", "scores")
    group: str | None = option(None, "model", "column", main=True)
    estimator: Estimator | None = option(None, "model", main=True)
    split: bool | None = option(None, "model", main=True, choices=["yes", "no"])
    experts: str | None = option(None, "model", "table")
    baselines: dict[str, str | float] = option({}, "model", "levels")

    def conflicts(self) -> list[Finding]:
        problems = super().conflicts() + self.lacking({"baselines": "group"})
        return problems if self.scales else [*problems, Finding("validate-no-scales")]
