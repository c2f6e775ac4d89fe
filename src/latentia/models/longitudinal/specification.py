"""From the options of a growth model to its structure, and from columns to waves."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from latentia.data.arrays import Column
from latentia.data.limits import MOST_WAVES
from latentia.data.predictors import category_name
from latentia.engine.protocols import Floats
from latentia.families.growth.shape import GrowthShape
from latentia.messages import DataError, SettingsError
from latentia.models.indicators import Indicators, Kind
from latentia.models.longitudinal.options import RandomEffects, Residuals, WaveKind
from latentia.models.longitudinal.timed_waves import TimedWaves
from latentia.models.mixture.measurement import Structure, Variances, encode

FEWEST_WAVES = 3
STRAY_SHARE = 0.02  # of the answers


class GrowthOptions(NamedTuple):
    """Those of `GrowthMixture`."""

    times: Sequence[float] | Sequence[str] | None
    degree: int | Sequence[int]
    knots: Sequence[float]
    random_effects: RandomEffects | None
    variances: Variances
    growth_variances: Variances
    residuals: Residuals | None

    @classmethod
    def given_to(cls, estimator: Any) -> "GrowthOptions":
        return cls(*(getattr(estimator, name) for name in cls._fields))

    @classmethod
    def of(cls, structure: Structure) -> "GrowthOptions":
        shape = shape_of(structure)
        some: list[RandomEffects] = ["none", "intercept", "slope"]
        return cls(
            shape.time_columns or shape.times,
            shape.degrees or shape.degree,
            shape.knots,
            "all" if shape.n_random == shape.size else some[shape.n_random],
            structure.variances,
            "varying" if structure.covariances == "varying" else "equal",
            "wave" if shape.by_wave else "constant",
        )

    def structure(self, data: Indicators) -> Structure:
        """Refuses what these waves cannot identify, and an option that would have no effect."""
        own = tuple(data.time_names) if isinstance(data, TimedWaves) else ()
        times, knots = self._times(data), _rising("knots", self.knots)
        degree, degrees = int(np.max(self.degree)), tuple(np.ravel(self.degree).tolist())
        if (degrees := degrees if len(set(degrees)) > 1 else ()) and (own or data.types):
            raise SettingsError("growth-degrees-kind")
        if own and self.residuals == "wave":
            raise SettingsError("growth-times-residuals")
        if outside := [knot for knot in knots if not times[0] < knot < times[-1]]:
            raise SettingsError("growth-knot", value=outside[0], first=times[0], last=times[-1])
        if knots and (degree > 1 or self.random_effects == "slope"):
            raise SettingsError("growth-pieces")
        effects = self.random_effects or ("none" if data.types else "all")
        is_plain = effects == "none" and self.variances == "equal" and self.residuals != "constant"
        if data.types and not is_plain:
            raise SettingsError("growth-not-scores")
        if effects == "none" and self.growth_variances == "varying":
            raise SettingsError("growth-no-effects")
        size = 1 + degree + len(knots)
        n_random = {"none": 0, "intercept": 1, "slope": 2, "all": size}[effects]
        answered = np.ones((1, len(times))) if own else 1.0 - np.isnan(data.sample.y)
        if not answered.any(axis=0).all():
            raise DataError("empty-column", column=data.names[int(answered.any(axis=0).argmin())])
        together = answered.T @ answered > 0
        if not GrowthShape(times, degree, knots).is_identified(together):
            raise SettingsError("growth-few-waves", waves=len(times), terms=size)
        by_wave = not own and self.residuals != "constant"
        shape = GrowthShape(times, degree, knots, n_random, by_wave, own, degrees)
        if not shape.is_identified(together):
            raise SettingsError("growth-many-effects", waves=len(times), count=n_random)
        return Structure(self.variances, self.growth_variances if n_random else "zero", (), shape)

    def _times(self, data: Indicators) -> tuple[float, ...]:
        if not FEWEST_WAVES <= (waves := len(data.names)) <= MOST_WAVES:
            raise SettingsError("growth-waves", count=waves, least=FEWEST_WAVES, most=MOST_WAVES)
        if isinstance(data, TimedWaves):
            return data.grid
        times = _rising("times", range(waves) if self.times is None else self.times)
        if len(times) != waves:
            raise SettingsError("growth-times", count=len(times), waves=waves)
        return times


def shape_of(structure: Structure) -> GrowthShape:
    assert structure.growth is not None
    return structure.growth


def kind_of(kinds: Sequence[Kind]) -> WaveKind:
    return "scores" if kinds[0] == "continuous" else "counts" if kinds[0] == "count" else "binary"


def waves_of(
    names: Sequence[str], values: Floats, weights: Floats, kind: WaveKind | None
) -> Indicators:
    """Binary waves share their two answers, whether or not each wave has both."""
    seen = np.unique(values[weights > 0])
    seen = seen[~np.isnan(seen)]
    if kind is None and len(seen) > 2:
        _refuse_miscoded(names, values[weights > 0], weights[weights > 0])
    if kind == "scores" or (kind is None and len(seen) != 2):
        return Indicators(names, values, weights)
    if kind == "counts":
        columns = [
            Column(name, column, "number") for name, column in zip(names, values.T, strict=True)
        ]
        counts = encode(names, {}, ["count"] * len(names), columns)[0]
        return Indicators(names, counts, weights, types=["count"] * len(names))
    if len(seen) != 2:
        raise DataError("growth-not-binary", count=len(seen))
    codes = np.where(np.isnan(values), np.nan, values == seen[1])
    levels = dict.fromkeys(names, tuple(map(category_name, seen.tolist())))
    return Indicators(names, codes, weights, levels, ["nominal"] * len(names))


def _refuse_miscoded(names: Sequence[str], values: Floats, weights: Floats) -> None:
    """Yes-or-no answers with a stray value, or with other codes at one wave, are no scores."""
    answered = ~np.isnan(values)
    seen, place = np.unique(values[answered], return_inverse=True)
    people = np.bincount(place, weights[np.nonzero(answered)[0]])
    usual = np.argsort(people)[-2:]
    in_twos = all(len(np.unique(wave[~np.isnan(wave)])) <= 2 for wave in values.T)
    if in_twos or people[usual].sum() > (1 - STRAY_SHARE) * people.sum():
        row, wave = np.argwhere(answered & ~np.isin(values, seen[usual]))[0]
        evidence = {"value": values[row, wave], "values": np.sort(seen[usual]).tolist()}
        raise DataError("growth-miscoded", column=names[wave], **evidence)


def _rising(key: str, given: Any) -> tuple[float, ...]:
    try:
        values = np.array(given, dtype=float, ndmin=1)
    except (TypeError, ValueError):
        values = np.array([np.nan])
    if values.ndim > 1 or not np.isfinite(values).all() or (np.diff(values) <= 0).any():
        raise SettingsError("growth-rising", key=key)
    return tuple(values.tolist())
