"""The curves: of the chosen classes over the answers, and of every solution."""

from dataclasses import replace

import numpy as np

from latentia.analyses.mixture.report.charts import class_series, legend
from latentia.analyses.trajectories.view import TrajectoryView
from latentia.document.blocks import Figure
from latentia.document.charts import LineChart, Panels, Points, Series


def trajectory_figure(view: TrajectoryView) -> Figure:
    own, curves, density = view.own, view.record.curves, view.record.density
    if density:
        dots = Points(own("dots-answers"), density.times, density.values, density.counts)
    else:
        dots = Points(
            own("dots-classes"), np.tile(view.shape.times, view.k), curves.observed.ravel()
        )
    # A rate near zero can have an upper limit far beyond any answer.
    top = np.nanmax(np.r_[np.asarray(dots.y), curves.smooth.value.ravel()])
    smooth = curves.smooth._replace(
        upper=np.where(curves.smooth.upper > 2 * abs(top) + 1, np.nan, curves.smooth.upper)
    )
    names = legend(view.say, view.names, view.chosen.proportions)
    chart = replace(_chart(view, curves.times, class_series(names, smooth)), points=[dots])
    note = view.say.prose(own("plot-bands"), own("plot-answers" if density else "plot-classes"))
    return Figure("trajectories", own("plot-title"), chart, note)


def solution_charts(view: TrajectoryView) -> dict[int, LineChart]:
    """Each solution's curves at the waves."""
    charts, waves = {}, slice(1, None, 2) if view.record.outcome == "binary" else slice(None)
    for fit in view.models:
        names = legend(view.say, view.say.class_names([""] * fit.k), fit.proportions)
        charts[fit.k] = _chart(
            view, np.array(view.shape.times), class_series(names, fit.means, waves)
        )
    return charts


def solutions_figure(view: TrajectoryView) -> Figure:
    """The panels share their axis, and one legend without the shares."""
    charts, panels = solution_charts(view), []
    values = np.concatenate([np.asarray(line.y) for one in charts.values() for line in one.series])
    for k, chart in charts.items():
        names = view.say.class_names([""] * k)
        series = [replace(line, name=name) for line, name in zip(chart.series, names, strict=True)]
        limits = float(values.min()), float(values.max())
        panels.append(
            replace(
                chart, series=series, title=f"K = {k}", y_range=limits if np.ptp(values) else None
            )
        )
    return Figure(
        "solutions", view.own("solutions-title"), Panels(panels), view.own("solutions-note")
    )


def _chart(view: TrajectoryView, times: np.ndarray, series: list[Series]) -> LineChart:
    limits = (0.0, 1.0) if view.record.outcome == "binary" else None
    level = view.level[:1].upper() + view.level[1:]
    return LineChart(times, series, view.own("time"), level, y_range=limits)
