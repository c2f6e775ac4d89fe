"""Bootstrap tests where a few rows stand for very many people."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

import latentia as lt
from latentia.engine.mixture import Mixture
from latentia.engine.sample import Sample
from latentia.engine.search.multistart import Effort, polish, search
from latentia.families.categorical import Categorical
from latentia.gates.constant import ConstantGate
from latentia.inference.blrt import _Tally, blrt
from latentia.inference.simulation import Template, simulated

from support import needs_shared, real_export

LEVELS = 2, 3, 2, 2


def fitted(k, sample, rng):
    mixture = Mixture(ConstantGate(k), Categorical(k, LEVELS))
    return polish(search(mixture, [sample], Effort.of(8), rng)[0], sample)


@pytest.mark.parametrize("gaps", ["none", "forms", "filter"])
def test_counted_draws_are_distributed_as_simulated_people_are(gaps, rng):
    y = rng.binomial(np.array(LEVELS) - 1, rng.choice([0.2, 0.7], (400, 1))).astype(float)
    blanked = np.c_[y[:, :3], np.full(len(y), np.nan)]
    filtered = np.where(y[:, :1] == 0, blanked, y)
    y = {"none": y, "forms": np.vstack([y, blanked]), "filter": filtered}[gaps]
    sample = Sample(y, None, np.full(len(y), 100.0)).collapsed()
    fit, template = fitted(2, sample, rng), Template.of(sample, levels=LEVELS)
    counted, singly = (
        simulated(fit, way, 1, rng)[0] for way in (template, template._replace(cells=None))
    )
    tables = [
        pd.Series(draw.weights, list(map(str, draw.y.tolist()))) for draw in (counted, singly)
    ]

    assert template.rows < 50
    assert counted.n == singly.n == sample.n
    assert bool(template.trees) == (gaps == "filter")
    assert chi2_contingency(pd.concat(tables, axis=1).fillna(0)).pvalue > 0.001


def test_a_true_null_is_tested_at_full_size_and_a_false_one_by_the_pilot(rng):
    cells = np.indices(LEVELS, dtype=float).reshape(4, -1).T
    counts = rng.multinomial(1_000_000, np.full(24, 1 / 24)).astype(float)
    tests = []
    for weights in (counts, counts + 50_000 * (np.arange(24) == 0)):
        sample = Sample(cells, None, weights)
        pair = fitted(1, sample, rng), fitted(2, sample, rng)
        tests += blrt([pair], sample, 19, Effort.of(8), [[0]], levels=LEVELS)

    assert (tests[0].kind, tests[0].pilot) == ("count", None)
    assert (tests[1].kind, tests[1].pilot) == ("beyond", 2000)


@pytest.mark.parametrize(("excess", "starts"), [(600, 16 * 7), (100, 16 * 26)])
def test_only_a_ratio_many_times_the_added_parameters_is_left_to_the_pilot(excess, starts, rng):
    cells = np.indices(LEVELS, dtype=float).reshape(4, -1).T
    sample = Sample(cells, None, 100.0 + excess * (np.arange(24) == 0))
    pair = fitted(1, sample, rng), fitted(2, sample, rng)
    (test,) = blrt([pair], sample, 99, Effort.of(8), [[0]], levels=LEVELS)

    assert (test.kind, test.draws, test.pilot, test.starts) == ("beyond", 16, None, starts)


def test_a_pilot_that_misses_the_rare_answers_does_not_reject_a_true_null():
    """250 unrelated items that 0.03% of 60,000 people endorse gave a ratio of 264, and pilot draws
    of at most 82. Such a ratio is about one for each added parameter, and can be two."""
    chance, real = _Tally(300.0, 99), _Tally(3000.0, 99)
    for tally in (chance, real):
        tally.consider_pilot(np.linspace(40, 82, 16), 0, 60_000, added=251)

    assert chance.wanted == 16
    assert real.result().kind == "beyond"


def test_fit_is_not_bootstrapped_where_the_table_is_too_large_to_count(rng):
    table = pd.DataFrame(rng.integers(1, 5, (60, 12))).add_prefix("q").assign(n=10_000)
    options = {"indicators": ["q*"], "frequency": "n", "k": [1], "starts": 2}
    results = lt.analyze(table, "classes", **options)

    assert "fit-draws-withheld" in [finding.code for finding in results.findings]


@needs_shared
def test_300_rows_for_nearly_two_million_people(latentia):
    results = latentia(real_export("frequencies.csv", "profiles")).json

    assert results["n"] == 1_800_000
    assert [model["blrt"]["pilot"] for model in results["models"][1:]] == [2000, 2000]
    assert all(model["blrt_p"] < 0.001 for model in results["models"][1:])
