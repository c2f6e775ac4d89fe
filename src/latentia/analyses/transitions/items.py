"""The items of a study of transitions: their kinds, their coding, and what to call them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from string import digits

import numpy as np

from latentia.analyses.mixture.items import class_indicators
from latentia.analyses.mixture.results import ClassIndicator
from latentia.analyses.transitions.settings import TransitionSettings
from latentia.analyses.waves.layout import require_order, wave_columns
from latentia.engine.chain import stack
from latentia.messages import DataError
from latentia.models.indicators import Kind
from latentia.models.longitudinal.transitions.panel import (
    KINDS,
    Panel,
    common_ends,
    item_kinds,
    panel_of,
    require_waves,
)
from latentia.study.preparation import Prepared

# What is left of a wave's mark on either side, once its number is gone.
_BEFORE = re.compile(r"(?i)[\s_.\-(（]*(?:t|w|wave|time|第)?$")
_AFTER = re.compile(r"^[\s_.\-)）]*(?:次|轮|波)?[\s_.\-)）]*")


def prepared_panel(
    prepared: Prepared, settings: TransitionSettings, listed: Sequence[Sequence[str]]
) -> Panel:
    """``listed`` has each wave's columns, or the one list that all visits share."""
    if listed[1:] or not prepared.visits:
        require_waves(listed)
        require_order([wave[0] for wave in listed], has_times=True)
    kinds = _kinds(prepared, settings, listed)
    waves = wave_columns(prepared, listed)
    require_waves(waves)
    names = [name for wave in waves for name in wave]
    if not (answered := prepared.table[names].notna().any(axis=1).to_numpy()).any():
        raise DataError("empty-column", column=names[0])
    design, weights = prepared.weighed(answered)
    panel, findings = panel_of(list(map(prepared.columns, waves)), weights, kinds, settings.keep)
    prepared.findings += findings
    return panel.weighed(weights, design)


def _kinds(
    prepared: Prepared, settings: TransitionSettings, listed: Sequence[Sequence[str]]
) -> list[Kind]:
    """A scale's total is a score, however few values it takes."""
    variables, rows = prepared.variables, prepared.included
    is_made = any(name not in variables.codebook.entries for name in listed[0])
    columns = list(map(prepared.columns, listed))
    kinds = item_kinds(columns, rows, settings.treat_as)
    if is_made and not settings.treat_as and "continuous" not in kinds:
        kinds = [KINDS["categories" if name in variables.used else "scores"] for name in listed[0]]
    for kind, names in zip(kinds, zip(*listed, strict=True), strict=True):
        if kind == "nominal":
            variables.use_as_categories(names, rows)
            continue
        variables.use_as_numbers(names)
        if kind != "continuous":
            variables.treated |= dict.fromkeys(names, "ordered" if kind == "ordinal" else "counts")
    return kinds


def item_names(prepared: Prepared, panel: Panel) -> list[str]:
    """What an item's waves have in common, if that tells the items apart."""
    if prepared.spread_variables:
        return list(prepared.spread_variables)
    entries = prepared.variables.codebook.entries
    labels = {name: entry.label for name, entry in entries.items() if entry.label}
    for called in labels, {}:
        names = [_shared(item, called) for item in zip(*panel.waves, strict=True)]
        if all(names) and len(set(names)) == len(names):
            return names
    return list(panel.waves[0])


def described_items(prepared: Prepared, panel: Panel, is_stated: bool) -> list[ClassIndicator]:
    """A person counts once for each wave."""
    assert panel.design is not None
    stacked, waves = panel.stacked, len(panel.waves)
    sources = dict(zip(stacked.names, prepared.spread_variables or stacked.names, strict=True))
    levels = {sources[name]: levels for name, levels in stacked.levels.items()}
    data = replace(stacked, names=list(sources.values()), levels=levels)
    answers = stack(panel.values[panel.used], waves)
    design = panel.design.take(np.tile(np.arange(len(answers) // waves), waves))
    items = class_indicators(prepared, data, answers, design, data.names if is_stated else ())
    names = item_names(prepared, panel)
    return [item._replace(name=name) for item, name in zip(items, names, strict=True)]


def _shared(names: Sequence[str], labels: Mapping[str, str]) -> str:
    texts = [labels.get(name, name) for name in names]
    if len(set(texts)) == 1:
        return texts[0]
    head, middles, tail = common_ends(texts)
    if not all(map(str.isdecimal, middles)):  # whole words alone, or "pre" and "post" share a p
        head, tail = re.sub(r"[A-Za-z]+$", "", head), re.sub(r"^[A-Za-z]+", "", tail)
        return " ".join(filter(None, (head.strip(" _.-(（"), tail.strip(" _.-)）"))))
    head, tail = head.rstrip(digits), tail.lstrip(digits)
    marked = _BEFORE.search(head)
    # In "test1" the t belongs to the word, and in "mood_t1" or "moodT1" to the wave.
    is_word = marked and marked[0].isalpha() and marked[0].islower() and marked.start()
    head = head if is_word or not marked else head[: marked.start()]
    return " ".join(filter(None, (head, _AFTER.sub("", tail))))
