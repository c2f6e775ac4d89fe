"""Default settings against Mplus and R, within the tolerances of docs/validation.md."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment

from latentia import LatentProfiles
from latentia.engine.mixture import Mixture
from latentia.engine.sample import Sample
from latentia.engine.search.multistart import Effort, polish, search
from latentia.families.categorical import Categorical
from latentia.gates.constant import ConstantGate
from latentia.inference.criteria import criteria
from latentia.messages import FitError
from latentia.models.indicators import Indicators
from latentia.models.mixture.profile_path import ProfilePath, Structure

import plain_em
from support import reference_cases

CLASS_CASES = "polca_carcinoma", "polca_gss82", "polca_election_missing", "mplus_lsay_math"
CLASS_CASES += "polca_attitudes", "polca_attitudes_missing"


def answers(case):
    table = pd.read_csv(case["data"])[case["columns"]]
    return table.dropna(how="any" if case["settings"]["missing"] == "listwise" else "all")


def target(stored):
    """The best known log-likelihood that is no spike; None if none is known."""
    if stored.get("fails_default_guard"):
        return stored["many_start_loglik"]
    return stored.get("best_known_loglik", stored["loglik"])


def assert_no_spike(fitted, y, structure, total):
    """The two rules of the variance guard, worked out from the reported estimates."""
    d = y.shape[1]
    tightness = plain_em.tightness(fitted, total)
    assert tightness.min() >= 1e-6
    if structure.variances == "varying":
        own = 2 * d + d * (d - 1) // 2 * (structure.covariances == "varying")
        assert not ((tightness < 0.01) & (fitted.shares * len(y) < 2 * own)).any()


def assert_same_estimates(fitted, stored):
    distances = np.abs(np.array(stored["means"])[:, None] - fitted.means).sum(axis=2)
    order = linear_sum_assignment(distances)[1]
    assert fitted.shares[order] == pytest.approx(stored["proportions"], abs=0.002)
    for name in ("means", "covariances"):
        expected = pytest.approx(np.array(stored[name]), abs=0.005, rel=0.005)
        assert getattr(fitted, name)[order] == expected


@pytest.mark.parametrize("case", reference_cases("lpa_*"))
def test_profiles_reach_the_best_known_solutions(case, subtests):
    y = answers(case).to_numpy(float)
    structure = Structure(case["settings"]["variances"], case["settings"]["covariances"])
    defaults = LatentProfiles()
    data = Indicators(case["columns"], y, np.ones(len(y)))
    path = ProfilePath(data, structure, defaults.n_starts, defaults.random_state)
    total = LatentProfiles.from_path(path, 1).covariances_[0]

    for stored in case["values"]["fits"]:
        with subtests.test(k=stored["n_classes"]):
            best = target(stored)
            try:
                model = LatentProfiles.from_path(path, stored["n_classes"])
            except FitError:
                # The guard refuses a solution that the nested equal-variance model beats.
                covariances = structure.pooled.covariances
                pooled = LatentProfiles(stored["n_classes"], covariances=covariances)
                assert best is None or pooled.fit(y).loglik_ > best
                continue
            fitted = plain_em.Profiles(model.weights_, model.means_, model.covariances_)
            assert model.loglik_ == pytest.approx(plain_em.loglik(fitted, y), abs=1e-6)
            assert_no_spike(fitted, y, structure, total)
            assert model.n_samples_ == case["n"]
            if best is None:
                continue
            assert model.n_parameters_ == stored["n_parameters"]
            assert model.loglik_ >= best - 0.01

            if abs(model.loglik_ - stored["loglik"]) < 0.01:
                for name in ("aic", "bic", "sabic"):
                    assert getattr(model, f"{name}_") == pytest.approx(stored[name], abs=0.02)
                if stored["n_classes"] > 1:
                    assert model.entropy_ == pytest.approx(stored["entropy"], abs=0.002)
                assert_same_estimates(fitted, stored)
            elif "best_known" in stored and abs(model.loglik_ - best) < 0.01:
                assert_same_estimates(fitted, stored["best_known"])


@pytest.mark.parametrize("case", [c for n in CLASS_CASES for c in reference_cases(f"lca_{n}")])
def test_classes_reach_the_best_known_solutions(case):
    table = answers(case)
    y = (table.rank(method="dense") - 1).to_numpy()
    levels, sample = tuple(table.nunique()), Sample(y).collapsed()
    assert sample.n == case["n"]

    rng, smaller = np.random.default_rng(0), None
    for stored in case["values"]["fits"]:
        k = stored["n_classes"]
        mixture = Mixture(ConstantGate(k), Categorical(k, levels))
        smaller = search(mixture, [sample], Effort(), rng, smaller)
        fit = polish(smaller[0], sample)

        shares, tables = (np.exp(logs[0]) for logs in mixture.unpack(fit.theta))
        fitted = plain_em.Classes(shares, np.split(tables, np.cumsum(levels)[:-1], axis=1))
        assert fit.loglik == pytest.approx(plain_em.loglik(fitted, y), abs=1e-6)
        assert fit.loglik >= target(stored) - 0.01
        assert mixture.n_parameters == stored["n_parameters"]
        if fit.loglik < stored["loglik"] + 0.01:
            posteriors = mixture.posteriors(fit.theta, sample)[0]
            found = criteria(fit.loglik, mixture.n_parameters, posteriors, sample.weights)
            assert found.bic == pytest.approx(stored["bic"], abs=0.02)
            assert found.sabic == pytest.approx(stored["sabic"], abs=0.02)
