"""The path diagrams of a solution: its measurement, and its regressions."""

from collections.abc import Collection, Sequence

from latentia.analyses.sem.report.presenter import Presenter
from latentia.document.blocks import Figure, fixed, typeset_number
from latentia.document.cells import ALPHA
from latentia.document.charts import Arrow, PathDiagram
from latentia.models.sem.estimates import SEMEstimate, explained_shares
from latentia.study.report.sample import stars

MOST_ITEMS, MOST_NODES, MOST_PATHS, MOST_ARCS, MOST_GROUPS = 60, 14, 30, 21, 4


def diagrams(show: Presenter, hidden: Collection[str] = ()) -> list[Figure]:
    """The regressions come first. The ``hidden`` variables, such as covariates, are left out."""
    groups = show.solution.groups
    return [
        figure
        for draw in (_regressions, _measurement)
        for g in range(len(groups) or 1)
        if len(groups) <= MOST_GROUPS and (figure := draw(show, g, hidden))
    ]


def _measurement(show: Presenter, group: int, hidden: Collection[str]) -> Figure | None:
    solution, own = show.solution, show.own
    loadings = solution.rows("loading", group=group)
    if not 0 < len(show.items) <= MOST_ITEMS:
        return None
    names = [*show.items, *solution.factors]
    explained = {row.lhs for row in solution.rows("regression")}
    pairs = [
        r
        for r in solution.rows("covariance", group=group)
        if {r.lhs, r.rhs} <= {*names} - explained
    ]
    pairs = [row for row in pairs if (row.lhs in solution.factors) == (row.rhs in solution.factors)]
    left = {row.lhs: _text(row.standardised) for row in solution.rows("variance", group=group)}
    is_crowded = len(pairs) > MOST_ARCS
    chart = PathDiagram(
        show.shorts(names),
        [name in solution.factors for name in names],
        [Arrow(names.index(r.lhs), names.index(r.rhs), _text(r.standardised)) for r in loadings],
        [] if is_crowded else _arcs(names, pairs),
        [left.get(name, "") for name in names],
        measurement=True,
    )
    note = show.note(
        own("measurement-note"), own("no-arcs") if is_crowded else None, _improper(show)
    )
    return Figure(_key("measurement", group), _title(show, "measurement", group), chart, note)


def _regressions(show: Presenter, group: int, hidden: Collection[str]) -> Figure | None:
    solution, own = show.solution, show.own
    paths = [row for row in solution.rows("regression", group=group) if row.rhs not in hidden]
    names = list(dict.fromkeys([*(row.rhs for row in paths), *(row.lhs for row in paths)]))
    if not paths or len(names) > MOST_NODES or len(paths) > MOST_PATHS:
        return None
    first = {*names} - {row.lhs for row in paths} - {*solution.terms}
    pairs = [
        r for r in solution.rows("covariance", group=group) if {r.lhs, r.rhs} <= first and r.se
    ]
    shares = explained_shares(solution.estimates)
    outcomes = {row.lhs: f"R² = {_text(shares[group, row.lhs])}" for row in paths}
    # A dummy's standard deviation means nothing, so with one the paths stay in their own units.
    is_raw = any(row.rhs in solution.terms for row in paths)
    arrows = [
        Arrow(
            names.index(r.rhs),
            names.index(r.lhs),
            _text(r.estimate if is_raw else r.standardised) + stars(r.p),
            r.p >= ALPHA,
        )
        for r in paths
    ]
    latent = [name in solution.factors for name in names]
    chart = PathDiagram(
        [show.short(name, "term-stacked") for name in names],
        latent,
        arrows,
        _arcs(names, pairs),
        [outcomes.get(n, "") for n in names],
    )
    note = show.note(
        own("diagram-raw" if is_raw else "diagram-standardised"),
        own("diagram-hidden", names=show.shorts(hidden)) if hidden else None,
        own("diagram-note"),
        show.say("correlations-stars"),
        _improper(show),
    )
    return Figure(_key("structure", group), _title(show, "structure", group), chart, note)


def _arcs(names: Sequence[str], pairs: Sequence[SEMEstimate]) -> list[Arrow]:
    return [Arrow(names.index(r.lhs), names.index(r.rhs), _text(r.standardised)) for r in pairs]


def _improper(show: Presenter) -> str | None:
    return None if show.solution.admissible else show.own("diagram-improper")


def _key(kind: str, group: int) -> str:
    return f"{kind}-{group + 1}" if group else kind


def _title(show: Presenter, kind: str, group: int) -> str:
    title, groups = show.own(f"{kind}-title"), show.solution.groups
    return show.own("of-group", title=title, group=groups[group]) if groups else title


def _text(value: float) -> str:
    return typeset_number(str(fixed(value)))
