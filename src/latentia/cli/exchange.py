"""What the commands share: getting the table, and showing what came of it."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from rich.console import Console

from latentia.cli.output import write_output
from latentia.data.chunked.scanning import Scan, scan_cells
from latentia.data.io.reading import FORMATS, read_cells
from latentia.document.blocks import Block
from latentia.document.folder import Saved
from latentia.document.terminal import print_blocks
from latentia.messages import FileError, Finding, SettingsError
from latentia.study.records import plain
from latentia.study.settings import Settings

Options = dict[str, Any]
TOO_LARGE = "limit-file", "limit-unpacked", "limit-rows", "limit-cells"


def in_memory(data: Path, settings: Settings, can_scan: bool = True) -> pd.DataFrame | None:
    """The table; None if it is too large for that, and can be worked through in chunks."""
    if can_scan and data.is_dir():
        return None
    try:
        return read_cells(data, **settings.reading)
    except FileError as refusal:
        can_scan &= FORMATS.get(data.suffix.lower()) in ("text", "parquet")
        if can_scan and refusal.finding.code in TOO_LARGE:
            return None
        raise


def scanned(path: Path, settings: Settings) -> Scan:
    options = settings.reading
    if options.pop("sheet") is not None:
        raise SettingsError("read-option-unused", option="sheet", file=path.name)
    return scan_cells(path, **options)


def announced(saved: Saved, settings: Settings) -> Path:
    """Where the results went. If that is unexpected, say so, also beside the JSON of --json."""
    for finding in saved.findings:
        print(finding.message(settings.lang), file=sys.stderr)
    return saved.path


def show(blocks: Sequence[Block], settings: Settings) -> None:
    print_blocks(blocks, Console(), settings.lang)


def print_json(record: dict[str, Any], findings: list[Finding], settings: Settings) -> None:
    from latentia.study.results import FORMAT, worded  # with the models, which are slow to load

    warnings = [worded(finding, settings.lang) for finding in findings]
    whole = {"format": FORMAT, "analysis": settings.analysis, **record, "warnings": warnings}
    write_output(json.dumps(plain(whole), ensure_ascii=False, indent=1) + "\n")
