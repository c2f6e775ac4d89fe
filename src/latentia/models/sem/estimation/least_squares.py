"""Diagonally weighted least squares with robust errors and a scaled and shifted test (WLSMV)."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.inference.design import Design
from latentia.messages import DataError
from latentia.models.factor.polychoric import FAR
from latentia.models.fit_indices import normal_discrepancy
from latentia.models.indicators import Standardisation
from latentia.models.sem.estimation.conditional import ConditionalStatistics
from latentia.models.sem.estimation.discrepancy import (
    SampleMoments,
    Sampling,
    ScoreSums,
    Widened,
    solved,
    stretches,
)
from latentia.models.sem.estimation.minimiser import Local
from latentia.models.sem.estimation.ordinal import OrdinalStatistics
from latentia.models.sem.specification.syntax import MEAN
from latentia.models.sem.specification.table import TableRow
from latentia.models.sem.structure import SCALE, THRESHOLD, PathStructure


class OrdinalData:
    """The statistics of each group, their ``weights`` and their covariances.

    ``values`` are codes from 0 where ``counts`` has thresholds. Clusters may span the groups, and
    then all statistics covary in one block. The ``given`` columns are predictors that are taken as
    they are.
    """

    def __init__(
        self,
        values: Floats,
        group: Integers,
        design: Design,
        scale: Standardisation,
        counts: Integers,
        given: Booleans,
    ) -> None:
        self.design, self.scale, self.counts, self.given = design, scale, counts, given
        self.members = [np.flatnonzero(group == g) for g in range(group.max() + 1)]
        z, weights, squares = scale.standardise(values), design.weights, design.weight_powers[0]
        self.groups = [self._statistics(z[rows], weights[rows]) for rows in self.members]
        self.vectors = np.array([group.vector for group in self.groups])
        size, variances = self.vectors.shape[1], np.zeros_like(self.vectors)
        # Clusters and strata can span the groups, whose statistics then covary.
        self.is_joint = design.cluster is not None or design.strata is not None
        joint = ScoreSums(design, self.vectors.size) if self.is_joint else None
        self.blocks: list[tuple[slice, Floats]] = []
        for g, (statistics, members) in enumerate(zip(self.groups, self.members, strict=True)):
            sums, influence = joint or ScoreSums(design, size), statistics.influence()
            columns = slice(g * size, (g + 1) * size)
            for rows in stretches(len(members), size // 8 + 1):
                sums.add(members[rows], each := influence(rows), columns if joint else slice(None))
                variances[g] += squares[members[rows]] @ each**2
            if not joint:
                self.blocks.append((columns, sums.covariance))
        self.clusters = joint.root if joint else None
        if joint:
            self.blocks.append((slice(None), joint.covariance))
        self.weights = 1 / np.maximum(variances, 1e-4 / design.n)

    @cached_property
    def moments(self) -> list[SampleMoments]:
        return [group.moments for group in self.groups]

    @property
    def n_statistics(self) -> int:
        return self.vectors.size

    def discrepancy(self, structure: PathStructure) -> "WeightedResiduals":
        return WeightedResiduals(self, structure, self.vectors[None])

    def forget(self) -> None:
        """The covariances are needed for as long as the model is."""

    def covariance_times(self, matrix: Floats) -> Floats:
        """That of the statistics of all groups."""
        return np.vstack([block @ matrix[rows] for rows, block in self.blocks])

    @np.errstate(all="ignore")
    def vectors_under(self, weights: Floats) -> Floats:
        """A threshold that the draw has lost keeps its value."""
        pairs = zip(self.groups, self.members, strict=True)
        vectors = np.array([self._statistics(g.values, weights[rows]).vector for g, rows in pairs])
        is_lost = (np.abs(vectors) >= FAR) & (np.arange(vectors.shape[1]) < self.counts.sum())
        return np.where(is_lost, self.vectors, vectors)

    def _statistics(
        self, values: Floats, weights: Floats
    ) -> OrdinalStatistics | ConditionalStatistics:
        if self.given.any():
            return ConditionalStatistics(values, weights, self.counts, self.given)
        return OrdinalStatistics(values, weights, self.counts)


class WeightedResiduals:
    def __init__(self, data: OrdinalData, structure: PathStructure, vectors: Floats) -> None:
        self.data, self.structure, self.vectors = data, structure, vectors
        self.weights = data.weights * [[1 - 1 / moments.n] for moments in data.moments]

    def evaluate(self, theta: Floats, draws: Integers) -> Local:
        return self._local(theta, self.vectors[draws if len(self.vectors) > 1 else [0]], ())

    def sharpen(self, theta: Floats) -> None:
        """Gauss and Newton's steps need nothing."""

    def resampled(self, weights: Floats) -> "WeightedResiduals":
        vectors = np.full((len(weights), *self.data.vectors.shape), np.nan)
        for vector, draw in zip(vectors, weights, strict=True):
            with suppress(DataError):  # a draw in which a probit runs away is left out
                vector[:] = self.data.vectors_under(draw)
        return WeightedResiduals(self.data, self.structure, vectors)

    def rough(self) -> "WeightedResiduals":
        return self

    def of_implied(self, theta: Floats, structure: PathStructure) -> "WeightedResiduals":
        values = self.structure.values(theta)
        vectors = np.stack([self._implied(values, g)[0] for g in structure.groups], axis=1)
        return WeightedResiduals(self.data, structure, vectors)

    def score_covariance(self, theta: Floats, extra: Sequence[TableRow]) -> Floats:
        weighted = self.jacobian(theta, extra) * self.weights.reshape(-1, 1)
        return weighted.T @ self.data.covariance_times(weighted)

    def jacobian(self, theta: Floats, extra: Sequence[TableRow] = ()) -> Floats:
        values, structure = self.structure.values(theta), self.structure
        slopes = (self._implied(values, g, extra)[1][0] for g in structure.groups)
        return np.vstack([structure.entries(g, extra).gradient(s) for g, s in enumerate(slopes)])

    def widened(self, theta: Floats) -> Widened:
        def widened(extra: Sequence[TableRow]) -> tuple[Floats, Floats]:
            here = self._local(theta, self.vectors, extra)
            return -here.gradient[0] * self.data.design.n, here.fisher[0] * self.data.design.n

        return widened

    def sampling(self, theta: Floats) -> Sampling:
        data, weights, n = self.data, self.data.weights.ravel(), self.data.design.n
        weighted = (jacobian := self.jacobian(theta)) * weights[:, None]
        information, spread = weighted.T @ jacobian, data.covariance_times(weighted)
        scores, inverse = weighted.T @ spread, solved(information)
        absorbed = inverse @ scores
        mean = (
            sum(weights[rows] @ block.diagonal() for rows, block in data.blocks) - absorbed.trace()
        )
        squares = sum(
            np.einsum("i,ij,ij,j->", weights[r], b, b, weights[r]) for r, b in data.blocks
        )
        squares += np.vdot(absorbed, absorbed.T) - 2 * np.vdot(
            inverse, (spread.T * weights) @ spread
        )
        chi_square = 2 * n * float(self._local(theta, self.vectors, ()).value[0])
        clusters = None if data.clusters is None else data.clusters @ weighted
        return Sampling(chi_square, information, scores, clusters, float(mean), float(squares))

    def whole_misfit(self, theta: Floats) -> tuple[float, float]:
        """Savalei's (2021). The weighted statistic makes the indices look better than they are.

        It sees the correlations alone, so there is none with restricted means or given predictors.
        """
        data, structure = self.data, self.structure
        levels = structure.parameter[[row.op in ("|", MEAN) for row in structure.table.rows]]
        is_fixed = (structure.parameter[structure.kind == THRESHOLD] < 0).any()
        if is_fixed or data.given.any() or np.bincount(levels[levels >= 0]).max() > 1:
            return np.nan, np.nan
        (i, j), count = np.triu_indices(structure.constant, 1), data.vectors.shape[1]
        values, jacobian = structure.values(theta), self.jacobian(theta)
        weighted = jacobian * data.weights.reshape(-1, 1)
        response = solved(weighted.T @ jacobian, weighted.T).T
        spread = data.covariance_times(response)
        inner, statistic, mean = response.T @ spread, 0.0, 0.0
        for g, moments in enumerate(data.moments):
            implied = moments.covariances.copy()
            implied[i, j] = implied[j, i] = self._implied(values, g)[0][0, count - len(i) :]
            if min(np.linalg.eigvalsh([implied, moments.covariances])[:, 0]) < 1e-8:
                return np.nan, np.nan
            statistic += moments.n * normal_discrepancy(moments.covariances, implied)
            pairs, precision = (
                slice((g + 1) * count - len(i), (g + 1) * count),
                np.linalg.inv(implied),
            )
            own = pairs if data.is_joint else slice(count - len(i), count)
            block, slopes = (
                data.blocks[0 if data.is_joint else g][1][own, own],
                jacobian[pairs],
            )
            left = slopes @ inner - 2 * spread[pairs]
            for rows in stretches(len(i), len(i)):
                a, b = precision[i[rows]], precision[j[rows]]
                normal = a[:, i] * b[:, j] + a[:, j] * b[:, i]
                mean += moments.n * (
                    np.vdot(normal, block[rows]) + np.vdot(normal @ slopes, left[rows])
                )
        return statistic, float(mean)

    def _local(self, theta: Floats, vectors: Floats, extra: Sequence[TableRow]) -> Local:
        values, totals = self.structure.values(theta), [0.0] * 3
        for g, root in enumerate(np.sqrt(self.weights / self.data.design.n)):
            (implied, slopes), entries = (
                self._implied(values, g, extra),
                self.structure.entries(g, extra),
            )
            residuals = (implied - vectors[:, g]) * root
            slopes *= root[:, None]
            gradient = entries.gradient(np.vecmat(residuals, slopes))
            parts = (
                np.vecdot(residuals, residuals) / 2,
                gradient,
                entries.matrix(slopes.mT @ slopes),
            )
            totals = [total + part for total, part in zip(totals, parts, strict=True)]
        return Local(*map(np.asarray, totals))

    def _implied(
        self, values: Floats, group: int, extra: Sequence[TableRow] = ()
    ) -> tuple[Floats, Floats]:
        """The statistics, and their derivatives by the entries."""
        structure, (own,) = self.structure, np.nonzero(~self.data.given)
        implied, entries = structure.implied(values, group), structure.entries(group, extra)
        is_ordered, (i, j) = self.data.counts[own] > 0, np.triu_indices(len(own), 1)
        owners, ordered = np.searchsorted(own, structure.owners), np.flatnonzero(is_ordered)
        # Each variable's regression on any predictors and, last, on the constant.
        given, moments = np.flatnonzero(np.r_[self.data.given, True]), implied.seen_moments
        inverse = np.linalg.inv(
            np.nan_to_num(moments[:, given[:, None], given]) + 1e-300 * np.eye(len(given))
        )
        regressions = moments[:, own[:, None], given] @ inverse
        covariances = moments[:, own[:, None], own] - regressions @ moments[:, given[:, None], own]
        variances = np.diagonal(covariances, axis1=1, axis2=2)
        sd = np.where(is_ordered, np.sqrt(np.where(variances > 0, variances, np.nan)), 1)
        scaled, pairs = regressions / sd[..., None], covariances[:, i, j] / (sd[:, i] * sd[:, j])
        cuts = structure.thresholds(values, group) / sd[:, owners] - scaled[:, owners, -1]

        u, w = implied.slopes(entries)
        u, shifts = u[:, own] / sd[..., None], inverse @ w[:, given]
        w = (w[:, own] - regressions @ w[:, given]) / sd[..., None]
        stretch = u * w * is_ordered[:, None]  # of the logarithm of an ordered variable's sd
        is_own = (entries.kind == THRESHOLD) & (entries.j == np.arange(len(owners))[:, None])
        means = u * shifts[:, -1:]
        by_slopes = (
            u[:, :, None] * shifts[:, None, :-1] - scaled[..., :-1, None] * stretch[:, :, None]
        )
        slopes = np.concatenate(
            [
                is_own / sd[:, owners, None]
                - means[:, owners]
                - cuts[..., None] * stretch[:, owners],
                means[:, ~is_ordered],
                by_slopes.reshape(len(u), -1, u.shape[-1]),
                2 * (u * w)[:, ~is_ordered],
                u[:, i] * w[:, j]
                + u[:, j] * w[:, i]
                - pairs[..., None] * (stretch[:, i] + stretch[:, j]),
            ],
            axis=1,
        )
        if entries.derived.any():  # these residual variances move so as to keep the scales
            is_scale = (entries.kind == SCALE) & (entries.i == structure.ordered[:, None])
            surplus = stretch[:, ordered] + is_scale / structure.scales(values, group)[..., None]
            reach = np.nan_to_num(stretch[:, ordered][..., entries.derived], nan=0.0)
            reach[~np.isfinite(sd).all(axis=1)] = np.eye(len(ordered))
            slopes -= slopes[..., entries.derived] @ np.linalg.solve(reach, surplus)
        numbers = (
            scaled[:, ~is_ordered, -1],
            scaled[..., :-1].reshape(len(u), -1),
            variances[:, ~is_ordered],
        )
        return np.hstack([cuts, *numbers, pairs]), slopes
