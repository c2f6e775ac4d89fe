"""The items of a trait model, and their standard errors, from all rows."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

import numpy as np
from scipy.linalg import block_diag

from latentia.data.arrays import Column, numbers
from latentia.data.survey import Survey
from latentia.engine.protocols import Floats
from latentia.engine.sample import Rows, Sample
from latentia.families.item_response import ItemResponse
from latentia.inference.trait_information import item_information, item_normal
from latentia.inference.uncertainty import Normal
from latentia.models.large.coding import LookedUp, rows_of
from latentia.models.trait_items import Items


def coded_items(
    survey: Survey,
    models: Mapping[str, str],
    reverse: Collection[str],
    limits: Sequence[float] | None,
) -> tuple[Items, Rows]:
    items, coders = Items([], [], [], []), []
    for j, name in enumerate(survey.names):
        one = Items.learn([name], numbers([survey.stand_in(j)[0]]), models, reverse, limits)
        for field, value in vars(one).items():
            getattr(items, field).extend(value)
        coders.append(LookedUp.of(survey, j, partial(_codes, one)))
    return items, rows_of(survey, coders)


def people_by_answer(survey: Survey, items: Items) -> Sample:
    """A row for each category of each item, weighing as many as chose it."""
    tallies = survey.census.tallies
    own = block_diag(*(np.ones((len(tally.values), 1)) for tally in tallies))
    values = np.concatenate([tally.values for tally in tallies])
    codes = items.encode(np.where(own, values[:, None], np.nan))[0]
    return Sample(codes, weights=np.concatenate([tally.people for tally in tallies]))


def summed_uncertainty(family: ItemResponse, table: Floats, rows: Rows, robust: bool) -> Normal:
    """`item_uncertainty` for independent people, whose information and scores add up."""
    matrix, scatter = rows.summed(partial(_information, family, table))
    return item_normal(family, table, matrix, scatter if robust else None)


def _codes(item: Items, column: Column) -> Floats:
    return item.encode(numbers([column]))[0][:, 0]


def _information(family: ItemResponse, table: Floats, sample: Sample) -> tuple[Floats, Floats]:
    sample = sample.collapsed()
    matrix, scores = item_information(family, table, sample)
    return matrix, scores.T * sample.weights @ scores
