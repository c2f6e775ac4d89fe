"""The steps that skip quadrature nodes equal the matrix products over all of them."""

from dataclasses import replace

import numpy as np
import pytest

from latentia.engine import mixture as mixture_module
from latentia.engine.compute import nodes, parallel
from latentia.engine.sample import Sample
from latentia.families.item_response import ItemResponse
from latentia.gates.quadrature import grid
from latentia.inference.information import FLAT, WEAK
from latentia.models.irt import information, posteriors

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
        monkeypatch.setattr(mixture_module, "WORTH_COMPILING", least)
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
@pytest.mark.parametrize(("dtype", "error"), [(np.float64, 1e-10), (np.float32, 3e-5)])
def test_the_posteriors_and_their_means(shape, dtype, error, monkeypatch):
    monkeypatch.setattr(posteriors, "MOST_ROWS", 7)
    mixture, theta, sample = problem(*shape, starts=1)
    family, (tilts, table) = replace(mixture.family, prior_share=0), mixture.unpack(theta)
    whole, logliks = replace(mixture, family=family).posteriors(theta, sample)
    values = np.random.default_rng(0).normal(size=(sum(LEVELS), 11, mixture.n_components))
    by_category = np.einsum("cr,rn,cwn->rwc", family.categories.one_hot(sample.y), whole, values)
    expected = logliks, whole @ family.nodes, family.categories.sums(by_category).mT

    priors, group = mixture.gate.natural(tilts)[0].T, sample.x[:, 0].astype(int)
    joined = posteriors.AnswerValues([values], dtype)
    found = posteriors.Posteriors(family, table, sample.y, dtype, priors, group).by_row(
        lambda p: (p.logliks, p.shares @ family.nodes[p.nodes], p.answer_means(joined))
    )

    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=error)


@pytest.mark.parametrize("shape", [(2, 29, 1), (3, 13, 1)])
def test_float32_leaves_the_information_well_clear_of_flatness(shape, monkeypatch):
    mixture, theta, sample = problem(*shape, starts=1, n=4000)
    model = mixture.family, mixture.unpack(theta)[1], sample
    assert posteriors.precision_of_sums(mixture.family, len(sample)) is np.float32
    single = information.item_information(*model)[0]
    monkeypatch.setattr(posteriors, "MANY_CELLS", np.inf)
    double = information.item_information(*model)[0]

    scale = np.sqrt(np.maximum(double.diagonal(), WEAK))
    assert np.linalg.norm((single - double) / np.outer(scale, scale), 2) < FLAT


def test_sampling_the_thin_posteriors_leaves_the_errors_and_is_not_done_near_flatness(monkeypatch):
    rng = np.random.default_rng(0)
    family = ItemResponse(("graded",) * 10, (4,) * 10, grid(2, 41), pivots=(0,))
    table = family.neutral()
    table[0, :5, 0], table[0, 5:, 1] = rng.uniform(1, 2.5, (2, 5))
    y = family.answers(table, rng.normal(size=(3000, 2)), rng)
    unlinked = np.where(np.arange(3000)[:, None] % 2 == (np.arange(10) < 5), y, np.nan)

    def matrices():
        return [information.item_information(family, table, Sample(a))[0] for a in (y, unlinked)]

    sampled, flat = matrices()
    monkeypatch.setattr(information, "WELL_DETERMINED", 1.0)
    whole, also_flat = matrices()

    errors = [np.sqrt(np.linalg.inv(matrix).diagonal()) for matrix in (sampled, whole)]
    assert 0 < np.abs(errors[0] / errors[1] - 1).max() < 2e-4
    assert np.array_equal(flat, also_flat)


def test_the_cores_change_no_bit(monkeypatch):
    mixture, theta, sample = problem(2, 19, 1, starts=1)
    monkeypatch.setattr(mixture_module, "WORTH_COMPILING", 0)
    monkeypatch.setattr(nodes, "WORTH_A_THREAD", 1)
    monkeypatch.setattr(posteriors, "MOST_ROWS", 7)
    found = []
    for cores in (1, 3):
        monkeypatch.setattr(parallel, "_allowed", lambda *_, cores=cores: cores)
        sums = mixture.expect(params := mixture.unpack(theta), [sample])
        found.append([*sums, *information.item_information(mixture.family, params[1], sample)])

    assert all(map(np.array_equal, *found))


def test_a_start_that_is_not_a_number_shows_in_its_likelihood(monkeypatch):
    mixture, theta, sample = problem(2, 19, 1)
    monkeypatch.setattr(mixture_module, "WORTH_COMPILING", 0)
    theta[1, 0] = np.nan

    with np.errstate(all="ignore"):
        logliks = mixture.expect(mixture.unpack(theta), [sample]).loglik

    assert np.isfinite(logliks).tolist() == [True, False, True]
