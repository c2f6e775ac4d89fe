"""Normal waves with the mean Λα and the covariance ΛΨΛ′ + Θ in each component.

The parameters are the roots of Ψ and Θ, so no variance can turn negative, and a maximum with a
variance of zero is an ordinary one, where the gradient vanishes.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from latentia.engine.algebra import invert
from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.families.full_gaussian import FullGaussian, FullParams
from latentia.families.growth.shape import GrowthShape
from latentia.families.guard import PEOPLE_PER_PARAMETER, TIGHT
from latentia.families.quadratic import Quadratic

HALVINGS = 8
FOOTHOLD = 0.02  # a smaller root that wants to grow is lifted, since at zero it has no gradient


class GrowthParams(NamedTuple):
    coefficients: Floats  # (starts, components, terms), on the shape's basis
    roots: Floats  # the lower triangle of Ψ's root, then each wave's residual SD


@dataclass(frozen=True)
class GrowthGaussian(Quadratic):
    """Each wave comes standardised by its own ``centre`` and ``spread``. The model undoes that,
    since all waves share the curve's parameters and so need one scale."""

    n_components: int
    shape: GrowthShape
    equal_residuals: bool
    equal_effects: bool
    centre: tuple[float, ...]
    spread: tuple[float, ...]
    total: Floats = field(compare=False)

    @cached_property
    def n_parameters(self) -> int:
        return self.n_components * self.shape.size + self._tying.shape[1]

    @property
    def common(self) -> Booleans:
        return self._full.common

    def natural(self, params: GrowthParams) -> Floats:
        return self._full.natural(self._moments(params))

    def neutral(self) -> GrowthParams:
        i, j = self._triangle
        roots = np.r_[0.5 * (i == j) / (1 + i), np.full(len(self.centre), 0.7)]
        ones = np.ones((1, self.n_components, 1))
        return GrowthParams(ones * np.zeros(self.shape.size), ones * roots)

    def pack(self, params: GrowthParams) -> Floats:
        coefficients, roots = (part.reshape(len(part), -1) for part in params)
        return np.hstack([coefficients, roots[:, self._tying.argmax(axis=0)]])

    def unpack(self, theta: Floats) -> GrowthParams:
        k, split = self.n_components, self.n_components * self.shape.size
        coefficients = theta[:, :split].reshape(len(theta), k, self.shape.size)
        return GrowthParams(coefficients, theta[:, split:][:, self._places])

    def improve(self, params: GrowthParams, statistics: Floats) -> GrowthParams:
        """The best curves for the present covariances, and then a step of scoring for those."""
        roots, sizes = params.roots[:, self._distinct], statistics[..., :1]
        precision, volume = invert(self._covariances(roots))
        weighted = self._basis.T @ precision
        means = statistics[..., 1 : 1 + len(self.centre)] / sizes - self._offset
        coefficients = self._best_curves(weighted, means)
        scatter, sizes = self._full.scatter(self._means(coefficients), statistics), sizes[..., None]
        if self._is_pooled:
            scatter, sizes = (part.sum(axis=1, keepdims=True) for part in (scatter, sizes))

        def misfit(precision: Floats, volume: Floats, starts: Integers) -> Floats:
            traces = np.einsum("skij,skij->s", precision, scatter[starts])
            return traces + np.vecdot(sizes[starts, :, 0, 0], volume)

        step, waiting = self._scoring_step(roots, precision, scatter, sizes), np.arange(len(roots))
        ceiling = misfit(precision, volume, waiting) + 1e-12 * sizes.sum(axis=(1, 2, 3))
        roots = roots.copy()
        for _ in range(HALVINGS):
            trial = roots[waiting] + step
            good = misfit(*invert(self._covariances(trial)), waiting) <= ceiling[waiting]
            roots[waiting[good]] = trial[good]
            waiting, step = waiting[~good], step[~good] / 3
            if not len(waiting):
                break
        return GrowthParams(coefficients, roots * np.ones((self.n_components, 1)))

    def score(self, params: GrowthParams, statistics: Floats) -> Floats:
        means, covariances = self._moments(params)
        precision, sizes = invert(covariances)[0], statistics[..., :1]
        residuals = statistics[..., 1 : 1 + len(self.centre)] - sizes * means
        curves = (precision @ residuals[..., None])[..., 0] @ self._basis
        excess = self._full.scatter(means, statistics) - sizes[..., None] * covariances
        pulled = self._u.T @ precision @ excess @ precision
        roots = np.einsum("skat,skta->ska", pulled, self._w(params.roots))
        curves, roots = (part.reshape(len(part), -1) for part in (curves, roots))
        return np.hstack([curves, roots @ self._tying])

    def valid(self, params: GrowthParams) -> Booleans:
        return self._full.valid(self._moments(params))

    def spurious(self, params: GrowthParams, sizes: Floats) -> Booleans:
        if self._is_pooled:
            return np.zeros(len(sizes), dtype=bool)
        thin = sizes < PEOPLE_PER_PARAMETER * (self.shape.size + self._places.shape[1])
        return np.any(thin & ~self._full.wider_than(TIGHT, self._moments(params)), axis=1)

    def pinned(self, params: GrowthParams) -> Booleans:
        return np.zeros(self.n_parameters, dtype=bool)

    def sample(self, params: GrowthParams, classes: Integers, rng: np.random.Generator) -> Floats:
        return self._full.sample(FullParams(*self.moments(params)), classes, rng)

    def moments(self, params: GrowthParams) -> tuple[Floats, Floats]:
        return self._means(params.coefficients), self._covariances(params.roots)

    def from_moments(self, means: Floats, covariances: Floats) -> GrowthParams:
        random, residuals = self.shape.parts(covariances / np.outer(self._units, self._units))
        values, vectors = np.linalg.eigh(random)
        # Cholesky's method would fail where a variance is zero.
        root = np.linalg.qr((vectors * np.sqrt(values.clip(0))[..., None, :]).mT).R.mT
        root = root * np.where(root.diagonal(0, -2, -1) < 0, -1, 1)[..., None, :]
        roots = np.concatenate([root[..., *self._triangle], np.sqrt(residuals.clip(0))], axis=-1)
        curves = (means - self._offset) / self._units
        return GrowthParams(curves @ self.shape.basis / len(self.centre), roots)

    def _best_curves(self, weighted: Floats, means: Floats) -> Floats:
        """Generalised least squares. ``weighted`` is the basis times the precision."""
        return (invert(weighted @ self._basis)[0] @ (weighted @ means[..., None]))[..., 0]

    def _scoring_step(
        self, roots: Floats, precision: Floats, scatter: Floats, sizes: Floats
    ) -> Floats:
        """Where a variance is near zero, its root has no information but what the gradient by the
        variance lends it. Adding the size of that makes Newton's step to a boundary."""
        u, w, split = self._u, self._w(roots), len(self._triangle[0])
        slope = u.T @ (precision @ scatter @ precision - sizes * precision)
        gradient, bends = np.einsum("skat,skta->ska", slope, w), slope @ u * self._same_column
        left = u.T @ precision
        cross = left @ w
        information = sizes * ((left @ u) * (w.mT @ precision @ w) + cross * cross.mT)
        squares = bends @ bends
        lengths = np.sqrt(squares.diagonal(0, -2, -1) @ self._same_column) + 1e-300
        information += squares / lengths[..., None] + 1e-9 * sizes * np.eye(u.shape[1])

        tying = self._tying.reshape(self.n_components, u.shape[1], -1)[self._distinct]
        gradient, rising = (
            part.reshape(len(part), -1) @ tying.reshape(-1, tying.shape[-1])
            for part in (gradient, bends.diagonal(0, -2, -1) / sizes.sum(1, keepdims=True)[..., 0])
        )
        inverse = invert((tying.mT @ information @ tying).sum(axis=1))[0]
        step = (inverse @ gradient[..., None])[:, self._places[self._distinct], 0]
        rising = rising[:, self._places[self._distinct]]
        is_variance = np.r_[np.equal(*self._triangle), np.ones(u.shape[1] - split, dtype=bool)]
        stuck = is_variance & (np.abs(roots) < 1e-3 * FOOTHOLD) & (rising > 1e-3)
        return np.where(stuck, FOOTHOLD, step)

    def _means(self, coefficients: Floats) -> Floats:
        return coefficients @ self._basis.T + self._offset

    def _moments(self, params: GrowthParams) -> FullParams:
        """With one covariance matrix for all components, if they share it."""
        covariances = self._covariances(params.roots[:, self._distinct])
        return FullParams(self._means(params.coefficients), covariances)

    def _covariances(self, roots: Floats) -> Floats:
        return (self._w(roots) * roots[..., None, :]) @ self._u.T

    def _w(self, roots: Floats) -> Floats:
        """A change in a root changes the covariances by uw′ + wu′, with its columns of u and w."""
        size = roots.shape[-1]
        flat = roots.reshape(-1, size) @ self._to_w
        return flat.reshape(*roots.shape[:2], len(self.centre), size)

    @cached_property
    def _to_w(self) -> Floats:
        return (self._u.T[:, :, None] * self._same_column[:, None]).reshape(self._u.shape[1], -1)

    @cached_property
    def _u(self) -> Floats:
        return np.hstack([self._basis[:, self._triangle[0]], np.diag(self._units)])

    @cached_property
    def _same_column(self) -> Floats:
        columns = np.r_[self._triangle[1], self.shape.n_random + np.arange(len(self.centre))]
        return np.equal.outer(columns, columns).astype(float)

    @cached_property
    def _triangle(self) -> tuple[Integers, Integers]:
        return np.tril_indices(self.shape.n_random)

    @cached_property
    def _places(self) -> Integers:
        """Which free parameter each component's roots are."""
        k, count = np.arange(self.n_components)[:, None], len(self._triangle[0])
        effects = np.arange(count) + count * k * (not self.equal_effects)
        waves = np.arange(len(self.centre)) * self.shape.by_wave
        residuals = waves + (waves[-1] + 1) * k * (not self.equal_residuals)
        return np.hstack([effects, effects.max(initial=-1) + 1 + residuals])

    @cached_property
    def _tying(self) -> Floats:
        return np.eye(self._places.max() + 1)[self._places.ravel()]

    @cached_property
    def _is_pooled(self) -> bool:
        return bool((self._places == self._places[0]).all())

    @cached_property
    def _distinct(self) -> slice:
        return slice(1 if self._is_pooled else None)

    @cached_property
    def _units(self) -> Floats:
        """Takes the scale that the waves share to each one's own."""
        return np.exp(np.log(self.spread).mean()) / self.spread

    @cached_property
    def _basis(self) -> Floats:
        return self.shape.basis * self._units[:, None]

    @cached_property
    def _offset(self) -> Floats:
        """The curve nearest to the waves' centres, which is that of coefficients of zero."""
        basis, centre = self.shape.basis, np.array(self.centre)
        return (basis @ (centre @ basis) / len(centre) - centre) / self.spread

    @cached_property
    def _full(self) -> FullGaussian:
        pooled = self._is_pooled
        return FullGaussian(self.n_components, len(self.centre), pooled, pooled, self.total)
