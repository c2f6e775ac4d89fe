"""A function of the predictors: a bias, straight lines, and groups of Gaussian units."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from latentia.data.predictors import Coding
from latentia.engine.protocols import Floats
from latentia.models.rbf.basis import Powers, blocks
from latentia.models.rbf_lpa.inputs import InputSpace, Warp


class Group(NamedTuple):
    """Units of one width that see the same predictors. Without a width, their regressors."""

    predictors: tuple[int, ...]
    width: float
    centres: Floats  # (units, coordinates)
    weights: Floats  # (units or regressors, outputs)
    means: Floats  # of the weighted sums in training, which are taken off
    is_gap: bool = False  # the regressor is whether the predictor is missing

    def outputs(self, space: InputSpace, x: Floats) -> Floats:
        if not self.width:
            return space.lines(x, self.predictors, self.is_gap) @ self.weights - self.means
        hidden = activations(space.points(x, self.predictors), self.centres, self.width)
        outputs = hidden @ self.weights - self.means
        outputs[space.coding.new_gaps(x, self.predictors)] = 0
        return outputs


@dataclass(frozen=True, eq=False)
class Network:
    """Its outputs are the bias plus those of its groups."""

    space: InputSpace
    bias: Floats
    groups: tuple[Group, ...]

    @property
    def n_units(self) -> int:
        return sum(len(group.centres) for group in self.groups)

    @property
    def predictors(self) -> tuple[int, ...]:
        return tuple(sorted({i for group in self.groups for i in group.predictors}))

    def outputs(self, x: Floats) -> Floats:
        """Shape (rows, outputs)."""
        outputs = np.tile(self.bias, (len(x), 1))
        for rows in blocks(len(x), self.n_units):
            for group in self.groups:
                outputs[rows] += group.outputs(self.space, x[rows])
        return outputs

    def curved_part(self) -> "Network | None":
        """The units and the gaps' steps, if there are any."""
        groups = tuple(group for group in self.groups if group.width or group.is_gap)
        return replace(self, groups=groups) if groups else None

    def record(self) -> dict[str, Any]:
        groups = [group._asdict() for group in self.groups]
        return {"warps": self.space.warps, "bias": self.bias, "groups": groups}

    @classmethod
    def from_record(cls, record: dict[str, Any], coding: Coding) -> "Network":
        space = InputSpace(coding, tuple(warp and Warp(*warp) for warp in record["warps"]))
        groups = (
            Group(
                tuple(group["predictors"]),
                group["width"],
                *(np.array(group[name], float) for name in ("centres", "weights", "means")),
                group["is_gap"],
            )
            for group in record["groups"]
        )
        return cls(space, np.array(record["bias"], float), tuple(groups))


@dataclass(frozen=True, eq=False)
class Basis:
    """What training weights: a constant, and then the outputs of each group in turn."""

    space: InputSpace
    groups: tuple[Group, ...]

    @property
    def size(self) -> int:
        return 1 + sum(len(group.means) for group in self.groups)

    def __call__(self, x: Floats) -> Floats:
        """Shape (features, rows)."""
        parts = [group.outputs(self.space, x).T for group in self.groups]
        return np.vstack([np.ones((1, len(x))), *parts])

    def network(self, coefficients: Floats) -> Network:
        """``coefficients`` has shape (outputs, features)."""
        ends = np.cumsum([1, *(len(group.means) for group in self.groups)])
        groups = (
            # A copy in C's order multiplies to the same last digit as one read back from a file.
            group._replace(weights=(group.weights @ own).copy(), means=group.means @ own)
            for group, own in zip(self.groups, np.split(coefficients.T, ends)[1:], strict=False)
        )
        return Network(self.space, coefficients[:, 0].copy(), tuple(groups))


def activations(points: Floats, centres: Floats, width: float) -> Floats:
    """Shape (rows, units)."""
    return Powers(points).activations(centres, np.array(width**-2))
