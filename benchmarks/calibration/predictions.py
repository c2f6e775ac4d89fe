"""Verdicts that rest on held-out people: those of RBF-LPA, `latentia rbf` and `latentia compare`.

A held-out interval describes the models that the folds fitted. Its truth is therefore how those
very models do on many fresh people, and the folds' models are recorded for that.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from verdicts import Cell, Verdict

import latentia as lt
from latentia.analyses.compare import validation as compare_validation
from latentia.analyses.mixture.rbf_lpa import comparison
from latentia.analyses.rbf import validation
from latentia.analyses.rbf.report.accuracy import leading_inputs
from latentia.analyses.rbf.task import Task
from latentia.data.arrays import columns_of
from latentia.inference.design import Design
from latentia.inference.paired import PROBES
from latentia.models.rbf_lpa.validation import folds

FRESH = 12_000
CARELESS = -4.0
X, Y = ["x1", "x2", "x3"], list("abcdef")
SHAPES = np.array([[1, 1, 1, -1, -1, -1], [-1, -1, 1, 1, 1, -1], [1, -1, -1, -1, 1, 1]])


@dataclass(frozen=True)
class Sampling:
    """Clusters share 20% of the variance of each normal variable. Weights tell nothing."""

    name: str
    n: int
    clusters: int = 0
    weighted: bool = False
    careless: float = 0.0
    missing: float = 0.0

    @property
    def fresh(self) -> "Sampling":
        return replace(self, n=FRESH, clusters=self.clusters and FRESH, weighted=False)

    @property
    def options(self) -> dict[str, Any]:
        return {
            "weights": "w" if self.weighted else None,
            "cluster": "g" if self.clusters else None,
            "keep": [CARELESS],
        }

    def normal(self, rng: np.random.Generator, columns: int) -> np.ndarray:
        own = rng.normal(size=(self.n, columns))
        if not self.clusters:
            return own
        shared = rng.normal(size=(self.clusters, columns))[np.arange(self.n) % self.clusters]
        return np.sqrt(0.8) * own + np.sqrt(0.2) * shared

    def table(self, rng: np.random.Generator, x: np.ndarray, y: np.ndarray) -> pd.DataFrame:
        """Careless people give one answer. The first column decides who skips the second."""
        y = np.where(rng.random((self.n, 1)) < self.careless, CARELESS, y)
        values = np.hstack([x, y])
        if self.missing:
            high = values[:, 0] > 0
            values[high & (rng.random(self.n) < 2 * self.missing), 1] = np.nan
        table = pd.DataFrame(values, columns=X[: x.shape[1]] + Y[: y.shape[1]])
        weights = rng.lognormal(0, 0.8 * self.weighted, self.n)
        return table.assign(w=weights, g=np.arange(self.n) % max(self.clusters, 1))


@contextmanager
def recorded(owner: object, name: str) -> Iterator[list[tuple]]:
    """The arguments and result of every call."""
    calls, function = [], getattr(owner, name)

    def spy(*arguments: object) -> object:
        calls.append((*arguments, function(*arguments)))
        return calls[-1][-1]

    with patch.object(owner, name, spy):
        yield calls


def covers(found: dict, truth: float) -> bool:
    return found["lower"] - 1e-9 <= truth <= found["upper"] + 1e-9


def members(truth: str, sampling: Sampling, rng: np.random.Generator) -> pd.DataFrame:
    x = sampling.normal(rng, 3)
    signal = {"idle": 0, "linear": x[:, 0], "curved": x[:, 0] ** 2 - 1}[truth]
    high = 0.7 * signal + sampling.normal(rng, 1)[:, 0] > 0
    return sampling.table(rng, x, rng.normal(2.0 * high[:, None] - 1, 1, (sampling.n, 3)))


def rbf_lpa(truth: str, sampling: Sampling, rng: np.random.Generator) -> Iterator[Verdict]:
    table, fresh = members(truth, sampling, rng), members(truth, sampling.fresh, rng)
    weights, cluster = (sampling.options[key] for key in ("weights", "cluster"))
    weights, cluster = (name and table[name].to_numpy() for name in (weights, cluster))
    design = Design(np.ones(sampling.n), weights, cluster)
    first = lt.LatentProfiles(2, n_starts=5, keep_codes=[CARELESS])
    path = first.path(columns_of(table[Y[:3]]), design.weights)[0]
    task = comparison.PredictionTask(2, columns_of(table[X]), (), False, False)
    with recorded(comparison, "smoothed_rbf_lpa") as calls:
        results = [comparison.held_out(task, part, path.data) for part in folds(path, design, 5)]
    found = comparison.summarised(results, path, design)

    predictive = found.for_membership != "no_predictors"
    curved = predictive and found.nonlinear_gain.verdict == "better"
    if truth == "idle":
        yield Verdict("RBF-LPA: idle predictors said to predict membership", "rate", predictive)
        useful = found.for_scores != "no_predictors"
        yield Verdict("RBF-LPA: idle predictors said to predict indicators", "rate", useful)
    else:
        yield Verdict("RBF-LPA: real predictors said to predict membership", "rate", predictive)
    kind = "real" if truth == "curved" else "false"
    yield Verdict(f"RBF-LPA: a {kind} curve is reported", "rate", curved)

    gains, losses, values = [], [], fresh[Y[:3]].to_numpy()
    for start in range(0, len(calls), 3):  # a fold's logit, grown network and direct effects
        x = calls[start][0].coding.encode(columns_of(fresh[X]))[0]
        networks = [call[-1] for call in calls[start : start + 2]]
        linear, grown = (one.evaluate(x, values)[1].mean() for one in networks)
        x[:, 0] = rng.permutation(x[:, 0])
        gains.append(grown - linear)
        losses.append(grown - networks[1].evaluate(x, values)[1].mean())
    sizes = [design.weights[fold.rows].sum() for fold in results]
    gain, loss = np.average([gains, losses], 1, sizes)
    if (bent := found.nonlinear_gain.gain).se > 0:  # otherwise no fold grew a unit
        yield Verdict("RBF-LPA: nonlinear gain", "coverage", covers(bent._asdict(), gain))
    first = next(entry.loss for entry in found.importance if entry.variable == "x1")
    if first.se > 0:  # otherwise the gate never saw it, and there is no interval to judge
        yield Verdict("RBF-LPA: importance", "coverage", covers(first._asdict(), loss))


def targets(truth: str, sampling: Sampling, rng: np.random.Generator) -> pd.DataFrame:
    x = sampling.normal(rng, 3)
    signal = {"idle": 0 * x[:, :1], "linear": x[:, :1], "curved": x[:, :1] ** 2 - 1}[truth]
    return sampling.table(rng, x, 0.6 * signal + sampling.normal(rng, 1))


def rbf(truth: str, sampling: Sampling, rng: np.random.Generator) -> Iterator[Verdict]:
    table, fresh = targets(truth, sampling, rng), targets(truth, sampling.fresh, rng)
    with recorded(Task, "lesson") as networks, recorded(validation, "_linear") as lines:
        results = lt.analyze(table, "rbf", inputs=X, target="a", **sampling.options)
    found = results["validation"]

    useful = found["verdict"] != "none"
    kind = "idle" if truth == "idle" else "real"
    yield Verdict(f"RBF network: {kind} inputs said to predict", "rate", useful)
    kind = "rightly" if truth == "curved" else "falsely"
    better = found["verdict"] == "better"
    yield Verdict(f"RBF network: {kind} said to beat the linear model", "rate", better)
    named = any(i > 0 or truth == "idle" for i in leading_inputs(results.record.validation))
    yield Verdict("RBF network: an idle input is named as leading", "rate", named)

    gains, losses, sizes, y = [], [], [], fresh["a"].to_numpy()
    for (_, counts, (model, _)), (_, coded, _, line) in zip(networks[:-1], lines, strict=True):
        x = model.inputs_.encode(columns_of(fresh[X]))[0]
        slopes = np.linalg.lstsq(np.c_[np.ones(len(coded)), coded], line[:, 0])[0]
        error = np.mean((model.evaluate(x)[:, 0] - y) ** 2)
        gains.append(np.mean((slopes[0] + x @ slopes[1:] - y) ** 2) - error)
        x[:, 0] = rng.permutation(x[:, 0])
        losses.append(np.mean((model.evaluate(x)[:, 0] - y) ** 2) - error)
        sizes.append(table["w"][counts == 0].sum())
    gain, loss = np.average([gains, losses], 1, sizes) / y.var()
    yield Verdict("RBF network: gain on the linear model", "coverage", covers(found["gain"], gain))
    first = {key: values[0] for key, values in found["importance"].items()}
    yield Verdict("RBF network: importance", "coverage", covers(first, loss))


def answers(truth: str, sampling: Sampling, rng: np.random.Generator) -> pd.DataFrame:
    level = sampling.normal(rng, 1)
    signal = SHAPES[np.digitize(level[:, 0], [-0.43, 0.43])] if truth == "types" else level
    y = 1.2 * signal + rng.normal(size=(sampling.n, 6))
    return sampling.table(rng, y[:, :0], y)


def compare(truth: str, sampling: Sampling, rng: np.random.Generator) -> Iterator[Verdict]:
    table, fresh = answers(truth, sampling, rng), answers(truth, sampling.fresh, rng)
    options = {"k": "1-4", "factors": "1-2", "starts": 5, "folds": 3} | sampling.options
    with recorded(compare_validation, "row_logliks") as calls:
        found = lt.analyze(table, "compare", indicators=Y, **options)

    best, rival, verdict = found["models"][0], found["models"][found["rival"]], found["verdict"]
    size = best["k"] - len(found["small"]), best["factors"]
    surplus = np.greater(size, (3, 0) if truth == "types" else (1, 1)).any()
    yield Verdict("Compare: the right verdict", "rate", verdict == truth)
    yield Verdict("Compare: a wrong verdict", "rate", verdict not in (truth, "unclear"))
    yield Verdict("Compare: a surplus class or factor", "rate", surplus)

    def expected(row: dict) -> float:
        size = row["k"] if row["k"] > 1 or not row["factors"] else row["factors"]
        kind = {"profiles": lt.LatentProfiles, "factors": lt.FactorAnalysis}
        return sum(
            model.score(fresh[Y]) * table["w"][test.index[:-PROBES]].sum() / table["w"].mean()
            for model, test, _ in calls
            if type(model) is kind.get(row["account"], lt.FactorMixture)
            and size == getattr(model, "n_components", getattr(model, "n_factors", None))
        )

    held = None
    if rival["heldout_delta"] is not None:
        limits = {key: rival[f"heldout_{key}"] for key in ("lower", "upper")}
        held = covers(limits, expected(rival) - expected(best))
    yield Verdict("Compare: held-out difference", "coverage", held)


# Each with its share of the samples.
SAMPLINGS = {
    Sampling("N = 150", 150): 1,
    Sampling("N = 400, 10 clusters", 400, clusters=10): 1,
    Sampling("N = 400, unequal weights", 400, weighted=True): 1,
    Sampling("N = 400, 2% careless", 400, careless=0.02): 1,
    Sampling("N = 2,000, 60 clusters, answers missing", 2000, clusters=60, missing=0.2): 0.25,
}
PLAN = {
    "RBF-LPA": (rbf_lpa, {"idle": 12, "linear": 12, "curved": 8}),
    "RBF network": (rbf, {"idle": 40, "linear": 32, "curved": 12}),
    "Compare": (compare, {"types": 12, "continuum": 12}),
}
CELLS = [
    Cell(f"{name}, {truth}, {sampling.name}", round(count * share), partial(run, truth, sampling))
    for name, (run, truths) in PLAN.items()
    for truth, count in truths.items()
    for sampling, share in SAMPLINGS.items()
]
