"""Dealing people into the folds of a cross-validation."""

import numpy as np

from latentia.engine.protocols import Floats, Integers
from latentia.inference.design import Design


def deal(
    y: Floats, design: Design, count: int, rng: np.random.Generator, strata: Integers | None = None
) -> tuple[Integers, Integers]:
    """Each person's row and fold. The people that a frequency stands for are dealt one by one.

    A cluster stays in one fold. Without clusters, each of the rows' ``strata`` is spread evenly.
    """
    # Sorted first, so that the order of the rows in the file does not decide the folds.
    row = np.lexsort(np.nan_to_num(y).T)
    row = row.repeat(np.ceil(design.frequency[row]).astype(int))
    if design.cluster is not None:
        turn = rng.permutation(design.units.max() + 1)[design.units[row]]
    elif strata is None:
        turn = rng.permutation(len(row))
    else:
        turn = np.argsort(np.lexsort([rng.random(len(row)), strata[row]]))
    return row, turn % count


def fold_shares(y: Floats, design: Design, count: int, seed: int) -> Floats:
    """The share of each row's people in each fold. There are no more folds than clusters."""
    people = np.zeros((len(y), int(min(count, design.n_clusters))))
    np.add.at(people, deal(y, design, count, np.random.default_rng([seed, count])), 1)
    return people / people.sum(axis=1, keepdims=True)
