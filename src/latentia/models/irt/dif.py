"""Differential item functioning: do people with the same trait answer alike in every group?

An item that may differ becomes one item a group, each skipped by the other groups. The groups'
means and variances are free throughout, and the items that stay whole link their scales.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from latentia.engine.compute.parallel import each, one_thread
from latentia.engine.em import run_em
from latentia.engine.protocols import Floats, Integers
from latentia.engine.sample import Sample
from latentia.families.item_curves import SHARED_SLOPE
from latentia.families.item_response import ItemResponse
from latentia.gates.quadrature import REACH, grid
from latentia.inference.design import Design
from latentia.inference.uncertainty import Test
from latentia.models.irt.information import log_derivatives, trait_mixture
from latentia.models.irt.posteriors import AnswerValues, Posteriors
from latentia.models.irt.sign_flips import CROWDED, EfficientScores, crowding

GROUP_REACH = 8.0  # other groups lie off the first one's centre


class GroupFit(NamedTuple):
    """``table`` has shape (groups, items, width), and ``density`` (groups, nodes)."""

    loglik: float
    n_parameters: int
    converged: bool
    tilts: Floats
    table: Floats
    density: Floats
    means: Floats
    variances: Floats
    free: Sequence[int]


class ItemTest(NamedTuple):
    """``shifts`` are how much higher each later group scores on the item, in category steps, than
    it would under the first group's parameters."""

    item: int
    chi_square: float
    df: int
    p: float
    shifts: Floats
    likelihood_ratio: float


@dataclass(frozen=True)
class GroupComparison:
    """A model of one trait, fitted to everyone, and rows whose ``x`` holds their group.

    The tests are likelihood ratios. With the rows' ``design`` they are score tests, which hold
    under weights and clusters too.
    """

    family: ItemResponse
    table: Floats
    sample: Sample
    count: int
    design: Design | None = None

    def tests(
        self, anchors: Sequence[int], report: Callable[[int], None]
    ) -> tuple[GroupFit, list[ItemTest]]:
        """Free all items but the anchors, then test each by making it equal again."""
        free = self.fit([j for j in range(len(self.family.levels)) if j not in anchors])
        return free, each(partial(self._test_holding, free), free.free, report)

    def choose_anchors(self, count: int, report: Callable[[int], None]) -> list[int]:
        """The items that differ least when each is tested against all the others (Woods, 2009)."""
        work = partial(self._test_freeing, self.fit([]))
        tests = each(work, range(len(self.family.levels)), report)
        evidence = [test.chi_square / test.df if test.df else np.inf for test in tests]
        return sorted(np.argsort(evidence, kind="stable")[:count].tolist())

    def fit(self, free: Sequence[int], start: GroupFit | None = None) -> GroupFit:
        """Let the ``free`` items differ between the groups."""
        family, codes, owner, source = self._split(free)
        mixture = trait_mixture(family, self.count)
        tilts = mixture.gate.neutral() if start is None else start.tilts
        table = self.table[:, source] if start is None else start.table[None, owner, source]
        sample = Sample(codes, self.sample.x, self.sample.weights)
        end = run_em(mixture, [sample], mixture.pack(tilts, table), cycles=500, tolerance=1e-6)

        tilts, table = mixture.unpack(end.theta)
        by_group = np.repeat(table[:, : len(self.family.levels)], self.count, axis=0)
        by_group[owner, source] = table[0]
        density = np.exp(mixture.gate.natural(tilts))
        means, variances = (moment[0, :, 0] for moment in mixture.gate.moments(density))
        fit = float(end.loglik[0]), mixture.n_parameters, bool(end.converged[0])
        return GroupFit(*fit, tilts, by_group, density[0].T, means, variances, free)

    def _split(self, free: Sequence[int]) -> tuple[ItemResponse, Floats, Integers, Integers]:
        """The items and answers with copies of the ``free`` ones, and each one's group and item."""
        items, group = len(self.family.levels), self.sample.x[:, 0]
        columns = [(g, j) for g in range(self.count) for j in (free if g else range(items))]
        owner, source = np.array(columns).T
        whole = ~np.isin(source, free)
        codes = np.where(whole | (group[:, None] == owner), self.sample.y[:, source], np.nan)
        family = replace(
            self.family,
            models=tuple(self.family.models[j] for j in source),
            levels=tuple(self.family.levels[j] for j in source),
            nodes=self._nodes,
            # With a prior on every copy of a guessing parameter, the models would not be nested.
            guess_of=tuple(source.tolist()),
        )
        return family, codes, owner, source

    def _scores(self, item: int, equal: GroupFit, design: Design) -> EfficientScores:
        """Of the item's own parameters in each later group, where they are held ``equal``."""
        family, codes, owner, source = self._split(equal.free)
        table, group = equal.table[None, owner, source], self.sample.x[:, 0].astype(np.intp)
        priors = trait_mixture(family, self.count).gate.natural(equal.tilts)[0].T
        categories, powers = family.categories, np.hstack([family.nodes, family.nodes**2])
        by_z = family.curves(table, family.nodes).by_z[0, categories.item, categories.code]
        values = AnswerValues([by_z[:, None], *log_derivatives(family, table)], np.float64)
        means, moments = Posteriors(family, table, codes, log_priors=priors, group=group).by_row(
            lambda patch: [patch.answer_means(values), patch.shares @ powers[patch.nodes]]
        )
        cells, moments = means[..., 1:], moments - (equal.density @ powers)[group]
        later = [group[:, None] == g for g in range(1, self.count)]
        fitted = family.collect(cells)
        if crowding(equal.n_parameters, design) > CROWDED:
            # The free items absorb any change of a group's origin and unit, so the equal items
            # alone fix those. On a long scale, the free ones' parameters then hardly matter.
            shared = ~np.isin(source, equal.free)
            moments = (table[0, :, 0] * shared) @ means[..., :2]
            columns = np.unique(family.index[shared])
            fitted = fitted[:, columns[columns >= 0]]
        fitted = np.hstack([fitted, *(moments * members for members in later)])
        item_scores = cells[:, item, int(family.models[item] in SHARED_SLOPE) : family.levels[item]]
        tested = np.hstack([item_scores * members for members in later])
        return EfficientScores.of([(slice(None), tested)], tested.shape[1], fitted, design)

    @property
    def _nodes(self) -> Floats:
        spaces = round((self.family.n_components - 1) * GROUP_REACH / REACH)
        return grid(1, spaces + 1, GROUP_REACH)

    def _test_holding(self, free: GroupFit, item: int) -> ItemTest:
        with one_thread():
            return self._test(item, free, self.fit([j for j in free.free if j != item], free))

    def _test_freeing(self, equal: GroupFit, item: int) -> ItemTest:
        with one_thread():
            return self._test(item, self.fit([item], equal), equal)

    def _test(self, item: int, free: GroupFit, equal: GroupFit) -> ItemTest:
        statistic = max(2 * (free.loglik - equal.loglik), 0)
        df = free.n_parameters - equal.n_parameters
        shares = np.exp(self.family.curves(free.table, self._nodes).logs[:, item])
        scores = np.arange(shares.shape[1]) @ shares
        shifts = np.vecdot(scores - scores[0], free.density)[1:]
        test = Test.of_chi_square("likelihood-ratio", statistic, df)
        if self.design is not None:
            # The equal item was fitted to the same few clusters, which shrinks their variance.
            spent = 1 + self.design.cluster_level(self.sample.x[:, :1])
            share = max(1 - spent / self.design.n_clusters, 0)
            scores = self._scores(item, equal, self.design)
            scores = replace(scores, total=scores.total * np.sqrt(share))
            # Rare answers can inflate either statistic, but seldom both.
            test = scores.joint_test(at_most=statistic * share)
        p = test.p if free.converged and equal.converged else np.nan
        return ItemTest(item, test.chi_square, test.df, p, shifts, statistic)
