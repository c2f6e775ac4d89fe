"""Numbers that come round again after a period, such as the hour of the day."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

ROUNDING = 1e-9  # of a period


def wrapped(values: Floats, period: float, start: float) -> Floats:
    """The same places in the cycle that begins at ``start``. Values within it do not change."""
    return values - period * np.floor((values - start) / period + ROUNDING)


def into_one_cycle(values: Floats, period: float) -> Floats:
    """Months 1 to 12 stay as they are, and hours since some midnight become 0 to 24."""
    low, high = np.nanmin(values), np.nanmax(values)
    return wrapped(values, period, low if high - low <= period else 0.0)


def cosine_and_sine(values: Floats, period: float) -> Floats:
    """Two columns, of the angle 2π × value / period."""
    angles = 2 * np.pi * (values % period) / period
    return np.column_stack([np.cos(angles), np.sin(angles)])
