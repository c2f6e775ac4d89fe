import json
from dataclasses import asdict

import numpy as np
import pandas as pd

from latentia.data.overview import Category, overview
from latentia.data.source import with_labels


def describe(values):
    return overview(pd.DataFrame({"x": values}))[0]


def test_a_rating_has_its_range_counts_and_labels():
    frame = with_labels(pd.DataFrame({"q": [1, 2, 2, 1, 2, None]}), {"q": "Calm"}, {"q": {1: "no"}})
    [q] = overview(frame)
    assert (q.label, q.type, q.answered, q.missing, q.range) == ("Calm", "number", 5, 1, (1, 2))
    assert q.categories == (Category(1, "no", 2), Category(2, None, 3))
    json.dumps(asdict(q))


def test_types():
    assert describe([np.nan] * 3).type == "empty"
    assert describe(np.linspace(0, 1, 50)).categories == ()
    assert describe(["女", "男", "女", "男", "女"]).categories[0] == Category("女", None, 3)
    for days in (
        ["2024/3/9 10:00", "2024/10/1 9:00"],
        pd.to_datetime(["2024-03-09", "2024-10-01"]),
    ):
        assert (describe(days).type, describe(days).range) == ("date", ("2024-03-09", "2024-10-01"))


def test_suspicious_values():
    [stray] = describe(["1", None, "3..5", "2", "4"]).findings
    assert stray.values == {"column": "x", "count": 1, "value": "3..5", "row": 3}
    assert "3..5" in stray.message("zh")
    assert [f.code for f in describe([1, 2, 3, 4, 5] * 10 + [-99]).findings] == ["missing-code"]
    assert describe(["007", "12", "13"]).findings == ()


def test_nothing_personal_is_listed():
    for values in (
        ["192.0.2.1(secret)", "192.0.2.2(secret)"] * 10,
        ["2001:db8::1 secret"] * 20,
        ["none"] * 17 + ["secret one", "secret two"],
        ["a", "b"] * 10 + ["other: secret"],
        ["1", "2", "3", "a secret that runs to some length"],
    ):
        assert "secret" not in repr(describe(values))
