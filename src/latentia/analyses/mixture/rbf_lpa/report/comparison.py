"""RBF-LPA beside its baselines: the table, and the verdicts drawn from it."""

from collections.abc import Iterable
from math import isfinite

from latentia.analyses.mixture.rbf_lpa.comparison import FLEXIBLE
from latentia.analyses.mixture.rbf_lpa.report.view import RBFLPAView
from latentia.analyses.mixture.rbf_lpa.results import BaselineComparison, RivalGain
from latentia.document.blocks import Block, Cell, Notice, Number, Paragraph, Table, bounded, fixed
from latentia.document.cells import ALPHA, p_in_text, paired
from latentia.inference.paired import Difference
from latentia.messages.marks import symbols


def blocks(view: RBFLPAView) -> list[Block]:
    if not (compared := view.record.comparison):
        return [Notice(view.say("no-comparison"))]
    return [Notice(_advice(view, compared)), _table(view, compared), _nonlinearity(view, compared)]


def summary(view: RBFLPAView) -> list[Block]:
    """For the terminal, with each difference and its standard error in one column."""
    if not (compared := view.record.comparison):
        return blocks(view)
    say, wide = view.say, _table(view, compared)
    rows = [
        [name, r2, _beside(r2_gap, r2_se), _beside(gap, se)]
        for name, r2, r2_gap, r2_se, _, gap, se in wide.rows
    ]
    header = [say("method"), symbols("R²"), say("r2-gap"), say("loglik-gap")]
    note = say("summary-note")
    narrow = Table("network-summary", wide.title, header, rows, note, highlight=wide.highlight)
    return [narrow, Paragraph(_advice(view, compared)), _nonlinearity(view, compared)]


def gain_on_logit(compared: BaselineComparison) -> Difference[float]:
    """RBF-LPA minus the one-step logistic model, in log-likelihood per person."""
    gap = next(m.loglik_minus_rbf_lpa for m in compared.methods if m.method == "one_step")
    return gap._replace(value=-gap.value, lower=-gap.upper, upper=-gap.lower)


def gain_stated(view: RBFLPAView, compared: BaselineComparison) -> dict[str, Cell]:
    """The fields of a sentence that compares RBF-LPA with the logit."""
    gain, r2 = gain_on_logit(compared), {m.method: bounded(m.r2, 3) for m in compared.methods}
    return _stated(view, gain) | {"r2": r2["rbf_lpa"], "logit_r2": r2["one_step"]}


def rival_stated(view: RBFLPAView, best: RivalGain) -> dict[str, Cell]:
    """The fields of a sentence that compares RBF-LPA with its best rival."""
    return _stated(view, best.gain) | {"rival": named(view, [best.rival])[0]}


def flexible_rivals(compared: BaselineComparison) -> list[str]:
    return [scores.method for scores in compared.methods if scores.method in FLEXIBLE]


def named(view: RBFLPAView, methods: Iterable[str]) -> list[str]:
    """As they stand inside a sentence."""
    return [view.say(f"use-{method.replace('_', '-')}") for method in methods]


def is_curved(compared: BaselineComparison) -> bool:
    """Whether hidden units clearly help. Beating a logit that overfits is no evidence of that."""
    return (
        compared.nonlinear_gain.verdict == "better" and compared.for_membership != "no_predictors"
    )


def _stated(view: RBFLPAView, gain: Difference[float]) -> dict[str, Cell]:
    interval = view.mixture.say.confidence(fixed(gain.lower, 3), fixed(gain.upper, 3))
    return {"gain": fixed(gain.value, 3), "interval": interval}


def _advice(view: RBFLPAView, compared: BaselineComparison) -> str:
    """What the predictors are good for, and which method to use."""
    say, first, second = view.say, compared.for_membership, compared.for_scores
    if first == "no_predictors":
        code = "advice-none" if second == first else "advice-scores"
    elif second == "no_predictors":
        code = "advice-membership"
    else:
        code = "advice-one" if second == first else "advice-two"
    membership, scores = named(view, (first, second))
    role = _role(view, "weak" if first == "no_predictors" else "predictive")
    elsewhere = named(view, [name for name in FLEXIBLE if name in (first, second)])
    unsaved = say("advice-unsaved", rivals=elsewhere) if elsewhere else None
    return say.prose(role, say(code, membership=membership, scores=scores), unsaved)


def _role(view: RBFLPAView, prediction: str) -> str:
    """Association and prediction in one statement, since either can be found without the other."""
    fitted = view.mixture.record.relations.predictors
    tests = fitted.three_step.tests if fitted and fitted.three_step else []
    associated = [
        view.say("associated", name=view.mixture.label(test.variable), p=p_in_text(test.p))
        for test in tests
        if test.p < ALPHA
    ]
    tested = tests and all(isfinite(test.p) for test in tests)
    association = "associated" if associated else "unassociated" if tested else "untested"
    return view.say(f"role-{association}-{prediction}", variables=associated)


def _nonlinearity(view: RBFLPAView, compared: BaselineComparison) -> Paragraph:
    """Whether the nonlinear form is really better than the linear one, and than its rivals."""
    gain, code = compared.nonlinear_gain.gain, compared.nonlinear_gain.verdict
    if code == "better" and not is_curved(compared):
        code = "less-bad"
    value, lower, upper = (fixed(part, 4) for part in (gain.value, gain.lower, gain.upper))
    interval = view.mixture.say.interval(lower, upper)
    own = view.say(f"nonlinear-{code}", value=str(value), interval=interval)
    return Paragraph(view.say.prose(own, *_rivals(view, compared)))


def _rivals(view: RBFLPAView, compared: BaselineComparison) -> list[str | None]:
    """What the spline logit and the forest add to that verdict."""
    if not (best := compared.best_rival):
        return []
    say, fields = view.say, rival_stated(view, best)
    others = named(view, flexible_rivals(compared))
    if is_curved(compared):
        code = best.verdict if best.verdict == "better" or best.rival in FLEXIBLE else "difference"
        return [say(f"rival-{code}", others=others, **fields)]
    if winners := named(view, compared.rivals_beating_logit):
        curve = say("rivals-curved", rivals=winners)
    else:
        curve = say("rivals-straight", rivals=others)
    return [curve, say("rival-difference", **fields) if best.verdict != "same" else None]


def _table(view: RBFLPAView, compared: BaselineComparison) -> Table:
    say, advised = view.say, (compared.for_membership, compared.for_scores)
    rows: list[list[Cell]] = []
    for method, r2, loglik, r2_gap, loglik_gap in compared.methods:
        rows.append([say(f"method-{method.replace('_', '-')}")])
        for show, score, gap in (bounded, r2, r2_gap), (fixed, loglik, loglik_gap):
            gaps = (None, None) if method == "rbf_lpa" else (gap.value, gap.se)
            rows[-1] += [show(value, 3) for value in (score, *gaps)]
    rows.append([say("method-ceiling"), bounded(compared.ceiling_r2, 3), *[None] * 5])
    ridge = None if isfinite(compared.methods[-1].loglik) else say("no-likelihood")
    gain = say("comparison-gain", **gain_stated(view, compared))
    best = compared.best_rival
    rivals = [say(f"comparison-{name.replace('_', '-')}") for name in flexible_rivals(compared)]
    if best and best.rival in FLEXIBLE:
        rivals.append(say("rival-difference", **rival_stated(view, best)))
    return Table(
        "network-comparison",
        say("comparison-title", folds=compared.folds),
        [say("method"), *[say("value"), say("difference"), symbols("SE")] * 2],
        rows,
        view.mixture.note(say("comparison-note", k=view.mixture.k), gain, *rivals, ridge),
        groups=[("", 1), (symbols("R²"), 3), (say("loglik"), 3)],
        highlight=[i for i, scores in enumerate(compared.methods) if scores.method in advised],
    )


def _beside(value: Cell, se: Cell) -> Cell:
    return paired(value, se) if isinstance(value, Number) and isinstance(se, Number) else None
