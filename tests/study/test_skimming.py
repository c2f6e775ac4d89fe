"""What a reader sees first, in every analysis."""

from io import BytesIO

import docx
import numpy as np
import openpyxl
import pandas as pd
import pytest

import latentia as lt
from latentia.document.blocks import Document, Figure, Heading, Notice, Paragraph
from latentia.document.excel import workbook_bytes
from latentia.document.html import html_page, table_fragment
from latentia.document.word import begin_word

SCALES = [{"name": f"scale {s}", "items": f"{s}1:{s}3"} for s in "abcde"]
SCORES = ["scale a", "scale b", "scale c"]
MIXTURE = {"k": 2, "starts": 3, "blrt": 0, "folds": 0, "bands": 0}
RELATED = MIXTURE | {"predictors": ["age", "sex", "scale d"], "outcomes": ["scale e"]}
FACTOR = {"items": "a1:a3", "markers": {"f": "a1"}}
CASES = {
    "profiles": RELATED | {"indicators": SCORES, "factor_scores": [FACTOR]},
    "classes": RELATED | {"indicators": ["a1", "b1", "c1"], "fit_draws": 0},
    "factors": {"indicators": "a1:b3", "parallel": 20, "k": 2},
    "traits": {"indicators": "a1:a3", "group": "sex"},
    "compare": {"indicators": SCORES, "k": "1-2", "factors": 1, "folds": 0, "starts": 3},
    "rbf": {"inputs": [*SCORES, "age"], "target": ["scale e"], "folds": 2},
}


@pytest.fixture(scope="module")
def survey():
    rng, n = np.random.default_rng(0), 240
    traits = rng.normal(0, 0.7, (n, 5)) + np.outer(rng.integers(2, size=n), [2, -2, 2, 1, 1])
    answers = (2.5 + 0.8 * traits.repeat(3, axis=1) + rng.normal(0, 0.6, (n, 15))).round()
    table = pd.DataFrame(answers.clip(1, 5), columns=[s + i for s in "abcde" for i in "123"])
    return table.assign(age=rng.normal(30, 5, n).round(), sex=rng.choice(["m", "f"], n))


def with_empty_row(table):
    return table.reindex(range(len(table) + 1)).assign(id=range(len(table) + 1))


@pytest.fixture(scope="module", params=CASES)
def results(request, survey):
    return lt.analyze(with_empty_row(survey), request.param, scales=SCALES, **CASES[request.param])


def test_an_empty_respondent_adds_one_warning_at_most(results, survey):
    analysis = results.settings.analysis
    complete = lt.analyze(survey, analysis, scales=SCALES, **CASES[analysis])

    assert len(results.findings) - len(complete.findings) in (0, 1)
    assert not [finding for finding in results.findings if "unscored" in finding.code]


def test_scales_without_a_score_share_one_warning(survey):
    table = with_empty_row(survey)
    table.loc[:2, "d2":"e3"] = np.nan
    table.loc[3, "e1":"e3"] = np.nan

    results = lt.analyze(table, "factors", scales=SCALES, **CASES["factors"])

    (unscored,) = [finding for finding in results.findings if "unscored" in finding.code]
    assert unscored.values == {"scales": ["scale d", "scale e"], "counts": [3, 4]}


def test_the_summary_has_the_answer_the_warnings_and_the_main_figure(results):
    blocks = lt.summary(results).blocks

    end = [i for i, block in enumerate(blocks) if isinstance(block, Heading)][1]
    assert isinstance(blocks[1], Paragraph)
    assert sum(isinstance(block, Notice) for block in blocks[:end]) == len(results.findings)
    assert isinstance(blocks[end - 1], Figure)
    assert blocks[end - 1].key in (results.settings.analysis, "predicted")


def test_the_page_shows_its_summary_before_its_contents(survey):
    blocks = lt.summary(lt.analyze(survey, "factors", **CASES["factors"])).blocks[:6]

    page = html_page(Document("Title", "", "en", blocks))

    assert page.index('class="summary"') < page.index("<img") < page.index("<nav>")


@pytest.mark.parametrize(
    ("analysis", "options", "salient"),
    [("factors", {"parallel": 20}, 0.32), ("traits", {"starts": 1}, 0.3)],
)
def test_salient_loadings_are_bold_in_every_format(survey, analysis, options, salient):
    results = lt.analyze(survey, analysis, indicators="a1:b3", k=2, **options)
    table = lt.summary(results).tables["loadings"]
    document = Document("Title", "", "en", [table])

    columns = table.text_columns, table.text_columns + 1
    shown = [str(row[c]) for row in table.rows for c in columns]
    expected = [text for text in shown if abs(float(text.split()[0])) >= salient]
    assert 0 < len(expected) < len(shown)
    assert f"{salient} or more in size are in bold" in table.note.replace("absolute value", "size")
    rows = docx.Document(BytesIO(begin_word(document)())).tables[0].rows[1:]
    runs = [run for row in rows for cell in row.cells for run in cell.paragraphs[0].runs]
    assert [run.text for run in runs if run.bold] == expected
    assert all(f"<b>{text}</b>" in table_fragment(table) for text in expected)
    sheet = openpyxl.load_workbook(BytesIO(workbook_bytes(document))).worksheets[0]
    body = sheet.iter_rows(min_row=3)
    assert sum(any(cell.font.b for cell in row) for row in body) == len(table.rows)
