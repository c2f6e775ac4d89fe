"""What a figure shows, as plain data. ``drawing`` decides how it looks.

``None`` or NaN among the values leaves a gap. Charts compare by identity, so they may hold arrays
and a drawn chart can be remembered: never change one after making it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

Values = Sequence[float | None] | np.ndarray
Positions = Sequence[str] | Sequence[float] | np.ndarray
Format = Literal["png", "svg", "pdf"]  # of a chart's file


@dataclass(frozen=True, eq=False)
class Series:
    """One line or one set of bars, with the ends of its intervals if it has any."""

    name: str
    y: Values
    lower: Values | None = None
    upper: Values | None = None


@dataclass(frozen=True, eq=False)
class Points:
    """Dots over a chart with numeric axes. Without ``y`` they stand along its foot.

    ``counts`` sets their areas. ``landmarks`` are outlined, to show on a surface of any shade.
    """

    name: str
    x: Values
    y: Values | None = None
    counts: Values | None = None
    landmarks: bool = False


@dataclass(frozen=True, eq=False)
class LineChart:
    """One line per series. What ``x`` holds decides the kind of chart.

    - Labels: a profile plot, with markers and error bars.
    - Integers: a criterion against K, with markers and whole-number ticks.
    - Floats: smooth curves, with bands for the intervals.

    ``marked_x`` is a value of ``x`` to single out, such as the chosen K. ``y_range`` fixes the
    vertical axis, as probabilities need. ``title`` heads the chart inside ``Panels``.
    """

    x: Positions
    series: Sequence[Series]
    x_label: str = ""
    y_label: str = ""
    marked_x: float | str | None = None
    zero_line: bool = False
    diagonal: bool = False  # the line y = x
    y_range: tuple[float, float] | None = None
    title: str = ""
    points: Sequence[Points] = ()


@dataclass(frozen=True, eq=False)
class BarChart:
    """Horizontal bars, the first label on top. Several series stand side by side."""

    labels: Sequence[str]
    series: Sequence[Series]
    x_label: str = ""
    title: str = ""


@dataclass(frozen=True, eq=False)
class HeatMap:
    """``values[row][column]`` as shades, with ``x`` along the columns and ``y`` along the rows.

    Labels in ``x`` and ``y`` give a matrix with each value printed in its cell; rising numbers give
    a surface. ``limits`` are the ends of the colour scale; a matrix centres it if it spans zero.
    """

    x: Positions
    y: Positions
    values: Sequence[Values] | np.ndarray
    x_label: str = ""
    y_label: str = ""
    value_label: str = ""
    limits: tuple[float, float] | None = None
    title: str = ""
    points: Sequence[Points] = ()


@dataclass(frozen=True, eq=False)
class Panels:
    """Small multiples. Series of the same name look alike and share one legend."""

    charts: Sequence[LineChart | BarChart | HeatMap]


@dataclass(frozen=True, eq=False)
class RBFLPADiagram:
    """Predictors → hidden units → profiles → indicators, under four ``headings``.

    ``hidden`` has each group's number of units, 0 for straight lines, and its predictors' places.
    The ``dropped`` predictors feed none, and stand under ``dropped_label``. A ``direct_label`` adds
    a path from predictors to indicators.
    """

    predictors: Sequence[str]
    hidden: Sequence[tuple[int, Sequence[int]]]
    profiles: Sequence[str]
    indicators: Sequence[str]
    headings: Sequence[str]
    dropped: Sequence[str] = ()
    dropped_label: str = ""
    direct_label: str = ""


@dataclass(frozen=True, eq=False)
class Biplot:
    """An arrow to each item's loadings ``x`` and ``y``, over the factor scores of ``people``."""

    labels: Sequence[str]
    x: Values
    y: Values
    x_label: str = ""
    y_label: str = ""
    loading_label: str = ""
    people: Points | None = None


@dataclass(frozen=True, eq=False)
class ItemMap:
    """People and items on one axis: a histogram above a row of ``thresholds`` for each item."""

    edges: Values
    shares: Values
    labels: Sequence[str]
    thresholds: Sequence[Values]
    x_label: str = ""
    people_label: str = ""


@dataclass(frozen=True, eq=False)
class StackedBars:
    """A panel for each title, in which each label's bar is divided among its ``levels``."""

    titles: Sequence[str]
    labels: Sequence[str]
    levels: Sequence[Sequence[str]]
    shares: Sequence[Sequence[np.ndarray]]  # by panel, then label
    x_label: str = ""


@dataclass(frozen=True, eq=False)
class LinkDiagram:
    """Indicators that all depend on one ``cause``, with arrows between some, by their positions."""

    cause: str
    labels: Sequence[str]
    edges: Sequence[tuple[int, int]]


@dataclass(frozen=True)
class Arrow:
    """Between two nodes of a path diagram, by their positions. A ``weak`` one is dashed."""

    source: int
    target: int
    text: str = ""
    weak: bool = False


@dataclass(frozen=True, eq=False)
class PathDiagram:
    """Variables in boxes, or in ellipses if they are ``latent``, with paths and ``covariances``.

    A diagram of ``measurement`` stands the items in a column. Any other follows the paths from
    left to right. ``remarks`` are a residual variance or an R² for each node, or "".
    """

    labels: Sequence[str]
    latent: Sequence[bool]
    paths: Sequence[Arrow]
    covariances: Sequence[Arrow] = ()
    remarks: Sequence[str] = ()
    measurement: bool = False


@dataclass(frozen=True, eq=False)
class Flows:
    """Each wave's ``shares`` of the classes ``names``, with bands for those who move."""

    waves: Sequence[str]
    names: Sequence[str]
    shares: np.ndarray  # (waves, classes)
    transitions: np.ndarray  # (steps, origins, destinations)


Chart = (
    Biplot
    | Flows
    | ItemMap
    | LineChart
    | BarChart
    | HeatMap
    | Panels
    | RBFLPADiagram
    | StackedBars
    | LinkDiagram
    | PathDiagram
)
