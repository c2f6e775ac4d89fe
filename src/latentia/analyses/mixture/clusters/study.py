"""The grid of two-level models, and the one that is chosen for a K."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from latentia.analyses.mixture.clusters.predictors import level_regression
from latentia.analyses.mixture.clusters.results import (
    ClusterClasses,
    ClusterSolution,
    TwoLevelFit,
    cluster_bic,
)
from latentia.analyses.mixture.enumeration import ProfileEnumeration
from latentia.analyses.mixture.relations.imputation import PeoplesPredictors
from latentia.analyses.mixture.settings import MixtureSettings
from latentia.engine.protocols import Booleans, Floats
from latentia.inference.criteria import information_criteria
from latentia.inference.design import Design
from latentia.inference.uncertainty import Estimate, estimate_shares
from latentia.messages import DataError, Finding, Language, say
from latentia.models.mixture.two_level import TwoLevelPath
from latentia.study.scoring import ScoreSheet

FEWEST_PEOPLE = 3  # in the typical cluster; pairs cannot tell mixes apart
CLUSTERS_PER_CLASS = 3
FEW_IN_CLASS = 5


def check_two_levels(design: Design, counts: Sequence[int], name: str) -> None:
    sizes = design.by_cluster(design.frequency[:, None])[:, 0]
    if sizes[sizes >= FEWEST_PEOPLE].sum() < design.n / 2:
        raise DataError("two-level-small", column=name, least=FEWEST_PEOPLE)
    if (most := len(sizes) // CLUSTERS_PER_CLASS) < max(counts):
        raise DataError("two-level-few", column=name, count=len(sizes), most=max(most, 1))


class ClusterStudy:
    """K comes from the one-level models, and then the number of cluster classes from a BIC that
    counts clusters (Lukočienė, Varriale and Vermunt, 2010)."""

    def __init__(self, name: str, whole: ProfileEnumeration, settings: MixtureSettings) -> None:
        self.name, self.whole, self.counts = name, whole, settings.cluster_classes
        self.path = TwoLevelPath(whole.path, whole.design)
        self.n_clusters = round(whole.design.n_clusters)

    @cached_property
    def fits(self) -> list[TwoLevelFit]:
        """All with two classes or more at both levels."""
        grid = [(k, m) for k, m in product(self.whole.ks, self.counts) if min(k, m) > 1]
        fits = []
        for done, (k, m) in enumerate(grid):
            self.whole.progress("stage-two-level", done, len(grid))
            if self.path.solution(k, m).found:
                fits.append(self._fit(k, m))
        self.whole.progress("stage-two-level", 1, 1)
        return fits

    def chosen(
        self,
        k: int,
        filled: PeoplesPredictors | None,
        settings: MixtureSettings,
        findings: list[Finding],
    ) -> ClusterClasses:
        fits = {fit.cluster_classes: fit for fit in self.fits if fit.k == k}
        members = {m: self.path.classes(k, m).cluster_counts for m in fits}
        bics = {m: fit.cluster_bic for m, fit in fits.items() if min(members[m])}
        single = cluster_bic(self.whole.loglik(k), self.whole.n_parameters(k), self.n_clusters)
        m = min(bics, key=bics.__getitem__, default=1)
        if m > 1 and single < bics[m] and len(self.counts) == 1:
            findings.append(Finding("two-level-needless", {"count": m}))
        elif m == 1 or single < bics[m]:
            return ClusterClasses(self.name, self.n_clusters, 1, None)
        model, fit, counts = self.path.information(k, m), fits[m], members[m]
        if min(counts) < FEW_IN_CLASS:
            findings.append(Finding("two-level-rare", {"count": min(counts)}))
        if fit.replicated < 2 or not fit.converged:
            findings.append(Finding("two-level-unsettled", {"count": m}))
        if len(self.counts) > 1 and m == max(self.counts):
            findings.append(Finding("two-level-falling", {"count": m}))

        def chances(theta: Floats) -> Floats:
            return np.exp(model.mixture.unpack(theta)[0])

        both = estimate_shares(model.robust, chances)
        same = self.path.classes(k, m).assigned == self.whole.classification(k).assigned
        solution = ClusterSolution(
            clusters=counts,
            shares=Estimate(*(part[:, -1] for part in both)),
            mixes=Estimate(*(part[:, :-1] for part in both)),
            means=self.whole.path.at(k)
            .measurement.describe(model.mixture.unpack(model.theta)[1])
            .outputs,
            assignments_kept=float(np.average(same, weights=self.whole.design.frequency)),
            predictors=filled and level_regression(self.path, m, filled, settings, findings),
        )
        return ClusterClasses(self.name, self.n_clusters, m, solution)

    def add_scores(self, sheet: ScoreSheet, k: int, m: int, used: Booleans, lang: Language) -> None:
        """The class of each analysed person's cluster, and its probability."""
        clusters = self.path.classes(k, m).clusters[self.path.cluster]
        index, every = np.flatnonzero(used), range(len(used))
        assigned = pd.Series(clusters.argmax(axis=1) + 1, index, dtype="Int64").reindex(every)
        sheet.add("cluster_class", assigned, say("score-cluster-class", lang))
        for c, values in enumerate(clusters.T, 1):
            label = say("score-cluster-probability", lang, number=c)
            sheet.add(f"cluster_p_{c}", pd.Series(values, index).reindex(every).to_numpy(), label)

    def _fit(self, k: int, m: int) -> TwoLevelFit:
        fit = self.path.solution(k, m)
        loglik, count = fit.loglik + self.whole.path.data.log_jacobian, fit.mixture.n_parameters
        aic, bic, sabic = information_criteria(loglik, count, self.whole.design.n)
        classes = self.path.classes(k, m)
        return TwoLevelFit(
            k=k,
            loglik=loglik,
            n_parameters=count,
            aic=aic,
            bic=bic,
            sabic=sabic,
            cluster_classes=m,
            cluster_bic=cluster_bic(loglik, count, self.n_clusters),
            entropy=classes.entropy,
            cluster_entropy=classes.cluster_entropy,
            proportions=fit.mixture.shares(fit.theta)[0],
            cluster_proportions=np.exp(fit.mixture.unpack(fit.theta)[0][0, :, -1]),
            converged=fit.converged,
            replicated=fit.n_replicated,
        )
