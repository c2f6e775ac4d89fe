"""Sequences that cross the codebook, fed factor scores, saved files and going back."""

from contextlib import nullcontext

import pytest

from latentia.app import exhibits, jobs
from latentia.app.jobs import Upload
from latentia.messages import say

from fixtures.tabs import as_upload, press

PROFILES = {"indicators": list("abcd"), "k": "3", "starts": "3", "blrt": "0"}
PREDICTED = {"predictors": ["sex"], "skip_rbf_lpa": True}
NAMES = ["低", "中", "高"]


@pytest.fixture(autouse=True)
def undrawn(monkeypatch):
    monkeypatch.setattr(exhibits, "chart_bytes", lambda *_: b"")
    monkeypatch.setattr(exhibits, "drawn_meanwhile", lambda *_: nullcontext())
    monkeypatch.setattr(jobs, "save", lambda *_: {"report.html": b""})


@pytest.fixture
def named(tab):
    """Named profiles, and a factor analysis of the same items that is yet to be run."""
    press(tab, "analysis", "factors")
    press(tab, "analysis", "profiles", indicators=list("abcd"))
    press(tab, "run", **PROFILES)
    press(tab, "go", "interpret", naming={"class_names": NAMES})
    return tab


@pytest.fixture
def fed(tab, pupils, rng):
    """The scores of one factor, called F."""
    items = rng.normal(size=(len(pupils), 4)) + rng.normal(size=(len(pupils), 1))
    press(tab, "upload", as_upload(pupils.assign(**dict(zip("wxyz", items.T, strict=True)))))
    press(tab, "analysis", "factors")
    press(tab, "run", indicators=list("wxyz"), k="1", parallel="20")
    press(tab, "feed", naming={"class_names": ["F"]})
    return tab


def edit(tab, column, **changes):
    press(tab, "go", "data")
    press(tab, "edit", column)
    press(tab, "apply", entry=tab.project.view["entry"] | changes)
    assert tab.refusals == []


def ticked(tab, analysis):
    return tab.project.runs[analysis].setup.form["indicators"]


@pytest.mark.parametrize("between", [("save",), ("go", "interpret"), ("revert",)])
def test_names_outlast_renamed_indicators_whatever_comes_before_the_next_run(named, between):
    for column in "abcd":
        edit(named, column, name=f"{column}1")

    press(named, *between)
    press(named, "run")

    assert named.project.conclusion.results["class_names"] == NAMES


def test_names_stay_with_their_profiles_when_two_variables_exchange_theirs(named):
    edit(named, "a", name="first")
    edit(named, "c", name="second")
    press(named, "run")
    for column, name in ("a", "third"), ("c", "first"), ("a", "second"):
        edit(named, column, name=name)

    press(named, "go", "interpret")
    press(named, "run")

    assert named.project.conclusion.results["class_names"] == NAMES


def test_going_back_renames_the_variables_of_other_analyses_and_of_fed_scores(fed):
    press(fed, "analysis", "profiles")
    press(fed, "run", **PROFILES)
    edit(fed, "w", name="worry")

    press(fed, "revert")

    assert ticked(fed, "factors") == fed.project.inputs.factor_scores[0]["items"] == list("wxyz")
    assert not any(run.is_stale(fed.project.inputs) for run in fed.project.runs.values())


def test_a_study_file_leaves_other_analyses_their_variables_and_fed_scores(fed):
    edit(fed, "w", name="worry")

    press(fed, "upload", Upload("study.toml", b'indicators = ["a", "b"]'))
    press(fed, "open")

    assert ticked(fed, "factors") == fed.project.inputs.factor_scores[0]["items"] == list("wxyz")


def test_factors_that_are_fed_again_under_new_names_keep_their_ticks_and_profiles(fed):
    press(fed, "analysis", "profiles")
    press(fed, "run", **PROFILES | {"indicators": ["F"], "k": "2"})
    press(fed, "go", "interpret", naming={"class_names": NAMES[:2]})
    press(fed, "analysis", "factors")

    press(fed, "feed", naming={"class_names": ["压力"]})
    press(fed, "analysis", "profiles")
    press(fed, "run")

    assert (fed.refusals, ticked(fed, "profiles")) == ([], ["压力"])
    assert fed.project.conclusion.results["class_names"] == NAMES[:2]


def test_names_that_would_stop_every_later_run_are_refused_while_they_can_be_mended(named):
    press(named, "go", "analyse", naming={"class_names": ["低", "低", "高"]})

    assert (named.project.step, named.refusals[0].field) == ("interpret", "classes")
    assert not named.project.is_stale


def test_a_row_that_was_left_open_says_nothing_of_the_next_file(tab, pupils):
    press(tab, "edit", "sex")

    press(tab, "upload", as_upload(pupils.assign(sex=(pupils["sex"] == "boy") * 1)))
    press(tab, "go", "prepare")

    assert (tab.refusals, list(tab.project.inputs.entries)) == ([], [])


def test_taking_back_a_drafted_missing_code_makes_results_stale(named):
    said = b'analysis = "traits"\nindicators = ["a", "b", "c"]\n[[variables]]\ncolumns = "a"\n'
    press(named, "upload", Upload("study.toml", said))
    press(named, "open")
    press(named, "analysis", "profiles")
    press(named, "run")

    press(named, "upload", Upload("study.toml", said + b"missing = []"))
    press(named, "open")

    assert named.project.runs["profiles"].is_stale(named.project.inputs)


def test_a_moved_table_that_is_gone_leaves_no_warning_in_the_report(named):
    press(named, "run", **PREDICTED)
    press(named, "move", "three-step")
    press(named, "move", "search")

    screen = press(named, "run", predictors=[], skip_rbf_lpa=False)

    results = named.project.conclusion.results
    assert "exhibit-unknown" not in [finding.code for finding in results.findings]
    assert results.settings.in_manuscript == ["search"]
    assert say("app-moves-lost", "zh") in screen


def test_an_opened_report_says_that_it_keeps_its_language(named):
    press(named, "save")
    press(named, "upload", named.project.fetched)
    press(named, "open")

    assert say("app-language-kept", "en") in press(named, "language", "en")
