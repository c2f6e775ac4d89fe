"""Reversing by the setting is reversing by hand, wherever the result is used."""

import numpy as np
import pandas as pd
import pytest

import latentia as lt
from latentia.study.outputs import manuscript_of

ITEMS = list("abcdef")
KEY = {"reverse": ["b"], "limits": (1, 5)}


@pytest.fixture
def keyed(rng):
    answers = rng.normal(3.3 + rng.normal(size=(200, 1)), 0.8, (200, 6))
    return pd.DataFrame(answers.round().clip(1, 5), columns=ITEMS)


@pytest.fixture
def given(keyed):
    return keyed.assign(b=6 - keyed["b"])


def analysed(table, **options):
    return lt.analyze(table, "factors", **{"indicators": ITEMS, "k": 1} | options)


@pytest.mark.parametrize(
    "options",
    [
        KEY,
        KEY | {"variables": [{"columns": "b", "reverse": True, "limits": (1, 5)}]},
        {"reverse": ["calm"], "variables": [{"columns": "b", "name": "calm", "limits": (1, 5)}]},
    ],
)
def test_an_item_is_reversed_once(keyed, given, options):
    results, expected = analysed(given, **options), analysed(keyed)

    np.testing.assert_allclose(results.model.loadings_, expected.model.loadings_)
    np.testing.assert_allclose(results.model.transform(given), expected.model.transform(keyed))
    assert results.scores["b"].equals(given["b"])
    report = " ".join(repr(lt.summary(results)).split())
    assert "reversal on 1 to 5" in report
    assert "were then reversed" in repr(manuscript_of(results, lt.summary(results)).blocks)


@pytest.mark.parametrize("chunked", ["", "--chunked"])
def test_the_command_its_study_file_and_predict_agree(latentia, given, chunked):
    given.to_csv("given.csv", index=False)
    command = "factors given.csv --indicators a:f --k 1 --reverse b --limits 1 5 --out first"

    assert latentia(command, chunked).status == 0
    assert latentia("predict first/model.json given.csv --out new.csv").status == 0
    again = latentia("run first/study.toml --json").json

    assert (lt.load("first/model.json").loadings_ > 0).all()
    assert (np.array(again["solution"]["loadings"]) > 0).all()
    first, new = (pd.read_csv(name)["factor_1"] for name in ("first/scores.csv", "new.csv"))
    np.testing.assert_allclose(new, first)


def test_beside_scales_the_flags_are_theirs(latentia, keyed, given):
    given.to_csv("given.csv", index=False)
    scales = "--scale A a b --scale B c d --scale C e f --reverse b --limits 1 5"

    results = latentia("factors given.csv --indicators A B C --k 1 --json", scales).json

    scores = keyed.to_numpy().reshape(-1, 3, 2).mean(axis=2)
    np.testing.assert_allclose(results["correlations"], np.corrcoef(scores.T))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"reverse": ["b"]}, "lowest and highest answer on the form"),
        ({"limits": (1, 5)}, "reverse"),
        (KEY | {"limits": (5, 1)}, "lowest and the highest"),
        (KEY | {"limits": (1, 4)}, "outside its limits"),
        (KEY | {"indicators": ["c:f"]}, "indicators"),
    ],
)
def test_a_key_that_cannot_be_followed_is_refused(given, options, words):
    with pytest.raises(lt.LatentiaError, match=words):
        analysed(given, **options)
