"""The names of classes or factors and the reference class, from one search to the next."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from latentia.app.form import Form
from latentia.messages import Finding
from latentia.study.options import Option
from latentia.study.outlines import Naming, Traits
from latentia.study.registry import settings_class

ALIKE = 0.5  # the root mean square gap, in standard deviations, within which a class is the same


def names_option(analysis: str) -> Option:
    """The setting that takes the names of the classes or factors."""
    return next(one for one in settings_class(analysis).options().values() if one.kind == "names")


def is_named(naming: Form) -> bool:
    return any([*naming.get("class_names", ()), naming.get("reference"), naming.get("cutoff_for")])


def naming_values(analysis: str, naming: Form, named: Naming | None) -> dict[str, Any]:
    """A choice whose control is gone, with the predictors or the cut-off, waits for its return."""
    offered = {"reference": named and named.has_reference, "cutoff_for": named and named.has_cutoff}
    values = {key: naming[key] for key in offered if offered[key] and naming.get(key)}
    if any(names := naming.get("class_names", ())):
        values[names_option(analysis).name] = names
    return values


def carried_over(naming: Form, old: Traits | None, named: Naming) -> tuple[Form, list[Finding]]:
    """Give each name, and each role, to the class that is now most like the one it was for.

    Classes are numbered by size, so a number alone could stand for another class after a search.
    """
    if not old or old == named.traits or not is_named(naming):
        return naming, []
    now, names = _successors(old, named), naming.get("class_names") or [""] * len(old)
    given = {now[c]: name for c, name in enumerate(names, 1) if c in now}
    moved: Form = {"class_names": [given.get(c, "") for c in range(1, len(old) + 1)]}
    marked, reference = (
        list(map(int, naming.get("cutoff_for", ()))),
        int(naming.get("reference") or 1),
    )
    if marked:
        moved["cutoff_for"] = [str(now[c]) for c in marked if c in now]
    if named.has_reference or reference > 1:
        # The first is the default, which the settings leave unsaid.
        moved["reference"] = str(now[reference]) if now.get(reference, 1) > 1 else ""
        marked.append(reference)
    notices = [Finding("app-names-carried")] if now else []
    if lost := [name for c, name in enumerate(names, 1) if name and c not in now]:
        notices.append(Finding("app-names-lost", {"names": lost}))
    if not now.keys() >= set(marked):
        notices.append(Finding("app-roles-lost"))
    return moved, notices


def _successors(old: Traits, named: Naming) -> dict[int, int]:
    """The new number of each class that has one clearly like it, counted from 1."""
    if not (keys := _comparable(old[0], named.traits[0])):
        return {}
    before, now = (np.array([[one[key] for key in keys] for one in t]) for t in (old, named.traits))
    # On the new scale, since a sum may have become a mean, or a z-score.
    stretch = now.std(axis=0) / np.where(before.std(axis=0) > 0, before.std(axis=0), np.inf)
    before = now.mean(axis=0) + stretch * (before - before.mean(axis=0))
    gaps = (before[:, None] - now) / [named.spreads[key] for key in keys]
    distances = np.sqrt(np.mean(np.nan_to_num(gaps) ** 2, axis=-1))
    return {
        c + 1: int(new) + 1
        for c, new in enumerate(distances.argmin(axis=1))
        if distances[:, new].argmin() == c and distances[c, new] < ALIKE
    }


def _comparable(old: Mapping[str, float], new: Mapping[str, float]) -> list[str]:
    """A category, "item=answer", means something else once the item's categories have changed."""
    changed = {key.rpartition("=")[0] for key in old.keys() ^ new.keys()} - {""}
    return [key for key in new if key in old and key.rpartition("=")[0] not in changed]
