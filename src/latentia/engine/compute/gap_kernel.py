"""The loops that integrate missing cells out of a normal density; see `engine.compute.gaps`.

A lane is a column, which is one component of one start.
"""

from typing import Any

from numpy import uintp as unsigned  # an index that needs no check for a minus sign

from latentia.engine.algebra import LOG_2PI, TILE_BYTES
from latentia.engine.compute import lanes
from latentia.engine.compute.compiling import compiled
from latentia.engine.compute.lanes import filled, load, store
from latentia.engine.protocols import Floats, Integers


@compiled
def integrate(
    gaps: Any, natural: Floats, source: Integers, chosen: Integers, cells: Floats, sums: Floats
) -> None:
    """Take `Gaps`, and each start's coefficients and sample. Only the ``chosen`` starts count.

    Without ``sums``, correct the log-densities in ``cells``, whose shape is (tiles, columns, rows
    of a tile). Otherwise those are posteriors, and the sums gain what the gaps hold on average.
    Working out each gap's distribution both times is quicker than keeping it.
    """
    rows, y, firsts, items, sizes, bounds, index = gaps
    number, (_, count, width), most = y.dtype.type, natural.shape, items.shape[1]
    run, columns = TILE_BYTES // y.itemsize, len(chosen) * count
    flat = lanes.aligned((2 * width + (most + 1) ** 2) * run, y.dtype)
    zero, room, length = filled(number(0)), flat.reshape(-1, run), cells.shape[2]
    # The runs of the room: coefficients, their sums, one to pass through, h, m and C.
    passing = 2 * width
    slopes, means, swept = passing + 1, passing + 1 + most, passing + 1 + 2 * most
    by_row, through, low, high = cells.reshape(-1), room[passing], 0, 0
    while high < columns:
        low, sample = high, source[chosen[high // count]]
        while high < min(columns, low + run) and source[chosen[high // count]] == sample:
            high += 1
        for j in range(width):
            store(flat, j, filled(number(natural[chosen[low // count], low % count, j])))
            store(flat, width + j, zero)
        for c in range(1, high - low):
            start, k = chosen[(low + c) // count], (low + c) % count
            for j in range(width):
                room[j, c] = natural[start, k, j]

        for pattern in range(bounds[sample], bounds[sample + 1]):
            size, people = sizes[pattern], zero
            for a in range(size):
                for b in range(size):
                    bend = load(flat, index[items[pattern, a], items[pattern, b]])
                    store(flat, swept + a * size + b, bend * filled(number(-2 if a == b else -1)))

            # Gauss and Jordan's inversion in place. The pivots multiply to the determinant.
            constant = filled(number(size * LOG_2PI))
            for j in range(size):
                lead = swept + j * size
                pivot = load(flat, lead + j)
                if not len(sums):  # the last term is NaN unless the pivot is positive
                    constant = constant - lanes.log(pivot) + zero / lanes.maximum(zero, pivot)
                pivot = filled(number(1)) / pivot
                store(flat, lead + j, filled(number(1)))
                for b in range(size):
                    store(flat, lead + b, load(flat, lead + b) * pivot)
                for a in range(size):
                    if a != j:
                        own = swept + a * size
                        factor = load(flat, own + j)
                        store(flat, own + j, zero)
                        for b in range(size):
                            left = load(flat, own + b) - factor * load(flat, lead + b)
                            store(flat, own + b, left)

            for row in range(firsts[pattern], firsts[pattern + 1]):
                tile, place = divmod(rows[row], length)
                first = (tile * cells.shape[1] + low) * length + place
                for a in range(size):
                    gap = items[pattern, a]
                    slope = load(flat, 1 + gap)
                    for item in range(y.shape[1]):
                        slope += filled(y[row, item]) * load(flat, index[gap, item])
                    store(flat, slopes + a, slope)
                total = constant
                for a in range(size):
                    mean = zero
                    for b in range(size):
                        mean += load(flat, swept + a * size + b) * load(flat, slopes + b)
                    store(flat, means + a, mean)
                    total += mean * load(flat, slopes + a)
                if not len(sums):
                    store(flat, passing, total * filled(number(0.5)))
                    for c in range(high - low):
                        by_row[unsigned(first + c * length)] += through[c]
                    continue

                for c in range(high - low):
                    through[c] = by_row[unsigned(first + c * length)]
                weight = load(flat, passing)
                people += weight
                for a in range(size):
                    weighted, gap = weight * load(flat, means + a), items[pattern, a]
                    at = width + 1 + gap
                    store(flat, at, load(flat, at) + weighted)
                    for item in range(y.shape[1]):
                        at = width + index[gap, item]
                        store(flat, at, load(flat, at) + filled(y[row, item]) * weighted)
                    for b in range(a, size):
                        at = width + index[gap, items[pattern, b]]
                        store(flat, at, load(flat, at) + weighted * load(flat, means + b))

            for a in range(size if len(sums) else 0):
                for b in range(a, size):
                    at = width + index[items[pattern, a], items[pattern, b]]
                    store(flat, at, load(flat, at) + people * load(flat, swept + a * size + b))

        for c in range(high - low if len(sums) else 0):
            start, k = chosen[(low + c) // count], (low + c) % count
            for j in range(width):
                sums[start, k, j] += room[width + j, c]
