"""How well each number of factors fits and which to retain, for items in memory or in chunks."""

from collections.abc import Sequence
from copy import copy

import numpy as np

from latentia.analyses.factors.estimator import Extractions, rotating
from latentia.analyses.factors.evidence import Factorability, count_factors
from latentia.analyses.factors.results import (
    AdjustedIndices,
    BriefFactorRecord,
    Eigenvalues,
    FactorChoice,
    FactorFit,
)
from latentia.analyses.factors.settings import FactorSettings
from latentia.analyses.factors.solution import describe_solution
from latentia.data.limits import MOST_COMPONENTS
from latentia.engine.protocols import Floats
from latentia.inference.criteria import design_bic
from latentia.messages import Finding, FitError
from latentia.messages.context import Progress
from latentia.models.factor.adequacy import residual_size
from latentia.models.factor.adjusted_fit import FEWEST_UNITS, AdjustedFit
from latentia.models.factor.extraction import most_factors
from latentia.models.factor.factor_analysis import FactorAnalysis
from latentia.models.factor.items import Items
from latentia.models.factor.rotation import rotate
from latentia.models.likelihood import fit_statistics

LOW_KMO = 0.6
FEW_PEOPLE, PEOPLE_PER_ITEM = 100, 5


class FactorEnumeration:
    """Counts the factors once, and can then retain any number of them."""

    def __init__(self, items: Items, settings: FactorSettings, target: Floats | None) -> None:
        self.items, self.settings, self.target = items, settings, target
        self.extractions = Extractions(items, settings)
        self.evidence = evidence = count_factors(self.extractions)
        self.correlations = np.where(items.undefined, np.nan, evidence.moments.correlations.matrix)
        unrestricted = None if np.isnan(evidence.moments.loglik) else evidence.moments
        tested = settings.has_likelihood and not evidence.is_nonlinear
        self._adjust = AdjustedFit(items, unrestricted, settings.seed) if tested else None
        effect = (items.chance_variances * items.together)[np.triu(~items.undefined, 1)].mean()
        self.design_effect = max(effect, 1) if settings.is_complex else 1
        self._adjusted: dict[int, AdjustedIndices] = {}
        self._rotated: dict[int, FactorAnalysis] = {}

    def doubts(self, kmo: float = 1) -> list[Finding]:
        """What speaks against factoring the items, whatever the number of factors."""
        items, evidence, size = self.items, self.evidence, len(self.items.names)
        checks = {
            "factors-small-sample": items.n < max(FEW_PEOPLE, PEOPLE_PER_ITEM * size),
            "low-kmo": kmo < LOW_KMO,
            "no-common-factor": evidence.parallel.suggested == 0,
            "factors-untested": self._adjust and np.isnan(evidence.moments.loglik),
            "factors-bent": self.settings.has_likelihood and evidence.is_nonlinear,
            "factors-few-units": self._adjust and items.n_units < FEWEST_UNITS,
        }
        values = {"n": round(items.n), "items": size, "kmo": float(kmo)}
        doubts = [Finding(code, values) for code, holds in checks.items() if holds]
        if pairs := items.undefined_pairs:
            doubts.append(Finding("factors-completed", {"pairs": pairs}))
        return doubts

    def retain(
        self,
        settings: FactorSettings,
        findings: list[Finding],
        progress: Progress,
        odd_rows: Sequence[Finding] = (),
    ) -> tuple[FactorAnalysis, BriefFactorRecord]:
        """The rotated solution. ``odd_rows`` are reported if those rows feigned a factor."""
        evidence, parallel = self.evidence, self.evidence.parallel
        fits = self._candidates(settings.chosen, findings, progress)
        k, by = suggest(fits, evidence)
        counts = {"parallel": parallel.suggested, "supported": evidence.supported}
        if by == evidence.reason:
            findings += [Finding(f"factors-{by}", counts), *(odd_rows if by == "odd" else ())]
        if settings.chosen:
            k, by = settings.chosen, "user"
        if k not in self._rotated:
            self._rotated[k] = rotating(settings, k, self.target).fit_items(self.items)
        model = copy(self._rotated[k])
        findings += model.findings_
        if (kept := model.n_factors_) < k:  # by sparsity
            if settings.factor_names:
                raise FitError("factors-dropped-named", k=k, kept=kept)
            findings.append(Finding("factors-dropped", {"k": k, "kept": kept}))
            fits[kept] = self.extractions.fit(kept)
        return model, BriefFactorRecord(
            n=round(self.items.n),
            chosen=kept,
            models=[self.fit_of(fits[count]) for count in sorted(fits)],
            indicators=self.items.names,
            correlations=self.correlations,
            choice=FactorChoice(by, **counts),
            eigenvalues=Eigenvalues(parallel.eigenvalues, parallel.random),
            solution=describe_solution(model),
        )

    def fit_of(self, model: FactorAnalysis) -> FactorFit:
        k, unadjusted, adjusted = model.n_factors_, model.fit_indices_, None
        loglik = model.loglik_ if np.isfinite(model.bic_) else np.nan
        # Zeros that were picked for fitting these data cannot be tested on them.
        if self._adjust and not model.sparsity:
            if k not in self._adjusted:
                indices = self._adjust(model)._asdict()
                self._adjusted[k] = AdjustedIndices(*map(indices.pop, AdjustedIndices._fields))
            adjusted = self._adjusted[k]
        statistics = fit_statistics(model)
        statistics["loglik"] = loglik
        return FactorFit(
            k=k,
            **statistics,
            design_bic=design_bic(loglik, model.n_parameters_, self.items.n, self.design_effect),
            unadjusted=unadjusted,
            p=adjusted.p if adjusted else np.nan,
            p_unadjusted=unadjusted.p,
            adjusted=adjusted,
            rmsr=residual_size(self.correlations, model.structure_ @ model.loadings_.T),
            explained=model.communalities_.mean(),
            heywood=model.heywood_,
            converged=model.converged_,
        )

    def _candidates(
        self, chosen: int | None, findings: list[Finding], progress: Progress
    ) -> dict[int, FactorAnalysis]:
        """By default they run to five factors, or to one more than is wanted."""
        settings, size, fits, refusals = self.settings, len(self.items.names), {}, []
        suggested = self.evidence.parallel.suggested
        most = min(size if settings.method == "pca" else most_factors(size), MOST_COMPONENTS)
        ks = settings.k or range(1, min(max(5, suggested + 1, (chosen or 0) + 1), most) + 1)
        for done, k in enumerate(ks):
            progress("stage-factors", done, len(ks))
            try:
                fits[k] = self.extractions.fit(k)
            except FitError as refusal:
                if k in (chosen, ks[0]):
                    raise
                # Nobody misses a surplus factor that they did not ask for.
                if settings.k or k <= suggested:
                    refusals.append(refusal.finding)
        progress("stage-factors", 1, 1)
        findings += refusals[:1]  # the first explains the rest
        return fits


def suggest(fits: dict[int, FactorAnalysis], evidence: Factorability) -> tuple[int, str]:
    """Follow parallel analysis, less any factor that the evidence puts down to something else."""
    k, by = _nearest(fits, evidence.parallel.suggested)
    if evidence.reason and k > evidence.supported:
        return _nearest(fits, evidence.supported)[0], evidence.reason
    return k, by


def _nearest(fits: dict[int, FactorAnalysis], count: int) -> tuple[int, str]:
    """Pass over solutions with a factor of one item or none."""
    nearest = min(fits, key=lambda k: abs(k - count))
    for k in sorted((k for k in fits if k <= nearest), reverse=True):
        main = np.abs(rotate(fits[k].loadings_, "oblimin").loadings).argmax(axis=1)
        if np.bincount(main, minlength=k).min() >= 2:
            return k, "parallel" if k == nearest else "fewer"
    return nearest, "parallel"
