"""The search over starts, on simulated profiles whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest

from latentia import LatentProfiles
from latentia.engine.em import run_em
from latentia.engine.mixture import Mixture
from latentia.engine.newton import finish
from latentia.engine.sample import Sample
from latentia.engine.search import multistart as search_module
from latentia.engine.search.all_rows import best_on_all_rows, no_worse_than_nested
from latentia.engine.search.multistart import Effort, polish, search
from latentia.engine.search.race import Race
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


class Counted:
    """Rows that count the passes over them."""

    def __init__(self, sample):
        self.sample, self.n, self.thinned, self.passes = sample, sample.n, sample.thinned, 0

    def __len__(self):
        return len(self.sample)

    def summed(self, work):
        self.passes += 1
        return self.sample.summed(work)


def test_newton_reaches_ems_maximum_in_a_fraction_of_its_passes():
    overlapping = TRUTH._replace(covariances=TRUTH.covariances * 8)
    sample = Sample(plain_em.simulate(overlapping, 60_000, np.random.default_rng(0))[0])
    pilot, source = sample.thinned(6000, np.random.default_rng(0)), np.zeros(1, np.intp)
    (near,), by_newton, by_em = best(3, [pilot]), Counted(sample), Counted(sample)

    end = finish(near.mixture, [by_newton], [pilot], near.theta, source, tolerance=1e-9)
    slow = run_em(near.mixture, [by_em], near.theta, source, cycles=1000, tolerance=1e-9)

    assert end.converged[0]
    assert end.loglik == pytest.approx(slow.loglik, abs=1e-6)
    assert by_newton.passes < by_em.passes / 3


@pytest.mark.parametrize("copies", [1, 30])  # of the winner, which then fills the finals
def test_a_subsamples_runner_up_can_win_on_all_rows(copies):
    # Two profiles for three groups: the subsample merges the left pair, all rows the right pair.
    rng = np.random.default_rng(0)
    track, whole = (
        Sample(rng.normal(np.repeat([-4.0, 0, 4], sizes), 0.5)[:, None])
        for sizes in ([400, 400, 425], [6000, 5000, 5000])
    )
    mixture = Mixture(ConstantGate(2), DiagonalGaussian(2, 1, False))
    starts = np.array([[0.5, -2, 4, 1.5, -1.4], [-0.5, -4, 2, -1.4, 1.5]])
    raced = Race(mixture, [track], {0: starts.repeat([copies, 1], axis=0)}).run(10, 1e-6)[0]

    fit = best_on_all_rows(raced, track, whole, 10, 1e-6, rng)

    narrow = [
        means[0, variances.argmin(), 0]
        for means, variances in (mixture.unpack(one.theta)[1] for one in (raced, fit))
    ]
    assert narrow == pytest.approx([4, -4], abs=0.1)
    assert fit.loglik == pytest.approx(best(2, [whole], equal=False)[0].loglik, abs=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_repeated_rows_merge_in_the_order_of_a_full_sort(seed):
    rng = np.random.default_rng(seed)
    y = np.column_stack([rng.integers(levels, size=500) for levels in rng.choice([2, 5, 400], 4)])
    y, weights = np.where(rng.random(y.shape) < 0.1, np.nan, y), rng.integers(3, size=500) * 1.0

    merged = Sample(y, weights=weights).collapsed()

    keys = np.nan_to_num(y, nan=1e9)[weights > 0, ::-1]
    rows, which = np.unique(keys, axis=0, return_inverse=True)
    assert np.array_equal(np.nan_to_num(merged.y, nan=1e9), rows[:, ::-1])
    assert np.array_equal(merged.weights, np.bincount(which.ravel(), weights[weights > 0]))


def test_a_subsample_draws_rows_in_proportion_to_their_weights():
    rng = np.random.default_rng(0)
    sample = Sample(np.arange(50.0)[:, None], weights=rng.exponential(size=50))

    drawn = [sample.thinned(20, rng) for _ in range(2000)]

    counts = sum(np.bincount(one.y[:, 0].astype(int), one.weights, 50) for one in drawn) / 2000
    assert counts == pytest.approx(20 * sample.weights / sample.n, abs=0.06)  # four standard errors


@pytest.mark.parametrize("nested", ["smaller", "guess"])
def test_a_subsample_cannot_leave_a_fit_below_a_model_nested_in_it(nested):
    # Two profiles for three groups, so the best fit leaves the largest outer group by itself.
    rng = np.random.default_rng(0)
    whole = Sample(rng.normal(np.repeat([-4.0, 0, 4], [1500, 1000, 1000]), 0.5)[:, None])
    (two,) = best(2, [whole], equal=False)
    k = 3 if nested == "smaller" else 2
    mixture = Mixture(ConstantGate(k), DiagonalGaussian(k, 1, False))
    poor = replace(two, mixture=mixture, theta=np.zeros((1, 3 * k - 1)), loglik=two.loglik - 1)
    given = (two, None) if nested == "smaller" else (None, two.theta)

    fit = no_worse_than_nested(poor, whole.thinned(500, rng), whole, *given, 1e-6, rng)

    assert fit.loglik > two.loglik - 1e-4
    assert fit.loglik == pytest.approx(mixture.posteriors(fit.theta, whole)[1].sum())


@pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")
def test_a_large_sample_has_a_solution_with_more_profiles_than_it_needs():
    # Every four-profile maximum of the subsample is below the three-profile fit on all these rows.
    rng = np.random.default_rng(7)
    y = rng.normal(size=(40_000, 3)) + 2.5 * (rng.random((40_000, 1)) < 0.4)

    assert LatentProfiles(4).fit(y).loglik_ > LatentProfiles(3).fit(y).loglik_


def test_only_a_rugged_likelihood_gets_restarts_from_its_other_peaks():
    samples, plain = [simulated(300)], replace(Effort.of(20), detours=0, retries=0)

    (true, true_plain), (rugged, rugged_plain) = (
        [best(k, samples, effort, False)[0] for effort in (replace(plain, detours=3), plain)]
        for k in (3, 6)
    )

    assert true.n_starts == true_plain.n_starts
    assert rugged.n_starts >= rugged_plain.n_starts + 20
    assert rugged.loglik >= rugged_plain.loglik


@pytest.mark.parametrize(("items", "levels"), [(3, 4), (70, 2), (30, 900), (4, 5000)])
@pytest.mark.parametrize("fraction", [0, 0.5])
def test_merged_rows_are_sorted_by_their_last_column_first(items, levels, fraction, rng):
    y = rng.integers(-1, levels - 1, (40, items)) + fraction * (np.arange(40) == 39)[:, None]
    y = np.where(rng.random(y.shape) < 0.1, np.nan, y)[np.r_[0, rng.integers(40, size=300)]]

    merged = Sample(y).collapsed()

    rows, counts = np.unique(np.fmin(y, np.inf)[:, ::-1], axis=0, return_counts=True)
    assert np.array_equal(np.fmin(merged.y, np.inf), rows[:, ::-1])
    assert np.array_equal(merged.weights, counts)


@pytest.mark.parametrize(
    "rows",
    [[[0, -3], [1e-17, -3]], [[2.0**53], [np.nan]], [[0], [np.inf], [np.nan]], [[True], [False]]],
)
def test_rows_that_differ_however_oddly_stay_apart(rows):
    assert len(Sample(np.array(rows)).collapsed()) == len(rows)
