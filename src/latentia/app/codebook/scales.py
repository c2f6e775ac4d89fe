"""What the scales come to while they are being built, by the code of the report."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from latentia.app.form import ROWS, SHARED, Form, values_of
from latentia.app.project import Project
from latentia.data.keys import opposed_items, reads_items
from latentia.data.scales import Scale
from latentia.messages import Finding, LatentiaError
from latentia.messages.stops import accepting
from latentia.models.factor.reliability import cronbach_alpha
from latentia.study.description import reliability_remark
from latentia.study.preparation import Prepared, add_scales, prepare
from latentia.study.settings import Settings

STOP = "reverse-keys"


class ScaleCheck(NamedTuple):
    """``against`` are the items whose key should be turned, which ``stops`` a run if it is sure.

    Each has what to call it. Of these, the codebook has reversed those that are ``keyed``.
    """

    alpha: float
    n: int
    against: Mapping[str, str]
    keyed: Sequence[str]
    stops: bool
    remark: Finding | None


Checked = ScaleCheck | Finding | None  # or why there is no score, or too few items yet


def unscaled(project: Project) -> Settings:
    """The settings that decide who is counted, and how their answers are read."""
    options = {key: one for key, one in SHARED.items() if key != "scales"}
    return Settings.checked(project.inputs.values(options) | {"analysis": "inspect"})


def check_scales(frame: pd.DataFrame, settings: Settings, rows: Sequence[Form]) -> list[Checked]:
    """A job for the worker. One scale's mistake does not hold up the others."""
    with accepting(settings.accept):
        prepared = prepare(frame, settings)
        prepared.variables.table = prepared.table.copy()  # in one piece, or pandas would warn
        scored = [_scored(prepared, place, row) for place, row in enumerate(rows)]
        prepared.scales = [scale for scale in scored if isinstance(scale, Scale)]
        return [_checked(one, prepared) if isinstance(one, Scale) else one for one in scored]


def _scored(prepared: Prepared, place: int, row: Form) -> Scale | Finding | None:
    if len(row["items"]) < 2:
        return None
    values: dict[str, Any] = {"name": f"#{place + 1}"} | values_of(row, ROWS["scales"])
    try:
        wanted = Settings.checked({"analysis": "inspect", "scales": [values]}).scales
        return add_scales(prepared.variables, wanted)[0]
    except LatentiaError as refusal:
        return (refusal.finding.values.get("problems") or [refusal.finding])[0]


def _checked(scale: Scale, prepared: Prepared) -> ScaleCheck:
    people = prepared.people
    readers = people * reads_items(prepared.scales)
    alpha = cronbach_alpha(scale.keyed, people)
    remark = reliability_remark(scale, alpha.value, people, readers)
    against, stops = opposed_items(scale, readers)
    if remark and remark.code == "unreversed-item":
        remark = None
    elif not stops:
        against = []
    used = prepared.variables.used
    keyed = [item for item in against if item in used and used[item].reverse]
    labels = {item: entry.label for item, entry in used.items() if entry.label}
    called = {item: min(item, labels.get(item, item), key=len) for item in against}
    return ScaleCheck(alpha.value, alpha.n, called, keyed, stops, remark)
