"""The results of profiles or classes as their report reads them."""

import re
from collections.abc import Iterable
from typing import Any, cast

import numpy as np
from rich.cells import cell_len

from latentia.analyses.mixture.relations.results import Regressor
from latentia.analyses.mixture.results import FullMixtureRecord, TestedFit
from latentia.analyses.mixture.settings import MixtureSettings
from latentia.engine.protocols import Floats
from latentia.messages import Finding, Language
from latentia.messages.marks import joined, symbols
from latentia.study.report.view import View
from latentia.study.results import Results

LONG_TERM = 18  # in letters, of which a Chinese character takes two
_WITH_UNIT = re.compile(
    r"^(.+?) ?[(（](?:in )?([岁年月天元次分]|小时|分钟|kg|cm"
    r"|(?:year|month|day|hour|minute)s?)[)）]$"
)

MixtureResults = Results[FullMixtureRecord[TestedFit], MixtureSettings]


class MixtureView(View[FullMixtureRecord[TestedFit], MixtureSettings]):
    def __init__(self, results: MixtureResults, lang: Language) -> None:
        super().__init__(results, lang)
        record = results.record
        self.models, self.k, self.chosen = record.models, record.chosen, record.chosen_fit
        self.names = self.say.class_names(record.class_names)
        self.is_standardised: bool = getattr(self.settings, "standardize", False)
        self.edges = self.chosen.graph.edges if self.chosen.graph else []

    @property
    def means_and_sds(self) -> Floats:
        """Of the continuous indicators, in the whole sample."""
        if not self.record.description:  # which a run in chunks lacks
            scale = cast(Any, self.results.model).measurement_.continuous_scale
            return np.array([scale.centre, scale.spread])
        variables = self.record.description.variables
        moments = {v.name: (v.moments.mean, v.moments.sd) for v in variables}
        return np.array([moments[name] for name in self.record.continuous]).T

    def heading_of(self, name: str, assigned: int) -> str:
        """A class at the head of a column."""
        return joined([name, symbols(f"\nn = {assigned}")])

    def term(self, term: Regressor, *, stack: bool = False) -> str:
        """A row of a regression: the intercept, a variable, or a category against its baseline."""
        if term.variable is None:
            return self.say("intercept")
        if term.level is None:
            return self.label(term.variable)
        if term.is_wave:
            return self.say(f"term-{term.level}", variable=self.label(term.variable))
        parts = term._asdict() | {"variable": self.label(term.variable)}
        # In a narrow column, a long term would otherwise break inside its brackets.
        too_long = stack and cell_len(self.say("term", **parts)) > LONG_TERM
        return self.say("term-stacked" if too_long else "term", **parts)

    @property
    def cyclic(self) -> dict[str, float]:
        """The period of each cyclic variable in the regression of class."""
        fitted = self.record.relations.predictors
        return {
            c.term.variable or "": c.period for c in (fitted.terms if fitted else ()) if c.period
        }

    def category(self, variable: str, level: str) -> str:
        return self.say("model-category", variable=self.label(variable), level=level)

    def component(self, number: int) -> str:
        return self.in_text(number)

    def in_text(self, number: int) -> str:
        """Such as "Profile 1", or "the Resilient profile"."""
        name = self.record.class_names[number - 1]
        if not name or re.match(r"(?i)the\b", name):
            return self.names[number - 1]
        is_whole = re.search(r"(?i)\b(profile|class|group|type)\b", name)
        return self.say("the-name" if is_whole else "the-named", name=name)

    def named(self, variables: Iterable[str]) -> list[str]:
        """Without a unit in brackets, which a sentence gives beside the number."""
        return [_WITH_UNIT.sub(r"\1", name) for name in super().named(variables)]

    def unit(self, variable: str) -> str:
        """Which its label or its entry may state."""
        if stated := _WITH_UNIT.match(self.label(variable)):
            return stated[2]
        entries = (one.entry for one in self.results.analysed.codebook if one.name == variable)
        return next((entry.unit for entry in entries if entry.unit), "")

    def labelled(self, finding: Finding) -> Finding:
        """A warning about one of the chosen classes gives its name beside its number."""
        finding = super().labelled(finding)
        c, of_chosen = finding.values.get("profile"), finding.values.get("k", self.k) == self.k
        if not (c and of_chosen and (name := self.record.class_names[c - 1])):
            return finding
        named = self.say("named", number=c, name=name)
        return Finding(finding.code, {**finding.values, "profile": named})
