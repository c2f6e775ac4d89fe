"""How a manuscript is put together: its exhibits, its style and its comments."""

import docx
import pytest
from manuscripts import check_manuscript, manuscript, prose

import latentia as lt
from latentia.document.blocks import Document, Heading, Paragraph, Table, bounded, fixed, plain
from latentia.document.cells import p_in_text, scientific, stated
from latentia.document.house_style import copy_edited
from latentia.messages import Finding, say
from latentia.messages.marks import joined, symbols

from fixtures.edits import edited


@pytest.fixture
def found(pupils):
    return lt.analyze(pupils, indicators=list("abcd"), k="1-3", starts=5, blrt=0)


def with_settings(results, **changes):
    return edited(results, "", settings=results.settings.model_copy(update=changes))


def test_an_exhibit_that_is_moved_out_is_cited_by_its_number_in_the_report(found):
    moved = with_settings(found, in_supplement=["fit"])

    assert "Table 2 presents the fit" in prose(found)
    assert f"Supplementary {lt.summary(found).label('fit')} presents the fit" in prose(moved)
    assert "fit" not in manuscript(moved).tables
    check_manuscript(moved)


def test_any_exhibit_can_be_moved_in_by_name_or_number(found):
    report = lt.summary(found)
    names = [report.label("criteria"), lt.summary(found, "zh").label("search"), *report.exhibits]

    few, every = (with_settings(found, in_manuscript=given) for given in (names[:2], names))

    assert set(manuscript(few).exhibits) - set(manuscript(found).exhibits) == {"criteria", "search"}
    assert "Figure 1 shows the information criteria by number of profiles." in prose(few)
    assert set(manuscript(every).exhibits) == set(report.exhibits)
    assert "Supplementary" not in prose(every)
    check_manuscript(every)


def test_a_wrong_name_is_reported_and_costs_no_run(pupils):
    moves = {"in_manuscript": ["Table 99", "fit"], "in_supplement": "fit"}
    results = lt.analyze(pupils, indicators=list("abcd"), k=2, starts=2, blrt=0, **moves)

    warned = {warning["code"]: warning["values"] for warning in results["warnings"]}
    assert warned["exhibit-unknown"]["names"] == ["Table 99"]
    assert "profile-means" in warned["exhibit-unknown"]["keys"]
    assert "exhibit-twice" in warned


def test_either_style_serves_either_language(found):
    numbered, by_author = with_settings(found, style="gb"), with_settings(found, style="apa")

    assert "analysis[1] was conducted" in prose(numbered, "en")
    assert "潜在剖面分析（Spurk等，2020）" in prose(by_author, "zh")
    assert "潜在剖面分析[1]" in prose(found, "zh")


def test_doubts_become_limitations_and_all_warnings_become_comments(found, tmp_path):
    findings = [
        Finding("low-reliability", {"scale": "calm", "alpha": 0.5}),
        Finding("low-reliability", {"scale": "joy", "alpha": 0.4}),
        Finding("not-converged", {"k": found.record.chosen + 1}),
        Finding("factors-not-converged", {"k": found.record.chosen + 1, "scores": ["calm"]}),
    ]
    doubted = edited(found, "", findings=findings)

    doubted.save(tmp_path)

    file = docx.Document(tmp_path / "manuscript.docx")
    text = " ".join(paragraph.text for paragraph in file.paragraphs)
    comments = " ".join(comment.text for comment in file.comments)
    assert "The reliability of calm and joy was low" in text
    assert "retained model did not converge" not in text
    assert "extraction of the factors did not converge" in text
    assert all(finding.message("en") in comments for finding in findings)
    assert "ethical approval" in comments


@pytest.mark.parametrize(
    ("lang", "style", "expected", "cells"),
    [
        (
            "en",
            "apa",
            "值 r = −.31, p < .001, M = 0.50 (p < .05), “P = 0.5.”",
            ["−.31", "1.20×10⁻⁹"],
        ),
        (
            "en",
            "gb",
            "值 r = −0.31, P < 0.001, M = 0.50 (P < 0.05), “P = 0.5”.",
            ["−0.31", "1.20×10⁻⁹"],
        ),
        ("zh", "apa", "值r=−0.31, p<0.001, M=0.50 (p<0.05), “P=0.5”.", ["−0.31", "1.20×10⁻⁹"]),
    ],
)
def test_house_style_changes_our_symbols_and_leaves_the_user_s(lang, style, expected, cells):
    r, tiny = bounded(-0.314), scientific(1.2e-9)
    figures = joined([stated("r", r), p_in_text(0.0), stated("M", fixed(0.5))], ", ")
    text = joined(["值 ", figures, symbols(" (P < 0.05), "), "“P = 0.5”."])
    blocks = [Paragraph(text), Table("t", "", ["a", "b"], [[r, tiny]])]

    paragraph, table = copy_edited(Document("", "", lang, blocks, style)).blocks

    assert paragraph.text == expected
    assert list(map(plain, table.rows[0])) == cells


def test_apa_headings_are_in_title_case():
    blocks = [Heading("Three-step regression of pH on the user's age")]

    (heading,) = copy_edited(Document("", "", "en", blocks, "apa")).blocks

    assert heading.text == "Three-Step Regression of pH on the User's Age"


@pytest.mark.parametrize(
    ("items", "english", "chinese"),
    [
        (["a"], "a", "a"),
        (["a", "b"], "a and b", "a和b"),
        (["a", "b", "c"], "a, b, and c", "a、b和c"),
    ],
)
def test_lists_end_on_and(items, english, chinese):
    assert [say("report-series", lang, items=items) for lang in ("en", "zh")] == [english, chinese]
