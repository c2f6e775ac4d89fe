"""The order of the sections, in the report and on the terminal."""

from dataclasses import replace

from latentia.messages import Language
from latentia.report.document import Block, Document, Paragraph, labels
from latentia.report.network import network_blocks, network_methods, network_summary
from latentia.report.profiles.checklist import checklist_blocks
from latentia.report.profiles.choice import answer
from latentia.report.profiles.classification import classification_blocks
from latentia.report.profiles.continuum import continuum_blocks
from latentia.report.profiles.estimates import estimate_blocks, means_table
from latentia.report.profiles.fit import compact_fit, fit_blocks
from latentia.report.profiles.manuscript import Exhibits, manuscript_blocks
from latentia.report.profiles.outcomes import outcome_blocks
from latentia.report.profiles.predictors import predictor_blocks
from latentia.report.profiles.sample import reading, sample_blocks
from latentia.report.profiles.uncorrected import uncorrected_blocks
from latentia.report.profiles.view import Record, View
from latentia.report.references import Citations


def profiles_document(results: Record, lang: Language = "en") -> Document:
    """The whole report: the answer first, then the evidence, then a draft of the paper."""
    view, cite = View(results, lang), Citations(lang)
    say = view.say
    blocks = [
        say.heading("answer"),
        *answer(view),
        *view.warnings(),
        *sample_blocks(view),
        *fit_blocks(view),
        *estimate_blocks(view),
        *classification_blocks(view),
        *continuum_blocks(view),
        *predictor_blocks(view),
        *outcome_blocks(view),
        *uncorrected_blocks(view),
        *network_blocks(results, lang),
    ]
    # The draft cites tables by number, so it is written once they are all in place.
    see = Exhibits(labels(blocks, lang))
    blocks += manuscript_blocks(view, see, cite, network_methods(results, lang))
    blocks += [*checklist_blocks(view), say.heading("references"), *map(Paragraph, cite.entries())]
    subtitle = [results["data"]["source"]["file"], f"latentia {results['latentia']}"]
    return Document(say("title"), " · ".join(filter(None, subtitle)), lang, blocks)


def profiles_summary(results: Record, lang: Language = "en") -> list[Block]:
    """What the terminal shows, in a screen or two of 80 columns."""
    view = View(results, lang)
    return [
        reading(view),
        compact_fit(view),
        answer(view)[0],
        replace(means_table(view), note=view.say("means-note")),
        *network_summary(results, lang),
        *view.warnings(),
    ]
