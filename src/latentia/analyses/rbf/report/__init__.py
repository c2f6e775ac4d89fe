"""The order of the sections: in the report, on the terminal, and for a model alone."""

from latentia import __version__
from latentia.analyses.rbf.partial_dependence import summarise_network
from latentia.analyses.rbf.report import accuracy, shape
from latentia.analyses.rbf.report.view import NetworkView
from latentia.analyses.rbf.results import RBFRecord
from latentia.analyses.rbf.scoring import class_names
from latentia.analyses.rbf.settings import RBFSettings
from latentia.document.blocks import Block, Document, Figure, Paragraph, Table, percent
from latentia.document.charts import BarChart, Series
from latentia.document.citations import usual_style, with_references
from latentia.messages import Language
from latentia.models.rbf.base import RBFEstimator
from latentia.models.rbf.options import Options
from latentia.study.manuscript.draft import Draft, Section
from latentia.study.report.sample import main_figure_first, opening_blocks
from latentia.study.report.view import View, Words

RBFView = View[RBFRecord, RBFSettings]


def rbf_document(view: RBFView) -> Document:
    """The answer first, then the evidence, then a draft of the paper."""
    say, network, heldout = view.say, _network(view), view.record.validation
    training = network.learner_sentences()
    blocks = [
        *opening_blocks(view, _answer(view, network)),
        *accuracy.accuracy_blocks(network, heldout, view.note()),
        *accuracy.importance_blocks(network, heldout, view.note()),
        say.heading("rbf-network"),
        say.paragraph(network.say("idea"), *training),
        *shape.surface_blocks(network, view.record.observed),
        *shape.curve_blocks(network, view.record.curves),
        *shape.training_blocks(network),
    ]
    blocks = main_figure_first(view, blocks)
    return view.document(network.say("title"), blocks)


def rbf_summary(view: RBFView) -> list[Block]:
    network = _network(view)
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
        words.paragraph(*network.learner_sentences()),
        *shape.surface_blocks(network, None),
        Table("relevance", title, say.each("input", "sensitivity"), rows, note),
        Figure("importance", title, BarChart(shown, [Series("", shares)], say("sensitivity"))),
        *shape.training_blocks(network),
        *words.warnings(model.findings_ + model.disclosures()),
    ]
    return Document(say("title"), "", lang, with_references(blocks, lang, usual_style(lang)))


def _network(view: RBFView) -> NetworkView:
    record, options = view.record, Options.of(view.settings)
    variables = record.inputs, record.targets, record.class_names, record.levels
    return NetworkView(view.say, record.models[0], options, *variables, view.label)


def _answer(view: RBFView, network: NetworkView) -> Paragraph:
    heldout = view.record.validation
    return view.say.paragraph(
        network.say("answer", units=view.record.chosen, n=view.n),
        *accuracy.findings_sentences(network, heldout),
        network.say(f"advice-{accuracy.verdict_code(heldout)}"),
        accuracy.leading_sentence(network, heldout),
    )


def rbf_draft(view: RBFView) -> Draft:
    network = _network(view)
    training = network.learner_sentences()
    say, heldout = network.say, view.record.validation
    several, named = len(network.inputs) > 1, len(network.inputs) <= 12
    inputs = view.labels(network.inputs) if named else say("inputs-in")
    model = say("methods-model", targets=network.target_labels, inputs=inputs, version=__version__)
    coding = [
        None if view.settings.raw_units else say("methods-scaled"),
        say("methods-dummies") if network.levels else None,
        say("methods-gaps") if view.results.analysed.rows_incomplete else None,
    ]
    checks = [
        say("methods-validation", folds=heldout.folds, seed=view.settings.seed),
        say(f"methods-baseline-{network.kind}"),
        say("methods-importance") if several else None,
    ]
    results = [
        say("results-error"),
        *accuracy.findings_sentences(network, heldout),
        accuracy.gain_sentence(network, heldout),
        say("results-importance") if several else None,
        accuracy.leading_sentence(network, heldout),
    ]
    methods = [[model, *coding, *training], checks]
    return Draft(say("title"), methods, [Section("", [results])], ["error"])
