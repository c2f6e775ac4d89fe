"""Score tests of an item model: of each item, of each pair of items, and of all pairs together.

A residual is an answer less its expectation at a level of the traits. Its functions are averaged
over each person's posterior, which uses every answer given and needs no estimate of the trait.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from latentia.engine.categories import draw_codes
from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.families.item_curves import SHARED_SLOPE
from latentia.families.item_response import ItemResponse
from latentia.inference.design import Design
from latentia.inference.uncertainty import Test
from latentia.models.factor.misfit import cluster_shrinkage
from latentia.models.fit_indices import rmsea
from latentia.models.irt.limited_information import OverallFit
from latentia.models.irt.node_residuals import NodeResiduals, departures, mean_products
from latentia.models.irt.pair_loadings import weighted_loadings
from latentia.models.irt.posteriors import Patch, Posteriors
from latentia.models.irt.sign_flips import (
    CROWDED,
    EfficientScores,
    crowding,
    flip_test,
    orthonormal,
)

FEWEST_TOGETHER = 20  # people who answered both items of a pair
MOST_PAIRS, MOST_CANDIDATES, ALPHA = 10, 8, 0.05
MOST_OVERFIT = 1.0  # for crowding times the root of the df, since every pair adds to the bias
SIMULATED = 2000


class Dependence(NamedTuple):
    """``correlation`` is that of two items' answers at equal traits, were the model to allow it.

    ``p`` is one-sided, and ``adjusted`` is Bonferroni's over all pairs.
    """

    first: int
    second: int
    correlation: float
    p: float
    adjusted: float


class _Means(NamedTuple):
    """Posterior means, a row for each person."""

    fitted: Floats  # the scores of the model's parameters
    departures: Floats  # (rows, items, 4): of departures from each item's curve
    variances: Floats  # (rows, items): of each item's variance at a level of the traits
    slopes: Floats  # (rows, items): the scores of each item's first slope, were it its own
    shape: Floats  # the scores of a single trait's skewness and kurtosis
    errors: Floats  # (rows, items): of the residuals
    traits: Floats


@dataclass(frozen=True)
class ScoreChecks:
    """A fitted model with the coded answers ``y`` of the rows of ``design``."""

    family: ItemResponse
    table: Floats
    y: Floats
    design: Design
    known: NodeResiduals | None = None  # the model's, if other people have needed them already

    def item_tests(self) -> list[Test]:
        """Does an item's mean bend away from its curve, or its spread change along the trait?"""
        apart = self._crowding > CROWDED
        both = self._item_scores(apart), self._simulated._item_scores(apart)
        return list(map(EfficientScores.joint_test, *both))

    def overall_fit(self) -> OverallFit | None:
        """Do the pairs' residuals covary? On complete answers this is close to M2 or C2."""
        family = self.family
        df = len(self.pairs[0]) - (family.n_parameters - sum(family.levels) + len(family.levels))
        if df < 1:
            return None
        design, means, shrinkage = self.design, self._means, 1.0
        if self._crowding * np.sqrt(df) <= MOST_OVERFIT:
            scores = self._pair_scores
        else:
            people = design.n / design.weight_effect
            scores = self._scores_of(self.pairs, own_slopes=False, raw=True)
            shrinkage = people / max(people - family.n_traits - 1, 1)
        if design.cluster is not None:
            parts = means.traits, means.errors, design.weights, design.frequency
            shrinkage = cluster_shrinkage(*parts, design.cluster)
        scale = 1 / np.sqrt(self._pair_sums(means.variances))
        statistic = ((scores.total * scale) ** 2).sum()
        test = flip_test(statistic / shrinkage, scores.root * scale, scores.alike, df)
        if np.isnan(test.p):
            return None
        together, effect = self._together, shrinkage * scores.variances @ scale**2 / df
        srmsr = float(np.sqrt(np.average(self._missed**2, weights=together)))
        error, lower, upper = rmsea(statistic / effect, df, together.mean() / effect)
        return OverallFit(test.chi_square, df, test.p, error, lower, upper, srmsr, test.method)

    def dependence(self, signs: Floats) -> list[Dependence]:
        """The pairs that go together beyond the traits, then the strongest that does not.

        ``signs`` key the items alike. A dependent pair distorts the slopes and so every other
        pair. Each is therefore judged with those before it allowed for.
        """
        first, second = self.pairs
        if len(first) <= (self.family.index[:, : self.family.n_traits] >= 0).sum():
            return []  # the slopes can reproduce any such correlations
        keys, own_slopes = signs[first] * signs[second], bool(self._shares_slope.any())
        # Under a common slope, two items that are merely steep would pass for dependent.
        how = self.pairs, own_slopes, self._crowding > CROWDED
        scores = self._scores_of(*how) if any(how[1:]) else self._pair_scores
        scores, expected = scores.signed(keys), self._simulated._scores_of(*how)
        count, pairs, freed = np.isfinite(scores.information).sum(), [], []
        while len(pairs) < MOST_PAIRS and np.isfinite(p := scores.upper_tails(expected)).any():
            order = np.lexsort((-scores.total / np.sqrt(scores.information), p))
            candidates = order[p[order] * count < ALPHA][:MOST_CANDIDATES]
            # A close pair takes the trait over, which can make another pair's score the larger.
            tried = candidates if len(candidates) else order[:1]
            sizes, misfits = self._refit(freed, tried)
            i = tried[best := misfits.round(9).argmin()]
            size = float(sizes[best] * keys[i])
            pairs.append(Dependence(first[i], second[i], size, p[i], min(p[i] * count, 1)))
            if not len(candidates):
                break
            scores, expected, freed = scores.given(i), expected.given(i), [*freed, i]
        return pairs

    def cluster_effect(self) -> float:
        """The mean factor by which the clusters inflate the variances of the item parameters."""
        design = self.design
        basis = orthonormal(self._means.fitted, design.weights)
        apart = Design(design.frequency, design.sampling)
        return float((design.root(basis) ** 2).sum() / (apart.root(basis) ** 2).sum())

    @cached_property
    def pairs(self) -> tuple[Integers, Integers]:
        """Those that enough people answered, and on both of which they varied.

        A question that decides whether another is asked says nothing about that pair.
        """
        seen, y = ~np.isnan(self.y), np.nan_to_num(self.y)
        counted = seen * self.design.frequency[:, None]
        people, sums, squares = (part.T @ counted for part in (seen, y, y**2))
        varies = squares * people > sums**2 * (1 + 1e-12)
        first, second = np.nonzero(np.triu(varies & varies.T & (people >= FEWEST_TOGETHER), 1))
        return first, second

    @cached_property
    def _at_nodes(self) -> NodeResiduals:
        return self.known or NodeResiduals(self.family, self.table)

    def _posteriors_of(self, y: Floats, keep: bool = False) -> Posteriors:
        return Posteriors(self.family, self.table, y, np.float32, keep=keep)  # ample for a test

    @cached_property
    def posteriors(self) -> Posteriors:
        return self._posteriors_of(self.y, keep=True)

    @property
    def _crowding(self) -> float:
        return crowding(self.family.n_parameters, self.design)

    @cached_property
    def _missed(self) -> Floats:
        """The correlations that the model misses: at its maximum, the residuals' mean products."""
        spread = self._at_nodes.linear[0]
        return self._pair_scores.total / self._together / np.outer(spread, spread)[self.pairs]

    def _refit(self, freed: list[int], tried: Integers) -> tuple[Floats, Floats]:
        """Each ``tried`` pair's residual correlation if neither it nor the ``freed`` ones steer the
        loadings, and the others' misfit. A linear factor model stands in for the item model."""
        start, (first, second) = self._at_nodes.linear[1], self.pairs
        missed, weights = np.zeros((2, len(start), len(start)))
        missed[first, second], weights[first, second] = self._missed, self._together
        weights[first[freed], second[freed]] = 0
        unique = 1 - (start**2).sum(axis=1)
        weights = (weights + weights.T) / self._together.max() / np.outer(unique, unique)
        correlations = start @ start.T + missed + missed.T
        trial, a, b = np.arange(len(tried)), first[tried], second[tried]
        weights = np.tile(weights, (len(tried), 1, 1))
        weights[trial, a, b] = weights[trial, b, a] = 0
        loadings, misfits = weighted_loadings(correlations, weights, start)
        left = correlations[a, b] - np.vecdot(loadings[trial, a], loadings[trial, b])
        unique = np.maximum(1 - (loadings**2).sum(axis=2), 0.05)
        return np.clip(left / np.sqrt(unique[trial, a] * unique[trial, b]), -1, 1), misfits

    @cached_property
    def _means(self) -> _Means:
        family, at_nodes = self.family, self._at_nodes
        values, terms = at_nodes.scores, at_nodes.terms
        of_nodes = np.hstack([at_nodes.shape, family.nodes], dtype=np.float32)
        scores, means, others = self.posteriors.by_row(
            lambda patch: [
                patch.answer_means(values),
                np.tensordot(patch.shares, terms[patch.nodes], 1),
                patch.shares @ of_nodes[patch.nodes],
            ]
        )
        shape, traits = np.hsplit(others, [-family.n_traits])
        bends, variances, errors = departures(means, self.y)
        fitted = family.collect(scores)
        return _Means(fitted, bends, variances, scores[..., 0], shape, errors, traits)

    @cached_property
    def _together(self) -> Floats:
        return self._pair_sums(~np.isnan(self.y))

    def _pair_sums(self, values: Floats) -> Floats:
        return (values.T * self.design.weights @ values)[self.pairs]

    @cached_property
    def _pair_scores(self) -> EfficientScores:
        return self._scores_of(self.pairs, own_slopes=False)

    @cached_property
    def _shares_slope(self) -> Booleans:
        return np.isin(self.family.models, SHARED_SLOPE)

    def _scores_of(
        self, pairs: tuple[Integers, Integers], own_slopes: bool, raw: bool = False
    ) -> EfficientScores:
        """``raw`` scores keep what the model's parameters take from them. That overstates their
        variance by a few degrees of freedom in all, which a long scale can afford."""
        fitted = self._means.fitted[:, : 0 if raw else None]
        fitted = np.hstack([fitted, self._means.slopes]) if own_slopes else fitted
        return EfficientScores.of(self._products(*pairs), len(pairs[0]), fitted, self.design)

    def _item_scores(self, apart: bool) -> list[EfficientScores]:
        """Those of each item's departures. Taken ``apart``, it has only its own parameters."""
        means = self._means
        wanted = np.ones(means.departures.shape[1:], dtype=bool)
        wanted[:, 0] = self._shares_slope  # else its own slope does that
        wanted[:, 3] = np.array(self.family.levels) > 2

        # A trait that is not normal would otherwise be blamed on every item.
        def given(fitted: Floats, departures: Floats) -> EfficientScores:
            blocks, fitted = [(slice(None), departures)], np.hstack([fitted, means.shape])
            return EfficientScores.of(blocks, departures.shape[1], fitted, self.design)

        if apart:
            return [
                given(means.fitted[:, index[index >= 0]], means.departures[:, j, wanted[j]])
                for j, index in enumerate(self.family.index)
            ]
        scores, item = given(means.fitted, means.departures[:, wanted]), np.nonzero(wanted)[0]
        return [scores.take(item == j) for j in range(len(wanted))]

    @cached_property
    def _simulated(self) -> "ScoreChecks":
        """People like the sample's, with its gaps, whose answers are the
        model's. Rare answers are drawn more often and weigh less, so that all of them occur."""
        family, rng, design = self.family, np.random.default_rng(0), self.design
        count, items = max(SIMULATED, 8 * family.n_parameters), np.arange(len(family.levels))
        places = (np.arange(count) + 0.5) * design.n / count
        y = self.y[design.weights.cumsum().searchsorted(places)]
        chances = rng.random(count)

        def draw(patch: Patch) -> list[Floats]:
            below = patch.shares.cumsum(axis=1, dtype=float)
            passed = below < chances[patch.rows, None] * below[:, -1:]
            return [patch.nodes[passed.sum(axis=1)]]

        (nodes,) = self._posteriors_of(y).by_row(draw)
        shares = self._at_nodes.shares.transpose(2, 0, 1)[nodes.astype(np.intp)]
        floors = min(0.15, 2 / len(items)) / (np.array(family.levels)[:, None] - 1)
        raised = np.maximum(shares, floors) * (shares > 0)
        raised /= raised.sum(axis=2, keepdims=True)
        codes = draw_codes(raised, rng)
        chosen = np.arange(count)[:, None], items, codes
        weights = np.where(np.isnan(y), 1, shares[chosen] / raised[chosen]).prod(axis=1)
        imagined = Design(np.ones(count), weights)
        y = np.where(np.isnan(y), np.nan, codes)
        return ScoreChecks(family, self.table, y, imagined, self._at_nodes)

    def _products(self, first: Integers, second: Integers) -> Iterator[tuple[slice, Floats]]:
        """`mean_products`, for as many rows at a time as there is room for."""
        means, step = self._at_nodes.means.astype(np.float32), max(2**22 // len(first), 1)
        for rows in (slice(low, low + step) for low in range(0, len(self.y), step)):
            posteriors = (
                self.posteriors if step >= len(self.y) else self._posteriors_of(self.y[rows])
            )
            work = partial(mean_products, means, (first, second), self.y[rows])
            yield rows, posteriors.by_row(work)[0]
