"""RBF-LPA's held-out fit against the prototype's, scored as the prediction README defines."""

import json

import numpy as np
import pandas as pd
import pytest

from latentia import RBFLPA

from support import SHARED, needs_shared

pytestmark = [needs_shared, pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")]

REAL = "nhefs", "bfi", "hsb2", "penguins", "bdims"
LOWEST_R2 = {"sim_linear": 0.15, "sim_ring": 0.35, "sim_xor": 0.26, "sim_null": -0.02}


def held_out(name, noise=0):
    """R², the log-likelihood per row, and the prototype's scores."""
    cases = json.loads((SHARED / "prediction/cases.json").read_text(encoding="utf-8"))
    (case,) = (case for case in cases if case["file"] == f"{name}.csv")
    table = pd.read_csv(SHARED / "prediction" / case["file"])
    extra = pd.DataFrame(np.random.default_rng(0).normal(size=(len(table), noise)))
    x = table[case["predictors"]].join(extra.add_prefix("noise"))
    y = table[case["indicators"]].to_numpy(float)

    predicted, logliks = np.empty_like(y), np.empty(len(y))
    for fold in range(5):
        test = (table["fold"] == fold).to_numpy()
        model = RBFLPA(case["k"], variances=case["variances"], categorical=case["categorical"])
        model.fit(x[~test], y[~test])
        predicted[test] = model.predict(x[test])
        logliks[test] = model.score_samples(x[test], y[test])
    r2 = np.mean(1 - ((y - predicted) ** 2).mean(axis=0) / y.var(axis=0))
    return r2, logliks.mean(), case["scores"]["rbf_lpa"]


@pytest.mark.parametrize("name", [*REAL, *LOWEST_R2])
def test_held_out_fit_matches_the_prototype(name):
    r2, loglik, prototype = held_out(name)

    # Another seed moved the prototype's own scores by up to 0.009 and 0.011.
    assert r2 == pytest.approx(prototype["r2"], abs=0.015)
    assert loglik == pytest.approx(prototype["loglik"], abs=0.03)
    assert r2 >= LOWEST_R2.get(name, 0)


def test_noise_predictors_are_not_overfitted():
    assert held_out("sim_null", noise=25)[0] >= LOWEST_R2["sim_null"]
