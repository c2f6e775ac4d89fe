"""What a study of profiles or classes finds. docs/outputs.md explains the fields."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from latentia.analyses.mixture.clusters.results import ClusterClasses, TwoLevelFit
from latentia.analyses.mixture.groups.results import GroupSimilarity
from latentia.analyses.mixture.rbf_lpa.results import RBFLPAFindings
from latentia.analyses.mixture.relations.results import Cutoff, Relations
from latentia.engine.protocols import Floats
from latentia.inference.blrt import BLRT
from latentia.inference.classification import Classification
from latentia.inference.lmr import LMR
from latentia.inference.parameters import Parameter, along, components, tabulated
from latentia.inference.uncertainty import Estimate
from latentia.models.mixture.estimates import ComponentEstimates, ConditionalTable, MomentEstimates
from latentia.study.records import HIDDEN, INLINE, OPTIONAL, EnumerationRecord, ModelFit


@dataclass(frozen=True, kw_only=True)
class MixtureFit(ModelFit):
    caic: float
    awe: float
    icl: float
    entropy: float
    proportions: Floats
    means: Floats  # (classes, outputs)
    converged: bool
    starts: int
    replicated: int
    design_bic: float
    log10_bayes_factor: float
    model_probability: float


class IndependentFit(NamedTuple):
    loglik: float
    n_parameters: int
    bic: float


class Graph(NamedTuple):
    """The links between indicators, and the fit of the same K without them."""

    edges: Sequence[tuple[str, str]]
    independent: IndependentFit | None


@dataclass(frozen=True, kw_only=True)
class TestedFit(MixtureFit):
    counts: Sequence[int]
    finished: int
    discarded: int
    graph: Graph | None = field(metadata=INLINE)
    vlmr_p: float
    lmr_p: float
    blrt_p: float
    scaling_factor: float
    vlmr: LMR | None
    blrt: BLRT | None
    cluster_classes: int | None = field(default=None, metadata=OPTIONAL)  # 1 beside two-level fits


class HeldOutFit(NamedTuple):
    k: int
    loglik: float


class LowestCriteria(NamedTuple):
    """The K at which each is lowest."""

    aic: int
    bic: int
    sabic: int
    caic: int
    awe: int
    icl: int
    design_bic: int


class Choice(NamedTuple):
    by: str
    heldout: Sequence[HeldOutFit] | None
    suggested: int
    design_effect: float
    lowest: LowestCriteria
    passed_over: Sequence[int]
    criteria_disagree: bool
    still_falling: bool


class Strays(NamedTuple):
    """Classes and the file's rows are counted from 1."""

    k: int
    count: int
    untested: Sequence[int]
    classes: Sequence[int]
    straight: int
    rows: Sequence[int]


class ClassificationQuality(NamedTuple):
    counts: Sequence[int]
    estimated_shares: Floats
    assigned_shares: Floats
    average_posteriors: Floats
    errors: Floats
    odds_correct: Floats

    @classmethod
    def of(cls, classes: Classification, counts: Sequence[int]) -> "ClassificationQuality":
        return cls(counts, *(getattr(classes, name) for name in cls._fields[1:]))


@dataclass(frozen=True)
class ClassEstimates:
    se: str
    resamples: int | None = field(metadata=OPTIONAL)
    shares: Estimate
    moments: MomentEstimates | None = field(metadata=INLINE)
    rates: Estimate | None = field(metadata=OPTIONAL)
    probabilities: Estimate | None = field(metadata=OPTIONAL)
    conditional: Sequence[ConditionalTable] | None = field(metadata=OPTIONAL)


class ContinuumCheck(NamedTuple):
    substantive: int
    judged_at: int | None
    share: float
    threshold: float
    profiles_bic: float
    one_factor_bic: float
    one_normal_bic: float
    residual_correlations: Floats
    unsettled_pairs: int


class ClassIndicator(NamedTuple):
    name: str
    kind: str
    stated: bool
    n: int
    levels: Sequence[str]
    counts: Sequence[int]
    weighted: Sequence[float] | None = None  # the counts, with any sampling weights


class ClassifierAccuracy(NamedTuple):
    folds: int
    confusion: Floats
    recall: Floats
    accuracy: float
    majority: float


class KnownClasses(NamedTuple):
    column: str
    labelled: int
    classifier: ClassifierAccuracy | None


FitT = TypeVar("FitT", bound=MixtureFit, covariant=True)
TestedT = TypeVar("TestedT", bound=TestedFit, covariant=True)


@dataclass(frozen=True, kw_only=True)
class MixtureRecord(EnumerationRecord[FitT]):
    """The fit of each K, and the choice among them."""

    indicators: Sequence[str]
    outputs: Sequence[str]  # what a class has a mean of: scores and counts, then each category
    choice: Choice
    class_names: Sequence[str]

    def parameters(self) -> Iterator[Parameter]:
        classes, fit = components(self.chosen), self.chosen_fit
        yield from tabulated("share", fit.proportions, classes)
        yield from tabulated("mean", fit.means, classes, along("variable", self.outputs))


@dataclass(frozen=True, kw_only=True)
class FullMixtureRecord(MixtureRecord[TestedT]):
    strays: Strays | None
    classification: ClassificationQuality
    solution: ClassEstimates
    continuum: ContinuumCheck | None = None
    relations: Relations = field(default=Relations(), metadata=INLINE)
    cutoffs: Sequence[Cutoff] = ()
    groups: GroupSimilarity | None = field(default=None, metadata=INLINE)
    two_level: ClusterClasses | None = field(default=None, metadata=OPTIONAL)
    two_level_models: Sequence[TwoLevelFit] = field(default=(), metadata={"extends": "models"})
    rbf_lpa: RBFLPAFindings | None = field(default=None, metadata={"key": "network"})
    # Profiles have neither, and do not show them.
    items: Sequence[ClassIndicator] = field(default=(), metadata=HIDDEN)
    known: KnownClasses | None = field(default=None, metadata=HIDDEN)

    @property
    def continuous(self) -> Sequence[str]:
        """The indicators that have means and variances."""
        moments = self.solution.moments
        return self.outputs[: moments.means.value.shape[1]] if moments else []

    @property
    def counted(self) -> list[str]:
        return [item.name for item in self.items if item.kind == "count"]

    @property
    def categorical(self) -> list[ClassIndicator]:
        return [item for item in self.items if item.levels]

    @property
    def chosen_strays(self) -> Strays | None:
        """Unless the chosen solution absorbs them."""
        return self.strays if self.strays and self.strays.k == self.chosen else None

    @property
    def untested(self) -> list[int]:
        """The classes, counted from 0, that take no part in any comparison."""
        return [c - 1 for c in strays.untested] if (strays := self.chosen_strays) else []

    def parameters(self) -> Iterator[Parameter]:
        found = ComponentEstimates(*(getattr(self.solution, f) for f in ComponentEstimates._fields))
        levels = {item.name: item.levels for item in self.categorical}
        yield from found.parameters(self.continuous, self.counted, levels)
        yield from self.relations.parameters(self.chosen)
        yield from self.rbf_lpa.parameters(self.chosen) if self.rbf_lpa else ()
        yield from self.groups.parameters() if self.groups else ()
        yield from self.two_level.parameters() if self.two_level else ()
