"""Maximum likelihood from every observed answer, with plain or robust errors and tests."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from latentia.engine.protocols import Floats, Integers
from latentia.inference.design import Design
from latentia.models.fit_indices import normal_discrepancy
from latentia.models.indicators import Standardisation
from latentia.models.sem.estimation.discrepancy import (
    SampleMoments,
    Sampling,
    ScoreSums,
    Widened,
    solved,
    stretches,
)
from latentia.models.sem.estimation.gaps import GappedRows, RowSums, coefficients
from latentia.models.sem.estimation.minimiser import Local
from latentia.models.sem.estimation.saturated import Saturated, squared_traces
from latentia.models.sem.specification.table import TableRow
from latentia.models.sem.structure import Implied, PathStructure, paired

# Past this, what the gaps cost is summed in half the memory: six digits are ample for an error.
MANY_VARIABLES = 80


class NormalMethod(NamedTuple):
    """``wishart`` divides by N − 1, as AMOS does."""

    estimator: Literal["ml", "mlr", "mlm"] = "mlr"
    observed: bool = True  # the information
    wishart: bool = False


class NormalData:
    """The rows of each group. ``values`` have an answer in every row."""

    def __init__(
        self,
        values: Floats,
        group: Integers,
        design: Design,
        scale: Standardisation,
        method: NormalMethod,
    ) -> None:
        self.design, self.scale, self.method = design, scale, method
        self.members: list[Integers] = []
        self.groups: list[Saturated] = []
        clusters, weights = (
            0 if design.cluster is None else round(design.n_clusters),
            design.weights,
        )
        for g in range(group.max() + 1):
            members = np.flatnonzero(group == g)
            z = values[members]
            z -= scale.centre
            z /= scale.spread
            shrink = 1 - method.wishart / weights[members].sum()
            if method.wishart:
                centre = np.average(z, axis=0, weights=weights[members])
                z = centre + (z - centre) / np.sqrt(shrink)
            rows = GappedRows(z)
            del z
            self.members.append(members := members[rows.order])
            self.groups.append(
                Saturated(rows, design.take(members), weights[members] * shrink, clusters)
            )
        self.has_gaps = any(group.rows.blocks for group in self.groups)
        self.log_jacobian = -float((weights @ ~np.isnan(values)) @ np.log(scale.spread))

    @cached_property
    def moments(self) -> list[SampleMoments]:
        return [
            SampleMoments(g.n, means, g.moments[:-1, :-1] - np.outer(means, means))
            for g in self.groups
            for means in [g.moments[:-1, -1]]
        ]

    @property
    def n_statistics(self) -> int:
        size = len(self.scale.centre)
        return len(self.groups) * size * (size + 3) // 2

    def discrepancy(self, structure: PathStructure) -> "NormalLikelihood":
        return NormalLikelihood(self, structure)

    def forget(self) -> None:
        for group in self.groups:
            vars(group).pop("units", None)


class NormalLikelihood:
    def __init__(self, data: NormalData, structure: PathStructure) -> None:
        self.data, self.structure = data, structure
        self.sums = [group.sums for group in data.groups]
        self.rows = [group.rows for group in data.groups]
        self.lost: Floats | float = 0.0  # the information that the gaps cost

    def evaluate(self, theta: Floats, draws: Integers) -> Local:
        structure, totals = self.structure, [0.0] * 4
        for g, (_, implied) in enumerate(self._implied(theta)):
            sums, entries = self.sums[g].take(draws), structure.entries(g)
            loglik, precision, products = self.rows[g].expect(implied.seen_moments, sums)
            (u, w), half = implied.slopes(entries), precision * (sums.n[:, None, None] / 2)
            slope = precision @ products @ precision - 2 * half
            fisher = paired(precision, half, u, w)
            hessian = fisher + paired(precision, slope, u, w) - implied.bends(entries, slope)
            gradient = entries.gradient(((slope @ w) * u).sum(axis=1))
            parts = -loglik, -gradient, entries.matrix(fisher), entries.matrix(hessian)
            totals = [total + part for total, part in zip(totals, parts, strict=True)]
        value, gradient, fisher, hessian = (np.divide(t, self.data.design.n) for t in totals)
        return Local(value, gradient, fisher, hessian - self.lost / self.data.design.n)

    def sharpen(self, theta: Floats) -> None:
        self.lost = 0.0
        for g, (group, implied) in enumerate(self._implied(theta)):
            if group.rows.blocks:
                precision, entries = (
                    np.linalg.inv(implied.seen_moments[0]),
                    self.structure.entries(g),
                )
                dtype = np.float32 if group.rows.size > MANY_VARIABLES else float
                lost = group.rows.completed(precision).missing_information(
                    group.weights, dtype=dtype
                )
                changes = coefficients(*(precision @ part[0] for part in implied.slopes(entries)))
                self.lost += entries.matrix(changes.T @ (lost @ changes.astype(dtype)))
                del lost

    def resampled(self, weights: Floats) -> "NormalLikelihood":
        other, groups = copy(self), zip(self.rows, self.data.members, strict=True)
        other.sums = [rows.summed(weights[:, members]) for rows, members in groups]
        return other

    def rough(self) -> "NormalLikelihood":
        """As if the saturated moments were those of complete rows."""
        moments = [group.moments[None] for group in self.data.groups]
        return self._of_moments(moments, self.structure) if self.data.has_gaps else self

    def of_implied(self, theta: Floats, structure: PathStructure) -> "NormalLikelihood":
        return self._of_moments([one.seen_moments for _, one in self._implied(theta)], structure)

    def _of_moments(
        self, moments: Sequence[Floats], structure: PathStructure
    ) -> "NormalLikelihood":
        other, groups = NormalLikelihood(self.data, structure), self.data.groups
        other.rows = [GappedRows(np.empty((0, structure.constant)))] * len(groups)
        other.sums = [
            RowSums(np.empty((1, 0)), g.sums.n, g.n * m)
            for g, m in zip(groups, moments, strict=True)
        ]
        return other

    def score_covariance(self, theta: Floats, extra: Sequence[TableRow]) -> Floats | None:
        return (
            None if self.data.method.estimator == "ml" else self._scores(theta, extra)[0].covariance
        )

    def jacobian(self, theta: Floats) -> Floats:
        return np.vstack(
            [
                entries.gradient(coefficients(*(part[0] for part in implied.slopes(entries))))
                for g, (_, implied) in enumerate(self._implied(theta))
                for entries in [self.structure.entries(g)]
            ]
        )

    def widened(self, theta: Floats) -> Widened:
        states = []
        for group, implied in self._implied(theta):
            _, (precision,), (products,) = group.rows.expect(implied.seen_moments, group.sums)
            lost = None
            if group.rows.blocks:
                completed = group.rows.completed(precision)
                lost = completed.missing_information(group.weights, implied.seen_moments[0])
            slope = precision @ products @ precision - group.n * precision
            states.append((group.n, implied, precision, slope, lost))

        def widened(extra: Sequence[TableRow]) -> tuple[Floats, Floats]:
            size = self.structure.n_parameters + len(extra)
            gradient, information = np.zeros(size), np.zeros((size, size))
            for g, (n, implied, precision, slope, lost) in enumerate(states):
                entries = self.structure.entries(g, extra)
                (u,), (w,) = implied.slopes(entries)
                expected = paired(precision, precision * (n / 2), u, w)
                if lost is not None:
                    changes = coefficients(precision @ u, precision @ w)
                    expected -= changes.T @ lost @ changes
                gradient += entries.gradient(((slope @ w) * u).sum(axis=0))
                information += entries.matrix(expected)
            return gradient, information

        return widened

    def sampling(self, theta: Floats) -> Sampling:
        data, method = self.data, self.data.method
        if method.observed:
            self.sharpen(theta)
        here, n = self.evaluate(theta, np.zeros(1, np.intp)), data.design.n
        if method.observed and here.hessian is not None:
            information = here.hessian[0] * n
        else:
            information = self.widened(theta)(())[1]
        loglik = -float(here.value[0]) * n
        chi_square = max(2 * (sum(group.loglik for group in data.groups) - loglik), 0)
        plain = Sampling(chi_square, information, loglik=loglik + data.log_jacobian)
        if method.estimator == "ml":
            return plain
        is_pooled = any(group.is_pooled for group in data.groups)
        scores, pooled = self._scores(theta, (), is_pooled)
        saturated = sum(
            group.trace(
                np.linalg.inv(implied.seen_moments[0]) if method.estimator == "mlm" else None
            )
            for group, implied in self._implied(theta)
        )
        # The noise of pooling, and what the strata explain, cancel only if both traces have them.
        scatter = pooled if is_pooled else scores.across_strata
        mean = saturated - np.vdot(solved(information), scatter)
        return plain._replace(scores=scores.covariance, clusters=scores.root, mean=float(mean))

    def whole_misfit(self, theta: Floats) -> tuple[float, float] | None:
        """Zhang and Savalei's (2023) third version. Gaps hide misfit from the likelihood ratio."""
        if not self.data.has_gaps:
            return None
        statistic = squares = 0.0
        seen, whole, scatter, cross = np.zeros((4, *[self.structure.n_parameters] * 2))
        for g, (group, implied) in enumerate(self._implied(theta)):
            entries, (residuals, changes, _), precision = (
                self.structure.entries(g),
                group.units,
                group.precision,
            )
            (u,), (w,) = implied.slopes(entries)
            statistic += group.n * normal_discrepancy(group.moments, implied.seen_moments[0])
            squares += group.n * squared_traces(changes @ group.moments)
            scores = entries.gradient(_forms(residuals, precision @ u, precision @ w))
            seen += entries.matrix(group.information(u, w))
            whole += entries.matrix(paired(precision, precision * (group.n / 2), u, w))
            scatter += scores.T @ scores
            cross += scores.T @ entries.gradient(_forms(changes, u, w)) * group.n
        inverse = solved(seen)
        absorbed = 2 * np.vdot(inverse, cross) - np.vdot(inverse @ scatter @ inverse, whole)
        return statistic, float(squares - absorbed)

    def _scores(
        self, theta: Floats, extra: Sequence[TableRow], pooled: bool = False
    ) -> tuple[ScoreSums, Floats]:
        """And, if asked, their covariance as the saturated model's ``pooled`` units show it."""
        size = self.structure.n_parameters + len(extra)
        sums, scatter = ScoreSums(self.data.design, size), np.zeros((size, size))
        for g, (group, implied) in enumerate(self._implied(theta)):
            precision, entries = (
                np.linalg.inv(implied.seen_moments[0]),
                self.structure.entries(g, extra),
            )
            (u,), (w,) = implied.slopes(entries)
            left, right, completed = precision @ u, precision @ w, group.rows.completed(precision)
            if group.rows.blocks:
                products = (left[:, None] * right).reshape(-1, left.shape[1])
            units = np.zeros((group.pooling.shape[0] if pooled else 0, size))
            for rows in stretches(len(completed.rows), self.structure.n_parameters + 1):
                some = completed.rows[rows]
                scores = (some @ left) * (some @ right) - (u * right).sum(axis=0)
                if group.rows.blocks:
                    scores += completed.covariances[completed.pattern[rows]] @ products
                sums.add(self.data.members[g][rows], scores := entries.gradient(scores))
                units += group.pooling[:, rows] @ scores if pooled else 0
            scatter += units.T @ units
        return sums, scatter

    def _implied(self, theta: Floats) -> list[tuple[Saturated, Implied]]:
        values = self.structure.values(theta)
        return [
            (group, self.structure.implied(values, g)) for g, group in enumerate(self.data.groups)
        ]


def _forms(matrices: Floats, u: Floats, w: Floats) -> Floats:
    """u′Mw for each matrix and each pair of columns."""
    return matrices.reshape(len(matrices), -1) @ (u[:, None] * w).reshape(-1, u.shape[1])
