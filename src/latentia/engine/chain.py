"""A gate and a family joined by a Markov chain: one latent class at each wave."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple, Protocol, TypeVar, runtime_checkable

import numpy as np
from scipy.special import entr

from latentia.engine.algebra import TILE_BYTES, reorder, width_of
from latentia.engine.categories import draw_codes
from latentia.engine.latent import LOOSENED, Expectation, LatentModel
from latentia.engine.mixture import Mixture
from latentia.engine.protocols import Floats, Integers, Part, Pass
from latentia.engine.sample import BLOCK_ROWS, Block, Sample
from latentia.engine.start_groups import add_by_groups

CACHE_BYTES = 2**20  # of the posteriors that are worked on together
TILE_ROWS = TILE_BYTES // 4  # blocks are whole tiles in either precision


class ChainGate(Part, Protocol):
    """Its `forward` has shape (starts, tables, components, rows).

    The first table gives the first wave's class. Then comes one for each step and origin.
    """

    @property
    def n_waves(self) -> int: ...


@runtime_checkable
class Elaborated(Protocol):
    """A family of stacked waves that has more parameters than the plain one that it is made of."""

    log_nodes: Floats  # with several, its log-densities have the axes (starts, nodes · components)

    def flattened(self, params: Any, /) -> Floats:
        """The nearest packed parameters of the plain family."""
        ...

    def lifted(self, plain: Floats, rng: np.random.Generator, /) -> Floats: ...


ChainGateT = TypeVar("ChainGateT", bound=ChainGate, covariant=True)


class _Smoothed(NamedTuple):
    logliks: Floats  # (starts, rows)
    posteriors: Floats  # (starts, nodes · components, waves · rows), weighted
    flows: Floats  # (starts, tables, components, rows), weighted, or summed over tiles of rows
    prior: Pass
    density: Pass


@dataclass(frozen=True)
class Chain(LatentModel[ChainGateT]):
    """A row holds the first wave's answers, then the second's, and so on.

    The family sees the waves stacked, as so many more rows. A missed wave has density 1.
    """

    mixture: Mixture  # of the stacked waves

    @property
    def n_waves(self) -> int:
        return self.gate.n_waves

    @property
    def plain(self) -> Mixture:
        return self.mixture

    def plain_rows(self, sample: Sample) -> Sample:
        stacked = Sample(stack(sample.y, self.n_waves), None, np.tile(sample.weights, self.n_waves))
        return stacked.take(~np.isnan(stacked.y).all(axis=1)).collapsed()

    def flattened(self, theta: Floats) -> Floats:
        family = theta[:, self.gate.n_parameters :]
        if isinstance(self.family, Elaborated):
            family = self.family.flattened(self.family.unpack(family))
        return np.hstack([self.plain.gate.pack(np.log(self.shares(theta))), family])

    def lifted(self, plain: Floats, rng: np.random.Generator) -> Floats:
        gate: Any = self.gate  # one that is searched has no predictors
        split = self.plain.gate.n_parameters
        moves, family = gate.lifted(self.plain.shares(plain), rng), plain[:, split:]
        if isinstance(self.family, Elaborated):
            family = self.family.lifted(family, rng)
        return np.hstack([moves, family])

    def sizes(self, gate_sums: Floats) -> Floats:
        return gate_sums[..., 0].sum(axis=1)

    def shares(self, theta: Floats) -> Floats:
        return self.wave_shares(theta, np.empty((1, 0)))[..., 0].mean(axis=1)

    def relabelled(self, theta: Floats, order: Integers) -> Floats:
        gate: Any = self.gate
        moves, family = self.unpack(theta)
        orders = np.tile(order, (self.n_waves, 1))
        return self.pack(gate.relabelled(moves, orders), reorder(family, order[None]))

    def off_the_boundary(self, theta: Floats, sample: Sample) -> Floats:
        moves, family = self.unpack(super().off_the_boundary(theta, sample))
        return self.pack(np.log(np.exp(moves) + LOOSENED / self.n_components**2), family)

    def chances(self, theta: Floats, x: Floats) -> tuple[Floats, Floats]:
        """The first wave's shares, shape (starts, components, rows of ``x``), and the transitions,
        shape (starts, steps, origins, destinations, rows of ``x``)."""
        natural, k = self.gate.natural(self.unpack(theta)[0]), self.n_components
        logs = self.gate.forward(natural, self.gate.prepare(x)).log_density
        tables = np.exp(np.broadcast_to(logs, (*logs.shape[:-1], len(x))))
        return tables[:, 0], tables[:, 1:].reshape(len(theta), -1, k, k, len(x))

    def wave_shares(self, theta: Floats, x: Floats) -> Floats:
        """Shape (starts, waves, components, rows of ``x``)."""
        first, moves = self.chances(theta, x)
        shares = [first]
        for step in range(self.n_waves - 1):
            shares.append(np.einsum("sjr,sjkr->skr", shares[-1], moves[:, step]))
        return np.stack(shares, axis=1)

    def posteriors(self, theta: Floats, sample: Sample) -> tuple[Floats, Floats]:
        """The posteriors have shape (rows, waves, components), and draw on all of a row's waves."""
        posteriors, logliks = [], []
        for rows, smoothed in self._row_by_row(theta, sample):
            posteriors.append(self._by_wave(smoothed)[..., :rows].transpose(2, 1, 0))
            logliks.append(smoothed.logliks[0, :rows])
        return np.concatenate(posteriors), np.concatenate(logliks)

    def path_entropies(self, theta: Floats, sample: Sample) -> Floats:
        """Each row's entropy over all paths, from its posteriors of neighbouring waves.

        Under a trait that lasts for three waves or more, this is an upper bound.
        """
        entropies = []
        for rows, smoothed in self._row_by_row(theta, sample, pairs=True):
            pairs, inner = smoothed.flows[0, 1:], self._by_wave(smoothed)[:, 1:-1]
            entropies.append((entr(pairs).sum(axis=(0, 1)) - entr(inner).sum(axis=(0, 1)))[:rows])
        return np.concatenate(entropies)

    def row_scores(self, theta: Floats, sample: Sample) -> Floats:
        params, scores = self.unpack(theta), []
        gate, family = (
            part.natural(values).repeat(TILE_ROWS, axis=0)
            for part, values in zip((self.gate, self.family), params, strict=True)
        )
        for block in self._blocks(sample, np.float64, TILE_ROWS):
            # Each row becomes a start that gives weight to that row alone.
            smoothed = self._smooth(gate, family, block, np.eye(TILE_ROWS))
            scores.append(self.score(params, *self._statistics(smoothed)))
        return np.concatenate(scores)[: len(sample)]

    def paths(self, theta: Floats, x: Floats, rng: np.random.Generator) -> Integers:
        """Draw a class at each wave for each row of ``x``."""
        (first,), (moves,) = self.chances(theta, x)
        classes = [draw_codes(first.T, rng)]
        for step in moves:
            classes.append(draw_codes(step[classes[-1], :, np.arange(len(x))], rng))
        return np.column_stack(classes)

    def answers(self, theta: Floats, paths: Integers, rng: np.random.Generator) -> Floats:
        """Draw the rows of people who follow ``paths``."""
        weights = np.tile(np.exp(self._log_nodes), (len(paths), 1))
        components = paths + draw_codes(weights, rng)[:, None] * self.n_components
        stacked = self.family.sample(self.unpack(theta)[1], components.T.ravel(), rng)
        return np.hstack(np.split(stacked, self.n_waves))

    @cached_property
    def _log_nodes(self) -> Floats:
        return self.family.log_nodes if isinstance(self.family, Elaborated) else np.zeros(1)

    @cached_property
    def _cells(self) -> int:
        """How many posteriors a row has."""
        return len(self._log_nodes) * self.n_components * self.n_waves

    def _blocks(self, sample: Sample, dtype: type, most: int | None = None) -> Iterator[Block]:
        """Rows of weight zero fill the last tile."""
        most = most or min(BLOCK_ROWS, CACHE_BYTES // (8 * self._cells))
        step = max(most // TILE_ROWS, 1) * TILE_ROWS
        for low in range(0, len(sample), step):
            rows = np.arange(low, min(low + step, len(sample)))
            padded = np.pad(rows, (0, -len(rows) % TILE_ROWS), "edge")
            yield Block(
                self.gate.prepare(sample.x[padded].astype(dtype)),
                self.family.prepare(stack(sample.y[padded].astype(dtype), self.n_waves)),
                np.pad(sample.weights[rows], (0, len(padded) - len(rows))).astype(dtype),
                None,
            )

    def _row_by_row(
        self, theta: Floats, sample: Sample, pairs: bool = False
    ) -> Iterator[tuple[int, _Smoothed]]:
        moves, family = self.unpack(theta)
        gate, family, left = self.gate.natural(moves), self.family.natural(family), len(sample)
        for block in self._blocks(sample, np.float64):
            ones = np.ones((1, len(block.weights)))
            yield min(left, ones.size), self._smooth(gate, family, block, ones, pairs)
            left -= ones.size

    def _by_wave(self, smoothed: _Smoothed) -> Floats:
        """One start's posteriors, shape (components, waves, rows)."""
        rows = smoothed.logliks.shape[1]
        return smoothed.posteriors.reshape(-1, self.n_components, self.n_waves, rows).sum(axis=0)

    def _smooth(
        self, gate: Floats, family: Floats, block: Block, weights: Floats, pairs: bool = False
    ) -> _Smoothed:
        from latentia.engine.compute.chain_kernel import forward_backward  # loads Numba

        (starts, tables, k, _), rows, dtype = gate.shape, weights.shape[1], weights.dtype
        nodes, lanes = len(self._log_nodes), TILE_BYTES // dtype.itemsize
        prior = self.gate.forward(gate, block.gate_features)
        density = self.family.forward(family, block.family_features)
        posteriors = np.ascontiguousarray(density.log_density, dtype)
        width = rows if pairs or prior.log_density.shape[-1] > 1 else lanes
        chances = np.empty((starts, tables, k, width), dtype)
        chances[:] = np.exp(prior.log_density)
        logliks, flows = np.empty((starts, rows), dtype), np.zeros_like(chances)
        forward_backward(
            posteriors.reshape(starts, nodes, k, self.n_waves, -1, lanes),
            chances.reshape(starts, tables, k, -1, lanes),
            self._log_nodes.astype(dtype),
            weights,
            logliks,
            flows,
            np.empty((self._cells + nodes + 2 * k, lanes), dtype),
        )
        flows *= chances
        return _Smoothed(logliks, posteriors, flows, prior, density)

    @staticmethod
    def _statistics(smoothed: _Smoothed) -> tuple[Floats, Floats]:
        gate = smoothed.prior.statistics(smoothed.flows)
        return gate, smoothed.density.statistics(smoothed.posteriors)

    def _sums(
        self, gate: Floats, family: Floats, dtype: type, pooled: bool, sample: Sample
    ) -> Expectation:
        total = Expectation.of_no_rows(gate, family)
        gate, family = gate.astype(dtype), family.astype(dtype)

        def width() -> int:
            return self.n_waves * width_of(self.plain.family)

        for block in sample.kept(self, dtype, width, self._blocks(sample, dtype)):
            each, sums = block.weights.nbytes * self._cells, partial(self._block_sums, block)
            size = max(1, CACHE_BYTES // each)
            add_by_groups(total, sums, gate, family, size, each * (family.shape[-1] + 8))
        return total

    def _block_sums(self, block: Block, gate: Floats, family: Floats) -> Expectation:
        smoothed = self._smooth(gate, family, block, block.weights[None])
        loglik = (smoothed.logliks * block.weights).sum(axis=1)
        return Expectation(loglik, *self._statistics(smoothed))


def stack(rows: Floats, n_waves: int) -> Floats:
    """All rows' first wave, above their second, and so on."""
    return np.vstack(np.split(rows, n_waves, axis=1))
