"""The search that grows RBF-LPA's networks, against exact values and known truths."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

from latentia import RBFLPA, LatentProfiles
from latentia.data.arrays import columns_of
from latentia.engine.sample import Sample
from latentia.inference.design import Design
from latentia.models.rbf_lpa import pilot
from latentia.models.rbf_lpa.growth.alternation import Alternation
from latentia.models.rbf_lpa.growth.evidence import NetworkFit, tuned
from latentia.models.rbf_lpa.growth.responses import Shifts
from latentia.models.rbf_lpa.growth.screening import TermScreen
from latentia.models.rbf_lpa.growth.search import Growth
from latentia.models.rbf_lpa.growth.terms import Term
from latentia.models.rbf_lpa.training import Training

pytestmark = pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")


class Normal:
    """Targets with errors of variance 1, for which Laplace's approximation is exact."""

    shape, bias_variance = (1, 1), 4.0

    def __init__(self, targets):
        self.targets = targets

    def at(self, outputs):
        return stats.norm.logpdf(self.targets - outputs).sum(), self.targets - outputs

    def curvature(self, outputs):
        return np.ones((1, 1, 1, len(self.targets)))

    def separately(self, outputs):
        return self.at(outputs)[1], np.ones_like(outputs), 1.0

    def marginal(self, features, variances):
        covariance = np.eye(len(self.targets)) + (features.T * variances) @ features
        return stats.multivariate_normal(cov=covariance).logpdf(self.targets)


@pytest.fixture
def regression():
    """A response, its fit by one term, and the features of another."""
    rng = np.random.default_rng(0)
    features = rng.normal(size=(7, 80)) + 0.5 * rng.normal(size=80)
    response = Normal(1 + rng.normal(0, 0.5, 7) @ features + rng.normal(size=80))
    fit = NetworkFit.empty(response, 80).added(Term((0,)), features[:3], 0.1)
    return response, tuned(response, fit), features[3:]


def test_the_evidence_is_the_marginal_likelihood_at_its_best_variances(regression):
    response, fit, more = regression
    fit = tuned(response, fit.added(Term((1,)), more, 10.0))

    def marginal(factors):
        return response.marginal(fit.features, (fit.variances[0] * factors)[fit.owners])

    assert fit.evidence == pytest.approx(marginal(1), abs=1e-6)
    assert all(marginal(f) < fit.evidence for f in ([1, 2, 1], [1, 0.5, 1], [1, 1, 2], [1, 1, 0.5]))
    bayes_factors = [fit.evidence - marginal(1 - np.eye(3)[t]) for t in (1, 2)]
    assert fit.support()[0] == pytest.approx(bayes_factors, abs=1e-6)


def test_screening_foresees_what_a_term_adds_to_the_marginal_likelihood(regression):
    response, fit, more = regression

    gain, cost, variances, _ = TermScreen(response, fit, None).prospect(more)

    larger = fit.added(Term((1,)), more, variances)
    exact = response.marginal(larger.features, larger.variances[0, larger.owners])
    assert gain + cost == pytest.approx(exact - fit.evidence, abs=1e-6)


def test_the_responses_slopes_match_differences(survey):
    x, y, _ = survey
    path = LatentProfiles(3, variances="varying", n_starts=4).path(columns_of(y), None)[0]
    best, rng = Training(path, 3, columns_of(x), {"town"}).best, np.random.default_rng(0)

    for response in best.membership, Shifts(best.membership, best.fit.outputs, path.measurement):
        outputs, step = rng.normal(size=(2, *response.shape, len(x)))
        up, down = (response.at(outputs + side * 1e-6 * step)[0] for side in (1, -1))
        assert np.vdot(response.at(outputs)[1], step) == pytest.approx((up - down) / 2e-6, rel=1e-6)


def answers(chance, rng):
    """Three indicators, which are high with the given probability."""
    return rng.normal(2.0 * (rng.random((len(chance), 1)) < np.c_[chance]), 1, (len(chance), 3))


def high(model, x):
    return model.predict_proba(x)[:, model.means_[:, 0].argmax()]


def error(x, chance, seed=1, n=600, **options):
    """The mean absolute error of the probabilities beyond the first ``n`` rows, and the model."""
    y = answers(chance[:n], np.random.default_rng(seed))
    model = RBFLPA(2, n_starts=3, **options).fit(x[:n], y)
    return np.abs(high(model, x[n:]) - chance[n:]).mean(), model


def test_an_interaction_is_found_among_noise_without_main_effects():
    x = np.random.default_rng(0).normal(size=(3000, 15))

    found, model = error(x, expit(3 * x[:, 4] * x[:, 9]), n=300)

    assert {"x5", "x10"} == set(model.kept_)
    assert found < 0.08  # a logit errs by 0.24


def test_a_slope_that_depends_on_a_distance_is_found_among_noise():
    x = np.random.default_rng(0).normal(size=(1600, 10))

    model = error(x, expit(2 * np.abs(x[:, 0]) * x[:, 1]), n=1500)[1]

    assert {"x1", "x2"} <= set(model.kept_)


def test_the_network_grows_with_the_detail_that_the_data_hold():
    x = np.random.default_rng(0).uniform(0, 1, (3000, 1))

    fits = [error(x, expit(3 * np.sin(2 * np.pi * waves * x[:, 0])), n=1500) for waves in (1, 6)]

    assert fits[0][1].units_ < fits[1][1].units_
    assert max(found for found, _ in fits) < 0.06
    evidences = [step[-1] for step in fits[1][1].ladder_]
    assert evidences == sorted(evidences, reverse=True)


@pytest.mark.parametrize("units", [0, 2, 5])
def test_units_is_a_limit(units):
    x = np.random.default_rng(0).uniform(0, 1, (700, 1))

    assert error(x, expit(3 * np.sin(20 * x[:, 0])), units=units)[1].units_ <= units


@pytest.mark.parametrize("slope", [0, 1.5])
def test_straight_or_absent_membership_seldom_grows_a_unit(slope):
    x = np.random.default_rng(0).normal(size=(12, 401, 4))

    models = [error(own, expit(slope * own[:, 0]), seed, 400)[1] for seed, own in enumerate(x)]

    assert sum(model.units_ > 0 for model in models) <= 2


@pytest.mark.parametrize("curvature", [0, 1.5])
def test_a_long_tail_costs_little(curvature):
    z = np.random.default_rng(0).normal(size=(3000, 1))
    chance = expit(z[:, 0] + curvature * (z[:, 0] ** 2 - 1))

    assert error(np.exp(1.5 * z), chance)[0] < error(z, chance)[0] + 0.025


def test_schools_are_not_learned_by_heart():
    rng, school = np.random.default_rng(0), np.arange(1500) % 25
    size, y = rng.normal(size=(25, 1))[school], answers(rng.beta(1, 1, 25)[school], rng)

    people, clustered = (RBFLPA(2, n_starts=3).fit(size, y, cluster=c) for c in (None, school))

    assert people.units_ > clustered.units_ == 0


def test_a_persons_own_predictor_does_not_let_the_schools_in():
    units, school = [], np.arange(1200) % 40
    for rng in np.random.default_rng(0).spawn(10):
        (size, luck), own = rng.normal(size=(2, 40))[:, school], rng.normal(size=1200)
        y = answers(expit(own + luck), rng)
        units.append(RBFLPA(2, n_starts=2).fit(np.c_[size, own], y, cluster=school).units_)

    assert np.count_nonzero(units) <= 1


def test_a_thinned_pilot_counts_a_person_drawn_twice_as_one(monkeypatch):
    monkeypatch.setattr(pilot, "PILOT_ROWS", 1000)
    rng = np.random.default_rng(0)
    design = Design(np.ones(2000), rng.lognormal(size=2000))

    rows = pilot.GrowthPilot.of(
        Sample(*rng.normal(size=(2, 2000, 1)), design.weights), design, 0
    ).rows

    assert rows.n <= rows.n**2 / (rows.weights @ rows.weights) + 1e-6 < 800


@pytest.fixture
def shifted():
    """Curved membership, indicators without direct effects, and a line of new people."""
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.uniform(-2, 2, (800, 2)), columns=["a", "b"])
    y = 1.5 * answers(expit(2 - 2 * x["a"] ** 2), rng)
    return x, y, pd.DataFrame({"a": 0.0, "b": np.linspace(-1.8, 1.8, 13)})


def test_direct_effects_stay_straight_when_only_membership_curves(shifted):
    x, y, new = shifted

    model = RBFLPA(2, direct_effects=True, n_starts=3).fit(x, y + np.outer(x["b"], [0.8, 0, 0]))

    assert model.units_ > 0
    assert model.network_.curves is None
    assert np.polyfit(new["b"], model.predict(new), 1)[0] == pytest.approx([0.8, 0, 0], abs=0.12)


def test_a_curved_direct_effect_is_found_in_its_own_indicator(shifted):
    x, y, new = shifted
    y = y + np.outer(np.cos(2 * x["b"]), [1.5, 0, 0])

    model = RBFLPA(2, direct_effects=True, n_starts=3).fit(x, y)

    misses = model.predict(new) - np.outer(np.cos(2 * new["b"]), [1.5, 0, 0])
    assert misses.std(axis=0) == pytest.approx(0, abs=0.2)  # the curve's own is 1.1
    assert not any(group.weights[:, 1:].any() for group in model.network_.curves.groups)
    assert np.abs(np.diff(model.means_, axis=0)) == pytest.approx(3, abs=0.3)
    lower, upper = model.predict_interval(x, 0.9)
    assert ((lower < y) & (y < upper)).mean() == pytest.approx(0.9, abs=0.02)


def test_a_curve_survives_answers_that_are_missing_at_random():
    rng, new = np.random.default_rng(0), np.linspace(-1.8, 1.8, 19)
    x, top = rng.normal(size=(4000, 1)), rng.random((4000, 1)) < 0.5
    y = rng.multivariate_normal(np.zeros(3), 0.3 * np.eye(3) + 0.7, 4000) + top * [0, 0, 4]
    y[:, :2] += np.cos(1.5 * x)
    y[rng.random(4000) < expit(3 * y[:, 1] - 2), 0] = np.nan

    model = RBFLPA(2, covariances="equal", direct_effects=True, n_starts=3).fit(x, y)

    amplitude = np.polyfit(np.cos(1.5 * new), model.predict(new[:, None])[:, 0], 1)[0]
    assert amplitude == pytest.approx(1, abs=0.07)  # the answers that are seen give 0.86


@pytest.mark.slow
def test_the_profiles_errors_match_their_spread_under_curved_direct_effects():
    estimates, errors = [], []
    for rng in np.random.default_rng(0).spawn(300):
        x = rng.uniform(-2, 2, (400, 1))
        y = 1.5 * answers(expit(2 * x[:, 0] ** 2 - 3.5), rng) + np.cos(2 * x) * [1.5, 1, 0]
        model = RBFLPA(2, direct_effects=True, n_starts=2).fit(x, y)
        table, top = model.parameters(), model.means_[:, 0].argmax()
        estimates.append(model.means_[top])
        errors.append(table.loc[table["kind"] == "mean", "se"].to_numpy().reshape(2, 3)[top])

    assert np.mean(errors, axis=0) / np.std(estimates, axis=0) == pytest.approx(1, abs=0.25)


def test_direct_effects_settle_where_plain_alternation_ends():
    """The profiles overlap, and one predictor both sorts people and shifts their answers."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(500, 1))
    y = 0.7 * answers(expit(x[:, 0]), rng) + 0.4 * x + rng.normal(0, 0.6, (500, 3))
    path = LatentProfiles(2, n_starts=4).path(columns_of(y), None)[0]
    training = Training(path, 2, columns_of(x), ())
    gate = training.best.fit
    response = Shifts(training.best.membership, gate.outputs, path.measurement)
    growth = Growth.of(response, training.dictionary, None)

    plain = start = Alternation(growth.response, gate, growth.fit)
    for _ in range(300):
        plain = plain.stepped()

    before, after = (
        (one.shifts.outputs - plain.shifts.outputs).std() for one in (start, start.settled())
    )
    assert after < before / 10
