"""Where the variables of a path diagram stand, and the numbers on its arrows."""

from collections.abc import Sequence

import numpy as np

from latentia.engine.protocols import Floats, Integers

TRIES, APART = 12, 2  # neighbours in a layer keep so many steps between them


def places_along_paths(count: int, paths: Sequence[tuple[int, int]]) -> tuple[Integers, Integers]:
    """Each node's layer, by its longest chain of paths, and its step from the top.

    The steps keep arrows clear of other nodes and of each other, and are otherwise close together.
    """
    layers = _layers(count, paths)
    steps = np.arange(
        APART * (np.bincount(layers).max() + (layers.max() > 1)) - 1 + (layers.max() > 2)
    )
    source, target = np.transpose(paths)
    rng, best = np.random.default_rng(0), (np.inf, layers)
    for _ in range(TRIES):
        heights, cost = rng.choice(steps, count), np.inf
        while True:
            # Every move of one node, and every exchange of two.
            moved = np.tile(heights, (count, len(steps) + count, 1))
            for node in range(count):
                moved[node, :, node] = np.r_[steps, heights]
                moved[node, len(steps) + np.arange(count), np.arange(count)] = heights[node]
            costs = _costs(layers, moved := moved.reshape(-1, count), source, target)
            if costs.min() >= cost - 1e-9:
                break
            heights, cost = moved[costs.argmin()], costs.min()
        best = min(best, (cost, heights), key=lambda one: one[0])
    return layers, best[1]


def label_places(
    ends: Floats, sizes: Floats, wanted: Sequence[float], centres: Floats, halves: Floats
) -> Floats:
    """On each arrow, as near the ``wanted`` share of its length as other things allow."""
    shares = np.linspace(0.15, 0.85, 36)
    points = ends[:, :1] + shares[:, None] * (ends[:, 1:] - ends[:, :1])
    lines = ends[:, :1] + np.linspace(0, 1, 60)[:, None] * (ends[:, 1:] - ends[:, :1])
    for arrow, (along, size) in enumerate(zip(points, sizes, strict=True)):
        covers = (np.abs(along[:, None] - centres) < halves + size).all(axis=-1).sum(axis=1)
        others = np.delete(lines, arrow, axis=0)
        crosses = (
            (np.abs(along[:, None, None] - others) < size * 1.1)
            .all(axis=-1)
            .any(axis=-1)
            .sum(axis=1)
        )
        place = along[(10 * covers + crosses + np.abs(shares - wanted[arrow])).argmin()]
        centres, halves = np.vstack([centres, place]), np.vstack([halves, size])
    return centres[len(centres) - len(ends) :]


def _layers(count: int, paths: Sequence[tuple[int, int]]) -> Integers:
    """A path that would close a loop does not count."""
    reaches, kept = np.eye(count, dtype=bool), []
    for source, target in paths:
        if not reaches[target, source]:
            reaches |= reaches[:, [source]] & reaches[target]
            kept.append((source, target))
    layers = np.zeros(count, np.intp)
    for source, target in kept * count:
        layers[target] = max(layers[target], layers[source] + 1)
    return layers


def _costs(layers: Integers, heights: Integers, source: Integers, target: Integers) -> Floats:
    above = heights[:, :, None] - heights[:, None]
    is_pair = np.triu(layers[:, None] == layers, 1)
    crowded = ((np.abs(above) < APART) & is_pair).sum(axis=(1, 2))
    rise, run = heights[:, target] - heights[:, source], layers[target] - layers[source]
    along = (layers - layers[source, None]) / np.where(run, run, np.inf)[:, None]
    gaps = np.abs(heights[:, source, None] + along * rise[..., None] - heights[:, None])
    covered = (np.maximum(1.3 - gaps, 0) * ((along > 0) & (along < 1))).sum(axis=(1, 2))

    def side(ends: Integers) -> Floats:
        """Of each arrow, on which the ends of each other arrow lie."""
        up = heights[:, None, ends] - heights[:, source, None]
        return run[:, None] * up - rise[..., None] * (layers[ends] - layers[source, None])

    parted = side(source) * side(target) < 0
    crossings = (parted & parted.mT).sum(axis=(1, 2)) / 2
    # By custom the mediators stand above the direct path, and variables in their given order.
    is_inner = (layers > 0) & (layers < layers.max())
    sunk = (heights - heights.mean(axis=1, keepdims=True)) @ is_inner
    disorder = ((above > 0) & is_pair).sum(axis=(1, 2))
    return (
        1e3 * crowded
        + 40 * covered
        + 3 * crossings
        + rise**2 @ np.where(run == layers.max(), 2, 0.2)
        + 0.2 * sunk
        + 0.3 * disorder
    )
