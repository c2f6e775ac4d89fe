from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from rich.cells import cell_len
from rich.console import Console

from latentia import analyze
from latentia.analyses.mixture.rbf_lpa.comparison import FOR_MEMBERSHIP, FOR_SCORES
from latentia.analyses.mixture.rbf_lpa.report import (
    rbf_lpa_blocks,
    rbf_lpa_summary,
)
from latentia.analyses.mixture.rbf_lpa.report.manuscript import rbf_lpa_part
from latentia.analyses.mixture.report.view import MixtureView
from latentia.document.blocks import Document, Heading, Notice
from latentia.document.charts import RBFLPADiagram
from latentia.document.drawing import draw
from latentia.document.terminal import print_blocks

from fixtures.edits import edited

COMPARISON = "record.rbf_lpa.comparison"
both_languages = pytest.mark.parametrize("lang", ["en", "zh"])


def studied(predictors, **options):
    rng, n = np.random.default_rng(0), 240
    table = pd.DataFrame(rng.normal(size=(n, 3)), columns=["age", "pay", "noise"])
    table["town"] = rng.choice(list("abc"), n)
    high = rng.logistic(size=n) < 2 * table["age"] - 2 * table["pay"] + 3 * (table["town"] == "c")
    table[["mood", "sleep"]] = rng.normal(4.0 * high.to_numpy()[:, None], 1, (n, 2))
    roles = {"indicators": ["mood", "sleep"], "predictors": predictors}
    return analyze(table, k=[2], blrt=0, starts=4, **roles, **options)


@pytest.fixture(scope="module")
def results():
    found = studied(["age", "pay", "noise", "town"], folds=2, bands=20, direct_effects=True)
    found = edited(found, "analysed", labels={"age": "年龄", "mood": "Mood today"})
    return edited(found, "record", class_names=["Calm", ""])


def document(results, lang="en"):
    return Document("", "", lang, rbf_lpa_blocks(MixtureView(results, lang)))


@both_languages
def test_the_section_holds_every_exhibit_and_all_can_be_drawn(results, lang):
    section = document(results, lang)

    assert section.blocks[0] == Heading(section.blocks[0].text, 1)
    assert [key.removeprefix("network-") for key in section.tables | section.figures] == [
        *("comparison", "accuracy", "effects", "contribution-sizes", "means"),
        *("diagram", "calibration", "importance", "curves", "surface", "contributions"),
    ]
    for figure in section.figures.values():
        draw(figure.chart)


def test_the_table_shows_the_results_unrounded(results):
    comparison, table = results["network"]["comparison"], document(results).tables
    ridge = comparison["methods"][-1]

    rows = table["network-comparison"].to_frame().to_numpy().tolist()

    assert rows[-2] == [
        "Ridge regression",
        *(ridge["r2"], *map(ridge["r2_minus_rbf_lpa"].get, ("value", "se"))),
        *(ridge["loglik"], *map(ridge["loglik_minus_rbf_lpa"].get, ("value", "se"))),
    ]
    assert rows[-1][1] == comparison["ceiling_r2"]


def test_labels_names_dropped_predictors_and_direct_effects_are_shown(results):
    diagram = document(results, "zh").figures["network-diagram"].chart

    assert (diagram.predictors, diagram.dropped) == (["年龄", "pay", "town"], ["noise"])
    assert (diagram.profiles, diagram.indicators) == (["Calm", "剖面2"], ["Mood today", "sleep"])
    assert diagram.direct_label


def test_the_probabilities_of_classes_go_by_their_labels():
    rng, items = np.random.default_rng(0), ["q1", "q2", "q3"]
    age = rng.normal(size=200)
    yes = rng.random((200, 3)) < np.where(age > 0, 0.85, 0.15)[:, None]
    table = pd.DataFrame(np.where(yes, "yes", "no"), columns=items).assign(age=age)
    quick = {"blrt": 0, "fit_draws": 0, "starts": 4, "folds": 0, "bands": 0}
    found = analyze(table, "classes", indicators=items, predictors=["age"], k=[2], **quick)
    found = edited(found, "analysed", labels={"q2": "Smokes"})

    label, *shares = document(found).tables["network-means"].rows[3]

    assert label == "Smokes: yes"
    assert [one.value for one in shares] == [row[3] for row in found["network"]["drift"]["means"]]


@both_languages
def test_every_verdict_has_its_own_advice(results, lang):
    sentences = set()
    for first, second in product(FOR_MEMBERSHIP, FOR_SCORES):
        changed = edited(results, COMPARISON, for_membership=first, for_scores=second)
        blocks = rbf_lpa_blocks(MixtureView(changed, lang))
        sentences |= {block.text for block in blocks if isinstance(block, Notice)}

    assert len(sentences) == len(FOR_MEMBERSHIP) * len(FOR_SCORES)


@pytest.mark.parametrize(
    ("verdict", "words"),
    [("better", "people better"), ("worse", "people worse"), ("unclear", "no clear evidence")],
)
def test_the_verdict_on_nonlinearity_comes_with_its_uncertainty(results, verdict, words):
    changed = edited(results, f"{COMPARISON}.nonlinear_gain", verdict=verdict)
    changed = edited(changed, f"{COMPARISON}.nonlinear_gain.gain", upper=0.0123)

    (text,) = (b.text for b in document(changed).blocks if words in getattr(b, "text", ""))

    assert ", 0.0123]" in text


@both_languages
def test_the_summary_fits_a_terminal_in_one_piece(results, lang):
    console = Console(width=80)

    with console.capture() as capture:
        print_blocks(rbf_lpa_summary(MixtureView(results, lang)), console, lang)

    lines = capture.get().splitlines()
    assert max(map(cell_len, lines)) <= 80
    assert sum(line.startswith(("Ridge regression", "岭回归 ")) for line in lines) == 1


@both_languages
def test_a_bare_study_claims_nothing_that_was_not_done(lang):
    results = studied(["town"], folds=0, bands=0, frozen=True)

    view = MixtureView(results, lang)
    view.moved_in = ["network-curves"]
    section, methods = document(results, lang), " ".join(filter(None, rbf_lpa_part(view).methods))

    assert list(section.figures) == ["network-diagram", "network-curves", "network-contributions"]
    assert list(section.tables) == ["network-effects", "network-contribution-sizes"]
    assert "--folds" in rbf_lpa_summary(MixtureView(results, lang))[-1].text
    assert not any(word in methods.lower() for word in ("bootstrap", "cross-valid", "交叉验证"))
    draw(section.figures["network-curves"].chart)


def test_results_without_a_network_say_nothing(results):
    parts = rbf_lpa_blocks, rbf_lpa_summary, rbf_lpa_part

    assert not any(
        part(MixtureView(edited(results, "record", rbf_lpa=None), "en")) for part in parts
    )


@pytest.mark.parametrize(("kept", "dropped"), [(1, 0), (20, 0), (4, 16), (60, 60)])
@pytest.mark.parametrize(
    "question", ["您对目前工作的总体满意程度如何", "How satisfied are you at work"]
)
def test_no_labels_of_a_diagram_overlap_or_leave_the_page(kept, dropped, question):
    names = [f"{question} {i}" for i in range(kept + dropped)]
    headings = ["Predictors", "Hidden units", "Profiles", "Indicators"]
    profiles = [question] * 5
    hidden = [(0, range(kept)), *((150, [i]) for i in range(min(kept, 12)))]
    chart = RBFLPADiagram(
        names[:kept], hidden, profiles, names[:6], headings, names[kept:], "left out", "Direct"
    )

    figure = draw(chart)

    boxes = [text.get_window_extent().padded(-1) for text in figure.axes[0].texts]
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert figure.get_figheight() < 8.5
