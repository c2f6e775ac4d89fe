"""How well models fit, where they do not, and the verdict."""

from collections.abc import Sequence
from math import isfinite

from latentia.analyses.sem.report.presenter import Presenter
from latentia.analyses.sem.results import RivalModel
from latentia.document.blocks import Block, Cell, Compound, Number, Table, bounded, fixed, p_value
from latentia.document.cells import ALPHA, headers, p_in_text, stated
from latentia.messages.marks import symbols
from latentia.models.fit_indices import CUTOFFS, missed_cutoffs
from latentia.models.sem.fit import ModelTest
from latentia.models.sem.indices import SEMIndices, Version

LARGE_RESIDUAL = 0.1


def missed(fit: SEMIndices, grade: str = "acceptable", version: Version | None = None) -> list[str]:
    own = fit.of(version or fit.version)
    return missed_cutoffs(grade, own.cfi, own.tli, own.rmsea, fit.srmr)


def verdict(fit: SEMIndices, admissible: bool) -> str:
    """With few people or degrees of freedom the indices are noise, so an unrejected model is not
    called poor."""
    if not admissible or fit.df == 0:
        return "saturated" if admissible else "improper"
    for grade in CUTOFFS:
        if not missed(fit, grade):
            return grade
    if fit.tested[1] >= ALPHA:
        return "unrejected"
    return "mixed" if len(missed(fit)) == 1 else "poor"


def is_supported(fit: SEMIndices, admissible: bool) -> bool:
    return verdict(fit, admissible) in (*CUTOFFS, "unrejected")


def fit_sentence(show: Presenter, model: str, table: str | None = None) -> str:
    """``model`` is its subject. With the key of a ``table``, the sentence cites that."""
    fit, own = show.solution.fit, show.own
    see = show.see(table) if table else ""
    return own(
        f"fit-{verdict(fit, show.solution.admissible)}",
        model=model,
        cited=see,
        figures=figures(show, fit),
        missed=missed(fit),
    )


def figures(show: Presenter, fit: SEMIndices) -> str:
    (statistic, p), own = fit.tested, fit.judged
    limits = show.say.interval(bounded(own.rmsea_lower, 3), bounded(own.rmsea_upper, 3))
    return show.say.figures(
        stated(f"χ²({fit.df})", fixed(statistic)),
        p_in_text(p),
        stated("CFI", bounded(own.cfi, 3)),
        stated("TLI", fixed(own.tli, 3)),
        stated("RMSEA", bounded(own.rmsea, 3)),
        show.own("ninety", interval=limits) if isinstance(limits, Compound) else None,
        stated("SRMR", bounded(fit.srmr, 3)),
    )


def difference_figures(show: Presenter, test: ModelTest) -> str:
    return show.say.figures(stated(f"Δχ²({test.df})", fixed(test.scaled)), p_in_text(test.p))


def brief_figures(show: Presenter, fit: SEMIndices, version: Version) -> str:
    own = fit.of(version)
    return show.say.figures(
        stated("CFI", bounded(own.cfi, 3)), stated("RMSEA", bounded(own.rmsea, 3))
    )


def rival_verdict(show: Presenter, rival: RivalModel, name: str, cited: str) -> str | None:
    """None for a proper rival that no test compares with the model."""
    if not (rival.fit and rival.admissible):
        return show.own("rival-improper" if rival.fit else "rival-unfitted", name=name)
    if not (test := rival.difference):
        return None
    differing = "rival-worse" if rival.fit.df > show.solution.fit.df else "rival-better"
    code = "rival-alike" if test.p >= ALPHA else differing
    return show.own(code, name=name, cited=cited, figures=difference_figures(show, test))


def difference_cells(test: ModelTest | None) -> list[Cell]:
    return [fixed(test.scaled), test.df, p_value(test.p)] if test else [None] * 3


def version_note(show: Presenter, version: Version) -> str | None:
    is_scaled = isfinite(show.solution.fit.chi_square_scaled)
    scaled = (
        show.own("note-scaled", estimator=show.solution.estimator.upper()) if is_scaled else None
    )
    return show.say.prose(
        scaled, None if version == "plain" else show.own(f"note-{version}-indices")
    )


def fit_table(
    show: Presenter, name: str, rivals: Sequence[RivalModel] = (), names: Sequence[str] = ()
) -> Table:
    """A row for the model and for each rival that could be estimated."""
    own, solution = show.own, show.solution
    models = [(name, solution.fit, solution.admissible)]
    models += [(text, r.fit, r.admissible) for text, r in zip(names, rivals, strict=True) if r.fit]
    rows = []
    for text, fit, is_proper in models:
        (statistic, p), judged = fit.tested, fit.of(solution.fit.version)
        rmsea = (bounded(v, 3) for v in (judged.rmsea, judged.rmsea_lower, judged.rmsea_upper))
        indices: list[Cell] = [
            bounded(judged.cfi, 3),
            fixed(judged.tli, 3),
            fixed(judged.ifi, 3),
            _with_limits(show, *rmsea),
        ]
        indices.append(bounded(fit.srmr, 3))
        rows.append(
            [
                text if is_proper else own("improper-model", name=text),
                fixed(statistic),
                fit.df,
                fixed(statistic / fit.df if fit.df else None),
                p_value(p),
                *(indices if fit.df else [None] * len(indices)),
            ]
        )
    header = [
        own("model"),
        *headers("χ²", "df", "χ²/df", "P", "CFI", "TLI", "IFI", "RMSEA\n[90% CI]", "SRMR"),
    ]
    return Table(
        "fit",
        own("fit-title"),
        header,
        rows,
        show.note(version_note(show, solution.fit.version), own("fit-note")),
    )


def comparison_table(
    show: Presenter, name: str, rivals: Sequence[RivalModel], names: Sequence[str]
) -> Table:
    own, fit = show.own, show.solution.fit
    models = [
        (name, fit, None),
        *((text, r.fit, r.difference) for text, r in zip(names, rivals, strict=True) if r.fit),
    ]
    rows: list[list[Cell]] = [
        [text, one.n_parameters, fixed(one.aic), fixed(one.bic), *difference_cells(test)]
        for text, one, test in models
    ]
    header = [own("model"), show.say("parameters"), *headers("AIC", "BIC", "Δχ²", "Δdf", "P")]
    return Table(
        "comparison", own("comparison-title"), header, rows, show.note(own("comparison-note"))
    )


def detail_blocks(show: Presenter) -> list[Block]:
    """Every index, and where the model misses."""
    own, solution = show.own, show.solution
    if solution.fit.df == 0:
        return []
    blocks: list[Block] = [index_table(show)]
    if residuals := solution.residuals:
        rows = [
            (r.group, [show.relation(r.first, "~~", r.second), bounded(r.value, 3)])
            for r in residuals
        ]
        header, cells = show.by_group(own.each("pair", "residual"), rows)
        note = show.note(own("residuals-note"))
        blocks.append(
            Table(
                "residuals",
                own("residuals-title"),
                header,
                cells,
                note,
                text_columns=len(header) - 1,
            )
        )
    if changes := solution.modifications:
        rows = [
            (
                m.group,
                [
                    show.relation(*m[:3]),
                    f"{m.lhs} {m.op} {m.rhs}"[:60],
                    fixed(m.mi),
                    fixed(m.change, 3),
                    fixed(m.standardised_change, 3),
                ],
            )
            for m in changes
        ]
        header, cells = show.by_group(
            [*own.each("added", "syntax"), "MI", "EPC", own("standardised-change")], rows
        )
        note = show.note(own("modifications-note"))
        blocks.append(
            Table(
                "modifications",
                own("modifications-title"),
                header,
                cells,
                note,
                text_columns=len(header) - 3,
            )
        )
    return blocks


def index_table(show: Presenter) -> Table:
    own, fit = show.own, show.solution.fit
    versions: list[Version] = [v for v in ("plain", "scaled", "robust") if isfinite(fit.of(v).cfi)]
    tests = {"plain": (fit.chi_square, fit.p, fit.baseline_chi_square)}
    tests["scaled"] = fit.chi_square_scaled, fit.p_scaled, fit.baseline_chi_square_scaled

    def column(version: Version) -> dict[str, Cell]:
        one, (statistic, p, worst) = fit.of(version), tests.get(version, [None] * 3)
        cells: dict[str, Cell] = {
            symbols(f"χ² (df = {fit.df})"): fixed(statistic),
            symbols("P"): p_value(p),
            own("scaling"): fixed(fit.scaling_factor if version == "scaled" else None, 3),
            own("baseline", df=fit.baseline_df): fixed(worst),
            **{
                name.upper(): fixed(getattr(one, name), 3)
                for name in ("cfi", "tli", "ifi", "nfi", "rmsea")
            },
            own("rmsea-limits"): show.say.interval(
                fixed(one.rmsea_lower, 3), fixed(one.rmsea_upper, 3)
            ),
        }
        single = {"SRMR": fit.srmr, "RMR": fit.rmr, "GFI": fit.gfi, "AGFI": fit.agfi}
        single |= {"LL": fit.loglik, "AIC": fit.aic, "BIC": fit.bic, "aBIC": fit.sabic}
        return cells | {
            k: fixed(v, 3) if version == "plain" else "" for k, v in single.items() if isfinite(v)
        }

    columns = list(map(column, versions or ["plain"]))
    rows = [[name, *(one[name] for one in columns)] for name in columns[0]]
    header = [own("index"), *(own(f"version-{version}") for version in versions or ["plain"])]
    note = show.note(own("indices-note") if versions[1:] else None, own("gfi-note"))
    return Table("indices", own("indices-title"), header, rows, note)


def misfit_sentence(show: Presenter) -> str | None:
    if not (residuals := show.solution.residuals) or abs(residuals[0].value) < LARGE_RESIDUAL:
        return None
    worst = residuals[0]
    return show.own("largest-residual", items=show.shorts(worst[:2]), value=bounded(worst.value, 3))


def _with_limits(show: Presenter, value: Number, lower: Number, upper: Number) -> Cell:
    cell = show.say.stacked(value, lower, upper)
    return (
        Compound(cell.template, cell.parts, ("", "90% CI")) if isinstance(cell, Compound) else cell
    )
