"""How the classes differ on outcomes."""

from dataclasses import replace
from math import isfinite

from latentia.analyses.mixture.manuscript.portraits import by_class
from latentia.analyses.mixture.relations.results import BCHTable, PairwiseTest
from latentia.analyses.mixture.report.outcomes import (
    class_cells,
    comparisons,
    levels_table,
    pair_sizes,
)
from latentia.analyses.mixture.report.significance import in_text
from latentia.analyses.mixture.report.view import MixtureView
from latentia.document.blocks import Table
from latentia.document.cells import ALPHA, p_in_text, stated
from latentia.messages.italics import symbols
from latentia.study.manuscript.draft import Section, Sentences

MOST_PAIRS = 3  # beyond which the largest difference stands for the rest


def section(view: MixtureView) -> Section:
    say, paragraphs = view.say, []
    for method in ("bch", "adjusted"):
        if said := differences(view, method):
            covariates = view.named(view.results.roles["covariates"])
            paragraphs.append([say(f"results-{method}", covariates=covariates), *said])
    return Section(say("heading-outcomes"), [*paragraphs, _circular(view)])


def versions(view: MixtureView) -> list[Table]:
    """The heading names the statistic, if all tests have the same."""
    tables = []
    for method, key in {"bch": "outcomes", "adjusted": "outcomes-adjusted"}.items():
        if compared := comparisons(view, method):
            table = levels_table(view, key, compared)
            names = {"F" if bch.overall.test.f_df else "χ²" for _, bch in compared}
            name = symbols("/".join(sorted(names, reverse=True)))
            tables.append(replace(table, header=[name if h == "χ²/F" else h for h in table.header]))
    return tables


def differences(view: MixtureView, method: str) -> list[str]:
    """A few sentences for each outcome."""
    tables = {y.variable: getattr(y, method) for y in view.record.relations.outcomes}
    return [_outcome(view, name, table) for name, table in tables.items() if table]


def _circular(view: MixtureView) -> Sentences:
    """One that the user had tested all the same is a limitation."""
    names = [
        finding.values["column"]
        for finding in view.results.findings
        if finding.code.startswith("circular-") and "." not in finding.code
    ]
    return [view.say("results-circular", variables=view.named(names))] if names else []


def _outcome(view: MixtureView, name: str, table: BCHTable) -> str:
    say, variable, test = view.say, view.named([name]), table.overall.test
    if not isfinite(test.p):
        return say("results-untested", variable=variable)
    if test.p >= ALPHA:
        return say("results-alike", variable=variable, test=in_text(say, test))
    opening = say("results-differ", variable=variable, test=in_text(say, test))
    return say.prose(opening, _estimates(view, table), *_pairs(view, table))


def _estimates(view: MixtureView, table: BCHTable) -> str | None:
    """The means, or the probabilities of the second of two categories."""
    if table.levels and len(table.levels) > 2:
        return None
    code = "results-chances" if table.levels else "results-outcome-means"
    found = by_class(view, class_cells(table)[-1])
    return view.say(code, **found, level=(table.levels or [""])[-1]) if found["values"] else None


def _pairs(view: MixtureView, table: BCHTable) -> list[str]:
    say, found = view.say, [pair for pair in table.pairs if pair.p < ALPHA]
    if not found:
        return [say("results-no-pair")]
    if len(found) > MOST_PAIRS:
        counts = {"count": len(found), "total": len(table.pairs)}
        said = [
            say("results-all-pairs" if found == table.pairs else "results-some-pairs", **counts)
        ]
        if sized := [pair for pair in found if pair.difference]:
            largest = max(
                sized, key=lambda pair: abs(pair.difference.value if pair.difference else 0)
            )
            said.append(say("results-largest", pair=_pair(view, table, largest)))
        return said
    said = [say("results-pairs", pairs=say.clauses(_pair(view, table, pair) for pair in found))]
    rest = [pair for pair in table.pairs if pair.p >= ALPHA]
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
