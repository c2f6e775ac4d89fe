"""The paper: how the network was trained, how well it predicted, and what it relied on."""

from latentia import __version__
from latentia.analyses.rbf.report import accuracy
from latentia.analyses.rbf.report.reliance import is_interpreted, reliance
from latentia.analyses.rbf.report.view import (
    MOST_PANELS,
    NetworkView,
    RBFView,
    network_of,
    outcome_named,
)
from latentia.analyses.rbf.results import ClassPerformance, RegressionPerformance
from latentia.document.blocks import bounded, percent
from latentia.document.cells import suited
from latentia.study.manuscript.draft import Advice, Draft, Section, Sentences
from latentia.study.manuscript.methods import method_bias

MOST_NAMED, MOST_LONG = 12, 6  # predictors in a sentence: with short labels, and whole questions
MOST_ROWS = 25  # of a table in the paper
FEW = 30  # people in a class


def rbf_draft(view: RBFView) -> Draft:
    network, say, targets = network_of(view), view.own, view.record.targets
    is_brief = not (targets[2:] or view.are_long(targets))
    title = say("paper-title", targets=view.named(targets)) if is_brief else say("paper-untitled")
    methods = [_training(view, network), _validation(view, network), _explanation(view, network)]
    results = [
        method_bias(view),
        Section(say("paper-heading-sample"), [_sample(view)]),
        Section(say("paper-heading-accuracy"), _accuracy(view, network)),
        reliance(view, network),
    ]
    measures, doubts = _variables(view), _limitations(view)
    return Draft(title, methods, results, _exhibits(view), measures=measures, limitations=doubts)


def _exhibits(view: RBFView) -> list[str]:
    record = view.record
    rows = {
        "descriptives": len(record.description.variables) if record.description else 0,
        "categories": sum(len(variable.levels) for variable in record.categories),
        "relevance": len(record.inputs),
    }
    short = [key for key, count in rows.items() if count <= MOST_ROWS]
    return [*short, "error", "confusion", "predicted", "calibration", "curves", "rbf"]


def _variables(view: RBFView) -> Sentences:
    say, record, inputs = view.own, view.record, view.record.inputs
    outcome = {"targets": view.named(record.targets), "count": len(record.class_names)}
    many = len(inputs) > (MOST_LONG if view.are_long(inputs) else MOST_NAMED)
    return [
        say("paper-classes" if record.class_names else "paper-numbers", **outcome),
        say("paper-many" if many else "paper-inputs", inputs=view.named(inputs), count=len(inputs)),
        Advice(say("advice-inputs")),
    ]


def _training(view: RBFView, network: NetworkView) -> Sentences:
    say, has_numbers = view.own, len(network.levels) < len(network.inputs)
    return [
        say("paper-software", version=__version__),
        say("methods-scaled") if has_numbers and not view.settings.raw_units else None,
        say("methods-dummies") if network.levels else None,
        say("methods-gaps") if view.results.analysed.rows_incomplete else None,
        *network.learner_sentences(),
    ]


def _validation(view: RBFView, network: NetworkView) -> Sentences:
    say, kind = view.own, network.kind
    return [
        say("methods-validation", folds=view.record.validation.folds),
        say(f"methods-baseline-{kind}"),
        say(f"methods-measures-{kind}"),
        say("averaged") if network.targets[1:] else None,
        say("methods-clear"),
    ]


def _explanation(view: RBFView, network: NetworkView) -> Sentences:
    if not (is_interpreted(view) and network.inputs[1:]):
        return []
    curves = view.own("methods-curves") if view.record.curves else None
    return [view.own("methods-importance"), curves]


def _sample(view: RBFView) -> Sentences:
    say, record = view.own, view.record
    variables = record.description.variables if record.description else ()
    tables = "both" if variables and record.categories else "numbers" if variables else "categories"
    sentences: Sentences = [say(f"paper-described-{tables}")]
    if record.class_names:
        _, levels, counts, shares = record.categories[0]
        sizes = [
            say("paper-size", name=name, count=count, share=percent(share))
            for name, count, share in zip(levels, counts, shares, strict=True)
        ]
        return [*sentences, say("paper-sizes", target=outcome_named(view), sizes=sizes)]
    moments = {variable.name: variable.moments for variable in variables}
    for i, target in enumerate(record.targets[:MOST_PANELS]):
        mean, sd = map(suited(moments[target].sd), (moments[target].mean, moments[target].sd))
        sentences.append(say("paper-mean", target=outcome_named(view, i), mean=mean, sd=sd))
    return sentences


def _accuracy(view: RBFView, network: NetworkView) -> list[Sentences]:
    say, heldout = view.own, view.record.validation
    verdict = accuracy.verdict_code(heldout)
    gain = accuracy.gain_stated(network, heldout) | {"linear": network.linear}
    difference = say(f"paper-difference-{network.kind}", **gain)
    compared: Sentences = [
        say(f"paper-{verdict}", linear=network.linear, difference=difference),
        None if is_interpreted(view) else say("paper-uninterpreted"),
        Advice(say(f"advice-{verdict}")),
    ]
    opening = say("paper-size-of-network", units=view.record.chosen)
    if isinstance(heldout, ClassPerformance):
        return [[opening, *_hits(view, heldout), *compared], _by_class(view, heldout)]
    scatter = say("paper-scatter") if is_interpreted(view) else None
    return [[opening, *_errors(view, heldout), *compared, scatter]]


def _errors(view: RBFView, heldout: RegressionPerformance) -> Sentences:
    sentences: Sentences = []
    for i in range(min(len(view.record.targets), MOST_PANELS)):
        own, linear = (accuracy.errors_of(heldout, method, i) for method in heldout.methods[:2])
        figures = {"rmse": own.rmse, "r2": own.r2, "linear_r2": linear.r2}
        code = "paper-errors-next" if i else "paper-errors"
        sentences.append(
            view.own(code, target=outcome_named(view, i), linear=linear.rmse, **figures)
        )
    return sentences


def _hits(view: RBFView, heldout: ClassPerformance) -> Sentences:
    own, linear, _ = heldout.methods
    shares = {name: percent(method.accuracy) for name, method in heldout.methods._asdict().items()}
    areas = {"auc": bounded(own.auc, 3), "linear_auc": bounded(linear.auc, 3)}
    return [view.own("paper-hits", **shares, **areas)]


def _by_class(view: RBFView, heldout: ClassPerformance) -> Sentences:
    if not is_interpreted(view):
        return []
    say, names, recall = view.own, view.record.class_names, heldout.confusion.recall
    worst, *_, best = sorted(range(len(names)), key=lambda c: recall[c])
    ends = {"best": names[best], "worst": names[worst]}
    shares = {"high": percent(recall[best]), "low": percent(recall[worst])}
    totals = zip(names, heldout.confusion.counts.sum(axis=0), strict=True)
    never = [f"“{name}”" for name, total in totals if not total]
    return [
        say("paper-recall-many" if names[2:] else "paper-recall", **ends, **shares),
        say("paper-never", names=never) if never else None,
        say("paper-calibration"),
    ]


def _limitations(view: RBFView) -> Sentences:
    say, record = view.own, view.record
    _, levels, counts = record.categories[0][:3] if record.class_names else ("", (), ())
    few = [f"“{name}”" for name, count in zip(levels, counts, strict=True) if count < FEW]
    return [
        say("limit-internal" if is_interpreted(view) else "limit-none"),
        say("limit-importance") if is_interpreted(view) and record.inputs[1:] else None,
        say("limit-few", names=few) if few else None,
        say("limit-gaps") if view.results.analysed.rows_incomplete else None,
    ]
