"""The report of a latent profile study: what is particular to profiles, in the mixtures' frame."""

from latentia.analyses.mixture.report.assembly import mixture_document, mixture_summary
from latentia.analyses.mixture.report.estimates import compact_means, moment_blocks
from latentia.analyses.mixture.report.view import MixtureView
from latentia.analyses.profiles.report.continuum import continuum_blocks
from latentia.document.blocks import Block, Document


def profiles_document(view: MixtureView) -> Document:
    blocks = moment_blocks(view, "profiles"), continuum_blocks(view)
    return mixture_document(view, *blocks)


def profiles_summary(view: MixtureView) -> list[Block]:
    return mixture_summary(view, compact_means(view))
