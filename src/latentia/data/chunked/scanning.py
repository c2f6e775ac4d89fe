"""CSV and Parquet files of any length, read in chunks as `read_table` would read them whole."""

import re
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from copy import copy
from dataclasses import replace
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

import numpy as np
import pandas as pd

from latentia.data.chunked.lazy import LazyTable, Parts, chunk_rows
from latentia.data.codebook.missing import Declared, split_codes
from latentia.data.io import cells
from latentia.data.io.cells import NA_WORDS, MissingCodes, decimal_mark, is_filled, text_column
from latentia.data.io.delimited import Row, sniff_delimited, stream_delimited
from latentia.data.io.layout import Grid, find_table, rectangle
from latentia.data.io.parquet import PANDAS_INDEX, from_arrow, pyarrow_parquet
from latentia.data.io.previews import refuse_previews
from latentia.data.io.reading import (
    WENJUANXING_CODES,
    explaining_failures,
    format_of,
    from_layout,
    from_typed,
    is_wenjuanxing,
    without_codes,
)
from latentia.data.io.summary_rows import refuse_summary_rows
from latentia.data.limits import check_shape
from latentia.data.source import Source, source_of, with_source
from latentia.messages import DataError, FileError, Finding

HEAD_ROWS = 500  # in which the header is looked for
BUFFER_BYTES = 2**18  # of each column; without it, Parquet's row groups are read whole

Chunks = Iterator[tuple[pd.DataFrame, dict[str, np.ndarray], Sequence[Finding]]]


def scan_table(
    path: str | PathLike[str],
    columns: Sequence[str] | None = None,
    *,
    names: Sequence[str] | None = None,
    missing: Iterable[float | str] = (),
    encoding: str | None = None,
    decimal: str | None = None,
) -> "Scan":
    """Open a table that is too large for memory, to fit or score it in chunks.

    Parameters
    ----------
    path
        A text file such as CSV, a Parquet file, or a folder of Parquet files.
    columns
        The columns to analyse, by name, range or pattern. ``table[columns]`` does the same.
    names, missing, encoding, decimal
        As for `read_table`.

    Returns
    -------
    Scan
        A table of which only the header has been read. Estimators take it in place of a frame.
    """
    options = {"names": names, "encoding": encoding, "decimal": decimal}
    scan = scan_cells(path, missing=missing, **options).blanking()
    return scan if columns is None else scan[columns]


def scan_cells(
    path: str | PathLike[str], *, missing: Iterable[float | str] = (), **options: Any
) -> "Scan":
    """`scan_table` with every cell as it is, as `read_cells` gives them."""
    path, codes = Path(path).expanduser(), split_codes(missing)
    options = dict.fromkeys(["names", "encoding", "decimal"]) | options
    with explaining_failures(path):
        files = _parquet_files(path) if path.is_dir() else [path]
        kind = format_of(files[0], **options)
        source = Source(file=path.resolve().name, format=kind, missing=codes)
        if kind == "text":
            source = sniff_delimited(path, source, options["encoding"])
            scan = TextScan(path, source, options["names"], options["decimal"])
        elif kind == "parquet":
            scan = ParquetScan(path, files, source)
        else:
            raise FileError("large-format", file=path.name)
    declared = Declared.of(codes)
    given = set(declared.everywhere).union(*declared.by_selector.values())
    if {*WENJUANXING_CODES} - given and is_wenjuanxing(scan.header, source_of(scan.header)):
        raise DataError("large-wenjuanxing", file=path.name)
    scan.reading = options | {"missing": list(codes)}
    return scan


class Scan(LazyTable):
    """A file's table. ``findings`` are the remarks on the columns that have been read.

    The ``copied`` columns only pass through to a file of scores, so no doubt about them stops work.
    """

    copied: Collection[str] = ()
    blanks = False  # whether its chunks come without the codes that mean "no answer"
    reading: Mapping[str, Any] = {}  # the options that it was opened with

    def __init__(self, path: Any, header: pd.DataFrame, source: Source) -> None:
        super().__init__(with_source(header, source))
        self.path, self.source, self.words = path, source, Declared.of(source.missing).words
        self.findings: dict[tuple[str, Any], Finding] = {}

    def __repr__(self) -> str:
        return f"{self.source.summary()} {self.columns}"

    def blanking(self) -> Self:
        """A chunk may lack the ends of a range of columns, so each column is given its codes."""
        declared, scan = Declared.of(self.source.missing), copy(self)
        codes = {
            "missing": (*declared.everywhere,),
            "file_missing": declared.by_column(self.header),
        }
        scan.source, scan.blanks = replace(self.source, **codes), True
        return scan

    def frames(self, columns: Sequence[str]) -> Iterator[pd.DataFrame]:
        na_words, empty = _NAWords(self.copied, self.words), True
        with explaining_failures(self.path) if self.path else nullcontext():
            for frame, raw, findings in self._chunks(columns):
                for name, texts in raw.items():
                    frame[name] = na_words.read(name, texts, frame[name])
                frame = with_source(frame, replace(self.source, findings=()))
                if self.blanks:
                    frame = without_codes(frame)
                for finding in (*findings, *source_of(frame).findings):
                    self.findings.setdefault((finding.code, finding.values["column"]), finding)
                yield frame
                empty = False
        if empty:
            raise DataError("read-no-rows")

    def on_workers(
        self, work: Callable[[pd.DataFrame, Any], Any], columns: Sequence[str], marks: np.ndarray
    ) -> AbstractContextManager[Parts] | None:
        """`kept`, if the rows lie on a cluster. ``work`` is given its rows' ``marks`` too."""
        return None

    @abstractmethod
    def _chunks(self, columns: Sequence[str]) -> Chunks:
        """Each chunk, typed; the cells of its columns that were text; and remarks on it."""


class TextScan(Scan):
    def __init__(
        self, path: Path, source: Source, names: Sequence[str] | None, decimal: str | None
    ) -> None:
        with path.open("rb") as file, closing(stream_delimited(path, file, source)) as rows:
            head = list(islice(rows, HEAD_ROWS))
        grid = Grid([row for row, _ in head], [line for _, line in head])
        codes, words = source.missing, Declared.of(source.missing).words
        self.layout = find_table(grid, names, words)
        frame, source = from_layout(self.layout, replace(source, missing=()), decimal, words)
        # Whole numbers say nothing of the decimal mark, which a later row then decides.
        numeric = self.layout.cells[:, [kind.kind in "if" for kind in frame.dtypes]]
        settled = decimal or "ResponseId" in frame or set("".join(numeric.flat)) & set(".,")
        self.decimal = source.decimal if settled else None
        general = tuple(note for note in source.findings if note.values.keys() & {"row", "names"})
        super().__init__(path, frame.iloc[:0], replace(source, missing=codes, findings=general))

    def _chunks(self, columns: Sequence[str]) -> Chunks:
        places = dict(zip(self.header.columns, self.layout.kept, strict=True))
        mark, size = self.decimal, self.path.stat().st_size
        with self.path.open("rb") as file:
            rows = islice(stream_delimited(self.path, file, self.source), self.layout.start, None)
            for block in self._blocks(_without_empty_end(rows)):
                self.progress("stage-scanning", size if file.closed else file.tell(), size)
                raw = {name: block[:, places[name]] for name in columns}
                read = [text_column(name, texts, MissingCodes()) for name, texts in raw.items()]
                findings, judged = [], read
                if mark is None and self.words.declared:  # which must not hide the decimal mark
                    judged = [text_column(name, texts, self.words) for name, texts in raw.items()]
                if mark is None and any(map(_has_mark, judged)):
                    mark, findings = decimal_mark(judged, self.source.delimiter)
                    self.source = replace(self.source, decimal=mark)
                typed = {column.name: column.typed(mark or ".") for column in read}
                findings += [finding for _, remarks in typed.values() for finding in remarks]
                frame = pd.DataFrame({name: series for name, (series, _) in typed.items()})
                yield frame, raw, findings

    def _blocks(self, rows: Iterator[Row]) -> Iterator[np.ndarray]:
        width, count = self.layout.width, chunk_rows(self.layout.width)
        last: list[Row] = []
        while block := list(islice(rows, count)):
            texts = _cells(block, width)
            refuse_previews(self.header, self.layout.kept, texts, [line for _, line in block])
            yield texts
            last = (last + block)[-HEAD_ROWS:]
        refuse_summary_rows(_cells(last, width), [line for _, line in last])


class ParquetScan(Scan):
    def __init__(self, path: Path, files: Sequence[Path], source: Source) -> None:
        self.files, self.length = files, 0
        for file in files:
            with explaining_failures(file), file.open("rb") as stream:
                meta = pyarrow_parquet().read_metadata(stream)
            self.length += meta.num_rows
            stored = [name for name in meta.schema.to_arrow_schema().names if name != PANDAS_INDEX]
            stored += [key for key in _keys(path, file) if key not in stored]
            if file == files[0]:
                names = stored
            elif differing := sorted(set(stored) ^ set(names)):
                raise FileError("large-other-columns", file=file.name, columns=differing[:8])
        check_shape(1, len(names))
        super().__init__(path, pd.DataFrame(columns=names), source)

    def batches(self, columns: Sequence[str]) -> Iterator[Any]:
        """The chunks as Arrow tables, with the file's own types."""
        import pyarrow as pa

        for file in self.files:
            with explaining_failures(file), file.open("rb") as stream:
                reader = pyarrow_parquet().ParquetFile(
                    stream, buffer_size=BUFFER_BYTES, pre_buffer=False
                )
                stored = [name for name in columns if name in reader.schema_arrow.names]
                keys, size = _keys(self.path, file), chunk_rows(len(columns))
                for batch in reader.iter_batches(size, columns=stored, use_threads=False):
                    values = [
                        batch[name] if name in stored else pa.repeat(keys[name], len(batch))
                        for name in columns
                    ]
                    yield pa.table(values, names=list(columns))

    def _chunks(self, columns: Sequence[str]) -> Chunks:
        done = 0
        for batch in self.batches(columns):
            done += len(batch)
            self.progress("stage-scanning", done, self.length)
            yield typed_chunk(from_arrow(batch), self.source.format)


def typed_chunk(
    stated: pd.DataFrame, kind: str | None = None
) -> tuple[pd.DataFrame, dict[str, np.ndarray], Sequence[Finding]]:
    """One of `Chunks`, from a table whose columns state their types."""
    frame, source = from_typed(stated, Source(format=kind))
    texts = [name for name, dtype in stated.dtypes.items() if dtype.kind == "O"]
    return frame, {str(name): stated[name].to_numpy(object) for name in texts}, source.findings


class _NAWords:
    """NA is a gap among numbers and an answer among words, whichever chunk it falls in."""

    def __init__(self, unimportant: Collection[str], declared: MissingCodes) -> None:
        self.unimportant, self.declared = unimportant, declared.blanks
        self.worded: set[str] = set()
        self.blanked: dict[str, str] = {}

    def read(self, name: str, raw: np.ndarray, typed: pd.Series) -> pd.Series:
        gaps = typed.isna().to_numpy()
        spelled = {cell.strip() for cell in pd.unique(raw[gaps]) if isinstance(cell, str)}
        blanked = spelled & NA_WORDS
        if name in self.worded and blanked:
            texts = pd.Series(raw, dtype=object).astype(str).str.strip()
            return typed.astype(object).mask(texts.isin(blanked), texts)
        if blanked - self.declared:
            self.blanked[name] = min(blanked - self.declared)
        elif name not in self.worded and typed.dtype.kind == "O" and _mostly_words(typed):
            if name in self.blanked and name not in self.unimportant:
                raise DataError("large-na-word", column=name, value=self.blanked[name])
            self.worded.add(name)
        return typed


def _mostly_words(column: pd.Series) -> bool:
    counts = column.value_counts()
    return 2 * counts[[cells.is_number(text) for text in counts.index]].sum() < counts.sum()


def _has_mark(column: cells.CellColumn) -> bool:
    return any(column.example(mark) and any(map(column.reads_with, ".,")) for mark in ".,")


def _cells(rows: Sequence[Row], width: int) -> np.ndarray:
    return rectangle([row for row, _ in rows], [line for _, line in rows], width)


def _without_empty_end(rows: Iterator[Row]) -> Iterator[Row]:
    empty = 0
    for row in rows:
        if not is_filled(row[0]):
            empty += 1
            continue
        for _ in range(empty):
            yield (), row[1]
        empty = 0
        yield row


def _parquet_files(folder: Path) -> list[Path]:
    """In the order in which they were written, so part.2 before part.10."""
    files = [
        file
        for file in folder.rglob("*")
        if file.suffix.lower() == ".parquet" and file.is_file()
        if not any(part.startswith((".", "_")) for part in file.relative_to(folder).parts)
    ]
    if not files:
        raise FileError("large-empty-folder", file=str(folder))
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), file.as_posix()))


def _keys(root: Path, file: Path) -> dict[str, str]:
    """Spark and Dask leave a column out of the files, and name their folders year=2020."""
    pairs = (unquote(part).partition("=") for part in file.relative_to(root).parts[:-1])
    return {
        key: value.replace("__HIVE_DEFAULT_PARTITION__", "") for key, _, value in pairs if value
    }
