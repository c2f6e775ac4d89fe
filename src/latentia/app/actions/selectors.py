"""A study file may select variables as in ``Q1:Q20``, and the page ticks them one by one."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from latentia.app.actions.base import Call
from latentia.app.feeding import KEY, names_of
from latentia.app.form import LISTS, ROWS, Form, analysis_fields
from latentia.app.project import Project, Run
from latentia.data.columns import select_columns
from latentia.data.source import source_of, with_source
from latentia.messages import DataError
from latentia.study.options import Option
from latentia.study.settings import Settings
from latentia.study.variables import variables_of


async def spelt_out(project: Project, call: Call) -> Project:
    """Once the data are read. Results that came from a file stay as current as they were."""
    if not (table := project.table) or "codebook" in project.inputs.awaited:
        return project
    scales, factors = project.inputs.form.get("scales", []), project.inputs.factor_scores
    made = [scale["name"] for scale in scales] + names_of(factors)
    ticked = {*_ticked([*scales, *factors], ROWS["scales"])}
    for name, run in project.runs.items():
        ticked.update(_ticked([run.setup.form], analysis_fields(name).values()))
    if ticked <= {*made, *(column.name for column in table.columns)}:
        return project

    header = await call(_header, table.frame, table.reading)

    def having(names: Sequence[str]) -> pd.DataFrame:
        return with_source(header.assign(**dict.fromkeys(names, 0)), source_of(header))

    rows = [_spelt(row, ROWS["scales"], having(made[:i])) for i, row in enumerate(scales)]
    inputs = replace(project.inputs, form=project.inputs.form | ({"scales": rows} if rows else {}))

    if factors:  # each may be made of the scales and of the earlier ones
        known = (made[: len(scales)] + names_of(factors[:i]) for i in range(len(factors)))
        fed = [
            _spelt(one, ROWS["scales"], having(n)) for one, n in zip(factors, known, strict=True)
        ]
        inputs = replace(inputs, unlisted={**inputs.unlisted, KEY: fed})

    def spelt(run: Run) -> Run:
        form = _spelt(run.setup.form, analysis_fields(run.setup.analysis).values(), having(made))
        setup, outcome = replace(run.setup, form=form), run.outcome
        if outcome and not outcome.conclusion and not run.is_stale(project.inputs):
            origin = replace(inputs, upload=outcome.inputs.upload)
            outcome = replace(outcome, inputs=origin, setup=setup)
        return replace(run, setup=setup, outcome=outcome)

    return replace(project, inputs=inputs, runs={n: spelt(run) for n, run in project.runs.items()})


def _header(frame: pd.DataFrame, reading: Settings) -> pd.DataFrame:
    table = variables_of(frame, reading).table
    return with_source(table.iloc[:0], source_of(table))


def _ticked(forms: Sequence[Mapping[str, Any]], options: Iterable[Option]) -> Iterable[str]:
    for option in options:
        for typed in (form[option.key] for form in forms if option.key in form):
            if option.kind in LISTS:
                yield from typed
            elif option.kind in ROWS:
                yield from _ticked(typed, ROWS[option.kind])


def _spelt(form: Mapping[str, Any], options: Iterable[Option], header: pd.DataFrame) -> Form:
    form = dict(form)
    for option in (one for one in options if one.key in form):
        if option.kind in LISTS:
            names = (name for one in form[option.key] for name in _selected(one, header))
            form[option.key] = list(dict.fromkeys(names))
        elif option.kind in ROWS:
            form[option.key] = [_spelt(row, ROWS[option.kind], header) for row in form[option.key]]
    return form


def _selected(selector: str, header: pd.DataFrame) -> list[str]:
    """What selects nothing stays, and is refused where it stands."""
    if selector not in header:
        with suppress(DataError):
            return select_columns(header, [selector])
    return [selector]
