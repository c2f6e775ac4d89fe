"""What predicts the first class, and the moves: odds ratios, tests and the chances that follow."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
from scipy.special import stdtr, stdtrit

from latentia.analyses.mixture.relations.background import Variable, complete_rows, regressors
from latentia.analyses.mixture.relations.imputation import (
    ClassEvidence,
    FilledPredictors,
    as_people,
    completed,
)
from latentia.analyses.transitions.results import (
    ChancesAt,
    MoveEffect,
    MovePredictors,
    MoveRegression,
    MoveTest,
)
from latentia.analyses.transitions.settings import TransitionSettings
from latentia.document.cells import ALPHA
from latentia.engine.chain import Chain
from latentia.engine.protocols import Booleans, Floats
from latentia.engine.sample import Sample
from latentia.inference.design import Design
from latentia.inference.information import Information, scaled_difference
from latentia.inference.three_step.pooling import EXAMINED, pooled, pooled_test
from latentia.inference.three_step.predictor_tests import DECISIVE
from latentia.inference.three_step.score_tests import more_cautious
from latentia.inference.three_step.third_step import ThirdStep
from latentia.inference.uncertainty import AsymptoticCovariance, Estimate, Test
from latentia.messages import Finding
from latentia.models.longitudinal.transitions.estimates import mean_chances
from latentia.models.longitudinal.transitions.predictors import logits_of
from latentia.models.longitudinal.transitions.regression import (
    ChainRegression,
    assigned_classes,
    one_step,
    three_step,
)

WIDEST = 10.0  # standard error of a standardised slope, past which it is as good as infinite
FEWEST = 10  # people in a category, for it to be given chances of its own
RATIO = "likelihood-ratio"


def move_predictors(
    model: Information[Chain],
    steps: Sequence[ThirdStep],
    predictors: Sequence[Variable],
    settings: TransitionSettings,
    findings: list[Finding],
) -> MovePredictors | None:
    """In three steps, if there are assigned classes to correct, and in one."""
    rows_before = len(model.sample)
    model, people = as_people(model, predictors, settings)
    steps = assigned_classes(model) if steps and len(people) > rows_before else steps
    given = [one.in_rows(people) for one in predictors]
    copies, imputed, remarks = _completed(given, model, steps, settings)
    findings += remarks
    chain, rows = model.mixture, complete_rows(copies[0])
    copies, design = [[one.among(rows) for one in copy] for copy in copies], model.design.take(rows)
    x = regressors(copies[0], (chain.n_components - 1) * chain.n_waves, design.n)
    if isinstance(x, Finding):
        findings.append(x)
        return None
    if lacking := round(model.design.n - design.n):
        findings.append(Finding("predictors-incomplete", {"used": design.n, "left_out": lacking}))
    names = [one.name for one in given]
    owners = [one.name for one in copies[0] for _ in one.terms]
    others = [np.hstack([one.matrix for one in copy]) for copy in copies[1:]]

    def fitted(by_origin: bool, in_steps: bool) -> list[ChainRegression]:
        gate = logits_of(chain.gate, owners, [names] * chain.n_waves, names if by_origin else ())
        if in_steps:
            moves = model.theta[:, : chain.gate.n_parameters]
            first = three_step([step.take(rows) for step in steps], x, gate, moves)
        else:
            first = one_step(chain, model.theta, model.sample.y[rows], x, design, gate)
        return [first, *first.refitted(others)]

    by_origin, origin_test = settings.effects == "origin", None
    main = fitted(by_origin, bool(steps))
    if settings.effects is None:
        other = fitted(True, bool(steps))
        models = main[0].information, other[0].information  # their scale serves all imputations
        gains = (own.loglik - shared.loglik for shared, own in zip(main, other, strict=True))
        origin_test = pooled_test([scaled_difference(*models, gain) for gain in gains])
        # Moves that hardly anybody makes inflate the ratio, and leave slopes infinite.
        level = DECISIVE if other[0].information.observed.flat.size else ALPHA
        if by_origin := _mostly_converged(other) and origin_test.p < level:
            main = other
    regressions = [main, fitted(by_origin, False)] if steps else [main]
    values = [_telling_values(one.in_rows(rows), design) for one in given]
    tables = [
        _table(fits, copies[0], values, settings) for fits in regressions if _mostly_converged(fits)
    ]
    if not tables:
        findings.append(Finding("panel-predictors-failed"))
        return None
    if count := sum(np.isnan(effect.p) for effect in tables[0].effects):
        findings.append(Finding("moves-sparse", {"count": int(count)}))
    return MovePredictors(round(design.n), by_origin, origin_test, tables, imputed)


def _completed(
    predictors: Sequence[Variable],
    model: Information[Chain],
    steps: Sequence[ThirdStep],
    settings: TransitionSettings,
) -> FilledPredictors:
    """Imputed given the moves, or a predictor's effects on them would be watered down."""
    chain, k = model.mixture, model.mixture.n_components
    posteriors = chain.posteriors(model.theta, model.sample)[0]

    def classes_of(model: Information[Chain]) -> ClassEvidence:
        # The scores of the chain's logits are each person's expected moves, less the usual ones.
        columns = [model.scores[:, : chain.gate.n_parameters]]
        if chain.gate.moves == "stationary":  # whose scores do not say where the moves began
            columns.append(posteriors[:, :-1, 1:].sum(axis=1))
        missed = np.isnan(model.sample.y).reshape(*posteriors.shape[:2], -1).all(axis=2)
        assigned = [step.assigned[:, None] == np.arange(1, k) for step in steps]
        return ClassEvidence(np.hstack(columns), np.hstack([missed, *assigned]).astype(float))

    first = ThirdStep.certain(posteriors[:, 0].argmax(axis=1), k, model.design)
    return completed(predictors, model, first, settings, classes_of=classes_of)


def _mostly_converged(fits: Sequence[ChainRegression]) -> bool:
    return 2 * sum(fit.converged for fit in fits) > len(fits)


def _table(
    imputations: Sequence[ChainRegression],
    predictors: Sequence[Variable],
    values: Sequence[Sequence[float]],
    settings: TransitionSettings,
) -> MoveRegression:
    fits = [fit for fit in imputations if fit.converged]
    thetas = np.vstack([fit.information.theta for fit in fits])
    few = fits[: EXAMINED if fits[0].steps else 1]
    normal = observed = pooled(thetas, [fit.information.observed for fit in few])
    if settings.se == "robust":
        normal = pooled(thetas, [fit.uncertainty for fit in few])
    return MoveRegression(
        "three_step" if fits[0].steps else "one_step",
        list(_effects(fits[0], normal, observed, predictors, (settings.reference or 1) - 1)),
        _tests(fits[:EXAMINED], normal, observed, predictors),
        list(_chances(fits[0], normal.theta, predictors, values)),
    )


def _effects(
    found: ChainRegression,
    normal: AsymptoticCovariance,
    observed: AsymptoticCovariance,
    predictors: Sequence[Variable],
    reference: int,
) -> Iterator[MoveEffect]:
    """Where the slopes depend on the origin, each move is compared with staying."""
    gate, k = found.gate, found.gate.n_components
    is_stationary = gate.base.moves == "stationary"
    tables: list[tuple[int, int | None, int | None]] = [(0, 1, None)]
    for step in range(1 if is_stationary else gate.n_waves - 1):
        wave = None if is_stationary else step + 2
        tables += [(1 + step * k + o, wave, o + 1) for o in range(k)] if gate.by_origin else []
        tables += [] if gate.by_origin else [(1 + step * k, wave, None)]
    rows = [table for table, *_ in tables]
    references = [origin - 1 if origin else reference for *_, origin in tables]

    def slopes(theta: Floats) -> Floats:
        logits = found.coefficients(theta)[..., 1:]
        return logits[:, rows] - logits[:, rows, references][:, :, None]

    # A sandwich shrinks towards zero where few people make a move.
    (b, se, *_), df = normal.estimate_with_df(slopes)
    se = np.maximum(se, observed.estimate(slopes).se)
    se = np.where(se * found.scale.spread < WIDEST, se, np.nan)
    with np.errstate(all="ignore"):
        p, margin = 2 * stdtr(df, -np.abs(b) / se), se * stdtrit(df, 0.975)
    terms = [term for one in predictors for term in one.terms]
    for (j, term), (t, (_, wave, origin)), c in product(
        enumerate(terms), enumerate(tables), range(k)
    ):
        if c != references[t]:
            value, half = b[t, c, j], margin[t, c, j]
            estimate = Estimate(value, se[t, c, j], value - half, value + half)
            yield MoveEffect(term, wave, origin, c + 1, references[t] + 1, estimate, p[t, c, j])


def _tests(
    fits: Sequence[ChainRegression],
    normal: AsymptoticCovariance,
    observed: AsymptoticCovariance,
    predictors: Sequence[Variable],
) -> list[MoveTest]:
    """The more cautious of the likelihood ratio and the Wald test, which allows for the design and
    for the first step. Imputations are refitted for a ratio only where there is no Wald test."""
    model, places = fits[0].information, fits[0].gate.places
    owners = np.array(["", *(one.name for one in predictors for _ in one.terms)])
    dropped: list[Booleans] = [
        np.isin(np.arange(model.theta.size), places[tables][..., owners == one.name])
        for one in predictors
        for tables in (slice(1), slice(1, None))
    ]

    @cache
    def ratios() -> Floats:
        return np.array([2 * np.maximum(fit.loglik - fit.without(dropped), 0) for fit in fits]).T

    design, tests = model.design, []
    for i, own in enumerate(dropped):

        def slopes(theta: Floats, own: Booleans = own) -> Floats:
            return theta[:, own]

        errors = normal.estimate(slopes).se / observed.estimate(slopes).se
        finite, q = np.isfinite(errors), int(own.sum())
        effect = max(np.mean(errors[finite] ** 2) if finite.any() else 1, design.weight_effect)
        if not np.isfinite((wald := normal.test(slopes)).p):
            # The ratio stands alone, with a degree of freedom more for each infinite slope.
            df, people = q + int((~finite).sum()), min(design.df, design.n)
            each = [Test.of_f(RATIO, r, df, r / df, df, people) for r in ratios()[i] / effect]
            tests.append(pooled_test(each))
        elif fits[1:]:
            tests.append(wald)
        else:
            ratio = ratios()[i, 0] / (effect if design.is_complex else 1)
            tests.append(more_cautious(Test.of_chi_square(RATIO, ratio, q), wald))
    return [MoveTest(one.name, *tests[2 * i : 2 * i + 2]) for i, one in enumerate(predictors)]


def _telling_values(predictor: Variable, design: Design) -> list[float]:
    """Of what people gave, the categories that are not rare, or the quartiles, or else the ends."""
    seen = ~np.isnan(predictor.values)
    values, weights = predictor.values[seen], design.weights[seen]
    if predictor.levels:
        people = np.bincount(values.astype(int), design.frequency[seen])
        return np.flatnonzero(people >= FEWEST).tolist()
    ends = np.unique(np.quantile(values, [0.25, 0.75], method="inverted_cdf", weights=weights))
    return (ends if len(ends) > 1 else np.unique(values)[[0, -1]]).tolist()


def _chances(
    found: ChainRegression,
    theta: Floats,
    predictors: Sequence[Variable],
    values: Sequence[Sequence[float]],
) -> Iterator[ChancesAt]:
    """At the ``values`` of each predictor, with the others as they are."""
    model, k = found.information, found.gate.n_components
    for changed, numbers in zip(predictors, values, strict=True):
        for value in numbers:
            alike = replace(changed, values=np.full(len(changed.values), float(value)))
            x = np.hstack([(alike if one is changed else one).matrix for one in predictors])
            people = Sample(x[:, :0], found.scale.standardise(x), model.sample.weights).collapsed()
            moves = mean_chances(model.mixture, theta, people)[0, found.gate.n_waves :]
            shown = changed.levels[int(value)] if changed.levels else value
            yield ChancesAt(changed.name, shown, moves.reshape(-1, k, k))
