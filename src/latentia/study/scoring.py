"""What all analyses share in scoring people, and in merging the scores onto their rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from latentia.data.arrays import columns_of, numbers
from latentia.data.codebook.book import Codebook, Frequency, tally_of
from latentia.data.codebook.coding import as_words
from latentia.data.codebook.entry import Entry
from latentia.data.codebook.missing import as_meant
from latentia.data.codebook.stored import (
    by_labels,
    for_column,
    refuse_other_export,
    refuse_other_words,
)
from latentia.data.codes import (
    CUSTOMARY_CODES,
    FoundCodes,
    are_customary,
    examples,
    refuse_coded,
    undeclared_codes,
)
from latentia.data.columns import find_column
from latentia.data.io.joining import row_name
from latentia.data.io.previews import without_previews
from latentia.data.source import CHUNK, source_of, with_labels, with_source
from latentia.data.visits import Visits, in_turn
from latentia.engine.protocols import Booleans, Floats
from latentia.messages import DataError, Finding, Language, SettingsError
from latentia.models.base import Model
from latentia.models.recipe import Recipe, VisitRecipe
from latentia.study.preparation import add_scales, scale_findings
from latentia.study.registry import scorer
from latentia.study.settings import ScaleSettings, Settings
from latentia.study.variables import Variables

ENOUGH_TO_SCREEN, ENOUGH_FOR_CODES = 100, 30  # people
FAR = 6.0  # standard deviations from the mean of the people that the model was fitted on


class ScoreSheet:
    """The columns that go after the last of the user's own, labelled for SPSS."""

    def __init__(
        self, frame: pd.DataFrame, scales: Mapping[str, Any], visits: Visits | None = None
    ) -> None:
        """Of ``visits``, what is added later is a person's, and goes on all of their rows."""
        self.visits: Visits | None = None
        self.frame, self._taken = frame, set(map(str, frame.columns))
        self.columns: dict[str, Any] = {}
        self.labels: dict[str, str] = {}
        self.value_labels: dict[str, Mapping[Any, str]] = {}
        for name, values in scales.items():
            self.add(name, values)
        self.visits = visits

    def add(self, name: str, values: Any, label: str = "") -> str:
        """Return the column's name, which is numbered if ``name`` is taken."""
        names = (f"{name}_{i}" if i > 1 else name for i in count(1))
        free = next(option for option in names if option not in self._taken)
        self._taken.add(free)
        self.columns[free] = self.visits.on_all_visits(values) if self.visits else values
        if label:
            self.labels[free] = label
        return free

    def table(self) -> pd.DataFrame:
        added = pd.DataFrame(self.columns).set_axis(self.frame.index)
        table = with_source(pd.concat([self.frame, added], axis=1), source_of(self.frame))
        return with_labels(table, self.labels, self.value_labels)


class NewPeople:
    """A new table, prepared as a model's analysis prepared its own.

    The analysis adds its columns to ``sheet`` and its doubts to ``findings``. ``keep`` lists the
    codes that are real answers. ``contributions`` of predictors are wanted, or not, or with None
    only if they are quick. Rows that are not ``included`` get no scores.
    """

    def __init__(
        self,
        model: Model,
        frame: pd.DataFrame,
        keep: Sequence[float],
        contributions: bool | None = None,
        included: Booleans | None = None,
    ) -> None:
        self.contributions = contributions
        codes, recipe = getattr(model, "keep_codes", ()), model.recipe_
        codes = codes if isinstance(codes, Iterable) else [codes]
        self.keep = [*keep, *recipe.keep, *codes]
        answers = without_previews(frame)
        if included is not None and not included.all():
            answers = with_source(answers[included].reindex(frame.index), source_of(frame))
        self.variables = as_stored(answers, recipe, self.keep)
        self.findings = self.variables.codebook.remarks
        self.notes: list[str] = []
        self._follow(recipe)
        added = self.table.columns[frame.shape[1] :]
        scales = {name: self.table[name].to_numpy() for name in added}
        self.sheet = ScoreSheet(frame, scales, self._as_people(recipe.visits))

    @property
    def table(self) -> pd.DataFrame:
        return self.variables.table

    def columns(self, names: Sequence[str]) -> list[str]:
        """The table's columns for all of ``names``, or none. Having only some is surely a slip."""
        matches = {name: find_column(self.table, name) for name in names}
        if any(matches.values()) and not all(matches.values()):
            raise DataError("predict-some-columns", columns=[n for n in names if not matches[n]])
        return list(filter(None, matches.values()))

    def required(self, names: Sequence[str]) -> pd.DataFrame:
        if not (columns := self.columns(names)):
            raise DataError("predict-no-columns", columns=names[:12])
        return self.table[columns]

    def _as_people(self, recipe: VisitRecipe | None) -> Visits | None:
        """Gather each person's visits, if the model's rows were visits and these are too."""
        if not recipe:
            return None
        table, cells = self.table, self.variables.cells
        ids, when = (find_column(cells, name) for name in (recipe.identifier, recipe.time))
        if not (ids and when):
            if any(name in table for name in recipe.spread):
                code = "visit-files-needed" if recipe.from_files else "visit-columns-needed"
                raise DataError(code, columns=[recipe.identifier, recipe.time])
            return None
        if CHUNK in table.attrs:
            raise SettingsError("visit-chunks")
        rows = table.notna().any(axis=1).to_numpy()
        occasions = in_turn(cells[ids], cells[when], rows) if recipe.ranked else cells[when]
        visits = Visits.of(cells[ids], occasions, rows, recipe.labels, partial(row_name, cells))
        if count := int((rows & (visits.person < 0)).sum()):
            self.findings.append(
                Finding("visit-unplaced", {"count": count, "labels": recipe.labels})
            )
        columns = {
            name: visits.gathered(table[name])[0] for name in recipe.gathered if name in table
        }
        for name in filter(table.__contains__, recipe.spread):
            columns |= visits.spread(table[name])
        self.variables.table = with_source(table.assign(**columns), source_of(table))
        return visits

    def _follow(self, recipe: Recipe) -> None:
        """Add those of the scales and factor scores whose items the table has."""
        known, wanted, variables = set(self.table.columns), [], self.variables
        stored = [entry.variable for entry in recipe.codebook if entry.variable in known]
        self.findings += check_answers(variables, recipe)
        for scale in recipe.scales:
            if scale.name not in known and known.issuperset(scale.items):
                wanted.append(ScaleSettings(**vars(scale)))
                known.add(scale.name)
        screen = len(self.table) >= ENOUGH_TO_SCREEN
        self.findings += scale_findings(add_scales(variables, wanted, screen=screen))
        for model in recipe.factor_scores:
            from latentia.study.factor_scores import with_factor_scores  # few models need it

            if known.isdisjoint(model.names) and known.issuperset(items := list(model.items)):
                values = numbers(columns_of(self.table[items]))
                self.findings += far_answers(values, items, model.centre, model.spread, self.keep)
                variables.table = with_factor_scores(self.table, model)
                known.update(model.names)
        for name in filter(stored.__contains__, recipe.categories):
            variables.table[name] = as_words(variables.used[name], self.table[name])
        self.findings += variables.findings()


def as_stored(
    frame: pd.DataFrame, recipe: Recipe, keep: Sequence[float], frequency: Frequency = None
) -> Variables:
    """The new table through the model's codebook. Its own words are not interpreted anew."""
    source, entries = source_of(frame), []
    cells, labels = frame.rename(columns=str).reset_index(drop=True), dict(source.value_labels)
    new = [code for code in source.missing if code not in (*recipe.missing, *recipe.gap_words)]
    codes = [code for code in as_meant(new, frame) if code not in recipe.missing]
    # One chunk cannot tell whether a new code is a real answer, so that was asked of all rows.
    settled = [code for code in codes if isinstance(code, float) and CHUNK in frame.attrs]
    for entry in recipe.codebook:
        if column := find_column(cells, entry.column) or find_column(cells, entry.variable):
            entry = entry.having(missing=[*entry.missing, *recipe.missing, *settled])
            entries.append(Entry.model_validate(vars(entry := for_column(entry, column, source))))
            if own := labels.pop(column, None):
                cells[column] = by_labels(entry, cells[column], own)
    cells = with_source(cells, replace(source, value_labels=labels))
    codes += [] if recipe.codebook else recipe.missing
    return Variables(cells, Codebook(cells, None, entries, codes), keep, frequency)


def check_answers(variables: Variables, recipe: Recipe) -> list[Finding]:
    """Of those of a model's variables that a new table has."""
    known = variables.table.columns
    stored = [entry.variable for entry in recipe.codebook if entry.variable in known]
    mark, scores = variables.codebook.mark, [n for n in stored if n not in recipe.categories]
    for name in stored:
        entry = variables.codebook.complete(name)
        refuse_other_words(entry, variables.table[name], name not in scores, mark)
        if not entry.is_scored and CHUNK not in variables.table.attrs:
            tally = tally_of(variables.cells[entry.column], variables.people(name))
            refuse_other_export(entry, tally, mark)
    variables.use(stored)
    ranges = {name: ends for name, ends in (recipe.ranges or {}).items() if name in known}
    return unseen_answers(variables, scores, ranges)


class Scoring(NamedTuple):
    """The roles that were found and ``used``, and the classes if people were assigned to any."""

    used: list[str]
    names: Sequence[str] = ()
    probabilities: Floats | None = None  # of those who could be assigned


@dataclass(frozen=True)
class Scored:
    """New people with their scores, and how many are in each of the classes ``names``."""

    table: pd.DataFrame
    added: list[str]
    used: list[str]
    counts: list[int]
    names: Sequence[str]
    findings: list[Finding]
    notes: Sequence[str] = ()  # on how to read the columns
    of_visits: bool = False  # so that the counts are of people, and not of rows


def with_gap_words(settings: Settings, model: Model) -> Settings:
    """In a new file, the model's words for no answer would otherwise hide a decimal comma."""
    return settings.model_copy(update={"missing": [*settings.missing, *model.recipe_.gap_words]})


def score_new(
    model: Model,
    frame: pd.DataFrame,
    keep: Sequence[float],
    lang: Language,
    contributions: bool | None = None,
    included: Booleans | None = None,
) -> Scored:
    """Score new people on the scale of those that the model was fitted on."""
    new, counts = NewPeople(model, frame, keep, contributions, included), []
    used, names, probabilities = scorer(model.analysis)(model, new, lang)
    if contributions and "predictors" not in used:
        raise SettingsError("contributions-no-predictors")
    if probabilities is not None:
        counts = np.bincount(probabilities.argmax(axis=1), minlength=len(names)).tolist()
    return Scored(
        new.sheet.table(),
        list(new.sheet.columns),
        used,
        counts,
        names,
        new.findings,
        new.notes,
        bool(new.sheet.visits),
    )


def far_answers(
    values: Floats, names: Sequence[str], centre: Floats, spread: Floats, keep: Sequence[float]
) -> list[Finding]:
    """Warn of answers far from those a model was fitted on, and refuse missing-value codes."""
    findings = []
    for name, column, z in zip(names, values.T, ((values - centre) / spread).T, strict=True):
        if len(far := column[np.abs(z) > FAR]):
            evidence = {"column": name, "count": len(far), "values": examples(far)}
            findings.append(Finding("far-answer", evidence))
    refuse_codes(findings, keep)
    return findings


def unseen_answers(
    variables: Variables, scores: Sequence[str], ranges: Mapping[str, Sequence[float]]
) -> list[Finding]:
    """Warn of values beyond the ratings' ``ranges``, and refuse the codes that do not adjoin them.

    The other ``scores`` are searched for codes as in a fit, unless they are a stretch of a file.
    """
    table, keep = variables.table, list(variables.keep)
    others = [] if CHUNK in table.attrs else [name for name in scores if name not in ranges]
    counts = {name: variables.counts(name) for name in (*ranges, *others)}
    enough = {
        name: counts[name] for name in others if counts[name].people.sum() >= ENOUGH_FOR_CODES
    }
    findings, coded = [], undeclared_codes(enough, keep)
    for name, (low, high) in ranges.items():
        levels, people = counts[name]
        apart = (levels < low - 1) | (levels > high + 1)
        if (codes := apart & are_customary(levels) & ~np.isin(levels, keep)).any():
            coded.append(
                FoundCodes(name, levels[codes].tolist(), round(people[codes].sum()), low, high)
            )
        if (beyond := (levels < low) | (levels > high)).any():
            evidence = {
                "column": name,
                "count": round(people[beyond].sum()),
                "low": low,
                "high": high,
            }
            findings.append(
                Finding("unseen-answer", evidence | {"values": examples(levels[beyond])})
            )
    refuse_coded(coded, list(table.columns), "predict-code")
    return findings


def real_codes(
    keep: Sequence[float], columns: Iterable[Floats], centre: Floats, spread: Floats
) -> list[float]:
    """``keep``, and the extreme scores that passed as real, which must not be refused later."""
    codes = set(keep)
    for column, mean, sd in zip(columns, centre, spread, strict=True):
        codes |= CUSTOMARY_CODES.intersection(
            column[np.abs(column - mean) > (FAR - 1) * sd].tolist()
        )
    return sorted(map(float, codes))


def refuse_codes(doubts: Iterable[Finding], keep: Sequence[float]) -> None:
    """Refuse the undeclared missing-value codes among the values that the findings list."""
    coded = [
        FoundCodes(doubt.values["column"], codes, doubt.values["count"], codes[0], codes[-1])
        for doubt in doubts
        if (codes := sorted(CUSTOMARY_CODES.intersection(doubt.values["values"]).difference(keep)))
    ]
    refuse_coded(coded, code="predict-code")
