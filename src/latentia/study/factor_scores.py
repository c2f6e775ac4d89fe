"""Factor scores as variables of any analysis: a study file's ``[[factor_scores]]``."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import scipy

from latentia.data.arrays import columns_of, has_answer, numbers
from latentia.data.columns import select_columns
from latentia.data.source import source_of, with_source
from latentia.engine.protocols import Floats
from latentia.messages import Finding, SettingsError
from latentia.models.factor.factor_analysis import FactorAnalysis
from latentia.models.factor.items import Items
from latentia.models.factor.scores import bartlett_scores, posterior
from latentia.models.recipe import FactorScoreRecipe
from latentia.study.settings import FactorScoreSettings


def fit_factor_scores(
    table: pd.DataFrame, given: FactorScoreSettings, weights: Floats, keep: Collection[float]
) -> tuple[FactorScoreRecipe, list[Finding]]:
    """Each name's marker item picks its factor, and its sign."""
    names, markers = select_columns(table, given.items), []
    for name, selector in given.markers.items():
        if name in table.columns:
            raise SettingsError("factor-name-taken", name=name)
        selected = select_columns(table, [selector])
        if len(selected) > 1 or selected[0] not in names:
            raise SettingsError("factor-marker", name=name, selector=selector)
        markers.append(names.index(selected[0]))
    items = Items(names, numbers(columns_of(table[names])), weights)
    findings = items.screen(keep)
    model = FactorAnalysis(len(markers), given.rotation).fit_items(items)

    marked = model.loadings_[markers]
    order = scipy.optimize.linear_sum_assignment(-np.abs(marked))[1]
    for name, marker, row, factor in zip(given.markers, markers, marked, order, strict=True):
        if np.abs(row).argmax() != factor:
            raise SettingsError("factor-marker-shared", name=name, column=names[marker])
    shuffle = np.eye(len(order))[:, order] * np.sign(marked[range(len(order)), order])
    recipe = FactorScoreRecipe(
        names=list(given.markers),
        items=names,
        rotation=given.rotation,
        explained=float(model.communalities_.mean()),
        centre=model.mean_,
        spread=model.scale_,
        loadings=model.loadings_ @ shuffle,
        uniquenesses=model.uniquenesses_,
        correlations=shuffle.T @ model.factor_correlations_ @ shuffle,
        unmeasured="blank",
    )
    doubts = [Finding(f.code, f.values | {"scores": recipe.names}) for f in model.findings_]
    return recipe, findings + doubts


def with_factor_scores(table: pd.DataFrame, recipe: FactorScoreRecipe) -> pd.DataFrame:
    """Add a column of regression scores for each factor."""
    values = numbers(columns_of(table[list(recipe.items)]))
    rows = (values - recipe.centre) / recipe.spread
    scores = posterior(rows, recipe.loadings, recipe.uniquenesses, recipe.correlations).means
    if recipe.unmeasured == "blank":
        # Later steps take scores as observed, and would find an average person in a skipped scale.
        scores[np.isnan(bartlett_scores(rows, recipe.loadings, recipe.uniquenesses))] = np.nan
    scores[~has_answer(values)] = np.nan
    added = dict(zip(recipe.names, scores.T, strict=True))
    return with_source(table.assign(**added), source_of(table))
