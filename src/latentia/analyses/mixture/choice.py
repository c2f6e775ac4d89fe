"""Which number of classes to suggest."""

from collections.abc import Callable, Sequence
from operator import attrgetter

import numpy as np

from latentia.analyses.mixture.results import MixtureFit
from latentia.engine.protocols import Booleans, Floats

SMALL_SHARE, SMALL_COUNT = 0.05, 50
DECISIVE = 10  # a difference in BIC
FAR_OUT = 20  # the same for each person of a small class, which takes a distance of about 5 SDs
LEVELLED = 0.1  # the share of its whole fall below which BIC has passed its elbow
KEPT_TOGETHER = 0.8  # the share of a class that another solution must keep, to hold that class

_bic = attrgetter("design_bic")


def substantive(shares: Floats) -> Booleans:
    """The classes that journals accept as such."""
    return np.asarray(shares) >= min(SMALL_SHARE, max(shares))


def suggestion(
    fits: Sequence[MixtureFit], overlap: Callable[[int, int], Floats], n: float
) -> MixtureFit:
    """The lowest BIC, passing over solutions that only add classes under 5%.

    A few odd people can form a class at every K, so a small class is no veto: the smallest
    solution that holds the best one's substantive classes is in the running, unless `_is_slicing`.
    ``overlap`` counts the people in each pair of classes of two solutions.
    """
    best = min(fits, key=_bic)
    wanted = substantive(best.proportions)
    # One class would say that there are no subgroups at all.
    possible = [fit for fit in fits if fit.k > 1 or fit.design_bic - best.design_bic <= DECISIVE]
    smallest = next(
        fit for fit in possible if fit is best or _holds(overlap(best.k, fit.k)[wanted])
    )
    sizeable = [fit for fit in possible if substantive(fit.proportions).all()]
    suggested = min(sizeable if sizeable and _is_slicing(fits) else [smallest, *sizeable], key=_bic)
    # People so far from everyone else would distort any class that had to take them in.
    for fit in fits:
        set_apart = max(n * (_small_share(fit) - _small_share(suggested)), 1)
        if fit.k > suggested.k and suggested.design_bic - fit.design_bic > FAR_OUT * set_apart:
            kept = overlap(suggested.k, fit.k)[substantive(suggested.proportions)]
            suggested = fit if _holds(kept) else suggested
    return suggested


def _is_slicing(fits: Sequence[MixtureFit]) -> bool:
    """Whether the largest model still splits off a class, for next to nothing.

    Skewed answers are sliced ever finer like this, so their number of classes never settles.
    """
    if len(fits) < 3 or min(fits, key=_bic) is not fits[-1]:
        return False
    before, last = (substantive(fit.proportions).sum() for fit in fits[-2:])
    gain, total = (fit.design_bic - fits[-1].design_bic for fit in (fits[-2], fits[0]))
    return bool(last > before and gain < LEVELLED * total)


def _small_share(fit: MixtureFit) -> float:
    return float(np.sum(fit.proportions, where=~substantive(fit.proportions)))


def _holds(overlap: Floats) -> bool:
    """Whether the people of each row's class are together in a column of their own."""
    sizes = overlap.sum(axis=1)
    columns = overlap.argmax(axis=1)[sizes > 0]
    are_apart = len(overlap) <= overlap.shape[1] and len(set(columns)) == len(columns)
    return are_apart and bool((overlap.max(axis=1) >= KEPT_TOGETHER * sizes).all())
