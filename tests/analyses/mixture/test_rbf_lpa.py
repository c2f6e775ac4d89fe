"""RBF-LPA's part of a study, against a known truth and an independent cross-validation."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score, roc_auc_score

from latentia import RBFLPA, LatentProfiles, analyze
from latentia.analyses.mixture.rbf_lpa.comparison import (
    PredictionTask,
    best_rival,
    held_out,
    summarised,
)
from latentia.data.arrays import columns_of
from latentia.inference.design import Design
from latentia.inference.paired import Difference
from latentia.models.rbf_lpa.validation import folds
from latentia.models.sampling import Survey
from latentia.study.records import plain

PREDICTORS, INDICATORS = ["bend", "line", "noise"], ["y0", "y1", "y2"]


def truth(x, curvature=1.5):
    """The probability of the profile with the high means."""
    return expit(curvature * (x["bend"] ** 2 - 1) + x["line"])


def simulate(n, curvature=1.5):
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.normal(size=(n, 3)), columns=PREDICTORS)
    high = rng.random(n) < truth(x, curvature).to_numpy()
    y = pd.DataFrame(rng.normal(3.0 * high[:, None], 1, (n, 3)), columns=INDICATORS)
    return x.join(y).assign(high=high)


def studied(table, **options):
    roles = {"indicators": INDICATORS, "predictors": PREDICTORS}
    return analyze(table, k=[2], blrt=0, starts=4, **roles | options)["network"]


@pytest.fixture(scope="module")
def table():
    return simulate(1000)


@pytest.fixture(scope="module")
def network(table):
    return studied(table, folds=3, bands=20)


def high(network):
    return int(np.argmax(np.array(network["drift"]["means"])[:, 0]))


def test_curves_follow_the_truth_as_closely_as_the_sample_allows(table, network):
    def terms(x):
        return np.hstack([x[["bend", "line"]], x[["bend", "line"]] ** 2])

    # This regression is told everyone's profile and the curve's form.
    told, errors = LogisticRegression(C=1e6).fit(terms(table), table["high"]), []
    for curve in network["curves"]:
        tables = [table.assign(**{curve["variable"]: value}) for value in curve["x"]]
        found = {key: np.array(rows[high(network)]) for key, rows in curve["probabilities"].items()}
        best = [told.predict_proba(terms(x))[:, 1].mean() for x in tables]
        errors.append(np.abs(np.array([found["value"], best]) - [truth(x).mean() for x in tables]))
        assert ((found["lower"] < found["value"]) & (found["value"] < found["upper"])).all()

    ours, theirs = np.hstack(errors)
    assert ours.max() <= theirs.max()
    assert ours.mean() <= theirs.mean()


def test_a_u_shape_has_no_marginal_effect_but_the_most_importance(table, network):
    effects = {e["variable"]: e["effects"] for e in network["marginal_effects"]}
    line, bend = ({k: v[high(network)][0] for k, v in effects[n].items()} for n in ("line", "bend"))

    def change(name):
        low, top = (truth(table.assign(**{name: table[name] + side})) for side in (-0.5, 0.5))
        return (top - low).mean()

    # Zero in the population, and -0.04 among these people, since their bend is not quite symmetric.
    tilt = change("bend")

    assert line["value"] == pytest.approx(change("line"), abs=0.035)
    assert bend["lower"] < tilt < 0 < bend["upper"] < line["lower"]
    assert network["comparison"]["importance"][0]["variable"] == "bend"


def test_importance_is_what_shuffling_costs_the_true_model(table, network):
    rng, y = np.random.default_rng(1), table[INDICATORS].to_numpy()
    low, top = (stats.norm.pdf(y, mean).prod(axis=1) for mean in (0, 3))

    def loglik(x):
        return np.log(truth(x) * top + (1 - truth(x)) * low).mean()

    for entry in network["comparison"]["importance"]:
        name = entry["variable"]
        shuffled = [loglik(table.assign(**{name: rng.permutation(table[name])})) for _ in range(30)]
        expected = loglik(table) - np.mean(shuffled)
        assert entry["value"] == pytest.approx(expected, abs=max(3 * entry["se"], 1e-9))


def test_the_nonlinear_gate_is_advised_only_for_curved_membership(network):
    curved, straight = network["comparison"], studied(simulate(400, 0), folds=3, bands=0)

    assert (curved["nonlinear_gain"]["verdict"], curved["for_membership"]) == ("better", "rbf_lpa")
    assert straight["comparison"]["nonlinear_gain"]["verdict"] != "better"
    assert straight["comparison"]["for_membership"] == "one_step"


def test_an_additive_curve_is_found_by_the_rivals_too(network):
    compared = network["comparison"]
    methods = {entry["method"]: entry["loglik"] for entry in compared["methods"]}
    best = compared["best_rival"]

    assert compared["rivals_beating_logit"] == ["spline_logit", "two_step_forest"]
    assert best["rival"] == "spline_logit"
    assert best["value"] == pytest.approx(methods["rbf_lpa"] - methods["spline_logit"])


def test_rbf_lpa_is_better_only_if_it_clearly_beats_every_rival():
    def verdict(**gains):
        best = best_rival(
            {n: Difference(v, se, v - 2 * se, v + 2 * se, 0) for n, (v, se) in gains.items()}
        )
        return best.rival, best.verdict

    assert verdict(a=(5, 1), b=(3, 1)) == ("b", "better")
    assert verdict(a=(5, 3), b=(3, 1)) == ("a", "unclear")
    assert verdict(a=(-5, 3), b=(-3, 1)) == ("b", "worse")
    assert verdict(a=(0, 0), b=(1, 1)) == ("a", "same")


def test_categories_alone_have_no_spline_logit():
    table = simulate(200).assign(side=lambda t: np.where(t["line"] > 0, "up", "down"))

    compared = studied(table, predictors=["side"], folds=2, bands=0)["comparison"]

    names = [entry["method"] for entry in compared["methods"]]
    assert "two_step_forest" in names
    assert "spline_logit" not in names


def test_a_nonlinear_form_that_stayed_linear_gains_exactly_nothing():
    table = simulate(120, 0)
    path = LatentProfiles(2, n_starts=4).path(columns_of(table[INDICATORS]), None)[0]
    task = PredictionTask(2, columns_of(table[PREDICTORS]), (), False, False)
    design = Design(np.ones(120))
    results = [held_out(task, part, path.data) for part in folds(path, design, 2)]
    for fold in results:
        linear = fold.predictions["one_step"]
        fold.predictions["nonlinear"] = linear._replace(loglik=linear.loglik + 1e-14)

    found = summarised(results, path, design).nonlinear_gain

    assert (found.gain, found.verdict) == ((0, 0, 0, 0, 1), "same")


def test_the_auc_is_close_to_that_of_the_true_probabilities(table, network):
    for profile in network["accuracy"]:
        auc = profile["auc"]
        assert auc["lower"] < roc_auc_score(table["high"], truth(table)) < auc["upper"]
    assert network["accuracy"][high(network)]["observed"] == pytest.approx(
        table["high"].mean(), abs=0.01
    )


def test_drift_compares_the_two_stages(table, network):
    y = table[INDICATORS]
    before = LatentProfiles(2, n_starts=4).fit(y).means_

    moves = np.abs(network["drift"]["means"] - before) / y.std(ddof=0).to_numpy()

    assert network["drift"]["largest"] == pytest.approx(moves.max(), abs=1e-5)
    assert network["drift"]["average"] == pytest.approx(moves.mean(), abs=1e-5)


def test_the_comparison_equals_a_plain_cross_validation():
    table = simulate(240)
    x, y = table[PREDICTORS], table[INDICATORS].to_numpy()
    path = LatentProfiles(2, n_starts=4).path(columns_of(y), None)[0]
    design, task = Design(np.ones(240)), PredictionTask(2, columns_of(x), (), False, False)
    parts = list(folds(path, design, 3))

    found = plain(summarised([held_out(task, part, path.data) for part in parts], path, design))

    names = "rbf_lpa", "one_step", "no_predictors", "two_step_soft", "ceiling"
    predicted, logliks = np.empty((5, *y.shape)), np.empty((5, len(y)))
    for test in (shares > 0 for _, shares in parts):
        for i, units in enumerate([None, 0]):
            model = RBFLPA(2, units=units, n_starts=4).fit(x[~test], y[~test])
            predicted[i, test] = model.predict(x[test])
            logliks[i, test] = model.score_samples(x[test], y[test])
        lpa, z = model.profiles_, (x - x[~test].mean()) / x[~test].std(ddof=0)
        # Of two classes scikit-learn penalises the contrast, and not each one's half of it.
        logit = LogisticRegression(C=200, tol=1e-10).fit(z[~test], lpa.predict(y[~test]))
        normals = map(stats.multivariate_normal, lpa.means_, lpa.covariances_)
        densities = np.column_stack([normal.pdf(y[test]) for normal in normals])
        gates = lpa.weights_, logit.predict_proba(z[test]), lpa.predict_proba(y[test])
        for i, gate in enumerate(gates, 2):
            predicted[i, test] = gate @ lpa.means_
            logliks[i, test] = np.log((gate * densities).sum(axis=1))
    errors = ((y - predicted) ** 2 / y.var(axis=0)).mean(axis=2)

    methods = {entry["method"]: entry for entry in found["methods"]}
    assert found["ceiling_r2"] == pytest.approx(r2_score(y, predicted[4]), abs=1e-6)
    for i, name in enumerate(names[:4]):
        assert methods[name]["r2"] == pytest.approx(r2_score(y, predicted[i]), abs=1e-6)
        assert methods[name]["loglik"] == pytest.approx(logliks[i].mean(), abs=1e-6)
        for score, gaps in (("r2", errors[0] - errors[i]), ("loglik", logliks[i] - logliks[0])):
            gap, paired = methods[name][f"{score}_minus_rbf_lpa"], stats.sem(gaps, ddof=0)
            assert gap["value"] == pytest.approx(gaps.mean(), abs=1e-6)
            # The folds' shared training data can double the variance.
            assert paired - 1e-6 <= gap["se"] <= np.sqrt(2) * paired + 1e-6


def test_copies_in_a_cluster_do_not_shrink_the_paired_errors():
    table = simulate(150).reset_index(names="person")

    def se(rows, **options):
        methods = studied(rows, folds=3, bands=0, **options)["comparison"]["methods"]
        return methods[0]["loglik_minus_rbf_lpa"]["se"]

    # Counted as independent, four copies would halve it.
    assert se(pd.concat([table] * 4, ignore_index=True), cluster="person") > 0.8 * se(table)


def test_a_fold_keeps_the_design_of_its_training_people():
    table, rng = simulate(300), np.random.default_rng(0)
    weights, cluster = rng.lognormal(size=300), np.arange(300) % 30
    path = LatentProfiles(2).path(
        columns_of(table[INDICATORS]), None, None, Survey(weights, cluster)
    )[0]

    for part, held in folds(path, path.data.design, 3):
        own = weights[held == 0]
        assert part.data.design.weight_effect == pytest.approx((own**2).mean() / own.mean() ** 2)
        assert part.data.design.df == 19


def test_an_informative_gap_is_named_and_is_no_curve():
    table = simulate(600, 0)
    table.loc[table["high"] & (np.arange(600) % 2 == 0), "noise"] = np.nan

    network = studied(table, folds=3, bands=0)

    assert network["informative_gaps"] == ["noise"]
    assert network["comparison"]["nonlinear_gain"]["verdict"] != "better"
    assert network["comparison"]["best_rival"]["verdict"] != "better"


def test_the_band_of_a_rare_category_is_wide():
    table = simulate(600, 0)
    table["noise"] = np.where(np.arange(600) < 3, "rare", np.where(table["line"] > 0, "a", "b"))

    network = studied(table, predictors=["noise"], folds=0, bands=30)

    limits = network["curves"][0]["probabilities"]
    a, b, rare = np.subtract(limits["upper"][0], limits["lower"][0])
    assert rare > 0.5 > 3 * max(a, b)
