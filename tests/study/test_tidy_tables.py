"""No table of any analysis hides a number in text, in Python or in the workbook."""

import re
from io import BytesIO

import numpy as np
import openpyxl
import pandas as pd
import pytest

import latentia as lt
from latentia.document.blocks import Compound, fixed
from latentia.document.display import DisplayedTable
from latentia.document.excel import workbook_bytes

ITEMS = list("abcde")
MIXTURE = {"indicators": ITEMS, "k": [1, 2], "choose": 2, "blrt": 0}
OPTIONS = {
    "profiles": MIXTURE | {"predictors": ["age", "sex"], "outcomes": ["mark", "town"]},
    "classes": MIXTURE,
    "factors": {"indicators": ITEMS, "k": [1, 2], "choose": 2},
    "traits": {"indicators": ITEMS, "group": "sex"},
    "compare": {"indicators": ["age", "mark", "height"], "k": [1, 2], "folds": 2, "starts": 2},
    "rbf": {"inputs": ["age", "sex"], "target": "mark"},
}
# A decimal, or nothing but digits and signs. An ordering such as "1>2,3" is neither.
NUMERIC = re.compile(r"^\W*\d+\W*$|^\d+ \(|^\W*\d+\.\d|= -?\d+\.\d+$")


@pytest.fixture(scope="module")
def people():
    rng, n = np.random.default_rng(0), 200
    kind = rng.integers(2, size=n)
    answers = np.rint(rng.normal(2 + 2 * kind[:, None], 0.9, (n, 5))).clip(1, 5)
    return pd.DataFrame(answers, columns=ITEMS).assign(
        age=rng.normal(20 + kind, 2),
        mark=rng.normal(70 + 9 * kind, 8),
        height=rng.normal(160 + 9 * kind, 6),
        sex=rng.choice(["m", "f"], n),
        town=rng.choice(list("xyz"), n),
    )


@pytest.mark.parametrize("analysis", OPTIONS)
def test_every_number_is_a_number(people, analysis):
    results = lt.analyze(people, analysis, **OPTIONS[analysis])

    for lang in ("en", "zh"):
        document = lt.summary(results, lang)
        sheets = openpyxl.load_workbook(BytesIO(workbook_bytes(document))).worksheets
        for (key, table), sheet in zip(document.tables.items(), sheets, strict=True):
            tidy, top = table.tidy(), 3 if table.groups else 2
            body = list(sheet.values)[top : top + len(table.rows)]
            # The answers 1 to 5 are labels.
            labels = table.text_columns if key == "probabilities" else 0
            cells = [cell for row in [*body, *tidy.to_numpy()] for cell in row[labels:]]
            assert not [c for c in cells if isinstance(c, str) and NUMERIC.search(c)], key
            assert all(dtype.kind in "if" or dtype == "str" for dtype in tidy.dtypes), key
            assert tidy.iloc[:, 0].notna().all(), key
            assert not [name for name in tidy if "\n" in name or name.isdigit()], key
    if analysis == "profiles":
        means, exact = results.tables["profile-means"].tidy(), results["solution"]["means"]
        assert means["Profile 2"].tolist() == exact["value"][1]
        assert means["Profile 2 SE"].tolist() == exact["se"][1]


def test_categories_and_continued_rows_name_their_variable():
    share = Compound("{} ({})", (fixed(1 / 3), fixed(1 / 7)), ("", "SE"))
    rows = [["town", "", "Fisher"], ["  x", share, ""], ["age", 2, 4], ["", None, 5]]

    tidy = DisplayedTable("t", "", ["Variable", "Calm (33.0%)\nn = 5", "F"], rows).tidy()

    expected = {
        "Variable": ["town", "town", "age", "age"],
        "category": [np.nan, "x", np.nan, np.nan],
        "Calm": [np.nan, 1 / 3, 2, np.nan],
        "Calm SE": [np.nan, 1 / 7, np.nan, np.nan],
        "F kind": ["Fisher", np.nan, np.nan, np.nan],
        "F": [np.nan, np.nan, 4, 5],
    }
    pd.testing.assert_frame_equal(tidy, pd.DataFrame(expected))


def test_numbered_variables_are_named_and_halves_are_stacked():
    matrix = DisplayedTable(
        "t", "", ["V", "1"], [["1. a", ""], ["2", fixed(0.5)]], variables=["a", "b"]
    )
    halves = DisplayedTable("t", "", ["x", "y"] * 2, [[1, 2, 5, 6], [3, 4, "", ""]], text_columns=0)

    assert matrix.tidy().set_index("V")["a"]["b"] == 0.5
    assert halves.tidy().to_dict("list") == {"x": [1, 3, 5], "y": [2, 4, 6]}


def test_namesakes_are_told_apart():
    table = DisplayedTable(
        "t", "", ["Item", "Item", "G²", "P", "X²", "P"], [["a", "b", 1, 2, 3, 4]]
    )

    assert list(table.tidy()) == ["Item 1", "Item 2", "G²", "G² P", "X²", "X² P"]


def workbook_rows(document, key):
    sheets = openpyxl.load_workbook(BytesIO(workbook_bytes(document))).worksheets
    return list(sheets[list(document.tables).index(key)].rows)


def test_hidden_loadings_are_blank_but_keep_their_values(people):
    options = {"indicators": [*ITEMS, "age", "mark", "height"], "k": 2}
    whole, hidden = (lt.analyze(people, "factors", **options, hide=x) for x in (0, 0.3))
    table, loadings = hidden.tables["loadings"], hidden.model.loadings_
    small = sorted(loadings[np.abs(loadings) < 0.3])

    cells = [cell for row in workbook_rows(lt.summary(hidden), "loadings") for cell in row]

    pd.testing.assert_frame_equal(table.tidy(), whole.tables["loadings"].tidy())
    assert sum(str(cell) == "" for row in table.rows for cell in row[2:]) == len(small) > 0
    assert sorted(c.value for c in cells if c.number_format == ";;;") == pytest.approx(small)


def test_infinite_odds_of_a_correct_assignment_are_not_a_made_up_number(people):
    apart = people[ITEMS] + 100 * (people[["sex"]].to_numpy() == "m")
    results = lt.analyze(apart, indicators=ITEMS, k=2, blrt=0, starts=2, keep=range(101, 106))

    assert results.tables["classification"].tidy()["OCC"].tolist() == [np.inf, np.inf]
    assert workbook_rows(lt.summary(results), "classification")[3][-1].value == ">999"
