"""What the profiles look like: their means, their spread, and the profile plot."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from latentia.analyses.mixture.report.charts import (
    legend,
    plots_raw_means,
    profile_chart,
    stacked_legend,
)
from latentia.analyses.mixture.report.view import MixtureView
from latentia.document.blocks import Block, Cell, Compound, Figure, Table
from latentia.document.cells import headers, suited_to_errors, with_errors
from latentia.engine.protocols import Floats
from latentia.inference.uncertainty import Estimate
from latentia.models.mixture.estimates import MomentEstimates


def moment_blocks(view: MixtureView, figure: str) -> list[Block]:
    """The continuous indicators, if there are any. ``figure`` is the key of their plot."""
    if not (moments := view.record.solution.moments):
        return []
    say, names = view.say, view.record.continuous
    labels, variances = view.labels(names), np.array(moments.variances).transpose(2, 0, 1)
    in_z = say("means-standardised") if view.is_standardised else None
    note = view.note(say("means-note"), in_z, errors_sentence(view))
    blocks: list[Block] = [_means(view, moments, note), _plot(view, moments, figure)]
    blocks.append(_spread(view, "variances", labels, variances))
    if not moments.covariances or len(labels) == 1:
        return blocks

    pairs = list(combinations(range(len(labels)), 2))
    if view.settings.covariances == "zero":
        pairs = [(i, j) for i, j in pairs if {names[i], names[j]} in map(set, view.edges)]
    covariances = np.array([[part[:, i, j] for part in moments.covariances] for i, j in pairs])
    numbers, key = view.numbered(names)
    short = numbers if key else labels
    labels = [say("pair", first=short[i], second=short[j]) for i, j in pairs]
    return [*blocks, _spread(view, "covariances", labels, covariances, key)]


def compact_means(view: MixtureView) -> list[Block]:
    """For the terminal."""
    moments = view.record.solution.moments
    return [_means(view, moments, view.say("means-note"))] if moments else []


def class_table(
    view: MixtureView, key: str, title: str, variables: Sequence[str], estimate: Estimate, note: str
) -> Table:
    """A row for each variable, with its estimate and standard error in each class."""
    lines = zip(view.labels(variables), mean_cells(estimate), strict=True)
    rows = [[label, *cells] for label, cells in lines]
    return Table(key, view.say(title), [view.say("indicator"), *class_headings(view)], rows, note)


def mean_cells(estimate: Estimate) -> list[list[Cell]]:
    """A row for each variable, and in it a cell for each class."""
    return list(map(with_errors, estimate.value.T, estimate.se.T))


def class_headings(view: MixtureView) -> list[str]:
    """Each class with the share that its figure's legend gives, and the people assigned to it."""
    shares, counts = view.chosen.proportions, view.chosen.counts
    names = legend(view.say, view.names, shares)
    if view.k > 4:  # narrow headings let more profiles stand side by side
        names = stacked_legend(view.names, shares)
    return list(map(view.heading_of, names, counts))


def errors_sentence(view: MixtureView) -> str:
    """Where the standard errors of the profiles come from."""
    solution = view.record.solution
    return view.say(f"se-{solution.se}", resamples=solution.resamples)


def _means(view: MixtureView, moments: MomentEstimates, note: str) -> Table:
    names = view.record.continuous
    return class_table(view, "profile-means", "means-title", names, moments.means, note)


def _plot(view: MixtureView, moments: MomentEstimates, key: str) -> Figure:
    say, raw = view.say, plots_raw_means(view)
    names, labels = legend(say, view.names, view.chosen.proportions), view.record.continuous
    means = moments.means if raw else moments.z_means
    chart = profile_chart(say, view.labels(labels), names, means, raw)
    note = say.prose(say("plot-note"), say("plot-shares") if view.k > 1 else None)
    return Figure(key, say("plot-title"), chart, note)


def _spread(
    view: MixtureView, kind: str, names: Sequence[str], estimates: Floats, key: str | None = None
) -> Table:
    """Variances or covariances: once if the profiles share them, and otherwise for each.

    The axes of ``estimates`` are the row, the part of an `Estimate`, and the class.
    """
    say = view.say
    # Linked indicators share their covariances when they share their variances.
    setting = getattr(
        view.settings, "variances" if getattr(view.settings, kind) == "zero" else kind
    )
    shared = setting == "equal" or view.k == 1
    rows: list[list[Cell]] = []
    for name, estimate in zip(names, estimates, strict=True):
        show = suited_to_errors(estimate[0], estimate[1], 3)
        shown = [(show(v), show(e), say.interval(*map(show, ends))) for v, e, *ends in estimate.T]
        cells = [Compound("{} ({})\n{}", parts, ("", "SE", "95% CI")) for parts in shown]
        rows.append([name, *(shown[0] if shared else cells)])
    header = [
        say("indicator"),
        *([say("estimate"), *headers("SE", "95% CI")] if shared else view.names),
    ]
    layout = say("spread-equal" if shared else "spread-varying") if view.k > 1 else None
    note = view.note(layout, key, errors_sentence(view))
    return Table(f"profile-{kind}", say(f"{kind}-title"), header, rows, note)
