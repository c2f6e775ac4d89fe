"""The array routines against NumPy's and SciPy's."""

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from latentia.engine.algebra import invert, softmax_in_place


@pytest.mark.parametrize("size", [1, 4, 12])
def test_one_indefinite_matrix_does_not_spoil_its_stack(size):
    roots = np.random.default_rng(0).normal(size=(3, size, size + 5))
    matrices = roots @ roots.mT
    broken = np.concatenate([matrices, -matrices[:1]])  # of positive determinant, at even sizes

    for inverses, log_determinants in (invert(matrices), invert(broken)):
        assert inverses[:3] == pytest.approx(np.linalg.inv(matrices), abs=1e-10)
        assert log_determinants[:3] == pytest.approx(np.linalg.slogdet(matrices)[1], abs=1e-10)
    assert not np.isfinite(invert(broken)[1][3])


def test_softmax_survives_extreme_logs():
    logs = np.random.default_rng(0).normal(size=(2, 3, 4)) * [1, 30, 1e3, 1e8]
    weights, shares = np.array([1, 2, 0.5, 4]), logs.copy()

    totals = softmax_in_place(shares, weights)

    assert totals == pytest.approx(logsumexp(logs, axis=1), rel=1e-13)
    assert shares == pytest.approx(softmax(logs, axis=1) * weights, abs=1e-14)
