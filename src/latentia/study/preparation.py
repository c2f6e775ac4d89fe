"""From a table as it was read to the people and variables of an analysis."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from latentia.data.arrays import Column, columns_of, has_answer, numbers
from latentia.data.codebook.book import Frequency
from latentia.data.codes import CUSTOMARY_CODES, Counts
from latentia.data.columns import find_column, select_columns, select_one
from latentia.data.cycles import screen_cycle
from latentia.data.io.previews import previews
from latentia.data.keys import refuse_forgotten_keys, refuse_unreached_limits
from latentia.data.predictors import category_name, refuse_coded_categories, screen_predictors
from latentia.data.scales import Scale, score_scale
from latentia.data.screening import raise_refusals, screen_together
from latentia.data.source import Source, source_of, with_source
from latentia.data.visits import Gathered, Visits, people_of
from latentia.engine.protocols import Booleans, Floats
from latentia.inference.design import (
    Design,
)
from latentia.messages import DataError, Finding, SettingsError
from latentia.models.recipe import CODED, FactorScoreRecipe, Recipe, ScaleRecipe
from latentia.study.exclusions import apply_rules
from latentia.study.records import (
    Analysed,
    Exclusion,
    Record,
    Screening,
    SkippedItems,
    plain,
)
from latentia.study.results import Results
from latentia.study.sample.design import DesignColumns
from latentia.study.sample.visits import WaveColumns
from latentia.study.settings import TYPES, ScaleSettings, Settings
from latentia.study.variables import Variables, variables_of

UNSCORED = "scale-unscored", "scales-unscored"
Selected = Mapping[str, Sequence[str]]  # the columns that each of some settings selects
RecordT = TypeVar("RecordT", bound=Record)


@dataclass
class Prepared:
    """The table with its scales added. Excluded rows keep their place, blanked, so row numbers in
    messages are those of the file."""

    original: pd.DataFrame
    variables: Variables
    settings: Settings
    exclusions: list[Exclusion | Screening] = field(default_factory=list)
    scales: list[Scale] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    factor_scores: list[FactorScoreRecipe] = field(default_factory=list)
    declared: set[str] = field(default_factory=set)  # categories by a setting, label or column type
    waves: WaveColumns | None = None  # if the rows are visits, and not people
    unexcluded: dict[str, pd.Series] = field(default_factory=dict)  # clusters and strata

    @property
    def table(self) -> pd.DataFrame:
        return self.variables.table

    @property
    def included(self) -> Booleans:
        return self.variables.included

    @property
    def people(self) -> Floats:
        """How many each row stands for, and 0 if it is excluded."""
        frequency = self.variables.frequency
        return np.where(self.included, 1.0 if frequency is None else frequency.to_numpy(float), 0.0)

    @property
    def added(self) -> dict[str, Floats]:
        """The scales and factor scores, for the file of scores."""
        names = self.table.columns[self.original.shape[1] :].drop(list(self._by_wave))
        return {name: self.table[name].to_numpy() for name in names}

    @property
    def source(self) -> Source:
        return source_of(self.original)

    @property
    def periods(self) -> dict[str, float]:
        """Of the cyclic variables."""
        given = self.settings.periods.items()
        return {name: period for selector, period in given for name in self.select([selector])}

    @property
    def visits(self) -> Visits | None:
        return self.waves.visits if self.waves else None

    @property
    def spread_variables(self) -> Sequence[str]:
        return self.waves.recipe.spread if self.waves else ()

    def spread(self, name: str) -> list[str]:
        assert self.waves
        return self.waves.spread(name)

    def gather(self, name: str, latest: bool = False) -> Gathered:
        assert self.waves
        return self.waves.gather(name, latest)

    def rows_of(self, people: Booleans) -> Booleans:
        """All the rows of those whose first rows are ``people``."""
        return self.visits.on_all_visits(people).eq(True).to_numpy() if self.visits else people

    def select(self, selectors: Sequence[str]) -> list[str]:
        return select_columns(self.table, selectors)

    def among(self, key: str, selectors: Sequence[str], indicators: Sequence[str]) -> list[str]:
        """`select`, for a setting that may name only indicators."""
        names = self.select(selectors)
        if strays := [name for name in names if name not in indicators]:
            raise SettingsError("not-an-indicator", key=key, column=strays[0])
        return names

    def one(self, selector: str) -> str:
        return select_one(self.table, selector)

    def columns(self, names: Sequence[str]) -> list[Column]:
        self.variables.use(names)
        columns, periods = columns_of(self.table[list(names)]) if names else [], self.periods
        return [column._replace(period=periods.get(column.name)) for column in columns]

    def numbers(self, names: Sequence[str]) -> Floats:
        self.variables.use_as_numbers(names)
        return numbers(self.columns(names))

    def design(self, rows: Booleans) -> tuple[Design, Booleans]:
        """The design of ``rows``, and those of the rows that have any weight."""
        return self._sampling.design(rows, self.findings)

    def weighed(self, answered: Booleans, rows: Booleans | None = None) -> tuple[Design, Floats]:
        """The design of ``rows``, by default those with an answer, and the weights of all rows.

        A row without an answer keeps a weight, so that the model counts it among the empty ones.
        """
        design, used = self.design(answered if rows is None else rows)
        weights = (self.included & ~answered).astype(float)
        weights *= self.visits.is_first if self.visits else 1
        weights[used] = design.weights
        return design, weights

    def answers(self, names: Sequence[str]) -> tuple[Floats, Booleans]:
        """All rows' numbers in the columns ``names``, and which rows have any."""
        values = self.numbers(names)
        if not (answered := has_answer(values)).any():
            raise DataError("empty-column", column=names[0])
        return values, answered

    def categorical(self, names: Sequence[str], rows: Booleans, ratings: bool = False) -> set[str]:
        """Screen variables in ``rows``, and say which are categories; if asked, all ``ratings``."""
        continuous, stated = (self.select(getattr(self.settings, key)) for key in TYPES[::-1])
        continuous += (cyclic := [name for name in self.periods if name in names])
        for column in self.columns(cyclic):
            self.findings += screen_cycle(column)
        nominal = [
            name
            for name in names
            if name not in continuous and (name in stated or self._is_category(name, rows, ratings))
        ]
        self.variables.use_as_categories(nominal, rows)
        self.variables.use_as_numbers(numeric := [name for name in names if name not in nominal])
        table = self.table.loc[rows, nominal].reindex(self.table.index)
        for column in columns_of(table):
            people = self.variables.people(column.name)
            weights = None if people is None else people.to_numpy(float)
            refuse_coded_categories([column], self.settings.keep, weights)
        findings = screen_predictors(columns_of(table), nominal, CUSTOMARY_CODES)[1]
        raise_refusals(findings)
        self.findings += findings
        self.screen_numbers(numeric, rows)
        labelled = {
            name
            for name, entry in self.variables.used.items()
            if entry.answers and not entry.is_worded
        }
        typed = {name for name in nominal if table[name].dtype == "category"}
        self.declared |= {*stated, *labelled, *typed}.intersection(nominal)
        return set(nominal)

    def screen_numbers(self, names: Sequence[str], rows: Booleans) -> None:
        columns = columns_of(self.table.loc[rows, list(names)].reindex(self.table.index))
        scores = {column.name: numbers([column])[:, 0] for column in columns}
        raise_refusals(findings := screen_together(scores, self.settings.keep))
        self.findings += findings

    def _is_category(self, name: str, rows: Booleans, ratings: bool) -> bool:
        if (kind := self.variables.kind(name, rows)) != "ordered":
            return kind in ("category", "identifier", "text")
        answers = self.variables.used[name].answers if name in self.variables.used else ()
        is_said = (
            self.table[name]
            .dropna()
            .isin(list(source_of(self.table).value_labels.get(name, ())))
            .all()
        )
        return ratings or (self.settings.ratings == "categories" and bool(answers and is_said))

    def level_labels(self, name: str, levels: Sequence[str]) -> list[str]:
        return level_labels(source_of(self.table).value_labels.get(name, {}), levels)

    @property
    def scale_settings(self) -> list[ScaleSettings]:
        """Each scale's settings, with its selectors and defaults resolved."""
        return [
            given.model_copy(
                update={
                    "items": [*s.items],
                    "reverse": [*s.reversed],
                    "min_answered": s.min_answered,
                }
            )
            for given, s in zip(self.settings.scales, self.scales, strict=True)
        ]

    def recipe(self, **more: Any) -> Recipe:
        """What `predict` must repeat on a new file, and ``more`` that this analysis adds."""
        variables, scales = self.variables, self.scale_settings
        names = [name for name in variables.used if name not in self.design_columns]
        entries = [variables.stored(name) for name in names]
        more |= {"visits": self.waves.recipe} if self.waves else {}
        return Recipe().stating(
            missing=list(variables.codebook.declared.everywhere),
            keep=self.settings.keep,
            codebook=entries,
            categories=[name for name in names if variables.treated.get(name) == "categories"],
            ranges=variables.ranges([name for name in names if name not in self.periods]),
            scales=[ScaleRecipe(**scale.model_dump()) for scale in scales],
            factor_scores=self.factor_scores,
            **more,
        )

    def analysed(self, roles: Selected, values: Floats, used: Booleans) -> Analysed:
        """``values`` are the main variables of all rows."""
        source, gaps = self.source, np.isnan(values[used])
        named = (name for role in roles.values() for name in role)
        names = [*self._items, *self.spread_variables, *named]
        codebook = self.variables.record(names, self.rows_of(used))
        columns = [variable.entry.column for variable in codebook]
        declared = {name: codes for name, codes in source.file_missing.items() if name in columns}
        screened = [
            n for rule in self.exclusions if isinstance(rule, Screening) for n in rule.columns
        ]
        entries = filter(None, map(self.variables.codebook.entries.get, [*names, *screened]))
        labels = {entry.variable: entry.label for entry in entries if entry.label}
        labels |= {
            column: f"{labels.get(name, name)}-{wave}"
            for column, (name, wave) in self._by_wave.items()
        }
        return Analysed(
            visits=self.waves.counts() if self.waves else None,
            source=replace(source, findings=(), file_missing=declared),
            labels=labels,
            codebook=codebook,
            rows=len(used),
            exclusions=self.exclusions,
            factor_scores=self.factor_scores,
            categorical=sorted(self.declared),
            rows_used=int(used.sum()),
            rows_weightless=self._sampling.weightless(used),
            skipped_items=self._skipped_items(self.rows_of(used)),
            rows_incomplete=int(gaps.any(axis=1).sum()),
            missing_share=float(gaps.sum() / max(gaps.size, 1)),
        )

    def results(
        self, record: RecordT, roles: Selected, values: Floats, used: Booleans, **attributes: Any
    ) -> Results[RecordT, Any]:
        """Surround an analysis's own record with what all have. ``attributes`` go to `Results`."""
        analysed = self.analysed(roles, values, used)
        if "variables" in attributes:
            attributes["variables"].attrs[CODED] = True
        findings = [*self.variables.findings(), *self._unscored(self.rows_of(used))]
        findings += [finding for finding in self.findings if finding.code not in UNSCORED]
        distinct = {finding.message(): finding for finding in findings}.values()
        entries = self.variables.codebook.restated({v.name: v.entry for v in analysed.codebook})
        return Results(
            record=record,
            findings=[Finding(finding.code, plain(finding.values)) for finding in distinct],
            analysed=analysed,
            roles=roles,
            settings=self.settings.with_codebook(entries),
            **attributes,
        )

    @property
    def design_columns(self) -> list[str]:
        return self._sampling.names

    def refuse_coded_weights(self, name: str, counts: Counts) -> None:
        self._sampling.refuse_coded_weights(name, counts)

    @property
    def _sampling(self) -> DesignColumns:
        return DesignColumns(self.variables, self.settings, self.visits, self.unexcluded)

    @property
    def _by_wave(self) -> dict[str, tuple[str, str]]:
        return self.waves.origins if self.waves else {}

    @property
    def _items(self) -> list[str]:
        """Those of the scales and factor scores that are the file's own columns."""
        items = (item for made in (*self.scales, *self.factor_scores) for item in made.items)
        return [item for item in dict.fromkeys(items) if item in self.variables.codebook.entries]

    def _unscored(self, used: Booleans) -> list[Finding]:
        """Whoever skipped a whole scale and is not analysed is reported once, as left out."""
        findings = []
        for scale in self.scales:
            count = int((np.isnan(scale.values) & (used | has_answer(scale.keyed))).sum())
            findings += [
                Finding(finding.code, finding.values | {"count": count})
                for finding in scale.findings
                if count and finding.code == "scale-unscored"
            ]
        return _pooled(findings, "unscored")

    def _skipped_items(self, used: Booleans) -> SkippedItems | None:
        if not (items := self._items):
            return None
        gaps = self.table[items].isna().to_numpy()[used]
        people = self.visits.person[used] if self.visits else np.arange(len(gaps))
        return SkippedItems(len(items), len(set(people[gaps.any(axis=1)])), float(gaps.mean()))


def prepare(frame: pd.DataFrame, settings: Settings, frequency: Frequency = None) -> Prepared:
    """Code the columns, apply the exclusions in order, then score the scales and the factors."""
    variables = variables_of(frame, settings, frequency)
    prepared = Prepared(frame, variables, settings, findings=variables.codebook.remarks)
    for status, rows in previews(frame).items():
        prepared.exclusions.append(Exclusion(status, int(rows.sum())))
        variables.included &= ~rows
    ids = settings.identifier and variables.as_typed(prepared.one(settings.identifier))
    person = people_of(ids) if isinstance(ids, pd.Series) and settings.exclude else None
    prepared.exclusions += apply_rules(variables, settings.exclude, prepared.findings, person)
    included = variables.included
    if not included.all():
        table = variables.table
        found = (find_column(table, name) for name in (settings.cluster, settings.strata) if name)
        prepared.unexcluded = {name: table[name] for name in found if name}
        variables.table = with_source(table[included].reindex(table.index), source_of(table))
    prepared.scales = add_scales(variables, settings.scales, excluded=int((~included).sum()))
    if prepared.scales:
        refuse_forgotten_keys(prepared.scales, prepared.people)
        refuse_unreached_limits(prepared.scales, prepared.people)
    prepared.findings += scale_findings(prepared.scales)
    for given in settings.factor_scores:
        # It loads factor analysis, which few studies need.
        from latentia.study.factor_scores import fit_factor_scores, with_factor_scores

        design, rows = prepared.design(has_answer(prepared.numbers(prepared.select(given.items))))
        weights = np.zeros(len(rows))
        weights[rows] = design.weights
        record, doubts = fit_factor_scores(prepared.table, given, weights, settings.keep)
        variables.table = with_factor_scores(prepared.table, record)
        prepared.factor_scores.append(record)
        prepared.findings += doubts
    return prepared


def add_scales(
    variables: Variables, wanted: Sequence[ScaleSettings], **options: Any
) -> list[Scale]:
    """Add a column for each scale. A scale may be built from earlier ones."""
    scales = []
    for given in wanted:
        variables.use_as_numbers(items := select_columns(variables.table, given.items))
        entries = [variables.used[item] for item in items if item in variables.used]
        keyed = [entry.variable for entry in entries if entry.reverse]
        limits = {entry.variable: entry.limits for entry in entries if entry.limits}
        options |= {"keep": variables.keep, "keyed": keyed, "item_limits": limits}
        scales.append(scale := score_scale(variables.table, **given.model_dump(), **options))
        variables.table = with_source(
            variables.table.assign(**{given.name: scale.values}), source_of(variables.table)
        )
    return scales


def scale_findings(scales: Sequence[Scale]) -> list[Finding]:
    """The same people tend to skip items of several scales, so these share their remarks."""
    findings = [finding for scale in scales for finding in scale.findings]
    return _pooled(_pooled(findings, "unscored"), "partial")


def _pooled(findings: list[Finding], kind: str) -> list[Finding]:
    alike = [finding for finding in findings if finding.code.startswith(f"scale-{kind}")]
    if len(alike) < 2:
        return findings
    evidence = {f"{key}s": [skips.values[key] for skips in alike] for key in ("scale", "count")}
    others = [finding for finding in findings if finding not in alike]
    return [*others, Finding(f"scales-{kind}", evidence)]


def level_labels(labels: Mapping[float | str, str], levels: Sequence[str]) -> list[str]:
    """What categories are called, where they have ``labels``."""
    known = {category_name(value): label for value, label in labels.items()}
    return [known.get(level, level) for level in levels]
