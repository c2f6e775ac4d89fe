"""Do the three-step corrections remove the bias, and is a continuum told from types?

    python benchmarks/inference.py [estimates] [continuum] [--share 0.1]

Every replication has its own seed. --share runs a part of the replications, for a quick look.
"""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np
from joblib import Parallel, delayed
from scipy.optimize import brentq, linear_sum_assignment
from scipy.special import entr, softmax

from latentia.analyses.mixture.enumeration import ProfileEnumeration
from latentia.analyses.profiles.continuum import continuum
from latentia.inference.design import Design
from latentia.inference.three_step import bch
from latentia.inference.three_step.membership import three_step
from latentia.inference.three_step.third_step import ThirdStep
from latentia.messages.context import silent
from latentia.models.indicators import Indicators
from latentia.models.mixture.measurement import Structure
from latentia.models.mixture.profile_path import ProfilePath

N = 500
SHAPES = np.array([[-1, -1, -1, -1, -1, -1], [1, 1, 1, -1, -1, -1], [0, 0, 0, 1, 1, 1]]) / 2
LOGITS = np.array([[0.0, 0.0], [-0.3, 0.8], [-0.5, -0.6]])  # intercept and slope of each profile
OUTCOME = np.array([0.0, 0.5, 1.0])  # its mean in each profile


def path_of(y: np.ndarray, variances: str = "equal", starts: int = 100) -> ProfilePath:
    data = Indicators([f"y{i}" for i in range(y.shape[1])], y, np.ones(len(y)))
    return ProfilePath(data, Structure(variances, "zero"), starts, 0)


def people(n: int, separation: float, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    x = rng.normal(size=(n, 1))
    profile = (x @ LOGITS[:, 1:].T + LOGITS[:, 0] + rng.gumbel(size=(n, 3))).argmax(axis=1)
    y = rng.normal(separation * SHAPES[profile])
    return x, profile, y, rng.normal(OUTCOME[profile])


def population(separation: float) -> tuple[float, np.ndarray]:
    """The entropy and the shares, from a million people."""
    _, profile, y, _ = people(10**6, separation, np.random.default_rng(0))
    shares, means = np.bincount(profile) / len(y), separation * SHAPES
    posteriors = softmax(y @ means.T - (means**2).sum(axis=1) / 2 + np.log(shares), axis=1)
    return 1 - entr(posteriors).sum(axis=1).mean() / np.log(3), shares


def one_estimate(separation: float, shares: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    x, _, y, outcome = people(N, separation, np.random.default_rng([1, seed]))
    design, truth = Design(np.ones(N)), separation * SHAPES
    fits = ProfileEnumeration(path_of(y, starts=20), design, [3], silent)
    order = linear_sum_assignment(((truth[:, None] - fits.means(3)) ** 2).sum(axis=2))[1]
    classes = fits.classification(3)
    assigned, errors = np.argsort(order)[classes.assigned], classes.errors[np.ix_(order, order)]

    record = {"entropy": np.array(fits.criteria(3).entropy)}
    for name, matrix in (("corrected", errors), ("uncorrected", np.eye(3))):
        regression = three_step(ThirdStep(assigned, matrix, shares, design), x)
        slopes = regression.coefficients(0)(regression.information.theta)[0, :, 1]
        means = bch.means(outcome[:, None], np.linalg.inv(matrix)[assigned], design).estimate.value
        record[name] = np.r_[slopes, means[1:, 0] - means[0, 0]]
    return record


def estimates(share: float) -> None:
    separation = brentq(lambda s: population(s)[0] - 0.7, 1, 3, xtol=1e-3)
    runs = repeat(partial(one_estimate, separation, population(separation)[1]), 2000 * share)
    mean = {name: np.mean([run[name] for run in runs], axis=0) for name in runs[0]}
    print(f"{len(runs)} samples of {N}; mean entropy {mean['entropy']:.3f}\n")
    print("| Effect | Truth | Corrected bias | Uncorrected bias |\n|---|--:|--:|--:|")
    names = [
        f"{what}, profile {c} against 1"
        for what in ("Three-step slope", "BCH difference")
        for c in (2, 3)
    ]
    for i, (name, true) in enumerate(zip(names, np.r_[LOGITS[1:, 1], OUTCOME[1:]], strict=True)):
        cells = [f"{mean[kind][i] / true - 1:+.1%}" for kind in ("corrected", "uncorrected")]
        print(f"| {name} | {true:g} | {' | '.join(cells)} |")


def one_continuum(kind: str, d: int, seed: int) -> tuple[bool, float]:
    rng = np.random.default_rng([3, d, seed, len(kind)])
    n = int(rng.integers(300, 501))
    if kind.startswith("One factor"):
        loadings = rng.uniform(0.5, 0.85, d)
        y = rng.normal(rng.normal(size=(n, 1)) * loadings, np.sqrt(1 - loadings**2))
        y = np.maximum(y, np.quantile(y, 0.3, axis=0)) if "floor" in kind else y
    else:
        # Three or four profiles, each high on its own indicators.
        k, r = int(rng.integers(3, 5)), 0.3 if "0.3" in kind else 0.0
        means = (np.arange(d) % k == np.arange(k)[:, None]) * rng.uniform(1.5, 2.5, (k, d))
        profile = rng.choice(k, size=n, p=rng.dirichlet(np.full(k, 15)))
        y = rng.normal(means[profile] + np.sqrt(r) * rng.normal(size=(n, 1)), np.sqrt(1 - r))
    fits, findings = (
        ProfileEnumeration(path_of(y, starts=20), Design(np.ones(n)), range(1, 7), silent),
        [],
    )
    found = continuum(fits, fits.choice(None).suggested, findings)
    return any(
        f.code in ("continuum", "one-factor-better") for f in findings
    ), found.share if found else np.nan


def continuum_warnings(share: float) -> None:
    print("| Truth | Indicators | Samples | Warned | Share: 5% | 95% |\n|---|--:|--:|--:|--:|--:|")
    kinds = "One factor", "One factor, 30% at the floor", "Shapes", "Shapes, r = 0.3 within"
    for kind in kinds:
        for d in (5, 10, 20):
            warned, shares = np.transpose(repeat(partial(one_continuum, kind, d), 50 * share))
            low, high = np.nanquantile(shares, [0.05, 0.95])
            row = f"| {kind} | {d} | {len(warned)} | {warned.mean():.0%} | {low:.2f} | {high:.2f} |"
            print(row, flush=True)


def repeat(replication: Callable, count: float) -> list:
    return Parallel(n_jobs=-1)(delayed(replication)(seed) for seed in range(max(int(count), 2)))


if __name__ == "__main__":
    parts = {"estimates": estimates, "continuum": continuum_warnings}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--share", type=float, default=1.0)
    options = parser.parse_args()
    for part in options.parts:
        parts[part](options.share)
        print()
