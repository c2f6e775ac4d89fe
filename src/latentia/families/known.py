"""A column that gives some rows' component away."""

from dataclasses import dataclass

import numpy as np

from latentia.engine.algebra import linear_pass
from latentia.engine.protocols import Floats, Integers, Pass
from latentia.families.fixed import Fixed

# Beyond any density that the indicators could set against it, so the label always decides.
RULED_OUT = -1e30


@dataclass(frozen=True)
class Known(Fixed):
    """Rows hold a component's number, or NaN if it is unknown. There is nothing to estimate."""

    def prepare(self, rows: Floats) -> Floats:
        other = (np.arange(self.n_components)[:, None] != rows.T) & ~np.isnan(rows.T)
        return other.astype(rows.dtype)

    def unpack(self, theta: Floats) -> Floats:
        return np.tile(np.eye(self.n_components), (len(theta), 1, 1))

    def forward(self, natural: Floats, features: Floats) -> Pass:
        return linear_pass(RULED_OUT * natural, features)

    def sample(self, params: Floats, components: Integers, rng: np.random.Generator) -> Floats:
        return components[:, None].astype(float)
