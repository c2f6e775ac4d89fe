"""What the draft says of predictors and outcomes."""

import re

from latentia.report.cells import ordering, p_in_text, signed, significant
from latentia.report.document import UNDEFINED, fixed
from latentia.report.manuscript import Citations, Exhibits, Sentences
from latentia.report.mixtures.outcomes import comparisons
from latentia.report.mixtures.predictors import grouped, odds_ratios, overflows
from latentia.report.view import Record, View


def relation_methods(view: View, cite: Citations) -> Sentences:
    say, predictors = view.say, view["predictors"]
    found: Sentences = []
    if predictors and predictors["three_step"]:
        names = view.labels(view.settings["predictors"])
        found.append(say("methods-three-step", predictors=names, n=predictors["n"], cite=cite))
    if outcomes := [label for label, _ in comparisons(view, "bch")]:
        found.append(say("methods-bch", outcomes=outcomes, cite=cite))
    if comparisons(view, "adjusted"):
        found.append(say("methods-adjusted", covariates=view.labels(view.settings["covariates"])))
    if view["univariate"]:
        found.append(say("methods-uncorrected"))
    return [*found, say("methods-alpha")] if found else []


def predictor_results(view: View, see: Exhibits) -> Sentences:
    say, predictors = view.say, view["predictors"]
    if not predictors or not predictors["three_step"]:
        return []
    terms = [term for term in predictors["three_step"]["coefficients"] if term["variable"]]
    reference = view.names[predictors["reference"] - 1]
    found: Sentences = [say("results-predictors", reference=reference, see=see)]
    for number, own in grouped(terms, "class").items():
        effects = [_effect(view, term) for term in own if significant(term)]
        code = "results-effects" if effects else "results-no-effects"
        found.append(say(code, name=view.names[number - 1], effects=say.clauses(effects)))
    if separated := dict.fromkeys(term["variable"] for term in terms if not term["finite"]):
        found.append(say("results-separated", variables=view.labels(separated)))
    return found


def _effect(view: View, term: Record) -> str:
    say, about = view.say, {"term": view.term(term), "p": p_in_text(term["p"])}
    if overflows(term):
        return say("log-odds", b=signed(term["b"]), **about)
    ratio, *ends = odds_ratios(term)
    return say("odds", ratio=str(ratio), interval=say.interval(*ends), **about)


def outcome_results(view: View, see: Exhibits, method: str) -> Sentences:
    say = view.say
    found: Sentences = []
    for label, one in comparisons(view, method):
        test = one["overall"]
        if test["p"] is None:
            found.append(say("results-untested", outcome=label))
            continue
        code = "results-differ" if significant(test) else "results-alike"
        statistic = f"χ²({test['df']}) = {fixed(test['chi_square'])}"
        found.append(say(code, outcome=label, statistic=statistic, p=p_in_text(test["p"])))
        order = ordering(one["pairs"])
        if significant(test) and not one["levels"] and order != UNDEFINED:
            found.append(say("results-order", order=_by_name(view, order)))
    return [say(f"results-{method}", see=see), *found] if found else []


def _by_name(view: View, order: str) -> str:
    """Spell out "1>2,3" with the names of the classes."""

    def names(numbers: re.Match[str]) -> str:
        return view.say("list", items=[view.names[int(c) - 1] for c in numbers[0].split(",")])

    chains = order.replace(">", " > ").split("\n")
    return view.say.clauses(re.sub(r"[\d,]+", names, chain) for chain in chains)
