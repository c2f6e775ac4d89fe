"""The order of the sections: in the report, on the terminal, and for a model alone."""

from latentia.analyses.rbf.partial_dependence import summarise_network
from latentia.analyses.rbf.report import accuracy, sample, shape
from latentia.analyses.rbf.report.view import NetworkView, RBFView, network_of
from latentia.analyses.rbf.scoring import class_names
from latentia.analyses.rbf.validation import SHUFFLED_PEOPLE
from latentia.document.blocks import Block, Document, Figure, Paragraph, Table, percent
from latentia.document.charts import BarChart, Series
from latentia.document.citations import usual_style, with_references
from latentia.messages import Language
from latentia.models.rbf.base import RBFEstimator
from latentia.models.rbf.options import Options
from latentia.study.report.sample import main_figure_first, opening_blocks
from latentia.study.report.view import Words


def rbf_document(view: RBFView) -> Document:
    """The answer first, then the evidence."""
    say, network, heldout = view.say, network_of(view), view.record.validation
    training = [*network.learner_sentences(), network.size]
    some = view.own("importance-some", count=SHUFFLED_PEOPLE) if view.n > SHUFFLED_PEOPLE else None
    blocks = [
        *opening_blocks(view, _answer(view, network)),
        *sample.category_blocks(view),
        *accuracy.accuracy_blocks(network, heldout, view.note(), bool(view.settings.weights)),
        *accuracy.importance_blocks(network, heldout, view.note(some)),
        say.heading("rbf-network"),
        say.paragraph(network.say("idea"), *training),
        *shape.surface_blocks(network, view.record.observed),
        *shape.curve_blocks(network, view.record.curves),
        *shape.training_blocks(network),
    ]
    blocks = main_figure_first(view, blocks)
    return view.document(network.say("title"), blocks)


def rbf_summary(view: RBFView) -> list[Block]:
    network = network_of(view)
    table = accuracy.error_table(network, view.record.validation, view.note())
    return [table, _answer(view, network)]


def rbf_model_document(model: RBFEstimator, lang: Language = "en") -> Document:
    """Without its data a network shows its shape, but not how well it predicts."""
    words, names = Words(lang, "rbf"), model.inputs_.coding.names
    variables = names, model.targets_, class_names(model), model.recipe_.levels or {}
    network = NetworkView(words, summarise_network(model), Options.of(model), *variables, str)
    say, ranked = network.say, sorted(zip(model.relevance_, names, strict=True), reverse=True)
    rows = [[name, percent(share)] for share, name in ranked]
    shares, shown = zip(*ranked[: accuracy.MOST_BARS], strict=True)
    title, note = say("importance-title"), say("sensitivity-note")
    blocks = [
        words.paragraph(*network.learner_sentences(), network.size),
        *shape.surface_blocks(network, None),
        Table("relevance", title, say.each("input", "sensitivity"), rows, note),
        Figure("importance", title, BarChart(shown, [Series("", shares)], say("sensitivity"))),
        *shape.training_blocks(network),
        *words.warnings(model.findings_ + model.disclosures()),
    ]
    return Document(say("title"), "", lang, with_references(blocks, lang, usual_style(lang)))


def _answer(view: RBFView, network: NetworkView) -> Paragraph:
    heldout = view.record.validation
    return view.say.paragraph(
        network.say("answer", units=view.record.chosen, n=view.n),
        *accuracy.findings_sentences(network, heldout),
        network.say(f"advice-{accuracy.verdict_code(heldout)}"),
        accuracy.leading_sentence(network, heldout),
    )
