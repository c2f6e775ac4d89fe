"""The predictors of the first class and of the moves, in tables and in words."""

from collections.abc import Iterator
from math import isfinite

import numpy as np

from latentia.analyses.mixture.report.outcomes import methods_note
from latentia.analyses.mixture.report.predictors import coefficient, odds_ratios
from latentia.analyses.mixture.report.significance import TEST_HEADERS, cells_of_test, in_text
from latentia.analyses.transitions.report.view import TransitionView
from latentia.analyses.transitions.results import MoveEffect, MovePredictors, MoveRegression
from latentia.document.blocks import Block, Cell, Table, bounded, p_value
from latentia.document.cells import ALPHA, headers, stated
from latentia.study.manuscript.draft import Sentences

MOST_CHANCES = 150  # rows
MOST_SAID = 4  # odds ratios of one predictor


def predictor_blocks(view: TransitionView) -> Iterator[Block]:
    if not (moves := view.record.moves):
        return
    main, *others = moves.regressions
    yield view.own.heading("predictors")
    yield view.own.paragraph(origin_sentence(view, moves))
    yield _tests_table(view, moves, main)
    yield _odds_table(view, moves, main, "odds-ratios")
    chances = _chances_table(view, moves, moves.regressions[-1])
    if 0 < len(chances.rows) <= MOST_CHANCES:
        yield chances
    yield from (_odds_table(view, moves, other, "odds-ratios-one-step") for other in others)


def origin_sentence(view: TransitionView, moves: MovePredictors) -> str:
    code = "origin" if moves.by_origin else "shared"
    if not moves.origin_test or (moves.origin_test.p < ALPHA and not moves.by_origin):
        return view.own(f"effects-{code}")
    return view.own(f"effects-{code}-tested", test=in_text(view.say, moves.origin_test))


def associations(view: TransitionView) -> list[Sentences]:
    """A paragraph for each predictor. Single odds ratios are read only after a significant test."""
    if not (moves := view.record.moves):
        return []
    own, main, paragraphs = view.own, moves.regressions[0], []
    for name, *tests in main.tests:
        sentences: Sentences = []
        for part, test in zip(("first", "moves"), tests, strict=True):
            is_found = test.p < ALPHA
            about = {"predictor": view.named([name])[0], "test": in_text(view.say, test)}
            sentences.append(
                own(f"{part}-associated" if is_found else f"{part}-unassociated", **about)
            )
            clear = [
                effect
                for effect in main.effects
                if effect.term.variable == name and (effect.wave == 1) == (part == "first")
                if is_found and effect.p < ALPHA
            ]
            strongest = sorted(clear, key=lambda effect: effect.p)[:MOST_SAID]
            sentences += [_effect(view, effect) for effect in clear if effect in strongest]
        paragraphs.append(sentences)
    return paragraphs


def _effect(view: TransitionView, effect: MoveEffect) -> str:
    own, say, term = view.own, view.say, effect.term
    ratio, *limits = odds_ratios(*_log_odds(effect))
    classes = {"to": view.in_text(effect.destination), "other": view.in_text(effect.reference)}
    when = own("at", wave=view.waves[effect.wave - 1]) if effect.wave else own("at-next")
    event = own("event-move" if effect.origin else "event-class", **classes, when=when)
    return own(
        "odds-level" if term.level else "odds-step",
        **term._asdict() | {"variable": view.named([term.variable or ""])[0]},
        direction=own("higher" if effect.log_odds.value > 0 else "lower"),
        event=event,
        figures=say.bracketed(stated("OR", ratio), say.confidence(*limits)),
    )


def imputed_sentence(view: TransitionView, moves: MovePredictors) -> str | None:
    return view.say("regression-imputed", **moves.imputed._asdict()) if moves.imputed else None


def _is_sparse(found: MoveRegression) -> bool:
    return any(not isfinite(effect.p) for effect in found.effects)


def _log_odds(effect: MoveEffect) -> list[float]:
    """With its error and limits. Without an error, the estimate is as good as infinite."""
    return [float(part) if isfinite(effect.log_odds.se) else np.nan for part in effect.log_odds]


def _odds_table(
    view: TransitionView, moves: MovePredictors, found: MoveRegression, key: str
) -> Table:
    own, say, rows = view.own, view.say, []
    for before, effect in zip([None, *found.effects], found.effects, strict=False):
        is_new = not before or before.term != effect.term
        wave = effect.wave
        when = view.waves[0] if wave == 1 else view.steps[(wave or 2) - 2]
        first, second = view.names[effect.destination - 1], view.names[effect.reference - 1]
        b, se, *ends = _log_odds(effect)
        ratio, *limits = odds_ratios(b, se, *ends)
        row: list[Cell] = [view.term(effect.term, stack=True) if is_new else ""]
        row += [when if is_new or before.wave != wave else ""]
        row += [f"{second}→{first}" if effect.origin else say("versus", first=first, second=second)]
        row += [*coefficient(b, se), ratio, say.interval(*limits)]
        rows.append([*row, p_value(effect.p)])
    header = [
        own("predictor"),
        own("wave"),
        say("contrast"),
        *headers(say("slope"), "SE", "OR", "95% CI", "P"),
    ]
    note = view.note(
        own(f"method-{found.method}"),
        imputed_sentence(view, moves),
        say("se-observed") if view.settings.se == "observed" else None,
        own("odds-note-origin" if moves.by_origin else "odds-note-shared"),
        own("odds-note-sparse") if _is_sparse(found) else None,
        n=moves.n,
    )
    return Table(key, own(f"odds-title-{found.method}"), header, rows, note, text_columns=3)


def _tests_table(view: TransitionView, moves: MovePredictors, found: MoveRegression) -> Table:
    own = view.own
    rows: list[list[Cell]] = [
        [view.label(name), *cells_of_test(first), *cells_of_test(later)]
        for name, first, later in found.tests
    ]
    if moves.origin_test:
        rows.append([own("by-origin"), "", "", "", *cells_of_test(moves.origin_test)])
    tests = [test for _, *both in found.tests for test in both]
    return Table(
        "predictor-tests",
        own("predictor-tests-title"),
        [own("predictor"), *headers(*TEST_HEADERS, *TEST_HEADERS)],
        rows,
        view.note(
            own(f"predictor-tests-{'pooled' if moves.imputed else 'note'}"),
            imputed_sentence(view, moves),
            *methods_note(view, tests),
            own("predictor-tests-sparse") if _is_sparse(found) else None,
            n=moves.n,
        ),
        groups=[("", 1), (own("first-class"), 3), (own("transitions"), 3)],
    )


def _chances_table(view: TransitionView, moves: MovePredictors, found: MoveRegression) -> Table:
    own, rows = view.own, []
    for name, value, transitions in found.chances:
        given = view.category(name, value if isinstance(value, str) else f"{value:.4g}")
        for s, step in enumerate(view.steps):
            for c, origin in enumerate(view.names):
                cells = [bounded(p, 3) for p in transitions[s, c]]
                rows.append(["" if s or c else given, "" if c else step, origin, *cells])
    return Table(
        "transitions-by-predictor",
        own("chances-title"),
        [*own.each("predictor", "step", "from"), *view.names],
        rows,
        view.note(own("chances-note"), own(f"method-{found.method}"), n=moves.n),
        groups=[("", 3), (own("to"), view.k)],
        text_columns=3,
    )
