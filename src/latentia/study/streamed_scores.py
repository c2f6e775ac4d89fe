"""The scores of a table that is not in memory, written a chunk at a time."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from copy import copy
from dataclasses import replace
from functools import partial, reduce
from os import PathLike
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import IO, Any

import numpy as np
import pandas as pd

from latentia.data.chunked.lazy import LazyTable
from latentia.data.chunked.partitions import as_lazy
from latentia.data.chunked.scanning import ParquetScan, Scan
from latentia.data.chunked.tallied import Tallies
from latentia.data.io.writing import csv_rows
from latentia.document.folder import Saved, check_folder, save_file
from latentia.engine.protocols import Booleans
from latentia.messages import DataError, FileError, Language, SettingsError
from latentia.models.base import Model, warn
from latentia.models.chunked.scoring import merged
from latentia.study.scoring import Scored, as_stored, check_answers, score_new

Score = Callable[[pd.DataFrame], Scored]


def write_scores(
    model: Model,
    table: Any,
    path: str | PathLike[str],
    *,
    keep: Sequence[float] = (),
    lang: Language = "en",
    contributions: bool = False,
) -> None:
    """Save every row of a large table with its scores, as ``latentia predict`` does.

    Parameters
    ----------
    model
        A fitted model.
    table
        From `scan_table`, or a Dask DataFrame. Its chosen columns are written before the scores.
    path
        A .csv file or, for a table of Parquet files, a .parquet file. It appears whole or not at
        all, and replaces only a file that latentia wrote.
    keep
        Values such as 99 that look like missing-value codes but are real answers.
    lang
        The language of class names.
    contributions
        Whether to add `RBFLPA.contributions`, at up to about 2,000 predictions a row.
    """
    lazy = as_lazy(table)
    if not (lazy and isinstance(model, Model) and model.__sklearn_is_fitted__()):
        raise SettingsError("large-scores-table")
    scored, saved = save_scores(model, lazy, Path(path).expanduser(), keep, lang, (), contributions)
    warn([*scored.findings, *saved.findings])


def save_scores(
    model: Model,
    table: LazyTable,
    path: Path,
    keep: Sequence[float],
    lang: Language,
    inputs: Sequence[Path] = (),
    contributions: bool | None = False,
) -> tuple[Scored, Saved]:
    """`write_scores`, without warnings. The result's table has the length, and no columns."""
    kind = path.suffix.lower()
    if isinstance(table, Scan) and table.path:
        inputs = [*inputs, table.path]
    if kind not in (".csv", scores_suffix(table)):
        raise SettingsError("large-scores-format", file=path.name)
    if kind == ".parquet":
        require_outside(table, path)
    check_folder(path.parent, [path.name], inputs)
    with scores_file(model, table, kind, keep, lang, contributions=contributions) as (
        contents,
        scored,
    ):
        return scored, save_file(path, contents, inputs)


def scores_suffix(table: LazyTable) -> str:
    return ".parquet" if isinstance(table, ParquetScan) else ".csv"


def require_outside(table: LazyTable, path: Path) -> None:
    if isinstance(table, Scan) and table.path and table.path.resolve() in path.resolve().parents:
        raise SettingsError("large-scores-inside", path=str(path))


@contextmanager
def scores_file(
    model: Model,
    table: LazyTable,
    kind: str,
    keep: Sequence[float],
    lang: Language,
    is_new: bool = True,
    contributions: bool | None = False,
    included: Booleans | None = None,
) -> Generator[tuple[Any, Scored]]:
    """The contents of the file, in a temporary one, and a summary of the scores.

    A table that is not new is the one whose rows were checked when the model was fitted. Of
    those, only the ``included`` are scored.
    """
    score = partial(score_new, model, keep=list(keep), lang=lang, contributions=contributions)
    if included is not None:
        score = _Excluding(score, included)
    checking = nullcontext()
    if isinstance(table, Scan):
        table = (watch := _Watch(model, table, keep)).table
        if is_new:
            score, checking = partial(watch.counting, score), watch.checking()
    with TemporaryFile() as file:
        try:
            write = _as_parquet if kind == ".parquet" else _as_csv
            with checking:
                summary = reduce(_together, write(table, score, file), None)
            file.flush()
        except OSError as error:
            raise FileError("large-no-room", folder=gettempdir()) from error
        if summary is None:
            raise DataError("read-no-rows")
        if isinstance(table, Scan):
            read = watch.book.unsettled([*table.source.findings, *table.findings.values()])
            summary = replace(summary, findings=read + summary.findings)
        file.seek(0)
        yield file, summary


def _together(earlier: Scored | None, chunk: Scored) -> Scored:
    if earlier is None:
        return replace(chunk, table=_blank(len(chunk.table)))
    return replace(
        chunk,
        table=_blank(len(earlier.table) + len(chunk.table)),
        counts=np.add(earlier.counts, chunk.counts).tolist(),
        findings=merged([*earlier.findings, *chunk.findings]),
    )


class _Excluding:
    """Scores the chunks of a file in their order."""

    def __init__(self, score: Callable[..., Scored], included: Booleans) -> None:
        self.score, self.left = score, included

    def __call__(self, frame: pd.DataFrame) -> Scored:
        included, self.left = np.split(self.left, [len(frame)])
        return self.score(frame, included=included)


class _Watch:
    """Counts the cells of a file as it is scored, since only all its rows tell a code from an
    answer. The table hands out every cell as it is."""

    def __init__(self, model: Model, table: Scan, keep: Sequence[float]) -> None:
        self.recipe, self.keep, self.table = model.recipe_, keep, copy(table)
        self.book = as_stored(table.header, self.recipe, keep).codebook
        stored = [name for name in table.columns if name in self.book.stated]
        stages = model, getattr(model, "profiles_", model)
        used = set().union(*(getattr(part, "feature_names_in_", table.columns) for part in stages))
        self.table.copied = [name for name in table.columns if name not in {*used, *stored}]
        self.table.blanks, self.tallies = False, Tallies(self.table, stored)
        has_new_codes = not set(self.tallies.codes) <= set(self.recipe.missing)
        self.columns = table.columns if stored and has_new_codes else stored

    def counting(self, score: Score, frame: pd.DataFrame) -> Scored:
        self.tallies.add(frame[self.columns])
        return score(frame)

    @contextmanager
    def checking(self) -> Generator[None]:
        """Check all rows at the end; also after one chunk's code, so as to name them all."""
        try:
            yield
        except DataError as refusal:
            if refusal.finding.code == "predict-code" and self.columns:
                self.tallies.recount(self.columns)
                self._check()
            raise
        self._check()

    def _check(self) -> None:
        if self.tallies.counts:
            cells, people, *_ = self.tallies.stand_in()
            with self.tallies.locating(self.book):
                variables = as_stored(cells, self.recipe, self.keep, people)
                check_answers(variables, self.recipe)


def _as_csv(table: LazyTable, score: Score, file: IO[bytes]) -> Iterator[Scored]:
    for header, rows, scored in table.map(partial(_text, score), table.columns):
        file.write(rows if file.tell() else header + rows)
        yield scored


def _text(score: Score, frame: pd.DataFrame) -> tuple[bytes, bytes, Scored]:
    scored = score(frame)
    return *csv_rows(scored.table), replace(scored, table=_blank(len(frame)))


def _as_parquet(table: Any, score: Score, file: IO[bytes]) -> Iterator[Scored]:
    """The file's own columns are copied with their types, which chunks would not agree on."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    writer = None
    try:
        both = table.batches(table.columns), table.map(score, table.columns)
        for batch, scored in zip(*both, strict=True):
            for name in scored.added:
                values = pa.array(scored.table[name])
                is_name = "_name" in name and not pa.types.is_floating(values.type)
                if is_name and values.null_count == len(values):  # nobody was scored
                    values = pa.nulls(len(values), pa.large_string())
                batch = batch.append_column(name, values)
            writer = writer or ParquetWriter(file, batch.schema)
            try:
                batch = batch.cast(writer.schema)
            except pa.ArrowException:
                raise FileError("large-other-types") from None
            writer.write_table(batch)
            yield scored
    finally:
        if writer:
            writer.close()


def _blank(rows: int) -> pd.DataFrame:
    return pd.DataFrame(index=pd.RangeIndex(rows))
