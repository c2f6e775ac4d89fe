"""What a study of trajectories adds to the results of any mixture."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from latentia.analyses.mixture.results import FullMixtureRecord, TestedFit
from latentia.analyses.trajectories.absolute_fit import CurveFit
from latentia.analyses.waves.attrition import Attrition
from latentia.engine.protocols import Floats
from latentia.inference.parameters import Parameter
from latentia.inference.uncertainty import Estimate
from latentia.models.longitudinal.estimates import GrowthEstimates
from latentia.models.longitudinal.options import WaveKind
from latentia.models.longitudinal.specification import GrowthOptions


class StructureFit(NamedTuple):
    """A shape and variance structure, at the K where its BIC is lowest."""

    structure: GrowthOptions
    k: int
    n_parameters: int
    loglik: float
    bic: float


class ClassCurves(NamedTuple):
    """On the scale of the answers. The estimates have the classes on their first axis."""

    times: Floats
    smooth: Estimate
    at_waves: Estimate
    change: Estimate  # from the first wave to the last
    turns: Sequence[int | None]  # the wave, from 1, that is clearly above or below both ends
    observed: Floats  # each class's mean answer at each wave


class AnswerDensity(NamedTuple):
    """How many people gave about each value at each time. No two answers are linked."""

    times: Floats
    values: Floats
    counts: Floats


@dataclass(frozen=True, kw_only=True)
class TrajectoryRecord(FullMixtureRecord[TestedFit]):
    outcome: WaveKind
    structure: GrowthOptions
    structures: Sequence[StructureFit]
    growth: GrowthEstimates
    curves: ClassCurves
    density: AnswerDensity | None
    attrition: Attrition
    times: Sequence[float]  # at which the curves are described
    own_times: Floats | None  # each wave's mean and SD of the people's own
    curve_fit: CurveFit | None

    def parameters(self) -> Iterator[Parameter]:
        yield from self.growth.parameters(self.indicators)
        yield from super().parameters()
