"""What a paper says of the predictors that a network relied on, and of their curves."""

import numpy as np

from latentia.analyses.rbf.report.accuracy import MOST_LEADING, importance_of, leading_inputs
from latentia.analyses.rbf.report.shape import MOST_LINES
from latentia.analyses.rbf.report.view import MOST_PANELS, NetworkView, RBFView, outcome_named
from latentia.analyses.rbf.results import DependenceCurve
from latentia.document.blocks import Cell
from latentia.engine.protocols import Integers
from latentia.study.manuscript.draft import Section, Sentences
from latentia.study.manuscript.shapes import shape_of

CENTRAL = 2  # standard deviations from the mean
FEWEST = 10  # people in a category
MARGIN = 0.125  # of a curve's range, to either side, so a bend must return a quarter of the way


def is_interpreted(view: RBFView) -> bool:
    """A network that does not beat a constant has learned nothing to describe."""
    return "network" in view.record.validation.better_than_constant


def reliance(view: RBFView, network: NetworkView) -> Section:
    say, record = view.own, view.record
    heading = say("paper-heading-reliance" if record.inputs[1:] else "paper-heading-relation")
    if not is_interpreted(view):
        return Section(heading, [])
    leading = leading_inputs(record.validation)
    names = {record.inputs[i] for i in leading[:MOST_LEADING]}
    courses = [_course(view, network, curve) for curve in record.curves if curve.name in names]
    code = "paper-curves" if record.curves else "paper-surface"
    figure = say(code, inputs=view.named(record.inputs))
    others = [
        say("paper-curves-of", target=target, key=f"curves-{number}")
        for number, target in enumerate(view.named(record.targets[1:MOST_PANELS]), 2)
        if record.curves
    ]
    importance = _importance(view, network, leading) if record.inputs[1:] else []
    return Section(heading, [importance, [figure, *courses, *others]])


def _importance(view: RBFView, network: NetworkView, leading: list[int]) -> Sentences:
    say, inputs = view.own, view.named(view.record.inputs)
    if not leading:
        return [say("paper-no-leader")]

    def fields(i: int) -> dict[str, Cell]:
        loss, *limits = importance_of(view.record.validation, i)
        return {"input": inputs[i], "loss": loss, "interval": view.say.confidence(*limits)}

    followers = [say("paper-follower", **fields(i)) for i in leading[1:MOST_LEADING]]
    more = [inputs[i] for i in leading[MOST_LEADING:]]
    code = "paper-more" if more[MOST_LEADING:] else "paper-also" if more else "paper-no-more"
    closing = say(code, inputs=more, count=len(more))
    return [
        say(f"paper-leader-{network.kind}", **fields(leading[0])),
        say("paper-followers", inputs=followers) if followers else None,
        closing if more or len(leading) < len(inputs) else None,
    ]


def _course(view: RBFView, network: NetworkView, curve: DependenceCurve) -> str | None:
    """For the first numeric outcome, or for the class whose probability changes most."""
    say, supported = view.own, _supported(view, curve)
    if len(supported) < 2:
        return None
    outputs = network.shown_outputs[: MOST_LINES if network.classes else 1]
    i, name = max(outputs, key=lambda output: np.ptp(curve.predicted[output[0], supported]))
    values = curve.predicted[i, supported]
    what = say(f"paper-predicted-{network.kind}", target=outcome_named(view), name=name)
    about = {"input": view.named([curve.name]), "what": what}
    if curve.name in network.levels:
        levels = network.positions(curve)
        high, low = (levels[supported[j]] for j in (np.argmax(values), np.argmin(values)))
        return say("paper-levels", high=high, low=low, **about) if high != low else None
    margin = MARGIN * np.ptp(values)
    shape = shape_of(values, values - margin, values + margin)
    # A bend is no finding unless the network beat the linear model.
    if not shape or (shape.is_bend and view.record.validation.verdict != "better"):
        return None
    return say("paper-course", shape=view.say(f"shape-{shape.kind}"), **about)


def _supported(view: RBFView, curve: DependenceCurve) -> Integers:
    """The points of a curve that rest on more than a few people."""
    record = view.record
    if counts := {name: counts for name, _, counts, _ in record.categories}.get(curve.name):
        return np.flatnonzero(np.array(counts) >= FEWEST)
    variables = record.description.variables if record.description else ()
    moments = next(variable.moments for variable in variables if variable.name == curve.name)
    return np.flatnonzero(abs(curve.values - moments.mean) <= CENTRAL * moments.sd)
