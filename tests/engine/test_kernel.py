"""The compiled E-step, against the same step in NumPy and against the textbook."""

import os
import subprocess
import sys
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from platformdirs import user_cache_dir

from latentia import __version__
from latentia.engine import sample as sample_module
from latentia.engine.algebra import Linear
from latentia.engine.compute import parallel, tiles
from latentia.engine.mixture import Mixture
from latentia.engine.sample import Draws, Sample
from latentia.families.categorical import Categorical
from latentia.families.categorical_graph import CategoricalGraph
from latentia.families.diagonal_gaussian import DiagonalGaussian
from latentia.families.full_gaussian import FullGaussian
from latentia.families.gaussian_graph import GaussianGraph
from latentia.families.ordinal import Ordinal
from latentia.families.poisson import Poisson
from latentia.families.product import Product
from latentia.gates.constant import ConstantGate

K, EYE, GRAPH = 3, np.eye(4), ((2,), (0, 3), (), (2,))
MIXED = (DiagonalGaussian(K, 2, True), Poisson(K, 1), Categorical(K, (3,))), ((0, 3), (1,), (2,))
# Each with the share of missing cells at which it is still linear.
FAMILIES = {
    "equal": (DiagonalGaussian(K, 4, True), 0.1),
    "varying": (DiagonalGaussian(K, 4, False), 0.1),
    "equal covariances": (FullGaussian(K, 4, True, True, EYE), 0.1),
    "only variances equal": (FullGaussian(K, 4, True, False, EYE), 0.5),
    "varying covariances": (FullGaussian(K, 4, False, False, EYE), 0),
    "varying covariances, gaps": (FullGaussian(K, 4, False, False, EYE), 0.2),
    "equal network": (GaussianGraph(K, 4, True, True, EYE, GRAPH), 0),
    "categorical": (Categorical(K, (2, 3, 4, 2)), 0.1),
    "ordinal": (Ordinal(K, (2, 3, 5, 4)), 0.1),
    "categorical network": (CategoricalGraph(K, (2, 3, 4, 2), GRAPH), 0),
    "mixed": (Product(*MIXED), 0.1),
}
every_family = pytest.mark.parametrize("name", FAMILIES)


def problem(name, n=333, seed=0):
    (family, gaps), rng = FAMILIES[name], np.random.default_rng(seed)
    mixture = Mixture(ConstantGate(K), family)
    neutral = mixture.pack(mixture.gate.neutral(), family.neutral())
    theta = neutral + rng.uniform(-0.2, 0.2, (5, mixture.n_parameters))
    y = mixture.sample(theta, mixture.priors(theta, np.empty((n, 0))), rng)[0]
    y[rng.random(y.shape) < gaps] = np.nan
    return mixture, theta, Sample(y, weights=rng.uniform(0.5, 3, n))


def stepped(mixture, theta, samples, source=None, **options):
    params = mixture.unpack(theta)
    sums = mixture.expect(params, samples, source, **options)
    after = (
        mixture.gate.improve(params[0], sums.gate),
        mixture.family.improve(params[1], sums.family),
    )
    return sums.loglik, mixture.pack(*after), mixture.score(params, sums.gate, sums.family)


@every_family
@pytest.mark.parametrize("n", [1, 32, 333, 5000])
def test_it_equals_the_step_in_numpy(name, n, monkeypatch):
    mixture, theta, sample = problem(name, n)
    monkeypatch.setattr(tiles, "PREPARED_CELLS", 1)  # so that some portions have no gaps
    assert sample.tiles(mixture.family, np.float64, False) is not None
    fused = mixture.expect(mixture.unpack(theta), [sample])

    monkeypatch.setattr(Sample, "tiles", lambda *_: None)
    plain = mixture.expect(mixture.unpack(theta), [sample.take(slice(None))])

    for ours, theirs in zip(fused, plain, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-12, atol=1e-14 * n)


@every_family
@pytest.mark.parametrize(("rough", "error"), [(False, 1e-10), (True, 1e-4)])
def test_leaving_out_common_features_changes_no_step(name, rough, error):
    mixture, theta, sample = problem(name)

    pooled = stepped(mixture, theta, [sample], rough=rough, pooled=True)

    for ours, theirs in zip(pooled, stepped(mixture, theta, [sample]), strict=True):
        assert np.abs(ours - theirs).max() < error * np.abs(theirs).max()


@every_family
def test_draws_in_one_call_equal_draws_one_by_one(name):
    mixture, theta, _ = problem(name)
    samples = [problem(name, n, seed=n)[2] for n in (70, 4500, 16)]
    source = np.array([2, 0, 0, 1, 2])

    together = stepped(mixture, theta, Draws(samples), source, pooled=True)

    for ours, theirs in zip(together, stepped(mixture, theta, samples, source), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-9)


@every_family
@pytest.mark.parametrize(("rough", "error"), [(False, 1e-11), (True, 1e-5)])
def test_the_compiled_step_equals_that_from_the_parts(name, rough, error):
    mixture, theta, sample = problem(name)
    samples, source = Draws([sample, problem(name, 70, seed=1)[2]]), np.array([1, 0, 0, 1, 0])
    stepper = mixture.compiled_stepper(samples, rough)
    assert (stepper is None) == (name in ("only variances equal", "equal network", "mixed"))
    if stepper is None:
        return

    step = stepper.step(theta, stepper.unpack(theta), source)

    loglik, after, _ = stepped(mixture, theta, samples, source)
    assert step.valid.all()
    np.testing.assert_allclose(step.loglik, loglik, rtol=error)
    np.testing.assert_allclose(step.theta, after, atol=10 * error)
    np.testing.assert_allclose(step.sizes.sum(axis=1), [samples[i].n for i in source], rtol=error)


@pytest.mark.parametrize("name", ["varying", "equal covariances", "varying covariances", "ordinal"])
def test_the_compiled_guard_agrees_far_from_any_maximum(name):
    mixture, theta, sample = problem(name)
    rng = np.random.default_rng(0)
    wild = theta[0] + rng.normal(size=(300, theta.shape[1])) * np.geomspace(0.01, 50, 300)[:, None]
    wild[-1, -1] = np.nan
    stepper = mixture.compiled_stepper([sample], False)

    with np.errstate(all="ignore"):
        expected = mixture.family.valid(mixture.unpack(wild)[1])

    assert 0 < expected.sum() < 300
    np.testing.assert_array_equal(stepper.valid(stepper.unpack(wild)), expected)


@pytest.mark.parametrize("name", ["categorical network"])
def test_gaps_that_are_not_linear_are_left_to_numpy(name):
    mixture, _, sample = problem(name)
    sample.y[5, 2] = np.nan

    assert sample.tiles(mixture.family, np.float64, True) is None


@dataclass(frozen=True)
class Given(Linear):
    """Rows hold their own log-densities."""

    n_components: int

    def prepare(self, rows):
        return rows.T.copy()

    def neutral(self):
        return np.eye(self.n_components)[None]

    def natural(self, params):
        return params


@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 6e-7), (np.float64, 2e-15)])
def test_exp_and_log_are_right_to_a_few_roundings(dtype, error):
    rng, family = np.random.default_rng(0), Given(40)
    logs = (-rng.exponential(size=(300, 40)) * np.geomspace(1e-3, 1e4, 300)[:, None]).astype(dtype)
    logs -= logs.max(axis=1, keepdims=True)
    logs[::2, 4:] = -1e30
    alone = tiles.Tiles.of([(row[None], np.ones(1)) for row in logs], family, dtype, False)

    loglik, sizes, _ = alone.sums(
        np.zeros((300, 40, 1)), family.neutral().repeat(300, 0), np.arange(300)
    )

    # In decimals of 28 digits, since Windows and Apple silicon have no float longer than 64 bits.
    decimals = np.vectorize(Decimal)
    densities = np.exp(decimals(logs.astype(float)))
    totals = densities.sum(axis=1)
    exact = np.array([total.ln() for total in totals])
    assert (np.abs(decimals(loglik) - exact) / np.maximum(np.abs(exact), 1)).max() < error
    assert np.abs(decimals(sizes[..., 0]) - densities / totals[:, None]).max() < error


@pytest.mark.parametrize("is_stated", [False, True])
def test_the_compiled_code_is_kept_outside_the_installed_package(is_stated, tmp_path):
    stated = str(tmp_path) if is_stated else ""
    script = (
        "import numba; from latentia.engine.compute.kernel import expect;"
        "print(expect.stats.cache_path); print(numba.config.CACHE_DIR)"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": stated, "PYTHONIOENCODING": "utf-8"}

    out = subprocess.check_output([sys.executable, "-c", script], env=environment, encoding="utf-8")

    kept, afterwards = out.splitlines()
    assert Path(kept).parents[1] == Path(stated or user_cache_dir("latentia", False, __version__))
    assert afterwards == stated


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("rough", [False, True])
def test_a_collapsed_start_shows_and_spoils_no_other(bad, rough):
    mixture, theta, sample = problem("varying")
    before = stepped(mixture, theta, [sample], rough=rough)[0]
    theta[1, 4] = bad

    with np.errstate(all="ignore"):
        after = stepped(mixture, theta, [sample], rough=rough)[0]

    assert not np.isfinite(after[1])
    assert np.array_equal(np.delete(after, 1), np.delete(before, 1))


@pytest.mark.parametrize("widest", [0, 160])
@pytest.mark.parametrize("part_rows", [256, 10_000])
def test_threads_change_no_bit(widest, part_rows, monkeypatch):
    monkeypatch.setattr(tiles, "WIDEST", widest)
    monkeypatch.setattr(sample_module, "PART_ROWS", part_rows)
    monkeypatch.setattr(parallel, "WORTH_A_THREAD", 1)
    found = []
    for cores in (1, 2, 5):
        monkeypatch.setattr(parallel, "_allowed", lambda *_, cores=cores: cores)
        mixture, theta, sample = problem("equal", 3000)
        found.append(stepped(mixture, theta.repeat(30, 0), [sample], rough=True, pooled=True))

    for other in found[1:]:
        assert all(map(np.array_equal, found[0], other))


def test_no_rows_add_nothing():
    mixture, theta, sample = problem("equal")

    sums = mixture.expect(mixture.unpack(theta), [sample.take(slice(0))], pooled=True)

    assert not any(part.any() for part in sums)


def test_compiling_is_shown_as_a_stage_and_repeated_only_for_a_damaged_file(tmp_path):
    code = (
        "import numpy as np; from latentia.messages.context import *\n"
        "from latentia.engine.compute.step_kernel import _close\n"
        "with holding(compiling_listener, print):\n"
        "    _close(np.ones((1, 1)), np.ones((1, 2)), np.ones(1), np.ones(1, bool))"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}

    def shown():
        return subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)

    assert shown().splitlines() == ["stage-compiling 0 1", "stage-compiling 1 1"]
    assert shown() == ""
    for suffix, share in (("nbc", 0.5), ("nbi", 0)):
        for file in tmp_path.rglob(f"*.{suffix}"):
            os.truncate(file, int(share * file.stat().st_size))
        assert shown().splitlines() == ["stage-compiling 0 1", "stage-compiling 1 1"]
    assert shown() == ""
