"""Simulated respondents for the tests of class models."""

import numpy as np
import pandas as pd


def copied(seed, n=1000):
    """Two classes and eight binary items, of which x2 and x6 copy x1 and x5 half the time."""
    rng = np.random.default_rng(seed)
    y = rng.random((n, 8)) < np.where(rng.random((n, 1)) < 0.5, 0.75, 0.25)
    y[:, [1, 5]] = np.where(rng.random((n, 2)) < 0.5, y[:, [0, 4]], y[:, [1, 5]])
    return pd.DataFrame(y.astype(float), columns=[f"x{i}" for i in range(1, 9)])


def patients(n=300):
    """Every kind of indicator, with gaps; two classes that age predicts, labelled in ``group``."""
    rng = np.random.default_rng(4)
    age = rng.normal(50, 10, n).round()
    ill = rng.logistic(size=n) < (age - 55) / 8
    words = np.where(rng.random((n, 3)) < 0.15 + 0.65 * ill[:, None], "yes", "no")
    words[:, 1] = np.where(rng.random(n) < 0.6, words[:, 0], words[:, 1])
    stress = rng.normal(2.0 * ill)
    table = pd.DataFrame(words, columns=["cough", "wheeze", "fever"]).assign(
        pain=np.clip(np.rint(rng.normal(2 + 1.5 * ill)), 1, 4),
        visits=rng.poisson(0.5 + 3 * ill),
        stress=stress.round(2),
        worry=rng.normal(0.8 * stress, 0.6).round(2),
    )
    return table.mask(rng.random(table.shape) < 0.04).assign(
        age=age,
        days=rng.normal(5 + 3 * ill).round(1),
        group=np.where(ill, "ill", "well"),
        weight=rng.uniform(0.5, 2, n),
    )


ITEMS = ["cough", "wheeze", "fever", "pain", "visits", "stress", "worry"]
KINDS = {"ordinal": ["pain"], "counts": ["visits"]}
