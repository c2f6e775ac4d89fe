"""How an item's answers depend on z, the slopes' product with the traits.

Each function takes z, shape (starts, items, 1, points), and the items' other parameters, shape
(starts, items, parameters, 1), for items of one kind and one number of categories.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from latentia.engine.protocols import Floats


class Curves(NamedTuple):
    """Log probabilities, shape (starts, items, categories, points), and their derivatives.

    ``by_others`` has the parameters on an axis after the items', and is worked out only on demand.
    ``others_summed`` adds those up over the categories and points, weighted by counts, for less.
    """

    logs: Floats
    by_z: Floats
    by_others: Callable[[], Floats]
    others_summed: Callable[[Floats], Floats]


def graded(z: Floats, intercepts: Floats) -> Curves:
    """P(y ≥ c) = expit(z + d_c). With two categories this is the 2PL."""
    count = intercepts.shape[2]
    logits = z + intercepts
    log_above = np.abs(logits)
    np.log1p(np.exp(np.negative(log_above, out=log_above), out=log_above), out=log_above)
    np.subtract(logits.clip(max=0), log_above, out=log_above)
    above, gaps = np.exp(log_above), -np.diff(intercepts, axis=2)
    # A difference of two expits is a product of three factors, none of which cancels.
    logs, by_z = np.empty((2, *z.shape[:2], count + 1, z.shape[3]))
    np.subtract(log_above, logits, out=logs[:, :, :-1])
    logs[:, :, -1], by_z[:, :, 0] = 0, 0
    logs[:, :, 1:] += log_above
    logs[:, :, 1:-1] += np.log(-np.expm1(-gaps))
    np.subtract(1, above, out=by_z[:, :, 1:])
    by_z[:, :, :-1] -= above

    squeeze = np.exp(-gaps) / -np.expm1(-gaps)

    def by_others() -> Floats:
        slopes, c = np.zeros((*z.shape[:2], count, *logs.shape[2:])), np.arange(count)
        slopes[:, :, c, c + 1], slopes[:, :, c, c] = 1 - above, -above
        slopes[:, :, c[:-1], c[1:]] += squeeze
        slopes[:, :, c[1:], c[1:]] -= squeeze
        return slopes

    def others_summed(counts: Floats) -> Floats:
        totals = counts.sum(axis=3)
        sums = totals[:, :, 1:] - np.vecdot(above, counts[:, :, 1:] + counts[:, :, :-1])
        sums[:, :, :-1] += (squeezed := squeeze[..., 0] * totals[:, :, 1:-1])
        sums[:, :, 1:] -= squeezed
        return sums

    return Curves(logs, by_z, by_others, others_summed)


def partial_credit(z: Floats, intercepts: Floats) -> Curves:
    """P(y = c) is proportional to exp(c·z + d_c), with d_0 = 0."""
    credit = np.arange(intercepts.shape[2] + 1.0)[:, None]
    logs = credit * z
    logs[:, :, 1:] += intercepts
    logs -= logs.max(axis=2, keepdims=True)
    logs -= np.log(np.exp(logs).sum(axis=2, keepdims=True))
    shares = np.exp(logs)
    by_z = credit - (credit * shares).sum(axis=2, keepdims=True)
    return Curves(
        logs,
        by_z,
        lambda: np.eye(len(credit))[1:, :, None] - shares[:, :, 1:, None],
        lambda counts: (counts - shares * counts.sum(axis=2, keepdims=True))[:, :, 1:].sum(axis=3),
    )


def guessing(z: Floats, parameters: Floats) -> Curves:
    """P(y = 1) = g + (1 − g)·expit(z + d). The parameters are d and the logit of g."""
    logit, odds = z + parameters[:, :, :1], parameters[:, :, 1:]
    knows, guess = expit(logit), expit(odds)
    right = guess + (1 - guess) * knows
    logs = np.concatenate([log_expit(-odds) + log_expit(-logit), np.log(right)], axis=2)
    against = (1 - guess) * (1 - knows) / right
    by_z = np.concatenate([-knows, knows * against], axis=2)
    by_odds = guess * np.concatenate([-np.ones_like(against), against], axis=2)
    both = np.stack([by_z, by_odds], axis=2)
    return Curves(
        logs, by_z, lambda: both, lambda counts: np.einsum("sipcn,sicn->sip", both, counts)
    )


# Every item model is one of these curves; Rasch and 1PL items also share their slope.
CURVES = {
    "rasch": partial_credit,
    "1pl": graded,
    "2pl": graded,
    "3pl": guessing,
    "graded": graded,
    "gpcm": partial_credit,
}
SHARED_SLOPE = "rasch", "1pl"
