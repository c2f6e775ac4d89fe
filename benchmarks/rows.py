"""CPU time and peak memory of the whole command as the rows grow (Linux and macOS).

python benchmarks/rows.py [OPTION ...]      further options go to `latentia profiles`
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd


def survey(n: int) -> pd.DataFrame:
    """Four profiles on six indicators, 3% of answers missing; two predictors, an outcome."""
    rng = np.random.default_rng(0)
    means, x = 1.2 * rng.normal(size=(4, 6)), rng.normal(size=(n, 2))
    profile = (x @ [[0, 1, 0, -1], [0, 0, 1, 0]] + rng.gumbel(size=(n, 4))).argmax(axis=1)
    y = np.where(rng.random((n, 6)) < 0.03, np.nan, rng.normal(means[profile]))
    columns = [*"abcdef", "x1", "x2", "outcome"]
    return pd.DataFrame(np.column_stack([y, x, rng.normal(profile)]).round(2), columns=columns)


def main() -> None:
    options = [
        "--indicators",
        "a:f",
        "--predictors",
        "x1",
        "x2",
        "--outcomes",
        "outcome",
        *sys.argv[1:],
    ]
    environment = os.environ | {"LOKY_MAX_CPU_COUNT": "1", "OMP_NUM_THREADS": "1"}
    print("| Rows | CPU seconds | Peak memory (MB) |\n|--:|--:|--:|")
    for n in (1_000, 10_000, 100_000):
        with tempfile.TemporaryDirectory() as folder:
            survey(n).to_csv(Path(folder, "data.csv"), index=False)
            command = [sys.executable, "-m", "latentia", "profiles", "data.csv", *options]
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            process = subprocess.Popen(command, cwd=folder, env=environment, **quiet)
            _, status, used = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"The command failed on {n} rows.")
        megabytes = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        print(f"| {n:,} | {used.ru_utime + used.ru_stime:.0f} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main()
