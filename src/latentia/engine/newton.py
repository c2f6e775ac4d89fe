"""Newton's method: one loop, and two ways to choose its steps.

EM slows down where components overlap, and a regression has no M-step at all. A search `finish`es
with secant steps, which take one pass over the rows each. Regressions `maximise` with exact ones.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from latentia.engine.em import Optima, run_em
from latentia.engine.latent import LatentModel
from latentia.engine.protocols import Booleans, Floats, Improvable, Integers
from latentia.engine.quasi_newton import lbfgs
from latentia.engine.sample import Rows, Sample

STEP = 1e-5
AT_ONCE = 128  # parameters that are nudged in one batch
MOST_PARAMETERS = 400  # past this, a Hessian costs more than it saves
SECANT_PASSES, EXACT_STEPS, BOUNDARY_CYCLES, FINISH_CYCLES = 150, 60, 60, 1000
ROUNDING = 1e-14  # of a long sum of log-densities, as a share of its size


def observed_information(mixture: LatentModel, theta: Floats, sample: Rows) -> Floats:
    """The negative Hessian, by central differences of the exact gradient."""
    # A narrow component needs smaller steps: its natural parameters show how much smaller.
    sharpness = np.abs(mixture.family.natural(mixture.unpack(theta)[1])).max(initial=0)
    step, rows = STEP / max(1, sharpness / 100), []
    for nudges in np.array_split(step * np.eye(theta.size), -(-theta.size // AT_ONCE)):
        gradients = mixture.gradient(np.vstack([theta - nudges, theta + nudges]), [sample])[1]
        rows.append((gradients[: len(nudges)] - gradients[len(nudges) :]) / (2 * step))
    matrix = np.vstack(rows)
    return (matrix + matrix.T) / 2


@np.errstate(all="ignore")  # a trial outside the parameter space is simply refused
def finish(
    mixture: LatentModel[Improvable],
    samples: Sequence[Rows],
    pilots: Sequence[Sample],
    theta: Floats,
    source: Integers | None = None,
    *,
    tolerance: float,
) -> Optima:
    """Climb from near a maximum until less than ``tolerance`` is left to gain.

    Each sample's pilot is a subsample of it, or itself. EM has the last word on a start that
    Newton's method cannot bring home, or that ends on a boundary.
    """
    count, source = len(theta), np.zeros(len(theta), np.intp) if source is None else source
    end = Optima(theta.copy(), np.zeros(count), *np.zeros((2, count), dtype=bool))

    def is_pinned(i: int) -> bool:
        return bool(mixture.pinned(end.theta[[i]]).any())

    def climb(starts: list[int], cycles: int) -> None:
        if starts:
            begin = end.theta[starts], source[starts]
            part = run_em(mixture, samples, *begin, cycles=cycles, tolerance=tolerance)
            for whole, values in zip(end, part, strict=True):
                whole[starts] = values

    def unfinished() -> list[int]:
        return np.flatnonzero(~end.converged & ~end.discarded).tolist()

    # On few rows, EM mostly brings a start home along a boundary before a Hessian could be had.
    are_few = [pilots[i] is samples[i] for i in source]
    climb([i for i in range(count) if are_few[i] and is_pinned(i)], BOUNDARY_CYCLES)
    if (rest := unfinished()) and 0 < mixture.n_parameters <= MOST_PARAMETERS:
        begin, origin = end.theta[rest], source[rest]
        steps = _Secant(mixture, [(pilots[i], samples[i].n) for i in origin], begin, tolerance)
        end.theta[rest], end.loglik[rest], _, sizes = _newton(
            mixture, samples, begin, origin, steps
        )
        spurious = mixture.family.spurious(mixture.unpack(end.theta[rest])[1], sizes)
        for i in np.compress(steps.converged & ~spurious, rest):
            end.converged[i] = not is_pinned(i)
    climb(unfinished(), FINISH_CYCLES)
    return end


@np.errstate(all="ignore")
def maximise(
    mixture: LatentModel,
    theta: Floats,
    sample: Sample,
    free: Floats | None = None,
    tolerance: float = 1e-8,
    information: Callable[[Floats], Floats] | None = None,
) -> tuple[Floats, float, bool]:
    """Maximise the likelihood from ``theta``; return the place, its height and whether it is one.

    Given ``free``, it moves along those columns alone. Without a function for the ``information``,
    each step must difference the gradient, so L-BFGS gets near first.
    """
    along = np.eye(theta.size) if free is None else free

    def objective(moves: Floats, _: Integers) -> tuple[Floats, Floats]:
        loglik, gradient = mixture.gradient(theta + moves @ along.T, [sample])
        return loglik, gradient @ along

    if information is None:
        near = lbfgs(objective, np.zeros_like(theta @ along), evaluations=500, tolerance=1e-5).theta
        theta = theta + near @ along.T
        information = partial(observed_information, mixture, sample=sample)
    steps = _Exact(mixture, sample, information, along, tolerance)
    end = _newton(mixture, [sample], theta, np.zeros(1, np.intp), steps)
    # Under complete separation the last gains only shrink, and never end.
    converged = np.isfinite(end.loglik[0]) and steps.gain <= max(tolerance, 1e-6)
    return end.theta, float(end.loglik[0]), bool(converged)


class _Point(NamedTuple):
    theta: Floats
    loglik: Floats
    gradient: Floats
    sizes: Floats  # of the components


def _newton(
    mixture: LatentModel,
    samples: Sequence[Rows],
    theta: Floats,
    source: Integers,
    steps: "_Exact | _Secant",
) -> _Point:
    """``steps`` proposes a move for each start that goes on, and then accepts some of them."""

    def evaluate(theta: Floats, source: Integers) -> _Point:
        params = mixture.unpack(theta)
        loglik, gate, family = mixture.expect(params, samples, source, pooled=True)
        return _Point(theta, loglik, mixture.score(params, gate, family), mixture.sizes(gate))

    here, live = evaluate(theta.copy(), source), np.arange(len(theta))
    for _ in range(steps.passes):
        live, moves = steps.propose(here, live)
        if not len(live):
            break
        there = evaluate(here.theta[live] + moves, source[live])
        accepted = steps.accept(here, live, there)
        for old, new in zip(here, there, strict=True):
            old[live[accepted]] = new[accepted]
    return here


@dataclass
class _Exact:
    """For one start: Newton's step, or if that disappoints, the best of some ever shorter ones.

    They drive a coefficient whose maximum is at infinity far enough for its direction to be flat.
    """

    mixture: LatentModel
    sample: Sample
    information: Callable[[Floats], Floats]
    free: Floats
    tolerance: float
    passes, gain, is_refused = 2 * EXACT_STEPS, np.inf, False

    def __post_init__(self) -> None:
        self.inverse: Floats | None = None
        self.left = EXACT_STEPS

    def propose(self, here: _Point, live: Integers) -> tuple[Integers, Floats]:
        if self.is_refused:
            trials = self.step * 0.25 ** np.arange(8)[:, None]
            params = self.mixture.unpack(here.theta + trials)
            logliks = self.mixture.expect(params, [self.sample]).loglik
            best = np.nan_to_num(logliks, nan=-np.inf).argmax()
            self.gain = np.fmax(logliks[best] - here.loglik[0], 0)
            return live if self.gain else live[:0], trials[[best]]
        if not (self.gain > self.tolerance and self.left):
            return live[:0], here.theta[:0]
        # The last step only confirms the maximum, and needs no new information for that.
        slope, self.left = here.gradient[0], self.left - 1
        if self.inverse is None or not slope @ self.inverse @ slope < self.tolerance / 10:
            matrix = self.free.T @ self.information(here.theta) @ self.free
            self.inverse = self.free @ _inverse(matrix, 1e-7) @ self.free.T
        if not np.isfinite(step := here.gradient @ self.inverse).all():
            self.gain = np.nan
            return live[:0], here.theta[:0]
        self.step = step * min(1, max(10, np.abs(here.theta).max()) / (np.abs(step).max() + 1e-300))
        return live, self.step

    def accept(self, here: _Point, live: Integers, there: _Point) -> Booleans:
        if self.is_refused:
            self.is_refused = False
            return np.ones(1, dtype=bool)
        # No shorter step gains more than a quarter of what the slope promises.
        self.gain, promised = there.loglik[0] - here.loglik[0], np.vdot(self.step, here.gradient)
        self.is_refused = not self.gain >= promised / 4 - ROUNDING * abs(here.loglik[0])
        return np.array([not self.is_refused])


class _Secant:
    """Steps within a trust region. The Hessian need not be exact: that of a subsample costs next
    to nothing, and BFGS corrects it from the exact gradients."""

    passes = SECANT_PASSES

    def __init__(
        self,
        mixture: LatentModel,
        pilots: list[tuple[Sample, float]],
        theta: Floats,
        tolerance: float,
    ) -> None:
        """``pilots`` holds each start's subsample, and the people in all its rows."""
        self.mixture, self.tolerance = mixture, tolerance
        self.inverse = np.stack(
            [
                _inverse(observed_information(mixture, start[None], pilot), 1e-9 * pilot.n)
                * (pilot.n / n)
                for start, (pilot, n) in zip(theta, pilots, strict=True)
            ]
        )
        self.reach, self.converged = np.full(len(theta), 0.5), np.zeros(len(theta), dtype=bool)

    def propose(self, here: _Point, live: Integers) -> tuple[Integers, Floats]:
        step = (self.inverse[live] @ here.gradient[live, :, None])[..., 0]
        promised = np.vecdot(step, here.gradient[live]) / 2
        self.converged[live] = np.abs(promised) < self.tolerance
        going = (promised >= self.tolerance) & (self.reach[live] > 1e-9)
        live, step = live[going], step[going]
        if not len(live):
            return live, step
        length = np.abs(step).max(axis=1)
        self.step = step * np.minimum(self.reach[live] / length, 1)[:, None]
        self.length = np.minimum(length, self.reach[live])
        self.valid = self.mixture.family.valid(self.mixture.unpack(here.theta[live] + self.step)[1])
        return live, np.where(self.valid[:, None], self.step, 0)

    def accept(self, here: _Point, live: Integers, there: _Point) -> Booleans:
        valid = self.valid & np.isfinite(there.loglik + there.gradient.sum(axis=1))
        updated = bfgs_update(self.inverse[live], self.step, here.gradient[live], there.gradient)
        self.inverse[live[valid]] = updated[valid]
        gained = valid & (there.loglik >= here.loglik[live] - ROUNDING * np.abs(there.loglik))
        longer = np.clip(2 * self.length, self.reach[live], 2)
        self.reach[live] = np.where(gained, longer, self.length / 3)
        return gained


def _inverse(matrix: Floats, least: float) -> Floats:
    """A direction that curves upwards, or hardly at all, is taken to curve gently down."""
    if not np.isfinite(matrix).all():
        return np.full(matrix.shape, np.nan)
    values, vectors = np.linalg.eigh(matrix)
    return vectors / np.maximum(np.abs(values), least) @ vectors.T


def bfgs_update(inverse: Floats, step: Floats, before: Floats, after: Floats) -> Floats:
    """The BFGS update. A step along which the slope grew lengthens the next one instead."""
    step, before, change = step[..., None], before[..., None], (before - after)[..., None]
    curvature, image = step.mT @ change, inverse @ change
    weight, bends = 1 + change.mT @ image / curvature, curvature > 0
    # Either way the update is step · other′ plus its transpose.
    other = np.where(bends, (weight * step / 2 - image) / curvature, step / (2 * step.mT @ before))
    return inverse + np.concatenate([step, other], -1) @ np.concatenate([other, step], -1).mT
