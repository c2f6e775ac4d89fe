"""A solution as the setting ``factor_scores``, by which other analyses compute its scores."""

from collections.abc import Collection
from typing import get_args

import numpy as np

from latentia.analyses.factors.report.loadings import loadings_of
from latentia.analyses.factors.results import FactorRecord
from latentia.analyses.factors.settings import FactorSettings
from latentia.messages import SettingsError
from latentia.study.report.view import View
from latentia.study.settings import FactorScoreSettings

# That setting has no such options, and goes by their defaults.
FIXED = "method", "correlations", "scoring", "listwise", "sparsity", "kaiser"
ROTATIONS = get_args(FactorScoreSettings.model_fields["rotation"].annotation)


def as_variables(
    view: View[FactorRecord, FactorSettings], reversed_here: Collection[str]
) -> FactorScoreSettings:
    """Other analyses see the items that were ``reversed_here`` as they were answered.

    That only changes the signs of their loadings, so each marker must load positively unreversed.
    """
    settings, items = view.settings, view.record.indicators
    rotation = settings.turn if view.record.chosen > 1 else ROTATIONS[0]
    changed = [*filter(settings.changes, FIXED), *([] if rotation in ROTATIONS else ["rotation"])]
    if changed:
        raise SettingsError("variables-other-method", key=changed[0])
    signs = np.where([item in reversed_here for item in items], -1, 1)
    loadings, markers = view.record.solution.loadings * signs[:, None], {}
    for factor, name in enumerate(loadings_of(view).names):
        own = np.where(abs(loadings).argmax(axis=1) == factor, loadings[:, factor], 0)
        if name in markers:
            raise SettingsError("factors-same-names")
        if own.max() <= 0:
            raise SettingsError("variables-no-marker", name=name)
        markers[name] = items[int(own.argmax())]
    return FactorScoreSettings.model_validate(
        {"items": items, "markers": markers, "rotation": rotation}
    )
