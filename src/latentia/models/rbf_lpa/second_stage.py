"""Stage 2: the gate and the profiles are trained together, by back-propagation, on all rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from latentia.engine.mixture import Mixture
from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.engine.quasi_newton import lbfgs
from latentia.engine.sample import Rows
from latentia.inference.criteria import Assignment

EVALUATIONS = 500
TOLERANCE = 1e-8  # per person
GUARD_STEPS = 10


class Prior(NamedTuple):
    """The penalty, and the scale on which the penalised likelihood is nearly a round hill."""

    precisions: Floats  # of all packed parameters, each normal around zero
    gate_root: Floats  # R′R is about the covariance of the gate's parameters
    steps: Floats  # about the standard errors of the others; 0 holds one fixed


def second_stage(
    mixture: Mixture,
    start: Floats,
    samples: Sequence[Rows],
    prior: Prior,
    centres: Floats | None = None,
    tolerance: float = TOLERANCE,
) -> tuple[Floats, Booleans]:
    """Maximise each sample's penalised likelihood; also say which results pass the guard.

    ``centres`` moves the prior's means, by a row for each sample.
    """
    split = mixture.gate.n_parameters
    means = np.zeros((len(samples), start.size)) if centres is None else centres

    def moved(u: Floats) -> Floats:
        return start + np.hstack([u[:, :split] @ prior.gate_root, u[:, split:] * prior.steps])

    def objective(u: Floats, starts: Integers) -> tuple[Floats, Floats]:
        offsets = (theta := moved(u)) - means[starts]
        loglik, gradient = mixture.gradient(theta, samples, starts)
        gradient -= (pull := prior.precisions * offsets)
        slopes = gradient[:, :split] @ prior.gate_root.T, gradient[:, split:] * prior.steps
        return loglik - np.vecdot(offsets, pull) / 2, np.hstack(slopes)

    limits = {"evaluations": EVALUATIONS, "tolerance": tolerance * samples[0].n}
    theta = moved(lbfgs(objective, np.zeros_like(means), **limits).theta)
    if not prior.steps[0]:  # frozen profiles cannot collapse
        return theta, np.ones(len(theta), dtype=bool)
    return theta, _sound(mixture, theta, samples)


@np.errstate(all="ignore")
def _sound(mixture: Mixture, theta: Floats, samples: Sequence[Rows]) -> Booleans:
    """Apply the variance guard. EM finishes in a few steps a collapse that L-BFGS only began."""
    (gate, family), source = mixture.unpack(theta), np.arange(len(samples))
    sizes = np.zeros((len(theta), mixture.n_components))
    for i in np.flatnonzero(mixture.family.spurious(family, sizes)):  # if they were empty
        sizes[i] = Assignment.of(mixture, theta[[i]], samples[i]).sizes
    sound = mixture.family.valid(family) & ~mixture.family.spurious(family, sizes)
    for _ in range(GUARD_STEPS):
        before = mixture.family.pack(family)
        sums = mixture.expect((gate, family), samples, source).family
        family = mixture.family.improve(family, sums)
        sound &= mixture.family.valid(family)
        if not (np.abs(mixture.family.pack(family) - before)[sound] > 1e-2).any():
            break
    return sound
