"""What a study of transitions finds. Waves and classes are counted from 1."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from latentia.analyses.mixture.relations.results import Imputed, Regressor
from latentia.analyses.mixture.results import FullMixtureRecord, TestedFit
from latentia.analyses.waves.attrition import Attrition
from latentia.engine.protocols import Floats
from latentia.inference.parameters import Parameter
from latentia.inference.uncertainty import Estimate, Test
from latentia.models.longitudinal.transitions.estimates import TransitionEstimates
from latentia.models.longitudinal.transitions.specification import ChainOptions
from latentia.study.records import HIDDEN, INLINE

Hypothesis = Literal["invariance", "means", "variances", "stationarity"]


class WaveFits(NamedTuple):
    """One wave on its own."""

    wave: int
    n: int
    suggested: int
    models: Sequence[TestedFit]


class ChainFit(NamedTuple):
    structure: ChainOptions
    n_parameters: int
    loglik: float
    scaling_factor: float
    aic: float
    bic: float
    sabic: float
    design_bic: float


@dataclass(frozen=True)
class StructureTest:
    """``bic_gain`` is how much lower the BIC is without the constraint."""

    hypothesis: Hypothesis
    test: Test = field(metadata=INLINE)
    bic_gain: float


class CommonPath(NamedTuple):
    classes: Sequence[int]
    share: Estimate


class MoveEffect(NamedTuple):
    """On the odds of being in ``destination`` at ``wave``, and not in ``reference``.

    With an ``origin``, it holds for the people who come from there. A ``wave`` of None is any but
    the first.
    """

    term: Regressor
    wave: int | None
    origin: int | None
    destination: int
    reference: int
    log_odds: Estimate
    p: float


class MoveTest(NamedTuple):
    variable: str
    first_class: Test
    transitions: Test


class ChancesAt(NamedTuple):
    """The transitions if everybody had one ``value`` of a predictor."""

    variable: str
    value: str | float
    transitions: Floats


class MoveRegression(NamedTuple):
    method: Literal["three_step", "one_step"]
    effects: Sequence[MoveEffect]
    tests: Sequence[MoveTest]
    chances: Sequence[ChancesAt]


class MovePredictors(NamedTuple):
    """The first of the ``regressions`` is the one to report."""

    n: int
    by_origin: bool
    origin_test: Test | None  # if it made that choice
    regressions: Sequence[MoveRegression]
    imputed: Imputed | None


@dataclass(frozen=True, kw_only=True)
class TransitionRecord(FullMixtureRecord[TestedFit]):
    """Its ``indicators`` are the items, and a model's ``proportions`` the mean of all waves'."""

    waves: Sequence[Sequence[str]]
    structure: ChainOptions
    estimates: TransitionEstimates = field(metadata=INLINE)
    wave_entropies: Floats
    staying: Estimate  # at each step, and last at all of them
    paths: Sequence[CommonPath]
    by_wave: Sequence[WaveFits]
    structures: Sequence[ChainFit]
    structure_tests: Sequence[StructureTest]
    trait_gain: float  # in BIC, without the 2% of people whom a random intercept suits best
    wave_means: Floats | None  # (waves, classes, outputs), without invariance
    moves: MovePredictors | None
    attrition: Attrition
    means_and_sds: Floats = field(metadata=HIDDEN)  # of the scores, over all waves
    rows: Sequence[Parameter] = field(metadata=HIDDEN)

    def parameters(self) -> Iterator[Parameter]:
        yield from self.rows
        for regression in self.moves.regressions if self.moves else ():
            for (name, level, _), wave, origin, c, reference, estimate, _ in regression.effects:
                term = f"wave {wave or 'after the first'}" + (f" from {origin}" if origin else "")
                labels = c, f"{name}={level}" if level else name, f"{term} against {reference}"
                yield Parameter(f"{regression.method}_log_odds", *labels, *map(float, estimate))
        yield from self.relations.parameters(self.chosen)
