"""The report of a latent class study: the sections that profiles lack, in their common frame."""

from latentia.analyses.classes.report import answers, misfit
from latentia.analyses.classes.report.manuscript import kinds
from latentia.analyses.classes.results import ClassRecord
from latentia.analyses.mixture.report.assembly import mixture_document, mixture_summary
from latentia.analyses.mixture.report.chunked import mixture_outline
from latentia.analyses.mixture.report.view import MixtureResults, MixtureView
from latentia.document.blocks import Block, Document
from latentia.messages import Language
from latentia.study.outlines import ChunkedOutline


def classes_document(view: MixtureView) -> Document:
    record = view.record
    assert isinstance(record, ClassRecord)
    return mixture_document(
        view,
        answers.estimate_blocks(view),
        misfit.misfit_blocks(view, record),
        answers.kind_blocks(view),
        misfit.passed(view, record),
    )


def classes_outline(results: MixtureResults, lang: Language) -> ChunkedOutline:
    view = MixtureView(results, lang)
    brief = [view.say.paragraph(kinds(view)), *answers.compact_estimates(view)]
    return mixture_outline(view, answers.estimate_blocks(view), brief, answers.kind_blocks(view))


def classes_summary(view: MixtureView) -> list[Block]:
    blocks = [view.say.paragraph(kinds(view)), *answers.compact_estimates(view)]
    if accuracy := misfit.accuracy_sentence(view):
        blocks.append(view.say.paragraph(accuracy))
    return mixture_summary(view, blocks)
