"""The options of a confirmatory or structural model."""

from typing import Literal

from latentia.data.codebook.entry import Entry
from latentia.messages import Finding
from latentia.models.sem.options import Estimator, Parameterization
from latentia.study.options import option
from latentia.study.settings import Draws, Names, Settings, reversal_conflicts, reversal_of

FEWEST_DRAWS = 200


class SEMSettings(Settings):
    analysis: Literal["sem"] = "sem"
    model: str = option(..., "variables", "lines", min_length=1)
    reverse: Names = option([], "variables", "scores", metavar="ITEM")
    limits: tuple[float, float] | None = option(None, "model", "limits", main=True)
    estimator: Estimator = option("mlr", "model", main=True)
    group: str | None = option(None, "model", "column", main=True)
    ordered: Names = option([], "model", "scores")
    parameterization: Parameterization | None = option(None, "model")
    unit_variances: bool = option(False, "model")
    orthogonal: bool = option(False, "model")
    listwise: bool = option(False, "model")
    against: str | None = option(None, "model", "lines")
    scoring: Literal["regression", "bartlett"] = option("regression", "model")
    repeated: str | None = option(None, "invariance", metavar="FACTORS")
    invariance: Literal["configural", "metric", "scalar", "strict"] | None = option(
        None, "invariance"
    )
    partial: str | None = option(None, "invariance", metavar="TEXT")
    baselines: dict[str, str | float] = option({}, "types", "levels")
    bootstrap: Draws | None = option(None, "search", metavar="DRAWS")

    @property
    def reversal(self) -> Entry | None:
        return reversal_of(self.reverse, self.limits)

    @property
    def occasions(self) -> list[list[str]]:
        """Each trait's factors, in the order of time."""
        sets = (
            (self.repeated or "")
            .replace("｜", "|")
            .translate(str.maketrans(",，、", "   "))
            .split("|")
        )
        return [names.split() for names in sets if names.strip()]

    def conflicts(self) -> list[Finding]:
        problems = super().conflicts() + reversal_conflicts(self.reverse, self.limits)
        if not self.repeated:
            problems += self.lacking({"invariance": "group", "partial": "group"})
        problems += self.zero_or({"bootstrap": FEWEST_DRAWS})
        if self.scoring == "bartlett" and self.estimator == "wlsmv":
            problems.append(Finding("sem-ordered-bartlett"))
        return problems
