"""One program on one case, in a process of its own. `speed.py` starts it.

    python benchmarks/speed_runs.py latentia|scikit-learn|StepMix MODEL FOLDER

latentia reads ``y.npy`` and ``ks.npy`` from the folder and writes ``tasks.csv``: a row for each
data file and K, with the starts it made and the log-likelihood it reached. A peer, here or in
``speed_peers.R``, prints for each task the CPU seconds of one start and its best log-likelihood.
"""

import json
import sys
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

TOLERANCE = 1e-8  # of the gain per row; scikit-learn's default of 1e-3 stops whole points short
MOST_STEPS = 3000  # a start that needs more is cut short, which only flatters the peer
SPIKE = 1e-4  # a variance under this share of the item's belongs to tied scores, not to a profile
DRAWS, DRAWS_SHOWN = 99, 5


def ours(model: str, folder: Path) -> None:
    from sklearn.base import clone
    from speed_cases import binary_items

    import latentia as lt
    from latentia.data.arrays import columns_of

    y, ks = np.load(folder / "y.npy"), np.load(folder / "ks.npy").tolist()
    estimator: Any = {
        "diagonal": lt.LatentProfiles(variances="varying"),
        "full": lt.LatentProfiles(variances="varying", covariances="varying"),
        "blrt": lt.LatentProfiles(),
        "classes": lt.LatentClasses(),
        "graded": lt.LatentTraits(1, "graded"),
        "2PL": lt.LatentTraits(1, "2pl"),
    }[model]
    # No program's imports are timed, and this loads the compiled loops.
    if isinstance(estimator, lt.LatentTraits):
        lt.LatentTraits(2).fit(binary_items(1000, 20))
    else:
        clone(estimator).set_params(n_components=2, n_starts=1).fit(y[:300, :5])

    began, share = time.process_time(), None
    if isinstance(estimator, lt.LatentTraits):
        loglik = estimator.fit(y).loglik_
        tasks, seconds = [("y", 1, 1, 1, loglik)], time.process_time() - began
    else:
        path, findings = estimator.path(columns_of(y), None)
        fits = [estimator.from_path(path, k, findings) for k in ks]
        tasks = [("y", fit.n_components, fit.n_starts_, 1, fit.loglik_) for fit in fits]
        seconds = time.process_time() - began
        if model == "blrt":
            tasks, seconds = _blrt(path, ks, folder)
        print(json.dumps({"seconds": seconds}), flush=True)  # ends the watch on memory
        share = _step_rate(path, ks[-1])
    columns = ["file", "k", "starts", "repeats", "loglik"]
    pd.DataFrame(tasks, columns=columns).to_csv(folder / "tasks.csv", index=False)
    print(json.dumps({"seconds": seconds, "share": share}))


def _blrt(path: Any, ks: list[int], folder: Path) -> tuple[list[tuple], float]:
    """Time the tests. The peers get a few draws of each, which stand for all of its draws."""
    from latentia.inference import blrt
    from latentia.inference.simulation import Template, simulated

    pairs, sample = [(path.solution(k - 1), path.solution(k)) for k in ks], path.data.sample
    began = time.process_time()
    tests = blrt.blrt(pairs, sample, DRAWS, path.effort, [[0, k, 1] for k in ks])
    seconds, tasks, rng = time.process_time() - began, [], np.random.default_rng(0)
    for k, (smaller, larger), test in zip(ks, pairs, tests, strict=True):
        draws = simulated(smaller, Template.of(sample), DRAWS_SHOWN, rng)
        nulls, fits = blrt.first_fits(smaller, larger, sample, draws, rng)
        repeats = test.starts / sum(fit.n_starts for fit in nulls + fits)
        for i, draw in enumerate(draws):
            draw.y.tofile(folder / f"{k}-{i}.bin")
            tasks.append((f"{k}-{i}", k - 1, nulls[i].n_starts, repeats, nulls[i].loglik))
            tasks.append((f"{k}-{i}", k, fits[i].n_starts, repeats, fits[i].loglik))
    return tasks, seconds


def _step_rate(path: Any, k: int) -> float:
    """A racing EM step's rate in its two matrix products, as a share of a large product's."""
    from latentia.engine.em import run_em
    from latentia.engine.search.multistart import RACE_ROWS
    from latentia.engine.search.starts import random_starts

    rng, mixture = np.random.default_rng(0), path.mixture(k)
    sample = path.data.sample.thinned(RACE_ROWS, rng)
    theta, square = random_starts(mixture, sample, 200, rng), np.ones((1500, 1500), np.float32)
    features = mixture.family.prepare(sample.y[:1000])
    width = len(getattr(features, "products", features))
    steps, products = [], []
    for _ in range(3):
        began = time.process_time()
        run_em(mixture, [sample], theta, np.zeros(200, np.intp), cycles=1, tolerance=0, rough=True)
        steps.append((time.process_time() - began) / 3)
        began = time.process_time()
        square @ square
        products.append(time.process_time() - began)
    return (2 * 200 * k * width * len(sample) / min(steps)) / (1500**3 / min(products))


def peer(name: str, model: str, folder: Path) -> None:
    items, least, budget = np.loadtxt(folder / "terms.txt")
    for task in pd.read_csv(folder / "tasks.csv").itertuples():
        y = np.fromfile(folder / f"{task.file}.bin").reshape(-1, int(items))
        starts, seconds, best = 0, 0.0, -np.inf
        while starts < task.starts and (starts < least or seconds < budget):
            estimator = _estimator(name, model, task.k, starts, np.isnan(y).any())
            began = time.process_time()
            estimator.fit(y - 1 if model == "classes" else y)
            starts, seconds = starts + 1, seconds + time.process_time() - began
            if model == "classes" or not _spiky(estimator, y):
                best = max(best, estimator.score(y - 1 if model == "classes" else y) * len(y))
        print(seconds / starts, best, starts)


def _estimator(name: str, model: str, k: int, seed: int, gaps: bool) -> Any:
    shape = "diag" if model == "diagonal" else "full"
    if name == "scikit-learn":
        from sklearn.mixture import GaussianMixture

        return GaussianMixture(
            k, covariance_type=shape, tol=TOLERANCE, max_iter=MOST_STEPS, random_state=seed
        )
    from stepmix import StepMix

    kind = ("categorical" if model == "classes" else f"gaussian_{shape}") + "_nan" * bool(gaps)
    return StepMix(
        k,
        measurement=kind,
        abs_tol=TOLERANCE,
        max_iter=MOST_STEPS,
        random_state=seed,
        progress_bar=0,
    )


def _spiky(estimator: Any, y: np.ndarray) -> bool:
    """latentia's variance guard, but that the peers' own floors keep a collapse above its limit."""
    if hasattr(estimator, "covariances_"):
        shares, spread = estimator.weights_, estimator.covariances_
    else:
        found = estimator.get_parameters()
        shares, spread = found["weights"], np.asarray(found["measurement"]["covariances"])
    d = y.shape[1]
    if spread.ndim == 3:
        relative = np.linalg.solve(np.cov(y.T, bias=True), spread)
        tightness, own = np.linalg.eigvals(relative).real.min(axis=1), d * (d + 3) / 2
    else:
        tightness, own = (spread / np.nanvar(y, axis=0)).min(axis=1), 2 * d
    return bool((tightness < np.where(shares * len(y) < 2 * own, 0.01, SPIKE)).any())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    program, kind, place = sys.argv[1:]
    ours(kind, Path(place)) if program == "latentia" else peer(program, kind, Path(place))
