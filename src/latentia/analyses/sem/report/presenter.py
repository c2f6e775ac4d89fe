"""A structural solution in one language: its variables' names, and how numbers are shown."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from rich.cells import cell_len

from latentia.analyses.sem.results import SEMSolution
from latentia.document.blocks import Cell, Number, bounded, fixed
from latentia.document.cells import suited_to_errors
from latentia.models.sem.estimates import SEMEstimate
from latentia.study.report.view import View, Words

SHORT = 16  # letters
_NUMBERED = re.compile(r"\s*(?:[A-Za-z]{0,3}|第)(\d{1,3}(?:[._-]\d{1,2})?)(?!\d)")


class Presenter:
    """``own`` has the wording of all structural analyses. ``size`` begins a table's note."""

    def __init__(
        self, solution: SEMSolution, say: Words, label: Callable[[str], str], n: int
    ) -> None:
        self.solution, self.say, self._label = solution, say, label
        self.own, self.size = say.under("report-sem"), say("n", n=n)

    @classmethod
    def of(cls, view: View, n: int | None = None) -> "Presenter":
        return cls(view.record.solution, view.say, view.label, n or view.n)

    @cached_property
    def items(self) -> list[str]:
        """The observed indicators, each where its most particular factor lists it."""
        loadings = [
            row
            for row in self.solution.rows("loading", group=0)
            if row.rhs in self.solution.observed
        ]
        is_general = {
            row.lhs: len({r.rhs for r in loadings}) == sum(r.lhs == row.lhs for r in loadings)
            for row in loadings
        }
        return list(
            dict.fromkeys(row.rhs for row in sorted(loadings, key=lambda row: is_general[row.lhs]))
        )

    def short(self, name: str, form: str = "term") -> str:
        """For a sentence or a figure, which a whole question would bury."""
        if term := self.solution.terms.get(name):
            return self.say(form, **term._asdict() | {"variable": self._label(term.variable or "")})
        return self._numbers.get(name) or self._label(name)

    def shorts(self, names: Iterable[str]) -> list[str]:
        return list(map(self.short, names))

    def long(self, name: str) -> str:
        """For a table, where the short name is explained."""
        if name in self._numbers:
            return self.own("item-in-full", short=self._numbers[name], label=self._label(name))
        return self.short(name)

    def relation(self, lhs: str, op: str, rhs: str) -> str:
        first, second = self.short(lhs), self.short(rhs) if op in ("=~", "~", "~~") else rhs
        return {"=~": f"{first} → {second}", "~": f"{second} → {first}"}.get(
            op, f"{first} ↔ {second}"
        )

    def see(self, table: str, cite: bool = True) -> str:
        """Such as " (Table 2)". Only a manuscript can ``cite``."""
        return self.own("see", table=table) if cite else ""

    def note(self, *sentences: str | None) -> str:
        return self.say.prose(self.size, *sentences)

    def by_group(
        self, header: list[str], rows: Sequence[tuple[int, Sequence[Cell]]]
    ) -> tuple[list[str], list[list[Cell]]]:
        """With a first column that names each run of a group's rows, if there are groups."""
        if not (groups := self.solution.groups):
            return header, [list(cells) for _, cells in rows]
        names = [groups[g] if not i or rows[i - 1][0] != g else "" for i, (g, _) in enumerate(rows)]
        return [self.own("group"), *header], [
            [name, *cells] for name, (_, cells) in zip(names, rows, strict=True)
        ]

    @cached_property
    def _numbers(self) -> dict[str, str]:
        """Items go by their columns' names, the numbers on the form, or their places."""
        items, labels = self.items, list(map(self._label, self.items))
        if max(map(cell_len, labels), default=0) <= SHORT:
            return {}
        if max(map(cell_len, items)) <= SHORT:
            return dict(zip(items, items, strict=True))
        numbers = [match[1] for match in map(_NUMBERED.match, items) if match]
        numbers = numbers if len(set(numbers)) == len(items) else range(1, len(items) + 1)
        return {
            item: self.own("item-number", number=n) for item, n in zip(items, numbers, strict=True)
        }


def raw(row: SEMEstimate) -> Callable[[float | None], Number]:
    """Three decimals, or as many as show its error."""
    return suited_to_errors([row.estimate], [row.se], 3)


def error(row: SEMEstimate) -> Number:
    return raw(row)(row.se or None)


def standardised(row: SEMEstimate) -> Number:
    """A standardised path can exceed 1, so it keeps its zero."""
    return (fixed if row.op in ("~", ":=") else bounded)(row.standardised, 3)
