"""The path over K of a growth mixture."""

from functools import cached_property

import numpy as np

from latentia.engine.search.fit import Fit
from latentia.messages import Finding
from latentia.models.indicators import Indicators
from latentia.models.longitudinal.estimates import GrowthQuantities
from latentia.models.mixture.profile_path import ProfilePath


class GrowthPath(ProfilePath):
    def on(self, data: Indicators, n_starts: int) -> "GrowthPath":
        return GrowthPath(data, self.structure, n_starts, self.seed)

    @cached_property
    def independent(self) -> ProfilePath:
        return self

    def boundaries(self, k: int) -> list[Finding]:
        if not self.measurement.continuous:
            return super().boundaries(k)
        fit = self.solution(k)
        singular, exact = GrowthQuantities(self.measurement, fit.mixture).on_boundary(fit.theta)
        findings = [Finding("growth-singular", {"k": k})] if singular.any() else []
        if waves := [self.data.names[t] for t in np.flatnonzero(exact.any(axis=0))]:
            findings.append(Finding("growth-exact", {"k": k, "columns": waves}))
        return findings

    def _settled(self, fit: Fit) -> Fit:
        return fit  # one wave of a curve cannot be moved to the boundary alone
