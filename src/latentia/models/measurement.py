"""The measurement model: the indicators' family, and its parameters in the user's units."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from latentia.data.arrays import Column, numbers
from latentia.data.predictors import Nominal
from latentia.engine.protocols import Family, Floats
from latentia.families.categorical import Categorical
from latentia.families.diagonal_gaussian import DiagonalGaussian
from latentia.families.full_gaussian import FullGaussian
from latentia.families.product import Product
from latentia.families.regression import GaussianRegression, RegressionParams
from latentia.messages import Finding
from latentia.models.indicators import Levels, Scale

Variances = Literal["equal", "varying"]
Covariances = Literal["zero", "equal", "varying"]
Gaussian = DiagonalGaussian | FullGaussian


@dataclass(frozen=True)
class Structure:
    """What the profiles' covariance matrices have in common."""

    variances: Variances
    covariances: Covariances

    @property
    def pooled(self) -> "Structure":
        """The structure within this one in which profiles differ by their means alone."""
        return Structure("equal", "zero" if self.covariances == "zero" else "equal")

    def family(self, k: int, n_items: int, total: Floats | None = None) -> Gaussian:
        equal = self.variances == "equal"
        if self.covariances == "zero":
            return DiagonalGaussian(k, n_items, equal)
        total = np.eye(n_items) if total is None else total
        return FullGaussian(k, n_items, equal, self.covariances == "equal", total)


class Components(NamedTuple):
    """One solution in the user's units. The arrays of a kind that is absent have width zero."""

    means: Floats  # (components, continuous indicators)
    covariances: Floats
    probabilities: Floats  # (components, the categories of all categorical indicators)
    slopes: Floats  # (continuous indicators, regressors): the direct effects


@dataclass(frozen=True)
class Measurement:
    names: Sequence[str]
    levels: Levels
    scale: Scale
    structure: Structure

    @cached_property
    def continuous(self) -> list[int]:
        return [i for i, name in enumerate(self.names) if name not in self.levels]

    @cached_property
    def categorical(self) -> list[int]:
        return [i for i, name in enumerate(self.names) if name in self.levels]

    @property
    def outputs(self) -> list[str]:
        """What `expected` has columns for: the continuous indicators, then each category."""
        categories = [f"{name}={level}" for name, levels in self.levels.items() for level in levels]
        return [self.names[i] for i in self.continuous] + categories

    def family(self, k: int, total: Floats | None = None, regressors: int = 0) -> Family:
        """Direct effects read their ``regressors`` after the indicators, and are packed last."""
        blocks: dict[tuple[int, ...], Family] = {}
        if self.categorical:
            blocks[tuple(self.categorical)] = Categorical(k, tuple(map(len, self.levels.values())))
        if self.continuous:
            gaussian = self.structure.family(k, len(self.continuous), total)
            columns = *self.continuous, *range(len(self.names), len(self.names) + regressors)
            blocks[columns] = (
                GaussianRegression(gaussian, regressors, True) if regressors else gaussian
            )
        return (
            Product(tuple(blocks.values()), tuple(blocks))
            if len(blocks) > 1
            else blocks.popitem()[1]
        )

    def describe(self, params: Any, start: int = 0) -> Components:
        """Take one start's parameters to the user's units."""
        blocks, d = params if isinstance(params, list) else [params], len(self.continuous)
        probabilities = np.exp(blocks[0][start]) if self.categorical else None
        if probabilities is not None and not d:
            k = len(probabilities)
            return Components(
                np.empty((k, 0)), np.empty((k, 0, 0)), probabilities, np.empty((0, 0))
            )
        gaussian, slopes = blocks[-1], np.empty((d, 0))
        if isinstance(gaussian, RegressionParams):
            gaussian, slopes = gaussian.residual, gaussian.slopes[start, 0]
        means, covariances = (a[start] for a in self.structure.family(1, d).moments(gaussian))
        spread = self._continuous_scale.spread
        return Components(
            self._continuous_scale.restore(means),
            covariances * np.outer(spread, spread),
            np.empty((len(means), 0)) if probabilities is None else probabilities,
            slopes * spread[:, None],
        )

    def parameters(self, components: Components) -> tuple[Family, Any]:
        """Invert `describe`."""
        k, blocks = len(components.means), []
        if self.categorical:
            blocks.append(np.log(components.probabilities)[None])
        if self.continuous:
            scale = self._continuous_scale
            covariances = components.covariances / np.outer(scale.spread, scale.spread)
            family = self.structure.family(k, len(self.continuous))
            blocks.append(
                family.from_moments(scale.standardise(components.means)[None], covariances[None])
            )
            if components.slopes.size:
                slopes = np.tile(components.slopes / scale.spread[:, None], (1, k, 1, 1))
                blocks[-1] = RegressionParams(blocks[-1], slopes)
        family = self.family(k, regressors=components.slopes.shape[1])
        return family, blocks if len(blocks) > 1 else blocks[0]

    def expected(self, components: Components, probabilities: Floats) -> Floats:
        """Mix the components' means and category probabilities."""
        return probabilities @ np.hstack([components.means, components.probabilities])

    def observed(self, values: Floats) -> Floats:
        """Answers in the columns of `expected`."""
        dummies = [
            np.where(np.isnan(values[:, [i]]), np.nan, values[:, [i]] == np.arange(len(levels)))
            for i, levels in zip(self.categorical, self.levels.values(), strict=True)
        ]
        return np.hstack([values[:, self.continuous], *dummies])

    def encode(self, columns: Sequence[Column]) -> tuple[Floats, list[Finding]]:
        return encode(self.names, self.levels, columns)

    def decode(self, z: Floats) -> np.ndarray:
        """Take simulated rows to the user's units and the names of their categories."""
        values = self.scale.restore(z)
        named = values.astype(object) if self.levels else values
        for i, levels in zip(self.categorical, self.levels.values(), strict=True):
            named[:, i] = np.array(levels, dtype=object)[values[:, i].astype(int)]
        return named

    def record(self) -> dict[str, Any]:
        fields = {"indicators": self.names, "levels": self.levels}
        return fields | vars(self.scale) | vars(self.structure)

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Measurement":
        names = record["indicators"]
        scale = Scale(*(np.reshape(record[key], len(names)) for key in ("centre", "spread")))
        levels = {name: tuple(record["levels"][name]) for name in names if name in record["levels"]}
        return cls(names, levels, scale, Structure(record["variances"], record["covariances"]))

    def components_from(self, record: dict[str, Any]) -> Components:
        """Read back `Components._asdict`, whose empty arrays lose their shapes in JSON."""
        k, d = len(record["means"]), len(self.continuous)
        categories, regressors = sum(map(len, self.levels.values())), np.size(record["slopes"])
        shapes = (k, d), (k, d, d), (k, categories), (d, regressors // max(d, 1))
        fields = zip(Components._fields, shapes, strict=True)
        return Components(*(np.array(record[name], float).reshape(shape) for name, shape in fields))

    @cached_property
    def _continuous_scale(self) -> Scale:
        return Scale(self.scale.centre[self.continuous], self.scale.spread[self.continuous])


def encode(
    names: Sequence[str], levels: Levels, columns: Sequence[Column]
) -> tuple[Floats, list[Finding]]:
    """Take columns to numbers and category codes. An unseen category is a missing answer."""
    values, findings = [], []
    for name, column in zip(names, columns, strict=True):
        if name in levels:
            codes, found = Nominal(name, levels[name], (), has_gaps=True).encode(column)
            values.append(codes)
            findings += found
        else:
            values.append(numbers([column])[:, 0])
    return np.column_stack(values), findings
