"""Quasi-Newton steps for item models, at one E-step each.

EM is slow chiefly in the origin, unit and axes of the traits, which all items share. How little the
answers say about those follows from the parameters alone, so the first steps allow for it already.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from latentia.engine.newton import ROUNDING, bfgs_update
from latentia.engine.protocols import Booleans, Floats
from latentia.engine.sample import Rows
from latentia.families.item_curves import CURVES, partial_credit
from latentia.families.item_response import ItemResponse
from latentia.gates.quadrature import grid, normal_weights
from latentia.models.irt.information import trait_mixture

PASSES, LONGEST_STEP = 100, 1.0
ROUGH_ROUNDING = 2e-7  # of a log-likelihood in float32, as a share of its size
FAR = 0.003  # a step that gains so much for each person leaves the last curvature out of date
FEW_POINTS = {1: 15, 2: 9, 3: 7}  # along each axis, for a curvature that only guides


class Ascent(NamedTuple):
    """Where each start stands, and the ``inverse`` of its information as far as that is known."""

    theta: Floats
    loglik: Floats
    converged: Booleans
    inverse: Floats


@np.errstate(all="ignore")  # a trial outside the parameter space is simply refused
def ascend(
    family: ItemResponse,
    sample: Rows,
    theta: Floats,
    tolerance: float,
    inverse: Floats | None = None,
    rough: bool = False,
) -> Ascent:
    """Climb until less than ``tolerance`` is left to gain, by BFGS from any ``inverse`` information
    that is known."""
    mixture, rounding = trait_mixture(family), ROUGH_ROUNDING if rough else ROUNDING

    def evaluate(theta: Floats) -> tuple[Floats, Floats, Floats]:
        sums = mixture.expect(params := mixture.unpack(theta), [sample], rough=rough)
        return sums.loglik, family.score(params[1], sums.family), sums.family

    def guess(theta: Floats) -> Floats:
        information = expanded_information(family, family.unpack(theta), answered)
        return np.linalg.inv(sample.n * information)

    loglik, gradient, statistics = evaluate(theta)
    answered = family.categories.sums(statistics[0, :, :-1].sum(axis=0)) / sample.n
    theta, live = theta.copy(), np.arange(len(theta))
    inverse = guess(theta) if inverse is None else inverse.copy()
    reach, converged = np.full(len(theta), LONGEST_STEP), np.zeros(len(theta), dtype=bool)
    for _ in range(PASSES):
        step = _steps(family, theta[live], gradient[live], inverse[live])
        promised, length = np.vecdot(step, gradient[live]) / 2, np.abs(step).max(axis=1)
        step *= np.minimum(reach[live] / length, 1)[:, None]
        trial = family.bounded(family.unpack(theta[live] + step))
        valid, step = family.valid(trial), family.pack(trial) - theta[live]
        converged[live] = done = valid & (np.abs(promised) < tolerance)
        theta[live[done]] += step[done]
        loglik[live[done]] += promised[done]
        length = np.minimum(length, reach[live])
        going = ~done & (promised > 0) & (reach[live] > 1e-6)
        reach[live] = length / 3  # unless the step gains
        tried, step, length = (part[going & valid] for part in (live, step, length))
        if not len(live := live[going]):
            break
        if not len(tried):
            continue
        height, slope, _ = evaluate(theta[tried] + step)
        inverse[tried] = bfgs_update(inverse[tried], step, gradient[tried], slope)
        gained = (gain := height - loglik[tried]) >= -rounding * np.abs(height)
        theta[moved := tried[gained]] += step[gained]
        loglik[moved], gradient[moved] = height[gained], slope[gained]
        reach[moved] = LONGEST_STEP
        if len(far := tried[gain > FAR * sample.n]):
            inverse[far] = guess(theta[far])
    return Ascent(theta, loglik, converged, inverse)


def _steps(family: ItemResponse, theta: Floats, gradient: Floats, inverse: Floats) -> Floats:
    """Newton's, but along the bound for any item that the gradient presses against it."""
    steps = (inverse @ gradient[..., None])[..., 0]
    outward = family.held(family.unpack(theta), family.unpack(gradient))
    for i in np.flatnonzero(outward.any(axis=(1, 2))):
        each = np.eye(outward.shape[1])[outward[i].any(axis=1), :, None]
        held = np.unique(family.collect(each * outward[i]), axis=0)  # a shared slope counts once
        pulls = np.linalg.solve(held @ inverse[i] @ held.T, held @ steps[i])
        steps[i] -= inverse[i] @ held.T @ pulls
    return steps


def expanded_information(family: ItemResponse, table: Floats, answered: Floats) -> Floats:
    """A person's information if the traits were seen, but not their origin, unit or axes.
    Each item is ``answered`` by that share of the people.

    Steps by it are those of parameter-expanded EM (Liu, Rubin and Wu, 1998) to first order.
    """
    k, (starts, items, width) = family.n_traits, table.shape
    few = replace(family, nodes=grid(k, FEW_POINTS[k], reach=3.5))
    people = answered[:, None] * normal_weights(few.nodes)
    blocks = few.curvature(few.curves(table, few.nodes), few.nodes, people[None], few.prior_share)

    # What each cell of the table gains if a trait takes on some of another, or of a constant.
    multipliers = np.zeros((items, k + 1, width))
    multipliers[:, :k, :k] = np.eye(k)
    for j, (model, count) in enumerate(zip(family.models, family.levels, strict=True)):
        credits = np.arange(1, count) if CURVES[model] is partial_credit else 1
        multipliers[j, k, k : k + count - 1] = credits
    moves = np.einsum("sja,jbw->sabjw", table[..., :k], multipliers).reshape(
        starts, -1, items, width
    )
    # Seen traits would tell every such change but a rotation.
    told = np.eye(k * (k + 1)).reshape(k, k + 1, k, k + 1)
    told[:, :k, :, :k] += np.eye(k * k).reshape(k, k, k, k).swapaxes(0, 1)
    pulls = (blocks[:, None] @ moves[..., None])[..., 0]
    inner = np.einsum("sajw,sbjw->sab", moves, pulls) + told.reshape(k * (k + 1), -1)
    pulls = family.collect(pulls)
    matrix = np.array([family.assemble(start) for start in blocks])
    matrix -= pulls.mT @ np.linalg.solve(inner + 1e-9 * np.eye(inner.shape[1]), pulls)
    return matrix + 1e-9 * np.eye(family.n_parameters)
