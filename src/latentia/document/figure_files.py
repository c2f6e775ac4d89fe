"""Charts as files. Other processes draw them, while this one goes on with the documents."""

import sys
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import contextmanager
from functools import partial
from typing import get_args
from weakref import WeakKeyDictionary

from latentia.document.charts import Chart, Format, LineChart, Panels, Series
from latentia.engine.compute.parallel import begun, start_early

FORMATS: tuple[Format, ...] = get_args(Format)

LOADING = 9  # up to so many plain charts are drawn before this process could load matplotlib
PAINTERS = 2  # processes that are started for the figures alone

_saved: WeakKeyDictionary[Chart, dict[Format, bytes]] = WeakKeyDictionary()


def chart_bytes(chart: Chart, format: Format) -> bytes:
    """The chart as a file, which is made once while the chart lives."""
    if format not in (files := _saved.setdefault(chart, {})):
        files |= _drawn([format], chart)
    return files[format]


@contextmanager
def drawn_meanwhile(
    charts: Iterable[Chart],
    formats: Sequence[Format] = FORMATS,
    report: Callable[[int], None] = lambda done: None,
) -> Generator[None]:
    """After the block, `chart_bytes` has these files at hand."""
    charts = sorted(charts, key=_effort, reverse=True)  # so that all processes finish together
    with begun(partial(_drawn, formats), charts, local=True) as drawing:
        yield
        is_worth_joining = "matplotlib.figure" in sys.modules or sum(map(_effort, charts)) > LOADING
        for chart, files in zip(charts, drawing.results(report, is_worth_joining), strict=True):
            _saved.setdefault(chart, {}).update(files)


def start_painters() -> None:
    """Have other processes load matplotlib and its fonts, for figures that are sure to come."""
    start_early(_rehearse, PAINTERS)


def _effort(chart: Chart) -> float:
    return 1 + len(chart.charts) / 3 if isinstance(chart, Panels) else 1


def _rehearse() -> None:
    _drawn(FORMATS, LineChart([1, 2], [Series("y", [1, 2])], "x", "y"))


def _drawn(formats: Sequence[Format], chart: Chart) -> dict[Format, bytes]:
    from latentia.document.drawing import files_of

    return files_of(chart, formats)
