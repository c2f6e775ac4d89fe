"""Stationary latent transitions beside depmixS4, on one thread.

    python benchmarks/transitions.py [--rscript PATH]

depmixS4 makes a few starts, and its time is scaled to as many as our default search made.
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

MOVES = np.array([[0.8, 0.15, 0.05], [0.2, 0.65, 0.15], [0.1, 0.2, 0.7]])
CENTRES = np.array([[-1, -1, -1, -1, -1], [1, 1, -0.5, -0.5, 0], [1, 1, 1.5, 1.5, 1.5]])
PEER_STARTS = 3
BESIDE_THE_PEER = (500, 3, "scores"), (500, 3, "categories"), (2000, 6, "scores")
GROWING = (1000, 5), (1000, 10), (1000, 20), (2000, 5), (4000, 5), (8000, 5)


def panel(n: int, waves: int, kind: str) -> np.ndarray:
    """Shape (people, waves, items)."""
    rng = np.random.default_rng(0)
    classes = [rng.choice(3, n, p=[0.5, 0.3, 0.2])]
    for _ in range(waves - 1):
        classes.append((np.log(MOVES[classes[-1]]) + rng.gumbel(size=(n, 3))).argmax(axis=1))
    values = CENTRES[np.transpose(classes)] + rng.normal(size=(n, waves, CENTRES.shape[1]))
    return values if kind == "scores" else (values > 0).astype(float)


def ours(values: np.ndarray, kind: str) -> tuple[lt.LatentTransitions, float]:
    table = values.reshape(len(values), -1)
    options = {"waves": np.arange(table.shape[1]).reshape(values.shape[1:]).tolist()}
    options |= {"stationary": True, "variances": "varying" if kind == "scores" else "equal"}
    lt.LatentTransitions(2, n_starts=1, **options).fit(table[:200])  # loads the compiled loops
    began = time.process_time()
    return lt.LatentTransitions(3, **options).fit(table), time.process_time() - began


def row(rscript: str, n: int, waves: int, kind: str) -> list[object]:
    model, own = ours(values := panel(n, waves, kind), kind)
    with tempfile.TemporaryDirectory() as folder:
        visits = pd.DataFrame(values.reshape(n * waves, -1)).add_prefix("y")
        visits.to_csv(file := Path(folder, "data.csv"), index=False)
        script = Path(__file__).with_suffix(".R")
        command = [rscript, script, file, "3", str(waves), str(PEER_STARTS), kind]
        seconds, loglik = map(float, subprocess.check_output(command).split())
    theirs = seconds * model.n_starts_ / PEER_STARTS
    times = f"{own:.2f}", f"{theirs:,.0f}", f"{theirs / own:,.0f}"
    return [f"{n:,} × {waves}, {kind}", model.n_starts_, *times, f"{model.loglik_ - loglik:+.2f}"]


def show(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript")
    options = parser.parse_args()
    os.environ |= ONE_THREAD | {"LOKY_MAX_CPU_COUNT": "1"}
    warnings.simplefilter("ignore", lt.LatentiaWarning)
    with threadpool_limits(1):
        show("People × waves", "Starts", "latentia", "depmixS4", "Ratio", "Our LL less theirs")
        for case in BESIDE_THE_PEER:
            show(*row(options.rscript, *case))
        show("People × waves", *(f"{n:,} × {waves}" for n, waves in GROWING))
        show("Seconds", *(f"{ours(panel(*size, 'scores'), 'scores')[1]:.2f}" for size in GROWING))
