"""Measurement that differs between the waves, or between groups."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self, cast

import numpy as np

from latentia.engine.protocols import Booleans, Family, Floats, Integers, Pass
from latentia.families.diagonal_gaussian import DiagonalGaussian, DiagonalParams
from latentia.families.guard import NOBODY
from latentia.families.product import Product


@dataclass(frozen=True)
class ByWave(Product):
    """Each wave is a block with its own parameters, and its own stretch of the rows."""

    log_nodes: ClassVar[Floats] = np.zeros(1)

    @classmethod
    def of(cls, family: Family, n_waves: int) -> Self:
        return cls((family,) * n_waves, ())

    def prepare(self, rows: Floats) -> list[Any]:
        return self._each("prepare", np.split(rows, len(self.blocks)))

    def forward(self, natural: Floats, features: list[Any]) -> Pass:
        passes = self._each("forward", self._split(natural), features)

        def statistics(posteriors: Floats) -> Floats:
            waves = zip(passes, np.split(posteriors, len(passes), axis=-1), strict=True)
            return np.concatenate([wave.statistics(part) for wave, part in waves], axis=-1)

        return Pass(np.concatenate([wave.log_density for wave in passes], axis=-1), statistics)

    def spurious(self, params: list[Any], sizes: Floats) -> Booleans:
        return super().spurious(params, sizes / len(self.blocks))

    def sample(self, params: list[Any], components: Integers, rng: np.random.Generator) -> Floats:
        waves = np.split(components, len(params))
        return np.vstack(self._each("sample", params, waves, [rng] * len(params)))

    def flattened(self, params: list[Any]) -> Floats:
        return np.mean(self._each("pack", params), axis=0)

    def lifted(self, plain: Floats, rng: np.random.Generator) -> Floats:
        return self.pack([self.blocks[0].unpack(plain)] * len(self.blocks))


@dataclass(frozen=True)
class PartlyShared(ByWave):
    """The first ``n_shared`` packed parameters are the same in all blocks. It has no M-step."""

    n_shared: int = 0

    @property
    def n_parameters(self) -> int:
        return super().n_parameters - (len(self.blocks) - 1) * self.n_shared

    def pack(self, params: list[Any]) -> Floats:
        return self._once(self._each("pack", params))

    def unpack(self, theta: Floats) -> list[Any]:
        shared, rest = np.split(theta, [self.n_shared], axis=1)
        blocks = np.split(rest, len(self.blocks), axis=1)
        return self._each("unpack", [np.hstack([shared, own]) for own in blocks])

    def improve(self, params: list[Any], statistics: Floats) -> list[Any]:
        raise NotImplementedError

    def score(self, params: list[Any], statistics: Floats) -> Floats:
        scores = self._each("score", params, self._split(statistics))
        scores[0][:, : self.n_shared] = np.sum(scores, axis=0)[:, : self.n_shared]
        return self._once(scores)

    def pinned(self, params: list[Any]) -> Booleans:
        return self._once(self._each("pinned", params))

    def _once(self, blocks: list[Any]) -> Any:
        return np.hstack([blocks[0], *(own[..., self.n_shared :] for own in blocks[1:])])


@dataclass(frozen=True)
class EqualMeans(PartlyShared):
    """Scores with the same means at all waves, and each wave's own variances."""

    @classmethod
    def of(cls, family: Family, n_waves: int) -> Self:
        means = family.n_components * cast(DiagonalGaussian, family).n_items
        return cls((family,) * n_waves, (), means)

    def improve(self, params: list[DiagonalParams], statistics: Floats) -> list[DiagonalParams]:
        """The means given the variances, and then the variances given those."""
        waves, old = self._split(statistics), np.array([wave.variances for wave in params])
        answered, sums, _ = self._scores.moment_sums(np.array(waves))
        means, known = params[0].means.copy(), answered.sum(axis=0) > NOBODY
        np.divide((sums / old).sum(axis=0), (answered / old).sum(axis=0), out=means, where=known)
        return [self._scores.around(means, *wave) for wave in zip(old, waves, strict=True)]

    @property
    def _scores(self) -> DiagonalGaussian:
        return cast(DiagonalGaussian, self.blocks[0])
