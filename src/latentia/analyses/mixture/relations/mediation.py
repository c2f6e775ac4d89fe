"""Do mediators account for the classes' differences in an outcome?"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from latentia.analyses.mediation.routes import MediatedEffect, effect_routes
from latentia.analyses.mixture.relations.background import Variable, compared_classes, regressors
from latentia.analyses.mixture.relations.results import ClassMediation, ClassPath
from latentia.analyses.mixture.settings import MixtureSettings
from latentia.engine.protocols import Floats
from latentia.inference.three_step.mediation import ClassRegressions, class_regressions
from latentia.inference.three_step.third_step import ThirdStep
from latentia.inference.uncertainty import Estimate, Resampled
from latentia.messages import Finding

DRAWS, FEWER_DRAWS, MANY_ROWS = 5000, 1000, 20_000
LEAST_VALID = 0.9


def class_mediation(
    outcome: Variable,
    mediators: Sequence[Variable],
    covariates: Sequence[Variable],
    step: ThirdStep,
    settings: MixtureSettings,
    untested: Sequence[int],
    findings: list[Finding],
) -> ClassMediation | None:
    """Among those who have all the variables."""
    failed = Finding("mediation-failed", {"column": outcome.name})
    reference = (settings.reference or 1) - 1
    compared = compared_classes(step, [*mediators, outcome, *covariates], untested, findings)
    if compared is None or reference not in compared.classes:
        findings.append(failed)
        return None
    classes, rows, within = compared
    columns = regressors(
        [v.among(rows) for v in (*covariates, *mediators, outcome)], 2, within.design.n - within.k
    )
    if isinstance(columns, Finding):
        findings.append(columns)
        return None
    names = [variable.name for variable in (*mediators, outcome)]
    draws = DRAWS if len(rows) <= MANY_ROWS else FEWER_DRAWS
    held, explained = np.hsplit(columns, [columns.shape[1] - len(names)])
    both = class_regressions(explained, held, within, settings.serial, draws, settings.seed)
    if not all(fits.valid[0] and fits.valid.mean() >= LEAST_VALID for fits in both):
        findings.append(failed)
        return None
    corrected, uncorrected = (
        _Effects(fits, names, classes, reference, within.design.df, settings.serial)
        for fits in both
    )
    paths = [
        ClassPath(
            *key,
            Estimate(*map(np.array, numbers[:4])),
            numbers[4],
            float(uncorrected.paths[key][0]),
        )
        for key, drawn in corrected.paths.items()
        for numbers in [corrected.summary(drawn)]
    ]
    sizes = round(within.design.n), int(both[0].valid[1:].sum())
    return ClassMediation(
        outcome.name, reference + 1, *sizes, corrected.effects(), uncorrected.effects(), paths
    )


class _Effects:
    """``paths`` has the draws of each coefficient, by what is explained and what explains it."""

    def __init__(
        self,
        fits: ClassRegressions,
        names: Sequence[str],
        classes: Sequence[int],
        reference: int,
        df: float,
        serial: bool,
    ) -> None:
        self.names, self.df, self.serial = names, df, serial
        self.others = [c + 1 for c in classes if c != reference]
        levels, slopes = fits.levels[fits.valid], fits.slopes[fits.valid]
        self.paths: dict[tuple[str, str | int], Floats] = {}
        for e, name in enumerate(names):
            gaps = levels[:, e] - levels[:, e, [classes.index(reference)]]
            self.paths |= {(name, c): gaps[:, classes.index(c - 1)] for c in self.others}
            before = names[:e] if serial or name == names[-1] else []
            self.paths |= {(name, other): slopes[:, e, m] for m, other in enumerate(before)}

    def effects(self) -> list[MediatedEffect]:
        effects = []
        for c in self.others:
            for kind, routes in effect_routes(len(self.names) - 1, self.serial):
                stops = [[self.names[m] for m in route] for route in routes]
                legs = (pairwise([c, *through, self.names[-1]]) for through in stops)
                drawn = np.sum(
                    [np.prod([self.paths[str(b), a] for a, b in own], axis=0) for own in legs],
                    axis=0,
                )
                through = stops[0] if kind == "route" else []
                effects.append(
                    MediatedEffect(str(c), self.names[-1], kind, through, *self.summary(drawn))
                )
        return effects

    def summary(self, drawn: Floats) -> list[float]:
        resampled = Resampled(drawn[:1], drawn[1:], self.df)
        return [*map(float, resampled.estimate(lambda d: d)), float(resampled.p(lambda d: d))]
