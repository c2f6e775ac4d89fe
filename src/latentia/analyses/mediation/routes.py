"""The routes from a predictor through mediators to an outcome, and the effects along them."""

from collections.abc import Sequence
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

EffectKind = Literal["total", "direct", "indirect", "route"]


class MediatedEffect(NamedTuple):
    """An "indirect" effect is that of all routes, and a "route" goes ``through`` some mediators."""

    predictor: str
    outcome: str
    kind: EffectKind
    through: Sequence[str]
    estimate: float
    se: float
    lower: float
    upper: float
    p: float
    standardised: float = np.nan

    @property
    def is_nonzero(self) -> bool:
        return self.lower > 0 or self.upper < 0


def effect_routes(count: int, serial: bool) -> list[tuple[EffectKind, list[tuple[int, ...]]]]:
    """Each effect as the routes that it adds up. A route lists its mediators, and () is direct."""
    lengths = range(1, count + 1) if serial else [1]
    routes = [route for length in lengths for route in combinations(range(count), length)]
    effects: list[tuple[EffectKind, list[tuple[int, ...]]]] = [
        ("total", [(), *routes]),
        ("direct", [()]),
    ]
    if routes[1:]:
        effects.append(("indirect", routes))
    return effects + [("route", [route]) for route in routes]
