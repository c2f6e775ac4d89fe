import numpy as np
import pandas as pd
import pytest

WORDS = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])


@pytest.fixture(scope="session")
def export():
    """Four scales in words, with gaps and a reversed item. Item 6 favours the girls."""
    rng, n = np.random.default_rng(5), 640
    sex, arm = (
        rng.choice(["boy", "girl"], n),
        rng.choice(["care", "diet", "sport"], n, p=[0.5, 0.3, 0.2]),
    )
    a = rng.normal(size=n) + 0.4 * (sex == "girl") + 0.6 * (arm == "sport")
    b = 0.5 * a + 0.8 * rng.normal(size=n)
    c, d = 0.5 * b + 0.8 * rng.normal(size=n), 0.4 * a + 0.9 * rng.normal(size=n)
    traits = np.repeat([a, b, c, d], 4, axis=0).T
    traits[:, 5] += 0.9 * (sex == "girl")
    first, second = (
        np.digitize(0.8 * traits + 0.6 * rng.normal(size=(n, 16)), [-1.5, -0.5, 0.5, 1.5])
        for _ in "12"
    )
    total = np.where(np.arange(n) < 80, second.sum(axis=1) + 16, np.nan)
    first[:, 2], second[:, 2] = 4 - first[:, 2], 4 - second[:, 2]
    table = pd.DataFrame(WORDS[first], columns=[f"Q{i}" for i in range(1, 17)]).mask(
        rng.random((n, 16)) < 0.02
    )
    again = pd.DataFrame(second[:80] + 1.0, columns=[f"R{i}" for i in range(1, 17)])
    mood = (20 + 4 * a + 3 * rng.normal(size=n)).round()
    return table.join(again).assign(
        sex=sex, arm=arm, age=rng.integers(20, 60, n), mood=mood, total=total
    )


@pytest.fixture(scope="session")
def scales():
    names = "strain", "sleep", "gloom", "support"
    own = [{"name": name, "items": [f"Q{4 * i + 1}:Q{4 * i + 4}"]} for i, name in enumerate(names)]
    return [own[0] | {"reverse": ["Q3"], "limits": [1, 5]}, *own[1:]]
