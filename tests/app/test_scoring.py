"""New people are scored on the page as the command scores them."""

from dataclasses import replace
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import latentia as lt
from latentia.analyses.mixture.rbf_lpa import contributions
from latentia.app.jobs import Upload
from latentia.messages import say

from fixtures.tabs import as_upload, press

ITEMS, SCORES = ["qa", "qb", "qc", "qd"], list("abcd")
MIXTURE = {"k": "2", "starts": "3", "blrt": "0"}
FORMS = {
    "profiles": MIXTURE | {"indicators": SCORES},
    "classes": MIXTURE | {"indicators": ITEMS, "fit_draws": "0"},
    "factors": {"indicators": SCORES, "parallel": "20", "k": "1"},
    "traits": {"indicators": ITEMS},
    "compare": {"indicators": SCORES, "k": "2", "factors": "1", "folds": "0", "starts": "3"},
    "rbf": {"inputs": ["a", "b"], "target": ["grade"], "folds": "2"},
}


@pytest.fixture
def new(tab):
    """Forty people, of whom the first answered nothing."""
    table = pd.read_csv(BytesIO(tab.project.inputs.upload.content))[:40]
    table.loc[0, [*ITEMS, *SCORES]] = np.nan
    return table


def report(tab, analysis="profiles", **more):
    """With the model alone among its files, since the others are slow to write."""
    press(tab, "go", "analyse")
    press(tab, "analysis", analysis)
    press(tab, "run", **FORMS[analysis], **more)
    model = tab.project.conclusion.results.model.to_json().encode()
    tab.project = tab.project.with_files({"model.json": model})
    assert 'data-browse="newcomers"' in press(tab, "go", "report")


@pytest.mark.parametrize("analysis", FORMS)
def test_the_scores_are_the_commands(tab, new, latentia, analysis):
    report(tab, analysis)
    Path("model.json").write_bytes(tab.project.files["model.json"])
    new.to_csv("new.csv", index=False)

    screen = press(tab, "newcomers", as_upload(new, "new.csv"))

    assert say("app-newcomers-count", "zh", count=39, rows=40) in screen
    for kind in ("csv", "xlsx", "sav"):
        latentia(f"predict model.json new.csv --lang zh --out theirs.{kind}")
        press(tab, "export-newcomers", kind)
        Path(tab.project.fetched.name).write_bytes(tab.project.fetched.content)
        ours, theirs = (lt.read_table(f"{name}.{kind}") for name in ("new-scores", "theirs"))
        pd.testing.assert_frame_equal(ours, theirs)


def test_a_code_is_mended_beside_the_new_file_and_leaves_the_results_alone(tab, new):
    report(tab)
    new.loc[1, "a"] = 99

    screen = press(tab, "newcomers", as_upload(new, "a&lt;i.csv"))
    assert (tab.project.step, tab.refusals) == ("report", [])
    assert 'class="field text refused" data-field="missing"' in screen
    assert "export-newcomers" not in screen
    assert "a&amp;lt;i.csv" in screen  # as text, and in a name that Windows allows

    assert "远离" not in press(tab, "score-newcomers", newcomers={"missing": "99"})
    missing = tab.project.newcomers.scored.table.p_1[1]
    screen = press(tab, "export-newcomers", "csv", newcomers={"keep": "99"})
    assert tab.project.newcomers.scored.findings[0].message("zh")[:12] in screen
    assert pd.read_csv(BytesIO(tab.project.fetched.content)).p_1[1] != pytest.approx(missing)
    assert not tab.project.is_stale


def test_contributions_for_many_people_are_offered_when_left_out(tab, new, monkeypatch):
    monkeypatch.setattr(contributions, "UNASKED", 10)
    report(tab, predictors=["age", "sex"], folds="0", bands="0")

    screen = press(tab, "newcomers", as_upload(new))
    assert 'data-field="contributions"' in screen
    assert "main_predictor" not in tab.project.newcomers.scored.added

    press(tab, "score-newcomers", newcomers={"contributions": True})
    assert "main_predictor" in tab.project.newcomers.scored.added


def test_another_sheet_is_chosen_from_a_menu(tab, new):
    report(tab)
    with pd.ExcelWriter(book := BytesIO()) as writer:
        new[["id", "age", "sex"]].to_excel(writer, sheet_name="list", index=False)
        new.to_excel(writer, sheet_name="answers", index=False)

    screen = press(tab, "newcomers", Upload("new.xlsx", book.getvalue()))
    assert '<option value="answers"' in screen
    press(tab, "score-newcomers", newcomers={"sheet": "list"})
    assert tab.project.newcomers.refusal.finding.code == "predict-no-columns"
    press(tab, "score-newcomers", newcomers={"sheet": "answers"})

    assert tab.project.newcomers.count == 39


def test_files_alone_can_score_but_stale_results_cannot(tab, new):
    report(tab)
    tab.project = tab.project.with_run(outcome=replace(tab.project.run.outcome, conclusion=None))
    assert "export-newcomers" in press(tab, "newcomers", as_upload(new))

    screen = press(tab, "export-newcomers", "csv", seed="1")

    assert tab.project.fetched is None
    assert "newcomers" not in screen


def test_scores_do_not_outlast_their_model(tab, new):
    report(tab)
    press(tab, "newcomers", as_upload(new))

    screen = press(tab, "go", "report", naming={"class_names": ["甲", ""]})
    assert "export-newcomers" not in screen

    assert "甲" in press(tab, "score-newcomers")


def test_in_the_browser_a_new_file_is_mended_and_downloaded(open_tab, pupils, tmp_path):
    pupils.to_csv(old := tmp_path / "old.csv", index=False)
    pupils[:5].assign(a=[1, 2, 99, 3, 4]).to_csv(new := tmp_path / "new.csv", index=False)
    tab = open_tab()
    tab.upload(old)
    tab.press("go", "analyse")
    tab.tick("indicators", *SCORES)
    tab.fill(**MIXTURE)
    tab.tick("cutoff", "grade")
    tab.press("run")
    tab.page.check('[data-key="cutoff_for"] [value="2"]')
    tab.press("go", "report")
    assert b"cutoff_for = [2]" in tab.download("study.toml").read_bytes()

    with tab.answered(), tab.page.expect_file_chooser() as chooser:
        tab.page.click("[data-browse=newcomers]")
        chooser.value.set_files(new)
    assert "99" in tab.refusal("missing")
    tab.fill(missing=99)
    tab.press("score-newcomers")

    assert pd.read_csv(tab.download("new.csv")).profile.notna().sum() == 5
    assert tab.server.stored() == []
