"""A variable that is renamed keeps its ticks, scales and rules in every analysis."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from latentia.app.feeding import KEY, Factors, is_same_solution
from latentia.app.form import ROWS, SHARED, Form, analysis_fields
from latentia.app.project import Choices, Project, Run, SharedInputs
from latentia.data.codebook.entry import Entry
from latentia.models.sem.specification.syntax import with_names
from latentia.study.options import Option

Names = Mapping[str, str]  # the new ones, by the old
ASSIGNING = "missing", "item_model"  # whose texts hold such as age=99


def renamed(project: Project, names: Names) -> Project:
    """Results stay as they were made, and are stale."""
    if not names:
        return project
    runs = {key: _run(run, names) for key, run in project.runs.items()}
    form = _form(project.inputs.form, SHARED.values(), names)
    unlisted = _unlisted(project.inputs.unlisted, names)
    return replace(project.with_inputs(form=form, unlisted=unlisted), runs=runs)


def variable_names(old: Sequence[Entry], new: Sequence[Entry]) -> Names:
    """What becomes of the variables' names when one codebook takes the place of another."""
    before, after = (
        {entry.column: entry.variable for entry in entries if "name" in entry.model_fields_set}
        for entries in (old, new)
    )
    # A study file may select a column by a part of its header, and give it the same name.
    unnamed = {name: column for column, name in before.items() if name not in after.values()}
    names = unnamed | {before.get(column, column): name for column, name in after.items()}
    return {was: name for was, name in names.items() if was != name}


def factor_names(old: Sequence[Factors], new: Sequence[Factors]) -> Names:
    """Likewise, for factors that were fed again under other names."""
    same = ((a, b) for a in old for b in new if is_same_solution(a, b))
    pairs = (pair for a, b in same for pair in zip(a["markers"], b["markers"], strict=True))
    return {was: name for was, name in pairs if was != name}


def for_new_search(run: Run, inputs: SharedInputs) -> Choices:
    """Until now, its traits have had the names of the results that they describe."""
    if not run.outcome:
        return run.choices
    old = run.outcome.inputs
    names = variable_names(old.entries, inputs.entries)
    fed = _unlisted(old.unlisted, names).get(KEY, ())
    return _choices(run.choices, {**names, **factor_names(fed, inputs.factor_scores)})


def _run(run: Run, names: Names) -> Run:
    setup = run.setup
    form = _form(setup.form, analysis_fields(setup.analysis).values(), names)
    setup = replace(setup, form=form, unlisted=_unlisted(setup.unlisted, names))
    choices = run.choices if run.outcome else _choices(run.choices, names)
    return replace(run, setup=setup, choices=choices)


def _choices(choices: Choices, names: Names) -> Choices:
    traits = {
        k: [{_trait(key, names): value for key, value in one.items()} for one in classes]
        for k, classes in choices.traits.items()
    }
    return replace(choices, traits=traits)


def _trait(key: str, names: Names) -> str:
    """A variable's name, or name=answer."""
    name, sign, answer = (key, "", "") if key in names else key.rpartition("=")
    return names.get(name, name) + sign + answer


def _form(form: Form, options: Iterable[Option], names: Names) -> Form:
    return form | {one.key: _typed(one, form[one.key], names) for one in options if one.key in form}


def _typed(option: Option, typed: Any, names: Names) -> Any:
    if option.kind in ROWS:
        return [_form(row, ROWS[option.kind], names) for row in typed]
    if option.kind in ("column", "columns", "scores"):
        return _within(typed, names)
    if option.kind == "lines":
        return with_names(typed, names)
    if option.key in ASSIGNING and isinstance(typed, str):
        old = "|".join(map(re.escape, names))
        assigned = rf"(?<![^\s;；,，:：])({old})(?=\s*[=＝:：])"
        return re.sub(assigned, lambda found: names[found[1]], typed)
    return typed


def _unlisted(values: Mapping[str, Any], names: Names) -> dict[str, Any]:
    keys = values.keys() & {KEY, "scales", "indicators", "predictors", "outcomes"}
    return {**values, **{key: _within(values[key], names) for key in keys}}


def _within(value: Any, names: Names) -> Any:
    if isinstance(value, dict):
        return {key: _within(one, names) for key, one in value.items()}
    if isinstance(value, list):
        return [_within(one, names) for one in value]
    return names.get(value, value) if isinstance(value, str) else value
