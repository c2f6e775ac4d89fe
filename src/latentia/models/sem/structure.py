"""The means and covariances that a parameter table implies, and their derivatives.

All variables, observed and latent, stand in one system x = Ax + u, where the residuals u have the
covariances S. A constant 1 is among them, so that intercepts are paths like any other and the means
are the last column of the second moments Ω = GSG′, with G = (I − A)⁻¹. The derivative of Ω by any
entry is then uw′ + wu′ for two vectors that are at hand, and no Kronecker product is ever formed.

Parameters have a leading axis, for starts or bootstrap draws.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.models.indicators import Standardisation
from latentia.models.sem.specification.syntax import MEAN
from latentia.models.sem.specification.table import ParameterTable, TableRow

PATH, COVARIANCE, THRESHOLD, SCALE = range(4)
KINDS = {"=~": PATH, "~": PATH, MEAN: PATH, "~~": COVARIANCE, "|": THRESHOLD, "~*~": SCALE}


class Entries(NamedTuple):
    """Rows as places in the matrices: a path leads from ``j`` to ``i``, and a threshold of ``i``
    is the ``j``th of all. ``parameters`` has a 1 where an entry is a free parameter."""

    kind: Integers
    i: Integers
    j: Integers
    derived: Booleans
    parameters: Floats

    def gradient(self, by_entry: Floats) -> Floats:
        return by_entry @ self.parameters

    def matrix(self, by_entries: Floats) -> Floats:
        return self.parameters.T @ by_entries @ self.parameters


class Implied(NamedTuple):
    """One group's matrices. Those called ``seen`` have the observed rows, standardised."""

    residuals: Floats  # S
    effects: Floats  # G
    moments: Floats  # Ω
    seen_effects: Floats
    seen_products: Floats  # with every variable
    seen_moments: Floats

    def covariances(self, constant: int) -> Floats:
        """Of all variables."""
        spread = self.residuals.copy()
        spread[:, constant, constant] = 0
        return self.effects @ spread @ self.effects.mT

    def slopes(self, entries: Entries) -> tuple[Floats, Floats]:
        """For each entry a column of u and of w, whose products are the change in the moments."""
        kind, i, j = entries[:3]
        both = np.concatenate([self.seen_effects, self.seen_products], axis=-1)
        is_path, is_covariance = kind == PATH, kind == COVARIANCE
        second = np.where(is_path, j + self.effects.shape[-1], j * is_covariance)
        return both[..., i], both[..., second] * (is_path + is_covariance / (1 + (i == j)))

    def bends(self, entries: Entries, slope: Floats) -> Floats:
        """Half the trace of ``slope`` times the moments' second derivatives."""
        (kind, i, j), effects = entries[:3], self.effects
        inner = self.seen_effects.mT @ slope
        x, y = inner @ self.seen_effects, inner @ self.seen_products
        paths = np.flatnonzero(kind == PATH)
        a, b = i[paths, None], j[paths, None]
        chained = y[:, a, j] * effects[:, b, i]
        with_paths = chained + x[:, a, i] * self.moments[:, b, j] / 2
        with_others = (x[:, a, i] * effects[:, b, j] + x[:, a, j] * effects[:, b, i]) / (
            1 + (i == j)
        )
        half = np.zeros((len(slope), len(kind), len(kind)))
        half[:, paths] = np.where(kind == PATH, with_paths, with_others)
        return half + half.mT


class PathStructure:
    """A table as arrays. The observed variables come first, then the constant, then the factors."""

    def __init__(self, table: ParameterTable, scale: Standardisation) -> None:
        self.table, self.scale, rows = table, scale, table.rows
        self.constant = len(table.observed)
        self.size = self.constant + 1 + len(table.factors)
        self.position = {name: i for i, name in enumerate([*table.observed, "", *table.factors])}
        counts = [table.defaults.thresholds.get(name, 0) for name in table.observed]
        self._first_threshold = np.cumsum([0, *counts])
        self.ordered = np.flatnonzero(counts)
        self.owners = np.repeat(np.arange(self.constant), counts)  # of the thresholds

        numbers: dict[str | int, int] = {}
        self.parameter = np.array(
            [
                numbers.setdefault(row.tie or r, len(numbers)) if row.is_free else -1
                for r, row in enumerate(rows)
            ]
        )
        self.n_parameters = len(numbers)
        self.fixed = np.array([row.value or 0.0 for row in rows])
        self.group = np.array([row.group for row in rows])
        self.derived = np.array([row.role == "derived" for row in rows])
        self.kind, self.i, self.j = self._places(rows)
        self.groups = range(table.defaults.groups)
        self._members = [
            [np.flatnonzero((self.group == g) & (self.kind == kind)) for kind in range(4)]
            for g in self.groups
        ]
        given = [self.position[row.lhs] for row in rows if row.role == "given"]
        self._is_random = ~np.isin(np.arange(self.size), [*given, self.constant])
        self._standardise = np.eye(self.constant + 1)
        self._standardise[:-1, -1] = -scale.centre
        self._standardise[:-1] /= scale.spread[:, None]

    def having(self, *roles: str) -> Booleans:
        """Which parameters belong to rows of these roles."""
        rows = [row.role in roles for row in self.table.rows]
        return np.isin(np.arange(self.n_parameters), self.parameter[rows])

    def pack(self, values: Floats) -> Floats:
        """The parameters that are nearest to a value for each row."""
        free = self.parameter >= 0
        numbers = self.parameter[free]
        return np.bincount(numbers, values[free]) / np.bincount(numbers)

    def values(self, theta: Floats) -> Floats:
        """Each row's value, but for those that are derived."""
        padded = np.hstack([theta, np.zeros((len(theta), 1))])
        return padded[:, self.parameter] + self.fixed

    def thresholds(self, values: Floats, group: int) -> Floats:
        rows = self._members[group][THRESHOLD]
        return values[:, rows[np.argsort(self.j[rows])]]

    def scales(self, values: Floats, group: int) -> Floats:
        """Of the ordered variables: one over their standard deviations, if those are parameters."""
        rows = self._members[group][SCALE]
        return values[:, rows[np.argsort(self.i[rows])]]

    def deviations(self, implied: Implied) -> Floats:
        """Of all variables, given any predictors that the model takes as they are."""
        reach = implied.effects * self._is_random
        return np.sqrt(np.vecdot(reach @ implied.residuals, reach))

    def implied(self, values: Floats, group: int) -> Implied:
        paths, covariances = self._members[group][:2]
        system = np.tile(np.eye(self.size), (len(values), 1, 1))
        system[:, self.i[paths], self.j[paths]] = -values[:, paths]
        effects, residuals = _inverse(system), np.zeros_like(system)
        i, j = self.i[covariances], self.j[covariances]
        residuals[:, i, j] = residuals[:, j, i] = values[:, covariances]
        if len(ordered := self.ordered) and not self.table.defaults.theta:
            # The residuals make up what the variances lack.
            reach = effects[:, ordered] * self._is_random
            lacking = self.scales(values, group) ** -2.0 - np.vecdot(reach @ residuals, reach)
            residuals[:, ordered, ordered] = np.matvec(_inverse(reach[..., ordered] ** 2), lacking)
        residuals[:, self.constant, self.constant] = 1
        seen = self._standardise @ effects[:, : self.constant + 1]
        spread = seen @ residuals
        moments = effects @ residuals @ effects.mT
        return Implied(residuals, effects, moments, seen, spread @ effects.mT, spread @ seen.mT)

    def entries(self, group: int, extra: Sequence[TableRow] = ()) -> Entries:
        """Those of a group that vary. An ``extra`` row is one more parameter at its place."""
        own = self._entries[group]
        if not extra:
            return own
        (members,) = np.nonzero([row.group == group for row in extra])
        parameters = np.pad(own.parameters, ((0, len(members)), (0, len(extra))))
        parameters[len(own.kind) + np.arange(len(members)), self.n_parameters + members] = 1
        added = *self._places([extra[m] for m in members]), np.zeros(len(members), bool)
        kind, i, j, derived = map(np.concatenate, zip(own, added, strict=False))
        return Entries(kind, i, j, derived, parameters)

    @cached_property
    def _entries(self) -> list[Entries]:
        varies = (self.parameter >= 0) | (self.derived & (self.kind == COVARIANCE))
        parts = self.kind, self.i, self.j, self.derived
        return [
            Entries(
                *(part[rows] for part in parts),
                (self.parameter[rows, None] == np.arange(self.n_parameters)).astype(float),
            )
            for rows in (varies & (self.group == g) for g in self.groups)
        ]

    def _places(self, rows: Sequence[TableRow]) -> Integers:
        def place(row: TableRow) -> tuple[int, int, int]:
            source, target = row.arrow or (row.rhs, row.lhs)
            i = self.position[target]
            j = (
                self._first_threshold[i] + int(source[1:]) - 1
                if row.op == "|"
                else self.position[source]
            )
            return KINDS[row.op], i, j

        return np.array(list(map(place, rows)), np.intp).reshape(-1, 3).T


def paired(first: Floats, second: Floats, u: Floats, w: Floats) -> Floats:
    """The trace of Dₐ·first·Dᵦ·second for all pairs of entries, where D = uw′ + wu′."""
    (uu, uw, ww), (second_uu, second_uw, second_ww) = (
        (u.mT @ matrix @ u, u.mT @ (right := matrix @ w), w.mT @ right)
        for matrix in (first, second)
    )
    mixed = uw * second_uw.mT
    return uu * second_ww + ww * second_uu + mixed + mixed.mT


def _inverse(matrices: Floats) -> Floats:
    """NaN for a singular one, as where a loop of paths multiplies to 1."""
    try:
        return np.linalg.inv(matrices)
    except np.linalg.LinAlgError:
        if len(matrices) == 1:
            return matrices * np.nan
        return np.concatenate([_inverse(matrix[None]) for matrix in matrices])
