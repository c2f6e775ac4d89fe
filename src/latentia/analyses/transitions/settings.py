"""The options of an analysis of transitions."""

from typing import Annotated, Literal

from latentia.analyses.waves.settings import WaveSettings
from latentia.data.codebook.entry import LISTED
from latentia.messages import Finding
from latentia.models.longitudinal.options import Invariance
from latentia.study.options import option
from latentia.study.settings import Draws, Names


class TransitionSettings(WaveSettings):
    UNUSED = (
        *("indicators", "choose_by", "covariances", "cyclic"),
        *("dependence", "pairs", "edges", "super_parent", "max_parents"),
        *("skip_rbf_lpa", "direct_effects", "frozen", "folds", "bands"),
        *("mediators", "serial", "cutoff", "cutoff_for"),
        *("group", "cluster_classes"),
    )

    analysis: Literal["transitions"] = "transitions"
    indicators: Names = option([], None)
    waves: Annotated[list[Names], LISTED] = option(
        ..., "variables", "waves", min_length=1, typed_as="wave"
    )
    treat_as: Literal["scores", "categories", "ordered", "counts"] | None = option(None, "model")
    stationary: bool = option(False, "model")
    invariance: Invariance = option("full", "model")
    random_intercept: bool = option(False, "model")
    effects: Literal["shared", "origin"] | None = option(None, "relations")
    blrt: Draws = option(0, "search", metavar="DRAWS")

    def conflicts(self) -> list[Finding]:
        problems = super().conflicts() + self.lacking({"effects": "predictors"})
        if self.random_intercept and self.outcomes:
            problems.append(Finding("panel-intercept-outcomes"))
        return problems
