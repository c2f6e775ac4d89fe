"""`latentia inspect`."""

from pathlib import Path

import pandas as pd

from latentia.cli.exchange import Options, print_json, show
from latentia.data.io.reading import read_cells
from latentia.data.source import source_of
from latentia.document.blocks import Paragraph
from latentia.document.folder import write_file
from latentia.messages import FileError, SettingsError, say
from latentia.study.inspection import drafted_workbook, inspected
from latentia.study.report.listings import (
    overview_blocks,
    overview_record,
    suspicions,
)
from latentia.study.settings import Settings


def inspect(options: Options) -> None:
    as_json = options.pop("json", False)
    settings = Settings.checked(options | {"analysis": "inspect"})
    frame = read_cells(options["data"], **settings.reading)
    closing = []
    if settings.codebook is not None:
        is_drafted = _draft(Path(settings.codebook).expanduser(), frame, settings)
        code = "inspect-drafted" if is_drafted else "inspect-followed"
        closing.append(Paragraph(say(code, settings.lang, path=settings.codebook)))
    source, columns = source_of(frame), inspected(frame, settings)
    if not as_json:
        show([*overview_blocks(source, len(frame), columns, settings.lang), *closing], settings)
        return
    described = list(map(overview_record, columns))
    record = {"read_as": source.summary(settings.lang), "rows": len(frame), "columns": described}
    print_json(record, [*source.findings, *suspicions(columns)], settings)


def _draft(path: Path, frame: pd.DataFrame, settings: Settings) -> bool:
    """Write the codebook, unless the name is that of a file which the user made or edited."""
    if path.suffix.lower() != ".xlsx":
        raise SettingsError("inspect-suffix", file=path.name)
    unread = settings.model_copy(update={"codebook": None})
    try:
        write_file(path, drafted_workbook(frame, unread), [Path(settings.data or "").expanduser()])
    except FileError as refusal:
        if refusal.finding.code not in ("output-not-ours", "output-edited", "output-is-input"):
            raise
        return False
    return True
