"""Which predictors are worth giving to the gate?

One penalty for all predictors cannot serve a few strong ones among much noise: it shrinks them all
or none. So the network is also trained on short lists, and the evidence decides between the lists.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from latentia.engine.protocols import Floats

LEVELS = (0.01, 0.1)  # a predictor makes a short list if its p-value is below one of these
LONGEST = 0.75  # of all predictors; a longer list would repeat the full network's work


def short_lists(
    blocks: Sequence[Floats], posteriors: Floats, weights: Floats
) -> list[tuple[int, ...]]:
    """The positions of the predictors in each candidate list, all predictors first."""
    p = np.array([_p_value(block, posteriors, weights) for block in blocks])
    lists = [tuple(np.flatnonzero(p < level).tolist()) for level in LEVELS]
    short = [one for one in dict.fromkeys(lists) if 0 < len(one) <= LONGEST * len(blocks)]
    return [tuple(range(len(blocks))), *short]


def log_prior(kept: int, total: int) -> float:
    """Every length of list is as likely as any other, which pays for having picked its members."""
    return -math.log(math.comb(total, kept))


def _p_value(block: Floats, posteriors: Floats, weights: Floats) -> float:
    """Test whether profiles differ in a predictor's mean or, if it is numeric, in its spread."""
    candidates = [block, np.hstack([block, block**2])] if block.shape[1] == 1 else [block]
    members = _orthonormal(posteriors, weights)
    p = []
    for features in candidates:
        basis = _orthonormal(features, weights)
        df = basis.shape[1] * members.shape[1]
        p.append(chdtrc(df, weights.sum() * ((basis.T @ members) ** 2).sum()) if df else 1.0)
    return min(p) * len(p)


def _orthonormal(columns: Floats, weights: Floats) -> Floats:
    centred = (columns - np.average(columns, axis=0, weights=weights)) * np.sqrt(weights)[:, None]
    basis, sizes, _ = np.linalg.svd(centred, full_matrices=False)
    return basis[:, sizes > 1e-8 * np.sqrt(weights.sum())]
