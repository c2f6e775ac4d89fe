"""Relative direct and indirect effects of the classes, in the report and in the paper."""

from latentia.analyses.mediation.effects import EffectWords
from latentia.analyses.mixture.report.view import MixtureView
from latentia.document.blocks import Block, Bullets, Cell, Table, p_value
from latentia.document.cells import headers, suited_to_errors
from latentia.study.manuscript.draft import Section, Sentences
from latentia.study.report.view import Words


def mediation_blocks(view: MixtureView) -> list[Block]:
    if not view.record.relations.mediation:
        return []
    own = _own(view)
    return [
        own.heading("effects"),
        *(own.paragraph(*told) for told in _sentences(view)),
        _effects(view),
        _paths(view),
    ]


def mediation_summary(view: MixtureView) -> list[Block]:
    told = [_own(view).prose(*sentences) for sentences in _sentences(view)]
    return [_own(view).heading("effects", 2), Bullets(told)] if told else []


def section(view: MixtureView) -> Section:
    own, told = _own(view), _sentences(view)
    paragraphs = [[own("classes-opening"), *told[0]], *told[1:], [_agreement(view)]] if told else []
    return Section(own("heading-effects"), paragraphs)


def mediation_methods(view: MixtureView) -> Sentences:
    if not (mediations := view.record.relations.mediation):
        return []
    own, roles = _own(view), view.results.roles
    return [
        own(
            "methods-classes",
            mediators=view.named(roles["mediators"]),
            reference=view.in_text(mediations[0].reference),
        ),
        own("methods-serial") if view.settings.serial else None,
        own("methods-covariates", covariates=view.named(roles["covariates"]))
        if roles["covariates"]
        else None,
        own("methods-classes-intervals", draws=min(one.draws for one in mediations)),
    ]


def limitations(view: MixtureView) -> Sentences:
    return (
        [*_own(view).each("limit-causal", "limit-classes")]
        if view.record.relations.mediation
        else []
    )


def _own(view: MixtureView) -> Words:
    return view.say.under("report-mediation")


def _words(view: MixtureView) -> EffectWords:
    reference, own = view.record.relations.mediation[0].reference, _own(view)

    def contrast(c: str) -> str:
        return own("contrast", level=view.names[int(c) - 1], baseline=view.names[reference - 1])

    return EffectWords(own, contrast, lambda name: view.named([name])[0], lambda c: True)


def _sentences(view: MixtureView) -> list[list[str]]:
    mediations = view.record.relations.mediation
    return [told for one in mediations for told in _words(view).paragraphs(one.corrected)]


def _agreement(view: MixtureView) -> str:
    pairs = (
        p
        for one in view.record.relations.mediation
        for p in zip(one.corrected, one.uncorrected, strict=True)
    )
    changed = sum(a.is_nonzero != b.is_nonzero for a, b in pairs)
    return _own(view)("classes-changed" if changed else "classes-unchanged", count=changed)


def _effects(view: MixtureView) -> Table:
    own, words, mediations = _own(view), _words(view), view.record.relations.mediation
    effects = [effect for one in mediations for effect in one.corrected]
    plain = [effect for one in mediations for effect in one.uncorrected]
    header, rows = words.rows(effects)
    for row, effect in zip(rows, plain, strict=True):
        estimate, _, limits = words.cells(effect)
        row += [estimate, limits]
    groups = [("", 2), (own("corrected"), len(header) - 2), (own("uncorrected"), 2)]
    note = view.note(
        own("classes-note", draws=min(one.draws for one in mediations)),
        *_adjusted(view),
        own("share-note"),
        n=max(one.n for one in mediations),
    )
    return Table(
        "mediation",
        own("classes-title"),
        [*header, own("estimate"), "95% CI"],
        rows,
        note,
        groups,
        text_columns=2,
    )


def _paths(view: MixtureView) -> Table:
    own, words, mediations = _own(view), _words(view), view.record.relations.mediation
    rows: list[list[Cell]] = []
    for one in mediations:
        for before, path in zip([None, *one.paths], one.paths, strict=False):
            value, se, lower, upper = map(float, path.corrected)
            show = suited_to_errors([value], [se], 3)
            by = (
                words.predictor(str(path.predictor))
                if isinstance(path.predictor, int)
                else view.label(path.predictor)
            )
            first = "" if before and before.outcome == path.outcome else view.label(path.outcome)
            limits = view.say.interval(show(lower), show(upper))
            rows.append(
                [first, by, show(value), show(se), limits, p_value(path.p), show(path.uncorrected)]
            )
    header = [
        *view.say.under("report-sem").each("outcome", "predictor"),
        *headers("B", "SE", "95% CI", "P"),
        own("uncorrected"),
    ]
    note = view.note(own("regressions-note"), *_adjusted(view), n=max(one.n for one in mediations))
    return Table("mediation-paths", own("regressions-title"), header, rows, note, text_columns=2)


def _adjusted(view: MixtureView) -> list[str]:
    covariates, mediations = view.results.roles["covariates"], view.record.relations.mediation
    notes = (
        [_own(view)("methods-covariates", covariates=view.named(covariates))] if covariates else []
    )
    if len({one.n for one in mediations}) > 1:
        notes += [
            _own(view)("outcome-size", outcome=view.label(one.outcome), n=one.n)
            for one in mediations
        ]
    return notes
