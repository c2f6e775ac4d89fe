import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def answers():
    """Three factors in a chain, of three items each, with a group, a covariate and clusters."""
    rng, n = np.random.default_rng(21), 400
    group, age = rng.integers(2, size=n), rng.normal(40, 10, n)
    x = rng.normal(size=n) + 0.4 * group
    m = 0.5 * x + 0.02 * (age - 40) + 0.8 * rng.normal(size=n)
    y = 0.4 * m + 0.2 * x + 0.8 * rng.normal(size=n)
    items = np.repeat([x, m, y], 3, axis=0).T * np.tile([1, 0.8, 0.7], 3)
    table = pd.DataFrame(3 + items + 0.6 * rng.normal(size=(n, 9)))
    table.columns = [f"{factor}{i}" for factor in "xmy" for i in (1, 2, 3)]
    return table.assign(
        group=group, age=age, school=rng.integers(40, size=n), w=rng.uniform(1, 3, n)
    )


@pytest.fixture(scope="session")
def gapped(answers):
    table, rng = answers.copy(), np.random.default_rng(1)
    items = table.columns[1:9]
    table[items] = table[items].mask(rng.random((len(table), 8)) < 0.08)
    table.loc[table.x1 > 3.8, ["y1", "y2"]] = np.nan  # one pattern is common
    return table


@pytest.fixture(scope="session")
def rated(answers):
    table = answers.copy()
    for i, item in enumerate(table.columns[:9]):
        table[item] = np.digitize(table[item], [2.2, 3, 3.9][: 3 - i % 2]).astype(float)
    return table
