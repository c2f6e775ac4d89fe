"""The estimator: kinds, links, labels, and its file."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.utils.estimator_checks import parametrize_with_checks

import latentia as lt
from latentia.data.arrays import columns_of

from fixtures.classes import ITEMS, KINDS, copied, patients

pytestmark = pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")


def quick(*args, **options):
    return lt.LatentClasses(*args, n_starts=4, **options)


def links(model):
    return set(map(frozenset, model.edges_))


@parametrize_with_checks([lt.LatentClasses(1, n_starts=1)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_the_mixed_likelihood_is_the_product_written_out():
    table = patients()[ITEMS]
    model = quick(2, **KINDS).fit(table)

    logs = np.tile(np.log(model.weights_), (len(table), 1))
    for name, chances in model.probabilities_.items():
        for level, p in chances.items():
            logs[table[name] == (level if name != "pain" else float(level))] += np.log(p)
    logs += np.nan_to_num(stats.poisson(model.rates_[:, 0]).logpmf(table[["visits"]]))
    normal = stats.norm(model.means_, np.sqrt(model.variances_))
    logs += np.nansum(normal.logpdf(table[["stress", "worry"]].to_numpy()[:, None]), axis=-1)
    assert model.score_samples(table) == pytest.approx(special.logsumexp(logs, axis=1))
    assert model.loglik_ == pytest.approx(special.logsumexp(logs, axis=1).sum())
    assert model.n_parameters_ == 1 + 6 + 4 + 2 + 6
    assert (
        list(model.kinds_.values()) == ["nominal"] * 3 + ["ordinal", "count"] + ["continuous"] * 2
    )


def test_links_are_learned_among_both_kinds_and_survive_the_file(tmp_path):
    table = patients()[ITEMS]
    model = quick(2, "network", **KINDS).fit(table)
    model.save(tmp_path / "model.json")

    loaded = lt.load(tmp_path / "model.json")

    assert links(model) == {frozenset(["cough", "wheeze"]), frozenset(["stress", "worry"])}
    assert model.n_parameters_ == 19 + 2 + 1
    assert model.score_samples(table).sum() == pytest.approx(model.loglik_)
    assert np.array_equal(loaded.predict_proba(table), model.predict_proba(table))
    assert set(loaded.sample(50)[0][:, 0]) == {"no", "yes"}
    assert list(lt.summary(loaded, "zh").figures) == ["classes", "profiles", "counts", "links"]


@pytest.mark.parametrize("seed", [0, 1])
def test_dependence_invents_classes_unless_it_is_modelled(seed):
    def chosen(dependence):
        path = quick(2, dependence).path(columns_of(copied(seed)), None)[0]
        best = min((lt.LatentClasses.from_path(path, k) for k in (1, 2, 3)), key=lambda m: m.bic_)
        return best.n_components, links(best)

    pairs = {frozenset(["x1", "x2"]), frozenset(["x5", "x6"])}
    assert [chosen(kind) for kind in ("none", "tree", "network")] == [(3, set()), *[(2, pairs)] * 2]


def test_a_linked_pair_is_one_item_with_all_its_combinations():
    table = copied(2, 400)
    merged = table.assign(x1=2 * table["x1"] + table["x2"]).drop(columns="x2")

    paired, directed, plain = (
        quick(2, pairs=[("x1", "x2")]).fit(table),
        quick(2, "network", edges=[(1, 0)]).fit(table),
        quick(2).fit(merged),
    )

    assert [paired.loglik_, directed.loglik_] == pytest.approx([plain.loglik_] * 2, abs=1e-5)
    assert paired.n_parameters_ == plain.n_parameters_
    assert directed.edges_ == [("x2", "x1")]


@pytest.mark.parametrize("variances", ["equal", "varying"])
def test_a_complete_graph_of_scores_is_the_model_with_covariances(variances):
    table = patients()[["stress", "worry", "days"]]
    options = {"variances": variances, "n_starts": 6}

    linked = lt.LatentProfiles(2, pairs=[(0, 1), (1, 2), (0, 2)], **options).fit(table)
    full = lt.LatentProfiles(2, covariances=variances, **options).fit(table)

    assert linked.bic_ == pytest.approx(full.bic_, abs=1e-4)
    assert linked.covariances_ == pytest.approx(full.covariances_, abs=1e-3)


def test_the_super_parent_is_the_item_that_the_others_copy():
    rng, table = np.random.default_rng(0), copied(3, 600).iloc[:, [0, 2, 3, 4, 6]]
    table = table.mask(rng.random(table.shape) < 0.4, table["x4"], axis=0)
    labels = rng.integers(2, size=600)

    learned, named = (quick(2, "parent", super_parent=p).fit(table, labels) for p in (None, "x4"))

    assert learned.edges_ == named.edges_ == [("x4", name) for name in table if name != "x4"]


def test_with_all_labels_the_model_is_scikit_learns_naive_bayes():
    table = patients().dropna()
    codes = table[["cough", "fever", "pain"]].rank(method="dense").astype(int) - 1
    scores, y = table[["stress", "worry", "days"]], table["group"]

    for ours, theirs, x in (
        (quick(), CategoricalNB(alpha=1e-12), codes),
        (quick(variances="varying"), GaussianNB(var_smoothing=0), scores),
    ):
        ours.fit(x, y, table["weight"]), theirs.fit(x, y, table["weight"])
        assert ours.predict_proba(x) == pytest.approx(theirs.predict_proba(x), abs=1e-8)
        assert list(ours.predict(x)) == list(theirs.predict(x))
        assert ours.loglik_ == pytest.approx(
            table["weight"]
            @ theirs.predict_joint_log_proba(x)[np.arange(len(y)), (y == "well") * 1]
        )


def test_a_few_labels_name_the_classes_and_enter_the_likelihood():
    table = patients()
    x, some = table[ITEMS], table["group"].where(table.index < 20)

    model = quick(**KINDS).fit(x, some)

    told = model.predict_proba(x)[np.arange(20), (some[:20] == "well") * 1]
    assert model.loglik_ == pytest.approx(model.score_samples(x).sum() + np.log(told).sum())
    assert model.weights_[0] < model.weights_[1]  # by label, not by size
    assert (model.predict(x) == table["group"]).mean() > 0.95


def test_enough_cells_do_not_make_three_classes_of_four_items_identified():
    table = copied(0, 300).iloc[:, [0, 2, 3, 4]]

    two, three = ({f.code: f for f in quick(k).fit(table).findings_} for k in (2, 3))

    assert "not-unique" not in two
    assert three["not-unique"].values["count"] == 1  # Goodman's example


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"edges": [("cough", "fever"), ("fever", "cough")]}, "circle"),
        ({"pairs": [("cough", "stress")]}, "'cough', 'stress' cannot be linked"),
        ({"pairs": [("cough", "cold")]}, "'cold'"),
        ({"pairs": ["cough", "fever"]}, "two different"),
        ({"pairs": [("cough", "fever")], "dependence": "tree"}, "one or the other"),
        ({"ordinal": ["cough"]}, "'cough' is declared ordinal"),
        ({"counts": ["stress"]}, "'stress' should hold counts"),
        ({"counts": ["visits"], "ordinal": ["visits"]}, "both ordinal and counts"),
        ({"n_components": 30}, "30 classes"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(lt.LatentiaError, match=words):
        quick(**options).fit(patients()[ITEMS])


def test_a_dense_graph_and_an_undeclared_code_are_refused():
    table = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (100, 6)))
    with pytest.raises(lt.LatentiaError, match="too dense"):
        quick(edges=[(i, 5) for i in range(5)]).fit(table)
    with pytest.raises(lt.LatentiaError, match=r'missing=\["0=99", "1=99"'):
        quick().fit(table.mask(np.eye(100, 6, dtype=bool), 99))
