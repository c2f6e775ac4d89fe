"""From a questionnaire's scales to every piece of evidence on them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations, product

import numpy as np

from latentia.analyses.sem.results import RivalModel, SEMSolution, rival_of
from latentia.analyses.sem.variables import SEMVariables
from latentia.analyses.validate.experts import content_validity
from latentia.analyses.validate.exploration import exploratory_half, explore
from latentia.analyses.validate.items import analyse_scale
from latentia.analyses.validate.manuscript import validation_draft
from latentia.analyses.validate.report import validation_document, validation_summary
from latentia.analyses.validate.results import CriterionCorrelation, ValidationRecord
from latentia.analyses.validate.retest import Retest, item_means, retests, second_scores
from latentia.analyses.validate.settings import ValidationSettings
from latentia.data.scales import Scale
from latentia.engine.compute.parallel import one_thread
from latentia.engine.protocols import Floats
from latentia.inference.correlation_tests import tested_correlations
from latentia.inference.descriptives import correlations
from latentia.messages import Finding, FitError, SettingsError, speaking_of
from latentia.messages.context import Progress
from latentia.models.sem.estimator import SEM
from latentia.models.sem.fit import SEMFit
from latentia.models.sem.invariance import Invariance
from latentia.models.sem.problem import FEW_ANSWERS, SEMProblem
from latentia.models.sem.specification.syntax import parse, quoted
from latentia.study.base import Study
from latentia.study.preparation import Prepared
from latentia.study.results import Results
from latentia.study.roles import resolved

WHOLE = ""  # the name of all items together, which no scale can have


class ValidationStudy(Study[ValidationSettings]):
    document = staticmethod(validation_document)
    manuscript = staticmethod(validation_draft)
    summary = staticmethod(validation_summary)

    def results(self, settings: ValidationSettings, progress: Progress) -> Results:
        with speaking_of("validate"), one_thread():
            return _Validation(self.draft(settings), settings, progress).results()


class _Validation:
    def __init__(
        self, prepared: Prepared, settings: ValidationSettings, progress: Progress
    ) -> None:
        self.prepared, self.settings, self.progress = prepared, settings, progress
        self.roles = resolved(prepared, ["criteria", "retest"], [("criteria", "retest")])
        self.scales = _instrument(
            prepared.scales, [name for names in self.roles.values() for name in names]
        )
        self.items = [item for items in self.scales.values() for item in items]
        self.variables = variables = SEMVariables(prepared, self.items)
        self.values = variables.values(self.items)[variables.used]
        most = max(len(np.unique(column[~np.isnan(column)])) for column in self.values.T)
        self.estimator = settings.estimator or ("wlsmv" if most <= FEW_ANSWERS else "mlr")
        self.members = {
            name: [self.items.index(i) for i in items] for name, items in self.scales.items()
        }
        self.whole = WHOLE if len(self.scales) > 1 else next(iter(self.scales))
        self.members[self.whole] = list(range(len(self.items)))
        self.scores = {WHOLE: item_means(self.values)} | {
            scale.name: scale.values[variables.used]
            / (len(scale.items) if given.score == "sum" else 1)
            for scale, given in zip(prepared.scales, settings.scales, strict=True)
        }
        self.on_form = sorted(self.items, key=list(prepared.table.columns).index)
        each = np.column_stack([self.scores[name] for name in self.scales])
        self.has_total = self.whole == WHOLE and bool(
            (correlations(each, np.ones(len(each))).r > 0).all()
        )

    def results(self) -> Results:
        prepared, settings, variables, design = (
            self.prepared,
            self.settings,
            self.variables,
            self.variables.design,
        )
        # What can be refused at once comes before the long work.
        entries = prepared.variables.used
        labels = [(item in entries and entries[item].label) or item for item in self.on_form]
        content = (
            content_validity(settings.experts, self.on_form, labels) if settings.experts else None
        )
        retest, criteria = self._retest(), self._criteria()
        grouped = (
            SEMVariables(prepared, self.items, (), settings.group, settings.baselines)
            if settings.group
            else None
        )

        self.progress("stage-sem", 0, 2)
        half = exploratory_half(self.values, design, settings.split, settings.seed)
        model = self._model(_text(self.scales))
        problem = variables.problem(model, parse(model.model), None if half is None else ~half)
        model.adopt(problem, fit := problem.fit())
        prepared.findings += model.findings_
        solution = SEMSolution.examined(model, fit, has_gaps=problem.has_gaps)
        rivals = list(self._rivals(problem, fit))
        self.progress("stage-sem", 1, 2)
        first = (self.values, design) if half is None else (self.values[half], design.take(half))
        exploration = explore(
            *first, self.scales, self.estimator == "wlsmv", settings.seed, prepared.findings
        )
        self.progress("stage-sem", 2, 2)
        invariance, compared = self._invariance(grouped) if grouped else (None, [])
        variables.equip(model)

        analyses = {
            name: analyse_scale(name, [self.items[i] for i in items], self.values[:, items], design)
            for name, items in self.members.items()
            if name in self.scales or self.has_total
        }
        record = ValidationRecord(
            n=round(design.n),
            description=variables.described([*self.scales, *self.roles["criteria"]]),
            solution=solution,
            rivals=rivals,
            invariance=invariance,
            compared=compared,
            scales=self.scales,
            is_split=half is not None,
            n_confirmatory=round(problem.design.n),
            item_analysis=[analyses[name] for name in self.scales],
            total=analyses.get(WHOLE),
            exploration=exploration,
            retest=retest,
            criteria=criteria,
            content=content,
        )
        grouping = {"grouping": [grouped.group]} if grouped and grouped.group else {}
        results = variables.results(
            record, {"indicators": self.items, **self.roles, **grouping}, model
        )
        if half is not None:
            halves = np.full(len(variables.used), None)
            halves[variables.used] = np.where(half, "EFA", "CFA")
            results.scores.insert(
                results.scores.shape[1], "sample_half", halves, allow_duplicates=True
            )
        return results

    def _model(self, text: str, group: str | None = None) -> SEM:
        settings = self.settings
        return SEM(
            text, self.estimator, group, keep_codes=tuple(settings.keep), random_state=settings.seed
        )

    def _rivals(self, problem: SEMProblem, fit: SEMFit) -> Iterator[RivalModel]:
        """A second-order factor over three would fit exactly as their correlations do."""
        scales, general = self.scales, max(*self.scales, *self.items, key=len) + "g"
        texts = {"one-factor": _text({general: self.items})} if len(scales) > 1 else {}
        if len(scales) > 3:
            texts["second-order"] = _text({**scales, general: list(scales)})
        if len(scales) > 1 and min(map(len, scales.values())) > 2:
            zeros = (
                f"{quoted(a)} ~~ 0*{quoted(b)}" for a, b in combinations([*scales, general], 2)
            )
            units = (f"{quoted(name)} ~~ 1*{quoted(name)}" for name in (*scales, general))
            texts["bifactor"] = "\n".join(
                [_text({**scales, general: self.items}, "NA*"), *zeros, *units]
            )
        return (
            rival_of(name, problem, problem.table(parse(text)), fit) for name, text in texts.items()
        )

    def _invariance(self, grouped: SEMVariables) -> tuple[Invariance | None, list[tuple[str, int]]]:
        model = self._model(_text(self.scales), grouped.group)
        problem = grouped.problem(model, parse(model.model))
        self.prepared.findings += problem.findings
        sizes = list(
            zip(problem.grouping.labels, (round(m.n) for m in problem.data.moments), strict=True)
        )
        try:
            search = model.invariance_search(problem, partial(self.progress, "stage-invariance"))
        except FitError:
            self.prepared.findings.append(Finding("invariance-unfitted"))
            return None, sizes
        self.prepared.findings += search.findings
        return search.record, sizes

    def _numbers(self, role: str) -> Floats:
        names = self.roles[role]
        self.prepared.variables.use_as_numbers(names)
        self.prepared.screen_numbers(names, self.variables.used)
        return self.prepared.numbers(names)[self.variables.used]

    def _criteria(self) -> list[CriterionCorrelation]:
        if not (names := self.roles["criteria"]):
            return []
        scales = [*self.scales, *([WHOLE] if self.has_total else [])]
        values = np.column_stack(
            [*(self.scores[scale] for scale in scales), self._numbers("criteria")]
        )
        r, n, p = tested_correlations(values, self.variables.design)
        return [
            CriterionCorrelation(scale, name, float(r[i, j]), int(n[i, j]), float(p[i, j]))
            for (j, name), (i, scale) in product(enumerate(names, len(scales)), enumerate(scales))
        ]

    def _retested_items(self, columns: Floats) -> Floats:
        """They stand as on the form. A reversed item is reversed again, unless it already is."""
        prepared, entries = self.prepared, self.prepared.variables.used
        in_file = np.argsort(
            [list(prepared.table.columns).index(name) for name in self.roles["retest"]]
        )
        columns = columns[:, in_file[[self.on_form.index(item) for item in self.items]]]
        for item, first, second in zip(self.items, self.values.T, columns.T, strict=True):
            is_keyed = item in entries and entries[item].reverse
            ends = (
                sum(entries[item].limits or ())
                if is_keyed
                else self.variables.reflections.get(item)
            )
            if (
                ends is not None
                and not correlations(np.column_stack([first, second]), np.ones(len(first))).r[0, 1]
                > 0
            ):
                second[:] = ends - second
        return columns

    def _retest(self) -> list[Retest]:
        if not (names := self.roles["retest"]):
            return []
        prepared, columns = self.prepared, self._numbers("retest")
        if len(names) == len(self.items):
            columns = self._retested_items(columns)
        second = second_scores(columns, names, self.members, self.whole)
        if len(second) > 1 and not self.has_total:
            second.pop(WHOLE, None)
        lengths = {name: len(items) for name, items in self.members.items()}
        limits = float(np.nanmin(self.values)), float(np.nanmax(self.values))
        found = retests(self.scores, lengths, second, limits, prepared.findings)
        for scale in (scale for scale in second if scale in self.scales):
            values = np.column_stack([second[scale], *(self.scores[name] for name in self.scales)])
            r = correlations(values, np.ones(len(values))).r[0, 1:]
            if np.nanmax(r) > r[list(self.scales).index(scale)] + 0.15:
                prepared.findings.append(Finding("retest-order", {"scale": scale}))
        return found


def _instrument(scales: Sequence[Scale], beside: Sequence[str]) -> Mapping[str, Sequence[str]]:
    """The scales that are no criterion or retest, and no total of others."""
    own = {s.name: s.items for s in scales if s.name not in beside and not {*s.items} <= {*beside}}
    every = {scale.name for scale in scales}
    own = {name: items for name, items in own.items() if every.isdisjoint(items)}
    own = {name: items for name, items in own.items() if not _is_total(items, own)}
    if not own:
        raise SettingsError("validate-no-scales")
    for name in (name for name, items in own.items() if len(items) < 2):
        raise SettingsError("validate-one-item", scale=name)
    for a, b in combinations(own, 2):
        if shared := [item for item in own[a] if item in own[b]]:
            raise SettingsError("validate-shared-items", scales=[a, b], columns=shared)
    sources = {scale.name: scale.items for scale in scales}
    items = {*own, *(item for items in own.values() for item in items)}
    for name in (name for name in beside if items & {name, *sources.get(name, ())}):
        raise SettingsError("validate-circular", column=name)
    return own


def _is_total(items: Sequence[str], scales: Mapping[str, Sequence[str]]) -> bool:
    parts = [set(other) for other in scales.values() if set(other) < set(items)]
    return set().union(*parts) == set(items)


def _text(factors: Mapping[str, Sequence[str]], first: str = "") -> str:
    return "\n".join(
        f"{quoted(f)} =~ {first}{' + '.join(map(quoted, names))}" for f, names in factors.items()
    )
