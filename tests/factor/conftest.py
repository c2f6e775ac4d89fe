import warnings

import numpy as np
import pandas as pd
import pytest

from latentia import LatentiaWarning


@pytest.fixture(autouse=True)
def _findings_are_read_from_the_model():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", LatentiaWarning)
        yield


@pytest.fixture
def pattern():
    """Three factors of four items each; the second item is reverse-keyed."""
    loadings = np.eye(3).repeat(4, axis=0) * np.linspace(0.85, 0.55, 12)[:, None]
    loadings[1] *= -1
    return loadings


@pytest.fixture
def items(pattern):
    """500 people's answers, with factors that correlate 0.3."""
    common = pattern @ (0.3 + 0.7 * np.eye(3)) @ pattern.T
    covariance = common + np.diag(1 - common.diagonal())
    z = np.random.default_rng(0).standard_normal((500, 12)) @ np.linalg.cholesky(covariance).T
    return pd.DataFrame(3 + z * np.linspace(1, 1.5, 12), columns=[f"Q{i}" for i in range(1, 13)])


@pytest.fixture
def holed(items):
    return items.mask(np.random.default_rng(1).random(items.shape) < 0.1)
