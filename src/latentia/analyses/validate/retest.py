"""Test–retest reliability."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import fdtri

from latentia.engine.protocols import Floats
from latentia.messages import DataError, Finding, SettingsError

FEWEST_RETESTED = 10


class Intraclass(NamedTuple):
    value: float
    lower: float
    upper: float


@dataclass(frozen=True)
class Retest:
    """Both intraclass correlations are of single measures, in the two-way model."""

    scale: str
    n: int
    pearson: float
    agreement: Intraclass
    consistency: Intraclass


def retests(
    first: Mapping[str, Floats],
    lengths: Mapping[str, int],
    second: Mapping[str, Floats],
    limits: tuple[float, float],
    findings: list[Finding],
) -> list[Retest]:
    """``first`` are means of the items, whose answers lie within ``limits``. ``second`` may hold
    means or sums, as their size shows."""
    found = []
    for scale, later in second.items():
        both = np.column_stack([first[scale], later])
        if (
            len(both := both[~np.isnan(both).any(axis=1)]) < FEWEST_RETESTED
            or not np.ptp(both, axis=0).all()
        ):
            raise DataError("retest-few", scale=scale, count=len(both), least=FEWEST_RETESTED)
        first_size, second_size = np.abs(both[both[:, 1] != 0]).mean(axis=0)
        both[:, 0] *= (
            count := lengths[scale] if second_size > np.sqrt(lengths[scale]) * first_size else 1
        )
        # Such as the 0 that a spreadsheet gives for the sum of empty cells.
        if (
            beyond := (both[:, 1] <= count * (limits[0] - 1))
            | (both[:, 1] >= count * (limits[1] + 1))
        ).any():
            raise DataError(
                "retest-impossible", value=float(both[beyond, 1][0]), count=int(beyond.sum())
            )
        if abs(np.diff(both.mean(axis=0))[0]) > 2 * both.std(axis=0).min():
            findings.append(Finding("retest-units", {"scale": scale}))
        found.append(Retest(scale, len(both), float(np.corrcoef(both.T)[0, 1]), *intraclass(both)))
    return found


def second_scores(
    columns: Floats, names: Sequence[str], members: Mapping[str, Sequence[int]], whole: str
) -> dict[str, Floats]:
    """From the keyed items, a score for each scale and perhaps the ``whole``, or that alone."""
    scales, count = [name for name in members if name != whole], len(members[whole])
    if len(names) == count:
        return {name: item_means(columns[:, items]) for name, items in members.items()}
    for meant in ([whole], scales, [*scales, whole]):
        if len(meant) == len(names):
            return dict(zip(meant, columns.T, strict=True))
    raise SettingsError("retest-columns", count=len(names), items=count, scales=max(len(scales), 1))


def item_means(items: Floats) -> Floats:
    """Of those who answered at least half."""
    answered = (~np.isnan(items)).sum(axis=1)
    return np.nansum(items, axis=1) / np.where(2 * answered >= items.shape[1], answered, np.nan)


@np.errstate(all="ignore")
def intraclass(scores: Floats) -> tuple[Intraclass, Intraclass]:
    """Shrout and Fleiss's ICC(2,1) and ICC(3,1), with 95% limits."""
    (n, k), centred = scores.shape, scores - scores.mean()
    people, times = k * centred.mean(axis=1).var(ddof=1), n * centred.mean(axis=0).var(ddof=1)
    df = (n - 1) * (k - 1)
    error = max(((centred**2).sum() - (n - 1) * people - (k - 1) * times) / df, 1e-12 * people)
    ratios = people / error * np.array([1, 1 / fdtri(n - 1, df, 0.975), fdtri(df, n - 1, 0.975)])
    others = (k * times + (k * n - k - n) * error) / n
    value = (people - error) / (people + others)
    a, b = k * value * times, (n * (1 + (k - 1) * value) - k * value) * error
    effective = (a + b) ** 2 / (a**2 / (k - 1) + b**2 / df)
    scaled = people * np.array(
        [1, 1 / fdtri(n - 1, effective, 0.975), fdtri(effective, n - 1, 0.975)]
    )
    return Intraclass(*((scaled - error) / (scaled + others)).tolist()), Intraclass(
        *((ratios - 1) / (ratios + k - 1)).tolist()
    )
