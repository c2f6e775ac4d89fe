"""The E-step over quadrature nodes, compiled; see `engine.compute.nodes`. A lane is a node."""

import numpy as np

from latentia.engine.compute import lanes
from latentia.engine.compute.compiling import compiled
from latentia.engine.compute.lanes import filled, load, store
from latentia.engine.protocols import Floats, Integers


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
    ``joint``, of shape (rows, runs, lanes), as many at a time as it holds.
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
                    for slot in range(chosen.shape[1]):
                        at = run * width + chosen[low + row, slot]
                        store(sums, at, load(sums, at) + value)
