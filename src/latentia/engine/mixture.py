"""A gate and a family joined by one latent class for each row."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any, Self

import numpy as np

from latentia.engine.algebra import reorder, softmax_in_place
from latentia.engine.categories import draw_codes
from latentia.engine.compute.nodes import WORTH_COMPILING, node_sums
from latentia.engine.latent import Expectation, GateT, LatentModel
from latentia.engine.protocols import Floats, Integers, Stepper
from latentia.engine.row_scores import RowScores
from latentia.engine.sample import BLOCK_ROWS, PART_ROWS, Block, Draws, Rows, Sample
from latentia.engine.start_groups import add_by_groups

CACHE_BYTES = 2**18  # posteriors of this size stay in the processor's cache between operations
# Under a constant gate, the families that the compiled step leaves have large features, and reading
# those once for more starts matters more.
WIDE_FACTOR = 8


@dataclass(frozen=True)
class Mixture(LatentModel[GateT]):
    """p(y | x) = Σₖ gateₖ(x) · familyₖ(y)."""

    @property
    def plain(self) -> Self:
        return self

    def sizes(self, gate_sums: Floats) -> Floats:
        return gate_sums[..., 0]

    def shares(self, theta: Floats) -> Floats:
        return np.exp(self.unpack(theta)[0])

    def relabelled(self, theta: Floats, order: Integers) -> Floats:
        return self.pack(*(reorder(params, order[None]) for params in self.unpack(theta)))

    def posteriors(self, theta: Floats, sample: Sample) -> tuple[Floats, Floats]:
        """Return each row's posteriors, shape (rows, components), and its log-likelihood."""
        gate_params, family_params = self.unpack(theta)
        gate, family = self.gate.natural(gate_params), self.family.natural(family_params)
        posteriors, logliks = [], []
        for block in sample.fresh_blocks(self.gate, self.family, np.float64):
            joint = self.family.forward(family, block.family_features).log_density[0]
            joint += self.gate.forward(gate, block.gate_features).log_density[0]
            logliks.append(softmax_in_place(joint))
            posteriors.append(joint.T)
        return np.concatenate(posteriors), np.concatenate(logliks)

    def log_densities(self, theta: Floats, sample: Sample) -> Floats:
        """Return log p(y | component), shape (components, rows), however small."""
        natural = self.family.natural(self.unpack(theta)[1])
        blocks = sample.blocks(self.gate, self.family, np.float64)
        passes = (self.family.forward(natural, block.family_features) for block in blocks)
        return np.hstack([forward.log_density[0] for forward in passes])

    def row_scores(self, theta: Floats, sample: Sample) -> Floats:
        """Return each row's own gradient, unweighted, shape (rows, n_parameters)."""
        members = self.posteriors(theta, sample)[0] if sample.members is None else sample.members
        gate, family = self.unpack(theta)
        of_gate, of_family = RowScores(self.gate, gate), RowScores(self.family, family)
        scores, split = np.empty((self.n_parameters, len(sample))), self.gate.n_parameters
        for low in range(0, len(sample), BLOCK_ROWS):
            rows = slice(low, low + BLOCK_ROWS)
            scores[:split, rows] = of_gate(sample.x[rows], members[rows].T)
            scores[split:, rows] = of_family(sample.y[rows], members[rows].T)
        return scores.T

    def priors(self, theta: Floats, x: Floats) -> Floats:
        """Return the gate's probabilities from predictors alone, shape (rows, components)."""
        natural = self.gate.natural(self.unpack(theta)[0])
        logs = self.gate.forward(natural, self.gate.prepare(x)).log_density[0]
        return np.exp(np.broadcast_to(logs, (self.n_components, len(x))).T)

    def sample(
        self, theta: Floats, priors: Floats, rng: np.random.Generator
    ) -> tuple[Floats, Integers]:
        """Draw a component from each row of ``priors``, then indicators from that component."""
        components = draw_codes(priors, rng)
        return self.family.sample(self.unpack(theta)[1], components, rng), components

    def compiled_stepper(self, samples: Sequence[Rows], rough: bool) -> Stepper | None:
        if self.n_components == 1:  # whose few steps would not repay the compiling
            return None
        rows: Any = samples[0] if len(samples) == 1 else samples
        is_whole = isinstance(rows, Draws) or (isinstance(rows, Sample) and len(rows) <= PART_ROWS)
        if not (self._constant and is_whole and (steps := getattr(self.family, "steps", None))):
            return None
        from latentia.engine.compute.step_kernel import CompiledStepper  # Numba is slow to import

        tiles = cache(lambda dtype: rows.tiles(self.family, dtype, True))
        is_tiled = tiles(np.float32 if rough else np.float64)
        return CompiledStepper(steps, tiles, rough) if is_tiled else None

    @cached_property
    def _constant(self) -> bool:
        return hasattr(self.gate, "constant")

    def _expect(
        self,
        gate: Floats,
        family: Floats,
        samples: Sequence[Rows],
        source: Integers,
        dtype: type,
        pooled: bool,
    ) -> Expectation:
        together = self._constant and isinstance(samples, Draws)
        if together and (tiles := samples.tiles(self.family, dtype, pooled)):
            return Expectation(*tiles.sums(gate, family, source))
        return super()._expect(gate, family, samples, source, dtype, pooled)

    def _sums(
        self, gate: Floats, family: Floats, dtype: type, pooled: bool, sample: Sample
    ) -> Expectation:
        if self._constant and (tiles := sample.tiles(self.family, dtype, pooled)):
            return Expectation(*tiles.sums(gate, family, np.zeros(len(family), np.intp)))
        if (chosen := self._chosen(family, sample)) is not None:
            loglik, sums = node_sums(np.dstack([gate, family]), chosen, sample.weights, dtype)
            return Expectation(loglik, *np.dsplit(sums, [gate.shape[-1]]))
        total = Expectation.of_no_rows(gate, family)
        gate, family = gate.astype(dtype), family.astype(dtype)
        room = CACHE_BYTES * (WIDE_FACTOR if self._constant else 1)
        for block in sample.blocks(self.gate, self.family, dtype):
            each, sums = block.weights.nbytes * self.n_components, partial(self._block_sums, block)
            size = max(1, room // each)
            add_by_groups(total, sums, gate, family, size, each * (family.shape[-1] + 8))
        return total

    def _chosen(self, natural: Floats, sample: Sample) -> Integers | None:
        """Which features each row has, the gate's first, if the step over nodes is the faster."""
        gate, family = (getattr(part, "chosen", None) for part in (self.gate, self.family))
        is_large = len(sample) * natural[:1].size > WORTH_COMPILING
        if not (gate and family and is_large and sample.members is None):
            return None
        groups, count = gate(sample.x)
        return np.ascontiguousarray(np.hstack([groups, count + family(sample.y)]))

    def _block_sums(self, block: Block, gate: Floats, family: Floats) -> Expectation:
        prior = self.gate.forward(gate, block.gate_features)
        density = self.family.forward(family, block.family_features)
        posteriors = density.log_density
        posteriors += prior.log_density
        if block.members is None:
            logliks = softmax_in_place(posteriors, block.weights)
        else:
            logliks = (posteriors * block.members).sum(axis=1)
            posteriors[:] = block.members * block.weights
        logliks *= block.weights
        sums = prior.statistics(posteriors), density.statistics(posteriors)
        return Expectation(logliks.sum(axis=-1), *sums)
