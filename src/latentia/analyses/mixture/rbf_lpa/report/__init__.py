"""RBF-LPA's part of a report. Where none was trained, every function returns nothing."""

from collections.abc import Sequence

from latentia.analyses.mixture.rbf_lpa.report import (
    accuracy,
    comparison,
    contributions,
    explanation,
)
from latentia.analyses.mixture.rbf_lpa.report.view import RBFLPAView
from latentia.analyses.mixture.rbf_lpa.results import CurvedTerm
from latentia.analyses.mixture.report.view import MixtureView
from latentia.document.blocks import Block, Heading, Paragraph
from latentia.document.cells import suited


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
    about = {"k": view.mixture.k, "effective_parameters": record.effective_parameters}
    if record.units:
        sentences = [say("fitted-units", units=sum(t.units for t in view.curved), **about)]
        sentences.append(say("fitted-curved", predictors=_named(view, view.curved)))
    else:
        penalty = str(suited(record.penalty)(record.penalty))
        sentences = [say("fitted-linear", penalty=penalty, **about)]
    if view.dropped:
        kept = view.mixture.labels(record.kept)
        sentences.append(say("fitted-kept", kept=kept, count=len(kept), total=total))
    if record.informative_gaps:
        sentences.append(
            say("fitted-gaps", predictors=view.mixture.labels(record.informative_gaps))
        )
    if record.direct_effects:
        sentences.append(say("fitted-direct"))
    if record.curved_direct:
        sentences.append(say("fitted-direct-curved", predictors=_named(view, record.curved_direct)))
    return sentences


def _named(view: RBFLPAView, terms: Sequence[CurvedTerm]) -> list[str]:
    """Units that see two predictors may fit two curves, so they prove no interaction."""
    return view.mixture.labels(list(dict.fromkeys(v for term in terms for v in term.variables)))
