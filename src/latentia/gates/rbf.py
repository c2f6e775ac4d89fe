"""The gate of RBF-LPA in training: a multinomial logit on the outputs of a hidden layer."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from scipy.linalg import helmert

from latentia.engine.protocols import Floats
from latentia.gates.logit import LogitGate


@dataclass(frozen=True)
class RBFGate(LogitGate):
    """``features`` takes rows, gaps allowed, to a row of ones and ``n_predictors`` more.

    The parameters are orthonormal contrasts of the components' coefficients, so that a penalty on
    their squares favours no component.
    """

    features: Callable[[Floats], Floats]

    @cached_property
    def contrasts(self) -> Floats:
        return helmert(self.n_components)

    def prepare(self, rows: Floats) -> Floats:
        return self.features(rows).astype(rows.dtype, copy=False)

    def pack(self, coefficients: Floats) -> Floats:
        return (self.contrasts @ coefficients).reshape(len(coefficients), -1)

    def unpack(self, theta: Floats) -> Floats:
        shape = len(theta), self.n_components - 1, 1 + self.n_predictors
        return self.contrasts.T @ theta.reshape(shape)

    def score(self, coefficients: Floats, statistics: Floats) -> Floats:
        return self.pack(statistics)
