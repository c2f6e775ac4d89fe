"""Whether profiles are types at all, and what they leave unexplained."""

from typing import Any

import numpy as np

from latentia.families import graph
from latentia.inference.continuum import ONE_DIMENSIONAL, dimension_share, residual_correlations
from latentia.inference.criteria import criteria
from latentia.messages import Finding, LatentiaError
from latentia.models.factor_analysis import FactorAnalysis
from latentia.models.factor_items import Items
from latentia.models.indicators import Indicators
from latentia.models.measurement import Structure
from latentia.models.profile_path import ProfilePath
from latentia.study.enumeration import Enumeration

LARGE_RESIDUAL = 0.3


def continuum(enumeration: Enumeration, k: int, findings: list[Finding]) -> dict[str, Any] | None:
    """Whether the profiles lie along one dimension, and what they leave unexplained."""
    path = enumeration.path
    if k == 1 or len(path.data.names) == 1:
        return None
    # Any two profiles lie on a line, so the question is put to three at least.
    judged, share = max(k, 3), np.nan
    try:
        fit = path.solution(judged)
        log_shares, params = fit.mixture.unpack(fit.theta)
        share = dimension_share(np.exp(log_shares[0]), params.means[0])
    except LatentiaError:
        judged = None
    if share >= ONE_DIMENSIONAL:
        findings.append(Finding("continuum", {"k": judged, "share": share}))

    fit, rows = path.solution(k), path.data.rows
    posteriors, means = (
        enumeration.classification(k).posteriors,
        fit.mixture.unpack(fit.theta)[1].means,
    )
    residuals = residual_correlations(rows.y, rows.weights, posteriors, means[0])
    sizes = np.nan_to_num(np.abs(np.triu(residuals, 1)))
    edges = path.at(k).structure.edges
    for linked in graph.connected(graph.parents_among(range(len(sizes)), edges)):
        sizes[np.ix_(linked, linked)] = 0
    if path.structure.covariances == "zero" and sizes.max() >= LARGE_RESIDUAL:
        pair = divmod(int(sizes.argmax()), len(sizes))
        evidence = {"columns": [path.data.names[i] for i in pair], "r": float(residuals[pair])}
        findings.append(Finding("residual-correlation", evidence))
    return {
        "judged_at": judged,
        "share": share,
        "threshold": ONE_DIMENSIONAL,
        "one_normal_bic": _one_normal_bic(path.data),
        "one_factor_bic": _one_factor_bic(path.data),
        "residual_correlations": residuals,
    }


def _one_factor_bic(data: Indicators) -> float:
    """The BIC of one continuous factor, if there are enough indicators to identify it."""
    try:
        return FactorAnalysis(1).fit_items(Items(data.names, data.values, data.weights)).bic_
    except LatentiaError:
        return np.nan


def _one_normal_bic(data: Indicators) -> float:
    """The BIC of a single correlated normal distribution, if the data can support one."""
    path = ProfilePath(data, Structure("equal", "equal"), 1, 0)
    try:
        path.require_rows(1)
        fit = path.solution(1)
    except LatentiaError:
        return np.nan
    everyone = np.ones((len(data.sample), 1)), data.sample.weights
    return criteria(fit.loglik + data.log_jacobian, fit.mixture.n_parameters, *everyone).bic
