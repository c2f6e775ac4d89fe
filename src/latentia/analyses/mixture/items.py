"""The indicators of latent classes, with how many people gave each answer."""

from collections.abc import Collection, Sequence

import numpy as np

from latentia.analyses.mixture.results import ClassIndicator
from latentia.data.chunked.arrays import total
from latentia.engine.protocols import Floats
from latentia.inference.design import Design
from latentia.models.indicators import Indicators
from latentia.models.mixture.kinds import OPTIONS
from latentia.study.preparation import Prepared


def listed_kinds(prepared: Prepared) -> dict[str, list[str]]:
    """The columns that each of the settings that state a kind lists."""
    return {option: prepared.select(getattr(prepared.settings, option)) for option in OPTIONS}


def class_indicators(
    prepared: Prepared, data: Indicators, values: Floats, design: Design, stated: Collection[str]
) -> list[ClassIndicator]:
    """``values`` are the coded answers in the rows of the ``design``. The user gave the kinds of
    the ``stated`` indicators."""
    levels = [prepared.level_labels(name, data.levels.get(name, ())) for name in data.names]
    sums = total(_answers, values, design.frequency, design.weights, list(map(len, levels)))
    items = []
    for name, kind, labels, (people, weights) in zip(
        data.names, data.kinds, levels, sums, strict=True
    ):
        n, *counts = map(round, people)
        weighted = weights[1:].tolist() if prepared.settings.weights else None
        items.append(ClassIndicator(name, kind, name in stated, n, labels, counts, weighted))
    return items


def _answers(
    values: Floats, frequency: Floats, weights: Floats, levels: Sequence[int]
) -> tuple[Floats, ...]:
    """For each column, the people and their weights: of any answer, and of each category."""
    both = np.array([frequency, weights])
    return tuple(
        both @ np.column_stack([~np.isnan(answers), answers[:, None] == np.arange(count)])
        for answers, count in zip(values.T, levels, strict=True)
    )
