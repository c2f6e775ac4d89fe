"""A chunk of a table as one matrix of floats, in which a word is a number that no answer has."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from latentia.data.arrays import Column, Floats, columns_of, has_answer
from latentia.data.chunked.tally import ENDS, Hashes
from latentia.data.predictors import category_name

WORDS = 1e300  # a word's number lies between this and its double, and follows from its spelling
KINDS = "number", "text", "category"  # where chunks differ, a column has the later


class Roles(NamedTuple):
    """The columns to read. A row without an answer to any of the ``indicators`` is left out."""

    indicators: Sequence[str]
    predictors: Sequence[str] = ()
    frequency: str | None = None
    sampling: str | None = None
    whole_people: bool = False  # whether a frequency must be a whole number
    outcomes: Sequence[str] = ()

    @property
    def background(self) -> list[str]:
        return list(dict.fromkeys([*self.predictors, *self.outcomes]))

    @property
    def variables(self) -> list[str]:
        return [*self.indicators, *self.background]

    @property
    def weights(self) -> list[str]:
        return [name for name in (self.frequency, self.sampling) if name is not None]


class Chunk(NamedTuple):
    """The rows that have an answer and a positive weight."""

    values: Floats
    weights: Floats
    frequency: Floats | None  # only where sampling weights hide it
    places: NDArray[np.int32]  # of those rows among all ``length``
    length: int
    empty: int  # rows without an answer
    people: float  # the total frequency
    squares: float  # of the people's weights
    kinds: NDArray[np.intp]
    orders: list[tuple[Any, ...]]  # of the categories of each column that has one
    words: dict[float, str]  # the highest of each column, which is all that a `ValueCounts` keeps
    bad_weight: tuple[int, str, str] | None  # the first such row, its column and the refusal

    @classmethod
    def of(cls, roles: Roles, frame: pd.DataFrame) -> "Chunk":
        words: dict[float, str] = {}
        columns = columns_of(frame[roles.variables])
        values = np.array([_as_numbers(column, words) for column in columns]).T
        answered = has_answer(values[:, : len(roles.indicators)])
        weights, frequency, bad_weight = np.ones(len(frame)), np.ones(len(frame)), None
        for name in roles.weights:
            given = _as_numbers(columns_of(frame[[name]])[0], {})
            sound = (given >= 0) & (given < WORDS)
            split = (np.floor(given) < given) & roles.whole_people & (name == roles.frequency)
            for code, bad in {"bad-weight": ~sound, "fractional-frequency": split}.items():
                if len(rows := np.flatnonzero(answered & (weights > 0) & bad)):
                    bad_weight = bad_weight or (int(rows[0]), name, code)
            weights = weights * np.where(sound, given, 0)
            frequency = weights if name == roles.frequency else frequency
        used = np.flatnonzero(answered & (weights > 0)).astype(np.int32)
        return cls(
            values if len(used) == len(frame) else np.asfortranarray(values[used]),
            weights[used],
            frequency[used] if roles.sampling else None,
            used,
            len(frame),
            int((~answered & (weights > 0)).sum()),
            float(frequency[used].sum()),
            float((weights[used] ** 2 / frequency[used]).sum()),
            np.array([KINDS.index(column.kind) for column in columns]),
            [column.order for column in columns],
            words,
            bad_weight,
        )

    def hashes(self) -> Hashes:
        """Equal for equal rows, and otherwise as good as random."""
        hashes = np.zeros(len(self.values), np.uint64)
        for column in self.values.T:
            hashes = pd.util.hash_array(hashes + column.view(np.uint64) + np.uint64(1))
        return hashes


def _as_numbers(column: Column, words: dict[float, str]) -> Floats:
    """With one pattern of bits for each value: no minus zero, and one kind of NaN."""
    values = column.values
    if column.kind != "number":
        codes, distinct = pd.factorize(values)
        names = np.array([category_name(cell) for cell in distinct] + [""], dtype=object)
        parsed = pd.to_numeric(np.r_[distinct.astype(str).astype(object), [""]], errors="coerce")
        parsed = np.where(np.isnan(parsed), pd.to_numeric(names, errors="coerce"), parsed)
        worded = np.isnan(parsed) & (names != "")
        parsed[worded] = WORDS * (1 + pd.util.hash_array(names[worded]) / 2.0**64)
        words |= sorted(zip(parsed[worded].tolist(), names[worded], strict=True))[-2 * ENDS :]
        values = parsed[codes]
    return np.where(np.isnan(values), np.nan, values + 0.0)
