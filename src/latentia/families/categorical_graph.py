"""Categorical indicators that form a Bayesian network within each component."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from string import ascii_letters
from typing import Any, NamedTuple

import numpy as np

from latentia.engine.algebra import linear_pass
from latentia.engine.categories import Categories, draw_codes
from latentia.engine.protocols import Booleans, Floats, Integers, Pass
from latentia.families import graph
from latentia.families.boundary import BOUNDARY
from latentia.families.categorical import Categorical
from latentia.families.elimination import Circuit, lay_out, run

MOST_CELLS = 4096  # of a table that summing out missing answers may build


class GraphFeatures(NamedTuple):
    cells: Floats  # one-hot, in the tables whose items a row has all answered
    circuit: Circuit | None  # for the other tables


@dataclass(frozen=True)
class CategoricalGraph(Categorical):
    """Each item has a distribution for each component and each combination of its parents' answers.

    Those distributions lie side by side as independent items' do, and are estimated as they are.
    """

    parents: graph.Parents

    @cached_property
    def categories(self) -> Categories:
        rows = [math.prod(shape[:-1]) for shape in self._shapes]
        return Categories(np.repeat(self.levels, rows).tolist())

    def prepare(self, rows: Floats) -> Any:
        gaps, codes = np.isnan(rows), np.nan_to_num(rows).astype(np.intp)
        cells = np.zeros((len(self.categories.item), len(rows)), rows.dtype)
        for scope, places in zip(self._scopes, self._places, strict=True):
            cells[places[*codes[:, scope].T], np.arange(len(rows))] = ~gaps[:, scope].any(axis=1)
        linked = [j for j in self._order if any(j in group for group in self._groups)]
        if not gaps[:, linked].any():
            return GraphFeatures(cells, None)
        tables = {self._scopes[j]: self._places[j] for j in linked}
        return GraphFeatures(cells, lay_out(rows, tables, linked, len(cells)))

    def forward(self, natural: Floats, features: Any) -> Pass:
        direct, circuit = linear_pass(natural, features.cells), features.circuit
        if circuit is None:
            return direct
        # Every (start, component) is a column from here on.
        logs = natural.reshape(-1, natural.shape[-1]).T
        log_density, (summed, back) = (
            direct.log_density.reshape(len(logs.T), -1),
            run(circuit, logs),
        )
        log_density[:, circuit.rows] += summed.T

        def statistics(posteriors: Floats) -> Floats:
            counts = back(posteriors.reshape(log_density.shape).T[circuit.rows])
            return direct.statistics(posteriors) + counts.T.reshape(natural.shape)

        return Pass(direct.log_density, statistics)

    def matrix(self, features: Any) -> Floats | None:
        return features.cells if features.circuit is None else None

    def pinned(self, logs: Floats) -> Booleans:
        """Also the probabilities given answers that nobody in a component gives."""
        tables, unused = self.tables(np.exp(logs[0])), np.zeros(logs.shape[1:], dtype=bool)
        for parents, places in zip(self.parents, self._places, strict=True):
            if parents:
                unused[:, places] = (self._joint(tables, parents) < BOUNDARY)[..., None]
        return super().pinned(logs) | unused[:, self._free].ravel()

    def sample(self, logs: Floats, components: Integers, rng: np.random.Generator) -> Floats:
        codes = np.zeros((len(components), len(self.levels)), np.intp)
        for j in graph.parents_first(self.parents):
            table = np.exp(logs[0][:, self._places[j]])
            codes[:, j] = draw_codes(table[components, *codes[:, self.parents[j]].T], rng)
        return codes.astype(float)

    def marginals(self, logs: Floats) -> Floats:
        tables = self.tables(np.exp(logs))
        return np.concatenate([self._joint(tables, (j,)) for j in range(len(tables))], axis=-1)

    def linked(self, logs: Floats) -> dict[tuple[int, int], Floats]:
        """The joint probabilities of the pairs of items that are not independent."""
        tables, pairs = self.tables(np.exp(logs)), (combinations(g, 2) for g in self._groups)
        return {pair: self._joint(tables, pair) for some in pairs for pair in some}

    def tables(self, cells: Floats) -> list[Floats]:
        """Split the last axis into each item's table, whose axes are its parents, then itself."""
        return [cells[..., places] for places in self._places]

    def _joint(self, tables: list[Floats], kept: tuple[int, ...]) -> Floats:
        """The distribution of the ``kept`` items. Only their ancestors bear on it."""
        needed = graph.ancestry(self.parents, kept)
        factors = [(self._scopes[j], tables[j]) for j in sorted(needed)]
        for node in self._order:
            if node in needed and node not in kept:
                bucket = [factor for factor in factors if node in factor[0]]
                rest = tuple(sorted({j for scope, _ in bucket for j in scope} - {node}))
                factors = [factor for factor in factors if node not in factor[0]]
                factors.append((rest, _contract(bucket, rest)))
        return _contract(factors, kept)

    @cached_property
    def _scopes(self) -> list[tuple[int, ...]]:
        return [(*parents, j) for j, parents in enumerate(self.parents)]

    @cached_property
    def _shapes(self) -> list[list[int]]:
        return [[self.levels[j] for j in scope] for scope in self._scopes]

    @cached_property
    def _places(self) -> list[Integers]:
        sizes = [math.prod(shape) for shape in self._shapes]
        parts = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, self._shapes, strict=True)]

    @cached_property
    def _groups(self) -> list[list[int]]:
        return graph.connected(self.parents)

    @cached_property
    def _order(self) -> list[int]:
        return graph.elimination(self.parents, self.levels)[0]


def _contract(factors: list[tuple[tuple[int, ...], Floats]], kept: tuple[int, ...]) -> Floats:
    """Multiply tables, and sum over all their items but the ``kept`` ones."""
    letter = dict(zip({j for scope, _ in factors for j in scope}, ascii_letters, strict=False))

    def axes(items: tuple[int, ...]) -> str:
        return "..." + "".join(letter[j] for j in items)

    (scope, product), *others = factors
    for other, table in others:
        both = tuple(dict.fromkeys((*scope, *other)))
        product = np.einsum(f"{axes(scope)},{axes(other)}->{axes(both)}", product, table)
        scope = both
    return np.einsum(f"{axes(scope)}->{axes(kept)}", product)
