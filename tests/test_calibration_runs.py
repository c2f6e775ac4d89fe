"""The calibration study calls the package's inner parts, and must not fall behind them."""

import subprocess
import sys
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[1] / "benchmarks/calibration"
# The first cell of each function that a part runs.
SCRIPT = """
from run import one_sample
from {} import CELLS

kinds = {{getattr(cell.run, "func", cell.run).__name__: cell for cell in reversed(CELLS)}}
print(min(len(one_sample(cell, 0)) for cell in kinds.values()))
"""


@pytest.mark.slow
@pytest.mark.parametrize("part", sorted(file.stem for file in FOLDER.glob("counts/*.csv")))
def test_a_sample_of_each_part_gives_verdicts(part):
    command = [sys.executable, "-c", SCRIPT.format(part)]

    assert int(subprocess.check_output(command, cwd=FOLDER)) > 0
