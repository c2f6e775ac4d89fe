"""An entry applied to a column: its cells become scores, or one spelling of each category."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from latentia.data.codebook import words
from latentia.data.codebook.entry import Answer, Entry
from latentia.data.codebook.missing import are_missing, is_missing
from latentia.data.io.cells import as_text, is_number, parse

Meaning = float | str | None  # a score, a category, or no answer


def is_plain(column: pd.Series) -> bool:
    """Whether it holds numbers or dates, and no words."""
    return column.dtype.kind in "iufbmM"


def coded(entry: Entry, column: pd.Series, mark: str = ".") -> pd.Series:
    """Numbers wherever every answer has a score. Beside a word that has none, all stay words."""
    if (entry.kind in ("identifier", "text") and not entry.missing) or column.dtype.kind in "mM":
        return column
    if is_plain(column) and not any(answer.number != answer.value for answer in answers_of(entry)):
        if not (entry.missing or entry.is_transformed):
            return column
        values = column.to_numpy(float, na_value=np.nan)
        return _transformed(
            entry, np.where(are_missing(values, entry.missing), np.nan, values), column.index
        )
    places, distinct = pd.factorize(column)
    cells = [*map(_reader(entry, mark), distinct.tolist()), None]
    is_bare = entry.kind == "category" and not (entry.answers or entry.is_transformed or entry.unit)
    keeps_words = is_bare and not is_plain(column)
    if not keeps_words and not any(isinstance(cell, str) for cell in cells):
        return _transformed(entry, np.array(cells, float)[places], column.index)
    names = _words_by_score(entry.untransformed())
    texts = [None if cell is None else names.get(cell, as_text(cell)) for cell in cells]
    return pd.Series(np.array(texts, object)[places], column.index, object)


def meanings(entry: Entry, cells: Iterable[Any]) -> list[Meaning]:
    """The score or the category of each cell, before any reversal or bands."""
    return list(map(_reader(entry, "."), cells))


def lists(entry: Entry, text: str) -> bool:
    """Whether an answer has this value or label, in any spelling and with any number before it."""
    known = {
        words.spelling(as_text(said)) for a in entry.answers for said in (a.value, a.label or "")
    }
    return words.spelling(text) in known or words.spelling(words.bare(text)) in known


def as_words(entry: Entry, scores: pd.Series) -> pd.Series:
    """Coded scores as the file's own words again, in their order: the names of their categories."""
    if entry.bands or not (entry.is_worded and is_plain(scores)):
        return scores
    names = _words_by_score(entry)
    levels = np.unique(scores.dropna()).tolist()
    named = [names.get(score, as_text(score)) for score in levels]
    return scores.astype(pd.CategoricalDtype(levels, ordered=True)).cat.rename_categories(named)


def value_labels(entry: Entry) -> dict[float | str, str]:
    """What each coded value, and each word, is called."""
    if entry.bands:
        return dict(enumerate(band_labels(entry.bands), 1))
    labels: dict[float | str, str] = {}
    for answer in answers_of(entry):
        if answer.label and isinstance(answer.value, str):
            labels[answer.value] = answer.label
    for score, answer in reversed(_by_score(entry)):
        if answer.label or isinstance(answer.value, str):
            labels[score] = answer.label or str(answer.value)
    return labels


def answer_names(entry: Entry, as_scores: bool) -> list[str]:
    """For a reader: the bands, the scores with their words, or else the categories."""
    if entry.bands:
        return band_labels(entry.bands)
    if as_scores:
        scored = sorted(
            pair for pair in value_labels(entry).items() if not isinstance(pair[0], str)
        )
        return [f"{as_text(score)} = {label}" for score, label in scored]
    answers = [] if entry.is_scored else answers_of(entry)
    return list(dict.fromkeys(answer.label or as_text(answer.value) for answer in answers))


def band_labels(cuts: list[float]) -> list[str]:
    texts = [f"{cut:.10g}" for cut in cuts]
    return [
        f"< {texts[0]}",
        *(f"{low} – < {high}" for low, high in pairwise(texts)),
        f"≥ {texts[-1]}",
    ]


def answers_of(entry: Entry) -> list[Answer]:
    """The real answers. Those that share a label are merged, and count as the first of them."""
    first: dict[str, Answer] = {}
    answers = []
    for answer in entry.answers:
        if not _is_gap(answer, entry):
            leader = first.setdefault(answer.label, answer) if answer.label else answer
            answers.append(
                answer if leader is answer else answer.model_copy(update={"score": leader.number})
            )
    return answers


def is_recoded(entry: Entry) -> bool:
    """Whether any answer becomes another number, or another answer."""
    answers = answers_of(entry)
    labels = [answer.label for answer in answers if answer.label]
    is_rescored = any(a.number != a.value for a in answers if not isinstance(a.value, str))
    return entry.is_transformed or is_rescored or len(set(labels)) < len(labels)


def _code_of(answer: Answer) -> float | str | None:
    """What an export of codes holds for it."""
    if answer.score is None or not isinstance(answer.value, str):
        return answer.value
    return parts[0] if (parts := words.numbered(answer.value)) else None


def _is_gap(answer: Answer, entry: Entry) -> bool:
    """The code 9 also stands for "9. Other"."""
    said = {answer.value, _code_of(answer)} - {None}
    return any(is_missing(value, entry.missing) for value in said)


def _words_by_score(entry: Entry) -> dict[float | str, str]:
    return {score: as_text(answer.value) for score, answer in reversed(_by_score(entry))}


def _by_score(entry: Entry) -> list[tuple[float, Answer]]:
    scored = [(answer.number, answer) for answer in answers_of(entry) if answer.number is not None]
    if not (entry.reverse and entry.limits):
        return scored
    return [(sum(entry.limits) - score, answer) for score, answer in scored]


def _listed(entry: Entry) -> tuple[dict[Any, Meaning], dict[str, Meaning]]:
    """What the answers mean: by their values and codes, and by any spelling of their words.

    Another export of the same survey may hold the codes or the labels.
    """
    answers, leaders = answers_of(entry), {}
    is_scored = all(answer.number is not None for answer in answers)
    values: dict[Any, Meaning] = {answer.value: None for answer in entry.answers}
    for answer in answers:
        leader = leaders.setdefault(answer.label or id(answer), answer)
        values[answer.value] = answer.number if is_scored else as_text(leader.value)
    # Where a gap and a real answer share a code or a label, the later wins.
    ordered = sorted(entry.answers, key=lambda answer: values[answer.value] is not None)
    codes = {a.score if (code := _code_of(a)) is None else code: values[a.value] for a in ordered}
    loose = {words.spelling(a.label): values[a.value] for a in ordered if a.label}
    loose |= {words.spelling(as_text(a.value)): values[a.value] for a in ordered}
    return codes | values, loose


def _reader(entry: Entry, mark: str) -> Callable[[Any], Meaning]:
    exact, loose = _listed(entry)
    is_scored = not any(isinstance(meaning, str) for meaning in exact.values())
    are_codes = entry.kind != "category" or not entry.is_worded
    takes_numbers = is_scored and are_codes and bool(entry.kind or entry.answers)

    def scored(number: float) -> Meaning:
        return None if is_missing(number, entry.missing) else exact.get(number, number)

    def read(cell: Any) -> Meaning:
        text = as_text(cell)
        if not text or is_missing(cell, entry.missing, mark):
            return None
        if entry.kind in ("identifier", "text"):
            return text
        if text in exact:
            return exact[text]
        if is_number(cell, mark) and ((number := parse(cell, mark)) in exact or is_scored):
            return exact.get(number, number)
        if (key := words.spelling(text)) in loose:
            return loose[key]
        if loose and (key := words.spelling(words.bare(text))) in loose:
            return loose[key]
        if entry.unit and (amount := _amount(text, entry.unit, mark)) is not None:
            return scored(amount)
        if entry.others is not None:
            return exact.get(entry.others, entry.others) if entry.others else None
        if takes_numbers and (parts := words.numbered(text)):
            return scored(parts[0])
        return text

    return read


def _amount(text: str, unit: str, mark: str) -> float | None:
    """A stated ``unit`` need not be one that latentia knows."""
    if (parts := words.with_unit(text, mark)) and parts[1] == unit:
        return parts[0]
    number = words.spelling(text).removeprefix(unit := words.spelling(unit)).removesuffix(unit)
    return parse(number, mark) if is_number(number, mark) else None


def _transformed(entry: Entry, values: np.ndarray, index: pd.Index) -> pd.Series:
    if entry.reverse and entry.limits:
        values = sum(entry.limits) - values
    if entry.bands:
        values = np.where(
            np.isnan(values), np.nan, np.searchsorted(entry.bands, values, "right") + 1
        )
    return pd.Series(values, index)
