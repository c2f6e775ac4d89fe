"""What no mediation analysis can take."""

from collections.abc import Collection, Sequence
from itertools import combinations

from latentia.data.limits import MOST_IN_SERIES, MOST_MEDIATORS
from latentia.data.scales import Scale
from latentia.messages import SettingsError


def mediator_limit(serial: bool) -> dict[str, int]:
    return {"mediators": MOST_IN_SERIES if serial else MOST_MEDIATORS}


def require_series(mediators: Sequence[str], serial: bool) -> None:
    if serial and len(mediators) < 2:
        raise SettingsError("mediation-one-in-series")


def require_numbers(names: Sequence[str], nominal: Collection[str]) -> None:
    """The product of two paths is an indirect effect only where both are linear."""
    for name in (name for name in names if name in nominal):
        raise SettingsError("mediation-categorical", column=name)


def require_own_items(names: Sequence[str], scales: Sequence[Scale]) -> None:
    """Scores that share an item are related by their making."""
    items = {scale.name: scale.items for scale in scales}

    def sources(name: str) -> set[str]:
        return {name}.union(*map(sources, items.get(name, ())))

    for pair in (pair for pair in combinations(names, 2) if sources(pair[0]) & sources(pair[1])):
        raise SettingsError("mediation-shared-items", columns=list(pair))
