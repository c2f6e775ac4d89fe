"""Independent component analysis as a rotation: factors that are not normal fix their own axes."""

import warnings

import numpy as np
import scipy
from sklearn.exceptions import ConvergenceWarning

from latentia.engine.protocols import Floats
from latentia.models.factor.rotation import Rotated, arranged

MOST_ROWS = 200_000
STARTS = 5
# Strict, because the search itself seeks out whatever looks least normal.
NORMAL_P = 1e-4


def independent_rotation(
    loadings: Floats, scores: Floats, weights: Floats, seed: int
) -> tuple[Rotated, int]:
    """Turn uncorrelated factors so that their ``scores`` are as independent as possible.

    Also return how many factors still look normal. Two or more such cannot be told apart.
    """
    from sklearn.decomposition import FastICA  # slow to load, and seldom asked for

    count, rng = loadings.shape[1], np.random.default_rng(seed)
    if (weights % 1).any() or weights.sum() > MOST_ROWS:  # FastICA takes no weights
        repeats = rng.multinomial(MOST_ROWS, weights / weights.sum())
    else:
        repeats = weights.astype(int)
    scores = scores.repeat(repeats, axis=0)

    def attempt() -> tuple[float, FastICA]:
        ica = FastICA(w_init=rng.standard_normal((count, count)), tol=1e-8, max_iter=500)
        sources = ica.fit_transform(scores)
        # FastICA's own contrast; 0.3746 is the mean of log cosh over a standard normal.
        contrast = (np.logaddexp(sources, -sources) - np.log(2)).mean(axis=0) - 0.3746
        return float(contrast @ contrast), ica

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        ica = max((attempt() for _ in range(STARTS)), key=lambda pair: pair[0])[1]
    # Noise in the scores leaves the mixing matrix slightly oblique; the factors are not.
    left, _, right = np.linalg.svd(ica.mixing_)
    turn = left @ right
    statistics = (
        scipy.stats.jarque_bera(ica.transform(scores), axis=0).statistic
        * weights.sum()
        / len(scores)
    )
    rotated = Rotated(loadings @ turn, np.eye(count), turn, converged=ica.n_iter_ < 500)
    return arranged(rotated), int((np.exp(-statistics / 2) > NORMAL_P).sum())
