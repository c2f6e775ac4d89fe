"""Predictors and outcomes of a table in chunks: three-step regression and BCH, from sums."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from latentia.analyses.mixture.relations.background import (
    Variable,
    chosen_baselines,
    coded_variable,
)
from latentia.analyses.mixture.relations.circular import circular
from latentia.analyses.mixture.relations.outcomes import outcome_comparison
from latentia.analyses.mixture.relations.regressions import membership_regressions
from latentia.analyses.mixture.relations.results import Relations
from latentia.analyses.mixture.relations.study import limitations
from latentia.analyses.mixture.settings import MixtureSettings
from latentia.data.chunked.summary import ColumnSummary
from latentia.data.cycles import into_one_cycle
from latentia.engine.protocols import Floats
from latentia.inference.classification import Classification
from latentia.inference.information import Information
from latentia.inference.three_step.third_step import ThirdStep
from latentia.messages import Finding
from latentia.messages.stops import is_accepted
from latentia.models.chunked.coding import LookedUp, screen_numbers
from latentia.models.chunked.people import People
from latentia.models.indicators import Indicators
from latentia.study.preparation import Prepared


class BackgroundColumns:
    """The predictors and outcomes, checked and coded. ``pilot`` has the pilot's indicators.

    One that is made of the indicators is taken out of the summary's roles.
    """

    def __init__(
        self,
        summary: ColumnSummary,
        pilot: Indicators,
        prepared: Prepared,
        settings: MixtureSettings,
        findings: list[Finding],
    ) -> None:
        self.summary, self.settings, names = summary, settings, summary.roles.background
        nominal = [name for name in names if prepared.variables.treated.get(name) == "categories"]
        numeric = [summary.names.index(name) for name in names if name not in nominal]
        findings += screen_numbers(summary, numeric, settings.keep)
        baselines = chosen_baselines(prepared, nominal, settings.baselines)
        self._coders: dict[str, Callable[[Floats], Floats]] = {}
        self._piloted: dict[str, Variable] = {}
        for name in names:
            j, levels, period = summary.names.index(name), None, prepared.periods.get(name)
            coder = partial(_numbers, j, period)
            if name in nominal:
                tally = summary.census.tallies[j]
                column = summary.column(j, tally.values)
                coded = coded_variable(prepared, column, nominal, tally.people, baselines)
                coder = LookedUp(j, np.r_[tally.values, np.nan], np.r_[coded.values, np.nan])
                levels = coded.levels
            self._coders[name] = coder
            self._piloted[name] = Variable(name, coder(summary.pilot.values), levels, period)
        if names:
            self._drop_circular(pilot, prepared, findings)

    @property
    def lacks_predictors(self) -> bool:
        """Whether any analysed row has a gap in one."""
        summary = self.summary
        rows = summary.census.moments.rows[list(map(summary.names.index, summary.roles.predictors))]
        return bool((rows < summary.census.used).any())

    def relations(
        self,
        people: People,
        model: Information,
        classes: Classification,
        untested: Sequence[int],
        findings: list[Finding],
    ) -> Relations:
        """`relations_of`, without the methods that stand beside the corrected ones."""
        roles, settings, regressions = self.summary.roles, self.settings, None
        step = ThirdStep.of(model, classes)
        findings += limitations(step, untested)
        variables = {
            name: replace(self._piloted[name], values=people.column(self._coders[name]))
            for name in roles.background
        }
        if roles.predictors:
            if self.lacks_predictors and settings.missing_predictors == "impute":
                findings.append(Finding("large-not-imputed"))
            predictors = [variables[name] for name in roles.predictors]
            reference = (settings.reference or 1) - 1
            regressions = membership_regressions(
                None,
                step,
                step.correctable,
                [predictors],
                reference,
                settings.se,
                findings,
                untested,
            )
        compared = [
            outcome_comparison(variables[name], (), step, True, findings, untested)
            for name in (roles.outcomes if step.correctable else ())
        ]
        return Relations(regressions, compared)

    def _drop_circular(
        self, pilot: Indicators, prepared: Prepared, findings: list[Finding]
    ) -> None:
        nominal = [name in pilot.levels for name in pilot.names]
        scores = dict(zip(pilot.names, pilot.values.T, strict=True))
        scales = [replace(scale, keyed=scores.get(scale.name)) for scale in prepared.scales]
        found = circular(self._piloted, pilot.names, pilot.values, nominal, scales)
        dropped = {name: finding for name, finding in found.items() if not is_accepted(finding)}
        findings += dropped.values()
        roles = self.summary.roles
        self.summary.roles = roles._replace(
            predictors=[name for name in roles.predictors if name not in dropped],
            outcomes=[name for name in roles.outcomes if name not in dropped],
        )


def _numbers(j: int, period: float | None, values: Floats) -> Floats:
    return into_one_cycle(values[:, j], period) if period else values[:, j]
