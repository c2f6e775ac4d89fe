"""The one EM loop: all starts advance together, accelerated by SQUAREM."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from latentia.engine.latent import LatentModel, Params
from latentia.engine.protocols import Booleans, Floats, Improvable, Integers
from latentia.engine.sample import Rows

FIRST_REACH = 16.0  # the longest extrapolation at first, in EM steps; each start adapts its own


class Optima(NamedTuple):
    """Where each start ended. A discarded start keeps the parameters that condemned it."""

    theta: Floats
    loglik: Floats
    converged: Booleans
    discarded: Booleans


class _Step(NamedTuple):
    theta: Floats  # after the step
    valid: Booleans  # of the parameters after the step
    loglik: Floats  # before the step
    sizes: Floats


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

    def step(theta: Floats, source: Integers, params: Params | None = None) -> _Step:
        gate, family = params = params or mixture.unpack(theta)
        sums = mixture.expect(params, samples, source, rough, pooled=True)
        family = mixture.family.improve(family, sums.family)
        after = mixture.pack(mixture.gate.improve(gate, sums.gate), family)
        valid = mixture.family.valid(family) & np.isfinite(after.sum(axis=1) + sums.loglik)
        return _Step(after, valid, sums.loglik, mixture.sizes(sums.gate))

    count, source = len(theta), np.zeros(len(theta), np.intp) if source is None else source
    end = Optima(theta.copy(), np.full(count, -np.inf), *np.zeros((2, count), dtype=bool))
    reach = np.full(count, FIRST_REACH)
    live = np.arange(count)
    for _ in range(cycles):
        here, origin = end.theta[live], source[live]
        first = step(here, origin)
        if not first.valid.all():  # many a start collapses at once, and is spared the other steps
            lost, live = live[~first.valid], live[first.valid]
            end.theta[lost], end.discarded[lost] = first.theta[~first.valid], True
            if not len(live):
                break
            here, origin = here[first.valid], origin[first.valid]
            first = _Step(*(values[first.valid] for values in first))
        second = step(first.theta, origin)
        alive = second.valid.copy()

        velocity = first.theta - here
        bend = second.theta - first.theta - velocity
        length = np.sqrt((velocity**2).sum(axis=1) / ((bend**2).sum(axis=1) + 1e-300))
        length = np.clip(length, 1, reach[live])[:, None]
        leap = here + 2 * length * velocity + length**2 * bend
        landed = alive & mixture.family.valid((params := mixture.unpack(leap))[1])
        if not landed.all():
            leap, params = _where(landed, leap, _where(alive, second.theta, here)), None
        third = step(leap, origin, params)
        gained = third.valid & (third.loglik >= second.loglik)
        reach[live] = np.where(
            gained & landed, np.maximum(reach[live], 4 * length[:, 0]), length[:, 0] / 4 + 1
        )

        loglik = np.where(gained, third.loglik, second.loglik)
        settled = alive & (loglik - np.maximum(end.loglik[live], -1e300) < tolerance)
        end.theta[live] = _where(alive & gained, third.theta, second.theta)
        end.loglik[live] = loglik
        if settled.any():
            family = mixture.unpack(end.theta[live[settled]])[1]
            alive[settled] = ~mixture.family.spurious(family, people * second.sizes[settled])
        end.converged[live] = settled & alive
        end.discarded[live] = ~alive
        live = live[alive & ~settled]
        if not len(live):
            break
    end.loglik[end.discarded] = -np.inf
    return end


def _where(chosen: Booleans, first: Floats, second: Floats) -> Floats:
    return first if chosen.all() else np.where(chosen[:, None], first, second)
