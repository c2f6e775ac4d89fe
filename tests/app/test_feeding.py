"""Factor scores become variables of other analyses, and are those that the user saw."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from latentia.app import feeding
from latentia.messages import say
from latentia.study.study_file import study_text

from fixtures.tabs import as_upload, press

ITEMS, NAMES = [f"Q{i}" for i in range(1, 9)], ["压力", "因子2"]
FACTORS = {"indicators": ITEMS, "k": "2", "parallel": "20", "starts": "2"}
PROFILES = {"k": "2", "starts": "3", "blrt": "0"}


@pytest.fixture
def answers(rng):
    """Two factors of four ratings. The best item is reverse-keyed."""
    factors = rng.multivariate_normal([0, 0], [[1, 0.3], [0.3, 1]], 300).repeat(4, axis=1)
    values = 3 + factors * [-1.2, 1, 0.9, 0.8, 0.9, 0.8, 0.7, 0.7] + rng.normal(0, 0.6, (300, 8))
    return pd.DataFrame(values.round().clip(1, 5), columns=ITEMS).assign(w=rng.uniform(1, 3, 300))


def factored(tab, table, **options):
    press(tab, "afresh")
    press(tab, "upload", as_upload(table))
    press(tab, "go", "analyse")
    press(tab, "analysis", "factors")
    press(tab, "run", **FACTORS | options)
    return press(tab, "go", "interpret")


def profiled(tab, indicators):
    press(tab, "go", "analyse")
    screen = press(tab, "analysis", "profiles")
    press(tab, "run", indicators=indicators, **PROFILES)
    return screen


@pytest.mark.parametrize(
    "options",
    [{}, {"reverse": ["Q1"], "limits": ["1", "5"]}, {"rotation": "varimax", "weights": "w"}],
)
def test_profiles_get_the_scores_that_were_seen_and_the_study_file_repeats_them(
    tab, answers, latentia, options
):
    factored(tab, answers, **options)
    press(tab, "feed", naming={"class_names": ["压力", ""]})
    seen = tab.project.conclusion.results.scores.iloc[:, -2:]
    assert not tab.project.is_stale

    screen = profiled(tab, NAMES)

    assert all(f'value="{name}"' in screen for name in NAMES)
    assert say("app-fed-unseen", "zh") not in screen
    results = tab.project.conclusion.results
    np.testing.assert_allclose(results.scores[NAMES], seen, atol=1e-4)
    answers.to_csv("pupils.csv", index=False)
    Path("study.toml").write_text(study_text(results.settings), encoding="utf-8")
    assert latentia("run study.toml --json").json["models"] == results["models"]


def test_only_a_run_that_uses_them_depends_on_them(tab, answers):
    factored(tab, answers)
    profiled(tab, ["Q2", "Q6"])
    press(tab, "analysis", "factors")

    press(tab, "feed", naming={"class_names": NAMES})
    assert not any(run.is_stale(tab.project.inputs) for run in tab.project.runs.values())

    profiled(tab, NAMES)
    press(tab, "go", "analyse")
    screen = press(tab, "unfeed", NAMES[0])
    stale = [name for name, run in tab.project.runs.items() if run.is_stale(tab.project.inputs)]
    assert stale == ["profiles"]
    assert say("app-type-lost", "zh") in screen


def test_the_page_says_when_the_factor_results_no_longer_show_them(tab, answers):
    factored(tab, answers)
    press(tab, "feed")

    assert say("app-fed-unseen", "zh") in press(tab, "go", "analyse", weights="w")
    press(tab, "revert")
    assert say("app-fed-unseen", "zh") not in press(tab, "go", "analyse")
    assert tab.project.inputs.factor_scores


def test_new_scores_of_the_same_items_replace_the_old_after_a_question(tab, answers):
    factored(tab, answers)
    press(tab, "feed")

    assert "这将替换" in press(tab, "go", "interpret", naming={"class_names": ["a", "b"]})
    press(tab, "feed")
    press(tab, "feed", naming={"class_names": ["w", "b"]})

    assert tab.refusals[0].finding.code == "factor-name-taken"
    assert feeding.names_of(tab.project.inputs.factor_scores) == ["a", "b"]


@pytest.mark.parametrize(
    "option",
    [{"method": "pca"}, {"correlations": "polychoric"}, {"scoring": "bartlett"}, {"kaiser": "yes"}],
)
def test_scores_that_another_analysis_would_not_repeat_are_refused(tab, answers, option):
    screen = factored(tab, answers, **option)

    assert 'data-do="feed"' not in screen
    assert f"由于“{say(f'option-{next(iter(option))}.label', 'zh')}”" in screen


def test_scores_that_come_out_differently_are_refused(tab, answers):
    factored(tab, answers)
    tab.project.conclusion.results.scores.iloc[0, -1] += 0.02

    press(tab, "feed")

    assert tab.refusals[0].finding.code == "variables-differ"
    assert not tab.project.inputs.factor_scores


def test_those_who_skipped_a_scale_are_counted(tab, answers):
    answers.loc[:2, ITEMS[4:]] = np.nan
    factored(tab, answers)

    assert say("app-fed-blank", "zh", count=3) in press(tab, "feed")
