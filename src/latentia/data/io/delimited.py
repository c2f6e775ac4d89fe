"""Text files: CSV, TSV, and the columns separated by spaces that Mplus reads."""

import csv
import io
import re
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from math import inf
from pathlib import Path
from typing import BinaryIO

import numpy as np
from charset_normalizer import CharsetMatch, from_bytes

from latentia.data.io.layout import Grid
from latentia.data.limits import check_cells, check_shape
from latentia.data.source import Source
from latentia.messages import DataError, FileError, SettingsError

# With every encoding as a candidate, short Chinese headers are taken for Korean or Cyrillic.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "gb18030", "cp1252"]
NONSENSE = 0.5  # the library's default expects prose, and rejects tables of digits and punctuation
DELIMITERS = ",;\t|"
SAMPLE_LINES, SAMPLE_CHARACTERS, SAMPLE_BYTES = 100, 50_000, 2**20
LONGEST = 2**24  # characters of a line; a file without line breaks must not be read whole
_EXCEL_HINT = re.compile(r'"?sep=([,;\t|])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_LINE = re.compile(r"[^\r\n]+")

Row = tuple[tuple[str, ...], int]  # its cells, and the line on which it starts


def read_delimited(path: Path, source: Source, encoding: str | None) -> tuple[Grid, Source]:
    """Split a text file into cells."""
    text, encoding = _decode(path, path.read_bytes(), encoding)
    text = _without_padding(text.removeprefix("\ufeff"))
    skipped, delimiter = _dialect(path, text)
    data = text[skipped:].encode()
    _check_size(data, delimiter)
    rows, lines = [], []
    # From bytes, because StringIO would hold four of them for every character.
    stream = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")
    for row, line in _split(stream, delimiter):
        rows.append(row)
        lines.append(line)
    return Grid(rows, lines), replace(source, encoding=encoding, delimiter=delimiter)


def sniff_delimited(path: Path, source: Source, encoding: str | None) -> Source:
    """Find the encoding and the separator without holding the file."""
    with path.open("rb") as file:
        sample = file.read(SAMPLE_BYTES)
        if b"\0" in sample:  # UTF-16, which is cut between its pairs of bytes
            sample = sample[: (sample.rfind(b"\n") + 2) // 2 * 2 or None]
        else:
            sample += file.readline(SAMPLE_BYTES)
        # Plain letters and digits fit every encoding, and the first accent may come late.
        while encoding is None and sample.isascii() and b"\0" not in sample:
            if not (block := file.read(SAMPLE_BYTES) + file.readline(SAMPLE_BYTES)):
                break
            if not block.isascii():
                sample += block
    text, encoding = _decode(path, sample, encoding)
    delimiter = _dialect(path, _without_padding(text.removeprefix("\ufeff")))[1]
    return replace(source, encoding=encoding, delimiter=delimiter)


def stream_delimited(path: Path, file: BinaryIO, source: Source) -> Generator[Row]:
    """The rows of a file that `sniff_delimited` has described, one at a time."""
    with io.TextIOWrapper(file, encoding=source.encoding, newline="") as text:
        lines = (line.removesuffix("\x1a") for line in iter(lambda: text.readline(LONGEST), ""))
        try:
            first = next(lines).removeprefix("\ufeff")
            first = first[hint.end() :] if (hint := _EXCEL_HINT.match(first)) else first
            yield from _split(chain([first], lines), source.delimiter)
        except UnicodeError:
            raise FileError(
                "read-wrong-encoding", file=path.name, encoding=source.encoding
            ) from None


def _dialect(path: Path, text: str) -> tuple[int, str | None]:
    """The length of Excel's hint at the separator, if there is one, and the separator."""
    if "\0" in text:
        raise FileError("read-not-text", file=path.name)
    if hint := _EXCEL_HINT.match(text):
        return hint.end(), hint[1]
    return 0, _delimiter(text, spaces=path.suffix.lower() != ".csv")


def detected(raw: bytes, encodings: list[str] = ENCODINGS) -> CharsetMatch | None:
    """The text in the likeliest of the ``encodings``, if any makes sense of it."""
    matches = from_bytes(raw, cp_isolation=encodings, threshold=inf, preemptive_behaviour=False)
    # The library may rank accented UTF-8 below GB18030, and no option of it prevents that.
    # UTF-16 without its mark can be valid UTF-8 too, but for its zeros.
    certain = [m for m in matches if m.bom or (m.encoding == "utf_8" and b"\0" not in raw)]
    return next(iter(certain or [match for match in matches if match.chaos < NONSENSE]), None)


def _decode(path: Path, raw: bytes, encoding: str | None) -> tuple[str, str]:
    if encoding is not None:
        try:
            return raw.decode(encoding), encoding
        except LookupError:
            raise SettingsError("read-unknown-encoding", encoding=encoding) from None
        except UnicodeError:
            raise FileError("read-wrong-encoding", file=path.name, encoding=encoding) from None
    if (match := detected(raw)) is None:
        raise FileError("read-not-text", file=path.name)
    return str(match), match.encoding.upper().replace("_", "-")


def _without_padding(text: str) -> str:
    """Drop the rows of bare separators below the data, of which Excel can write a million."""
    end = len(text.rstrip(DELIMITERS + " \r\n\x1a"))
    rest = _LINE.match(text, end)
    return text[: rest.end() if rest else end].removesuffix("\x1a")


def _delimiter(text: str, spaces: bool) -> str | None:
    """The separator of most lines; None for a single column."""
    matches = islice(_LINE.finditer(text, 0, SAMPLE_CHARACTERS), SAMPLE_LINES)
    lines = [line[0] for line in matches if line[0].strip()]
    common = [mark for mark in DELIMITERS if 2 * sum(mark in line for line in lines) > len(lines)]
    if not common:
        if 2 * sum(" " in line.strip() for line in lines) > len(lines) and spaces:
            return " "
        # Long answers with line breaks in them leave most lines without a separator.
        common = [mark for mark in DELIMITERS if lines and mark in lines[0]]
    if len(common) < 2:
        return common[0] if common else None
    from clevercsv import Detector  # takes a third of a second, and few files need it

    dialect = Detector().detect("\n".join(lines), delimiters=common)
    if dialect is None or dialect.delimiter not in common:
        raise DataError("read-ambiguous-delimiter", marks=[repr(mark)[1:-1] for mark in common])
    return dialect.delimiter


def _check_size(data: bytes, delimiter: str | None) -> None:
    """Counting is enough to refuse a table that would not fit in memory once split."""
    lines = max(data.count(b"\n"), data.count(b"\r"))
    check_shape(lines - SAMPLE_LINES, 1)
    if delimiter == " ":
        blank = np.frombuffer(data, np.uint8) <= ord(" ")
        check_cells(int(np.count_nonzero(blank[:-1] > blank[1:])))
    elif delimiter:
        check_cells(data.count(delimiter.encode()) + lines)


def _split(lines: Iterable[str], delimiter: str | None) -> Iterator[Row]:
    text = (line.replace("\t", " ").strip() for line in lines) if delimiter == " " else lines
    # Strict, because a quotation mark left open would swallow the following rows unnoticed.
    reader = csv.reader(text, delimiter=delimiter or "\x1f", skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in reader:
            # An empty line is no respondent, unless the table has only one column.
            if delimiter is None or len(row) > 1 or "".join(row).strip():
                check_shape(1, len(row))
                yield tuple(row), line  # the garbage collector soon stops visiting tuples
            line = reader.line_num + 1
    except csv.Error:
        raise DataError("read-open-quote", line=line) from None
