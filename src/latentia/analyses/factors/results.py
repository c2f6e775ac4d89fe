"""What a factor analysis found. Factors and items count from 0."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from latentia.engine.protocols import Floats, Integers
from latentia.inference.parameters import Parameter
from latentia.models.factor.adequacy import Adequacy, FitIndices
from latentia.models.factor.estimates import FactorEstimates
from latentia.study.records import HIDDEN, INLINE, EnumerationRecord, ModelFit


class AdjustedIndices(NamedTuple):
    """`FitIndices` of the adjusted test, to which Bartlett's correction does not apply."""

    df: int
    chi_square: float = np.nan
    p: float = np.nan
    rmsea: float = np.nan
    rmsea_lower: float = np.nan
    rmsea_upper: float = np.nan
    cfi: float = np.nan
    tli: float = np.nan


@dataclass(frozen=True, kw_only=True)
class FactorFit(ModelFit):
    design_bic: float
    unadjusted: FitIndices = field(metadata=INLINE)
    p: float  # the adjusted test's, which takes the place of the other in JSON
    p_unadjusted: float
    adjusted: AdjustedIndices | None
    rmsr: float
    explained: float
    heywood: Sequence[str]
    converged: bool

    @property
    def reported(self) -> AdjustedIndices:
        return self.adjusted or AdjustedIndices(self.unadjusted.df)


@dataclass(frozen=True)
class FactorChoice:
    by: str
    parallel: int
    supported: int


@dataclass(frozen=True, kw_only=True)
class ComparedChoice(FactorChoice):
    """With what Kaiser's rule and BIC would choose."""

    above_one: int
    bic: int | None


@dataclass(frozen=True)
class Eigenvalues:
    observed: Floats
    random: Floats


@dataclass(frozen=True)
class EigenvalueShares(Eigenvalues):
    shares: Floats
    cumulative: Floats


@dataclass(frozen=True, kw_only=True)
class FactorSolution:
    """All that follows from the model alone."""

    loadings: Floats
    structure: Floats
    factor_correlations: Floats
    oblique: bool
    communalities: Floats
    uniquenesses: Floats
    variances: Floats
    shares: Floats
    cumulative: Floats
    salient: float
    order: Integers  # of the items: by factor, then by loading
    members: Sequence[Sequence[int]]
    weak: Sequence[int]
    crossed: Sequence[int]


class ScoreCloud(NamedTuple):
    """People counted on a grid over the first two factors, so that no single row is kept."""

    x: Floats
    y: Floats
    counts: Floats


@dataclass(frozen=True, kw_only=True)
class ExaminedSolution(FactorSolution):
    alphas: Sequence[float]
    fit: FactorFit
    rotation: str
    kaiser: bool
    strength: float
    cloud: ScoreCloud | None


@dataclass(frozen=True, kw_only=True)
class BriefFactorRecord(EnumerationRecord[FactorFit]):
    """As much as a run in chunks reports."""

    indicators: Sequence[str]
    correlations: Floats
    choice: FactorChoice
    eigenvalues: Eigenvalues
    solution: FactorSolution

    def parameters(self) -> Iterator[Parameter]:
        solution = self.solution
        bare = solution.loadings, solution.uniquenesses, solution.factor_correlations
        return FactorEstimates(*bare).parameters(self.indicators)


@dataclass(frozen=True, kw_only=True)
class FactorRecord(BriefFactorRecord):
    choice: ComparedChoice
    eigenvalues: EigenvalueShares
    solution: ExaminedSolution
    adequacy: Adequacy
    gaps: str  # how incomplete rows entered the chosen solution
    # With standard errors, which are worked out only when they are asked for.
    estimates: Callable[[], FactorEstimates] = field(metadata=HIDDEN, compare=False, repr=False)

    @cached_property
    def with_errors(self) -> FactorEstimates:
        return self.estimates()

    def parameters(self) -> Iterator[Parameter]:
        return self.with_errors.parameters(self.indicators)
