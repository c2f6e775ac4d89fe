"""CPU time on one thread for K = 1 to 6 on five personality scales, with varying variances.

python benchmarks/speed.py [--peer-starts 10]

latentia runs its default search. scikit-learn is timed on a few starts, each run to convergence,
and scaled to the number of starts that latentia made. The sketch, a bare prototype of the engine,
is given that number of starts itself.
"""

import argparse
import runpy
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from latentia import LatentProfiles
from latentia.models.indicators import Indicators
from latentia.models.profile_path import ProfilePath, Structure

SHARED = Path(__file__).resolve().parents[2] / "shared"
SCALES = ["agreeable", "conscientious", "extraverted", "neurotic", "open"]
# scikit-learn stops on the gain per row; its default of 1e-3 stops whole points short.
PEER_TOLERANCE = 1e-8


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    result = work()
    return result, time.process_time() - start


def peer(y: np.ndarray, k: int, starts: int) -> tuple[list[float], float]:
    """The log-likelihoods of the starts that end in no spike, and the time of one start."""
    options = {"covariance_type": "diag", "tol": PEER_TOLERANCE, "max_iter": 100_000}
    models = [GaussianMixture(k, random_state=seed, **options) for seed in range(starts)]
    _, seconds = timed(lambda: [model.fit(y) for model in models])
    if not all(model.converged_ for model in models):
        raise SystemExit(f"scikit-learn did not converge at K = {k}.")
    # A variance that rests on scikit-learn's floor belongs to a spike on tied scores.
    sound = [model for model in models if model.covariances_.min() > 10 * model.reg_covar]
    return [model.score(y) * len(y) for model in sound], seconds / starts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-starts", type=int, default=10, help="scikit-learn starts to time")
    peer_starts = parser.parse_args().peer_starts
    sketch = runpy.run_path(str(SHARED / "sketches/engine.py"))["fit"]
    y = pd.read_csv(SHARED / "reference/data/bfi_scales.csv")[SCALES].dropna().to_numpy()
    defaults, data = LatentProfiles(), Indicators(SCALES, y, np.ones(len(y)))
    path = ProfilePath(data, Structure("varying", "zero"), defaults.n_starts, defaults.random_state)

    print(
        "| K | Starts | latentia (s) | scikit-learn (s, scaled) | Sketch (s) "
        "| latentia log-likelihood | scikit-learn | Sketch |\n" + "|--:" * 8 + "|"
    )
    totals = np.zeros(4)
    for k in range(1, 7):
        model, seconds = timed(partial(LatentProfiles.from_path, path, k))
        starts = model.n_starts_
        peer_logliks, peer_seconds = peer(y, k, peer_starts)
        sketch_loglik, sketch_seconds = timed(partial(sketch, y, k, starts, varying=True))
        totals += starts, seconds, starts * peer_seconds, sketch_seconds
        print(
            f"| {k} | {starts} | {seconds:.2f} | {starts * peer_seconds:.1f} "
            f"| {sketch_seconds:.2f} | {model.loglik_:.2f} "
            f"| {max(peer_logliks, default=np.nan):.2f} | {sketch_loglik:.2f} |",
            flush=True,
        )
    starts, ours, peers, sketches = totals
    print(f"| All | {starts:.0f} | {ours:.2f} | {peers:.1f} | {sketches:.2f} | | | |\n")
    print(
        f"{len(y)} rows. scikit-learn (tol={PEER_TOLERANCE:g}) was timed on {peer_starts} starts "
        "for each K and scaled to latentia's count; its log-likelihood is the best of those "
        "that is no spike.\n"
        f"latentia takes 1/{peers / ours:.0f} of scikit-learn's time (target: at most 1/50) and, "
        f"per start, {ours / sketches:.2f} times the sketch's (target: at most 2)."
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
