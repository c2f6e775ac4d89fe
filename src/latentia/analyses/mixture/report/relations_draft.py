"""What the draft says of predictors and outcomes."""

import re
from math import isfinite

from latentia.analyses.mixture.relations.results import BCHTable, LogitCoefficient
from latentia.analyses.mixture.report.outcomes import comparisons
from latentia.analyses.mixture.report.predictors import is_proper, odds_ratios, overflows
from latentia.analyses.mixture.report.significance import ordering, statistic_in_text
from latentia.analyses.mixture.report.view import MixtureView
from latentia.document.blocks import UNDEFINED, Block, Bullets
from latentia.document.cells import ALPHA, p_in_text, signed
from latentia.inference.uncertainty import Test
from latentia.study.manuscript.draft import Sentences


def relation_methods(view: MixtureView) -> Sentences:
    say, predictors = view.say, view.record.relations.predictors
    sentences: Sentences = []
    if predictors and predictors.three_step:
        names = view.labels(view.results.roles["predictors"])
        sentences.append(say("methods-three-step", predictors=names, n=predictors.n))
    if outcomes := [label for label, _ in comparisons(view, "bch")]:
        sentences.append(say("methods-bch", outcomes=outcomes))
    if comparisons(view, "adjusted"):
        sentences.append(
            say("methods-adjusted", covariates=view.labels(view.results.roles["covariates"]))
        )
    if sentences and view.settings.cluster:
        sentences.append(say("methods-design-df"))
    if view.record.relations.univariate:
        sentences.append(say("methods-uncorrected"))
    return [*sentences, say("methods-alpha")] if sentences else []


def _circular(view: MixtureView) -> Sentences:
    names = [f.values["column"] for f in view.results.findings if f.code.startswith("circular-")]
    return [view.say("results-circular", variables=view.labels(names))] if names else []


def relation_summary(view: MixtureView) -> list[Block]:
    """For the terminal: the draft's sentences, which need no wide table."""
    blocks: list[Block] = []
    said = {"predictors": _associations(view), "outcomes": _differences(view, "bch")}
    for code, sentences in said.items():
        if sentences:
            blocks += [view.say.heading(code, 2), Bullets(sentences)]
    return blocks


def predictor_results(view: MixtureView) -> Sentences:
    if not (fitted := view.record.relations.predictors) or not fitted.three_step:
        return _circular(view)
    opening = view.say("results-predictors", reference=view.names[fitted.reference - 1])
    explained = view.say("results-pseudo-r2", r2=fitted.three_step.pseudo_r2.nagelkerke)
    return [opening, explained, *_associations(view), *_circular(view)]


def _associations(view: MixtureView) -> list[str]:
    """The overall test decides whether a predictor matters, and the contrasts say how."""
    say, fitted, said = view.say, view.record.relations.predictors, []
    if not fitted or not (table := fitted.three_step):
        return []
    reference = view.names[fitted.reference - 1]
    for overall in table.tests:
        label, significant = view.label(overall.variable), overall.p < ALPHA
        if not isfinite(overall.p):
            said.append(say("results-predictor-untested", predictor=label))
            continue
        rows = (row for row in table.coefficients if row.term.variable == overall.variable)
        effects = [_effect(view, row) for row in rows if row.p < ALPHA]
        code = "results-associated" if significant else "results-unassociated"
        sentences = [say(code, predictor=label, test=_tested(view, overall.test))]
        if effects or significant:
            code += "-how" if effects else "-unclear"
            sentences.append(say(code, reference=reference, effects=say.clauses(effects)))
        said.append(say.prose(*sentences))
    return said


def _effect(view: MixtureView, row: LogitCoefficient) -> str:
    say, name = view.say, view.names[row.profile - 1]
    about = {"name": name, "term": view.term(row.term), "p": p_in_text(row.p)}
    if overflows(row):
        return say("log-odds", b=signed(row.b), **about)
    ratio, lower, upper = odds_ratios(row)
    has_lower, has_upper = is_proper(row.lower), is_proper(row.upper)
    if has_lower and has_upper and row.finite:
        return say("odds", ratio=str(ratio), interval=say.interval(lower, upper), **about)
    if has_lower or has_upper:
        bound = f"> {lower}" if (has_lower and row.lower > 1) or not has_upper else f"< {upper}"
        return say("odds-bound", bound=bound, **about)
    return say("odds-unbounded", **about)


def _tested(view: MixtureView, test: Test) -> str:
    statistic = statistic_in_text(test) or view.say("test-fisher")
    return view.say("tested", statistic=statistic, p=p_in_text(test.p))


def outcome_results(view: MixtureView, method: str) -> Sentences:
    sentences = _differences(view, method)
    return [view.say(f"results-{method}"), *sentences] if sentences else []


def _differences(view: MixtureView, method: str) -> list[str]:
    say, said = view.say, []
    for label, table in comparisons(view, method):
        test, order = table.overall.test, ordering(table.pairs)
        if not isfinite(test.p):
            said.append(say("results-untested", outcome=label))
            continue
        code = "results-differ" if test.p < ALPHA else "results-alike"
        sentences = [say(code, outcome=label, test=_tested(view, test))]
        if test.p < ALPHA and not table.levels and order != UNDEFINED:
            sentences.append(say("results-order", order=_by_name(view, order)))
            sentences += _largest_difference(view, table)
        said.append(say.prose(*sentences))
    return said


def _largest_difference(view: MixtureView, table: BCHTable) -> list[str]:
    say = view.say
    sized = [(p.d, p.classes) for p in table.pairs if p.d and isfinite(p.d.lower) and p.p < ALPHA]
    if not sized:
        return []
    d, classes = max(sized, key=lambda pair: abs(pair[0].value))
    first, second = (view.names[c - 1] for c in classes)
    interval = say.interval(signed(d.lower), signed(d.upper))
    code = "results-d-largest" if sized[1:] else "results-d"
    return [say(code, first=first, second=second, d=signed(d.value), interval=interval)]


def _by_name(view: MixtureView, order: str) -> str:
    """Spell out "1>2,3" with the names of the classes."""

    def names(numbers: re.Match[str]) -> str:
        return view.say("list", items=[view.names[int(c) - 1] for c in numbers[0].split(",")])

    chains = order.replace(">", " > ").split("\n")
    return view.say.clauses(re.sub(r"[\d,]+", names, chain) for chain in chains)
