"""The calibration page shows the committed counts."""

import runpy

from support import ROOT


def test_the_page_has_the_tables_of_the_counts():
    """If this fails after a new run, run ``python benchmarks/calibration/table.py``."""
    table = runpy.run_path(str(ROOT / "benchmarks/calibration/table.py"))
    page = table["PAGE"].read_text(encoding="utf-8")

    assert "| BCH overall |" in page
    assert table["rewritten"](page) == page
