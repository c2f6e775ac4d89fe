"""A whole study of profiles or classes, from the table to the results."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, ClassVar, Generic, TypeVar

import pandas as pd

from latentia.data.limits import MOST_COVARYING, MOST_VARIABLES
from latentia.engine.protocols import Booleans, Floats
from latentia.engine.threads import one_thread
from latentia.inference.design import Design
from latentia.messages import Finding, SettingsError, speaking_of
from latentia.models.base import Model
from latentia.models.indicators import Indicators
from latentia.models.latent_mixture import LatentMixture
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
from latentia.study.scoring import class_columns, scored_table
from latentia.study.settings import ClassSettings, MixtureSettings

ROLES = "indicators", "predictors", "outcomes", "covariates"

SettingsT = TypeVar("SettingsT", bound=MixtureSettings)


class MixtureStudy(Generic[SettingsT]):
    """An analysis says how its columns become indicators, and which diagnostics suit them."""

    estimator: ClassVar[type[LatentMixture]]

    def __init__(self, frame: pd.DataFrame, settings: SettingsT, progress: Progress) -> None:
        self.settings, self.progress = settings, progress
        self.prepared = prepare(frame, settings)
        self.findings, self.roles = self.prepared.findings, _roles(self.prepared, settings)
        self.standardisation: dict[str, Any] | None = None

    @classmethod
    def run(cls, frame: pd.DataFrame, settings: SettingsT, progress: Progress) -> Results:
        with speaking_of(settings.analysis), one_thread():
            return cls(frame, settings, progress)._results()

    def indicators(self, names: Sequence[str]) -> tuple[Indicators, Design]:
        """The coded indicators, and the design of their used rows."""
        raise NotImplementedError

    def diagnose(self, enumeration: Enumeration, k: int, body: dict[str, Any]) -> None:
        """Add the analysis's own results to ``body``."""
        raise NotImplementedError

    def weights(self, answered: Booleans) -> tuple[Design, Floats]:
        """The design of the rows with an answer, and the weights of all rows."""
        design, used = self.prepared.design(answered)
        weights = (self.prepared.included & ~answered).astype(float)  # so that they are counted
        weights[used] = design.weights
        return design, weights

    def screened(self, data: Indicators) -> Indicators:
        self.findings += data.screen(self.settings.covariances != "zero", self.settings.keep)
        return data

    def _results(self) -> Results:
        """Check everything first, so that a refusal comes at once; then fit, test and compare."""
        data, design = self.indicators(self.roles["indicators"])
        prepared, findings, roles = self.prepared, self.findings, self.roles
        settings, path = self.settings, self._path(data)
        if settings.direct_effects and not path.measurement.continuous:
            raise SettingsError("needs-continuous", option="direct_effects")
        others = list(dict.fromkeys(name for role in ROLES[1:] for name in roles[role]))
        nominal = prepared.categorical(others, data.used)
        background = variables(
            prepared, others, nominal, data.used, design.frequency, settings.baselines
        )
        numeric = [data.names[i] for i in path.measurement.numeric]
        numeric += [name for name in others if name not in nominal]
        description = describe_sample(prepared, numeric, data.used, design.frequency)

        enumeration = Enumeration(path, design, settings.k, self.progress)
        choice = self._choice(enumeration, nominal)
        k = choice.pop("chosen")
        if (settings.reference or 1) > k:
            raise SettingsError("reference-too-high", reference=settings.reference, k=k)
        row, found = enumeration.fits[enumeration.ks.index(k)], enumeration.classification(k)
        names = solution.class_names(settings.classes, path.measurement, row["means"])

        findings += [*enumeration.findings, *path.boundaries(k)]
        body = {
            "models": enumeration.table(settings.blrt),
            "choice": choice,
            "class_names": names,
            "classification": solution.quality(found, row, findings),
            "solution": solution.estimates(enumeration, k, settings, findings),
            "continuum": None,
        }
        self.diagnose(enumeration, k, body)
        body |= _relations(enumeration, k, roles, background, settings, findings)
        body |= {"network": None, "description": description}
        model: Model = self.estimator.from_path(path, k)
        if roles["predictors"] and k > 1 and not data.labels:
            columns = prepared.columns(roles["predictors"])
            task = Task(k, columns, nominal, settings.direct_effects, settings.frozen)
            model, body["network"] = network_study(
                path.at(k), task, design, prepared, settings, self.progress
            )
        model.set_params(keep_codes=tuple(settings.keep))
        recipe = {"standardize": self.standardisation, "class_names": names}
        model.recipe_ = plain(prepared.recipe() | recipe)

        findings[:] = [finding.about(settings.analysis) for finding in findings]
        prepared.settings, outputs = settings, path.measurement.outputs
        head = {"n": round(design.n), "chosen": k, "indicators": data.names, "outputs": outputs}
        record = prepared.record(head | body, roles, data.values, data.used)
        scores = scored_table(
            prepared.original,
            prepared.added,
            class_columns(found.posteriors, data.used, analysis=settings.analysis),
            names,
            settings.lang,
            settings.analysis,
        )
        rounded = [[float(f"{mean:.10g}") for mean in means] for means in row["means"]]
        anchors = [
            ClassSettings(name=name, means=dict(zip(outputs, means, strict=True)))
            for name, means in zip(names, rounded, strict=True)
        ]
        repeat = settings.model_copy(update={"classes": anchors})
        return Results(record, model, scores, _analysed(data, design), repeat)

    def _path(self, data: Indicators) -> ProfilePath:
        settings, one = self.settings, self.prepared.one
        same = {"variances", "covariances", "dependence", "max_parents"}
        model = self.estimator().set_params(
            **settings.model_dump(include=same),
            pairs=[list(map(one, link)) for link in settings.pairs],
            edges=[list(map(one, link)) for link in settings.edges],
            super_parent=settings.super_parent and one(settings.super_parent),
            n_starts=settings.starts,
            random_state=settings.seed,
        )
        return model.path_of(data)

    def _choice(self, enumeration: Enumeration, nominal: set[str]) -> dict[str, Any]:
        settings, heldout = self.settings, None
        if settings.choose_by == "heldout":
            self.progress("stage-heldout", 0, 1)
            task = enumeration.ks, settings.folds, self.prepared.columns(self.roles["predictors"])
            heldout = heldout_logliks(enumeration.path, enumeration.design, *task, nominal)
            self.progress("stage-heldout", 1, 1)
        return enumeration.choice(settings.chosen, heldout)


def _roles(prepared: Prepared, settings: MixtureSettings) -> dict[str, list[str]]:
    """Resolve each role's selectors, and refuse a variable whose two roles clash."""
    roles = {role: prepared.select(getattr(settings, role)) for role in ROLES}
    for role, names in roles.items():
        most = (
            MOST_COVARYING
            if role == "indicators" and (settings.covariances != "zero" or settings.has_links)
            else MOST_VARIABLES
        )
        if len(names) > most:
            raise SettingsError("too-many-variables", key=role, count=len(names), most=most)
    types = {key: prepared.select(getattr(settings, key)) for key in ("categorical", "continuous")}
    clashes = [("indicators", role) for role in ROLES[1:]]
    for first, second in [*clashes, ("outcomes", "covariates"), *combinations(types, 2)]:
        for name in (roles | types)[first]:
            if name in (roles | types)[second]:
                raise SettingsError("two-roles", column=name, first=first, second=second)
    for key, names in types.items():
        for name in names:
            if not any(name in used for used in roles.values()):
                raise SettingsError("no-role", column=name, key=key)
    return roles


def _relations(
    enumeration: Enumeration,
    k: int,
    roles: dict[str, list[str]],
    background: dict[str, Variable],
    settings: MixtureSettings,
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
