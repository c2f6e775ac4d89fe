"""Settling the gate and the direct effects, which compete for the same predictors.

Each in turn takes a step. Where profiles overlap, the two trade places slowly along a ridge, so a
round sets out from beyond the last (Nesterov's momentum), until that overshoots.
"""

from copy import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from latentia.models.rbf_lpa.growth.evidence import NetworkFit, tuned
from latentia.models.rbf_lpa.growth.responses import Shifts

MOST_ROUNDS = 50
MOST_MOMENTUM = 0.85
SETTLED = 5e-4  # a move of the direct effects, in standard deviations of the indicators


class Alternation(NamedTuple):
    response: Shifts
    gate: NetworkFit
    shifts: NetworkFit

    def settled(self) -> "Alternation":
        earlier, here, run = self, self.stepped(), 1
        for _ in range(MOST_ROUNDS):
            ahead = here._beyond(earlier, min(run / (run + 2), MOST_MOMENTUM)) if run else here
            # A leap that lost likelihood could scramble the profiles, and end at another maximum.
            is_sound = not run or ahead._height >= here._height
            earlier, here = here, (ahead if is_sound else here).stepped()
            move = here.shifts.outputs - earlier.shifts.outputs
            if move.std() < SETTLED:
                break
            is_onward = np.vdot(here.shifts.outputs - ahead.shifts.outputs, move) > 0
            run = run + 1 if is_sound and is_onward else int(not is_sound)
        return here

    def stepped(self) -> "Alternation":
        response = copy(self.response)
        response.membership = copy(response.membership)
        gate = tuned(response.membership, self.gate, adapt=True, steps=1)
        response.gate = gate.outputs
        return Alternation(response, gate, tuned(response, self.shifts, adapt=True, steps=1))

    def _beyond(self, earlier: "Alternation", momentum: float) -> "Alternation":
        gate, shifts = (
            replace(fit, weights=fit.weights + momentum * (fit.weights - old.weights))
            for fit, old in ((self.gate, earlier.gate), (self.shifts, earlier.shifts))
        )
        response = copy(self.response)
        response.gate = gate.outputs
        response.adapt(shifts.outputs, shifts.effective)
        return Alternation(response, gate, shifts)

    @property
    def _height(self) -> float:
        loglik = self.response.membership.at(self.gate.outputs)[0]
        return loglik - self.gate.penalty - self.shifts.penalty
