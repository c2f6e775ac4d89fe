"""What is checked when a column is first used. One that no analysis touches never stops a run."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from latentia.data.codebook import words
from latentia.data.codebook.batteries import in_likely_order
from latentia.data.codebook.coding import answers_of, lists
from latentia.data.codebook.draft import Tally
from latentia.data.codebook.entry import Answer, Entry
from latentia.data.codebook.missing import is_missing, real_answer, standing
from latentia.data.io.cells import as_text, is_number, parse
from latentia.data.limits import FEW_VALUES
from latentia.data.overview import ADDRESS
from latentia.messages import DataError, Finding
from latentia.messages.stops import stop

SMALLEST_POOL = 5  # people; a smaller "Other" would tell as much of them as their own words
SERIAL_DIGITS = 4  # a longer number is one that others know its owner by
OTHER = "Other", "其他"


def numbers_in(tally: Tally, mark: str) -> Tally:
    """The part of a column's tally that is numbers, also where they are held as text."""
    if tally.index.dtype.kind in "iuf":
        return tally
    numeric = tally[[is_number(cell, mark) for cell in tally.index]]
    return numeric.groupby(np.array([parse(cell, mark) for cell in numeric.index])).sum()


def standings(
    codes: Sequence[float], tallies: Mapping[str, Tally]
) -> dict[float, dict[str, str | None]]:
    """Each code's `standing` in each column, among the values that are no codes."""

    def place(code: float, tally: Tally) -> str | None:
        others = [other for other in codes if other != code]
        return standing(code, tally.drop(others, errors="ignore")) if code in tally.index else None

    return {code: {name: place(code, tally) for name, tally in tallies.items()} for code in codes}


def refuse_real_answers(
    name: str, places: Mapping[float, Mapping[str, str | None]], tallies: Mapping[str, Tally]
) -> None:
    """Stop at a code for all columns that is an ordinary value in this one.

    ``tallies`` are of the columns that hold any code, with empty ones in between, and ``places``
    are the codes' `standings` in them.
    """
    for code, place in places.items():
        if (where := place[name]) in (None, "apart"):
            continue
        apart = [column for column in tallies if place[column] == "apart"]
        # A 6 just above 1 to 5 is a code in every item, unless it stands apart in some.
        if where == "among" or apart:
            found = real_answer(name, code, round(tallies[name][code]), apart, list(tallies))
            stop(DataError(found.code, **found.values))


def refuse_outside(entry: Entry, values: pd.Series) -> None:
    """``values`` are scored, but neither reversed nor cut into bands."""
    if entry.limits and values.dtype.kind in "iuf":
        low, high = entry.limits
        if len(outside := values[(values < low) | (values > high)]):
            cell = {"row": int(outside.index[0]) + 1, "value": float(outside.iloc[0])}
            raise DataError("outside-limits", column=entry.variable, low=low, high=high, **cell)


def refuse_words(entry: Entry, tallies: Mapping[str, Tally], mark: str) -> None:
    """Stop at words that have no scores, with all those of the columns that share any.

    ``tallies`` are of the coded columns that are still text. A slip among numbers is left to the
    refusal that names its row.
    """
    name = entry.variable
    if name not in tallies or (entry.kind not in ("category", "ordered") and not entry.answers):
        return
    worded = {
        column: {t for t in map(as_text, tally.index) if not is_number(t, mark)}
        for column, tally in tallies.items()
    }
    if not worded[name]:
        return
    if scored := {answer.value for answer in entry.answers if answer.number is not None}:
        unknown = sorted(worded[name] - scored)
        raise DataError("unknown-answer", column=name, value=unknown[0][:40])
    alike = [c for c, texts in worded.items() if 2 * len(texts & worded[name]) > len(texts) > 0]
    texts = sorted({as_text(cell) for column in alike for cell in tallies[column].index})
    if len(texts) <= FEW_VALUES and not any(map(ADDRESS.search, texts)):
        texts = in_likely_order(texts)
        raise DataError("unknown-words", column=name, words=texts, typed=" < ".join(texts))


def refuse_untransformable(entry: Entry, values: pd.Series, mark: str) -> None:
    """Only numbers can be reversed or cut into bands. ``values`` are coded."""
    texts = values.dropna().map(as_text).drop_duplicates()
    scored = {answer.value for answer in entry.answers if answer.number is not None}
    unscored = texts[[text not in scored and not is_number(text, mark) for text in texts]]
    if len(unscored := unscored if len(unscored) else texts):
        cell = {"row": int(unscored.index[0]) + 1, "value": unscored.iloc[0][:40]}
        raise DataError("codebook-no-numbers", column=entry.variable, **cell)


def unanswered(entry: Entry, tally: Tally, declared: Collection[float | str]) -> dict[str, float]:
    """How many gave each answer that was left out for what it says, such as "Don't know"."""
    labels = {answer.value: answer.label for answer in entry.answers if answer.label}
    counts: dict[str, float] = {}
    for cell, count in tally.items():
        text = labels.get(cell) or (cell if isinstance(cell, str) else "")
        said = words.bare(text)
        is_left_out = is_missing(cell, entry.missing) and not is_missing(cell, list(declared))
        if count and is_left_out and (words.is_unanswered(said) or words.is_evasive(said)):
            counts[said] = counts.get(said, 0) + count
    return counts


def spellings(entry: Entry, tally: Tally) -> list[str]:
    """An answer that was spelt in several ways, in those ways."""
    exact = {answer.value for answer in entry.answers}
    listed = {words.spelling(text): text for text in exact if isinstance(text, str)}
    for text in map(as_text, tally.index[tally > 0]):
        if text not in exact and (usual := listed.get(words.spelling(text))):
            return [usual, text]
    return []


def own_answers(entry: Entry, tally: Tally, chosen: Iterable[Any]) -> list[str]:
    """Those of the ``chosen`` cells that tell of one person: own words, or a long number in a
    column where everybody has another. ``tally`` is of all cells."""
    if tally.index.dtype.kind in "iuf":
        texts = map(as_text, chosen) if (tally <= 1).mean() > 0.9 else ()
        return [text for text in texts if text[SERIAL_DIGITS:] and text.isdigit()]
    single = set(tally.index[tally < 2])
    own = (as_text(c) for c in chosen if c in single or words.is_write_in(as_text(c)))
    telling = (text for text in own if text[SERIAL_DIGITS if is_number(text) else 0 :])
    return [text for text in telling if not lists(entry, text)]


def pooled(
    entry: Entry, tally: Tally, stated: Collection[float | str]
) -> tuple[Entry, list[Finding]]:
    """A category of words, without those that single people wrote. ``tally`` is of coded cells."""
    counts = {as_text(cell): count for cell, count in tally.items() if count}
    worded = {text for text in counts if not is_number(text)}
    # A number among words may be somebody's telephone.
    among_words = 2 * sum(map(counts.__getitem__, worded)) > sum(counts.values())
    rare = [
        text
        for text, count in counts.items()
        if (count < 2 or words.is_write_in(text)) and (among_words or text in worded)
        if text not in stated and text != entry.others
    ]
    if not rare:
        unlisted = [Answer(value=text) for text in counts if worded and not lists(entry, text)]
        return entry.having(answers=[*entry.answers, *unlisted]), []
    common, people = (
        [text for text in counts if text not in rare],
        sum(map(counts.__getitem__, rare)),
    )
    other = next(filter(words.is_other, common), "")
    if not other and people >= SMALLEST_POOL:
        other = OTHER[
            not "".join(common).isascii() and any("一" <= c <= "鿿" for c in "".join(common))
        ]
    labelled = {answer.value: answer for answer in answers_of(entry)}
    kept = [answer for value, answer in labelled.items() if value in stated or value in common]
    kept += [Answer(value=text) for text in common if text not in labelled]
    evidence = {"column": entry.variable, "count": round(people), "other": other}
    finding = Finding("write-ins-pooled" if other else "write-ins-left-out", evidence)
    return entry.having(answers=kept, others=other), [finding]
