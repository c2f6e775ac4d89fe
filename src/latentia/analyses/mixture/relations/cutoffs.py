"""Which score marks the members of a class? ROC analysis with the assigned class as criterion."""

from collections.abc import Collection, Sequence

import numpy as np

from latentia.analyses.mixture.relations.background import Variable
from latentia.analyses.mixture.relations.results import Cutoff
from latentia.inference.roc import roc
from latentia.inference.three_step.third_step import ThirdStep
from latentia.messages import Finding, SettingsError


def cutoffs_of(
    scores: Sequence[Variable],
    circular: Collection[str],
    step: ThirdStep,
    wanted: Sequence[int],
    untested: Sequence[int],
    findings: list[Finding],
) -> list[Cutoff]:
    """The ``wanted`` classes, from 1, against the rest. By default, the first score's highest."""
    if wanted and (max(wanted) > step.k or len(set(wanted)) == step.k):
        raise SettingsError("cutoff-classes", wanted=list(wanted), k=step.k)
    strays = [c + 1 for c in untested]
    classes, cutoffs = sorted(set(wanted) - set(strays)), []
    if wanted and len(classes) in (0, step.k - len(strays)):
        findings.append(Finding("cutoff-only-strays", {"profiles": strays}))
        return []
    if dropped := sorted(set(wanted) & set(strays)):
        findings.append(Finding("cutoff-strays", {"profiles": dropped}))
    for score in scores:
        values = np.where(np.isin(step.assigned, untested), np.nan, score.values)
        means = {
            c + 1: np.average(values[rows], weights=step.design.weights[rows])
            for c in range(step.k)
            if (rows := (step.assigned == c) & ~np.isnan(values)).any()
        }
        target = classes or sorted(means, key=means.__getitem__)[-1:]
        if not (analysis := roc(values, np.isin(step.assigned + 1, target), step.design)):
            findings.append(Finding("cutoff-failed", {"column": score.name}))
            continue
        classes, sign = target, 1 if analysis.direction == "higher" else -1
        nearest = min(sign * mean for c, mean in means.items() if c in classes)
        beyond = [c for c, mean in means.items() if c not in classes and sign * mean > nearest]
        cutoff = Cutoff(score.name, classes, score.name in circular, beyond, analysis)
        if cutoff.is_chance:
            findings.append(Finding("cutoff-chance", {"column": score.name}))
        elif beyond:
            findings.append(Finding("cutoff-between", {"column": score.name, "profiles": beyond}))
        cutoffs.append(cutoff)
    return cutoffs
