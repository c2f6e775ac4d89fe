import numpy as np
import pytest
from sklearn.linear_model import Ridge

from latentia.models.ridge import PENALTIES, ridge


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    z = rng.normal(size=(80, 6)) + 1
    return z, 0.3 * z @ rng.normal(size=(6, 3)) + rng.normal(5, 1, (80, 3))


def test_each_output_is_scikit_learns_ridge_on_the_rows_that_have_it(data):
    (z, y), rng = data, np.random.default_rng(1)
    y[rng.random(y.shape) < 0.2] = np.nan
    weights = rng.uniform(0.5, 3, len(y))

    line = ridge(z, y, weights)

    for column, predicted in zip(y.T, line.predict(z).T, strict=True):
        seen = ~np.isnan(column)
        peer = Ridge(line.penalty).fit(z[seen], column[seen], weights[seen])
        assert predicted == pytest.approx(peer.predict(z), abs=1e-10)


def test_the_penalty_minimises_generalised_cross_validation(data):
    z, y = data

    def criterion(penalty):
        hat = Ridge(penalty).fit(z, np.eye(len(z))).predict(z)
        return ((y - hat @ y) ** 2).sum() / (1 - np.trace(hat) / len(z)) ** 2

    best = min(PENALTIES, key=criterion)

    assert PENALTIES[0] < best < PENALTIES[-1]
    assert ridge(z, y, np.ones(len(z))).penalty == best
