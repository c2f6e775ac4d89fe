"""The sentences of the draft manuscript that are about categorical and mixed indicators."""

from math import isfinite

import numpy as np

from latentia.analyses.classes.report.misfit import (
    accuracy_sentence,
    misfit_sentences,
    tested_pairs,
)
from latentia.analyses.classes.results import ClassRecord
from latentia.analyses.mixture.report.manuscript import size_of, structure_sentences
from latentia.analyses.mixture.report.view import MixtureView
from latentia.document.blocks import fixed
from latentia.study.manuscript.draft import Sentences

KINDS = "nominal", "ordinal", "count", "continuous"
MOST_LISTED, MOST_TYPICAL = 6, 3
LEAST_EXCESS = 0.05  # of a class's probability over everybody's, for an answer to be typical


def kinds(view: MixtureView) -> list[str]:
    """How each indicator was treated."""
    sentences = []
    for kind in KINDS:
        if names := [item.name for item in view.record.items if item.kind == kind]:
            code = "kinds-listed"
            if (
                len(names) == len(view.record.items)
                or len(names) > MOST_LISTED
                or view.are_long(names)
            ):
                code = "kinds-all" if len(names) == len(view.record.items) else "kinds-counted"
            about = {"indicators": view.labels(names), "count": len(names)}
            sentences.append(view.say(code, **about, kind=view.say(f"treated-{kind}")))
    return sentences


def methods(view: MixtureView, record: ClassRecord) -> Sentences:
    say, test, residuals = view.say, record.chosen_fit.table, record.residuals
    sentences = [*kinds(view), *structure_sentences(view)]
    if known := record.known:
        sentences.append(say("methods-known", column=view.label(known.column), n=known.labelled))
    if test and test.draws and isfinite(test.p):
        sentences.append(say("methods-table", draws=test.draws))
    if residuals and residuals.draws and tested_pairs(residuals):
        sentences.append(say("methods-residuals"))
        if view.is_complex:
            sentences.append(say("methods-residuals-design"))
    return sentences


def results(view: MixtureView, record: ClassRecord) -> Sentences:
    say = view.say
    sentences: Sentences = [say("results-probabilities")] if record.categorical else []
    if view.record.continuous:
        sentences.append(say("results-means"))
    if record.solution.rates:
        sentences.append(say("results-rates"))
    for c in range(view.k) if view.k > 1 else ():
        sentences += [say("results-class", **size_of(view, c)), _typical(view, c)]
    return [*sentences, *misfit_sentences(view, record), accuracy_sentence(view)]


def _typical(view: MixtureView, c: int) -> str | None:
    """The answers that are most in excess in a class, clearly so, each of another item."""
    if not (estimate := view.record.solution.probabilities):
        return None
    say, chances, errors = view.say, estimate.value, estimate.se[c]
    overall = view.chosen.proportions @ chances
    excess = chances[c] - overall
    # A probability on the boundary has no error. Nor has one that the data say nothing about.
    errors = np.where(np.isnan(errors) & (chances[c] > 0.999), 0, errors)
    clear = (excess >= LEAST_EXCESS) & (excess > 2 * errors)
    answers = [(item.name, level) for item in view.record.items for level in item.levels]
    skipped = _skipped(view, c)
    typical: dict[str, str] = {}
    for i in np.argsort(-excess):
        name, level = answers[i]
        if clear[i] and name not in skipped:
            figures = {"own": str(fixed(chances[c, i])), "overall": str(fixed(overall[i]))}
            about = {"variable": view.label(name), "level": level}
            typical.setdefault(name, say("typical", **about, **figures))
    shown = list(typical.values())[:MOST_TYPICAL]
    return say("results-typical", answers=say.clauses(shown)) if shown else None


def _skipped(view: MixtureView, c: int) -> set[str]:
    """The items that hardly anybody in a class was asked."""
    skips = [finding.values for finding in view.results.findings if finding.code == "item-skipped"]
    return {skip["column"] for skip in skips if (skip["k"], skip["profile"]) == (view.k, c + 1)}
