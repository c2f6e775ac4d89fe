"""What single answers say: non-answers, write-ins, numbered words and numbers with units."""

import re
from collections.abc import Collection, Iterable
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any
from unicodedata import normalize

import tomli

from latentia.data.io.cells import is_number, parse

_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans("￥−", "¥-")
_CIRCLED = {ord("①") + i: f"({i + 1})" for i in range(20)}
_NUMBER, _WORDS = r"(?P<number>[-+]?\d{1,3})\s*分?", r"(?P<words>[^\W\d].*?)"
_NUMBERED = [
    re.compile(form, re.DOTALL)
    for form in (
        rf"{_NUMBER}\s*[-–—.、:=]+\s*{_WORDS}",
        rf"{_NUMBER}(?:\s*[、=]|[.:]\s)\s*(?P<words>(?![\d、]+$)\S.*?)",  # also before an amount
        rf"[(\[]?{_NUMBER}[)\]]\s*(?P<words>\S.*?)",
        rf"{_NUMBER}\s*\({_WORDS}\)",
        rf"{_WORDS}\s*[(\[]{_NUMBER}[)\]]",
        rf"{_WORDS}\s*=\s*{_NUMBER}",
        r"(?P<number>\d{1,2})\s*分(?P<words>)",
    )
]
_UNMARKED = [re.compile(rf"{_NUMBER}\s*{_WORDS}"), re.compile(rf"{_WORDS}[\s:-]*?{_NUMBER}")]
_DATE_OR_COMPOUND = re.compile(
    r"(?i)\d+[-. ]+(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\b.*"
    r"|\d+-(year|month|week|day|hour|minute|point|star|person|bed|room|time)s?\b.*"
)
_LETTERED = re.compile(r"[(（]?[A-L]\s*[.．、)）:：]\s*(\S.*)")
_WITH_UNIT = re.compile(r"(-?)([^\d\s.,-]{0,3})\s*(-?[\d.,]+)\s*(?![GMS]$)(\D*)")  # not 4G
_CHINESE, _ENGLISH = r"[\u4e00-\u9fff]+", r"([a-z][a-z ,]+?)"
_BILINGUAL = re.compile(rf"{_CHINESE}/?{_ENGLISH}|{_ENGLISH}/?{_CHINESE}")
_remembered = lru_cache(maxsize=8192)  # the columns of a survey repeat a few answers


@cache
def lexicon() -> dict[str, Any]:
    return tomli.loads(
        (files(__name__.rpartition(".")[0]) / "lexicon.toml").read_text(encoding="utf-8")
    )


@cache
def listed(key: str) -> frozenset[str]:
    return frozenset(lexicon()[key].split("|"))


@_remembered
def spelling(text: str) -> str:
    """Equal for two texts that differ only in case, width or spaces. "1 2" is not "12"."""
    spaced = " ".join(normalize("NFC", text).translate(_NARROW).lower().split())
    return re.sub(r"(?<!\d) | (?!\d)", "", spaced)


@_remembered
def gist(text: str) -> str:
    """The text as the lexicon would hold it. Of "同意 Agree" that is the English."""
    text = re.sub(r"['’‘`´]", "", normalize("NFKC", text).lower().translate(_simplified()))
    text = " ".join(re.sub(r"(?<=[a-z])[-_](?=[a-z])", " ", text).split())
    text = re.sub(r" ?([/\u4e00-\u9fff]) ?", r"\1", text).rstrip(".。!")
    return halves[1] or halves[2] if (halves := _BILINGUAL.fullmatch(text)) else text


def written_like(word: str, texts: Iterable[str]) -> str:
    """A word of the lexicon, in the script of the ``texts``."""
    if any(text != text.translate(_simplified()) for text in texts):
        return word.translate(str.maketrans(lexicon()["simplified"], lexicon()["traditional"]))
    return word.capitalize()


@_remembered
def is_unanswered(text: str) -> bool:
    """Whether it says "Don't know", "Refused" or "Not applicable", or several such things."""
    said = gist(text)
    parts = {part.strip(" )") for part in re.split(r"[/,、(或]| or ", said.replace("n/a", "dk"))}
    firm = listed("unanswered")
    return bool(parts & firm) and parts <= firm | listed("unsure") | listed("aside")


def is_evasive(text: str) -> bool:
    """Whether it is no answer beside a rating or numbers, as "Not sure" and "NA" are."""
    return gist(text) in listed("unsure") or gist(text) in listed("aside")


def non_answers(texts: Collection[str]) -> list[str]:
    """Those of a column's ``texts`` that are no answers. Beside 知道, 不知道 is one."""
    suspects = [text for text in texts if len(text) < 60 and is_unanswered(bare(text))]

    def is_answer(suspect: str) -> bool:
        cues = lexicon()["answer_beside"].get(gist(bare(suspect)))
        others = (gist(text) for text in texts if text not in suspects and len(text) < 30)
        return bool(cues) and any(re.search(cues, other) for other in others)

    return [text for text in suspects if not is_answer(text)]


def is_other(text: str) -> bool:
    """Whether it is the bare choice "Other"."""
    return _beyond_other(text) == ""


def is_write_in(text: str) -> bool:
    """Whether it is "Other", or any choice with a blank, with the respondent's own words."""
    return bool(_beyond_other(text) or re.search("〖.+〗", text))


@_remembered
def numbered(text: str) -> tuple[float, str] | None:
    """The number and the words of "3.有时", "5 - Very much" or "Always (7)". "3分" has no words."""
    narrow = text.translate(_NARROW)
    if _DATE_OR_COMPOUND.fullmatch(plain := narrow.translate(_CIRCLED)):
        return None
    for form in (*_NUMBERED, *_UNMARKED):
        # Without a mark between them, only the words tell "5 Always" from "5 children".
        if (match := form.fullmatch(plain)) and (form in _NUMBERED or rates(match["words"])):
            start = narrow.find(match["words"])
            return float(match["number"]), text[start : start + len(match["words"])].strip()
    return None


def lettered(text: str) -> str | None:
    """The words of "A.从不"."""
    return match[1] if (match := _LETTERED.fullmatch(text)) else None


def bare(text: str) -> str:
    """An answer without its number or letter."""
    return (parts[1] if (parts := numbered(text)) else lettered(text)) or text


def with_unit(text: str, mark: str = ".") -> tuple[float, str] | None:
    """The number and the unit of "40%", "$55,000" or "19岁". A unit has one name, however spelt."""
    if not (match := _WITH_UNIT.fullmatch(text.translate(_NARROW))):
        return None
    number, unit = match[1] + match[3], _units().get(gist(match[2] + match[4]))
    return (parse(number, mark), unit) if unit and is_number(number, mark) else None


def is_implied(unit: str) -> bool:
    """Whether a bare number beside numbers with this unit means the same."""
    return any(row.startswith(f"{unit}|") or row == unit for row in lexicon()["units"]["implied"])


@cache
def _simplified() -> dict[int, int]:
    return str.maketrans(lexicon()["traditional"], lexicon()["simplified"])


@cache
def _units() -> dict[str, str]:
    rows = (row.split("|") for rows in lexicon()["units"].values() for row in rows)
    return {name: names[0] for names in rows for name in names}


def _beyond_other(text: str) -> str | None:
    """What was typed after "Other:" or "Other (please specify)"."""
    match = _other_form().fullmatch(gist(bare(text)))
    return (match[1] or match[2] or "").strip(" :_-〖〗") if match else None


@cache
def _other_form() -> re.Pattern[str]:
    request = rf"[ ,(-]*(?:please |请)?(?:{lexicon()['specify']})\)?"
    return re.compile(rf"(?:{lexicon()['other']})(?:{request}(.*)| ?([:〖_].*))?")


def rates(text: str) -> bool:
    """Whether it is worded as the answers of rating scales are."""
    return bool(_rating_form().fullmatch(gist(text)))


@cache
def _rating_form() -> re.Pattern[str]:
    book = lexicon()
    rows = [*book["degrees"], *book["denials"], book["middle"], book["unsure"], book["unanswered"]]
    rows += [row for ladder in book["ladders"] for row in ladder]
    rows += [row for fixed in book["fixed"] for row in fixed["answers"]]
    rows += [f"{pole}|dis{pole}|un{pole}|不{pole}|{other}" for pole, other in book["poles"].items()]
    # "20多" is an amount, and "2 y" an age.
    forms = {form for row in rows for form in row.split("|")} - {"", "{}", "多", "y", "n", "几天"}
    return re.compile("|".join([*forms, "neither .+"]).replace("{}", r"\D+"))
