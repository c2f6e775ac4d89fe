"""The chosen solution: its estimates and its quality."""

from functools import partial

from latentia.analyses.mixture.choice import SMALL_COUNT, SMALL_SHARE
from latentia.analyses.mixture.enumeration import ClassEnumeration, ProfileEnumeration
from latentia.analyses.mixture.results import (
    ClassEstimates,
    ClassificationQuality,
    FullMixtureRecord,
    MixtureRecord,
    TestedFit,
)
from latentia.analyses.mixture.settings import MixtureSettings
from latentia.analyses.mixture.strays import is_about, stray_people
from latentia.engine.protocols import Floats
from latentia.inference.bootstrap import bootstrap
from latentia.inference.classification import Classification
from latentia.inference.uncertainty import Resampled, Uncertainty
from latentia.messages import Finding
from latentia.models.mixture.estimates import ComponentEstimates, component_estimates

LOW_ENTROPY = 0.6


def uncertainty_of(
    enumeration: ClassEnumeration, k: int, settings: MixtureSettings, findings: list[Finding]
) -> Uncertainty:
    if settings.bootstrap:
        return _bootstrap(enumeration, k, settings.bootstrap, findings)
    return getattr(enumeration.information(k), settings.se)


def assessed(
    enumeration: ProfileEnumeration,
    chosen: MixtureRecord[TestedFit],
    scores: Floats,
    settings: MixtureSettings,
    findings: list[Finding],
) -> tuple[FullMixtureRecord[TestedFit], Uncertainty]:
    """With its strays, quality and estimates. ``scores`` are as for `stray_people`."""
    k, fit, path = chosen.chosen, chosen.chosen_fit, enumeration.path
    own = [*enumeration.findings, *path.boundaries(k)]
    model, uncertainty = enumeration.information(k), uncertainty_of(enumeration, k, settings, own)
    strays = stray_people(enumeration, fit, chosen.models, scores, own)
    quality = _quality(enumeration.classification(k), fit, own)
    found = component_estimates(
        path.at(k).measurement, model.mixture, uncertainty, model.observed, own
    )
    record = FullMixtureRecord(
        **vars(chosen),
        strays=strays,
        classification=quality,
        solution=class_estimates(found, uncertainty, settings),
    )
    strays = record.chosen_strays
    findings += [finding for finding in own if not (strays and is_about(finding, strays.classes))]
    return record, uncertainty


def class_estimates(
    found: ComponentEstimates, uncertainty: Uncertainty, settings: MixtureSettings
) -> ClassEstimates:
    """With where their standard errors come from."""
    if isinstance(uncertainty, Resampled):
        return ClassEstimates("bootstrap", len(uncertainty.draws), *found)
    return ClassEstimates(settings.se, None, *found)


def _quality(c: Classification, fit: TestedFit, findings: list[Finding]) -> ClassificationQuality:
    """Classification quality, with warnings about small classes and poor separation."""
    for profile, (share, count) in enumerate(zip(fit.proportions, fit.counts, strict=True), 1):
        if fit.k > 1 and (share < SMALL_SHARE or count < SMALL_COUNT):
            evidence = {"profile": profile, "share": float(share), "count": count}
            findings.append(Finding("small-class", evidence))
    if fit.entropy < LOW_ENTROPY:
        findings.append(Finding("low-entropy", {"entropy": fit.entropy}))
    return ClassificationQuality.of(c, fit.counts)


def _bootstrap(
    enumeration: ClassEnumeration, k: int, draws: int, findings: list[Finding]
) -> Resampled:
    model, seed = enumeration.information(k), [enumeration.path.seed, k, 2]
    progress = partial(enumeration.progress, "stage-bootstrap")
    drawn = bootstrap(model.mixture, model.theta, model.sample, model.design, draws, seed, progress)
    if len(drawn.draws) < 0.95 * draws:
        findings.append(Finding("resamples-lost", {"kept": len(drawn.draws), "draws": draws}))
    return drawn
