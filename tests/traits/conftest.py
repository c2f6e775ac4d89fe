import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def mirt():
    """What mirt_values.R stored, with each case's answers as a table."""
    values = json.loads(Path(__file__).with_name("mirt_values.json").read_text(encoding="utf-8"))
    del values["mirt"]
    for case in values.values():
        rows = [[np.nan if c == "." else int(c) for c in row] for row in case["answers"]]
        case["answers"] = pd.DataFrame(rows).rename(columns=lambda j: f"i{j + 1}")
    return values


@pytest.fixture
def scale():
    """Six items from 1 to 4 on one trait. Q2 is worded in reverse, and girls find Q6 easier."""
    rng, n = np.random.default_rng(5), 500
    trait, girl = rng.normal(size=(n, 1)), np.arange(n) % 5 < 2
    felt = 1.6 * trait + rng.logistic(size=(n, 6)) + 1.2 * np.outer(girl, np.arange(6) == 5)
    table = pd.DataFrame(1.0 + np.digitize(felt, [-1.5, 0, 1.5])).rename(
        columns=lambda j: f"Q{j + 1}"
    )
    table["Q2"] = 5 - table["Q2"]
    table = table.mask(rng.random(table.shape) < 0.02)
    return table.assign(sex=np.where(girl, "girl", "boy"), school=np.arange(n) // 10)
