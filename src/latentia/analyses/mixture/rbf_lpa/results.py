"""What RBF-LPA adds to the results of a study."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from latentia.engine.protocols import Floats
from latentia.inference.paired import Difference
from latentia.inference.parameters import Parameter, along, components, tabulated
from latentia.inference.roc import Area
from latentia.inference.uncertainty import Estimate
from latentia.study.records import INLINE


class Drift(NamedTuple):
    """How far stage 2 moved the profiles, in standard deviations and in people."""

    means: Floats
    average: float
    largest: float
    assignments_kept: float


@dataclass(frozen=True)
class NonlinearGain:
    """The ``verdict`` is "same" if no fold found a use for a hidden unit."""

    gain: Difference[float] = field(metadata=INLINE)
    verdict: str


@dataclass(frozen=True)
class RivalGain:
    """RBF-LPA minus the best of the logit, the spline logit and the forest, in log-likelihood.

    It is "better" only if it clearly beats each, so the ``rival`` is the best of those against
    which the verdict is least favourable.
    """

    rival: str
    gain: Difference[float] = field(metadata=INLINE)
    verdict: str


@dataclass(frozen=True)
class PredictorImportance:
    variable: str
    loss: Difference[float] = field(metadata=INLINE)


class MethodScores(NamedTuple):
    method: str
    r2: float
    loglik: float
    r2_minus_rbf_lpa: Difference[float]
    loglik_minus_rbf_lpa: Difference[float]


class BaselineComparison(NamedTuple):
    folds: int
    methods: Sequence[MethodScores]
    ceiling_r2: float
    for_membership: str
    for_scores: str
    nonlinear_gain: NonlinearGain
    importance: Sequence[PredictorImportance]
    best_rival: RivalGain | None = None
    rivals_beating_logit: Sequence[str] = ()  # and the profiles without predictors too


class CalibrationGroups(NamedTuple):
    """Groups of people by predicted probability, and the share of each that has the profile."""

    predicted: Floats
    observed: Floats
    lower: Floats
    upper: Floats


class ProfileAccuracy(NamedTuple):
    """Of held-out probabilities from the predictors alone, corrected for classification error."""

    auc: Area
    slope: Difference[float]
    predicted: float
    observed: float
    agreement: float  # Dice's, of the folds' members of this profile with the saved model's
    calibration: CalibrationGroups


class PredictorGrid(NamedTuple):
    """A predictor's categories, or else values ``x`` that cover it."""

    variable: str
    levels: Sequence[str] | None
    x: Floats | None

    @property
    def places(self) -> Sequence[str] | Sequence[float]:
        return (self.levels or []) if self.x is None else self.x.tolist()


@dataclass(frozen=True)
class MembershipCurve:
    grid: PredictorGrid = field(metadata=INLINE)
    probabilities: Estimate


class MembershipSurface(NamedTuple):
    across: PredictorGrid
    down: PredictorGrid
    probabilities: Floats


class MarginalEffect(NamedTuple):
    """Per ``sd`` of a number, or of each category against the first."""

    variable: str
    levels: Sequence[str] | None
    sd: float
    effects: Estimate


class ContributionSizes(NamedTuple):
    """Of the kept predictors, the largest first, over everyone or so many ``sampled`` people."""

    variables: Sequence[str]
    base: Floats
    mean_absolute: Floats  # (profiles, variables)
    exact: bool
    sampled: int | None


class CurvedTerm(NamedTuple):
    """Hidden units that see one predictor, or several together."""

    variables: Sequence[str]
    units: int


class RBFLPAFindings(NamedTuple):
    predictors: Sequence[str]
    kept: Sequence[str]
    units: int  # for each profile, rounded up
    penalty: float
    effective_parameters: float
    loglik: float
    direct_effects: bool
    frozen: bool
    drift: Drift
    comparison: BaselineComparison | None
    resamples: int
    curves: Sequence[MembershipCurve]
    marginal_effects: Sequence[MarginalEffect]
    surface: MembershipSurface | None
    contributions: ContributionSizes
    accuracy: Sequence[ProfileAccuracy] = ()
    curved: Sequence[CurvedTerm] = ()
    curved_direct: Sequence[CurvedTerm] = ()
    informative_gaps: Sequence[str] = ()  # the predictors whose absence predicts membership

    def parameters(self, k: int) -> Iterator[Parameter]:
        for name, levels, _, effects in self.marginal_effects:
            axes = along("variable", [name]), along("term", levels[1:] if levels else [None])
            yield from tabulated("marginal_effect", effects, components(k), *axes)
        sizes, variables = self.contributions.mean_absolute, self.contributions.variables
        axes = components(k), along("variable", variables)
        yield from tabulated("mean_absolute_contribution", sizes, *axes)
