import re

import numpy as np
import pandas as pd
import pytest
from manuscripts import manuscript, prose

from latentia.analyses.mixture.relations.results import OutcomeComparison
from latentia.analyses.mixture.report.significance import ordering
from latentia.analyses.profiles.settings import ProfileSettings
from latentia.analyses.profiles.study import ProfileStudy
from latentia.data.source import with_labels
from latentia.document.blocks import Heading, Notice, Table, plain
from latentia.document.cells import suited, with_errors
from latentia.document.html import html_page
from latentia.document.word import begin_word
from latentia.inference.three_step.uncorrected import PairwiseOrder
from latentia.messages.context import silent
from latentia.study.outputs import document_of, summary_of

from fixtures.edits import edited

SCALES = ["耗竭", "疏离", "低效"]
NAMES = ["低倦怠型", "耗竭型", "高倦怠型"]
REGRESSIONS = "record.relations.predictors"
ITEMS = [f"q{i}" for i in range(9)]


@pytest.fixture(scope="module")
def survey():
    rng, n = np.random.default_rng(1), 400
    group = rng.choice(3, n, p=[0.5, 0.3, 0.2])
    means = np.array([[2, 2, 2], [3.6, 2.2, 3.8], [4, 4, 2.4]])[group].repeat(3, axis=1)
    frame = pd.DataFrame(np.clip(np.rint(rng.normal(means, 0.6)), 1, 5), columns=pd.Index(ITEMS))
    frame = frame.assign(
        q1=6 - frame["q1"],
        sex=1 + (rng.random(n) < 0.3 + 0.2 * group),
        age=np.where(np.arange(n) < 10, np.nan, rng.normal(35 - 3 * group, 6)),
        quit=rng.normal(2 + group, 0.8),
        sleep=rng.choice(["好", "中", "差"], n),
        seconds=np.where(np.arange(n) >= n - 7, 20, 300),
        tiny=rng.normal(3 * (group > 0), 1) * 1e-5,
        huge=rng.normal(5 + 3 * (group > 0), 1) * 1e6,
        weight=rng.uniform(0.5, 2, n),
        ward=np.arange(n) % 40,
        comment=[f"私人留言{i}" for i in range(n)],
    )
    labels = {"sex": "性别", "age": "年龄", "quit": "离职意愿", "sleep": "睡眠"}
    return with_labels(frame, labels, {"sex": {1.0: "男", 2.0: "女"}})


def analyse(frame, **options):
    settings = ProfileSettings.checked({"k": "1-3", "blrt": 0, "starts": 4} | options)
    return ProfileStudy.run(frame, settings, silent)


@pytest.fixture(scope="module")
def results(survey):
    scales = [{"name": name, "items": ITEMS[3 * i : 3 * i + 3]} for i, name in enumerate(SCALES)]
    scales[0] |= {"reverse": ["q1"], "limits": [1, 5]}
    return analyse(
        survey,
        scales=scales,
        indicators=SCALES,
        exclude=["seconds < 60"],
        blrt=9,
        predictors=["sex", "age"],
        outcomes=["quit", "sleep"],
        covariates=["age"],
        missing_predictors="drop",
        classes=[{"name": name} for name in NAMES],
        folds=0,
        bands=0,
    )


def words(blocks):
    """All that a reader sees of the blocks, with no line wrapped."""
    found = []
    for block in blocks:
        found += [getattr(block, part, "") for part in ("text", "title", "note")]
        found += getattr(block, "items", [])
        if isinstance(block, Table):
            found += [plain(cell) for row in [block.header, *block.rows] for cell in row]
    return "\n".join(found)


def cells(table):
    return [[plain(cell) for cell in row] for row in table.rows]


def test_the_fit_table_has_the_journal_layout(results):
    table, model = document_of(results, "en").tables["fit"], results["models"][2]

    assert table.header[2:9] == ["LL", "AIC", "BIC", "aBIC", "Entropy", "LMR (P)", "BLRT (P)"]
    assert cells(table)[0][6:] == ["—", "—", "—", "1.000"]
    assert cells(table)[2][:3] == ["3", "14", f"{model['loglik']:.2f}"]
    assert cells(table)[2][9] == "/".join(f"{p:.3f}" for p in model["proportions"])
    assert table.rows[2][7].value == model["lmr_p"] != model["vlmr_p"]
    assert list(table.highlight) == [2]
    assert "--blrt" not in table.note


def test_names_and_labels_reach_the_tables_and_the_figure(results):
    document = document_of(results, "zh")

    for key in ("profile-means", "average-posteriors", "outcomes", "univariate", "three-step"):
        assert all(name in words([document.tables[key]]) for name in NAMES)
    assert cells(document.tables["three-step"])[1][1] == "性别（女 vs 男）"
    assert "q1（R）" in words([document.tables["scales"]])
    series = document.figures["profiles"].chart.series
    assert series[2].name == f"高倦怠型（{results['models'][2]['proportions'][2]:.1%}）"
    assert series[2].y == pytest.approx([4, 4, 2.4], abs=0.15)


def test_each_table_states_its_own_n(results):
    tables = document_of(results, "en").tables

    assert tables["fit"].note.startswith("N = 393.")
    assert tables["three-step"].note.startswith("N = 383.")
    assert cells(tables["outcomes"])[0][1] == "393"
    assert cells(tables["outcomes-adjusted"])[0][1] == "383"
    assert cells(tables["outcomes"])[0][-1] == "3>2>1"


def test_the_manuscript_uses_the_names_and_cites_only_what_was_done(results):
    fits = [edited(fit, blrt=None, blrt_p=np.nan) for fit in results.record.models]
    fewer = edited(edited(results, "record", models=fits), "record.relations", outcomes=[])

    text, shorter = (words(manuscript(one, "en").blocks) for one in (results, fewer))

    odds = results["predictors"]["three_step"]["coefficients"][5]["odds_ratio"]
    assert f"the {results['class_names'][2]} profile (OR = {odds:.3f}" in text
    assert "lower in the 耗竭型 profile than in the 高倦怠型 profile" in text
    assert all(name in text and name not in shorter for name in ("McLachlan", "Bolck", "Bakk"))


def test_the_chinese_report_has_no_english_sentence_and_no_free_text(results):
    blocks = document_of(results, "zh").blocks

    text = words(blocks[: blocks.index(Heading("参考文献"))])

    assert not re.search(r"[A-Za-z]+ [a-z]{2,} [a-z]{2,}|[Pp]rofile", text)
    assert "私人留言" not in text


def test_the_answer_gives_its_reasons_and_doubts(results):
    results = edited(results, "settings", k=[1, 2, 3, 4])
    results = edited(results, "record.choice", suggested=2, passed_over=[3], criteria_disagree=True)
    results = edited(results, "record.choice.lowest", aic=3, bic=3, sabic=2)

    answer = document_of(results, "en").blocks[1].text

    assert f"the two-profile model had the lowest BIC ({results['models'][1]['bic']:.2f})" in answer
    assert "BIC was lower with three profiles, but only by adding a profile" in answer
    assert "You chose the three-profile model" in answer
    assert "the aBIC was lowest for the two-profile model" in answer
    assert "still falling at the largest model (three profiles)" in answer
    assert "No proper solution was found with four profiles" in answer


def test_separation_gets_a_limit_and_changed_conclusions_a_mark(results):
    limit = {
        "finite": False,
        "method": "likelihood",
        "p": 1e-6,
        "b_limits": (-np.inf, np.log(0.12)),
    }
    nothing = dict.fromkeys(["b", "se", "wald"], np.nan)
    results = edited(results, f"{REGRESSIONS}.three_step.coefficients.1", **limit, **nothing)
    results = edited(results, f"{REGRESSIONS}.uncorrected.coefficients.2", changed=True, p=0.04)
    results = edited(results, "record.relations.univariate.0", changed=True)
    results = edited(results, "record.relations.univariate.0.comparison", p=0.06)

    document = document_of(results, "en")

    tables = document.tables
    assert cells(tables["three-step"])[1][2:] == ["—", "—", "—", "<0.001", "—", "<0.120"]
    assert "no finite estimate" in tables["three-step"].note
    assert cells(tables["uncorrected"])[2][5] == "0.040†"
    assert cells(tables["univariate"])[0][-3] == "0.060†"
    assert "†The BCH test" in tables["univariate"].note


def test_analyses_that_failed_are_left_out(results):
    results = edited(results, REGRESSIONS, three_step=None, one_step=None, uncorrected=None)
    failed = [OutcomeComparison("quit"), OutcomeComparison("sleep")]
    results = edited(results, "record.relations", outcomes=failed)

    document = document_of(results, "en")

    assert not {"three-step", "one-step", "uncorrected", "outcomes"} & set(document.tables)
    assert "Vermunt" not in words(document.blocks)


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_summary_and_the_report_show_every_warning(results, lang):
    summary, report = summary_of(results, lang), document_of(results, lang).blocks

    shown = [b for b in summary if isinstance(b, Notice) and b.kind == "warning"]

    assert len(shown) == len(results["warnings"]) > 0
    assert all(report.count(warning) == 2 for warning in shown)  # at the top and in the checklist


SHAPES = {
    "one profile": {"indicators": ["quit"], "k": 1, "outcomes": ["age"], "se": "observed"},
    "held out": {"indicators": ["tiny"], "choose_by": "heldout", "folds": 2, "standardize": True},
    "bootstrap": {"indicators": ["tiny", "huge"], "k": 2, "variances": "varying", "bootstrap": 20},
    "complex": {
        "indicators": ["tiny", "huge"],
        "k": 2,
        "covariances": "varying",
        "weights": "weight",
        "cluster": "ward",
        "outcomes": ["quit", "sex"],
        "covariates": ["age"],
        "slopes": "varying",
    },
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_of_result_reads_cleanly(survey, shape):
    results = analyse(survey, **SHAPES[shape])

    for lang in ("zh", "en"):
        document = document_of(results, lang)
        text = words([*document.blocks, *summary_of(results, lang)])
        assert not re.search(r"None|\bnan\b|\binf\b|P = 0\.000|\(0\.0+\)|[{}]", text)
        assert all(table.note.startswith("N = 400") for table in document.tables.values())
    assert (
        ("BLRT is not valid" in text) == ("allow for the weights" in text) == (shape == "complex")
    )
    assert document.figures["profiles"].chart.zero_line == (shape != "one profile")


def test_whole_questions_are_spelt_out_once_and_numbered_in_matrices(results):
    question = "在过去的一个月中，您在多大程度上觉得工作让人身心俱疲？"
    results = edited(results, "analysed", labels={**results.analysed.labels, SCALES[0]: question})

    document = document_of(results, "en")

    assert cells(document.tables["descriptives"])[0][0] == f"1. {question}"
    assert [row[0] for row in document.tables["residual-correlations"].rows] == ["1", "2", "3"]
    assert "of the three indicators was conducted" in prose(results, "en")


def test_an_odds_ratio_that_overflows_is_reported_as_its_coefficient(results):
    huge = {"b": 72472.0, "se": 13008.0, "p": 1e-8, "b_limits": (46976.0, 97968.0)}
    results = edited(results, f"{REGRESSIONS}.three_step.coefficients.2", **huge)

    document = document_of(results, "en")

    assert f"the {results['class_names'][1]} profile (B = 72472, p < .001)" in prose(results, "en")
    assert "too extreme" in document.tables["three-step"].note


def test_the_whole_report_renders(results):
    document = document_of(results, "zh")

    assert html_page(document).count("<table") == len(document.tables)
    assert begin_word(document)().startswith(b"PK")


def test_decimals_suit_the_magnitude():
    assert list(map(str, with_errors([3.214, None], [0.041, None]))) == ["3.21 (0.04)", "—"]
    assert list(map(str, with_errors([3.14e-5], [7e-7]))) == ["0.0000314 (0.0000007)"]
    assert list(map(str, with_errors([5012345.6], [61234.5]))) == ["5012346 (61234)"]
    assert str(suited(1e-10)(1.234e-10)) == "1.23e-10"


@pytest.mark.parametrize(
    ("directions", "expected"),
    [
        ((1, 1, 1), "1>2>3"),
        ((-1, -1, None), "2,3>1"),
        ((None, 1, None), "1>3"),
        ((1, None, 1), "1>2\n2>3"),  # "1>2>3" would claim that 1 and 3 differ
        ((0, 0, None), "1≠2,3"),
        ((None, None, None), "—"),
    ],
)
def test_an_ordering_claims_the_significant_differences_and_no_others(directions, expected):
    pairs = [
        PairwiseOrder(classes, direction or 0, 0.5 if direction is None else 0.01)
        for classes, direction in zip([[1, 2], [1, 3], [2, 3]], directions, strict=True)
    ]

    assert ordering(pairs) == expected
