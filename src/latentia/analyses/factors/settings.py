"""The options of a factor analysis."""

from typing import Annotated, Literal, get_args

from latentia.data.codebook.entry import LISTED, Entry
from latentia.data.limits import MOST_DRAWS
from latentia.messages import Finding
from latentia.models.factor.options import (
    ITERATED,
    MOST_EXTRACTIONS,
    Correlations,
    Method,
    Rotation,
    Sparsity,
)
from latentia.study.options import option
from latentia.study.settings import (
    TYPES,
    Count,
    Counts,
    Names,
    Settings,
    reversal_conflicts,
    reversal_of,
)


class FactorSettings(Settings):
    UNUSED = *TYPES, "ratings"

    analysis: Literal["factors"] = "factors"
    indicators: Names = option(..., "variables", "scores", chunks=True, min_length=1)
    reverse: Names = option(
        [], "variables", "scores", chunks=True, among="indicators", metavar="ITEM"
    )
    limits: tuple[float, float] | None = option(None, "model", "limits", chunks=True, main=True)
    k: Counts | None = option(None, "model", chunks=True, main=True, min_length=1, metavar="K")
    choose: Count | None = option(None, "model", chunks=True, concluding=True, metavar="K")
    method: Method = option("ml", "model", chunks=True, main=True)
    correlations: Correlations = option("pearson", "model", chunks=["pearson"])
    listwise: bool = option(False, "model")
    rotation: Literal[Rotation, "ica"] | None = option(
        None, "loadings", chunks=get_args(Rotation), main=True
    )
    kaiser: bool | None = option(None, "loadings", chunks=True, choices=["yes", "no"])
    target: Annotated[list[Names], LISTED] = option([], "loadings", "item-sets", chunks=True)
    sparsity: Sparsity | None = option(None, "loadings", chunks=True)
    strength: float | None = option(None, "loadings", chunks=True, gt=0, metavar="X")
    starts: int = option(20, "search", chunks=True, ge=1, le=MOST_EXTRACTIONS)
    parallel: int = option(200, "search", chunks=True, ge=20, le=MOST_DRAWS, metavar="DRAWS")
    factor_names: Names = option([], "loadings", "names", chunks=True, concluding=True)
    scoring: Literal["regression", "bartlett"] = option("regression", "loadings", chunks=True)
    hide: float = option(0.0, "loadings", ge=0, lt=1, metavar="X")

    @property
    def chosen(self) -> int | None:
        """A target, or naming the factors, also says how many there are."""
        only = self.k[0] if self.k and len(self.k) == 1 else None
        return self.choose or len(self.target) or len(self.factor_names) or only

    @property
    def reversal(self) -> Entry | None:
        return reversal_of(self.reverse, self.limits)

    @property
    def has_likelihood(self) -> bool:
        return self.method == "ml" and self.correlations == "pearson"

    @property
    def turn(self) -> str:
        """The rotation that applies."""
        return self.rotation or (
            "target" if self.target else "none" if self.sparsity else "oblimin"
        )

    def conflicts(self) -> list[Finding]:
        names, chosen = self.factor_names, self.chosen
        problems = super().conflicts()
        problems += [
            Finding("factors-count", {"key": key, "count": len(given), "choose": chosen})
            for key, given in {"factor_names": names, "target": self.target}.items()
            if given and len(given) != chosen
        ]
        if chosen and self.k and chosen not in self.k:
            problems.append(Finding("setting-choose", {"choose": chosen, "k": self.k}))
        problems += self.lacking({"strength": "sparsity"})
        problems += reversal_conflicts(self.reverse, self.limits)
        clashes = {
            "factors-same-names": len(set(names) - {""}) < len(names) - names.count(""),
            "factors-target": bool(self.target) != (self.turn == "target"),
            "factors-kaiser": self.kaiser is not None and self.turn not in ITERATED,
            "sparsity-alone": self.sparsity and (self.turn != "none" or self.method != "ml"),
            "factors-component-scores": self.method == "pca" and self.scoring == "bartlett",
        }
        return problems + [Finding(code) for code, holds in clashes.items() if holds]
