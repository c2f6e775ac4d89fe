"""Factor scores as variables of a project's other analyses: the setting ``factor_scores``."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from latentia.app.jobs import Conclusion
from latentia.data.codebook.entry import listed
from latentia.messages import SettingsError
from latentia.messages.stops import accepting
from latentia.study.file_weight import with_file_weight
from latentia.study.options import Option
from latentia.study.preparation import prepare
from latentia.study.settings import Settings

KEY = "factor_scores"
TOLERANCE = 0.005  # in standard deviations, which is what two searches for one optimum leave

Factors = Mapping[str, Any]  # one entry of the setting


def names_of(entries: Iterable[Factors]) -> list[str]:
    return [name for entry in entries for name in entry["markers"]]


def needed(entries: Sequence[Factors], variables: Iterable[str]) -> list[Factors]:
    wanted, used = set(variables), []
    for entry in reversed(entries):  # a later one may be made of an earlier one's scores
        if not wanted.isdisjoint(entry["markers"]):
            used.insert(0, entry)
            wanted.update(entry["items"])
    return used


def with_used_scores(values: Mapping[str, Any], options: Iterable[Option]) -> dict[str, Any]:
    """Factor scores that an analysis does not use are no part of it, and cannot make it stale."""
    chosen = [values.get(o.key) or [] for o in options if o.kind in ("column", "columns", "scores")]
    used = needed(values.get(KEY, []), (name for one in chosen for name in listed(one)))
    rest = {key: value for key, value in values.items() if key != KEY}
    return rest | {KEY: used} if used else rest


def restored(earlier: Sequence[Factors], now: Sequence[Factors]) -> list[Factors]:
    """Going back to ``earlier`` settings keeps the scores that were added since, if they fit in."""
    taken = set(names_of(earlier))
    return [*earlier, *(entry for entry in now if taken.isdisjoint(entry["markers"]))]


def offered_by(found: Conclusion) -> Factors | None:
    """Raises a refusal if the setting cannot repeat this solution."""
    given = found.study.as_variables(found.results)
    return given.model_dump() if given else None


def is_same_solution(one: Factors, other: Factors) -> bool:
    """Whatever the factors are called."""
    first, second = ({**e, "markers": list(e["markers"].values())} for e in (one, other))
    return first == second


def compare(found: Conclusion, settings: Settings, names: Sequence[str]) -> int:
    """Refuse scores other than those that were found, and count the people who would lose one."""
    frame = found.study.prepared.original
    with accepting(settings.accept):
        fed = prepare(frame, with_file_weight(frame, settings)).numbers(names)
    seen = found.results.scores.iloc[:, -len(names) :].to_numpy(float)
    if (np.abs(fed - seen) > TOLERANCE).any():
        raise SettingsError("variables-differ")
    return int((np.isnan(fed) & ~np.isnan(seen)).any(axis=1).sum())
