"""A normal trait that a person keeps at all waves, and that shifts each item by its loading."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from scipy.special import log_softmax

from latentia.engine.protocols import Booleans, Floats, Integers, Pass
from latentia.families.boundary import SMALLEST_PROBABILITY, off_zero
from latentia.families.categorical import Categorical
from latentia.families.diagonal_gaussian import DiagonalGaussian, DiagonalParams

BaseT = TypeVar("BaseT", Categorical, DiagonalGaussian)


class Shifted(NamedTuple):
    base: Any  # where the trait is zero
    loadings: Floats  # (starts, components, items), alike in all components


@dataclass(frozen=True)
class RandomIntercept(ABC, Generic[BaseT]):
    """The trait takes ``n_nodes`` equally spaced values, out to ``reach`` on either side.

    The natural parameters and statistics have a component for each node and class.
    """

    base: BaseT
    n_items: int
    n_nodes: int = 15
    reach: float = 4.5

    @cached_property
    def nodes(self) -> Floats:
        return np.linspace(-self.reach, self.reach, self.n_nodes)

    @cached_property
    def log_nodes(self) -> Floats:
        return log_softmax(-(self.nodes**2) / 2)

    @property
    def n_components(self) -> int:
        return self.base.n_components

    @property
    def n_parameters(self) -> int:
        return self.base.n_parameters + self.n_items

    def prepare(self, rows: Floats) -> Floats:
        return self.base.prepare(rows)

    def neutral(self) -> Shifted:
        return self.unpack(np.zeros((1, self.n_parameters)))

    def pack(self, params: Shifted) -> Floats:
        return np.hstack([self.base.pack(params.base), params.loadings[:, 0]])

    def unpack(self, theta: Floats) -> Shifted:
        loadings = theta[:, None, -self.n_items :].repeat(self.n_components, axis=1)
        return Shifted(self.base.unpack(theta[:, : -self.n_items]), loadings)

    def natural(self, params: Shifted) -> Floats:
        return self.base.natural(self.at_nodes(params))

    def forward(self, natural: Floats, features: Floats) -> Pass:
        return self.base.forward(natural, features)

    def valid(self, params: Shifted) -> Booleans:
        return self.base.valid(params.base) & np.isfinite(params.loadings).all(axis=(1, 2))

    def spurious(self, params: Shifted, sizes: Floats) -> Booleans:
        return self.base.spurious(params.base, sizes)

    def pinned(self, params: Shifted) -> Booleans:
        return np.r_[self.base.pinned(params.base), np.zeros(self.n_items, dtype=bool)]

    def sample(self, params: Shifted, components: Integers, rng: np.random.Generator) -> Floats:
        return self.base.sample(self.at_nodes(params), components, rng)

    def flattened(self, params: Shifted) -> Floats:
        return self.base.pack(params.base)

    def lifted(self, plain: Floats, rng: np.random.Generator) -> Floats:
        """Loadings of zero would stay so."""
        size = rng.uniform(0.2, 0.8, (len(plain), 1))
        return np.hstack([plain, size * rng.normal(0.7, 0.7, (len(plain), self.n_items))])

    @abstractmethod
    def at_nodes(self, params: Shifted) -> Any:
        """The parameters of the base, with a component for each node and class."""

    @abstractmethod
    def improve(self, params: Shifted, statistics: Floats) -> Shifted: ...

    @abstractmethod
    def score(self, params: Shifted, statistics: Floats) -> Floats: ...

    @abstractmethod
    def trait_information(self, params: Shifted) -> float:
        """The most that one wave's answers can say of the trait, as a precision."""

    def _by_node(self, values: Floats) -> Floats:
        return values.reshape(len(values), self.n_nodes, self.n_components, -1)

    def _shifts(self, loadings: Floats) -> Floats:
        """Shape (starts, nodes, components, items)."""
        return self.nodes[:, None, None] * loadings[:, None]


class ScoresIntercept(RandomIntercept[DiagonalGaussian]):
    def at_nodes(self, params: Shifted) -> DiagonalParams:
        means = params.base.means[:, None] + self._shifts(params.loadings)
        variances = np.tile(params.base.variances, (1, self.n_nodes, 1))
        return DiagonalParams(means.reshape(variances.shape), variances)

    def improve(self, params: Shifted, statistics: Floats) -> Shifted:
        """A regression on the trait within classes, and then the base's step on what is left."""
        answered, sums, _ = self.base.moment_sums(self._by_node(statistics))
        nodes, weights = self.nodes[:, None, None], 1 / params.base.variances[:, None]
        centred = nodes - (nodes * answered).sum(1, keepdims=True) / (
            answered.sum(1, keepdims=True) + 1e-300
        )
        products, squares = (
            (part * weights).sum(axis=(1, 2)) for part in (centred * sums, centred**2 * answered)
        )
        loadings = (products / squares)[:, None].repeat(self.n_components, axis=1)
        rest = self._without_trait(loadings, statistics)
        return Shifted(self.base.improve(params.base, rest), loadings)

    def score(self, params: Shifted, statistics: Floats) -> Floats:
        answered, sums, _ = self.base.moment_sums(self._by_node(statistics))
        means = params.base.means[:, None] + self._shifts(params.loadings)
        residuals = (sums - answered * means) / params.base.variances[:, None]
        base = self.base.score(params.base, self._without_trait(params.loadings, statistics))
        return np.hstack([base, np.einsum("q,sqki->si", self.nodes, residuals)])

    def trait_information(self, params: Shifted) -> float:
        return float((params.loadings**2 / params.base.variances).sum(axis=-1).max())

    def _without_trait(self, loadings: Floats, statistics: Floats) -> Floats:
        return self.base.shifted(self._by_node(statistics), -self._shifts(loadings)).sum(axis=1)


class AnswersIntercept(RandomIntercept[Categorical]):
    """The trait adds its loading to the log odds of each answer against the one before."""

    def at_nodes(self, params: Shifted) -> Floats:
        chances = self._chances(params)
        return np.log(chances + 1e-300).reshape(len(chances), -1, chances.shape[-1])

    def improve(self, params: Shifted, statistics: Floats) -> Shifted:
        """A step of iterative scaling, and then one of Newton's, shortened so that it must gain."""
        categories, counts = self.base.categories, self._by_node(statistics)
        people, old = categories.totals(counts), np.exp(params.base)
        chances = self._chances(params)
        expected = (people * chances).sum(axis=1)
        least = SMALLEST_PROBABILITY * old
        new = old * (counts.sum(axis=1) + least) / (expected + least)
        # An answer that is next to impossible where the trait is zero may be common further out.
        overall = self._overall(chances) + 1e-300
        new = off_zero(overall, overall * new / categories.totals(new) / old) * old / overall
        logs = np.log(new / categories.totals(new) + 1e-300)

        chances = self._chances(Shifted(logs, params.loadings))
        deviations = categories.code - categories.totals(chances * categories.code)
        slope = self._by_item(self.nodes, counts * deviations)
        step = slope / (self._by_item(self.nodes**2, people * chances * deviations**2) + 1e-9)
        widest = np.abs(step) * self.reach * (np.array(self.base.levels) - 1) + 1e-300
        return Shifted(logs, params.loadings + (step * np.log1p(widest) / widest)[:, None])

    def score(self, params: Shifted, statistics: Floats) -> Floats:
        categories, counts = self.base.categories, self._by_node(statistics)
        chances = self._chances(params)
        residuals = counts - chances * categories.totals(counts)
        # Residuals add up to no people, so the base's score hands them back.
        base = self.base.score(params.base, residuals.sum(axis=1))
        return np.hstack([base, self._by_item(self.nodes, residuals * categories.code)])

    def trait_information(self, params: Shifted) -> float:
        return float(((params.loadings[0, 0] * (np.array(self.base.levels) - 1)) ** 2).sum() / 4)

    def pinned(self, params: Shifted) -> Booleans:
        overall = np.log(self._overall(self._chances(params)) + 1e-300)
        return super().pinned(params._replace(base=overall))

    def _overall(self, chances: Floats) -> Floats:
        """Each class's chances, whatever the trait."""
        return np.einsum("q,sqkc->skc", np.exp(self.log_nodes), chances)

    def _chances(self, params: Shifted) -> Floats:
        categories = self.base.categories
        tilts = self._shifts(params.loadings[:, :1, categories.item] * categories.code)
        weights = np.exp(params.base)[:, None] * np.exp(tilts)
        return weights / categories.totals(weights)

    def _by_item(self, weights: Floats, values: Floats) -> Floats:
        sums = np.einsum("q,sqkc->sc", weights, values)
        return np.add.reduceat(sums, self.base.categories.first, axis=-1)
