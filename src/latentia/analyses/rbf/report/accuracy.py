"""How well people were predicted by networks that had not seen them."""

from dataclasses import replace
from typing import NamedTuple

from latentia.analyses.rbf.report.view import MOST_PANELS, NetworkView
from latentia.analyses.rbf.results import (
    AnyPerformance,
    ClassPerformance,
    RegressionPerformance,
    TargetErrors,
)
from latentia.document.blocks import Block, Cell, Figure, Number, Table, bounded, fixed, percent
from latentia.document.cells import ALPHA, headers, suited, suited_to_errors
from latentia.document.charts import BarChart, LineChart, Panels, Points, Series

MOST_BARS, MOST_LEADING = 25, 3


class ShownErrors(NamedTuple):
    rmse: Number
    mae: Number
    r2: Number


def errors_of(heldout: RegressionPerformance, method: TargetErrors, target: int) -> ShownErrors:
    show = suited(heldout.methods.network.rmse[target] / 10)
    rmse, mae, r2 = (values[target] for values in method)
    return ShownErrors(show(rmse), show(mae), bounded(r2, 3))


def findings_sentences(network: NetworkView, heldout: AnyPerformance) -> list[str | None]:
    """The result in figures, then the comparison with the linear model."""
    say, figures = network.say, []
    if isinstance(heldout, ClassPerformance):
        own, linear, constant = (str(percent(method.accuracy)) for method in heldout.methods)
        shares = {"own": own, "linear": linear, "constant": constant}
        figures.append(say("found-classes", target=network.target_labels[0], **shares))
    else:
        for i, target in enumerate(network.target_labels):
            rbf, line = (errors_of(heldout, method, i) for method in heldout.methods[:2])
            errors = {"r2": rbf.r2, "rmse": rbf.rmse, "linear_r2": line.r2, "linear": line.rmse}
            figures.append(say("found-numbers", target=target, **errors))
    averaged = say("averaged") if network.targets[1:] else None
    return [*figures, averaged, say(f"verdict-{verdict_code(heldout)}", linear=network.linear)]


def verdict_code(heldout: AnyPerformance) -> str:
    """Two models that cannot be told apart are not equally good if only one beats a constant."""
    alone = heldout.verdict == "alike" and heldout.better_than_constant == ["network"]
    return "alone" if alone else heldout.verdict


def gain_stated(network: NetworkView, heldout: AnyPerformance) -> dict[str, Cell]:
    """The fields of a sentence on the network's gain over the linear model."""
    gain = heldout.gain
    show = suited_to_errors([gain.value], [gain.se], 3)
    value, lower, upper = (
        replace(show(part), is_bounded=not network.classes)
        for part in (gain.value, gain.lower, gain.upper)
    )
    return {"value": value, "interval": network.words.confidence(lower, upper)}


def importance_of(heldout: AnyPerformance, i: int) -> list[Number]:
    """An input's importance and its limits. A change in R² is written as R² is."""
    value, _, lower, upper, _ = heldout.importance
    show = fixed if isinstance(heldout, ClassPerformance) else bounded
    return [show(part[i], 3) for part in (value, lower, upper)]


def leading_inputs(heldout: AnyPerformance) -> list[int]:
    """Among many idle inputs one would pass by chance, hence Bonferroni's correction."""
    if "network" not in heldout.better_than_constant:
        return []
    values, p = heldout.importance.value, heldout.importance.p
    return [i for i in heldout.ranked if values[i] > 0 and p[i] * len(p) < ALPHA]


def leading_sentence(network: NetworkView, heldout: AnyPerformance) -> str | None:
    inputs = [network.label(network.inputs[i]) for i in leading_inputs(heldout)[:MOST_LEADING]]
    return network.say("leading", inputs=inputs) if inputs and network.inputs[1:] else None


def error_table(network: NetworkView, heldout: AnyPerformance, note: str) -> Table:
    say = network.say
    names = say("method-network"), network.linear.capitalize(), say(f"constant-{network.kind}")
    rows: list[list[Cell]] = []
    if isinstance(heldout, ClassPerformance):
        header = say.each("method", "accuracy", "balanced", "auc", "log-loss")
        for name, method in zip(names, heldout.methods, strict=True):
            # A constant that differs a little from fold to fold has no ranking worth the name.
            auc = None if name == names[-1] else bounded(method.auc, 3)
            shares = percent(method.accuracy), percent(method.balanced_accuracy)
            rows.append([name, *shares, auc, fixed(method.log_loss, 3)])
    else:
        header = [*say.each("target", "method"), *headers("RMSE", "MAE", "R²")]
        for i, target in enumerate(network.target_labels):
            for name, method in zip(names, heldout.methods, strict=True):
                errors = errors_of(heldout, method, i)
                rows.append([target if name == names[0] else "", name, *errors])
    title = say("error-title", folds=heldout.folds)
    return Table("error", title, header, rows, note, text_columns=1 if network.classes else 2)


def accuracy_blocks(
    network: NetworkView, heldout: AnyPerformance, note: str, is_weighted: bool
) -> list[Block]:
    words, say = network.words, network.say
    gain = say(f"gain-{network.kind}", **gain_stated(network, heldout))
    full_note = words.prose(note, say(f"error-note-{network.kind}"), gain, network.size)
    blocks: list[Block] = [
        words.heading("rbf-accuracy"),
        words.paragraph(say("validation", folds=heldout.folds)),
        error_table(network, heldout, full_note),
    ]
    if isinstance(heldout, ClassPerformance):
        weighted = say("confusion-weighted") if is_weighted else None
        note = words.prose(note, say("confusion-note"), weighted)
        return blocks + _class_blocks(network, heldout, note)
    return [*blocks, _scatter(network, heldout)]


def importance_blocks(network: NetworkView, heldout: AnyPerformance, note: str) -> list[Block]:
    if len(network.inputs) < 2:
        return []
    say, order = network.say, heldout.ranked
    labels = [network.label(network.inputs[i]) for i in order]
    value, _, lower, upper, _ = (part[order] for part in heldout.importance)
    rows: list[list[Cell]] = []
    for label, i in zip(labels, order, strict=True):
        shown, *limits = importance_of(heldout, i)
        rows.append([label, shown, network.words.interval(*limits)])
    loss, title = say(f"importance-{network.kind}"), say("importance-title")
    header = [say("input"), loss, "95% CI"]
    bars = Series("", value[:MOST_BARS], lower[:MOST_BARS], upper[:MOST_BARS])
    first = say("first-of", shown=MOST_BARS) if len(order) > MOST_BARS else None
    averaged = say("importance-averaged") if network.targets[1:] else None
    full_note = network.words.prose(note, say("importance-note"), averaged)
    chart = BarChart(labels[:MOST_BARS], [bars], loss)
    return [
        network.words.heading("rbf-relevance"),
        Table("relevance", title, header, rows, full_note),
        Figure("importance", title, chart, network.words.prose(say("importance-bars"), first)),
    ]


def _scatter(network: NetworkView, heldout: RegressionPerformance) -> Figure:
    say, charts = network.say, []
    for target, cells in zip(network.target_labels, heldout.scatter[:MOST_PANELS], strict=False):
        title = target if len(network.targets) > 1 else ""
        dots = Points(say("people"), cells.predicted, cells.observed, cells.count)
        line = [Series(say("perfect"), cells.limits)]
        labels = say("predicted"), say("observed")
        charts.append(LineChart(cells.limits, line, *labels, title=title, points=[dots]))
    return Figure("predicted", say("scatter-title"), Panels(charts), say("scatter-note"))


def _class_blocks(network: NetworkView, heldout: ClassPerformance, note: str) -> list[Block]:
    say, classes, confusion = network.say, network.classes, heldout.confusion
    rows: list[list[Cell]] = [
        [name, *map(round, counts), percent(recall)]
        for name, counts, recall in zip(classes, confusion.counts, confusion.recall, strict=True)
    ]
    rows.append([say("precision"), *map(percent, confusion.precision), ""])
    header = [say("observed-class"), *classes, say("recall")]
    groups = [("", 1), (say("predicted-class"), len(classes)), ("", 1)]
    table = Table("confusion", say("confusion-title"), header, rows, note, groups)

    what = say("calibration-two", name=classes[1]) if len(classes) == 2 else say("calibration-many")
    dots = Points(say("groups"), *heldout.calibration)
    line = [Series(say("perfect"), [0, 1])]
    chart = LineChart([0.0, 1.0], line, what, say("observed-share"), points=[dots])
    return [table, Figure("calibration", say("calibration-title"), chart, say("calibration-note"))]
