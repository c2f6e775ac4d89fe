"""What the reports of all analyses have in common."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from manuscripts import check_manuscript, prose

import latentia as lt
from latentia.document.blocks import Heading, Paragraph, Table
from latentia.messages import Finding
from latentia.study.outputs import document_of, summary_of

ITEMS = list("abcd")
OPTIONS = {
    "profiles": {"indicators": ITEMS, "k": [1, 2], "blrt": 0, "starts": 4},
    "classes": {"indicators": ITEMS, "k": [1, 2], "blrt": 0, "starts": 4, "fit_draws": 0},
    "factors": {"indicators": ITEMS, "k": [1]},
    "traits": {"indicators": ITEMS},
    "compare": {"indicators": ITEMS, "k": [1, 2], "factors": [1], "starts": 4, "folds": 0},
    "rbf": {"inputs": ["town"], "target": ["sex"], "folds": 2},
}


@pytest.fixture(scope="module", params=OPTIONS)
def results(request):
    rng, n = np.random.default_rng(0), 200
    answers = (3 + rng.normal(size=(n, 1)) + rng.normal(size=(n, 4))).round().clip(1, 5)
    table = pd.DataFrame(answers, columns=ITEMS).assign(
        age=np.arange(n), town=rng.choice(["x", "y"], n), sex=rng.choice(["f", "m"], n)
    )
    return lt.analyze(table, request.param, exclude=["age < 10"], **OPTIONS[request.param])


def test_a_report_opens_with_its_answer_and_data_and_has_a_manuscript_beside_it(results):
    blocks = document_of(results, "en").blocks

    headings = [block.text for block in blocks if isinstance(block, Heading)]
    parts = [b.text for b in results.manuscript.blocks if isinstance(b, Heading) and b.level == 1]
    assert headings[:2] == ["Summary", "Data and preparation"]
    assert [part for part in parts if part != "Limitations"] == ["Method", "Results", "References"]
    excluded = "the criterion “age < 10” (n = 10)"
    assert any(excluded in getattr(block, "text", "") for block in blocks)
    assert excluded in prose(results)
    check_manuscript(results)


def test_the_terminal_shows_the_evidence_and_then_the_answer(results):
    answer, shown = document_of(results, "en").blocks[1], summary_of(results, "en")

    assert isinstance(answer, Paragraph)
    assert isinstance(shown[shown.index(answer) - 1], Table)


def test_a_warning_may_be_about_a_class_that_has_no_name(results):
    values = {"k": results["chosen"], "profile": 1, "column": "a"}
    warned = replace(results, findings=[Finding("item-skipped", values)])

    assert "'a'" in summary_of(warned, "en")[-1].text
