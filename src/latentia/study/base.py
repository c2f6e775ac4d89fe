"""A study in two parts: the long search, and the conclusion that is drawn from it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Generic, Self, TypeVar

import pandas as pd

from latentia.data.chunked.chunk import Roles
from latentia.data.chunked.summary import ColumnSummary
from latentia.document.blocks import Block, Document, Notice
from latentia.document.charts import Chart
from latentia.engine.protocols import Booleans
from latentia.messages import Finding, Language
from latentia.messages.context import Progress
from latentia.messages.stops import accepting
from latentia.models.base import Model
from latentia.study.file_weight import with_file_weight
from latentia.study.manuscript.draft import Draft
from latentia.study.manuscript.placement import exhibit_keys
from latentia.study.outlines import ChunkedOutline, Naming, WhatIf
from latentia.study.preparation import Prepared, prepare
from latentia.study.records import Record
from latentia.study.report.view import View
from latentia.study.results import Results
from latentia.study.roles import naming_all_codes, resolved
from latentia.study.settings import FactorScoreSettings, Settings

SettingsT = TypeVar("SettingsT", bound=Settings)


class Study(Generic[SettingsT]):
    """Searches once, and can then be concluded for any choice among its solutions.

    Each conclusion equals a whole run with its settings. A study can be pickled in between.
    """

    view: type[View[Any, Any]] = View
    passed: list[Finding]  # the stops that were accepted

    def __init__(self, frame: pd.DataFrame, settings: SettingsT) -> None:
        self.asked = self.settings = settings
        self.prepared = prepare(frame, settings)

    @classmethod
    def fit(cls, frame: pd.DataFrame, settings: SettingsT, progress: Progress) -> Self:
        with accepting(settings.accept) as passed, naming_all_codes(frame, settings):
            study = cls(frame, weighted := with_file_weight(frame, settings))
            if weighted is not settings:
                applied = Finding("file-weight-applied", {"column": weighted.weights})
                study.prepared.findings.append(applied)
            study.search(progress)
        study.passed = passed
        return study

    @classmethod
    def run(cls, frame: pd.DataFrame, settings: SettingsT, progress: Progress) -> Results:
        return cls.fit(frame, settings, progress).conclude(settings, progress)

    def conclude(self, settings: SettingsT, progress: Progress) -> Results:
        """The results for ``settings``, in which only concluding options may have changed."""
        with accepting(settings.accept):
            settings = with_file_weight(self.prepared.original, settings)
        free = {key for key, option in settings.options().items() if option.concluding}
        if settings.model_dump(exclude=free) != self.asked.model_dump(exclude=free):
            raise ValueError(f"Only {sorted(free)} can change without a new search.")
        with (
            accepting(settings.accept) as passed,
            naming_all_codes(self.prepared.original, settings),
        ):
            results = self.results(settings, progress)
        return self._with_moves_checked(results.accepting([*self.passed, *passed]))

    def _with_moves_checked(self, results: Results) -> Results:
        """Only now is it known which exhibits there are, and a wrong name must not cost the run."""
        settings = results.settings
        if not (typed := [*settings.in_manuscript, *settings.in_supplement]):
            return results
        report = self.document(self.view(results, settings.lang))
        keys = exhibit_keys(report, typed)
        wanted, unwanted = keys[: len(settings.in_manuscript)], keys[len(settings.in_manuscript) :]
        moves = list(zip(typed, keys, strict=True))
        problems = {
            "exhibit-unknown": [name for name, key in moves if not key],
            "exhibit-twice": [
                name for name, key in moves if key and key in wanted and key in unwanted
            ],
        }
        known = list(report.exhibits)
        found = [Finding(code, {"names": v, "keys": known}) for code, v in problems.items() if v]
        return replace(results, findings=[*results.findings, *found])

    @property
    def findings(self) -> list[Finding]:
        """What holds whichever solution is chosen."""
        return self.prepared.findings

    def draft(self, settings: SettingsT) -> Prepared:
        """A copy for one conclusion, so that its findings do not reach the next."""
        return replace(self.prepared, settings=settings, findings=list(self.findings))

    def search(self, progress: Progress) -> None:
        """The long work that holds for every choice, if there is any."""

    def results(self, settings: SettingsT, progress: Progress) -> Results:
        raise NotImplementedError

    @classmethod
    def document(cls, view: Any) -> Document:
        """The whole report, from the results in an instance of ``cls.view``."""
        raise NotImplementedError

    @classmethod
    def manuscript(cls, view: Any) -> Draft:
        """Its part of the paper, which may cite any table or figure of the report."""
        raise NotImplementedError

    @classmethod
    def summary(cls, view: Any) -> Sequence[Block]:
        """What the terminal shows, between how the file was read and the warnings."""
        return [block for block in cls.document(view).blocks if not isinstance(block, Notice)]

    @classmethod
    def files(cls, results: Results[Any, Any]) -> dict[str, bytes]:
        """Whatever a run writes beside the usual files."""
        return {}

    # For an analysis whose model can be saved, beside its `scoring.score`:

    @classmethod
    def model_document(cls, model: Any, lang: Language) -> Document:
        """A fitted model on its own, without its data."""
        raise NotImplementedError

    # For one whose settings work in chunks:

    @classmethod
    def roles_of(cls, prepared: Prepared) -> dict[str, list[str]]:
        return resolved(prepared, ["indicators"])

    @classmethod
    def treat(cls, prepared: Prepared, roles: Roles, rows: Booleans) -> None:
        """Take up the variables as numbers or categories, before the chunks are coded."""
        prepared.variables.use_as_numbers(roles.indicators)
        prepared.categorical(roles.background, rows)

    @classmethod
    def in_chunks(
        cls, summary: ColumnSummary, prepared: Prepared, settings: Any, progress: Progress
    ) -> tuple[Model, Record]:
        raise NotImplementedError

    @classmethod
    def chunked_outline(cls, results: Results[Any, Any], lang: Language) -> ChunkedOutline:
        raise NotImplementedError

    # For the page:

    @classmethod
    def naming(cls, results: Results[Any, Any], lang: Language) -> Naming | None:
        return None

    @classmethod
    def sketches(cls, results: Results[Any, Any], lang: Language) -> dict[int, Chart]:
        """A small chart of each solution."""
        return {}

    @classmethod
    def closer_look(cls, view: Any, report: Document) -> Sequence[Block]:
        """What else it takes to interpret the solution, beside its main figure."""
        return []

    def as_variables(self, results: Results[Any, Any]) -> FactorScoreSettings | None:
        """The setting that gives other analyses its scores. Refused if none would give these."""
        return None

    @classmethod
    def what_if(cls, results: Results[Any, Any], lang: Language) -> WhatIf | None:
        return None
