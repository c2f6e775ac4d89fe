"""The models with each number of traits, and which to take, in memory or in chunks."""

from collections.abc import Callable

import numpy as np
from sklearn.base import clone

from latentia.analyses.traits.results import (
    BriefTraitRecord,
    SumScores,
    TraitCurves,
    TraitItem,
    TraitModelFit,
)
from latentia.analyses.traits.settings import TraitSettings
from latentia.inference.criteria import design_bic
from latentia.messages import Finding, FitError, Language
from latentia.messages.context import Progress
from latentia.models.irt.latent_traits import LatentTraits
from latentia.models.irt.limited_information import OverallFit
from latentia.models.likelihood import fit_statistics
from latentia.study.preparation import Prepared


def template_for(
    prepared: Prepared, settings: TraitSettings, names: list[str], se: str | None
) -> LatentTraits:
    """The estimator that the settings ask for, but for its number of traits."""
    entries = {name: e for name, e in prepared.variables.codebook.entries.items() if not e.bands}
    keyed = [name for name, entry in prepared.variables.codebook.entries.items() if entry.reverse]
    reverse = [n for n in prepared.among("reverse", settings.reverse, names) if n not in keyed]
    known = {entries[name].limits if name in entries else None for name in reverse}
    return LatentTraits(
        item_model=_item_models(prepared, settings, names),
        rotation=settings.rotation,
        reverse=reverse,
        limits=settings.limits or (known.pop() if len(known) == 1 else None),
        scoring=settings.scoring,
        se=se,
        n_starts=settings.starts,
        keep_codes=tuple(settings.keep),
        random_state=settings.seed,
    )


class TraitEnumeration:
    """The fits, and why the others failed. The first and the one asked for must not fail.

    ``show`` is handed the fits so far after each one.
    """

    def __init__(
        self,
        template: LatentTraits,
        settings: TraitSettings,
        fit: Callable[[LatentTraits], LatentTraits],
        progress: Progress,
        show: Callable[[list[TraitModelFit], Language], None],
    ) -> None:
        self.fits: dict[int, LatentTraits] = {}
        self.refusals: dict[int, FitError] = {}
        for done, k in enumerate(settings.k):
            progress("stage-traits", done, len(settings.k))
            try:
                self.fits[k] = fit(clone(template).set_params(n_factors=k))
                show(list(map(fit_of, self.fits.values())), settings.lang)
            except FitError as refusal:
                if not self.fits or k == settings.choose:
                    raise
                self.refusals[k] = refusal
        progress("stage-traits", 1, 1)
        self.findings = [refusal.finding for refusal in self.refusals.values()]

    @property
    def suggested(self) -> int:
        """The lowest BIC, unless fewer traits do better once careless people are allowed for."""
        fits, fewer = self.fits, [k for k in self.fits if k <= self._lowest]
        return min(fewer, key=lambda k: _criterion(fits[k], fits[k].careless_gain_))

    def retain(self, prepared: Prepared, choose: int | None) -> LatentTraits:
        """The chosen model, whose findings and those of the choice join the ``prepared`` ones."""
        fits, suggested, findings = self.fits, self.suggested, prepared.findings
        if choose in self.refusals:
            raise self.refusals[choose]
        model = fits[choose or suggested]
        model.recipe_ = prepared.recipe()
        findings += model.findings_
        findings += [
            Finding("traits-not-converged", {"k": k}) for k in fits if not fits[k].converged_
        ]
        if model.n_factors == 1 and (short := _without_known_ends(model)):
            findings.append(Finding("sums-need-limits", {"columns": short}))
        if suggested != self._lowest:
            findings.append(Finding("traits-careless", {"k": suggested, "best": self._lowest}))
        return model

    @property
    def _lowest(self) -> int:
        return min(self.fits, key=lambda k: _criterion(self.fits[k]))


def fit_of(model: LatentTraits, overall: OverallFit | None = None) -> TraitModelFit:
    return TraitModelFit(
        k=model.n_factors,
        **fit_statistics(model),
        converged=model.converged_,
        n_starts=model.n_starts_,
        n_replicated=model.n_replicated_,
        design_effect=model.design_effect_,
        design_bic=_criterion(model),
        n_points=model.n_points_,
        fit=overall,
    )


def describe(model: LatentTraits, fits: list[TraitModelFit]) -> BriefTraitRecord:
    items, sums = model.items_, None
    levels = np.linspace(-4, 4, 81) * max(1, np.round(np.sqrt(model.covariance_[0, 0]), 1))
    shares, information = model.curves(levels)
    shares = [item[:count].round(5) for item, count in zip(shares, items.levels, strict=True)]
    curves = TraitCurves(levels.round(6), shares)
    if model.n_factors == 1:
        table, total = model.sum_score_table(), information.sum(axis=0)
        if not _without_known_ends(model):
            sums = SumScores(*(table[column].tolist() for column in SumScores._fields))
        error = np.maximum(total, 1e-12) ** -0.5
        curves = TraitCurves(curves.levels, shares, information.round(6), total, error)
    return BriefTraitRecord(
        n=round(model.n_samples_),
        chosen=model.n_factors,
        models=fits,
        se=model.se_,
        indicators=items.names,
        items=[
            TraitItem(name, kind, codes, reversed=codes[0] > codes[-1])
            for name, kind, codes in zip(items.names, items.models, items.categories, strict=True)
        ],
        estimates=model.estimates_,
        errors=model.errors_,
        intervals=model.intervals_,
        curves=curves,
        sum_scores=sums,
    )


def _without_known_ends(model: LatentTraits) -> list[str]:
    """Reversed items whose answers stop short of other items'. They may have a shorter form, or an
    end that nobody chose, which would shift every sum."""
    answers = dict(zip(model.items_.names, model.items_.categories, strict=True))
    ends = {(min(codes), max(codes)) for codes in answers.values()}
    return [
        name
        for name, (top, *_, bottom) in answers.items()
        if model.limits is None and top > bottom
        if any(low <= bottom and top <= high and low + high != bottom + top for low, high in ends)
    ]


def _criterion(model: LatentTraits, gain: float = 0) -> float:
    """BIC, corrected for the sampling design if there is one."""
    size = model.n_parameters_, model.n_samples_
    return design_bic(model.loglik_ + gain, *size, model.design_effect_)


def _item_models(prepared: Prepared, settings: TraitSettings, names: list[str]) -> list[str]:
    """An entry that names items overrides the one for all, wherever it stands."""
    models = dict.fromkeys(names, "auto")
    for selector, model in sorted(settings.models, key=lambda entry: bool(entry[0])):
        items = prepared.among("item_model", [selector], names) if selector else names
        models |= dict.fromkeys(items, model)
    return list(models.values())
