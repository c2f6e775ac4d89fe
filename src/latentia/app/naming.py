"""The names of classes or factors and the reference class, from one search to the next."""

from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from latentia.app.form import Form
from latentia.messages import Finding
from latentia.study.options import Option
from latentia.study.outlines import Naming, Traits
from latentia.study.registry import settings_class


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
    if not old or old == named.traits:
        return naming, []
    names = naming.get("class_names") or [""] * len(old)
    if not (shared := sorted(old[0].keys() & named.traits[0].keys())):
        return {}, [Finding("app-names-lost", {"names": list(filter(None, names))})] * any(names)
    before, now = (
        np.array([[one[key] for key in shared] for one in t]) for t in (old, named.traits)
    )
    spread = np.vstack([before, now]).std(axis=0)
    gaps = (now[:, None] - before) / np.where(spread > 0, spread, 1)
    was = linear_sum_assignment(np.nansum(gaps**2, axis=-1))[1].tolist()
    moved: Form = {"class_names": [names[c] for c in was]}
    if marked := naming.get("cutoff_for"):
        moved["cutoff_for"] = [str(new) for new, c in enumerate(was, 1) if str(c + 1) in marked]
    # The first is the default, which the settings leave unsaid.
    if named.has_reference or naming.get("reference"):
        reference = was.index(int(naming.get("reference") or 1) - 1) + 1
        moved["reference"] = str(reference) if reference > 1 else ""
    return moved, [Finding("app-names-carried")] if is_named(naming) or is_named(moved) else []
