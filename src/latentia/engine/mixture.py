"""A gate and a family joined: the E-step, and everything that follows from it alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from latentia.engine.algebra import softmax_in_place
from latentia.engine.categories import draw_codes
from latentia.engine.compute.parallel import in_stretches
from latentia.engine.protocols import Family, Floats, Integers, Part
from latentia.engine.sample import Block, Draws, Rows, Sample

CACHE_BYTES = 2**18  # posteriors of this size stay in the processor's cache between operations
# Under a constant gate, the families that the compiled step leaves have large features, and reading
# those once for more starts matters more.
WIDE_FACTOR = 8
# A narrow component has large coefficients that cancel. Past this, float32 loses the difference.
FLOAT32_LIMIT = 1e3
SCORE_ROWS = 96

GateT = TypeVar("GateT", bound=Part, covariant=True)


class Expectation(NamedTuple):
    """Each start's log-likelihood, and its statistics summed over all rows."""

    loglik: Floats
    gate: Floats
    family: Floats


@dataclass(frozen=True)
class Mixture(Generic[GateT]):
    """Its packed parameters ``theta`` have shape (starts, n_parameters), the gate's first."""

    gate: GateT
    family: Family

    @property
    def n_components(self) -> int:
        return self.family.n_components

    @property
    def n_parameters(self) -> int:
        return self.gate.n_parameters + self.family.n_parameters

    def pack(self, gate_params: Any, family_params: Any) -> Floats:
        return np.hstack([self.gate.pack(gate_params), self.family.pack(family_params)])

    def unpack(self, theta: Floats) -> tuple[Any, Any]:
        split = self.gate.n_parameters
        return self.gate.unpack(theta[:, :split]), self.family.unpack(theta[:, split:])

    def expect(
        self,
        params: tuple[Any, Any],
        samples: Sequence[Rows],
        source: Integers | None = None,
        rough: bool = False,
        pooled: bool = False,
    ) -> Expectation:
        """The E-step for all starts.

        Start i is evaluated on ``samples[source[i]]``, by default on the first. If ``rough``, the
        starts that can afford it are evaluated in float32. If ``pooled``, the statistics of a
        family's common features are right only in total, which is all that a step needs.
        """
        gate, family = self.gate.natural(params[0]), self.family.natural(params[1])
        source = np.zeros(len(family), dtype=np.intp) if source is None else source
        single = np.zeros(len(family), dtype=bool)
        if rough:
            single = ~(np.abs(family).max(axis=(1, 2), initial=0) > FLOAT32_LIMIT)

        if single.all() or not single.any():
            dtype = np.float32 if single.any() else np.float64
            return self._expect(gate, family, samples, source, dtype, pooled)
        total = _nothing(gate, family)
        for dtype, some in ((np.float32, single), (np.float64, ~single)):
            part = self._expect(gate[some], family[some], samples, source[some], dtype, pooled)
            for whole, values in zip(total, part, strict=True):
                whole[some] = values
        return total

    def gradient(
        self, theta: Floats, samples: Sequence[Rows], source: Integers | None = None
    ) -> tuple[Floats, Floats]:
        """Return each start's log-likelihood and its gradient."""
        params = self.unpack(theta)
        expectation = self.expect(params, samples, source, pooled=True)
        return expectation.loglik, self.score(params, expectation.gate, expectation.family)

    def score(self, params: tuple[Any, Any], gate_sums: Floats, family_sums: Floats) -> Floats:
        """Turn an E-step's statistics into the gradient of the log-likelihood."""
        return np.hstack(
            [self.gate.score(params[0], gate_sums), self.family.score(params[1], family_sums)]
        )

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
        params = self.unpack(theta)
        parts = (self.gate, params[0], sample.x), (self.family, params[1], sample.y)
        naturals = [part.natural(values) for part, values, _ in parts]
        scores = []
        for low in range(0, len(sample), SCORE_ROWS):
            # Each row becomes a start that gives weight to that row alone.
            rows = slice(low, low + SCORE_ROWS)
            alone = np.eye(len(members[rows]))[:, None] * members[rows].T
            sums = [
                part.forward(natural.repeat(len(alone), axis=0), part.prepare(data[rows]))
                for (part, _, data), natural in zip(parts, naturals, strict=True)
            ]
            scores.append(self.score(params, *(back.statistics(alone) for back in sums)))
        return np.concatenate(scores)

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
        if len(samples) == 1:
            return Expectation(*samples[0].summed(partial(self._sums, gate, family, dtype, pooled)))
        parts = [
            samples[source[a]].summed(partial(self._sums, gate[a:b], family[a:b], dtype, pooled))
            for a, b in _runs(source)
        ]
        return Expectation(*map(np.concatenate, zip(*parts, strict=True)))

    def _sums(
        self, gate: Floats, family: Floats, dtype: type, pooled: bool, sample: Sample
    ) -> Expectation:
        if self._constant and (tiles := sample.tiles(self.family, dtype, pooled)):
            return Expectation(*tiles.sums(gate, family, np.zeros(len(family), np.intp)))
        total, gate, family = _nothing(gate, family), gate.astype(dtype), family.astype(dtype)
        room = CACHE_BYTES * (WIDE_FACTOR if self._constant else 1)
        for block in sample.blocks(self.gate, self.family, dtype):
            each = block.weights.nbytes * self.n_components
            step = max(1, room // each)
            work = partial(self._add_block, total, gate, family, block, step)
            in_stretches(work, -(-len(family) // step), cost=step * each * (family.shape[-1] + 8))
        return total

    def _add_block(
        self, total: Expectation, gate: Floats, family: Floats, block: Block, step: int, run: slice
    ) -> None:
        """For a ``run`` of groups of ``step`` starts, each of whose posteriors fit in the cache."""
        for group in range(run.start, run.stop):
            starts = slice(group * step, (group + 1) * step)
            prior = self.gate.forward(gate[starts], block.gate_features)
            density = self.family.forward(family[starts], block.family_features)
            posteriors = density.log_density
            posteriors += prior.log_density
            if block.members is None:
                logliks = softmax_in_place(posteriors, block.weights)
            else:
                logliks = (posteriors * block.members).sum(axis=1)
                posteriors[:] = block.members * block.weights
            logliks *= block.weights
            total.loglik[starts] += logliks.sum(axis=-1)
            total.gate[starts] += prior.statistics(posteriors)
            total.family[starts] += density.statistics(posteriors)


def _nothing(gate: Floats, family: Floats) -> Expectation:
    return Expectation(np.zeros(len(family)), np.zeros(gate.shape), np.zeros(family.shape))


def _runs(source: Integers) -> Iterator[tuple[int, int]]:
    """The stretches of consecutive starts that share a sample."""
    return pairwise([0, *(np.flatnonzero(source[1:] != source[:-1]) + 1).tolist(), len(source)])
