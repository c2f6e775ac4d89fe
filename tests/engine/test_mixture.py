"""What every pairing of a gate with a family must satisfy. A new kind joins by one table row."""

import pkgutil
import re
from importlib import import_module
from inspect import isabstract

import numpy as np
import pytest

from latentia import families, gates
from latentia.engine import mixture as mixture_module
from latentia.engine import sample as sample_module
from latentia.engine.algebra import reorder
from latentia.engine.em import run_em
from latentia.engine.mixture import Mixture
from latentia.engine.sample import Sample
from latentia.families.categorical import Categorical
from latentia.families.categorical_graph import CategoricalGraph
from latentia.families.diagonal_gaussian import DiagonalGaussian
from latentia.families.fixed import Fixed, Known
from latentia.families.full_gaussian import FullGaussian
from latentia.families.gaussian_graph import GaussianGraph
from latentia.families.growth.discrete import DiscreteGrowth
from latentia.families.growth.normal import GrowthGaussian
from latentia.families.growth.shape import GrowthShape
from latentia.families.item_curves import CURVES
from latentia.families.item_response import ItemResponse
from latentia.families.low_rank import LowRankGaussian, LowRankParams
from latentia.families.ordinal import Ordinal
from latentia.families.poisson import Poisson
from latentia.families.product import Product
from latentia.families.regression import GaussianRegression
from latentia.gates.constant import ConstantGate
from latentia.gates.logit import LogitGate
from latentia.gates.quadrature import QuadratureGate
from latentia.gates.rbf import RBFGate

from support import ROOT

K, ITEMS, STARTS = 3, 4, 4
GRAPH = (2,), (0, 3), (), (2,)  # each item's parents
NODES = np.array([[-1.2], [0.1], [1.0]])
LOADINGS = np.array([[0.8, 0.0], [0.3, 0.7], [0.4, -0.3], [0.2, 0.3]])
GUIDE = LowRankParams(np.zeros((1, 1, ITEMS)), LOADINGS[None, None], np.full((1, 1, ITEMS), 0.5))
TIMES, SCALE = (0, 1, 2, 4), ((0.1, 0.4, 0.3, 0.9), (1.0, 0.95, 1.05, 1.1), np.eye(ITEMS))
GATES = {
    "constant": ConstantGate(K),
    "rbf": RBFGate(
        K, 4, lambda x: np.vstack([np.ones(len(x)), np.exp(-(np.nan_to_num(x.T) ** 2))])
    ),
    "logit": LogitGate(K, 4),
    "one group": QuadratureGate(NODES),
    "three groups": QuadratureGate(NODES, 3),
}
FAMILIES = {
    "equal, zero": DiagonalGaussian(K, ITEMS, True),
    "varying, zero": DiagonalGaussian(K, ITEMS, False),
    "equal, equal": FullGaussian(K, ITEMS, True, True, np.eye(ITEMS)),
    "equal, varying": FullGaussian(K, ITEMS, True, False, np.eye(ITEMS)),
    "varying, equal": FullGaussian(K, ITEMS, False, True, np.eye(ITEMS)),
    "varying, varying": FullGaussian(K, ITEMS, False, False, np.eye(ITEMS)),
    "categorical": Categorical(K, (2, 3, 4, 2)),
    "ordinal": Ordinal(K, (2, 3, 5, 4)),
    "counts": Poisson(K, ITEMS),
    "categorical graph": CategoricalGraph(K, (2, 3, 4, 2), GRAPH),
    "equal graph": GaussianGraph(K, ITEMS, True, True, np.eye(ITEMS), GRAPH),
    "varying graph": GaussianGraph(K, ITEMS, False, False, np.eye(ITEMS), GRAPH),
    "factors, shared noise": LowRankGaussian(K, GUIDE, True, False, 0.005),
    "factors, varying noise": LowRankGaussian(K, GUIDE, False, False, 0.005),
    "factors, isotropic noise": LowRankGaussian(K, GUIDE, False, True, 0.005),
    "growth": GrowthGaussian(K, GrowthShape(TIMES, 2, (), 2), True, True, *SCALE),
    "growth by class": GrowthGaussian(K, GrowthShape(TIMES, 1, (), 2), False, False, *SCALE),
    "growth in pieces": GrowthGaussian(K, GrowthShape(TIMES, 1, (2,), 1), True, False, *SCALE),
    "class growth": GrowthGaussian(K, GrowthShape(TIMES, by_wave=False), False, True, *SCALE),
    "binary growth": DiscreteGrowth(K, GrowthShape(TIMES, 2), Categorical(K, (2,) * ITEMS)),
    "count growth": DiscreteGrowth(K, GrowthShape(TIMES), Poisson(K, ITEMS)),
    "rasch and 1pl": ItemResponse(("rasch", "rasch", "1pl", "1pl"), (2, 3, 2, 2), NODES),
    "other items": ItemResponse(("2pl", "3pl", "graded", "gpcm"), (2, 2, 4, 3), NODES),
    "equal slopes": GaussianRegression(DiagonalGaussian(K, ITEMS, True), 2, True),
    "varying slopes": GaussianRegression(
        FullGaussian(K, ITEMS, False, False, np.eye(ITEMS)), 2, False
    ),
    "product": Product(
        (DiagonalGaussian(K, 2, False), Categorical(K, (3,)), Poisson(K, 1)), ((0, 3), (2,), (1,))
    ),
    "known": Known(K),
    "fixed": Fixed(K),
}
PAIRS = {
    f"{g} / {f}": Mixture(gate, family)
    for g, gate in GATES.items()
    for f, family in FAMILIES.items()
    # Nodes of a trait are the components of item models; one other family will do.
    if not isinstance(gate, QuadratureGate)
    or isinstance(family, ItemResponse)
    or f == "varying, zero"
}


def pairs_where(holds):
    chosen = {name: pair for name, pair in PAIRS.items() if holds(pair)}
    return pytest.mark.parametrize("mixture", chosen.values(), ids=chosen)


every_pair = pairs_where(lambda pair: True)
every_em_pair = pairs_where(lambda pair: hasattr(pair.gate, "improve"))
# `Fixed` is given each row's densities, so it has no answers to leave out or to draw.
every_pair_with_answers = pairs_where(lambda pair: type(pair.family) is not Fixed)
# The nodes of a trait have their places, and cannot be exchanged.
every_pair_of_classes = pairs_where(
    lambda pair: (
        isinstance(pair.gate, ConstantGate) and not isinstance(pair.family, ItemResponse | Fixed)
    )
)


def parameters(mixture, starts=STARTS, seed=0):
    rng, family = np.random.default_rng(seed), mixture.family
    gate = rng.normal(0, 0.5, (starts, mixture.gate.n_parameters))
    moved = family.pack(family.neutral()) + rng.uniform(-0.2, 0.2, (starts, family.n_parameters))
    return np.hstack([gate, moved])


def predictors(gate, n, rng):
    if isinstance(gate, QuadratureGate):
        return rng.integers(gate.n_groups, size=(n, 1)).astype(float)
    return np.column_stack([rng.normal(size=(n, 2)), rng.integers((3, 2), size=(n, 2))])


def rows(mixture, n=150, seed=1):
    """Fractional weights, and a fifth of the cells missing wherever they may be."""
    rng, family = np.random.default_rng(seed), mixture.family
    x, theta = predictors(mixture.gate, n, rng), parameters(mixture, 1, seed)
    if type(family) is Fixed:
        y = np.log(rng.dirichlet(np.arange(1, K + 1), n))
    else:
        y = mixture.sample(theta, mixture.priors(theta, x), rng)[0]
    for part, cells in ((mixture.gate, x), (family, y)):
        if type(part) not in (LogitGate, QuadratureGate, Fixed):
            cells[rng.random(cells.shape) < 0.2] = np.nan
    if isinstance(family, GaussianRegression):
        y = np.hstack([y, rng.normal(size=(n, family.n_covariates))])
    return Sample(y, x, rng.uniform(0.5, 3, n))


def assert_same(actual, expected, tolerance=1e-10):
    for ours, theirs in zip(actual, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)


@every_pair
def test_the_scores_of_many_rows_are_those_of_each_few(mixture):
    """Many rows are scored by one matrix product where they can be, and few as a start each."""
    sample, theta = rows(mixture, n=600), parameters(mixture, 1)

    scores = mixture.row_scores(theta, sample)

    assert_same([scores[:3]], [mixture.row_scores(theta, sample.take(slice(3)))])
    assert_same([sample.weights @ scores], mixture.gradient(theta, [sample])[1], 1e-8)


# These check the gradients of the kinds that fit no plain mixture of the same rows.
OTHER_MODELS = (
    "engine/test_chain.py",
    "engine/test_subsamples.py",
    "models/longitudinal/test_growth_mixture.py",
)


@pytest.mark.parametrize(
    ("package", "table"), [(families, FAMILIES), (gates, GATES)], ids=["families", "gates"]
)
def test_every_kind_has_a_row(package, table):
    """A kind is a class with a forward pass and a score; a mere base lacks one of them."""
    modules = pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    members = (member for module in modules for member in vars(import_module(module.name)).values())
    kinds = {
        member
        for member in members
        if isinstance(member, type) and member.__module__.startswith(package.__name__)
        if hasattr(member, "forward") and hasattr(member, "score")
    }

    elsewhere = "".join(
        (ROOT / "tests" / name).read_text(encoding="utf-8") for name in OTHER_MODELS
    )
    lacking = {kind for kind in kinds - set(map(type, table.values())) if not isabstract(kind)}
    assert not {kind.__name__ for kind in lacking} - set(re.findall(r"\w+", elsewhere))


def test_every_item_curve_has_a_row():
    items = [family for family in FAMILIES.values() if isinstance(family, ItemResponse)]

    assert {model for family in items for model in family.models} == set(CURVES)


@every_pair
def test_gradient_matches_central_differences(mixture):
    samples, theta = [rows(mixture)], parameters(mixture, 1)
    steps = 1e-5 * np.eye(mixture.n_parameters)

    above, below = (mixture.gradient(theta + step, samples)[0] for step in (steps, -steps))

    # The differences themselves are good to about 1e-16 × |loglik| / step, or 1e-8.
    expected = pytest.approx((above - below) / 2e-5, rel=1e-6, abs=1e-7)
    assert mixture.gradient(theta, samples)[1][0] == expected


@every_pair
def test_unpack_and_pack_are_inverses(mixture):
    theta = parameters(mixture)

    assert theta.shape[1] == mixture.n_parameters
    assert mixture.pack(*mixture.unpack(theta)) == pytest.approx(theta, abs=1e-13)


@every_pair
def test_a_batch_equals_its_starts_one_by_one(mixture):
    samples, theta = [rows(mixture)], parameters(mixture)

    alone = zip(*(mixture.gradient(start[None], samples) for start in theta), strict=True)

    assert_same(mixture.gradient(theta, samples), map(np.concatenate, alone))


@every_pair
@pytest.mark.parametrize("cached", [0, 2**25])
def test_block_size_does_not_matter(mixture, cached, monkeypatch):
    theta = parameters(mixture)

    def results():
        sample = rows(mixture, 40)
        return *mixture.gradient(theta, [sample]), *mixture.posteriors(theta[:1], sample)

    whole = results()
    monkeypatch.setattr(sample_module, "BLOCK_ROWS", 3)  # so some blocks have no gaps
    monkeypatch.setattr(sample_module, "CACHED_FEATURES", cached)
    monkeypatch.setattr(mixture_module, "CACHE_BYTES", 250)

    assert_same(results(), whole)


@every_pair
def test_several_samples_in_a_batch_equal_separate_ones(mixture):
    samples, theta = [rows(mixture, 50), rows(mixture, 80, seed=2)], parameters(mixture)
    source = np.array([1, 0, 0, 1])

    alone = [mixture.gradient(theta[[i]], [samples[s]]) for i, s in enumerate(source)]

    expected = map(np.concatenate, zip(*alone, strict=True))
    assert_same(mixture.gradient(theta, samples, source), expected)


@every_pair
def test_weights_equal_repeated_and_merged_rows(mixture):
    sample, theta = rows(mixture), parameters(mixture)
    counts = np.arange(len(sample)) % 4
    repeated = Sample(sample.y.repeat(counts, axis=0), sample.x.repeat(counts, axis=0))

    expected = mixture.gradient(theta, [repeated])

    assert_same(mixture.gradient(theta, [sample.reweighted(counts.astype(float))]), expected)
    assert_same(mixture.gradient(theta, [repeated.collapsed()]), expected)
    assert len(repeated.collapsed()) <= np.count_nonzero(counts)


@every_pair
def test_float32_is_close_to_float64(mixture):
    samples, params = [rows(mixture)], mixture.unpack(parameters(mixture))

    rough, exact = (mixture.expect(params, samples, rough=flag) for flag in (True, False))

    assert (rough.loglik != exact.loglik).any()
    for ours, theirs in zip(rough, exact, strict=True):
        bound = 1e-5 * np.abs(theirs).max(initial=0)  # 100 float32 roundings
        assert (np.abs(ours - theirs) < bound).all()


@every_pair_with_answers
def test_a_row_without_answers_has_the_gates_probabilities(mixture):
    theta, sample = parameters(mixture, 1), rows(mixture, 10)
    x, y = sample.x, sample.y.copy()
    y[:, :ITEMS] = np.nan  # what follows are covariates

    posteriors, logliks = mixture.posteriors(theta, Sample(y, x))

    assert posteriors == pytest.approx(mixture.priors(theta, x), abs=1e-12)
    assert logliks == pytest.approx(0, abs=1e-12)


@every_pair_with_answers
def test_draws_have_the_models_moments(mixture):
    rng, n = np.random.default_rng(3), 20_000
    theta = parameters(mixture, 1)
    priors = mixture.priors(theta, predictors(mixture.gate, n, rng))

    y, components = mixture.sample(theta, priors, rng)

    # Every bound is five standard errors.
    assert np.bincount(components) / n == pytest.approx(priors.mean(axis=0), abs=2.5 / n**0.5)
    for k in range(K):
        assert_moments(y[components == k], mixture.family, mixture.unpack(theta)[1], k)


def assert_moments(y, family, params, k):
    """That ``y`` was drawn from component ``k``."""
    error = 5 / len(y) ** 0.5
    match family:
        case Product():
            for block, columns, part in zip(family.blocks, family.columns, params, strict=True):
                assert_moments(y[:, columns], block, part, k)
        case GaussianRegression():
            assert_moments(y, family.residual, params.residual, k)
        case DiscreteGrowth():
            assert_moments(y, family.plain, params, k)
        case Known():
            assert (y == k).all()
        case Poisson():
            assert y.mean(axis=0) == pytest.approx(np.exp(params[0, k]), abs=1.1 * error)
        case Categorical() | ItemResponse():
            shares = np.concatenate([np.bincount(item) for item in y.T.astype(int)]) / len(y)
            assert shares == pytest.approx(probabilities(family, params)[0, k], abs=0.5 * error)
        case _:
            means, covariances = moments(family, params)
            assert y.mean(axis=0) == pytest.approx(means[0, k], abs=1.1 * error)
            assert np.cov(y.T) == pytest.approx(covariances[0, k], abs=1.7 * error)


def probabilities(family, params):
    if isinstance(family, ItemResponse):
        return np.exp(family.natural(params)[..., :-1])
    return family.marginals(params)


def moments(family, params):
    if isinstance(family, LowRankGaussian):
        means, loadings, noise = params
        return means, loadings @ loadings.mT + noise[..., None] * np.eye(ITEMS)
    return family.moments(params)


@every_pair_of_classes
def test_relabelling_leaves_the_likelihood(mixture):
    samples, params = [rows(mixture)], mixture.unpack(parameters(mixture, 1))
    order = np.array([[0, 1, 2], [2, 0, 1], [1, 0, 2]])

    theta = mixture.pack(*(reorder(part, order) for part in params))

    expected = mixture.expect(params, samples).loglik[0]
    assert mixture.gradient(theta, samples)[0] == pytest.approx(expected, abs=1e-9)


@every_em_pair
def test_em_never_descends(mixture):
    samples, logliks = [rows(mixture, 400)], []
    gate, family = mixture.unpack(parameters(mixture))

    for _ in range(30):
        sums = mixture.expect((gate, family), samples)
        gate = mixture.gate.improve(gate, sums.gate)
        family = mixture.family.improve(family, sums.family)
        logliks.append(sums.loglik)

    assert np.diff(logliks, axis=0).min() > -1e-9
    assert (logliks[-1] > logliks[0] + 1).all()


@every_em_pair
def test_accelerated_em_never_descends(mixture):
    samples, theta, source = [rows(mixture, 400)], parameters(mixture), np.zeros(STARTS, int)

    ends = [run_em(mixture, samples, theta, source, cycles=c, tolerance=0) for c in range(1, 6)]

    logliks = [mixture.gradient(at, samples)[0] for at in (theta, *(end.theta for end in ends))]
    assert np.diff(logliks, axis=0).min() > -1e-9


@every_em_pair
def test_starts_climb_alike_together_and_alone(mixture):
    samples, theta = [rows(mixture), rows(mixture, 200, seed=2)], parameters(mixture)
    source, effort = np.array([0, 0, 1, 1]), {"cycles": 3, "tolerance": 0}

    together = run_em(mixture, samples, theta, source, **effort)

    for i, own in enumerate(source):
        alone = run_em(mixture, [samples[own]], theta[[i]], source[:1], **effort)
        assert together.theta[i] == pytest.approx(alone.theta[0], abs=1e-7)
