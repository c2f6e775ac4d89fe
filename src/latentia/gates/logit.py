"""Multinomial logistic regression, with the last component as the reference, on complete rows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from latentia.engine.algebra import linear_pass, softmax_in_place
from latentia.engine.protocols import Floats, Integers, Pass


@dataclass(frozen=True)
class LogitGate:
    """Parameters have shape (starts, components, 1 + predictors), the intercept first."""

    n_components: int
    n_predictors: int

    @property
    def n_parameters(self) -> int:
        return (self.n_components - 1) * (1 + self.n_predictors)

    def prepare(self, rows: Floats) -> Floats:
        return np.vstack([np.ones((1, len(rows)), rows.dtype), rows.T]).copy()

    def pack(self, coefficients: Floats) -> Floats:
        return (coefficients[:, :-1] - coefficients[:, -1:]).reshape(len(coefficients), -1)

    def unpack(self, theta: Floats) -> Floats:
        padded = np.hstack([theta, np.zeros((len(theta), 1 + self.n_predictors))])
        return padded.reshape(len(theta), self.n_components, -1)

    def natural(self, coefficients: Floats) -> Floats:
        return coefficients

    def forward(self, natural: Floats, features: Floats) -> Pass:
        logs, collect = linear_pass(natural, features)
        priors = logs.copy()
        logs -= softmax_in_place(priors)[:, None]
        return Pass(logs, lambda r: collect(r - priors * r.sum(axis=1, keepdims=True)))

    def row_statistics(self, natural: Floats, rows: Floats, members: Floats) -> Floats:
        """Each row's own, as a batch of starts."""
        features = self.prepare(rows)
        priors = np.exp(self.forward(natural, features).log_density[0])
        return (members - priors * members.sum(axis=0)).T[..., None] * features.T[:, None]

    def score(self, coefficients: Floats, statistics: Floats) -> Floats:
        return statistics[:, :-1].reshape(len(statistics), -1)


class TiedLogits(ABC):
    """Several multinomial regressions that share coefficients. Parameters stay packed."""

    @property
    @abstractmethod
    def n_components(self) -> int: ...

    @property
    @abstractmethod
    def places(self) -> Integers:
        """The parameter behind each coefficient, the intercept first; -1 where that is zero."""

    @property
    def n_parameters(self) -> int:
        return int(self.places.max()) + 1

    def prepare(self, rows: Floats) -> Floats:
        return self._logit.prepare(rows)

    def pack(self, theta: Floats) -> Floats:
        return theta

    def unpack(self, theta: Floats) -> Floats:
        return theta

    def natural(self, theta: Floats) -> Floats:
        return np.pad(theta, ((0, 0), (0, 1)))[:, self.places]

    def score(self, theta: Floats, statistics: Floats) -> Floats:
        scores = np.zeros((self.n_parameters + 1, len(statistics)))
        np.add.at(scores, self.places.ravel(), statistics.reshape(len(statistics), -1).T)
        return scores[:-1].T

    def without_slopes(self, base: Floats) -> Floats:
        """From the packed intercepts, which come first."""
        return np.pad(base, ((0, 0), (0, self.n_parameters - base.shape[1])))

    @cached_property
    def _logit(self) -> LogitGate:
        return LogitGate(self.n_components, self.places.shape[-1] - 1)
