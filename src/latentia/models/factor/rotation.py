"""Ways to single out one loading matrix among all those that fit equally well.

The criteria are minimised by gradient projection (Jennrich, 2001, 2002), all starts in one batch.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, get_args

import numpy as np

from latentia.engine.protocols import Floats, Integers
from latentia.messages import SettingsError
from latentia.models.factor.options import ITERATED, NORMALIZED, PROMAX, Rotation

ROTATIONS: tuple[str, ...] = get_args(Rotation)
TURN_STEP = 0.005  # a rotation is found iteratively, so finer differences would be its noise

NUDGED_CELLS = 2**16  # at a time
# Maps some starts' loadings, and their numbers in the batch, to each one's value and gradient.
Criterion = Callable[[Floats, Integers], tuple[Floats, Floats]]


class Rotated(NamedTuple):
    """``loadings = unrotated @ transform``, and the factors' ``correlations``.

    Scores follow by ``unrotated_scores @ inv(transform).T``.
    """

    loadings: Floats
    correlations: Floats
    transform: Floats
    converged: bool = True


def rotate(
    loadings: Floats,
    method: str | None = "oblimin",
    *,
    normalize: bool | None = None,
    target: Floats | None = None,
    epsilon: float = 0.01,
    power: float = 4,
    n_starts: int = 30,
    random_state: int | None = 0,
) -> Rotated:
    """Rotate the loadings, shape (items, factors), of uncorrelated factors.

    Factors are ordered by their sums of squared loadings and signed to a positive sum, except that
    a target fixes both, and ``triangular`` has a positive diagonal.

    Parameters
    ----------
    method
        One of `ROTATIONS`. ``principal`` makes the columns orthogonal. ``oblimin`` is quartimin.
        ``promax`` is SPSS's, and ``promax-r`` that of R's ``stats::promax``.
    normalize
        Give all rows the same length while rotating. By default, only for `NORMALIZED`.
    target
        The loadings to approach, with NaN where any value will do.
    epsilon, power
        The constants of geomin and of promax.
    """
    method = method or "none"
    if method not in ROTATIONS:
        raise SettingsError("unknown-rotation", value=method, choices=ROTATIONS)
    loadings = np.asarray(loadings, float)
    target = None if target is None else np.asarray(target, float)
    items, factors = loadings.shape
    if (method == "target") != (target is not None) or (
        target is not None and np.shape(target) != loadings.shape
    ):
        raise SettingsError("rotation-target", items=items, factors=factors)

    if method == "triangular":
        turn, upper = np.linalg.qr(loadings.T)
        return _apply(loadings, turn * np.where(np.diagonal(upper) < 0, -1, 1))
    if method == "principal":
        return arranged(_apply(loadings, np.linalg.svd(loadings, full_matrices=False)[2].T))
    if method == "none" or (factors < 2 and target is None):
        return arranged(_apply(loadings, np.eye(factors)))

    turns = _random_turns(n_starts, factors, random_state)
    copies = np.broadcast_to(loadings, (n_starts, items, factors))
    transforms, values, settled = _iterated(
        copies, turns, method, normalize, target, epsilon, power
    )
    best = values.argmin()
    result = _apply(loadings, transforms[best])._replace(converged=bool(settled[best]))
    if target is None:
        return arranged(result)
    # Where the target holds only zeros it fixes no sign.
    flip = ~np.nan_to_num(target).any(axis=0) & (result.loadings.sum(axis=0) < 0)
    return _shuffled(result, np.diag(np.where(flip, -1, 1)))


def linearised(
    loadings: Floats, transform: Floats, method: str | None, **options: Any
) -> Callable[[Floats], Floats]:
    """How the ``transform`` that `rotate` found follows a batch of loadings near these.

    This takes the delta method through a rotation. Where the criterion does not single out the
    transform, as with too few zeros in a target, all others than that of ``loadings`` are NaN.
    """
    inverse, step = np.linalg.inv(transform), TURN_STEP * np.sqrt(np.mean(loadings**2))

    def turned(batch: Floats, start: Floats = transform) -> Floats:
        if method in ITERATED and len(start) > 1:
            starts = np.tile(np.linalg.inv(start).T, (len(batch), 1, 1))
            turns = _iterated(batch, starts, str(method), **options)[0]
        else:
            turns = np.array([rotate(near, method, **options).transform for near in batch])
        # Undo any change in the factors' order or signs.
        turns = np.take_along_axis(turns, np.abs(inverse @ turns).argmax(axis=2)[:, None], axis=2)
        return turns * np.sign(np.diagonal(inverse @ turns, axis1=1, axis2=2))[:, None]

    nudges = step * np.eye(loadings.size).reshape(-1, *loadings.shape)
    parts = np.array_split(nudges, -(-nudges.size // NUDGED_CELLS))
    slopes = np.vstack([turned(loadings + d) - turned(loadings - d) for d in parts]) / (2 * step)
    aside = transform + 0.02 * np.random.default_rng(0).standard_normal(transform.shape)
    determined = np.allclose(turned(loadings[None], aside), transform, atol=1e-3)

    def follow(batch: Floats) -> Floats:
        moves = (batch - loadings).reshape(len(batch), -1)
        turns = transform + np.tensordot(moves, slopes, axes=1)
        return np.where(determined | ~moves.any(axis=1)[:, None, None], turns, np.nan)

    return follow


def arranged(rotated: Rotated) -> Rotated:
    """Order the factors by their sums of squares, and sign each to a positive sum.

    Correlated factors that are nearly level may explain variance, which counts their overlap too,
    in another order. Study files name factors by their place, so this rule must not change.
    """
    order = np.argsort(-(rotated.loadings**2).sum(axis=0), kind="stable")
    signs = np.where(rotated.loadings.sum(axis=0) < 0, -1, 1)
    return _shuffled(rotated, np.diag(signs)[:, order])


def _shuffled(rotated: Rotated, shuffle: Floats) -> Rotated:
    return rotated._replace(
        loadings=rotated.loadings @ shuffle,
        correlations=shuffle.T @ rotated.correlations @ shuffle,
        transform=rotated.transform @ shuffle,
    )


def _apply(loadings: Floats, transform: Floats) -> Rotated:
    correlations = np.linalg.inv(transform.T @ transform)
    correlations[np.abs(correlations) < 1e-12] = 0
    np.fill_diagonal(correlations, 1)
    return Rotated(loadings @ transform, correlations, transform)


def _random_turns(count: int, factors: int, seed: int | None) -> Floats:
    draws = np.random.default_rng(seed).standard_normal((count, factors, factors))
    turns, upper = np.linalg.qr(draws)
    turns *= np.sign(np.diagonal(upper, axis1=1, axis2=2))[:, None]
    turns[0] = np.eye(factors)
    return turns


def _admissible(matrices: Floats, oblique: bool) -> Floats:
    if oblique:
        return matrices / np.linalg.norm(matrices, axis=1, keepdims=True)
    left, _, right = np.linalg.svd(matrices)
    return left @ right


def _iterated(
    loadings: Floats,
    turns: Floats,
    method: str,
    normalize: bool | None = None,
    target: Any = None,
    epsilon: float = 0.01,
    power: float = 4,
) -> tuple[Floats, Floats, Floats]:
    """As `_project`, by ``method``. Each of the ``turns`` has its own ``loadings``."""
    lengths = np.ones((*loadings.shape[:2], 1))
    if method in NORMALIZED if normalize is None else normalize:
        lengths = _lengths(loadings)
    orthomax = {"quartimax": 0, "varimax": 1, "equamax": turns.shape[1] / 2}
    orthomax |= dict.fromkeys(PROMAX, 1)

    def criterion(rotated: Floats, live: Integers) -> tuple[Floats, Floats]:
        if method in orthomax:
            return _orthomax(rotated, orthomax[method])
        if target is not None:
            return _distance(rotated, np.asarray(target, float) / lengths[live])
        return _quartimin(rotated) if method == "oblimin" else _geomin(rotated, epsilon)

    oblique = method not in orthomax
    transforms, values, settled = _project(
        loadings / lengths, _admissible(turns, oblique), criterion, oblique
    )
    if method in PROMAX:
        transforms = transforms @ _promax(loadings @ transforms, power, by_row=method == "promax")
    return transforms, values, settled


def _project(
    loadings: Floats, turns: Floats, criterion: Criterion, oblique: bool
) -> tuple[Floats, Floats, Floats]:
    """Descend from each of ``turns``; return the transforms, the values and which converged."""

    def evaluate(turns: Floats, live: Integers) -> tuple[Floats, Floats]:
        """The criterion, and its gradient along the set of admissible matrices."""
        unrotated = loadings[live]
        if oblique:
            inverse = np.linalg.inv(turns)
            rotated = unrotated @ inverse.mT
            value, slope = criterion(rotated, live)
            slope = -(rotated.mT @ slope @ inverse).mT
            return value, slope - turns * (turns * slope).sum(axis=1, keepdims=True)
        value, slope = criterion(unrotated @ turns, live)
        slope = unrotated.mT @ slope
        inner = turns.mT @ slope
        return value, slope - turns @ (inner + inner.mT) / 2

    values, slopes = evaluate(turns, np.arange(len(turns)))
    sizes = np.linalg.norm(slopes, axis=(1, 2))
    # Relative, so that loadings in any unit are rotated to the same precision.
    scale = max(sizes.max(), np.abs(values).max(), 1e-30)
    steps = np.full(len(turns), 0.5 / scale)
    for _ in range(3000):
        live = np.flatnonzero((sizes > 1e-7 * scale) & (steps * sizes > 1e-13))
        if not live.size:
            break
        trial = _admissible(turns[live] - steps[live, None, None] * slopes[live], oblique)
        value, slope = evaluate(trial, live)
        better = values[live] - value > 1e-4 * steps[live] * sizes[live] ** 2
        # Barzilai and Borwein's step length, from the curvature along the step just taken.
        moved, bent = trial - turns[live], slope - slopes[live]
        curvature = (moved * bent).sum(axis=(1, 2))
        guess = np.divide(
            (moved**2).sum(axis=(1, 2)), curvature, out=2 * steps[live], where=curvature > 0
        )
        steps[live] = np.where(better, guess, steps[live] / 2)
        kept = live[better]
        turns[kept], values[kept], slopes[kept] = trial[better], value[better], slope[better]
        sizes = np.linalg.norm(slopes, axis=(1, 2))
        steps = np.minimum(steps, 0.5 / np.maximum(sizes, 1e-30))
    return np.linalg.inv(turns).mT if oblique else turns, values, sizes < 1e-4 * scale


def _orthomax(loadings: Floats, weight: float) -> tuple[Floats, Floats]:
    squares = loadings**2
    spread = squares - weight * squares.mean(axis=1, keepdims=True)
    return -(squares * spread).sum(axis=(1, 2)) / 4, -loadings * spread


def _quartimin(loadings: Floats) -> tuple[Floats, Floats]:
    squares = loadings**2
    others = squares.sum(axis=2, keepdims=True) - squares
    return (squares * others).sum(axis=(1, 2)) / 4, loadings * others


def _geomin(loadings: Floats, epsilon: float) -> tuple[Floats, Floats]:
    squares = loadings**2 + epsilon
    means = np.exp(np.log(squares).mean(axis=2, keepdims=True))
    return means.sum(axis=(1, 2)), 2 / loadings.shape[2] * loadings / squares * means


def _distance(loadings: Floats, target: Floats) -> tuple[Floats, Floats]:
    gaps = np.where(np.isnan(target), 0, loadings - target)
    return (gaps**2).sum(axis=(1, 2)), 2 * gaps


def _lengths(loadings: Floats) -> Floats:
    lengths = np.linalg.norm(loadings, axis=-1, keepdims=True)
    return np.where(lengths == 0, 1, lengths)


def _promax(varimax: Floats, power: float, by_row: bool) -> Floats:
    """Regress sharpened varimax loadings on the plain ones (Hendrickson and White, 1964).

    SPSS sharpens them ``by_row``, after giving every row the same length. R does not.
    """
    base = varimax / _lengths(varimax) if by_row else varimax
    fitted = np.linalg.pinv(varimax) @ (base * np.abs(base) ** (power - 1))
    variances = np.diagonal(np.linalg.inv(fitted.mT @ fitted), axis1=1, axis2=2)
    return fitted * np.sqrt(variances)[:, None]
