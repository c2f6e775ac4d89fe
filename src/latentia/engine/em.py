"""The one EM loop: all starts advance together, accelerated by SQUAREM."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from latentia.engine.latent import LatentModel, Params
from latentia.engine.protocols import Booleans, Floats, Improvable, Integers, Step
from latentia.engine.sample import Rows

FIRST_REACH = 16.0  # the longest extrapolation at first, in EM steps; each start adapts its own


class Optima(NamedTuple):
    """Where each start ended. A discarded start keeps the parameters that condemned it."""

    theta: Floats
    loglik: Floats
    converged: Booleans
    discarded: Booleans


class _Stepper(NamedTuple):
    """For any model, from its parts."""

    mixture: LatentModel[Improvable]
    samples: Sequence[Rows]
    rough: bool

    def unpack(self, theta: Floats) -> Params:
        return self.mixture.unpack(theta)

    def valid(self, params: Params) -> Booleans:
        return self.mixture.family.valid(params[1])

    def step(self, theta: Floats, params: Params, source: Integers) -> Step:
        mixture = self.mixture
        sums = mixture.expect(params, self.samples, source, self.rough, pooled=True)
        params = (
            mixture.gate.improve(params[0], sums.gate),
            mixture.family.improve(params[1], sums.family),
        )
        after = mixture.pack(*params)
        valid = self.valid(params) & np.isfinite(after.sum(axis=1) + sums.loglik)
        return Step(after, valid, sums.loglik, mixture.sizes(sums.gate))


@np.errstate(all="ignore")  # a collapsing start overflows on its way out, and is then discarded
def run_em(
    mixture: LatentModel[Improvable],
    samples: Sequence[Rows],
    theta: Floats,
    source: Integers | None = None,
    *,
    cycles: int,
    tolerance: float,
    rough: bool = False,
    people: float = 1.0,
) -> Optima:
    """Climb until a cycle gains less than ``tolerance``, for at most ``cycles`` cycles.

    A cycle is two EM steps, an extrapolation along them (Varadhan and Roland's SQUAREM) and a
    third step. A start whose extrapolation is no gain keeps its plain steps, so none ever descends.
    Start i climbs on ``samples[source[i]]``, by default on the first. In a subsample, the guard
    counts each row as so many ``people``.
    """
    model = mixture.compiled_stepper(samples, rough) or _Stepper(mixture, samples, rough)
    count, sizes = len(theta), np.zeros((len(theta), mixture.n_components))
    end = Optima(theta.copy(), np.full(count, -np.inf), *np.zeros((2, count), dtype=bool))
    # These are of the starts that still climb, which ``live`` numbers.
    live, reach, loglik = np.arange(count), np.full(count, FIRST_REACH), end.loglik.copy()
    source = np.zeros(count, np.intp) if source is None else np.array(source, np.intp)
    for _ in range(cycles if count else 0):
        once, valid, *_ = model.step(theta, model.unpack(theta), source)
        if not valid.all():  # many a start collapses at once, and is spared the other steps
            end.theta[live[~valid]], end.discarded[live[~valid]] = once[~valid], True
            live, reach, loglik, source, theta, once = _only(
                valid, live, reach, loglik, source, theta, once
            )
            if not len(live):
                break
        second = model.step(once, model.unpack(once), source)

        velocity = once - theta
        bend = second.theta - once - velocity
        length = np.sqrt(np.vecdot(velocity, velocity) / (np.vecdot(bend, bend) + 1e-300))
        length = np.minimum(np.maximum(length, 1), reach)
        leap = theta + length[:, None] * (2 * velocity + length[:, None] * bend)
        landed = second.valid & model.valid(params := model.unpack(leap))
        if not landed.all():
            leap = _where(landed, leap, _where(second.valid, second.theta, theta))
            params = model.unpack(leap)
        third = model.step(leap, params, source)
        gained = second.valid & third.valid & (third.loglik >= second.loglik)
        reach = np.where(gained & landed, np.maximum(reach, 4 * length), length / 4 + 1)

        before, loglik = loglik, np.where(gained, third.loglik, second.loglik)
        theta, settled = _where(gained, third.theta, second.theta), loglik - before < tolerance
        if (over := settled | ~second.valid).any():
            done = live[over]
            end.theta[done], end.loglik[done], sizes[done] = _only(
                over, theta, loglik, second.sizes
            )
            end.converged[done], end.discarded[done] = second.valid[over], ~second.valid[over]
            live, reach, loglik, source, theta = _only(~over, live, reach, loglik, source, theta)
            if not len(live):
                break
    end.theta[live], end.loglik[live] = theta, loglik
    if (settled := end.converged).any():
        family = mixture.unpack(end.theta[settled])[1]
        end.discarded[settled] = mixture.family.spurious(family, people * sizes[settled])
    end.converged[end.discarded], end.loglik[end.discarded] = False, -np.inf
    return end


def _only(chosen: Booleans, *arrays: Floats) -> list[Floats]:
    return [values.compress(chosen, axis=0) for values in arrays]


def _where(chosen: Booleans, first: Floats, second: Floats) -> Floats:
    return first if chosen.all() else np.where(chosen[:, None], first, second)
