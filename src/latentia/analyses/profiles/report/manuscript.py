"""What the paper on profiles has of its own."""

from itertools import chain

from latentia.analyses.mixture.manuscript import mixture_draft
from latentia.analyses.mixture.manuscript.methods import structure_sentence
from latentia.analyses.mixture.manuscript.portraits import portraits, scores
from latentia.analyses.mixture.report.view import MixtureView
from latentia.analyses.profiles.report.continuum import continuum_methods, continuum_sentences
from latentia.study.manuscript.draft import Draft, Section


def profiles_draft(view: MixtureView) -> Draft:
    say, check = view.say, view.record.continuum
    described = [say("results-profiles"), *chain.from_iterable(portraits(view, scores))]
    may_be_levels = view.warned("continuum", "one-factor-better")
    own = Draft(
        say("paper-title"),
        [[structure_sentence(view)], [continuum_methods(view)]],
        [Section(say("heading-portraits"), [described, continuum_sentences(view)])],
        ["profile-means", "profiles"],
        limitations=[
            say("limitation-continuum") if may_be_levels else None,
            say("limitation-normal")
            if check and check.one_normal_bic < check.profiles_bic
            else None,
        ],
    )
    return mixture_draft(view, own)
