import re
from collections import Counter
from itertools import pairwise

import pytest

from latentia.document.references import WORKS, Work
from latentia.messages.marks import runs

PEOPLE = ["Ames, A. B.", "van Berg, C.", "Côté, J.-Y.", "Dunn, D."]
PRESS = {"place": "Leeds", "publisher": "Hill Press"}
JOURNAL = {"journal": "Tests", "volume": "7"}
INSIDE = {"book": "Scales", "pages": "3–9", "publisher": "Hill Press"}

# A work, its APA entry with the italics between asterisks, and its GB/T entry.
ENTRIES = [
    (
        Work("article", PEOPLE, 2001, "On fit", **JOURNAL, issue="2–3", pages="3–9", doi="10.1/x"),
        "Ames, A. B., van Berg, C., Côté, J.-Y., & Dunn, D. (2001). On fit. *Tests, 7*(2–3), 3–9. "
        "https://doi.org/10.1/x",
        "AMES A B, VAN BERG C, CÔTÉ J Y, et al. On fit[J]. Tests, 2001, 7(2-3): 3-9. DOI:10.1/x.",
    ),
    (
        Work("article", PEOPLE[:3], 2001, "Does it fit?", **JOURNAL, pages="1034"),
        "Ames, A. B., van Berg, C., & Côté, J.-Y. (2001). Does it fit? *Tests, 7*, Article 1034.",
        "AMES A B, VAN BERG C, CÔTÉ J Y. Does it fit?[J]. Tests, 2001, 7: 1034.",
    ),
    (
        Work("book", PEOPLE[:2], 2001, "On fit", edition="2nd", **PRESS),
        "Ames, A. B., & van Berg, C. (2001). *On fit* (2nd ed.). Hill Press.",
        "AMES A B, VAN BERG C. On fit[M]. 2nd ed. Leeds: Hill Press, 2001.",
    ),
    (
        Work("chapter", PEOPLE[:1], 2001, "On fit", editors=PEOPLE[2:], **INSIDE, place="Leeds"),
        "Ames, A. B. (2001). On fit. In J.-Y. Côté & D. Dunn (Eds.), *Scales* (pp. 3–9). "
        "Hill Press.",
        "AMES A B. On fit[M]//CÔTÉ J Y, DUNN D. Scales. Leeds: Hill Press, 2001: 3-9.",
    ),
    (
        Work("chapter", PEOPLE[:1], 2001, "On fit", editors=PEOPLE[3:], **INSIDE, edition="3rd"),
        "Ames, A. B. (2001). On fit. In D. Dunn (Ed.), *Scales* (3rd ed., pp. 3–9). Hill Press.",
        "AMES A B. On fit[M]//DUNN D. Scales. 3rd ed. [S.l.]: Hill Press, 2001: 3-9.",
    ),
    (
        Work("proceedings", PEOPLE[:1], 2001, "On fit", **INSIDE, place="Leeds"),
        "Ames, A. B. (2001). On fit. In *Scales* (pp. 3–9). Hill Press.",
        "AMES A B. On fit[C]//Scales. Leeds: Hill Press, 2001: 3-9.",
    ),
    (
        Work("report", PEOPLE[:1], 2001, "On fit", number="Report 8", **PRESS, url="https://a.b"),
        "Ames, A. B. (2001). *On fit* (Report 8). Hill Press. https://a.b",
        "AMES A B. On fit: Report 8[R]. Leeds: Hill Press, 2001.",
    ),
]
NEEDED = {
    "article": ["journal", "volume", "pages"],
    "book": ["place", "publisher"],
    "chapter": ["editors", "book", "pages", "place", "publisher"],
    "proceedings": ["book", "pages", "place", "publisher"],
    "report": ["place", "publisher"],
}


def starred(text):
    return "".join(f"*{part}*" if slanted else part for part, slanted in runs(text))


@pytest.mark.parametrize(("work", "apa", "gb"), ENTRIES)
def test_each_kind_of_work_is_written_in_both_styles(work, apa, gb):
    assert starred(work.entry()) == apa
    assert starred(work.entry("gb")) == gb


def test_angle_brackets_in_a_doi_are_escaped_only_in_a_link():
    assert "(1950)3:1%3C32::AID-CNCR2820030106%3E3.0.CO;2-3" in WORKS["youden"].entry()
    assert "(1950)3:1<32::AID-CNCR2820030106>3.0.CO;2-3" in WORKS["youden"].entry("gb")


def test_a_citation_names_up_to_two_authors():
    cited = [WORKS[key].citation("en") for key in ["horn", "bock", "lo"]]

    assert cited == ["Horn, 1965", "Bock & Aitkin, 1981", "Lo et al., 2001"]


def test_works_sort_as_in_an_apa_list():
    listed = [
        (["Brown, Z."], 2001, "Fit"),  # nothing comes before something
        (["Browne, M."], 1990, "The fit"),
        (["Browne, M."], 1990, "Scales"),
        (["Browne, M."], 2001, "Fit"),
        (["Browne, M.", "Ames, A."], 1999, "Fit"),  # one author comes before several
        (["Browne, M.", "Dunn, D."], 1980, "Fit"),
        (["Browne, N."], 1970, "Fit"),
        (["Jöreskog, K."], 2001, "Fit"),
        (["Joyce, A."], 2001, "Fit"),
        (["van Berg, C."], 2001, "Fit"),
        (["Vermunt, J."], 2001, "Fit"),
    ]
    works = [Work("book", *fields) for fields in listed]

    assert all(first.order < second.order for first, second in pairwise(works))


def test_every_work_is_whole():
    for key, work in WORKS.items():
        assert all(getattr(work, field) for field in NEEDED[work.kind]), key
        for person in [*work.authors, *work.editors]:
            assert re.fullmatch(r"[^,]+, \w\.([ -]\w\.)*", person), key
        assert re.fullmatch(r"(\w+(–\w+)?)?", work.pages), key
        assert re.fullmatch(r"(10\.\d{4,}/\S+\w)?", work.doi), key
        assert not work.title.endswith("."), key


def test_no_two_works_are_cited_alike_or_share_a_doi():
    marks = Counter(mark for work in WORKS.values() for mark in [work.citation("en"), work.doi])

    assert [mark for mark, count in marks.items() if mark and count > 1] == []


def test_the_file_is_in_order_of_key():
    assert list(WORKS) == sorted(WORKS, key=str.casefold)
