"""An action replaces what it names and keeps the rest, whatever came before it."""

import random
import zipfile
from io import BytesIO

import pandas as pd
import pytest

from latentia.app import jobs
from latentia.app.jobs import Upload
from latentia.app.project import STEPS
from latentia.messages import say

from fixtures.tabs import as_upload, press

FORM = {"indicators": list("abcd"), "predictors": ["sex"], "k": "1-4", "starts": "3", "blrt": "0"}
FORM |= {"skip_rbf_lpa": True}
NAMING = {"class_names": ["低", "中", "高"], "reference": "2"}


@pytest.fixture
def named(tab):
    press(tab, "go", "analyse", missing="99")
    press(tab, "run", **FORM)
    press(tab, "choose", "3")
    press(tab, "go", "interpret", naming=NAMING)
    return tab


def by_name(tab):
    """The mean of a in each named profile, and the name of the reference."""
    record = tab.project.conclusion.results.record
    means = dict(zip(record.class_names, record.chosen_fit.means[:, 0], strict=True))
    return means, record.class_names[record.relations.predictors.reference - 1]


def test_a_refused_file_leaves_the_last_in_use(named):
    before = named.project

    screen = press(named, "upload", Upload("bad.xlsx", b"PK cut short"))
    assert "继续使用 pupils.csv" in screen
    assert not named.project.can_visit("report")
    press(named, "keep")

    assert (named.project.inputs, named.project.runs) == (before.inputs, before.runs)
    assert not named.project.is_stale


def test_the_same_export_under_another_name_changes_nothing(named):
    before = named.project

    press(named, "upload", before.inputs.upload._replace(name="pupils (1).csv"))

    assert named.project.form == before.form
    assert named.project.conclusion is before.conclusion
    assert not named.project.is_stale


def test_names_and_the_reference_follow_their_profiles_when_these_change_places(named, pupils):
    means, reference = by_name(named)
    last = named.project.conclusion.results.scores["profile"] == 3

    press(named, "upload", as_upload(pd.concat([pupils, *[pupils[last]] * 5]).drop(columns="id")))
    assert named.project.is_stale
    screen = press(named, "run")

    assert named.project.conclusion.results["class_names"][0] == "高"  # now the largest
    assert by_name(named) == (pytest.approx(means, abs=0.1), reference)
    assert say("app-names-carried", "zh") in screen


def test_a_choice_that_a_new_run_lacks_is_reported_and_its_names_wait(named):
    screen = press(named, "run", k="1-2")
    assert "您此前选择的 3" in screen

    press(named, "run", k="2-3")
    press(named, "choose", "3")
    assert named.project.conclusion.results["class_names"] == NAMING["class_names"]


def test_each_analysis_keeps_its_own_form_and_results_and_all_share_the_weights(named):
    press(named, "go", "analyse")
    press(named, "analysis", "profiles")
    assert named.project.form.items() >= FORM.items()

    press(named, "analysis", "factors")
    assert named.project.form["indicators"] == FORM["indicators"]
    press(named, "run", k="1", parallel="20")
    press(named, "go", "analyse")
    press(named, "analysis", "profiles", indicators=list("abc"))
    assert named.project.form.items() >= FORM.items()
    assert by_name(named)[1] == "中"
    assert not named.project.is_stale

    press(named, "analysis", "compare", weights="age")
    assert named.project.form["weights"] == "age"
    assert all(
        run.is_stale(named.project.inputs) for run in named.project.runs.values() if run.outcome
    )


def test_a_cancelled_change_of_language_changes_nothing(named):
    press(named, "go", "report")
    before, named.worker.stop_at = named.project, jobs.save

    screen = press(named, "language", "en")

    assert (named.project.lang, named.project.runs) == ("zh", before.runs)
    assert say("app-cancelled", "zh") in screen


def test_an_upload_called_scores_is_in_the_archive_as_it_came(tab, pupils):
    sent = as_upload(pupils, "Scores.csv")
    press(tab, "upload", sent)
    press(tab, "run", **FORM | {"k": "2"})
    press(tab, "go", "report")

    archive = zipfile.ZipFile(BytesIO(tab.project.files[jobs.ARCHIVE]))

    assert archive.read("data-Scores.csv") == sent.content
    assert b"data-Scores.csv" in archive.read("study.toml")


@pytest.mark.parametrize("seed", range(3))
def test_no_sequence_of_actions_loses_a_setting_or_serves_stale_files(
    named, pupils, seed, monkeypatch
):
    monkeypatch.setattr(
        jobs, "save", lambda results, upload: {"seed": b"%d" % results.settings.seed}
    )
    rng, original = random.Random(seed), named.project.inputs.upload
    files = [original, Upload("bad.xlsx", b"?"), as_upload(pupils[:300], "fewer.csv")]
    actions = [("go", step) for step in STEPS] + [("upload", file) for file in files]
    actions += [("analysis", "profiles"), ("analysis", "traits"), ("analysis", "profiles")]
    actions += [("keep", None), ("language", "en"), ("language", "zh"), ("revert", None)]

    for action, argument in rng.choices(actions, k=25):
        is_editing = named.project.step == "analyse" and rng.random() < 0.5
        press(named, action, argument, **({"seed": str(rng.randrange(2))} if is_editing else {}))

        project = named.project
        run = project.runs["profiles"]
        assert project.inputs.form["missing"] == "99"
        assert run.setup.form.items() >= FORM.items()
        assert run.outcome.conclusion.results["class_names"] == NAMING["class_names"]
        assert all(one.finding.code != "app-failed" for one in named.refusals)
        if project.files:
            assert project.inputs.upload == original
            assert project.files["seed"].decode() == project.form.get("seed", "0")
