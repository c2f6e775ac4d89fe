"""What predicts the first class, and the moves: odds ratios, tests and the chances that follow."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
from scipy.special import stdtr, stdtrit

from latentia.analyses.mixture.relations.background import Variable, complete_rows, regressors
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
from latentia.inference.information import Information, scaled_difference
from latentia.inference.three_step.predictor_tests import DECISIVE
from latentia.inference.three_step.score_tests import more_cautious
from latentia.inference.three_step.third_step import ThirdStep
from latentia.inference.uncertainty import AsymptoticCovariance, Estimate, Test
from latentia.messages import Finding
from latentia.models.longitudinal.transitions.estimates import mean_chances
from latentia.models.longitudinal.transitions.predictors import logits_of
from latentia.models.longitudinal.transitions.regression import (
    ChainRegression,
    one_step,
    three_step,
)

WIDEST = 10.0  # standard error of a standardised slope, past which it is as good as infinite


def move_predictors(
    model: Information[Chain],
    steps: Sequence[ThirdStep],
    predictors: Sequence[Variable],
    settings: TransitionSettings,
    findings: list[Finding],
) -> MovePredictors | None:
    """In three steps, if there are assigned classes to correct, and in one."""
    chain, rows = model.mixture, complete_rows(predictors)
    predictors, design = [one.among(rows) for one in predictors], model.design.take(rows)
    x = regressors(predictors, (chain.n_components - 1) * chain.n_waves, design.n)
    if isinstance(x, Finding):
        findings.append(x)
        return None
    if lacking := round(model.design.n - design.n):
        findings.append(Finding("predictors-incomplete", {"used": design.n, "left_out": lacking}))
    names = [one.name for one in predictors]
    owners = [one.name for one in predictors for _ in one.terms]

    def fitted(by_origin: bool, in_steps: bool) -> ChainRegression:
        gate = logits_of(chain.gate, owners, [names] * chain.n_waves, names if by_origin else ())
        if in_steps:
            moves = model.theta[:, : chain.gate.n_parameters]
            return three_step([step.take(rows) for step in steps], x, gate, moves)
        return one_step(chain, model.theta, model.sample.y[rows], x, design, gate)

    by_origin, origin_test = settings.effects == "origin", None
    main = fitted(by_origin, bool(steps))
    if settings.effects is None:
        other = fitted(True, bool(steps))
        origin_test = scaled_difference(
            main.information, other.information, other.loglik - main.loglik
        )
        # Moves that hardly anybody makes inflate the ratio, and leave slopes infinite.
        level = DECISIVE if other.information.observed.flat.size else ALPHA
        if by_origin := other.converged and origin_test.p < level:
            main = other
    regressions = [main, fitted(by_origin, False)] if steps else [main]
    reference = (settings.reference or 1) - 1
    tables = [
        _table(one, predictors, reference, settings.se) for one in regressions if one.converged
    ]
    if not tables:
        findings.append(Finding("panel-predictors-failed"))
        return None
    if count := sum(np.isnan(effect.p) for effect in tables[0].effects):
        findings.append(Finding("moves-sparse", {"count": int(count)}))
    return MovePredictors(round(design.n), by_origin, origin_test, tables)


def _table(
    found: ChainRegression, predictors: Sequence[Variable], reference: int, se: str
) -> MoveRegression:
    normal = found.uncertainty if se == "robust" else found.information.observed
    return MoveRegression(
        "three_step" if found.steps else "one_step",
        list(_effects(found, normal, predictors, reference)),
        _tests(found, normal, predictors),
        list(_chances(found, predictors)),
    )


def _effects(
    found: ChainRegression,
    normal: AsymptoticCovariance,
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
    se = np.maximum(se, found.information.observed.estimate(slopes).se)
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
    found: ChainRegression, normal: AsymptoticCovariance, predictors: Sequence[Variable]
) -> list[MoveTest]:
    """The more cautious of the likelihood ratio and the Wald test, which allows for the design and
    for the first step."""
    model, places = found.information, found.gate.places
    owners = np.array(["", *(one.name for one in predictors for _ in one.terms)])
    dropped: list[Booleans] = [
        np.isin(np.arange(model.theta.size), places[tables][..., owners == one.name])
        for one in predictors
        for tables in (slice(1), slice(1, None))
    ]
    design, tests = model.design, []
    for own, loglik in zip(dropped, found.without(dropped), strict=True):

        def slopes(theta: Floats, own: Booleans = own) -> Floats:
            return theta[:, own]

        errors = normal.estimate(slopes).se / model.observed.estimate(slopes).se
        finite, q = np.isfinite(errors), int(own.sum())
        effect = max(np.mean(errors[finite] ** 2) if finite.any() else 1, design.weight_effect)
        ratio, df = 2 * max(found.loglik - loglik, 0), q + int((~finite).sum())
        if np.isfinite((wald := normal.test(slopes)).p):
            ratio /= effect if design.is_complex else 1
            tests.append(more_cautious(Test.of_chi_square("likelihood-ratio", ratio, q), wald))
        else:  # the ratio stands alone, with a degree of freedom more for each infinite slope
            ratio, people = ratio / effect, min(design.df, design.n)
            tests.append(Test.of_f("likelihood-ratio", ratio, df, ratio / df, df, people))
    return [MoveTest(one.name, *tests[2 * i : 2 * i + 2]) for i, one in enumerate(predictors)]


def _chances(found: ChainRegression, predictors: Sequence[Variable]) -> Iterator[ChancesAt]:
    """At each category, or at the lower and upper quartile, with the others as they are."""
    model, k = found.information, found.gate.n_components
    for changed in predictors:
        weights = model.sample.weights
        values = np.unique(
            np.quantile(changed.values, [0.25, 0.75], method="inverted_cdf", weights=weights)
        )
        values = values if len(values) > 1 else np.unique(changed.values)[[0, -1]]
        for value in range(len(changed.levels)) if changed.levels else values.tolist():
            alike = replace(changed, values=np.full(len(changed.values), float(value)))
            x = np.hstack([(alike if one is changed else one).matrix for one in predictors])
            people = Sample(x[:, :0], found.scale.standardise(x), model.sample.weights).collapsed()
            moves = mean_chances(model.mixture, model.theta, people)[0, found.gate.n_waves :]
            shown = changed.levels[int(value)] if changed.levels else value
            yield ChancesAt(changed.name, shown, moves.reshape(-1, k, k))
