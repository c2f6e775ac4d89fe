"""What latent profiles and latent classes share: a mixture with the same shares for everyone."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from typing import Any, Self, get_args

import numpy as np
from sklearn.base import DensityMixin

from latentia.data.arrays import Column, columns_of, is_frame, numbers
from latentia.data.chunked.lazy import LazyTable
from latentia.data.chunked.partitions import as_lazy
from latentia.data.chunked.summary import ColumnSummary
from latentia.data.limits import MOST_COMPONENTS, MOST_PARENTS, MOST_STARTS
from latentia.engine.compute.parallel import one_thread
from latentia.engine.mixture import Mixture
from latentia.engine.protocols import Floats, Integers
from latentia.engine.search.fit import Fit
from latentia.engine.search.multistart import Effort
from latentia.gates.constant import ConstantGate
from latentia.inference.criteria import Assignment
from latentia.inference.design import Design
from latentia.inference.information import Information
from latentia.inference.parameters import Parameter
from latentia.messages import DataError, Finding, FitError, speaking_of
from latentia.models.base import warn
from latentia.models.chunked.coding import refuse, roles_of, summary_of
from latentia.models.indicators import Indicators, Kind
from latentia.models.likelihood import Errors, MixtureModel
from latentia.models.mixture.chunked import ChunkedPath, FittedTable, PilotIndicators
from latentia.models.mixture.components import ComponentModel
from latentia.models.mixture.dependence import LINK_OPTIONS, Links, path_for, under_design
from latentia.models.mixture.dependence_graph import Dependence
from latentia.models.mixture.estimates import bare_parameters, component_parameters
from latentia.models.mixture.measurement import Covariances, Measurement, Structure, Variances
from latentia.models.mixture.profile_path import ProfilePath
from latentia.models.sampling import SIMPLE, Survey, Unsaved, read_design, weighed


class LatentMixture(DensityMixin, ComponentModel, MixtureModel):
    """Subclasses say how columns become indicators."""

    n_components: int
    variances: Variances
    covariances: Covariances
    dependence: Dependence
    pairs: Links
    edges: Links
    super_parent: str | int | None
    max_parents: int
    n_starts: int
    keep_codes: Sequence[float]
    _solved: Unsaved[tuple[Fit, Indicators]] = Unsaved()
    _chunked: Unsaved[FittedTable] = Unsaved()  # in place of those rows, if they were in chunks
    _saved = (
        *MixtureModel._saved,
        *("converged", "n_starts", "n_replicated", "n_discarded", "weights", "maxima"),
    )

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        weights: Any = None,
        cluster: Any = None,
        strata: Any = None,
    ) -> Self:
        """Fit to indicators ``X``.

        A row of ``sample_weight`` w counts as w people. Standard errors allow for sampling
        ``weights``, and for each row's ``cluster``, such as its school, and its ``strata``.
        """
        warn(self._fit(X, None, sample_weight, Survey(weights, cluster, strata)))
        return self

    def fitted_copies(
        self, ks: Sequence[int], X: Any, sample_weight: Any, effort: Effort | None = None
    ) -> dict[int, Self]:
        """A model for each of ``ks`` that has a solution, from one search."""
        models = {}
        with speaking_of(self.analysis), one_thread():
            path, findings = self.path(self._columns(X, fitting=True), sample_weight)
            path.effort = effort or path.effort
            for k in ks:
                with suppress(FitError):
                    (model := copy(self).set_params(n_components=k))._adopt(path.at(k), k, findings)
                    models[k] = model
        return models

    def score(self, X: Any, y: None = None, sample_weight: Any = None) -> float:
        """The mean log-density of the rows that have an answer."""
        return MixtureModel.score(self, X, y, sample_weight)  # `DensityMixin` has only a stub

    def sample(self, n_samples: int = 1, random_state: Any = None) -> tuple[np.ndarray, Integers]:
        """Simulate respondents; return their indicators, and their profiles or classes."""
        rng = self._generator(random_state)
        mixture, theta = self._mixture()
        z, profiles = mixture.sample(theta, np.tile(self.weights_, (n_samples, 1)), rng)
        return self.measurement_.decode(z), profiles

    @property
    def edges_(self) -> list[tuple[str, str]]:
        return self.measurement_.edges

    @property
    def further_columns(self) -> list[str]:
        """Those that `evaluate` needs after the indicators."""
        return []

    def path(
        self,
        columns: Sequence[Column],
        sample_weight: Any,
        labels: Column | None = None,
        survey: Survey = SIMPLE,
    ) -> tuple[ProfilePath, list[Finding]]:
        """Check the options and the indicators, and set up the search for every K."""
        self._require_count("n_components", 1, MOST_COMPONENTS)
        design = read_design(len(columns[0].values), sample_weight, survey)
        data = self._indicators(columns, design.frequency, labels)
        design, weights, findings = weighed(design, data.values)
        data = replace(data, weights=weights, design=design)
        findings += data.screen(self.covariances != "zero", self.keep_codes)
        return under_design(self.path_of(data), design), findings

    def chunked_path(self, summary: ColumnSummary) -> tuple[ChunkedPath, list[Finding]]:
        """`path`, for a table that is not in memory."""
        self._require_count("n_components", 1, MOST_COMPONENTS)
        data = PilotIndicators.of(summary, self._stated(summary.roles.indicators), self.keep_codes)
        findings = data.screen(self.covariances != "zero", self.keep_codes)
        return ChunkedPath(self.path_of(data)), findings

    @property
    def learns_links(self) -> bool:
        given = len(self.pairs) or len(self.edges) or self.super_parent is not None
        return self.dependence != "none" and not given

    def path_of(self, data: Indicators) -> ProfilePath:
        """The search for every K on indicators that are already checked."""
        self._require_count("n_starts", 1, MOST_STARTS)
        self._require_count("max_parents", 1, MOST_PARENTS)
        self._require_choice("variances", get_args(Variances))
        self._require_choice("covariances", get_args(Covariances))
        self._require_choice("dependence", get_args(Dependence))
        links = {option: getattr(self, option) for option in LINK_OPTIONS}
        structure = Structure(self.variances, self.covariances)
        return path_for(data, structure, int(self.n_starts), self._seed(), **links)

    @classmethod
    def from_path(cls, path: ProfilePath, k: int, findings: Sequence[Finding] = ()) -> Self:
        """The fitted model for one K of a path, which several K can share."""
        path = path.at(k)
        search = {"n_starts": path.effort.random, "random_state": path.seed}
        model = cls(k).set_params(**cls._options_of(path.measurement), **search)  # ty: ignore
        names = [*path.data.names, *model.further_columns]
        model._name_features(names, len(names))
        model._adopt(path, k, findings)
        return model

    def evaluate(self, values: Floats) -> tuple[Floats, Floats]:
        """The posteriors and log-densities of rows that are already checked and coded."""
        return self.measurement_.scale.evaluate(*self._mixture(), values)

    def _fit(self, X: Any, y: Any, sample_weight: Any, survey: Survey) -> list[Finding]:
        with speaking_of(self.analysis), one_thread():
            if table := as_lazy(X):
                refuse(survey.given)
                return self._fit_lazy(table, sample_weight, y)
            columns = self._columns(X, fitting=True)
            labels = _labels(y, len(columns[0].values))
            path, findings = self.path(columns, sample_weight, labels, survey)
            k = len(path.data.labels) or int(self.n_components)
            self._adopt(path.at(k), k, findings)
        return self.findings_

    def _fit_lazy(self, table: LazyTable, weights: Any, y: Any) -> list[Finding]:
        roles = roles_of(table, weights)
        self._begin(roles.indicators)
        refuse({"y": y is not None, f"dependence={self.dependence!r}": self.learns_links})
        with summary_of(table, roles) as summary:
            path, findings = self.chunked_path(summary)
            self._adopt(path, k := int(self.n_components), findings)
            self._chunked = Unsaved(FittedTable.of(table, path, k))
        return self.findings_

    @classmethod
    def _options_of(cls, measurement: Measurement) -> dict[str, Any]:
        """Those that would give this model again."""
        return {
            "variances": measurement.structure.variances,
            "covariances": measurement.structure.covariances,
            "edges": tuple(measurement.edges),
        }

    def _stated(self, names: Sequence[str]) -> dict[str, Kind] | None:
        """The kinds that the options state, if the indicators have kinds at all."""
        return None

    def _indicators(
        self, columns: Sequence[Column], weights: Floats, labels: Column | None
    ) -> Indicators:
        return Indicators([column.name for column in columns], numbers(columns), weights)

    def _answers(self, X: Any) -> Floats:
        columns = self._columns(X, fitting=False)
        values, findings = self.measurement_.encode(columns)
        warn(findings)
        return self.recipe_.standardised(values, X, self.measurement_.names)

    def _adopt(self, path: ProfilePath, k: int, findings: Sequence[Finding]) -> None:
        data, fit = path.data, path.solution(k)
        findings = [*findings, *path.findings(k), *path.boundaries(k)]
        try:
            path.require_rows(k)
        except FitError as doubt:
            # Means alone can be estimated from few rows, if badly; `solution` refuses the rest.
            findings.append(doubt.finding)

        self.measurement_, self.components_ = path.measurement, path.components(k)
        self.weights_ = np.exp(fit.mixture.unpack(fit.theta)[0][0])
        self._set_likelihood(
            fit.loglik + data.log_jacobian, fit.mixture.n_parameters, data.sample.n
        )
        self.entropy_ = Assignment.of(fit.mixture, fit.theta, data.sample).entropy
        self._solved, self._chunked = Unsaved((fit, data) if data.design else None), Unsaved()
        self.maxima_ = np.array(fit.maxima) + data.log_jacobian
        self.converged_, self.n_starts_ = fit.converged, fit.n_starts
        self.n_replicated_, self.n_discarded_ = fit.n_replicated, len(fit.discarded)
        self.findings_ = [finding.about(self.analysis) for finding in findings]

    def _design(self) -> Design | None:
        if self._chunked.rows:
            return Design(np.array([self.n_samples_]))
        return self._solved.rows[1].design if self._solved.rows else None

    def _parameters(self, se: Errors | None, findings: list[Finding]) -> Iterator[Parameter]:
        measurement, solved = self.measurement_, self._solved.rows
        if se and (table := self._chunked.rows):
            with table.information() as information:
                errors = getattr(information, se), information.observed
                return component_parameters(measurement, information.mixture, *errors, findings)
        if se and solved and (design := self._design()):
            fit, data = solved
            information = Information(fit.mixture, fit.theta, data.rows, design)
            errors = getattr(information, se), information.observed
            return component_parameters(measurement, fit.mixture, *errors, findings)
        return bare_parameters(measurement, *self._mixture())

    def _mixture(self) -> tuple[Mixture[ConstantGate], Floats]:
        """Built from what is saved alone, so that a loaded model predicts identically."""
        family, params = self.measurement_.parameters(self.components_)
        mixture = Mixture(ConstantGate(family.n_components), family)
        return mixture, mixture.pack(np.log(self.weights_)[None], params)

    def _fitted(self) -> dict[str, Any]:
        return super()._fitted() | {
            "entropy": None if np.isnan(self.entropy_) else self.entropy_,
            "measurement": self.measurement_.record(),
            "components": self.components_.record(),
        }

    def _restore(self, fitted: dict[str, Any]) -> None:
        super()._restore(fitted)
        self.measurement_ = Measurement.from_record(fitted["measurement"])
        self.components_ = self.measurement_.components_from(fitted["components"])
        self.weights_ = np.reshape(fitted["weights"], len(self.components_.means))
        self.maxima_ = np.array(fitted["maxima"])
        self.entropy_ = np.nan if fitted["entropy"] is None else fitted["entropy"]


def _labels(y: Any, n_rows: int) -> Column | None:
    if y is None:
        return None
    columns = columns_of(y if is_frame(y) else np.asarray(y, dtype=object), prefix="y")
    if len(columns) != 1 or len(columns[0].values) != n_rows:
        raise DataError("labels-shape", rows=n_rows)
    return columns[0]
