"""From the columns that the user named to one for each item and wave."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from typing import cast

import numpy as np
import pandas as pd

from latentia.analyses.waves.settings import WaveSettings
from latentia.data.arrays import numbers
from latentia.data.codebook.coding import is_plain
from latentia.data.io.joining import FILES, row_name
from latentia.data.predictors import refuse_coded_categories
from latentia.data.screening import screen_together
from latentia.data.visits import Visits, in_turn
from latentia.messages import DataError, Finding, SettingsError
from latentia.messages.stops import stop
from latentia.models.recipe import VisitRecipe
from latentia.study.preparation import Prepared
from latentia.study.sample.visits import WaveColumns
from latentia.study.settings import TYPES

FEWEST_MATCHED, USUALLY_MATCHED = 0.2, 0.85  # of a wave's people, who are also at some other wave
_NUMBER = re.compile(r"\d+")


def refuse_types(prepared: Prepared, names: Sequence[str]) -> None:
    """One setting gives the kind of all waves."""
    for key in TYPES:
        typed = prepared.select(getattr(prepared.settings, key))
        if both := [name for name in typed if name in names]:
            raise SettingsError("wave-typed", column=both[0], key=key)


def require_order(names: Sequence[str], has_times: bool) -> None:
    """Stop where names that differ in one number contradict the order or the equal spacing."""
    if len({_NUMBER.sub("0", name) for name in names}) > 1:
        return
    places = zip(*(map(int, _NUMBER.findall(name)) for name in names), strict=True)
    if len(varying := [numbers for numbers in places if len(set(numbers)) > 1]) != 1:
        return
    steps = np.diff(numbers := varying[0])
    if (steps < 0).any():
        wanted = [name for _, name in sorted(zip(numbers, names, strict=True))]
        evidence = {"column": names[int(np.argmax(steps < 0)) + 1], "columns": wanted}
        stop(SettingsError("wave-order", **evidence))
    elif len(set(steps)) > 1 and not has_times:
        typed = " ".join(str(number - numbers[0]) for number in numbers)
        raise SettingsError("wave-spacing", columns=list(names), typed=typed)


def take_visits(
    prepared: Prepared, roles: Mapping[str, Sequence[str]], most: int, own_times: bool = False
) -> None:
    """If the rows are visits, gather each person's background on their first row.

    With ``own_times``, numbers that few people share are each person's own times.
    """
    settings = cast(WaveSettings, prepared.settings)
    if not settings.id:
        return
    files = prepared.original.attrs.get(FILES, {})
    if not (settings.time or files):
        raise SettingsError("join-not-here")
    identifier, time = prepared.one(settings.id), prepared.one(settings.time or files["column"])
    for role, names in roles.items():
        for key, name in {"id": identifier, "time": time}.items():
            if name in names:
                raise SettingsError("two-roles", column=name, first=role, second=key)
    ids, when = prepared.variables.as_typed(identifier), _occasions(prepared, time)
    rows = prepared.included & prepared.original.notna().any(axis=1).to_numpy()
    if ranked := own_times and when.dtype.kind in "iuf" and when[rows].notna().any():
        numbered = in_turn(ids, when, rows)
        ranked = when[rows].nunique() > min(most, 2 * numbered.max())
        when = numbered if ranked else when
    if (count := when[rows].nunique()) > most:
        raise DataError("visit-many", column=time, count=count, most=most)
    visits = Visits.of(ids, when, rows, row_name=partial(row_name, prepared.original))
    prepared.findings += _unmatched(visits, identifier)
    _require_whole_scales(prepared, visits)
    recipe = VisitRecipe(str(ids.name), str(when.name), visits.labels, bool(files), bool(ranked))
    prepared.waves = WaveColumns(prepared.variables, visits, recipe)
    background = {name: role for role in roles if role != "indicators" for name in roles[role]}
    for name in dict.fromkeys([*background, *prepared.design_columns]):
        _, count, wave = prepared.gather(name, latest=background.get(name) == "outcomes")
        if count:
            code = "visit-changes" if wave else "visit-slips"
            prepared.findings.append(Finding(code, {"column": name, "count": count, "wave": wave}))


def _occasions(prepared: Prepared, time: str) -> pd.Series:
    """As they were typed, and in the order of any scores that their words were given."""
    cells, scores = prepared.variables.as_typed(time), prepared.table[time]
    if is_plain(cells) or not is_plain(scores):
        return cells
    order = cells[scores.dropna().sort_values().index].unique()
    return cells.astype(pd.CategoricalDtype(order, ordered=True))


def wave_columns(prepared: Prepared, listed: Sequence[Sequence[str]]) -> list[list[str]]:
    """Each wave's columns. Of visits, one list of items stands for all waves."""
    if not prepared.visits:
        return list(map(list, listed))
    if len(listed) == 1:
        _screen_waves(prepared, prepared.visits, listed[0])
        return list(map(list, zip(*map(prepared.spread, listed[0]), strict=True)))
    for name in (name for wave in listed for name in wave):
        if prepared.gather(name).differing:
            raise SettingsError("visit-once", column=name)
    return list(map(list, listed))


def _screen_waves(prepared: Prepared, visits: Visits, names: Sequence[str]) -> None:
    """Before they are spread, so that a refusal names the file's own column and row."""
    for column, t in product(prepared.columns(names), range(len(visits.labels))):
        people, keep = prepared.people * (visits.wave == t), prepared.settings.keep
        if prepared.variables.treated.get(column.name) == "categories":
            refuse_coded_categories([column], keep, people, indicators=True)
        else:
            screen_together({column.name: numbers([column])[people > 0, 0]}, keep)


def _unmatched(visits: Visits, identifier: str) -> Iterator[Finding]:
    """Identifiers that are written in another way at one wave would make strangers of everyone."""
    present = visits.rows >= 0
    matched = (present & (present.sum(axis=1) > 1)[:, None]).sum(axis=0).tolist()
    for t, (count, people) in enumerate(zip(matched, present.sum(axis=0).tolist(), strict=True)):
        evidence = {
            "column": identifier,
            "wave": visits.labels[t],
            "count": count,
            "people": people,
        }
        if count < FEWEST_MATCHED * people:
            stop(DataError("visit-unmatched", **evidence))
        elif t and count < USUALLY_MATCHED * people:  # at the first, they may have dropped out
            yield Finding("visit-strangers", evidence)


def _require_whole_scales(prepared: Prepared, visits: Visits) -> None:
    """A scale that lacks an item at one wave is another scale there."""
    for scale, (t, label) in product(prepared.scales, enumerate(visits.labels)):
        rows = (visits.wave == t) & ~np.isnan(scale.values)
        if rows.any() and (absent := np.isnan(scale.keyed[rows]).all(axis=0)).any():
            evidence = {"column": scale.items[absent.argmax()], "scale": scale.name, "wave": label}
            raise DataError("visit-item-absent", **evidence)
