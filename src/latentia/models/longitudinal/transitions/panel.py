"""The same items at several waves, checked and put on one scale."""

from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise, takewhile
from typing import Literal

import numpy as np
import pandas as pd

from latentia.data.arrays import Column, has_answer
from latentia.data.io.cells import is_number
from latentia.data.limits import FEW_VALUES, MOST_PANEL_WAVES
from latentia.data.predictors import category_name, refuse_coded_categories
from latentia.engine.protocols import Booleans, Floats
from latentia.engine.sample import Sample
from latentia.inference.design import Design
from latentia.messages import DataError, Finding, SettingsError
from latentia.messages.stops import stop
from latentia.models.indicators import Indicators, Kind
from latentia.models.mixture.kinds import indicators_of
from latentia.models.mixture.measurement import encode

ItemKind = Literal["scores", "categories", "ordered", "counts"]
KINDS: dict[ItemKind, Kind] = {
    "scores": "continuous",
    "categories": "nominal",
    "ordered": "ordinal",
    "counts": "count",
}
EXPECTED = 15  # people who would have given an answer, if a wave had offered it
OTHER_UNITS = 3  # the ratio of two waves' standard deviations


@dataclass(frozen=True)
class Panel:
    """``stacked`` has all rows of the first wave, then those of the second, and so on."""

    waves: Sequence[Sequence[str]]
    stacked: Indicators
    is_ordered: bool  # whether the answers to every item have an order
    design: Design | None = None  # of the used rows

    @cached_property
    def values(self) -> Floats:
        """A row for each person."""
        return np.hstack(np.split(self.stacked.values, len(self.waves)))

    @property
    def weights(self) -> Floats:
        return self.stacked.weights[: len(self.values)]

    @cached_property
    def used(self) -> Booleans:
        return (self.weights > 0) & has_answer(self.values)

    @property
    def answered(self) -> Booleans:
        """Which waves each of the used rows has."""
        return has_answer(self.stacked.values).reshape(len(self.waves), -1).T[self.used]

    @cached_property
    def rows(self) -> Sample:
        z = np.hstack(
            np.split(self.stacked.scale.standardise(self.stacked.values), len(self.waves))
        )
        return Sample(z[self.used], weights=self.weights[self.used])

    @cached_property
    def sample(self) -> Sample:
        return self.rows.collapsed()

    @property
    def log_jacobian(self) -> float:
        return self.stacked.log_jacobian

    def weighed(self, weights: Floats, design: Design) -> "Panel":
        stacked = self.stacked.reweighted(np.tile(weights, len(self.waves)))
        return replace(self, stacked=stacked, design=design)

    @property
    def side_by_side(self) -> Indicators:
        """All waves' columns, as if each were an indicator of its own."""
        waves = list(map(self.wave, range(len(self.waves))))
        names = [name for wave in self.waves for name in wave]
        levels = {name: levels for wave in waves for name, levels in wave.levels.items()}
        return Indicators(
            names, self.values, self.weights, levels, [*self.stacked.kinds] * len(waves)
        )

    def wave(self, t: int) -> Indicators:
        """One wave on its own."""
        names, stacked = self.waves[t], self.stacked
        own = dict(zip(stacked.names, names, strict=True))
        levels = {own[name]: levels for name, levels in stacked.levels.items()}
        values = np.split(stacked.values, len(self.waves))[t]
        return Indicators(names, values, self.weights * has_answer(values), levels, stacked.kinds)


def require_waves(waves: Sequence[Sequence[str]]) -> None:
    """Each must list the same items in the same order."""
    if not 2 <= len(waves) <= MOST_PANEL_WAVES:
        raise SettingsError("panel-waves", count=len(waves), most=MOST_PANEL_WAVES)
    names = pd.Index([name for wave in waves for name in wave])
    if names.has_duplicates:
        raise SettingsError("panel-twice", column=names[names.duplicated()][0])
    first = common_ends(waves[0] or [""])[1]
    for t, wave in enumerate(waves, 1):
        if len(wave) != len(first) or not wave:
            raise SettingsError("panel-unequal", wave=t, count=len(wave), first=len(first))
        if (stems := common_ends(wave)[1]) != first and sorted(stems) == sorted(first):
            place = next(i for i, stem in enumerate(stems) if stem != first[i])
            raise SettingsError("panel-order", wave=t, column=wave[place], first=waves[0][place])
    _refuse_stray_column(waves)


def _refuse_stray_column(waves: Sequence[Sequence[str]]) -> None:
    """Where the names of most items number the waves, the other items' must do so alike."""
    items = list(zip(*waves, strict=True))
    marks = [tuple(common_ends(item)[1]) for item in items]
    usual, count = Counter(marks).most_common(1)[0]
    for item, own in zip(items, marks, strict=True):
        if 2 * count > len(items) and own != usual and all(map(str.isdecimal, own + usual)):
            wrong = [t for t, mark in enumerate(own) if mark != usual[t]]
            if len(wrong) < len(own):
                raise SettingsError("panel-stray", wave=wrong[0] + 1, column=item[wrong[0]])


def common_ends(names: Sequence[str]) -> tuple[str, list[str], str]:
    """What all names begin with, what is left of each, and what they all end with."""

    def shared(texts: Sequence[str]) -> int:
        alike = takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))
        return len(list(alike))

    head = shared(names)
    tail = shared([name[head:][::-1] for name in names])
    middles = [name[head : len(name) - tail] for name in names]
    return names[0][:head], middles, names[0][len(names[0]) - tail :]


def panel_of(
    waves: Sequence[Sequence[Column]],
    weights: Floats,
    kinds: Sequence[Kind],
    keep: Collection[float],
) -> tuple[Panel, list[Finding]]:
    """Code each item alike at all waves. Also returns the warnings about the columns."""
    names = [[column.name for column in wave] for wave in waves]
    items = [_stacked(columns) for columns in zip(*waves, strict=True)]
    for wave in waves:  # so that a refusal names the right column and row
        for column, kind in zip(wave, kinds, strict=True):
            if kind in ("nominal", "ordinal"):
                refuse_coded_categories([column], keep, weights, indicators=True)
            else:
                blanked = column._replace(values=np.where(weights > 0, column.values, np.nan))
                encode([column.name], {}, [kind], [blanked])
    stated = dict(zip(names[0], kinds, strict=True))
    stacked = indicators_of(items, np.tile(weights, len(waves)), stated, keep)
    unordered = (stacked.levels.get(item.name, ()) for item in items if not item.order)
    panel = Panel(names, stacked, all(len(u) < 3 or all(map(is_number, u)) for u in unordered))
    findings = []
    for t, wave in enumerate(map(panel.wave, range(len(waves)))):
        if not (given := ~np.isnan(wave.values[wave.used]).all(axis=0)).all():
            raise DataError("empty-column", column=names[t][given.argmin()])
        findings += wave.screen(False, keep)
    _require_one_coding(panel)
    _refuse_copies(panel)
    if empty := int(((weights > 0) & ~panel.used).sum()):
        findings.append(Finding("empty-rows", {"count": empty}))
    return panel, findings


def _stacked(columns: Sequence[Column]) -> Column:
    """One item's waves, under the name of the first."""
    if all(column.kind == "number" for column in columns):
        return columns[0]._replace(values=np.concatenate([column.values for column in columns]))
    cells = np.concatenate([column.values.astype(object) for column in columns])
    cells[pd.isna(cells)] = None
    return Column(columns[0].name, cells, "category", _common_order(columns))


def _common_order(columns: Sequence[Column]) -> tuple[str, ...]:
    """Of the answers at all waves, though a rare one may be given at only some."""
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for column in columns:
        order = list(map(category_name, column.order))
        for place, answer in enumerate(order):
            sorter.add(answer, *order[:place])
    with suppress(CycleError):
        if all(column.order for column in columns):
            return tuple(sorter.static_order())
    return ()


def item_kinds(
    waves: Sequence[Sequence[Column]], rows: Booleans, treat_as: ItemKind | None
) -> list[Kind]:
    """Ratings are categories, unless other items are scores. Words and two answers always are."""
    if treat_as:
        return [KINDS[treat_as]] * len(waves[0])
    words, counts, few = [], [], []
    for item in zip(*waves, strict=True):
        answers = pd.Series(np.concatenate([c.values[rows].astype(object) for c in item])).dropna()
        values = pd.to_numeric(answers, errors="coerce")
        words.append(values.isna().mean() > 0.5)
        counts.append(values.nunique())
        few.append(words[-1] or (counts[-1] <= FEW_VALUES and not (values % 1 > 0).any()))
    return [
        "nominal" if all(few) or is_worded or count <= 2 else "continuous"
        for is_worded, count in zip(words, counts, strict=True)
    ]


def _refuse_copies(panel: Panel) -> None:
    """A wave that was pasted twice would pass for one at which nobody changed."""
    waves = np.split(panel.values[panel.used], len(panel.waves), axis=1)
    for t, (before, after) in enumerate(pairwise(waves)):
        if np.array_equal(before, after, equal_nan=True):
            raise DataError("panel-copy", first=t + 1, second=t + 2)


def _require_one_coding(panel: Panel) -> None:
    """A wave that was coded in another way would pass for one at which everybody changed."""
    stacked, people = panel.stacked, panel.weights * panel.used
    for i, name in enumerate(stacked.names):
        waves = stacked.values[:, i].reshape(len(panel.waves), -1)
        levels = np.unique(waves[:, panel.used][~np.isnan(waves[:, panel.used])])
        pair = None
        if name in stacked.levels or len(levels) <= FEW_VALUES:
            counts = (waves[:, None] == levels[:, None]) @ people
            expected = (
                counts / counts.sum(axis=1, keepdims=True) * counts.sum(axis=1)[:, None, None]
            )
            lacks = ((counts[:, None] == 0) & (expected >= EXPECTED)).any(axis=2)
            pair = np.argwhere(lacks & lacks.T)
        elif stacked.kinds[i] == "continuous":
            low, high = np.nanquantile(waves[:, panel.used], [0.05, 0.95], axis=1)
            spread = np.nanstd(waves[:, panel.used], axis=1)
            apart = (low > high[:, None]) | (spread > OTHER_UNITS * spread[:, None])
            pair = np.argwhere(apart | apart.T)
        if pair is not None and len(pair):
            first, second = (panel.waves[t][i] for t in pair[0])
            stop(DataError("panel-recoded", column=second, first=first))
