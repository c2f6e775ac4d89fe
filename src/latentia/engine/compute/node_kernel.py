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
    ``joint``, of shape (runs, rows, lanes), as many at a time as it holds. Every loop walks it in
    order, which keeps it quick once it has outgrown the cache.
    """
    (runs, width, _), number = table.shape, table.dtype.type
    at_once, zero = joint.shape[1], filled(number(0))
    peaks, tops = np.empty((runs, at_once), table.dtype), np.empty(at_once, table.dtype)
    totals, scales = np.empty_like(joint[0]), np.empty_like(tops)
    for low in range(0, len(chosen), at_once):
        count = min(at_once, len(chosen) - low)
        tops[:], totals[:] = -np.inf, 0
        for run in range(runs):
            for row in range(count):
                value = zero
                for slot in range(chosen.shape[1]):
                    value += load(table, run * width + chosen[low + row, slot])
                store(joint, run * at_once + row, value)
                peaks[run, row] = lanes.largest(value)
                tops[row] = max(tops[row], peaks[run, row])

        for run in range(runs):
            for row in range(count):
                if not peaks[run, row] < tops[row] + negligible:
                    value = lanes.exp(load(joint, run * at_once + row) - filled(tops[row]))
                    store(totals, row, load(totals, row) + value)
                    store(joint, run * at_once + row, value)
        for row in range(count):
            whole = np.float64(lanes.total(load(totals, row)))
            logliks[low + row] = tops[row] + np.log(whole)
            scales[row] = weights[low + row] / whole

        for run in range(runs):
            for row in range(count):
                if not peaks[run, row] < tops[row] + negligible:
                    value = load(joint, run * at_once + row) * filled(scales[row])
                    for slot in range(chosen.shape[1]):
                        at = run * width + chosen[low + row, slot]
                        store(sums, at, load(sums, at) + value)
