"""The options of a latent class analysis."""

from typing import Literal

from latentia.analyses.mixture.settings import MixtureSettings
from latentia.messages import Finding
from latentia.study.options import option
from latentia.study.settings import Draws, Names

FEWEST_DRAWS = 19  # with fewer, p cannot reach 0.05


class LatentClassSettings(MixtureSettings):
    """The options of a latent class analysis."""

    analysis: Literal["classes"] = "classes"
    indicators: Names = option(..., "variables", "columns", chunks=True, min_length=1)
    ordinal: Names = option([], "types", "columns", chunks=True, among="indicators")
    counts: Names = option([], "types", "columns", chunks=True, among="indicators")
    known: str | None = option(None, "model", "column")
    fit_draws: Draws = option(199, "search", metavar="DRAWS")

    @property
    def cross_validates(self) -> bool:
        return super().cross_validates or bool(self.known)

    def conflicts(self) -> list[Finding]:
        problems = super().conflicts() + self.zero_or({"fit_draws": FEWEST_DRAWS})
        latent_only = "choose_by", "skip_rbf_lpa", "direct_effects", "frozen", "bands", "blrt"
        for key in (*latent_only, "group", "cluster_classes") if self.known else ():
            if self.changes(key) and getattr(self, key):
                problems.append(Finding("setting-not-with-known", {"key": key}))
        return problems
