"""Codes for "no answer" that nobody declared, found by their pattern.

A code is a customary number that the column's other values do not lead up to. Only the counts of
the distinct values are read, so a table in chunks is checked in the same way.
"""

from collections.abc import Collection, Mapping, Sequence
from math import exp, lgamma, log
from typing import NamedTuple, Self

import numpy as np

from latentia.data.arrays import Booleans, Floats
from latentia.messages import DataError, Finding
from latentia.messages.stops import is_accepted

_REPEATED = [int(digit * length) for digit in "678" for length in range(2, 10)]
_NINES = [10**length - short for length in range(2, 10) for short in range(1, 6)]
_LONG = [*_REPEATED, *_NINES, 555, 5555, 55555, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99]
CUSTOMARY_CODES = frozenset([7, 8, 9, *range(-10, 0), *_LONG, *(-code for code in _LONG)])
_CUSTOMARY = np.array(sorted(CUSTOMARY_CODES), float)

SHORT = 10  # up to here, a code is also an ordinary rating or count
TAIL = 15  # people, who show how a column thins out
SHOWN = 5  # values in a message
# How unlikely a hole must be before the number beyond it is a code. A survey has dozens of columns
# in which a real 7 or 99 can follow a hole, but few in which a real -9 or 999 can.
STRICT, LENIENT, CONFIRMING = 0.0003, 0.02, 0.25


class Counts(NamedTuple):
    """A column's distinct values in rising order, and how many people have each."""

    levels: Floats
    people: Floats

    @classmethod
    def of(cls, values: Floats, weights: Floats | None = None) -> Self:
        seen = np.isfinite(values)
        # Sampling weights, which average 1, make nobody's answer count as several.
        if weights is None or np.isclose(weights[weights > 0].sum(), (weights > 0).sum()):
            seen = seen if weights is None else seen & (weights > 0)
            levels, people = np.unique(values[seen], return_counts=True)
            return cls(levels, people.astype(float))
        return cls.summed(values[seen], weights[seen])

    @classmethod
    def summed(cls, values: Floats, people: Floats) -> Self:
        levels, level = np.unique(values, return_inverse=True)
        return cls(levels, np.bincount(level, people).astype(float))

    def take(self, chosen: Booleans | slice) -> "Counts":
        return Counts(self.levels[chosen], self.people[chosen])

    def mirrored(self) -> "Counts":
        return Counts(-self.levels[::-1], self.people[::-1])


class FoundCodes(NamedTuple):
    """The codes in one column, the people who have them, and the ends of its other values."""

    column: str
    values: list[float]
    rows: int
    low: float
    high: float


def are_customary(values: Floats) -> Booleans:
    return _CUSTOMARY.take(np.searchsorted(_CUSTOMARY, values), mode="clip") == values


def examples(values: Floats) -> list[float]:
    """A few of the distinct values for a message, with any codes among them."""
    distinct = np.unique(values)
    return sorted(distinct[np.argsort(~are_customary(distinct), kind="stable")[:SHOWN]].tolist())


def undeclared_codes(
    columns: Mapping[str, Counts], keep: Collection[float] = ()
) -> list[FoundCodes]:
    """A code that is plain in one column, or in all ratings together, is then sought in each."""
    marks = {name: codes_in(counts, keep) for name, counts in columns.items()}
    known = {code for name, mark in marks.items() for code in columns[name].levels[mark].tolist()}
    if known := known | _shared_by_ratings(list(columns.values()), keep):
        marks = {name: codes_in(counts, keep, known) for name, counts in columns.items()}
    return [_found(name, columns[name], mark) for name, mark in marks.items() if mark.any()]


def codes_in(
    counts: Counts, keep: Collection[float] = (), known: Collection[float] = ()
) -> Booleans:
    """Which levels are codes. Those in ``keep`` never are, and ``known`` ones need less proof."""
    real = np.ravel(list(keep) if isinstance(keep, Collection) else keep)
    suspect = np.zeros(len(counts.levels), bool)
    if len(suspect):  # the few codes are sought among the levels, which may be a million
        places = np.searchsorted(counts.levels, _CUSTOMARY).clip(max=len(suspect) - 1)
        suspect[places[(counts.levels[places] == _CUSTOMARY) & ~np.isin(_CUSTOMARY, real)]] = True
    if not suspect.any() or suspect.all():
        return np.zeros(len(suspect), bool)
    low = _peeled(counts.mirrored(), suspect[::-1], -1, set(known))[::-1]
    return low | _peeled(counts, suspect, 1, set(known)) | _piled_up(counts, suspect)


def are_further_categories(coded: Sequence[FoundCodes], columns: Mapping[str, Counts]) -> bool:
    """Whether a list of categories only goes on, well filled, after one that nobody chose."""
    if len(coded) != 1:
        return False
    (_, values, rows, _, high), people = coded[0], columns[coded[0].column].people
    goes_on = values == [high + 2 + step for step in range(len(values))]
    return goes_on and high < SHORT and rows / len(values) >= people.mean() / 4


def codes_among_labels(
    name: str, counts: Counts, keep: Collection[float], are_categories: bool
) -> list[FoundCodes]:
    """In a column that numbers strata, which ``are_categories``, or clusters.

    Clusters are drawn from a longer list, so the many people beyond a hole are one piece of
    evidence. And nobody numbers either of them from below zero.
    """
    levels = counts.levels
    mark = codes_in(counts if are_categories else Counts(levels, np.ones(len(levels))), keep)
    if are_customary(levels[levels < 0]).all():
        mark |= (levels < 0) & ~np.isin(levels, list(keep))
    if mark.all() or not mark.any():
        return []
    coded = [_found(name, counts, mark)]
    return [] if are_further_categories(coded, {name: counts}) else coded


def code_stop(
    coded: Sequence[FoundCodes], header: Sequence[str] = (), code: str = "missing-code"
) -> Finding:
    """One finding for all the columns, with the setting that declares each one's codes."""
    values = sorted({value for one in coded for value in one.values})
    evidence = {
        "column": coded[0].column,
        "columns": [one.column for one in coded],
        "values": values,
        "count": sum(one.rows for one in coded),
        "low": min(one.low for one in coded),
        "high": max(one.high for one in coded),
        "typed": declaration(coded, header),
        "kept": _typed(values, " "),
    }
    return Finding(code, evidence)


def refuse_coded(
    coded: Sequence[FoundCodes], header: Sequence[str] = (), code: str = "missing-code"
) -> None:
    # Each column goes on the record of an accepted stop.
    if refused := [one for one in coded if not is_accepted(code_stop([one], header, code))]:
        raise DataError(code, **code_stop(refused, header, code).values)


def declaration(coded: Sequence[FoundCodes], header: Sequence[str] = ()) -> list[str]:
    """Such as "Q1:Q6=-9,-8". Neighbours in the ``header`` share codes that are real in none."""
    places = {name: place for place, name in enumerate(header)}
    runs: list[list[FoundCodes]] = []
    for one in sorted(coded, key=lambda one: places.get(one.column, 0)):
        adjoins = runs and places.get(runs[-1][-1].column) == places.get(one.column, 0) - 1
        if adjoins and all(_can_share(one, other) for other in runs[-1]):
            runs[-1].append(one)
        else:
            runs.append([one])
    return [
        ":".join(dict.fromkeys([run[0].column, run[-1].column]))
        + f"={_typed({value for one in run for value in one.values}, ',')}"
        for run in runs
    ]


def _found(name: str, counts: Counts, mark: Booleans) -> FoundCodes:
    codes, (low, high) = counts.take(mark), counts.levels[~mark][[0, -1]]
    return FoundCodes(
        name, codes.levels.tolist(), round(codes.people.sum()), float(low), float(high)
    )


def _can_share(first: FoundCodes, second: FoundCodes) -> bool:
    return not any(
        one.low <= code <= one.high
        for one, other in ((first, second), (second, first))
        for code in set(other.values) - set(one.values)
    )


def _typed(codes: Collection[float], separator: str) -> str:
    return separator.join(f"{code:.10g}" for code in sorted(codes))


def _shared_by_ratings(columns: Sequence[Counts], keep: Collection[float]) -> set[float]:
    """Codes that are too rare to tell in any one item, but recur in several."""
    ratings = [
        counts
        for counts in columns
        if len(counts.levels) and np.abs(counts.levels).max() <= SHORT
        if not (counts.levels % 1).any()
    ]
    if len(ratings) < 2:
        return set()
    pooled = Counts.summed(*map(np.concatenate, zip(*ratings, strict=True)))
    codes = pooled.levels[codes_in(pooled, keep)]
    if 0 in pooled.levels:  # then a difference may be among them
        codes = codes[(codes > 0) | (codes < -3)]
    holders = sum(np.isin(one.levels, codes).any() for one in ratings)
    return set(codes.tolist()) if holders > 1 else set()


def _peeled(counts: Counts, suspect: Booleans, sign: int, known: set[float]) -> Booleans:
    """Take codes and stray values off the top, from the outside in. ``sign`` undoes a mirroring."""
    levels, people = counts
    mark, end = np.zeros(len(levels), bool), len(levels)
    # Codes at the other end are no part of what these are measured against.
    start = int(suspect.argmin()) if (~suspect).sum() > 1 else 0
    unlisted = np.cumsum((people * ~suspect)[::-1])[::-1]
    few = min(max(2, 0.01 * people.sum()), 50)
    for split in np.flatnonzero(unlisted <= few)[::-1]:
        if split < start + 2 or not suspect[start : split + 1].any():
            break
        body, outer = counts.take(slice(start, split)), counts.take(slice(split, end))
        codes = outer.take(suspect[split:end])
        if not len(codes.levels):
            if outer.levels[0] - body.levels[-1] >= np.ptp(body.levels) / 2:
                end = split  # a slip, which must not shield the codes within it
        elif suspect[split] and _has_one_stray_at_most(outer, codes):
            # Codes come in sets, such as 7 and 9, or -1, -2 and -8.
            alike = (np.abs(levels[mark]) <= SHORT) == (abs(levels[split]) <= SHORT)
            is_known = alike.any() or not known.isdisjoint(sign * codes.levels)
            if _stand_apart(body, codes, sign, bool(is_known)):
                mark[split:end], end = suspect[split:end], split
    return mark


def _has_one_stray_at_most(outer: Counts, codes: Counts) -> bool:
    """Several other values beyond a hole show that the column goes on, as 6, 8, 10, 12 does."""
    return (
        len(outer.levels) <= len(codes.levels) + 1
        and codes.people.sum() >= 0.8 * outer.people.sum()
    )


def _stand_apart(body: Counts, codes: Counts, sign: int, is_known: bool) -> bool:
    """Whether ``codes``, which lie above the ``body``, are no part of it."""
    code, (low, high) = sign * codes.levels[0], np.sort(sign * body.levels[[0, -1]])
    gap, chance = codes.levels[0] - body.levels[-1], _chance_of_hole(body, codes)
    is_rating = low >= 1 and high <= 7 and not (body.levels % 1).any()
    if code < 0 <= low:
        if high <= codes.levels[-1] == len(codes.levels):
            return False  # -3 to 3, with nobody on the midpoint
        if _ends_at_zero(body.mirrored(), codes, is_known):
            return True
    if code == 7 and low == 0 and high >= 5 and len(codes.levels) == 1:
        return False  # days of the week, of which hardly anybody says 6
    if chance == 1:
        return False
    if is_known and (is_rating or chance < CONFIRMING):
        return True
    if abs(code) > 100:
        return chance < LENIENT or gap >= (high - low) / 2
    if abs(code) > SHORT:
        is_supported = (codes.people.sum() >= 3 and gap > 6) or gap >= (high - low) / 2
        return (chance < STRICT and is_supported) or gap >= 2 * (high - low)
    if code < 0 <= low and max(high, -code) > 3:
        return chance < LENIENT or (code < -3 and gap >= high - low)
    if low > 2 and gap <= 2:
        return False  # no form begins there, and a number of things can skip one
    is_heaped = code == 9 and codes.people[0] >= max(10, 4 * body.people[-1])
    return chance < (LENIENT if is_rating and (is_heaped or (high <= 5 and gap >= 4)) else STRICT)


def _ends_at_zero(body: Counts, negative: Counts, is_known: bool) -> bool:
    """Whether a column is an amount, below which even -1 is a code, and not a difference."""
    levels, people = body
    if levels[-1] <= 5:
        return False  # it may be a scale with two poles
    is_coarse = not (levels % 5).any() and (negative.levels % 5).all()
    is_wide = levels[:TAIL][-1] >= 100 * negative.levels[-1] + levels[0]
    has_floor = levels[0] == 0 and people[0] >= max(TAIL, 1.5 * people[1:].max())
    is_heaped = negative.people.max() >= max(10, 4 * people[:3].max())
    is_rating = levels[-1] in (10, 100) and people[-1] >= max(5, people.sum() / 25)
    is_set = is_known and negative.levels[-1] <= 2
    is_run = 3 in negative.levels and 2 in negative.levels  # as differences tail off
    return bool(
        is_coarse or is_wide or is_heaped or ((has_floor or is_rating or is_set) and not is_run)
    )


def _chance_of_hole(body: Counts, codes: Counts) -> float:
    """How often a tail that thins out geometrically leaves such a hole under so many people.

    Given the total of their steps above the tail's start, every way to share those steps among the
    people is equally likely, whatever the rate. Closing the hole counts the ways that have it.
    """
    enough = int(np.searchsorted(np.cumsum(body.people[::-1]), TAIL)) + 1
    tail = body.take(slice(max(len(body.levels) - enough, 1), None))  # a floor's heap is no tail
    step = max(np.median(np.diff(body.levels[-TAIL:])), np.ptp(body.levels) / 1e4)
    if (skipped := (codes.levels[0] - body.levels[-1]) / step - 1) < 0.5:
        return 1.0
    n = tail.people.sum() + codes.people.sum()
    steps = sum(part.people @ (part.levels - tail.levels[0]) for part in (tail, codes)) / step
    steps = min(steps, 1e12)  # beyond which a difference of log-gammas is only rounding
    closed = max(steps - skipped * codes.people.sum(), 0)
    ways = [lgamma(total + n) - lgamma(total + 1) for total in (closed, steps)]
    return exp(min(ways[0] - ways[1], -1e-9))


def _piled_up(counts: Counts, suspect: Booleans) -> Booleans:
    """Codes within the range, such as 9999 among incomes, that far too many people have."""
    levels, people = counts
    mark = np.zeros(len(levels), bool)
    for place in np.flatnonzero(suspect & (np.abs(levels) >= 97) & (people >= 3)):
        distance, heap = np.abs(levels - levels[place]), people[place]
        if abs(levels[place]) < 100:
            # A test's ceiling is a heap too, but one that many people come close to.
            near = people[~suspect & (distance <= 15)].sum()
            mark[place] = near > 0 and heap >= max(10, 4 * near)
        elif len(levels) >= TAIL:
            # People round, so 10,000 says nothing of how common 9,999 should be.
            near = people[~suspect & (levels % 5 != 0) & (distance <= 50)]
            expected = (near.sum() + 1) / 75
            is_unlikely = heap * log(expected) - lgamma(heap + 1) < log(STRICT / 100)
            mark[place] = is_unlikely and heap >= 3 * near.max(initial=0)
    return mark
