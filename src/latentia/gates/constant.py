"""The gate of the classical mixtures: the same shares for everyone."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from latentia.engine.protocols import Floats, Pass


@dataclass(frozen=True)
class ConstantGate:
    """Parameters are log shares, shape (starts, components), packed as logits against the last."""

    n_components: int
    constant: ClassVar[bool] = True  # which the compiled E-step needs

    @property
    def n_parameters(self) -> int:
        return self.n_components - 1

    def prepare(self, rows: Floats) -> Floats:
        return np.ones((len(rows), 1), rows.dtype)

    def neutral(self) -> Floats:
        return np.full((1, self.n_components), -np.log(self.n_components))

    def pack(self, log_shares: Floats) -> Floats:
        return log_shares[:, :-1] - log_shares[:, -1:]

    def unpack(self, theta: Floats) -> Floats:
        logits = np.zeros((self.n_components, len(theta)))  # NumPy is slow along a short last axis
        logits[:-1] = theta.T
        logits -= logits.max(axis=0)
        return (logits - np.log(np.exp(logits).sum(axis=0))).T

    def natural(self, log_shares: Floats) -> Floats:
        return log_shares[..., None]

    def forward(self, natural: Floats, ones: Floats) -> Pass:
        """The statistics are the components' sizes."""
        return Pass(natural, lambda posteriors: posteriors @ ones)

    def row_statistics(self, natural: Floats, rows: Floats, members: Floats) -> Floats:
        """Each row's own, as a batch of starts."""
        return members.T[..., None]

    def improve(self, log_shares: Floats, statistics: Floats) -> Floats:
        sizes = statistics[..., 0]
        return np.log(sizes / np.einsum("ski->si", statistics))

    def score(self, log_shares: Floats, statistics: Floats) -> Floats:
        sizes = statistics[..., 0]
        return (sizes - np.exp(log_shares) * sizes.sum(axis=1, keepdims=True))[:, :-1]
