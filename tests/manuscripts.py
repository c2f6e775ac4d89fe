"""What every manuscript must be like, whatever its analysis."""

import re
from math import isclose

from latentia import __version__
from latentia.document.blocks import (
    Compound,
    Figure,
    Heading,
    Number,
    Paragraph,
    Reference,
    Table,
    marks,
    plain,
)
from latentia.messages import say
from latentia.messages.marks import SUPERSCRIPT, CrossReference, runs
from latentia.study.outputs import document_of, manuscript_of

SHOP_TALK = re.compile(
    r"--[a-z]|[a-z]_[a-z]|\.(json|csv|toml|docx|xlsx)|⟨|\(s\)|\b(nan|inf|gates?|Warning)\b"
    r"|\bNone\b(?! of)"
    r"|(al|ar|ard|im|or)is(ation|ed|ing)\b|[Aa]nalys(ed|ing)"
    r"|(fav|havi|ighb)our|[Cc]entre|ikelihood-ratio test"
    r"|[Tt]he researcher|门控|警告|被试|用户|请|研究者|\) \(|）（"
    r"|(?<!et al)[.,。，] ?[.,。，](?!\d)"
)
# Levels and conventions, which are no results.
CONSTANTS = re.compile(
    rf"{re.escape(__version__)}|9[05]%|40%|(?<![\d.])5%|(?<![\d.])0?\.05(?!\d)"
    r"|[(（][^()（）]*\d{4}[ab]?[)）]"
)


def manuscript(results, lang=None):
    return manuscript_of(results, document_of(results, lang or results.settings.lang))


def prose(results, lang=None):
    """The manuscript's running text."""
    blocks = manuscript(results, lang).blocks
    return " ".join(block.text for block in blocks if type(block) is Paragraph)


def check_manuscript(results, own_words=(), constants=()):
    """In both languages. ``own_words`` are the user's, such as a column called "a_b"."""
    for lang in ("en", "zh"):
        report = document_of(results, lang)
        paper = manuscript_of(results, report)
        _check_words(paper, own_words)
        _check_places(paper)
        _check_numbers(paper, report, [*own_words, *constants])


def _without(text, words):
    for word in sorted(words, key=len, reverse=True):
        text = text.replace(word, "□")
    return text


def _check_words(paper, own_words):
    for block in paper.blocks:
        assert isinstance(block, Heading | Paragraph | Table | Figure)
        texts = [block.title, block.note] if isinstance(block, Table | Figure) else [block.text]
        texts += block.header if isinstance(block, Table) else []
        for text in () if isinstance(block, Reference) else texts:
            assert not (found := SHOP_TALK.search(_without(text, own_words))), (found[0], text)


def _check_places(paper):
    """Each exhibit follows the paragraph that first cites it."""
    cited, last = set(), set()
    for block in paper.blocks:
        if isinstance(block, Table | Figure):
            assert block.key in last, block.key
        else:
            last = {mark.key for mark in marks(block, CrossReference)} - cited
            cited |= last


def _numbers(exhibit):
    def parts(cell):
        if isinstance(cell, Compound):
            return [number for part in cell.parts for number in parts(part)]
        if isinstance(cell, str):
            return [mark for _, mark in runs(cell) if isinstance(mark, Number)]
        return [cell] if isinstance(cell, Number) else []

    return [number for cell in _cells(exhibit) for number in parts(cell)]


def _cells(exhibit):
    if not isinstance(exhibit, Table):
        return [getattr(exhibit, "note", None) or getattr(exhibit, "text", "")]
    return [*exhibit.header, *(cell for row in exhibit.rows for cell in row), exhibit.note]


def _is_in(number, others):
    """The same value at full precision, and the same decimals. A difference may change its sign."""
    return any(
        isclose(abs(number.value), abs(other.value), rel_tol=1e-9)
        and (number.spec, number.is_bounded) == (other.spec, other.is_bounded)
        for other in others
    )


def _check_numbers(paper, report, allowed):
    """A result must be in a table that its section cites; if it cites none, in the report."""
    exhibits, sections, is_result = report.exhibits | paper.exhibits, [], False
    for block in paper.blocks:
        if isinstance(block, Heading):
            if block.level == 1:
                is_result = block.text.endswith(say("report-heading-results", paper.lang))
            sections.append((is_result, []))
        elif type(block) is Paragraph:
            sections[-1][1].append(block)

    for is_result, paragraphs in sections:
        keys = {mark.key for block in paragraphs for mark in marks(block, CrossReference)}
        tables = (
            [exhibits[key] for key in keys]
            if is_result and keys
            else [*exhibits.values(), *report.blocks]
        )
        numbers = [number for table in tables for number in _numbers(table)]
        printed = " ".join(plain(cell) for table in tables for cell in _cells(table))
        counts = set(re.findall(r"\d+(?:\.\d+)?", re.sub(r"(?<=\d),(?=\d{3})", "", printed)))
        for paragraph in paragraphs:
            for number in marks(paragraph, Number):
                assert _is_in(number, numbers), (number, paragraph.text)
            if is_result:
                _check_unmarked(paragraph, allowed, counts)


def _check_unmarked(paragraph, allowed, counts):
    """Only counts and degrees of freedom may be mere text, and large ones must be in a table."""
    kinds = Number | CrossReference
    pieces = (
        "□" if isinstance(m, kinds) or m == SUPERSCRIPT else t for t, m in runs(paragraph.text)
    )
    text = CONSTANTS.sub("□", _without("".join(pieces), allowed))
    for figure in re.findall(r"\.?\d(?:[\d,.]*\d)?%?", text):
        whole = figure.replace(",", "")
        assert whole.isdecimal(), (figure, paragraph.text)
        assert int(whole) <= 20 or whole in counts, (figure, paragraph.text)
