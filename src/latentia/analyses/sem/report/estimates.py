"""The tables of a structural model's estimates, and of the validity of its factors."""

from collections.abc import Sequence
from itertools import combinations
from math import isfinite, sqrt

from latentia.analyses.sem.report.presenter import Presenter, error, raw, standardised
from latentia.document.blocks import Block, Cell, Number, Table, bounded, fixed, p_value
from latentia.document.cells import ALPHA, headers, p_in_text, stated
from latentia.models.sem.estimates import SEMEstimate, explained_shares
from latentia.models.sem.reliability import Validity

WEAK_LOADING, LEAST_CR, LEAST_AVE, MOST_HTMT = 0.4, 0.7, 0.5, 0.85
MOST_TOLD = 8


def measurement_blocks(show: Presenter) -> list[Block]:
    tables = loading_table(show), omega_table(show), discriminant_table(show)
    return [table for table in tables if table]


def loading_table(show: Presenter) -> Table | None:
    own, solution, rows = show.own, show.solution, []
    if not (loadings := solution.rows("loading")):
        return None
    known = {
        (g, one.factor): one
        for g, v in enumerate(solution.validity)
        for one in v.reliabilities
        if isfinite(one.cr)
    }
    loadings.sort(key=lambda row: (row.group, solution.factors.index(row.lhs)))
    for before, row in zip([None, *loadings], loadings, strict=False):
        is_first = not before or (before.group, before.lhs) != (row.group, row.lhs)
        limits = show.say.interval(
            bounded(row.standardised_lower, 3), bounded(row.standardised_upper, 3)
        )
        cells: list[Cell] = [
            row.lhs if is_first else "",
            show.long(row.rhs),
            raw(row)(row.estimate),
            error(row),
        ]
        cells += [
            standardised(row),
            limits if row.standardised_se else None,
            p_value(row.standardised_p),
        ]
        if known:
            one = known.get((row.group, row.lhs)) if is_first else None
            cells += [bounded(one.cr, 3), bounded(one.ave, 3)] if one else ["", ""]
        rows.append((row.group, cells))
    header = [
        *own.each("factor", "item"),
        *headers("B", "SE"),
        own("loading"),
        *headers("95% CI", "P"),
    ]
    header, body = show.by_group(header + ["CR", "AVE"] * bool(known), rows)
    note = show.note(own("loadings-note"), own("cr-note") if known else None)
    return Table(
        "loadings",
        own("loadings-title"),
        header,
        body,
        note,
        text_columns=2 + bool(solution.groups),
    )


def omega_table(show: Presenter) -> Table | None:
    own, rows = show.own, []
    for g, validity in enumerate(show.solution.validity):
        rows += [
            (g, [one.factor, len(one.items), bounded(one.omega, 3)])
            for one in validity.reliabilities
        ]
        if isfinite(validity.explained_common):
            rows += [(g, [own("omega-total"), "", bounded(validity.omega_total, 3)])]
            rows += [(g, [own("explained-common"), "", bounded(validity.explained_common, 3)])]
    if not rows:
        return None
    header, cells = show.by_group([own("factor"), show.say("item-count"), "ω"], rows)
    note = show.note(own("omega-note"), own("omega-ordinal") if show.solution.ordered else None)
    return Table("omega", own("omega-title"), header, cells, note, text_columns=len(header) - 2)


def discriminant_table(show: Presenter) -> Table | None:
    own, rows = show.own, []
    for g, validity in enumerate(show.solution.validity):
        if not has_distinct_factors(validity):
            return None
        roots, count = _roots(validity), len(validity.factors)
        for i, factor in enumerate(validity.factors):
            cells = [
                bounded((validity.correlations if j < i else validity.htmt)[i, j], 3)
                for j in range(count)
            ]
            cells[i] = Number(roots[i], cells[i].spec, bold=True, is_bounded=True)
            rows.append((g, [f"{i + 1}. {factor}", *cells]))
    if not rows:
        return None
    factors = show.solution.validity[0].factors
    header, cells = show.by_group([own("factor"), *(str(i + 1) for i in range(len(factors)))], rows)
    texts, note = 1 + bool(show.solution.groups), show.note(own("discriminant-note"))
    return Table(
        "discriminant",
        own("discriminant-title"),
        header,
        cells,
        note,
        text_columns=texts,
        variables=factors,
    )


def has_distinct_factors(validity: Validity) -> bool:
    """Two or more, each with items of its own."""
    return len(validity.factors) > 1 and all(map(isfinite, _roots(validity)))


def path_table(show: Presenter) -> Table | None:
    own, shares = show.own, explained_shares(show.solution.estimates)
    if not (paths := show.solution.rows("regression")):
        return None
    order, rows = list(dict.fromkeys(row.lhs for row in paths)), []
    paths.sort(key=lambda row: (row.group, order.index(row.lhs)))
    for before, row in zip([None, *paths], paths, strict=False):
        is_first = not before or (before.group, before.lhs) != (row.group, row.lhs)
        share = bounded(shares.get((row.group, row.lhs)), 3) if is_first else ""
        rows.append(
            (
                row.group,
                [
                    show.short(row.lhs) if is_first else "",
                    show.short(row.rhs),
                    *_cells(show, row),
                    share,
                ],
            )
        )
    header, cells = show.by_group(
        [*own.each("outcome", "predictor"), *headers("B", "SE", "95% CI", "P", "β", "R²")], rows
    )
    is_probit = any(row.lhs in show.solution.ordered for row in paths)
    note = show.note(own("paths-note"), own("probit-note") if is_probit else None)
    return Table("paths", own("paths-title"), header, cells, note, text_columns=len(header) - 6)


def defined_table(show: Presenter) -> Table | None:
    own, solution = show.own, show.solution
    if not (effects := solution.rows("defined")):
        return None
    rows = [[row.lhs, row.rhs, *_cells(show, row)] for row in effects]
    header = [*own.each("effect", "definition"), *headers("B", "SE", "95% CI", "P", "β")]
    note = show.note(own(f"intervals-{solution.intervals}", draws=solution.draws))
    return Table("effects", own("effects-title"), header, rows, note, text_columns=2)


def other_tables(show: Presenter) -> list[Block]:
    """The covariances, and then all that is left."""
    own, solution, tables = show.own, show.solution, []
    if pairs := [row for row in solution.rows("covariance") if row.se]:
        rows = [(row.group, [show.relation(*row[:3]), *_cells(show, row)]) for row in pairs]
        header, cells = show.by_group(
            [own("pair"), own("covariance"), *headers("SE", "95% CI", "P", "r")], rows
        )
        note = show.note(own("covariances-note"))
        tables.append(
            Table(
                "covariances",
                own("covariances-title"),
                header,
                cells,
                note,
                text_columns=len(header) - 5,
            )
        )
    kinds = "variance", "intercept", "threshold"
    rest = sorted(
        (row for row in solution.rows(*kinds) if row.se),
        key=lambda row: (row.group, kinds.index(row.kind)),
    )
    rows = [
        (
            r.group,
            [
                own(f"kind-{r.kind}", name=r.rhs[1:]),
                show.short(r.lhs),
                raw(r)(r.estimate),
                error(r),
                fixed(r.standardised, 3),
            ],
        )
        for r in rest
    ]
    header, cells = show.by_group(
        [
            own("parameter"),
            show.say("variable"),
            own("estimate"),
            *headers("SE"),
            own("standardised"),
        ],
        rows,
    )
    note = show.note(own("others-note"))
    return [
        *tables,
        Table("parameters", own("others-title"), header, cells, note, text_columns=len(header) - 3),
    ]


def loading_sentences(show: Presenter, cite: bool = True) -> list[str | None]:
    own, solution = show.own, show.solution
    loadings = [
        row
        for row in solution.rows("loading")
        if row.rhs in solution.observed and row.standardised_se
    ]
    if not loadings or not solution.admissible:
        return []
    least, most = (pick(loadings, key=lambda row: row.standardised) for pick in (min, max))
    strong = {row.rhs for row in loadings if abs(round(row.standardised, 3)) >= WEAK_LOADING}
    weak = [
        item for item in show.items if item not in strong and item in {row.rhs for row in loadings}
    ]
    is_certain = all(row.standardised_p < ALPHA for row in loadings)
    see = show.see("loadings", cite)
    return [
        own(
            "loadings-significant" if is_certain else "loadings-range",
            least=standardised(least),
            most=standardised(most),
            cited=see,
        ),
        own("loadings-weak", items=show.shorts(weak)) if weak else None,
    ]


def validity_sentences(show: Presenter, cite: bool = True) -> list[str | None]:
    """Convergent and discriminant validity, in the worst of any groups."""
    own, validities = show.own, show.solution.validity
    measured = [
        one for validity in validities for one in validity.reliabilities if isfinite(one.cr)
    ]
    if not measured or not show.solution.admissible:
        return []
    sentences: list[str | None] = []
    for code, least in {"cr": LEAST_CR, "ave": LEAST_AVE}.items():
        values = [getattr(one, code) for one in measured]
        low = list(
            dict.fromkeys(one.factor for one in measured if round(getattr(one, code), 3) < least)
        )
        verdict = own(
            "met"
            if not low
            else "unmet"
            if len(low) == len({one.factor for one in measured})
            else "unmet-by",
            factors=low,
        )
        sentences.append(
            own(
                f"{code}-was",
                values=span(show, values),
                verdict=verdict,
                cited=show.see("loadings", cite),
            )
        )
    if all(map(has_distinct_factors, validities)):
        ratios = [
            v.htmt[pair] for v in validities for pair in combinations(range(len(v.factors)), 2)
        ]
        see, close = show.see("discriminant", cite), close_pairs(show)
        pairs = {
            test: [own("and", names=list(pair)) for pair in found] for test, found in close.items()
        }
        sentences.append(
            own(
                "fornell-unmet" if pairs["fornell"] else "fornell-met",
                pairs=pairs["fornell"],
                cited=see,
            )
        )
        sentences.append(
            own(
                "htmt-unmet" if pairs["htmt"] else "htmt-met",
                pairs=pairs["htmt"],
                values=span(show, ratios),
            )
        )
    return sentences


def close_pairs(show: Presenter) -> dict[str, list[tuple[str, str]]]:
    """The factors that Fornell and Larcker's criterion, and the HTMT, cannot tell apart."""
    close: dict[str, dict[tuple[str, str], None]] = {"fornell": {}, "htmt": {}}
    for validity in filter(has_distinct_factors, show.solution.validity):
        roots = _roots(validity)
        for i, j in combinations(range(len(roots)), 2):
            fails = (
                abs(validity.correlations[i, j]) >= min(roots[i], roots[j]),
                round(validity.htmt[i, j], 3) >= MOST_HTMT,
            )
            for test in (test for test, is_failed in zip(close, fails, strict=True) if is_failed):
                close[test][validity.factors[i], validity.factors[j]] = None
    return {test: list(pairs) for test, pairs in close.items()}


def span(show: Presenter, values: Sequence[float]) -> str:
    """Of coefficients that cannot exceed 1."""
    least, most = bounded(min(values), 3), bounded(max(values), 3)
    return show.own("between", least=least, most=most) if str(least) != str(most) else format(least)


def path_sentences(show: Presenter, paths: Sequence[SEMEstimate]) -> list[str]:
    """The significant ones with their numbers, as associations."""
    own, groups = show.own, show.solution.groups
    tested = [row for row in paths if isfinite(row.p)]
    found = [row for row in tested if row.p < ALPHA]
    if found[MOST_TOLD:]:
        return [own("paths-many", count=len(found), total=len(tested))]

    def told(row: SEMEstimate) -> str:
        size = (
            stated("B", raw(row)(row.estimate))
            if row.rhs in show.solution.terms
            else stated("β", standardised(row))
        )
        text = own(
            "path-positive" if row.estimate > 0 else "path-negative",
            x=show.short(row.rhs),
            y=show.short(row.lhs),
            figures=show.say.bracketed(size, p_in_text(row.p)),
        )
        return own("in-group", group=groups[row.group], text=text) if groups else text

    rest = [own("paths-others" if found else "paths-none")] if len(found) < len(tested) else []
    return [*map(told, found), *rest]


def defined_sentences(show: Presenter) -> list[str]:
    sentences = []
    for row in show.solution.rows("defined")[:MOST_TOLD]:
        limits = show.say.confidence(raw(row)(row.lower), raw(row)(row.upper))
        code = "defined-nonzero" if row.lower > 0 or row.upper < 0 else "defined-zero"
        if limits and row.se:
            sentences.append(
                show.own(code, name=row.lhs, value=raw(row)(row.estimate), limits=limits)
            )
    return sentences


def _roots(validity: Validity) -> list[float]:
    aves = {one.factor: one.ave for one in validity.reliabilities}
    return [sqrt(aves.get(factor, float("nan"))) for factor in validity.factors]


def _cells(show: Presenter, row: SEMEstimate) -> list[Cell]:
    number = raw(row)
    limits = show.say.interval(number(row.lower), number(row.upper)) if row.se else None
    return [number(row.estimate), error(row), limits, p_value(row.p), standardised(row)]
