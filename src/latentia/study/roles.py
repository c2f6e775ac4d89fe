"""Which columns play which part in an analysis."""

from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from latentia.data.arrays import columns_of
from latentia.data.codebook.book import Frequency
from latentia.data.codes import Counts, code_stop, undeclared_codes
from latentia.data.limits import MOST_VARIABLES
from latentia.data.predictors import category_name, refuse_coded_categories
from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.inference.design import Design
from latentia.messages import DataError, LatentiaError, SettingsError
from latentia.study.preparation import Prepared, prepare
from latentia.study.settings import TYPES, Settings


class Groups(NamedTuple):
    """``members`` counts from 0 for the largest group, and is -1 where the group is missing."""

    name: str
    levels: list[str]
    sizes: Floats
    members: Integers


def use_as_groups(prepared: Prepared, name: str, rows: Booleans) -> None:
    """An undeclared 99 among the ``rows`` would pass for a group."""
    prepared.variables.use_as_categories([name], rows)
    columns = columns_of(prepared.table.loc[rows, [name]])
    refuse_coded_categories(columns, prepared.settings.keep, prepared.people[rows])


def known_groups(prepared: Prepared, name: str, used: Booleans, design: Design) -> Groups:
    """The categories of a column among the ``used`` rows."""
    use_as_groups(prepared, name, used)
    given = prepared.table[name][used].astype(object).map(category_name, na_action="ignore")
    sizes = pd.Series(design.frequency).groupby(given.to_numpy()).sum()
    sizes = sizes.sort_values(ascending=False, kind="stable")
    levels = prepared.level_labels(name, list(sizes.index))
    return Groups(name, levels, sizes.to_numpy(), sizes.index.get_indexer(pd.Index(given)))


def resolved(
    prepared: Prepared,
    roles: Sequence[str],
    clashes: Iterable[tuple[str, str]] = (),
    limits: Mapping[str, int] = {},
) -> dict[str, list[str]]:
    """The columns of each of the settings ``roles``.

    Refuses too many in a role, a column in two roles that clash, and one with a type but no role.
    """
    named = {key: prepared.select(getattr(prepared.settings, key)) for key in (*roles, *TYPES)}
    for role in roles:
        if (count := len(named[role])) > (most := limits.get(role, MOST_VARIABLES)):
            raise SettingsError("too-many-variables", key=role, count=count, most=most)
    for first, second in (*clashes, TYPES):
        if both := [name for name in named[first] if name in named[second]]:
            raise SettingsError("two-roles", column=both[0], first=first, second=second)
    analysed = {name for role in roles for name in named[role]}
    for key in TYPES:
        if idle := [name for name in named[key] if name not in analysed]:
            raise SettingsError("no-role", column=idle[0], key=key, noun=prepared.settings.analysis)
    return {role: named[role] for role in roles}


@contextmanager
def naming_all_codes(
    frame: pd.DataFrame, settings: Settings, frequency: Frequency = None
) -> Generator[None]:
    """Widen a refusal of undeclared codes to every analysed column, so that one rerun will do."""
    try:
        yield
    except DataError as refusal:
        if (first := refusal.finding).code in ("missing-code", "scale-outside-limits"):
            with suppress(LatentiaError):
                bare = settings.model_copy(update={"scales": [], "factor_scores": []})
                prepared = prepare(frame, bare, frequency)
                coded = undeclared_codes(_analysed_numbers(prepared, settings), settings.keep)
                if first.values["column"] in [one.column for one in coded]:
                    whole = code_stop(coded, list(prepared.table.columns)).values
                    wider = whole if first.code == "missing-code" else {"typed": whole["typed"]}
                    refusal.reword(replace(first, values=first.values | wider))
        raise


def _analysed_numbers(prepared: Prepared, settings: Settings) -> dict[str, Counts]:
    selectors = [
        item for made in (*settings.scales, *settings.factor_scores) for item in made.items
    ]
    for key, option in settings.options().items():
        if option.kind in ("scores", "columns") and option.group in ("variables", "relations"):
            selectors += getattr(settings, key) or ()
        elif option.kind == "waves":
            selectors += [name for wave in getattr(settings, key) for name in wave]
    counts = {}
    for selector in selectors:
        with suppress(DataError):  # a scale is no column of the file
            for name, cells in prepared.table[prepared.select([selector])].items():
                if cells.dtype.kind in "iuf":
                    counts[str(name)] = prepared.variables.counts(str(name))
    return counts
