"""RBF-LPA's held-out fit against stored scores, by the rules of the prediction README."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest

from latentia import RBFLPA, LatentProfiles
from latentia.analyses.mixture.rbf_lpa import comparison
from latentia.data.arrays import columns_of
from latentia.inference.design import Design
from latentia.models.rbf_lpa.training import Training

from support import SHARED, needs_shared

pytestmark = [needs_shared, pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")]

REAL = "nhefs", "bfi", "hsb2", "penguins", "bdims"
CURVED = "quakes", "boys", "weather", "ames"
LOWEST_R2 = {"sim_linear": 0.15, "sim_ring": 0.35, "sim_xor": 0.26, "sim_null": -0.02}


@cache
def read(name):
    folder = SHARED / ("prediction/curved" if name in CURVED else "prediction")
    cases = json.loads((folder / "cases.json").read_text(encoding="utf-8"))
    (case,) = (case for case in cases if case["file"] == f"{name}.csv")
    return case, pd.read_csv(folder / case["file"])


def held_out(name, noise=0):
    """Pooled scores of the default network, and the R² when it goes on to direct effects."""
    case, table = read(name)
    extra = pd.DataFrame(np.random.default_rng(0).normal(size=(len(table), noise)))
    x = table[case["predictors"]].join(extra.add_prefix("noise"))
    y = table[case["indicators"]].to_numpy(float)

    plain, direct, levels = np.empty((3, *y.shape))
    logliks = np.empty(len(y))
    for fold in range(5):
        test = (table["fold"] == fold).to_numpy()
        first = LatentProfiles(case["k"], variances=case["variances"], n_starts=20)
        path = first.path(columns_of(y[~test], prefix="y"), None)[0]
        # One training serves both models, which halves the time of these tests.
        training = Training(path, case["k"], columns_of(x[~test]), case["categorical"])
        model, other = (RBFLPA.from_training(training, flag, False)[0] for flag in (False, True))
        plain[test], direct[test] = model.predict(x[test]), other.predict(x[test])
        logliks[test] = model.score_samples(x[test], y[test])
        intervals = (model.predict_interval(x[test], coverage) for coverage in (0.8, 0.9))
        levels[test] = sum((low <= y[test]) & (y[test] <= high) for low, high in intervals)

    def r2(predicted):
        return np.mean(1 - ((y - predicted) ** 2).mean(axis=0) / y.var(axis=0))

    scores = {"r2": r2(plain), "direct": r2(direct), "loglik": logliks.mean()}
    return scores | {80: np.mean(levels == 2), 90: np.mean(levels >= 1)}


@pytest.mark.parametrize(
    "name",
    [
        name
        if name in ("hsb2", "penguins", "sim_xor")
        else pytest.param(name, marks=pytest.mark.slow)
        for name in (*REAL, *LOWEST_R2)
    ],
)
def test_held_out_fit_reaches_its_targets(name):
    ours, theirs = held_out(name), read(name)[0]["scores"]

    # Another seed moved the prototype's own scores by up to 0.009 and 0.011.
    assert ours["r2"] >= theirs["rbf_lpa"]["r2"] - 0.015
    assert ours["loglik"] >= theirs["rbf_lpa"]["loglik"] - 0.03
    assert ours["r2"] >= LOWEST_R2.get(name, 0)
    assert ours["direct"] >= max(theirs["ridge"]["r2"], theirs["boosting"]["r2"]) - 0.005
    assert 0.77 <= ours[80] <= 0.87
    assert 0.87 <= ours[90] <= 0.93


@cache
def compared(name):
    """The scores of the report's comparison, on the case's own folds."""
    case, table = read(name)
    x, y = (columns_of(table[case[role]]) for role in ("predictors", "indicators"))
    first = LatentProfiles(case["k"], variances=case["variances"], n_starts=20)
    path, tests = first.path(y, None)[0], np.eye(5)[table["fold"]].T
    task = comparison.PredictionTask(case["k"], x, case["categorical"], False, False)
    folds = [comparison.held_out(task, (first.path(y, 1 - t)[0], t), path.data) for t in tests]
    found = comparison.summarised(folds, path, Design(np.ones(len(table))))
    return {entry.method: entry for entry in found.methods}


@pytest.mark.slow
@pytest.mark.parametrize("name", CURVED)
def test_curved_sets_reach_the_stored_rivals(name):
    ours, case = compared(name), read(name)[0]
    stored = case["loglik_minus_rbf_lpa"]

    gain = ours["rbf_lpa"].loglik - ours["two_step_forest"].loglik  # which anchors the stored ones
    assert gain >= max(stored.values()) - stored["two_step_forest"] - 0.02
    assert ours["rbf_lpa_direct"].r2 >= max(case["r2"]["boosting"], ours["ridge"].r2) - 0.005


@pytest.mark.slow
def test_it_is_never_far_behind_the_best_rival_and_ahead_on_average():
    gains = []
    for scores in map(compared, (*CURVED, *REAL)):
        rivals = (scores[name] for name in ("one_step", *comparison.FLEXIBLE) if name in scores)
        gains.append(scores["rbf_lpa"].loglik - max(rival.loglik for rival in rivals))

    assert min(gains) >= -0.02
    assert np.mean(gains) > 0


@pytest.mark.slow
@pytest.mark.parametrize(("name", "lowest"), [("sim_null", -0.02), ("hsb2", 0.18)])
def test_noise_predictors_cost_little(name, lowest):
    assert held_out(name, noise=25)["r2"] >= lowest
