"""A Dask DataFrame as a lazy table. With a client, its rows stay on the workers."""

import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd
from narwhals.dependencies import is_dask_dataframe

from latentia.data.arrays import require_distinct
from latentia.data.chunked.lazy import (
    LazyTable,
    Mapper,
    Parts,
    Progress,
    Result,
    attempt,
    chunk_rows,
    in_order,
)
from latentia.data.chunked.scanning import Chunks, Scan, typed_chunk
from latentia.data.source import Source
from latentia.messages import DataError

AT_ONCE = 64  # results that are fetched together


def as_lazy(table: Any) -> LazyTable | None:
    """``table`` if it is lazy, and None if it is in memory."""
    if is_dask_dataframe(table):
        return Partitioned(table)
    return table if isinstance(table, LazyTable) else None


class Partitioned(LazyTable):
    def __init__(self, frame: Any) -> None:
        names = pd.Index(map(str, frame.columns))
        require_distinct(names)
        super().__init__(pd.DataFrame(columns=names))
        self.frame = frame if names.equals(frame.columns) else frame.rename(columns=str)

    def frames(self, columns: Sequence[str]) -> Iterator[pd.DataFrame]:
        for partition in self.frame[list(columns)].to_delayed():
            yield from _chunks(partition.compute())

    def map(
        self, work: Callable[[pd.DataFrame], Result], columns: Sequence[str]
    ) -> Iterator[Result]:
        if not (client := _client()):
            yield from super().map(work, columns)
            return
        tasks = self._tasks(partial(attempt, work), columns)
        # A few at a time, since these results have a row for every row.
        step = max(sum(client.nthreads().values()), 1)
        outcomes = (
            outcome
            for low in range(0, len(tasks), step)
            for partition in client.gather(client.compute(tasks[low : low + step]))
            for outcome in partition
        )
        yield from in_order(outcomes)

    @contextmanager
    def kept(
        self, work: Callable[[pd.DataFrame], Any], columns: Sequence[str], mapper: Mapper
    ) -> Generator[Parts]:
        if not (client := _client()):
            with super().kept(work, columns, mapper) as parts:
                yield parts
            return
        with _held(client, self._tasks(work, columns), self.progress) as parts:
            yield parts

    def _tasks(self, work: Callable[[pd.DataFrame], Any], columns: Sequence[str]) -> list[Any]:
        from dask import delayed

        task = delayed(partial(_each, work), name="latentia-read")
        return [task(partition) for partition in self.frame[list(columns)].to_delayed()]


class PartitionScan(Scan):
    """A Dask DataFrame as a whole analysis takes it. Its cells are counted on this computer."""

    def __init__(self, table: Partitioned, missing: Sequence[float | str]) -> None:
        super().__init__(None, table.header, Source(missing=tuple(missing)))
        self.frame, self._lengths = table.frame, {}

    def on_workers(
        self, work: Callable[[pd.DataFrame, Any], Any], columns: Sequence[str], marks: np.ndarray
    ) -> AbstractContextManager[Parts] | None:
        if not (client := _client()):
            return None
        from dask import delayed

        partitions = self.frame[list(columns)].to_delayed()
        own = np.split(
            marks, np.cumsum([self._lengths[i] for i in range(len(partitions) - 1)], dtype=int)
        )
        task = delayed(partial(_each_marked, work), name="latentia-read")
        tasks = map(task, partitions, map(np.packbits, own))
        return _held(client, list(tasks), self.progress)

    def _chunks(self, columns: Sequence[str]) -> Chunks:
        partitions = self.frame[list(columns)].to_delayed()
        for done, partition in enumerate(partitions):
            rows = partition.compute()
            self._lengths[done] = len(rows)
            self.progress("stage-scanning", done + 1, len(partitions))
            yield from (typed_chunk(chunk.reset_index(drop=True)) for chunk in _chunks(rows))


class WorkerParts:
    """Parts in the workers' memory, which Dask spills to their disks when it is full."""

    def __init__(self, client: Any, futures: list[Any], progress: Progress) -> None:
        self.client, self.futures, self.progress = client, futures, progress

    def reduce(
        self, work: Callable[..., Result], merge: Callable[[Result, Result], Result], *beside: Any
    ) -> Result:
        results = self._results(self._submitted(partial(_reduced, work, merge), beside))
        if (first := next(results, None)) is None:
            raise DataError("read-no-rows")
        return reduce(merge, results, first)

    def kept(self, work: Callable[..., Any], *beside: Any) -> "WorkerParts":
        futures = self._submitted(partial(_mapped, work), beside)
        return WorkerParts(self.client, futures, self.progress)

    def _submitted(self, task: Callable[..., Any], beside: Sequence["WorkerParts"]) -> list[Any]:
        futures = (parts.futures for parts in (self, *beside))
        return self.client.map(task, *futures, key="latentia-pass", pure=False)

    def _results(self, futures: list[Any]) -> Iterator[Any]:
        """In the partitions' order, so that no sum depends on which worker finished first."""
        for low in range(0, len(futures), AT_ONCE):
            self.progress("stage-pass", low, len(futures))
            results = self.client.gather(futures[low : low + AT_ONCE])
            yield from (result for result in results if result is not None)
        self.progress("stage-pass", len(futures), len(futures))


@contextmanager
def _held(client: Any, tasks: list[Any], progress: Progress) -> Generator[Parts]:
    # The scheduler knows how each part was made, and makes it anew if its worker dies.
    held = WorkerParts(client, client.compute(tasks), progress)
    try:
        yield held
    finally:
        held.futures.clear()


def _client() -> Any:
    """The program's client. It has none unless it has imported the library."""
    distributed = sys.modules.get("distributed")
    try:
        return distributed and distributed.default_client()
    except ValueError:
        return None


def _chunks(partition: pd.DataFrame) -> Iterator[pd.DataFrame]:
    size = chunk_rows(partition.shape[1])
    return (partition.iloc[low : low + size] for low in range(0, len(partition), size))


def _each(work: Callable[[pd.DataFrame], Any], partition: pd.DataFrame) -> list[Any]:
    return [work(chunk) for chunk in _chunks(partition)]


def _each_marked(work: Callable[..., Any], partition: pd.DataFrame, bits: np.ndarray) -> list[Any]:
    marks = np.unpackbits(bits, count=len(partition)).astype(bool)
    return [
        work(typed_chunk(chunk.reset_index(drop=True))[0], marks[chunk.index])
        for chunk in _chunks(partition.reset_index(drop=True))
    ]


def _mapped(work: Callable[..., Any], *parts: list[Any]) -> list[Any]:
    return list(map(work, *parts))


def _reduced(work: Callable[..., Any], merge: Callable[[Any, Any], Any], *parts: list[Any]) -> Any:
    return reduce(merge, map(work, *parts)) if parts[0] else None
