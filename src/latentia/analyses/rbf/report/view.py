"""A network as the report speaks of it: in one language, with labels in place of names."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from latentia.analyses.rbf.results import DependenceCurve, InputGrid, NetworkSummary, RBFRecord
from latentia.analyses.rbf.settings import RBFSettings
from latentia.document.blocks import typeset_number
from latentia.models.rbf.options import SEQUENTIAL, Options
from latentia.study.report.view import View, Words

RBFView = View[RBFRecord, RBFSettings]
MOST_PANELS = 6  # targets or classes that get a chart, or a sentence in the paper


@dataclass(frozen=True)
class NetworkView:
    """``levels`` has the labels of categorical inputs' codes."""

    words: Words
    summary: NetworkSummary
    options: Options
    inputs: Sequence[str]
    targets: Sequence[str]
    classes: Sequence[str]
    levels: Mapping[str, Mapping[str, str]]
    label: Callable[[str], str]

    @property
    def say(self) -> Words:
        return self.words.under("report-rbf")

    @property
    def kind(self) -> str:
        """What is predicted, as the wording's codes have it."""
        return "classes" if self.classes else "numbers"

    @property
    def linear(self) -> str:
        """The name of the model that the network is compared with."""
        return self.say(f"linear-{self.kind}")

    @property
    def size(self) -> str:
        return self.say("size", units=self.summary.k)

    @property
    def target_labels(self) -> list[str]:
        return [self.label(name) for name in self.targets]

    @property
    def shown_outputs(self) -> list[tuple[int, str]]:
        """The position and name of each output. Of two classes, the second says everything."""
        return list(enumerate(self.classes or self.target_labels))[len(self.classes) == 2 :]

    def positions(self, axis: InputGrid | DependenceCurve) -> list[Any]:
        """An input's values along an axis, with categories by their labels."""
        known = self.levels.get(axis.name, {})
        return [known.get(value, value) for value in axis.values]

    def learner_sentences(self) -> list[str]:
        """How the network was trained."""
        options = self.options
        codes, rule = [f"learner-{options.learner}"], options.width_rule
        if options.learner == "generalized":
            codes.append(f"centres-{options.centres or 'kmeans'}")
        if options.learner in ("generalized", "regularization"):
            codes.append(f"widths-{rule if isinstance(rule, str) else 'given'}")
        if options.learner == "generalized":
            codes.append(f"training-{options.training or 'closed'}")
        if options.descends:
            codes.append("steps-plain" if options.learning_rate else "steps-lbfgs")
        if options.learner in SEQUENTIAL:
            codes.append("passes")
        elif options.learner != "auto":
            codes.append("penalty-chosen" if options.penalty is None else "penalty-given")
        if self.classes:
            codes.append("calibrated")
        values = {"width": rule, "rate": options.learning_rate, "passes": options.epochs or 1}
        values["penalty"] = typeset_number(f"{self.summary.penalty or 0:.3g}")
        return [self.say(code, **values) for code in codes]


def network_of(view: RBFView) -> NetworkView:
    record, options = view.record, Options.of(view.settings)
    variables = record.inputs, record.targets, record.class_names, record.levels
    return NetworkView(view.say, record.models[0], options, *variables, view.label)


def outcome_named(view: RBFView, i: int = 0) -> str:
    """A whole question is not repeated, if it is the only outcome."""
    targets = view.record.targets
    is_plain = len(targets) == 1 and view.are_long(targets)
    return view.own("paper-outcome") if is_plain else view.named(targets)[i]
