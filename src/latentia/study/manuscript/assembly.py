"""From an analysis's draft and its report to the manuscript."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from latentia.document.blocks import Block, Document, Heading, Paragraph
from latentia.document.citations import with_references
from latentia.document.house_style import copy_edited
from latentia.study.manuscript.draft import Advice, Draft, Section
from latentia.study.manuscript.limitations import limitations, other_warnings
from latentia.study.manuscript.methods import measures, participants
from latentia.study.manuscript.placement import with_exhibits
from latentia.study.report.view import View


def manuscript_document(view: View, draft: Draft, report: Document) -> Document:
    """``report`` is the supplement, and has every table and figure."""
    say, lang, style = view.say, view.say.lang, view.style
    methods = [
        Section(say("heading-participants"), [[*participants(view), *draft.sample]]),
        Section(say("heading-measures"), [[*draft.measures, *measures(view)]]),
        Section(say("heading-analysis"), draft.analysis),
    ]
    doubts = [Section("", [[*limitations(view, draft.moot), *draft.limitations]])]
    parts = {"methods": methods, "results": draft.results, "limitations": doubts}
    text = [
        block
        for number, (code, sections) in enumerate(parts.items(), 1)
        for block in _part(view, number, say(f"heading-{code}"), sections)
    ]
    blocks = with_references(with_exhibits(view, text, draft, report), lang, style)
    comments = [
        *say.each("manuscript-advice", "advice-design"),
        *_unplaced(parts.values()),
        *other_warnings(view, draft.moot),
    ]
    return copy_edited(Document(draft.title, "", lang, blocks, style, comments))


def _unplaced(parts: Iterable[Sequence[Section]]) -> Iterator[str]:
    """Advice on paragraphs that have no text."""
    for section in chain.from_iterable(parts):
        for paragraph in section.paragraphs:
            if not any(part and isinstance(part, str) for part in paragraph):
                yield from (part.text for part in paragraph if isinstance(part, Advice))


def _part(view: View, number: int, heading: str, sections: Sequence[Section]) -> Iterator[Block]:
    """Chinese journals number their headings."""

    def headed(label: str, text: str, level: int) -> Heading:
        numbered = view.say("numbered-heading", number=label, text=text)
        return Heading(numbered if view.style == "gb" or view.say.lang == "zh" else text, level)

    written = [(section.heading, list(_paragraphs(view, section))) for section in sections]
    written = [(subheading, paragraphs) for subheading, paragraphs in written if paragraphs]
    if written:
        yield headed(str(number), heading, 1)
    for index, (subheading, paragraphs) in enumerate(written, 1):
        if written[1:]:
            yield headed(f"{number}.{index}", subheading, 2)
        yield from paragraphs


def _paragraphs(view: View, section: Section) -> Iterator[Paragraph]:
    for paragraph in section.paragraphs:
        if text := view.say.prose(*(part for part in paragraph if isinstance(part, str))):
            yield Paragraph(text, [part.text for part in paragraph if isinstance(part, Advice)])
