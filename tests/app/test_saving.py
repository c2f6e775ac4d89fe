"""A project is saved as one file, and opens again as it was."""

import json
import random
import zipfile
from dataclasses import replace
from io import BytesIO

import pytest

from latentia.analyses import ANALYSES
from latentia.app import jobs, visit
from latentia.app.jobs import Upload
from latentia.app.saving import archive
from latentia.app.saving.archive import file_name, unzipped, zipped
from latentia.data.codebook.entry import Entry
from latentia.messages import say

from fixtures.tabs import as_upload, press
from support import ROOT

STORED = ROOT / "tests/stored/project-1/pupils.latentia"
FORM = {"indicators": list("abcd"), "predictors": ["sex"], "k": "1-3", "starts": "3", "blrt": "0"}
FORM |= {"skip_rbf_lpa": True}
NAMING = {"class_names": ["低", "高"], "reference": "2"}


def stored():
    return Upload(STORED.name, STORED.read_bytes())


def opened(file):
    press(other := visit.Visit("en"), "upload", file)
    return other


def edited(path, value):
    members = unzipped(*stored())
    place = index = json.loads(members["project.json"])
    *above, last = path.split(".")
    for key in above:
        place = place[key]
    place[last] = value
    return Upload("p.latentia", zipped(members | {"project.json": json.dumps(index).encode()}))


def refusal_of(tab, file):
    before = tab.project
    press(tab, "upload", file)
    assert replace(tab.project, table=None) == replace(before, table=None)
    (refusal,) = tab.refusals
    return refusal.finding.code


def test_a_project_opens_as_it_was_and_runs_again_to_the_same_results(tab, pupils):
    sent = tab.project.inputs.upload
    tab.project = tab.project.with_inputs(entries=[Entry(columns=["a"], label="焦虑")])
    press(tab, "upload", as_upload(pupils[:300], "fewer.csv"))
    press(tab, "analysis", "factors")
    press(tab, "run", indicators=list("abcd"), k="1", parallel="20")
    press(tab, "upload", sent)
    press(tab, "analysis", "profiles", missing="99")
    press(tab, "run", **FORM)
    press(tab, "choose", "2")

    screen = press(tab, "save", naming=NAMING)  # typed, and not yet applied
    other, then = opened(tab.project.fetched), tab.project

    assert 'download="pupils.latentia"' in screen
    now = other.project
    assert (now.lang, now.step, now.inputs) == ("zh", "report", then.inputs)
    assert jobs.analyse not in other.worker.jobs
    for name, run in then.runs.items():
        old, new = run.outcome, now.runs[name].outcome
        assert replace(now.runs[name], outcome=None) == replace(run, outcome=None)
        assert replace(new, files={}) == replace(old, conclusion=None, files={})
        assert new.files | {jobs.ARCHIVE: b""} == old.files | {jobs.ARCHIVE: b""}
        assert unzipped("", new.files[jobs.ARCHIVE]) == unzipped("", old.files[jobs.ARCHIVE])
    assert [run.is_stale(now.inputs) for run in now.runs.values()] == [True, False]
    press(other, "run")
    results = other.project.conclusion.results
    assert results.to_json().encode() == then.files["results.json"]
    assert (results["class_names"], results.settings.reference) == (["低", "高"], 2)


def test_a_stored_project_opens_and_is_saved_again(tab):
    other = opened(stored())
    project = other.project

    assert (other.refusals, project.step, len(project.table.frame)) == ([], "report", 120)
    assert (
        project.files["manuscript.docx"] == unzipped(*stored())["results/profiles/manuscript.docx"]
    )
    press(other, "save")
    again = opened(other.project.fetched)
    assert again.project.inputs == project.inputs
    press(again, "run")
    results, then = again.project.conclusion.results, json.loads(project.files["results.json"])
    assert (results["class_names"], results.settings.reference) == (["低", "高"], 2)
    assert results["models"][-1]["loglik"] == pytest.approx(then["models"][-1]["loglik"])


def test_a_stored_project_keeps_a_structural_model_and_a_form_of_waves(tab):
    file = Upload("waves.latentia", (ROOT / "tests/stored/format-2/waves.latentia").read_bytes())
    other = opened(file)
    then = json.loads(other.project.files["results.json"])

    assert (other.refusals, other.project.analysis, other.project.step) == ([], "sem", "report")
    assert other.project.files["report.docx"] == unzipped(*file)["results/sem/report.docx"]

    press(other, "run")
    results = other.project.conclusion.results
    assert results["fit"]["chi_square"] == pytest.approx(then["fit"]["chi_square"], abs=1e-3)
    assert results["data"]["labels"] == {"support": "Social support"}

    press(other, "analysis", "transitions")
    press(other, "run")
    results = other.project.conclusion.results
    assert (results["waves"], results["chosen"]) == ([["x1", "y1"], ["x2", "y2"]], 2)


def test_present_work_is_replaced_only_on_the_users_word(tab):
    before = tab.project.inputs

    assert say("app-open-sure", "zh", file=STORED.name) in press(tab, "upload", stored())
    press(tab, "leave")
    press(tab, "open")
    assert tab.project.inputs == before

    press(tab, "upload", stored())
    press(tab, "open")
    assert (len(tab.project.table.frame), tab.project.unopened) == (120, None)


def test_json_that_the_page_could_not_have_written_is_refused(tab):
    run = "runs.profiles"
    changes = [
        ("format", "one"),
        ("analysis", "os"),
        ("inputs.member", "data/none.csv"),
        ("inputs.name", "data.exe"),
        ("inputs.form.missing", [99]),
        ("inputs.form.exclude", [{"column": 1}]),
        ("inputs.form.scales", [{"limits": ["1"]}]),
        ("inputs.unlisted.codebook", "codebook.xlsx"),
        ("inputs.unlisted.factor_scores", [{"items": 1}]),
        ("inputs.entries", [{"columns": []}]),
        (f"{run}.setup.form.indicators", "a"),
        (f"{run}.setup.form.variances", "some"),
        (f"{run}.setup.unlisted.out", "folder"),
        (f"{run}.outcome.setup.unlisted.codebook", "codebook.xlsx"),
        (f"{run}.choices.concluding.codebook", "codebook.xlsx"),
        (f"{run}.choices.concluding.style", "mine"),
        (f"{run}.choices.namings.2.reference", "3"),
        (f"{run}.choices.namings.2.class_names", ["one"]),
        (f"{run}.choices.traits.2", [{"a": 1}, {"b": 1}]),
    ]

    assert {refusal_of(tab, edited(*change)) for change in changes} == {"app-project-damaged"}
    assert refusal_of(tab, edited("format", 2)) == "model-newer"


def test_a_damaged_file_is_refused(tab):
    rng, (name, content) = random.Random(0), stored()
    members = unzipped(name, content)
    broken = [b"", content[:-30], content[100:], zipped({"project.json": b"[" * 10**5})]
    broken += [zipped(members | {"results/profiles/../up": b""}), zipped({"data.csv": b""})]
    for at in rng.sample(range(len(content)), 20):
        broken.append(content[:at] + rng.randbytes(300) + content[at + 300 :])

    assert {refusal_of(tab, Upload(name, one)) for one in broken} == {"app-project-damaged"}


def test_a_member_that_holds_more_than_it_says_is_refused(tab):
    with zipfile.ZipFile(packed := BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("project.json", bytes(10**6))
        file.infolist()[0].file_size = 10

    assert refusal_of(tab, Upload("p.latentia", packed.getvalue())) == "app-project-damaged"


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_UNPACKED_BYTES", "MOST_MEMBERS"])
def test_what_is_too_large_is_neither_opened_nor_saved(tab, monkeypatch, limit):
    monkeypatch.setattr(archive, limit, 1)

    assert refusal_of(tab, stored()) == "app-project-large"
    press(tab, "save")
    assert (tab.project.fetched, tab.refusals[0].finding.code) == (None, "app-project-unsaved")


def test_a_name_in_a_project_is_no_path(tab):
    assert opened(edited("inputs.name", "../../up.csv")).project.inputs.upload.name == "up.csv"
    paths = ["C:\\a\\b.csv", "a:b.csv", "NUL.csv", "..", "问" * 200 + ".csv"]
    assert list(map(file_name, paths)) == [
        "b.csv",
        "a_b.csv",
        "_NUL.csv",
        "_..",
        "问" * 53 + ".csv",
    ]


def test_a_saved_project_outlives_the_server(open_tab, start_server, pupils, tmp_path):
    pupils.to_csv(data := tmp_path / "学生.csv", index=False)
    tab = open_tab(first := start_server("--no-browser"))
    tab.upload(data)
    tab.press("go", "prepare")
    tab.field("scales").locator("[data-add]").click()
    tab.fill(name="s")
    tab.tick("items", "a", "b")
    tab.press("go", "analyse")
    for analysis in [*ANALYSES[1:], "profiles"]:  # so that every form is saved as the page sends it
        tab.press("analysis", analysis)
    tab.tick("indicators", *"abcd")
    tab.fill(k="3", starts=3, blrt=0)
    tab.press("run")
    tab.name("Calm", "Tense", "Low")
    with tab.page.expect_download() as saving:
        tab.press("save")
    saving.value.save_as(project := tmp_path / saving.value.suggested_filename)
    tab.press("go", "report")
    manuscript = tab.download("manuscript.docx").read_bytes()
    tab.page.close()
    assert (first.close(), first.stored(), project.name) == ("", [], "学生.latentia")

    tab = open_tab(second := start_server("--no-browser"))
    tab.upload(project)
    assert tab.download("manuscript.docx").read_bytes() == manuscript
    tab.page.frame_locator("iframe").get_by_text("Tense").first.wait_for()
    tab.press("go", "analyse")
    tab.press("go", "interpret")
    assert say("app-reopened") in tab.text  # so nothing was fitted
    assert (tab.page.locator(".stale").count(), second.stored()) == (0, [])
