"""A fitted factor model on its own, without its data."""

import numpy as np

from latentia.analyses.factors.report.loadings import MOST_DRAWN, Loadings
from latentia.analyses.factors.report.number import index_cells
from latentia.analyses.factors.solution import describe_solution
from latentia.document.blocks import Block, Cell, Document, Figure, Table, fixed, percent
from latentia.document.cells import headers, suited
from latentia.document.charts import HeatMap, LineChart, Panels, Series
from latentia.messages import Language
from latentia.messages.marks import symbols
from latentia.models.factor.base import LinearFactors
from latentia.models.factor.factor_analysis import FactorAnalysis
from latentia.models.factor.factor_mixture import FactorMixture, SelectionRow
from latentia.study.report.view import Words


def factors_model_document(model: LinearFactors | FactorMixture, lang: Language = "en") -> Document:
    say = Words(lang, "factors")
    own, size = say.under("report-factors"), say("n", n=round(model.n_samples_))
    cells = {"LL": fixed(model.loglik_), "AIC": fixed(model.aic_), "BIC": fixed(model.bic_)}
    if isinstance(model, FactorAnalysis):
        indices = model.fit_indices_
        cells |= {"χ²": fixed(indices.chi_square), "df": fixed(indices.df, 0)}
        cells |= index_cells(indices)
    header = [own("count"), say("parameters"), *headers(*cells)]
    row = [model.n_factors_, model.n_parameters_, *cells.values()]
    blocks: list[Block] = [Table("fit", own("fit"), header, [row], size)]
    if isinstance(model, FactorMixture):
        blocks, title = blocks + _mixture(model, say, own, size), "title-mixture"
    else:
        standardised, given = isinstance(model, FactorAnalysis), model.recipe_.factor_names
        solution, title = describe_solution(model), "title" if standardised else "title-ppca"
        labels = model.recipe_.labels(model.indicators_)
        blocks += Loadings(solution, labels, given, own, size, 0, standardised).blocks()
    blocks += say.warnings(model.findings_)
    return Document(own(title), "", lang, blocks)


def _mixture(model: FactorMixture, say: Words, own: Words, size: str) -> list[Block]:
    names = [
        own("plane", number=number, share=str(percent(share)))
        for number, share in enumerate(model.weights_, 1)
    ]
    factors = [own("factor", number=k + 1) for k in range(model.n_factors_)]
    (centre, spread), labels, blocks = model.marginals(), model.indicators_, []
    if len(model.selection_) > 1:
        fits = [SelectionRow(**row) for row in model.selection_]
        rows: list[list[Cell]] = [
            [fit.k, fit.factors, fit.n_parameters, fixed(fit.loglik), fixed(fit.bic)]
            for fit in fits
        ]
        chosen = model.n_components_, model.n_factors_
        best = [(fit.k, fit.factors) for fit in fits].index(chosen)
        header = [*own.each("planes", "count"), say("parameters"), "LL", "BIC"]
        blocks.append(Table("selection", own("selection"), header, rows, size, (), [best]))

    rows = []
    planes = zip(names, model.means_, model.loadings_, model.uniquenesses_, strict=True)
    for name, means, loadings, noise in planes:
        for i, label in enumerate(labels):
            cells = map(suited(spread[i], 3), [means[i], *loadings[i]])
            rows.append(["" if i else name, label, *cells, suited(noise[i], 3)(noise[i])])
    header = ["", own("item"), symbols("M"), *factors, own("noise")]
    note = own.prose(size, own("raw-note"))
    blocks.append(Table("loadings", own("planes-title"), header, rows, note, text_columns=2))

    shown = slice(MOST_DRAWN)
    series = list(map(Series, names, ((model.means_ - centre) / spread)[:, shown]))
    means = LineChart(labels[shown], series, y_label=say("z-mean"), zero_line=True)
    scaled = (model.loadings_ / spread[:, None])[:, shown]
    limits = -np.abs(scaled).max(), np.abs(scaled).max()
    legend = own("loading")
    maps = [
        HeatMap(factors, labels[shown], plane, value_label=legend, limits=limits, title=name)
        for name, plane in zip(names, scaled, strict=True)
    ]
    note = own("first-drawn", count=MOST_DRAWN) if len(labels) > MOST_DRAWN else ""
    return [
        *blocks,
        Figure("factors", own("planes-means"), means, note),
        Figure("local-loadings", own("planes-loadings"), Panels(maps), note),
    ]
