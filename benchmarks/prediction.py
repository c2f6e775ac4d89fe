"""Held-out R² and log-likelihood of RBF-LPA on the prediction cases, beside the prototype's.

python benchmarks/prediction.py [--seed 0] [--noise 25] [CASE ...]
"""

import argparse
import json
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import latentia as lt

FOLDER = Path(__file__).resolve().parents[2] / "shared/prediction"


def cross_validate(case: dict, seed: int, noise: int) -> dict:
    table = pd.read_csv(FOLDER / case["file"])
    x, y = table[case["predictors"]].copy(), table[case["indicators"]].to_numpy(float)
    for i, column in enumerate(np.random.default_rng(seed).normal(size=(noise, len(x)))):
        x[f"noise{i}"] = column
    predicted, loglik, seconds, rungs = np.empty_like(y), np.empty(len(y)), [], []
    for fold in range(5):
        test = (table["fold"] == fold).to_numpy()
        model = lt.RBFLPA(case["k"], variances=case["variances"], random_state=seed)
        start = time.process_time()
        model.fit(x[~test], y[~test])
        seconds.append(time.process_time() - start)
        predicted[test] = model.predict(x[test])
        loglik[test] = model.score_samples(x[test], y[test])
        rungs.append(f"{model.units_}/{model.penalty_:g}")
    r2 = np.mean(1 - ((y - predicted) ** 2).mean(axis=0) / y.var(axis=0))
    return {"r2": r2, "loglik": loglik.mean(), "seconds": max(seconds), "rungs": " ".join(rungs)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--noise", type=int, default=0, help="irrelevant predictors to add")
    options = parser.parse_args()
    warnings.simplefilter("ignore", lt.LatentiaWarning)
    print(
        "| Data | R² | Prototype | Log-likelihood | Prototype | Slowest fit (s) | Units/penalty |"
    )
    print("|---|---|---|---|---|---|---|")
    for case in json.loads((FOLDER / "cases.json").read_text(encoding="utf-8")):
        name = Path(case["file"]).stem
        if name in options.cases or not options.cases:
            ours, theirs = (
                cross_validate(case, options.seed, options.noise),
                case["scores"]["rbf_lpa"],
            )
            print(
                f"| {name} | {ours['r2']:.3f} | {theirs['r2']:.3f} | {ours['loglik']:.3f} "
                f"| {theirs['loglik']:.3f} | {ours['seconds']:.2f} | {ours['rungs']} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
