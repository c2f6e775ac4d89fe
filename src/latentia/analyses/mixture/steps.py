"""What a run does in memory and in chunks alike, before the search and after it."""

from collections.abc import Sequence
from itertools import combinations
from typing import cast

import numpy as np
import scipy

from latentia.analyses.mediation.checks import mediator_limit, require_series
from latentia.analyses.mixture.enumeration import ProfileEnumeration
from latentia.analyses.mixture.relations.study import BACKGROUND
from latentia.analyses.mixture.results import (
    Choice,
    FullMixtureRecord,
    MixtureFit,
    MixtureRecord,
    TestedFit,
)
from latentia.analyses.mixture.settings import ClassSettings, MixtureSettings
from latentia.data.limits import MOST_COVARYING
from latentia.engine.protocols import Floats
from latentia.messages import SettingsError
from latentia.models.mixture.base import LatentMixture
from latentia.models.mixture.measurement import Measurement
from latentia.study.preparation import Prepared
from latentia.study.roles import resolved

ROLES = "indicators", *BACKGROUND, "cutoff"


def mixture_roles(prepared: Prepared) -> dict[str, list[str]]:
    settings = cast(MixtureSettings, prepared.settings)
    covarying = settings.covariances != "zero" or settings.has_links
    clashes = [*(("indicators", role) for role in BACKGROUND), *combinations(BACKGROUND[1:], 2)]
    limits = mediator_limit(settings.serial)
    roles = resolved(
        prepared, ROLES, clashes, limits | ({"indicators": MOST_COVARYING} if covarying else {})
    )
    require_series(roles["mediators"], settings.serial)
    for name in prepared.periods:
        if name not in roles["predictors"]:
            raise SettingsError("cyclic-not-predictor", column=name)
        if name in prepared.select(settings.categorical):
            raise SettingsError("cyclic-categorical", column=name)
        if name in (*roles["outcomes"], *roles["mediators"], *roles["cutoff"]):
            raise SettingsError("cyclic-outcome", column=name)
    return roles


def configured(
    model: LatentMixture, prepared: Prepared, settings: MixtureSettings
) -> LatentMixture:
    """``model`` with the options that the settings give it."""
    one = prepared.one
    return model.set_params(
        **settings.model_dump(include={"variances", "covariances", "dependence", "max_parents"}),
        pairs=[list(map(one, link)) for link in settings.pairs],
        edges=[list(map(one, link)) for link in settings.edges],
        super_parent=settings.super_parent and one(settings.super_parent),
        n_starts=settings.starts,
        keep_codes=tuple(settings.keep),
        random_state=settings.seed,
    )


def chosen_record(
    enumeration: ProfileEnumeration,
    settings: MixtureSettings,
    heldout: dict[int, float] | None = None,
) -> MixtureRecord[TestedFit]:
    """Choose K, and name its classes."""
    path, choice = enumeration.path, enumeration.choice(settings.chosen, heldout)
    k, outputs = chosen_k(settings, choice), path.measurement.outputs
    return MixtureRecord(
        n=round(enumeration.design.n),
        chosen=k,
        indicators=path.data.names,
        outputs=outputs,
        models=enumeration.table,
        choice=choice,
        class_names=class_names(settings.classes, outputs, path.measurement, enumeration.means(k)),
    )


def chosen_k(settings: MixtureSettings, choice: Choice) -> int:
    k = settings.chosen or choice.suggested
    if (settings.reference or 1) > k:
        raise SettingsError("reference-too-high", reference=settings.reference, k=k)
    return k


def anchors(record: MixtureRecord[MixtureFit]) -> list[ClassSettings]:
    """What the study file holds of each class, so that a refit gives it the same name."""
    rounded = [[float(f"{mean:.10g}") for mean in means] for means in record.chosen_fit.means]
    return [
        ClassSettings(name=name, means=dict(zip(record.outputs, means, strict=True)))
        for name, means in zip(record.class_names, rounded, strict=True)
    ]


def spreads(record: FullMixtureRecord[TestedFit]) -> dict[str, float]:
    """The standard deviation that the model implies for each output, over all classes."""
    shares, means, moments = (
        record.chosen_fit.proportions,
        record.chosen_fit.means,
        record.solution.moments,
    )
    scores, counts = len(record.continuous), len(record.counted)
    within = means * (1 - means)
    within[:, scores : scores + counts] = means[:, scores : scores + counts]
    if moments:
        within[:, :scores] = moments.variances.value
    variances = shares @ (within + (means - shares @ means) ** 2)
    return dict(zip(record.outputs, np.sqrt(np.maximum(variances, 1e-300)).tolist(), strict=True))


def class_names(
    given: Sequence[ClassSettings], outputs: Sequence[str], model: Measurement, means: Floats
) -> list[str]:
    """Give each profile the name whose stored means it is nearest to; without means, in order."""
    names = [c.name.strip() for c in given]
    if not any(names):
        return [""] * len(means)
    if not any(c.means for c in given):
        return names
    stored = np.array([[c.means.get(name, np.nan) for name in outputs] for c in given])
    if np.isnan(stored).all(axis=1).any():
        raise SettingsError("names-unanchored")
    gaps = (means[:, None] - stored) / model.scale.spread[model.owners]
    return [names[i] for i in scipy.optimize.linear_sum_assignment(np.nanmean(gaps**2, axis=-1))[1]]
