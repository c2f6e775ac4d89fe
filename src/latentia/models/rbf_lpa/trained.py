"""A trained RBF-LPA: everything that predicting needs, and no respondent's row."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr

from latentia.data.predictors import Coding
from latentia.engine.algebra import softmax_in_place
from latentia.engine.mixture import Mixture
from latentia.engine.protocols import Floats
from latentia.engine.sample import Sample
from latentia.gates.constant import ConstantGate
from latentia.models.mixture.measurement import Components, Measurement
from latentia.models.rbf_lpa.network import Network
from latentia.models.rbf_lpa.normalised import NormalisedNetwork


@dataclass(frozen=True)
class TrainedRBFLPA:
    """Its methods take coded predictors ``x``, and indicators in the user's units."""

    coding: Coding
    gate: Network | NormalisedNetwork  # its outputs are the profiles' logits
    first_stage_gate: NormalisedNetwork
    measurement: Measurement
    components: Components
    curves: Network | None = None  # the curved direct effects, on the standardised indicators

    @property
    def n_components(self) -> int:
        return len(self.components.means)

    @property
    def kept(self) -> tuple[int, ...]:
        """The coded predictors that the gate sees."""
        return self.gate.predictors

    def priors(self, x: Floats) -> Floats:
        """Each row's probability of each profile, from its predictors alone."""
        softmax_in_place(priors := self._logits(x))
        return priors.T

    def expected(self, x: Floats) -> Floats:
        """E[y | x], in the columns that `Measurement.outputs` names."""
        expected = self.priors(x) @ self.components.outputs
        expected[:, : len(self.measurement.continuous)] += self._shifts(x)
        return expected

    def evaluate(self, x: Floats, values: Floats) -> tuple[Floats, Floats]:
        """Each row's posteriors given both, and its log p(y | x)."""
        scale, continuous = self.measurement.scale, self.measurement.continuous
        z, logits = scale.standardise(values), self._logits(x)
        z[:, continuous] -= self._shifts(x) / scale.spread[continuous]
        mixture, theta = self._profiles()
        joint = logits + mixture.log_densities(theta, Sample(z))
        logliks = softmax_in_place(joint) - softmax_in_place(logits)
        return joint.T, logliks + scale.log_jacobian(values)

    def sample(self, x: Floats, rng: np.random.Generator) -> np.ndarray:
        """The sampling output layer: draw a profile for each row, then indicators from it."""
        mixture, theta = self._profiles()
        z, continuous = mixture.sample(theta, self.priors(x), rng)[0], self.measurement.continuous
        z[:, continuous] += self._shifts(x) / self.measurement.scale.spread[continuous]
        return self.measurement.decode(z)

    def quantile(self, x: Floats, level: float) -> Floats:
        """The exact quantile of what `sample` draws for each continuous indicator, by bisection."""
        means, priors = self.components.means, self.priors(x)[:, None]
        sds = np.sqrt(np.diagonal(self.components.covariances, axis1=1, axis2=2))
        low = np.tile((means - 9 * sds).min(axis=0), (len(x), 1))
        width = (means + 9 * sds).max(axis=0) - low[0]
        for _ in range(40):
            width = width / 2
            below = (priors @ ndtr(((low + width)[:, None] - means) / sds))[:, 0] < level
            low += below * width
        return low + width / 2 + self._shifts(x)

    def record(self) -> dict[str, Any]:
        record = {
            "predictors": self.coding.record(),
            "kept": self.kept,
            "gate": self.gate.record(),
            "first_stage_gate": self.first_stage_gate.record(),
            "components": self.components.record(),
        }
        return record | {"curves": self.curves.record()} if self.curves else record

    @classmethod
    def from_record(cls, record: dict[str, Any], measurement: Measurement) -> "TrainedRBFLPA":
        coding = Coding.from_record(record["predictors"])
        components = measurement.components_from(record["components"])
        about = coding, tuple(record["kept"]), len(components.means)
        first = NormalisedNetwork.from_record(record["first_stage_gate"], *about)
        if "groups" in record["gate"]:
            gate = Network.from_record(record["gate"], coding)
        else:
            gate = NormalisedNetwork.from_record(record["gate"], *about)
        curves = Network.from_record(record["curves"], coding) if "curves" in record else None
        return cls(coding, gate, first, measurement, components, curves)

    def _profiles(self) -> tuple[Mixture[ConstantGate], Floats]:
        """Built from what is saved alone, so that a loaded model predicts identically."""
        unshifted = self.components._replace(slopes=self.components.slopes[:, :0])
        family, params = self.measurement.parameters(unshifted)
        mixture = Mixture(ConstantGate(self.n_components), family)
        return mixture, mixture.pack(mixture.gate.neutral(), params)

    def _logits(self, x: Floats) -> Floats:
        """Shape (profiles, rows). Stage 2 can do without a predictor only if training had gaps.

        Rows with any other gap go through the stage-1 gate, for which skipping is exact.
        """
        logits, novel = np.empty((self.n_components, len(x))), self.coding.new_gaps(x, self.kept)
        for rows, gate in (~novel, self.gate), (novel, self.first_stage_gate):
            if rows.any():
                logits[:, rows] = gate.outputs(x[rows]).T
        return logits

    def _shifts(self, x: Floats) -> Floats:
        slopes = self.components.slopes
        shifts = (self.coding.regressors(x) if slopes.size else x[:, :0]) @ slopes.T
        if self.curves:
            shifts += self.curves.outputs(x) * self.measurement.continuous_scale.spread
        return shifts
