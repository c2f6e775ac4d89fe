"""People in clusters, with a latent class at both levels (Vermunt, 2003)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np

from latentia.engine.algebra import reorder, softmax_in_place, width_of
from latentia.engine.latent import Expectation, LatentModel
from latentia.engine.mixture import Mixture
from latentia.engine.protocols import Floats, Integers, Pass
from latentia.engine.row_scores import SCORE_ROWS
from latentia.engine.sample import PART_ROWS, Block, Sample
from latentia.engine.start_groups import add_by_groups

CELLS = 2**16  # of the posteriors of the starts that are worked on at once
FEWEST_CLUSTERS = 100  # in a subsample, however large they are
TINY = 1e-30


class Clustered(Sample):
    """The last column of x numbers the clusters, whose rows follow each other.

    A weight counts people within a cluster. Subsamples and parts keep the clusters whole.
    """

    @cached_property
    def firsts(self) -> Integers:
        return np.flatnonzero(np.diff(self.x[:, -1], prepend=-np.inf))

    @cached_property
    def lengths(self) -> Integers:
        return np.diff(self.firsts, append=len(self))

    def thinned(self, rows: int, rng: np.random.Generator) -> Self:
        if len(self) <= rows or len(self.firsts) <= FEWEST_CLUSTERS:
            return self
        order = rng.permutation(len(self.firsts))
        count = max(self.lengths[order].cumsum().searchsorted(rows), FEWEST_CLUSTERS)
        return self.take((order.argsort() < count).repeat(self.lengths))

    def _cuts(self) -> Integers:
        after = self.firsts.searchsorted(np.arange(0, len(self), PART_ROWS), "right") - 1
        return np.r_[self.firsts[np.unique(after)], len(self)]


class _Upward(NamedTuple):
    """From the people's answers to their clusters' classes. All have starts as their first axis."""

    answers: Pass  # with each row's densities scaled to add up to 1
    gate: Pass
    chances: Floats  # (cluster classes, components, rows or 1)
    given: Floats  # (cluster classes, rows): the scaled density, given the cluster's class
    clusters: Floats  # (cluster classes, clusters): the posteriors
    logliks: Floats  # (clusters,)


@dataclass(frozen=True)
class TwoLevel(LatentModel[Any]):
    """p(cluster) = Σₘ gateₘ · Πᵢ Σₖ gateₘₖ · familyₖ(yᵢ), on a `Clustered` sample.

    Clusters are independent and rows are not: a row's score and log-likelihood are its share of
    its cluster's, and mean something only when they are summed by cluster.
    """

    one_level: Mixture

    @property
    def plain(self) -> Mixture:
        return self.one_level

    def flattened(self, theta: Floats) -> Floats:
        return self.one_level.pack(np.log(self.shares(theta)), self.unpack(theta)[1])

    def lifted(self, plain: Floats, rng: np.random.Generator) -> Floats:
        logs, family = self.one_level.unpack(plain)
        mixes = logs[:, None] + rng.normal(size=(len(plain), *self.gate.neutral()[0, :, :-1].shape))
        return self.pack(np.pad(mixes, ((0, 0), (0, 0), (0, 1))), family)

    def sizes(self, gate_sums: Floats) -> Floats:
        return gate_sums[:, :, :-1, 0].sum(axis=1)

    def shares(self, theta: Floats) -> Floats:
        chances = np.exp(self.unpack(theta)[0])
        return (chances[..., :-1] * chances[..., -1:]).sum(axis=1)

    def relabelled(self, theta: Floats, order: Integers) -> Floats:
        """The cluster classes come largest first."""
        logs, family = self.unpack(theta)
        logs = logs[:, np.argsort(-logs[0, :, -1], kind="stable")][..., [*order, -1]]
        return self.pack(logs, reorder(family, order[None]))

    def posteriors(self, theta: Floats, sample: Sample) -> tuple[Floats, Floats]:
        assert isinstance(sample, Clustered)
        joint, _, logliks = self.both_levels(theta, sample)
        each = logliks / np.add.reduceat(sample.weights, sample.firsts)
        return joint.sum(axis=1), each.repeat(sample.lengths)

    def both_levels(self, theta: Floats, sample: Clustered) -> tuple[Floats, Floats, Floats]:
        """The rows' posteriors, shape (rows, cluster classes, components); then the clusters'
        posteriors and log-likelihoods."""
        gate, family = self.unpack(theta)
        natural = self.gate.natural(gate), self.family.natural(family)
        up = self._upward(*natural, next(self._blocks(sample, np.float64)), sample)
        ratios = up.clusters.repeat(sample.lengths, axis=-1) / up.given
        joint = up.chances * ratios[:, :, None] * up.answers.log_density[:, None]
        return joint[0].transpose(2, 0, 1), up.clusters[0].T, up.logliks[0]

    def row_scores(self, theta: Floats, sample: Sample) -> Floats:
        assert isinstance(sample, Clustered)
        (joint, clusters, _), (gate, family) = self.both_levels(theta, sample), self.unpack(theta)
        each = clusters / np.add.reduceat(sample.weights, sample.firsts)[:, None]
        flows = np.concatenate([joint, each.repeat(sample.lengths, axis=0)[..., None]], axis=-1)
        scores = []
        for low in range(0, len(sample), SCORE_ROWS):
            # Each row becomes a start that gives weight to that row alone.
            some, x = flows[low : low + SCORE_ROWS], sample.x[low : low + SCORE_ROWS, :-1]
            natural = self.gate.natural(gate).repeat(len(some), axis=0)
            alone = some[..., None] * np.eye(len(some))[:, None, None]
            sums = self.gate.forward(natural, self.gate.prepare(x)).statistics(alone)
            scores.append(self.gate.score(gate, sums))
        plain = self.one_level.pack(self.one_level.gate.neutral(), family)
        answers = self.one_level.row_scores(plain, Sample(sample.y, members=joint.sum(axis=1)))
        return np.hstack([np.vstack(scores), answers[:, self.n_components - 1 :]])

    def _blocks(self, sample: Sample, dtype: type) -> Iterator[Block]:
        """A single one, since no cluster may be cut."""
        x, y, weights = (
            part.astype(dtype) for part in (sample.x[:, :-1], sample.y, sample.weights)
        )
        yield Block(self.gate.prepare(x), self.family.prepare(y), weights, None)

    def _upward(self, gate: Floats, family: Floats, block: Block, sample: Clustered) -> _Upward:
        answers = self.family.forward(family, block.family_features)
        prior, densities = self.gate.forward(gate, block.gate_features), answers.log_density
        scales = softmax_in_place(densities) * block.weights
        chances, own = np.exp(prior.log_density[:, :, :-1]) + TINY, prior.log_density[:, :, -1]
        if own.shape[-1] == 1:
            given = chances[..., 0] @ densities
        else:
            given, own = np.einsum("smkn,skn->smn", chances, densities), own[..., sample.firsts]
        logs = np.log(given)
        logs *= block.weights
        clusters = np.add.reduceat(logs, sample.firsts, axis=-1) + own
        logliks = softmax_in_place(clusters) + np.add.reduceat(scales, sample.firsts, axis=-1)
        return _Upward(answers, prior, chances, given, clusters, logliks)

    def _sums(
        self, gate: Floats, family: Floats, dtype: type, pooled: bool, sample: Sample
    ) -> Expectation:
        assert isinstance(sample, Clustered)
        total, width = Expectation.of_no_rows(gate, family), partial(width_of, self.family)
        (block,) = sample.kept(self, dtype, width, self._blocks(sample, dtype))
        each, sums = len(sample) * self.n_components, partial(self._block_sums, block, sample)
        size, cost = max(CELLS // each, 1), each * 4 * (family.shape[-1] + 40)
        add_by_groups(total, sums, gate.astype(dtype), family.astype(dtype), size, cost)
        return total

    def _block_sums(
        self, block: Block, sample: Clustered, gate: Floats, family: Floats
    ) -> Expectation:
        """The upward pass, and the downward one."""
        up = self._upward(gate, family, block, sample)
        densities, ratios = up.answers.log_density, up.clusters.repeat(sample.lengths, axis=-1)
        ratios *= block.weights
        ratios /= up.given
        flows = np.zeros(up.gate.log_density.shape, densities.dtype)
        if flows.shape[-1] == 1:
            flows[:, :, :-1, 0] = up.chances[..., 0] * (ratios @ densities.mT)
            flows[:, :, -1, 0] = up.clusters.sum(axis=-1)
            densities *= up.chances[..., 0].mT @ ratios
        else:
            flows[:, :, :-1] = up.chances * ratios[:, :, None] * densities[:, None]
            flows[:, :, -1, sample.firsts] = up.clusters
            densities = flows[:, :, :-1].sum(axis=1)
        loglik = up.logliks.sum(axis=-1, dtype=float)
        return Expectation(loglik, up.gate.statistics(flows), up.answers.statistics(densities))
