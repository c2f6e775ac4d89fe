"""Latent classes: speed beside StepMix and poLCA, recovery of links, and size of the fit tests.

    python benchmarks/classes.py speed [--stepmix PYTHON] [--polca RSCRIPT]
    python benchmarks/classes.py links [--runs 50]
    python benchmarks/classes.py size [--runs 200]

Times are CPU seconds on one thread, without imports. A peer that is absent is skipped. The peers'
starts are independent of each other, so a few are timed and the time is scaled.
"""

import argparse
import os
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import latentia as lt
from latentia.data.arrays import columns_of

ELECTION = Path(__file__).resolve().parents[2] / "shared/reference/data/election.csv"
KS = range(1, 6)
# Each prints the seconds and the log-likelihood for K = 1 to 5, at its own default tolerances.
STEPMIX = """
import sys, time, warnings, pandas as pd
from stepmix import StepMix
warnings.simplefilter("ignore")
y = pd.read_csv(sys.argv[1]).iloc[:, :12] - 1
for k in range(1, 6):
    began = time.process_time()
    model = StepMix(k, measurement="categorical_nan", n_init=int(sys.argv[2]), random_state=0,
                    progress_bar=0).fit(y)
    print(time.process_time() - began, model.score(y) * len(y))
"""
POLCA = """
suppressMessages(library(poLCA)); set.seed(1); given <- commandArgs(TRUE)
y <- read.csv(given[1])[, 1:12]; f <- as.formula(paste0("cbind(", toString(names(y)), ") ~ 1"))
for (k in 1:5) {
  took <- system.time(model <- poLCA(f, y, nclass = k, nrep = as.integer(given[2]), na.rm = FALSE,
                                     verbose = FALSE, calc.se = FALSE))
  cat(took[1] + took[2], sprintf("%.4f", model$llik), "\\n")
}
"""


def speed(options: argparse.Namespace) -> None:
    columns, ours = columns_of(pd.read_csv(ELECTION).iloc[:, :12]), {}
    for starts in (20, 100):
        model, began = lt.LatentClasses(n_starts=starts), time.process_time()
        path = model.path(columns, None)[0]
        fits = [path.solution(k) for k in KS]
        ours[starts] = time.process_time() - began
        logliks, made = np.round([fit.loglik for fit in fits], 2), sum(f.n_starts for f in fits)
        print(f"latentia, {starts} random starts ({made} in all): {ours[starts]:.2f} s, {logliks}")
    peers = {"StepMix": [options.stepmix, "-c", STEPMIX], "poLCA": [options.polca, "-e", POLCA]}
    for name, command in peers.items():
        try:
            printed = subprocess.check_output(
                [*command, str(ELECTION), str(options.peer_starts)],
                env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
                stderr=subprocess.DEVNULL,
                text=True,
            )
        except (OSError, subprocess.CalledProcessError):
            print(f"{name}: not found, skipped")
            continue
        seconds, logliks = np.loadtxt(printed.splitlines()).T
        print(f"{name}, {options.peer_starts} starts: {seconds.sum():.1f} s, {logliks.round(2)}")
        for starts, own in ours.items():
            scaled = seconds[0] + seconds[1:].sum() * starts / options.peer_starts
            print(f"  scaled to {starts} starts: {scaled:.0f} s, {scaled / own:.1f} times ours")


def world(seed: int, copying: float, n: int = 1000) -> pd.DataFrame:
    """Two classes answer eight binary items with probability 0.25 or 0.75."""
    rng = np.random.default_rng(seed)
    y = rng.random((n, 8)) < np.where(rng.random((n, 1)) < 0.5, 0.75, 0.25)
    y[:, [1, 5]] = np.where(rng.random((n, 2)) < copying, y[:, [0, 4]], y[:, [1, 5]])
    return pd.DataFrame(y.astype(float), columns=list("abcdefgh"))


def links(options: argparse.Namespace) -> None:
    """Items b and f copy a and e half the time. K is chosen from 1 to 4 as the command does."""
    for dependence in ("none", "tree", "network"):
        chosen, both, only, began = Counter(), 0, 0, time.process_time()
        for seed in range(options.runs or 50):
            path = lt.LatentClasses(2, dependence).path(columns_of(world(seed, 0.5)), None)[0]
            models = [lt.LatentClasses.from_path(path, k) for k in range(1, 5)]
            best = min((m for m in models if m.weights_.min() >= 0.05), key=lambda m: m.bic_)
            found = {"".join(sorted(edge)) for edge in best.edges_}
            chosen[best.n_components] += 1
            both += best.n_components == 2 and found >= {"ab", "ef"}
            only += best.n_components == 2 and found == {"ab", "ef"}
        took = (time.process_time() - began) / chosen.total()
        print(f"{dependence}: K {dict(sorted(chosen.items()))}, {took:.1f} s a run;", end=" ")
        print(f"two classes and both pairs in {both}, and no other link in {only}")


def size(options: argparse.Namespace) -> None:
    """How often the tests at 5% reject a model that is true. A twentieth of the answers is lost."""
    runs, table, pair, any_pair = options.runs or 200, [], [], []
    for seed in range(runs):
        y = world(seed, 0, 400)
        y = y.mask(np.random.default_rng([seed, 1]).random(y.shape) < 0.05)
        results = lt.analyze(y, "classes", indicators="a:h", k=2, blrt=0, starts=4, fit_draws=39)
        table.append(results["models"][0]["table"]["p"] <= 0.05)
        pair += [one["p"] <= 0.05 for one in results["residuals"]["pairs"]]
        any_pair.append(any(one["flagged"] for one in results["residuals"]["pairs"]))
    rates = {"G²": table, "a pair": pair, "any pair, adjusted": any_pair}
    print(f"{runs} runs:", "; ".join(f"{name} {np.mean(x):.1%}" for name, x in rates.items()))


if __name__ == "__main__":
    parts = {"speed": speed, "links": links, "size": size}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--stepmix", default=sys.executable)
    parser.add_argument("--polca", default="Rscript")
    parser.add_argument("--peer-starts", type=int, default=4)
    parser.add_argument("--runs", type=int)
    given = parser.parse_args()
    with threadpool_limits(1):
        parts[given.part](given)
