"""The options of a comparison of models."""

from typing import Literal

from latentia.data.limits import MOST_STARTS
from latentia.messages import Finding
from latentia.study.options import option
from latentia.study.settings import TYPES, Counts, Names, Settings


class CompareSettings(Settings):
    UNUSED = *TYPES, "ratings"

    analysis: Literal["compare"] = "compare"
    indicators: Names = option(..., "variables", "scores", min_length=1)
    treat_as: Literal["categories", "scores"] | None = option(None, "model")
    k: Counts = option([1, 2, 3, 4, 5], "model", main=True, min_length=1, metavar="K")
    factors: Counts | None = option(None, "model", main=True, min_length=1, metavar="K")
    folds: int = option(5, "search", ge=0, le=20)
    starts: int = option(50, "search", ge=1, le=MOST_STARTS)

    def conflicts(self) -> list[Finding]:
        return super().conflicts() + self.zero_or({"folds": 2})
