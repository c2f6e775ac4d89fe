"""What EM, the search, standard errors and the bootstrap ask of a model with latent classes."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from latentia.engine.algebra import FLOAT32_LIMIT
from latentia.engine.protocols import Booleans, Family, Floats, Integers, Part, Stepper
from latentia.engine.sample import Rows, Sample

LOOSENED = 0.02  # the share of the average statistics that takes a start off the boundary

GateT = TypeVar("GateT", bound=Part, covariant=True)
Params = tuple[Any, Any]  # the gate's and the family's


class Expectation(NamedTuple):
    """Each start's log-likelihood, and its statistics summed over all rows."""

    loglik: Floats
    gate: Floats
    family: Floats

    @classmethod
    def of_no_rows(cls, gate: Floats, family: Floats) -> "Expectation":
        """Statistics have the shapes of the natural parameters."""
        return cls(np.zeros(len(family)), np.zeros(gate.shape), np.zeros(family.shape))


@dataclass(frozen=True)
class LatentModel(ABC, Generic[GateT]):
    """A gate gives the chances of a row's latent classes, and a family its answers given them.

    A subclass says how the two are joined: by one class for each row, one at each wave, or one
    for each cluster too. The packed parameters ``theta`` have shape (starts, n_parameters), the
    gate's first.
    """

    gate: GateT
    family: Family

    @abstractmethod
    def posteriors(self, theta: Floats, sample: Sample) -> tuple[Floats, Floats]:
        """Each row's posteriors, with the components on the last axis, and its log-likelihood."""

    @abstractmethod
    def row_scores(self, theta: Floats, sample: Sample) -> Floats:
        """Each row's own gradient, unweighted, shape (rows, n_parameters)."""

    @abstractmethod
    def sizes(self, gate_sums: Floats) -> Floats:
        """How many sets of answers each start's components hold."""

    @abstractmethod
    def shares(self, theta: Floats) -> Floats:
        """Each start's share of each component, where the gate has no predictors."""

    @abstractmethod
    def relabelled(self, theta: Floats, order: Integers) -> Floats:
        """The same single solution, with its components in another ``order``."""

    # Starts are made for a plain mixture of the same family, and lifted from there.

    @property
    @abstractmethod
    def plain(self) -> Any:
        """The `Mixture` that has one class for each set of answers."""

    def plain_rows(self, sample: Sample) -> Sample:
        return sample

    def flattened(self, theta: Floats) -> Floats:
        """The nearest parameters of the `plain` mixture."""
        return theta

    def lifted(self, plain: Floats, rng: np.random.Generator) -> Floats:
        """Starts from those of the `plain` mixture, at random in whatever that lacks."""
        return plain

    @property
    def n_components(self) -> int:
        return self.family.n_components

    @property
    def n_parameters(self) -> int:
        return self.gate.n_parameters + self.family.n_parameters

    def pack(self, gate_params: Any, family_params: Any) -> Floats:
        return np.hstack([self.gate.pack(gate_params), self.family.pack(family_params)])

    def unpack(self, theta: Floats) -> Params:
        split = self.gate.n_parameters
        return self.gate.unpack(theta[:, :split]), self.family.unpack(theta[:, split:])

    def pinned(self, theta: Floats) -> Booleans:
        """Which of one start's parameters lie on a boundary, with no standard error."""
        gate, family = self.unpack(theta)
        pinned = getattr(self.gate, "pinned", None)  # only gates of tables have boundaries
        shares = pinned(gate) if pinned else np.zeros(self.gate.n_parameters, dtype=bool)
        return np.r_[shares, self.family.pinned(family)]

    def off_the_boundary(self, theta: Floats, sample: Sample) -> Floats:
        """Make a solution fit to start from. A probability of zero would never move again."""
        params = self.unpack(theta)
        if not self.family.pinned(params[1]).any():
            return theta
        sums = self.expect(params, [sample]).family
        blended = sums + LOOSENED * sums.mean(axis=1, keepdims=True)
        return self.pack(params[0], self.family.improve(params[1], blended))

    def expect(
        self,
        params: Params,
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
        total = Expectation.of_no_rows(gate, family)
        for dtype, some in ((np.float32, single), (np.float64, ~single)):
            part = self._expect(gate[some], family[some], samples, source[some], dtype, pooled)
            for whole, values in zip(total, part, strict=True):
                whole[some] = values
        return total

    def compiled_stepper(self, samples: Sequence[Rows], rough: bool) -> Stepper | None:
        """The whole EM step on these samples, where there is compiled code for it."""
        return None

    def gradient(
        self, theta: Floats, samples: Sequence[Rows], source: Integers | None = None
    ) -> tuple[Floats, Floats]:
        """Return each start's log-likelihood and its gradient."""
        params = self.unpack(theta)
        expectation = self.expect(params, samples, source, pooled=True)
        return expectation.loglik, self.score(params, expectation.gate, expectation.family)

    def score(self, params: Params, gate_sums: Floats, family_sums: Floats) -> Floats:
        """Turn an E-step's statistics into the gradient of the log-likelihood."""
        return np.hstack(
            [self.gate.score(params[0], gate_sums), self.family.score(params[1], family_sums)]
        )

    def _expect(
        self,
        gate: Floats,
        family: Floats,
        samples: Sequence[Rows],
        source: Integers,
        dtype: type,
        pooled: bool,
    ) -> Expectation:
        if len(samples) == 1:
            return Expectation(*samples[0].summed(partial(self._sums, gate, family, dtype, pooled)))
        parts = [
            samples[source[a]].summed(partial(self._sums, gate[a:b], family[a:b], dtype, pooled))
            for a, b in _runs(source)
        ]
        return Expectation(*map(np.concatenate, zip(*parts, strict=True)))

    @abstractmethod
    def _sums(
        self, gate: Floats, family: Floats, dtype: type, pooled: bool, sample: Sample
    ) -> Expectation:
        """The E-step on one sample, from natural parameters."""


ModelT = TypeVar("ModelT", bound=LatentModel, covariant=True)


def _runs(source: Integers) -> Iterator[tuple[int, int]]:
    """The stretches of consecutive starts that share a sample."""
    return pairwise([0, *(np.flatnonzero(source[1:] != source[:-1]) + 1).tolist(), len(source)])
