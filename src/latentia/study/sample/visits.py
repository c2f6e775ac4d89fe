"""The variables of a table whose rows are visits, as they become variables of people."""

from dataclasses import dataclass, replace

from latentia.data.source import source_of, with_source
from latentia.data.visits import Gathered, Visits
from latentia.messages import DataError
from latentia.models.recipe import VisitRecipe
from latentia.study.records import VisitCounts
from latentia.study.variables import Variables


@dataclass
class WaveColumns:
    """Each change to the ``variables`` goes into the ``recipe``, for `predict` to repeat."""

    variables: Variables
    visits: Visits
    recipe: VisitRecipe

    def spread(self, name: str) -> list[str]:
        """Give a variable a column for each wave, and return their names."""
        self.variables.use([name])
        table = self.variables.table
        columns = self.visits.spread(table[name])
        if taken := [new for new in columns if new in table]:
            raise DataError("visit-name-taken", column=taken[0])
        self.variables.table = with_source(table.assign(**columns), source_of(table))
        self.recipe = replace(self.recipe, spread=[*self.recipe.spread, name])
        return list(columns)

    def gather(self, name: str, latest: bool) -> Gathered:
        """Leave a person one value of a variable."""
        self.variables.use([name])
        found = self.visits.gathered(self.variables.table[name], latest)
        self.variables.table[name] = found.values
        if not latest:
            self.recipe = replace(self.recipe, gathered=[*self.recipe.gathered, name])
        return found

    @property
    def origins(self) -> dict[str, tuple[str, str]]:
        """The variable and the wave behind each column that `spread` made."""
        return {
            column: (name, wave)
            for name in self.recipe.spread
            for column, wave in zip(self.visits.names(name), self.visits.labels, strict=True)
        }

    def counts(self) -> VisitCounts:
        present = self.visits.rows >= 0
        once, late = int((present.sum(axis=1) == 1).sum()), int((~present[:, 0]).sum())
        counts = present.sum(axis=0).tolist()
        return VisitCounts(self.visits.labels, counts, len(present), once, late, self.recipe.spread)
