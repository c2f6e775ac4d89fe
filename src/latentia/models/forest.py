"""Breiman's random forest for classes, with the rules and defaults of scikit-learn's.

That one takes four times as long on a survey's few thousand rows, and as long again to load.
"""

from math import isqrt

import numpy as np

from latentia.engine.protocols import Floats, Integers

TREES, LEAF = 100, 5
MOST_DRAWN = 10_000  # rows for a tree, which bounds the cost


def forest_shares(
    x: Floats, labels: Integers, weights: Floats, new: Floats, k: int, rng: np.random.Generator
) -> Floats:
    """Each ``new`` row's probability of ``k`` labels. Trees draw rows as their ``weights`` say."""
    from latentia.engine.compute.tree_kernel import Room, add_tree  # Numba is slow to load

    x, new, votes = x.T.copy(), new.T.copy(), np.zeros((len(new), k))
    orders, tried, totals = x.argsort(kind="stable").ravel(), isqrt(len(x)), weights.cumsum()
    room = Room.of(*x.shape, *votes.shape)
    for _ in range(TREES):
        places = np.sort(rng.random(min(len(labels), MOST_DRAWN))) * totals[-1]
        counts = np.bincount(totals[:-1].searchsorted(places, "right"), minlength=len(labels))
        drawn = orders.compress((counts > 0)[orders]).reshape(len(x), -1)
        add_tree(x, labels, counts.astype(float), drawn, tried, LEAF, rng, new, votes, room)
    return votes / TREES
