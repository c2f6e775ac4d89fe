"""How the classes differ on outcomes."""

from dataclasses import replace
from math import isfinite

from latentia.analyses.mixture.manuscript.portraits import by_class
from latentia.analyses.mixture.relations.results import BCHTable, PairwiseTest
from latentia.analyses.mixture.report.outcomes import (
    KEYS,
    class_cells,
    comparisons,
    levels_table,
    pair_sizes,
)
from latentia.analyses.mixture.report.significance import in_text
from latentia.analyses.mixture.report.view import MixtureView
from latentia.document.blocks import Table
from latentia.document.cells import ALPHA, p_in_text, stated
from latentia.messages.marks import symbols
from latentia.study.manuscript.draft import Section, Sentences

MOST_PAIRS = 3  # beyond which the largest difference stands for the rest


def section(view: MixtureView) -> Section:
    say, paragraphs = view.say, []
    for method in KEYS:
        if said := differences(view, method):
            covariates = view.named(view.results.roles["covariates"])
            paragraphs.append([say(f"results-{method}", covariates=covariates), said[0]])
            paragraphs += [[outcome] for outcome in said[1:]]
    return Section(say("heading-outcomes"), [*paragraphs, _circular(view)])


def versions(view: MixtureView) -> list[Table]:
    """The heading names the statistic, if all tests have the same."""
    tables = []
    for method, key in KEYS.items():
        if compared := comparisons(view, method):
            table = levels_table(view, key, compared)
            names = {"F" if bch.overall.test.f_df else "χ²" for _, bch in compared}
            name = symbols("/".join(sorted(names, reverse=True)))
            tables.append(replace(table, header=[name if h == "χ²/F" else h for h in table.header]))
    return tables


def differences(view: MixtureView, method: str) -> list[str]:
    """A few sentences for each outcome."""
    return [
        _outcome(view, y.variable, table, y.bch if method == "adjusted" else None)
        for y in view.record.relations.outcomes
        if (table := getattr(y, method))
    ]


def _circular(view: MixtureView) -> Sentences:
    """One that the user had tested all the same is a limitation."""
    names = [
        finding.values["column"]
        for finding in view.results.findings
        if finding.code.startswith("circular-") and "." not in finding.code
    ]
    return [view.say("results-circular", variables=view.named(names))] if names else []


def _outcome(view: MixtureView, name: str, table: BCHTable, unadjusted: BCHTable | None) -> str:
    say, variable, test = view.say, view.named([name]), table.overall.test
    if not isfinite(test.p):
        return say("results-untested", variable=variable)
    if test.p >= ALPHA:
        return say("results-alike", variable=variable, test=in_text(say, test))
    opening = say("results-differ", variable=variable, test=in_text(say, test))
    if unadjusted and unadjusted.overall.p < ALPHA and _pattern(table) == _pattern(unadjusted):
        return say.prose(opening, say("results-unchanged") if table.pairs[1:] else None)
    return say.prose(opening, _estimates(view, table), *_pairs(view, table))


def _estimates(view: MixtureView, table: BCHTable) -> str | None:
    """The means, or the probabilities of the second of two categories."""
    if table.levels and len(table.levels) > 2:
        return None
    code = "results-chances" if table.levels else "results-outcome-means"
    found = by_class(view, class_cells(table)[-1])
    return view.say(code, **found, level=(table.levels or [""])[-1]) if found["values"] else None


def _pattern(table: BCHTable) -> list[tuple[tuple[int, int], int]]:
    return [(pair.classes, pair.direction) for pair in table.pairs if pair.p < ALPHA]


def _pairs(view: MixtureView, table: BCHTable) -> list[str]:
    say, found = view.say, [pair for pair in table.pairs if pair.p < ALPHA]
    rest = [pair for pair in table.pairs if pair.p >= ALPHA]
    if not found:
        return [say("results-no-pair")] if table.pairs[1:] else []
    is_every = len(found) == len(table.pairs)
    counts = {"count": len(found), "total": len(table.pairs)}
    tally = say("results-all-pairs" if is_every else "results-some-pairs", **counts)
    if table.levels and (is_every or len(found) > MOST_PAIRS):
        return [tally] if table.pairs[1:] else []
    if len(found) > MOST_PAIRS:
        largest = max(found, key=lambda pair: abs(pair_sizes(table, pair)[0][0].value))
        return [tally, say("results-largest", pair=_pair(view, table, largest))]
    kind = "chances" if table.levels else "means"
    if not all(pair.direction for pair in found):
        kind, found = "spreads", [replace(pair, direction=0) for pair in found]
    pairs = [_pair(view, table, pair) for pair in found]
    said = [say(f"results-pairs-{kind}", pairs=pairs)]
    return [*said, say("results-other-pairs", count=len(rest))] if rest else said


def _pair(view: MixtureView, table: BCHTable, pair: PairwiseTest) -> str:
    say, (first, second) = view.say, map(view.in_text, pair.classes)
    (gap, lower, upper), (d, *_) = pair_sizes(table, pair)
    figures = say.bracketed(
        stated(say("difference-symbol"), gap) if pair.difference else None,
        say.confidence(lower, upper),
        p_in_text(pair.p),
        stated("d", d) if isfinite(d.value) else None,
    )
    code = {1: "pair-higher", -1: "pair-lower", 0: "pair-unlike"}[pair.direction]
    return say(code, first=first, second=second, figures=figures)
