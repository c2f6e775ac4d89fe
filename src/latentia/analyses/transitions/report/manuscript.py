"""The paper on transitions."""

from latentia import __version__
from latentia.analyses.classes.report.answers import probability_table
from latentia.analyses.classes.report.manuscript import (
    LONGEST_TABLE,
    brackets_sentence,
    kinds,
    rate_sentences,
    tables_sentence,
    typical_answers,
)
from latentia.analyses.mixture.manuscript import outcomes
from latentia.analyses.mixture.manuscript.methods import (
    criteria_sentences,
    estimation_sentences,
    outcome_methods,
    rule_sentence,
    structure_sentence,
)
from latentia.analyses.mixture.manuscript.portraits import portraits, scores
from latentia.analyses.mixture.report.choice import criterion, reasons
from latentia.analyses.transitions.report import findings
from latentia.analyses.transitions.report.predictors import associations, origin_sentence
from latentia.analyses.transitions.report.view import TransitionView
from latentia.analyses.waves.attrition import attrition_sentences
from latentia.document.blocks import bounded, percent
from latentia.study.manuscript.draft import Advice, Draft, Section, Sentences
from latentia.study.manuscript.methods import method_bias

EXHIBITS = "fit", "structures", "classes", "transitions", "transition-probabilities", "outcomes"
MOST_ODDS = 40  # rows of a table that stands in the paper


def transitions_draft(view: TransitionView) -> Draft:
    say, own, record = view.say, view.own, view.record
    exhibits, versions = list(EXHIBITS), outcomes.versions(view)
    if (chances := record.solution.probabilities) and not record.estimates.measurement[1:]:
        versions.append(probability_table(view, chances, brief=True))
        exhibits += ["probabilities"] if len(versions[-1].rows) <= LONGEST_TABLE else []
    if record.moves and len(record.moves.regressions[0].effects) <= MOST_ODDS:
        exhibits.append("odds-ratios")
    results = [
        method_bias(view),
        Section(own("heading-follow-up"), [attrition_sentences(view, record.attrition)]),
        Section(say("heading-selection"), [_selection(view), _comparisons(view)]),
        Section(say("heading-portraits"), [_portraits(view)]),
        Section(own("heading-moves"), _moves(view) if view.k > 1 else []),
        Section(own("heading-predictors"), _predictors(view)),
        outcomes.section(view),
    ]
    limitations = [
        say("waves-limitation") if record.attrition.is_selective else None,
        own("limitation-markov") if view.k > 1 and view.waves[2:] else None,
        own("limitation-meaning") if view.k > 1 and record.structure.invariance == "none" else None,
    ]
    return Draft(own("title"), _methods(view), results, exhibits, versions, limitations=limitations)


def _methods(view: TransitionView) -> list[Sentences]:
    say, own, record = view.say, view.own, view.record
    about = {"version": __version__, "count": len(record.items), "waves": len(view.waves)}
    model: Sentences = [
        own("methods-model", **about),
        kinds(view),
        structure_sentence(view),
        findings.retained(view),
        *estimation_sentences(view),
    ]
    choice: Sentences = [
        *criteria_sentences(view),
        own("methods-by-wave") if record.by_wave else None,
        rule_sentence(view),
        own("methods-tests") if record.structure_tests else None,
    ]
    if any(fit.structure.random_intercept for fit in record.structures):
        choice.append(own("methods-trait", criterion=criterion(view)))
    relations: Sentences = []
    if moves := record.moves:
        names = view.named(view.results.roles["predictors"])
        relations.append(own(f"methods-{moves.regressions[0].method}", predictors=names))
        relations.append(say("methods-complete", n=moves.n) if moves.n < view.n else None)
        if moves.imputed:
            relations.append(say("methods-imputed", **moves.imputed._asdict()))
            relations.append(own("methods-pooled"))
    return [model, choice, [*relations, *outcome_methods(view), say("methods-alpha")]]


def _selection(view: TransitionView) -> Sentences:
    say, own, record = view.say, view.own, view.record
    sentences: Sentences = [own("results-fit-both") if record.by_wave else say("results-fit")]
    sentences += [*reasons(view), findings.wave_agreement(view)]
    if record.choice.suggested != view.k:
        sentences += [say("results-preferred", k=view.k), Advice(say("advice-preferred", k=view.k))]
    if view.k > 1:
        low, high = (
            bounded(value, 3) for value in (min(record.wave_entropies), max(record.wave_entropies))
        )
        sentences.append(own("results-entropy", low=low, high=high))
        counts = {"count": view.chosen.replicated, "total": view.chosen.finished}
        sentences.append(say("results-replication", **counts) if counts["count"] > 1 else None)
    return sentences


def _comparisons(view: TransitionView) -> Sentences:
    if not view.record.structures:
        return []
    code = "results-tests" if view.record.structure_tests else "results-structures"
    return [view.own(code), *findings.comparisons(view)]


def _portraits(view: TransitionView) -> Sentences:
    sentences: Sentences = [tables_sentence(view)]
    sentences.append(view.own("results-sizes") if view.k > 1 else None)
    if view.record.estimates.measurement[1:]:
        sentences.append(view.own("results-first-wave"))
    sentences.append(brackets_sentence(view))
    for c, (_, *traits) in enumerate(portraits(view, typical_answers, scores)):
        sentences += [findings.class_shares(view, c), *traits]
    return [*sentences, *rate_sentences(view)]


def _moves(view: TransitionView) -> list[Sentences]:
    own, paths = view.own, view.record.paths
    sentences: Sentences = [own("results-moves"), *findings.movements(view)]
    if moving := [path for path in paths if len(set(path.classes)) > 1]:
        classes, share = moving[0]
        path = "→".join(view.names[c - 1] for c in classes)
        sentences.append(own("results-path", path=path, share=percent(float(share.value))))
    return [sentences]


def _predictors(view: TransitionView) -> list[Sentences]:
    if not (moves := view.record.moves):
        return []
    return [[view.own("results-predictors"), origin_sentence(view, moves)], *associations(view)]
