"""Estimates, scores and checks against mirt's, with the tolerances of the reference results."""

from itertools import product, zip_longest

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import null_space
from scipy.special import expit

from latentia import LatentTraits
from latentia.engine.sample import Sample
from latentia.models.irt.dif import GroupComparison
from latentia.models.irt.item_fit import residuals, sum_score_tests
from latentia.models.irt.limited_information import overall_fit
from latentia.models.irt.scores import empirical_reliability, marginal_reliability

from support import reference_cases

pytestmark = pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")

MODELS = {name: name for name in ("2pl", "graded", "gpcm", "rasch", "3pl")}
MODELS["mixed"] = {"i6": "gpcm", "i7": "gpcm"}
CHECKED = "2pl", "graded", "gpcm", "3pl"


def estimate(values):
    return pytest.approx(np.array(values, dtype=float), abs=0.005, rel=0.005, nan_ok=True)


def error(values):
    return pytest.approx(np.array(values, dtype=float), abs=0.002, rel=0.01, nan_ok=True)


@pytest.fixture(scope="module")
def fits(mirt):
    return {k: LatentTraits(1, model).fit(mirt[k]["answers"]) for k, model in MODELS.items()}


def coded(model, table):
    return Sample(model.items_.encode(table.to_numpy(float))[0])


@pytest.mark.parametrize("case", reference_cases("irt_*"))
def test_reference_case(case):
    table = pd.read_csv(case["data"])[case["columns"]]
    settings, values = case["settings"], case["values"]

    model = LatentTraits(settings["n_dimensions"], settings["item_model"]).fit(table)

    assert (model.n_samples_, model.n_parameters_) == (case["n"], values["n_parameters"])
    assert model.loglik_ == pytest.approx(values["loglik"], abs=0.01)
    for key in ("aic", "bic", "sabic"):
        assert getattr(model, f"{key}_") == pytest.approx(values[key], abs=0.02)
    assert model.intercepts_ == estimate(values["intercepts"])
    if settings["n_dimensions"] > 1:
        assert model.discriminations_ == estimate(values["multidimensional_discrimination"])
        return
    assert model.slopes_ == estimate(values["slopes"])
    assert model.difficulties_ == estimate(values["difficulties"])
    assert model.covariance_.item() == estimate(values["latent_variance"])
    assert model.errors_.slopes[:, 0] == error(values["slopes_se"])
    assert model.errors_.intercepts == error(values["intercepts_se"])
    eap = values["eap"]
    traits, errors = model.trait_scores(pd.DataFrame(eap["responses"], columns=case["columns"]))
    assert (traits[:, 0], errors[:, 0]) == (estimate(eap["mean"]), estimate(eap["sd"]))


@pytest.mark.parametrize("name", MODELS)
def test_parameters_in_both_forms(name, mirt, fits):
    case, model = mirt[name], fits[name]

    def columns(key, letter):
        rows = [[v for k, v in item.items() if k[0] == letter and k != "d0"] for item in case[key]]
        return np.array(list(zip_longest(*rows))[: 1 if letter == "a" else None], dtype=float).T

    assert model.loglik_ == pytest.approx(case["loglik"], abs=0.01)
    assert model.n_parameters_ == case["n_parameters"]
    assert model.covariance_.item() == estimate(case["variance"])
    for field, key, letter in [
        ("slopes", "items", "a"),
        ("intercepts", "items", "d"),
        ("difficulties", "usual", "b"),
    ]:
        assert getattr(model.estimates_, field) == estimate(columns(key, letter))
        ours, theirs = getattr(model.errors_, field).copy(), columns(f"{key}_se", letter).copy()
        if field == "difficulties":  # see test_first_step_of_a_partial_credit_item
            credit = np.array(model.items_.models) == "gpcm"
            ours[credit, 0] = theirs[credit, 0] = np.nan
        assert ours == error(theirs)
    if name == "3pl":
        guesses = expit(columns("items", "l")[:, 0])
        assert model.guessing_ == pytest.approx(guesses, abs=0.002)
        assert model.errors_.guessing == error(columns("usual_se", "g")[:, 0])


def test_first_step_of_a_partial_credit_item(mirt):
    """mirt prints 0.108 for the first of these errors, though its own covariances give our 0.094.

    With two categories the model is the 2PL, whose difficulty has the same formula, −d / a.
    """
    model = LatentTraits(1, "gpcm").fit(mirt["2pl"]["answers"])

    assert model.errors_.difficulties[:, 0] == error([i["b"] for i in mirt["2pl"]["usual_se"]])


@pytest.mark.parametrize("method", ["EAP", "MAP", "WLE"])
@pytest.mark.parametrize("name", MODELS)
def test_scores(name, method, mirt, fits):
    answers, expected = mirt[name]["answers"][:25], np.array(mirt[name][method])
    if method == "WLE":
        # Warm's error comes from the test information; mirt takes the objective's curvature.
        information = fits[name].curves(expected[:, 0])[1].T * answers.notna().to_numpy()
        expected[:, 1] = information.sum(axis=1) ** -0.5

    assert np.hstack(fits[name].trait_scores(answers, method.lower())) == estimate(expected)


@pytest.mark.parametrize("name", CHECKED)
def test_sum_scores_and_reliability(name, mirt, fits):
    case, model = mirt[name], fits[name]
    sums, scores = model.sum_score_table(), model.trait_scores(case["answers"])

    assert sums["trait"].to_numpy() == estimate(case["sum_trait"])
    assert sums["trait_se"].to_numpy() == estimate(case["sum_se"])
    marginal = marginal_reliability(model.family_, model.table_, coded(model, case["answers"]))
    empirical = empirical_reliability(*scores, np.ones(len(case["answers"]))).item()
    assert (marginal, empirical) == pytest.approx((case["marginal"], case["empirical"]), abs=1e-3)


@pytest.mark.parametrize("name", CHECKED)
def test_infit_outfit_and_q3(name, mirt, fits):
    case, model = mirt[name], fits[name]
    traits = model.trait_scores(case["answers"], "wle")[0]

    found = residuals(model.family_, model.table_, coded(model, case["answers"]), traits)

    for key in ("infit", "outfit", "q3"):
        assert getattr(found, key) == pytest.approx(np.array(case[key]), abs=0.002)


def test_m2_of_the_3pl_by_enumeration(mirt, fits):
    """From all 4,096 patterns and differences. mirt gives 40.06 here, where both give 41.48."""
    model, y = fits["3pl"], mirt["3pl"]["answers"].to_numpy(float)
    patterns, (i, j) = np.array(list(product([0.0, 1.0], repeat=12))), np.triu_indices(12)
    moments, nodes = patterns[:, i] * patterns[:, j], np.linspace(-6, 6, 61)

    def shares(parameters):
        a, d, g = parameters.reshape(3, 12, 1)
        right = g + (1 - g) * expit(a * nodes + d)
        logs = patterns @ np.log(right) + (1 - patterns) @ np.log1p(-right) - nodes**2 / 2
        return np.exp(logs).sum(axis=1) / np.exp(-(nodes**2) / 2).sum()

    at = np.r_[model.slopes_[:, 0], model.intercepts_[:, 0], model.guessing_]
    delta = np.array([shares(at + h) - shares(at - h) for h in 1e-5 * np.eye(36)]) @ moments
    errors = (y[:, i] * y[:, j]).mean(axis=0) - shares(at) @ moments
    rest, spread = null_space(delta), np.cov(moments.T, aweights=shares(at), bias=True)
    expected = len(y) * errors @ rest @ np.linalg.solve(rest.T @ spread @ rest, errors @ rest)

    found = overall_fit(model.family_, model.table_, Sample(y))
    assert (found.m2, found.df) == pytest.approx((expected, mirt["3pl"]["m2"]["df"]), abs=1e-3)


@pytest.mark.parametrize("name", ["2pl", "graded", "gpcm"])
def test_m2(name, mirt, fits):
    case, model = mirt[name], fits[name]

    found = overall_fit(model.family_, model.table_, coded(model, case["answers"]))

    assert (found.m2, found.df) == pytest.approx((case["m2"]["M2"], case["m2"]["df"]), abs=0.02)
    keys = "p", "RMSEA", "RMSEA_5", "RMSEA_95", "SRMSR"
    assert found[2:7] == pytest.approx([case["m2"][key] for key in keys], abs=0.001)


@pytest.mark.parametrize("name", CHECKED)
def test_s_x2(name, mirt, fits):
    case, model = mirt[name], fits[name]

    found = sum_score_tests(model.family_, model.table_, coded(model, case["answers"]))

    assert [test.df for test in found] == case["s_x2_df"]
    assert [test.chi_square for test in found] == pytest.approx(case["s_x2"], abs=0.02)


def test_two_rotated_traits(mirt):
    case = mirt["traits2"]

    model = LatentTraits(2, n_starts=1, se=None).fit(case["answers"])

    assert model.loglik_ == pytest.approx(case["loglik"], abs=0.01)
    assert model.n_parameters_ == case["n_parameters"]
    match = model.loadings_.T @ np.array(case["loadings"])
    shuffle = np.sign(match) * (np.abs(match) == np.abs(match).max(axis=0))
    assert model.loadings_ @ shuffle == estimate(case["loadings"])
    assert shuffle.T @ model.covariance_ @ shuffle == estimate(case["correlations"])
    found = overall_fit(model.family_, model.table_, coded(model, case["answers"]))
    assert (found.m2, found.df) == pytest.approx((case["m2"]["M2"], case["m2"]["df"]), abs=0.02)


def test_three_traits(mirt):
    """mirt ran out of cycles here, so its likelihood is a floor, and ours is integrated anew."""
    case, (points, weights) = mirt["traits3"], np.polynomial.hermite_e.hermegauss(21)

    model = LatentTraits(3, n_starts=1, se=None).fit(case["answers"])

    assert model.loglik_ >= case["loglik"]
    assert model.n_parameters_ == case["n_parameters"]
    nodes = np.array(list(product(points, repeat=3))) @ np.linalg.cholesky(model.covariance_).T
    above = expit((model.slopes_ @ nodes.T)[:, None] + model.intercepts_[..., None])
    logs = np.log(-np.diff(above, axis=1, prepend=1, append=0) + 1e-300).reshape(36, -1)
    chosen = np.eye(3)[case["answers"].to_numpy()].reshape(-1, 36)
    prior = np.prod(list(product(weights / weights.sum(), repeat=3)), axis=1)
    # The tolerance is the accuracy that the grid for three traits aims at.
    assert model.loglik_ == pytest.approx(np.log(np.exp(chosen @ logs) @ prior).sum(), abs=0.1)


def test_differential_item_functioning(mirt):
    case = mirt["dif"]
    model = LatentTraits().fit(case["answers"])
    group = np.repeat([0.0, 1.0], case["sizes"])[:, None]
    groups = GroupComparison(
        model.family_, model.table_, Sample(coded(model, case["answers"]).y, group), 2
    )

    free, tests = groups.tests([0, 1, 2], lambda done: None)

    assert free.loglik == pytest.approx(case["loglik"], abs=0.01)
    assert np.r_[free.means[1], free.variances[1]] == estimate(case["focal"])
    assert [test.chi_square for test in tests] == pytest.approx(case["chi_square"], abs=0.02)
    assert [test.df for test in tests] == [3, 3, 3]
    # Item 6 was made harder for the second group.
    assert tests[2].shifts.item() < -0.1
    assert 5 not in groups.choose_anchors(3, lambda done: None)
