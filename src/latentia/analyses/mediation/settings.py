"""The options of a mediation analysis."""

from typing import Literal

from latentia.analyses.sem.settings import FEWEST_DRAWS
from latentia.data.limits import MOST_DRAWS
from latentia.study.options import option
from latentia.study.settings import Names, Settings


class MediationSettings(Settings):
    analysis: Literal["mediation"] = "mediation"
    predictors: Names = option(..., "variables", "columns", min_length=1)
    mediators: Names = option(..., "variables", "scores", min_length=1)
    outcomes: Names = option(..., "variables", "scores", min_length=1)
    covariates: Names = option([], "variables", "columns")
    serial: bool = option(False, "model", main=True)
    latent: bool = option(False, "model", main=True)
    listwise: bool = option(False, "model")
    baselines: dict[str, str | float] = option({}, "types", "levels")
    bootstrap: int = option(5000, "search", ge=FEWEST_DRAWS, le=MOST_DRAWS, metavar="DRAWS")
