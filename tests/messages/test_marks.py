"""Statistical symbols are italic, and what a user wrote never is."""

import re
from io import BytesIO

import docx
import numpy as np
import pandas as pd
import pytest

import latentia as lt
from latentia.document.blocks import Document, Table
from latentia.document.html import html_page
from latentia.document.references import WORKS
from latentia.document.word import begin_word
from latentia.messages import say, typeset
from latentia.messages.marks import runs, symbols


def slanted(text):
    return [piece for piece, italic in runs(text) if italic]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("*P < 0.05, with M±SD and n (%)", ["P", "M", "SD", "n"]),
        ("Wald χ², df, ΔR², S-X², BIC, 95% CI", ["df", "R", "X"]),
        ("校正P值，n为例数", ["P", "n"]),
        ("(R) = reversed; Muthén; M2; --n; No. of items", []),
    ],
)
def test_which_letters_are_symbols(text, expected):
    assert symbols(text) == text
    assert slanted(symbols(text)) == expected


def test_values_keep_their_own_style_and_messages_are_ordinary_strings():
    values = {"variable": "N = SD", "test": symbols("χ², P = 0.5")}

    assert slanted(typeset("report-results-differ", "en", **values)) == ["P"]
    assert type(say("report-results-differ", "en", **values)) is str


def test_a_reference_has_its_journal_and_volume_in_italics():
    assert slanted(WORKS["lo"].entry()) == ["Biometrika, 88"]
    assert slanted(WORKS["C2"].entry()) == [WORKS["C2"].title]


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_columns_and_classes_named_like_symbols_stay_upright(lang):
    rng = np.random.default_rng(0)
    scores = rng.normal(4.0 * rng.integers(2, size=(80, 1)), 1, (80, 2))
    table, names = pd.DataFrame(scores, columns=["SD", "P"]), ["M", "n"]
    results = lt.analyze(table, indicators=["SD", "P"], k=[2], blrt=0, starts=4, class_names=names)
    tables = lt.summary(results, lang).tables
    document = Document("", "", lang, [tables["descriptives"], tables["profile-means"]])

    in_word = [
        [run.text for run in cell.paragraphs[0].runs if run.italic]
        for one in docx.Document(BytesIO(begin_word(document)())).tables
        for row in one.rows
        for cell in row.cells
    ]
    in_html = re.findall("<table>.*?</table>", html_page(document), re.DOTALL)

    # The headings n, M and SD, and "n = " under the name of each class.
    expected = ["n", "M", "SD", "n", "n"]
    assert [text for cell in in_word for text in cell] == expected
    assert re.findall("<i>(.*?)</i>", "".join(in_html)) == expected


def test_a_frame_has_ordinary_headings():
    frame = Table("t", "", [symbols("SE")], [[1]]).to_frame()

    assert frame["SE"].tolist() == [1]
