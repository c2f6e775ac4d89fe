"""The paper of a factor analysis, for good results and for bad ones."""

import pickle

import numpy as np
import pandas as pd
import pytest
from manuscripts import check_manuscript, manuscript, prose

import latentia as lt


def analysed(table, **options):
    results = lt.analyze(table, "factors", **{"indicators": list(table), "starts": 2} | options)
    check_manuscript(results, own_words=[name for name in table if name[1:]])
    return results


def apa(value, decimals=3):
    return f"{value:.{decimals}f}".replace("0.", ".").replace("-", "−")


@pytest.fixture
def questions(items):
    """Whole questions, of which the fourth measures two factors and the last measures none."""
    noise = np.random.default_rng(2).normal(size=len(items))
    table = items.assign(Q4=items.Q4 + items.Q8, Q13=noise)
    return table.set_axis([f"I often feel {word}" for word in "abcdefghijklm"], axis=1)


def test_each_sentence_has_the_numbers_of_its_rows(items):
    results = analysed(items, factor_names=["Calm", "Sleep", "Trust"])
    text, solution = prose(results), results.record.solution

    assert list(manuscript(results).exhibits) == ["scree", "fit", "loadings", "variance"]
    for name, column in zip(["Calm", "Sleep", "Trust"], abs(solution.loadings.T), strict=True):
        least, most = (apa(value) for value in np.sort(column)[[-4, -1]])
        sentence = text.partition(f"The {name} factor ")[2].partition(". ")[0]
        assert sentence.startswith(f"comprised four items with loadings of {least} to {most}")
        assert sentence.endswith(f"that of Q{column.argmax() + 1}")
    assert "The loading of Q2 was negative." in text
    assert (
        "α was {}, {}, and {} for Calm, Sleep, and Trust".format(*map(apa, solution.alphas)) in text
    )
    assert "met the criteria for good fit" in text
    assert "Harman" not in text
    assert "Every item had a salient loading on exactly one factor" in text
    assert "parallel analysis suggested" not in text  # naming the factors is no departure from it


def test_the_supplement_has_the_standard_errors_unless_they_would_be_slow(items, monkeypatch):
    results = analysed(items, k=3)
    table, parameters = results.tables["loading-errors"].tidy(), results.parameters()
    second = parameters.query("kind == 'loading' and component == 2").set_index("variable")
    pairs = parameters.query("kind == 'factor_correlation'")
    top = pairs.loc[pairs.estimate.abs().idxmax()]

    assert table["Factor 2 SE"].tolist() == second.se[table["Item"]].tolist()
    limits = f"[{apa(top.lower, 2)}, {apa(top.upper, 2)}]"
    assert f"(r = {apa(top.estimate, 2)}, 95% CI {limits}; Supplementary" in prose(results)

    # The page saves results that have come back from another process, without their rows.
    assert prose(pickle.loads(pickle.dumps(results))) == prose(results)

    monkeypatch.setattr("latentia.analyses.factors.report.errors.MOST_WORK", 1000)
    large = analysed(items, k=3)
    assert "loading-errors" not in large.tables
    assert "standard errors" not in prose(large)
    assert "results.parameters()" in repr(lt.summary(large))


def test_whole_questions_go_by_the_numbers_of_their_rows(questions):
    results = analysed(questions, hide=0.2)
    table, text = manuscript(results).tables["loadings"], prose(results)

    assert table.rows[-1][0] == "13. I often feel m"
    assert "No salient loading was found for Item 13." in text
    row = next(row for row in table.rows if row[0].startswith("4. "))
    sentence = text.partition("A cross-loading was found for Item 4, ")[2].partition(". ")[0]
    salient = [
        (name, cell) for name, cell in zip(table.header[1:], row[1:], strict=True) if cell.bold
    ]
    assert len(salient) == 2
    assert all(f"{name} ({cell})" in sentence for name, cell in salient)
    assert "条目13的载荷未达到标准" in prose(results, "zh")


def test_too_few_factors_are_not_drafted_as_a_good_result(items):
    text = prose(analysed(items, k=[1, 2, 3], choose=1))

    assert "In a departure from parallel analysis, the one-factor solution" in text
    assert "did not meet the criteria for acceptable fit" in text
    assert "The model did not fit acceptably" in text
    assert "The three-factor model did meet these criteria" in text
    assert "parallel analysis decided" not in text


def test_a_better_fit_that_parallel_analysis_passed_over_is_reported(rng):
    general, narrow = rng.normal(size=(600, 1)), rng.normal(size=(600, 2)).repeat(4, axis=1)
    values = general + 0.45 * narrow + 0.6 * rng.normal(size=(600, 8))
    text = prose(analysed(pd.DataFrame(values, columns=list("abcdefgh")), k=[1, 2]))

    assert "two-factor model did meet these criteria. The one-factor solution was kept" in text


def test_reversed_items_are_marked_and_not_advised_to_be_reversed_again(rng):
    signs = np.array([1, 1, 1, 1, -1, -1, 1])
    values = 3 + signs * rng.normal(size=(200, 1)) + rng.normal(0, 0.6, (200, 7))
    table = pd.DataFrame(values.round().clip(1, 5), columns=list("abcdefg"))
    paper = manuscript(analysed(table, k=1, reverse=["g"], limits=(1, 5)))
    loadings, blocks = paper.tables["loadings"], repr(paper.blocks)

    assert [row[0] for row in loadings.rows if "(R)" in row[0]] == ["g (R)"]
    assert loadings.note.endswith("(R) = reverse-scored.")
    assert "may have merged" in blocks
    assert "--reverse" not in blocks

    unkeyed = repr(manuscript(analysed(table, k=1)).blocks)
    assert "may have merged" in unkeyed
    assert "Check the wording of e and f." in unkeyed
    twice = analysed(table[list("abcg")], k=1, reverse=["g"], limits=(1, 5))
    assert "The negative sign of g comes after reverse scoring" in repr(manuscript(twice).blocks)


def test_noise_gets_no_loadings():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 6)), columns=list("abcdef"))
    results = analysed(table)

    assert list(manuscript(results).exhibits) == ["scree", "eigenvalues"]
    assert "not suitable for factor analysis" in prose(results)
    assert "comprised" not in prose(results)
    assert {one["code"] for one in results["warnings"]} >= {"factors-small-sample"}
    assert "loadings may be unstable" not in prose(results)


def test_an_improper_solution_is_called_so(items):
    twin = items.Q1 + np.random.default_rng(3).normal(0, 0.03, len(items))
    text = prose(analysed(items.iloc[:, :8].assign(twin=twin), k=2))

    assert "The solution was improper, in that no unique variance was left to Q1 and twin" in text
    assert "should be treated with caution" in text


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"method": "pca", "rotation": "varimax", "listwise": True}, "referred to as factors"),
        ({"correlations": "polychoric", "method": "minres"}, "participants who answered both"),
        ({"sparsity": "ard", "k": 4}, "Of the four factors initially extracted, three kept"),
        ({"weights": "w", "cluster": "c", "k": [2, 3]}, "effective sample size of the design"),
        ({"indicators": "Q1:Q3"}, "its fit could not be assessed"),
    ],
)
def test_each_kind_of_solution_makes_a_paper(holed, options, words):
    table = holed.round().clip(1, 5).assign(w=1 + np.arange(500) % 3, c=np.arange(500) % 25)
    assert words in prose(analysed(table, **{"indicators": "Q1:Q12"} | options))


def test_those_who_skipped_an_item_are_not_said_to_have_answered_none(holed):
    text = prose(analysed(holed, k=3, listwise=True))
    assert f"incomplete answers were excluded (n = {holed.isna().any(axis=1).sum()})" in text


@pytest.mark.parametrize(
    ("rotation", "words"),
    [
        ("promax-r", "the version of R's stats package; Hendrickson & White, 1964), with Kaiser"),
        ("oblimin", "direct oblimin (δ = 0; Jennrich & Sampson, 1966)."),
    ],
)
def test_factor_scores_of_another_analysis_name_and_cite_their_method(items, rotation, words):
    scores = {"items": ["Q1:Q8"], "markers": {"calm": "Q1", "trust": "Q5"}, "rotation": rotation}
    options = {"indicators": ["calm", "trust"], "k": 1, "blrt": 0, "factor_scores": [scores]}
    text = prose(lt.analyze(items, "profiles", **options))

    assert "for calm and trust were computed by the regression method (Thurstone, 1935)" in text
    assert words in text
    assert "promax-r" not in text


def test_a_factor_without_a_name_keeps_the_usual_one(items):
    results = analysed(items, factor_names=["", "Sleep", ""])

    assert list(results.scores)[-3:] == ["factor_1", "Sleep", "factor_3"]
    assert all(f"{name} comprised" in prose(results) for name in ("The Sleep factor", "Factor 3"))
