"""The fit table as it fills, for those who watch a run."""

from collections.abc import Sequence
from typing import Any

from latentia.analyses.mixture.report.fit import is_floor
from latentia.analyses.mixture.results import TestedFit
from latentia.document.blocks import Cell, Table, bounded, fixed, p_value, percent
from latentia.document.progress import watcher
from latentia.inference.enumeration import Enumeration
from latentia.study.report.view import Words
from latentia.study.settings import Settings


class InterimTable:
    """It marks no choice, which also rests on what is still to come."""

    def __init__(self, settings: Settings, has_tests: bool = True) -> None:
        self._say = Words(settings.lang, settings.analysis)
        self._tests = ["LMR", "BLRT"] if has_tests else []
        self._rows: dict[int, list[Cell]] = {}

    def solved(self, enumeration: Enumeration[Any], k: int) -> None:
        if watcher.get():
            found, smallest = enumeration.criteria(k), percent(min(enumeration.shares(k)))
            criteria = (fixed(value, 1) for value in (found.aic, found.bic, found.sabic))
            waiting = ["…"] * len(self._tests)
            self._rows[k] = [k, *criteria, bounded(found.entropy, 3), *waiting, smallest]
            self._show()

    def tested(self, fits: Sequence[TestedFit]) -> None:
        for fit in fits if self._rows else ():
            self._rows[fit.k][5:7] = p_value(fit.lmr_p), p_value(fit.blrt_p, is_floor(fit))
        self._show()

    def _show(self) -> None:
        if show := watcher.get():
            say, rows = self._say, [list(row) for row in self._rows.values()]
            header = ["K", "AIC", "BIC", "aBIC", say("entropy"), *self._tests, say("smallest")]
            show(Table("fit", say("fit-title"), header, rows))
