"""Each row's own gradient, for the gate or the family of a mixture."""

from typing import Any

import numpy as np

from latentia.engine.algebra import matrix_of
from latentia.engine.protocols import Floats, Integers

SCORE_ROWS = 96  # rows, or features, that become a batch of starts


class RowScores:
    """A score is linear in the statistics, so a row's is that of the statistics it adds."""

    def __init__(self, part: Any, params: Any) -> None:
        self.part, self.params, self.natural = part, params, part.natural(params)
        self._slopes: list[tuple[Integers, Floats]] = []

    def __call__(self, rows: Floats, members: Floats) -> Floats:
        """Shape (parameters, rows), from ``members`` of shape (components, rows)."""
        part = self.part
        if not part.n_parameters:
            return np.empty((0, len(rows)))
        if hasattr(part, "row_statistics"):
            return part.score(self.params, part.row_statistics(self.natural, rows, members)).T
        # With more statistics than rows, the slopes would cost more than they save.
        if hasattr(part, "matrix") and (self._slopes or len(rows) > self.natural.size):
            if (features := matrix_of(part, part.prepare(rows))) is not None:
                self._slopes = self._slopes or self._slopes_for(rows.shape[1])
                return self._linear(features, members)
            gaps = np.isnan(rows).any(axis=1)  # which may be all that keeps it from being linear
            if gaps.any() and not gaps.all():
                scores = np.empty((part.n_parameters, len(rows)))
                scores[:, ~gaps] = self(rows[~gaps], members[:, ~gaps])
                scores[:, gaps] = self._as_starts(rows[gaps], members[:, gaps])
                return scores
        return self._as_starts(rows, members)

    def _linear(self, features: Floats, members: Floats) -> Floats:
        """A row's statistics are its features, times its share in each component."""
        scores = np.zeros((self.part.n_parameters, features.shape[1]))
        for shares, (moved, slopes) in zip(members, self._slopes, strict=True):
            scores[moved] += slopes[:, : len(features)] @ features * shares
        return scores

    def _slopes_for(self, columns: int) -> list[tuple[Integers, Floats]]:
        """For each component, the parameters that its statistics move, and by how much."""
        part, (_, k, width) = self.part, self.natural.shape
        # Each statistic is added to those of two complete rows, since a gap alone is in no row.
        base = np.zeros(self.natural.shape)
        complete = part.matrix(part.prepare(np.zeros((1, columns))))[:, 0]
        base[..., : len(complete)] = 2 * complete
        level, slopes = part.score(self.params, base), []
        for component in range(k):
            changes = []
            for low in range(0, width, SCORE_ROWS):
                features = np.arange(low, min(low + SCORE_ROWS, width))
                nudged = base.repeat(len(features), axis=0)
                nudged[features - low, component, features] += 1
                changes.append(part.score(self.params, nudged) - level)
            matrix = np.concatenate(changes).T
            moved = np.flatnonzero(matrix.any(axis=1))
            slopes.append((moved, matrix[moved]))
        return slopes

    def _as_starts(self, rows: Floats, members: Floats) -> Floats:
        """Each row becomes a start that gives weight to that row alone."""
        scores = []
        for low in range(0, len(rows), SCORE_ROWS):
            some = slice(low, low + SCORE_ROWS)
            alone = np.eye(len(rows[some]))[:, None] * members[:, some]
            natural = self.natural.repeat(len(alone), axis=0)
            forward = self.part.forward(natural, self.part.prepare(rows[some]))
            scores.append(self.part.score(self.params, forward.statistics(alone)))
        return np.concatenate(scores).T
