"""From the table and a model's text to the results."""

from collections.abc import Collection
from functools import partial

import pandas as pd

from latentia.analyses.sem.manuscript import sem_draft
from latentia.analyses.sem.report import sem_document, sem_model_document, sem_summary
from latentia.analyses.sem.results import RivalModel, SEMRecord, SEMSolution, rival_of
from latentia.analyses.sem.scoring import score_people
from latentia.analyses.sem.settings import SEMSettings
from latentia.analyses.sem.variables import SEMVariables
from latentia.engine.compute.parallel import one_thread
from latentia.messages import Finding, SettingsError, speaking_of
from latentia.models.sem.estimator import SEM
from latentia.models.sem.fit import ModelTest, SEMFit
from latentia.models.sem.invariance import InvarianceSearch
from latentia.models.sem.problem import SEMProblem
from latentia.models.sem.specification.constraints import places_of, with_lagged_residuals
from latentia.models.sem.specification.syntax import quoted
from latentia.models.sem.specification.table import Place
from latentia.study.base import Study
from latentia.study.description import describe_sample
from latentia.study.preparation import Prepared
from latentia.study.results import Progress, Results
from latentia.study.settings import TYPES

DRAWS, SIMULATED = 2000, 10_000


class SEMStudy(Study[SEMSettings]):
    document = staticmethod(sem_document)
    manuscript = staticmethod(sem_draft)
    summary = staticmethod(sem_summary)
    model_document = staticmethod(sem_model_document)
    score = staticmethod(score_people)

    def results(self, settings: SEMSettings, progress: Progress) -> Results:
        with speaking_of("sem"), one_thread():
            return _Run(self.draft(settings), settings, progress).results()


class _Run:
    def __init__(self, prepared: Prepared, settings: SEMSettings, progress: Progress) -> None:
        self.prepared, self.settings, self.progress = prepared, settings, progress
        self.model = model = SEM(
            settings.model,
            **settings.model_dump(
                include={"estimator", "parameterization", "unit_variances", "orthogonal"}
            ),
            group=settings.group and prepared.one(settings.group),
            repeated=settings.occasions,
            partial=[settings.partial] if settings.partial else [],
            ordered=prepared.select(settings.ordered) or None,
            keep_codes=tuple(settings.keep),
            random_state=settings.seed,
        )
        syntax = model.syntax_for(prepared.table)
        self.predictors = syntax.exogenous
        self.explained = [name for name in syntax.observed if name not in self.predictors]
        for key in ("reverse", "ordered", *TYPES):
            allowed = self.predictors if key in TYPES else syntax.observed
            if idle := [
                name for name in prepared.select(getattr(settings, key)) if name not in allowed
            ]:
                raise SettingsError(
                    "sem-no-predictor" if key in TYPES else "sem-not-in-model",
                    key=key,
                    column=idle[0],
                )
        given = (
            self.explained,
            self.predictors,
            settings.group,
            settings.baselines,
            settings.listwise,
        )
        self.variables = SEMVariables(prepared, *given)
        self.syntax = self.variables.with_dummies(syntax)

    def results(self) -> Results:
        prepared, settings, variables, model = (
            self.prepared,
            self.settings,
            self.variables,
            self.model,
        )
        self.progress("stage-sem", 0, 1)
        problem = variables.problem(model, self.syntax)
        search = self._invariance(problem)
        step = settings.invariance or search.step if search else None
        free = places_of(model.partial, problem.table(), problem.twins)
        if search and not settings.invariance:
            fit, free = search.retained, search.partial
        else:
            fit = problem.fit(
                problem.table(
                    equal=search.equalities(step) if search and step else (), partial=free
                )
            )
        equal = search.equalities(step) if search and step else []
        rivals = [self._rival(problem, fit, equal, free)] if settings.against else []
        equal_paths = self._equal_paths(problem, fit, equal, free)
        self.progress("stage-sem", 1, 1)
        intervals = self._adopt(problem, fit)
        model.set_params(
            equal=equal,
            partial=sorted(" ".join((quoted(a), op, b and quoted(b))) for a, op, b in free),
        )
        prepared.findings += model.findings_
        if (
            problem.grouping.labels[1:]
            and fit.table.factors
            and "intercepts" not in equal
            and search
        ):
            prepared.findings.append(Finding("sem-scores-within-groups"))
        solution = SEMSolution.examined(
            model, fit, terms=variables.terms, has_gaps=problem.has_gaps, intervals=intervals
        )
        variables.equip(model, settings.scoring)

        items = {name for names in self.syntax.indicators.values() for name in names}
        numeric = [
            *self.explained,
            *(
                name
                for name in self.predictors
                if name not in {t.variable for t in variables.terms.values()}
            ),
        ]
        record = SEMRecord(
            n=round(variables.design.n),
            description=describe_sample(prepared, numeric, variables.used, variables.design),
            solution=solution,
            rivals=rivals,
            invariance=search and search.record,
            compared=list(zip(solution.groups, solution.group_sizes, strict=True)),
            step=step,
            equal_paths=equal_paths,
        )
        roles = {
            "indicators": [name for name in self.explained if name in items],
            "outcomes": [name for name in self.explained if name not in items],
            "predictors": self.predictors,
            **({"grouping": [variables.group]} if variables.group else {}),
        }
        values = variables.values(problem.names)
        return prepared.results(
            record,
            roles,
            values,
            variables.used,
            model=model,
            scores=variables.scores(model),
            variables=pd.DataFrame(values[variables.used], columns=problem.names),
        )

    def _invariance(self, problem: SEMProblem) -> InvarianceSearch | None:
        """A model whose own labels tie the groups together is fitted as it is written."""
        table, settings = problem.table(), self.settings
        if not (settings.group or settings.repeated):
            return None
        measured = (row for row in table.rows if row.op in ("=~", "|", "~1") and row.label)
        ties = [(row.tie, (row.group, problem.twins.get(row.lhs) and row.lhs)) for row in measured]
        is_tied = len(set(ties)) > len({tie for tie, _ in ties})
        if table.factors and not is_tied:
            search = self.model.invariance_search(
                problem, partial(self.progress, "stage-invariance")
            )
            self.prepared.findings += search.findings
            return search
        for key in filter(settings.changes, ("invariance", "partial")):
            raise SettingsError("sem-no-steps", key=key)
        return None

    def _rival(
        self, problem: SEMProblem, fit: SEMFit, equal: Collection[str], free: Collection[Place]
    ) -> RivalModel:
        syntax = self.variables.with_dummies(
            SEM(self.settings.against or "").syntax_for(self.prepared.table)
        )
        if differing := set(syntax.observed) ^ set(problem.names):
            raise SettingsError("sem-rival-variables", columns=sorted(differing))
        return rival_of(
            "against",
            problem,
            problem.table(with_lagged_residuals(syntax, problem.twins), equal, free),
            fit,
        )

    def _equal_paths(
        self, problem: SEMProblem, fit: SEMFit, equal: Collection[str], free: Collection[Place]
    ) -> ModelTest | None:
        """Paths between factors can be compared only where their loadings are equal."""
        if not problem.grouping.labels[1:] or (fit.table.factors and "loadings" not in equal):
            return None
        table = problem.table(equal=[*equal, "regressions"], partial=free)
        return (
            rival_of("", problem, table, fit).difference if table.rows != fit.table.rows else None
        )

    def _adopt(self, problem: SEMProblem, fit: SEMFit) -> str:
        """A product's distribution is skewed, so defined effects get no symmetric limits unasked."""
        draws, is_defined = self.settings.bootstrap, bool(fit.table.defined)
        if draws is None and is_defined and problem.bounds:  # a draw of polychorics is slow
            self.model.adopt(problem, fit, fit.simulated(SIMULATED, self.settings.seed))
            return "monte-carlo"
        self.model.set_params(bootstrap=DRAWS if draws is None and is_defined else draws or 0)
        self.model.adopt(problem, fit, progress=partial(self.progress, "stage-effects"))
        return "bootstrap" if self.model.bootstrap else "delta"
