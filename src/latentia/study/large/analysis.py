"""From the file to the results."""

from typing import Any

import numpy as np
import pandas as pd

from latentia.data.chunk import Roles
from latentia.data.scanning import Scan
from latentia.data.screening import CUSTOMARY_CODES
from latentia.data.survey import Survey
from latentia.messages import speaking_of
from latentia.models.large.coding import survey_of
from latentia.study.large import items, mixtures
from latentia.study.mixtures import mixture_roles
from latentia.study.preparation import Prepared
from latentia.study.results import Progress, Results, plain
from latentia.study.scoring import FAR
from latentia.study.settings import MixtureSettings, Settings

ANALYSES: dict[str, Any] = {
    "profiles": mixtures.analyse,
    "classes": mixtures.analyse,
    "factors": items.factors,
    "traits": items.traits,
}


def run(table: Scan, settings: Settings, progress: Progress) -> Results:
    """The results hold no rows, so their ``scores`` and ``variables`` are empty."""
    prepared = Prepared(table.header, table.header, settings, np.zeros(0, bool), [], [])
    if isinstance(settings, MixtureSettings):
        chosen = mixture_roles(prepared, settings)
    else:
        chosen = {"indicators": prepared.select(settings.model_dump()["indicators"])}
    weights = (name and prepared.one(name) for name in (settings.frequency, settings.weights))
    roles = Roles(chosen["indicators"], chosen.get("predictors", []), *weights, whole_people=True)
    with speaking_of(settings.analysis), survey_of(table, roles) as survey:
        prepared.findings += [*table.source.findings, *table.findings.values()]
        model, body = ANALYSES[settings.analysis](survey, prepared, settings, progress)
    model.recipe_ = plain(model.recipe_ | {"keep": sorted({*settings.keep, *_far_codes(survey)})})

    census, size = survey.census, len(roles.indicators)
    head = {"n": round(survey.n), "indicators": roles.indicators}
    record = prepared.record(head | body, chosen, np.zeros((1, 1)), np.ones(1, bool))
    del record["data"]["rows_incomplete"], record["data"]["rows_weightless"]
    record["data"] |= {
        "rows": census.length,
        "rows_used": census.used,
        "missing_share": float(1 - census.moments.rows[:size].mean() / census.used),
    }
    record["chunked"] = {"pilot_rows": len(survey.pilot.weights), "pilot_is_all": survey.whole}
    return Results(record, model, pd.DataFrame(), pd.DataFrame(), prepared.settings)


def _far_codes(survey: Survey) -> set[float]:
    """Extreme scores that passed as real here, which `predict` must not take for codes."""
    return {
        float(value)
        for tally, centre, spread in zip(
            survey.census.tallies, survey.centre, survey.spread, strict=True
        )
        for value in CUSTOMARY_CODES.intersection(tally.values)
        if abs(value - centre) > (FAR - 1) * spread
    }
