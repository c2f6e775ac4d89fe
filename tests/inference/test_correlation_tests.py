import numpy as np
import pytest
from scipy import stats

from latentia.inference import correlation_tests
from latentia.inference.design import Design


def p_of(values, sampling=None, cluster=None):
    design = Design(np.ones(len(values)), sampling, cluster)
    return correlation_tests.tested_correlations(values, design).p


def test_normal_columns_keep_the_p_of_spss():
    values = np.random.default_rng(0).normal(size=(500, 2))
    assert p_of(values)[0, 1] == pytest.approx(stats.pearsonr(*values.T).pvalue)


def test_rare_answers_get_the_exact_test():
    values = np.zeros((150, 2))
    values[:5, 0], values[4:8, 1] = 1, 1
    assert stats.pearsonr(*values.T).pvalue < 0.05
    assert p_of(values)[0, 1] == pytest.approx(stats.fisher_exact([[1, 4], [3, 142]]).pvalue)


def test_clusters_give_a_t_test_of_their_products():
    rng, cluster = np.random.default_rng(0), np.arange(200) % 10
    values = rng.normal(size=(200, 3)) + rng.normal(size=(10, 3))[cluster]
    values[cluster == 0, 0] = np.nan

    pair = values[cluster > 0, :2]
    totals = np.bincount(cluster[cluster > 0], (pair - pair.mean(axis=0)).prod(axis=1))[1:]
    t = stats.ttest_1samp(totals, 0).statistic * np.sqrt(8 / 9)
    assert p_of(values, cluster=cluster)[0, 1] == pytest.approx(2 * stats.t.sf(abs(t), 8))


def test_weights_undo_a_selection_that_correlates_the_columns():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(3000, 2))
    chance = np.where(values.prod(axis=1) > 0, 0.9, 0.3)
    drawn = rng.random(3000) < chance
    assert p_of(values[drawn])[0, 1] < 1e-20 < 0.001 < p_of(values[drawn], 1 / chance[drawn])[0, 1]


def test_a_few_huge_values_do_not_hide_a_strong_correlation():
    rng = np.random.default_rng(0)
    values = np.exp(1.5 * (0.9 * rng.normal(size=(300, 1)) + 0.44 * rng.normal(size=(300, 10))))
    assert np.nanmax(p_of(values)) < 0.001


def test_frequencies_count_as_people_among_huge_values():
    rng = np.random.default_rng(1)
    values = np.exp(0.7 * rng.normal(size=(60, 1)) + rng.normal(size=(60, 8)))
    counts = rng.integers(1, 4, 60)
    found = correlation_tests.tested_correlations(values, Design(1.0 * counts)).p
    assert found == pytest.approx(p_of(values.repeat(counts, axis=0)), nan_ok=True)


def test_one_huge_cluster_feigns_no_correlation():
    rng, cluster, found = np.random.default_rng(0), np.maximum(np.arange(600) // 10 - 30, 0), []
    for _ in range(20):
        values = rng.normal(size=(600, 20)) + 0.65 * rng.normal(size=(30, 20))[cluster]
        found.append(p_of(values, cluster=cluster)[np.triu_indices(20, 1)])
    assert np.mean(np.less(found, 0.001)) < 0.005


def test_one_huge_cluster_does_not_hide_a_correlation():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(600, 1)) + rng.normal(size=(600, 10))
    assert np.nanmax(p_of(values, cluster=np.maximum(np.arange(600) // 5 - 60, 0))) < 0.01


@pytest.mark.parametrize("world", ["clusters", "weights", "skew", "rare", "shared spread"])
def test_size(world):
    rng, found = np.random.default_rng(1), []
    for _ in range(40):
        values, sampling, cluster = rng.normal(size=(150, 20)), None, None
        if world == "clusters":
            cluster = np.arange(150) % 10
            values += rng.normal(size=(10, 20))[cluster]
        elif world == "weights":
            sampling = rng.lognormal(0, 0.8, 150)
        elif world == "skew":
            values = np.exp(1.2 * values)
        elif world == "rare":
            values = (values > 1.9) * rng.integers(1, 3, values.shape) * 1.0
        else:
            values *= rng.lognormal(0, 0.5, (150, 1))
        found.append(p_of(values, sampling, cluster)[np.triu_indices(20, 1)])
    assert np.mean(np.less(found, 0.05)) < 0.075
    assert np.mean(np.less(found, 0.001)) < 0.005
