"""Classes and probabilities, merged onto the user's own rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from latentia.data.arrays import columns_of, has_answer, numbers
from latentia.data.columns import find_column
from latentia.data.screening import CUSTOMARY_CODES
from latentia.data.source import source_of, with_labels, with_source
from latentia.engine.protocols import Booleans, Floats
from latentia.messages import DataError, Finding, Language, say
from latentia.models.latent_mixture import LatentMixture
from latentia.models.rbf_lpa import RBFLPA
from latentia.study.factor_scores import with_factor_scores
from latentia.study.preparation import scale_findings, with_columns, with_scales
from latentia.study.settings import ScaleSettings

COLUMN = {"profiles": "profile", "classes": "class"}
ENOUGH_TO_SCREEN = 100
FAR = 6.0  # standard deviations from the mean of the people that the model was fitted on


@dataclass(frozen=True)
class Scored:
    """New people with their scores. ``used`` says which of indicators and predictors were found."""

    table: pd.DataFrame
    added: list[str]
    used: list[str]
    counts: list[int]
    names: list[str]
    findings: list[Finding]
    analysis: str = "profiles"


def class_columns(
    probabilities: Floats, rows: Booleans, prefix: str = "", analysis: str = "profiles"
) -> dict[str, Any]:
    """The most probable profile, from 1, and each profile's probability; blank outside ``rows``."""
    spread = np.full((len(rows), probabilities.shape[1]), np.nan)
    spread[rows] = probabilities
    profile = pd.Series(np.nan_to_num(spread).argmax(axis=1) + 1, dtype="Int64").where(rows)
    columns = {f"{prefix}p_{c}": column for c, column in enumerate(spread.T, 1)}
    return {prefix + COLUMN[analysis]: profile} | columns


def scored_table(
    frame: pd.DataFrame,
    scales: dict[str, Floats],
    scores: dict[str, Any],
    names: Sequence[str],
    lang: Language,
    analysis: str = "profiles",
) -> pd.DataFrame:
    """The user's table with ``scales`` and ``scores`` after its last column, labelled for SPSS."""
    shown = {
        float(c): name or say("profile-number", lang, number=c, noun=analysis)
        for c, name in enumerate(names, 1)
    }
    assigned = [prefix + COLUMN[analysis] for prefix in ("", "predicted_", "combined_")]
    added: dict[str, Any] = {}
    for key, column in scores.items():
        added[key] = column
        if key in assigned and any(names):
            added[f"{key}_name"] = column.map(shown)
    frame, _ = with_columns(frame, scales)
    table, given = with_columns(frame, added)
    labels, value_labels = {}, {}
    for key, name in zip(added, given, strict=True):
        if key in assigned:
            value_labels[name], labels[name] = shown, say("score-profile", lang, noun=analysis)
        elif key.startswith("p_"):
            labels[name] = say("score-probability", lang, name=shown[float(key[2:])])
    return with_labels(table, labels, value_labels)


def prepared_anew(
    frame: pd.DataFrame, recipe: dict[str, Any], keep: Sequence[float]
) -> tuple[pd.DataFrame, dict[str, Floats], list[Finding]]:
    """Score those of an analysis's scales whose items the new table has; also return the scores."""
    source = source_of(frame)
    table = with_source(frame.rename(columns=str).reset_index(drop=True), source)
    known, wanted = set(table.columns), []
    for scale in recipe.get("scales", []):
        if scale["name"] not in known and known.issuperset(scale["items"]):
            wanted.append(ScaleSettings(**scale))
            known.add(scale["name"])
    table, scales = with_scales(table, wanted, keep=keep, screen=len(table) >= ENOUGH_TO_SCREEN)
    findings = [*source.findings, *scale_findings(scales)]
    added = {scale.name: scale.values for scale in scales}
    for record in recipe.get("factor_scores", []):
        if known.isdisjoint(record["names"]) and known.issuperset(items := record["items"]):
            usual = np.array(record["centre"]), np.array(record["spread"])
            findings += far_answers(numbers(columns_of(table[items])), items, *usual, keep)
            table = with_factor_scores(table, record)
            added |= {name: table[name].to_numpy() for name in record["names"]}
            known.update(record["names"])
    return table, added, findings


def score_new(
    model: LatentMixture | RBFLPA, frame: pd.DataFrame, keep: Sequence[float], lang: Language
) -> Scored:
    """Score people from the model's indicators, its predictors or both, whichever the table has."""
    recipe = model.recipe_ or {}
    keep = [*keep, *recipe.get("keep", [])]
    table, scales, findings = prepared_anew(frame, recipe, keep)
    profiles = model.profiles_ if isinstance(model, RBFLPA) else model
    predictors = model.network_.coding.names if isinstance(model, RBFLPA) else []
    y_names, x_names = (found_columns(table, names) for names in (profiles.indicators_, predictors))
    if not (y_names or x_names):
        raise DataError("predict-no-columns", columns=[*profiles.indicators_, *predictors][:12])

    scores, used, assign = {}, [], partial(class_columns, analysis=model.analysis)
    if y_names:
        y = _indicators(table, y_names, profiles, recipe.get("standardize"), keep, findings)
        answered = has_answer(y)
        scores |= assign(profiles.evaluate(y)[0][answered], answered)
        used.append("indicators")
    if x_names and isinstance(model, RBFLPA):
        network = model.network_
        x, doubts = network.coding.encode(columns_of(table[x_names]))
        for doubt in doubts:
            if doubt.code == "far-input":
                refuse_codes(doubt, keep)
        findings += doubts
        given, priors = has_answer(x), network.priors(x)
        scores |= assign(priors[given], given, "predicted_")
        expected = np.where(given[:, None], network.expected(x), np.nan)
        if standardisation := recipe.get("standardize"):
            expected = expected * standardisation["spread"] + standardisation["centre"]
        scores |= {
            f"predicted_{n}": v
            for n, v in zip(network.measurement.outputs, expected.T, strict=True)
        }
        if y_names:
            either = answered | given
            scores |= assign(network.evaluate(x, y)[0][either], either, "combined_")
        used.append("predictors")

    names = recipe.get("class_names") or [""] * len(profiles.weights_)
    scored = scored_table(frame, scales, scores, names, lang, model.analysis)
    assigned = next(iter(scores.values())).dropna().to_numpy(int)
    counts = np.bincount(assigned - 1, minlength=len(names)).tolist()
    added = list(scored.columns[frame.shape[1] :])
    return Scored(scored, added, used, counts, names, findings, model.analysis)


def found_columns(table: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """The table's columns for all of ``names``, or none. Having only some is surely a slip."""
    found = {name: find_column(table, name) for name in names}
    if any(found.values()) and not all(found.values()):
        raise DataError("predict-some-columns", columns=[n for n in names if not found[n]])
    return list(filter(None, found.values()))


def _indicators(
    table: pd.DataFrame,
    names: Sequence[str],
    model: LatentMixture,
    standardisation: dict[str, Any] | None,
    keep: Sequence[float],
    findings: list[Finding],
) -> Floats:
    raw, doubts = model.measurement_.encode(columns_of(table[list(names)]))
    findings += doubts
    centre, spread = (
        (standardisation[k] for k in ("centre", "spread")) if standardisation else (0, 1)
    )
    scale, own = model.measurement_.scale, model.measurement_.continuous
    usual = (scale.centre * spread + centre)[own], (scale.spread * spread)[own]
    findings += far_answers(raw[:, own], [names[i] for i in own], *usual, keep)
    return (raw - centre) / spread


def far_answers(
    values: Floats, names: Sequence[str], centre: Floats, spread: Floats, keep: Sequence[float]
) -> list[Finding]:
    """Warn of answers far from those a model was fitted on, and refuse missing-value codes."""
    findings = []
    for name, column, z in zip(names, values.T, ((values - centre) / spread).T, strict=True):
        if len(far := column[np.abs(z) > FAR]):
            evidence = {"column": name, "count": len(far), "values": np.unique(far)[:5].tolist()}
            findings.append(Finding("far-answer", evidence))
            refuse_codes(findings[-1], keep)
    return findings


def refuse_codes(doubt: Finding, keep: Sequence[float]) -> None:
    for value in doubt.values["values"]:
        if value in CUSTOMARY_CODES and value not in keep:
            raise DataError("predict-code", column=doubt.values["column"], value=value)
