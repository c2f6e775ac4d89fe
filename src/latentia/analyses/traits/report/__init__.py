"""The order of the sections: in the report, on the terminal, and for a model on its own."""

from dataclasses import replace

from latentia.analyses.traits.number import describe, fit_of
from latentia.analyses.traits.report import checks, items, precision
from latentia.analyses.traits.report.summary import answer
from latentia.analyses.traits.report.view import TraitView
from latentia.analyses.traits.settings import TraitSettings
from latentia.document.blocks import Block, Document
from latentia.messages import Language
from latentia.models.irt.latent_traits import LatentTraits
from latentia.study.records import Analysed
from latentia.study.report.sample import main_figure_first, opening_blocks
from latentia.study.report.view import View
from latentia.study.results import Results


def traits_document(view: TraitView) -> Document:
    own, single = view.own, view.record.chosen == 1
    blocks = [
        *opening_blocks(view, answer(view)),
        own.heading("fit"),
        *checks.fit_blocks(view),
        own.heading("items"),
        *items.parameter_blocks(view),
        *([] if single else precision.information_figures(view)),
        *items.curve_figures(view),
        own.heading("item-fit"),
        *checks.item_fit_blocks(view),
        own.heading("scores"),
        own.paragraph(own(f"scores-{view.settings.scoring}"), own("scores-file")),
        precision.reliability_table(view),
        *(precision.information_figures(view) if single else []),
        *checks.item_map(view, view.item_labels),
        *items.sum_score_blocks(view),
        *checks.dif_blocks(view),
    ]
    blocks = main_figure_first(view, blocks)
    return view.document(own("title"), blocks)


def traits_summary(view: TraitView) -> list[Block]:
    tables = [checks.fit_table(view), items.parameter_table(view)]
    tables += [checks.dif_table(view, dif)] if (dif := view.record.dif) else []
    fit, *estimates = (replace(table, note="") for table in tables)
    return [fit, answer(view), *estimates]


def traits_model_document(model: LatentTraits, lang: Language = "en") -> Document:
    results = Results(
        record=describe(model, [fit_of(model)]),
        findings=model.findings_,
        analysed=Analysed(labels={e.variable: e.label for e in model.recipe_.codebook if e.label}),
        roles={"indicators": model.items_.names},
        settings=TraitSettings.model_construct(rotation=model.rotation or "none"),
    )
    view = View(results, lang)
    blocks = [
        checks.fit_table(view),
        *items.parameter_blocks(view),
        *precision.information_figures(view),
        *items.curve_figures(view),
        *items.sum_score_blocks(view),
        *view.warnings(),
    ]
    return Document(view.own("title"), "", lang, blocks)
