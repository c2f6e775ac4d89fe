"""What an analysis writes of its paper, before tables, figures and references are placed."""

from collections.abc import Sequence
from typing import NamedTuple

from latentia.document.blocks import Figure, Table


class Advice(NamedTuple):
    """For the author alone. It becomes a Word comment on its paragraph."""

    text: str


Sentences = list[str | Advice | None]  # a paragraph; None stands for one that does not apply


class Section(NamedTuple):
    """One with no sentences is left out."""

    heading: str
    paragraphs: Sequence[Sequence[str | Advice | None]]


class Draft(NamedTuple):
    """An analysis's part of a manuscript. The participants and the measures are added to it.

    Attributes
    ----------
    analysis
        The paragraphs of "Statistical analysis".
    exhibits
        The keys of the report's tables and figures that stand in the manuscript, if they are cited
        and the user does not move them. Any other is cited as a part of the supplement.
    versions
        Tables and figures as the manuscript prints them, where that differs from the report.
    sample, measures
        Sentences that end "Participants", and that begin "Measures".
    limitations
        Doubts besides those of the warnings, whose wording has a ``limitation`` for the purpose.
    moot
        The codes of warnings about results that the paper does not use. They are no limitations.
    """

    title: str
    analysis: Sequence[Sequence[str | Advice | None]]
    results: Sequence[Section]
    exhibits: Sequence[str]
    versions: Sequence[Table | Figure] = ()
    sample: Sequence[str | Advice | None] = ()
    measures: Sequence[str | Advice | None] = ()
    limitations: Sequence[str | Advice | None] = ()
    moot: Sequence[str] = ()
