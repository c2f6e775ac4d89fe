"""From the table and a model's text to the results."""

from collections.abc import Collection, Sequence
from functools import partial

from latentia.analyses.sem.manuscript import sem_draft
from latentia.analyses.sem.report import sem_document, sem_model_document, sem_summary
from latentia.analyses.sem.results import RivalModel, SEMRecord, SEMSolution, rival_of
from latentia.analyses.sem.settings import SEMSettings
from latentia.analyses.sem.variables import SEMVariables
from latentia.engine.compute.parallel import one_thread
from latentia.messages import Finding, SettingsError, speaking_of
from latentia.messages.context import Progress
from latentia.models.sem.doubts import tied_across_groups, unrelated_predictors
from latentia.models.sem.estimator import SEM
from latentia.models.sem.fit import ModelTest, SEMFit
from latentia.models.sem.invariance import InvarianceSearch
from latentia.models.sem.options import Equality
from latentia.models.sem.specification.constraints import places_of, with_lagged_residuals
from latentia.models.sem.specification.syntax import MEAN, Syntax, quoted
from latentia.models.sem.specification.table import Place
from latentia.study.base import Study
from latentia.study.preparation import Prepared
from latentia.study.results import Results
from latentia.study.settings import TYPES

DRAWS, SIMULATED = 2000, 10_000


class SEMStudy(Study[SEMSettings]):
    document = staticmethod(sem_document)
    manuscript = staticmethod(sem_draft)
    summary = staticmethod(sem_summary)
    model_document = staticmethod(sem_model_document)

    def results(self, settings: SEMSettings, progress: Progress) -> Results:
        with speaking_of("sem"), one_thread():
            return _Run(self.draft(settings), settings, progress).results()


class _Run:
    def __init__(self, prepared: Prepared, settings: SEMSettings, progress: Progress) -> None:
        self.prepared, self.settings, self.progress = prepared, settings, progress
        options = {"estimator", "parameterization", "unit_variances", "orthogonal", "listwise"}
        self.model = SEM(
            settings.model,
            **settings.model_dump(include=options),
            group=settings.group and prepared.one(settings.group),
            repeated=settings.occasions,
            partial=[settings.partial] if settings.partial else [],
            ordered=prepared.select(settings.ordered) or None,
            keep_codes=tuple(settings.keep),
            random_state=settings.seed,
        )
        syntax = self._read(self.model)
        self.predictors = syntax.exogenous
        self.explained = [name for name in syntax.observed if name not in self.predictors]
        for key in ("reverse", "ordered", *TYPES):
            allowed = self.predictors if key in TYPES else syntax.observed
            for name in set(prepared.select(getattr(settings, key))).difference(allowed):
                code = "sem-no-predictor" if key in TYPES else "sem-not-in-model"
                raise SettingsError(code, key=key, column=name)
        roles = self.explained, self.predictors, settings.group
        self.variables = SEMVariables(
            prepared, *roles, settings.baselines, self.model.required(syntax)
        )
        self.syntax = self.variables.with_dummies(syntax)
        self.problem = self.variables.problem(self.model, self.syntax)
        self.equal: Sequence[Equality] = ()
        self.free: Collection[Place] = places_of(
            self.model.partial, self.problem.table(), self.problem.twins
        )

    def results(self) -> Results:
        prepared, variables, model, problem = (
            self.prepared,
            self.variables,
            self.model,
            self.problem,
        )
        search, step = self._invariance(), None
        if search:
            step = self.settings.invariance or search.step
            search.require_step(step)
            self.equal = search.equalities(step)
            self.free = search.stated if self.settings.invariance else search.partial
        self.progress("stage-sem", 0, 1)
        fit = problem.fit(problem.table(equal=self.equal, partial=self.free))
        rivals, equal_paths = self._rivals(fit), self._equal_paths(fit)
        self.progress("stage-sem", 1, 1)
        about = {
            "intervals": self._adopt(fit),
            "terms": variables.terms,
            "has_gaps": problem.has_gaps,
        }
        if search and model.group and "intercepts" not in self.equal:
            prepared.findings.append(Finding("sem-scores-within-groups"))
        solution = SEMSolution.examined(model, fit, **about)
        variables.equip(model, self.settings.scoring)

        record = SEMRecord(
            n=round(variables.design.n),
            description=variables.described([*self.explained, *self.predictors]),
            solution=solution,
            rivals=rivals,
            invariance=search.record if search else None,
            compared=list(zip(solution.groups, solution.group_sizes, strict=True)),
            step=step,
            equal_paths=equal_paths,
        )
        items = {name for names in self.syntax.indicators.values() for name in names}
        roles = {
            "indicators": [name for name in self.explained if name in items],
            "outcomes": [name for name in self.explained if name not in items],
            "predictors": self.predictors,
        }
        return variables.results(record, roles, model)

    def _read(self, model: SEM) -> Syntax:
        """lavaan would leave a factor unrelated to the observed predictors beside it, so that their
        paths are not adjusted for each other. Here they are related unless the model says not."""
        pairs = unrelated_predictors(model.syntax_for(self.prepared.table))
        op = "~" if self.settings.estimator == "wlsmv" else "~~"
        if added := [f"{quoted(factor)} {op} {quoted(name)}" for factor, name in pairs]:
            model.set_params(model="\n".join([model.model, *added]))
            self.prepared.findings.append(Finding("sem-predictors-related", {"lines": added}))
        return model.syntax_for(self.prepared.table)

    def _invariance(self) -> InvarianceSearch | None:
        """A model whose own labels tie the groups together is fitted as it is written."""
        table, twins, settings = self.problem.table(), self.problem.twins, self.settings
        if not (settings.group or settings.repeated):
            return None
        measured = (row for row in table.rows if row.op in ("=~", "|", MEAN) and row.label)
        ties = {(row.tie, row.group, twins.get(row.lhs) and row.lhs) for row in measured}
        if table.factors and len(ties) == len({tie for tie, *_ in ties}):
            search = self.model.invariance_search(
                self.problem, partial(self.progress, "stage-invariance")
            )
            self.prepared.findings += search.findings
            return search
        for key in filter(settings.changes, ("invariance", "partial")):
            raise SettingsError("sem-no-steps", key=key)
        return None

    def _rivals(self, fit: SEMFit) -> list[RivalModel]:
        if not self.settings.against:
            return []
        problem, syntax = (
            self.problem,
            self.variables.with_dummies(self._read(SEM(self.settings.against))),
        )
        if differing := set(syntax.observed) ^ set(problem.names):
            raise SettingsError("sem-rival-variables", columns=sorted(differing))
        syntax = with_lagged_residuals(syntax, problem.twins)
        table = problem.table(syntax, self.equal, self.free, is_rival=True)
        return [rival_of("against", problem, table, fit)]

    def _equal_paths(self, fit: SEMFit) -> ModelTest | None:
        """Paths between factors can be compared only where their loadings are equal, and none of
        them is held equal already."""
        paths = {row.place for row in fit.table.rows if row.op == "~"}
        if not self.model.group or not paths or paths & set(tied_across_groups(fit.table)):
            return None
        if fit.table.factors and "loadings" not in self.equal:
            return None
        table = self.problem.table(equal=[*self.equal, "regressions"], partial=self.free)
        return rival_of("", self.problem, table, fit).difference

    def _adopt(self, fit: SEMFit) -> str:
        """A product is skewed, so defined effects get symmetric limits only on request."""
        model, draws, is_defined = self.model, self.settings.bootstrap, bool(fit.table.defined)
        is_simulated = (
            draws is None and is_defined and bool(self.problem.bounds)
        )  # resampling is slow
        usual = DRAWS if is_defined and not is_simulated else 0
        free = sorted(f"{quoted(a)} {op} {b and quoted(b)}".strip() for a, op, b in self.free)
        model.set_params(
            bootstrap=usual if draws is None else draws, equal=self.equal, partial=free
        )
        simulated = fit.simulated(SIMULATED, self.settings.seed) if is_simulated else None
        model.adopt(self.problem, fit, simulated, partial(self.progress, "stage-effects"))
        self.prepared.findings += model.findings_
        return "monte-carlo" if is_simulated else "bootstrap" if model.bootstrap else "delta"
