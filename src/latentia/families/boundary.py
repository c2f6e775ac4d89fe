"""Probabilities and rates that run to zero."""

import numpy as np

from latentia.engine.protocols import Floats

# A probability on the boundary stops here, where it costs no visible likelihood yet has a logit.
SMALLEST_PROBABILITY = 1e-12
BOUNDARY = 1e-6
FOOTHOLD = 1e-4


def off_zero(old: Floats, new: Floats) -> Floats:
    """Keep probabilities off zero, and lift those that are near it but want to rise.

    EM multiplies a probability, so one that an extrapolation has thrown near zero would take too
    long to come back, and meanwhile pass for converged. Its gradient has the sign of new - old.
    """
    wanted = FOOTHOLD * np.minimum(new / np.maximum(old, 1e-300) - 1, 1)
    return np.maximum(np.maximum(new, wanted), SMALLEST_PROBABILITY)
