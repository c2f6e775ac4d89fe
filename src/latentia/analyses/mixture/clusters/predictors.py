"""Predictors in a two-level model. One that is constant within clusters predicts their class."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import stdtr, stdtrit

from latentia.analyses.mixture.clusters.results import LevelCoefficient, LevelRegression
from latentia.analyses.mixture.relations.background import (
    complete_rows,
    matrices,
    regressors,
)
from latentia.analyses.mixture.relations.cluster_level import (
    is_cluster_level,
    is_nearly_cluster_level,
)
from latentia.analyses.mixture.relations.imputation import PeoplesPredictors
from latentia.analyses.mixture.settings import MixtureSettings
from latentia.engine.protocols import Floats
from latentia.inference.three_step.membership import Regression, refitted
from latentia.inference.three_step.pooling import pooled
from latentia.messages import Finding
from latentia.models.mixture.two_level import TwoLevelPath


def level_regression(
    path: TwoLevelPath,
    m: int,
    filled: PeoplesPredictors,
    settings: MixtureSettings,
    findings: list[Finding],
) -> LevelRegression | None:
    one_level, _, predictors, (copies, imputed, _) = filled
    design, k = one_level.design, one_level.mixture.n_components
    upper = {variable.name for variable in predictors if is_cluster_level(variable, design)}
    if slips := [v.name for v in predictors if is_nearly_cluster_level(v, design)]:
        findings.append(Finding("two-level-nearly", {"columns": slips}))
    copies = [sorted(copy, key=lambda variable: variable.name in upper) for copy in copies]
    rows = np.argsort(np.asarray(design.cluster), kind="stable")
    rows = rows[complete_rows(copies[0])[rows]]
    used, design = [variable.among(rows) for variable in copies[0]], design.take(rows)
    terms, fits = [term for variable in used for term in variable.terms], []
    n_cluster = sum(term.variable in upper for term in terms)
    if len(rows) and not isinstance(regressors(used, k - 1, design.n), Finding):
        first, *others = matrices(copies, rows)
        if (
            fit := path.regression(k, m, one_level.sample.y[rows], first, n_cluster, design)
        ).converged:
            fits = [one for one in refitted(fit, others) if one.converged]
    if 2 * len(fits) <= len(copies):
        findings.append(Finding("two-level-regression"))
        return None

    reference, split, coefficients = (settings.reference or 1) - 1, len(terms) - n_cluster, []
    levels = ("person", reference, terms[:split], 0), ("cluster", 0, terms[split:], split)
    for level, base, own, low in levels:
        numbers = _slopes(fits, level, base, slice(low, low + len(own)), n_cluster) if own else ()
        for c, by_term in enumerate(numbers):
            pairs = zip(own, by_term.tolist(), strict=True) if c != base else ()
            coefficients += [LevelCoefficient(level, c + 1, base + 1, t, *row) for t, row in pairs]
    return LevelRegression(round(design.n), imputed, coefficients)


@np.errstate(all="ignore")
def _slopes(
    fits: Sequence[Regression], level: str, base: int, columns: slice, spent: int
) -> Floats:
    """Shape (classes, terms, 5): b, its error, limits and p.

    The error is the larger of the model's and the sandwich's, which shrinks to nothing where a
    predictor parts a few clusters perfectly.
    """
    model, thetas = fits[0].information, np.vstack([fit.information.theta for fit in fits])

    def slopes(theta: Floats) -> Floats:
        logits = model.mixture.gate.natural(model.mixture.unpack(theta)[0])
        logits = logits[:, 0, :-1] if level == "person" else logits[:, :, -1]
        return ((logits - logits[:, [base]])[..., 1:] / fits[0].spread)[..., columns]

    robust = pooled(thetas, [model.robust.after_fitting(spent, model.design)])
    # The clusters are the units here, so no few of them can hide behind their people.
    robust = replace(robust, influence=robust.influence and replace(robust.influence, people=None))
    estimate, df = robust.estimate_with_df(slopes)
    b, se = (
        estimate.value,
        np.maximum(estimate.se, pooled(thetas, [model.observed]).estimate(slopes).se),
    )
    b, margin = np.where(se > 0, b, np.nan), se * stdtrit(df, 0.975)
    return np.stack([b, se, b - margin, b + margin, 2 * stdtr(df, -np.abs(b / se))], axis=-1)
