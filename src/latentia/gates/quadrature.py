"""The gate of continuous traits: a normal distribution, as weights on evenly spaced nodes.

Even spacing beats Gauss-Hermite nodes here, because a long test's posteriors are narrow and lie
anywhere. The error falls as exp(−2π²σ²/h²), for posteriors of width σ and a spacing h.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import log_softmax

from latentia.engine.algebra import linear_pass
from latentia.engine.protocols import Floats, Integers, Pass

REACH = 6.0  # in standard deviations


def grid(n_traits: int, points: int, reach: float = REACH) -> Floats:
    """``points`` nodes along each axis, less the corners, where nobody is."""
    axes = np.meshgrid(*[np.linspace(-reach, reach, points)] * n_traits, indexing="ij")
    nodes = np.column_stack([axis.ravel() for axis in axes])
    return nodes[np.linalg.norm(nodes, axis=1) <= reach + 1e-9]


def normal_weights(nodes: Floats) -> Floats:
    weights = np.exp(-(nodes**2).sum(axis=1) / 2)
    return weights / weights.sum()


@dataclass(frozen=True, eq=False)
class QuadratureGate:
    """Standard normal in the first group. Rows hold the group, from 0, if there are several.

    Every other group has its own means and variances. Their parameters, shape (starts, groups − 1,
    2 × traits), are what they add to the coefficients of θ and θ² in the log-density.
    """

    nodes: Floats
    n_groups: int = 1

    @property
    def n_components(self) -> int:
        return len(self.nodes)

    @property
    def n_parameters(self) -> int:
        return (self.n_groups - 1) * self._powers.shape[1]

    def prepare(self, rows: Floats) -> Floats:
        if self.n_groups == 1:
            return np.ones((len(rows), 1), rows.dtype)
        return (np.arange(self.n_groups)[:, None] == rows.T).astype(rows.dtype)

    def chosen(self, rows: Floats) -> tuple[Integers, int]:
        """The one feature that each row has, and how many there are."""
        groups = rows if self.n_groups > 1 else np.zeros((len(rows), 1))
        return groups.astype(np.intp), self.n_groups

    def neutral(self) -> Floats:
        return self.unpack(np.zeros((1, self.n_parameters)))

    def pack(self, tilts: Floats) -> Floats:
        return tilts.reshape(len(tilts), self.n_parameters)

    def unpack(self, theta: Floats) -> Floats:
        return theta.reshape(len(theta), self.n_groups - 1, self._powers.shape[1])

    def natural(self, tilts: Floats) -> Floats:
        if self.n_groups == 1:
            return self._standard.repeat(len(tilts), axis=0)
        logs = np.zeros((len(tilts), self.n_components, self.n_groups))
        logs[..., 1:] = self._powers @ tilts.swapaxes(1, 2)
        return log_softmax(logs + self._standard, axis=1)

    def forward(self, natural: Floats, features: Floats) -> Pass:
        if self.n_groups == 1:
            return Pass(natural, lambda posteriors: posteriors @ features)
        return linear_pass(natural, features)

    def score(self, tilts: Floats, sizes: Floats) -> Floats:
        surplus = sizes - np.exp(self.natural(tilts)) * sizes.sum(axis=1, keepdims=True)
        return self.pack(surplus[..., 1:].swapaxes(1, 2) @ self._powers)

    def improve(self, tilts: Floats, sizes: Floats) -> Floats:
        """Move by the gap between the normal curves with the wanted and the present moments.

        That is the exact step but for the nodes' limited reach, and it rests at the exact maximum.
        """
        if self.n_groups == 1:
            return tilts
        return tilts + self._matching(sizes) - self._matching(np.exp(self.natural(tilts)))

    def moments(self, sizes: Floats) -> tuple[Floats, Floats]:
        """The means and variances, shape (starts, groups, traits), of weights on the nodes."""
        shares = (sizes / sizes.sum(axis=1, keepdims=True)).swapaxes(1, 2)
        means, squares = np.split(shares @ self._powers, 2, axis=2)
        return means, squares - means**2

    def _matching(self, sizes: Floats) -> Floats:
        means, variances = self.moments(sizes[..., 1:])
        return np.concatenate([means / variances, -0.5 / variances], axis=2)

    @cached_property
    def _standard(self) -> Floats:
        return np.log(normal_weights(self.nodes))[None, :, None]

    @cached_property
    def _powers(self) -> Floats:
        return np.hstack([self.nodes, self.nodes**2])
