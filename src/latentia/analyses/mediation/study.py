"""From the roles of the variables to a structural model, and from that to the effects."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations, pairwise, product

from latentia.analyses.mediation.checks import (
    mediator_limit,
    require_numbers,
    require_own_items,
    require_series,
)
from latentia.analyses.mediation.report import (
    mediation_document,
    mediation_draft,
    mediation_summary,
)
from latentia.analyses.mediation.results import MediationRecord
from latentia.analyses.mediation.routes import EffectKind, MediatedEffect, effect_routes
from latentia.analyses.mediation.settings import MediationSettings
from latentia.analyses.sem.results import SEMSolution
from latentia.analyses.sem.variables import SEMVariables
from latentia.engine.compute.parallel import one_thread
from latentia.messages import SettingsError, speaking_of
from latentia.messages.context import Progress
from latentia.models.sem.estimator import SEM
from latentia.models.sem.specification.syntax import parse, quoted
from latentia.study.base import Study
from latentia.study.preparation import Prepared
from latentia.study.results import Results
from latentia.study.roles import resolved

ROLES = "predictors", "mediators", "outcomes", "covariates"
MOST = {"predictors": 10, "outcomes": 10, "covariates": 30}


class MediationStudy(Study[MediationSettings]):
    document = staticmethod(mediation_document)
    manuscript = staticmethod(mediation_draft)
    summary = staticmethod(mediation_summary)

    def results(self, settings: MediationSettings, progress: Progress) -> Results:
        with speaking_of("mediation"), one_thread():
            return _results(self.draft(settings), settings, progress)


def _results(prepared: Prepared, settings: MediationSettings, progress: Progress) -> Results:
    limits = MOST | mediator_limit(settings.serial)
    roles = resolved(prepared, ROLES, combinations(ROLES, 2), limits)
    require_series(roles["mediators"], settings.serial)
    named, explained = (
        [name for role in ROLES for name in roles[role]],
        roles["mediators"] + roles["outcomes"],
    )
    require_own_items(named, prepared.scales)
    factors = {
        s.name: s.items
        for s in prepared.scales
        if settings.latent and s.name in named and s.items[1:]
    }
    if settings.latent and not factors:
        raise SettingsError("mediation-no-scales")
    if observed := [name for name in explained if name not in factors]:
        require_numbers(observed, prepared.categorical(observed, prepared.included))

    items = [item for own in factors.values() for item in own]
    predictors = [name for name in named if name not in (*explained, *factors)]
    required = [*items, *observed, *predictors] if settings.listwise else ()
    variables = SEMVariables(
        prepared, items + observed, predictors, None, settings.baselines, required
    )
    terms = {
        role: [term for name in roles[role] for term in variables.standing_for(name)]
        for role in ROLES
    }
    text = _ModelText(terms, factors, settings.serial)
    model = SEM(
        str(text),
        bootstrap=settings.bootstrap,
        keep_codes=tuple(settings.keep),
        random_state=settings.seed,
    )
    progress("stage-sem", 0, 1)
    problem = variables.problem(model, parse(model.model))
    fit = problem.fit()
    progress("stage-sem", 1, 1)
    model.adopt(problem, fit, progress=partial(progress, "stage-effects"))
    prepared.findings += model.findings_
    solution = SEMSolution.examined(
        model, fit, terms=variables.terms, has_gaps=problem.has_gaps, intervals="bootstrap"
    )
    variables.equip(model)

    record = MediationRecord(
        n=round(variables.design.n),
        description=variables.described(named),
        solution=solution,
        syntax=model.model,
        effects=[
            MediatedEffect(*key, *row[6:11], row.standardised)
            for (key, _), row in zip(text.effects(), solution.rows("defined"), strict=True)
        ],
        adjusted_for=terms["covariates"],
    )
    return variables.results(record, roles, model)


class _ModelText:
    """Every mediator and outcome is regressed on all that comes before it. What no path joins
    covaries, so the structural part is saturated."""

    def __init__(
        self, terms: Mapping[str, Sequence[str]], factors: Mapping[str, Sequence[str]], serial: bool
    ) -> None:
        self.predictors, self.mediators, self.outcomes, self.covariates = (
            terms[role] for role in ROLES
        )
        self.factors, self.serial = factors, serial
        self.variables = set().union(*terms.values(), *factors.values())
        self.labels: dict[tuple[str, str], str] = {}
        for m, mediator in enumerate(self.mediators):
            self._label("a", self.predictors, mediator)
            self._label("d", self.mediators[:m] if serial else [], mediator)
        for outcome in self.outcomes:
            self._label("b", self.mediators, outcome)
            self._label("c", self.predictors, outcome)

    def effects(self) -> Iterator[tuple[tuple[str, str, EffectKind, list[str]], str]]:
        """What each is, and its formula."""
        for y, x in product(self.outcomes, self.predictors):
            for kind, routes in effect_routes(len(self.mediators), self.serial):
                stops = [[self.mediators[m] for m in route] for route in routes]
                products = (
                    "*".join(map(self.labels.__getitem__, pairwise([x, *own, y]))) for own in stops
                )
                yield (x, y, kind, stops[0] if kind == "route" else []), " + ".join(products)

    def __str__(self) -> str:
        lines = [
            f"{quoted(f)} =~ {' + '.join(map(quoted, items))}" for f, items in self.factors.items()
        ]
        for name in (*self.mediators, *self.outcomes):
            paths = [f"{label}*{quoted(x)}" for (x, y), label in self.labels.items() if y == name]
            lines.append(f"{quoted(name)} ~ {' + '.join([*paths, *map(quoted, self.covariates)])}")
        pairs = list(combinations([] if self.serial else self.mediators, 2))
        first = combinations([*self.predictors, *self.covariates], 2)
        pairs += [(a, b) for a, b in first if (a in self.factors) != (b in self.factors)]
        lines += [f"{quoted(a)} ~~ {quoted(b)}" for a, b in pairs]
        lines += [f"{key[2]}{i} := {formula}" for i, (key, formula) in enumerate(self.effects(), 1)]
        return "\n".join(lines)

    def _label(self, letter: str, sources: Sequence[str], target: str) -> None:
        for source in sources:
            count = sum(label.startswith(letter) for label in self.labels.values())
            label = f"{letter}{count + 1}"
            while label in self.variables:  # items are often called a1, b1 and so on
                label += "_"
            self.labels[source, target] = label
