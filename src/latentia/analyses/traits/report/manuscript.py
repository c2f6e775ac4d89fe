"""The plain answer, and draft Methods and Results."""

from latentia import __version__
from latentia.analyses.traits.report import checks
from latentia.analyses.traits.report.checks import TraitView, fit_sentence, flagged, n_tested
from latentia.analyses.traits.report.items import model_names
from latentia.document.blocks import Paragraph
from latentia.document.cells import signed
from latentia.study.manuscript.draft import Draft, Section


def answer(view: TraitView) -> Paragraph:
    own, k = view.own, view.record.chosen
    about = {"count": len(view.record.items), "n": view.n, "models": model_names(view), "k": k}
    return own.paragraph(
        own("answer" if k == 1 else "answer-many", **about),
        *_choice(view),
        *_precision(view),
        fit_sentence(view),
        _groups(view),
    )


def traits_draft(view: TraitView) -> Draft:
    own, tests = view.own, view.record.item_fit.tests
    slopes, tested = view.record.estimates.discriminations, n_tested(tests)
    results = [
        *_choice(view),
        fit_sentence(view),
        own("results-parameters", low=min(slopes), high=max(slopes))
        if max(slopes) - min(slopes) > 0.005
        else own("results-difficulties"),
        own("results-misfit", count=len(flagged(tests)), tested=tested) if tested else None,
        checks.dependence_sentence(view),
        *_precision(view),
        _groups(view),
    ]
    return Draft(own("title"), [_methods(view)], [Section("", [results])], ["fit", "parameters"])


def _methods(view: TraitView) -> list[str | None]:
    own, record = view.own, view.record
    estimation = {"version": __version__, "points": record.chosen_fit.n_points}
    models, rotation = model_names(view, cited=True), view.settings.rotation
    methods = [
        own("methods-model", count=len(record.items), models=models, **estimation),
        own("methods-missing") if view.results.analysed.rows_incomplete else None,
        own("note-guessing") if any(item.model == "3pl" for item in record.items) else None,
        own("methods-bic") if record.models[1:] else None,
        view.sourced(own("methods-rotation", rotation=rotation), rotation)
        if record.chosen > 1
        else None,
        own(f"methods-{record.se}"),
        *_fit_methods(view),
        own("methods-residuals" if _is_warms(view) else "methods-residuals-root"),
        view.sourced(own(f"scores-{view.settings.scoring}"), view.settings.scoring),
    ]
    if dif := record.dif:
        code = "methods-dif-score" if dif.method == "score" else "methods-dif"
        methods += [own(code, group=view.label(dif.group))]
        methods.append(checks.anchor_sentence(view, dif))
        methods.append(None if dif.anchors_named else own("methods-anchors"))
    return methods


def _is_warms(view: TraitView) -> bool:
    """Warm's weight is the root of the information only if the items form an exponential family."""
    return not any(
        item.model == "3pl" or (item.model == "graded" and len(item.categories) > 2)
        for item in view.record.items
    )


def _fit_methods(view: TraitView) -> list[str | None]:
    """Only the tests that could be made."""
    own, name = view.own, checks.statistic_name(view)
    fit, tested = view.record.chosen_fit.fit, n_tested(view.record.item_fit.tests)
    pairs = own("methods-dependence") if view.record.dependence else None
    if checks.is_scored(view):
        items = own("methods-item-scores") if tested else None
        flips = own("methods-flips") if fit or items else None
        return [own("methods-overall-score") if fit else None, items, flips, pairs]
    overall = own("methods-overall", name=name, source=name) if fit else None
    return [overall, _s_x2_sentence(view) if tested else None, pairs]


def _s_x2_sentence(view: TraitView) -> str:
    """Kang and Chen extended the test to items with more than two answers."""
    polytomous = any(len(item.categories) > 2 for item in view.record.items)
    return view.own("methods-s-x2", source="kang,orlando" if polytomous else "orlando")


def _choice(view: TraitView) -> list[str]:
    own, record, k, sentences = view.own, view.record, view.record.chosen, []
    if record.models[1:]:
        best = min(record.models, key=lambda fit: fit.design_bic).k
        ks = view.say.span([fit.k for fit in record.models])
        code = "choice-design" if checks.is_corrected(view) else "choice"
        sentences.append(own(code, ks=ks, best=best))
        if record.suggested != best:
            sentences.append(own("choice-careless", k=record.suggested))
        sentences.append(own("choice-reported" if record.suggested == k else "choice-user", k=k))
    return sentences if record.chosen_fit.converged else [*sentences, own("unconverged")]


def _precision(view: TraitView) -> list[str]:
    own, reliability, curves = view.own, view.record.reliability, view.record.curves
    sentences = [own("reliability", values=reliability.empirical)]
    if curves.error is not None:
        sentences.append(own("marginal", marginal=reliability.marginal))
        error, level = min(zip(curves.error, curves.levels, strict=True))
        # At the edge of the curve its peak lies beyond, and a test that nobody took has none.
        if curves.levels[0] < level < curves.levels[-1] and view.record.n_complete:
            sentences.append(own("peak", level=signed(level, 1), error=error))
    return sentences


def _groups(view: TraitView) -> str | None:
    if not (dif := view.record.dif):
        return None
    items = view.labels(dif.tests[i].item for i in flagged(dif.tests))
    tested = n_tested(dif.tests)
    code = "dif-found" if items else "dif-none" if tested else "dif-untested"
    return view.own(code, items=items, count=tested, group=view.label(dif.group))
