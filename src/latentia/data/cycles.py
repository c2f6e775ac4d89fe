"""Numbers that come round again after a period, such as the hour of the day."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from latentia.data.arrays import Column, Floats, numbers
from latentia.data.codes import are_customary
from latentia.messages import DataError, Finding

ROUNDING = 1e-9  # of a period
FEWEST_PLACES = 3  # two cannot tell a cosine from a sine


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


def stray_codes(values: Floats, period: float, start: float) -> NDArray[np.bool_]:
    """A 99 among hours is no 3 o'clock, unless other values run on beyond the cycle too."""
    outside = (values < min(start, 0)) | (values > start + period)
    return outside & are_customary(values[outside]).all()


def screen_cycle(column: Column) -> list[Finding]:
    """Refuse a column that cannot have the period it was given, and remark on several cycles."""
    if not (period := column.period):
        return []
    answers = pd.Series(column.values).dropna()
    if column.kind != "number":
        words = answers[pd.to_numeric(answers.astype(str), errors="coerce").isna()]
        if 2 * len(words) >= len(answers) > 0:  # fewer are slips, whose rows `numbers` names
            raise DataError("cyclic-words", column=column.name)
    values = numbers([column])[:, 0]
    if len(levels := np.unique(values[~np.isnan(values)])) < 2:
        return []  # refused as any empty or constant column is
    evidence = {"column": column.name, "period": period}
    if len(np.unique((wrapped(levels, period, 0) / period).round(8))) < FEWEST_PLACES:
        raise DataError("cyclic-few-places", **evidence)
    ends = {"low": float(levels[0]), "high": float(levels[-1])}
    return [Finding("cyclic-wrapped", evidence | ends)] if np.ptp(levels) >= period else []
