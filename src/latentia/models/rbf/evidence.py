"""The evidence for a network whose units all have the same shape, and its gradient.

Such a network is a sparse Gaussian process. With H the activations, K those at the centres, and the
output weights and the noise solved out,

    K = LL′,  V = H L⁻ᵀ,  G = V′V,  B = G + λI,  U = B⁻¹V′Y,  S = |Y - VU|² + λ|U|²
    loss = [N log S + log det(B / λ) + τ (N - tr G) / λ] / 2

The last term charges for the parts of the input space that no unit covers. At τ = 1 the loss is
Titsias's (2009) bound.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import get_blas_funcs, get_lapack_funcs

from latentia.engine.protocols import Floats
from latentia.models.rbf.basis import Powers, blocks
from latentia.models.rbf.rows import TrainingRows

JITTER = 1e-10
PERFECT = 1e-16  # a mean squared error that stands for none, whose logarithm has no bottom
HALVED = 64  # units, above which LAPACK inverts a triangle more slowly than its two halves


class Shape(NamedTuple):
    """What the evidence depends on. Also holds its gradient, for the logs of the last two."""

    centres: Floats
    scales: Floats  # one over the width, for each input
    penalty: float


class _Block(NamedTuple):
    """Rows that fit the cache. ``y`` is scaled by the ``root`` of their weights."""

    powers: Powers
    root: Floats
    y: Floats

    def layer(self, shape: Shape, whiten: Floats) -> tuple[Floats, Floats, Floats]:
        """H, V and Y, each row scaled by the root of its weight."""
        hidden = self.powers.activations(shape.centres, shape.scales**2)
        hidden *= self.root
        return hidden, _times(hidden, whiten, transposed=True), self.y


class Evidence:
    """The loss per person, for fixed rows with centred targets.

    A search may take it ``roughly``, in float32 where that is safe. Weights are always float64.
    """

    def __init__(self, rows: TrainingRows, tau: float, roughly: bool = False) -> None:
        self.rows, self.n, self.tau, self.roughly = rows, rows.n, tau, roughly
        self._blocks: dict[type, list[_Block]] = {}

    def __call__(self, shape: Shape) -> tuple[float, Shape]:
        (centres, scales, lam), n, tau = shape, self.n, self.tau
        at_centres, precision, lam = Powers(centres), scales**2, float(lam)
        kernel = at_centres.activations(centres, precision)
        whiten = _inverse_root(kernel, JITTER)
        dtype = np.float32 if self.roughly and _suits_float32(shape, whiten) else np.float64
        if dtype is np.float32:
            whiten = (whiten + 1e-13).astype(dtype)  # or its tiniest would be slow subnormals
        parts = self.blocks(dtype)
        layers = [block.layer(shape, whiten) for block in parts]
        gram, root, u = _solved(layers, lam)
        inverse, weights, eye = root.T @ root, whiten.T @ u, np.eye(len(u), dtype=dtype)

        residuals = [y - v @ u for _, v, y in layers]
        size = lam * float(np.vdot(u, u))
        squares = sum(float(np.vdot(r, r)) for r in residuals) + size + PERFECT * n
        beta, gap = n / squares, tau * (n - float(gram.trace(dtype=float))) / lam
        log_det = -2 * np.log(root.diagonal(), dtype=float).sum() - len(eye) * np.log(lam)
        loss = (n * np.log(squares / n) + log_det + gap) / 2

        inner = _times(_times(lam * inverse - eye + tau / lam * gram, whiten).T, whiten)
        slopes = (np.dot(beta * lam * weights, weights.T) + inner) * kernel
        moves, spreads = at_centres.pulls(centres, precision, slopes)
        spreads /= 2  # a pair of centres moves twice, but has one distance
        back = _times(inverse - tau / lam * eye, whiten)
        for block, (hidden, v, _), r in zip(parts, layers, residuals, strict=True):
            slopes = v @ back
            slopes -= np.dot(r, beta * weights.T, out=v)
            slopes *= hidden
            move, spread = block.powers.pulls(centres, precision, slopes)
            moves, spreads = moves + move, spreads + spread
        d_lam = (beta * size + lam * float(inverse.trace()) - len(eye) - gap) / 2
        return float(loss / n), Shape(moves / n, -spreads.sum(axis=0) / n, d_lam / n)

    def weights(self, shape: Shape) -> Floats:
        """The output weights."""
        whiten, _, u = self._factored(shape)
        return whiten.T @ u

    def solve(self, shape: Shape) -> tuple[Floats, Floats, Floats]:
        """The output weights, and each row's residual and leverage. One block is held at a time."""
        whiten, root, u = self._factored(shape)
        residuals, leverages = [], []
        for block in self.blocks(np.float64):
            _, v, y = block.layer(shape, whiten)
            residuals.append((y - v @ u) / block.root)
            leverages.append(np.square(_times(v, root, transposed=True)).sum(axis=1))
        return whiten.T @ u, np.vstack(residuals), np.concatenate(leverages)

    def _factored(self, shape: Shape) -> tuple[Floats, Floats, Floats]:
        """The inverses of K's and of B's Cholesky factors, and U, all in float64."""
        kernel = Powers(shape.centres).activations(shape.centres, shape.scales**2)
        whiten = _inverse_root(kernel, JITTER)
        layers = (block.layer(shape, whiten) for block in self.blocks(np.float64))
        return whiten, *_solved(layers, shape.penalty)[1:]

    def blocks(self, dtype: type) -> list[_Block]:
        if dtype not in self._blocks:
            x, root = self.rows.x, self.rows.root
            root, y = root.astype(dtype), (self.rows.y * root).astype(dtype)
            parts = blocks(len(x), 128)
            self._blocks[dtype] = [_Block(Powers(x[p], dtype), root[p], y[p]) for p in parts]
        return self._blocks[dtype]


def _suits_float32(shape: Shape, whiten: Floats) -> bool:
    """Whether it leaves the loss good to about 10⁻⁴, and the gradient usually to a few percent.

    The exponents' rounding grows with the scales. 1 / λ magnifies it, and so does L⁻¹.
    """
    rounding = 1 + shape.scales @ shape.scales
    return bool(rounding < 1e3 * shape.penalty and np.abs(whiten).max() < 2e3)


def _times(matrix: Floats, lower: Floats, transposed: bool = False) -> Floats:
    """``matrix`` times ``lower`` or its transpose, in half the time since that is triangular."""
    trmm = get_blas_funcs("trmm", dtype=matrix.dtype)
    return trmm(1.0, lower, matrix.T, lower=1, trans_a=not transposed).T


def _solved(
    layers: Iterable[tuple[Floats, Floats, Floats]], lam: float
) -> tuple[Floats, Floats, Floats]:
    """G, the inverse of B's Cholesky factor, and U."""
    gram = products = np.zeros((), np.float32)
    for _, v, y in layers:
        gram, products = gram + v.T @ v, products + v.T @ y
    root = _inverse_root(gram, lam)
    return gram, root, root.T @ (root @ products)


def _inverse_root(matrix: Floats, ridge: float) -> Floats:
    """L⁻¹, where LL′ = matrix + ridge · I. The ridge grows if rounding has left it too small."""
    potrf: Any = get_lapack_funcs("potrf", dtype=matrix.dtype)
    while True:
        ridged = matrix.copy()
        ridged.flat[:: len(matrix) + 1] += ridge
        upper, failed = potrf(ridged.T, overwrite_a=1)
        if not failed or not np.isfinite(ridge):
            return _inverted(upper.T)
        ridge *= 100


def _inverted(lower: Floats) -> Floats:
    if len(lower) <= HALVED:
        trtri: Any = get_lapack_funcs("trtri", dtype=lower.dtype)
        return trtri(lower, lower=1)[0]
    half, inverse = len(lower) // 2, np.zeros_like(lower, order="F")
    inverse[:half, :half] = first = _inverted(lower[:half, :half])
    inverse[half:, half:] = last = _inverted(lower[half:, half:])
    inverse[half:, :half] = -last @ _times(lower[half:, :half], first)
    return inverse
