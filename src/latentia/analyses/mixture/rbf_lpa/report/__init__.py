"""RBF-LPA's part of a report. Where none was trained, every function returns nothing."""

from latentia.analyses.mixture.rbf_lpa.report import (
    accuracy,
    comparison,
    contributions,
    explanation,
)
from latentia.analyses.mixture.rbf_lpa.report.view import RBFLPAView
from latentia.analyses.mixture.report.view import MixtureView
from latentia.document.blocks import Block, Heading, Paragraph


def rbf_lpa_blocks(mixture: MixtureView) -> list[Block]:
    """The whole section: what was fitted, whether it was worth it, and what it has learned."""
    if not (record := mixture.record.rbf_lpa):
        return []
    view = RBFLPAView(mixture, record)
    return [
        Heading(view.say("heading")),
        Paragraph(view.say.prose(view.say("idea"), *_fitted(view))),
        explanation.diagram(view),
        view.say.heading("comparison", 2),
        *comparison.blocks(view),
        *accuracy.blocks(view),
        view.say.heading("explanation", 2),
        *explanation.blocks(view),
        *contributions.blocks(view),
        view.say.heading("drift", 2),
        *explanation.drift(view),
    ]


def rbf_lpa_summary(mixture: MixtureView) -> list[Block]:
    """A few lines and a narrow table, for the terminal."""
    if not (record := mixture.record.rbf_lpa):
        return []
    view = RBFLPAView(mixture, record)
    opening = [Heading(view.say("heading"), 2), Paragraph(view.say.prose(*_fitted(view)))]
    return [*opening, *comparison.summary(view)]


def _fitted(view: RBFLPAView) -> list[str]:
    record, say, total = view.record, view.say, len(view.record.predictors)
    size = {0: "fitted-linear", 1: "fitted-unit"}.get(record.units, "fitted-units")
    sentences = [say(size, **record._asdict(), k=view.mixture.k)]
    if view.dropped:
        kept = view.mixture.labels(record.kept)
        sentences.append(say("fitted-kept", kept=kept, count=len(kept), total=total))
    if record.direct_effects:
        sentences.append(say("fitted-direct"))
    return sentences
