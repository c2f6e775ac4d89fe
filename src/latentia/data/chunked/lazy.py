"""Tables that are never in memory as a whole, and are worked through a chunk at a time."""

import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import copy
from dataclasses import replace
from functools import reduce
from itertools import islice
from tempfile import TemporaryFile, gettempdir
from typing import IO, Any, Protocol, Self, TypeVar
from weakref import finalize

import pandas as pd

from latentia.data.columns import select_columns
from latentia.data.source import CHUNK
from latentia.messages import FileError, LatentiaError
from latentia.messages.context import Progress

CHUNK_ROWS, CHUNK_CELLS = 2**16, 2**20
SIDE_BY_SIDE = 8  # chunks that are in memory together

Result = TypeVar("Result")
Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]  # `map`, on several cores


class Parts(Protocol):
    """What was made of each chunk of a table, kept for many passes."""

    def reduce(
        self, work: Callable[..., Result], merge: Callable[[Result, Result], Result], *beside: Any
    ) -> Result:
        """Apply ``work`` to each part, and merge the results in the table's order.

        It is also given the same chunk's part of each of those ``beside``, which these have `kept`.
        """
        ...

    def kept(self, work: Callable[..., Any], *beside: Any) -> "Parts":
        """What ``work`` makes of each part, for as long as the result is in use."""
        ...


class LazyTable(ABC):
    """``header`` has all the columns and no rows; ``columns`` are those that were chosen."""

    def __init__(self, header: pd.DataFrame) -> None:
        self.header, self.columns = header, list(header.columns)
        self.progress: Progress = lambda stage, done, total: None

    def __getitem__(self, selectors: str | Sequence[str]) -> Self:
        """The same rows with some columns, chosen by name, range or pattern."""
        chosen = copy(self)
        chosen.columns = select_columns(self.header, selectors)
        return chosen

    @abstractmethod
    def frames(self, columns: Sequence[str]) -> Iterator[pd.DataFrame]:
        """The chunks in order, with any of the header's columns."""

    def map(
        self, work: Callable[[pd.DataFrame], Result], columns: Sequence[str]
    ) -> Iterator[Result]:
        """Apply ``work`` to each chunk, in order."""
        return in_order(attempt(work, frame) for frame in self.frames(columns))

    @contextmanager
    def kept(
        self, work: Callable[[pd.DataFrame], Any], columns: Sequence[str], mapper: Mapper
    ) -> Generator[Parts]:
        """Read the table once, and keep what ``work`` makes of each chunk."""
        # The system deletes this file even if the process is killed.
        with TemporaryFile() as file:
            yield Spool(file, self.map(work, columns), mapper, self.progress)


class Spool:
    """Parts in a temporary file, which is far quicker to read again than CSV or Parquet."""

    def __init__(
        self, file: IO[bytes], parts: Iterable[Any], mapper: Mapper, progress: Progress
    ) -> None:
        self.file, self.mapper, self.progress, self.count = file, mapper, progress, 0
        for part in parts:
            try:
                pickle.dump(part, file, pickle.HIGHEST_PROTOCOL)
                file.flush()
            except OSError as error:
                raise FileError("large-no-room", folder=gettempdir()) from error
            self.count += 1

    def reduce(
        self, work: Callable[..., Result], merge: Callable[[Result, Result], Result], *beside: Any
    ) -> Result:
        return reduce(merge, self._results(work, beside))

    def kept(self, work: Callable[..., Any], *beside: Any) -> "Spool":
        with ExitStack() as stack:
            file = stack.enter_context(TemporaryFile())
            spool = Spool(file, self._results(work, beside), self.mapper, self.progress)
            finalize(spool, stack.pop_all().close)
        return spool

    def __iter__(self) -> Iterator[Any]:
        for done, part in enumerate(self._read()):
            self.progress("stage-pass", done, self.count)
            yield part
        self.progress("stage-pass", self.count, self.count)

    def _read(self) -> Iterator[Any]:
        self.file.seek(0)
        return (pickle.load(self.file) for _ in range(self.count))

    def _results(self, work: Callable[..., Result], beside: Sequence["Spool"]) -> Iterator[Result]:
        parts = zip(self, *(other._read() for other in beside), strict=True)
        while together := list(islice(parts, SIDE_BY_SIDE)):
            yield from self.mapper(lambda same_rows: work(*same_rows), together)
            together.clear()  # before the next ones are read


def chunk_rows(columns: int) -> int:
    return max(min(CHUNK_ROWS, CHUNK_CELLS // max(columns, 1)), 1)


def attempt(
    work: Callable[[pd.DataFrame], Result], frame: pd.DataFrame
) -> tuple[int, Result | LatentiaError]:
    """The chunk's length, and the result or the refusal: a chunk does not know where it begins."""
    frame = frame.reset_index(drop=True)
    frame.attrs[CHUNK] = True
    try:
        return len(frame), work(frame)
    except LatentiaError as refusal:
        return len(frame), refusal


def in_order(attempts: Iterable[tuple[int, Result | LatentiaError]]) -> Iterator[Result]:
    """The results of `attempt`. A refusal is raised with its row counted from the table's first."""
    before = 0
    for length, outcome in attempts:
        if isinstance(outcome, LatentiaError):
            raise moved_down(outcome, before)
        before += length
        yield outcome


def moved_down(refusal: LatentiaError, before: int) -> LatentiaError:
    """A chunk's refusal, with any row counted on from the rows ``before`` the chunk."""
    if "row" in (values := refusal.finding.values):
        refusal.reword(replace(refusal.finding, values=values | {"row": values["row"] + before}))
    return refusal
