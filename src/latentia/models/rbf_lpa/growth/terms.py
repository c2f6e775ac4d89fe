"""The pieces that a network grows by. Each has a penalty of its own, which is its relevance."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import null_space

from latentia.engine.protocols import Floats
from latentia.engine.sample import Sample
from latentia.models.rbf_lpa.inputs import InputSpace
from latentia.models.rbf_lpa.network import Basis, Group, activations

SPACING = 1.7  # between neighbouring units, in widths
LARGEST_SPACING = 1.5  # standard deviations
FEWEST_PEOPLE = 2  # near a unit
MOST_UNITS = 150  # in one term
FAINT = 3e-3  # a feature's variance, as a share of the leading feature's
CACHED_CELLS = 2**23


class Term(NamedTuple):
    """Gaussian units of a ``width``; without one, straight lines, or the step that a gap makes.

    The units are kept from fitting their coordinates' powers up to ``beyond``. So wide units beyond
    1 make a parabola, and those of two predictors beyond 2 make their product.
    """

    predictors: tuple[int, ...]
    width: float = 0.0
    beyond: int = 0
    is_gap: bool = False


class Dictionary:
    """Builds terms on the training rows, with at most ``most_units`` in a network."""

    def __init__(self, space: InputSpace, rows: Sample, most_units: float = np.inf) -> None:
        self.space, self.rows, self.most_units = space, rows, most_units
        self.with_gaps = np.flatnonzero(np.isnan(rows.x).any(axis=0)).tolist()
        self.groups: dict[Term, Group] = {}
        self._features: dict[Term, Floats] = {}

    @cached_property
    def points(self) -> list[Floats]:
        """Each predictor's coordinates."""
        return [self.space.points(self.rows.x, (i,)) for i in range(self.rows.x.shape[1])]

    @cached_property
    def bends(self) -> list[Floats]:
        return [np.abs(block) - np.abs(block).mean(axis=0) for block in self.points]

    def features(self, term: Term) -> Floats:
        """Shape (features, rows). Those of units are uncorrelated, with variance 1 in all."""
        if term in self._features:
            return self._features[term]
        if term in self.groups:
            features = self.groups[term].outputs(self.space, self.rows.x).T
        else:
            self.groups[term], features = self._units(term) if term.width else self._lines(term)
        if sum(kept.size for kept in self._features.values()) > CACHED_CELLS:
            self._features.clear()
        return self._features.setdefault(term, np.ascontiguousarray(features))

    def basis(self, terms: tuple[Term, ...]) -> Basis:
        return Basis(self.space, tuple(self.groups[term] for term in terms))

    def n_units(self, terms: tuple[Term, ...]) -> int:
        return sum(len(self.groups[term].centres) for term in terms)

    def _lines(self, term: Term) -> tuple[Group, Floats]:
        lines = self.space.lines(self.rows.x, term.predictors, term.is_gap)
        none, count = np.empty((0, 0)), lines.shape[1]
        means = np.average(lines, 0, self.rows.weights) if term.is_gap else np.zeros(count)
        group = Group(term.predictors, 0.0, none, np.eye(count), means, term.is_gap)
        return group, (lines - means).T

    def _units(self, term: Term) -> tuple[Group, Floats]:
        """The weights of the units have equal and independent priors, apart from ``beyond``."""
        points = np.hstack([self.points[i] for i in term.predictors])
        centres, shares = self._allocated(points, term.width), self.rows.weights / self.rows.n
        hidden = activations(points, centres, term.width)
        hidden -= (means := shares @ hidden)
        weighted, free = hidden.T * shares, np.eye(len(centres))
        if term.beyond and len(centres):
            powers = np.hstack([points**power for power in range(1, term.beyond + 1)])
            free = null_space((weighted @ powers).T, 1e-8)
        variances, directions = np.linalg.eigh(free.T @ (weighted @ hidden) @ free)
        kept = variances > max(FAINT * variances.max(initial=0), 1e-10)
        weights = free @ directions[:, kept] / np.sqrt(variances[kept].sum() or 1)
        group = Group(term.predictors, term.width, centres, weights, means @ weights)
        return group, weights.T @ hidden.T

    def _allocated(self, points: Floats, width: float) -> Floats:
        """A unit wherever people are and no other is near, the most crowded places first.

        Centres are the nodes of a lattice, so none is anybody's row.
        """
        spacing = min(SPACING * width, LARGEST_SPACING)
        nodes, keys = np.rint(points / spacing) + 0.0, np.zeros(len(points), dtype=np.int64)
        for column in nodes.T.astype(np.int64):
            keys = keys * 1_000_003 + column  # a hash, which may wrap round
        _, first, node = np.unique(keys, return_index=True, return_inverse=True)
        people = np.bincount(node, self.rows.weights)
        order = np.argsort(-people, kind="stable")[: int(min(MOST_UNITS, self.most_units))]
        return nodes[first[order[people[order] >= FEWEST_PEOPLE]]] * spacing
