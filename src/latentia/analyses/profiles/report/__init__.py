"""The report of a latent profile study: what is particular to profiles, in the mixtures' frame."""

from latentia.analyses.mixture.report.assembly import mixture_document, mixture_summary
from latentia.analyses.mixture.report.estimates import compact_means, moment_blocks
from latentia.analyses.mixture.report.manuscript import mixture_draft, size_of, structure_sentences
from latentia.analyses.mixture.report.view import MixtureView
from latentia.analyses.profiles.report.continuum import continuum_blocks, continuum_sentences
from latentia.document.blocks import Block, Document
from latentia.document.cells import signed
from latentia.study.manuscript.draft import Draft, Sentences


def profiles_document(view: MixtureView) -> Document:
    blocks = moment_blocks(view, "profiles"), continuum_blocks(view)
    return mixture_document(view, *blocks)


def profiles_draft(view: MixtureView) -> Draft:
    return mixture_draft(view, structure_sentences(view), _results(view))


def profiles_summary(view: MixtureView) -> list[Block]:
    return mixture_summary(view, compact_means(view))


def _results(view: MixtureView) -> Sentences:
    say, labels, moments = view.say, view.item_labels, view.record.solution.moments
    sentences: Sentences = [say("results-profiles")]
    for c, means in enumerate(moments.z_means.value) if moments and view.k > 1 else ():
        scores = sorted(zip(means, labels, strict=True))
        low, high = (say("z-on", z=signed(z), label=on) for z, on in (scores[0], scores[-1]))
        code = "results-profile" if labels[1:] else "results-profile-one"
        sentences.append(say(code, **size_of(view, c), low=low, high=high))
    return [*sentences, *continuum_sentences(view)]
