"""The evidence in docs/rbf-lpa.md, as Markdown tables. About ten CPU minutes on one thread.

python benchmarks/rbf_lpa.py [PART ...]

`--help` lists the parts. All but the simulations, bands and verdicts need the `benchmarks` extra.
"""

import argparse
import multiprocessing
import os
import time
import warnings
from collections.abc import Iterable, Mapping
from contextlib import redirect_stderr
from io import StringIO
from typing import Any

import numpy as np
import pandas as pd
from prediction_cases import (
    Case,
    curved_cases,
    other_cases,
    plain_cases,
    simulated_cases,
    unseen_cases,
)
from rbf_worlds import SHAPES, World, r2
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_limits

from latentia import RBFLPA, LatentiaWarning, LatentProfiles, analyze
from latentia.analyses.mixture.rbf_lpa.comparison import (
    FLEXIBLE,
    PredictionTask,
    held_out,
    summarised,
)
from latentia.analyses.mixture.rbf_lpa.results import BaselineComparison
from latentia.data.arrays import columns_of
from latentia.inference.design import Design
from latentia.models.mixture.profile_path import ProfilePath
from latentia.models.rbf_lpa import baselines
from latentia.models.rbf_lpa.training import Training

BAND_STUDIES = (
    *((shape, 500, 40) for shape in ("linear", "curved", "ring", "interaction")),
    *((shape, 4000, 20) for shape in ("linear", "curved")),
)
LEAVES = 2, 5, 20


def show(title: str, rows: Mapping[str, Mapping[str, Any]]) -> None:
    header = list(next(iter(rows.values())))
    print(f"\n{title}\n\n| | {' | '.join(header)} |\n|{'---|' * (len(header) + 1)}")
    for name, row in rows.items():
        cells = (f"{value:z.3f}" if isinstance(value, float) else value for value in row.values())
        print(f"| {name} | {' | '.join(map(str, cells))} |", flush=True)


def as_a_user(case: Case, direct_effects: bool = False) -> dict[str, float]:
    """Cross-validate the public estimator with its defaults."""
    x, y = case.x, case.y
    predicted, inside = np.empty((2, *y.shape))
    for test in case.tests:
        model = _estimator(case).set_params(direct_effects=direct_effects).fit(x[~test], y[~test])
        predicted[test] = model.predict(x[test])
        lower, upper = model.predict_interval(x[test], 0.9)
        inside[test] = (lower <= y[test]) & (y[test] <= upper)
    return {"r2": r2(y, predicted), "covered": inside.mean()}


def compared(case: Case) -> BaselineComparison:
    """The comparison that a report shows, on the case's own folds."""
    x, y, tests = case.x, case.y, case.tests
    path = _path(y, case.k, case.variances)
    task = PredictionTask(case.k, columns_of(x), case.categorical, False, False)
    folds = [(_path(y, case.k, case.variances, 1.0 - test), 1.0 * test) for test in tests]
    results = [held_out(task, fold, path.data) for fold in folds]
    return summarised(results, path, Design(np.ones(len(y))))


def boosted(case: Case) -> float:
    x, y, tests = case.x, case.y, case.tests
    z, predicted = pd.get_dummies(x, columns=case.categorical).to_numpy(float), np.empty_like(y)
    for test in tests:
        for i, column in enumerate(y.T):
            trees = HistGradientBoostingRegressor(max_depth=4, early_stopping=True, random_state=0)
            predicted[test, i] = trees.fit(z[~test], column[~test]).predict(z[test])
    return r2(y, predicted)


def cases() -> None:
    _cross_validated([*curved_cases(), *plain_cases(), *simulated_cases()])


def others() -> None:
    _cross_validated(other_cases())


def unseen() -> None:
    _cross_validated(unseen_cases())


def _cross_validated(chosen: Iterable[Case]) -> None:
    rows = {}
    for case in chosen:
        found = {entry.method: entry for entry in compared(case).methods}
        rows[case.name] = {"N": len(case.y)}
        for rival in ("one_step", *FLEXIBLE):
            gain = found.get(rival, found["one_step"]).loglik_minus_rbf_lpa
            rows[case.name][f"gain on {rival}"] = f"{-gain.value:z.3f} ({gain.se:.3f})"
        rows[case.name] |= {f"R² {m}": found[m].r2 for m in ("rbf_lpa", "rbf_lpa_direct", "ridge")}
        rows[case.name]["R² boosting"] = boosted(case)
        covered = (as_a_user(case, direct)["covered"] for direct in (False, True))
        rows[case.name]["in 90% intervals; direct"] = "{:.3f}; {:.3f}".format(*covered)
    show("RBF-LPA's gain in log-likelihood per person (paired SE), and held-out R²", rows)


def noise() -> None:
    rows = {}
    for case in (*plain_cases(), *simulated_cases()):
        for seed in range(5) if case.name in ("hsb2", "null") else ():
            extra = pd.DataFrame(np.random.default_rng(seed).normal(size=(len(case.x), 25)))
            noisy = case._replace(x=case.x.join(extra.add_prefix("noise")))
            rows.setdefault(case.name, {})[f"seed {seed}"] = as_a_user(noisy)["r2"]
    show("Held-out R² with 25 noise predictors", rows)


def simulations() -> None:
    """One factor at a time, from N = 500, separation 3.5 and two noise predictors."""
    settings = [(shape, 500, 3.5, extra) for extra in (2, 25) for shape in SHAPES]
    for shape in ("linear", "ring", "interaction"):
        settings += [(shape, 150, 3.5, 2), (shape, 2000, 3.5, 2), (shape, 500, 2.0, 2)]
    rows = {}
    for shape, n, separation, extra in sorted(settings, key=lambda one: SHAPES.index(one[0])):
        runs = [_simulated(World(shape, seed, separation, extra), n) for seed in range(8)]
        means = {method: np.mean([run[method] for run in runs]) for method in runs[0]}
        rows[f"{shape}, {n}, {separation:g}, {extra}"] = means
    show("R² on 4,000 new people (shape, N, separation, noise predictors), mean of 8", rows)


def _simulated(world: World, n: int) -> dict[str, float]:
    (x, y), (new_x, new_y) = world.draw(n), world.draw(4000, sample=1)
    training = Training(_path(y), 3, columns_of(x), {"group"})
    coded = training.coding.encode(columns_of(new_x))[0]
    candidates = {"one_step": training.logit, "rbf_lpa": training.best}
    predicted = {
        "ridge": baselines.of_ridge(training, coded, new_y).expected,
        "two_step_soft": baselines.of_profiles(training, coded, new_y)["two_step_soft"].expected,
        **{
            name: training.trained(candidate).expected(coded)
            for name, candidate in candidates.items()
        },
        "truth": world.gate(new_x) @ world.means,
    }
    return {name: r2(new_y, values) for name, values in predicted.items()}


def bands() -> None:
    rows = {}
    for shape, n, count in BAND_STUDIES:
        covered = [_covered(World(shape, seed), n) for seed in range(count)]
        error = np.std(covered, ddof=1) / np.sqrt(count)
        rows[f"{shape}, N = {n}"] = {"studies": count, "coverage": np.mean(covered), "SE": error}
    show("Pointwise coverage of the true curves by the 95% bands", rows)


def _covered(world: World, n: int) -> float:
    network, people, hits = _studied(world, n, folds=0), world.draw(2000, sample=1)[0], []
    distances = ((np.array(network["drift"]["means"])[:, None] - world.means) ** 2).sum(axis=2)
    for curve in network["curves"]:
        if curve["variable"] in ("x0", "x1", "x2"):
            tables = (people.assign(**{curve["variable"]: value}) for value in curve["x"][::3])
            truth = np.array([world.gate(x).mean(axis=0) for x in tables]).T[distances.argmin(1)]
            low, high = (
                np.array(curve["probabilities"][end])[:, ::3] for end in ("lower", "upper")
            )
            hits.append((low <= truth) & (truth <= high))
    return float(np.mean(hits))


def verdicts() -> None:
    rows = {}
    for shape, count in (("null", 30), ("linear", 30), ("curved", 10), ("interaction", 10)):
        found = [_studied(World(shape, seed), 400, bands=0)["comparison"] for seed in range(count)]
        rows[shape] = {
            "studies": count,
            "a rival found a curve": sum(bool(c["rivals_beating_logit"]) for c in found),
            '"nonlinear is better"': sum(c["nonlinear_gain"]["verdict"] == "better" for c in found),
            "RBF-LPA advised": sum(c["for_membership"] == "rbf_lpa" for c in found),
            "no predictors advised": sum(c["for_membership"] == "no_predictors" for c in found),
        }
    show("Verdicts at N = 400", rows)


def speed() -> None:
    rows, largest = {}, [case for case in (*curved_cases(), *plain_cases()) if len(case.y) >= 1500]
    for case in largest:
        x, y = case.x[:1500], case.y[:1500]
        _path(y, case.k, case.variances).solution(case.k)  # which loads the compiled step
        start = time.process_time()
        _estimator(case).fit(x, y)
        ours = time.process_time() - start
        labels = LatentProfiles(case.k, variances=case.variances, n_starts=20).fit(y).predict(y)
        search = GridSearchCV(RandomForestClassifier(), {"min_samples_leaf": LEAVES})
        search.fit(pd.get_dummies(x, columns=case.categorical), labels)
        theirs = time.process_time() - start - ours
        rows[case.name] = {"RBF-LPA": f"{ours:.2f}", "tuned two-step forest": f"{theirs:.2f}"}
    show("CPU seconds for 1,500 rows, the profiles included", rows)
    _scaling()


def _scaling() -> None:
    """Each size runs in a process of its own, so that the peak memory is its own."""
    found = {}
    for n in (10_000, 100_000, 1_000_000):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            found[n] = pool.apply(_timed, (n,))
    rows = {
        f"{n:,}": {"CPU (s)": f"{s:.1f}", "ratio": f"{s / found[10_000][0]:.1f}", "peak (MB)": peak}
        for n, (s, peak) in found.items()
    }
    show("One fit with 20 predictors", rows)


def _timed(n: int) -> tuple[float, int]:
    x, y = World("curved", 0, noise=16).draw(n)
    start = time.process_time()
    with threadpool_limits(1):
        RBFLPA(3).fit(x, y)
    import resource  # which Windows lacks

    kilobytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # as Linux counts it
    return time.process_time() - start, kilobytes // 1024


def _estimator(case: Case) -> RBFLPA:
    return RBFLPA(case.k, variances=case.variances, categorical=case.categorical)


def _path(y: np.ndarray, k: int = 3, variances: Any = "equal", weights: Any = None) -> ProfilePath:
    model = LatentProfiles(k, variances=variances, n_starts=20)
    return model.path(columns_of(y, prefix="y"), weights)[0]


def _studied(world: World, n: int, **options: Any) -> dict[str, Any]:
    x, y = world.draw(n)
    answers = pd.DataFrame(y).add_prefix("y")
    options |= {"indicators": list(answers), "predictors": list(x), "k": [3], "blrt": 0}
    with redirect_stderr(StringIO()):  # the progress display
        return analyze(x.join(answers), starts=20, **options)["network"]


def main() -> None:
    everything = cases, others, unseen, noise, simulations, bands, verdicts, speed
    parts = {part.__name__: part for part in everything}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    chosen = parser.parse_args().parts or list(parts)
    if unknown := set(chosen) - set(parts):
        parser.error(f"unknown part: {', '.join(unknown)}")
    warnings.simplefilter("ignore", LatentiaWarning)
    os.environ["LOKY_MAX_CPU_COUNT"] = "1"
    with threadpool_limits(1):
        for name in chosen:
            parts[name]()


if __name__ == "__main__":
    main()
