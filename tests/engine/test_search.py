"""The search over starts, on simulated profiles whose truth is known."""

import numpy as np
import pytest

from latentia.engine import search as search_module
from latentia.engine.mixture import Mixture
from latentia.engine.sample import Sample
from latentia.engine.search import Effort, polish, search
from latentia.families.diagonal_gaussian import DiagonalGaussian
from latentia.gates.constant import ConstantGate

import plain_em

TRUTH = plain_em.Profiles(
    np.array([0.55, 0.3, 0.15]),
    np.array([[0.0, -0.6, 0.5], [1.0, 1.0, -0.5], [-1.5, 0.5, -1.0]]),
    np.array([0.15 * np.eye(3)] * 3),
)


def simulated(n, seed=0):
    return Sample(plain_em.simulate(TRUTH, n, np.random.default_rng(seed), gaps=0.05)[0])


def best(k, samples, effort=None, equal=True, seed=0, **more):
    mixture = Mixture(ConstantGate(k), DiagonalGaussian(k, samples[0].y.shape[1], equal))
    fits = search(mixture, samples, effort or Effort.of(20), np.random.default_rng(seed), **more)
    return [polish(fit, sample) for fit, sample in zip(fits, samples, strict=True)]


def test_the_truth_is_found_with_the_largest_component_first():
    sample = simulated(1500)

    (fit,) = best(3, [sample])

    log_shares, params = fit.mixture.unpack(fit.theta)
    assert np.exp(log_shares[0]) == pytest.approx(TRUTH.shares, abs=0.04)  # three standard errors
    assert params.means[0] == pytest.approx(TRUTH.means, abs=0.09)
    assert fit.loglik > plain_em.loglik(TRUTH, sample.y)
    assert fit.converged
    assert fit.mixture.gradient(fit.theta, [sample])[1] == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize(("rounds", "starts", "finished"), [(0, 30, 6), (5, 42, 9)])
def test_only_finished_independent_starts_replicate(rounds, starts, finished):
    effort = Effort(random=30, grown=12, rounds=rounds, finalists=6)

    (fit,) = best(3, [simulated(400)], effort)

    # Every start finds these profiles. One round of 12 restarts, 3 of them finished, returns home.
    assert (fit.n_starts, len(fit.maxima), fit.n_replicated) == (starts, finished, 6)
    assert list(fit.maxima) == sorted(fit.maxima, reverse=True)
    assert fit.maxima[0] == pytest.approx(fit.loglik, abs=1e-4)


def test_restarts_escape_a_local_maximum():
    y = np.random.default_rng(0).normal([-3, -2, 1, 4], 0.1, size=(50, 4)).reshape(-1, 1)
    trap = np.array([[np.log(4), 0, 0, -2.5, 1, 3.99, 4.01, -2]])  # one pair merged, one split
    stay, restart = (Effort(random=0, grown=20, rounds=r, retries=0) for r in (0, 3))

    (stuck,), (freed,) = (best(4, [Sample(y)], effort, guess=trap) for effort in (stay, restart))

    assert freed.loglik > stuck.loglik + 50
    means = freed.mixture.unpack(freed.theta)[1].means.ravel()
    assert np.sort(means) == pytest.approx([-3, -2, 1, 4], abs=0.05)


@pytest.mark.parametrize("equal", [True, False])
def test_likelihood_never_falls_as_components_are_added(equal):
    samples, smaller, logliks = [simulated(300)], None, []

    for k in range(1, 7):
        smaller = best(k, samples, Effort.of(2), equal, smaller=smaller)
        logliks.append(smaller[0].loglik)

    assert np.diff(logliks).min() > -1e-6


def test_samples_searched_together_get_their_own_maxima():
    samples = [simulated(n, seed=n) for n in (200, 300, 400)]

    together = best(3, samples, smaller=best(2, samples))

    for fit, sample in zip(together, samples, strict=True):
        (alone,) = best(3, [sample], seed=1)
        assert fit.loglik == pytest.approx(alone.loglik, abs=1e-6)
        assert fit.theta == pytest.approx(alone.theta, abs=1e-5)


def test_the_seed_decides_the_result():
    first, again = (best(5, [simulated(200)], Effort.of(4))[0] for _ in range(2))

    assert first.maxima == again.maxima
    assert np.array_equal(first.theta, again.theta)


def test_racing_on_a_subsample_ends_at_the_whole_samples_maximum(monkeypatch):
    sample = simulated(15_000)
    assert len(sample) > search_module.RACE_ROWS

    (thinned,) = best(3, [sample], Effort.of(8))
    monkeypatch.setattr(search_module, "RACE_ROWS", len(sample))
    (whole,) = best(3, [sample], Effort.of(8))

    assert thinned.loglik == pytest.approx(whole.loglik, abs=1e-6)
    assert thinned.theta == pytest.approx(whole.theta, abs=1e-5)


def test_the_guard_counts_the_people_of_the_whole_sample(monkeypatch):
    # The guard asks for 12 people in this tight profile. It has 30, but about 6 in the subsample.
    rng = np.random.default_rng(0)
    sample = Sample(np.vstack([rng.normal(size=(4970, 3)), rng.normal(3, 0.05, size=(30, 3))]))
    monkeypatch.setattr(search_module, "RACE_ROWS", 1000)

    (fit,) = best(2, [sample], equal=False, smaller=best(1, [sample]))

    truth = plain_em.Profiles(
        np.array([0.994, 0.006]),
        np.outer([0, 3], [1, 1, 1]),
        np.array([1, 0.05**2])[:, None, None] * np.eye(3),
    )
    assert fit.loglik > plain_em.loglik(truth, sample.y)
