"""Latent classes: does learning the links recover them, and the number of classes?

python benchmarks/classes.py [--runs 50]
"""

import argparse
import time
from collections import Counter

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import latentia as lt
from latentia.data.arrays import columns_of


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
        for seed in range(options.runs):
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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=50)
    with threadpool_limits(1):
        links(parser.parse_args())
