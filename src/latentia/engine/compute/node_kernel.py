"""The E-step over quadrature nodes, compiled; see `engine.compute.nodes`. A lane is a node."""

import numpy as np

from latentia.engine.algebra import REGISTER_BYTES
from latentia.engine.compute import lanes
from latentia.engine.compute.compiling import compiled
from latentia.engine.compute.lanes import add_multiple, filled, load, store
from latentia.engine.protocols import Floats, Integers

ROWS = 128  # whose means stay in the cache while all nodes pass


@compiled
def over_nodes(
    table: Floats,
    chosen: Integers,
    weights: Floats,
    negligible: float,
    joint: Floats,
    logliks: Floats,
    sums: Floats,
) -> None:
    """Find each row's log-likelihood, and add its weighted posterior to its features' ``sums``.

    ``table`` and ``sums`` have shape (runs of nodes, features, lanes). The rows go through
    ``joint``, of shape (rows, runs, lanes), as many at a time as it holds, and the last leave their
    weighted posteriors there. ``sums`` may be empty.
    """
    (runs, width, _), number = table.shape, table.dtype.type
    peaks, scales = np.empty(joint.shape[:2]), np.empty(len(joint), table.dtype)
    floors, zero = np.empty(len(joint)), filled(number(0))
    for low in range(0, len(chosen), len(joint)):
        count = min(len(joint), len(chosen) - low)
        for run in range(runs):
            for row in range(count):
                value = zero
                for slot in range(chosen.shape[1]):
                    value += load(table, run * width + chosen[low + row, slot])
                store(joint, row * runs + run, value)
                peaks[row, run] = lanes.largest(value)

        for row in range(count):
            top, total = peaks[row, 0], zero
            for run in range(runs):
                top = max(top, peaks[row, run])
            floors[row] = top + negligible
            for run in range(runs):
                value = zero
                if not peaks[row, run] < floors[row]:
                    value = lanes.exp(load(joint, row * runs + run) - filled(number(top)))
                    total += value
                store(joint, row * runs + run, value)
            whole = np.float64(lanes.total(total))
            logliks[low + row] = top + np.log(whole)
            scales[row] = weights[low + row] / whole

        for run in range(runs):
            for row in range(count):
                if not peaks[row, run] < floors[row]:
                    value = load(joint, row * runs + run) * filled(scales[row])
                    store(joint, row * runs + run, value)
                    for slot in range(chosen.shape[1] if len(sums) else 0):
                        at = run * width + chosen[low + row, slot]
                        store(sums, at, load(sums, at) + value)


@compiled
def add_means(
    values: Floats, chosen: Integers, posteriors: Floats, least: float, means: Floats
) -> None:
    """Average each row's chosen ``values``, of shape (nodes, features, width), over its posterior.

    ``means`` has shape (rows, slots, width). The width is a whole number of registers.
    """
    _, features, width = values.shape
    count, slots = width * values.itemsize // REGISTER_BYTES, chosen.shape[1]
    for low in range(0, len(chosen), ROWS):
        for node in range(len(values)):
            for row in range(low, min(low + ROWS, len(chosen))):
                share = posteriors[row, node]
                if share > least:
                    for slot in range(slots):
                        to, at = row * slots + slot, node * features + chosen[row, slot]
                        for i in range(count):
                            add_multiple(means, to * count + i, share, values, at * count + i)
