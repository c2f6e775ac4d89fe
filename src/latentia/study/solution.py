"""The chosen profiles: their estimates, their names, and whether they are types at all."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import expit, logit

from latentia.engine.protocols import Floats
from latentia.inference.bootstrap import bootstrap
from latentia.inference.classification import Classification
from latentia.inference.continuum import ONE_DIMENSIONAL, dimension_share, residual_correlations
from latentia.inference.criteria import criteria
from latentia.inference.uncertainty import Estimate, Quantity, Uncertainty, bounded
from latentia.messages import Finding, LatentiaError, SettingsError
from latentia.models.indicators import Indicators
from latentia.models.measurement import Structure
from latentia.models.profile_path import ProfilePath
from latentia.study.enumeration import SMALL_COUNT, SMALL_SHARE, Enumeration
from latentia.study.settings import ClassSettings, ProfileSettings

LOW_ENTROPY = 0.6
LARGE_RESIDUAL = 0.3


def estimates(
    enumeration: Enumeration, k: int, settings: ProfileSettings, findings: list[Finding]
) -> dict[str, Any]:
    """Shares, means, variances and covariances in the user's units, with their uncertainty."""
    curvature, data = enumeration.curvature(k), enumeration.path.data
    mixture, family, scale = (
        curvature.mixture,
        enumeration.path.structure.family(k, len(data.names)),
        data.scale,
    )
    uncertainty: Uncertainty = getattr(curvature, settings.se)
    method: dict[str, Any] = {"se": settings.se}
    if settings.bootstrap:
        uncertainty = _bootstrapped(enumeration, k, settings.bootstrap, findings)
        method = {"se": "bootstrap", "resamples": len(uncertainty.draws)}

    def moments(theta: Floats) -> tuple[Floats, Floats]:
        return family.moments(mixture.unpack(theta)[1])

    def variances(theta: Floats) -> Floats:
        return np.diagonal(moments(theta)[1], axis1=-2, axis2=-1)

    def checked(estimate: Estimate, quantity: Quantity) -> Estimate:
        """A profile whose members all gave one answer has a sandwich of zero, which is no SE."""
        hollow = ~(estimate.se > 0.01 * curvature.observed.estimate(quantity).se)
        if hollow.any():
            profiles, items = (np.unique(axis).tolist() for axis in np.nonzero(hollow)[:2])
            evidence = {
                "profiles": [c + 1 for c in profiles],
                "columns": [data.names[i] for i in items],
            }
            findings.append(Finding("no-standard-error", evidence))
        return Estimate(estimate.value, *(np.where(hollow, np.nan, a) for a in estimate[1:]))

    z = checked(uncertainty.estimate(lambda t: moments(t)[0]), lambda t: moments(t)[0])
    spread = checked(bounded(uncertainty, variances, np.log, np.exp), variances)
    shares = Estimate(np.ones(1), *np.full((3, 1), np.nan))
    if k > 1:
        shares = bounded(uncertainty, lambda t: np.exp(mixture.unpack(t)[0]), logit, expit)
    covariances = None
    if settings.covariances != "zero":
        found = uncertainty.estimate(lambda t: moments(t)[1])
        covariances = Estimate(*(a * np.outer(scale.spread, scale.spread) for a in found))
    return method | {
        "shares": shares,
        "means": Estimate(scale.restore(z.value), z.se * scale.spread, *map(scale.restore, z[2:])),
        "z_means": z,
        "variances": Estimate(*(a * scale.spread**2 for a in spread)),
        "covariances": covariances,
    }


def quality(found: Classification, row: dict[str, Any], findings: list[Finding]) -> dict[str, Any]:
    """Classification quality, with warnings about small classes and poor separation."""
    for profile, (share, count) in enumerate(
        zip(row["proportions"], row["counts"], strict=True), 1
    ):
        if row["k"] > 1 and (share < SMALL_SHARE or count < SMALL_COUNT):
            evidence = {"profile": profile, "share": float(share), "count": int(count)}
            findings.append(Finding("small-class", evidence))
    if row["entropy"] < LOW_ENTROPY:
        findings.append(Finding("low-entropy", {"entropy": row["entropy"]}))
    names = "estimated_shares", "assigned_shares", "average_posteriors", "errors", "odds_correct"
    return {"counts": row["counts"]} | {name: getattr(found, name) for name in names}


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
    if path.structure.covariances == "zero" and sizes.max() >= LARGE_RESIDUAL:
        pair = divmod(int(sizes.argmax()), len(sizes))
        evidence = {"columns": [path.data.names[i] for i in pair], "r": float(residuals[pair])}
        findings.append(Finding("residual-correlation", evidence))
    return {
        "judged_at": judged,
        "share": share,
        "threshold": ONE_DIMENSIONAL,
        "one_normal_bic": _one_normal_bic(path.data),
        "residual_correlations": residuals,
    }


def class_names(classes: Sequence[ClassSettings], data: Indicators, means: Floats) -> list[str]:
    """Give each profile the name whose stored means it is nearest to; without means, in order."""
    names = [one.name.strip() for one in classes]
    if not any(names):
        return [""] * len(means)
    if not any(one.means for one in classes):
        return names
    stored = np.array([[one.means.get(name, np.nan) for name in data.names] for one in classes])
    if np.isnan(stored).all(axis=1).any():
        raise SettingsError("names-unanchored")
    distances = np.nanmean(((means[:, None] - stored) / data.scale.spread) ** 2, axis=-1)
    return [names[i] for i in linear_sum_assignment(distances)[1]]


def _bootstrapped(enumeration: Enumeration, k: int, draws: int, findings: list[Finding]) -> Any:
    model, done = enumeration.curvature(k), 0

    def advance(count: int) -> None:
        nonlocal done
        done += count
        enumeration.progress("stage-bootstrap", done, draws)

    rng = np.random.default_rng([enumeration.path.seed, k, 2])
    found = bootstrap(model.mixture, model.theta, model.sample, model.design, draws, rng, advance)
    if len(found.draws) < 0.95 * draws:
        findings.append(Finding("resamples-lost", {"kept": len(found.draws), "draws": draws}))
    return found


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
