"""One tree of a random forest, compiled. New rows go down it as it grows, so it is never kept."""

from math import inf, isnan
from typing import NamedTuple

import numpy as np

from latentia.engine.compute.compiling import compiled, inner
from latentia.engine.protocols import Booleans, Floats, Integers


class Room(NamedTuple):
    """To work in. Making arrays inside the loop would double the time that it takes to compile."""

    features: Integers  # in any order
    waiting: Integers  # the new rows, likewise
    branches: Integers  # the ends of those still to be grown, among the old rows and the new
    totals: Floats  # of each label
    left: Floats
    goes_left: Booleans
    spare: Integers

    @classmethod
    def of(cls, features: int, old: int, new: int, k: int) -> "Room":
        branches, longest = np.empty((old + 1, 4), np.intp), max(old, new)
        lists = np.empty(k), np.empty(k), np.empty(longest, bool), np.empty(longest, np.intp)
        return cls(np.arange(features), np.arange(new), branches, *lists)


@compiled
def add_tree(
    x: Floats,
    labels: Integers,
    counts: Floats,
    orders: Integers,
    tried: int,
    leaf: int,
    rng: np.random.Generator,
    new: Floats,
    votes: Floats,
    room: Room,
) -> None:
    """Add the shares of the labels in each ``new`` row's leaf to its ``votes``.

    ``x`` and ``new`` have shape (features, rows). ``orders`` has the rows with ``counts``, sorted
    by each feature with gaps last. They stay so within each branch, which therefore sorts nothing.
    A split is the best in ``tried`` features, or in more until one varies, and leaves ``leaf`` rows
    on either side.
    """
    features, waiting, branches, totals, left, goes_left, spare = room
    low, high, first, last, depth = 0, orders.shape[1], 0, len(votes), 0
    while depth >= 0:
        for label in range(len(totals)):
            totals[label] = 0
        for i in range(low, high):
            totals[labels[orders[0, i]]] += counts[orders[0, i]]
        people = squares = 0.0
        for total in totals:
            people, squares = people + total, squares + total * total

        best, column, cut, gaps_left, varied = 0.0, -1, 0.0, False, False
        for i in range(len(x) if high - low >= 2 * leaf and squares < people * people else 0):
            if varied and i >= tried:
                break
            j = i + int(rng.random() * (len(x) - i))
            features[i], features[j] = features[j], features[i]
            values, rows = x[features[i]], orders[features[i]][low:high]
            if isnan(values[rows[0]]) or values[rows[0]] == values[rows[-1]]:
                continue
            varied, gaps = True, 0
            while isnan(values[rows[-1 - gaps]]):
                gaps += 1
            for side in range(2 if gaps else 1):
                sums = totals, left, people, squares
                purity, at, size = _best_cut(values, rows, side * gaps, labels, counts, leaf, sums)
                if purity > best:
                    best, column, cut = purity, features[i], at
                    gaps_left = side == 1 if gaps else 2 * size > len(rows)

        if column < 0:
            for i in range(first, last):
                for label in range(len(totals)):
                    votes[waiting[i], label] += totals[label] / people
            depth -= 1
            ends = branches[depth]
            low, high, first, last = ends[0], ends[1], ends[2], ends[3]
            continue
        _ask(new[column], waiting[first:last], cut, gaps_left, goes_left)
        between, middle = first + _parted(waiting[first:last], goes_left, spare), low
        _ask(x[column], orders[0][low:high], cut, gaps_left, goes_left)
        for i in range(len(x)):
            middle = low + _parted(orders[i][low:high], goes_left, spare)
        ends = branches[depth]
        ends[0], ends[1], ends[2], ends[3] = middle, high, between, last
        high, last, depth = middle, between, depth + 1


@inner
def _best_cut(
    values: Floats,
    rows: Integers,
    leading: int,
    labels: Integers,
    counts: Floats,
    leaf: int,
    sums: tuple[Floats, Floats, float, float],
) -> tuple[float, float, int]:
    """Its purity, its value and the rows on its left. So many ``leading`` gaps are among those.

    Gini's impurity falls as the purity rises, which is Σ count² / people, added over both sides.
    """
    totals, left, people, theirs = sums
    for label in range(len(left)):
        left[label] = 0
    ours = inside = best = cut = 0.0
    size = 0
    for i in range(1, len(rows) - leaf + 1):
        row, following = rows[i - 1 - leading], rows[i - leading]
        label, count, below, above = labels[row], counts[row], values[row], values[following]
        ours += count * (2 * left[label] + count)
        theirs -= count * (2 * (totals[label] - left[label]) - count)
        left[label] += count
        inside += count
        purity = ours / inside + theirs / (people - inside)
        if (purity > best) & (i >= leaf) & (below != above) & (not isnan(below)):
            # Halfway between neighbouring floats may round up, which would not part them.
            halfway = (below + above) / 2
            best, size = purity, i
            cut = inf if isnan(above) else halfway if halfway < above else below
    return best, cut, size


@inner
def _ask(values: Floats, rows: Integers, cut: float, gaps_left: bool, goes_left: Booleans) -> None:
    for row in rows:
        goes_left[row] = (values[row] <= cut) | (gaps_left & isnan(values[row]))


@inner
def _parted(rows: Integers, goes_left: Booleans, spare: Integers) -> int:
    """Put those that go left first, and count them. An `if` here would often be mispredicted."""
    count = 0
    for i in range(len(rows)):
        rows[count] = spare[i - count] = row = rows[i]
        count += goes_left[row]
    for i in range(len(rows) - count):
        rows[count + i] = spare[i]
    return count
