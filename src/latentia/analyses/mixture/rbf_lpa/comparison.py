"""RBF-LPA beside its baselines on the user's own data, by cross-validation."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from latentia.analyses.mixture.rbf_lpa.accuracy import Memberships, held_design, memberships
from latentia.analyses.mixture.rbf_lpa.results import (
    BaselineComparison,
    MethodScores,
    NonlinearGain,
    PredictorImportance,
    RivalGain,
)
from latentia.data.arrays import Column
from latentia.engine.protocols import Floats
from latentia.inference.design import Design
from latentia.inference.paired import (
    Difference,
    direction,
    donated,
    evenly,
    fold_inflation,
    mean_difference,
    probes,
    unexplained,
)
from latentia.models.indicators import Indicators
from latentia.models.mixture.profile_path import ProfilePath
from latentia.models.rbf_lpa import baselines
from latentia.models.rbf_lpa.training import Training
from latentia.models.rbf_lpa.validation import smoothed_rbf_lpa

FLEXIBLE = "spline_logit", "two_step_forest"
METHODS = (
    *("no_predictors", "two_step_hard", "two_step_soft", "one_step", *FLEXIBLE),
    *("rbf_lpa", "rbf_lpa_direct", "ridge"),
)
# From the simplest up. The first that no other clearly beats is recommended. The flexible rivals
# come last, since a tie is no reason to give up a model that can be saved and applied.
_PLAIN = "no_predictors", "one_step", "two_step_soft", "rbf_lpa"
FOR_MEMBERSHIP = *_PLAIN, *FLEXIBLE
FOR_SCORES = *_PLAIN, "ridge", "rbf_lpa_direct", *FLEXIBLE
SHUFFLES = 3
ROUNDING = 1e-9  # two methods whose scores all differ by less are one model


@dataclass(frozen=True)
class PredictionTask:
    """What is compared, apart from who is held out."""

    k: int
    columns: Sequence[Column]
    nominal: Collection[str]
    direct_effects: bool
    frozen: bool


@dataclass(frozen=True)
class HeldOut:
    """The predictions for one fold's people, and what shuffling each predictor costs them."""

    rows: np.ndarray
    shares: Floats
    predictions: dict[str, baselines.Prediction]
    probed: dict[str, baselines.Prediction]  # for the same few people in every fold
    losses: dict[str, Floats]
    lent: dict[str, Floats]  # what every used row adds to those losses by lending its value
    complete: bool  # whether the training people supported all K profiles
    memberships: Memberships | None  # by the model of the kind that is saved


def held_out(task: PredictionTask, fold: tuple[ProfilePath, Floats], people: Indicators) -> HeldOut:
    """Fit every method to one fold's training people. ``people`` are those of all folds."""
    path, shares = fold
    rows, k = np.flatnonzero(shares), path.largest(task.k)[0]
    training = Training(path, k, task.columns, task.nominal, frozen=task.frozen)
    everyone, weights = training.x[people.used], people.rows.weights
    scored = np.r_[rows, probes(people.rows.y, weights)]
    x, values = everyone[scored], people.values[people.used][scored]
    candidates = {"one_step": training.logit, "rbf_lpa": training.best}
    if path.measurement.continuous and not path.structure.growth:
        candidates["rbf_lpa_direct"] = training.with_direct_effects(training.best)
    models = {name: smoothed_rbf_lpa(training, candidate) for name, candidate in candidates.items()}
    predictions = {name: baselines.of_rbf_lpa(model, x, values) for name, model in models.items()}
    predictions |= baselines.of_profiles(training, x, values)
    predictions["ridge"] = baselines.of_ridge(training, x, values)
    in_table = np.flatnonzero(people.used)[scored]
    if splines := baselines.of_splines(training, task.columns, task.frozen, in_table, values):
        predictions["spline_logit"] = splines

    probed, predictions = (
        {name: baselines.Prediction(*(a[part] for a in p)) for name, p in predictions.items()}
        for part in (slice(len(rows), None), slice(len(rows)))
    )

    saved, losses, lent = "rbf_lpa_direct" if task.direct_effects else "rbf_lpa", {}, {}
    rng, held = np.random.default_rng(path.seed), shares[rows] * weights[rows]
    answers = np.tile(values[: len(rows)], (SHUFFLES, 1))
    for i, predictor in enumerate(training.coding.coded):
        # Values come from all folds, since one may hold only a cluster or two.
        drawn = evenly(weights, SHUFFLES * len(rows), rng.random())
        donors, shuffled = rng.permutation(drawn), np.tile(everyone[rows], (SHUFFLES, 1))
        shuffled[:, i] = everyone[donors, i]
        logliks = models[saved].evaluate(shuffled, answers)[1].reshape(SHUFFLES, -1)
        rises = predictions[saved].loglik - logliks
        losses[predictor.name] = rises.mean(axis=0)
        lent[predictor.name] = donated(rises, held, donors.reshape(rises.shape), len(weights))
    members = memberships(models[saved], everyone, people.values[people.used], weights, shares)
    return HeldOut(rows, shares[rows], predictions, probed, losses, lent, k == task.k, members)


def summarised(results: Sequence[HeldOut], path: ProfilePath, design: Design) -> BaselineComparison:
    """Pool the folds. Differences are paired by person, and clusters count as the design says."""
    rows = np.concatenate([fold.rows for fold in results])
    held = held_design(design, [(fold.rows, fold.shares) for fold in results])
    observed = path.measurement.observed(path.data.values[path.data.used])
    mean = partial(mean_difference, design=held)
    pooled = {
        name: baselines.Prediction(
            *map(np.concatenate, zip(*(f.predictions[name] for f in results), strict=True))
        )
        for name in results[0].predictions
        if all(name in fold.predictions for fold in results)
    }
    scores = _scores(pooled, observed[rows], held.weights)
    some = observed[probes(path.data.rows.y, path.data.rows.weights)]
    by_fold = [_scores(fold.probed, some, np.ones(len(some))) for fold in results]

    def gain(score: str, name: str, over: str) -> Difference[float]:
        differences = scores[score][name] - scores[score][over]
        if np.abs(differences).max() < ROUNDING:
            return Difference(0.0, 0.0, 0.0, 0.0, 1.0)
        inflation = fold_inflation(np.array([f[score][name] - f[score][over] for f in by_fold]))
        return mean(differences, inflation=inflation)

    def method(name: str) -> MethodScores:
        gains = gain("r2", name, "rbf_lpa"), gain("loglik", name, "rbf_lpa")
        return MethodScores(name, *(mean(scores[score][name]).value for score in scores), *gains)

    def importance(name: str) -> PredictorImportance:
        lent = sum(fold.lent[name] for fold in results) / path.data.rows.weights
        losses = np.concatenate([fold.losses[name] for fold in results])
        return PredictorImportance(name, mean(losses + lent[rows]))

    def simplest(score: str, names: Sequence[str]) -> str:
        names = [name for name in names if name in scores[score]]
        # A method that could not score everybody is no candidate, unless none could.
        names = [name for name in names if np.isfinite(scores[score][name]).all()] or names
        return next(n for n in names if not any(gain(score, m, n).lower > 0 for m in names))

    def beats_logit(name: str) -> bool:
        return all(gain("loglik", name, over).lower > 0 for over in ("one_step", "no_predictors"))

    curved = gain("loglik", "rbf_lpa", "one_step")
    flexible = [name for name in FLEXIBLE if name in pooled]
    return BaselineComparison(
        folds=len(results),
        methods=[method(name) for name in METHODS if name in scores["r2"]],
        ceiling_r2=mean(scores["r2"]["ceiling"]).value,
        for_membership=simplest("loglik", FOR_MEMBERSHIP),
        for_scores=simplest("r2", FOR_SCORES),
        nonlinear_gain=NonlinearGain(curved, _verdict(curved)),
        importance=sorted(map(importance, results[0].losses), key=lambda v: -v.loss.value),
        best_rival=best_rival({n: gain("loglik", "rbf_lpa", n) for n in ("one_step", *flexible)}),
        rivals_beating_logit=list(filter(beats_logit, flexible)),
    )


def best_rival(gains: dict[str, Difference[float]]) -> RivalGain:
    """From RBF-LPA's gain over each rival."""

    def margin(name: str) -> tuple[int, float]:
        standing = ("worse", "unclear", "better").index(direction(gains[name]))
        return standing, np.nan_to_num(gains[name].value, nan=np.inf)

    rival = min(gains, key=margin)
    return RivalGain(rival, gains[rival], _verdict(gains[rival]))


def _verdict(gain: Difference[float]) -> str:
    return "same" if gain.value == gain.se == 0 else direction(gain)


def _scores(
    predictions: dict[str, baselines.Prediction], observed: Floats, weights: Floats
) -> dict[str, dict[str, Floats]]:
    """Each method's values for each person, whose weighted means are its R² and log-likelihood."""
    r2, logliks = {}, {}
    for name, (expected, loglik) in predictions.items():
        r2[name] = 1 - weights.sum() * unexplained(observed, expected, weights)
        logliks[name] = np.where(np.isfinite(loglik), loglik, np.nan)
    return {"r2": r2, "loglik": logliks}
