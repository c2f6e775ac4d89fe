"""Citations in the text and the list of references, in APA 7 or by number as in GB/T 7714."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from latentia.document.blocks import Block, Heading, Reference, Style, marks, reworded
from latentia.document.references import WORKS
from latentia.messages import Language, say
from latentia.messages.marks import SUPERSCRIPT, Citation, Run, from_runs, joined, runs


def usual_style(lang: Language) -> Style:
    return "gb" if lang == "zh" else "apa"


def with_references(blocks: Sequence[Block], lang: Language, style: Style) -> list[Block]:
    """Spell out the citations, and end on a list of exactly what is cited."""
    citations = (mark for block in blocks for mark in marks(block, Citation))
    cited = list(dict.fromkeys(key for citation in citations for key in citation.works))
    if not cited:
        return list(blocks)

    def spelled(text: str) -> str:
        found: list[Run] = []
        for piece, mark in runs(text):
            if not isinstance(mark, Citation):
                found.append((piece, mark))
            elif style == "gb":
                found.append((_numbers(cited.index(key) + 1 for key in mark.works), SUPERSCRIPT))
            else:
                _add_authors(found, mark.works, lang)
        return from_runs(found)

    entries = [WORKS[key].entry(style) for key in (cited if style == "gb" else _sorted(cited))]
    if style == "gb":
        entries = [joined([f"[{number}] ", entry]) for number, entry in enumerate(entries, 1)]
    heading = Heading(say("report-heading-references", lang))
    return [*(reworded(block, spelled) for block in blocks), heading, *map(Reference, entries)]


def _sorted(keys: Iterable[str]) -> list[str]:
    return sorted(keys, key=lambda key: WORKS[key].order)


def _numbers(numbers: Iterable[int]) -> str:
    """Such as [1,4-6]."""
    rising = enumerate(sorted(set(numbers)))
    spans = ([n for _, n in span] for _, span in groupby(rising, lambda pair: pair[1] - pair[0]))
    return f"[{','.join(f'{s[0]}-{s[-1]}' if s[1:] else str(s[0]) for s in spans)}]"


def _add_authors(found: list[Run], works: Sequence[str], lang: Language) -> None:
    """Brackets never stand back to back, so a citation joins any that have just closed."""
    opening, between, closing = "（；）" if lang == "zh" else (" (", "; ", ")")
    if found and found[-1][0].endswith(closing):
        found[-1], opening = (found[-1][0].removesuffix(closing), found[-1][1]), between
    authors = between.join(WORKS[key].citation(lang) for key in _sorted(works))
    found.append((opening + authors + closing, None))
