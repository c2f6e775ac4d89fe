"""A whole latent profile study, from the table to the results."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from latentia.data.arrays import has_answer
from latentia.data.limits import MOST_COVARYING, MOST_VARIABLES
from latentia.engine.threads import one_thread
from latentia.inference.design import Design
from latentia.messages import DataError, Finding, SettingsError
from latentia.models.base import Model
from latentia.models.indicators import Indicators
from latentia.models.latent_profiles import LatentProfiles
from latentia.models.measurement import Structure
from latentia.models.profile_path import ProfilePath
from latentia.models.validation import heldout_logliks
from latentia.study import solution
from latentia.study.background import Variable, variables
from latentia.study.comparison import Task
from latentia.study.description import describe_sample
from latentia.study.enumeration import Enumeration
from latentia.study.network import network_study
from latentia.study.outcomes import assigned_comparison, corrected_p, outcome_comparison
from latentia.study.preparation import Prepared, prepare
from latentia.study.regressions import membership_regressions
from latentia.study.results import Progress, Results, plain
from latentia.study.scoring import class_columns, score_new, scored_table
from latentia.study.settings import ClassSettings, ProfileSettings

__all__ = ["SETTINGS", "run", "score_new"]

SETTINGS = ProfileSettings
ROLES = "indicators", "predictors", "outcomes", "covariates"


def run(frame: pd.DataFrame, settings: ProfileSettings, progress: Progress) -> Results:
    """Check everything first, so that a refusal comes at once; then fit, test and compare."""
    prepared = prepare(frame, settings)
    findings, roles = prepared.findings, _roles(prepared, settings)
    data, design, standardisation = _indicators(prepared, roles["indicators"], settings)
    others = list(dict.fromkeys(name for role in ROLES[1:] for name in roles[role]))
    nominal = prepared.categorical(others, data.used)
    background = variables(
        prepared, others, nominal, data.used, design.frequency, settings.baselines
    )

    with one_thread():
        numeric = [*roles["indicators"], *(name for name in others if name not in nominal)]
        description = describe_sample(prepared, numeric, data.used, design.frequency)
        structure = Structure(settings.variances, settings.covariances)
        path = ProfilePath(data, structure, settings.starts, settings.seed)
        enumeration = Enumeration(path, design, settings.k, progress)
        columns, heldout = prepared.columns(roles["predictors"]), None
        if settings.choose_by == "heldout":
            progress("stage-heldout", 0, 1)
            heldout = heldout_logliks(
                path, design, enumeration.ks, settings.folds, columns, nominal
            )
            progress("stage-heldout", 1, 1)
        choice = enumeration.choice(settings.chosen, heldout)
        k = choice.pop("chosen")
        if (settings.reference or 1) > k:
            raise SettingsError("reference-too-high", reference=settings.reference, k=k)
        row, found = enumeration.fits[enumeration.ks.index(k)], enumeration.classification(k)
        names = solution.class_names(settings.classes, data, row["means"])

        findings += enumeration.findings
        body = {
            "models": enumeration.table(settings.blrt),
            "choice": choice,
            "class_names": names,
            "classification": solution.quality(found, row, findings),
            "solution": solution.estimates(enumeration, k, settings, findings),
            "continuum": solution.continuum(enumeration, k, findings),
            **_relations(enumeration, k, roles, background, settings, findings),
            "network": None,
        }
        model: Model = LatentProfiles.from_path(path, k)
        if roles["predictors"] and k > 1:
            task = Task(k, columns, nominal, settings.direct_effects, settings.frozen)
            model, body["network"] = network_study(path, task, design, prepared, settings, progress)

    model.set_params(keep_codes=tuple(settings.keep))
    model.recipe_ = plain(
        prepared.recipe() | {"standardize": standardisation, "class_names": names}
    )
    head = {"n": round(design.n), "chosen": k, "indicators": data.names}
    record = prepared.record(
        head | body | {"description": description}, roles, data.values, data.used
    )
    added = {scale.name: scale.values for scale in prepared.scales}
    scores = scored_table(
        frame, added, class_columns(found.posteriors, data.used), names, settings.lang
    )
    anchors = [
        ClassSettings(
            name=name, means={n: float(f"{m:.10g}") for n, m in zip(data.names, means, strict=True)}
        )
        for name, means in zip(names, row["means"], strict=True)
    ]
    analysed = _analysed(data, design)
    return Results(
        record, model, scores, analysed, settings.model_copy(update={"classes": anchors})
    )


def _roles(prepared: Prepared, settings: ProfileSettings) -> dict[str, list[str]]:
    """Resolve each role's selectors, and refuse a variable whose two roles clash."""
    roles = {role: prepared.select(getattr(settings, role)) for role in ROLES}
    for role, names in roles.items():
        most = (
            MOST_COVARYING
            if role == "indicators" and settings.covariances != "zero"
            else MOST_VARIABLES
        )
        if len(names) > most:
            raise SettingsError("too-many-variables", key=role, count=len(names), most=most)
    types = {key: prepared.select(getattr(settings, key)) for key in ("categorical", "continuous")}
    clashes = [("indicators", role) for role in (*ROLES[1:], "categorical")]
    for first, second in [*clashes, ("outcomes", "covariates"), *combinations(types, 2)]:
        for name in (roles | types)[first]:
            if name in (roles | types)[second]:
                raise SettingsError("two-roles", column=name, first=first, second=second)
    for key, names in types.items():
        for name in names:
            if not any(name in used for used in roles.values()):
                raise SettingsError("no-role", column=name, key=key)
    return roles


def _indicators(
    prepared: Prepared, names: Sequence[str], settings: ProfileSettings
) -> tuple[Indicators, Design, dict[str, Any] | None]:
    """The checked indicators, the design of their used rows, and any z-scoring that was applied."""
    values = prepared.numbers(names)
    answered = has_answer(values)
    if not answered.any():
        raise DataError("empty-column", column=names[0])
    design, used = prepared.design(answered)
    weights = (prepared.included & ~answered).astype(float)  # so that empty rows are counted
    weights[used] = design.weights
    data = Indicators(names, values, weights)
    prepared.findings += data.screen(settings.covariances != "zero", settings.keep)
    if not settings.standardize:
        return data, design, None
    # With n - 1, as SPSS saves z-scores.
    people = design.frequency @ ~np.isnan(values[used])
    centre, spread = data.scale.centre, data.scale.spread * np.sqrt(people / (people - 1))
    z = Indicators(names, (values - centre) / spread, weights)
    return z, design, {"centre": centre, "spread": spread}


def _relations(
    enumeration: Enumeration,
    k: int,
    roles: dict[str, list[str]],
    background: dict[str, Variable],
    settings: ProfileSettings,
    findings: list[Finding],
) -> dict[str, Any]:
    """How the profiles relate to predictors and outcomes."""
    found, design = enumeration.classification(k), enumeration.design
    predictors, outcomes, covariates = (
        [background[name] for name in roles[role]] for role in ROLES[1:]
    )
    relations: dict[str, Any] = {"predictors": None, "outcomes": [], "univariate": []}
    if not background:
        return relations
    if k == 1:
        findings.append(Finding("one-profile"))
        return relations
    enumeration.progress("stage-relations", 0, 1)
    if not found.correctable:
        findings.append(Finding("not-correctable"))
    if predictors:
        reference = (settings.reference or 1) - 1
        relations["predictors"] = membership_regressions(
            enumeration.curvature(k), found, predictors, reference, settings.se, findings
        )
    equal_slopes = settings.slopes == "equal"
    for outcome in outcomes if found.correctable else ():
        if outcome.levels is not None and not equal_slopes:
            findings.append(Finding("slopes-categorical", {"column": outcome.name}))
        entry = outcome_comparison(outcome, covariates, found, design, equal_slopes, findings)
        relations["outcomes"].append(entry)
    for name in dict.fromkeys(roles["predictors"] + roles["outcomes"]):
        p = corrected_p(background[name], found, design)
        relations["univariate"].append(assigned_comparison(background[name], found, design, p))
    enumeration.progress("stage-relations", 1, 1)
    return relations


def _analysed(data: Indicators, design: Design) -> pd.DataFrame:
    """The indicators, then the frequency, sampling weight and cluster, labelled 0 to 2."""
    table = pd.DataFrame(data.values[data.used], columns=list(data.names))
    for label, column in enumerate((design.frequency, design.sampling, design.cluster)):
        if column is not None:
            table[label] = column
    return table
