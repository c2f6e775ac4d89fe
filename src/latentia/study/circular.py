"""Predictors and outcomes that are made of the indicators, on which classes differ by design."""

from collections.abc import Mapping, Sequence

import numpy as np

from latentia.data.scales import Scale
from latentia.engine.protocols import Floats
from latentia.messages import Finding
from latentia.study.background import Variable

# R² on the indicators. Rounding and prorating keep a total short of 1, and no measurement of its
# own comes this close. A group does, if it fills a distant class, so categories must be exact.
DETERMINED, EXACT = 0.98, 0.999
FEWEST = 10  # people, below which a perfect fit may be chance


def circular(
    background: Mapping[str, Variable],
    names: Sequence[str],
    values: Floats,
    nominal: Sequence[bool],
    scales: Sequence[Scale],
) -> dict[str, Finding]:
    """The variables that the indicators ``names`` determine, or share items with."""
    items = {scale.name: scale.items for scale in scales}

    def sources(name: str) -> set[str]:
        return {name}.union(*map(sources, items.get(name, ())))

    used = set().union(*map(sources, names))
    lengths = np.array([len(items.get(name, [name])) for name in names])
    totals = [_prorated(values), np.nansum(values, axis=1), _prorated(values * lengths)]
    x = np.hstack(
        [_dummies(v) if flag else v[:, None] for v, flag in zip(values.T, nominal, strict=True)]
    )
    found = {}
    for name, variable in background.items():
        limit = DETERMINED if variable.levels is None else EXACT
        if (
            max(_explained(variable.values, one) for one in (x, *np.array(totals)[..., None]))
            > limit
        ):
            found[name] = Finding("circular-total", {"column": name})
        elif any(_are_bands(variable.values, total) for total in totals):
            found[name] = Finding("circular-bands", {"column": name})
        elif shared := sorted(sources(name) & used):
            found[name] = Finding("circular-items", {"column": name, "items": shared[:8]})
    return found


def _prorated(values: Floats) -> Floats:
    return np.nansum(values, axis=1) / np.maximum((~np.isnan(values)).sum(axis=1), 1)


def _dummies(codes: Floats) -> Floats:
    return np.where(
        np.isnan(codes)[:, None], np.nan, codes[:, None] == np.arange(1, np.nanmax(codes) + 1)
    )


def _explained(y: Floats, x: Floats) -> float:
    rows = ~np.isnan(y) & ~np.isnan(x).any(axis=1)
    if rows.sum() < FEWEST + 3 * x.shape[1] or np.ptp(y[rows]) == 0:
        return 0.0
    y, x = y[rows] - y[rows].mean(), x[rows] - x[rows].mean(axis=0)
    residuals = y - x @ np.linalg.lstsq(x, y)[0]
    return float(1 - residuals @ residuals / (y @ y))


def _are_bands(y: Floats, total: Floats) -> bool:
    """Whether ``y`` cuts the total where it is dense. A real group leaves a gap or an overlap."""
    total, y = total[~np.isnan(y)].round(9), y[~np.isnan(y)]
    levels, counts = np.unique(y, return_counts=True)
    if not 1 < len(levels) <= 10 or np.sort(counts)[-2] < FEWEST:
        return False
    ends = np.array(sorted((total[y == one].min(), total[y == one].max()) for one in levels))
    gaps = ends[1:, 0] - ends[:-1, 1]
    if gaps.min() <= 0:
        return False
    return bool(gaps.min() <= max(1.5 * np.median(np.diff(np.unique(total))), 0.1 * total.std()))
