"""Helpers that several test modules share."""

import json
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"

needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="the reference data in ../shared are not beside this checkout"
)


def hard_cases(prefix):
    """The hard cases whose file names start with ``prefix``, as pytest parameters."""
    if not SHARED.is_dir():
        return [pytest.param(None, marks=needs_shared)]
    cases = json.loads((SHARED / "hard-cases/cases.json").read_text(encoding="utf-8"))
    return [pytest.param(c, id=c["file"]) for c in cases if c["file"].startswith(prefix)]


def reference_cases(pattern):
    """The reference results whose names match the glob ``pattern``, as pytest parameters."""
    if not SHARED.is_dir():
        return [pytest.param(None, marks=needs_shared)]
    paths = sorted((SHARED / "reference/expected").glob(f"{pattern}.json"))
    return [pytest.param(json.loads(p.read_text(encoding="utf-8")), id=p.stem) for p in paths]


def real_export(file, command):
    """The command line of a case in ``real-exports``, as a list of words."""
    folder = SHARED / "real-exports"
    cases = json.loads((folder / "cases.json").read_text(encoding="utf-8"))
    case = next(c for c in cases if c["file"] == file and c["args"][0] == command)
    return [word.replace("{file}", str(folder / file)) for word in case["args"]]
