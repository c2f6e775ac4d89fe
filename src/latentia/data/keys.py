"""Checks on how a scale is keyed: items that run against it, and limits that nobody reached."""

from collections.abc import Sequence
from math import comb, log
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from latentia.data.arrays import Booleans, Floats
from latentia.data.chunked.arrays import (
    each,
    extremes,
    kept,
    total,
)
from latentia.data.scales import Scale
from latentia.messages import DataError, Finding
from latentia.messages.stops import is_accepted

FALSE_STOPS = 0.002  # of the scales whose items are unrelated
LEAST_OPPOSITION = 0.2  # the correlation of the opposed items' sum with that of the others
LEAST_COHERENCE = 0.1  # the mean correlation of a mended scale's items
CLEAR = 2.0  # standard errors by which an item that is named runs against the mended scale
STRAIGHT_LINE = 8  # answers; leaving out those with fewer alike would make any items disagree
MOST_KEYED = 0.75  # of a scale's items; with more reversed, it is the rest that were forgotten
EXPECTED_AT_LIMIT = 4.0  # people, none of whom turned up
MIRRORED = 0.5  # of those at one end of an item, who are at the other end of a reversed one


class Opposed(NamedTuple):
    """The fewest items whose reversal mends a scale, and whether that is beyond chance."""

    items: list[str]
    is_sure: bool


def opposed_items(scale: Scale, people: Floats) -> Opposed:
    """``people`` is how many each row stands for."""
    r, n = _correlations(scale.keyed, people)
    signs = _directions(r)
    mended = r * np.outer(signs, signs)
    with_rest = mended.sum(axis=1) - 1
    item_rest = with_rest / np.sqrt(np.maximum(mended.sum() - 2 * with_rest - 1, 1e-9))
    minor = _side_to_turn(signs, item_rest, np.isin(scale.items, scale.reversed))
    clear = minor & (item_rest >= np.maximum(CLEAR / np.sqrt(n.diagonal() + 1), LEAST_COHERENCE))
    is_sure = bool(clear.any()) and _is_beyond_chance(mended, n, minor)
    return Opposed([scale.items[i] for i in np.flatnonzero(clear if is_sure else minor)], is_sure)


def reads_items(scales: Sequence[Scale]) -> Booleans:
    """The rows but those with one answer throughout each scale, who make opposite items agree."""
    names = {scale.name for scale in scales}
    varies, answered = 0, 0
    for answers in (scale.given for scale in scales if names.isdisjoint(scale.items)):
        varies = varies + (
            each(np.fmax.reduce, answers, 1) - each(np.fmin.reduce, answers, 1) > 1e-9
        )
        answered = answered + each(np.sum, ~np.isnan(answers), 1)
    return np.greater(varies, 0) | np.less(answered, STRAIGHT_LINE)


def refuse_forgotten_keys(scales: Sequence[Scale], people: Floats) -> None:
    """One stop for all scales, with the whole list of reversed items as it should be."""
    problems, keys, is_lacking = [], [], False
    people = kept(people * reads_items(scales))
    for scale in scales:
        items, is_sure = opposed_items(scale, people)
        evidence = {"column": scale.name, "columns": items}
        if not is_sure or is_accepted(Finding("reverse-keys", evidence)):
            items = []
        keys += [item for item in scale.items if (item in items) != (item in scale.reversed)]
        if forgotten := [item for item in items if item not in scale.reversed]:
            problems.append(Finding("key-forgotten", evidence | {"columns": forgotten}))
            is_lacking = True
        if mistaken := [item for item in items if item in scale.reversed]:
            problems.append(Finding("key-mistaken", evidence | {"columns": mistaken}))
    if is_lacking:
        problems.append(Finding("keys-mended", {"typed": list(dict.fromkeys(keys))}))
    if problems:
        raise DataError("reverse-keys", problems=problems)


def refuse_unreached_limits(scales: Sequence[Scale], people: Floats) -> None:
    """Limits that a scale has to itself, beside other scales with theirs, were meant for it."""
    stated = [scale.limits for scale in scales]
    problems, typed = [], []
    for scale, limits in zip(scales, stated, strict=True):
        if limits is None:
            continue
        is_own = stated.count(limits) == 1 and len(set(stated) - {None}) > 1
        ends = limits if is_own else _likely_limits(scale, limits, people)
        if ends != limits:
            unused = [limit for limit, end in zip(limits, ends, strict=True) if limit != end]
            evidence = {"column": scale.name, "values": unused, "low": ends[0], "high": ends[1]}
            if not is_accepted(Finding("unreached-limit", evidence)):
                problems.append(Finding("limit-unused", evidence))
        typed.append(f"{scale.name}={ends[0]:.10g},{ends[1]:.10g}")
    if problems:
        raise DataError("unreached-limit", problems=problems, typed=typed)


def _correlations(answers: Floats, people: Floats) -> tuple[Floats, Floats]:
    """Of each pair of items, 0 where there is none, and the people who answered both."""
    n, sums, *_ = total(_pair_sums, answers, people)
    centre = sums.diagonal() / np.maximum(n.diagonal(), 1e-9)
    # Filter questions can leave a pair to people whose means are not everyone's.
    (_, sums, squares, products), pairs = (
        total(_pair_sums, answers - centre, people),
        np.maximum(n, 1e-9),
    )
    squares, products = squares - sums**2 / pairs, products - sums * sums.T / pairs
    varies = (squares > 1e-9 * n) & (n > 3)
    r = varies * varies.T * products / np.sqrt(np.maximum(squares * squares.T, 1e-18))
    np.fill_diagonal(r, 1)
    return r, n


def _pair_sums(answers: Floats, people: Floats) -> tuple[Floats, ...]:
    """Over those who answered both of each pair of items a, b: Σ 1, Σ b, Σ b² and Σ ab."""
    seen, values = (~np.isnan(answers)).astype(float), np.nan_to_num(answers)
    weighted = seen.T * people
    return weighted @ seen, weighted @ values, weighted @ values**2, (values.T * people) @ values


def _directions(r: Floats) -> Floats:
    """The signs with which the items' sum varies the most."""
    between = r - np.eye(len(r))
    signs = np.where(np.linalg.eigh(r)[1][:, -1] < 0, -1.0, 1.0)
    while (support := signs * (between @ signs)).min() < -1e-9:
        signs[support.argmin()] *= -1
    return signs


def _side_to_turn(signs: Floats, item_rest: Floats, is_reversed: Booleans) -> Booleans:
    """Turning either side mends the scale, and the wrong one leaves it upside down."""
    sides = [(signs == sign) & (item_rest > 1e-9) for sign in (-1, 1)]
    counted = item_rest >= LEAST_COHERENCE  # an unrelated item falls on either side by chance
    if not all((side & counted).any() for side in sides):
        counted = sides[0] | sides[1]
    for side in sides:
        # Just the reversed items disagree, so the file holds them reversed already.
        if (side == is_reversed)[counted].all() and side.sum() <= MOST_KEYED * len(side):
            return side

    def cost(side: Booleans) -> tuple[int, int, bool]:
        """The items, then the kinds of mistake. Failing that, the first item's direction stands."""
        return (side & counted).sum(), len(set(is_reversed[side & counted])), side[0]

    return min(sides, key=cost)


def _is_beyond_chance(mended: Floats, n: Floats, minor: Booleans) -> bool:
    """Fisher's test of the two sides' sums, with Bonferroni's allowance for choosing the sides."""
    size, count, across = len(minor), int(minor.sum()), np.ix_(minor, ~minor)
    first, second = (mended[np.ix_(side, side)].sum() for side in (minor, ~minor))
    # Answers that exclude each other are opposed too, but within each side as well.
    if first + second < 0.9 * size or mended.sum() - size < LEAST_COHERENCE * size * (size - 1):
        return False
    opposition = min(mended[across].sum() / np.sqrt(max(first * second, 1e-9)), 0.999)
    z = np.arctanh(opposition) * np.sqrt(max(n[across].mean() - 3, 0))
    choices = log(comb(size, count) * (size // 2))
    needed = -NormalDist().inv_cdf(FALSE_STOPS * np.exp(-min(choices, 600)))
    return bool(opposition >= LEAST_OPPOSITION and z >= needed)


def _likely_limits(
    scale: Scale, limits: tuple[float, float], people: Floats
) -> tuple[float, float]:
    """The ``limits``, but for one that the answers stop short of without thinning out."""
    if not scale.turned:
        return limits
    turned = np.isin(scale.items, scale.turned)
    answers = each(np.where, turned, scale.given, scale.keyed)[counted := people > 0]
    people, (lowest, highest) = people[counted], extremes(answers)
    low, high = float(lowest.min()), float(highest.max())
    if low > high or (low, high) == limits or total(np.nansum, answers % 1):
        return limits
    lacks_low = low > limits[0] and _breaks_off(-answers, -limits[1], turned, people)
    lacks_high = high < limits[1] and _breaks_off(answers, limits[0], turned, people)
    return low if lacks_low else limits[0], high if lacks_high else limits[1]


def _breaks_off(answers: Floats, floor: float, turned: Booleans, people: Floats) -> bool:
    """Whether people were to be expected above the highest answer.

    They are if the last three answers' counts, continued as a bell would, promise a further one.
    They are too if many chose the ``floor``, which is the top of an item worded the other way.
    People are counted, not answers, since one person gives the same answer to several items.
    """
    top = extremes(answers)[1].max()
    third, second, last = ((people @ (answers == top - below)).sum() for below in (2, 1, 0))
    ratio = min(last / second, 1) if second else 0
    bend = min(ratio * third / second, 1) if second and third else ratio
    continued = people @ each(np.any, answers == top, 1) * ratio * bend
    on_floor, mirrored = people @ (answers == floor), 0.0
    if not turned.all():
        for side in (turned, ~turned):
            mirrored += MIRRORED * on_floor[side].mean() * np.sqrt((~side).sum())
    return bool(max(continued, mirrored) >= EXPECTED_AT_LIMIT)
