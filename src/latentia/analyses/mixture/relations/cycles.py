"""What is said of a cyclic predictor in place of a mean and an odds ratio."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from latentia.analyses.mixture.relations.background import Variable
from latentia.analyses.mixture.relations.results import CyclePeak
from latentia.data.chunked.arrays import extremes
from latentia.data.cycles import wrapped
from latentia.engine.protocols import Floats
from latentia.inference.uncertainty import AsymptoticCovariance

MOST_PLACES, PARTS = 12, 4


def in_parts(variable: Variable) -> Variable:
    """As categories: each month or weekday, or else the quarters of the cycle."""
    if not (period := variable.period):
        return variable
    values, seen = variable.values.round(9), ~np.isnan(variable.values)
    if len(places := np.unique(values[seen])) <= MOST_PLACES:
        codes, levels = np.searchsorted(places, values), [f"{place:.6g}" for place in places]
    else:
        cuts = np.linspace(0, period, PARTS + 1)
        codes = np.searchsorted(cuts[1:-1], wrapped(values, period, 0), "right")
        levels = [
            f"{low:.6g} – < {high:.6g}" for low, high in pairwise(cuts.round(_decimals(period)))
        ]
    used = np.unique(codes[seen])
    if len(used) < 2:  # within one quarter, a mean misleads nobody
        return Variable(variable.name, variable.values)
    codes = np.where(seen, np.searchsorted(used, codes), np.nan)
    return Variable(variable.name, codes, [levels[code] for code in used])


def peak_of(
    profile: int,
    variable: Variable,
    normal: AsymptoticCovariance,
    waves: Callable[[Floats], Floats],
) -> CyclePeak:
    """``waves`` gives a contrast's cosine and sine coefficients. Limits are by the delta method."""
    period = variable.period or np.nan
    point = normal.estimate(waves).value @ [1, 1j]

    def turn(theta: Floats) -> Floats:
        """The angle from the estimate, which has no jump nearby."""
        return np.angle(waves(theta) @ [1, 1j] * np.conj(point))[..., None]

    estimate = normal.estimate(turn)
    turns = np.r_[0, estimate.lower, estimate.upper]
    if not np.ptp(turns) < 2 * np.pi:
        turns[1:] = np.nan
    # Months run from 0.5 to 12.5, and hours from 0 to 24.
    low = extremes(variable.values)[0]
    start = 0.5 if low == 1 and variable.is_whole else min(low, 0)
    per_radian = period / (2 * np.pi)
    places = wrapped(np.angle(point) * per_radian, period, start) + turns * per_radian
    return CyclePeak(profile, variable.name, normal.test(waves), *places.tolist())


def _decimals(period: float) -> int:
    return 3 - int(np.floor(np.log10(period)))
