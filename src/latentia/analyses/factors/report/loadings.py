"""The tables and figures of one solution, with or without the data behind it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from latentia.analyses.factors.results import ExaminedSolution, FactorSolution
from latentia.document.blocks import Block, Cell, Figure, Number, Table, fixed, percent
from latentia.document.cells import suited
from latentia.document.charts import Biplot, HeatMap, Points
from latentia.engine.protocols import Floats
from latentia.study.report.view import Words

MOST_DRAWN = 60  # items in a figure


@dataclass(frozen=True)
class Loadings:
    """``opening`` begins the tables' notes. Only ``standardised`` loadings lie within ±1."""

    solution: FactorSolution
    labels: Sequence[str]
    given_names: Sequence[str]
    own: Words
    opening: str
    hide: float = 0
    standardised: bool = True

    @property
    def names(self) -> list[str]:
        numbers = range(1, len(self.solution.members) + 1)
        return list(self.given_names) or [self.own("factor", number=n) for n in numbers]

    def blocks(self) -> list[Block]:
        blocks: list[Block] = [self.pattern(), self._heat_map(), self.factors()]
        if self.solution.oblique:
            note = self.own.prose(self.opening, self.own("structure-note"), self._bold_note())
            header = [self.own("item"), *self.names]
            structure, order = self.solution.structure, self.solution.order
            rows = [[self.labels[i], *self._cells(i, structure[i])] for i in order]
            blocks.append(Table("structure", self.own("structure"), header, rows, note))
        return [*blocks, self._biplot()] if len(self.names) > 1 else blocks

    def pattern(self, brief: bool = False) -> Table:
        own, solution = self.own, self.solution
        rows: list[list[Cell]] = []
        weak = [i for i in solution.order if i in solution.weak]
        for name, members in zip(
            [*self.names, own("no-factor")], [*solution.members, weak], strict=True
        ):
            for i in members:
                shared = solution.communalities[i]
                cells = self._cells(i, solution.loadings[i], self.hide)
                cells.append(self._number(shared, shared))
                rows.append([name if i == members[0] else "", self.labels[i], *cells][brief:])
        header = [own("main-factor"), own("item"), *self.names, own("communality")][brief:]
        note = own.prose(
            self.opening,
            own("pattern-note") if solution.oblique else None,
            None if self.standardised else own("raw-note"),
            own("sorted-note", salient=solution.salient),
            self._bold_note(),
            own("hidden-note", hide=self.hide) if self.hide else None,
        )
        note = "" if brief else note
        return Table("loadings", own("loadings"), header, rows, note, text_columns=2 - brief)

    def factors(self) -> Table:
        """Variance explained, reliability and correlations, a row for each factor."""
        own, solution, count = self.own, self.solution, len(self.names)
        alphas = solution.alphas if isinstance(solution, ExaminedSolution) else None
        pairs = count - 1 if solution.oblique else 0
        rows: list[list[Cell]] = [
            [
                f"{k + 1}. {name}" if self.given_names else name,
                len(solution.members[k]),
                self._number(solution.variances[k], min(solution.variances)),
                *(percent(shares[k]) for shares in (solution.shares, solution.cumulative)),
                *([fixed(alphas[k], 3)] if alphas else []),
                *(fixed(solution.factor_correlations[k, j]) if j < k else "" for j in range(pairs)),
            ]
            for k, name in enumerate(self.names)
        ]
        header = own.each("main-factor", "items", "variance", "share", "cumulative")
        if alphas:
            header.append("α")
        groups = [("", len(header)), (own("correlations"), pairs)] if pairs else []
        note = own.prose(
            self.opening,
            own("variance-oblique" if pairs else "variance-orthogonal"),
            own("alpha-note") if alphas else None,
        )
        header += map(str, range(1, pairs + 1))
        title = own("variance-correlations" if pairs else "variance-title")
        return Table("variance", title, header, rows, note, groups, variables=self.names)

    def _number(self, value: float, scale: float) -> Number:
        return fixed(value, 3) if self.standardised else suited(scale, 3)(value)

    def _cells(self, item: int, row: Floats, hide: float = 0) -> list[Cell]:
        """Salient entries are bold, whatever the item's units."""
        solution, largest = self.solution, max(map(abs, row))
        spread = np.sqrt(solution.communalities[item] + solution.uniquenesses[item])
        salient = (np.abs(row) / spread >= solution.salient).tolist()
        return [
            replace(self._number(value, largest), bold=bold, hidden=abs(value) < hide)
            for value, bold in zip(row, salient, strict=True)
        ]

    def _bold_note(self) -> str:
        return self.own.under("report")("salient", salient=self.solution.salient)

    def _drawn(self) -> tuple[list[int], str | None]:
        """The items with the largest communalities, if there are too many to show."""
        least = sorted(self.solution.communalities)[-MOST_DRAWN:][0]
        items = [i for i in self.solution.order if self.solution.communalities[i] >= least]
        return items, self.own("drawn", count=len(items)) if len(items) < len(self.labels) else None

    def _heat_map(self) -> Figure:
        items, note = self._drawn()
        values = self.solution.loadings[items]
        top = max(np.abs(values).max(), self.standardised)
        labels = [self.labels[i] for i in items]
        chart = HeatMap(
            self.names, labels, values, value_label=self.own("loading"), limits=(-top, top)
        )
        return Figure("factors", self.own("heat-map"), chart, note or "")

    def _biplot(self) -> Figure:
        own, (items, note) = self.own, self._drawn()
        cloud = self.solution.cloud if isinstance(self.solution, ExaminedSolution) else None
        if len(self.names) > 2:  # the others would be a knot of short arrows
            near = {*self.solution.members[0], *self.solution.members[1]}
            items = [i for i in items if i in near] or items
            note = own.prose(note, own("biplot-two"))
        x, y = self.solution.loadings[items, :2].T
        people = Points("", *cloud) if cloud else None
        labels = [self.labels[i] for i in items]
        chart = Biplot(labels, x, y, self.names[0], self.names[1], own("loading"), people)
        note = own.prose(own("biplot-arrows"), own("biplot-dots") if cloud else None, note)
        return Figure("biplot", own("biplot"), chart, note)
