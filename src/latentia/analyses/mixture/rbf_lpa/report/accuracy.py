"""How well each profile is predicted: the table of AUCs, the calibration plot, and a sentence."""

from collections.abc import Sequence
from math import isfinite

import numpy as np

from latentia.analyses.mixture.rbf_lpa.report.view import RBFLPAView
from latentia.analyses.mixture.rbf_lpa.results import ProfileAccuracy
from latentia.document.blocks import Block, Cell, Figure, Paragraph, Table, bounded, fixed
from latentia.document.charts import LineChart, Panels, Points, Series

STABLE = 0.7  # the least agreement at which the folds are taken to have found the same profile


def blocks(view: RBFLPAView) -> list[Block]:
    if not view.record.comparison:
        return []
    heading, profiles = view.say.heading("accuracy", 2), view.record.accuracy
    if not profiles:
        return [heading, Paragraph(view.say("no-accuracy"))]
    reading = Paragraph(view.say("accuracy-reading"))
    return [heading, reading, _table(view, profiles), _figure(view, profiles)]


def stated(view: RBFLPAView) -> str | None:
    """The AUCs in a sentence. Two profiles share one."""
    say, mixture = view.say, view.mixture
    areas = [profile.auc for profile in view.record.accuracy]
    if not areas or not all(isfinite(area.value) for area in areas):
        return None
    if len(areas) == 2:
        auc, _, lower, upper = (bounded(part, 3) for part in areas[0])
        interval = mixture.say.bracketed(mixture.say.confidence(lower, upper))
        return say("paper-auc-two", auc=auc, interval=interval)
    each = [
        say("paper-auc-of", auc=bounded(area.value, 3), name=mixture.in_text(c))
        for c, area in enumerate(areas, 1)
    ]
    return say("paper-auc", areas=each)


def _table(view: RBFLPAView, profiles: Sequence[ProfileAccuracy]) -> Table:
    say, mixture, interval = view.say, view.mixture, view.mixture.say.interval
    rows: list[list[Cell]] = []
    for name, (auc, slope, predicted, observed, *_) in zip(mixture.names, profiles, strict=True):
        area = bounded(auc.value, 3), interval(bounded(auc.lower, 3), bounded(auc.upper, 3))
        line = fixed(slope.value), interval(fixed(slope.lower), fixed(slope.upper))
        rows.append([name, *area, *line, bounded(predicted, 3), bounded(observed, 3)])
    unstable = [mixture.in_text(c) for c, p in enumerate(profiles, 1) if p.agreement < STABLE]
    note = mixture.note(
        say("accuracy-note"),
        None if all(isfinite(p.slope.value) for p in profiles) else say("accuracy-no-slope"),
        say("accuracy-unstable", names=unstable) if unstable else None,
    )
    header = [say("layer-profiles"), *[say("value"), "95% CI"] * 2]
    header += say.each("accuracy-predicted", "accuracy-observed")
    groups = [("", 1), ("AUC", 2), (say("accuracy-slope"), 2), (say("accuracy-share"), 2)]
    return Table("network-accuracy", say("accuracy-title"), header, rows, note, groups)


def _figure(view: RBFLPAView, profiles: Sequence[ProfileAccuracy]) -> Figure:
    say, charts = view.say, []
    for name, profile in zip(view.mixture.names, profiles, strict=True):
        predicted, observed, lower, upper = np.clip(profile.calibration, 0, 1)
        chart = LineChart(
            predicted,
            [Series(say("calibration-observed"), observed, lower, upper)],
            say("calibration-predicted"),
            say("calibration-observed"),
            diagonal=True,
            y_range=(0.0, float(np.nanmax([predicted, observed, upper]))),
            title=name,
            points=[Points(say("calibration-groups"), predicted, observed)],
        )
        charts.append(chart)
    title, note = say.each("calibration-title", "calibration-note")
    return Figure("network-calibration", title, Panels(charts), note)
