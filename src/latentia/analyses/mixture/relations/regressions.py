"""Who is in which class? Three-step regression, beside the one-step and uncorrected ones."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import product
from typing import TypeVar

import numpy as np
from scipy.special import stdtr

from latentia.analyses.mixture.relations.background import (
    Variable,
    compared_classes,
    complete_rows,
    matrices,
    regressors,
)
from latentia.analyses.mixture.relations.cycles import peak_of
from latentia.analyses.mixture.relations.results import (
    CodedRegressor,
    LogitCoefficient,
    MembershipRegressions,
    PredictorTest,
    RegressionTable,
    Regressor,
)
from latentia.data.chunked.arrays import distinct, each
from latentia.document.cells import ALPHA
from latentia.engine.protocols import Floats, Integers
from latentia.inference.classification import Classification
from latentia.inference.information import Information
from latentia.inference.three_step.effect_sizes import PseudoR2, pseudo_r2
from latentia.inference.three_step.membership import Regression, one_step, refitted, three_step
from latentia.inference.three_step.pooling import EXAMINED, pooled
from latentia.inference.three_step.predictor_tests import (
    LANDMARKS,
    boundary_test,
    likelihood_profile,
    predictor_test,
)
from latentia.inference.three_step.score_tests import more_cautious
from latentia.inference.three_step.third_step import ThirdStep
from latentia.inference.three_step.uncorrected import variance_inflation
from latentia.inference.uncertainty import Estimate
from latentia.messages import Finding

LARGE_VIF = 10
THIN, FEW_DF = 0.7, 5  # a standard error that rests on two people, and has as few df to show it
UNSTABLE = 1.5  # a standard error of log odds that rests on less than half a person

RowT = TypeVar("RowT", LogitCoefficient, PredictorTest)


def membership_regressions(
    model: Information | None,
    step: ThirdStep,
    correctable: bool,
    completed: Sequence[Sequence[Variable]],
    reference: int,
    se: str,
    findings: list[Finding],
    untested: Sequence[int] = (),
) -> MembershipRegressions | None:
    """Regress class on the rows with every predictor. The classes come from all rows.

    ``completed`` holds the predictors as they are, or several imputations of them. Without the
    ``model`` of the classes, the three-step regression has no other beside it.
    """
    predictors = completed[0]
    # Without a correction, there is no telling which classes have members.
    judged = step if correctable else ThirdStep.certain(step.assigned, step.k, step.design)
    if not (compared := compared_classes(judged, predictors, untested, findings)):
        people = step.design.frequency @ complete_rows(predictors)
        evidence = {"columns": [predictor.name for predictor in predictors], "rows": people}
        findings.append(Finding("regression-too-few", evidence))
        return None
    classes, rows, within = compared
    if reference not in classes:
        numbers = {"old": reference + 1, "new": classes[0] + 1}
        findings.append(Finding("reference-untested", numbers))
        reference = classes[0]
    design, used = within.design, [predictor.among(rows) for predictor in predictors]
    left_out = float(step.design.frequency @ ~complete_rows(predictors))
    if not (checked := _checked(used, within, left_out, findings)):
        return None

    x, coded = checked
    table_of = partial(_table, predictors=used, classes=classes, reference=classes.index(reference))
    others = matrices(completed, rows)[1:] if completed[1:] else []
    corrected = table_of(refitted(three_step(within, x), others), se=se) if correctable else None
    joint = naive = None
    fitted: dict[str, object] = {"three-step": corrected or not correctable}
    if model:
        joint = _one_step_table(model, step, completed, classes, x, partial(table_of, se=se))
        certain = three_step(ThirdStep.certain(within.assigned, within.k, design), x)
        # SPSS, where this analysis is usually run, takes its errors from the information matrix.
        naive = table_of(
            refitted(certain, others), se="robust" if design.is_complex else "observed"
        )
        fitted |= {"one-step": joint, "uncorrected": naive}
    findings += [Finding(f"{method}-failed") for method, table in fitted.items() if not table]
    if corrected:
        findings += _separation(corrected.coefficients, used, within.assigned)
    naive = _with_changes(naive, corrected) if naive else None
    return MembershipRegressions(round(design.n), reference + 1, coded, corrected, joint, naive)


def _checked(
    predictors: Sequence[Variable], step: ThirdStep, left_out: float, findings: list[Finding]
) -> tuple[Floats, list[CodedRegressor]] | None:
    """The design matrix and what its columns are, if a regression can use it."""
    design, terms = step.design, [term for predictor in predictors for term in predictor.terms]
    x = regressors(predictors, step.k - 1, design.n)
    if isinstance(x, Finding) or design.df < 1:
        findings.append(x if isinstance(x, Finding) else Finding("regression-one-cluster"))
        return None
    if left_out:
        findings.append(Finding("predictors-incomplete", {"used": design.n, "left_out": left_out}))
    periods = [predictor.period for predictor in predictors for _ in predictor.terms]
    coded = list(map(CodedRegressor, terms, variance_inflation(x, design.weights), periods))
    if inflated := [column.term.variable for column in coded if column.vif > LARGE_VIF]:
        findings.append(Finding("large-vif", {"columns": list(dict.fromkeys(inflated))}))
    return x, coded


def _one_step_table(
    model: Information,
    step: ThirdStep,
    completed: Sequence[Sequence[Variable]],
    classes: list[int],
    compared_x: Floats,
    table_of: Callable[[list[Regression]], RegressionTable | None],
) -> RegressionTable | None:
    """Stray classes stay in this model, and so must their people."""
    rows = complete_rows(completed[0])
    (x, *others), design = matrices(completed, rows), step.design.take(rows)
    if x.shape[1] != compared_x.shape[1]:  # a category has only stray people
        return None
    joint = one_step(model.mixture, model.theta, model.sample.y[rows], x, design)
    joint = replace(joint, classes=classes)
    if not (joint.converged and (table := table_of(refitted(joint, others)))):
        return None
    same = Classification.of(joint.information).assigned == step.assigned[rows]
    return replace(table, assignments_kept=float(np.average(same, weights=design.weights)))


def _with_changes(naive: RegressionTable, corrected: RegressionTable | None) -> RegressionTable:
    """Mark the rows whose conclusion the correction changes, if there is a correction."""

    def marked(rows: Sequence[RowT], right: Sequence[RowT]) -> list[RowT]:
        pairs = zip(rows, right, strict=True)
        return [replace(a, changed=conclusion_changes(b.p, a.p)) for a, b in pairs]

    other = corrected or naive  # which differs from itself in nothing
    coefficients = marked(naive.coefficients, other.coefficients)
    return replace(naive, coefficients=coefficients, tests=marked(naive.tests, other.tests))


def conclusion_changes(corrected: float, uncorrected: float) -> bool:
    """Whether two p-values fall on different sides of 0.05."""
    return bool(corrected < ALPHA <= uncorrected or uncorrected < ALPHA <= corrected)


def _separation(
    coefficients: Sequence[LogitCoefficient], predictors: Sequence[Variable], assigned: Integers
) -> list[Finding]:
    """Say why odds ratios have no estimate: an empty cell, or the correction for errors."""
    names = {row.term.variable for row in coefficients if not row.finite}
    causes: dict[str, list[str]] = defaultdict(list)
    for variable in (predictor for predictor in predictors if predictor.name in names):
        values = distinct(variable.values, None if variable.levels else 3)
        if variable.levels is None and len(values) > 2:
            causes["separation-continuous"].append(variable.name)
        else:
            cells = assigned * len(values) + each(np.searchsorted, values, variable.values)
            filled = len(distinct(cells)) == len(distinct(assigned)) * len(values)
            causes["separation-corrected" if filled else "separation"].append(variable.name)
    return [Finding(code, {"columns": columns}) for code, columns in causes.items()]


def _table(
    imputations: Sequence[Regression],
    predictors: Sequence[Variable],
    classes: list[int],
    reference: int,
    se: str,
) -> RegressionTable | None:
    fits = [fit for fit in imputations if fit.converged]
    if 2 * len(fits) <= len(imputations):
        return None
    regression, thetas = fits[0], np.vstack([fit.information.theta for fit in fits])
    model, quantity = regression.information, regression.coefficients(reference)
    few = fits[: EXAMINED if regression.step else 1]
    classical = pooled(thetas, [getattr(fit.information, se) for fit in few])
    normal = pooled(thetas, [fit.corrected for fit in few]) if se == "robust" else classical
    estimate, df = normal.estimate_with_df(quantity)
    contrasts, reaches = regression.contrasts(reference), _reaches(regression)
    # The model's own error, since a sandwich can shrink to nothing where a cell is empty.
    observed = pooled(thetas, [fit.information.observed for fit in few])
    errors = observed.estimate(quantity).se[:, 1:] * reaches
    unstable = ~(errors < UNSTABLE) | ~(estimate.se[:, 1:] > 0)
    if regression.step:
        unstable |= (errors > THIN) & (df[:, 1:] < FEW_DF)
    spread_df, mplus = model.design.cluster_df(model.sample.x), classical.estimate(quantity)

    others = [c + 1 for c in classes if c != classes[reference]]
    terms, coefficients = [term for predictor in predictors for term in predictor.terms], []
    for (i, profile), (j, term) in product(enumerate(others), enumerate([Regressor(), *terms])):
        cell = Estimate(*(part[i, j] for part in estimate))
        row = _by_wald(profile, term, cell, df[i, j], mplus.se[i, j])
        if j and unstable[i, j - 1]:
            row = _by_likelihood(row, few, contrasts[i, j], reaches[j - 1], spread_df[j - 1])
            row = _by_median(row, thetas @ contrasts[i, j], reaches[j - 1]) if fits[1:] else row
        coefficients.append(row)

    tests = []
    for name in (predictor.name for predictor in predictors):
        columns = [j for j, term in enumerate(terms) if term.variable == name]

        def slopes(theta: Floats, columns: list[int] = columns) -> Floats:
            return quantity(theta)[..., 1:][..., columns]

        test, empty = normal.test(slopes), int(unstable[:, columns].sum())
        # Refitting one-step models or imputations is kept for where Wald's test breaks down.
        is_broken = empty or np.isnan(test.p)
        if regression.step and (is_broken or len(fits) == 1):
            test = reduce(more_cautious, (predictor_test(fit, columns) for fit in few))
        elif is_broken:
            test = boundary_test(regression, columns, empty)
        tests.append(PredictorTest(test, classical.wald(slopes), name))

    peaks = []
    for variable, (i, profile) in product([v for v in predictors if v.period], enumerate(others)):
        columns = [j for j, term in enumerate(terms) if term.variable == variable.name]

        def waves(theta: Floats, i: int = i, columns: list[int] = columns) -> Floats:
            return quantity(theta)[..., i, 1:][..., columns]

        if not unstable[i, columns].any():
            peaks.append(peak_of(profile, variable, normal, waves))
    explained = PseudoR2(*np.mean(list(map(pseudo_r2, fits)), axis=0))
    return RegressionTable(se, coefficients, tests, explained, peaks=peaks or None)


def _reaches(regression: Regression) -> Floats:
    """The step in each predictor that its odds are judged by: across two values, or two SDs."""
    x = regression.information.sample.x
    low, high = x.min(axis=0), x.max(axis=0)
    return np.where(((x == low) | (x == high)).all(axis=0), high - low, 2) * regression.spread


def _by_wald(
    profile: int, term: Regressor, estimate: Estimate, df: float, mplus_se: float
) -> LogitCoefficient:
    # Where the maximum is at infinity, the number at which the climb stopped means nothing.
    finite = bool(estimate.se > 0)
    b, se, lower, upper = np.array(estimate) if finite else np.full(4, np.nan)
    se = se if df > 0 else np.nan
    return LogitCoefficient(
        profile=profile,
        term=term,
        finite=finite,
        b=b,
        se=se,
        b_limits=(lower, upper),
        wald=(b / se) ** 2,
        df=df,
        p=2 * float(stdtr(df, -abs(b / se))),
        mplus_se=mplus_se,
    )


def _by_median(row: LogitCoefficient, estimates: Floats, reach: float) -> LogitCoefficient:
    """An imputation that leaves a cell empty has an infinite estimate, which no mean survives."""
    b = float(np.median(estimates))
    finite = bool(abs(b) * reach < LANDMARKS[-1])
    return replace(row, finite=finite, b=b if finite else np.nan, se=np.nan, mplus_se=np.nan)


def _by_likelihood(
    row: LogitCoefficient, fits: Sequence[Regression], contrast: Floats, reach: float, df: float
) -> LogitCoefficient:
    """The larger such a coefficient is, the less significant Wald's test would call it.

    Of several imputations, the largest p and the widest limits stand.
    """
    if fits[0].step is None or np.isnan(df):
        method = "wald" if fits[0].step else "withheld"
        return replace(row, method=method, wald=np.nan, p=np.nan, b_limits=(np.nan, np.nan))
    profiles = np.array([likelihood_profile(fit, contrast, reach, df) for fit in fits])
    (ratio, _, lower, _), (_, p, _, upper) = profiles.min(axis=0), profiles.max(axis=0)
    return replace(row, method="likelihood", wald=np.nan, ratio=ratio, p=p, b_limits=(lower, upper))
