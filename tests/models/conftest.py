import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def survey():
    """Predictors, indicators and true profiles. Profile 1 is the middle-aged, more so in town c."""
    rng, n = np.random.default_rng(0), 300
    x = pd.DataFrame({"age": rng.normal(45, 10, n).round(), "town": rng.choice(list("abc"), n)})
    x["female"] = rng.integers(2, size=n)
    logits = 2 - 8 * ((x["age"] - 45) / 10) ** 2 + 1.5 * (x["town"] == "c")
    labels = (rng.logistic(size=n) < logits).to_numpy().astype(int)
    y = rng.normal(np.array([[2, 50, -1], [4, 30, 1]])[labels], [0.6, 6, 0.8])
    return x, pd.DataFrame(y, columns=["mood", "stress", "sleep"]), labels
