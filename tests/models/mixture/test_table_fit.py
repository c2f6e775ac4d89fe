"""The chi-squares of a table with gaps, against the whole table filled in by hand."""

import numpy as np
import pytest
from scipy.special import xlogy

from latentia.engine.mixture import Mixture
from latentia.engine.sample import Sample
from latentia.families.categorical import Categorical
from latentia.gates.constant import ConstantGate
from latentia.models.mixture.table_fit import chi_squares

LEVELS = 2, 4, 3, 2


@pytest.mark.parametrize(("n", "gaps"), [(3, 0.3), (25, 0.1), (25, 0.6), (2000, 0.2)])
def test_people_with_gaps_are_spread_over_their_cells(n, gaps, rng):
    mixture = Mixture(ConstantGate(2), Categorical(2, LEVELS))
    theta = rng.normal(size=(1, mixture.n_parameters))
    y = np.where(rng.random((n, 4)) < gaps, np.nan, rng.integers(LEVELS, size=(n, 4)))
    cells = np.indices(LEVELS).reshape(4, -1).T.astype(float)
    chances = np.exp(mixture.posteriors(theta, Sample(cells))[1])
    possible = ((y[:, None] == cells) | np.isnan(y[:, None])).all(axis=2) * chances
    counts, expected = (possible / possible.sum(axis=1, keepdims=True)).sum(axis=0), n * chances

    found = chi_squares(mixture, theta, Sample(y).collapsed(), LEVELS)

    g2 = 2 * xlogy(counts, counts / expected).sum()
    assert found == pytest.approx((g2, ((counts - expected) ** 2 / expected).sum()))
