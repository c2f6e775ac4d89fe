"""Multiple imputation of predictors by chained equations, given what is known of the classes.

An equation has the other predictors, the posteriors, the assigned class and, if there are people
enough, the indicators. Its uncertainty comes from the Bayesian bootstrap.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from latentia.analyses.mixture.relations.background import Variable, complete_rows
from latentia.analyses.mixture.relations.cluster_level import across_clusters, is_cluster_level
from latentia.analyses.mixture.relations.results import Imputed
from latentia.analyses.mixture.settings import MixtureSettings
from latentia.engine.categories import draw_codes
from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.engine.sample import Sample
from latentia.inference.classification import Classification
from latentia.inference.descriptives import centred_columns
from latentia.inference.design import Design
from latentia.inference.information import Information
from latentia.inference.three_step.membership import multinomial_information
from latentia.inference.three_step.third_step import ThirdStep
from latentia.messages import Finding

FEWEST, MOST = 20, 50  # imputations; between them, one for each per cent of incomplete people
FIRST_SWEEPS, LATER_SWEEPS = 6, 2
DONORS = 10
FEWEST_ANSWERS = 20
PEOPLE_PER_POSTERIOR, PEOPLE_PER_INDICATOR = 5, 20
MOST_PEOPLE = 200_000  # past this, the people of one row share their imputed values
RIDGE = 0.1
UNASKED = 0.05  # the share of a category who answer a question that was not meant for them


class FilledPredictors(NamedTuple):
    """Several imputations of the predictors, or one copy of them with whatever gaps remain."""

    copies: Sequence[Sequence[Variable]]
    imputed: Imputed | None = None
    findings: Sequence[Finding] = ()


class PeoplesPredictors(NamedTuple):
    """What the regressions of one solution share. All have the rows of `as_people`."""

    model: Information
    step: ThirdStep
    given: Sequence[Variable]
    filled: FilledPredictors

    @classmethod
    def of(
        cls,
        model: Information,
        predictors: Sequence[Variable],
        settings: MixtureSettings,
        untested: Sequence[int],
    ) -> "PeoplesPredictors":
        model, people = as_people(model, predictors, settings)
        step = ThirdStep.of(model, Classification.of(model))
        given = [predictor.in_rows(people) for predictor in predictors]
        return cls(model, step, given, completed(given, model, step, settings, untested))


class ClassEvidence(NamedTuple):
    """What the imputations know of each person's classes, without a column for the first."""

    posteriors: Floats
    assigned: Floats

    @classmethod
    def of(cls, model: Information) -> "ClassEvidence":
        classes = Classification.of(model)
        dummies = np.eye(model.mixture.n_components)[classes.assigned]
        return cls(classes.posteriors[:, 1:], dummies[:, 1:])


def completed(
    predictors: Sequence[Variable],
    model: Information,
    step: ThirdStep,
    settings: MixtureSettings,
    untested: Sequence[int] = (),
    count: int | None = None,
    classes_of: Callable[[Information], ClassEvidence] = ClassEvidence.of,
) -> FilledPredictors:
    if settings.missing_predictors == "drop":
        return FilledPredictors([predictors])
    design, findings, given = step.design, [], predictors
    predictors = [across_clusters(variable, design) for variable in given]
    if spread := [new.name for new, old in zip(predictors, given, strict=True) if new is not old]:
        findings.append(Finding("predictors-spread", {"columns": spread}))
    if not _is_imputable(predictors, step, untested):
        return FilledPredictors([predictors], None, findings)
    classes = classes_of(model)
    answers = (~np.isnan([variable.values for variable in predictors]) @ design.frequency).min()
    if answers < PEOPLE_PER_POSTERIOR * classes.posteriors.shape[1]:
        return FilledPredictors([predictors], None, findings)
    if unasked := _unasked(predictors, design):
        return FilledPredictors([predictors], None, [*findings, unasked])
    # A question that most people lack was perhaps never meant for them.
    if rare := [v.name for v in predictors if design.frequency @ np.isnan(v.values) > design.n / 2]:
        findings.append(Finding("predictors-scarce", {"columns": rare}))
    people = float(design.frequency @ ~complete_rows(predictors))
    count = count or int(np.clip(np.ceil(100 * people / design.n), FEWEST, MOST))
    copies = _imputations(
        predictors, model, classes.posteriors, _known(model, classes, answers), settings.seed, count
    )
    return FilledPredictors(copies, Imputed(count, round(people)), findings)


def as_people(
    model: Information, predictors: Sequence[Variable], settings: MixtureSettings
) -> tuple[Information, Integers]:
    """With a row for each person, if each is to have imputations of their own; and their rows."""
    design, rows, people = model.design, model.sample, np.arange(len(model.sample))
    has_gaps = predictors and not complete_rows(predictors).all()
    if not (
        has_gaps and settings.missing_predictors == "impute" and len(rows) < design.n <= MOST_PEOPLE
    ):
        return model, people
    people = people.repeat(design.frequency.round().astype(int))
    design = replace(design, frequency=np.ones(len(rows))).take(people)
    sample = Sample(rows.y[people], rows.x[people], design.weights)
    return Information(model.mixture, model.theta, sample, design), people


def _is_imputable(predictors: Sequence[Variable], step: ThirdStep, untested: Sequence[int]) -> bool:
    """Whether there are gaps, and every class has enough answers to fill them from."""
    if complete_rows(predictors).all():
        return False
    step = step if step.correctable else ThirdStep.certain(step.assigned, step.k, step.design)
    wanted = set(step.present()) - set(untested)
    for variable in predictors:
        seen = ~np.isnan(variable.values)
        if not has_answers(variable, step.design) or wanted - set(step.take(seen).present()):
            return False
    return True


def has_answers(variable: Variable, design: Design) -> bool:
    seen = ~np.isnan(variable.values)
    return bool(design.frequency @ seen >= FEWEST_ANSWERS and np.ptp(variable.values[seen]))


def _unasked(predictors: Sequence[Variable], design: Design) -> Finding | None:
    """A predictor that one category of another skipped, as non-smokers skip their cigarettes."""
    for variable, other in permutations(predictors, 2):
        for code, level in enumerate(other.levels or ()):
            people = design.frequency * (other.values == code)
            answered = people @ ~np.isnan(variable.values)
            if people.sum() >= FEWEST_ANSWERS and answered <= UNASKED * people.sum():
                evidence = {"column": variable.name, "other": other.name, "level": level}
                return Finding("predictor-unasked", evidence)
    return None


def _imputations(
    predictors: Sequence[Variable],
    model: Information,
    posteriors: Floats,
    known: Floats,
    seed: int,
    count: int,
) -> list[Sequence[Variable]]:
    """Completed copies of the predictors. The order of the rows does not change them."""
    design, given = model.design, [variable.values for variable in predictors]
    keys = [*model.sample.y.T, *given, design.sampling, design.cluster]
    order = np.lexsort([np.nan_to_num(key, nan=np.inf) for key in keys if key is not None])
    chain = _Chain(
        [variable.in_rows(order) for variable in predictors],
        posteriors[order],
        known[order],
        design.take(order),
        np.random.default_rng([seed, 3]),
    )
    back, copies = order.argsort(), []
    for i in range(count):
        # A single equation has nothing to settle.
        for _ in range(1 if len(chain.gaps) == 1 else LATER_SWEEPS if i else FIRST_SWEEPS):
            chain.sweep()
        copies.append([v.in_rows(back) for v in chain.variables])
    return copies


def _known(model: Information, classes: ClassEvidence, answers: float) -> Floats:
    """The columns that every equation for people has, besides the posteriors."""
    design, y = model.design, model.sample.y
    columns = [classes.assigned]
    if y.shape[1] * PEOPLE_PER_INDICATOR <= answers:
        columns.append(centred_columns(y, design.weights))
    if design.sampling is not None:
        columns.append(np.log(design.sampling)[:, None])
    return np.hstack(columns)


class _Chain:
    def __init__(
        self,
        variables: list[Variable],
        posteriors: Floats,
        known: Floats,
        design: Design,
        rng: np.random.Generator,
    ) -> None:
        self.variables, self.known, self.design, self.rng = variables, known, design, rng
        self.posteriors, self.cluster = posteriors, design.units
        self.gaps = {j: g for j, v in enumerate(variables) if (g := np.isnan(v.values)).any()}
        self.of_clusters = {j for j in self.gaps if is_cluster_level(variables[j], design)}
        self.logits: dict[int, Floats] = {}
        for j, gaps in self.gaps.items():
            values = variables[j].values.copy()
            values[gaps] = rng.choice(values[~gaps], gaps.sum())
            variables[j] = replace(variables[j], values=values)

    def sweep(self) -> None:
        for j, gaps in self.gaps.items():
            variable = self.variables[j]
            others = [other.matrix for other in self.variables if other is not variable]
            luck = self.rng.exponential(size=self.cluster.max() + 1)
            if j in self.of_clusters:
                # One value for a whole cluster.
                values = np.full(len(luck), np.nan)
                values[self.cluster[~gaps]] = variable.values[~gaps]
                x = self._means(np.hstack([self.posteriors, *others]))[:, : len(luck) // 3 + 1]
                values = self._filled(j, values, np.isnan(values), x, luck)[self.cluster]
            else:
                # More of the clusters' means would identify them, and leak a person's own answer.
                mates = [] if self.design.cluster is None else [self._others(variable, ~gaps)]
                x = np.hstack([self.posteriors, self.known, *others, *mates])
                weights = self.design.weights * luck[self.cluster]
                values = self._filled(j, variable.values.copy(), gaps, x, weights)
            self.variables[j] = replace(variable, values=values)

    def _means(self, x: Floats) -> Floats:
        return self.design.by_cluster(x) / np.bincount(self.cluster)[:, None]

    def _others(self, variable: Variable, seen: Booleans) -> Floats:
        """The mean answer of the others in each person's cluster, shrunk if they are few."""
        own = (
            np.column_stack([seen, (variable.matrix - variable.matrix[seen].mean(axis=0))])
            * seen[:, None]
        )
        sums = self.design.by_cluster(own)[self.cluster] - own
        return sums[:, 1:] / (sums[:, :1] + 1)

    def _filled(self, j: int, values: Floats, gaps: Booleans, x: Floats, weights: Floats) -> Floats:
        if not gaps.any():
            return values
        variable, spread = replace(self.variables[j], values=values[~gaps]), x.std(axis=0)
        x = (x - x.mean(axis=0)) / np.where(spread > 1e-9, spread, np.inf)
        seen = Sample(variable.matrix, x[~gaps], weights[~gaps])
        wanted = np.column_stack([np.ones(gaps.sum()), x[gaps]])
        if variable.levels:
            self.logits[j] = _logits(seen, self.logits.get(j))
            values[gaps] = draw_codes(_chances(wanted, self.logits[j]), self.rng)
            return values
        drawn = _with_residuals(seen, wanted, self.rng)
        if period := variable.period:
            drawn = np.arctan2(drawn[:, 1:], drawn[:, :1]) * period / (2 * np.pi) % period
        values[gaps] = drawn[:, 0]
        return values


def _with_residuals(seen: Sample, wanted: Floats, rng: np.random.Generator) -> Floats:
    """Each prediction, with the residual of someone whose own is near: no normality is assumed."""
    x = np.column_stack([np.ones(len(seen)), seen.x])
    weighted, centre = x.T * seen.weights, seen.y.mean(axis=0)
    slopes = np.linalg.solve(
        weighted @ x + RIDGE * np.eye(x.shape[1]), weighted @ (seen.y - centre)
    )
    fitted, predicted = x @ slopes, wanted @ slopes
    # Equal predictions are parted at random, or the same few would always be the donors.
    near, far = (f[:, 0] + rng.normal(0, 1e-6 * seen.y.std(), len(f)) for f in (fitted, predicted))
    order: Integers = near.argsort()
    lowest = np.clip(near[order].searchsorted(far) - DONORS // 2, 0, max(len(x) - DONORS, 0))
    pools = order[lowest[:, None] + np.arange(min(DONORS, len(x)))]
    # Donors are drawn by weight, or their residuals would undo the bootstrap of the equation.
    chances = seen.weights[pools] / seen.weights[pools].sum(axis=1, keepdims=True)
    donors = pools[np.arange(len(pools)), draw_codes(chances, rng)]
    return predicted + seen.y[donors] - fitted[donors]


def _chances(x: Floats, logits: Floats) -> Floats:
    return softmax(np.pad(x @ logits.T, ((0, 0), (1, 0))), axis=1)


def _logits(seen: Sample, start: Floats | None) -> Floats:
    """A multinomial regression by Newton's method, whose slight ridge survives empty cells."""
    x = np.column_stack([np.ones(len(seen)), seen.x])
    logits = np.zeros((seen.y.shape[1], x.shape[1])) if start is None else start
    for _ in range(30):
        chances = _chances(x, logits)
        slope = ((seen.y - chances[:, 1:]).T * seen.weights) @ x - RIDGE * logits
        curvature = multinomial_information(np.roll(chances, -1, axis=1), seen)
        step = np.linalg.solve(curvature + RIDGE * np.eye(logits.size), slope.ravel())
        logits = logits + step.reshape(logits.shape) / max(np.abs(step).max(), 1)
        if step @ slope.ravel() < 0.5:
            break
    return logits
