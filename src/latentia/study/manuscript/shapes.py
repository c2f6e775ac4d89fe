"""The shape of a curve, as far as its band shows one."""

from typing import Literal, NamedTuple

import numpy as np

from latentia.engine.protocols import Floats


class CurveShape(NamedTuple):
    """``size`` is the change in value, and for a bend that of its shorter side."""

    kind: Literal["waves", "peak", "trough", "rise", "fall"]
    size: float

    @property
    def is_bend(self) -> bool:
        return self.kind in ("waves", "peak", "trough")


def shape_of(value: Floats, lower: Floats, upper: Floats) -> CurveShape | None:
    """One point is above another only if their intervals do not overlap."""
    ends, top, bottom = [0, -1], np.argmax(value), np.argmin(value)
    if _legs(lower, upper) > 2:
        return CurveShape("waves", np.ptp(value))
    if lower[top] > upper[ends].max():
        return CurveShape("peak", value[top] - value[ends].max())
    if upper[bottom] < lower[ends].min():
        return CurveShape("trough", value[ends].min() - value[bottom])
    if lower[-1] > upper[0]:
        return CurveShape("rise", value[-1] - value[0])
    return CurveShape("fall", value[0] - value[-1]) if upper[-1] < lower[0] else None


def _legs(lower: Floats, upper: Floats) -> int:
    """The most clear rises and falls that follow each other in turn."""

    def count(low: Floats, high: Floats) -> int:
        """Beginning with a rise."""
        (risen,) = np.nonzero(low > np.minimum.accumulate(high))
        return 1 + count(-high[risen[0] :], -low[risen[0] :]) if len(risen) else 0

    return max(count(lower, upper), count(-upper, -lower))
