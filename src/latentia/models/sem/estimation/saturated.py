"""One group's means and covariances under no model, and how they vary from sample to sample."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve, get_blas_funcs
from scipy.sparse import csc_array

from latentia.engine.compute.gaps import product_index
from latentia.engine.protocols import Floats, Integers
from latentia.inference.design import Design
from latentia.messages import DataError
from latentia.models.sem.estimation.gaps import GappedRows, coefficients
from latentia.models.sem.structure import paired

CYCLES, SMALLEST_ROOT = 2000, 1e-8
# Where the people's own matrices would take more cells, they are pooled with random signs. That
# keeps the sums of their squares on average. U units move a scaling factor by √(2 / (U·df)).
UNIT_CELLS, FEWEST_UNITS = 2**22, 400


class UnitInfluences(NamedTuple):
    """For each person or cluster, its products less their mean, and what that does to the
    estimate of minus the precision. ``root`` is that of the information, if there are gaps."""

    residuals: Floats
    changes: Floats
    root: Floats | None


class Saturated:
    """``design`` and ``weights`` are in the order of the rows."""

    def __init__(self, rows: GappedRows, design: Design, weights: Floats, clusters: int) -> None:
        self.rows, self.design, self.weights = rows, design, weights
        self._correction = np.sqrt(clusters / (clusters - 1)) if clusters else 1.0
        self.sums = rows.summed(weights[None])
        self.n = float(self.sums.n[0])
        self.moments = self._estimate()
        if np.linalg.eigvalsh(self.moments)[0] < SMALLEST_ROOT:
            raise self._too_few()
        (self.loglik,), (self.precision,), _ = rows.expect(self.moments[None], self.sums)

    @cached_property
    def units(self) -> UnitInfluences:
        completed, size = self.rows.completed(self.precision), self.rows.size
        unit, weights, order = self._pooled()
        information = completed.missing_information(self.weights) if self.rows.blocks else None
        if unit is None:
            residuals = completed.rows[:, :, None] * completed.rows[:, None] - self.moments
            if self.rows.blocks:
                residuals += (
                    completed.covariances[completed.pattern].toarray().reshape(-1, size, size)
                )
            residuals *= weights[:, None, None]
        else:
            residuals = np.empty((unit.max() + 1, size, size))
            for u, rows in enumerate(np.split(order, np.flatnonzero(np.diff(unit[order])) + 1)):
                some, w = completed.rows[rows], weights[rows]
                residuals[u] = (some.T * w) @ some - w.sum() * self.moments
                if self.rows.blocks:
                    residuals[u] += (w @ completed.covariances[completed.pattern[rows]]).reshape(
                        size, size
                    )
        if information is None:
            return UnitInfluences(
                residuals, self.precision @ residuals @ self.precision / self.n, None
            )

        (i, j), moments = np.triu_indices(size), self.moments
        del completed
        for low in range(0, len(i), size):
            a, b = moments[i[low : low + size]], moments[j[low : low + size]]
            whole = self.n * (a[:, i] * b[:, j] + a[:, j] * b[:, i])
            information[low : low + size] = whole - information[low : low + size]
        try:
            factor = cho_factor(information.T, overwrite_a=True, check_finite=False)
        except np.linalg.LinAlgError:
            raise self._too_few() from None
        changes = cho_solve(factor, residuals[:, i, j].T, overwrite_b=True, check_finite=False).T
        changes = changes[:, product_index(size) - 1 - size]
        changes *= 1 + np.eye(size)
        root = factor[0]  # a large one is kept in half the memory, which is ample for an index
        return UnitInfluences(
            residuals, changes, root.astype(np.float32) if root.size > UNIT_CELLS else root
        )

    @property
    def is_simple(self) -> bool:
        return not self.rows.blocks and self.design.cluster is None

    @property
    def is_pooled(self) -> bool:
        """Whether `trace` comes from units that pool people or clusters."""
        count = len(self.weights) if self.design.cluster is None else self.design.n_clusters
        return not self.is_simple and count > self._most_units

    def trace(self, precision: Floats | None = None) -> float:
        """Of the inverse information times the covariance of the scores. For complete rows, it may
        be the information of another ``precision``."""
        if self.rows.blocks:
            return float(np.vdot(self.units.residuals, self.units.changes) / 2)
        precision = self.precision if precision is None else precision
        if not self.is_simple:
            return squared_traces(precision @ self.units.residuals) / self.n
        pulled, product = self.rows.rows @ precision, precision @ self.moments
        squares = np.vecdot(pulled, self.rows.rows) ** 2 - 2 * np.vecdot(
            pulled @ self.moments, pulled
        )
        return float(
            self.weights**2 / self.design.frequency @ (squares + np.vdot(product, product.T))
        ) / (2 * self.n)

    @cached_property
    def pooling(self) -> csc_array:
        """Adds up weighted rows into the units."""
        unit, weights, order = self._pooled()
        return csc_array((weights, (order if unit is None else unit, np.arange(len(weights)))))

    @property
    def _most_units(self) -> int:
        return max(UNIT_CELLS // self.rows.size**2, FEWEST_UNITS)

    def information(self, u: Floats, w: Floats) -> Floats:
        """The observed information along the changes uw′ + wu′."""
        if (root := self.units.root) is None:
            return paired(self.precision, self.precision * (self.n / 2), u, w)
        changes = coefficients(self.precision @ u, self.precision @ w).astype(root.dtype)
        half = get_blas_funcs("trmm", (root,))(1.0, root, changes).astype(float)
        return half.T @ half

    def _pooled(self) -> tuple[Integers | None, Floats, Integers]:
        """Each row's unit, unless it is its own; its weight there; and the rows by unit."""
        design, most = self.design, self._most_units
        weights, rng = self.weights * self._correction, np.random.default_rng(0)
        if design.cluster is None:
            weights = weights / np.sqrt(design.frequency)
            if len(weights) <= most:
                return None, weights, np.arange(len(weights))
            # By their answers, so that the order of the rows does not matter.
            key = (self.rows.rows @ rng.random(self.rows.size)).astype(np.float32)
            unit = np.lexsort((weights, key)).argsort()
        else:
            unit = design.units
        if (count := unit.max() + 1) > most:
            weights = weights * rng.choice([-1, 1], count)[unit]
            unit = (rng.permutation(count) % min(most, 8 * FEWEST_UNITS))[unit]
        return unit, weights, np.argsort(unit, kind="stable")

    @np.errstate(all="ignore")
    def _estimate(self) -> Floats:
        """By EM, with the extrapolation of SQUAREM."""
        if not self.rows.blocks:
            return self.sums.complete[0] / self.n

        def step(moments: Floats) -> tuple[float, Floats]:
            loglik, _, products = self.rows.expect(moments[None], self.sums)
            return loglik[0], products[0] / self.n

        moments = step(np.eye(self.rows.size))[1]
        for _ in range(CYCLES):
            first = step(moments)[1]
            if not np.abs(change := first - moments).max() > 1e-9:
                break
            reached, second = step(first)
            bend = second - first - change
            length = max(np.linalg.norm(change) / np.linalg.norm(bend), 1)
            loglik, further = step(moments + 2 * length * change + length**2 * bend)
            moments = further if loglik >= reached else second
            if not np.isfinite(moments).all() or np.linalg.eigvalsh(moments)[0] < SMALLEST_ROOT:
                raise self._too_few()
        return (moments + moments.T) / 2

    def _too_few(self) -> DataError:
        return DataError("sem-few-people", n=round(self.design.n), items=self.rows.size - 1)


def squared_traces(matrices: Floats) -> float:
    """Half the traces of their squares, added up."""
    return float(np.einsum("uij,uji->", matrices, matrices) / 2)
