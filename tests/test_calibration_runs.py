"""The calibration study calls the package's inner parts, and must not fall behind them."""

import subprocess
import sys
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[1] / "benchmarks/calibration"


@pytest.mark.slow
@pytest.mark.parametrize("part", sorted(file.stem for file in FOLDER.glob("counts/*.csv")))
def test_a_sample_of_each_part_gives_verdicts(part):
    script = (
        f"from run import one_sample; from {part} import CELLS; print(len(one_sample(CELLS[0], 0)))"
    )

    assert int(subprocess.check_output([sys.executable, "-c", script], cwd=FOLDER)) > 0
