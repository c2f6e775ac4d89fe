"""The page in Chromium, from the upload to the download."""

import json
import os
import re
import shutil
import signal
import sys
import tomllib
import zipfile
from pathlib import Path

import docx
import openpyxl
import pandas as pd
import psutil
import pytest

import latentia as lt
from latentia.messages import say

from support import SHARED, needs_shared

WENJUANXING = ["1、焦虑", "2、抑郁", "3、自尊", "4、社会支持"]
MARKUP = ["=1+1", "<script>alert(1)</script>", '<img src=x onerror="alert(1)">', "a&b $_{x$"]


@pytest.fixture
def survey(pupils, tmp_path):
    pupils.to_csv(path := tmp_path / "pupils.csv", index=False)
    return path


def word_text(path):
    document = docx.Document(str(path))
    cells = [cell.text for table in document.tables for row in table.rows for cell in row.cells]
    return [paragraph.text for paragraph in document.paragraphs] + cells


def start_long_run(tab, path):
    """Return the processes that compute it."""
    tab.upload(path)
    tab.press("go", "analyse")
    tab.tick("indicators", *"abcd")
    tab.fill(k="1-30", starts=10_000)
    tab.page.click('[data-do="run"]')
    tab.page.get_by_text(say("stage-fitting")).wait_for()
    # The first child is multiprocessing's own bookkeeper, which lives as long as the server.
    return sorted(tab.server.descendants(), key=lambda one: (one.create_time(), one.pid))[1:]


def have_ended(processes):
    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return bool(processes) and all(map(has_ended, processes))


@needs_shared
@pytest.mark.parametrize(
    ("lang", "k", "names"), [("en", 3, ["Calm", "Tense", "Low"]), ("zh", 2, ["平稳型", "困扰型"])]
)
def test_an_export_becomes_the_command_lines_word_report(open_tab, latentia, lang, k, names):
    data = shutil.copy(SHARED / "hard-cases/form_wenjuanxing.xlsx", ".")
    options = f"--k 1-3 --starts 10 --blrt 9 --choose {k} --lang {lang} --out . --class-names"
    assert latentia("profiles", data, "--indicators", WENJUANXING, options, names).status == 0

    tab = open_tab(locale="zh-CN")
    tab.upload(data)
    assert say("inspect-title", "zh", rows=200, columns=9) in tab.text
    if lang == "en":
        tab.press("language", "en")
    assert say("inspect-title", lang, rows=200, columns=9) in tab.text
    tab.press("go", "prepare")
    tab.press("go", "analyse")
    tab.tick("indicators", *WENJUANXING)
    tab.fill(k="1-3", starts=10, blrt=9)
    tab.press("run")
    assert "-581.08" in tab.text  # the log-likelihood for K = 3 in hard-cases/cases.json
    tab.press("choose", k)
    tab.press("go", "interpret")
    tab.name(*names)
    tab.press("go", "report")

    texts = zip(word_text(tab.download("report.docx")), word_text("report.docx"), strict=True)
    for ours, theirs in texts:  # advice differs, since it names the page's fields
        assert not re.search(typed := "--|latentia compare", ours)
        assert ours == theirs or re.search(typed, theirs)
    assert word_text(tab.download("manuscript.docx")) == word_text("manuscript.docx")
    assert tab.download("study.toml").read_bytes() == Path("study.toml").read_bytes()
    archive = zipfile.ZipFile(tab.download("results.zip"))
    assert json.loads(archive.read("results.json")) == json.loads(Path("results.json").read_bytes())
    assert tab.download("scores.csv").read_bytes() == Path("scores.csv").read_bytes()
    assert set(
        pd.read_excel(tab.download("scores.xlsx"), engine="openpyxl")["profile_name"].dropna()
    ) == set(names)
    assert tab.server.stored() == []

    tab.page.click("[data-key=open-paper] summary")
    for action, argument in [("move", "criteria"), ("move", "fit"), ("style", "gb")]:
        tab.press(action, argument)
    study = tomllib.loads(tab.download("study.toml").read_text(encoding="utf-8"))
    assert (study["in_manuscript"], study["in_supplement"]) == (["criteria"], ["fit"])
    assert "[1] SPURK D" in str(word_text(tab.download("manuscript.docx")))
    tab.press("move", "fit")
    assert b"in_supplement" not in tab.download("study.toml").read_bytes()


def test_a_codebook_is_downloaded_edited_and_uploaded(open_tab, survey, latentia):
    tab = open_tab()
    tab.upload(survey)
    shutil.copy(tab.download("codebook.xlsx"), "book.xlsx")
    book = openpyxl.load_workbook("book.xlsx")
    book["Variables"]["B2"], book["Variables"]["I7"] = "calm", "15"
    book.save("book.xlsx")

    with tab.answered(), tab.page.expect_file_chooser() as chooser:
        tab.page.click("[data-browse=codebook]")
        chooser.value.set_files("book.xlsx")
    assert "changes 2 variables" in tab.text
    assert "≥ 15" in tab.text
    tab.press("go", "analyse")
    tab.tick("indicators", "a [calm]", *"bcd")
    tab.tick("outcomes", "age")
    tab.fill(k="2", starts=5, blrt=0)
    tab.press("run")
    assert "Analysed as categories: age" in tab.text
    tab.press("go", "report")

    zipfile.ZipFile(tab.download("results.zip")).extractall("sent")
    first = json.loads(Path("sent/results.json").read_bytes())
    again = latentia("run sent/study.toml --json").json
    assert again == first
    assert tab.server.stored() == []
    tab.press("go", "data")
    tab.press("forget")
    assert "≥ 15" not in tab.text


def test_each_refusal_stands_beside_the_field_that_mends_it(open_tab, pupils, tmp_path):
    (tmp_path / "bad.xlsx").write_bytes(b"PK\x03\x04 cut short")
    with (tmp_path / "huge.csv").open("wb") as huge:
        huge.truncate(201_000_000)
    pupils.loc[:2, "b"] = -99
    pupils.to_csv(tmp_path / "coded.csv", index=False)
    tab = open_tab()

    tab.upload(tmp_path / "huge.csv")
    assert "the limit is 200 MB" in tab.text
    assert not any("/upload/" in url for url in tab.requests)
    tab.upload(tmp_path / "bad.xlsx")
    assert say("read-damaged", file="bad.xlsx", format=".xlsx") in tab.text

    tab.upload(tmp_path / "coded.csv")
    tab.press("go", "analyse")
    tab.fill(starts="many")
    tab.press("run")
    assert tab.refusal("indicators") == "'Indicators' cannot be left empty."
    assert "'many' should be a whole number" in tab.refusal("starts")

    tab.tick("indicators", *"abcd")
    tab.fill(starts=5)
    tab.press("run")
    assert tab.step == "data"
    assert "'Missing-value codes' = b=-99" in tab.refusal("missing")

    tab.fill(missing="b=-99")
    tab.press("go", "prepare")
    tab.page.get_by_text("Add a scale").click()
    tab.fill(name="total")
    tab.tick("items", "a", "b")
    tab.tick("reverse", "a", "b")
    tab.press("go", "analyse")
    assert "Range of answers" in tab.page.inner_text(".row .refusal")

    for box, limit in zip(tab.field("limits").locator("input").all(), ("-1", "7"), strict=True):
        box.fill(limit)
    tab.press("go", "analyse")
    tab.tick("indicators", "total")
    assert tab.field("indicators").locator("output").inner_text() == "5 chosen"


def test_markup_stays_text_and_the_sliders_move_the_prediction(open_tab, pupils, tmp_path):
    age, names = "<b>age</b>", ["<i>one</i>", "</div><script>alert(1)</script>"]
    table = pupils.rename(columns=dict(zip("abcd", MARKUP, strict=True)) | {"age": age})
    table.to_csv(path := tmp_path / "a&amp;b.csv", index=False)
    options = {"k": 2, "starts": 5, "blrt": 0, "folds": 0, "bands": 0}
    tab = open_tab()

    tab.upload(path)
    assert all(text in tab.text for text in [*MARKUP, path.name])
    tab.press("go", "analyse")
    tab.tick("indicators", *MARKUP)
    tab.tick("predictors", age)
    tab.fill(**options)
    tab.press("run")
    tab.name(names[0], names[0])
    tab.press("go", "interpret")
    assert tab.refusal("class_names").startswith("Two have the same name")
    tab.name(*names)
    tab.press("go", "interpret")
    assert all(text in tab.text for text in [*MARKUP, age, *names])
    assert tab.page.locator("main script, main img[src=x], .sliders b").count() == 0

    model = lt.analyze(table, indicators=MARKUP, predictors=[age], **options).model
    pictures = set()
    for years in (12, 18):
        tab.page.locator("[type=range]").fill(str(years))
        share = model.predict_proba(pd.DataFrame({age: [years]}))[0, 0]
        tab.page.locator(".chances div").first.get_by_text(f"{share:.1%}").wait_for()
        pictures.add(tab.page.get_attribute("#prediction img", "src"))
    assert len(pictures) == 2
    assert tab.page.input_value(".sliders [type=text]") == "18"
    tab.page.fill(".sliders [type=text]", "13.25")
    share = model.predict_proba(pd.DataFrame({age: [13.25]}))[0, 0]
    tab.page.locator(".chances div").first.get_by_text(f"{share:.1%}").wait_for()


def test_cancel_ends_the_computation_and_keeps_the_form(open_tab, survey):
    tab = open_tab()
    computing = start_long_run(tab, survey)

    with tab.answered():
        tab.page.click("#stop")

    assert have_ended(computing)
    assert say("app-cancelled") in tab.page.inner_text("footer")
    tab.fill(k="2", starts=3, blrt=0)
    tab.press("run")
    assert "described by 2 profiles" in tab.text


@pytest.mark.skipif(sys.platform == "win32", reason="a terminal's Ctrl-C cannot be imitated there")
def test_tabs_share_nothing_and_closing_leaves_nothing(open_tab, start_server, survey, eventually):
    server = start_server("--no-browser")
    first = open_tab(server)
    computing = start_long_run(first, survey)
    tab = open_tab(server)
    assert survey.name not in tab.page.content()
    assert tab.page.context.cookies() == []

    # The work of a closed tab goes on, until it is discarded.
    first.page.close()
    eventually(lambda: tab.reload() or survey.name in tab.text)
    assert not have_ended(computing)
    tab.press("discard")
    assert have_ended(computing)
    assert survey.name not in tab.page.content()

    computing = start_long_run(tab, survey)
    os.killpg(server.process.pid, signal.SIGINT)  # as Ctrl-C does
    out, err = server.process.communicate(timeout=60)

    assert (server.process.returncode, err) == (0, "")
    assert say("app-closed") in out
    assert have_ended(computing)
    assert list(server.temporary.iterdir()) == []
    tab.page.get_by_text(say("app-disconnected")).wait_for()
    assert all("ERR_CONNECTION_REFUSED" in error for error in tab.errors)  # its tries to reconnect
    tab.page.close()
    tab.errors.clear()


def test_a_reload_the_back_button_and_a_lost_connection_lose_nothing(open_tab, survey):
    tab = open_tab()
    tab.upload(survey)
    tab.press("go", "prepare")
    tab.press("go", "analyse")
    tab.tick("indicators", *"abcd")
    tab.fill(k="2-3", starts=3, blrt=0)

    tab.reload()  # before any of that was sent by a button
    assert tab.field("indicators").locator("output").inner_text() == "4 chosen"
    with tab.answered():
        tab.page.go_back()
    assert tab.step == "prepare"
    tab.press("go", "analyse")

    tab.page.click('[data-do="run"]')
    tab.page.wait_for_selector("#working .current")
    with tab.page.expect_navigation():
        tab.page.evaluate("Shiny.shinyapp.$socket.close()")
    tab.page.get_by_text("described by 3 profiles").wait_for()

    tab.page.goto("about:blank")
    tab.page.go_back()
    tab.page.get_by_text("described by 3 profiles").wait_for()


def test_a_running_analysis_is_there_after_a_reload_and_a_project_has_one_page(open_tab, survey):
    first = open_tab()
    start_long_run(first, survey)

    first.reload()
    first.page.get_by_text(say("stage-fitting")).wait_for()
    with first.answered():
        first.page.click("#stop")

    second = open_tab()
    key = first.page.get_attribute(".screen", "data-tab")
    with second.page.expect_navigation():
        second.page.evaluate("key => reopen(key)", key)
    second.page.wait_for_selector("[data-step=analyse]")
    first.page.get_by_text(say("app-displaced")).wait_for()


def test_stale_results_say_so_above_the_fold_and_cannot_be_downloaded(open_tab, survey):
    tab = open_tab()
    tab.upload(survey)
    tab.press("go", "analyse")
    tab.tick("indicators", *"abcd")
    tab.fill(k="2", starts=3, blrt=0)
    tab.press("run")
    tab.press("go", "report")
    address = tab.page.locator('[data-file="report.docx"]').evaluate("link => link.href")

    tab.press("go", "analyse")
    tab.fill(seed=1)
    tab.press("go", "interpret")
    tab.page.mouse.wheel(0, 5000)
    notice = tab.page.locator(".stale").bounding_box()
    tab.press("go", "report")

    assert 0 < notice["y"] < 100
    assert tab.page.locator("a[download], iframe").count() == 0
    assert tab.page.request.get(address).status == 404
    tab.press("revert")
    assert tab.page.request.get(address).ok
