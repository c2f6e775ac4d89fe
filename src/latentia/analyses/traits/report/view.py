"""The results of an item response analysis, with the names that a paper gives its items."""

from collections.abc import Iterable
from functools import cached_property

from latentia.analyses.traits.results import BriefTraitRecord, TraitRecord
from latentia.analyses.traits.settings import TraitSettings
from latentia.study.report.view import View

ModelView = View[BriefTraitRecord, TraitSettings]


class TraitView(View[TraitRecord, TraitSettings]):
    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each item's number, if the items are whole questions and so go by their numbers."""
        names = self.record.indicators
        are_short = super().named(names) == self.labels(names)
        return {} if are_short else {name: number for number, name in enumerate(names, 1)}

    def named(self, variables: Iterable[str]) -> list[str]:
        """Numbered items share their noun, so that a list reads "Items 2, 5, and 7"."""
        names = list(variables)
        if not names or not self.numbers.keys() >= set(names):
            return super().named(names)
        first, *others = sorted(self.numbers[name] for name in names)
        return [self.own("item-number", number=first, items=names), *map(str, others)]

    def items(self, indices: Iterable[int]) -> list[str]:
        return self.named(self.record.indicators[j] for j in indices)

    @property
    def is_sound(self) -> bool:
        """Whether the estimates can be taken at face value."""
        return self.record.chosen_fit.converged and not self.warned("item-steep")
