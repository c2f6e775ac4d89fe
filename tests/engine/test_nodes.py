"""The compiled step over quadrature nodes equals the matrix products that it stands in for."""

import numpy as np
import pytest

from latentia.engine import mixture as mixture_module
from latentia.engine.compute import nodes, parallel
from latentia.engine.sample import Sample
from latentia.families.item_response import ItemResponse
from latentia.gates.quadrature import grid
from latentia.models.irt import information

MODELS, LEVELS = ("graded", "gpcm", "3pl", "2pl") * 3, (5, 3, 2, 2) * 3
GRIDS = [(1, 41, 1), (1, 64, 3), (2, 19, 1), (3, 13, 2)]


def problem(traits, points, groups, starts=3, n=301):
    rng = np.random.default_rng(traits)
    family = ItemResponse(MODELS, LEVELS, grid(traits, points), prior_share=1 / n)
    mixture = information.trait_mixture(family, groups)
    table = family.neutral().repeat(starts, axis=0)
    table[..., :traits] = rng.uniform(-3, 3, table[..., :traits].shape)
    tilts = rng.uniform(-0.2, 0.2, (starts, mixture.gate.n_parameters))
    y = family.answers(table, rng.normal(size=(n, traits)), rng)
    y[rng.random(y.shape) < 0.2] = np.nan
    sample = Sample(y, 1.0 * rng.integers(groups, size=(n, 1)), rng.uniform(0.5, 2, n))
    return mixture, np.hstack([tilts, family.pack(table)]), sample


def both_ways(monkeypatch, work):
    for least in (0, np.inf):
        for module in (mixture_module, information):
            monkeypatch.setattr(module, "WORTH_COMPILING", least)
        yield work()


@pytest.mark.parametrize("shape", GRIDS)
@pytest.mark.parametrize(("rough", "error"), [(False, 1e-11), (True, 1e-4)])
def test_the_sums(shape, rough, error, monkeypatch):
    mixture, theta, sample = problem(*shape)
    params = mixture.unpack(theta)

    compiled, plain = both_ways(monkeypatch, lambda: mixture.expect(params, [sample], rough=rough))

    for ours, theirs in zip(compiled, plain, strict=True):
        assert np.abs(ours - theirs).max() < error * np.abs(theirs).max()


@pytest.mark.parametrize("shape", GRIDS)
def test_the_posteriors_and_their_means(shape, monkeypatch):
    mixture, theta, sample = problem(*shape, starts=1)
    values = np.random.default_rng(0).normal(size=(sum(LEVELS), mixture.n_components, 11))

    def work():
        posteriors, logliks = mixture.posteriors(theta, sample)
        means = information.answer_means(mixture.family, values, sample.y, posteriors)
        return posteriors, logliks, means

    for ours, theirs in zip(*both_ways(monkeypatch, work), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-10)


def test_the_cores_change_no_bit(monkeypatch):
    mixture, theta, sample = problem(2, 19, 1, starts=1)
    monkeypatch.setattr(mixture_module, "WORTH_COMPILING", 0)
    monkeypatch.setattr(nodes, "WORTH_A_THREAD", 1)
    found = []
    for cores in (1, 3):
        monkeypatch.setattr(parallel, "_allowed", lambda *_, cores=cores: cores)
        found.append(mixture.expect(mixture.unpack(theta), [sample]))

    assert all(map(np.array_equal, *found))


def test_a_start_that_is_not_a_number_shows_in_its_likelihood(monkeypatch):
    mixture, theta, sample = problem(2, 19, 1)
    monkeypatch.setattr(mixture_module, "WORTH_COMPILING", 0)
    theta[1, 0] = np.nan

    with np.errstate(all="ignore"):
        logliks = mixture.expect(mixture.unpack(theta), [sample]).loglik

    assert np.isfinite(logliks).tolist() == [True, False, True]
