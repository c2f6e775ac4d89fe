"""Each group's own enumeration, and then the steps of similarity for the chosen K."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

import numpy as np

from latentia.analyses.mixture.enumeration import ProfileEnumeration
from latentia.analyses.mixture.groups.differences import (
    indicator_differences,
    similarity_test,
)
from latentia.analyses.mixture.groups.effects import effect_differences
from latentia.analyses.mixture.groups.results import (
    FitInGroup,
    GroupSimilarity,
    KnownGroup,
    SimilarityStep,
)
from latentia.analyses.mixture.relations.background import Variable
from latentia.analyses.mixture.settings import MixtureSettings
from latentia.data.limits import MOST_GROUPS, SMALLEST_GROUP
from latentia.engine.protocols import Floats
from latentia.inference.criteria import information_criteria
from latentia.inference.design import Design
from latentia.inference.uncertainty import Estimate, estimate_shares
from latentia.messages import DataError, Finding, FitError, SettingsError
from latentia.models.indicators import Indicators
from latentia.models.mixture.profile_path import ProfilePath
from latentia.models.mixture.similarity import Similarity, Step, group_path
from latentia.study.preparation import Prepared
from latentia.study.roles import Groups, known_groups

FEWEST_CLUSTERS, FEWEST_ANSWERS = 5, 10  # in a group


def checked_groups(prepared: Prepared, selector: str, data: Indicators, design: Design) -> Groups:
    """Before any fit. A few people of a rare category stay in all but the comparison."""
    if (name := prepared.one(selector)) in data.names:
        raise SettingsError("two-roles", column=name, first="indicators", second="group")
    every = known_groups(prepared, name, data.used, design)
    count = int((every.sizes >= SMALLEST_GROUP).sum())
    if not 2 <= count <= MOST_GROUPS or 2 * every.sizes[:count].sum() < every.sizes.sum():
        limits = {"least": SMALLEST_GROUP, "most": MOST_GROUPS}
        raise DataError("groups-count", column=name, count=count, all=len(every.sizes), **limits)
    if small := every.levels[count:]:
        evidence = {"levels": small[:MOST_GROUPS], "least": SMALLEST_GROUP}
        prepared.findings.append(Finding("groups-small", {"column": name, **evidence}))
    if lacking := design.n - every.sizes.sum():
        prepared.findings.append(Finding("groups-unknown", {"column": name, "count": lacking}))
    members = np.where(every.members < count, every.members, -1)
    for g, level in enumerate(every.levels[:count]):
        own, about = design.take(members == g), {"column": name, "level": level}
        if own.n_clusters < FEWEST_CLUSTERS:
            raise DataError("groups-clusters", **about, count=own.n_clusters, least=FEWEST_CLUSTERS)
        answers = own.frequency @ ~np.isnan(data.values[data.used][members == g])
        if answers.min() < FEWEST_ANSWERS:
            raise DataError("groups-unasked", **about, item=data.names[answers.argmin()])
    return Groups(name, every.levels[:count], every.sizes[:count], members)


class GroupStudy:
    def __init__(
        self, groups: Groups, whole: ProfileEnumeration, settings: MixtureSettings
    ) -> None:
        self.groups, self.whole, self.settings = groups, whole, settings
        self._paths: dict[ProfilePath, list[ProfilePath]] = {}

    def compared(
        self, k: int, background: Mapping[str, Sequence[Variable]], findings: list[Finding]
    ) -> GroupSimilarity:
        """``background`` has the predictors and the outcomes."""
        whole, groups, path = self.whole, self.groups, self.whole.path.at(k)
        if path not in self._paths:
            rows = (groups.members == g for g in range(len(groups.levels)))
            self._paths[path] = [group_path(path, whole.design, some) for some in rows]
        own, found = self._paths[path], []
        for g, (name, size) in enumerate(zip(groups.levels, groups.sizes, strict=True)):
            whole.progress("stage-groups", g, len(own) + 1)
            found.append(KnownGroup(name, round(size), *self._enumerated(own[g])))
        whole.progress("stage-groups", len(own), len(own) + 1)
        models = Similarity(path, k, whole.design, groups.members, own)
        steps = list(_steps(models)) if k > 1 else []
        whole.progress("stage-groups", 1, 1)
        is_tested = all(np.isfinite(step.test.p) for step in steps if step.test)
        if len(steps) < 3 + bool(path.measurement.continuous) or not is_tested:
            findings += [Finding("groups-unfitted", {"k": k})] if k > 1 else []
            return GroupSimilarity(groups.name, found)
        if few := [group.name for group in found if group.n < 3 * path.n_parameters(k)]:
            findings.append(Finding("groups-thin", {"levels": few, "k": k}))

        retained = [steps[0], *takewhile(lambda step: step.supported, steps[1:])][-1].step
        shown = models.invariant if retained == "distributional" else retained
        if retained == "configural":
            findings.append(Finding("groups-unlike", {"column": groups.name}))
        free, shares = models.fits["configural"], _shares(models, shown, self.settings.se)
        for g, params in enumerate(free.mixture.unpack(free.theta)[1]):
            means = path.measurement.describe(params).outputs
            found[g] = found[g]._replace(shares=Estimate(*(p[g] for p in shares)), means=means)
        others = {
            role: [v.in_rows(models.kept) for v in variables if v.name != groups.name]
            for role, variables in background.items()
        }
        differences = [
            *indicator_differences(models.information("structural"), path.measurement),
            *effect_differences(models.information(shown), others, self.settings),
        ]
        return GroupSimilarity(groups.name, found, steps, retained, shown, differences)

    def _enumerated(self, path: ProfilePath) -> tuple[list[FitInGroup], int | None]:
        design = path.data.design
        assert design
        try:
            own = ProfileEnumeration(path, design, self.settings.k)
        except FitError:
            return [], None
        fits = []
        for fit in own.fits:
            lmr, effect = own.lmr(fit.k), own.design_effect
            criteria = _criteria(fit.loglik / effect, fit.n_parameters, design.n / effect)
            rest = fit.entropy, lmr.adjusted_p if lmr else np.nan, float(fit.proportions.min())
            fits.append(FitInGroup(fit.k, fit.loglik, fit.n_parameters, *criteria, *rest))
        return fits, own.choice(None).suggested


def _criteria(loglik: float, count: int, n: float) -> tuple[float, float, float]:
    """CAIC, BIC and the adjusted BIC."""
    _, bic, sabic = information_criteria(loglik, count, n)
    return bic + count, bic, sabic


def _steps(models: Similarity) -> Iterator[SimilarityStep]:
    """In a complex design each step has a design effect of its own: clusters inflate a difference
    between regions, and hardly one between the sexes. So the criteria add up the scaled tests."""
    design, before, effect, deviance = models.design, None, 1.0, 0.0
    if design.is_complex and "configural" in models.fits:
        effect = models.information("configural").design_effect
    for step, fit in models.fits.items():
        loglik, count, test = fit.loglik + models.log_jacobian, fit.mixture.n_parameters, None
        if before:
            pair = models.information(step), models.information(before.step)
            test = similarity_test(*pair, before.loglik - loglik)
        deviance = (
            deviance + test.chi_square if test and design.is_complex else -2 * loglik / effect
        )
        criteria = _criteria(-deviance / 2, count, design.n / effect)
        lower = before and int(np.less(criteria, (before.caic, before.bic, before.sabic)).sum())
        supported = None if lower is None else lower >= 2
        yield (before := SimilarityStep(step, loglik, count, *criteria, test, supported))


def _shares(models: Similarity, step: Step, se: str) -> Estimate:
    model = models.information(step)

    def shares(theta: Floats) -> Floats:
        return np.exp(model.mixture.unpack(theta)[0])

    return estimate_shares(getattr(model, se), shares)
