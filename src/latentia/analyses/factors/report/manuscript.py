"""The paper of an exploratory factor analysis."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations
from math import isfinite

from latentia import __version__
from latentia.analyses.factors.number import LOW_KMO
from latentia.analyses.factors.report import number
from latentia.analyses.factors.report.errors import errors_of
from latentia.analyses.factors.report.loadings import (
    LEAST_ALPHA,
    Loadings,
    extraction_sentences,
    loadings_of,
)
from latentia.analyses.factors.report.number import FactorView, has_no_factor
from latentia.analyses.factors.results import AdjustedIndices
from latentia.document.blocks import Table, bounded, fixed, percent
from latentia.document.cells import ALPHA, p_in_text, stated
from latentia.models.fit_indices import CUTOFFS, missed_cutoffs
from latentia.study.manuscript.draft import Advice, Draft, Section, Sentences

MOST_LISTED = 6  # items or factors in one paragraph; the tables have the others
MODERATE, STRONG = 0.3, 0.5  # Cohen's marks for a correlation
ABOUT_THE_SOLUTION = (
    "heywood",
    "thin-factors",
    "ica-normal",
    "rotation-not-converged",
    "factors-not-converged",
    "factors-small-sample",
    "factors-coarse",
    "factors-bent",
    "factors-few-units",
    "factors-untested",
)


def factors_draft(view: FactorView) -> Draft:
    own, record = view.own, view.record
    results = [
        Section(own("heading-adequacy"), [_suitability(view)]),
        Section(own("heading-number"), [_number(view), _fit(view)]),
    ]
    if not has_no_factor(view):
        results += [
            Section(own("heading-loadings"), [_structure(view), _unclear_items(view)]),
            _scales(view),
        ]
    exhibits = ["scree", "fit" if _verdict(view) else "eigenvalues"]
    if not has_no_factor(view):
        exhibits += ["loadings", "variance"] if record.chosen > 1 else ["loadings"]
    return Draft(
        own("paper-title", items=len(record.indicators)),
        [_data_methods(view), _extraction_methods(view), _fit_methods(view)],
        results,
        exhibits,
        versions=[number.fit_table(view, "paper"), _loading_table(view)],
        limitations=_limitations(view),
        moot=ABOUT_THE_SOLUTION if has_no_factor(view) else (),
    )


def _data_methods(view: FactorView) -> Sentences:
    own, record, settings = view.own, view.record, view.settings
    has_kmo, is_ordinal = isfinite(record.adequacy.kmo), settings.correlations == "polychoric"
    gaps = "listwise" if view.warned("factors-listwise") else record.gaps
    return [
        own(f"methods-{settings.correlations}", items=len(record.indicators), version=__version__),
        own("methods-underlying") if is_ordinal else None,
        None if gaps == "none" else own(f"gaps-{gaps}"),
        own("methods-kmo", kmo=bounded(LOW_KMO)) if has_kmo else own("methods-sphericity"),
        own("methods-pearson-checks") if is_ordinal else None,
        own("methods-parallel", draws=settings.parallel),
    ]


def _extraction_methods(view: FactorView) -> Sentences:
    own, settings, solution = view.own, view.settings, view.record.solution
    if has_no_factor(view):
        return []
    return [
        *extraction_sentences(view, cited=True),
        own("methods-components") if settings.method == "pca" else None,
        own("methods-sparse") if settings.sparsity and not settings.strength else None,
        Advice(own("advice-target")) if settings.target else None,
        own("methods-errors") if errors_of(view)[0] else None,
        own("methods-salient", salient=bounded(solution.salient)),
        own("methods-crossed") if view.record.chosen > 1 else None,
        own("methods-alpha", least=bounded(LEAST_ALPHA))
        if any(map(isfinite, solution.alphas))
        else None,
    ]


def _fit_methods(view: FactorView) -> Sentences:
    own, record = view.own, view.record
    if has_no_factor(view):
        return []
    tested = any(isfinite(fit.p) for fit in record.models)
    indexed = any(isfinite(fit.reported.cfi) for fit in record.models)
    bic = "methods-bic-design" if view.is_complex else "methods-bic"
    return [
        own("methods-adjusted") if tested else None,
        own("methods-indices", **number.cutoffs()) if indexed else None,
        None if _verdict(view) or _is_saturated(view) else own("methods-rmsr"),
        own(bic, most=record.models[-1].k) if record.choice.bic else None,
    ]


def _suitability(view: FactorView) -> Sentences:
    own, (kmo, _, _, _, p) = view.own, view.record.adequacy
    verdict = "unrelated" if p >= ALPHA else "low" if kmo < LOW_KMO else "met"
    return [
        own("paper-descriptives"),
        number.adequacy_sentence(own, view.record.adequacy),
        own(f"suitability-{verdict}"),
    ]


def _number(view: FactorView) -> Sentences:
    own, record, choice = view.own, view.record, view.record.choice
    roots, count = record.eigenvalues, choice.parallel
    sentences: Sentences = []
    if count < len(roots.observed):
        following = {
            "next": fixed(roots.observed[count], 3),
            "random": fixed(roots.random[count], 3),
        }
        above = [fixed(value, 3) for value in roots.observed[:count]]
        code = "none" if not count else "many" if count > MOST_LISTED else "few"
        sentences.append(own(f"horn-{code}", count=count, above=above, **following))
    sentences += number.recount_sentences(view)
    if has_no_factor(view):
        return [*sentences, own("paper-none", k=record.chosen)]
    if choice.bic == count == choice.supported == record.chosen and not view.settings.sparsity:
        return [*sentences, own("bic-retained", k=count)]
    if choice.bic:
        sentences.append(own("bic-agrees" if choice.bic == count else "bic-differs", k=choice.bic))
    if choice.by == "fewer":
        sentences.append(own("passed-over"))
    sentences += [
        own("paper-dropped", **finding.values)
        for finding in view.results.findings
        if finding.code == "factors-dropped"
    ]
    if _is_imposed(view):
        return [*sentences, own("paper-imposed", k=record.chosen), Advice(own("advice-number"))]
    return [*sentences, own("paper-retained", k=record.chosen)]


def _is_imposed(view: FactorView) -> bool:
    """Whether the number of factors departs from the evidence for no reason that the text gives."""
    choice = view.record.choice
    suggested = choice.supported if number.recount_sentences(view) else choice.parallel
    is_explained = choice.by == "fewer" or view.warned("factors-dropped")
    return view.record.chosen != suggested and not is_explained


def _verdict(view: FactorView) -> str | None:
    """On the retained model's indices of fit, if it has any."""
    return None if has_no_factor(view) else _grade(view.record.solution.fit.reported)


def _grade(test: AdjustedIndices) -> str | None:
    if not isfinite(test.cfi):
        return None
    met = (grade for grade in CUTOFFS if not missed_cutoffs(grade, test.cfi, test.tli, test.rmsea))
    # With few people or degrees of freedom the indices are noise.
    return next(met, "unrejected" if test.p >= ALPHA else "poor")


def _is_saturated(view: FactorView) -> bool:
    return view.settings.method != "pca" and view.record.chosen_fit.unadjusted.df == 0


def _fit(view: FactorView) -> Sentences:
    own, fit = view.own, view.record.solution.fit
    if has_no_factor(view):
        return []
    figures = number.fit_figures(view)
    if verdict := _verdict(view):
        sentence = own(f"fit-{verdict}", figures=figures)
    elif _is_saturated(view):
        sentence = own("fit-saturated")
    else:
        sentence = own("fit-residual", rmsr=bounded(fit.rmsr, 3))
    names = view.record.indicators
    return [
        None if fit.converged else own("paper-unconverged"),
        own("paper-heywood", items=_items(view, map(names.index, fit.heywood)))
        if fit.heywood
        else None,
        sentence,
        own("fit-test", figures=figures) if figures and not verdict else None,
        *_larger(view),
    ]


def _larger(view: FactorView) -> Sentences:
    """The first larger model to meet a criterion of fit that the retained one missed."""
    own, record = view.own, view.record
    larger = [fit for fit in record.models if fit.k > record.chosen and fit.converged]
    acceptable = [fit for fit in larger if _grade(fit.reported) in CUTOFFS]
    unrejected = [fit for fit in larger if fit.reported.p >= ALPHA]
    if _verdict(view) == "poor" and acceptable:
        code, rival = "larger-acceptable", acceptable[0]
    elif record.solution.fit.reported.p < ALPHA and unrejected:
        code, rival = "larger-unrejected", unrejected[0]
    else:
        return []
    follows_horn = record.chosen == record.choice.parallel
    return [
        own(code, k=rival.k, p=p_in_text(rival.reported.p)),
        own("larger-improper") if rival.heywood else None,
        own("larger-overruled", k=record.chosen) if follows_horn else None,
    ]


def _is_numbered(view: FactorView) -> bool:
    """Whole questions would bury a sentence, so they go by their numbers."""
    return view.named(view.record.indicators) != view.item_labels


def _items(view: FactorView, items: Iterable[int]) -> str:
    rising = sorted(items)
    if _is_numbered(view):
        return view.own("numbered-items", numbers=[i + 1 for i in rising])
    return view.own("named-items", names=[view.item_labels[i] for i in rising])


def _reversed(view: FactorView) -> set[int]:
    turned = {v.name for v in view.results.analysed.codebook if v.entry.reverse}
    return {i for i, name in enumerate(view.record.indicators) if name in turned}


def _loading_table(view: FactorView) -> Table:
    labels, turned = view.item_labels, _reversed(view)
    for i in turned:
        labels[i] = view.say("reversed", item=labels[i])
    if _is_numbered(view):
        labels = [f"{i}. {label}" for i, label in enumerate(labels, 1)]
    table = loadings_of(view, labels).pattern(grouped=False)
    legend = view.own("paper-reversed") if turned else None
    return replace(table, note=view.own.prose(table.note, legend))


def _structure(view: FactorView) -> Sentences:
    own, solution, loadings = view.own, view.record.solution, loadings_of(view)
    k, shared = view.record.chosen, solution.communalities
    opening = own("paper-loadings", least=bounded(shared.min(), 3), most=bounded(shared.max(), 3))
    negative = [i for j, m in enumerate(solution.members) for i in m if solution.loadings[i, j] < 0]
    return [
        opening,
        own("paper-errors") if errors_of(view)[0] else None,
        *(_factor(view, loadings, j) for j in range(k) if k <= MOST_LISTED),
        own("paper-negative", items=_items(view, negative), count=len(negative))
        if negative
        else None,
        *_on_signs(view, set(negative)),
        None if all(view.settings.factor_names or [""]) else Advice(own("advice-names")),
    ]


def _on_signs(view: FactorView, negative: set[int]) -> Sentences:
    """Reversing is no cure for an item that is reversed already, or for a second scale."""
    own, turned, members = view.own, _reversed(view), view.record.solution.members
    pairs = zip(loadings_of(view).names, map(set, members), strict=True)
    bipolar = [name for name, items in pairs if len(items & negative) > 1 and items - negative]
    merged: Sentences = [Advice(own("advice-merged", names=bipolar))] if bipolar else []
    if bipolar and turned and negative - turned:  # the author has seen to the keying
        return merged
    kinds = {"advice-negative": negative - turned, "advice-keyed": negative & turned}
    return merged + [Advice(own(code, items=_items(view, i))) for code, i in kinds.items() if i]


def _factor(view: FactorView, loadings: Loadings, j: int) -> str:
    """Its members come in order of loading."""
    own, solution = view.own, view.record.solution
    members, name = solution.members[j], loadings.names[j]
    if view.record.chosen == 1 or name in view.settings.factor_names:
        name = own("the-factor" if view.record.chosen == 1 else "named-factor", name=name)
    if not members:
        return own("factor-empty", name=name)
    sizes = [bounded(abs(solution.loadings[i, j]), 3) for i in members]
    leader = view.item_labels[members[0]]
    if _is_numbered(view):
        leader = own("quoted-item", number=members[0] + 1, label=leader)
    return own(
        "factor-items" if members[1:] else "factor-item",
        name=name,
        count=len(members),
        least=sizes[-1],
        most=sizes[0],
        absolute=own("absolute") if solution.loadings[list(members), j].min() < 0 else "",
        item=leader,
    )


def _unclear_items(view: FactorView) -> Sentences:
    own, solution = view.own, view.record.solution
    weak, crossed = solution.weak, solution.crossed
    if not weak and not crossed:
        return [own("paper-clean") if view.record.chosen > 1 else None]

    def listed(items: Sequence[int]) -> str:
        return own("count-items", count=len(items)) if items[MOST_LISTED:] else _items(view, items)

    return [
        own("paper-weak", items=listed(weak)) if weak else None,
        _cross_loading(view, crossed[0]) if len(crossed) == 1 else None,
        own("paper-crossed", items=listed(crossed)) if crossed[1:] else None,
        own("paper-kept", count=len(weak) + len(crossed)),
        Advice(own("advice-items")),
    ]


def _cross_loading(view: FactorView, item: int) -> str:
    row, names = view.record.solution.loadings[item], loadings_of(view).names
    salient = [j for j in (-abs(row)).argsort() if abs(row[j]) >= view.record.solution.salient]
    both = [view.own("with-value", name=names[j], value=bounded(row[j], 3)) for j in salient]
    return view.own("paper-crossed-one", item=_items(view, [item]), factors=both)


def _scales(view: FactorView) -> Section:
    """What the table of factors holds."""
    own, solution, k = view.own, view.record.solution, view.record.chosen
    explained = own(
        "paper-explained" if k > 1 else "paper-explained-one",
        k=k,
        share=percent(solution.cumulative[-1]),
        least=percent(solution.shares.min()),
        most=percent(solution.shares.max()),
    )
    alphas = _reliability(view)
    heading = own("reliability-heading" if alphas else "variance-title")
    return Section(heading, [[explained, *alphas, *_correlations(view)]])


def _reliability(view: FactorView) -> Sentences:
    own, solution, names = view.own, view.record.solution, loadings_of(view).names
    alphas = {n: a for n, a in zip(names, solution.alphas, strict=True) if isfinite(a)}
    if not alphas:
        return []
    low = [name for name, alpha in alphas.items() if round(alpha, 3) < LEAST_ALPHA]
    least, most = (bounded(pick(alphas.values()), 3) for pick in (min, max))
    if len(alphas) == 1:
        name = own("its-items") if view.record.chosen == 1 else min(alphas)
        return [own("alpha-one-low" if low else "alpha-one", name=name, alpha=least)]
    each = [bounded(alpha, 3) for alpha in alphas.values()]
    code = "alpha-range" if each[4:] else "alpha-each"
    return [
        own(code, least=least, most=most, alphas=each, names=list(alphas)),
        own("alpha-low", names=low) if low else own("alpha-met"),
    ]


def _correlations(view: FactorView) -> Sentences:
    own, solution, names = view.own, view.record.solution, loadings_of(view).names
    if not solution.oblique:
        return []
    r = solution.factor_correlations
    pairs = list(combinations(range(len(names)), 2))
    i, j = max(pairs, key=lambda pair: abs(r[pair]))
    values, strongest = [r[pair] for pair in pairs], stated("r", bounded(r[i, j]))
    if estimate := errors_of(view)[1]:
        limits = view.say.confidence(bounded(estimate.lower[j, i]), bounded(estimate.upper[j, i]))
        strongest = own("with-limits", figures=view.say.figures(strongest, limits))
    size = "weak" if abs(r[i, j]) < MODERATE else "moderate" if abs(r[i, j]) < STRONG else "strong"
    return [
        own(
            "correlated-many" if pairs[1:] else f"correlated-{size}",
            least=bounded(min(values)),
            most=bounded(max(values)),
            first=names[i],
            second=names[j],
            r=strongest,
        )
    ]


def _limitations(view: FactorView) -> Sentences:
    own, record = view.own, view.record
    if has_no_factor(view):
        return []
    is_imposed, bic = _is_imposed(view), record.choice.bic
    return [
        own("limit-exploratory"),
        own("limit-imposed") if is_imposed else None,
        own("limit-criteria") if bic not in (None, record.chosen) and not is_imposed else None,
        own("limit-fit") if _verdict(view) == "poor" else None,
        view.say("sem-limit-unrejected") if _verdict(view) == "unrejected" else None,
        own("limit-components") if view.settings.method == "pca" else None,
    ]
