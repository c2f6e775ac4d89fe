"""What a structural model found. Groups count from 0."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from latentia.analyses.mixture.relations.results import Regressor
from latentia.inference.parameters import Parameter
from latentia.messages import FitError
from latentia.models.sem.estimates import SEMEstimate, sem_parameters
from latentia.models.sem.estimator import SEM
from latentia.models.sem.fit import ModelTest, SEMFit
from latentia.models.sem.indices import SEMIndices, indices_of, residuals_of
from latentia.models.sem.invariance import Invariance
from latentia.models.sem.modification import Modification, modifications
from latentia.models.sem.problem import SEMProblem
from latentia.models.sem.reliability import Validity, validity_of
from latentia.models.sem.specification.table import ParameterTable
from latentia.study.records import INLINE, Record

MOST_LISTED = 10


class ResidualCorrelation(NamedTuple):
    first: str
    second: str
    group: int
    value: float


class RivalModel(NamedTuple):
    """Another model of the same items. ``difference`` tests the narrower of the two against the
    wider, if one is nested in the other. Without ``fit`` it could not be estimated."""

    name: str
    fit: SEMIndices | None = None
    admissible: bool = False
    difference: ModelTest | None = None


@dataclass(frozen=True, kw_only=True)
class SEMSolution:
    """The first fields follow from the model alone."""

    estimator: str
    observed: Sequence[str]
    factors: Sequence[str]
    ordered: Sequence[str]
    groups: Sequence[str]
    admissible: bool
    fit: SEMIndices
    estimates: Sequence[SEMEstimate]
    terms: Mapping[str, Regressor] = field(default_factory=dict)
    group_sizes: Sequence[int] = ()
    has_gaps: bool = False
    intervals: str = "delta"  # of the defined effects; or "bootstrap" or "monte-carlo"
    draws: int = 0
    validity: Sequence[Validity] = ()
    residuals: Sequence[ResidualCorrelation] = ()  # the largest, as are the next
    modifications: Sequence[Modification] = ()

    @classmethod
    def of(cls, model: SEM, **more: object) -> "SEMSolution":
        own = {
            "groups": model.groups_,
            "ordered": list(model.bounds_),
            "admissible": model.admissible_,
        }
        names = {
            "estimator": model.estimator,
            "observed": model.observed_,
            "factors": model.factors_,
        }
        return cls(fit=model.indices_, estimates=model.estimates_, **own | names | more)  # ty: ignore

    @classmethod
    def examined(cls, model: SEM, fit: SEMFit, **more: object) -> "SEMSolution":
        return cls.of(
            model,
            group_sizes=[round(moments.n) for moments in fit.data.moments] if model.groups_ else (),
            draws=model.n_draws_,
            validity=[validity_of(fit, g) for g in fit.structure.groups if fit.table.first_order],
            residuals=_largest_residuals(fit) if fit.df > 0 else (),
            modifications=modifications(fit)[:MOST_LISTED],
            **more,
        )

    def rows(self, *kinds: str, group: int | None = None) -> list[SEMEstimate]:
        """Without what is fixed at zero."""
        rows = (row for row in self.estimates if row.kind in kinds and group in (None, row.group))
        return [row for row in rows if row.free or row.estimate or row.kind == "defined"]


@dataclass(frozen=True, kw_only=True)
class StructuralRecord(Record):
    """Of any analysis that reports one structural model."""

    solution: SEMSolution = field(metadata=INLINE)
    rivals: Sequence[RivalModel] = ()
    invariance: Invariance | None = None
    compared: Sequence[tuple[str, int]] = ()  # the groups of the invariance tests, and their sizes

    def parameters(self) -> Iterator[Parameter]:
        return sem_parameters(self.solution.estimates, bool(self.solution.groups))


@dataclass(frozen=True, kw_only=True)
class SEMRecord(StructuralRecord):
    step: str | None = None  # of invariance, that the reported model has
    equal_paths: ModelTest | None = None  # in all groups


def rival_of(name: str, problem: SEMProblem, table: ParameterTable, fit: SEMFit) -> RivalModel:
    try:
        other = problem.fit(table)
    except FitError:
        return RivalModel(name)
    wider, narrower = sorted((fit, other), key=lambda one: one.df)
    is_tested = not (other.improprieties or fit.improprieties) and narrower.is_nested_in(wider)
    indices = indices_of(other, problem.baseline, like=fit)
    return RivalModel(
        name, indices, not other.improprieties, narrower.against(wider) if is_tested else None
    )


def _largest_residuals(fit: SEMFit) -> list[ResidualCorrelation]:
    names, (i, j) = fit.table.observed, np.triu_indices(len(fit.table.observed), 1)
    left = np.array([group.correlations[i, j] for group in residuals_of(fit)])
    groups, pairs = np.unravel_index(np.argsort(-np.abs(left), axis=None)[:MOST_LISTED], left.shape)
    return [
        ResidualCorrelation(names[i[pair]], names[j[pair]], int(g), float(left[g, pair]))
        for g, pair in zip(groups, pairs, strict=True)
    ]
