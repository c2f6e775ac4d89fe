"""The classes' curves with their intervals, and the answers behind them."""

import numpy as np
from scipy.special import expit

from latentia.analyses.trajectories.results import AnswerDensity, ClassCurves
from latentia.engine.protocols import Floats, Integers
from latentia.inference.uncertainty import Estimate, Uncertainty
from latentia.models.indicators import Indicators
from latentia.models.longitudinal.estimates import GrowthQuantities
from latentia.models.longitudinal.specification import shape_of
from latentia.models.longitudinal.timed_waves import TimedWaves

POINTS, BINS = 41, 24
MOST_VALUES = 64
INVERSE_LINKS = {"continuous": np.positive, "nominal": expit, "count": np.exp}


def class_curves(
    of: GrowthQuantities, uncertainty: Uncertainty, data: Indicators, posteriors: Floats
) -> ClassCurves:
    shape, inverse = shape_of(of.measurement.structure), INVERSE_LINKS[data.kinds[0]]
    waves = np.array(shape.times)
    grid = np.union1d(np.linspace(waves[0], waves[-1], POINTS), shape.knots)

    def linked(theta: Floats, times: Floats = waves) -> Floats:
        return of.coefficients(theta) @ shape.at(times).T

    @np.errstate(over="ignore")
    def curve(times: Floats) -> Estimate:
        """The limits are found before the link, so that they stay in range."""
        plain = uncertainty.estimate(lambda theta: inverse(linked(theta, times)))
        _, _, lower, upper = uncertainty.estimate(lambda theta: linked(theta, times))
        return plain._replace(lower=inverse(lower), upper=inverse(upper))

    def above_the_ends(theta: Floats) -> Floats:
        values = inverse(linked(theta))
        return values[..., None] - values[..., None, [0, -1]]

    gaps, at_waves = uncertainty.estimate(above_the_ends), curve(waves)
    turns = []
    for values, lower, upper in zip(at_waves.value, gaps.lower, gaps.upper, strict=True):
        top, bottom = int(values.argmax()), int(values.argmin())
        clear = top if (lower[top] > 0).all() else bottom if (upper[bottom] < 0).all() else None
        turns.append(None if clear is None else clear + 1)
    members, answers = posteriors.T * data.weights[data.used], data.values[data.used]
    at_time = _nearest(data, waves)[..., None] == np.arange(len(waves))
    at_time &= ~np.isnan(answers)[..., None]
    people, sums = (
        members @ part.sum(axis=1)
        for part in (at_time, at_time * np.nan_to_num(answers)[..., None])
    )
    observed = sums / np.where(people > 0.5, people, np.nan)
    most = 1 if data.levels else np.inf
    change = Estimate(*(part[:, -1, 0].clip(-most, most) for part in gaps))
    return ClassCurves(grid, curve(grid), at_waves, change, turns, observed)


def answer_density(data: Indicators, times: tuple[float, ...]) -> AnswerDensity:
    """Few distinct values stand for themselves, and many are put in bins."""
    answers, weights = data.values[data.used], data.weights[data.used]
    person, wave = np.nonzero(~np.isnan(answers))
    values = answers[person, wave]
    if len(np.unique(values)) > MOST_VALUES:
        edges = np.linspace(values.min(), values.max(), BINS + 1)
        values = (edges[:-1] + np.diff(edges) / 2)[np.digitize(values, edges[1:-1])]
    grid = (
        np.linspace(times[0], times[-1], BINS) if isinstance(data, TimedWaves) else np.array(times)
    )
    when = grid[_nearest(data, grid)[person, wave]]
    cells, cell = np.unique(np.c_[when, values], axis=0, return_inverse=True)
    return AnswerDensity(cells[:, 0], cells[:, 1], np.bincount(cell.ravel(), weights[person]))


def time_spreads(data: Indicators) -> Floats | None:
    """Each wave's mean time and its standard deviation, if people have their own."""
    if not isinstance(data, TimedWaves):
        return None
    scale = Indicators(data.time_names, data.times, data.weights).scale
    varies = np.nanmax(data.times, axis=0) > np.nanmin(data.times, axis=0)
    return np.column_stack([scale.centre, scale.spread * varies])


def _nearest(data: Indicators, times: Floats) -> Integers:
    """Which of ``times`` each answer of the used rows stands at."""
    if isinstance(data, TimedWaves):
        return np.digitize(data.times[data.used], times[:-1] + np.diff(times) / 2)
    return np.tile(np.arange(len(times)), (int(data.used.sum()), 1))
