import gc
import json
import os
from dataclasses import dataclass
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

from latentia.cli import main


def pytest_configure():
    """The tests already run one process to a core, where further threads and workers only spin."""
    os.environ.setdefault("LOKY_MAX_CPU_COUNT", "1")
    os.environ["MPLBACKEND"] = "agg"  # so that the docs' use of pyplot opens no window
    import_module("sklearn.ensemble")  # loads every threaded library, so that the limit finds it
    threadpool_limits(1)
    gc.set_threshold(100_000)  # as the command line does


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the longer simulation studies")


def pytest_collection_modifyitems(config, items):
    # The longest tests first, so that no core is left alone with one at the end.
    items.sort(key=lambda item: item.path.name != "test_docs.py")
    for item in items:
        if item.get_closest_marker("slow") and not config.getoption("slow"):
            item.add_marker(pytest.mark.skip(reason="a longer simulation study; add --slow"))


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def refusal(self):
        assert (self.status, self.out) == (2, "")
        return self.err


@pytest.fixture
def latentia(capsys, tmp_path, monkeypatch):
    """Run the command line in an empty folder. Words are split; paths and lists are kept whole."""
    monkeypatch.chdir(tmp_path)

    def run(*parts):
        words = [
            p.split() if isinstance(p, str) else p if isinstance(p, list) else [p] for p in parts
        ]
        status = main([str(word) for some in words for word in some])
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def pupils():
    """Three profiles of different shapes; age and sex predict them, and they differ in grade."""
    rng, n = np.random.default_rng(7), 360
    age, girl = rng.normal(15, 2, n).round(1), rng.random(n) < 0.5
    logits = np.column_stack([np.full(n, 1.0), 0.5 * (age - 15), girl - 0.9])
    profile = (logits + rng.gumbel(size=(n, 3))).argmax(axis=1)
    means = np.array([[2, 2, 2, 2], [4, 4, 2, 2], [2, 3, 4, 4]])
    table = pd.DataFrame(rng.normal(means[profile], 0.6).round(2), columns=list("abcd"))
    return table.assign(
        id=[f"{i:04d}" for i in range(n)],
        age=age,
        sex=np.where(girl, "girl", "boy"),
        grade=rng.normal(70 + 5 * profile, 8).round(),
        school=rng.integers(40, size=n),
    )
