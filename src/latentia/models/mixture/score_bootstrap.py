"""The score bootstrap: how a sum over the rows varies under weights and clusters.

Each draw gives every person or cluster a random sign. Fitting would take from such a sum the part
that goes with the model's scores. That regression is found among simulated people, since one
found in a few clusters would also take away much of their own variation.
"""

import numpy as np

from latentia.engine.protocols import Floats
from latentia.engine.sample import Sample
from latentia.inference.design import Design
from latentia.inference.information import Information

SIMULATED_PEOPLE = 5_000


def flipped_weights(
    model: Information, simulated: Sample, draws: int, rng: np.random.Generator
) -> Floats:
    """Each draw's weights for the model's rows, followed by those for the ``simulated`` rows."""
    flipped = _signs(model.design, draws, rng) * model.design.weights
    scores = model.mixture.row_scores(model.theta, simulated) * ~model.pinned
    weighted = scores.T * simulated.weights
    steps = flipped @ model.scores @ np.linalg.pinv(weighted @ scores, rcond=1e-9, hermitian=True)
    return np.hstack([flipped, -steps @ weighted])


def _signs(design: Design, draws: int, rng: np.random.Generator) -> Floats:
    """The mean sign of each row's people."""
    if design.cluster is None:
        people = np.rint(design.frequency).astype(int)
        return 2 * rng.binomial(people, 0.5, (draws, len(people))) / people - 1
    return rng.choice([-1.0, 1.0], (draws, design.units.max() + 1))[:, design.units]
