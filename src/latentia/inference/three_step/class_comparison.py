"""Tests and intervals for BCH estimates that hold in small classes and with few clusters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logit, stdtrit

from latentia.data.chunked.arrays import each, looked_up, side_by_side, total
from latentia.engine.protocols import Floats, Integers
from latentia.inference.three_step import bch
from latentia.inference.three_step.membership import three_step
from latentia.inference.three_step.predictor_tests import predictor_test
from latentia.inference.three_step.score_tests import (
    NullSpread,
    more_cautious,
    relative_weights,
    score_test,
    summed_test,
)
from latentia.inference.three_step.third_step import ThirdStep
from latentia.inference.three_step.uncorrected import independence
from latentia.inference.uncertainty import (
    AsymptoticCovariance,
    Estimate,
    Quantity,
    Test,
    estimate_in_range,
)

UNSEEN = 0.5  # people
ROUNDING = 1e-4  # what next to no classification error leaves of an exact zero


@dataclass(frozen=True)
class ClassComparison:
    """One outcome ``y`` by class, perhaps where the covariates ``x`` are zero."""

    fit: bch.Comparison
    step: ThirdStep
    y: Floats
    x: Floats | None

    @cached_property
    def normal(self) -> AsymptoticCovariance:
        """The estimates' distribution, with the classification errors as estimates too."""
        if self.step.first_step is None:
            return self.fit.normal
        sensitivity = self.fit.response(np.linalg.inv(self.step.errors))
        return self.step.corrected(self.fit.normal, sensitivity)

    def estimate(self) -> Estimate:
        return self.normal.estimate(self.fit.levels)

    def difference(self, first: int, second: int) -> Estimate:
        return self.normal.estimate(
            lambda theta: -np.diff(self.fit.levels(theta)[:, [first, second]], axis=1)
        )

    def test(self, classes: list[int]) -> Test:
        """Test that the ``classes`` are alike."""
        return self._normal_for(classes).test(self.fit.differences(classes))

    def wald(self, classes: list[int]) -> Test | None:
        """Mplus's test of the same."""
        return self.fit.normal.wald(self.fit.differences(classes))

    @cached_property
    def _covariates(self) -> Floats:
        return self.y[:, None][:, :0] if self.x is None else self.x / self.x.std(axis=0)

    def _normal_for(self, classes: list[int]) -> AsymptoticCovariance:
        # If all classes are alike, errors in telling them apart have no effect.
        return self.fit.normal if len(classes) == self.step.k else self.normal

    def _score_test(self, classes: list[int], null: NullSpread, differences: Quantity) -> Test:
        known, estimated = (
            normal.covariance_of(differences)
            for normal in (self.fit.normal, self._normal_for(classes))
        )
        added = np.vecdot(null.whitening.T @ (estimated - known), null.whitening.T).sum()
        value = differences(self.fit.normal.theta).ravel()
        inflation = 1 + max(added, 0) / max(null.df, 1)
        most_df = self.fit.normal.cluster_df(differences)
        return score_test(value, null, self.step.design, estimated, inflation, most_df)


@dataclass(frozen=True)
class MeanComparison(ClassComparison):
    """``y`` and the ``fit`` are measured from ``origin``, so that a large mean costs no digits."""

    equal_slopes: bool
    origin: float

    def estimate(self) -> Estimate:
        """A few values from a long tail tend to miss it, so the limits lean towards that tail."""
        plain, normal, design = super().estimate(), self.normal, self.step.design
        plain = plain._replace(value=plain.value + self.origin)
        if (alike := plain.se < ROUNDING * self.y.std()).any():  # as everyone in a class can be
            value = np.where(np.abs(plain.value) < ROUNDING * self.y.std(), 0, plain.value)
            plain = Estimate(value, *(np.where(alike, np.nan, part) for part in plain[1:]))
        given = self._terms, self._residuals, design.weights, design.frequency
        moments, second, cubed = total(_skewness_sums, *given)
        variance, third = moments / design.n
        # That of each estimate, from everyone's residuals and from its own people's.
        pooled, within = cubed / np.maximum(second, 1e-200) ** 1.5
        skewness = np.array([pooled * third / max(variance, 1e-200) ** 1.5, within])[..., None]
        t = stdtrit(normal.df(self.fit.levels), 0.975)
        # The variance of a skewed mean moves with the mean, as in Wilson's interval.
        down, up = (t**2 * (side * skewness).max(axis=0).clip(0) / 2 for side in (-1, 1))
        return plain._replace(
            lower=plain.value - (down + np.hypot(down, t)) * plain.se,
            upper=plain.value + (up + np.hypot(up, t)) * plain.se,
        )

    def test(self, classes: list[int]) -> Test:
        """The Wald test allows for unequal variances, and the pooled one for long tails."""
        terms, design = each(np.diff, self._terms[:, classes]), self.step.design
        residuals = self._null_residuals if len(classes) == self.step.k else self._residuals
        among = self.step.latent_given_assigned[:, classes].sum(axis=1)
        members = looked_up(among, self.step.assigned)
        null = NullSpread.of_numbers(terms, residuals, members, design)
        pooled = self._score_test(classes, null, self.fit.differences(classes))
        return more_cautious(super().test(classes), pooled)

    @cached_property
    def _terms(self) -> Floats:
        return _least_squares_terms(self.step, self._covariates, self.equal_slopes)

    @cached_property
    def _residuals(self) -> Floats:
        return self._regressed_on(looked_up(np.eye(self.step.k), self.step.assigned))

    @property
    def _null_residuals(self) -> Floats:
        return self._regressed_on(each(np.ones_like, self.y))

    def _regressed_on(self, groups: Floats) -> Floats:
        x, y = side_by_side([groups, self._covariates]), self.y
        weighted = x.T * self.step.design.weights
        return y - x @ np.linalg.lstsq(*total(lambda w, x, y: (w @ x, w @ y), weighted, x, y))[0]


class ProportionComparison(ClassComparison):
    def estimate(self) -> Estimate:
        """Wilson's limits for the number of people that each estimate is worth."""
        plain, design, members = super().estimate(), self.step.design, self.step.bch_weights
        most = (self.step.sizes**2 / (design.weight_powers[0] @ members**2))[:, None]
        p = plain.value.clip(0, 1)
        # A proportion is as uncertain as its rarer side, whose people may have been oversampled.
        heavier = self._heavier[0]
        whole = design.weights @ self._dummies / design.n
        most = most / ((1 - whole) * heavier + whole * (1 - whole * heavier) / (1 - whole))
        with np.errstate(all="ignore"):
            # A proportion near zero has a sandwich near zero, and the count must speak instead.
            n = np.fmin(most, np.maximum(p * (1 - p), 1 / most) / plain.se**2)
        pull = stdtrit(design.cluster_df(members), 0.975)[:, None] ** 2 / n
        reach = np.sqrt(pull * p * (1 - p) + pull**2 / 4)
        lower, upper = ((p + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1))
        value = np.where(np.abs(plain.value - p) < ROUNDING, p, plain.value)
        return Estimate(
            value,
            np.where(plain.se > ROUNDING, plain.se, np.nan),
            lower.clip(0, 1),
            upper.clip(0, 1),
        )

    def test(self, classes: list[int]) -> Test:
        step, design = self.step, self.step.design
        if len(classes) == step.k and not design.is_complex:
            # Latent classes are alike exactly if the assigned ones are.
            counts = looked_up(np.eye(step.k), step.assigned).T * design.frequency @ self._dummies
            return independence(counts.T.round().astype(np.intp))
        # A category that neither class has says nothing of their difference.
        chances = self._null_chances(classes)
        counts = step.counts[classes] @ chances[classes]
        kept = np.flatnonzero(counts > UNSEEN)
        if len(kept) < 2:
            return Test.of_chi_square("score", 0, 1)
        differences = self._differences(classes, kept[1:])
        null = self._null_spread(classes, chances, kept[1:])
        score = self._score_test(classes, null, differences)
        if design.cluster is None:
            return score
        wald = self._normal_for(classes).test(differences)
        return more_cautious(wald, score) if null.is_sparse or np.isnan(wald.p) else wald

    def _differences(self, classes: list[int], tested: Integers) -> Quantity:
        return lambda theta: np.diff(self.fit.levels(theta)[:, classes][..., tested], axis=1)

    @property
    def _dummies(self) -> Floats:
        return looked_up(np.eye(int(self.y.max()) + 1), self.y.astype(np.intp))

    @cached_property
    def _totals(self) -> Floats:
        """Of each answer in each latent class."""
        return (self.step.bch_weights.T * self.step.design.weights) @ self._dummies

    @cached_property
    def _powers(self) -> list[Floats]:
        """Of the weights, in each assigned class."""
        step = self.step
        return [total(np.bincount, step.assigned, w, step.k) for w in step.design.weight_powers]

    def _null_chances(self, classes: list[int]) -> Floats:
        """Of each answer in each assigned class, if the latent ``classes`` are alike."""
        sizes, levels = self.step.sizes, self._totals.copy()
        levels[classes] = (
            np.outer(sizes[classes], levels[classes].sum(axis=0)) / sizes[classes].sum()
        )
        chances = self.step.latent_given_assigned @ (levels / sizes[:, None]).clip(0)
        return chances / chances.sum(axis=1, keepdims=True)

    def _null_spread(self, classes: list[int], chances: Floats, tested: Integers) -> NullSpread:
        shares = np.linalg.inv(self.step.errors) / self.step.sizes
        terms = _answer_terms(np.diff(shares[:, classes], axis=1), chances, tested)
        return NullSpread.of_categories(terms, chances, self._powers, self._heavier)

    @cached_property
    def _heavier(self) -> list[Floats]:
        return relative_weights(self.y.astype(np.intp), int(self.y.max()) + 1, self.step.design)


@dataclass(frozen=True)
class AdjustedProportionComparison(ProportionComparison):
    """Its tests need no estimates. Where the logit has no maximum, ``fit`` is the plain one."""

    estimated: bool

    def estimate(self) -> Estimate:
        if not self.estimated:
            return Estimate(*np.full((4, *self.fit.estimate.value.shape), np.nan))
        found = estimate_in_range(self.normal, self.fit.levels, logit, expit)
        return found._replace(se=np.where(found.se > 0, found.se, np.nan))

    def wald(self, classes: list[int]) -> Test | None:
        return super().wald(classes) if self.estimated else None

    def test(self, classes: list[int]) -> Test:
        step, answers = self.step, self._answers
        if len(classes) == step.k:
            # Given x, an outcome is unrelated to the latent classes exactly if to the assigned.
            dummies = np.eye(step.k)[step.assigned][:, np.unique(step.assigned)[1:]]
            regression = three_step(answers, np.hstack([dummies, self._covariates]))
            return predictor_test(regression, list(range(dummies.shape[1])))
        # Under the null, the covariates move each answer's chance as they do in the whole sample.
        chances = self._by_covariates * self._null_chances(classes)[step.assigned] / answers.shares
        chances /= np.maximum(chances.sum(axis=1, keepdims=True), 1e-300)
        contrasts = np.diff(_least_squares_terms(step, self._covariates, True)[:, classes], axis=1)
        counts = (step.design.frequency * np.isin(step.assigned, classes)) @ chances
        seen = counts > UNSEEN
        if self.estimated:
            seen &= self.fit.estimate.value[classes].any(axis=0)
        if len(kept := np.flatnonzero(seen)) < 2:
            return Test.of_chi_square("score", 0, 1)
        terms = _answer_terms(contrasts, chances, kept[1:])
        score = summed_test(terms, chances, answers.assigned, step.design)
        if not self.estimated:
            return score
        # Where a third class differs those chances are approximate, which large samples show.
        # Wald's test is of the probabilities: that of their logits loses all power near zero.
        return more_cautious(self.normal.test(self._differences(classes, kept[1:])), score)

    @cached_property
    def _answers(self) -> ThirdStep:
        return ThirdStep.certain(self.y.astype(np.intp), int(self.y.max()) + 1, self.step.design)

    @cached_property
    def _by_covariates(self) -> Floats:
        model = three_step(self._answers, self._covariates).information
        return model.mixture.priors(model.theta, model.sample.x)


def compare_classes(
    y: Floats, categorical: bool, x: Floats | None, step: ThirdStep, equal_slopes: bool = True
) -> ClassComparison | None:
    """Adjusted estimates are at the covariates' means. None where there are no estimates."""
    given = step.bch_weights, step.design
    if x is not None:
        x = x - np.average(x, axis=0, weights=step.design.weights)
    if not categorical:
        y = y - (origin := y.mean())
        fit = bch.means(y[:, None], *given)
        if fit and x is not None:
            fit = bch.adjusted_means(y[:, None], x, *given, equal_slopes)
        return MeanComparison(fit, step, y, x, equal_slopes, origin) if fit else None
    plain = bch.proportions(y.astype(np.intp), *given)
    if plain is None or x is None:
        return ProportionComparison(plain, step, y, x) if plain else None
    fit = bch.adjusted_proportions(y.astype(np.intp), x, *given)
    return AdjustedProportionComparison(fit or plain, step, y, x, fit is not None)


def _least_squares_terms(step: ThirdStep, x: Floats, equal_slopes: bool) -> Floats:
    """BCH's adjusted means are the weighted sums of these times the outcome; (rows, classes)."""
    members, weights = step.bch_weights, step.design.weights
    if equal_slopes:
        sums = (members.T * weights) @ x
        matrix = np.block([[np.diag(step.sizes), sums], [sums.T, (x.T * weights) @ x]])
        return side_by_side([members, x]) @ np.linalg.pinv(matrix)[:, : step.k]
    x = np.column_stack([np.ones(len(x)), x])
    return np.column_stack(
        [part * (x @ np.linalg.pinv((x.T * weights * part) @ x)[0]) for part in members.T]
    )


def _skewness_sums(
    terms: Floats, residuals: Floats, weights: Floats, frequency: Floats
) -> tuple[Floats, ...]:
    """Second and third powers: of the residuals, and of the terms without and with them."""
    parts, squares = np.array([terms, terms * residuals[:, None]]), weights**2 / frequency
    moments = np.array([weights @ residuals**2, weights @ (residuals**2 * residuals)])
    return moments, squares @ parts**2, (squares * weights / frequency) @ (parts**2 * parts)


def _answer_terms(contrasts: Floats, chances: Floats, tested: Integers) -> Floats:
    """What each possible answer adds to the contrasts of the ``tested`` proportions."""
    answers = (np.eye(chances.shape[1]) - chances[:, None])[..., tested]
    return np.einsum("ir,icl->icrl", contrasts, answers).reshape(*chances.shape, -1)
