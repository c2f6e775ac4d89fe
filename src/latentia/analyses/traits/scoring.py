"""Trait scores, merged onto the user's own rows."""

import numpy as np

from latentia.data.arrays import columns_of, has_answer, numbers
from latentia.engine.protocols import Floats
from latentia.messages import Finding, Language, say
from latentia.models.irt.latent_traits import LatentTraits, score_columns
from latentia.study.scoring import NewPeople, ScoreSheet, Scoring, refuse_codes


def add_traits(
    sheet: ScoreSheet, model: LatentTraits, codes: Floats, lang: Language
) -> list[Finding]:
    """Add each trait and its standard error. Count the rows with answers but without a score."""
    traits, errors = model.estimate_traits(codes, model.scoring)
    columns = list(score_columns(traits, errors).items())
    for trait, error in zip(columns[::2], columns[1::2], strict=True):
        name = sheet.add(*trait, say("score-trait", lang, method=model.scoring.upper()))
        sheet.add(*error, say("score-trait-se", lang, column=name))
    count = int((has_answer(codes) & np.isnan(traits).any(axis=1)).sum())
    return [Finding("traits-unscored", {"count": count})] if count else []


def score(model: LatentTraits, new: NewPeople, lang: Language) -> Scoring:
    codes, strays = model.items_.encode(numbers(columns_of(new.required(model.indicators_))))
    refuse_codes(strays, new.keep)
    new.findings += strays + add_traits(new.sheet, model, codes, lang)
    return Scoring(["indicators"])
