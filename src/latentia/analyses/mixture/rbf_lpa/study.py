"""RBF-LPA in a study: train it on the chosen profiles, test it, and say what it has learned."""

from collections import Counter
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial

import numpy as np

from latentia.analyses.mixture.rbf_lpa.accuracy import accuracy, classified
from latentia.analyses.mixture.rbf_lpa.comparison import (
    HeldOut,
    PredictionTask,
    held_out,
    summarised,
)
from latentia.analyses.mixture.rbf_lpa.contributions import contribution_sizes
from latentia.analyses.mixture.rbf_lpa.results import (
    CurvedTerm,
    Drift,
    MarginalEffect,
    MembershipCurve,
    MembershipSurface,
    PredictorGrid,
    RBFLPAFindings,
)
from latentia.analyses.mixture.settings import MixtureSettings
from latentia.data.predictors import Nominal
from latentia.engine.batches import in_batches
from latentia.engine.compute.parallel import Shared, begun
from latentia.engine.sample import Sample
from latentia.inference.design import Design
from latentia.messages import Finding
from latentia.messages.context import Progress
from latentia.models.mixture.profile_path import ProfilePath
from latentia.models.rbf_lpa.bands import Retraining
from latentia.models.rbf_lpa.estimator import RBFLPA
from latentia.models.rbf_lpa.explanation import SURFACE_GRID, Explainer
from latentia.models.rbf_lpa.network import Network
from latentia.models.rbf_lpa.normalised import NormalisedNetwork
from latentia.models.rbf_lpa.training import Candidate, Training
from latentia.models.rbf_lpa.validation import folds
from latentia.study.preparation import Prepared

PEOPLE = 400  # curves are averaged over a sample of this size
SLOPE_PEOPLE = 5_000  # changes differ far more between people, and cost two points and not a grid
CURVES = 12  # predictors at most, the most important first
LARGE_MOVE = 0.5  # standard deviations


def folds_begun(
    path: ProfilePath, task: PredictionTask, design: Design, count: int
) -> AbstractContextManager[Shared[HeldOut]]:
    parts = list(folds(path, design, count)) if count else []
    return begun(partial(held_out, task, people=path.data), parts)


def rbf_lpa_study(
    path: ProfilePath,
    task: PredictionTask,
    design: Design,
    validation: Shared[HeldOut],
    prepared: Prepared,
    settings: MixtureSettings,
    progress: Progress,
) -> tuple[RBFLPA, RBFLPAFindings]:
    """The model to save, and RBF-LPA's part of the results."""
    progress("stage-network", 0, 1 + settings.folds)
    training = Training(path, task.k, task.columns, task.nominal, frozen=task.frozen)
    model, candidate = RBFLPA.from_training(training, task.direct_effects, task.frozen)
    prepared.findings += model.findings_

    explainer = _explainer(training, candidate, design, settings.bands, progress)
    contributions = contribution_sizes(model, training.sample, path.seed)

    comparison, profiles = None, []
    if settings.folds:
        results = validation.results(
            lambda done: progress("stage-network", 1 + done, 1 + settings.folds)
        )
        comparison = summarised(results, path, design)
        x, values = training.x[path.data.used], path.data.values[path.data.used]
        classes = classified(model.network_, x, values, path.data.rows.weights)[1]
        profiles = accuracy([fold.memberships for fold in results], classes, design)
        if not all(fold.complete for fold in results):
            prepared.findings.append(Finding("folds-smaller", {"k": task.k}))
    progress("stage-network", 1, 1)

    drift = _drift(model, training)
    if drift.largest > LARGE_MOVE and not task.direct_effects:
        prepared.findings.append(Finding("profiles-moved", drift._asdict() | {"means": None}))
    slopes = replace(explainer, people=_people(training, SLOPE_PEOPLE))
    ranking = [v.variable for v in comparison.importance] if comparison else model.kept_
    ranking = [name for name in ranking if name in model.kept_]
    curves, effects, surface = _explanation(explainer, slopes, ranking, prepared)
    return model, RBFLPAFindings(
        predictors=training.coding.names,
        kept=model.kept_,
        units=model.units_,
        penalty=model.penalty_,
        effective_parameters=float(candidate.fit.effective.sum()),
        loglik=model.loglik_,
        direct_effects=task.direct_effects,
        frozen=candidate.frozen,
        drift=drift,
        comparison=comparison,
        accuracy=profiles,
        resamples=len(explainer.draws),
        curves=curves,
        marginal_effects=effects,
        surface=surface,
        contributions=contributions,
        curved=_curved_terms(model.network_.gate),
        curved_direct=_curved_terms(model.network_.curves),
        informative_gaps=[
            training.coding.coded[term.predictors[0]].name
            for term in candidate.fit.terms
            if term.is_gap
        ],
    )


def _drift(model: RBFLPA, training: Training) -> Drift:
    data = training.path.data
    values, weights = data.values[data.used], data.rows.weights
    spreads, moved = training.path.measurement.spreads(values, weights), model.components_.outputs
    moves = np.abs(moved - model.profiles_.components_.outputs) / spreads
    before = model.profiles_.evaluate(values)[0].argmax(axis=1)
    after = model.network_.evaluate(training.x[data.used], values)[0].argmax(axis=1)
    kept = float(np.average(before == after, weights=weights))
    return Drift(moved, float(moves.mean()), float(moves.max()), kept)


def _explainer(
    training: Training, candidate: Candidate, design: Design, resamples: int, progress: Progress
) -> Explainer:
    retraining, seed = Retraining.of(training, candidate, design), [training.path.seed, 4]
    gate, rows = retraining.mixture.gate, len(design.frequency)
    draws = in_batches(retraining, resamples, rows, seed, partial(progress, "stage-bands"))
    theta, people = retraining.theta[:, : gate.n_parameters], _people(training, PEOPLE)
    return Explainer(gate, training.coding, theta, np.vstack([theta[:0], *draws]), people)


def _people(training: Training, most: int) -> Sample:
    return training.sample.thinned(most, np.random.default_rng([training.path.seed, 3]))


def _curved_terms(network: Network | NormalisedNetwork | None) -> list[CurvedTerm]:
    """Groups on the same predictors count as one."""
    if not isinstance(network, Network):
        return []
    units, coded = Counter(), network.space.coding.coded
    for group in filter(lambda group: group.width, network.groups):
        units[group.predictors] += len(group.centres)
    return [CurvedTerm([coded[i].name for i in own], count) for own, count in units.items()]


def _explanation(
    explainer: Explainer, slopes: Explainer, ranking: list[str], prepared: Prepared
) -> tuple[list[MembershipCurve], list[MarginalEffect], MembershipSurface | None]:
    coded = explainer.coding.coded
    order = list(map([predictor.name for predictor in coded].index, ranking))

    def grid(column: int, *points: int) -> PredictorGrid:
        predictor, name = coded[column], coded[column].name
        if isinstance(predictor, Nominal):
            return PredictorGrid(name, prepared.level_labels(name, predictor.levels), None)
        x = explainer.grid(column, *points) * predictor.sd + predictor.mean
        return PredictorGrid(name, None, x)

    def effect(column: int) -> MarginalEffect:
        (name, levels, _), sd = grid(column), getattr(coded[column], "sd", np.nan)
        return MarginalEffect(name, levels, sd, slopes.effects(column))

    surface, numeric = None, [i for i in order if not isinstance(coded[i], Nominal)]
    if len(numeric) >= 2:
        across, down = (grid(column, SURFACE_GRID) for column in numeric[:2])
        surface = MembershipSurface(across, down, explainer.surface(*numeric[:2]))
    curves = [MembershipCurve(grid(i), explainer.curve(i)) for i in order[:CURVES]]
    # Round a cycle every rise is undone, so an average slope says nothing.
    effects = [effect(i) for i in order if coded[i].name not in explainer.coding.periods]
    return curves, effects, surface
