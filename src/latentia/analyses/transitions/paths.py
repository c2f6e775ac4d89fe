"""Who stays, and which sequences of classes are the commonest."""

from functools import partial

import numpy as np

from latentia.analyses.transitions.results import CommonPath
from latentia.engine.chain import Chain
from latentia.engine.protocols import Floats, Integers
from latentia.inference.uncertainty import Estimate, Uncertainty, estimate_shares
from latentia.models.longitudinal.transitions.estimates import EVERYONE

MOST_PATHS, LEAST_SHARE = 10, 0.005


def staying(chain: Chain, uncertainty: Uncertainty) -> Estimate:
    """The share who keep their class at each step, and last that who keep it at all of them."""

    def quantity(theta: Floats) -> Floats:
        shares = chain.wave_shares(theta, EVERYONE.x)[:, :-1, :, 0]
        stays = chain.chances(theta, EVERYONE.x)[1][..., 0].diagonal(0, 2, 3)
        always = np.vecdot(shares[:, 0], stays.prod(axis=1))
        return np.column_stack([np.vecdot(shares, stays), always])

    return estimate_shares(uncertainty, quantity)


def commonest_paths(chain: Chain, uncertainty: Uncertainty) -> list[CommonPath]:
    """The likeliest paths to each class at one wave begin all the likeliest to the next."""
    k, theta = chain.n_components, uncertainty.theta
    paths = np.arange(k)[:, None]
    for _ in range(chain.n_waves - 1):
        paths = np.column_stack([paths.repeat(k, axis=0), np.tile(np.arange(k), len(paths))])
        paths = paths[np.argsort(-_shares(chain, paths, theta)[0], kind="stable")]
        kept = [np.flatnonzero(paths[:, -1] == c)[:MOST_PATHS] for c in range(k)]
        paths = paths[np.sort(np.concatenate(kept))]
    paths = paths[:MOST_PATHS]
    shares = estimate_shares(uncertainty, partial(_shares, chain, paths))
    return [
        CommonPath((path + 1).tolist(), Estimate(*share))
        for place, (path, *share) in enumerate(zip(paths, *shares, strict=True))
        if share[0] >= LEAST_SHARE or not place
    ]


def _shares(chain: Chain, paths: Integers, theta: Floats) -> Floats:
    first, moves = (part[..., 0] for part in chain.chances(theta, EVERYONE.x))
    steps = np.arange(paths.shape[1] - 1)
    return first[:, paths[:, 0]] * moves[:, steps, paths[:, :-1], paths[:, 1:]].prod(axis=2)
