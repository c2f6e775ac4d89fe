"""The report of a latent class study: the sections that profiles lack, in their common frame."""

from latentia.analyses.classes.report import answers, misfit
from latentia.analyses.classes.report.manuscript import kinds
from latentia.analyses.classes.results import ClassRecord
from latentia.analyses.mixture.report.assembly import mixture_document, mixture_summary
from latentia.analyses.mixture.report.view import MixtureView
from latentia.document.blocks import Block, Document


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


def classes_summary(view: MixtureView) -> list[Block]:
    blocks = [view.say.paragraph(kinds(view)), *answers.compact_estimates(view)]
    if accuracy := misfit.accuracy_sentence(view):
        blocks.append(view.say.paragraph(accuracy))
    return mixture_summary(view, blocks)
