"""A fitted model on its own, without its data: the estimates, but no standard errors or tests."""

from collections.abc import Sequence
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from latentia.analyses.mixture.report.charts import (
    legend,
    probability_figure,
    profile_chart,
    rate_figure,
    share_a_scale,
    stacked_legend,
)
from latentia.analyses.mixture.report.links import link_figure
from latentia.data.codebook.coding import value_labels
from latentia.document.blocks import Block, Cell, Document, Figure, Paragraph, Table, bounded, fixed
from latentia.document.cells import suited
from latentia.messages import Language
from latentia.messages.marks import symbols
from latentia.models.mixture.base import LatentMixture
from latentia.models.rbf_lpa.estimator import RBFLPA
from latentia.study.preparation import level_labels
from latentia.study.report.view import Words

if TYPE_CHECKING:
    from latentia.models.longitudinal.transitions.latent_transitions import LatentTransitions

Fitted = LatentMixture | RBFLPA
Rows = Sequence[Sequence[Cell]]


def model_document(model: Fitted, lang: Language = "en") -> Document:
    """The fit, the profiles and the findings of a model."""
    say, measurement = Words(lang, model.analysis), model.measurement_
    blocks = _rbf_lpa_fit(model, say) if isinstance(model, RBFLPA) else [_fit(model, say)]
    if continuous := _continuous(model):
        blocks += _moments(model, say, continuous)
    for key, title, lines in (
        ("probabilities", "model-probabilities", _categories(model, say)),
        ("rates", "rates-title", zip(_counts(model), model.components_.rates.T, strict=True)),
    ):
        if rows := [[label, *(fixed(value, 3) for value in row)] for label, row in lines]:
            blocks.append(_by_class(model, say, key, say(title), rows))
    blocks += _figures(model, say)
    if measurement.edges:
        labels = model.recipe_.labels(measurement.names)
        blocks.append(link_figure(say, measurement.names, labels, measurement.edges))
    blocks += say.warnings(model.findings_)
    title = say("model-title-network" if isinstance(model, RBFLPA) else "model-title")
    return Document(title, "", lang, blocks)


def _figures(model: Fitted, say: Words) -> list[Figure]:
    """One for each kind of indicator."""
    measurement, figures = model.measurement_, []
    names = legend(say, _names(model, say), _stage_one(model).weights_)
    if measurement.levels:
        items = model.recipe_.labels(measurement.levels), _levels(model)
        figures.append(probability_figure(say, *items, names, model.components_.probabilities))
    if continuous := _continuous(model):
        centre, spread = measurement.continuous_scale.centre, measurement.continuous_scale.spread
        raw = share_a_scale(centre, spread)
        means = model.means_ if raw else (model.means_ - centre) / spread
        chart = profile_chart(say, continuous, names, means, raw)
        figures.append(Figure("profiles", say("model-figure"), chart, say("plot-shares")))
    if counts := _counts(model):
        figures.append(rate_figure(say, counts, names, model.components_.rates))
    return figures


def _counts(model: Fitted) -> list[str]:
    return model.recipe_.labels(
        model.measurement_.names[i] for i in model.measurement_.of_kind("count")
    )


def fit_table(model: "LatentMixture | LatentTransitions", say: Words, note: str) -> Table:
    criteria = model.loglik_, model.aic_, model.bic_, model.sabic_
    row = [model.weights_.shape[-1], model.n_parameters_, *map(fixed, criteria)]
    header = [symbols("K"), say("parameters"), "LL", "AIC", "BIC", "aBIC", say("entropy")]
    return Table("fit", say("model-fit-title"), header, [[*row, bounded(model.entropy_, 3)]], note)


def _fit(model: LatentMixture, say: Words) -> Table:
    starts = {key: getattr(model, f"n_{key}_") for key in ("starts", "replicated")}
    return fit_table(model, say, say.prose(_size(model, say), say("model-starts", **starts)))


def _rbf_lpa_fit(model: RBFLPA, say: Words) -> list[Block]:
    penalty = suited(model.penalty_)(model.penalty_)
    units = model.network_.gate.n_units
    row = [model.n_components_, units, penalty, model.n_parameters_, fixed(model.loglik_)]
    header = [symbols("K"), *say.each("model-units", "model-penalty", "model-weights"), "LL"]
    note = say.prose(_size(model, say), say("model-network-note"))
    kept = say("model-kept", predictors=model.kept_) if model.kept_ else say("model-kept-none")
    direct = say("model-direct") if model.direct_effects else None
    return [
        Table("fit", say("model-fit-title"), header, [row], note),
        Paragraph(say.prose(kept, direct)),
    ]


def _moments(model: Fitted, say: Words, labels: list[str]) -> list[Table]:
    """Each row has the decimals that suit its indicator's narrowest profile."""
    narrowest = np.sqrt(model.variances_.min(axis=0))

    def covariance(label: str, i: int, j: int) -> list[Cell]:
        return [label, *map(suited(narrowest[i] * narrowest[j]), model.covariances_[:, i, j])]

    tables: dict[str, Rows] = {
        "means": [
            [label, *map(suited(narrowest[i]), model.means_[:, i])]
            for i, label in enumerate(labels)
        ],
        "variances": [covariance(label, i, i) for i, label in enumerate(labels)],
    }
    if model.covariances != "zero" and len(labels) > 1:
        tables["covariances"] = [
            covariance(say("pair", first=labels[i], second=labels[j]), i, j)
            for i, j in combinations(range(len(labels)), 2)
        ]
    return [_by_class(model, say, key, say(f"{key}-title"), rows) for key, rows in tables.items()]


def _by_class(model: Fitted, say: Words, key: str, title: str, rows: Rows) -> Table:
    names = stacked_legend(_names(model, say), _stage_one(model).weights_)
    return Table(f"profile-{key}", title, [say("indicator"), *names], rows)


def _stage_one(model: Fitted) -> LatentMixture:
    """The model that has shares, since in RBF-LPA they differ from person to person."""
    return model.profiles_ if isinstance(model, RBFLPA) else model


def _size(model: Fitted, say: Words) -> str:
    return say("n", n=round(_stage_one(model).n_samples_))


def _names(model: Fitted, say: Words) -> list[str]:
    given = model.recipe_.class_names or getattr(model, "label_names_", None)
    return say.class_names(given or [""] * len(model.means_))


def _continuous(model: Fitted) -> list[str]:
    return model.recipe_.labels(model.measurement_.names[i] for i in model.measurement_.continuous)


def _categories(model: Fitted, say: Words) -> list[tuple[str, np.ndarray]]:
    """Each category of each categorical indicator, with its probability in every profile."""
    labels, tables = model.recipe_.labels(model.probabilities_), model.probabilities_.values()
    return [
        (say("model-category", variable=variable, level=level), probabilities)
        for variable, levels, table in zip(labels, _levels(model), tables, strict=True)
        for level, probabilities in zip(levels, table.values(), strict=True)
    ]


def _levels(model: Fitted) -> list[list[str]]:
    labels = {entry.variable: value_labels(entry) for entry in model.recipe_.codebook}
    levels = model.measurement_.levels
    return [level_labels(labels.get(name, {}), levels[name]) for name in levels]
