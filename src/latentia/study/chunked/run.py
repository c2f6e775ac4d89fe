"""The course of an analysis in chunks."""

from collections.abc import Collection, Generator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from tempfile import TemporaryFile

import numpy as np

from latentia.data.chunked.chunk import Roles
from latentia.data.chunked.lazy import Spool
from latentia.data.chunked.scanning import Scan
from latentia.data.chunked.summary import ColumnSummary
from latentia.data.chunked.tallied import Tallies
from latentia.data.source import source_of, with_source
from latentia.messages import SettingsError, speaking_of
from latentia.messages.context import Progress
from latentia.messages.stops import accepting
from latentia.models.chunked.coding import summary_of
from latentia.study.chunked.coding import CodedTable
from latentia.study.chunked.exclusions import judged_variables
from latentia.study.chunked.sample import SampleInChunks
from latentia.study.exclusions import check_first_chunk
from latentia.study.preparation import Prepared
from latentia.study.records import Pilot
from latentia.study.registry import study_class
from latentia.study.results import Results
from latentia.study.roles import naming_all_codes
from latentia.study.scoring import real_codes
from latentia.study.settings import Settings
from latentia.study.study_file import stated_entries
from latentia.study.variables import frequency_in, variables_of


def require_chunkable(settings: Settings, typed: Collection[str]) -> None:
    """Refuse what needs all rows in memory. ``typed`` settings count even at their defaults."""
    if not settings.works_in_chunks():
        raise SettingsError("large-analysis", analysis=settings.analysis)
    if refused := settings.beyond_chunks(typed):
        raise SettingsError("large-option", options=refused)


def run(table: Scan, settings: Settings, progress: Progress) -> Results:
    """The results hold no rows, so their ``scores`` and ``variables`` are empty."""
    with accepting(settings.accept) as passed, speaking_of(settings.analysis):
        results = _results(table, settings, progress)
    return results.accepting(passed)


def _results(table: Scan, settings: Settings, progress: Progress) -> Results:
    study, named = study_class(settings.analysis), named_header(table, settings)
    judged = [name for rule in settings.exclude for name in judged_variables(named.table, rule)]
    items = _with_scales(named)
    chosen = study.roles_of(named)
    counts, weights = (name and named.one(name) for name in (settings.frequency, settings.weights))
    predictors, outcomes = (chosen.get(role, []) for role in ("predictors", "outcomes"))
    roles = Roles(chosen["indicators"], predictors, counts, weights, True, outcomes)
    with _surveyed(table, named, roles, judged, items) as (sample, summary):
        prepared, used = sample.prepared, sample.used
        model, record = study.in_chunks(summary, prepared, settings, progress)
    census, size = summary.census, len(roles.indicators)
    values = (tally.values for tally in census.tallies)
    keep = real_codes(settings.keep, values, summary.centre, summary.spread)
    model.recipe_ = model.recipe_.stating(keep=keep)

    # The analysis may have dropped a variable that is made of the indicators.
    chosen = {role: list(getattr(summary.roles, role, names)) for role, names in chosen.items()}
    results = prepared.results(record, chosen, np.zeros((len(used), 1)), used, model=model)
    missing_share = float(1 - census.moments.rows[:size].mean() / census.used)
    return replace(
        results,
        findings=[*sample.scale_findings, *results.findings],
        analysed=replace(
            sample.counted(results.analysed, census.used), missing_share=missing_share
        ),
        chunked=Pilot(len(summary.pilot.weights), summary.whole),
        included=sample.included if settings.exclude else None,
    )


def named_header(table: Scan, settings: Settings) -> Prepared:
    """The header under the variables' names. A reverse key's limits may come from the answers."""
    entries = [entry.having(reverse=False) for entry in stated_entries(settings, table.header)]
    naming = settings.with_codebook(entries)
    return Prepared(table.header, variables_of(table.header, naming), settings)


def _with_scales(named: Prepared) -> list[str]:
    """Add the scales to the header, and return their items."""
    items = []
    for scale in named.settings.scales:
        items += named.select(scale.items)
        table = named.table.assign(**{scale.name: np.nan})
        named.variables.table = with_source(table, source_of(named.table))
    return items


@contextmanager
def _surveyed(
    table: Scan, named: Prepared, roles: Roles, judged: Sequence[str], items: Sequence[str]
) -> Generator[tuple[SampleInChunks, ColumnSummary]]:
    """The sample with its prepared stand-in, and all its rows once coded."""
    book, settings = named.variables.codebook, named.settings
    answers = [name for name in (*roles.indicators, *items) if name in book.entries]
    read = *roles.variables, *roles.weights, *items, *judged
    columns = [book.entries[name].column for name in read if name in book.entries]
    frequency = partial(frequency_in, settings=settings)
    tallies = Tallies(table, list(dict.fromkeys([*columns, *book.stated])), frequency)
    if not (settings.frequency or settings.exclude):
        check_first_chunk(table, book, answers)
    with ExitStack() as stack:
        with TemporaryFile() as file:
            stretches = Spool(file, tallies.read(), map, table.progress)
            sample = SampleInChunks(tallies, stretches, settings)
            sample.exclude()
            if settings.exclude and not settings.frequency:
                check_first_chunk(table, book, answers, sample.included)
            stack.enter_context(_naming_all_codes(tallies, settings))
            sample.prepare(roles)
            with tallies.locating(sample.prepared.variables.codebook):
                study_class(settings.analysis).treat(sample.prepared, roles, sample.used)
            rows = CodedTable(table, stretches, sample.coding, sample.included)
            summary = stack.enter_context(summary_of(rows, roles))
        summary.census = summary.census._replace(empty=sample.counts.empty)
        yield sample, summary


def _naming_all_codes(tallies: Tallies, settings: Settings) -> AbstractContextManager[None]:
    """The stand-in's rows are nobody's, so no rule can be applied to them again."""
    cells, people, _, included = tallies.stand_in()
    cells = with_source(cells[included].reindex(cells.index), source_of(cells))
    return naming_all_codes(cells, settings.model_copy(update={"exclude": []}), people)
