"""The plain answer, which opens the report."""

from latentia.analyses.traits.report import checks
from latentia.analyses.traits.report.items import model_names
from latentia.analyses.traits.report.precision import peak_of
from latentia.analyses.traits.report.view import TraitView
from latentia.document.blocks import Paragraph, bounded


def answer(view: TraitView) -> Paragraph:
    own, record = view.own, view.record
    about = {"count": len(record.items), "n": view.n, "models": model_names(view)}
    return own.paragraph(
        own("answer", k=record.chosen, **about),
        *_choice(view),
        None if record.chosen_fit.converged else own("unconverged"),
        own("answer-reliability", values=list(map(bounded, record.reliability.empirical))),
        own("peak", level=peak.level, error=peak.error) if (peak := peak_of(record)) else None,
        _fit(view),
        _groups(view),
    )


def _choice(view: TraitView) -> list[str]:
    own, record, k = view.own, view.record, view.record.chosen
    if not record.models[1:]:
        return []
    best, ks = checks.ranked(view)[0].k, view.say.span([fit.k for fit in record.models])
    sentences = [own("choice-design" if checks.is_corrected(view) else "choice", ks=ks, best=best)]
    if record.suggested != best:
        sentences.append(own("choice-careless", k=record.suggested))
    return [*sentences, own("choice-reported" if record.suggested == k else "choice-user", k=k)]


def _fit(view: TraitView) -> str | None:
    if not (fit := view.record.chosen_fit.fit):
        return None
    indices = {"rmsea": bounded(fit.rmsea, 3), "srmsr": bounded(fit.srmsr, 3)}
    return view.own("answer-fit", test=checks.overall_test(view, fit), **indices)


def _groups(view: TraitView) -> str | None:
    if not (dif := view.record.dif):
        return None
    items = view.labels(dif.tests[i].item for i in checks.flagged(dif.tests))
    tested = checks.n_tested(dif.tests)
    code = "dif-found" if items else "dif-none" if tested else "dif-untested"
    return view.own(code, items=items, count=tested, group=view.label(dif.group))
