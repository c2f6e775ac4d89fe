"""Profiles or classes, merged onto the user's own rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from latentia.analyses.mixture.rbf_lpa.contributions import add_contributions
from latentia.data.arrays import columns_of, has_answer, numbers
from latentia.engine.protocols import Booleans, Floats
from latentia.messages import DataError, Language, say
from latentia.models.indicators import Standardisation
from latentia.models.mixture.base import LatentMixture
from latentia.models.rbf_lpa.estimator import RBFLPA
from latentia.study.report.view import Words
from latentia.study.scoring import NewPeople, ScoreSheet, Scoring, far_answers, refuse_codes


class ClassColumns:
    """Adds assignments to a sheet. A class without a name has "" in ``names``."""

    def __init__(
        self, sheet: ScoreSheet, names: Sequence[str], analysis: str, lang: Language
    ) -> None:
        self.sheet, self.analysis, self.lang = sheet, analysis, lang
        self.named, self.names = any(names), Words(lang, analysis).class_names(names)

    def add(self, probabilities: Floats, rows: Booleans, prefix: str = "") -> None:
        """The most probable class, from 1, and each class's probability; blank outside ``rows``."""
        sheet, column = self.sheet, prefix + ("profile" if self.analysis == "profiles" else "class")
        spread = np.full((len(rows), probabilities.shape[1]), np.nan)
        spread[rows] = probabilities
        assigned = pd.Series(np.nan_to_num(spread).argmax(axis=1) + 1, dtype="Int64").where(rows)
        shown = {float(c): name for c, name in enumerate(self.names, 1)}
        label = say("score-profile", self.lang, noun=self.analysis)
        sheet.value_labels[sheet.add(column, assigned, label)] = shown
        if self.named:
            sheet.add(f"{column}_name", assigned.map(shown))
        for c, (name, values) in enumerate(zip(self.names, spread.T, strict=True), 1):
            label = "" if prefix else say("score-probability", self.lang, name=name)
            sheet.add(f"{prefix}p_{c}", values, label)


def score(model: LatentMixture | RBFLPA, new: NewPeople, lang: Language) -> Scoring:
    """Score people from the model's indicators, its predictors or both, whichever the table has."""
    profiles = model.profiles_ if isinstance(model, RBFLPA) else model
    predictors = model.network_.coding.names if isinstance(model, RBFLPA) else []
    y_names, x_names = new.columns(profiles.indicators_), new.columns(predictors)
    if not (y_names or x_names):
        raise DataError("predict-no-columns", columns=[*profiles.indicators_, *predictors][:12])

    scale, names = model.recipe_.standardize, model.recipe_.class_names
    classes = ClassColumns(new.sheet, names or [""] * len(profiles.weights_), model.analysis, lang)
    by_role: dict[str, Floats] = {}
    if y_names:
        y = _indicators(new, y_names, profiles, scale)
        answered = has_answer(y)
        if further := profiles.further_columns:
            y = np.hstack([y, numbers(columns_of(new.required(further)))])
        by_role["indicators"] = profiles.evaluate(y)[0][answered]
        classes.add(by_role["indicators"], answered)
    if x_names and isinstance(model, RBFLPA):
        trained = model.network_
        x, doubts = trained.coding.encode(columns_of(new.table[x_names]))
        refuse_codes((doubt for doubt in doubts if doubt.code == "far-input"), new.keep)
        new.findings += doubts
        given = has_answer(x)
        by_role["predictors"] = trained.priors(x)[given]
        classes.add(by_role["predictors"], given, "predicted_")
        expected = np.where(given[:, None], trained.expected(x), np.nan)
        expected = scale.restore(expected) if scale else expected
        for name, values in zip(trained.measurement.outputs, expected.T, strict=True):
            new.sheet.add(f"predicted_{name}", values)
        if y_names:
            either = answered | given
            classes.add(trained.evaluate(x, y)[0][either], either, "combined_")
        add_contributions(model, new, x, classes.names, lang)
    return Scoring(list(by_role), classes.names, next(iter(by_role.values())))


def _indicators(
    new: NewPeople, names: list[str], model: LatentMixture, scale: Standardisation | None
) -> Floats:
    raw, doubts = model.measurement_.encode(columns_of(new.table[names]))
    centre, spread = (scale.centre, scale.spread) if scale else (0, 1)
    fitted, scores = model.measurement_.scale, model.measurement_.continuous
    usual = (fitted.centre * spread + centre)[scores], (fitted.spread * spread)[scores]
    far = far_answers(raw[:, scores], [names[i] for i in scores], *usual, new.keep)
    new.findings += doubts + far
    return (raw - centre) / spread
