"""The BLRT for K = 2 to 6 at N = 500, beside mclust given as many draws and starts.

    python benchmarks/blrt.py [--rscript PATH]

mclust is timed on a few draws of its own, from random partitions, and scaled.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

from latentia.engine.threads import one_thread
from latentia.inference.blrt import blrt
from latentia.models.indicators import Indicators
from latentia.models.measurement import Structure
from latentia.models.profile_path import ProfilePath

COLUMNS = ["waist", "systolic", "diastolic", "hdl", "cholesterol"]
TOLERANCES = "1e-5 (its default)", "1e-6", "1e-8"
# For K = 2 to 6, ten starts on each of six draws from K - 1 profiles. Prints, for each tolerance,
# the CPU seconds of a start and how far the best start stays below that of the tightest tolerance.
MCLUST = """
suppressMessages(library(mclust)); set.seed(1)
y <- scale(read.csv(commandArgs(TRUE)[1]))
for (k in 2:6) {
  null <- Mclust(y, G = k - 1, modelNames = "EEI", verbose = FALSE)
  seconds <- short <- numeric(3)
  for (draw in 1:6) {
    z <- sim(null$modelName, null$parameters, nrow(y))[, -1]
    starts <- replicate(10, unmap(sample(k, nrow(z), TRUE)), simplify = FALSE)
    best <- numeric(3)
    for (i in 1:3) {
      control <- emControl(tol = c(1e-5, 1e-6, 1e-8)[i])
      used <- system.time(fits <- lapply(starts, function(s) me(z, "EEI", s, control = control)))
      seconds[i] <- seconds[i] + used[[1]] + used[[2]]
      best[i] <- max(sapply(fits, function(fit) fit$loglik), na.rm = TRUE)
    }
    short <- short + best[3] - best
  }
  cat(seconds / 60, short / 6, "")
}
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default=shutil.which("Rscript"))
    rscript = parser.parse_args().rscript
    os.environ |= {"LOKY_MAX_CPU_COUNT": "1", "OMP_NUM_THREADS": "1"}
    with (files("latentia") / "examples/nhanes_adults.csv").open() as file:
        table = pd.read_csv(file)[COLUMNS].dropna().sample(500, random_state=0)
    path = ProfilePath(
        Indicators(COLUMNS, table.to_numpy(), np.ones(500)), Structure("equal", "zero"), 100, 0
    )

    tests, seconds = [], []
    with one_thread():
        for k in range(2, 7):
            pair = path.solution(k - 1), path.solution(k)
            began = time.process_time()
            tests += blrt([pair], path.data.sample, 99, path.effort, [[0, k, 1]])
            seconds.append(time.process_time() - began)
    starts = np.array([test.starts for test in tests])
    print(f"Draws {[test.draws for test in tests]}, starts {starts.tolist()}\n")
    print("| | CPU seconds | Ratio | Log-likelihood short |\n|---|--:|--:|--:|")
    print(f"| latentia | {sum(seconds):.1f} | 1 | |")

    if not rscript:
        print("\nmclust is skipped: Rscript was not found.")
        return
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "y.csv"), index=False)
        Path(folder, "time.R").write_text(MCLUST)
        run = subprocess.run(
            [rscript, "time.R", "y.csv"], cwd=folder, capture_output=True, text=True
        )
    if run.returncode:
        print(f"\nmclust is skipped: {run.stderr.strip()}")
        return
    each, short = np.array(run.stdout.split(), dtype=float).reshape(5, 2, 3).transpose(1, 2, 0)
    for label, total, gap in zip(TOLERANCES, each @ starts, short.mean(axis=1), strict=True):
        ratio = total / sum(seconds)
        print(f"| mclust, tolerance {label} | {total:.0f} | {ratio:.0f} | {gap:.2f} |")


if __name__ == "__main__":
    main()
