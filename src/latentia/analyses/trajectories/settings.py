"""The options of an analysis of trajectories."""

from typing import Literal

from latentia.analyses.waves.settings import WaveSettings
from latentia.messages import Finding
from latentia.models.longitudinal.options import RandomEffects, Residuals, WaveKind
from latentia.study.options import option
from latentia.study.settings import Names, Numbers

Sharing = Literal["equal", "varying"]


class TrajectorySettings(WaveSettings):
    """What is left at None, the data choose."""

    UNUSED = (
        *("covariances", "dependence", "pairs", "edges", "super_parent", "max_parents"),
        *("direct_effects", "group", "cluster_classes"),
    )

    analysis: Literal["trajectories"] = "trajectories"
    indicators: Names = option(..., "variables", "scores", min_length=1, typed_as="waves")
    times: Numbers = option([], "model", "codes", main=True, metavar="TIME")
    time_columns: Names = option([], "model", "scores")
    degree: int | None = option(None, "model", ge=1, le=3)
    knots: Numbers = option([], "model", "codes", metavar="TIME")
    random_effects: RandomEffects | None = option(None, "model")
    variances: Sharing | None = option(None, "model")  # ty: ignore[incompatible-attribute-override]
    growth_variances: Sharing | None = option(None, "model")
    residuals: Residuals | None = option(None, "model")
    treat_as: WaveKind | None = option(None, "model")

    def conflicts(self) -> list[Finding]:
        is_twice = self.time_columns and self.times
        return super().conflicts() + ([Finding("growth-times-twice")] if is_twice else [])
