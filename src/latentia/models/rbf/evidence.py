"""The evidence for a network whose units all have the same shape, and its gradient.

Such a network is a sparse Gaussian process. With H the activations, K those at the centres, and the
output weights and the noise solved out,

    K = LL′,  V = H L⁻ᵀ,  G = V′V,  B = G + λI,  U = B⁻¹V′Y,  S = |Y - VU|² + λ|U|²
    loss = [N log S + log det(B / λ) + τ (N - tr G) / λ] / 2

The last term charges for the parts of the input space that no unit covers. At τ = 1 the loss is
Titsias's (2009) bound.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dtrmm
from scipy.linalg.lapack import dpotrf, dtrtri

from latentia.engine.protocols import Floats
from latentia.models.rbf.basis import Powers, blocks
from latentia.models.rbf.rows import TrainingRows

JITTER = 1e-10
PERFECT = 1e-16  # a mean squared error that stands for none, whose logarithm has no bottom


class Shape(NamedTuple):
    """What the evidence depends on. Also holds its gradient, for the logs of the last two."""

    centres: Floats
    scales: Floats  # one over the width, for each input
    penalty: float


class Evidence:
    """The loss per person, for fixed rows with centred targets."""

    def __init__(self, rows: TrainingRows, tau: float) -> None:
        self.n, self.tau, self.root = rows.n, tau, rows.root
        parts = blocks(len(rows.x), 128)
        self.blocks = [(Powers(rows.x[p]), self.root[p], rows.y[p] * self.root[p]) for p in parts]

    def __call__(self, shape: Shape) -> tuple[float, Shape]:
        (centres, scales, lam), n, tau = shape, self.n, self.tau
        at_centres, precision, eye = Powers(centres), scales**2, np.eye(len(centres))
        kernel = at_centres.activations(centres, precision)
        whiten = _inverse_root(kernel, JITTER)
        layers = [self._layer(block, shape, whiten) for block in self.blocks]
        gram, root, u = _solved(layers, lam)
        inverse, weights = root.T @ root, whiten.T @ u

        residuals = [y - v @ u for _, v, y in layers]
        size = lam * np.vdot(u, u)
        squares = sum(np.vdot(r, r) for r in residuals) + size + PERFECT * n
        beta, gap = n / squares, tau * (n - np.trace(gram)) / lam
        log_det = -2 * np.log(np.diag(root)).sum() - len(eye) * np.log(lam)
        loss = (n * np.log(squares / n) + log_det + gap) / 2

        inner = _times(_times(lam * inverse - eye + tau / lam * gram, whiten).T, whiten)
        slopes = (np.dot(beta * lam * weights, weights.T) + inner) * kernel
        moves, spreads = at_centres.pulls(centres, precision, slopes)
        spreads /= 2  # a pair of centres moves twice, but has one distance
        back = _times(inverse - tau / lam * eye, whiten)
        for block, (hidden, v, _), r in zip(self.blocks, layers, residuals, strict=True):
            slopes = v @ back
            slopes -= np.dot(r, beta * weights.T)
            slopes *= hidden
            move, spread = block[0].pulls(centres, precision, slopes)
            moves, spreads = moves + move, spreads + spread
        d_lam = (beta * size + lam * np.trace(inverse) - len(eye) - gap) / 2
        return float(loss / n), Shape(moves / n, -spreads.sum(axis=0) / n, d_lam / n)

    def solve(self, shape: Shape) -> tuple[Floats, Floats, Floats]:
        """The output weights, and each row's residual and leverage. One block is held at a time."""
        kernel = Powers(shape.centres).activations(shape.centres, shape.scales**2)
        whiten = _inverse_root(kernel, JITTER)
        _, root, u = _solved((self._layer(b, shape, whiten) for b in self.blocks), shape.penalty)
        residuals, leverages = [], []
        for block in self.blocks:
            _, v, y = self._layer(block, shape, whiten)
            residuals.append(y - v @ u)
            leverages.append(np.square(v @ root.T).sum(axis=1))
        return whiten.T @ u, np.vstack(residuals) / self.root, np.concatenate(leverages)

    @staticmethod
    def _layer(
        block: tuple[Powers, Floats, Floats], shape: Shape, whiten: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """H, V and Y for a block, each row scaled by the root of its weight."""
        powers, root, y = block
        hidden = powers.activations(shape.centres, shape.scales**2)
        hidden *= root
        return hidden, dtrmm(1.0, whiten, hidden.T, lower=1).T, y


def _times(matrix: Floats, lower: Floats) -> Floats:
    """``matrix @ lower``, in half the time since that is triangular."""
    return dtrmm(1.0, lower, matrix.T, lower=1, trans_a=1).T


def _solved(
    layers: Iterable[tuple[Floats, Floats, Floats]], lam: float
) -> tuple[Floats, Floats, Floats]:
    """G, the inverse of B's Cholesky factor, and U."""
    gram = products = np.zeros(())
    for _, v, y in layers:
        gram, products = gram + v.T @ v, products + v.T @ y
    root = _inverse_root(gram, lam)
    return gram, root, root.T @ (root @ products)


def _inverse_root(matrix: Floats, ridge: float) -> Floats:
    """L⁻¹, where LL′ = matrix + ridge · I. The ridge grows if rounding has left it too small."""
    while True:
        factor, failed = dpotrf(matrix + ridge * np.eye(len(matrix)), lower=1, overwrite_a=1)
        if not failed or not np.isfinite(ridge):
            return dtrtri(factor, lower=1, overwrite_c=1)[0]
        ridge *= 100
