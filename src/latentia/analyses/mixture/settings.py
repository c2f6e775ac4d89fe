"""The options that profiles and classes share."""

from collections.abc import Mapping
from math import inf
from typing import Any, Literal

from pydantic import field_validator, model_validator

from latentia.data.codebook.entry import Strict, listed
from latentia.data.keyboard import in_plain_digits
from latentia.data.limits import MOST_PARENTS, MOST_STARTS
from latentia.messages import Finding
from latentia.study.options import option
from latentia.study.settings import Count, Counts, Draws, Links, Names, Settings


class ClassSettings(Strict):
    """A class's name, and the means by which a refit recognises the class."""

    name: str = ""
    means: dict[str, float] = {}


class MixtureSettings(Settings):
    """The options that profiles and classes share."""

    USES_CLUSTER = True

    indicators: Names = option(..., "variables", "scores", chunks=True, min_length=1)
    k: Counts = option(
        [1, 2, 3, 4, 5, 6], "model", chunks=True, main=True, min_length=1, metavar="K"
    )
    choose: Count | None = option(None, "model", chunks=True, concluding=True, metavar="K")
    choose_by: Literal["bic", "heldout"] = option("bic", "search", chunks=["bic"])
    variances: Literal["equal", "varying"] = option("equal", "model", chunks=True)
    covariances: Literal["zero", "equal", "varying"] = option("zero", "model", chunks=True)
    dependence: Literal["none", "parent", "tree", "network"] = option(
        "none", "links", chunks=["none"]
    )
    pairs: Links = option([], "links", "links", chunks=True)
    edges: Links = option([], "links", "links", chunks=True)
    super_parent: str | None = option(None, "links", "column", chunks=True)
    max_parents: int = option(2, "links", ge=1, le=MOST_PARENTS)
    starts: int = option(100, "search", chunks=True, ge=1, le=MOST_STARTS)
    blrt: Draws = option(99, "search", metavar="DRAWS")
    se: Literal["robust", "observed"] = option("robust", "search", chunks=True)
    bootstrap: Draws = option(0, "search", metavar="DRAWS")
    predictors: Names = option([], "variables", "columns", chunks=True)
    group: str | None = option(None, "sample", "column")
    cluster_classes: Counts = option([], "sample", metavar="COUNT")
    missing_predictors: Literal["impute", "drop"] = option("impute", "relations", chunks=["drop"])
    cyclic: dict[str, float] = option({}, "types", "periods", chunks=True)
    reference: Count | None = option(None, "relations", chunks=True, concluding=True)
    baselines: dict[str, str | float] = option({}, "relations", "levels", chunks=True)
    skip_rbf_lpa: bool = option(False, "rbf-lpa", chunks=True)
    direct_effects: bool = option(False, "rbf-lpa", chunks=True)
    frozen: bool = option(False, "rbf-lpa", chunks=True)
    folds: int = option(5, "rbf-lpa", ge=0, le=20)
    bands: Draws = option(50, "rbf-lpa", metavar="DRAWS")
    outcomes: Names = option([], "variables", "columns", chunks=True)
    mediators: Names = option([], "relations", "scores")
    serial: bool = option(False, "relations")
    covariates: Names = option([], "relations", "columns")
    slopes: Literal["equal", "varying"] = option("equal", "relations")
    cutoff: Names = option([], "relations", "scores")
    cutoff_for: Counts = option([], "relations", concluding=True, metavar="NUMBER")
    classes: list[ClassSettings] = option(
        [], "model", "names", chunks=True, concluding=True, typed_as="class_names"
    )

    @model_validator(mode="before")
    @classmethod
    def _names_in_order(cls, values: dict[str, Any]) -> dict[str, Any]:
        """``class_names = [...]`` is short for classes that have names and no means."""
        if "class_names" not in values or "classes" in values:
            return values
        rest = {key: value for key, value in values.items() if key != "class_names"}
        return rest | {"classes": [{"name": name} for name in listed(values["class_names"])]}

    @field_validator("cyclic", mode="before")
    @classmethod
    def _positive_periods(cls, given: Any) -> dict[str, float]:
        if not isinstance(given, Mapping):
            raise ValueError("setting-cyclic")
        try:
            periods = {name: float(in_plain_digits(str(value))) for name, value in given.items()}
        except ValueError:
            raise ValueError("setting-cyclic") from None
        if not all(name and 0 < period < inf for name, period in periods.items()):
            raise ValueError("setting-cyclic")
        return periods

    @property
    def periods(self) -> Mapping[str, float]:
        return self.cyclic

    @property
    def class_names(self) -> list[str]:
        names = [one.name.strip() for one in self.classes]
        return names if any(names) else []

    @property
    def chosen(self) -> int | None:
        """Naming the classes also says how many there are."""
        return self.choose or len(self.class_names) or None

    @property
    def has_links(self) -> bool:
        return bool(self.dependence != "none" or self.pairs or self.edges or self.super_parent)

    @property
    def cross_validates(self) -> bool:
        """Whether there is a use for folds even without RBF-LPA."""
        return self.choose_by == "heldout"

    def conflicts(self) -> list[Finding]:
        problems, names = super().conflicts(), self.class_names
        if self.chosen and self.chosen not in self.k:
            problems.append(Finding("setting-choose", {"choose": self.chosen, "k": self.k}))
        if names and len(names) != self.chosen:
            problems.append(Finding("setting-names", {"count": len(names), "choose": self.chosen}))
        if len(set(filter(None, names))) < len(list(filter(None, names))):
            problems.append(Finding("setting-same-names"))
        if self.se == "observed" and self.is_complex:
            problems.append(Finding("setting-observed"))
        problems += self.zero_or({"folds": 2, "bootstrap": 20, "bands": 20})
        if self.se == "observed" and self.bootstrap:
            problems.append(Finding("setting-two-methods"))
        rbf_lpa_only = ["direct_effects", "frozen", "bands"]
        if not self.cross_validates:
            rbf_lpa_only.append("folds")
        for key in rbf_lpa_only if self.skip_rbf_lpa else ():
            if self.changes(key) and getattr(self, key):
                problems.append(Finding("setting-rbf-lpa-skipped", {"key": key}))
        needs = {
            **({} if self.mediators else {"reference": "predictors"}),
            **dict.fromkeys(["skip_rbf_lpa", *rbf_lpa_only], "predictors"),
            "missing_predictors": "predictors",
            "cluster_classes": "cluster",
            "choose_by": "folds",
            "covariates": "outcomes",
            "mediators": "outcomes",
            "serial": "mediators",
            "slopes": "covariates",
            "cutoff_for": "cutoff",
        }
        problems += self.lacking(needs)
        if self.cluster_classes and self.weights:
            problems.append(Finding("setting-two-level-weights"))
        if self.mediators and self.slopes == "varying":
            problems.append(Finding("mediation-slopes"))
        learned = self.dependence == "network" and not (self.pairs or self.edges)
        if self.changes("max_parents") and not learned:
            problems.append(Finding("setting-most-parents"))
        return problems
