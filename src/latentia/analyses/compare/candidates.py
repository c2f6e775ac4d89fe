"""The models that compete, fitted through their public estimators."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from sklearn.base import clone

from latentia.analyses.compare.settings import CompareSettings
from latentia.analyses.mixture.choice import substantive
from latentia.data.arrays import columns_of
from latentia.engine.protocols import Floats
from latentia.engine.sample import Sample
from latentia.engine.search.multistart import Effort
from latentia.messages import FitError, LatentiaWarning
from latentia.models.factor.factor_analysis import FactorAnalysis
from latentia.models.factor.factor_mixture import FactorMixture
from latentia.models.irt.latent_traits import LatentTraits
from latentia.models.mixture.base import LatentMixture
from latentia.models.mixture.latent_classes import LatentClasses
from latentia.models.mixture.latent_profiles import LatentProfiles

MOST_MIXED = 3  # classes of a factor mixture, whose starts cost many times a profile model's
# For the folds. One broad race finds more maxima than several narrow ones, and in less time.
QUICK_EFFORT, QUICK_STARTS = Effort(30, 30, detours=0, retries=0, finalists=3), 10


@dataclass(frozen=True)
class CandidateModel:
    """An estimator with ``k`` classes, which is 1 for a pure continuum, and ``factors`` in each."""

    account: str
    k: int
    factors: int
    model: Any

    @property
    def key(self) -> tuple[str, int, int]:
        return self.account, self.k, self.factors

    @property
    def small(self) -> list[float]:
        """The shares of the fitted classes that are too small to count as types."""
        return self.model.weights_[~substantive(self.model.weights_)].tolist() if self.k > 1 else []

    @property
    def side(self) -> str:
        several = self.k - len(self.small) > 1
        return (("nothing", "continuum"), ("types", "both"))[several][self.factors > 0]


def candidates_by_kind(
    table: pd.DataFrame, categories: bool, factors: list[int], settings: CompareSettings
) -> Iterator[list[CandidateModel]]:
    """Each list holds models of one kind, from the smallest to the largest."""
    common: dict[str, Any] = {"keep_codes": tuple(settings.keep), "random_state": settings.seed}
    search: dict[str, Any] = common | {"n_starts": settings.starts}
    names, several = tuple(table.columns), [k for k in settings.k if k > 1]
    if categories:
        yield [CandidateModel("traits", 1, q, LatentTraits(q, **common)) for q in factors]
        yield [
            CandidateModel("classes", k, 0, LatentClasses(k, categorical=names, **search))
            for k in settings.k
        ]
        # Traits draw on the order of the answers, so classes must be allowed to as well.
        if table.nunique().max() > 2:
            yield [
                CandidateModel("ordered", k, 0, LatentClasses(k, ordinal=names, **search))
                for k in several
            ]
        return
    yield [CandidateModel("factors", 1, q, FactorAnalysis(q, "oblimin", **common)) for q in factors]
    yield [CandidateModel("profiles", k, 0, LatentProfiles(k, **search)) for k in settings.k]
    brief: dict[str, Any] = common | {"n_starts": max(settings.starts // 10, 5)}
    few = [k for k in several if k <= MOST_MIXED]
    for q in factors:
        yield [CandidateModel("mixture", k, q, FactorMixture(k, q, **brief)) for k in few]


def fitted(model: Any, table: pd.DataFrame, weights: Floats) -> bool:
    """Whether the model has a solution. Its findings stay in ``findings_``."""
    with warnings.catch_warnings(action="ignore", category=LatentiaWarning):
        try:
            model.fit(table, sample_weight=weights)
        except FitError:
            return False
    return True


def solved(
    kind: Sequence[CandidateModel], table: pd.DataFrame, weights: Floats, quickly: bool = False
) -> list[CandidateModel]:
    """Fitted copies of those of one kind that have a solution. Classes share one search."""
    copies = [replace(one, model=clone(one.model)) for one in kind]
    if isinstance(first := copies[0].model, LatentMixture):
        effort = QUICK_EFFORT if quickly and first.n_starts >= QUICK_EFFORT.random else None
        with warnings.catch_warnings(action="ignore", category=LatentiaWarning):
            models = first.fitted_copies([one.k for one in kind], table, weights, effort)
        return [replace(one, model=models[one.k]) for one in kind if one.k in models]
    for model in (one.model for one in copies if quickly):
        has_errors = hasattr(model, "se")
        model.set_params(
            **{"se": None} if has_errors else {"n_starts": min(model.n_starts, QUICK_STARTS)}
        )
    return [one for one in copies if fitted(one.model, table, weights)]


def row_logliks(model: Any, table: pd.DataFrame) -> Floats:
    with warnings.catch_warnings(action="ignore", category=LatentiaWarning):
        return model.score_samples(table)


def standardised_rows(model: LatentMixture, table: pd.DataFrame, weights: Floats) -> Sample:
    values = model.measurement_.encode(columns_of(table))[0]
    return Sample(model.measurement_.scale.standardise(values), weights=weights)
