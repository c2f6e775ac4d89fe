"""Array routines that gates and families share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from latentia.engine.protocols import Booleans, Floats, Integers, Pass

# exp(-60) is nothing beside 1, and keeps products clear of denormal numbers, which are slow.
LOWEST_EXPONENT = -60.0
# A narrow component has large coefficients that cancel. Past this, float32 loses the difference.
FLOAT32_LIMIT = 1e3
LOG_2PI = float(np.log(2 * np.pi))
_EXTENSIONS = np.show_config("dicts").get("SIMD Extensions", {}).get("found", ())
REGISTER_BYTES = 64 if {"X86_V4", "AVX512_SKX"}.intersection(_EXTENSIONS) else 32
TILE_BYTES = 4 * REGISTER_BYTES  # of one feature in the compiled E-step: 32 or 64 rows in float32
CACHE_LINE = 64
# LAPACK inverts larger matrices faster than the sweep operator, and so few of any size.
SWEPT, FEW_MATRICES = 10, 16


def linear_pass(natural: Floats, features: Floats) -> Pass:
    """The pass of an exponential family: one matrix product forward and one back.

    ``features`` has shape (features, rows). Trailing features that are zero throughout a block,
    such as the gap indicators of complete rows, may be left off.
    """
    starts, components, _ = natural.shape
    width, rows = features.shape

    def statistics(posteriors: Floats) -> Floats:
        sums = np.zeros(natural.shape, features.dtype)
        sums.reshape(starts * components, -1)[:, :width] = posteriors.reshape(-1, rows) @ features.T
        return sums

    log_density = natural[..., :width].reshape(-1, width) @ features
    return Pass(log_density.reshape(starts, components, rows), statistics)


class Linear:
    """What a family inherits if `prepare` returns the features of `linear_pass`."""

    def forward(self, natural: Floats, features: Floats) -> Pass:
        return linear_pass(natural, features)

    def matrix(self, features: Floats) -> Floats | None:
        return features


def matrix_of(family: Any, features: Any) -> Floats | None:
    """The features as one matrix, if the family's log-density is linear in them."""
    return family.matrix(features) if hasattr(family, "matrix") else None


def width_of(family: Any) -> int:
    """How many features a row has."""
    return family.natural(family.neutral()).shape[-1]


def common_of(family: Any) -> Booleans:
    """Which features the family declares to be common to its components."""
    return family.common if hasattr(family, "common") else np.zeros(width_of(family), dtype=bool)


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> Floats:
    """They begin on a cache line, since a read that straddles two costs double."""
    size = math.prod(shape)
    room = np.zeros(size + CACHE_LINE, dtype)
    return room[-room.ctypes.data % CACHE_LINE // room.itemsize :][:size].reshape(shape)


def plain_floats(values: Floats) -> Floats:
    """The one kind of array that compiled code is given, since each other would compile anew."""
    is_plain = values.dtype == float and values.flags.c_contiguous and values.flags.writeable
    return values if is_plain else np.array(values, float, order="C")


def softmax_in_place(logs: Floats, weights: Floats | float = 1.0) -> Floats:
    """Turn ``logs`` into weighted shares along their last axis but one; return the log totals."""
    top = logs.max(axis=-2, keepdims=True)
    logs -= top
    logs.clip(LOWEST_EXPONENT, 0, out=logs)  # three times as fast as `maximum` with a scalar
    np.exp(logs, out=logs)
    total = logs.sum(axis=-2, keepdims=True)
    logs *= weights / total
    np.log(total, out=total)
    total += top
    return total[..., 0, :]


def invert(matrices: Floats) -> tuple[Floats, Floats]:
    """Invert a stack of symmetric matrices; return the inverses and the log-determinants.

    A matrix that is not positive definite gets a log-determinant that is not finite, where
    LAPACK's routines would give up on the whole stack.
    """
    size = matrices.shape[-1]
    if size > SWEPT or matrices.size <= FEW_MATRICES * size * size:
        try:
            pivots = np.diagonal(np.linalg.cholesky(matrices), axis1=-2, axis2=-1)
            return np.linalg.inv(matrices), 2 * np.log(pivots).sum(axis=-1)
        except np.linalg.LinAlgError:
            pass
    # The sweep operator, with the stack on the last axis so that each line is one long loop.
    swept = matrices.reshape(-1, size, size).transpose(1, 2, 0).copy()
    log_determinant = np.zeros(swept.shape[-1], swept.dtype)
    with np.errstate(all="ignore"):
        for j in range(size):
            pivot = swept[j, j].copy()
            column = swept[j] / pivot
            swept -= column[:, None] * swept[j]
            swept[j] = swept[:, j] = column
            swept[j, j] = -1 / pivot
            log_determinant += np.log(pivot)
    inverses = -swept.transpose(2, 0, 1).reshape(matrices.shape)
    return inverses, log_determinant.reshape(matrices.shape[:-2])


def is_positive_definite(matrices: Floats) -> Booleans:
    """For each of a stack of symmetric matrices. Nearly always they all are."""
    try:
        return np.isfinite(np.linalg.cholesky(matrices).trace(axis1=-2, axis2=-1))
    except np.linalg.LinAlgError:
        if matrices.shape[-1] <= SWEPT:
            return np.isfinite(invert(matrices)[1])
        if matrices.ndim == 2:
            return np.array(False)
        return np.array(list(map(is_positive_definite, matrices)))


def reorder(params: Any, order: Integers) -> Any:
    """Pick one start's components by ``order``, shape (starts, components). Repeats are allowed."""
    if isinstance(params, list):
        return [reorder(part, order) for part in params]
    if isinstance(params, tuple):
        return type(params)(*(reorder(field, order) for field in params))
    return params[0][order]


@dataclass(frozen=True)
class ParameterLayout:
    """Where arrays of shape (starts, components, width) lie in a vector of free parameters.

    Each segment is (width, shared). A shared segment is the same in every component.
    """

    n_components: int
    segments: Sequence[tuple[int, bool]]

    @cached_property
    def bounds(self) -> list[int]:
        sizes = [width * (1 if shared else self.n_components) for width, shared in self.segments]
        return np.cumsum([0, *sizes]).tolist()

    @property
    def size(self) -> int:
        return self.bounds[-1]

    def pack(self, *arrays: Floats) -> Floats:
        return self._join([a[:, 0] if shared else a for a, shared in self._zip(arrays)])

    def pack_gradient(self, *arrays: Floats) -> Floats:
        """Like `pack`, but a shared parameter collects the gradients of all components."""
        return self._join([a.sum(axis=1) if shared else a for a, shared in self._zip(arrays)])

    def unpack(self, theta: Floats) -> list[Floats]:
        arrays = []
        for (width, shared), low, high in zip(
            self.segments, self.bounds, self.bounds[1:], strict=False
        ):
            if shared:
                arrays.append(theta[:, None, low:high].repeat(self.n_components, axis=1))
            else:
                arrays.append(theta[:, low:high].reshape(len(theta), self.n_components, width))
        return arrays

    def _zip(self, arrays: Sequence[Floats]) -> list[tuple[Floats, bool]]:
        return [(a, shared) for a, (_, shared) in zip(arrays, self.segments, strict=True)]

    @staticmethod
    def _join(arrays: list[Floats]) -> Floats:
        return np.concatenate([a.reshape(len(a), -1) for a in arrays], axis=1)
