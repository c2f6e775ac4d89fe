"""What the paper on classes has of its own."""

from collections import defaultdict
from math import isfinite

import numpy as np

from latentia.analyses.classes.report.answers import probability_table
from latentia.analyses.classes.report.misfit import (
    accuracy_sentence,
    misfit_sentences,
    tested_pairs,
)
from latentia.analyses.classes.results import ClassRecord
from latentia.analyses.mixture.manuscript import mixture_draft
from latentia.analyses.mixture.manuscript.methods import structure_sentence
from latentia.analyses.mixture.manuscript.portraits import by_class, portraits, scores, unanswered
from latentia.analyses.mixture.report.estimates import mean_cells
from latentia.analyses.mixture.report.view import MixtureView
from latentia.document.blocks import bounded
from latentia.study.manuscript.draft import Draft, Section, Sentences

KINDS = "nominal", "ordinal", "count", "continuous"
MOST_LISTED = MOST_TYPICAL = 6
LEAST_EXCESS = 0.1  # of a class's probability over everybody's, for an answer to be typical
LONGEST_TABLE = 36  # rows, which fill a page


def classes_draft(view: MixtureView) -> Draft:
    say, record = view.say, view.record
    assert isinstance(record, ClassRecord)
    solution, exhibits, versions = record.solution, ["classes", "profile-means", "rates"], []
    if solution.probabilities:
        versions.append(probability_table(view, solution.probabilities, brief=True))
        exhibits += ["probabilities"] if len(versions[0].rows) <= LONGEST_TABLE else []
    described = [tables_sentence(view), brackets_sentence(view)]
    accuracy = accuracy_sentence(view)
    fit = [
        *misfit_sentences(view, record, cited=True),
        accuracy and say("results-accuracy"),
        accuracy,
    ]
    own = Draft(
        say("paper-title"),
        [_model(view, record), _checks(view, record)],
        [
            Section(
                say("heading-portraits"),
                [described, *portraits(view, typical_answers, scores), rate_sentences(view), fit],
            )
        ],
        exhibits,
        versions,
        measures=[_options(view)],
    )
    return mixture_draft(view, own)


def tables_sentence(view: MixtureView) -> str:
    """Where the classes' estimates are."""
    say, solution = view.say, view.record.solution
    shown = {"probabilities": solution.probabilities, "profile-means": solution.moments}
    keys = [key for key, found in (shown | {"rates": solution.rates}).items() if found]
    return say("results-classes", tables=[say("see", key=key) for key in ("classes", *keys)])


def brackets_sentence(view: MixtureView) -> str | None:
    has_brackets = view.record.solution.probabilities and view.k > 1
    return view.say("results-bracketed") if has_brackets else None


def kinds(view: MixtureView) -> str:
    """How each indicator was treated."""
    say, items, parts = view.say, view.record.items, []
    for kind in KINDS:
        names, treated = [item.name for item in items if item.kind == kind], say(f"treated-{kind}")
        if len(names) == len(items):
            return say("kinds-all", kind=treated)
        if names:
            code = "counted" if len(names) > MOST_LISTED or view.are_long(names) else "listed"
            about = {"indicators": view.named(names), "count": len(names)}
            parts.append(say(f"kinds-{code}", **about, kind=treated))
    return say("kinds-mixed", kinds=say.clauses(parts))


def _model(view: MixtureView, record: ClassRecord) -> Sentences:
    sentences: Sentences = [kinds(view), structure_sentence(view)]
    if known := record.known:
        sentences.append(
            view.say("methods-known", column=view.named([known.column]), n=known.labelled)
        )
    return sentences


def _checks(view: MixtureView, record: ClassRecord) -> Sentences:
    say, test, residuals, sentences = view.say, record.chosen_fit.table, record.residuals, []
    if test and isfinite(test.p):
        sentences.append(
            say("methods-table" if test.draws else "methods-table-plain", draws=test.draws)
        )
    if residuals and tested_pairs(residuals):
        sentences.append(say("methods-residuals" if residuals.draws else "methods-residuals-plain"))
        if view.is_complex and residuals.draws:
            sentences.append(say("methods-residuals-design"))
    return [*sentences]


def typical_answers(view: MixtureView, c: int) -> str | None:
    """The answers that are most in excess in a class, clearly so, each of another item."""
    if not (estimate := view.record.solution.probabilities):
        return None
    say, chances, errors = view.say, estimate.value, estimate.se[c]
    excess = chances[c] - view.chosen.proportions @ chances
    # A probability on the boundary has no error. Nor has one that the data say nothing about.
    errors = np.where(np.isnan(errors) & (chances[c] > 0.999), 0, errors)
    clear = (excess >= LEAST_EXCESS) & (excess > 2 * errors)
    answers = [(item, level) for item in view.record.items for level in item.levels]
    turned = {one.name for one in view.results.analysed.codebook if one.entry.reverse}
    skipped = unanswered(view, c)
    typical: dict[str, tuple[bool, str, str]] = {}
    for i in filter(clear.__getitem__, np.argsort(-excess)):
        item, level = answers[i]
        # The table has a yes-or-no item's second answer alone.
        is_implied = len(item.levels) == 2 and level == item.levels[0]
        figure = bounded(chances[c, i + is_implied], 3)
        if item.name not in skipped:
            is_turned = item.name in turned and level.replace(".", "").isdecimal()
            code = "typical-reversed" if is_turned else "typical"
            said = say(code, variable=view.named([item.name]), probability=figure)
            typical.setdefault(
                item.name, (is_implied, item.levels[1] if is_implied else level, said)
            )
    items: dict[tuple[bool, str], list[str]] = defaultdict(list)
    for is_rarer, level, said in list(typical.values())[:MOST_TYPICAL]:
        items[is_rarer, level].append(said)
    clauses = [
        say("less-often" if is_rarer else "more-often", level=level, items=said)
        for (is_rarer, level), said in items.items()
    ]
    return (
        say("results-typical", answers=say.clauses(clauses))
        if clauses
        else say("results-untypical")
    )


def rate_sentences(view: MixtureView) -> Sentences:
    rates, sentences = view.record.solution.rates, []
    for name, row in zip(view.record.counted, mean_cells(rates) if rates else (), strict=True):
        asked = [None if name in unanswered(view, c) else cell for c, cell in enumerate(row)]
        if (found := by_class(view, asked))["values"][1:]:
            sentences.append(view.say("results-rates", variable=view.named([name]), **found))
    return [*sentences]


def _options(view: MixtureView) -> str | None:
    """The answers that all categorical indicators share, unless they were scored."""
    items = view.record.categorical
    shared = len({tuple(item.levels) for item in items}) == 1
    scored = any(
        one.treated_as == "ordered" and one.entry.answers
        for one in view.results.analysed.codebook
        if one.name in view.record.indicators
    )
    if not shared or scored:
        return None
    return view.say(
        "methods-options", count=len(items), levels=[f"“{level}”" for level in items[0].levels]
    )
