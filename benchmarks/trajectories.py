"""Linear growth mixtures beside OpenMx, on one thread.

    python benchmarks/trajectories.py [--rscript PATH]

OpenMx makes a few starts, and its time is scaled to as many as our default search made.
"""

import argparse
import os
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import latentia as lt
from latentia.engine.compute.workers import ONE_THREAD

LINES, PEER_STARTS = np.array([[10, 0], [14, -0.8], [9, 1]]), 4


def cohort(n: int, waves: int, gaps: float) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    lines = LINES[rng.choice(3, n, p=[0.5, 0.3, 0.2])] + rng.normal(0, [1.5, 0.2], (n, 2))
    values = lines[:, :1] + lines[:, 1:] * np.arange(waves) + rng.normal(size=(n, waves))
    values[:, 1:][rng.random((n, waves - 1)) < gaps] = np.nan
    return pd.DataFrame(values).add_prefix("y")


def row(rscript: str, n: int, waves: int, gaps: float) -> str:
    table = cohort(n, waves, gaps)
    lt.GrowthMixture(2, n_starts=1).fit(table[:100])  # loads the compiled loops
    began = time.process_time()
    model = lt.GrowthMixture(3).fit(table)
    own = time.process_time() - began
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(file := Path(folder, "data.csv"), index=False, na_rep="NA")
        command = [rscript, Path(__file__).with_suffix(".R"), file, "3", str(PEER_STARTS)]
        seconds, loglik = map(float, subprocess.check_output(command).split())
    theirs = seconds * model.n_starts_ / PEER_STARTS
    cells = f"{n:,} × {waves}, {gaps:.0%} missing", model.n_starts_, f"{own:.2f}", f"{theirs:,.0f}"
    return f"| {' | '.join(map(str, cells))} | {theirs / own:.0f} | {model.loglik_ - loglik:+.2f} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript")
    options = parser.parse_args()
    os.environ |= ONE_THREAD | {"LOKY_MAX_CPU_COUNT": "1"}
    warnings.simplefilter("ignore", lt.LatentiaWarning)
    print("| People × waves | Starts | latentia | OpenMx | Ratio | Our LL less theirs |")
    print("|---|--:|--:|--:|--:|--:|")
    with threadpool_limits(1):
        for case in (500, 5, 0), (500, 5, 0.15), (500, 10, 0.15), (2000, 5, 0.15):
            print(row(options.rscript, *case), flush=True)
