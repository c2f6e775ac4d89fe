"""Item response theory."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, asdict, dataclass
from functools import partial
from typing import Any, Self, get_args

import numpy as np
import pandas as pd
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from latentia.data.arrays import Column, has_answer, numbers
from latentia.data.chunked.partitions import as_lazy
from latentia.data.chunked.summary import ColumnSummary
from latentia.data.limits import MOST_STARTS
from latentia.engine.chunks import pilot_of
from latentia.engine.compute.parallel import one_thread
from latentia.engine.protocols import Floats
from latentia.engine.sample import Rows, Sample
from latentia.families.item_curves import SHARED_SLOPE
from latentia.families.item_response import ItemResponse
from latentia.gates.quadrature import grid
from latentia.inference.design import Design
from latentia.inference.parameters import parameter_table
from latentia.inference.uncertainty import AsymptoticCovariance
from latentia.messages import Finding, FitError, SettingsError
from latentia.models.base import named, warn
from latentia.models.chunked.coding import refuse, roles_of, screen_numbers, summary_of
from latentia.models.chunked.scoring import by_chunks
from latentia.models.irt import estimates as trait_estimates
from latentia.models.irt import scores as trait_scores
from latentia.models.irt.checks import careless_gain, doubts
from latentia.models.irt.chunked import coded_items, people_by_answer, summed_uncertainty
from latentia.models.irt.estimates import ItemEstimates, ItemIntervals
from latentia.models.irt.information import item_uncertainty
from latentia.models.irt.items import (
    CodedItems,
    models_by_name,
    refuse_filters,
    require_few_items,
    screen_items,
)
from latentia.models.irt.options import MOST_TRAITS, Rotation, Scoring
from latentia.models.irt.posteriors import Posteriors
from latentia.models.irt.scores import TraitEstimates
from latentia.models.irt.search import GRIDS, search
from latentia.models.likelihood import LikelihoodModel
from latentia.models.sampling import Survey, read_design, weighed

STARTS = 5  # with several traits; one trait's likelihood has shown no rival maxima


@dataclass(eq=False, repr=False)
class LatentTraits(ClassNamePrefixFeaturesOutMixin, TransformerMixin, LikelihoodModel):
    """Ordered answers explained by normal traits, fitted by marginal maximum likelihood.

    NaN is a missing answer, and every answer that was given is used. For a graded item,
    P(y ≥ c) = expit(slopes·θ + intercept_c), with no factor of 1.7.

    Parameters
    ----------
    n_factors : default=1
        The number of traits, 1 to 3.
    item_model : default="auto"
        "rasch", "1pl", "2pl", "3pl", "graded" or "gpcm"; a list of one for each item; or a mapping
        from some items' names. "auto" is the 2PL for two categories and graded for more.
    rotation : default="oblimin"
        Of two or three traits.
    reverse : default=()
        Names or positions of the items on which a low code means a high trait.
    limits : default=None
        The lowest and highest code on the form, by which reversed items count in a sum score.
    scoring : default="eap"
        What `transform` returns: the posterior mean ("eap"), its mode ("map"), or the weighted
        likelihood estimate ("wle").
    se : default="auto"
        Standard errors from the "observed" information, "robust" ones, or None. "auto" is
        robust with sampling weights or clusters, and otherwise observed.
    n_starts : default=None
        By default one for one trait, and five for more.
    keep_codes : default=()
        Values such as 9 that look like undeclared missing-value codes but are real answers.
    random_state : default=0
        The seed.

    Attributes
    ----------
    slopes_, loadings_ : (items, traits)
        Rotated; the loadings are standardised.
    intercepts_, difficulties_ : (items, categories − 1)
        Padded with NaN. ``items_.categories`` has the codes that they lie between.
    discriminations_, guessing_ : (items,)
        The length of an item's slopes, and its lower asymptote, which is NaN unless it is a 3PL.
    covariance_ : (traits, traits)
        The traits' correlations; in a Rasch model, the variance.
    errors_, se_
        The standard errors of all these, by the same names (``errors_.slopes``), and their kind.
    intervals_
        Their 95% limits, as ``intervals_.lower.slopes``. Robust ones use Student's t, on the
        degrees of freedom that the clusters and weights leave.
    factor_correlations_, n_factors_
        As for `FactorAnalysis`.
    loglik_, n_parameters_, n_samples_, aic_, bic_, sabic_
        ``loglik_`` is summed over rows, and leaves out the prior on guessing.
    n_starts_, n_replicated_
        Starts in all, and those that reached the best maximum.
    converged_, findings_
        The findings are also issued as warnings.

    References
    ----------
    Bock, R. D., & Aitkin, M. (1981). Marginal maximum likelihood estimation of item parameters:
    Application of an EM algorithm. Psychometrika, 46(4), 443–459.

    Samejima, F. (1969). Estimation of latent ability using a response pattern of graded scores.
    Psychometrika, 34(S1), 1–97.

    Examples
    --------
    >>> import latentia as lt
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> ability, difficulty = rng.normal(size=(2000, 1)), np.linspace(-1, 1, 5)
    >>> correct = (ability - difficulty > rng.logistic(size=(2000, 5))).astype(int)
    >>> model = lt.LatentTraits(item_model="rasch").fit(correct)
    >>> model.difficulties_.ravel().round(1).tolist()
    [-1.1, -0.5, 0.1, 0.6, 1.0]
    """

    analysis = "traits"
    _saved = (
        *LikelihoodModel._saved,
        *("converged", "n_points", "n_starts", "n_replicated", "table", "transform"),
    )
    design_effect_ = 1.0  # by which the sampling design inflates variances

    n_factors: int = 1
    item_model: str | Sequence[str] | Mapping[str, str] = "auto"
    _: KW_ONLY
    rotation: str | None = "oblimin"
    reverse: Sequence[str | int] = ()
    limits: Sequence[float] | None = None
    scoring: Scoring = "eap"
    se: str | None = "auto"
    n_starts: int | None = None
    keep_codes: Sequence[float] = ()
    random_state: Any = 0

    def fit(
        self,
        X: Any,
        y: None = None,
        sample_weight: Any = None,
        *,
        weights: Any = None,
        cluster: Any = None,
        strata: Any = None,
    ) -> Self:
        """Fit to items ``X``.

        A row of ``sample_weight`` w counts as w people. Standard errors allow for sampling
        ``weights``, and for each row's ``cluster``, such as its school, and its ``strata``.
        """
        if table := as_lazy(X):
            self._forget()
            refuse(Survey(weights, cluster, strata).given)
            with summary_of(table, roles_of(table, sample_weight)) as summary:
                self.fit_summary(summary)
        else:
            columns = self._columns(X, fitting=True)
            design = read_design(
                len(columns[0].values), sample_weight, Survey(weights, cluster, strata)
            )
            if design.is_complex:
                design, row_weights, findings = weighed(design, numbers(columns))
                self._fit_columns(columns, row_weights, design).findings_ += findings
            else:
                self._fit_columns(columns, design.frequency, None)
        warn(self.findings_)
        return self

    def fit_summary(self, summary: ColumnSummary) -> Self:
        """`fit` without warnings, to a table that is not in memory."""
        self._begin(summary.names)
        self._check_options()
        names, empty = summary.names, summary.census.empty
        require_few_items(len(names))
        findings = screen_numbers(summary, range(len(names)), self.keep_codes)
        if empty:
            findings.append(Finding("item-empty-rows", {"count": empty}))
        models, reverse = models_by_name(self.item_model, names), named(names, self.reverse)
        refuse_filters(names, summary.pilot.values, models)
        items, rows = coded_items(summary, models, reverse, self.limits)
        self.se_ = self._kind_of_errors(is_complex=False)
        uncertainty = partial(summed_uncertainty, rows=rows, robust=self.se == "robust")
        self.design_effect_ = 1 / summary.efficiency
        return self._learn(items, rows, people_by_answer(summary, items), uncertainty, findings)

    def fit_columns(
        self, columns: Sequence[Column], weights: Floats, design: Design | None = None
    ) -> Self:
        """`fit` without warnings. A ``design`` describes the rows with weight and an answer."""
        self._begin([column.name for column in columns])
        return self._fit_columns(columns, weights, design)

    def _fit_columns(
        self, columns: Sequence[Column], weights: Floats, design: Design | None
    ) -> Self:
        self._check_options()
        names, values = [column.name for column in columns], numbers(columns)[weights > 0]
        findings = screen_items(names, values, weights[weights > 0], self.keep_codes)
        models, reverse = models_by_name(self.item_model, names), named(columns, self.reverse)
        refuse_filters(names, values, models)
        items = CodedItems.learn(names, values, models, reverse, self.limits)
        rows = Sample(items.encode(values)[0], weights=weights[weights > 0])
        rows = rows.take(has_answer(values))
        sample = rows.collapsed()
        uncertainty = partial(item_uncertainty, sample=sample, design=None)
        self.se_ = self._kind_of_errors(design is not None and design.is_complex)
        if self.se_ == "robust":
            units = design or Design(rows.weights)
            uncertainty = partial(item_uncertainty, sample=rows, design=units)
        self.design_effect_ = design.weight_effect if design else 1.0
        people = Sample(rows.y, weights=design.frequency) if design else sample
        return self._learn(items, sample, people, uncertainty, findings)

    def _learn(
        self,
        items: CodedItems,
        sample: Rows,
        people: Rows,
        uncertainty: Callable[[ItemResponse, Floats], AsymptoticCovariance],
        findings: list[Finding],
    ) -> Self:
        k = int(self.n_factors)
        _require_identified(items, k, sample.n)

        self.n_starts_ = int(self.n_starts or (STARTS if k > 1 else 1))
        with one_thread():
            seed = self._seed()
            fit = search(tuple(items.models), items.levels, k, sample, self.n_starts_, seed)
            transform = trait_estimates.transform_of(fit.family, fit.table, self.rotation, seed)
            self._adopt(items, fit.table, fit.family.pivots, transform, fit.points)
            self.errors_ = self.intervals_ = asymptotic = None
            if self.se:
                asymptotic = uncertainty(fit.family, fit.table)
                self.errors_, self.intervals_ = trait_estimates.uncertainty_of(
                    fit.family, asymptotic, transform, self.rotation
                )
            rotated = None if self.rotation in (None, "none") else self.loadings_
            gain = careless_gain(items, self.family_, self.table_, pilot_of(sample))
            self.careless_gain_ = sample.n * gain
            findings += items.unused()
            findings += doubts(items, fit, rotated, sample, asymptotic, self.n_starts_, people)

        self._set_likelihood(fit.loglik, fit.family.n_parameters, sample.n)
        self.converged_, self.n_replicated_ = fit.converged, fit.n_replicated
        self.findings_ = findings
        return self

    def parameters(self) -> pd.DataFrame:
        """A row for each parameter, with its estimate, standard error and 95% limits."""
        check_is_fitted(self)
        found = self.estimates_, self.errors_, self.intervals_
        return parameter_table(trait_estimates.item_parameters(self.indicators_, *found))

    def transform(self, X: Any) -> Floats:
        """Each row's traits, shape (rows, traits); NaN if it has no answer."""
        return self.trait_scores(X)[0]

    @by_chunks
    def trait_scores(self, X: Any, method: Scoring | None = None) -> tuple[Floats, Floats]:
        """Each row's traits and their standard errors, by ``method`` or else by ``scoring``."""
        method = method or self.scoring
        if method not in (choices := get_args(Scoring)):
            raise SettingsError(
                "option-choice", option="method", value=repr(method), choices=choices
            )
        return self.estimate_traits(self._answers(X), method)

    def estimate_traits(self, codes: Floats, method: Scoring) -> tuple[Floats, Floats]:
        """`trait_scores` of rows that ``items_`` has encoded."""
        with one_thread():
            scores = trait_scores.estimate_traits(self.family_, self.table_, codes, method)
            traits, errors = self.reported(scores)
        answered = has_answer(codes)[:, None]
        return np.where(answered, traits, np.nan), np.where(answered, errors, np.nan)

    def reported(self, scores: TraitEstimates) -> tuple[Floats, Floats]:
        """Estimates of the fitted, uncorrelated traits as the reported ones, with their errors."""
        back = np.linalg.inv(self.transform_)
        variances = np.vecdot(back @ scores.covariances, back)
        traits = scores.traits @ back.T
        errors = np.sqrt(np.where(variances >= 0, variances, np.nan))
        if scores.unmeasured is not None:
            unmeasured = np.vecdot(back @ scores.unmeasured, back)
            blind = unmeasured > trait_scores.SLIGHT * (back**2).sum(axis=1)
            traits[blind], errors[blind] = np.nan, np.nan
        return traits, errors

    def sample(self, n_samples: int = 1, random_state: Any = None) -> tuple[Floats, Floats]:
        """Simulate respondents; return their answers and their traits."""
        rng = self._generator(random_state)
        traits = rng.standard_normal((n_samples, self.family_.n_traits))
        codes = self.family_.answers(self.table_, traits, rng)
        return self.items_.decode(codes), traits @ np.linalg.inv(self.transform_).T

    def sum_score_table(self) -> pd.DataFrame:
        """For each sum of a complete set of answers: its share, the mean trait, and the SD."""
        check_is_fitted(self)
        sums, shares, traits = trait_scores.by_sum_score(
            self.family_, self.table_, self.items_.points
        )
        return pd.DataFrame({"sum": sums, "share": shares} | score_columns(*self.reported(traits)))

    def curves(self, levels: Floats) -> tuple[Floats, Floats]:
        """Category probabilities (items, categories, levels) and information (items, levels).

        With several traits, the levels lie along the direction that each item measures best.
        """
        check_is_fitted(self)
        family, k = self.family_, self.family_.n_traits
        line = ItemResponse(family.models, family.levels, np.reshape(levels, (-1, 1)))
        table = np.dstack([self.discriminations_[None], self.table_[..., k:]])
        precision = trait_scores.item_precision(line, table, line.nodes)
        shares = np.exp(line.curves(table, line.nodes).logs[0])
        return shares, precision * self.discriminations_[:, None] ** 2

    @property
    def indicators_(self) -> list[str]:
        return list(self.items_.names)

    @property
    def n_factors_(self) -> int:
        return self.family_.n_traits

    _n_features_out = n_factors_

    @property
    def factor_correlations_(self) -> Floats:
        spread = np.sqrt(self.covariance_.diagonal())
        return self.covariance_ / np.outer(spread, spread)

    def _check_options(self) -> None:
        self._require_count("n_factors", 1, MOST_TRAITS)
        self._require_choice("rotation", (*get_args(Rotation), None))
        self._require_choice("scoring", get_args(Scoring))
        self._require_choice("se", ("auto", "observed", "robust", None))
        if self.n_starts is not None:
            self._require_count("n_starts", 1, MOST_STARTS)
        if self.limits is not None and np.shape(self.limits) != (2,):
            raise SettingsError("item-limits-form", value=repr(self.limits))

    def _kind_of_errors(self, is_complex: bool) -> str | None:
        if is_complex and self.se == "observed":
            raise SettingsError("setting-observed")
        return self.se if self.se != "auto" else "robust" if is_complex else "observed"

    def _answers(self, X: Any) -> Floats:
        values = numbers(self._columns(X, fitting=False))
        codes, findings = self.items_.encode(values)
        warn(findings)
        return codes

    def _log_density(self, values: Floats) -> Floats:
        with one_thread():
            return Posteriors(self.family_, self.table_, values).logliks()

    def _adopt(
        self,
        items: CodedItems,
        table: Floats,
        pivots: Sequence[int],
        transform: Floats,
        points: int,
    ) -> None:
        """Built from what is saved alone, so that a loaded model scores identically."""
        nodes = grid(len(transform), points)
        self.family_ = ItemResponse(tuple(items.models), items.levels, nodes, tuple(pivots))
        self.items_, self.table_, self.transform_, self.n_points_ = items, table, transform, points
        batch = trait_estimates.estimates(self.family_, table, transform)
        self.estimates_ = estimates = ItemEstimates(*(part[0].copy() for part in batch))
        self.slopes_, self.intercepts_, self.discriminations_, self.difficulties_ = estimates[:4]
        self.guessing_, self.loadings_, self.covariance_ = estimates[4:]

    def _fitted(self) -> dict[str, Any]:
        return super()._fitted() | {
            "items": asdict(self.items_),
            "se": self.se_,
            "pivots": self.family_.pivots,
            "errors": self.errors_ and _listed(self.errors_),
            "intervals": self.intervals_ and list(map(_listed, self.intervals_)),
        }

    def _restore(self, fitted: dict[str, Any]) -> None:
        super()._restore(fitted)
        table, transform = np.array(fitted["table"]), np.array(fitted["transform"])
        if self.n_points_ not in GRIDS[len(transform)]:
            raise ValueError
        items = CodedItems(**fitted["items"])
        self._adopt(items, table, fitted["pivots"], transform, self.n_points_)
        self.se_ = fitted.get("se", self.se)
        errors, limits = fitted["errors"], fitted.get("intervals")
        self.errors_ = errors and _unlisted(errors)
        self.intervals_ = limits and ItemIntervals(*map(_unlisted, limits))


def _listed(values: ItemEstimates) -> list[Any]:
    return [np.ma.masked_invalid(part).tolist() for part in values]


def _unlisted(values: list[Any]) -> ItemEstimates:
    return ItemEstimates(*(np.array(part, dtype=float) for part in values))


def score_columns(traits: Floats, errors: Floats) -> dict[str, Floats]:
    """``trait`` and ``trait_se``, or ``trait_1``, ``trait_1_se`` and so on."""
    columns = {}
    for number, (trait, error) in enumerate(zip(traits.T, errors.T, strict=True), 1):
        name = f"trait_{number}" if traits.shape[1] > 1 else "trait"
        columns |= {name: trait, f"{name}_se": error}
    return columns


def _require_identified(items: CodedItems, k: int, people: float) -> None:
    if k > 1 and (shared := sorted(set(items.models) & set(SHARED_SLOPE))):
        raise SettingsError("traits-one-only", model=shared[0], k=k)
    count = len(items.names)
    pivots = tuple(range(min(k - 1, count)))
    family = ItemResponse(tuple(items.models), items.levels, np.zeros((1, k)), pivots)
    # Slopes are told apart by the items' correlations alone, however many categories there are.
    slopes = len(np.unique(family.index[:, :k][family.index[:, :k] >= 0]))
    pairs, cells = math.comb(count, 2), math.prod(items.levels) - 1
    if slopes > pairs or count < k:
        raise FitError("traits-few-items", k=k, items=count, slopes=slopes, pairs=pairs)
    if family.n_parameters > cells:
        raise FitError("traits-few-cells", k=k, parameters=family.n_parameters, cells=cells)
    if family.n_parameters >= people:
        raise FitError("traits-few-people", k=k, parameters=family.n_parameters, people=people)
