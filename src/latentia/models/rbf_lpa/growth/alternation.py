"""Settling the gate and the direct effects, which compete for the same predictors.

Each in turn takes a step. Where profiles overlap, the two trade places slowly along a ridge, so a
round sets out from beyond the last (Nesterov's momentum), until that overshoots.
"""

from dataclasses import replace

import numpy as np

from latentia.models.rbf_lpa.growth.evidence import NetworkFit, tuned
from latentia.models.rbf_lpa.growth.responses import Shifts

MOST_ROUNDS = 50
MOST_MOMENTUM = 0.85
SETTLED = 1e-3  # a move of the direct effects, in standard deviations of the indicators


def settled(
    response: Shifts, gate: NetworkFit, shifts: NetworkFit
) -> tuple[NetworkFit, NetworkFit]:
    """The ``response`` and its profiles follow."""
    earlier, run = (gate, shifts), 0
    for done in range(MOST_ROUNDS):
        start, momentum = (gate, shifts), min(run / (run + 2), MOST_MOMENTUM)
        if run:
            gate, shifts = (
                replace(fit, weights=fit.weights + momentum * (fit.weights - old.weights))
                for fit, old in zip(start, earlier, strict=True)
            )
            response.gate = gate.outputs
            response.adapt(shifts.outputs, shifts.effective)
        gate, ahead = tuned(response.membership, gate, adapt=True, steps=1), shifts.outputs
        response.gate = gate.outputs
        shifts = tuned(response, shifts, adapt=True, steps=1)
        move = shifts.outputs - start[1].outputs
        if done and move.std() < SETTLED:
            break
        earlier, run = start, run + 1 if np.vdot(shifts.outputs - ahead, move) > 0 else 0
    return gate, shifts
