"""The loops that integrate missing cells out of a normal density; see `families.quadratic`.

The innermost loops run along the columns, each of which is one component of one start. Both
functions first take the fields of `Gaps`, and the place of each product among the features. In
``means`` and ``covariances`` the first hands to the second each gap's distribution given its row.
"""

import numpy as np

from latentia.engine.algebra import LOG_2PI
from latentia.engine.compute.compiling import compiled
from latentia.engine.protocols import Booleans, Floats, Integers


@compiled
def integrate(
    rows: Integers,
    y: Floats,
    firsts: Integers,
    missing: Booleans,
    index: Integers,
    means: Floats,
    covariances: Floats,
    coefficients: Floats,
    log_density: Floats,
) -> None:
    """Correct the ``log_density`` of the rows that were filled with zeros."""
    n_items, width = y.shape[1], coefficients.shape[1]
    work = np.empty((n_items + 2, width), coefficients.dtype)  # a row for each gap, and two more
    pivots, total = work[n_items], work[n_items + 1]
    items, constant, cell, block = np.empty(n_items, np.intp), np.empty(width), 0, 0
    for pattern in range(len(missing)):
        size = 0
        for item in range(n_items):
            items[size] = item
            size += missing[pattern, item]
        swept = covariances[block : block + size * size]
        block += size * size
        for a in range(size):
            for b in range(size):
                own, bends = swept[a * size + b], coefficients[index[items[a], items[b]]]
                for c in range(width):
                    own[c] = -bends[c] - (bends[c] if a == b else 0)

        # Gauss and Jordan's inversion in place. The pivots multiply to the determinant.
        for c in range(width):
            constant[c] = size * LOG_2PI
        for j in range(size):
            own = swept[j * size + j]
            for c in range(width):
                constant[c] -= np.log(own[c])
                pivots[c], own[c] = 1 / own[c], 1
            for b in range(size):
                own = swept[j * size + b]
                for c in range(width):
                    own[c] *= pivots[c]
            for a in range(size):
                if a != j:
                    own = swept[a * size + j]
                    for c in range(width):
                        total[c], own[c] = own[c], 0
                    for b in range(size):
                        own, lead = swept[a * size + b], swept[j * size + b]
                        for c in range(width):
                            own[c] -= total[c] * lead[c]

        for row in range(firsts[pattern], firsts[pattern + 1]):
            for a in range(size):
                for c in range(width):
                    work[a, c] = coefficients[1 + items[a], c]
                for item in range(n_items):
                    if not missing[pattern, item]:
                        answer, product = y[row, item], index[items[a], item]
                        for c in range(width):
                            work[a, c] += answer * coefficients[product, c]
            for c in range(width):
                total[c] = constant[c]
            for a in range(size):
                for c in range(width):
                    means[cell, c] = 0
                for b in range(size):
                    for c in range(width):
                        means[cell, c] += swept[a * size + b, c] * work[b, c]
                for c in range(width):
                    total[c] += work[a, c] * means[cell, c]
                cell += 1
            for c in range(width):
                log_density[c, rows[row]] += total[c] / 2


@compiled
def complete(
    rows: Integers,
    y: Floats,
    firsts: Integers,
    missing: Booleans,
    index: Integers,
    means: Floats,
    covariances: Floats,
    posteriors: Floats,
    sums: Floats,
) -> None:
    """Add to the ``sums`` of the features what the gaps hold on average."""
    n_items, width = y.shape[1], sums.shape[1]
    work = np.empty((3, width), sums.dtype)
    weights, weighted, people = work[0], work[1], work[2]
    items, cell, block = np.empty(n_items, np.intp), 0, 0
    for pattern in range(len(missing)):
        size = 0
        for item in range(n_items):
            items[size] = item
            size += missing[pattern, item]
        for c in range(width):
            people[c] = 0
        for row in range(firsts[pattern], firsts[pattern + 1]):
            for c in range(width):
                weights[c] = posteriors[c, rows[row]]
                people[c] += weights[c]
            for a in range(size):
                product = 1 + items[a]
                for c in range(width):
                    weighted[c] = weights[c] * means[cell + a, c]
                for c in range(width):
                    sums[product, c] += weighted[c]
                for item in range(n_items):
                    if not missing[pattern, item]:
                        answer, product = y[row, item], index[items[a], item]
                        for c in range(width):
                            sums[product, c] += answer * weighted[c]
                for b in range(a, size):
                    product = index[items[a], items[b]]
                    for c in range(width):
                        sums[product, c] += weighted[c] * means[cell + b, c]
            cell += size
        for a in range(size):
            for b in range(a, size):
                product = index[items[a], items[b]]
                for c in range(width):
                    sums[product, c] += people[c] * covariances[block + a * size + b, c]
        block += size * size
