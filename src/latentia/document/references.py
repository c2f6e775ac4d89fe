"""The works that manuscripts cite, and their entries in APA 7 and GB/T 7714-2015."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from importlib.resources import files
from typing import Literal, NamedTuple
from urllib.parse import quote

import tomli

from latentia.messages import Language, say
from latentia.messages.marks import italic, joined

_GB_TYPES = {"article": "J", "book": "M", "chapter": "M", "proceedings": "C", "report": "R"}


class Work(NamedTuple):
    """A table of ``references.toml``. Each person is written as "Surname, I. N."."""

    kind: Literal["article", "book", "chapter", "proceedings", "report"]
    authors: Sequence[str]
    year: int
    title: str  # in sentence case
    journal: str = ""
    volume: str = ""
    issue: str = ""
    pages: str = ""  # a range with an en dash, or an article's number
    editors: Sequence[str] = ()
    book: str = ""  # that holds a chapter or a conference paper
    edition: str = ""  # such as "2nd"
    number: str = ""  # of a report, with its series
    place: str = ""
    publisher: str = ""
    doi: str = ""
    url: str = ""  # for APA, where there is no DOI; GB/T would want the day that it was read

    @property
    def order(self) -> tuple[list[tuple[str, str]], int, str]:
        """Sorts as APA's list does: letter by letter through the authors, then by year."""
        names = [(_letters(last), _letters(initials)) for last, initials in _split(self.authors)]
        return names, self.year, _letters(re.sub("^(A|An|The) ", "", self.title))

    def citation(self, lang: Language) -> str:
        """Such as "Lo et al., 2001"."""
        surnames = [surname for surname, _ in _split(self.authors)]
        code = f"report-cite-{min(len(surnames), 3)}"
        return say(code, lang, first=surnames[0], last=surnames[-1], year=self.year)

    def entry(self, style: Literal["apa", "gb"] = "apa") -> str:
        """The line in a reference list, without its number."""
        return _apa(self) if style == "apa" else _gb(self)


def _apa(work: Work) -> str:
    edition = work.edition and f"{work.edition} ed."
    if work.kind == "article":
        pages = work.pages if "–" in work.pages else f"Article {work.pages}"
        issue = work.issue and f"({work.issue})"
        source = joined([italic(f"{work.journal}, {work.volume}"), f"{issue}, {pages}"])
        parts = [work.title, source]
    elif work.book:
        editors = [f"{initials} {surname}" for surname, initials in _split(work.editors)]
        names = _series(editors, " & " if len(editors) == 2 else ", & ")
        edited = names and f"{names} ({'Eds.' if len(editors) > 1 else 'Ed.'}), "
        book = joined([f"In {edited}", italic(work.book), _aside(edition, f"pp. {work.pages}")])
        parts = [work.title, book, work.publisher]
    else:
        parts = [joined([italic(work.title), _aside(edition, work.number)]), work.publisher]
    link = f"https://doi.org/{quote(work.doi, safe='/():;')}" if work.doi else work.url
    opening = f"{_series(work.authors, ', & ')} ({work.year})."
    return joined(filter(None, [opening, *map(_stopped, parts), link]), " ")


def _gb(work: Work) -> str:
    title = f"{work.title}{work.number and f': {work.number}'}[{_GB_TYPES[work.kind]}]"
    if work.book:
        title += "//" + ". ".join(filter(None, [_gb_names(work.editors), work.book]))
    if work.kind == "article":
        source = f"{work.journal}, {work.year}, {work.volume}{work.issue and f'({work.issue})'}"
    else:
        source = f"{work.place.partition(',')[0] or '[S.l.]'}: {work.publisher}, {work.year}"
    source = f"{source}{work.pages and f': {work.pages}'}".replace("–", "-")
    edition, doi = work.edition and f"{work.edition} ed", work.doi and f"DOI:{work.doi}"
    return ". ".join(filter(None, [_gb_names(work.authors), title, edition, source, doi])) + "."


def _gb_names(people: Sequence[str]) -> str:
    names = [" ".join([last, *re.findall(r"\w+", initials)]) for last, initials in _split(people)]
    return ", ".join(names[:3]).upper() + (", et al" if len(names) > 3 else "")


def _split(people: Sequence[str]) -> list[list[str]]:
    """The surname and the initials of each."""
    return [person.split(", ") for person in people]


def _series(names: Sequence[str], before_last: str) -> str:
    return before_last.join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _aside(*details: str) -> str:
    return f" ({', '.join(filter(None, details))})" if any(details) else ""


def _stopped(text: str) -> str:
    return text if text.endswith((".", "?", "!")) else joined([text, "."])


def _letters(text: str) -> str:
    """Without case, accents, spaces or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))


class _Works(Mapping[str, Work]):
    """Reads the file when a work is first wanted."""

    @cached_property
    def _read(self) -> dict[str, Work]:
        text = files("latentia.document").joinpath("references.toml").read_text(encoding="utf-8")
        return {key: Work(**fields) for key, fields in tomli.loads(text).items()}

    def __getitem__(self, key: str) -> Work:
        return self._read[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._read)

    def __len__(self) -> int:
        return len(self._read)


WORKS = _Works()

# The source of each method. Browne's overview defines the other rotations.
SOURCES = {
    **dict.fromkeys(["1pl", "rasch"], "rasch"),
    **dict.fromkeys(["2pl", "3pl"], "birnbaum"),
    **dict.fromkeys(["graded", "1pl-graded"], "samejima"),
    "rasch-credit": "masters",
    "gpcm": "muraki",
    "eap": "mislevy",
    "map": "samejima",
    "single-factor": "podsakoff",
    "ml": "joreskog",
    "paf": "harman",
    "minres": "minres",
    "pca": "hotelling",
    "varimax": "varimax",
    "oblimin": "jennrich",
    **dict.fromkeys(["promax", "promax-r"], "hendrickson"),
    **dict.fromkeys(["quartimax", "equamax", "geomin", "target"], "browne"),
    "ica": "hyvarinen",
    "l1": "tibshirani",
    "ard": "tipping",
    "spike-slab": "mitchell",
}
