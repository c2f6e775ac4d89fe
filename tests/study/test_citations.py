"""A manuscript cites the methods that were used, and lists exactly what it cites."""

import re

import pytest
from manuscripts import manuscript, prose

import latentia as lt
from latentia.document.blocks import Paragraph, Reference, Table
from latentia.document.citations import with_references
from latentia.document.references import SOURCES, WORKS
from latentia.messages.catalogue import catalogue
from latentia.messages.marks import SUPERSCRIPT, citation, joined, runs


@pytest.fixture
def ratings(pupils):
    table = pupils[list("abcd")].round().clip(1, 4)
    return table.assign(e=(table.a + table.b.shift(fill_value=2)) // 2, sex=pupils.sex)


@pytest.mark.parametrize(
    ("analysis", "options", "used", "unused"),
    [
        ("traits", {"group": "sex"}, "samejima kang orlando mislevy thissen benjamini", "muraki"),
        ("traits", {"item_model": "gpcm", "se": "robust"}, "muraki white wright", "samejima"),
        ("factors", {"k": 2, "rotation": "oblimin"}, "bartlett joreskog jennrich", "varimax"),
        ("factors", {"k": 2, "method": "paf", "rotation": "promax"}, "hendrickson", "joreskog"),
    ],
)
def test_the_methods_used_are_cited_and_listed(ratings, analysis, options, used, unused):
    found = lt.analyze(ratings, analysis, indicators="a:e", **options)

    english, chinese = (
        [block.text for block in manuscript(found, lang).blocks if isinstance(block, Reference)]
        for lang in ("en", "zh")
    )
    bracketed = re.split("[()]|; ", prose(found, "en"))
    cited = {key for key, work in WORKS.items() if work.citation("en") in bracketed}
    assert set(english) == {WORKS[key].entry("apa") for key in cited}
    assert {entry.partition("] ")[2] for entry in chinese} == {WORKS[k].entry("gb") for k in cited}
    assert cited >= set(used.split())
    assert unused not in cited


BLOCKS = [
    Paragraph(joined(["A (B)", citation("youden"), ".", citation("warm", "bakk", "lo")])),
    Table("t", "T", ["x"], [], joined(["C", citation("horn", "youden", "lo")])),
]


def test_numbers_follow_the_order_of_first_citation():
    first, table, _, *entries = with_references(BLOCKS, "zh", "gb")

    assert (first.text, table.note) == ("A (B)[1].[2-4]", "C[1,4-5]")
    assert runs(first.text)[1] == ("[1]", SUPERSCRIPT)
    assert [entry.text[:8] for entry in entries[:2]] == ["[1] YOUD", "[2] WARM"]


def test_authors_join_the_brackets_before_them_and_are_listed_by_name():
    first, _, _, *entries = with_references(BLOCKS, "en", "apa")

    assert first.text == "A (B; Youden, 1950). (Bakk & Vermunt, 2016; Lo et al., 2001; Warm, 1989)"
    assert [entry.text[:2] for entry in entries] == ["Ba", "Ho", "Lo", "Wa", "Yo"]


def test_every_source_is_a_work():
    text = "".join(entry["en"] + entry["zh"] for entry in catalogue().values())
    cited = ",".join(re.findall(r"\{cite:([\w,-]+)\}", text)).split(",")

    assert {*SOURCES.values(), *cited} <= set(WORKS)


def test_both_languages_cite_the_same_works():
    def cited(text):
        return set(",".join(re.findall(r"\{cite:([\w,-]+)\}", text)).split(","))

    assert [code for code, one in catalogue().items() if cited(one["en"]) != cited(one["zh"])] == []
