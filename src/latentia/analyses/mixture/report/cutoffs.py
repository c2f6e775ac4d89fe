"""The cut-off score for a class: its table, its ROC curve and what the draft says of it."""

from latentia.analyses.mixture.relations.results import Cutoff
from latentia.analyses.mixture.report.view import MixtureView
from latentia.document.blocks import Block, Bullets, Cell, Compound, Figure, Number, Table, bounded
from latentia.document.charts import LineChart, Panels, Points, Series
from latentia.messages.marks import symbols
from latentia.study.manuscript.draft import Sentences

MEASURES = "sensitivity", "specificity", "ppv", "npv", "youden"


def cutoff_blocks(view: MixtureView) -> list[Block]:
    say, cutoffs = view.say, view.record.cutoffs
    if not cutoffs:
        return []
    header = [say("cutoff-score"), symbols("n"), say("cutoff-cases"), "AUC", "95% CI"]
    header += [say(f"cutoff-{name}") for name in ("value", *MEASURES)]
    note = view.note(say("cutoff-note", names=_target(view)), _design(view), *cutoff_limits(view))
    rows = [_row(view, cutoff) for cutoff in cutoffs]
    charts = [_chart(view, cutoff) for cutoff in cutoffs]
    chart = Panels(charts) if charts[1:] else charts[0]
    return [
        say.heading("cutoff"),
        Table("cutoff", say("cutoff-title", names=_target(view)), header, rows, note),
        Figure("roc", say("roc-title", names=_target(view)), chart, say("roc-note")),
    ]


def cutoff_summary(view: MixtureView) -> list[Block]:
    """For the terminal."""
    if not view.record.cutoffs:
        return []
    return [view.say.heading("cutoff", 2), Bullets([*_findings(view), *cutoff_limits(view)])]


def cutoff_methods(view: MixtureView) -> Sentences:
    if not (cutoffs := view.record.cutoffs):
        return []
    scores = view.named(cutoff.variable for cutoff in cutoffs)
    about = {"scores": scores, "names": _target(view)}
    return [view.say("methods-cutoff", **about), _design(view)]


def cutoff_results(view: MixtureView) -> Sentences:
    if not view.record.cutoffs:
        return []
    return [view.say("results-cutoff"), *_findings(view)]


def _target(view: MixtureView) -> list[str]:
    return [view.in_text(c) for c in view.record.cutoffs[0].classes]


def _design(view: MixtureView) -> str | None:
    return view.say("cutoff-design") if view.is_complex else None


def cutoff_limits(view: MixtureView) -> list[str]:
    """What a reader must know before using the cut-offs."""
    made = view.named(cutoff.variable for cutoff in view.record.cutoffs if cutoff.circular)
    said = [view.say("cutoff-circular", scores=made)] if made else []
    return said if len(made) == len(view.record.cutoffs) else [*said, view.say("cutoff-in-sample")]


def _rule(cutoff: Cutoff) -> Compound:
    sign = "≥" if cutoff.roc.direction == "higher" else "≤"
    return Compound("{}{}", (sign, Number(cutoff.roc.cutoff.score, ".12g")), ("direction", ""))


def _interval(view: MixtureView, cutoff: Cutoff) -> Cell:
    return view.say.interval(bounded(cutoff.roc.auc.lower, 3), bounded(cutoff.roc.auc.upper, 3))


def _measures(cutoff: Cutoff) -> dict[str, Number]:
    return {name: bounded(getattr(cutoff.roc.cutoff, name), 3) for name in MEASURES}


def _row(view: MixtureView, cutoff: Cutoff) -> list[Cell]:
    people = cutoff.roc.n, cutoff.roc.cases
    area = bounded(cutoff.roc.auc.value, 3), _interval(view, cutoff)
    return [view.label(cutoff.variable), *people, *area, _rule(cutoff), *_measures(cutoff).values()]


def _findings(view: MixtureView) -> list[str]:
    say, said = view.say, []
    for cutoff in view.record.cutoffs:
        auc, *limits = (
            bounded(part, 3)
            for part in (cutoff.roc.auc.value, cutoff.roc.auc.lower, cutoff.roc.auc.upper)
        )
        about = {"score": view.named([cutoff.variable]), "names": _target(view), "auc": auc}
        sentences = [say("results-auc", **about, interval=say.bracketed(say.confidence(*limits)))]
        if cutoff.is_chance:
            sentences.append(say("results-cutoff-chance"))
        else:
            sentences.append(
                say(
                    "results-youden",
                    rule=_rule(cutoff),
                    score=_rule(cutoff).parts[1],
                    **_measures(cutoff),
                )
            )
            if beyond := [view.in_text(c) for c in cutoff.beyond]:
                sentences.append(say("results-cutoff-between", names=beyond))
        said.append(say.prose(*sentences))
    return said


def _chart(view: MixtureView, cutoff: Cutoff) -> LineChart:
    say, curve, best = view.say, cutoff.roc.curve, cutoff.roc.cutoff
    point = Points(say("cutoff-value"), [1 - best.specificity], [best.sensitivity], landmarks=True)
    return LineChart(
        1 - curve.specificity[::-1],
        [Series(say("roc-curve"), curve.sensitivity[::-1])],
        diagonal=True,
        x_label=say("roc-false-alarms"),
        y_label=say("cutoff-sensitivity"),
        y_range=(0, 1),
        title=view.label(cutoff.variable) if view.record.cutoffs[1:] else "",
        points=[point],
    )
