"""From the options of a transition model to its chain."""

from typing import Any, NamedTuple

import numpy as np

from latentia.engine.chain import Chain
from latentia.engine.mixture import Mixture
from latentia.engine.protocols import Family, Floats
from latentia.families.waves.by_wave import ByWave, EqualMeans
from latentia.families.waves.random_intercept import (
    AnswersIntercept,
    RandomIntercept,
    ScoresIntercept,
)
from latentia.gates.constant import ConstantGate
from latentia.gates.transitions import Moves, Transitions
from latentia.messages import SettingsError
from latentia.models.longitudinal.options import Invariance
from latentia.models.mixture.measurement import Measurement


class ChainOptions(NamedTuple):
    invariance: Invariance = "full"
    moves: Moves = "free"
    random_intercept: bool = False

    @property
    def is_plain(self) -> bool:
        """Whether the waves are just so many more rows to the measurement."""
        return self.invariance == "full" and not self.random_intercept

    def refusal(self, measurement: Measurement, n_waves: int) -> str | None:
        """The code of what keeps these options from these items."""
        kinds = set(measurement.kinds)
        if self.moves == "stationary" and n_waves == 2:
            return "panel-one-step"
        if self.moves == "stationary" and self.invariance == "none":
            return "panel-stationary-free"
        if self.invariance == "means" and kinds != {"continuous"}:
            return "panel-means"
        if measurement.structure.variances == "varying" and "continuous" not in kinds:
            return "panel-variances"
        if self.random_intercept and self.invariance != "full":
            return "panel-intercept-free"
        if self.random_intercept and kinds not in ({"continuous"}, {"nominal"}):
            return "panel-intercept-kinds"
        return None

    def require_possible(self, measurement: Measurement, n_waves: int) -> None:
        if code := self.refusal(measurement, n_waves):
            raise SettingsError(code)

    def chain(self, measurement: Measurement, k: int, n_waves: int) -> Chain[Transitions]:
        plain: Any = measurement.family(k)
        family: Family = plain
        if self.random_intercept:
            shifted = ScoresIntercept if measurement.continuous else AnswersIntercept
            family = shifted(plain, len(measurement.names))
        elif self.invariance != "full":
            family = (EqualMeans if self.invariance == "means" else ByWave).of(plain, n_waves)
        return Chain(Transitions(k, n_waves, self.moves), family, Mixture(ConstantGate(k), plain))


def wave_parameters(chain: Chain, theta: Floats) -> list[Any]:
    """The plain family's parameters at each wave, where any trait is zero."""
    params = chain.unpack(theta)[1]
    if isinstance(chain.family, ByWave):
        return params
    return [params.base if isinstance(chain.family, RandomIntercept) else params] * chain.n_waves


def at_wave(chain: Chain, theta: Floats, t: int, shares: Floats) -> Floats:
    """The packed parameters of the plain mixture that has wave ``t``'s measurement."""
    logs = np.log(np.broadcast_to(shares, (len(theta), chain.n_components)))
    return chain.plain.pack(logs, wave_parameters(chain, theta)[t])
